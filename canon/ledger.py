"""What was read: judged messages, receipts of polls, and recordings of wakes. None holds a message's words."""

import json
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

from canon.database import Database
from canon.dates import stamp
from canon.kinds import NOW, PORTFOLIO
from canon.records import MERGED, Record, Records

FORGOTTEN = "you had it forgotten"
"""The reason in the ledger."""


@dataclass(frozen=True, slots=True, kw_only=True)
class LedgerEntry:
    key: str
    wake: str
    source: str
    ref: str
    echo: str
    """A digest of its time, sender and words, by which another kind of source's copy is recognized."""
    thread: str
    person: str | None
    """A keyed hash of the other party. None for bulk, forged and group messages of the owner's."""
    from_owner: bool
    at: str
    verdict: str
    reason: str


class Ledger:
    def __init__(self, db: Database) -> None:
        self.db = db

    def add(self, entry: LedgerEntry) -> None:
        self.db.insert("evidence", {**asdict(entry), "seq": self.db.seq}, on_conflict="ignore")

    def where(self, condition: str, *parameters: object) -> list[LedgerEntry]:
        rows = self.db.rows(f"select {', '.join(LedgerEntry.__slots__)} from evidence where {condition}", *parameters)
        return [LedgerEntry(**row) for row in rows]

    def cited_by(self, record_number: int) -> list[LedgerEntry]:
        targets = "select target from links where record = ?1 and relation ="
        return self.where(f"key in ({targets} 'evidence') or ref in ({targets} 'source') order by at", record_number)

    def records_in_thread(self, thread: str, limit: int) -> list[Record]:
        """The newest records that cite a message of a conversation."""
        return Records(self.db).where(
            """number in (select record from evidence cross join links on relation = 'source' and target = ref
                          where thread = ?1
                          union select record from evidence cross join links on relation = 'evidence' and target = key
                          where thread = ?1) order by number desc limit ?2""",
            thread,
            limit,
        )

    def has_seen(self, key: str, echo: str, source: str) -> bool:
        """Within one source only the key counts: "ok" twice in a minute can be two answers."""
        seen = self.db.value("select 1 from evidence where key = ? or (echo = ? and source != ?)", key, echo, source)
        return seen is not None

    def was_written_to(self, person: str) -> bool:
        return self.db.value("select 1 from evidence where person = ? and from_owner", person) is not None

    def knows(self, person: str, heard_before: str) -> bool:
        """Whether the owner has written to this person, or has heard from them before that time."""
        known = self.db.value(
            "select 1 from evidence where person = ? and (from_owner or at < ?)", person, heard_before
        )
        return known is not None


@dataclass(frozen=True, slots=True)
class Receipt:
    at: datetime
    outcome: str
    items: int
    details: dict[str, Any]
    """The keys of what it passed, what was set aside, a gap, or a failure's cause."""


class Receipts:
    def __init__(self, db: Database) -> None:
        self.db = db

    def add(self, source: str, outcome: str, items: int, details: Mapping[str, object]) -> None:
        row = {"seq": self.db.seq, "source": source, "at": self.db.now, "outcome": outcome, "items": items}
        self.db.insert("receipts", {**row, "details": json.dumps(details) if details else None})

    def since(self, source: str, moment: datetime) -> list[Receipt]:
        rows = self.db.rows(
            "select * from receipts where source = ? and at >= ? order by at, number", source, stamp(moment)
        )
        return [
            Receipt(datetime.fromisoformat(row["at"]), row["outcome"], row["items"], json.loads(row["details"] or "{}"))
            for row in rows
        ]

    def any_after(self, source: str, seq: int) -> bool:
        return (
            self.db.value("select 1 from receipts where source = ? and seq > ? order by at desc", source, seq)
            is not None
        )

    def marks(self, source: str) -> Mapping[str, str]:
        return _Marks(self.db, source)

    def add_marks(self, source: str, marks: Mapping[str, str]) -> None:
        seq = self.db.seq
        rows = [(source, mark, value, seq) for mark, value in marks.items()]
        self.db.connection.executemany("insert or replace into marks values (?, ?, ?, ?)", rows)

    def clear_marks(self, source: str) -> None:
        self.db.run("delete from marks where source = ?", source)


class _Marks(Mapping[str, str]):
    """Loaded on first use, which an idle poll never gets to."""

    def __init__(self, db: Database, source: str) -> None:
        self.db = db
        self.source = source

    @cached_property
    def _loaded(self) -> dict[str, str]:
        return {row[0]: row[1] for row in self.db.rows("select mark, value from marks where source = ?", self.source)}

    def __getitem__(self, mark: str) -> str:
        return self._loaded[mark]

    def __iter__(self) -> Iterator[str]:
        return iter(self._loaded)

    def __len__(self) -> int:
        return len(self._loaded)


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
