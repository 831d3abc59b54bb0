"""Searches the vault by words, and by meaning when they do not match. Only the second loads a model."""

import logging
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain

from canon.search import Hit
from canon.store import Canon
from canon.text import one_line
from pulse.language.phrasing import counted
from pulse.notes.index import search as search_words

log = logging.getLogger(__name__)
CATCH_UP_SECONDS = 3.0
"""How long a search makes missing vectors before it answers."""


@dataclass
class SearchResult:
    hits: list[Hit] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)
    """A sentence for each reason why there may be more to find."""


def search(canon: Canon, text: str, limit: int = 20, *, always_by_meaning: bool = False) -> SearchResult:
    """Take in the owner's edits, and search. It waits for no other process. Raises BadInputError for too many words."""
    result = SearchResult(gaps=["Your latest edits may be missing, since Pulse's home is busy or cannot be written."])
    with _if_writable(canon):
        canon.sync()
        result.gaps.clear()
    result.hits = search_words(canon, text, limit)
    wants_more = len(result.hits) < limit if always_by_meaning else not result.hits
    if wants_more and any(map(str.isalpha, text)):
        from adapters.models import ModelError

        try:
            _add_by_meaning(canon, one_line(text), limit, result)
        except ModelError as error:
            result.gaps.append(f"Only the words were searched for. {error.cause} {error.fix}")
    return result


def _add_by_meaning(canon: Canon, text: str, limit: int, result: SearchResult) -> None:
    from pulse.meaning import vectors
    from pulse.meaning.nearest import MeaningQuery

    query = MeaningQuery(canon, text)
    if not query.can_match:
        return
    lacking = list(filter(query.covers, canon.vectors.lacking(vectors.head())))
    made = list(chain.from_iterable(vectors.make_missing(canon, lacking, time.monotonic() + CATCH_UP_SECONDS)))
    if made:
        with _if_writable(canon):
            canon.vectors.put(made)
    fresh = {record.number: its for record, its in made}
    stored = (its for its in canon.vectors.searched(vectors.head()) if its.record not in fresh)
    result.hits += query.hits(chain(fresh.values(), stored), limit - len(result.hits), result.hits)
    if left := len(lacking) - sum(its.complete for its in fresh.values()):
        result.gaps.append(f"The search by meaning has yet to cover {counted(left, 'file')}. Run `pulse tend`.")


@contextmanager
def _if_writable(canon: Canon) -> Iterator[None]:
    """Give up a block's writes if another process is writing, or the disk takes none."""
    try:
        with canon.db.impatient():
            yield
    except (OSError, sqlite3.OperationalError) as error:
        log.info("searching without writing (%s)", type(error).__name__)
