"""Finds the language models that this machine already has. It sends nothing of the owner's."""

import os
from contextlib import suppress
from urllib.parse import urlsplit

from pydantic import BaseModel

from adapters.http import HttpError, send
from adapters.models.contract import KINDS, MAX_REPLY_BYTES, ModelSettings
from adapters.process import find_program

_OLLAMA_SECONDS = 2
_OLLAMA_PORT = 11434


class _OllamaModel(BaseModel):
    id: str


class _OllamaModels(BaseModel):
    data: list[_OllamaModel] | None = None


def discover() -> list[ModelSettings]:
    return [*_ollama(), *(ModelSettings(kind=kind) for kind in ("claude", "codex") if find_program(kind))]


def _ollama() -> list[ModelSettings]:
    """Its newest model that can chat. A cloud model would send the words on, so it is not offered."""
    with suppress(HttpError, ValueError):
        url = _ollama_url()
        response = send("Ollama", "GET", f"{url}/models", _OLLAMA_SECONDS, max_bytes=MAX_REPLY_BYTES)
        for model in _OllamaModels.model_validate_json(response.content).data or ():
            if "embed" not in model.id and not model.id.endswith("cloud"):
                return [ModelSettings(kind="ollama", model=model.id, url=None if url == KINDS["ollama"].url else url)]
    return []


def _ollama_url() -> str:
    """OLLAMA_HOST is Ollama's own setting, in which the scheme and the port may be left out."""
    given = os.environ.get("OLLAMA_HOST", "").strip().replace("0.0.0.0", "127.0.0.1") or "127.0.0.1"
    parts = urlsplit(given if "://" in given else f"http://{given}")
    port = "" if parts.port or "://" in given else f":{_OLLAMA_PORT}"
    return f"{parts.scheme}://{parts.netloc}{port}/v1"
