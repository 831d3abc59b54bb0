"""A *loose end* is what a message leaves open without becoming a Task or a wait. It is part of the ledger's entry."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Literal

from canon.database import Queries
from canon.state import Frozen

SETTLED_MARKER = "settled:"
"""Begins a marker of NOW.md, by which the owner has settled the loose end with that key."""
WORDLESS = "a picture, recording or file"
"""The topic of a message that is unread because it has no words."""
LooseKind = Literal["reply", "nudge", "unread", "notice", "settled"]


class LooseEnd(Frozen):
    """What a brief needs in order to name a message.

    - `reply`: it seems to expect one.
    - `nudge`: it does so only if it follows another of the sender's that has no answer.
    - `unread`: the judge could not read it, or not all of it.
    - `notice`: a machine tells of a deadline.
    - `settled`: it ends what its sender left open before.
    """

    kind: LooseKind
    until: date
    """The last day on which it can matter."""
    person: str | None = None
    subject: str = ""
    due: date | None = None
    weight: float = 0
    """Ranks it among those of its kind."""
    topic: str = ""
    """What kind of notice it is, or why it could not be read."""


@dataclass(frozen=True, slots=True)
class LooseMessage:
    """A loose end, with what the ledger knows of its message."""

    end: LooseEnd
    key: str
    ref: str
    source: str
    thread: str
    person_key: str | None
    at: datetime
    is_answered: bool
    """The owner has since written to its sender, in any source, or to everyone in its conversation."""


# A name counts only across sources, since within one the address tells namesakes apart. A mail that a
# service sent for someone has no address of theirs, and so no `name`.
_ANSWERED = """exists (select 1 from evidence as sent indexed by evidence_sent_in
                       where from_owner and thread = loose.thread and at >= loose.at and person is null)
            or exists (select 1 from evidence as sent indexed by evidence_sent_to
                       where from_owner and person = loose.person and at >= loose.at)
            or exists (select 1 from evidence as sent where alias in (loose.alias, loose.first_name)
                       and from_owner = 1 and at >= loose.at and source != loose.source)
            or exists (select 1 from evidence as sent where loose.name is null and alias = loose.alias
                       and from_owner = 1 and at >= loose.at)
            or exists (select 1 from evidence as sent where first_name = loose.alias
                       and from_owner = 1 and at >= loose.at and source != loose.source)"""
_parsed = LooseEnd.model_validate_json


class LooseEnds(Queries):
    def lasting(self, day: date) -> list[LooseMessage]:
        """Return those that can still matter on a day, oldest first."""
        query = f"""select loose_end, key, ref, source, thread, person, at, {_ANSWERED} from evidence as loose
                    where loose_until >= ? and loose_end is not null order by +at, key"""
        return [
            LooseMessage(_parsed(end), key, ref, source, thread, person, datetime.fromisoformat(at), bool(is_answered))
            for end, key, ref, source, thread, person, at, is_answered in self.db.rows(query, str(day))
        ]

    def unexamined(self, source: str, day: date, limit: int) -> dict[str, str]:
        """Return, by key, the references of a source's messages that were read before Pulse kept loose ends."""
        query = """select key, ref from evidence where loose_until >= ? and loose_end is null and loose_seq is null
                   and source = ? order by loose_until desc, key limit ?"""
        return dict(map(tuple, self.db.rows(query, str(day), source, limit)))

    def set_late(self, key: str, end: LooseEnd | None) -> None:
        """Give one of those its loose end, or none. The `seq` keeps it out of the replays of earlier wakes."""
        update = """update evidence set loose_end = ?, loose_until = coalesce(?, loose_until), loose_seq = ?
                    where key = ?"""
        stored = (end.model_dump_json(exclude_defaults=True), str(end.until)) if end else (None, None)
        self.db.run(update, *stored, self.db.seq, key)

    def prune(self, before: datetime) -> None:
        """Erase the names and subjects of those that lapsed before the oldest recording."""
        erase = "update evidence set loose_end = null, loose_until = null where loose_until < ?"
        self.db.run(erase, str(before.date()))
