"""Full-text search over the vault. It answers with whole passages, so that no negation or source is cut off."""

import datetime
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import NamedTuple

from canon.database import Database
from canon.dates import first_day
from canon.errors import BadInputError
from canon.index import quoted
from canon.kinds import OBLIGATION_KINDS, Kind
from canon.markdown.links import WIKILINK
from canon.markdown.note import ENTRY_KEYS, Bullet, LogEntry, Note
from canon.markdown.scanner import BlockKind, split_lines
from canon.records import Record, Records
from canon.text import one_line, unescape

MAX_WORDS = 100
_LEAST_RECORDS = 200
"""The best matches are read, not only the first `limit`, because a score can lift a claim past the others."""
_FACTS_OF_A_NAME = 3
_SCRATCH = "create virtual table parts using fts5 (text, tokenize = 'porter unicode61 remove_diacritics 2')"
Weight = Callable[[float | None], float]


class _Excerpt(NamedTuple):
    text: str
    line: int
    sources: tuple[str, ...] = ()
    day: datetime.date | None = None
    score: float | None = None
    also: str = ""
    """More words by which it is found."""


@dataclass(frozen=True, slots=True)
class Hit:
    id: str
    path: str
    kind: str
    title: str
    text: str
    line: int
    source: str | None
    date: datetime.date | None
    score: float | None


def search(db: Database, text: str, limit: int = 20, weight: Weight = lambda _: 1) -> list[Hit]:
    """Find claims in the records that hold every word, in any form. No character is an operator.

    Claims rank by how many of the words they or their record's title hold, times the weight of their score.
    """
    words = [quoted(word) for word in dict.fromkeys(one_line(text).split())]
    if len(words) > MAX_WORDS:
        raise BadInputError(f"That is more than {MAX_WORDS} words. Search for a few of them.")
    rows = db.rows(
        """select records.* from search join records on number = search.rowid
           where search match ? and missing_since is null order by bm25(search, 5, 1), number limit ?""",
        " ".join(words) or '""',
        max(limit, _LEAST_RECORDS),
    )
    with closing(sqlite3.connect(":memory:")) as scratch:
        scratch.execute(_SCRATCH)
        ranked = [
            (matched * weight(claim.score), _hit(record, claim))
            for record in map(Record.of, rows)
            for matched, claim in _best(scratch, record, _claims(record, Records(db).text(record)), words, weight)
        ]
    return [hit for _, hit in sorted(ranked, key=lambda pair: -pair[0])[:limit]]


def _best(
    scratch: sqlite3.Connection, record: Record, claims: list[_Excerpt], words: list[str], weight: Weight
) -> Iterator[tuple[int, _Excerpt]]:
    """Yield the claims of one record that hold most of the words which its title lacks."""
    claims = claims or [_Excerpt(record.title, 1)]
    texts = [record.title, *(f"{claim.text} {claim.also}" for claim in claims)]
    scratch.execute("delete from parts")
    scratch.executemany("insert into parts (rowid, text) values (?, ?)", enumerate(texts, -1))
    holders = [{place for (place,) in scratch.execute("select rowid from parts(?)", [word])} for word in words]
    in_title = sum(-1 in places for places in holders)
    counts = Counter(place for places in holders if -1 not in places for place in places)
    most = max(counts.values(), default=0)
    if record.kind in OBLIGATION_KINDS and counts[0] == most:
        best = claims[:1]
    elif most:
        best = [claims[place] for place in sorted(counts) if counts[place] == most]
    elif record.kind is Kind.ENTITY:
        best = sorted(claims, key=lambda claim: (not claim.sources, -weight(claim.score)))[:_FACTS_OF_A_NAME]
    else:
        best = [claims[max(range(len(claims)), key=lambda place: sum(place in places for places in holders))]]
    return ((in_title + most, claim) for claim in best)


def _hit(record: Record, claim: _Excerpt) -> Hit:
    source = " + ".join(claim.sources) or None
    text = WIKILINK.sub(lambda link: link[0][2:-2].rpartition("|")[2], claim.text)
    return Hit(record.id, record.path, record.kind, record.title, text, claim.line, source, claim.day, claim.score)


def _claims(record: Record, text: str) -> list[_Excerpt]:
    """Cut a record into claims. What sums it up comes first."""
    note = Note(text)
    entries = [entry for entry in note.entries if entry.summary]
    fields = [item for entry in entries for item in entry.items.values() if item.key in ENTRY_KEYS]
    covered = {number for bullet in (*fields, *note.bullets) for number in range(bullet.start, bullet.end)}
    covered |= {entry.start for entry in entries}
    covered |= {section.start for section in note.sections if section.name in ("state", "log")}
    claims = [_of_task(record, note)] if record.kind in OBLIGATION_KINDS else []
    for fact in note.bullets:
        said = _plain(f"{fact.label}: {fact.value}")
        claims.append(_Excerpt(said, fact.start + 1, fact.sources, fact.day, fact.score))
    return [*claims, *map(_of_entry, entries), *_paragraphs(note, covered)]


def _of_task(record: Record, note: Note) -> _Excerpt:
    fields = record.fields
    details = [f"{word} {fields[name]}" for word, name in (("for", "person"), ("due", "due")) if fields.get(name)]
    text = f"{record.title} ({', '.join([fields.get('status', 'todo'), *details])})"
    if summary := fields.get("summary"):
        text += f": {summary}"
    title = note.document.title_heading()
    day = None if record.problem else first_day(str(note.document.fields.get("created")))
    sources = tuple(fields.get("evidence", ())[:1])
    return _Excerpt(text, title.lines.start + 1 if title else 1, sources, day, also=fields.get("next_action", ""))


def _of_entry(entry: LogEntry) -> _Excerpt:
    title, summary = _plain(entry.title), _plain(entry.summary)
    score = max((score for score, _ in entry.scores.values() if score is not None), default=None)
    text = summary if title.casefold() in summary.casefold() else f"{title}: {summary}"
    return _Excerpt(text, entry.start + 1, entry.sources, entry.day, score, " ".join([*entry.mentions, *entry.sources]))


def _paragraphs(note: Note, covered: set[int]) -> Iterator[_Excerpt]:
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
            yield _Excerpt(text, start + 1, claim.sources or entry.sources, claim.day or entry.day, claim.score)
        else:
            day = first_day(claim.value) if claim.sources else None
            yield _Excerpt(text, start + 1, claim.sources, claim.day or day, claim.score)


def _plain(markdown: str) -> str:
    return unescape(one_line(markdown))
