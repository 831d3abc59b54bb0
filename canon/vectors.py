"""The vectors of records, as bytes. They are derived from the text, and `pulse.meaning` knows what is in them."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import NamedTuple

from canon.database import Queries
from canon.records import UNSEARCHED, Record

_READABLE = "missing_since is null and problem is null"
_SEARCHED = f"{_READABLE} and kind not in ({', '.join(repr(kind.value) for kind in UNSEARCHED)})"


class StoredVectors(NamedTuple):
    """The vectors of one record's passages."""

    record: int
    revision: int
    head: str
    """Names the weights and settings that made them."""
    complete: bool
    """Whether every passage of that revision has its vector."""
    digests: bytes
    """Of each passage's text, in the order of the vectors."""
    numbers: bytes


class Vectors(Queries):
    def lacking(self, head: str) -> list[int]:
        """Return the records whose present revision lacks vectors of a head: entity notes first, then the newest."""
        query = f"""select number from records where {_SEARCHED} and not exists (
                        select 1 from vectors indexed by vectors_made
                        where record = number and vectors.revision = records.revision and head = ? and complete
                    ) order by kind != 'entity', number desc"""
        return self.db.column(query, head)

    def of(self, record: int, head: str) -> StoredVectors | None:
        """Return what a head last made for a record, which may be for an earlier revision."""
        row = self.db.row("select * from vectors where record = ? and head = ?", record, head)
        return StoredVectors(*row) if row else None

    def searched(self, head: str) -> Iterator[StoredVectors]:
        """Yield what a head last made for each record that a search covers."""
        query = f"select vectors.* from vectors cross join records on number = record where head = ? and {_SEARCHED}"
        with closing(self.db.run(query, head)) as rows:
            yield from (StoredVectors(*row) for row in rows)

    def put(self, made: Iterable[tuple[Record, StoredVectors]]) -> None:
        """Store vectors, but for those of a record that was changed or forgotten while they were being made."""
        insert = f"""insert or replace into vectors select ?1, ?2, ?3, ?4, ?5, ?6 from records
                     where number = ?1 and revision = ?2 and path = ?7 and {_READABLE}"""
        with self.db.transaction(numbered=False):
            for record, vectors in made:
                self.db.run(insert, *vectors, record.path)

    def erase_orphans(self) -> None:
        """Delete the vectors of records whose file is gone. With none of those it takes no lock."""
        orphans = "vectors where record in (select number from records where missing_since is not null)"
        if self.db.exists(f"select 1 from {orphans}"):
            with self.db.transaction(numbered=False):
                self.db.run(f"delete from {orphans}")

    def erase_outdated(self) -> None:
        """Delete all vectors but those of the text that a file holds now."""
        current = f"select 1 from records where number = record and records.revision = vectors.revision and {_READABLE}"
        self.db.run(f"delete from vectors where not exists ({current})")
