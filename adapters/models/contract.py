"""The contract of a language model: one question in, one piece of JSON text out. It is given no tools."""

from dataclasses import dataclass
from typing import Any, Protocol, Self
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, field_validator, model_validator

from adapters.errors import AdapterError

MAX_OUTPUT_TOKENS = 8192
"""Far more than an answer takes, because some models spend it on thinking first."""
MAX_REPLY_BYTES = 2_000_000

Schema = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Kind:
    adapter: str
    """Named, not imported: a wake without a model loads no HTTP client."""
    url: str | None = None
    """The usual address of a server. A kind without one is a program."""
    needs_model: bool = True


_OPENAI = "adapters.models.openai:OpenAIModel"
KINDS = {
    "openai": Kind(_OPENAI, "https://api.openai.com/v1"),
    "ollama": Kind(_OPENAI, "http://127.0.0.1:11434/v1"),
    "llama.cpp": Kind(_OPENAI, "http://127.0.0.1:8080/v1", needs_model=False),
    "lmstudio": Kind(_OPENAI, "http://127.0.0.1:1234/v1"),
    "anthropic": Kind("adapters.models.anthropic:AnthropicModel", "https://api.anthropic.com"),
    "claude": Kind("adapters.models.claude:ClaudeModel", needs_model=False),
    "codex": Kind("adapters.models.codex:CodexModel", needs_model=False),
}


class ModelError(AdapterError):
    """The model gave no answer. Neither text holds a key, a prompt or a reply."""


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
        if not _is_http(url):
            raise ValueError("write the url in full, as in http://127.0.0.1:8080/v1")
        return url.rstrip("/")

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


def _is_http(url: str) -> bool:
    try:
        parts = urlsplit(url)
        whole = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return whole and url.isprintable() and " " not in url


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    """Whole, but not always true to the schema: some servers ignore it, so the caller validates."""
    input_tokens: int = 0
    output_tokens: int = 0
    """Both are 0 where the provider does not count."""


class Model(Protocol):
    def ask(self, system: str, prompt: str, schema: Schema, seconds: float) -> Reply:
        """Raises ModelError. It takes at most `seconds` or the configured timeout, retries included.

        The schema's limits on lengths reach only the local servers.
        """
        ...
