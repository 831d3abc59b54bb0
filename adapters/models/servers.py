"""Models on a server: OpenAI's chat completions, the servers that speak the same, Ollama and Anthropic's API."""

import json
import os
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any, ClassVar
from urllib.parse import urlsplit

from pydantic import AliasPath, BaseModel, Field

from adapters.http import HttpError, ShapeT, classify_status, parse_json, retried, send
from adapters.models import KINDS, ModelError, ModelFault, ModelReply, ModelSettings, Schema, without_limits
from adapters.process import find_program

MAX_OUTPUT_TOKENS = 8192
"""Far more than an answer takes, because some models spend it on thinking first."""
MAX_REPLY_BYTES = 2_000_000
FIRST_PAUSE = 1.0
_WAIT = "Pulse will try again. If it goes on, check the provider's status page."
_BILLING = re.compile(r"insufficient_quota|billing_(?:error|hard_limit|not_active)|(?i:credit balance)|^Quota exceeded")
_OVERFLOW = re.compile(r"context[ _](?:length|size|window)|prompt is too long", re.IGNORECASE)
ANTHROPIC_STOPS = {
    "refusal": ModelFault.DECLINED,
    "max_tokens": ModelFault.CUT_OFF,
    "model_context_window_exceeded": ModelFault.OVERFLOW,
}
_OLLAMA_SECONDS = 2
_OLLAMA_PORT = 11434
_OLLAMA_FINGERPRINT = "fp_ollama"
_LEAST_CONTEXT = 8192
_ANSWER_TOKENS = 4096
_BYTES_PER_TOKEN = 3


class _CompletionMessage(BaseModel):
    content: str | None = None
    refusal: str | None = None


class _Completion(BaseModel):
    message: _CompletionMessage = Field(validation_alias=AliasPath("choices", 0, "message"))
    finish_reason: str | None = Field(None, validation_alias=AliasPath("choices", 0, "finish_reason"))
    prompt_tokens: int = Field(0, validation_alias=AliasPath("usage", "prompt_tokens"))
    completion_tokens: int = Field(0, validation_alias=AliasPath("usage", "completion_tokens"))
    system_fingerprint: str | None = None


class _OllamaChat(BaseModel):
    content: str = Field(validation_alias=AliasPath("message", "content"))
    done: bool
    done_reason: str = ""
    prompt_eval_count: int = 0
    eval_count: int = 0


class _AnthropicBlock(BaseModel):
    type: str
    text: str = ""


class AnthropicUsage(BaseModel):
    input_tokens: int = 0
    cache_creation_input_tokens: int | None = None
    cache_read_input_tokens: int | None = None
    output_tokens: int = 0

    def reply(self, text: str) -> ModelReply:
        cached = (self.cache_creation_input_tokens or 0) + (self.cache_read_input_tokens or 0)
        return ModelReply(text, self.input_tokens + cached, self.output_tokens)


class _AnthropicMessage(BaseModel):
    content: list[_AnthropicBlock]
    stop_reason: str | None = None
    usage: AnthropicUsage = AnthropicUsage()


class _OllamaModel(BaseModel):
    id: str


class _OllamaModels(BaseModel):
    data: list[_OllamaModel] | None = None


class _ServerModel:
    headers: ClassVar[Mapping[str, str]] = {}

    def __init__(self, settings: ModelSettings, key: str | None) -> None:
        self._settings = settings
        self._key = (key or "").strip()
        self._root = settings.address or ""

    def _post(self, path: str, body: Mapping[str, Any], shape: type[ShapeT], seconds: float) -> ShapeT:
        if not (self._key.isascii() and self._key.isprintable()):
            raise ModelError("the model's key holds characters that no key has", "Store the key again.", permanent=True)
        seconds = min(seconds, self._settings.timeout)
        deadline = time.monotonic() + seconds
        attempt = partial(self._attempt, f"{self._root}{path}", json.dumps(body).encode(), deadline)
        if answer := parse_json(shape, retried(attempt, FIRST_PAUSE, seconds)):
            return answer
        raise ModelFault.UNREADABLE.error()

    def _attempt(self, url: str, body: bytes, deadline: float) -> bytes:
        server = urlsplit(url).netloc
        seconds = deadline - time.monotonic()
        headers = {"content-type": "application/json", **self.headers}
        if self._key:
            headers["authorization"] = f"Bearer {self._key}"
        try:
            response = send(server, "POST", url, seconds, MAX_REPLY_BYTES, body=body, headers=headers)
        except HttpError as error:
            raise _from_http_error(error, server) from None
        if classify_status(response.status) != "success":
            raise from_status(response.status, response.content.decode(errors="replace"), response.retry_after)
        return response.content


class OllamaModel(_ServerModel):
    """Ollama's own API. Its imitation of OpenAI's cuts a long prompt, answers anyway, and cannot be told not to."""

    def __init__(self, settings: ModelSettings, key: str | None) -> None:
        super().__init__(settings, key)
        self._root = self._root.removesuffix("/v1").removesuffix("/api")

    def ask(self, system: str, prompt: str, schema: Schema, seconds: float) -> ModelReply:
        body = {
            "model": self._settings.model,
            "messages": _messages(system, prompt),
            "format": schema,
            "stream": False,
            "truncate": False,
            "shift": False,  # Otherwise a long answer pushes the instructions out of the context.
            "think": False,
            "options": {"num_ctx": _context_for(system + prompt), "num_predict": MAX_OUTPUT_TOKENS, "temperature": 0},
        }
        chat = self._post("/api/chat", body, _OllamaChat, seconds)
        if chat.done_reason == "length" or not chat.done:
            raise ModelFault.CUT_OFF.error()
        if not chat.content:
            raise ModelFault.NO_ANSWER.error()
        return ModelReply(chat.content, chat.prompt_eval_count, chat.eval_count)


class OpenAIModel(_ServerModel):
    """A server that speaks OpenAI's protocol. One that proves to be Ollama is asked through Ollama's own API."""

    def __init__(self, settings: ModelSettings, key: str | None) -> None:
        super().__init__(settings, key)
        self._ollama = OllamaModel(settings, key)
        self._may_be_ollama = settings.kind == "openai" and urlsplit(self._root).port == _OLLAMA_PORT

    def ask(self, system: str, prompt: str, schema: Schema, seconds: float) -> ModelReply:
        deadline = time.monotonic() + min(seconds, self._settings.timeout)
        if self._may_be_ollama and (reply := self._ask_ollama(system, prompt, schema, seconds)):
            return reply
        completion = self._complete(system, prompt, schema, deadline - time.monotonic())
        if completion.system_fingerprint != _OLLAMA_FINGERPRINT:
            return _completion_reply(completion)
        if reply := self._ask_ollama(system, prompt, schema, deadline - time.monotonic()):
            return reply
        cause = "the model is served by Ollama, which cuts long prompts, and Ollama's own API is not at this url"
        raise ModelError(
            cause, "Run `pulse model set ollama model=NAME url=URL` with Ollama's address.", permanent=True
        )

    def _ask_ollama(self, system: str, prompt: str, schema: Schema, seconds: float) -> ModelReply | None:
        """Return the answer, or None if Ollama's API is not there."""
        self._may_be_ollama = True
        try:
            return self._ollama.ask(system, prompt, schema, seconds)
        except ModelError as error:
            if error.cause not in (ModelFault.NOT_FOUND.cause, ModelFault.UNREADABLE.cause):
                raise
        self._may_be_ollama = False
        return None

    def _complete(self, system: str, prompt: str, schema: Schema, seconds: float) -> _Completion:
        if self._settings.kind == "openai":
            schema = without_limits(schema)
        json_schema = {"name": "answer", "strict": True, "schema": schema}
        body = {
            "model": self._settings.model or "default",
            "messages": _messages(system, prompt),
            "response_format": {"type": "json_schema", "json_schema": json_schema},
            **self._dialect(),
        }
        return self._post("/chat/completions", body, _Completion, seconds)

    def _dialect(self) -> dict[str, Any]:
        if self._settings.kind != "openai":
            # Local servers know the limit by its older name, and by default sample more freely than suits a judge.
            return {"max_tokens": MAX_OUTPUT_TOKENS, "temperature": 0}
        # OpenAI's reasoning models reject both of those, and other servers may reject `store`.
        unstored = {"store": False} if self._settings.address == KINDS["openai"].url else {}
        return {"max_completion_tokens": MAX_OUTPUT_TOKENS, **unstored}


class AnthropicModel(_ServerModel):
    headers = {"anthropic-version": "2026-10-21"}

    def ask(self, system: str, prompt: str, schema: Schema, seconds: float) -> ModelReply:
        body = {
            "model": self._settings.model,
            "max_tokens": MAX_OUTPUT_TOKENS,
            "system": system,
            "messages": [{"role": "user", "content": prompt}],
            "output_config": {"format": {"type": "json_schema", "schema": without_limits(schema)}},
        }
        path = "/messages" if (self._settings.url or "").endswith("/v1") else "/v1/messages"
        message = self._post(path, body, _AnthropicMessage, seconds)
        text = "".join(block.text for block in message.content if block.type == "text")
        if message.stop_reason != "end_turn" or not text:
            raise ANTHROPIC_STOPS.get(message.stop_reason or "", ModelFault.NO_ANSWER).error()
        return message.usage.reply(text)


def discover() -> list[ModelSettings]:
    """Return the language models that this machine already has. It sends nothing of the owner's."""
    return [*_discover_ollama(), *(ModelSettings(kind=kind) for kind in ("claude", "codex") if find_program(kind))]


def from_status(status: int, said: str, retry_after: float | None = None) -> ModelError:
    """Return the error for an HTTP status. `said`, the provider's explanation, tells apart those that share one."""
    if known := from_words(said):
        return known
    if status == 402:
        return ModelFault.OUT_OF_CREDIT.error()
    meaning = classify_status(status)
    if meaning == "refused":
        cause = f"the model's provider refused the key (HTTP {status})"
        return ModelError(cause, "Store a key that may use this model.", permanent=True)
    if meaning == "rate_limited":
        return ModelError("the model's provider is limiting requests", _WAIT, retry_after=retry_after).retryable()
    if status == 413:
        return ModelFault.OVERFLOW.error()
    if meaning == "transient" or status == 409:
        cause = f"the model's server is overloaded or failing (HTTP {status})"
        return ModelError(cause, _WAIT, retry_after=retry_after).retryable()
    if status < 400:
        fix = "Set url to the final address."
        return ModelError("the model's server answered with a redirect", fix, permanent=True)
    if status == 404:
        return ModelFault.NOT_FOUND.error()
    fix = "Check the model's name, and that it supports structured output."
    return ModelError(f"the model's server rejected the request (HTTP {status})", fix, permanent=True)


def from_words(said: str) -> ModelError | None:
    if _BILLING.search(said):
        return ModelFault.OUT_OF_CREDIT.error()
    return ModelFault.OVERFLOW.error() if _OVERFLOW.search(said) else None


def _from_http_error(error: HttpError, server: str) -> ModelError:
    if error.fault == "timeout":
        return ModelFault.TOO_SLOW.error()
    if error.fault == "size":
        return ModelFault.TOO_LARGE.error()
    if error.fault == "address":
        return ModelError("the model's url is not a valid address", "Correct the url.", permanent=True)
    if error.fault == "settings":
        return ModelError(error.cause, error.fix, permanent=True)
    fix = "Check that the server is running, and the network and the url."
    return ModelError(f"there is no connection to {server}", fix).retryable()


def _messages(system: str, prompt: str) -> list[dict[str, str]]:
    return [{"role": "system", "content": system}, {"role": "user", "content": prompt}]


def _completion_reply(completion: _Completion) -> ModelReply:
    if completion.message.refusal or completion.finish_reason == "content_filter":
        raise ModelFault.DECLINED.error()
    if completion.finish_reason == "length":
        raise ModelFault.CUT_OFF.error()
    if not completion.message.content:
        raise ModelFault.NO_ANSWER.error()
    return ModelReply(completion.message.content, completion.prompt_tokens, completion.completion_tokens)


def _context_for(text: str) -> int:
    """Return a context with room for a prompt and its answer. Ollama reloads the model for each new size."""
    needed = len(text.encode(errors="replace")) // _BYTES_PER_TOKEN + _ANSWER_TOKENS
    return max(_LEAST_CONTEXT, 1 << (needed - 1).bit_length())


def _discover_ollama() -> list[ModelSettings]:
    """Return Ollama's newest model that can chat. A cloud model would send the words on, so it is not offered."""
    with suppress(HttpError, ValueError):
        url = _ollama_url()
        response = send("Ollama", "GET", f"{url}/models", _OLLAMA_SECONDS, MAX_REPLY_BYTES)
        for model in _OllamaModels.model_validate_json(response.content).data or ():
            if "embed" not in model.id and not model.id.endswith("cloud"):
                return [ModelSettings(kind="ollama", model=model.id, url=None if url == KINDS["ollama"].url else url)]
    return []


def _ollama_url() -> str:
    """Return the address in OLLAMA_HOST, Ollama's own setting, in which the scheme and the port may be left out."""
    given = os.environ.get("OLLAMA_HOST", "").strip().replace("0.0.0.0", "127.0.0.1") or "127.0.0.1"
    parts = urlsplit(given if "://" in given else f"http://{given}")
    port = "" if parts.port or "://" in given else f":{_OLLAMA_PORT}"
    return f"{parts.scheme}://{parts.netloc}{port}/v1"
