"""The requests of the `github` source."""

import re
import time
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Self
from urllib.parse import quote

from pydantic import RootModel, ValidationError

from adapters.http import LONGEST_WAIT
from adapters.sources.contract import Outcome, SourceError, Visit
from adapters.sources.github.shapes import Happening, Issue, Notification, Place, User
from adapters.sources.moments import read_moment
from adapters.sources.web import Web, WebReply, login_fix, rate_limited, unreadable

_PROVIDER = "GitHub"
_HEADERS = {"accept": "application/vnd.github+json", "x-github-api-version": "2022-11-28"}
_MAX_NOTIFICATION_PAGES = 20
_MAX_THREAD_PAGES = 20
_UNSTATED_WAIT = 60
# A timeline that GitHub cannot render is a lasting 500, and must not hold up the other threads.
_ONE_THREAD_ONLY = (403, 404, 410, 451, 500)
_TOLD = ("commented", "line", "reviewed", "review_requested", "review_request_removed", "assigned", "unassigned")
_READ = (*_TOLD, "closed", "merged")

_Page = RootModel[list[dict[str, Any]]]


class UnreadableThreadError(Exception):
    """Its text is the cause, for a SetAside."""

    def __init__(self, cause: str, *, may_pass: bool = True) -> None:
        super().__init__(cause)
        self.may_pass = may_pass


@dataclass(frozen=True, slots=True)
class Listing:
    notifications: list[Notification]
    """Oldest first."""
    modified: str
    cut_short: bool = False


@dataclass(frozen=True, slots=True)
class Thread:
    place: Place
    issue: Issue
    etag: str
    happenings: list[Happening]
    broken: list[str]
    """The ids of entries that could not be read."""


class Api:
    """One call's requests, one after another, as GitHub asks."""

    def __init__(self, visit: Visit, base: str, token: str) -> None:
        self.requests = 0
        self._visit = visit
        self._web = Web(
            visit, _PROVIDER, base, authorization=lambda: f"Bearer {token}", classify=_rate_limit, headers=_HEADERS
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._web.__exit__()

    @property
    def has_time(self) -> bool:
        """For work that can be left out, or left to the next batch."""
        return self._web.seconds_left > self._visit.timeout / 2

    def me(self) -> tuple[User, datetime | None]:
        """The token's account, and when the token expires."""
        reply = self._get("user")
        try:
            expires_at = read_moment(_compact(reply.headers.get("github-authentication-token-expiration", "")), UTC)
        except ValueError:
            expires_at = None
        return reply.parsed(User), expires_at

    def name_of(self, login: str) -> str | None:
        reply = self._get(f"users/{quote(login, safe='')}", expect=_ONE_THREAD_ONLY)
        return reply.parsed(User).name if reply.status == 200 else None

    def notifications(self, since: datetime, modified: str) -> Listing:
        """Those read already count too: reading an ask does not meet it."""
        url = f"notifications?all=true&participating=true&per_page=50&since={since.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"
        reply = self._get(url, {"if-modified-since": modified}, expect=(304, 403))
        if reply.status == 304:
            return Listing([], modified)
        if reply.status == 403:
            reply = self._get(url, expect=(403,))
        if reply.status == 403:
            fix = f"Make a classic token with the `repo` scope. {login_fix(self._visit.source_name)}"
            raise SourceError(Outcome.AUTH_FAILED, "the token may not read notifications", fix)
        entries, cut_short = self._pages(reply, _MAX_NOTIFICATION_PAGES)
        try:
            found = sorted(map(Notification.model_validate, entries), key=lambda one: (one.updated_at, one.id))
        except ValidationError:
            raise unreadable(_PROVIDER) from None
        return Listing(found, reply.validator("last-modified"), cut_short)

    def thread(self, place: Place, etag: str = "") -> Thread | None:
        """None if it still has that ETag. Raises UnreadableThreadError."""
        repository = f"repos/{place.full_name}"
        reply = self._of_thread(f"{repository}/issues/{place.number}", etag)
        if reply.status == 304:
            return None
        issue = reply.parsed(Issue)
        entries = self._entries(f"{repository}/issues/{place.number}/timeline")
        if issue.pull_request is not None:  # The timeline leaves out comments on lines of code.
            entries += self._entries(f"{repository}/pulls/{place.number}/comments")
        happenings, broken = [], []
        for entry in entries:
            try:
                if entry.get("event", "line") in _READ:
                    happenings.append(Happening.model_validate(entry))
            except ValidationError:
                broken.append(str(entry.get("id")))
        return Thread(place, issue, reply.validator("etag"), happenings, broken)

    def _entries(self, path: str) -> list[dict[str, Any]]:
        entries, cut_short = self._pages(self._of_thread(f"{path}?per_page=100"), _MAX_THREAD_PAGES)
        if cut_short:
            raise UnreadableThreadError(f"it has over {_MAX_THREAD_PAGES * 100} entries", may_pass=False)
        return entries

    def _of_thread(self, url: str, etag: str = "") -> WebReply:
        reply = self._get(url, {"if-none-match": etag}, expect=(304, *_ONE_THREAD_ONLY))
        if reply.status in (403, 404):
            raise UnreadableThreadError("it is gone, or the token lacks the `repo` scope or single sign-on")
        if reply.status in _ONE_THREAD_ONLY:
            raise UnreadableThreadError(f"GitHub answered HTTP {reply.status}", may_pass=reply.status == 500)
        return reply

    def _pages(self, reply: WebReply, limit: int) -> tuple[list[dict[str, Any]], bool]:
        entries = reply.parsed(_Page).root
        for _ in range(limit - 1):
            if not reply.next_page:
                break
            reply = self._get(reply.next_page)
            entries += reply.parsed(_Page).root
        return entries, bool(reply.next_page)

    def _get(self, url: str, known: dict[str, str] | None = None, expect: tuple[int, ...] = ()) -> WebReply:
        self.requests += 1
        return self._web.get(
            url, headers={name: value for name, value in (known or {}).items() if value}, expect=expect
        )


def _compact(moment: str) -> str:
    """It ends in " UTC" or in an offset such as " +0100"."""
    return re.sub(r" (?=[+-]\d)", "", moment)


def _rate_limit(reply: WebReply) -> SourceError | None:
    if reply.status not in (403, 429):
        return None
    if reply.retry_after is not None:
        return rate_limited(_PROVIDER, reply.retry_after)
    reset = reply.headers.get("x-ratelimit-reset", "")
    if reply.headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return rate_limited(_PROVIDER, min(max(float(reset) - time.time(), _UNSTATED_WAIT), LONGEST_WAIT))
    if reply.status == 429 or b"rate limit" in reply.content.lower():
        return rate_limited(_PROVIDER, _UNSTATED_WAIT)
    return None
