"""Posts one question to a model's server, within a deadline."""

import json
import time
from collections.abc import Mapping
from functools import partial
from typing import Any, TypeVar
from urllib.parse import urlsplit

from pydantic import BaseModel, ValidationError

from adapters.http import HttpError, classify_status, retried, send
from adapters.models import failures
from adapters.models.contract import MAX_REPLY_BYTES, ModelError, ModelSettings

FIRST_PAUSE = 1.0

ShapeT = TypeVar("ShapeT", bound=BaseModel)


class ModelServer:
    """Posts questions to a model's server."""

    def __init__(self, settings: ModelSettings, key: str | None, headers: Mapping[str, str] | None = None) -> None:
        self._address = settings.address or ""
        self._timeout = settings.timeout
        self._key = (key or "").strip()
        self._headers = {"content-type": "application/json", **(headers or {})}
        if self._key:
            self._headers["authorization"] = f"Bearer {self._key}"

    def post(self, path: str, body: Mapping[str, Any], shape: type[ShapeT], seconds: float) -> ShapeT:
        """Post one question and return the answer, within `seconds` or the configured timeout, retries included."""
        if not (self._key.isascii() and self._key.isprintable()):
            raise ModelError("the model's key holds characters that no key has", "Store the key again.", permanent=True)
        seconds = min(seconds, self._timeout)
        attempt = partial(self._attempt, self._address + path, json.dumps(body).encode(), time.monotonic() + seconds)
        try:
            return shape.model_validate_json(retried(attempt, FIRST_PAUSE, seconds))
        except ValidationError:
            raise failures.unreadable() from None

    def _attempt(self, url: str, body: bytes, deadline: float) -> bytes:
        server = urlsplit(url).netloc
        seconds = deadline - time.monotonic()
        try:
            response = send(server, "POST", url, seconds, max_bytes=MAX_REPLY_BYTES, body=body, headers=self._headers)
        except HttpError as error:
            raise _from_http_error(error, server) from None
        if classify_status(response.status) != "success":
            raise failures.from_status(response.status, response.content.decode(errors="replace"), response.retry_after)
        return response.content


def _from_http_error(error: HttpError, server: str) -> ModelError:
    if error.fault == "timeout":
        return failures.too_slow()
    if error.fault == "size":
        return failures.too_large()
    if error.fault == "address":
        return ModelError("the model's url is not a valid address", "Correct the url.", permanent=True)
    if error.fault == "settings":
        return ModelError(error.cause, error.fix, permanent=True)
    fix = "Check that the server is running, and the network and the url."
    return ModelError(f"there is no connection to {server}", fix).retryable()
