"""The one HTTP exchange: bounded in time and size, and with errors that hold no URL and none of the server's words.

httpx and tenacity are slow to import, so each function imports them itself.
"""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, TypeVar
from urllib.parse import urlsplit

from pydantic import BaseModel, ValidationError

from adapters.errors import AdapterError
from adapters.process import call_with_timeout

if TYPE_CHECKING:
    import httpx

THIS_HOST = ("127.0.0.1", "::1", "localhost")
LONGEST_WAIT = 86_400
_ATTEMPTS = 3
_SHARE_FOR_CONNECTING = 0.9  # It then fails before the deadline, and so is known to have sent nothing.
_CAUSES = {
    "settings": "the proxy or certificate settings cannot be used",
    "address": "{} has an address that Pulse cannot use",
    "certificate": "{} has a certificate that cannot be verified",
    "connection": "there is no connection to {}",
    "timeout": "{} did not answer in time",
    "size": "{} sent more than {megabytes} MB at once",
    "encoding": "{} sent a reply that Pulse cannot read",
}
_FIXES = {
    "settings": "Check HTTPS_PROXY, ALL_PROXY and SSL_CERT_FILE.",
    "certificate": "Check the url and the clock. For an authority of your own, set SSL_CERT_FILE.",
}

Fault = Literal["settings", "address", "certificate", "connection", "timeout", "size", "encoding"]
HttpHeaders = Mapping[str, str]
Params = Mapping[str, str | int | Sequence[str]]
StatusClass = Literal["success", "refused", "rate_limited", "transient", "permanent"]
T = TypeVar("T")
ShapeT = TypeVar("ShapeT", bound=BaseModel)


class HttpError(AdapterError):
    """A request got no response. Sources, channels and models each turn it into an error of their own."""

    def __init__(self, fault: Fault, provider: str = "", *, may_have_arrived: bool = False, max_bytes: int = 0) -> None:
        cause = _CAUSES[fault].format(provider, megabytes=max_bytes // 10**6)
        fix = _FIXES.get(fault, "Check the network and the url.")
        super().__init__(cause, fix, permanent=fault in ("settings", "address"))
        self.fault = fault
        self.may_have_arrived = may_have_arrived


@dataclass(frozen=True)
class HttpResponse:
    provider: str
    """What errors call the other side."""
    status: int
    headers: HttpHeaders = field(repr=False)
    """Found in any letter case."""
    content: bytes = field(repr=False)
    charset: str
    url: str = field(repr=False)
    redirect: str | None = field(repr=False)
    """The whole URL to which it redirects."""
    next_page: str | None = field(repr=False)
    """From the Link header."""

    @property
    def retry_after(self) -> float | None:
        """The wait that the Retry-After header asks for, which it gives as seconds or as a date."""
        from email.utils import mktime_tz, parsedate_tz

        header = self.headers.get("retry-after", "")
        try:
            moment = parsedate_tz(header)
            seconds = mktime_tz(moment) - time.time() if moment else float(header)
        except (ValueError, OverflowError):
            return None
        return min(max(seconds, 0), LONGEST_WAIT) if math.isfinite(seconds) else None


def send(
    provider: str,
    method: str,
    url: str,
    seconds: float,
    max_bytes: int,
    body: bytes | None = None,
    headers: HttpHeaders | None = None,
    client: "httpx.Client | None" = None,
    *,
    truncate: bool = False,
) -> HttpResponse:
    """Send one request, follow no redirect, and return the response whatever its status. Raises HttpError.

    A response longer than `max_bytes` is an error, or with `truncate` is cut there. It is unpacked only if `headers`
    accept an encoding, so that the bound on its size is otherwise a bound on memory.
    """
    import httpx

    sent_headers = {"user-agent": "pulse", "accept-encoding": "identity", **(headers or {})}
    unpack = sent_headers["accept-encoding"] != "identity"

    def exchange(sender: httpx.Client) -> HttpResponse:
        deadline = time.monotonic() + seconds
        timeout = httpx.Timeout(seconds, connect=seconds * _SHARE_FOR_CONNECTING)
        content = bytearray()
        with sender.stream(method, url, content=body, headers=sent_headers, timeout=timeout) as response:
            # Packed twice, one chunk could fill the memory.
            if unpack and "," in response.headers.get("content-encoding", ""):
                raise HttpError("encoding", provider, may_have_arrived=True)
            for chunk in response.iter_bytes() if unpack else response.iter_raw():
                content += chunk
                if time.monotonic() > deadline:  # Nobody waits for this thread any more.
                    raise TimeoutError
                if len(content) > max_bytes:
                    if truncate:
                        break
                    raise HttpError("size", provider, may_have_arrived=True, max_bytes=max_bytes)
        return HttpResponse(
            provider=provider,
            status=response.status_code,
            headers=response.headers,
            content=bytes(content[:max_bytes]),
            charset=response.encoding or "utf-8",
            url=str(response.url),
            redirect=str(response.next_request.url) if response.next_request else None,
            next_page=response.links.get("next", {}).get("url"),
        )

    try:
        with nullcontext(client) if client else client_for(url) as sender:
            return call_with_timeout(seconds, lambda: exchange(sender))
    except (httpx.InvalidURL, ValueError):
        raise HttpError("address", provider) from None
    except httpx.DecodingError:
        raise HttpError("encoding", provider, may_have_arrived=True) from None
    except (httpx.HTTPError, OSError) as error:
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            raise HttpError("certificate", provider) from None
        unsent = isinstance(error, httpx.ConnectError | httpx.ConnectTimeout | httpx.ProxyError)
        late = isinstance(error, httpx.TimeoutException | TimeoutError)
        raise HttpError("timeout" if late else "connection", provider, may_have_arrived=not unsent) from None


def client_for(url: str) -> "httpx.Client":
    """Return a client that keeps its connections open for several requests to a server. Raises HttpError."""
    import logging
    import ssl

    import httpx

    logging.getLogger("httpx").setLevel(logging.WARNING)  # It logs each URL, and some are secrets.
    parts = urlsplit(url)
    local = parts.hostname in THIS_HOST
    plain = local and parts.scheme == "http"
    try:
        # Certificates are slow to load. A context without any still verifies, so it trusts nobody.
        verify = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if plain else httpx.create_ssl_context()
        return httpx.Client(verify=verify, trust_env=not local)  # No proxy leads to this host.
    except (ImportError, OSError, ValueError):
        raise HttpError("settings") from None


def classify_status(status: int) -> StatusClass:
    """Return what a status usually means. "refused" is about the credential, and a redirect is "permanent"."""
    if 200 <= status < 300:
        return "success"
    if status in (401, 403):
        return "refused"
    if status == 429:
        return "rate_limited"
    return "transient" if status == 408 or status >= 500 else "permanent"


def parse_json(shape: type[ShapeT], text: str | bytes | None) -> ShapeT | None:
    """Return JSON text as a shape, or None if it does not fit. Pydantic's own error would quote the text."""
    try:
        return shape.model_validate_json(text or "")
    except ValidationError:
        return None


def retried(attempt: Callable[[], T], first_pause: float, seconds: float) -> T:
    """Call `attempt`, and again after each error marked `retry_now`, unless the pause would outlast `seconds`."""
    from tenacity import RetryCallState, Retrying, retry_if_exception, stop_after_attempt, stop_before_delay

    def pause(state: RetryCallState) -> float:
        asked: float | None = getattr(state.outcome and state.outcome.exception(), "retry_after", None)
        return first_pause * state.attempt_number if asked is None else asked

    retry = retry_if_exception(lambda error: isinstance(error, AdapterError) and error.retry_now)
    stop = stop_after_attempt(_ATTEMPTS) | stop_before_delay(seconds)
    return Retrying(retry=retry, wait=pause, stop=stop, reraise=True)(attempt)


def resolve(base: str, link: str, params: Params | None = None) -> str | None:
    """Return the http or https URL that a link leads to. None if it is unusable, or holds a user name.

    It is spelled as httpx will send it, so a check of its host cannot read it differently.
    """
    import httpx

    try:
        url = httpx.URL(base).join(link)
        if params:
            url = url.copy_merge_params(params)
        parts = urlsplit(str(url))
        usable = parts.scheme in ("http", "https") and url.host and not url.userinfo and (url.port or 0) < 65_536
    except (httpx.InvalidURL, ValueError):
        return None
    return str(url) if usable else None


def checked_address(typed: str, *, instead_of_password: str, plain_http: bool = False) -> str:
    """Return a web address that the owner typed as a whole http or https URL.

    Raises ValueError, whose text follows the name of the setting and never repeats the address, as it may be a secret.
    """
    address = typed.strip().strip("<>\"'")
    try:
        parts = urlsplit(address if "://" in address else f"https://{address}")
        usable = parts.hostname and parts.port != 0 and not any(map(str.isspace, parts.netloc))
    except ValueError:
        raise ValueError("it is not a web address") from None
    if parts.scheme in ("webcal", "webcals"):
        parts = parts._replace(scheme="https")
    if not usable or parts.scheme not in ("http", "https"):
        raise ValueError("it is not a web address that begins with https://")
    if "@" in parts.netloc:
        raise ValueError(f"it holds a user name or password. {instead_of_password}")
    if parts.scheme == "http" and not plain_http and parts.hostname not in THIS_HOST:
        raise ValueError("http:// would send your credential unencrypted. Use https://")
    return parts._replace(fragment="").geturl()
