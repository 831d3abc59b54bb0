"""Language models behind one contract: one question in, one piece of JSON text out. A model is given no tools.

A provider's own words may echo the key or the prompt, so no error keeps them.
"""

from contextlib import suppress
from enum import Enum
from importlib import import_module
from typing import Any, NamedTuple, Protocol, Self
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, field_validator, model_validator

from adapters.errors import AdapterError

_OPENAI = "adapters.models.servers:OpenAIModel"
_LIMITS = ("minLength", "maxLength", "minItems", "maxItems")
_ANOTHER = "If it goes on, choose another model."

Schema = dict[str, Any]


class ModelKind(NamedTuple):
    adapter: str
    """Named, not imported: a wake without a model loads no HTTP client."""
    url: str | None = None
    """The usual address of a server. A kind without one is a program."""
    needs_model: bool = True


KINDS = {
    "openai": ModelKind(_OPENAI, "https://api.openai.com/v1"),
    "ollama": ModelKind("adapters.models.servers:OllamaModel", "http://127.0.0.1:11434/v1"),
    "llama.cpp": ModelKind(_OPENAI, "http://127.0.0.1:8080/v1", needs_model=False),
    "lmstudio": ModelKind(_OPENAI, "http://127.0.0.1:1234/v1"),
    "anthropic": ModelKind("adapters.models.servers:AnthropicModel", "https://api.anthropic.com"),
    "claude": ModelKind("adapters.models.programs:ClaudeModel", needs_model=False),
    "codex": ModelKind("adapters.models.programs:CodexModel", needs_model=False),
}


class ModelError(AdapterError):
    """The model gave no answer. Neither text holds a key, a prompt or a reply."""


class ModelFault(Enum):
    """The failures that servers and programs share, each with its cause and its fix."""

    TOO_SLOW = "the model did not answer in time", "If it goes on, raise timeout or choose a faster model."
    DECLINED = "the model declined to answer", _ANOTHER
    CUT_OFF = "the model's answer was cut off", "If it goes on, give it a larger context or choose another."
    NO_ANSWER = "the model finished without an answer", _ANOTHER
    TOO_LARGE = "the model's reply is far too large", _ANOTHER
    UNREADABLE = "the reply is not in the form that this kind of model uses", "Check the model's kind and url."
    OUT_OF_CREDIT = "the model's account is out of credit", "Add credit, or raise its spending limit."
    OVERFLOW = (
        "the question does not fit the model's context",
        "Choose a model with a context of 8192 tokens or more. For llama.cpp, raise --ctx-size.",
    )
    NOT_FOUND = (
        "the server knows no such model or address (HTTP 404)",
        "Check the model's name, and the url, which for an OpenAI-compatible server ends in /v1.",
    )

    @property
    def cause(self) -> str:
        return self.value[0]

    def error(self) -> ModelError:
        cause, fix = self.value
        lasting = (ModelFault.OUT_OF_CREDIT, ModelFault.OVERFLOW, ModelFault.NOT_FOUND)
        return ModelError(cause, fix, permanent=self in lasting)


class ModelSettings(BaseModel):
    """Which model to ask. The key is kept apart."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, hide_input_in_errors=True)

    kind: str
    model: str | None = None
    """The provider's name for it. llama.cpp and the programs have a default of their own."""
    url: str | None = None
    """For a server that is not at its kind's usual address."""
    program: str | None = None
    """For a program that is not in a usual place."""
    timeout: float = 120
    """Seconds for one question, retries included."""

    @field_validator("kind")
    @classmethod
    def _known_kind(cls, kind: str) -> str:
        if kind not in KINDS:
            raise ValueError(f"set kind to one of {', '.join(KINDS)}")
        return kind

    @field_validator("model", "program")
    @classmethod
    def _plain_name(cls, name: str | None) -> str | None:
        if name is not None and (not name.strip() or name.startswith("-") or not name.isprintable()):
            raise ValueError("give a name on one line that does not begin with a dash, or leave the setting out")
        return name

    @field_validator("url")
    @classmethod
    def _plain_url(cls, url: str | None) -> str | None:
        if url is None:
            return None
        if any(sign in url for sign in "@?#"):
            raise ValueError("take the credentials and any query out of the url, and store the key as a secret")
        with suppress(ValueError):
            parts = urlsplit(url)
            whole = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
            if whole and url.isprintable() and " " not in url:
                return url.rstrip("/")
        raise ValueError("write the url in full, as in http://127.0.0.1:8080/v1")

    @field_validator("timeout")
    @classmethod
    def _fits_a_wake(cls, timeout: float) -> float:
        if not 0 < timeout <= 480:
            raise ValueError("set timeout to more than 0 and at most 480 seconds")
        return timeout

    @model_validator(mode="after")
    def _fits_kind(self) -> Self:
        kind = KINDS[self.kind]
        if kind.url and self.program:
            raise ValueError(f"remove program: {self.kind} is a server, found by url")
        if not kind.url and self.url:
            raise ValueError(f"remove url: {self.kind} is a program")
        if kind.needs_model and not self.model:
            raise ValueError(f"set model to the name that {self.kind} knows the model by")
        return self

    @property
    def address(self) -> str | None:
        """Where the evidence is sent. None for a program, which has its own account."""
        return self.url or KINDS[self.kind].url


class ModelReply(NamedTuple):
    text: str
    """Whole, but not always true to the schema: some servers ignore it, so the caller validates."""
    input_tokens: int = 0
    output_tokens: int = 0
    """Both are 0 where the provider does not count."""


class Model(Protocol):
    def ask(self, system: str, prompt: str, schema: Schema, seconds: float) -> ModelReply:
        """Return the answer within `seconds` or the configured timeout, retries included. Raises ModelError.

        The schema's limits on lengths reach only the local servers.
        """


def open_model(settings: ModelSettings, key: str | None) -> Model:
    """Return the adapter for these settings. It is cheap and local: whatever is wrong is raised by the first `ask`."""
    module, _, name = KINDS[settings.kind].adapter.partition(":")
    model: Model = getattr(import_module(module), name)(settings, key)
    return model


def without_limits(schema: Schema) -> Schema:
    """Return a schema without the limits that stop a small model repeating itself. Hosted providers may reject them."""
    plain = {keyword: value for keyword, value in schema.items() if keyword not in _LIMITS}
    for keyword in ("properties", "$defs"):
        if keyword in plain:
            plain[keyword] = {name: without_limits(part) for name, part in plain[keyword].items()}
    if "items" in plain:
        plain["items"] = without_limits(plain["items"])
    return plain
