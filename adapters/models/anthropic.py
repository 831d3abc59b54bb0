"""Anthropic's Messages API."""

from pydantic import BaseModel

from adapters.models import failures
from adapters.models.contract import MAX_OUTPUT_TOKENS, ModelSettings, Reply, Schema
from adapters.models.schema import without_limits
from adapters.models.server import ModelServer

API_VERSION = "2026-10-21"
STOPS = {
    "refusal": failures.refused,
    "max_tokens": failures.cut_off,
    "model_context_window_exceeded": failures.overflow,
}


class _Block(BaseModel):
    type: str
    text: str = ""


class Usage(BaseModel):
    input_tokens: int = 0
    cache_creation_input_tokens: int | None = None
    cache_read_input_tokens: int | None = None
    output_tokens: int = 0

    def reply(self, text: str) -> Reply:
        cached = (self.cache_creation_input_tokens or 0) + (self.cache_read_input_tokens or 0)
        return Reply(text, self.input_tokens + cached, self.output_tokens)


class _Message(BaseModel):
    content: list[_Block]
    stop_reason: str | None = None
    usage: Usage = Usage()


class AnthropicModel:
    def __init__(self, settings: ModelSettings, key: str | None) -> None:
        self._model = settings.model
        self._server = ModelServer(settings, key, {"anthropic-version": API_VERSION})
        self._path = "/messages" if (settings.url or "").endswith("/v1") else "/v1/messages"

    def ask(self, system: str, prompt: str, schema: Schema, seconds: float) -> Reply:
        body = {
            "model": self._model,
            "max_tokens": MAX_OUTPUT_TOKENS,
            "system": system,
            "messages": [{"role": "user", "content": prompt}],
            "output_config": {"format": {"type": "json_schema", "schema": without_limits(schema)}},
        }
        message = self._server.post(self._path, body, _Message, seconds)
        text = "".join(block.text for block in message.content if block.type == "text")
        if message.stop_reason != "end_turn" or not text:
            raise STOPS.get(message.stop_reason or "", failures.no_answer)()
        return message.usage.reply(text)
