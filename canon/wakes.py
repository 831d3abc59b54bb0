"""Keeps each wake's recording, and lets go of what only expired recordings needed."""

import zlib
from datetime import datetime

from canon.database import Database
from canon.dates import stamp
from canon.kinds import NOW, PORTFOLIO
from canon.records import MERGED


def keep_recording(db: Database, wake_id: str, frozen_seq: int, read_recording: str) -> None:
    db.insert(
        "wakes", {"id": wake_id, "at": db.now, "seq": frozen_seq, "recording": zlib.compress(read_recording.encode())}
    )


def read_recording(db: Database, wake_id: str) -> str | None:
    """The id may be `last`."""
    if wake_id == "last":
        return next(iter(latest_recordings(db, 1)), None)
    packed = db.value("select recording from wakes where id = ?", wake_id)
    return zlib.decompress(packed).decode() if packed else None


def latest_recordings(db: Database, limit: int) -> list[str]:
    """Recordings, newest first."""
    rows = db.rows("select recording from wakes order by number desc limit ?", limit)
    return [zlib.decompress(packed).decode() for (packed,) in rows]


def last_wake_at(db: Database) -> datetime | None:
    at = db.value("select at from wakes order by number desc")
    return datetime.fromisoformat(at) if at else None


def prune_recordings(db: Database, before: datetime) -> None:
    """Tasks and notes keep their whole history. NOW.md and the Portfolio, which wakes rewrite, do not."""
    was_oldest = _oldest_seq(db)
    if not db.run("delete from wakes where at < ?", stamp(before)).rowcount:
        return
    oldest = _oldest_seq(db)
    db.run("delete from receipts where at < ?", stamp(before))
    # Earlier values go, and so does the note that one was removed, which each wake would otherwise step over.
    for space, key, seq in db.rows("select space, key, seq from state where seq between ? and ?", was_oldest, oldest):
        db.run("delete from state where space = ? and key = ? and seq < ? + (value is null)", space, key, seq)
    for (number,) in db.rows("select number from records where path in (?, ?)", NOW, PORTFOLIO):
        db.run(
            """delete from revisions where record = ?1 and author != 'owner' and revision < (
                   select max(revision) from revisions
                   where record = ?1 and seq <= ?2 and author != 'owner' and why != ?3
               )""",
            number,
            oldest,
            MERGED,
        )


def _oldest_seq(db: Database) -> int:
    return db.value("select seq from wakes where number = (select min(number) from wakes)") or 0
