"""The requests of the `github` source, and the parts of GitHub's replies that it reads."""

import re
import time
from datetime import UTC, datetime
from operator import attrgetter
from typing import Any, NamedTuple
from urllib.parse import quote

from pydantic import AliasPath, AwareDatetime, Field, RootModel, ValidationError

from adapters.http import LONGEST_WAIT
from adapters.sources.contract import SourceError, Visit
from adapters.sources.moments import read_moment
from adapters.sources.web import Shape, Web, WebReply, auth_failed, login_fix, rate_limited, unreadable, utc_text

_NAME = r"(?!\.+[/:])[\w.-]{1,100}"
_SUBJECT_URL = re.compile(rf"/repos/({_NAME})/({_NAME})/(?:issues|pulls)/(\d{{1,10}})$", re.ASCII)
_ISSUE_ID = re.compile(rf"({_NAME}):({_NAME}):(\d{{1,10}})", re.ASCII)
_PROVIDER = "GitHub"
_HEADERS = {"accept": "application/vnd.github+json", "x-github-api-version": "2022-11-28"}
_MAX_NOTIFICATION_PAGES = 20
_MAX_THREAD_PAGES = 20
_UNSTATED_WAIT = 60
# A timeline that GitHub cannot render is always a 500, and must not hold up the other threads.
_ONE_THREAD_ONLY = (403, 404, 410, 451, 500)
_TOLD = ("commented", "line", "reviewed", "review_requested", "review_request_removed", "assigned", "unassigned")
_READ = (*_TOLD, "closed", "merged")
_JsonList = RootModel[list[dict[str, Any]]]


class IssueRef(NamedTuple):
    """Where an issue or a pull request is."""

    account: str
    repository: str
    number: int

    @classmethod
    def from_url(cls, url: str | None) -> "IssueRef | None":
        found = _SUBJECT_URL.search(url or "")
        return cls(found[1], found[2], int(found[3])) if found else None

    @classmethod
    def from_id(cls, text: str) -> "IssueRef | None":
        found = _ISSUE_ID.fullmatch(text)
        return cls(found[1], found[2], int(found[3])) if found else None

    @property
    def id(self) -> str:
        return f"{self.account}:{self.repository}:{self.number}"

    @property
    def full_name(self) -> str:
        return f"{self.account}/{self.repository}"

    def __str__(self) -> str:
        return f"{self.full_name}#{self.number}"


class GitHubUser(Shape):
    login: str
    id: int = 0
    type: str = "User"
    name: str | None = None

    @property
    def handle(self) -> str:
        return self.login.lower()

    @property
    def is_bot(self) -> bool:
        return self.type == "Bot" or bool(re.search(r"\[bot\]$|[-_](ro)?bot$", self.handle))


GHOST = GitHubUser(login="ghost")
"""What GitHub calls a deleted account."""


class GitHubNotification(Shape):
    id: str
    reason: str
    updated_at: AwareDatetime
    url: str | None = Field(None, validation_alias=AliasPath("subject", "url"))
    repository: str = Field(validation_alias=AliasPath("repository", "full_name"))


class Issue(Shape):
    node_id: str
    title: str
    state: str
    created_at: AwareDatetime
    body: str | None = None
    user: GitHubUser | None = None
    pull_request: dict[str, Any] | None = None


class TimelineEntry(Shape):
    """An entry of a timeline, or a comment on a line of code."""

    event: str = "line"
    id: int
    created_at: AwareDatetime | None = None
    submitted_at: AwareDatetime | None = None
    actor: GitHubUser | None = None
    user: GitHubUser | None = None
    body: str | None = None
    state: str | None = None
    assignee: GitHubUser | None = None
    review_requester: GitHubUser | None = None
    requested_reviewer: GitHubUser | None = None
    requested_team: str | None = Field(default=None, validation_alias=AliasPath("requested_team", "name"))
    in_reply_to_id: int | None = None
    pull_request_review_id: int | None = None

    @property
    def by(self) -> GitHubUser:
        return self.user or self.review_requester or self.actor or GHOST


class UnreadableThreadError(Exception):
    """One thread cannot be read. The message is the cause, for a SetAside."""

    def __init__(self, cause: str, *, permanent: bool = False) -> None:
        super().__init__(cause)
        self.permanent = permanent


class NotificationList(NamedTuple):
    notifications: list[GitHubNotification]
    """Oldest first."""
    modified: str
    cut_short: bool = False


class IssueThread(NamedTuple):
    place: IssueRef
    issue: Issue
    etag: str
    entries: list[TimelineEntry]
    broken: list[str]
    """The ids of entries that could not be read."""


class GitHubApi(Web):
    """One call's requests, one after another, as GitHub asks."""

    def __init__(self, visit: Visit, base: str, token: str) -> None:
        bearer = f"Bearer {token}"
        super().__init__(visit, _PROVIDER, base, headers=_HEADERS, authorization=lambda: bearer, classify=_rate_limit)
        self.requests = 0

    def me(self) -> tuple[GitHubUser, datetime | None]:
        """Return the token's account, and when the token expires."""
        reply = self._get("user")
        expiry = reply.headers.get("github-authentication-token-expiration", "")
        try:
            expires_at = read_moment(re.sub(r" (?=[+-]\d)", "", expiry), UTC)  # It ends in " UTC", or as in " +0100".
        except ValueError:
            expires_at = None
        return reply.parsed(GitHubUser), expires_at

    def name_of(self, login: str) -> str | None:
        reply = self._get(f"users/{quote(login, safe='')}", expect=_ONE_THREAD_ONLY)
        return reply.parsed(GitHubUser).name if reply.status == 200 else None

    def notifications(self, since: datetime, modified: str) -> NotificationList:
        """Return the notifications since a time, also those already read: reading an ask does not meet it."""
        url = f"notifications?all=true&participating=true&per_page=50&since={utc_text(since)}"
        reply = self._get(url, {"if-modified-since": modified}, expect=(304, 403))
        if reply.status == 304:
            return NotificationList([], modified)
        if reply.status == 403:
            reply = self._get(url, expect=(403,))
        if reply.status == 403:
            fix = f"Make a classic token with the `repo` scope. {login_fix(self.visit.source_name)}"
            raise auth_failed("the token may not read notifications", fix)
        entries, cut_short = self._pages(reply, _MAX_NOTIFICATION_PAGES)
        try:
            found = sorted(map(GitHubNotification.model_validate, entries), key=attrgetter("updated_at", "id"))
        except ValidationError:
            raise unreadable(_PROVIDER) from None
        return NotificationList(found, reply.validator("last-modified"), cut_short)

    def thread(self, place: IssueRef, etag: str = "") -> IssueThread | None:
        """Return an issue with its timeline, or None if it still has that ETag. Raises UnreadableThreadError."""
        repository = f"repos/{place.full_name}"
        reply = self._of_thread(f"{repository}/issues/{place.number}", etag)
        if reply.status == 304:
            return None
        issue = reply.parsed(Issue)
        listed = self._entries(f"{repository}/issues/{place.number}/timeline")
        if issue.pull_request is not None:  # The timeline leaves out comments on lines of code.
            listed += self._entries(f"{repository}/pulls/{place.number}/comments")
        entries, broken = [], []
        for entry in listed:
            try:
                if entry.get("event", "line") in _READ:
                    entries.append(TimelineEntry.model_validate(entry))
            except ValidationError:
                broken.append(str(entry.get("id")))
        return IssueThread(place, issue, reply.validator("etag"), entries, broken)

    def _entries(self, path: str) -> list[dict[str, Any]]:
        entries, cut_short = self._pages(self._of_thread(f"{path}?per_page=100"), _MAX_THREAD_PAGES)
        if cut_short:
            raise UnreadableThreadError(f"it has over {_MAX_THREAD_PAGES * 100} entries", permanent=True)
        return entries

    def _of_thread(self, url: str, etag: str = "") -> WebReply:
        reply = self._get(url, {"if-none-match": etag}, expect=(304, *_ONE_THREAD_ONLY))
        if reply.status in (403, 404):
            raise UnreadableThreadError("it is gone, or the token lacks the `repo` scope or single sign-on")
        if reply.status in _ONE_THREAD_ONLY:
            raise UnreadableThreadError(f"GitHub answered HTTP {reply.status}", permanent=reply.status != 500)
        return reply

    def _pages(self, reply: WebReply, limit: int) -> tuple[list[dict[str, Any]], bool]:
        entries = reply.parsed(_JsonList).root
        for _ in range(limit - 1):
            if not reply.next_page:
                break
            reply = self._get(reply.next_page)
            entries += reply.parsed(_JsonList).root
        return entries, bool(reply.next_page)

    def _get(self, url: str, known: dict[str, str] | None = None, expect: tuple[int, ...] = ()) -> WebReply:
        self.requests += 1
        return self.get(url, headers={name: value for name, value in (known or {}).items() if value}, expect=expect)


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
