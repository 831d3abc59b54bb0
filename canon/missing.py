"""Drops a Task whose file stays away. Its text is kept, so that reopening it writes the whole file again."""

from contextlib import suppress
from datetime import datetime, timedelta

from canon.copies import path_key
from canon.errors import BadInputError
from canon.history import OWNER
from canon.index import Index
from canon.kinds import FILE_GONE
from canon.markdown.document import Document
from canon.records import Record, Records
from canon.state import Space, State
from canon.vault import Listing

GRACE = timedelta(days=1)
"""How long a Task's file may be missing, as it is in the middle of a sync, before the Task is dropped."""
DELETED = "its file was deleted"
"""This reason is a stored format, since a wake finds by it what to tell the owner."""
_READINGS_APART = timedelta(minutes=20)
_HALFWAY = Space("long missing", datetime)
"""By a digest of a file's absence, the first reading of the clock at which half of the grace had passed."""


def missing_from_now(records: Records) -> str:
    """Return the time from which a file counts as missing. A clock that is behind must not use up the grace."""
    last_written = records.db.value("select at from revisions where seq = (select max(seq) from revisions)")
    return max(records.db.now, last_written or "")


def drop_long_missing_tasks(records: Records, listing: Listing) -> None:
    """Drop each Task whose file has been missing for the grace, by two readings of the clock that agree."""
    db = records.db
    now = db.clock()
    state = State(db)
    readings = state.all(_HALFWAY)
    kept = {}
    in_conflict = set(listing.conflict_copies.values())
    for record in Index(db).missing_open_tasks():
        if listing.hides(record.path) or record.path in in_conflict:
            continue
        missing_for = now - datetime.fromisoformat(record.missing_since or "")
        key = path_key(f"{record.path} {record.missing_since}")
        halfway = min(readings.get(key, now), now)
        if missing_for < -GRACE:  # It was found missing by a clock that was far ahead.
            with db.transaction():
                records.set(record, missing_since=missing_from_now(records))
        elif missing_for >= GRACE and now - halfway >= _READINGS_APART:
            _drop(records, record)
        elif missing_for >= GRACE / 2:
            kept[key] = halfway
    if kept != readings:
        with db.transaction():
            for key in kept.keys() | readings.keys():
                state.put(_HALFWAY, key, kept.get(key))


def _drop(records: Records, record: Record) -> None:
    dropped = {"status": "dropped", "resolution": FILE_GONE}
    text = Document.new({"id": record.id, "type": "task", **record.fields, **dropped}, record.title).text
    if not record.problem:
        with suppress(BadInputError):
            text = Document(records.text(record)).with_fields(dropped).text
    with records.db.transaction():
        description = records.describe(record, record.path, text)
        records.append(record, record.path, text, description, author=OWNER, why=DELETED)
        records.set(record, published=record.revision + 1)  # The file stays deleted.
