"""Handles a chat message that is only "@Sam". A judge would make up a deed for it, yet it awaits an answer."""

from collections.abc import Sequence
from datetime import timedelta

from adapters.sources.items import Message
from canon.loose_ends import LooseEnd
from pulse.language.names import name_words
from pulse.language.privacy import claim_line, person_name

_MOST_CHARS = 80
_IN_ONE_GO = timedelta(minutes=10)
_LASTS = timedelta(days=3)


def is_mere_call(message: Message, owner_name: str) -> bool:
    if message.from_owner or message.has_attachment or message.subject or len(message.text) > _MOST_CHARS:
        return False
    return message.text.startswith("@") and name_words(message.text) <= name_words(owner_name)


def goes_on(call: Message, batch: Sequence[Message]) -> bool:
    """Whether the caller says what they want straight afterwards."""
    theirs = (other for other in batch if other.sender == call.sender and other.direct)
    return any(timedelta(0) < other.at - call.at <= _IN_ONE_GO for other in theirs)


def call_end(call: Message) -> LooseEnd:
    person = person_name(call.sender.name)
    return LooseEnd(kind="reply", until=call.at.date() + _LASTS, person=person, subject=claim_line(call.chat))
