"""What the channels that speak HTTP share. No redirect is followed, and no error names the address."""

from collections.abc import Mapping
from urllib.parse import urlsplit

from adapters.channels import ChannelError
from adapters.http import HttpError, HttpResponse, ShapeT, checked_address, classify_status, parse_json, send

MAX_BODY_BYTES = 20_000_000
_CHECK_URL = "Check the channel's url."
_GATEWAY_GAVE_UP = (502, 504, 524)
_MAYBE_ITS_TEXT = (400, 406, 413, 415, 422, 451, 500)


class ChannelResponse(HttpResponse):
    """A response to a channel."""

    def parsed(self, shape: type[ShapeT], part: bytes | None = None) -> ShapeT:
        if found := parse_json(shape, part or self.content):
            return found
        raise self.unreadable()

    def unreadable(self) -> ChannelError:
        fix = "Check the channel's url, and whether the network wants you to sign in."
        return ChannelError(f"{self.provider} sent an answer that Pulse cannot read", fix, uncertain=self.status < 300)

    def failure(self) -> ChannelError:
        """Return the usual meaning of its status."""
        meaning = classify_status(self.status)
        if meaning == "rate_limited":
            return ChannelError(f"{self.provider} asked Pulse to slow down", retry_after=self.retry_after)
        cause = f"{self.provider} answered HTTP {self.status}"
        refused = self.status in _MAYBE_ITS_TEXT and self.retry_after is None
        if meaning == "transient":
            uncertain = self.status in _GATEWAY_GAVE_UP
            return ChannelError(cause, uncertain=uncertain, refused=refused, retry_after=self.retry_after)
        return ChannelError(cause, _CHECK_URL, permanent=True, refused=refused)


def request(
    provider: str, url: str, seconds: float, *, body: bytes | None = None, headers: Mapping[str, str] | None = None
) -> ChannelResponse:
    """Send a POST if there is a body, and else a GET. Raises ChannelError if no response comes."""
    method = "GET" if body is None else "POST"
    try:
        response = send(provider, method, url, seconds, MAX_BODY_BYTES, body=body, headers=headers)
    except HttpError as error:
        if error.fault in ("address", "size"):
            raise ChannelError(error.cause, _CHECK_URL, permanent=error.permanent) from None
        if error.may_have_arrived:
            cause = "it did not answer in time" if error.fault == "timeout" else f"{provider} did not answer"
            raise ChannelError(cause, uncertain=True) from None
        cause = f"there is no connection to {provider}" if error.fault == "timeout" else error.cause
        raise ChannelError(cause, error.fix, permanent=error.permanent) from None
    return ChannelResponse(**vars(response))


def server_address(typed: str, *, plain_http: bool = False) -> str:
    """Return a typed address without its last slash. Raises ValueError, which does not repeat it."""
    store = "Take that out, and store a token with `pulse channel login`"
    url = checked_address(typed, instead_of_password=store, plain_http=plain_http)
    if urlsplit(url).query:
        raise ValueError(f"it has a part that begins with a question mark. {store}")
    return url.rstrip("/")
