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
    firm: str = ""
    """Where a sender with no name writes from."""
    subject: str = ""
    due: date | None = None
    weight: float = 0
    """Ranks it among those of its kind."""
    topic: str = ""
    """What kind of notice it is, or why it could not be read."""


class SecondLook(Frozen):
    """What the ledger lacks of a message that was read before Pulse kept loose ends."""

    end: LooseEnd | None = None
    alias: str | None = None
    first_name: str | None = None
    addressees: str | None = None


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


_LATER = "select 1 from evidence as sent {} where from_owner = 1 and at >= loose.at and {}"
_ANSWERS = (
    _LATER.format("indexed by evidence_sent_to", "person = loose.person"),
    _LATER.format(
        "indexed by evidence_sent_in",
        "thread = loose.thread and iif(addressees is null, person is null, instr(addressees, loose.person))",
    ),
    # Within one source an address tells namesakes apart. Without a `name`, a message has no address of its writer's.
    _LATER.format("", "alias = loose.alias and (source != loose.source or loose.name is null)"),
    # A first name alone fits only where the source has nothing better.
    _LATER.format("", "alias = loose.first_name and source != loose.source and name is null"),
    _LATER.format("", "first_name = loose.alias and source != loose.source and loose.name is null"),
)
_IN_THREAD = _LATER.format("indexed by evidence_sent_in", "thread = loose.thread")
# Bulk has no `person`. Writing to its sender about something else does not answer an invitation.
_ANSWERED = f"iif(person is null, exists ({_IN_THREAD}), {' or '.join(f'exists ({query})' for query in _ANSWERS)})"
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

    def set_late(self, key: str, look: SecondLook) -> None:
        """Complete the entry of one of those. The `seq` keeps that out of the replays of earlier wakes."""
        update = """update evidence set loose_end = ?, loose_until = coalesce(?, loose_until), loose_seq = ?,
                    alias = ?, first_name = ?, addressees = ? where key = ?"""
        stored = (look.end.model_dump_json(exclude_defaults=True), str(look.end.until)) if look.end else (None, None)
        self.db.run(update, *stored, self.db.seq, look.alias, look.first_name, look.addressees, key)

    def prune(self, before: datetime) -> None:
        """Erase the names and subjects of those that lapsed before the oldest recording."""
        erase = "update evidence set loose_end = null, loose_until = null where loose_until < ?"
        self.db.run(erase, str(before.date()))
