"""The owner's words: the only instructions that Pulse takes. They enter as a signal, which `answering` handles.

A reply has the key `say:ID`, `say:mcp:ID` or `CHANNEL@ID`. It is stored as `owner:KEY`, and its answer as `answer:KEY`.
"""

import os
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
    """Add a reply to the conversation and return its signal's id. The same key again adds nothing.

    `shown` has the keys of the last push before it, in the order of its numbers. By default the last delivery counts.
    """
    key = f"owner:{key}"
    with canon.transaction():
        if canon.conversation.add(key, "owner", printable(text).strip()[:MAX_REPLY_CHARS]):
            canon.state.put(HEARD, key, Heard(written_at=written_at, shown=shown))
            canon.conversation.settle(key, "delivered")
        return canon.signals.add(OWNER_SAID, key)


def new_say_key(relayed_by: str | None) -> str:
    return ":".join(filter(None, ["say", relayed_by, os.urandom(6).hex()]))


def channel_reply_key(channel: str, reply_id: str) -> str:
    return f"{channel}@{reply_id}"


def answer_key(reply_key: str) -> str:
    return f"answer:{reply_key.removeprefix('owner:')}"


def is_from_say(message_key: str) -> bool:
    """Whether a message is a reply that the owner typed into `say` or `chat`, or the answer to one."""
    return ":say:" in message_key and ":say:mcp:" not in message_key


def is_from_agent(message_key: str) -> bool:
    return message_key.startswith("owner:say:mcp:")


def is_answer_for_channel(message_key: str, channel: str) -> bool:
    return message_key.startswith(answer_key(channel_reply_key(channel, "")))
