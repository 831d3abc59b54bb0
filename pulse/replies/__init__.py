"""The owner's words: the only instructions that Pulse takes. They enter as a signal, which `answering` handles."""

from collections.abc import Sequence
from datetime import datetime

from canon.signals import OWNER_SAID
from canon.state import Frozen, Space
from canon.store import Canon
from canon.text import printable

MAX_REPLY_CHARS = 2000


class Heard(Frozen):
    """When a reply was written, and the keys of what the owner had last been shown."""

    written_at: datetime
    shown: Sequence[str] | None


class Answered(Frozen):
    changed: list[str]
    """The ids of the records that a reply changed."""


HEARD = Space("heard", Heard)
ANSWERED = Space("answered", Answered)


def record_reply(canon: Canon, text: str, *, key: str, written_at: datetime, shown: Sequence[str] | None = None) -> str:
    """The signal's id. The same key again adds nothing.

    `shown` has the keys of the last push that the owner got before writing, in the order of its numbers. Without it,
    that is what the conversation last delivered.
    """
    key = f"owner:{key}"
    with canon.transaction():
        if canon.conversation.add(key, "owner", printable(text).strip()[:MAX_REPLY_CHARS]):
            canon.state.put(HEARD, key, Heard(written_at=written_at, shown=shown))
            canon.conversation.settle(key, "delivered")
        return canon.signals.add(OWNER_SAID, key)
