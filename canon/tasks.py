"""Finds Tasks through the index, without reading their files."""

import json
from collections.abc import Iterable, Sequence
from datetime import date, datetime, timedelta
from enum import StrEnum
from typing import NamedTuple

from canon.database import Queries
from canon.dates import stamp
from canon.errors import NotFoundError
from canon.index import quoted
from canon.kinds import Kind, TaskFields
from canon.records import Record, Records

_COMMON_TITLES = 60
_NOT_AMONG = "record not in (select value from json_each(?))"
_ANY_ACTOR = "next_actor in ('owner', 'other', 'agent')"  # Naming them all lets the index find the dates.
_CHANGED_SINCE = {
    "done": "closed >= ? and +status = 'done'",
    "dropped": "closed >= ? and +status != 'done'",
    "new": "born >= ? and +open",
}


class Scope(StrEnum):
    """Which Tasks a query is about. Each value is its condition."""

    ALL = "true"
    OPEN = "open = 1"
    CLOSED = "open = 0"
    DONE = "status = 'done'"
    OPEN_OR_DONE = "(open or status = 'done')"
    ACTIVE = "open = 1 and next_actor = 'owner' and status in ('todo', 'doing')"
    """The next move is the owner's."""
    UNDATED = "open = 1 and next_actor = 'owner' and due is null and +status in ('todo', 'doing')"
    """Those that are active and have no date."""
    WAITING = "open = 1 and status != 'someday' and (next_actor != 'owner' or status = 'waiting')"
    UNDERWAY = "status = 'doing' and +next_actor = 'owner'"
    WITH_REMINDER = "open and remind_at is not null"
    FOR_NOBODY = "open and person is null"


_START_CHARS = 3
_DUE_WITHIN = f"{Scope.ACTIVE} and due >= ? and due < ?"


class TaskRow(NamedTuple):
    """What the index alone knows of a Task."""

    record: int
    id: str
    stem: str
    title: str
    created: str | None
    closed: str | None
    """Both times are unknown for what happened before Pulse found the Task in the vault."""
    position: int | None
    """In the Portfolio."""


class DatedRow(NamedTuple):
    """A Task that has a date, without its record."""

    record: int
    id: str
    due: str
    is_active: bool
    cited: int
    """How many messages it cites."""


class Task(TaskFields):
    """A Task's fields as its last sound revision has them, with its record."""

    id: str
    title: str
    record: Record

    @classmethod
    def of(cls, record: Record) -> "Task":
        # The fields were validated when they were indexed.
        fields = {name: tuple(value) if isinstance(value, list) else value for name, value in record.fields.items()}
        return cls.model_construct(None, **fields, id=record.id, title=record.title, record=record)


class Tasks(Queries):
    """The named queries that return Tasks. A `limit` of -1 is none."""

    def named(self, task_id: str) -> Task | None:
        return next(iter(self._where("id = ?", task_id)), None)

    def numbered(self, record: int) -> Task | None:
        return next(iter(self._where("record = ?", record)), None)

    def in_file(self, stem: str) -> list[Task]:
        """Return the Tasks whose file has this name, as a wikilink gives it."""
        return self._where("stem = ?", stem)

    def named_in_any_case(self, name: str) -> Task | None:
        return next(iter(self._where("id = ?1 collate nocase or stem = ?1 collate nocase", name, limit=1)), None)

    def every(self, scope: Scope = Scope.ALL, limit: int = -1, *, offset: int = 0) -> list[Task]:
        """Return Tasks in the order in which they came."""
        return self._where(scope, limit=limit, offset=offset)

    def by_position(self, scope: Scope) -> list[Task]:
        """Return Tasks in the Portfolio's order. One that it does not list comes last, but first of those underway."""
        unlisted = "first" if scope is Scope.UNDERWAY else "last"
        return self._where(scope, order=f"position nulls {unlisted}, record")

    def in_portfolio(self, scope: Scope, limit: int = -1, *, without: Sequence[int] = ()) -> list[Task]:
        condition = f"{scope} and position is not null and {_NOT_AMONG}"
        return self._where(condition, json.dumps(without), order="position", limit=limit)

    def outside_portfolio(self, scope: Scope, limit: int = -1, *, without: Sequence[int] = ()) -> list[Task]:
        condition = f"{scope} and position is null and {_NOT_AMONG}"
        return self._where(condition, json.dumps(without), order="position, record", limit=limit)

    def due_on(self, day: date, limit: int) -> list[Task]:
        """Return the active Tasks that are due on a day: those with an hour first, then by the Portfolio."""
        order = "length(due) = 10, due, position nulls last, record"
        return self._where(_DUE_WITHIN, str(day), str(day + timedelta(days=1)), order=order, limit=limit)

    def snoozed_due_on(self, day: date) -> list[Task]:
        condition = "open = 1 and next_actor = 'owner' and +status = 'someday' and due >= ? and due < ?"
        return self._where(condition, str(day), str(day + timedelta(days=1)), order="due", limit=3)

    def count_due_on(self, day: date) -> int:
        return self._count(_DUE_WITHIN, str(day), str(day + timedelta(days=1)))

    def due_between(self, first: date, last: date | None, limit: int) -> list[Task]:
        """Return the active Tasks that are due from one day through another, nearest first."""
        end = last + timedelta(days=1) if last else date.max
        return self._where(_DUE_WITHIN, str(first), str(end), order="due, position", limit=limit)

    def due_in(self, scope: Scope, first: date, last: date, limit: int) -> tuple[int, list[Task]]:
        """Return how many open Tasks of a scope are due from one day through another, and the nearest of them."""
        condition = f"{scope} and {_ANY_ACTOR} and due >= ? and due < ?"
        span = str(first), str(last + timedelta(days=1))
        return self._count(condition, *span), self._where(condition, *span, order="due, position", limit=limit)

    def overdue(
        self, today: date, limit: int, *, oldest_first: bool = False, without: Sequence[int] = ()
    ) -> list[Task]:
        order = "due, position" if oldest_first else "due desc, position"
        condition = f"{Scope.ACTIVE} and due < ? and {_NOT_AMONG}"
        return self._where(condition, str(today), json.dumps(without), order=order, limit=limit)

    def late_rows(self, last: date) -> list[DatedRow]:
        """Return the active and waiting Tasks that were due by a day, the latest first."""
        condition = f"open = 1 and {_ANY_ACTOR} and due < ? and +status != 'someday' order by due desc, record"
        return self._dated_rows(condition, str(last + timedelta(days=1)))

    def dated_rows(self, closed_since: datetime) -> list[DatedRow]:
        """Return the Tasks with a date that are open, or were closed since a moment."""
        return self._dated_rows("(open = 1 or closed >= ?) and due is not null", stamp(closed_since))

    def undated_born(self, after: datetime, through: datetime | None, limit: int) -> list[Task]:
        """Return the active Tasks without a date that were made between two moments, as they came."""
        condition = "born > ? and born <= ? and +open and +next_actor = 'owner' and +due is null and +status in (?, ?)"
        span = stamp(after), stamp(through) if through else "~"
        return self._where(condition, *span, "todo", "doing", order="born, record", limit=limit)

    def undated(self, limit: int) -> list[Task]:
        """Return the active Tasks without a date: those under way, then by the Portfolio."""
        order = "status != 'doing', position is null, position, record"
        return self._where(Scope.UNDATED, order=order, limit=limit)

    def waiting(self, limit: int, *, without: Sequence[int] = ()) -> list[Task]:
        condition = f"{Scope.WAITING} and {_NOT_AMONG}"
        return self._where(condition, json.dumps(without), order="due is null, due, position", limit=limit)

    def reminders(self, first: date = date.min, before: date = date.max, limit: int = -1) -> list[Task]:
        """Return the open Tasks with a reminder between two days, by its date as it was typed, in whatever offset."""
        condition = "open and remind_at >= ? and remind_at < ?"
        return self._where(condition, str(first), str(before), order="remind_at, id", limit=limit)

    def closed_since(self, moment: datetime, status: str, limit: int = -1, *, newest_first: bool = False) -> list[Task]:
        order = "closed desc, id" if newest_first else "closed, id"
        return self._where("closed >= ? and +status = ?", stamp(moment), status, order=order, limit=limit)

    def done_between(self, start: datetime, end: datetime, limit: int) -> tuple[int, list[Task]]:
        """Return how many Tasks were done between two moments, both included, and the latest of them."""
        condition, span = "closed between ? and ? and +status = 'done'", (stamp(start), stamp(end))
        return self._count(condition, *span), self._where(condition, *span, order="closed desc, id", limit=limit)

    def created_since(self, moment: datetime, limit: int) -> list[Task]:
        return self._where("born >= ? and +open", stamp(moment), order="born, record", limit=limit)

    def open_with(self, name: str, other_name: str | None = None, limit: int = -1) -> list[Task]:
        """Return the open Tasks for a person, by either of two names, nearest date first."""
        condition = "person in (?, ?) and +open"
        return self._where(condition, name, other_name, order="due is null, due, record", limit=limit)

    def open_for(self, names: Sequence[str] | None, limit: int) -> tuple[int, list[Task]]:
        """Return how many open Tasks are for these people, or with None for anyone, and the nearest of them."""
        condition, parameters = "open = 1 and +person is not null", []
        if names is not None:
            condition, parameters = "person in (select value from json_each(?)) and +open", [json.dumps(names)]
        found = self._where(condition, *parameters, order="due is null, due, record", limit=limit)
        return self._count(condition, *parameters), found

    def open_with_first_name(self, name: str, limit: int) -> list[Task]:
        """Return the open Tasks for anyone who is called this, with or without a surname, newest first."""
        condition = "(person = ?1 or person between ?1 || ' ' and ?1 || '!') and +open"
        return self._where(condition, name, order="record desc", limit=limit)

    def page(
        self, scope: Scope, status: str | None, person: str | None, limit: int, offset: int
    ) -> tuple[int, list[Task]]:
        """Return how many Tasks fit, and some of them, nearest date first. A status takes the place of the scope."""
        condition = f"iif(?1 is null, {scope}, status = ?1) and (?2 is null or instr(lower(person), lower(?2)))"
        order = "due is null, due, position, record"
        found = self._where(condition, status, person, order=order, limit=limit, offset=offset)
        return self._count(condition, status, person), found

    def people(self) -> list[str]:
        return self.db.column("select distinct person from tasks where person is not null")

    def rows(self, scope: Scope, person: str | None = None) -> list[TaskRow]:
        """Return a row for each Task, which costs far less than the Task itself."""
        return self._rows(f"person = ? and {scope}", person) if person else self._rows(scope)

    def row(self, record: Record) -> TaskRow | None:
        return next(iter(self._rows("record = ?", record.number)), None)

    def count(self, scope: Scope) -> int:
        return self._count(scope)

    def count_overdue(self, today: date) -> int:
        return self._count(f"{Scope.ACTIVE} and due < ?", str(today))

    def count_changes(self, since: datetime) -> dict[str, int]:
        """Count the Tasks that are done, dropped and new since a moment."""
        return {name: self._count(condition, stamp(since)) for name, condition in _CHANGED_SINCE.items()}

    def citing(self, evidence_key: str) -> list[Task]:
        condition = "record in (select record from links where relation = 'evidence' and target = ?)"
        return self._where(condition, evidence_key)

    def with_title_like(
        self, words: Iterable[str], scope: Scope = Scope.ALL, limit: int = 20, *, two_of: Iterable[str] = ()
    ) -> list[Task]:
        """Return the Tasks whose titles share most with these words, best first.

        Titles without `two_of` some of the words may be left out. That spares ranking every "Send Ana ...".
        """
        any_word = " OR ".join(map(quoted, sorted(words))) or '""'
        needed = sorted(set(map(quoted, two_of)))
        if len(needed) > 1 and (common := next(filter(self._is_common, needed), None)):
            needed.remove(common)
            any_word = f"({' OR '.join(needed)}) AND ({any_word})"
        query = f"""select record from search join tasks on record = search.rowid
                    where search.title match ? and {scope} order by rank limit ?"""
        return self._load(self.db.column(query, any_word, limit))

    def with_title_starts(self, words: Iterable[str], scope: Scope, limit: int) -> list[Task]:
        """Return the newest Tasks whose titles have a word that starts as one of these does, as a misspelt one may."""
        starts = " OR ".join(f"{quoted(word[:_START_CHARS])}*" for word in sorted(words) if len(word) > _START_CHARS)
        condition = f"record in (select rowid from search where title match ?) and +{scope}"
        return self._where(condition, starts or '""', order="record desc", limit=limit)

    def most_present(self, limit: int) -> list[Task]:
        """Return open Tasks that the owner has in mind: half by the Portfolio, and the rest the newest."""
        first = self.in_portfolio(Scope.OPEN, limit // 2)
        newest = self._where("+open", order="record desc", limit=limit)
        return list({task.id: task for task in first + newest}.values())[:limit]

    def wait_titles(self) -> list[tuple[int, str, str | None]]:
        """Return the record, title and first person of each open wait, which costs far less than the records."""
        query = """select number, title, json_extract(fields, '$.people[0]') from links cross join records
                   on number = record where relation = 'wait' and missing_since is null"""
        return list(map(tuple, self.db.rows(query)))

    def resolve(self, typed: str) -> Task:
        """Return the Task with this id, file name or path, or the only one whose id holds these words."""
        if resident := Records(self.db).named(Kind.RESIDENT, typed):
            return Task.of(resident)
        part = "-".join(typed.lower().split())
        found = (
            self._where("id = ?", typed)
            or self.in_file(typed)
            or self._where("record in (select number from records where path = ?)", typed)
        )
        if not found:
            self._refuse_if_broken(typed)
            holding = "instr(lower(id), ?)"
            found = self._where(f"open and {holding}", part, limit=6) or self._where(holding, part, limit=6)
        if not found or not part:
            raise NotFoundError(f"There is no Task {typed!r}. `pulse task list --all` shows their ids.")
        if len(found) > 1:
            raise NotFoundError(f"{typed!r} fits several Tasks. Name one: {', '.join(task.id for task in found)}.")
        return found[0]

    def _is_common(self, phrase: str) -> bool:
        return self.db.exists("select 1 from search where title match ? limit 1 offset ?", phrase, _COMMON_TITLES)

    def _refuse_if_broken(self, typed: str) -> None:
        """Raise if a broken file has that very name: it is what was meant, and not some Task whose id holds it."""
        record = Records(self.db).at(f"tasks/{typed}.md")
        if record and record.problem and not record.missing_since:
            raise NotFoundError(f"{record.path} is no Task yet, because {record.problem}. Mend the file first.")

    def _where(
        self, condition: str, *parameters: object, order: str = "record", limit: int = -1, offset: int = 0
    ) -> list[Task]:
        query = f"select record from tasks where {condition} order by {order} limit ? offset ?"
        return self._load(self.db.column(query, *parameters, limit, offset))

    def _load(self, numbers: list[int]) -> list[Task]:
        records = Records(self.db)
        return [Task.of(records.numbered(number)) for number in numbers]

    def _rows(self, condition: str, *parameters: object) -> list[TaskRow]:
        query = """select record, tasks.id, stem, title, born, closed, position
                   from tasks cross join records on number = record"""
        return [TaskRow(*row) for row in self.db.rows(f"{query} where {condition}", *parameters)]

    def _dated_rows(self, condition: str, *parameters: object) -> list[DatedRow]:
        cited = "select count(*) from links where links.record = tasks.record and relation = 'source'"
        query = f"select record, id, due, {Scope.ACTIVE}, ({cited}) from tasks where {condition}"
        return list(map(DatedRow._make, self.db.rows(query, *parameters)))

    def _count(self, condition: str, *parameters: object) -> int:
        return int(self.db.value(f"select count(*) from tasks where {condition}", *parameters))
