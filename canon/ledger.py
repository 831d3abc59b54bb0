"""What was read: judged messages, receipts of polls, and recordings of wakes. None holds a message's words."""

import json
import sqlite3
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

from canon.database import Database, Queries
from canon.dates import stamp
from canon.history import MERGED, OWNER
from canon.kinds import NOW, PORTFOLIO
from canon.loose_ends import LooseEnd, LooseEnds
from canon.records import Record, select_records

_LONG_THREAD = 200


@dataclass(frozen=True, slots=True, kw_only=True)
class LedgerEntry:
    """The verdict on one message, and the digests by which the message is known."""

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
    unknown_language: bool = False
    name: str | None = None
    """A keyed hash of the other party's name, unless they had taken it from someone at another address."""
    alias: str | None = None
    first_name: str | None = None
    """Keyed hashes of that name and of its first word, which are the same in every source."""
    addressees: str | None = None
    """Keyed hashes of those to whom the owner wrote it, if that is several, or only some of a group."""


class Ledger(Queries):
    """Keeps an entry for each message that was judged."""

    def add(self, entry: LedgerEntry, loose_end: LooseEnd | None = None) -> None:
        row = asdict(entry)
        if loose_end:
            row |= {"loose_end": loose_end.model_dump_json(exclude_defaults=True), "loose_until": str(loose_end.until)}
        values = ", ".join(f":{name}" for name in row)
        self.db.insert(f"insert or ignore into evidence (seq, {', '.join(row)}) values (:seq, {values})", row)

    def get(self, key: str) -> LedgerEntry | None:
        return next(iter(self._where("key = ?", key)), None)

    def with_ref(self, ref: str) -> list[LedgerEntry]:
        """Return the entries of a source reference: those with an effect first, then the newest."""
        return self._where("ref = ? order by verdict = 'silent', seq desc", ref)

    def of_person(self, person: str) -> list[LedgerEntry]:
        return self._where("person = ?", person)

    def of_wake(self, wake_id: str) -> Iterator[LedgerEntry]:
        """Yield a wake's entries one by one, since a first read can have hundreds of thousands."""
        query = f"select {', '.join(LedgerEntry.__slots__)} from evidence where wake = ? order by at, ref"
        return (LedgerEntry(**row) for row in self.db.run(query, wake_id))

    def verdict_counts(self, wake_id: str) -> list[sqlite3.Row]:
        """Count a wake's messages by verdict and reason. The silent ones come last."""
        query = """select verdict, reason, count(*) as count from evidence where wake = ?
                   group by verdict, reason order by verdict = 'silent', count desc, reason"""
        return self.db.rows(query, wake_id)

    def count_unknown_language(self, since: datetime) -> int:
        query = "select count(*) from evidence where unknown_language and verdict = 'silent' and at >= ?"
        return int(self.db.value(query, stamp(since)))

    def cited_by(self, record_number: int) -> list[LedgerEntry]:
        """Return the entries of the messages that a record gives as its evidence, oldest first."""
        targets = "select target from links where record = ?1 and relation ="
        return self._where(f"key in ({targets} 'evidence') or ref in ({targets} 'source') order by at", record_number)

    def records_in_thread(self, thread: str, limit: int) -> list[Record]:
        """Return the newest records that cite a message of a conversation."""
        if self.db.exists("select 1 from evidence where thread = ? limit 1 offset ?", thread, _LONG_THREAD):
            # In a long and busy one, they are found sooner among the newest records than through all its messages.
            cites = "select 1 from links cross join evidence where record = number and +thread = ?1 and +relation ="
            cited = f"exists ({cites} 'source' and ref = target) or exists ({cites} 'evidence' and key = target)"
            condition = f"number > (select max(number) from records) - ?3 and ({cited}) order by number desc limit ?2"
            if len(newest := select_records(self.db, condition, thread, limit, _LONG_THREAD)) == limit:
                return newest
        citing = "select record from evidence cross join links where thread = ?1 and relation ="
        numbers = f"{citing} 'source' and target = ref union {citing} 'evidence' and target = key"
        return select_records(self.db, f"number in ({numbers}) order by number desc limit ?2", thread, limit)

    def accounts_for(self, key: str, ref: str) -> bool:
        """Whether this copy of a message has an entry, or the message was forgotten, which leaves an empty `ref`."""
        return self._any("ref = ? or (key = ? and ref = '')", ref, key)

    def has_seen(self, key: str, echo: str, source: str) -> bool:
        """Whether a message was judged before, here or as another source's copy."""
        # Within one source only the key counts: "ok" twice in a minute can be two answers.
        return self._any("key = ? or (echo = ? and source != ?)", key, echo, source)

    def owner_wrote_in(self, thread: str, after: datetime) -> bool:
        return self._any("thread = ? and from_owner and at > ?", thread, stamp(after))

    def was_written_to(self, person: str) -> bool:
        return self._any("person = ? and from_owner", person)

    def knows(self, person: str, heard_before: str) -> bool:
        """Whether the owner has written to this person, or has heard from them before that time."""
        return self._any("person = ? and (from_owner or at < ?)", person, heard_before)

    def times_since(self, seq: int) -> list[datetime]:
        """Return the times of the messages that were read after a `seq`. It scans the whole ledger."""
        return list(map(datetime.fromisoformat, self.db.column("select at from evidence where seq > ?", seq)))

    def holder_of(self, name: str) -> str | None:
        """Return a person who has gone by a name."""
        holder: str | None = self.db.value("select person from evidence where name = ? and person is not null", name)
        return holder

    def first_times(self, person: str) -> dict[bool, datetime]:
        """Return when the owner first wrote to a person (True), and when the person first wrote (False)."""
        rows = self.db.rows("select from_owner, min(at) from evidence where person = ? group by from_owner", person)
        return {bool(from_owner): datetime.fromisoformat(at) for from_owner, at in rows}

    def has_gone_by(self, person: str, name: str) -> bool:
        return self._any("name = ? and person = ?", name, person)

    def _any(self, condition: str, *parameters: object) -> bool:
        return self.db.exists(f"select 1 from evidence where {condition} limit 1", *parameters)

    def _where(self, condition: str, *parameters: object) -> list[LedgerEntry]:
        rows = self.db.rows(f"select {', '.join(LedgerEntry.__slots__)} from evidence where {condition}", *parameters)
        return [LedgerEntry(**row) for row in rows]


@dataclass(frozen=True, slots=True)
class Receipt:
    """What came of one poll of a source."""

    at: datetime
    outcome: str
    items: int
    details: dict[str, Any]
    """The keys of what it passed, what was set aside, a gap, or a failure's cause."""


class Receipts(Queries):
    """Keeps each source's receipts, and the marks that are part of its checkpoint."""

    def add(self, source: str, outcome: str, items: int, details: Mapping[str, object]) -> None:
        insert = "insert into receipts values (null, ?, ?, ?, ?, ?, nullif(?, '{}'))"
        self.db.run(insert, self.db.seq, source, self.db.now, outcome, items, json.dumps(details))

    def since(self, source: str, moment: datetime) -> list[Receipt]:
        query = "select at, outcome, items, details from receipts where source = ? and at >= ? order by at, number"
        return [
            Receipt(datetime.fromisoformat(at), outcome, items, json.loads(details or "{}"))
            for at, outcome, items, details in self.db.rows(query, source, stamp(moment))
        ]

    def set_aside_since(self, moment: datetime) -> dict[str, int]:
        """Count by source what could not be read, or not in full."""
        query = """select source, sum(json_extract(details, '$.set_aside')) as count from receipts
                   indexed by receipts_set_aside where at >= ? and instr(details, '"set_aside"') group by source"""
        return dict(map(tuple, self.db.rows(query, stamp(moment))))

    def any_after(self, source: str, seq: int) -> bool:
        return self.db.exists("select 1 from receipts where source = ? and seq > ? order by at desc", source, seq)

    def marks(self, source: str) -> Mapping[str, str]:
        return _LazyMarks(self.db, source)

    def add_marks(self, source: str, marks: Mapping[str, str]) -> None:
        seq = self.db.seq
        rows = [(source, mark, value, seq) for mark, value in marks.items()]
        self.db.connection.executemany("insert or replace into marks values (?, ?, ?, ?)", rows)

    def clear_marks(self, source: str) -> None:
        self.db.run("delete from marks where source = ?", source)


class _LazyMarks(Mapping[str, str]):
    """A source's marks, loaded on first use, which an idle poll never gets to."""

    def __init__(self, db: Database, source: str) -> None:
        self.db = db
        self.source = source

    @cached_property
    def _loaded(self) -> dict[str, str]:
        rows = self.db.rows("select mark, value from marks where source = ?", self.source)
        return {row["mark"]: row["value"] for row in rows}

    def __getitem__(self, mark: str) -> str:
        return self._loaded[mark]

    def __iter__(self) -> Iterator[str]:
        return iter(self._loaded)

    def __len__(self) -> int:
        return len(self._loaded)


class Wakes(Queries):
    """Keeps each wake's recording, as compressed JSON."""

    def add(self, wake_id: str, frozen_seq: int, recording: str) -> None:
        row = {"id": wake_id, "seq": frozen_seq, "recording": zlib.compress(recording.encode())}
        self.db.insert("insert into wakes values (null, :id, :now, :seq, :recording)", row)

    def replace(self, wake_id: str, recording: str) -> None:
        self.db.run("update wakes set recording = ? where id = ?", zlib.compress(recording.encode()), wake_id)

    def recording(self, wake_id: str) -> str | None:
        """Return one recording. The id may be `last`."""
        if wake_id == "last":
            return next(self.latest(1), None)
        packed = self.db.value("select recording from wakes where id = ?", wake_id)
        return zlib.decompress(packed).decode() if packed else None

    def latest(self, limit: int = -1) -> Iterator[str]:
        """Yield recordings, newest first."""
        for packed in self.db.column("select recording from wakes order by number desc limit ?", limit):
            yield zlib.decompress(packed).decode()

    def last_at(self) -> datetime | None:
        at = self.db.value("select at from wakes where number = (select max(number) from wakes)")
        return datetime.fromisoformat(at) if at else None

    def last_seq(self) -> int:
        """Return the `seq` at which the last finished wake began, or 0."""
        return self.db.value("select seq from wakes where number = (select max(number) from wakes)") or 0

    def seq_before(self, moment: datetime) -> int:
        """Return the `seq` at which the last wake before a moment began, or 0."""
        return self.db.value("select seq from wakes where at < ? order by at desc limit 1", stamp(moment)) or 0

    def was_restamped(self, wake_id: str, at: datetime) -> bool:
        """Whether a wake's time was corrected, because the clock had run ahead."""
        return self.db.exists("select 1 from wakes where id = ? and at != ?", wake_id, stamp(at))

    def id_at(self, at: str) -> str | None:
        wake_id: str | None = self.db.value("select id from wakes where at = ?", at)
        return wake_id

    def prune(self, before: datetime) -> None:
        """Delete old recordings, and what only they needed. Tasks and notes keep their whole history."""
        was_oldest = self._oldest_seq()
        if not self.db.run("delete from wakes where at < ?", stamp(before)).rowcount:
            return
        oldest = self._oldest_seq()
        self.db.run("delete from receipts where at < ?", stamp(before))
        LooseEnds(self.db).prune(before)
        self._prune_state(was_oldest, oldest)
        self._prune_generated_files(oldest)

    def _prune_state(self, first: int, last: int) -> None:
        """Delete the values that were replaced from one `seq` through another."""
        # The note that a value was removed goes too, or each wake would have to step over it.
        delete = "delete from state where space = ?1 and key = ?2 and seq <= ?3 and (seq < ?3 or value is null)"
        for space, key, seq in self.db.rows("select space, key, seq from state where seq between ? and ?", first, last):
            self.db.run(delete, space, key, seq)

    def _prune_generated_files(self, seq: int) -> None:
        """Delete Pulse's revisions of NOW.md and the Portfolio from before the last that it had written by a `seq`."""
        delete = """delete from revisions where record = ?1 and author != ?3 and revision < (
            select max(revision) from revisions where record = ?1 and seq <= ?2 and author != ?3 and why != ?4)"""
        for number in self.db.column("select number from records where path in (?, ?)", NOW, PORTFOLIO):
            self.db.run(delete, number, seq, OWNER, MERGED)

    def _oldest_seq(self) -> int:
        return self.db.value("select seq from wakes where number = (select min(number) from wakes)") or 0
