"""The ledger of messages that have been judged: digests, and what was decided. It holds none of their words."""

from dataclasses import asdict, dataclass

from canon.database import Database
from canon.records import Record, Records


@dataclass(frozen=True, slots=True, kw_only=True)
class LedgerEntry:
    key: str
    wake: str
    source: str
    ref: str
    echo: str
    """A digest of its time, sender and words, by which another kind of source's copy is recognized."""
    thread: str
    person: str | None
    """A keyed hash of the other party. None for bulk, forged and group messages of the owner's."""
    from_owner: bool
    at: str
    verdict: str
    reason: str


class Ledger:
    def __init__(self, db: Database) -> None:
        self.db = db

    def add(self, entry: LedgerEntry) -> None:
        self.db.insert("evidence", {**asdict(entry), "seq": self.db.seq}, on_conflict="ignore")

    def where(self, condition: str, *parameters: object) -> list[LedgerEntry]:
        rows = self.db.rows(f"select {', '.join(LedgerEntry.__slots__)} from evidence where {condition}", *parameters)
        return [LedgerEntry(**row) for row in rows]

    def cited_by(self, record_number: int) -> list[LedgerEntry]:
        targets = "select target from links where record = ?1 and relation ="
        return self.where(f"key in ({targets} 'evidence') or ref in ({targets} 'source') order by at", record_number)

    def records_in_thread(self, thread: str, limit: int) -> list[Record]:
        """The newest records that cite a message of a conversation."""
        return Records(self.db).where(
            """number in (select record from evidence cross join links on relation = 'source' and target = ref
                          where thread = ?1
                          union select record from evidence cross join links on relation = 'evidence' and target = key
                          where thread = ?1) order by number desc limit ?2""",
            thread,
            limit,
        )

    def has_seen(self, key: str, echo: str, source: str) -> bool:
        """Within one source only the key counts: "ok" twice in a minute can be two answers."""
        seen = self.db.value("select 1 from evidence where key = ? or (echo = ? and source != ?)", key, echo, source)
        return seen is not None

    def was_written_to(self, person: str) -> bool:
        return self.db.value("select 1 from evidence where person = ? and from_owner", person) is not None

    def knows(self, person: str, heard_before: str) -> bool:
        """Whether the owner has written to this person, or has heard from them before that time."""
        known = self.db.value(
            "select 1 from evidence where person = ? and (from_owner or at < ?)", person, heard_before
        )
        return known is not None
