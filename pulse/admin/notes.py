"""Migrates or grooms the notes of a vault. One that cannot be read is named, and the others go on."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from functools import partial

from canon.errors import BadInputError
from canon.kinds import Kind, entity_labels, field_text, file_stem
from canon.markdown.document import Document
from canon.markdown.note import DATE, Note, first_day
from canon.records import Record
from canon.store import Canon
from canon.tasks import Scope, Task
from canon.text import escape, slug
from pulse.home import Home
from pulse.notes.groom import Surroundings, groomed
from pulse.notes.index import known_from
from pulse.notes.lint import matches, require_match
from pulse.notes.loops import Loop
from pulse.notes.migrate import migrated
from pulse.notes.provenance import Clue, Finder, placeholders
from pulse.notes.shape import Mended, Repair, read_note
from pulse.tasks.service import edit_task, log_line, revised

AUTHOR = "pulse notes"
_MARKED = re.compile(r"\[result\]|result ?[:—–]", re.IGNORECASE)
_RUN = re.compile(r"\brun #?\d+|\b\d\d?:\d\d\b", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class UpkeepResult:
    path: str
    before: str = ""
    after: str = ""
    repairs: list[Repair] = field(default_factory=list)
    problem: str | None = None
    """Why it is left alone, as a clause."""


def unreadable_notes(canon: Canon) -> Iterator[tuple[str, str]]:
    """The path of each, and why. Canon takes for plain prose what may be an entity note with broken frontmatter."""
    for record in canon.index.present():
        try:
            if record.problem:
                yield record.path, record.problem
            elif record.kind is Kind.NOTE and "types" not in record.fields:
                read_note(canon.records.text(record))
        except BadInputError as error:
            yield record.path, str(error)


class Upkeep:
    def __init__(self, home: Home, canon: Canon, glob: str | None, *, apply: bool) -> None:
        self.home, self.canon, self.glob, self.apply = home, canon, glob, apply
        self.warnings: list[str] = []
        self._unreadable = canon.sync().unreadable | dict(unreadable_notes(canon))
        require_match(glob, [*self._unreadable, *canon.index.paths()])
        self._entities = canon.index.entities(home.config.notes.types)
        self._chosen = [one for one in self._entities if matches(one.path, glob) and not one.problem]

    def migrate(self) -> Iterator[UpkeepResult]:
        yield from self._problems()
        for record in self._chosen:
            yield self._mend(record, migrated, "migrated")

    def groom(self) -> Iterator[UpkeepResult]:
        yield from self._problems()
        today, known = self.home.today(), known_from(record.fields["names"] for record in self._entities)
        finder = Finder(self.home, {clue for record in self._chosen for clue in self._clues(record)})
        self.warnings += finder.problems
        for record in self._chosen:
            around = Surroundings(record.path, today, known, loops=list(self._open_tasks(record)))
            yield self._groom(record, around, finder)
        for task, newest in repeated_results(self.canon):
            if matches(task.record.path, self.glob):
                yield self._mend(
                    task.record, partial(superseded, newest, self.home.local_now()), "superseded by a later run"
                )

    def _groom(self, record: Record, around: Surroundings, finder: Finder) -> UpkeepResult:
        name = file_stem(record.path)
        around = replace(around, upgrade=lambda source, day: finder.only_match(Clue.of(source, day, name)))
        return self._mend(record, lambda text: groomed(text, around), "groomed")

    def _problems(self) -> Iterator[UpkeepResult]:
        return (UpkeepResult(path, problem=why) for path, why in self._unreadable.items() if matches(path, self.glob))

    def _clues(self, record: Record) -> Iterator[Clue]:
        for _, source, day in placeholders(Note(self.canon.records.text(record))):
            if clue := Clue.of(source, day, file_stem(record.path)):
                yield clue

    def _open_tasks(self, record: Record) -> Iterator[Loop]:
        for name in record.fields["names"]:
            for task in self.canon.tasks.open_with(name):
                if task.status == "someday":
                    continue
                seen = self.canon.evidence.cited_by(task.record.number)
                day = first_day(seen[-1].at) if seen else None
                yield Loop(escape(task.title), task.evidence[-1:] or (f"obsidian://{task.record.path[:-3]}",), day)

    def _mend(self, record: Record, mend: Callable[[str], Mended], why: str) -> UpkeepResult:
        outcomes = []

        def decide(document: Document) -> Document:
            mended = mend(document.text)
            outcomes.append(UpkeepResult(record.path, document.text, mended.text, mended.repairs))
            return mended.note.document

        try:
            decide(Document(self.canon.records.text(record)))
            if self.apply and outcomes[0].repairs:
                edit_task(self.canon, record, decide, author=AUTHOR, why=why)
        except BadInputError as error:
            return UpkeepResult(record.path, problem=str(error))
        return outcomes[-1]


def repeated_results(canon: Canon) -> Iterator[tuple[Task, Task]]:
    """Each obsolete one, with the newest. Runs differ at most in a date, time or run number in their titles."""
    runs: dict[tuple[str, str | None], list[tuple[date, Task]]] = defaultdict(list)
    for task in canon.tasks.every(Scope.OPEN):
        if task.record.problem or task.record.missing_since:
            continue
        fields = Document(canon.records.text(task.record)).fields
        if _MARKED.match(task.title) or "result" in (*entity_labels(fields), field_text(fields.get("kind")).casefold()):
            job = slug(_RUN.sub("", DATE.sub("", _MARKED.sub("", task.title))), 1000)
            made = f"{task.title} {field_text(fields.get('created'))} {canon.history.of(task.record.number)[0].at}"
            runs[job, task.person].append((first_day(made) or date.min, task))
    for same in runs.values():
        *older, newest = (task for _, task in sorted(same, key=lambda run: run[0]))
        yield from ((task, newest) for task in older)


def superseded(newest: Task, now: datetime, text: str) -> Mended:
    link = f"[[{file_stem(newest.record.path)}]]"
    log = log_line(now, "Superseded by the result of a later run", link)
    document = revised(Document(text), {"status": "superseded", "superseded_by": link}, log=log)
    return Mended(Note(document.text), [Repair("duplicate-result", f"{link} is the result of a later run.")])
