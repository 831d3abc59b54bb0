"""The `github` source: reviews, assignments and mentions, found through the owner's notifications."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, AwareDatetime, BaseModel, Field

from adapters.http import checked_address, parse_json
from adapters.sources.contract import (
    BATCH_SIZE,
    CONTEXT_SIZE,
    Batch,
    Checkpoint,
    Dialogue,
    SetAside,
    Settings,
    Source,
    SourceError,
    Visit,
    matches,
)
from adapters.sources.github.api import (
    GitHubApi,
    GitHubNotification,
    GitHubUser,
    IssueRef,
    IssueThread,
    NotificationList,
    UnreadableThreadError,
)
from adapters.sources.items import Message, digest
from adapters.sources.people import display_name
from adapters.sources.web import needs_login

_MAX_WATCHED = 100
_WATCHED_FOR = timedelta(days=60)
_PUBLIC_API = "https://api.github.com/"
_REQUESTS_PER_BATCH = 30
_OVERLAP = timedelta(minutes=10)  # A notification can appear later than the time that it bears.
_KEPT_BY_GITHUB = timedelta(days=90)
_ASKING = ("mention", "assign", "review_requested", "approval_requested")


class _WatchedThread(BaseModel, defer_build=True):
    etag: str = ""
    active_at: AwareDatetime


class _GitHubCursor(BaseModel, defer_build=True):
    """How far the source has read, with threads named by `IssueRef.id`. What it delivered is in the marks."""

    since: AwareDatetime | None = None
    """The newest notification so far, by GitHub's clock."""
    modified: str = ""
    listed_at: AwareDatetime | None = None
    queue: list[str] = []
    """Threads still to be looked at."""
    watched: dict[str, _WatchedThread] = {}
    """Threads that concern the owner. GitHub does not notify people of what they do themselves."""

    def begin_round(self, notified: list[str], now: datetime) -> None:
        recent = sorted(self.watched.items(), key=lambda pair: pair[1].active_at)[-_MAX_WATCHED:]
        self.watched = {place: watch for place, watch in recent if watch.active_at > now - _WATCHED_FOR}
        for place in self.watched.keys() & notified:
            self.watched[place].etag = ""
        self.queue = list(dict.fromkeys([*self.queue, *notified, *self.watched]))
        self.listed_at = now


class _GitHubToken(BaseModel, defer_build=True):
    """A token with its expiry. One that never expires is stored bare."""

    token: str = Field(repr=False)
    expires_at: AwareDatetime | None = None


def _api_address(typed: str) -> str:
    """Return the address of the API, given that of the site or of its API."""
    parts = urlsplit(checked_address(typed, instead_of_password="Give the token to `pulse source login`"))
    host = (parts.hostname or "").removeprefix("www.").removeprefix("api.")
    if host == "github.com" or host.endswith(".ghe.com"):
        return f"https://api.{host}/"
    if parts.netloc.startswith("api."):
        return f"{parts.scheme}://{parts.netloc}/"
    return f"{parts.scheme}://{parts.netloc}/api/v3/"


class GitHubSettings(Settings):
    url: Annotated[str, AfterValidator(_api_address)] = _PUBLIC_API


class GitHubSource(Source[GitHubSettings]):
    settings_model = GitHubSettings
    secret_name = "classic personal access token"

    def __init__(self, settings: GitHubSettings, visit: Visit) -> None:
        super().__init__(settings, visit)
        self._user: GitHubUser | None = None
        self._names: dict[str, str] = {}
        self._stories: dict[str, list[Message]] = {}
        # What this wake has downloaded. Whatever comes to these later waits for the next wake.
        self.listings: dict[tuple[datetime, str], NotificationList] = {}
        self.threads: dict[IssueRef, IssueThread] = {}

    def login(self, dialogue: Dialogue) -> None:
        site = self.settings.url.removesuffix("api/v3/").replace("://api.", "://")
        dialogue.tell(f"Make a classic token at {site}settings/tokens/new?scopes=repo&description=Pulse")
        token = dialogue.ask_secret(self.secret_name).strip()
        with self._api(token) as api:
            self._user, expires_at = api.me()
        # A token's expiry never changes, so a wake need not write beside it.
        kept = _GitHubToken(token=token, expires_at=expires_at).model_dump_json() if expires_at else token
        self.visit.credential.store(kept)

    def credential_expires_at(self) -> datetime | None:
        with suppress(SourceError):
            return self._token().expires_at
        return None

    def account(self) -> str:
        with self._api() as api:
            return f"{urlsplit(self.settings.url).hostname} {self._me(api).id}"

    def poll(self, checkpoint: Checkpoint) -> Batch:
        cursor = parse_json(_GitHubCursor, checkpoint.cursor) or _GitHubCursor()
        with self._api() as api:
            batch = _GitHubPoll(self, api, cursor, checkpoint.marks).batch()
            self._look_up_names(api, batch.messages)
        return replace(batch, messages=list(map(self._with_names, batch.messages)))

    def context(self, message: Message, checkpoint: Checkpoint) -> list[Message]:
        return self._up_to(message.id, CONTEXT_SIZE + 1)[:-1]

    def fetch(self, message_id: str, checkpoint: Checkpoint) -> Message | None:
        self._stories.pop(message_id.rpartition(":")[0], None)
        return next(iter(self._up_to(message_id, 1)), None)

    def _up_to(self, message_id: str, count: int) -> list[Message]:
        place = IssueRef.from_id(message_id.rpartition(":")[0])
        if place is None:
            return []
        if place.id not in self._stories:
            with self._api() as api, suppress(UnreadableThreadError):
                if thread := api.thread(place):
                    self._look_up_names(api, _ending_with(message_id, self.messages_of(api, thread), count))
        return list(map(self._with_names, _ending_with(message_id, self._stories.get(place.id, []), count)))

    def messages_of(self, api: GitHubApi, thread: IssueThread) -> list[Message]:
        from adapters.sources.github.story import thread_messages

        story = self._stories[thread.place.id] = thread_messages(thread, self._me(api), self.visit.owner)
        return story

    def _look_up_names(self, api: GitHubApi, messages: Sequence[Message]) -> None:
        """Learn the names of those who speak with the owner, and no others: each costs a request."""
        direct = [message for message in messages if message.direct and not message.bulk]
        for person in (person for message in direct for person in (message.sender, *message.to)):
            if person.handle not in self._names and api.has_time:
                self._names[person.handle] = display_name(api.name_of(person.handle) or "") or person.name

    def _with_names(self, message: Message) -> Message:
        people = (message.sender, *message.to)
        sender, *to = (replace(person, name=self._names.get(person.handle, person.name)) for person in people)
        return replace(message, sender=sender, to=tuple(to))

    def _me(self, api: GitHubApi) -> GitHubUser:
        self._user = self._user or api.me()[0]
        self._names[self._user.handle] = self.visit.owner.name
        return self._user

    def _api(self, token: str | None = None) -> GitHubApi:
        return GitHubApi(self.visit, self.settings.url, self._token().token if token is None else token)

    def _token(self) -> _GitHubToken:
        stored = (self.visit.credential.read() or "").strip()
        if not stored:
            raise needs_login("no token is stored", self.visit.source_name)
        return parse_json(_GitHubToken, stored) or _GitHubToken(token=stored)


@dataclass
class _GitHubPoll:
    """Gathers one batch."""

    source: GitHubSource
    api: GitHubApi
    cursor: _GitHubCursor
    seen: Mapping[str, str]
    marks: dict[str, str] = field(default_factory=dict)
    messages: list[Message] = field(default_factory=list)
    set_aside: list[SetAside] = field(default_factory=list)

    def batch(self) -> Batch:
        cursor = self.cursor
        gap = None if cursor.queue and cursor.listed_at == self.source.visit.now else self._list()
        first_request = self.api.requests
        while cursor.queue and self._read(cursor.queue[0]):
            del cursor.queue[0]
            if self.api.requests - first_request >= _REQUESTS_PER_BATCH or not self.api.has_time:
                break
        text = cursor.model_dump_json()
        more = bool(cursor.queue)
        return Batch(
            cursor=text, marks=self.marks, messages=self.messages, set_aside=self.set_aside, more=more, gap=gap
        )

    def _list(self) -> tuple[datetime, datetime] | None:
        """Queue what was notified, and return the time that could not be listed."""
        cursor, visit = self.cursor, self.source.visit
        since = max(cursor.since - _OVERLAP, visit.stale_before) if cursor.since else visit.stale_before
        asked = since, cursor.modified
        listing = self.source.listings[asked] = self.source.listings.get(asked) or self.api.notifications(*asked)
        found = listing.notifications
        unread_from = cursor.listed_at or max(since, visit.now - _KEPT_BY_GITHUB)
        readable_from = found[0].updated_at if found and listing.cut_short else visit.now - _KEPT_BY_GITHUB
        cursor.since = found[-1].updated_at if found else cursor.since
        cursor.modified = listing.modified
        cursor.begin_round([place.id for place in map(self._place_of, found) if place], visit.now)
        return (unread_from, readable_from) if unread_from < readable_from else None

    def _place_of(self, notification: GitHubNotification) -> IssueRef | None:
        place = IssueRef.from_url(notification.url)
        excluded = matches(self.source.settings.exclude_folders, notification.repository)
        if not place and notification.reason in _ASKING and not excluded:
            cause = "it calls for you, but is neither an issue nor a pull request"
            self._put_aside(f"a notification from {notification.repository}", cause, notification.id)
        return place

    def _read(self, place_id: str) -> bool:
        """Read a thread, and return whether it is finished. What does not fit this batch is left for the next."""
        place = IssueRef.from_id(place_id)
        watched = self.cursor.watched
        watch = watched.pop(place_id, None)
        if place is None or matches(self.source.settings.exclude_folders, place.full_name):
            return True
        try:
            thread = self.source.threads.get(place) or self.api.thread(place, watch.etag if watch else "")
        except UnreadableThreadError as error:
            self._put_aside(str(place), str(error), place_id)
            if not error.permanent:
                watched[place_id] = watch or _WatchedThread(active_at=self.source.visit.now)
            return True
        if thread:
            self.source.threads[place] = thread
            return self._take(thread)
        if watch:
            watched[place_id] = watch
        return True

    def _take(self, thread: IssueThread) -> bool:
        for entry in thread.broken:
            self._put_aside(f"an entry of {thread.place}", "it is not in GitHub's usual form", entry)
        story = self.source.messages_of(self.api, thread)
        stale_before = self.source.visit.stale_before
        recent = [self._as_edited(message) for message in story if message.at >= stale_before]
        new = [message for message in recent if self._is_new(message.key)]
        taken = new[: BATCH_SIZE - len(self.messages)]
        self.messages += taken
        self.marks |= {message.key: digest(message.text) for message in taken}
        finished = len(taken) == len(new)
        concerning = [message.at for message in story if (message.direct or message.from_owner) and not message.bulk]
        if finished and concerning and thread.issue.state == "open":
            self.cursor.watched[thread.place.id] = _WatchedThread(etag=thread.etag, active_at=concerning[-1])
        return finished

    def _as_edited(self, message: Message) -> Message:
        """Give a comment for the owner a new key if its words differ from those first delivered, as its mark says."""
        first, words = self.seen.get(message.key), digest(message.text)
        if first and first != words and message.direct and not message.bulk:
            return replace(message, key=digest(message.key, words))
        return message

    def _put_aside(self, place: str, cause: str, what: str) -> None:
        mark = digest(place, cause, what)
        if self._is_new(mark):
            self.marks[mark] = ""
            self.set_aside.append(SetAside(place, cause))

    def _is_new(self, mark: str) -> bool:
        return mark not in self.marks and mark not in self.seen


def _ending_with(message_id: str, story: list[Message], count: int) -> list[Message]:
    ids = [message.id for message in story]
    return story[: ids.index(message_id) + 1][-count:] if message_id in ids else []
