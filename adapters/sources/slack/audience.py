"""Works out whom each Slack message is for, from who wrote where and whom they mention."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal

from adapters.sources.contract import CONTEXT_SIZE
from adapters.sources.slack.markup import Calls, calls_in
from adapters.sources.slack.shapes import Post, SlackConversation

_ANSWERS_WITHIN_SECONDS = 86_400
_WORD = re.compile(r"[^\W\d_]{2,}")


@dataclass(frozen=True, slots=True)
class Addressed:
    """A message in its place."""

    post: Post
    to: tuple[str, ...]
    """The users to whom it speaks. Empty if it speaks to the room."""
    concerns_owner: bool
    earlier: Sequence["Addressed"] = ()
    """The last messages of the exchange that it goes on with."""
    exchange: Decimal | None = None
    """In a channel, the first message of that exchange. A direct message is all one exchange."""


def address_top_level(conversation: SlackConversation, posts: Sequence[Post], me: str) -> list[Addressed]:
    """Address the messages outside threads, which come oldest first."""
    found: list[Addressed] = []
    for post in posts:
        if post.is_reply or not post.is_written:
            continue
        calls = calls_in(post.text)
        recent = found[-CONTEXT_SIZE:]
        answered = _answered(conversation, post, calls, recent)
        to = _addressees(conversation, post, calls, [answered.post.user] if answered else [], me)
        if not conversation.is_channel:
            found.append(Addressed(post, to, True, recent))
            continue
        concerns_owner = me in (post.user, *to, *calls.copied)
        exchange = answered.post.ts if answered else post.ts
        found.append(Addressed(post, to, concerns_owner, [answered] if answered else [], exchange))
    return found


def address_thread(conversation: SlackConversation, posts: Sequence[Post], me: str) -> Iterator[Addressed]:
    """Address a thread's replies. It concerns the owner from when they write in it or are mentioned."""
    found: list[Addressed] = []
    speakers: set[str] = set()
    last_caller: dict[str, str] = {}
    last_called: dict[str, tuple[str, ...]] = {}
    concerns_owner = not conversation.is_channel
    for post in posts:
        if not post.is_written:
            continue
        calls = calls_in(post.text)
        others = speakers - {post.user}
        caller = last_caller.pop(post.user, None)
        if caller:
            partners = [caller]
        elif len(others) == 1:
            partners = list(others)
        else:  # Alone so far, they are nudging whomever they asked.
            partners = [] if others else list(last_called.get(post.user, ()))
        to = _addressees(conversation, post, calls, partners, me)
        concerns_owner = concerns_owner or me in (post.user, *calls.called, *calls.copied)
        exchange = post.root if conversation.is_channel else None
        found.append(Addressed(post, to, concerns_owner, found[-CONTEXT_SIZE:], exchange))
        if not (post.is_automatic or post.bot_id):
            speakers.add(post.user)
            last_called[post.user] = to
            last_caller |= dict.fromkeys(calls.called, post.user)
        if post.is_reply:
            yield found[-1]


def _answered(
    conversation: SlackConversation, post: Post, calls: Calls, recent: Sequence[Addressed]
) -> Addressed | None:
    """Return the message that this one answers without a thread: the last of someone else's, if nothing is between."""
    before = next((one for one in reversed(recent) if one.post.user != post.user), None)
    if before is None or before.post.is_automatic or post.ts - before.post.ts > _ANSWERS_WITHIN_SECONDS:
        return None
    if calls.is_aimed and before.post.user not in calls.called:
        return None
    called = calls_in(before.post.text).called
    if conversation.is_channel:  # There the next message is mostly about something else.
        return before if post.user in called and before is recent[-1] else None
    if called:
        return before if post.user in called else None
    return None if _opens_with_member(conversation, post) else before


def _opens_with_member(group: SlackConversation, post: Post) -> bool:
    """Whether it begins as "Bo, can you" does. A group's name is made of its members' user names."""
    opening = _WORD.findall(post.text[:80].casefold())[:2]
    return not set(opening).isdisjoint(_WORD.findall(group.title.casefold()))


def _addressees(
    conversation: SlackConversation, post: Post, calls: Calls, partners: list[str], me: str
) -> tuple[str, ...]:
    if conversation.is_im:
        users = [conversation.user if post.user == me else me]
    elif calls.is_aimed:
        users = list(calls.called)
    elif post.user == me and partners:  # "I will ask @Bo" answers the one who asked, and not Bo.
        users = partners
    else:
        users = [*partners, *calls.called]
    return tuple(user for user in dict.fromkeys(users) if user and user != post.user)
