"""Works out whom each Slack message is for, from who wrote where and whom they mention."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal

from adapters.sources.contract import CONTEXT_SIZE
from adapters.sources.slack.markup import Calls, calls_in, is_bare_mention, without_mentions
from adapters.sources.slack.shapes import Post, SlackConversation

_ANSWERS_WITHIN_SECONDS = 86_400
_TAKEN_UP_WITHIN_SECONDS = 14 * 86_400
_ANSWERS_WITHIN_POSTS = 80
_IN_ONE_GO_SECONDS = 600
_STEM_CHARS = 5
_WORD = re.compile(r"[^\W\d_]{2,}")
_ASKS = re.compile(r"(?i)\?|\b(?:please|pls|svp|stp|graag|bitte|por favor)\b")
_TO_ANYONE = re.compile(r"(?i)\b(?:(?:any|some|every)(?:one|body)|quelqu['’]un|iemand|jemand|alguien)\b")
_PLAIN = re.compile(
    r"the|and|for|you|your|our|can|could|would|will|please|this|that|with|from|have|has|are|was|not|all|any|but|"
    r"here|there|what|when|how|just|now|out|about|thanks|hey|done|sent|attached|fyi|week|\w+day|tomorrow|"
    r"les|des|une|pour|est|voici|het|een|voor|van|hier|der|die|das|den|und|ist|bis|los|las|una|para|por|que"
)


@dataclass(frozen=True, slots=True)
class Addressed:
    """A message in its place."""

    post: Post
    to: tuple[str, ...]
    """The users to whom it speaks. Empty if it speaks to the room."""
    called: tuple[str, ...]
    """Those of them whom it calls by a mention, or whom its writer has just called."""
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
        recent = found[-CONTEXT_SIZE:]
        post = _with_words_pointed_at(post, recent)
        calls = calls_in(post.text)
        if call := _call_continued(conversation, post, calls, recent):
            calls = calls._replace(called=call.called, is_aimed=True)
        answered = _answered(conversation, post, calls, recent)
        if conversation.is_channel and not answered:
            answered = _answered_later(post, calls, found[-_ANSWERS_WITHIN_POSTS:])
        to = _addressees(conversation, post, calls, [answered.post.user] if answered else [], me)
        if not conversation.is_channel:
            found.append(Addressed(post, to, calls.called, True, recent))
            continue
        concerns_owner = me in (post.user, *to, *calls.copied, *calls.spoken_of)
        exchange = answered.post.ts if answered else post.ts
        found.append(Addressed(post, to, calls.called, concerns_owner, [answered] if answered else [], exchange))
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
        recent = found[-CONTEXT_SIZE:]
        post = _with_words_pointed_at(post, recent)
        calls = calls_in(post.text)
        others = speakers - {post.user}
        caller = last_caller.pop(post.user, None)
        if call := _call_continued(conversation, post, calls, recent[-1:]):
            partners = list(call.called)
        elif caller:
            partners = [caller]
        elif len(others) == 1:
            partners = list(others)
        else:  # They go on with whomever they spoke to.
            partners = list(last_called.get(post.user, ())) or _first_partners(post, found)
        to = _addressees(conversation, post, calls, partners, me)
        concerns_owner = concerns_owner or me in (post.user, *calls.called, *calls.copied, *calls.spoken_of)
        exchange = post.root if conversation.is_channel else None
        found.append(Addressed(post, to, calls.called, concerns_owner, recent, exchange))
        if not (post.is_automatic or post.bot_id):
            speakers.add(post.user)
            last_called[post.user] = to
            last_caller |= dict.fromkeys(to if _ASKS.search(post.text) else calls.called, post.user)
        if post.is_reply:
            yield found[-1]


def _first_partners(post: Post, thread: Sequence[Addressed]) -> list[str]:
    """Return whom someone speaks to who joins a thread: its author, unless they answer the question just above."""
    if not thread or _TO_ANYONE.search(post.text):
        return []
    parent, above = thread[0].post, thread[-1].post
    if "?" in above.text and not _ASKS.search(post.text):
        return [above.user]
    return [] if parent.is_automatic else [parent.user]


def _with_words_pointed_at(post: Post, recent: Sequence[Addressed]) -> Post:
    """Give a bare mention the words that its writer has just sent to nobody in particular."""
    if not recent or not is_bare_mention(post.text):
        return post
    before = recent[-1]
    if before.post.user != post.user or before.called or post.ts - before.post.ts > _IN_ONE_GO_SECONDS:
        return post
    return post.model_copy(update={"text": f"{post.text} {before.post.text}"})


def _call_continued(
    conversation: SlackConversation, post: Post, calls: Calls, recent: Sequence[Addressed]
) -> Addressed | None:
    """Return the writer's own call that this message goes on with, as an ask does after "hey @Bo, quick one"."""
    if calls.called or calls.is_aimed or post.is_automatic or _TO_ANYONE.search(post.text):
        return None
    if not conversation.is_channel and _opens_with_member(conversation, post):
        return None
    spoke_since: set[str] = set()
    for before in reversed(recent):
        if post.ts - before.post.ts > _IN_ONE_GO_SECONDS:
            break
        if before.post.user == post.user:
            return before if before.called and spoke_since.isdisjoint(before.called) else None
        spoke_since.add(before.post.user)
        if post.user in before.called:
            break
    return None


def _answered(
    conversation: SlackConversation, post: Post, calls: Calls, recent: Sequence[Addressed]
) -> Addressed | None:
    """Return the message that this one answers without a thread: the last of someone else's, if nothing is between."""
    before = next((one for one in reversed(recent) if one.post.user != post.user), None)
    if before is None or before.post.is_automatic or post.ts - before.post.ts > _ANSWERS_WITHIN_SECONDS:
        return None
    if calls.is_aimed and before.post.user not in calls.called:
        return None
    if conversation.is_channel:  # There the next message is mostly about something else.
        return before if post.user in before.called and before is recent[-1] else None
    if before.called:
        return before if post.user in before.called else None
    return None if _opens_with_member(conversation, post) else before


def _answered_later(post: Post, calls: Calls, earlier: Sequence[Addressed]) -> Addressed | None:
    """Return the one call on the writer whose words this message takes up. After other talk, nothing else shows it."""
    calls_on_them = [
        one
        for one in earlier
        if post.user in one.called
        and not one.post.is_automatic
        and post.ts - one.post.ts <= _TAKEN_UP_WITHIN_SECONDS
        and (one.post.user in calls.called or not calls.is_aimed)
    ]
    if not calls_on_them or _TO_ANYONE.search(post.text):
        return None
    words = _topic(post)
    shared = [(len(words & _topic(one.post)), one) for one in calls_on_them]
    most = max(count for count, _ in shared)
    best = [one for count, one in shared if count == most]
    # "The sales report" is not "the uptime report".
    is_enough = most > 1 or (most == len(words) == 1)
    return best[0] if is_enough and len({one.post.user for one in best}) == 1 else None


def _topic(post: Post) -> set[str]:
    """Return the beginnings of a message's telling words, which stand for their other forms."""
    words = _WORD.findall(without_mentions(post.text).casefold())
    return {word.removesuffix("s")[:_STEM_CHARS] for word in words if len(word) > 2 and not _PLAIN.fullmatch(word)}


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
    elif post.user == me and not calls.called and not _ASKS.search(post.text):  # "Sent it to @Bo" tells him so.
        users = list(calls.spoken_of)
    else:
        users = [*partners, *calls.called]
    return tuple(user for user in dict.fromkeys(users) if user and user != post.user)
