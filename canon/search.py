"""Full-text search over the vault. It answers with whole passages, so that no negation or source is cut off."""

import datetime
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import Literal

from canon.assertions import Assertions
from canon.database import Database
from canon.errors import BadInputError
from canon.excerpts import Excerpt, excerpts_of
from canon.index import quoted
from canon.kinds import OBLIGATION_KINDS, Kind
from canon.markdown.links import WIKILINK
from canon.records import Record, Records
from canon.text import one_line

MAX_WORDS = 100
_LEAST_RECORDS = 200
"""The best matches are read, not only the first `limit`, because a score can lift a claim past the others."""
_FACTS_OF_A_NAME = 3
_SCRATCH = "create virtual table parts using fts5 (text, tokenize = 'porter unicode61 remove_diacritics 2')"
FoundBy = Literal["words", "meaning"]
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
    asserted_by: str | None
    """The agent that cited the source, if Pulse has not read it."""
    found_by: FoundBy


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
            (matched * weight(claim.score), record, claim)
            for record in map(Record.of, rows)
            for matched, claim in _best(scratch, record, _claims(db, record), words, weight)
        ]
    ranked.sort(key=lambda found: -found[0])
    return as_hits(db, ((record, claim) for _, record, claim in ranked[:limit]), "words")


def records_holding(db: Database, words: Iterable[str]) -> set[int]:
    """Return the records that hold every word, in any form."""
    return set(db.column("select rowid from search(?)", " ".join(map(quoted, words))))


def as_hits(db: Database, claims: Iterable[tuple[Record, Excerpt]], found_by: FoundBy) -> list[Hit]:
    assertions: dict[int, Assertions] = {}
    hits = []
    for record, claim in claims:
        agent = assertions.setdefault(record.number, Assertions(db, record)).agent_behind(claim)
        text = WIKILINK.sub(lambda link: link[0][2:-2].rpartition("|")[2], claim.text)
        origin = " + ".join(claim.sources) or None, claim.day, claim.score, agent
        hits.append(Hit(record.id, record.path, record.kind, record.title, text, claim.line, *origin, found_by))
    return hits


def _claims(db: Database, record: Record) -> list[Excerpt]:
    records = Records(db)
    return excerpts_of(record, records.text(record), records.location(record.path))


def _best(
    scratch: sqlite3.Connection, record: Record, claims: list[Excerpt], words: list[str], weight: Weight
) -> Iterator[tuple[int, Excerpt]]:
    """Yield the claims of one record that hold most of the words which its title lacks."""
    claims = claims or [Excerpt(record.title, 1)]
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
