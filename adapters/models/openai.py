"""OpenAI's chat completions, and the servers that speak the same protocol."""

from typing import Any

from pydantic import BaseModel, Field

from adapters.models import failures
from adapters.models.contract import KINDS, MAX_OUTPUT_TOKENS, ModelSettings, Reply, Schema
from adapters.models.schema import without_limits
from adapters.models.server import ModelServer

_USUAL_CONTEXT = 4096
_CHARS_PER_TOKEN = 4


class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: int = 0
    completion_tokens: int = 0


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None


class OpenAIModel:
    def __init__(self, settings: ModelSettings, key: str | None) -> None:
        self._settings = settings
        self._server = ModelServer(settings, key)

    def ask(self, system: str, prompt: str, schema: Schema, seconds: float) -> Reply:
        if self._settings.kind == "openai":
            schema = without_limits(schema)
        body = {
            "model": self._settings.model or "default",
            "messages": [{"role": "system", "content": system}, {"role": "user", "content": prompt}],
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "answer", "strict": True, "schema": schema},
            },
            **self._dialect(),
        }
        completion = self._server.post("/chat/completions", body, _Completion, seconds)
        choice, usage = completion.choices[0], completion.usage or _Usage()
        if self._settings.kind == "ollama" and _was_truncated(system + prompt, usage.prompt_tokens):
            raise failures.overflow()
        if choice.message.refusal or choice.finish_reason == "content_filter":
            raise failures.refused()
        if choice.finish_reason == "length":
            raise failures.cut_off()
        if not choice.message.content:
            raise failures.no_answer()
        return Reply(choice.message.content, usage.prompt_tokens, usage.completion_tokens)

    def _dialect(self) -> dict[str, Any]:
        if self._settings.kind != "openai":
            # Local servers know the limit by its older name, and by default sample more freely than suits a judge.
            return {"max_tokens": MAX_OUTPUT_TOKENS, "temperature": 0}
        # OpenAI's reasoning models reject both of those, and other servers may reject `store`.
        unstored = {"store": False} if self._settings.address == KINDS["openai"].url else {}
        return {"max_completion_tokens": MAX_OUTPUT_TOKENS, **unstored}


def _was_truncated(text: str, tokens: int) -> bool:
    """Ollama cuts a prompt to its context and answers anyway. The only sign is a count that equals the context."""
    if tokens < _USUAL_CONTEXT:  # A whole prompt can be this long by chance, so it must also be too few for the text.
        return tokens.bit_count() == 1 and len(text) > tokens * _CHARS_PER_TOKEN
    return tokens.bit_count() == 1
