"""The revisions of records: who wrote each, and why.

A record's newest text is stored whole. A long one that Pulse has written over is stored as a delta from the next, as a
blob where the text would be, so only this module reads the text of an earlier revision.
"""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime

from canon.database import Queries
from canon.deltas import delta, patched

OWNER = "owner"
"""The author of manual edits, and of commands that the owner runs."""
FOUND = "found in the vault"
MERGED = "merged with a hand edit"
REMINDED = "reminded"
FOLLOWED = "followed its Tasks"
PUT_BACK = "written again over an older copy"
"""These five reasons are a stored format, since queries tell revisions apart by them."""
UNDOABLE_ROLES = ("wake", "tend", "reply")
# What has been said stays said: NOW.md holds its markers, and a reminder that has fired is cleared for good.
_REVERSIBLE = f"kind not in ('now', 'resident') and why != '{REMINDED}'"
_SHORTEST_PACKED = 1000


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
        return list(self.newest_first(record))[::-1]

    def newest_first(self, record: int) -> Iterator[Revision]:
        """Yield a record's revisions. Unlike `of`, this holds one text at a time."""
        query = f"select {', '.join(Revision.__slots__)} from revisions where record = ? order by revision desc"
        text = ""
        for row in self.db.run(query, record):
            text = _unpacked(row["text"], text)
            yield Revision(**{**row, "text": text, "created": bool(row["created"]), "removed": bool(row["removed"])})

    def sound_texts(self, record: int, ignored_reasons: Collection[str]) -> Iterator[str]:
        """Yield the texts of a record's revisions that parse, newest first."""
        text = ""
        query = "select text, sound, why from revisions where record = ? order by revision desc"
        for stored, sound, why in self.db.run(query, record):
            text = _unpacked(stored, text)
            if sound and why not in ignored_reasons:
                yield text

    def milestones(self, record: int) -> list[Revision]:
        """Return a record's revisions, oldest first. Of a long text's run of like changes, only the last is given."""
        kept: list[Revision] = []
        for revision in self.newest_first(record):
            is_like_next = bool(kept) and _signature(revision) == _signature(kept[-1])
            if revision.created or not is_like_next or len(revision.text) < _SHORTEST_PACKED:
                kept.append(revision)
        return kept[::-1]

    def text(self, record: int, revision: int) -> str:
        """Return the text of a revision. It is empty if there is no such revision."""
        stored = self.db.value("select text from revisions where record = ? and revision = ?", record, revision)
        if not isinstance(stored, bytes):
            return stored or ""
        return next(found.text for found in self.newest_first(record) if found.revision == revision)

    def pack_newest(self, record: int, next_text: str) -> None:
        """Store the newest revision as a delta from the text that the caller adds next, in the same transaction."""
        query = "select revision, author, text from revisions where record = ? order by revision desc limit 1"
        if row := self.db.row(query, record):
            packed = _packed(row["revision"], row["author"], row["text"], next_text)
            if isinstance(packed, bytes):
                self._store(record, row["revision"], packed)

    def replace_texts(self, record: int, texts: Mapping[int, str]) -> None:
        """Set the text of revisions, by their numbers. No delta is left with a piece of what they said."""
        stored = {}
        later = None
        for revision in self.newest_first(record):
            text = texts.get(revision.revision, revision.text)
            stored[revision.revision] = _packed(revision.revision, revision.author, text, later)
            later = text
        for number, value in stored.items():
            self._store(record, number, value)

    def last_seq(self) -> int:
        """Return a number that changes whenever any record does."""
        return self.db.value("select max(seq) from revisions") or 0

    def first_at(self) -> datetime | None:
        """Return when the first record was written."""
        at = self.db.value("select at from revisions where seq = (select min(seq) from revisions)")
        return datetime.fromisoformat(at) if at else None

    def seq_span(self, record: int) -> tuple[int, int]:
        """Return the `seq` of a record's first revision, and of its last."""
        first, last = self.db.rows("select min(seq), max(seq) from revisions where record = ?", record)[0]
        return first, last

    def first_seen(self, record: int) -> datetime:
        return datetime.fromisoformat(self.db.value("select min(at) from revisions where record = ?", record))

    def last_text_by_pulse(self, record: int) -> str | None:
        """Return what Pulse last wrote there. A merge does not count, since it holds the owner's lines too."""
        query = "select revision from revisions where record = ? and author != ? and why != ? order by revision desc"
        revision = self.db.value(query, record, OWNER, MERGED)
        return self.text(record, revision) if revision else None

    def was_edited_by(self, record: int, role: str) -> bool:
        # The owner has no run id, so the index of authors answers without a walk through the record's history.
        by_role = "author = ?" if role == OWNER else "author like ? || ' %'"
        return self.db.exists(f"select 1 from revisions where record = ? and {by_role}", record, role)

    def has_author(self, author: str, path: str | None = None) -> bool:
        """Whether an author ever wrote anything, or this path."""
        return self.db.exists("select 1 from revisions where author = ? and path = coalesce(?, path)", author, path)

    def texts_by(self, author: str, after: int, shorten: Callable[[str], str] = str) -> list[tuple[str, str]]:
        """Return the path and the shortened text of each revision by an author since a `seq`, in order."""
        query = "select record, revision, path from revisions where seq > ? and author = ? order by seq, rowid"
        rows = self.db.rows(query, after, author)
        texts = {}
        for record, first in {record: revision for record, revision, _ in reversed(rows)}.items():
            for revision in self.newest_first(record):
                texts[record, revision.revision] = shorten(revision.text)
                if revision.revision == first:
                    break
        return [(path, texts[record, revision]) for record, revision, path in rows]

    def notes_made_by_pulse(self) -> set[int]:
        """Return the plain notes that the owner did not begin."""
        query = "select record from revisions where revision = 1 and author != ? and kind = 'note'"
        return set(self.db.column(query, OWNER))

    def first_texts_marked_ai(self) -> dict[int, str]:
        """Return, by record, the first text of each plain note that began with `created-by: ai` in it."""
        query = "select record, text from revisions where revision = 1 and kind = 'note' and instr(text, ?)"
        return {row["record"]: row["text"] for row in self.db.rows(query, "created-by: ai")}

    def former_paths(self) -> list[str]:
        """Return the paths at which a record has been, and is no longer."""
        query = """select distinct revisions.path from records cross join revisions on record = number
                   where (records.revision > 1 or missing_since is not null)
                   and (revisions.path != records.path or missing_since is not null)"""
        return self.db.column(query)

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

    def _store(self, record: int, revision: int, stored: str | bytes) -> None:
        self.db.run("update revisions set text = ? where record = ? and revision = ?", stored, record, revision)


def _packed(revision: int, author: str, text: str, later: str | None) -> str | bytes:
    """Return a revision's text as it is stored, given that of the next."""
    # Queries search first texts. The owner's stay whole because pruning can delete the revisions that follow them.
    if later is None or revision == 1 or author == OWNER or len(text) < _SHORTEST_PACKED:
        return text
    change = delta(text, later)
    return change if len(change) < len(text) // 2 else text


def _unpacked(stored: str | bytes, later: str) -> str:
    return patched(later, stored) if isinstance(stored, bytes) else stored


def _signature(revision: Revision) -> tuple[str, str, str]:
    return revision.author, revision.why, revision.path
