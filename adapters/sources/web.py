"""The HTTP client of every network source. It only reads, and it keeps a credential to the source's own origin."""

import time
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from typing import Self
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

from adapters import http
from adapters.http import THIS_HOST, HttpError, HttpHeaders, HttpResponse, Params, ShapeT
from adapters.sources.contract import Outcome, SourceError, Visit

WAIT = "Nothing, unless it lasts: Pulse tries again by itself."
READING_METHODS = ("GET", "HEAD", "PROPFIND", "REPORT")
MAX_REPLY_BYTES = 100_000_000
FIRST_PAUSE = 0.5
_CHECK_URL = "Check the source's url."
_MAX_REDIRECTS = 10
_RETRIED_STATUSES = (408, 500, 502, 503, 504)
_SHARE_OF_TIMEOUT = 0.9  # The rest is for reading the replies, and for failing in words before being abandoned.


class Shape(BaseModel):
    """The part of some JSON that Pulse uses."""

    model_config = ConfigDict(frozen=True, defer_build=True, hide_input_in_errors=True)


class CamelShape(Shape):
    model_config = ConfigDict(alias_generator=to_camel)


class WebReply(HttpResponse):
    """A response to a source."""

    def validator(self, name: str) -> str:
        """Return an ETag or Last-Modified header, if it is fit to be stored and sent back."""
        value = self.headers.get(name, "")
        return value if value.isascii() and value.isprintable() and len(value) <= 200 and "@" not in value else ""

    def parsed(self, shape: type[ShapeT]) -> ShapeT:
        if found := http.parse_json(shape, self.content):
            return found
        raise unreadable(self.provider)

    def failure(self, source_name: str) -> SourceError:
        """Return the usual meaning of its status. The body is never quoted, as it may echo a secret."""
        meaning = http.classify_status(self.status)
        if meaning == "rate_limited":
            return rate_limited(self.provider, self.retry_after)
        if meaning == "refused":
            refused = "the credential" if self.status == 401 else "access"
            return needs_login(f"{self.provider} refused {refused} (HTTP {self.status})", source_name)
        cause = f"{self.provider} answered HTTP {self.status}"
        if self.status in _RETRIED_STATUSES:
            return SourceError(Outcome.PROVIDER_FAILED, cause, WAIT, self.retry_after).retryable()
        return provider_failed(cause, WAIT if meaning == "transient" else "Check the source's settings.")


@dataclass
class Web:
    """The requests of one call to a source, all within `visit.timeout`. Use it in a `with`. Threads may share it."""

    visit: Visit
    provider: str
    base: str = field(repr=False)
    """Gives the source's own origin. `trusted` gives further ones, as in "https://*.icloud.com"."""
    trusted: Sequence[str] = ()
    headers: HttpHeaders = field(default_factory=dict)
    authorization: Callable[[], str] | None = None
    """Gives that header's value, and is asked before each request."""
    renew: Callable[[], object] | None = None
    """Called after any AUTH_FAILED, before the try that confirms it."""
    classify: Callable[[WebReply], SourceError | None] | None = None
    """Sees each failed reply first, and returns None to leave it its usual meaning."""
    fails_with_200: bool = False
    """The provider puts its failures in the body, so `classify` sees every reply."""

    def __post_init__(self) -> None:
        self._deadline = time.monotonic() + self.visit.timeout * _SHARE_OF_TIMEOUT
        self.base = self._resolved("", self.base)
        try:
            self._client = http.client_for(self.base)
        except HttpError as error:
            raise SourceError(Outcome.TOOL_ABSENT, error.cause, error.fix) from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()

    @property
    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    @property
    def has_time(self) -> bool:
        """Whether there is still time for work that can be left out, or left to the next batch."""
        return self.seconds_left > self.visit.timeout / 2

    def get(
        self, url: str, params: Params | None = None, *, headers: HttpHeaders | None = None, expect: Container[int] = ()
    ) -> WebReply:
        return self.request("GET", self._resolved(self.base, url, params), headers=headers, expect=expect)

    def request(
        self,
        method: str,
        url: str,
        *,
        body: bytes | None = None,
        headers: HttpHeaders | None = None,
        expect: Container[int] = (),
    ) -> WebReply:
        """Send a request, with `url` resolved against the base as a link is. A status in `expect` is no failure.

        Only a reply that `classify` leaves alone can be expected, so an expected 403 hides no rate limit.
        """
        if method not in READING_METHODS:
            raise ValueError(f"A source only reads, so it cannot send {method}.")
        target = self._resolved(self.base, url)

        def attempt() -> WebReply:
            return self._checked(self._follow(method, target, body, headers or {}), expect)

        try:
            return http.retried(attempt, FIRST_PAUSE, self.seconds_left / 2)
        except SourceError as error:
            if error.outcome is not Outcome.AUTH_FAILED:
                raise
        if self.renew:
            self.renew()
        return http.retried(attempt, FIRST_PAUSE, self.seconds_left / 2)

    def _checked(self, reply: WebReply, expect: Container[int]) -> WebReply:
        succeeded = http.classify_status(reply.status) == "success"
        may_have_failed = self.fails_with_200 or not succeeded
        if may_have_failed and self.classify and (error := self.classify(reply)):
            raise error
        if succeeded or reply.status in expect:
            return reply
        raise reply.failure(self.visit.source_name)

    def _follow(self, method: str, url: str, body: bytes | None, headers: HttpHeaders) -> WebReply:
        for _ in range(_MAX_REDIRECTS):
            self._check_destination(url)
            reply = self._send(method, url, body, {"accept-encoding": "gzip", **self.headers, **headers})
            if not reply.redirect:
                return reply
            url = self._resolved(url, reply.redirect)
        raise self._failed("redirects without end")

    def _resolved(self, base: str, link: str, params: Params | None = None) -> str:
        if url := http.resolve(base, link, params):
            return url
        raise self._failed("has an address that Pulse cannot use")

    def _check_destination(self, url: str) -> None:
        target, base = urlsplit(url), urlsplit(self.base)
        local = target.hostname in THIS_HOST
        if local and base.hostname not in THIS_HOST:
            raise self._failed("points back at this machine")
        if target.scheme == "http" and (base.scheme == "https" or (self.authorization and not local)):
            raise self._failed("would be read without encryption", "Give the source its final https:// url.")
        origin = f"{target.scheme}://{target.netloc}"  # `resolve` drops a port that is the scheme's own.
        own = origin == f"{base.scheme}://{base.netloc}"
        if self.authorization and not own and not any(fnmatchcase(origin, pattern) for pattern in self.trusted):
            fix = "If you trust that server, make it the source's url."
            raise self._failed(f"points to {origin}, which Pulse does not give your credential", fix)

    def _credential(self) -> dict[str, str]:
        if not self.authorization:
            return {}
        value = self.authorization().strip()
        if not (value.isascii() and value.isprintable()):
            raise needs_login("the stored token holds characters that no token has", self.visit.source_name)
        return {"authorization": value}

    def _send(self, method: str, url: str, body: bytes | None, headers: HttpHeaders) -> WebReply:
        headers = {**headers, **self._credential()}
        try:
            response = http.send(
                self.provider, method, url, self.seconds_left, MAX_REPLY_BYTES, body, headers, self._client
            )
        except HttpError as error:
            if error.fault in ("address", "encoding"):  # The address was checked, so it is a redirect's that is bad.
                raise unreadable(self.provider) from None
            if error.fault == "connection":
                raise provider_failed(error.cause, "Check the network and the source's url.").retryable() from None
            fix = {"timeout": WAIT, "size": _CHECK_URL}.get(error.fault, error.fix)
            raise provider_failed(error.cause, fix) from None
        return WebReply(**vars(response))

    def _failed(self, predicate: str, fix: str = _CHECK_URL) -> SourceError:
        return provider_failed(f"{self.provider} {predicate}", fix)


def provider_failed(cause: str, fix: str) -> SourceError:
    return SourceError(Outcome.PROVIDER_FAILED, cause, fix)


def auth_failed(cause: str, fix: str) -> SourceError:
    return SourceError(Outcome.AUTH_FAILED, cause, fix)


def unreadable(provider: str) -> SourceError:
    fix = "Check the source's url, and whether the network wants you to sign in."
    return provider_failed(f"{provider} sent a reply that Pulse cannot read", fix)


def rate_limited(provider: str, seconds: float | None) -> SourceError:
    """Return a rate limit. A stated wait is sat out if it is short; without one, the next wake is soon enough."""
    error = SourceError(Outcome.RATE_LIMITED, f"{provider} asked Pulse to slow down", WAIT, seconds)
    return error if seconds is None else error.retryable()


def needs_login(cause: str, source_name: str) -> SourceError:
    return auth_failed(cause, login_fix(source_name))


def login_fix(source_name: str) -> str:
    return f"Run `pulse source login {source_name}`."


def utc_text(moment: datetime) -> str:
    return moment.astimezone(UTC).replace(tzinfo=None).isoformat(timespec="seconds") + "Z"
