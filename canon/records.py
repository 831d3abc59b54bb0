"""Records and their revisions in the database, with the indexes that follow from their text."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

from canon.database import Database, Queries
from canon.errors import BadInputError
from canon.history import FOUND, History
from canon.kinds import TERMINAL, Description, Kind, as_list, describe, file_stem
from canon.markdown.abridged import LONG_NOTE_CHARS, Abridged
from canon.markdown.self_sources import NoteLocation, by_name

UNSEARCHED = (Kind.NOW, Kind.PORTFOLIO, Kind.RESIDENT)
# The Tasks whose position a change to the Portfolio can alter: the open ones, and closed ones that were or are listed.
_MAY_BE_LISTED = """record in (
    select record from tasks where open = 1 union all select record from tasks where open = 0 and position is not null
    union all select tasks.record from links cross join tasks on stem = target where relation = 'portfolio' and not open
)"""


@dataclass(frozen=True, slots=True)
class Record:
    """One file of the vault as the database knows it. Its `number` stays through every move and change of id."""

    number: int
    id: str
    kind: Kind
    path: str
    revision: int
    title: str
    fields: dict[str, Any]
    """What its last sound revision says."""
    problem: str | None
    """Why the current revision does not parse."""
    published: int
    """The revision that the file was last known to hold."""
    digest: str | None
    """The digest of the file's bytes at that time."""
    stat: int | None
    missing_since: str | None
    overlap: int | None
    """The revision at which the owner's edit won over one of Pulse's."""
    leaving: str | None = None
    """Where its file still is, between the commit of a move or removal and its publishing."""

    @classmethod
    def of(cls, row: sqlite3.Row) -> "Record":
        return cls(**{**row, "kind": Kind(row["kind"]), "fields": json.loads(row["fields"])})

    @property
    def is_open(self) -> bool:
        return self.fields.get("status") not in TERMINAL

    @property
    def people(self) -> list[str]:
        """Whom a Task is for, or who is in a WorkThread."""
        return as_list(self.fields.get("person") or self.fields.get("people"))

    @property
    def person(self) -> str | None:
        return next(iter(self.people), None)


def select_records(db: Database, condition: str, *parameters: object) -> list[Record]:
    """Run a query of the `records` table. Only canon calls this; the rest of Pulse uses named queries."""
    return [Record.of(row) for row in db.rows(f"select * from records where {condition}", *parameters)]


class Records(Queries):
    """Looks up single records, and writes their rows. Files are the business of `canon.store` and `canon.sync`."""

    _half_indexed: "set[int] | None" = None

    def numbered(self, number: int) -> Record:
        return select_records(self.db, "number = ?", number)[0]

    def if_numbered(self, number: int) -> Record | None:
        """Return a record, unless it has been forgotten since its number was read."""
        return next(iter(select_records(self.db, "number = ?", number)), None)

    def at(self, path: str) -> Record | None:
        """Return the record whose file is at this path, else the one whose file was."""
        found = select_records(self.db, "path = ? order by missing_since is not null, missing_since desc", path)
        return next(iter(found), None)

    def named(self, kind: Kind, record_id: str) -> Record | None:
        return next(iter(select_records(self.db, "kind = ? and id = ?", kind, record_id)), None)

    def linked(self, relation: str, target: str) -> list[Record]:
        """Return the records that the index lists under a value, such as the `source` that they cite."""
        condition = "number in (select record from links where relation = ? and target = ?)"
        return select_records(self.db, condition, relation, target)

    def unpublished(self) -> list[Record]:
        """Return the records whose files are behind their commits, those to be moved or removed first."""
        leaving = select_records(self.db, "leaving is not null")
        return leaving + select_records(self.db, "published < revision and +leaving is null")

    def text(self, record: Record, revision: int | None = None) -> str:
        """Return the text of a revision, by default the current one. It is empty if there is no such revision."""
        return History(self.db).text(record.number, record.revision if revision is None else revision)

    def location(self, path: str) -> NoteLocation:
        """Return what a `Note` at a path needs to tell a citation of itself from one of another note."""
        query = "select path from records where missing_since is null"
        named = cache(lambda: by_name(self.db.column(query)))  # Few notes ever ask.
        return NoteLocation(path, lambda name: named()(name))

    @contextmanager
    def indexing_logs_once(self) -> Iterator[None]:
        """Index a long note's Log at the end of a block in a transaction, however often the block writes the note."""
        self._half_indexed = set()
        try:
            yield
            self.finish_indexing()
        finally:
            self._half_indexed = None

    def finish_indexing(self) -> None:
        """Index the Logs that `indexing_logs_once` has left out so far."""
        while self._half_indexed:
            record = self.numbered(self._half_indexed.pop())
            if not record.problem and not record.missing_since:
                self._index(record, record.path, describe(record.path, self.text(record), record.kind, record.id), "")

    def index_entities_again(self) -> None:
        """Read every note with a type or tag afresh. Their revisions stay as they are."""
        typed = "number in (select record from links where relation = 'type') and problem is null"
        for record in select_records(self.db, typed):
            self._index(record, record.path, describe(record.path, self.text(record), record.kind, record.id), "")

    def describe(self, record: Record | None, path: str, text: str) -> Description:
        """Parse a text as a record's next revision. Raises BadInputError if it cannot be, or takes another's id."""
        if self._half_indexed is not None and record and record.kind is Kind.ENTITY and len(text) > LONG_NOTE_CHARS:
            self._half_indexed.add(record.number)
            text = Abridged(text).text
        description = describe(path, text, record.kind, record.id) if record else describe(path, text)
        if description.kind in (Kind.TASK, Kind.RESIDENT, Kind.WORK_THREAD):
            holder = self.named(description.kind, description.id)
            if holder and (record is None or holder.number != record.number):
                raise BadInputError(f"it has the id `{description.id}`, which belongs to {holder.path}")
        return description

    def append(
        self, record: Record | None, path: str, text: str, parsed: Description | str, *, author: str, why: str
    ) -> Record:
        """Add a revision. `parsed` is its description, or the problem that keeps it from having one."""
        created = record is None or (record.missing_since is not None and record.path == path)
        if record is None:
            blank = "insert into records (id, kind, path, revision, title, fields) values (?1, ?2, ?3, 0, ?1, '{}')"
            record = self.numbered(self.db.run(blank, file_stem(path), Kind.NOTE, path).lastrowid or 0)
        problem = parsed if isinstance(parsed, str) else None
        self.set(record, path=path, revision=record.revision + 1, problem=problem)
        if isinstance(parsed, Description):
            self._index(record, path, parsed, why)
        record = self.numbered(record.number)
        History(self.db).pack_newest(record.number, text)
        self.db.insert(
            """insert into revisions
               values (:number, :revision, :seq, :now, :author, :why, :path, :kind, :sound, :text, :created, false)""",
            {"number": record.number, "revision": record.revision, "path": path, "kind": record.kind, "text": text}
            | {"author": author, "why": why, "sound": not problem, "created": created},
        )
        return record

    def remove(self, record: Record, *, author: str, why: str) -> Record:
        """Add an empty revision, which takes the record out of every index. The earlier ones stay."""
        stem = file_stem(record.path)
        empty = Description(id=stem, kind=Kind.NOTE, title=stem, body="")
        record = self.append(record, record.path, "", empty, author=author, why=why)
        update = "update revisions set removed = 1 where record = ? and revision = ?"
        self.db.run(update, record.number, record.revision)
        self.db.run("delete from vectors where record = ?", record.number)
        self.set(record, published=record.revision, stat=None, missing_since=self.db.now)
        return self.numbered(record.number)

    def set(self, record: Record, **columns: object) -> None:
        """Update columns of a record's row. The `Record` itself is left as it was read."""
        assignments = ", ".join(f"{name} = ?" for name in columns)
        self.db.run(f"update records set {assignments} where number = ?", *columns.values(), record.number)

    def _index(self, record: Record, path: str, description: Description, why: str) -> None:
        number = record.number
        fields = json.dumps(description.fields)
        self.set(record, id=description.id, kind=description.kind, title=description.title, fields=fields)
        if record.revision:
            self.db.run("delete from links where record = ?", number)
            self.db.run("delete from search where rowid = ?", number)
        for relation, targets in description.links.items():
            links = [(number, relation, position, target) for position, target in enumerate(targets)]
            self.db.connection.executemany("insert into links values (?, ?, ?, ?)", links)
        if description.kind not in UNSEARCHED:
            searched = [description.fields.get(name, "") for name in ("person", "next_action", "summary")]
            body = "\n".join([description.body, *searched])
            self.db.run("insert into search (rowid, title, body) values (?, ?, ?)", number, description.title, body)
        if description.kind is Kind.TASK:
            self._index_task(number, path, description, why)
        elif record.kind is Kind.TASK:
            self.db.run("delete from tasks where record = ?", number)
        if Kind.PORTFOLIO in (description.kind, record.kind):
            self._index_positions(_MAY_BE_LISTED)

    def _index_task(self, number: int, path: str, task: Description, why: str) -> None:
        is_open = task.fields["status"] not in TERMINAL
        before = self.db.row("select open, born, closed from tasks where record = ?", number)
        # When a Task that was found in the vault was made or closed is unknown.
        times = {"born": None if why == FOUND else self.db.now, "closed": None}
        if before:
            times["born"] = before["born"]
            if not is_open:
                times["closed"] = self.db.now if before["open"] else before["closed"]
        fields = {"next_actor": "owner", "due": None, "remind_at": None, "person": None, **task.fields}
        self.db.insert(
            """insert or replace into tasks values (
                :record, :id, :stem, :status, :open, :next_actor, :due, :remind_at, :person, :born, :closed, null)""",
            {**fields, **times, "record": number, "id": task.id, "stem": file_stem(path), "open": is_open},
        )
        self._index_positions("record = ?", number)

    def _index_positions(self, condition: str, *parameters: object) -> None:
        """Give Tasks the position at which the Portfolio first lists them."""
        listed_at = "select min(position) from links where relation = 'portfolio' and target in (tasks.stem, tasks.id)"
        self.db.run(f"update tasks set position = ({listed_at}) where {condition}", *parameters)
