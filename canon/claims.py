"""Cuts a record into the pieces that can be quoted alone: a fact of State, a Log entry, a Task's line, a paragraph."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

from canon.kinds import Kind
from canon.note import Note
from canon.note_parts import ENTRY_KEYS, Bullet, LabelledItem, LogEntry
from canon.note_words import first_day
from canon.records import Record
from canon.text import one_line, unescape

_OPENS_A_BLOCK = re.compile(r"[ \t]*+(?:(?:[-*+]|\d{1,9}[.)]|#{1,6})[ \t]++|(?=\|))")


@dataclass(frozen=True, slots=True)
class Passage:
    text: str
    line: int
    sources: tuple[str, ...] = ()
    day: date | None = None
    score: float | None = None
    also: str = ""
    """More words by which it is found."""


def passages_in(record: Record, text: str) -> list[Passage]:
    """What sums up the record comes first."""
    note = Note(text)
    entries = [entry for entry in note.entries if entry.summary]
    told: list[Bullet | LabelledItem] = [
        item for one in entries for key, item in one.items.items() if key in ENTRY_KEYS
    ]
    covered = {number for part in (*told, *note.bullets) for number in range(part.start, part.end)}
    covered |= {entry.start for entry in entries} | {one.start for one in note.headings if one.level == 1}
    covered |= {section.start for section in note.sections if section.name in ("state", "log")}
    return [
        *([_of_task(record, note)] if record.kind in (Kind.TASK, Kind.WORK_THREAD) else []),
        *(_of_bullet(bullet) for bullet in note.bullets),
        *(_of_entry(entry) for entry in entries),
        *_paragraphs(note, covered),
    ]


def _of_task(record: Record, note: Note) -> Passage:
    fields = record.fields
    person, due, summary = (fields.get(name) for name in ("person", "due", "summary"))
    details = [fields.get("status", "todo"), person and f"for {person}", due and f"due {due}"]
    created = None if record.problem else note.document.fields.get("created")
    return Passage(
        f"{record.title} ({', '.join(filter(None, details))})" + (f": {summary}" if summary else ""),
        next((one.start + 1 for one in note.headings if one.level == 1), 1),
        tuple(fields.get("evidence", ())[:1]),
        first_day(str(created)),
        also=fields.get("next_action", ""),
    )


def _of_bullet(bullet: Bullet) -> Passage:
    return Passage(
        _plain(f"{bullet.label}: {bullet.value}"), bullet.start + 1, bullet.sources, bullet.day, bullet.score
    )


def _of_entry(entry: LogEntry) -> Passage:
    title, summary = _plain(entry.title), _plain(entry.summary)
    score = max((score for score, _ in entry.scores.values() if score is not None), default=None)
    text = summary if title.casefold() in summary.casefold() else f"{title}: {summary}"
    return Passage(text, entry.start + 1, entry.sources, entry.day, score, " ".join([*entry.mentions, *entry.sources]))


def _paragraphs(note: Note, covered: set[int]) -> Iterator[Passage]:
    """A wrapped paragraph or list item is one claim. Within a Log entry it has that entry's source and date."""
    entry_of = {number: entry for entry in note.entries for number in range(entry.start, entry.end)}
    blocks: dict[int, list[str]] = {}
    start = None
    for number in range(note.body_start, len(note.lines)):
        line = note.line(number)
        if number in covered or not line.strip():
            start = None
            continue
        opener = _OPENS_A_BLOCK.match(line)
        start = number if opener or start is None else start
        blocks.setdefault(start, []).append(line[opener.end() if opener else 0 :])
        start = None if opener and "#" in opener[0] else start
    for start, lines in blocks.items():
        cited, entry = Bullet.of(LabelledItem(start, start, "", " ".join(lines))), entry_of.get(start)
        sources = cited.sources or (entry.sources if entry else ())
        day = cited.day or (entry.day if entry else first_day(cited.value) if sources else None)
        yield Passage(_plain(cited.value if cited.sources else " ".join(lines)), start + 1, sources, day, cited.score)


def _plain(markdown: str) -> str:
    return unescape(one_line(markdown))
