"""Finds the language models that this machine already has. It sends nothing of the owner's."""

import os
from urllib.parse import urlsplit

import httpx
from pydantic import BaseModel

from adapters.models.contract import KINDS, ModelSettings
from adapters.process import find_program
from adapters.web import client_for

_SECONDS = 2
_OLLAMA_PORT = 11434


class _Listed(BaseModel):
    id: str


class _Listing(BaseModel):
    data: list[_Listed] | None = None


def discover() -> list[ModelSettings]:
    return [*_ollama(), *(ModelSettings(kind=kind) for kind in ("claude", "codex") if find_program(kind))]


def _ollama() -> list[ModelSettings]:
    """Its newest model that can chat. A cloud model would send the words on, so it is not offered."""
    try:
        url = _ollama_url()
        with client_for(url, {}) as client:
            listing = _Listing.model_validate_json(client.get(f"{url}/models", timeout=_SECONDS).content)
        names = [one.id for one in listing.data or () if "embed" not in one.id and not one.id.endswith("cloud")]
        return [
            ModelSettings(kind="ollama", model=name, url=url if url != KINDS["ollama"].url else None)
            for name in names[:1]
        ]
    except (httpx.HTTPError, httpx.InvalidURL, ImportError, OSError, ValueError):
        return []


def _ollama_url() -> str:
    """OLLAMA_HOST is Ollama's own setting, in which the scheme and the port may be left out."""
    given = os.environ.get("OLLAMA_HOST", "").strip().replace("0.0.0.0", "127.0.0.1") or "127.0.0.1"
    parts = urlsplit(given if "://" in given else f"http://{given}")
    port = "" if parts.port or "://" in given else f":{_OLLAMA_PORT}"
    return f"{parts.scheme}://{parts.netloc}{port}/v1"
