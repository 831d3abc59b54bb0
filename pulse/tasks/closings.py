"""Finds the Tasks and waits that were closed without the owner's word: on evidence, or by an agent."""

from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from canon.errors import BadInputError
from canon.history import FOLLOWED, PUT_BACK, Revision
from canon.kinds import TERMINAL, describe
from canon.records import Record
from canon.store import Canon
from pulse.tasks.waits import LAPSED


class Closing(NamedTuple):
    record: Record
    at: datetime
    """When Pulse closed it, which may be days after the message."""
    cause: str
    """Who or what closed it, as a clause: "Ana Silva withdrew it"."""


def closings(canon: Canon, *, after_seq: int = 0, since: datetime | None = None) -> list[Closing]:
    """Return those since a `seq` or a moment that are still closed, oldest first."""
    found = []
    for record, first in canon.index.closed_and_revised(after_seq=after_seq, since=since):
        revision = closing_revision(canon, record)
        if revision and revision.revision >= first and (cause := _cause(revision)):
            found.append(Closing(record, datetime.fromisoformat(revision.at), cause))
    return sorted(found, key=lambda closing: (closing.at, closing.record.id))


def closing_revision(canon: Canon, record: Record) -> Revision | None:
    """Return the revision since which a record has been closed."""
    closing = None
    for revision in canon.history.newest_first(record.number):
        with suppress(BadInputError):
            if describe(record.path, revision.text, record.kind).fields.get("status") not in TERMINAL:
                break
            closing = revision
    return closing


def _cause(revision: Revision) -> str | None:
    if revision.why in (FOLLOWED, PUT_BACK):
        return None
    if revision.why == LAPSED:
        return "nothing came, so it lapsed"
    if revision.role == "agent":
        return f"the agent “{revision.run_id}” closed it"
    if revision.role != "wake":
        return None
    who, _, what = revision.why.partition(" ")
    return f"{who.lower()} {what}" if who in ("You", "They") else revision.why
