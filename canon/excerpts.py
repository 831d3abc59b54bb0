"""Cuts a record into whole claims, each with its source and date."""

import datetime
from collections.abc import Iterator
from typing import NamedTuple

from canon.dates import first_day
from canon.kinds import OBLIGATION_KINDS
from canon.markdown.note import ENTRY_KEYS, Bullet, LogEntry, Note
from canon.markdown.scanner import BlockKind, split_lines
from canon.markdown.self_sources import NoteLocation
from canon.records import Record
from canon.text import one_line, unescape


class Excerpt(NamedTuple):
    text: str
    line: int
    sources: tuple[str, ...] = ()
    day: datetime.date | None = None
    score: float | None = None
    also: str = ""
    """More words by which it is found."""
    key: str = ""
    """Of a fact in State."""
    sums_up: bool = False
    """Made from the fields of a Task or a WorkThread."""
    marks: str = ""
    """What is written beside its sources, such as who asserted it."""


def excerpts_of(record: Record, text: str, location: NoteLocation | None = None) -> list[Excerpt]:
    """Cut a record into claims. What sums it up comes first."""
    note = Note(text, location or NoteLocation(record.path))
    entries = [entry for entry in note.entries if entry.summary]
    fields = [item for entry in entries for item in entry.items.values() if item.key in ENTRY_KEYS]
    covered = {number for bullet in (*fields, *note.bullets) for number in range(bullet.start, bullet.end)}
    covered |= {entry.start for entry in entries}
    covered |= {section.start for section in note.sections if section.name in ("state", "log")}
    claims = [_of_task(record, note)] if record.kind in OBLIGATION_KINDS else []
    return [*claims, *map(of_fact, note.bullets), *map(of_entry, entries), *_paragraphs(note, covered)]


def of_fact(fact: Bullet) -> Excerpt:
    said, marks = _plain(f"{fact.label}: {fact.value}"), " ".join(fact.citations)
    return Excerpt(said, fact.start + 1, fact.sources, fact.day, fact.score, key=fact.key, marks=marks)


def _of_task(record: Record, note: Note) -> Excerpt:
    fields = record.fields
    details = [f"{word} {fields[name]}" for word, name in (("for", "person"), ("due", "due")) if fields.get(name)]
    text = f"{record.title} ({', '.join([fields.get('status', 'todo'), *details])})"
    if summary := fields.get("summary"):
        text += f": {summary}"
    title = note.document.title_heading()
    day = None if record.problem else first_day(str(note.document.fields.get("created")))
    sources = tuple(fields.get("evidence", ())[:1])
    line = title.lines.start + 1 if title else 1
    return Excerpt(text, line, sources, day, also=fields.get("next_action", ""), sums_up=True)


def of_entry(entry: LogEntry) -> Excerpt:
    title, summary = _plain(entry.title), _plain(entry.summary)
    score = max((score for score, _ in entry.scores.values() if score is not None), default=None)
    text = summary if title.casefold() in summary.casefold() else f"{title}: {summary}"
    also = " ".join([*entry.mentions, *entry.sources])
    return Excerpt(text, entry.start + 1, entry.sources, entry.day, score, also, marks=entry.field("asserted_by"))


def _paragraphs(note: Note, covered: set[int]) -> Iterator[Excerpt]:
    """Yield each wrapped paragraph or list item as one claim. In a Log entry it has that entry's source and date."""
    paragraphs: dict[int, list[str]] = {}
    start = None
    for block in note.document.blocks:
        if block.marker or block.text.startswith("|"):
            start = None
        for number, line in enumerate(split_lines(block.after_marker(comments=True)), block.lines.start):
            if number in covered or block.level == 1 or block.kind is BlockKind.FRONTMATTER or not line.strip():
                start = None
            else:
                start = number if start is None else start
                paragraphs.setdefault(start, []).append(line.strip())
        if block.level or block.kind is BlockKind.BLANK:
            start = None
    entry_of = {number: entry for entry in note.entries for number in range(entry.start, entry.end)}
    for start, lines in paragraphs.items():
        claim, entry = Bullet.of(" ".join(lines)), entry_of.get(start)
        text = _plain(claim.value if claim.sources else claim.text)
        if entry:
            sources, day = claim.sources or entry.sources, entry.day
        else:
            sources, day = claim.sources, first_day(claim.value) if claim.sources else None
        yield Excerpt(text, start + 1, sources, claim.day or day, claim.score, marks=" ".join(claim.citations))


def _plain(markdown: str) -> str:
    return unescape(one_line(markdown))
