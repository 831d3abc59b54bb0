"""Reads a table of chat messages in another program's SQLite database, without changing it or its folder.

A row id finds new rows only. Rows that change in place are found among the last ones, by their fingerprints.
"""

import json
import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import astuple, dataclass, replace
from datetime import datetime
from itertools import takewhile
from pathlib import Path
from typing import Any, Generic, Protocol, Self, TypeVar

from pydantic import TypeAdapter, ValidationError

from adapters.sources.contract import BATCH_SIZE, Batch, Outcome, SetAside, SourceError
from adapters.sources.items import Message, digest, safe_id
from adapters.sources.local import UnreadableItemError, full_access_fix, reading

T = TypeVar("T")
RowT = TypeVar("RowT", bound="HasRowid")

_BUSY_SECONDS = 5

APPLE_EPOCH = 978_307_200
"""The Unix time of 1 January 2001, from which Apple's programs count."""

Anchors = tuple[tuple[int, str], ...]
_FIELDS = TypeAdapter(tuple[int, Anchors, tuple[str, ...], int])

EDIT_WINDOW = 1000
"""The fewest rows behind the cursor that are watched for edits. No index finds an edit."""
_EDITABLE_SECONDS = 20 * 60  # The apps allow 15 minutes, and clocks differ.
_MAX_WATCHED_ROWS = 10_000


class HasRowid(Protocol):
    @property
    def rowid(self) -> int: ...


@dataclass(frozen=True, slots=True)
class RowCursor:
    """How far a table has been read."""

    position: int = 0
    anchors: Anchors = ()
    """Row ids with a digest of what stood there, by which the store is known again."""
    watched: tuple[str, ...] = ()
    newest: int = 0
    """Unix time of the newest message read, for a store that prunes its history."""

    @classmethod
    def load(cls, written: str | None) -> Self:
        try:
            return cls(*_FIELDS.validate_json(written or ""))
        except ValidationError:
            return cls()

    def dump(self) -> str:
        return json.dumps(astuple(self), separators=(",", ":"))


class RowStore(ABC, Generic[RowT]):
    """The queries on one snapshot. Times are Unix seconds."""

    @abstractmethod
    def last_rowid(self) -> int: ...

    @abstractmethod
    def between(self, after: int, through: int, since: float, limit: int) -> list[RowT]:
        """Return rows in order of arrival, without those known to be older than `since`."""

    @abstractmethod
    def watched(self, position: int) -> dict[str, RowT]:
        """Return the rows shortly before a position that may have changed in place, by their fingerprints."""

    @abstractmethod
    def anchors(self, position: int) -> Anchors: ...

    @abstractmethod
    def continues(self, cursor: RowCursor) -> bool:
        """Whether this is still the store in which that cursor was reached."""

    def batch(
        self,
        start: RowCursor,
        last_rowid: int,
        since: datetime,
        read: Callable[[RowT], Message | None],
        is_ready: Callable[[RowT], bool] = bool,
    ) -> Batch:
        """Read the next rows up to `last_rowid`: first those changed since they were read, then new ones.

        A new row that is not ready waits for the next visit, with all that follow it.
        """
        if not self.continues(start):
            start = RowCursor()
        last_rowid = min(last_rowid, self.last_rowid())
        known = set(start.watched)
        watched = self.watched(start.position)
        changed = [mark for mark in watched if mark not in known]
        new = self.between(start.position, last_rowid, since.timestamp(), BATCH_SIZE + 1)
        ready = list(takewhile(is_ready, new))
        waiting = [watched[mark] for mark in changed] + ready
        taken = len(ready[: max(BATCH_SIZE - len(changed), 0)])
        position = max(start.position, new[taken].rowid - 1 if taken < len(new) else last_rowid)
        if len(changed) > BATCH_SIZE:  # Moving on could take the rest of them out of sight.
            position = start.position
        if position != start.position:
            watched = self.watched(position)
        marks = tuple(sorted(watched.keys() - changed[BATCH_SIZE:]))
        reached = replace(start, position=position, anchors=self.anchors(position), watched=marks)
        messages, broken = [], []
        for row in waiting[:BATCH_SIZE]:
            try:
                if message := read(row):
                    messages.append(message)
            except UnreadableItemError as error:
                broken.append(SetAside(f"row {row.rowid}", str(error)))
        return Batch(cursor=reached.dump(), messages=messages, set_aside=broken, more=len(waiting) > BATCH_SIZE)


class RowTable(RowStore[RowT]):
    """A table whose rows have permanent names, and whose row ids are not used twice."""

    def __init__(self, db: sqlite3.Connection, table: str, name_column: str) -> None:
        self._db = db
        self._table = table
        self._name_column = name_column

    def first_rowid(self) -> int:
        return value(self._db, f"select min(rowid) from {self._table}") or 0

    def last_rowid(self) -> int:
        return value(self._db, f"select max(rowid) from {self._table}") or 0

    def highest_ever(self) -> int:
        if not columns(self._db, "sqlite_sequence"):
            return self.last_rowid()
        issued = value(self._db, "select seq from sqlite_sequence where name = ?", self._table)
        return max(issued or 0, self.last_rowid())

    def anchor(self, rowid: int) -> str | None:
        name = value(self._db, f"select {self._name_column} from {self._table} where rowid = ?", rowid)
        return None if name is None else digest(name)

    def anchors(self, position: int) -> Anchors:
        last_read = value(self._db, f"select max(rowid) from {self._table} where rowid <= ?", position)
        rowids = (self.first_rowid(), last_read) if last_read else ()
        return tuple((rowid, anchor) for rowid, anchor in zip(rowids, map(self.anchor, rowids), strict=True) if anchor)

    def continues(self, cursor: RowCursor) -> bool:
        # Rows get deleted, so one surviving anchor is proof enough.
        verdicts = [self.anchor(rowid) == anchor for rowid, anchor in cursor.anchors if self.anchor(rowid)]
        return bool(verdicts) and all(verdicts) and cursor.position <= self.highest_ever()


def editable_after(db: sqlite3.Connection, table: str, ts: str, position: int, step: int) -> int:
    """Return the row id after which messages could still be edited when `position` was read. The table is `m`."""

    def newest(through: int) -> float:
        sql = f"select max(cast({ts} as real)) from {table} m where m.rowid > ? and m.rowid <= ?"
        return value(db, sql, through - step, through) or 0

    since = newest(position) - _EDITABLE_SECONDS
    after = position - step
    while after > max(position - _MAX_WATCHED_ROWS, 0) and newest(after) >= since:
        after -= step
    return after


def read_store(path: Path, what: str, timeout: float, query: Callable[[sqlite3.Connection], T]) -> T:
    """Run `query` on one snapshot, over a connection of its own. It may run twice, so it must only read."""
    with opening(path, what):
        path = path.resolve()
        before = _stamp(path)
        # Opening a WAL database that nobody has open would leave -wal and -shm files behind. With no -wal file
        # "immutable" hides no row, and it is safe unless a writer comes meanwhile, which the stamp shows.
        if _is_closed_wal(path):
            with suppress(sqlite3.DatabaseError):
                result = _run(f"{path.as_uri()}?immutable=1", timeout, query)
                if _stamp(path) == before:
                    return result
        try:
            return _run(f"{path.as_uri()}?mode=ro", timeout, query)
        except sqlite3.DatabaseError as error:
            raise _explain(error, path, what) from None


@contextmanager
def opening(path: Path, what: str) -> Iterator[None]:
    """Word errors as `reading` does, with the exact fix for a store that macOS guards."""
    with reading(path, what):
        try:
            yield
        except PermissionError:
            raise _refused(path) from None


def columns(db: sqlite3.Connection, table: str, required: Sequence[str] = ()) -> set[str]:
    """Return a table's columns in lower case, if it exists. Without the required ones, this is some other database."""
    present = {name for (name,) in db.execute("select lower(name) from pragma_table_info(?)", (table,))}
    if missing := [name for name in required if name not in present]:
        raise sqlite3.DatabaseError(f"it has no {table} table with {', '.join(missing)}")
    return present


def value(db: sqlite3.Connection, sql: str, *values: object) -> Any:
    """Return the first value of the first row, or None."""
    row = db.execute(sql, values).fetchone()
    return row[0] if row else None


def as_text(expression: str) -> str:
    """Return SQL for a string, whatever the column holds."""
    return f"coalesce(cast({expression} as text), '')"


def has_id(db: sqlite3.Connection, name_column: str) -> str:
    """Return a condition that takes a message's id. That may be a hash of the name, so it visits every row."""
    db.create_function("safe_id", 1, lambda name: safe_id(name.decode(errors="replace")) if name else None)
    return f"safe_id(cast({name_column} as blob)) = ?"


def _run(uri: str, timeout: float, query: Callable[[sqlite3.Connection], T]) -> T:
    with closing(sqlite3.connect(uri, uri=True, timeout=min(timeout, _BUSY_SECONDS), isolation_level=None)) as db:
        db.row_factory = sqlite3.Row
        # By default one bad byte fails the whole query, with the text in the error.
        db.text_factory = lambda raw: raw.decode(errors="replace")
        db.execute("begin")
        return query(db)


def _stamp(path: Path) -> tuple[int, int, int]:
    stat = path.stat()
    return stat.st_ino, stat.st_size, stat.st_mtime_ns


def _is_closed_wal(path: Path) -> bool:
    if Path(f"{path}-wal").exists():
        return False
    with path.open("rb") as file:
        return file.read(20)[18:] == b"\2\2"


def _refused(path: Path) -> SourceError:
    fix = f"{full_access_fix()} Elsewhere, give your user read access to its folder."
    return SourceError(Outcome.TOOL_ABSENT, f"Pulse is not allowed to open {path}", fix)


def _explain(error: sqlite3.DatabaseError, path: Path, what: str) -> SourceError:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code in (sqlite3.SQLITE_AUTH, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM):
        return _refused(path)
    if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
        fix = "If this lasts, restart the program that fills it."
        return SourceError(Outcome.PROVIDER_FAILED, f"another program keeps {path} locked", fix)
    fix = "Check the source's path, and that the program that fills it still works."
    return SourceError(Outcome.PROVIDER_FAILED, f"{path} is not a readable {what} ({error})", fix)
