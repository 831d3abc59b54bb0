"""One HTTP request to a channel's provider. No redirect is followed and no error names the address."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TypeVar
from urllib.parse import urlsplit

from pydantic import BaseModel, ValidationError

from adapters.channels.contract import ChannelError
from adapters.sources.http.address import checked_address
from adapters.web import UNUSABLE_SETTINGS, client_for, seconds_to_wait

MAX_BODY_BYTES = 20_000_000
_CHECK_URL = "Check the channel's url."
_GATEWAY_GAVE_UP = (502, 504, 524)
_MAYBE_ITS_TEXT = (400, 406, 413, 415, 422, 451, 500)

ShapeT = TypeVar("ShapeT", bound=BaseModel)


@dataclass(frozen=True, slots=True)
class Response:
    provider: str
    status: int
    body: bytes = field(repr=False)
    retry_after: float | None

    def parsed(self, shape: type[ShapeT], part: bytes | None = None) -> ShapeT:
        try:
            return shape.model_validate_json(part or self.body)
        except ValidationError:
            raise self.unreadable() from None

    def unreadable(self) -> ChannelError:
        fix = "Check the channel's url, and whether the network wants you to sign in."
        return ChannelError(f"{self.provider} sent an answer that Pulse cannot read", fix, uncertain=self.status < 300)

    def failure(self) -> ChannelError:
        """The usual meaning of a status."""
        if self.status == 429:
            return ChannelError(f"{self.provider} asked Pulse to slow down", retry_after=self.retry_after)
        cause = f"{self.provider} answered HTTP {self.status}"
        refused = self.status in _MAYBE_ITS_TEXT and self.retry_after is None
        if self.status >= 500 or self.status == 408:
            uncertain = self.status in _GATEWAY_GAVE_UP
            return ChannelError(cause, uncertain=uncertain, refused=refused, retry_after=self.retry_after)
        return ChannelError(cause, _CHECK_URL, permanent=True, refused=refused)


def request(
    provider: str, url: str, seconds: float, *, body: bytes | None = None, headers: Mapping[str, str] | None = None
) -> Response:
    """A POST if there is a body, else a GET."""
    import httpx

    try:
        client = client_for(url, {"user-agent": "pulse", "accept-encoding": "identity", **(headers or {})})
    except (ImportError, OSError, ValueError):
        raise ChannelError(*UNUSABLE_SETTINGS, permanent=True) from None
    try:
        with client, client.stream("GET" if body is None else "POST", url, content=body, timeout=seconds) as answer:
            content = bytearray()
            for chunk in answer.iter_raw():
                content += chunk
                if len(content) > MAX_BODY_BYTES:
                    raise ChannelError(f"{provider} sent more than {MAX_BODY_BYTES // 10**6} MB at once", _CHECK_URL)
    except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            fix = "Check the url and the clock. For an authority of your own, set SSL_CERT_FILE."
            raise ChannelError(f"{provider} has a certificate that cannot be verified", fix) from None
        raise ChannelError(f"there is no connection to {provider}", "Check the network and the url.") from None
    except httpx.HTTPError:
        raise ChannelError(f"{provider} did not answer", uncertain=True) from None
    except (httpx.InvalidURL, UnicodeError):
        raise ChannelError(f"{provider} has an address that Pulse cannot use", _CHECK_URL, permanent=True) from None
    wait = seconds_to_wait(answer.headers.get("retry-after", ""))
    return Response(provider, answer.status_code, bytes(content), wait)


def server_address(typed: str, *, plain_http: bool = False) -> str:
    """Raises ValueError, which does not repeat what was typed."""
    store = "Take that out, and store a token with `pulse channel login`"
    url = checked_address(typed, instead_of_password=store, plain_http=plain_http)
    if urlsplit(url).query:
        raise ValueError(f"it has a part that begins with a question mark. {store}")
    return url.rstrip("/")
