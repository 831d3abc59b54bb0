"""Finds the result Tasks that a later run of the same job has made obsolete."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import date

from canon.document import Document
from canon.entities import entity_labels, field_text
from canon.kinds import file_stem
from canon.note import Note
from canon.note_words import DATE, first_day
from canon.store import Canon
from canon.tasks import Task
from canon.text import slug
from pulse.notes.repairs import Mended, Repair

_MARKED = re.compile(r"\[result\]|result ?[:—–]", re.IGNORECASE)
_RUN = re.compile(r"\brun #?\d+|\b\d\d?:\d\d\b", re.IGNORECASE)


def repeated_results(canon: Canon) -> Iterator[tuple[Task, Task]]:
    """Each obsolete one, with the newest. Runs differ at most in a date, time or run number in their titles."""
    runs: dict[tuple[str, str | None], list[tuple[date, Task]]] = defaultdict(list)
    for task in canon.tasks.where("open"):
        if task.record.problem or task.record.missing_since:
            continue
        fields = Document(canon.records.text(task.record)).fields
        if _MARKED.match(task.title) or "result" in (*entity_labels(fields), field_text(fields.get("kind")).casefold()):
            job = slug(_RUN.sub("", DATE.sub("", _MARKED.sub("", task.title))), 1000)
            made = f"{task.title} {field_text(fields.get('created'))} {canon.records.history(task.record)[0].at}"
            runs[job, task.person].append((first_day(made) or date.min, task))
    for same in runs.values():
        *older, newest = (task for _, task in sorted(same, key=lambda run: run[0]))
        yield from ((task, newest) for task in older)


def superseded(newest: Task, today: date, text: str) -> Mended:
    link = f"[[{file_stem(newest.record.path)}]]"
    document = Document(text).with_fields({"status": "superseded", "superseded_by": link})
    document = document.with_bullet("Log", f"{today} Superseded by {link}, the result of a later run.")
    return Mended(Note(document.text), [Repair("duplicate-result", f"{link} is the result of a later run.")])
