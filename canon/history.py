"""The revisions of records: who wrote each, and why."""

from dataclasses import dataclass
from datetime import datetime

from canon.database import Queries

OWNER = "owner"
"""The author of manual edits, and of commands that the owner runs."""
FOUND = "found in the vault"
MERGED = "merged with a hand edit"
REMINDED = "reminded"
FOLLOWED = "followed its Tasks"
"""These four reasons are a stored format, since queries tell revisions apart by them."""
UNDOABLE_ROLES = ("wake", "tend", "reply")
# What has been said stays said: NOW.md holds its markers, and a reminder that has fired is cleared for good.
_REVERSIBLE = f"kind not in ('now', 'resident') and why != '{REMINDED}'"


@dataclass(frozen=True, slots=True)
class Revision:
    """One version of a record's text, with who wrote it and why."""

    revision: int
    at: str
    author: str
    why: str
    path: str
    text: str
    created: bool
    """The record had no file before it."""
    removed: bool

    @property
    def role(self) -> str:
        """What kind of author wrote it: owner, pulse, wake, reply, tend, undo, hand or agent."""
        return self.author.partition(" ")[0]

    @property
    def run_id(self) -> str:
        return self.author.partition(" ")[2]


class History(Queries):
    """Answers questions about revisions. A record is named by its number."""

    def of(self, record: int) -> list[Revision]:
        """Return a record's revisions, oldest first."""
        columns = ", ".join(Revision.__slots__)
        rows = self.db.rows(f"select {columns} from revisions where record = ? order by revision", record)
        return [Revision(**{**row, "created": bool(row["created"]), "removed": bool(row["removed"])}) for row in rows]

    def last_seq(self) -> int:
        """Return a number that changes whenever any record does."""
        return self.db.value("select max(seq) from revisions") or 0

    def first_at(self) -> datetime | None:
        """Return when the first record was written."""
        at = self.db.value("select at from revisions order by seq limit 1")
        return datetime.fromisoformat(at) if at else None

    def seq_span(self, record: int) -> tuple[int, int]:
        """Return the `seq` of a record's first revision, and of its last."""
        first, last = self.db.rows("select min(seq), max(seq) from revisions where record = ?", record)[0]
        return first, last

    def first_seen(self, record: int) -> datetime:
        return datetime.fromisoformat(self.db.value("select min(at) from revisions where record = ?", record))

    def last_text_by_pulse(self, record: int) -> str | None:
        """Return what Pulse last wrote there. A merge does not count, since it holds the owner's lines too."""
        query = "select text from revisions where record = ? and author != ? and why != ? order by revision desc"
        text: str | None = self.db.value(query, record, OWNER, MERGED)
        return text

    def was_edited_by(self, record: int, role: str) -> bool:
        # The owner has no run id, so the index of authors answers without a walk through the record's history.
        by_role = "author = ?" if role == OWNER else "author like ? || ' %'"
        return self.db.exists(f"select 1 from revisions where record = ? and {by_role}", record, role)

    def has_author(self, author: str, path: str | None = None) -> bool:
        """Whether an author ever wrote anything, or this path."""
        return self.db.exists("select 1 from revisions where author = ? and path = coalesce(?, path)", author, path)

    def texts_by(self, author: str, after: int) -> list[tuple[str, str]]:
        """Return the path and text of each revision by an author since a `seq`, in order."""
        query = "select path, text from revisions where seq > ? and author = ? order by seq, rowid"
        return [(path, text) for path, text in self.db.rows(query, after, author)]

    def notes_made_by_pulse(self) -> set[int]:
        """Return the plain notes that the owner did not begin."""
        query = "select record from revisions where revision = 1 and author != ? and kind = 'note'"
        return set(self.db.column(query, OWNER))

    def first_texts_marked_ai(self) -> dict[int, str]:
        """Return, by record, the first text of each plain note that began with `created-by: ai` in it."""
        query = "select record, text from revisions where revision = 1 and kind = 'note' and instr(text, ?)"
        return {row["record"]: row["text"] for row in self.db.rows(query, "created-by: ai")}

    def was_always_a_plain_note(self, path: str) -> bool:
        query = "select min(kind = 'note') from revisions where record in (select number from records where path = ?)"
        return bool(self.db.value(query, path))

    def last_undoable_author(self) -> str | None:
        """Return the latest run that did more than keep NOW.md and the Portfolio current."""
        query = f"""select author from revisions where substr(author, 1, instr(author, ' ') - 1) in (?, ?, ?)
                    and {_REVERSIBLE} and not (kind = 'portfolio' and author like 'wake %') order by seq desc limit 1"""
        author: str | None = self.db.value(query, *UNDOABLE_ROLES)
        return author

    def reversible_by(self, author: str) -> list[int]:
        """Return the records in which an author made a change that can be undone."""
        query = f"select distinct record from revisions where author = ? and {_REVERSIBLE} order by record"
        return self.db.column(query, author)
