"""The HTTP client of every network source. It only reads, and it keeps a credential to the source's own origin.

It loads httpx, so a source imports it inside the calls that need it.
"""

import time
from collections.abc import Callable, Container, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Self

import httpx

from adapters.process import call_with_timeout
from adapters.sources.contract import Outcome, SourceError, Visit
from adapters.sources.http.reply import WAIT, PassingError, Reply, failure, login_fix, unreadable
from adapters.web import THIS_HOST, UNUSABLE_SETTINGS, client_for, retried

READING_METHODS = ("GET", "HEAD", "PROPFIND", "REPORT")
MAX_REPLY_BYTES = 100_000_000
FIRST_PAUSE = 0.5
_MAX_REDIRECTS = 10
_REDIRECTS = (301, 302, 303, 307, 308)
_SHARE_OF_TIMEOUT = 0.9  # The rest is for reading the replies, and for failing in words before being abandoned.


class Web:
    """The requests of one call to a source, all within `visit.timeout`. Use it in a `with`. Threads may share it.

    `provider` names the other side in errors. `base` gives the source's own origin, and `trusted` further ones, as
    in "https://*.icloud.com". `authorization` gives that header's value, and is asked before each request.
    `renew` is called after a 401, before the try that confirms it. `classify` sees each failed reply first, and
    returns None to leave it its usual meaning. Any AUTH_FAILED is confirmed, and any PassingError is retried.
    """

    def __init__(
        self,
        visit: Visit,
        provider: str,
        base: str,
        *,
        authorization: Callable[[], str] | None = None,
        renew: Callable[[], object] | None = None,
        classify: Callable[[Reply], SourceError | None] | None = None,
        trusted: Sequence[str] = (),
        headers: Mapping[str, str] | None = None,
    ) -> None:
        self._deadline = time.monotonic() + visit.timeout * _SHARE_OF_TIMEOUT
        self._source_name, self._provider = visit.source_name, provider
        self._authorization, self._renew, self._classify, self._trusted = authorization, renew, classify, trusted
        self._base = self._resolved(httpx.URL(), base)
        self._client = _client(self._base, {"user-agent": "pulse", "accept-encoding": "gzip", **(headers or {})})

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()

    @property
    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    def get(
        self,
        url: str,
        params: Mapping[str, str | int | Sequence[str]] | None = None,
        *,
        headers: Mapping[str, str] | None = None,
        expect: Container[int] = (),
    ) -> Reply:
        if params:
            url = str(self._resolved(self._base, url).copy_merge_params(params))
        return self.request("GET", url, headers=headers, expect=expect)

    def request(
        self,
        method: str,
        url: str,
        *,
        body: bytes | None = None,
        headers: Mapping[str, str] | None = None,
        expect: Container[int] = (),
    ) -> Reply:
        """`url` is resolved against the base as a link is. A status in `expect` is returned as a success is.

        Only a reply that `classify` leaves alone can be expected, so an expected 403 hides no rate limit.
        """
        if method not in READING_METHODS:
            raise ValueError(f"A source only reads, so it cannot send {method}.")
        target = self._resolved(self._base, url)

        def attempt() -> Reply:
            return self._checked(self._follow(method, target, body, headers or {}), expect)

        try:
            return self._retried(attempt)
        except SourceError as error:
            if error.outcome is not Outcome.AUTH_FAILED:
                raise
        if self._renew:
            self._renew()
        return self._retried(attempt)

    def _retried(self, attempt: Callable[[], Reply]) -> Reply:
        return retried(attempt, PassingError, FIRST_PAUSE, self.seconds_left / 2)

    def _checked(self, reply: Reply, expect: Container[int]) -> Reply:
        if 200 <= reply.status < 300:
            return reply
        if self._classify and (error := self._classify(reply)):
            raise error
        if reply.status in expect:
            return reply
        raise failure(reply, self._source_name)

    def _follow(self, method: str, url: httpx.URL, body: bytes | None, headers: Mapping[str, str]) -> Reply:
        for _ in range(_MAX_REDIRECTS):
            self._admit(url)
            reply = self._send(method, url, body, {**headers, **self._credential()})
            if reply.status not in _REDIRECTS or "location" not in reply.headers:
                return reply
            url = self._resolved(url, reply.headers["location"])
        raise self._failed("redirects without end", "Check the source's url.")

    def _resolved(self, base: httpx.URL, link: str) -> httpx.URL:
        try:
            url = base.join(link)
            if url.scheme in ("http", "https") and url.host and not url.userinfo and (url.port or 0) < 65_536:
                return url
        except (httpx.InvalidURL, ValueError):
            pass
        raise self._failed("has an address that Pulse cannot use", "Check the source's url.")

    def _admit(self, url: httpx.URL) -> None:
        local = url.host in THIS_HOST
        if local and self._base.host not in THIS_HOST:
            raise self._failed("points back at this machine", "Check the source's url.")
        if url.scheme == "http" and (self._base.scheme == "https" or (self._authorization and not local)):
            raise self._failed("would be read without encryption", "Give the source its final https:// url.")
        own = _origin(url) == _origin(self._base) or any(fnmatchcase(_origin(url), one) for one in self._trusted)
        if self._authorization and not own:
            fix = "If you trust that server, make it the source's url."
            raise self._failed(f"points to {_origin(url)}, which Pulse does not give your credential", fix)

    def _credential(self) -> dict[str, str]:
        if not self._authorization:
            return {}
        value = self._authorization().strip()
        if not (value.isascii() and value.isprintable()):
            cause = "the stored token holds characters that no token has"
            raise SourceError(Outcome.AUTH_FAILED, cause, login_fix(self._source_name))
        return {"authorization": value}

    def _send(self, method: str, url: httpx.URL, body: bytes | None, headers: Mapping[str, str]) -> Reply:
        try:
            return call_with_timeout(
                self._deadline - time.monotonic(), lambda: self._exchange(method, url, body, headers)
            )
        except (TimeoutError, httpx.TimeoutException):
            raise self._failed("did not answer in time", WAIT) from None
        except (httpx.DecodingError, httpx.InvalidURL, UnicodeError):
            raise unreadable(self._provider) from None
        except httpx.HTTPError as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                fix = "Check the url and the clock. For an authority of your own, set SSL_CERT_FILE."
                raise self._failed("has a certificate that cannot be verified", fix) from None
            cause = f"there is no connection to {self._provider}"
            raise PassingError(Outcome.PROVIDER_FAILED, cause, "Check the network and the source's url.") from None

    def _exchange(self, method: str, url: httpx.URL, body: bytes | None, headers: Mapping[str, str]) -> Reply:
        seconds = max(self.seconds_left, 0.001)
        with self._client.stream(method, url, content=body, headers=headers, timeout=seconds) as response:
            content = self._read(response)
        next_page = response.links.get("next", {}).get("url")
        return Reply(self._provider, response.status_code, response.headers, content, str(url), next_page)

    def _read(self, response: httpx.Response) -> bytes:
        if "," in response.headers.get("content-encoding", ""):  # Packed twice, one chunk could fill the memory.
            raise unreadable(self._provider)
        content = bytearray()
        for chunk in response.iter_bytes():
            content += chunk
            if len(content) > MAX_REPLY_BYTES:
                raise self._failed(f"sent more than {MAX_REPLY_BYTES // 10**6} MB at once", "Check the source's url.")
            if self.seconds_left <= 0:
                raise TimeoutError
        return bytes(content)

    def _failed(self, predicate: str, fix: str) -> SourceError:
        return SourceError(Outcome.PROVIDER_FAILED, f"{self._provider} {predicate}", fix)


def _client(base: httpx.URL, headers: Mapping[str, str]) -> httpx.Client:
    try:
        return client_for(str(base), headers)
    except (ImportError, OSError, ValueError):
        raise SourceError(Outcome.TOOL_ABSENT, *UNUSABLE_SETTINGS) from None


def _origin(url: httpx.URL) -> str:
    """httpx drops a port that is the scheme's own."""
    return f"{url.scheme}://{url.netloc.decode()}"
