"""Which loose ends the owner still wants to hear of."""

from collections.abc import Mapping
from datetime import date

from adapters.sources.items import Message, Person
from canon.loose_ends import SETTLED_MARKER, LooseMessage
from canon.store import Canon
from pulse.judge.mind import Mind


def open_loose_ends(canon: Canon, today: date, markers: Mapping[str, str]) -> list[LooseMessage]:
    """Return those that have not lapsed, are not settled, and are from nobody whom MIND.md has since ruled out."""
    unsettled = [message for message in canon.loose_ends.lasting(today) if SETTLED_MARKER + message.key not in markers]
    if not unsettled:
        return []
    mind = Mind(canon)
    return [message for message in unsettled if not mind.ignores(_stand_in(message))]


def _stand_in(message: LooseMessage) -> Message:
    sender, subject = Person(message.end.person or ""), message.end.subject
    return Message(id="", key="", thread="", at=message.at, medium="mail", sender=sender, subject=subject, text="")
