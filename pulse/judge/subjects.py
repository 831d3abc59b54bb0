"""What part of a mail's subject is its writer's own."""

import re
from collections.abc import Sequence

from adapters.sources.items import Message
from pulse.language.sentences import Extent

_MOST_CHARS = 160
_PREFIXES = re.compile(r"(?:\s*(?:(?:re|fwd?|aw|wg|tr|antw|rv|doorst)\s?:|\[[^\[\]]{0,30}\]))*\s*", re.IGNORECASE)
_FORWARD = re.compile(r"\s*(?:fwd?|wg|tr|rv|doorst)\s?:", re.IGNORECASE)


def bare_subject(message: Message) -> Extent:
    """The subject without "Re:" and tags."""
    prefixes = _PREFIXES.match(message.subject, 0, _MOST_CHARS)
    start = prefixes.end() if prefixes else 0
    return Extent(start, start + len(message.subject[start : start + _MOST_CHARS].rstrip()))


def is_forward(message: Message) -> bool:
    return bool(_FORWARD.match(message.subject))


def is_reply(message: Message) -> bool:
    return not is_forward(message) and ":" in message.subject[: bare_subject(message).start]


def own_subject(message: Message, earlier: Sequence[Message] | None = None) -> str:
    """Empty if the subject came with a reply or a forward, since it is then someone else's words."""
    subject = bare_subject(message).of(message.subject)
    is_inherited = is_reply(message) or is_forward(message) or any(subject in one.subject for one in earlier or ())
    return "" if is_inherited else subject
