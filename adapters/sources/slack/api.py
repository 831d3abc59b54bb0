"""The requests of the `slack` source. A wake makes each only once, so work that was cut short resumes for free."""

import json
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from functools import partial
from typing import Any, NamedTuple, Self

from pydantic import AliasPath, Field, ValidationError

from adapters.http import ShapeT
from adapters.sources.contract import Outcome, SourceError, Visit
from adapters.sources.items import digest
from adapters.sources.slack.failures import PROVIDER, ClosedToUsError, failure_in
from adapters.sources.slack.shapes import Identity, Post, SlackConversation, SlackShape, SlackUser
from adapters.sources.web import Web, auth_failed, login_fix, needs_login, rate_limited, unreadable

LARGE_PAGE = 500
_KINDS = "im,mpim,private_channel,public_channel"
_CONVERSATIONS_A_PAGE = 200
_TICK = Decimal("0.000001")


class OutOfTimeError(Exception):
    """A poll has used its share of time. The next one goes on from there."""


class _Paged(SlackShape):
    has_more: bool = False
    next_cursor: str | None = Field(None, validation_alias=AliasPath("response_metadata", "next_cursor"))


class _ConversationPage(_Paged):
    channels: list[SlackConversation]


class _PostPage(_Paged):
    messages: list[Any]


class _UserReply(SlackShape):
    user: SlackUser


class PostList(NamedTuple):
    posts: list[Post]
    broken: list[str]
    """A digest of each message that could not be read."""
    next_cursor: str
    has_more: bool

    @property
    def is_last(self) -> bool:
        return not (self.next_cursor or self.has_more)


@dataclass
class Downloads:
    """What one wake has learned from Slack. Whatever comes to these later waits for the next wake."""

    identity: Identity | None = None
    listing: dict[str, _ConversationPage] = field(default_factory=dict)
    users: dict[str, SlackUser | None] = field(default_factory=dict)
    pages: dict[str, dict[str, PostList]] = field(default_factory=dict)
    """By conversation, then by request."""
    held_until: dict[str, float] = field(default_factory=dict)
    """For each method that Slack has limited, when it may be called again, on the monotonic clock."""
    answers_since_wait: int = 0


@dataclass
class SlackApi:
    """The requests of one call to the source. Use it in a `with`."""

    visit: Visit
    base: str
    downloads: Downloads
    token: str | None = field(default=None, repr=False)
    """Used in place of the stored one."""
    may_pause: bool = False
    """Raise OutOfTimeError in place of a request that is late in the call. The first is never late."""
    _web: Web | None = field(default=None, init=False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._web:
            self._web.__exit__()

    def me(self) -> Identity:
        me = self.downloads.identity or self._get(Identity, "auth.test")
        if me.bot_id:
            fix = f"Use the User OAuth Token, which begins with xoxp-. {login_fix(self.visit.source_name)}"
            raise auth_failed("the token is a bot's, which cannot see your messages", fix)
        self.downloads.identity = me
        return me

    def conversations(self) -> dict[str, SlackConversation]:
        """Return the owner's conversations by id."""
        pages: dict[str, _ConversationPage] = {}
        listing, cursor = self.downloads.listing, ""
        while cursor not in pages:
            if cursor not in listing:
                asked = {"types": _KINDS, "limit": _CONVERSATIONS_A_PAGE, "cursor": cursor}
                listing[cursor] = self._get(_ConversationPage, "users.conversations", **asked)
            pages[cursor] = listing[cursor]
            cursor = listing[cursor].next_cursor or ""
        if cursor:
            raise unreadable(PROVIDER)
        return {conversation.id: conversation for page in pages.values() for conversation in page.channels}

    def user(self, user_id: str) -> SlackUser | None:
        """Return a person or a bot, or None for one that Slack does not show."""
        users = self.downloads.users
        if user_id not in users:
            try:
                users[user_id] = self._get(_UserReply, "users.info", user=user_id).user
            except ClosedToUsError:
                users[user_id] = None
        return users[user_id]

    def history(self, channel: str, page_size: int, through: Decimal | None = None) -> Iterator[PostList]:
        """Yield a conversation's pages, newest first. They hold no reply, unless it was also sent to the channel."""
        # No `oldest` is sent: it would hide the old messages that have new replies.
        latest = through + _TICK if through else None
        while True:
            oldest = latest
            for page in self._pages("conversations.history", channel, limit=page_size, latest=latest or ""):
                oldest = min((post.ts for post in page.posts), default=oldest)
                yield page
            if page.is_last or oldest == latest:
                return
            latest = oldest  # There is more and no cursor, so the time leads on.

    def thread(self, channel: str, root: Decimal) -> list[PostList]:
        return list(self._pages("conversations.replies", channel, limit=LARGE_PAGE, ts=root))

    def _pages(self, method: str, channel: str, **asked: object) -> Iterator[PostList]:
        kept = self.downloads.pages.setdefault(channel, {})
        cursor, followed = "", set()
        while cursor not in followed:
            followed.add(cursor)
            request = repr((method, asked, cursor))
            if request not in kept:
                kept[request] = _read_page(self._get(_PostPage, method, channel=channel, cursor=cursor, **asked))
            yield kept[request]
            cursor = kept[request].next_cursor
        if cursor:
            raise unreadable(PROVIDER)

    def _get(self, shape: type[ShapeT], method: str, **asked: object) -> ShapeT:
        downloads = self.downloads
        held_for = downloads.held_until.get(method, 0) - time.monotonic()
        if held_for > 0:
            raise rate_limited(PROVIDER, held_for)
        if self.may_pause and self._web and not self._web.has_time:
            raise OutOfTimeError
        self._web = self._web or self._connect()
        try:
            reply = self._web.get(method, {name: str(value) for name, value in asked.items() if value})
        except SourceError as error:
            if error.outcome is Outcome.RATE_LIMITED:
                downloads.held_until[method] = time.monotonic() + (error.retry_after or 0)
            raise
        downloads.answers_since_wait += 1
        try:
            # Pydantic's own parser would refuse a whole page for half an emoji.
            return shape.model_validate(json.loads(reply.content))
        except (ValueError, RecursionError):
            raise unreadable(PROVIDER) from None

    def _connect(self) -> Web:
        name = self.visit.source_name
        token = (self.token or self.visit.credential.read() or "").strip()
        if not token:
            raise needs_login("no token is stored", name)
        return Web(
            self.visit,
            PROVIDER,
            self.base,
            authorization=lambda: f"Bearer {token}",
            classify=partial(failure_in, source_name=name),
            fails_with_200=True,
        )


def _read_page(reply: _PostPage) -> PostList:
    posts, broken = [], []
    for entry in reply.messages:
        try:
            posts.append(Post.model_validate(entry))
        except ValidationError:
            broken.append(digest(entry.get("ts") if isinstance(entry, dict) else entry))
    return PostList(posts, broken, reply.next_cursor or "", reply.has_more)
