"""Migrates or grooms the notes of a vault. One that cannot be read is named, and the others go on."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cache, partial

from canon.dates import DATE, first_day
from canon.errors import BadInputError
from canon.kinds import Kind, entity_labels, field_text, file_stem
from canon.markdown.document import Document
from canon.markdown.note import Note
from canon.markdown.self_sources import NoteLocation, by_name
from canon.records import Record
from canon.store import Canon
from canon.tasks import Scope, Task
from canon.text import escape, slug
from pulse.home import Home
from pulse.notes.groom import GroomContext, groomed
from pulse.notes.index import KnownNames, known_from
from pulse.notes.lint import matches_glob, require_match
from pulse.notes.loops import OpenLoop
from pulse.notes.migrate import migrated
from pulse.notes.provenance import Clue, MessageFinder, placeholders
from pulse.notes.shape import Repair, RepairedNote, read_note
from pulse.tasks.service import edit_task, log_line, revised

_AUTHOR = "pulse notes"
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
    """Yield the path of each note that does not parse, and why."""
    for record in canon.index.present():
        try:
            if record.problem:
                yield record.path, record.problem
            elif record.kind is Kind.NOTE and "types" not in record.fields:
                # Canon takes for plain prose what may be an entity note with broken frontmatter.
                read_note(canon.records.text(record))
        except BadInputError as error:
            yield record.path, str(error)


class Upkeep:
    """One pass over the entity notes whose paths fit a glob. Without `apply` it writes nothing."""

    def __init__(self, home: Home, canon: Canon, glob: str | None, *, apply: bool) -> None:
        self.home, self.canon, self.glob, self.apply = home, canon, glob, apply
        self.warnings: list[str] = []
        unreadable = canon.sync().unreadable | dict(unreadable_notes(canon))
        require_match(glob, [*unreadable, *canon.index.paths()])
        self._left_alone = [
            UpkeepResult(path, problem=why) for path, why in unreadable.items() if matches_glob(path, glob)
        ]
        self._entities = canon.index.entities(home.config.notes.types)
        self._chosen = [record for record in self._entities if matches_glob(record.path, glob) and not record.problem]
        self._paths_named = by_name(canon.index.paths())

    def migrate(self) -> Iterator[UpkeepResult]:
        yield from self._left_alone
        for record in self._chosen:
            location = NoteLocation(record.path, self._paths_named)
            yield self._mend(record, partial(migrated, location=location), "migrated")

    def groom(self) -> Iterator[UpkeepResult]:
        yield from self._left_alone
        known = known_from(record.fields["names"] for record in self._entities)
        finder = MessageFinder(self.home, {clue for record in self._chosen for clue in self._clues(record)})
        self.warnings += [f"Some placeholders were not looked up. {problem}" for problem in finder.problems]
        for record in self._chosen:
            yield self._groom(record, known, finder)
        for task, newest in _obsolete_results(self.canon):
            if matches_glob(task.record.path, self.glob):
                supersede = partial(_superseded, newest, self.home.local_now())
                yield self._mend(task.record, supersede, "superseded by a later run")

    def _groom(self, record: Record, known: KnownNames, finder: MessageFinder) -> UpkeepResult:
        def upgrade(source: str, day: date | None) -> str | None:
            return finder.only_match(Clue.of(source, day, file_stem(record.path)))

        around = GroomContext(
            record.path,
            self.home.today(),
            known,
            upgrade=upgrade,
            loops=list(self._loops(record)),
            shows_meeting_held=cache(self._shows_meeting_held),
            paths_named=self._paths_named,
        )
        return self._mend(record, lambda text: groomed(text, around), "groomed")

    def _shows_meeting_held(self, sentence: str) -> bool:
        from adapters.models import ModelError
        from pulse.judge.embedded.memory import Meaning, shared_memory

        try:
            return shared_memory().read(sentence).means(Meaning.MET)
        except ModelError as error:
            if (warning := f"Past meetings were left as planned. {error}") not in self.warnings:
                self.warnings.append(warning)
            return False

    def _clues(self, record: Record) -> Iterator[Clue]:
        for _, source, day in placeholders(Note(self.canon.records.text(record))):
            if clue := Clue.of(source, day, file_stem(record.path)):
                yield clue

    def _loops(self, record: Record) -> Iterator[OpenLoop]:
        """Yield an open loop for each open Task with the person whom a note is about."""
        for name in record.fields["names"]:
            for task in self.canon.tasks.open_with(name):
                if task.status == "someday":
                    continue
                cited = self.canon.ledger.cited_by(task.record.number)
                day = first_day(cited[-1].at) if cited else None
                yield OpenLoop(escape(task.title), task.evidence[-1:] or (f"obsidian://{task.record.path[:-3]}",), day)

    def _mend(self, record: Record, mend: Callable[[str], RepairedNote], why: str) -> UpkeepResult:
        """Work out the repairs to a record, and with `apply` commit them from its file as it is then."""
        results = []

        def decide(document: Document) -> Document:
            mended = mend(document.text)
            results.append(UpkeepResult(record.path, document.text, mended.text, mended.repairs))
            return mended.note.document

        try:
            decide(Document(self.canon.records.text(record)))
            if self.apply and results[0].repairs:
                edit_task(self.canon, record, decide, author=_AUTHOR, why=why)
        except BadInputError as error:
            return UpkeepResult(record.path, problem=str(error))
        return results[-1]


def _obsolete_results(canon: Canon) -> Iterator[tuple[Task, Task]]:
    """Yield each Task that holds the result of an earlier run of a job, with the Task of the newest run."""
    runs: dict[tuple[str, str | None], list[tuple[date, Task]]] = defaultdict(list)
    for task in canon.tasks.every(Scope.OPEN):
        if task.record.problem or task.record.missing_since:
            continue
        fields = Document(canon.records.text(task.record)).fields
        if _MARKED.match(task.title) or "result" in (*entity_labels(fields), field_text(fields.get("kind")).casefold()):
            # Runs of one job differ at most in a date, time or run number in their titles.
            job = slug(_RUN.sub("", re.sub(DATE, "", _MARKED.sub("", task.title))), 1000)
            dated = f"{task.title} {field_text(fields.get('created'))} {canon.history.of(task.record.number)[0].at}"
            runs[job, task.person].append((first_day(dated) or date.min, task))
    for same in runs.values():
        *older, newest = (task for _, task in sorted(same, key=lambda run: run[0]))
        yield from ((task, newest) for task in older)


def _superseded(newest: Task, now: datetime, text: str) -> RepairedNote:
    link = f"[[{file_stem(newest.record.path)}]]"
    log = log_line(now, "Superseded by the result of a later run", link)
    document = revised(Document(text), {"status": "superseded", "superseded_by": link}, log=log)
    return RepairedNote(Note(document.text), [Repair("duplicate-result", f"{link} is the result of a later run.")])
