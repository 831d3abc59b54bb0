"""What a message's headers say: its subject, whether that is the writer's own, and how many it went to."""

import re
from collections.abc import Sequence

from adapters.sources.items import Message
from pulse.language.sentences import Extent

_MOST_CHARS = 160
_PREFIXES = re.compile(r"(?:\s*(?:(?:re|fwd?|aw|wg|tr|antw|rv|doorst)\s?:|\[[^\[\]]{0,30}\]))*\s*", re.IGNORECASE)
_FORWARD = re.compile(r"\s*(?:fwd?|wg|tr|rv|doorst)\s?:", re.IGNORECASE)


def bare_subject(message: Message) -> str:
    """Return the subject without "Re:" and tags."""
    return subject_extent(message).of(message.subject)


def subject_extent(message: Message) -> Extent:
    prefixes = _PREFIXES.match(message.subject, 0, _MOST_CHARS)
    start = prefixes.end() if prefixes else 0
    return Extent(start, start + len(message.subject[start : start + _MOST_CHARS].rstrip()))


def is_forward(message: Message) -> bool:
    return bool(_FORWARD.match(message.subject))


def is_reply(message: Message) -> bool:
    return not is_forward(message) and ":" in message.subject[: subject_extent(message).start]


def own_subject(message: Message, earlier: Sequence[Message] | None = None) -> str:
    """Return the bare subject, or nothing if it came with a reply or a forward, and so is someone else's words."""
    subject = bare_subject(message)
    is_inherited = is_reply(message) or is_forward(message) or any(subject in other.subject for other in earlier or ())
    return "" if is_inherited else subject


def addressee_count(message: Message) -> int:
    """Count those in To, including the owner, whom `to` leaves out."""
    return len(message.to) + 1 if message.direct and not message.from_owner else len(message.to)
