"""Posts one question to a model's server, within a deadline."""

import json
import time
from collections.abc import Mapping
from functools import partial
from typing import Any, TypeVar
from urllib.parse import urlsplit

import httpx
from pydantic import BaseModel, ValidationError

from adapters.models import failures
from adapters.models.contract import MAX_REPLY_BYTES, ModelError, ModelSettings
from adapters.process import call_with_timeout
from adapters.web import UNUSABLE_SETTINGS, client_for, retried, seconds_to_wait

FIRST_PAUSE = 1.0

ShapeT = TypeVar("ShapeT", bound=BaseModel)


class Server:
    def __init__(self, settings: ModelSettings, key: str | None, headers: Mapping[str, str] | None = None) -> None:
        self._address = settings.address or ""
        self._timeout = settings.timeout
        self._key = (key or "").strip()
        # Uncompressed, so that the bound on a reply's size is a bound on memory.
        self._headers = {"content-type": "application/json", "accept-encoding": "identity", **(headers or {})}
        if self._key:
            self._headers["authorization"] = f"Bearer {self._key}"

    def post(self, path: str, body: Mapping[str, Any], shape: type[ShapeT], seconds: float) -> ShapeT:
        if not (self._key.isascii() and self._key.isprintable()):
            raise ModelError("the model's key holds characters that no key has", "Store the key again.", permanent=True)
        seconds = min(seconds, self._timeout)
        url, deadline = self._address + path, time.monotonic() + seconds
        attempt = partial(self._attempt, url, json.dumps(body), deadline)
        content = retried(attempt, failures.PassingError, FIRST_PAUSE, seconds)
        try:
            return shape.model_validate_json(content)
        except ValidationError:
            raise failures.unreadable() from None

    def _attempt(self, url: str, body: str, deadline: float) -> bytes:
        try:
            return call_with_timeout(deadline - time.monotonic(), lambda: self._exchange(url, body, deadline))
        except TimeoutError:
            raise failures.too_slow() from None

    def _exchange(self, url: str, body: str, deadline: float) -> bytes:
        try:
            with (
                self._client() as client,
                client.stream("POST", url, content=body, timeout=max(deadline - time.monotonic(), 0.001)) as response,
            ):
                content = _read(response, deadline)
        except httpx.TimeoutException:
            raise failures.too_slow() from None
        except (httpx.InvalidURL, UnicodeError):
            raise ModelError("the model's url is not a valid address", "Correct the url.", permanent=True) from None
        except httpx.HTTPError:
            fix = "Check that the server is running, and the network and the url."
            raise failures.PassingError(f"there is no connection to {urlsplit(url).netloc}", fix) from None
        if not response.is_success:
            wait = seconds_to_wait(response.headers.get("retry-after", ""))
            raise failures.from_status(response.status_code, content.decode(errors="replace"), wait)
        return content

    def _client(self) -> httpx.Client:
        try:
            return client_for(self._address, self._headers)
        except (ImportError, OSError, ValueError):
            raise ModelError(*UNUSABLE_SETTINGS, permanent=True) from None


def _read(response: httpx.Response, deadline: float) -> bytes:
    content = bytearray()
    for chunk in response.iter_raw():
        content += chunk
        if len(content) > MAX_REPLY_BYTES:
            raise failures.too_large()
        if time.monotonic() > deadline:
            raise failures.too_slow()
    return bytes(content)
