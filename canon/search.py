"""Full-text search over the vault. It answers with whole passages, so that no negation or source is cut off."""

import datetime
import re
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import date

from canon.database import Database
from canon.errors import BadInputError
from canon.kinds import Kind
from canon.markdown.note import ENTRY_KEYS, WIKILINK, Bullet, LabelledItem, LogEntry, Note, first_day
from canon.queries import quoted
from canon.records import Record, Records
from canon.text import one_line, unescape

_OPENS_A_BLOCK = re.compile(r"[ \t]*+(?:(?:[-*+]|\d{1,9}[.)]|#{1,6})[ \t]++|(?=\|))")
MAX_WORDS = 100
_LEAST_RECORDS = 200
"""The best matches are read, not only the first `limit`, because a score can lift a claim past the others."""
_FACTS_OF_A_NAME = 3
_SCRATCH = "create virtual table parts using fts5 (text, tokenize = 'porter unicode61 remove_diacritics 2')"
Weight = Callable[[float | None], float]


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
    """From records that hold every word, in any form. No character is an operator.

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
            for matched, claim in _best(scratch, record, passages_in(record, Records(db).text(record)), words, weight)
        ]
    return [hit for _, hit in sorted(ranked, key=lambda pair: -pair[0])[:limit]]


def _best(
    scratch: sqlite3.Connection, record: Record, claims: list[Passage], words: list[str], weight: Weight
) -> Iterator[tuple[int, Passage]]:
    """The claims of one record that hold most of the words which its title lacks."""
    claims = claims or [Passage(record.title, 1)]
    texts = [record.title, *(f"{claim.text} {claim.also}" for claim in claims)]
    scratch.execute("delete from parts")
    scratch.executemany("insert into parts (rowid, text) values (?, ?)", enumerate(texts, -1))
    holders = [{place for (place,) in scratch.execute("select rowid from parts(?)", [word])} for word in words]
    in_title = sum(-1 in places for places in holders)
    counts = Counter(place for places in holders if -1 not in places for place in places)
    most = max(counts.values(), default=0)
    if record.kind in (Kind.TASK, Kind.WORK_THREAD) and counts[0] == most:
        best = claims[:1]
    elif most:
        best = [claims[place] for place in sorted(counts) if counts[place] == most]
    elif record.kind is Kind.ENTITY:
        best = sorted(claims, key=lambda claim: (not claim.sources, -weight(claim.score)))[:_FACTS_OF_A_NAME]
    else:
        best = [claims[max(range(len(claims)), key=lambda place: sum(place in places for places in holders))]]
    return ((in_title + most, claim) for claim in best)


def _hit(record: Record, claim: Passage) -> Hit:
    source = " + ".join(claim.sources) or None
    text = WIKILINK.sub(lambda link: link[0][2:-2].rpartition("|")[2], claim.text)
    return Hit(record.id, record.path, record.kind, record.title, text, claim.line, source, claim.day, claim.score)
