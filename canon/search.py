"""Full-text search over the vault. It answers with whole claims, so that no negation or source is cut off."""

import datetime
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass

from canon.claims import Passage, passages_in
from canon.database import Database
from canon.errors import BadInputError
from canon.kinds import Kind
from canon.note_words import WIKILINK
from canon.records import Record, Records
from canon.text import one_line

MAX_WORDS = 100

_LEAST_RECORDS = 200
"""The best matches are read, not only the first `limit`, because a score can lift a claim past the others."""
_FACTS_OF_A_NAME = 3
_SCRATCH = "create virtual table parts using fts5 (text, tokenize = 'porter unicode61 remove_diacritics 2')"

Weight = Callable[[float | None], float]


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
    words = [_quoted(word) for word in dict.fromkeys(one_line(text).split())]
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


def any_of(words: Iterable[str]) -> str:
    return " OR ".join(map(_quoted, sorted(words)))


def _quoted(word: str) -> str:
    return '"' + word.replace('"', '""') + '"'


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
