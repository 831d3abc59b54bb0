"""Takes things out of the database for good. Everywhere else rows are superseded, and history is kept."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from canon.database import Database
from canon.history import History
from canon.memos import StoredMemos
from canon.vectors import Vectors

Redact = Callable[[str], str]
_RECORD_COLUMNS = {"revisions": "record", "links": "record", "tasks": "record", "search": "rowid", "records": "number"}
_STALE = "(select number from records where leaving is null and (missing_since is not null or problem is not null))"


class Purge:
    """The deletions and rewrites that `pulse forget` needs. All but `compact` run in the caller's transaction."""

    def __init__(self, db: Database) -> None:
        self.db = db
        db.run("pragma secure_delete = on")

    def erase_records(self, numbers: Sequence[int]) -> None:
        """Delete those of these records that have no file, with their history and all that indexes them."""
        missing = set(self.db.column("select number from records where missing_since is not null"))
        gone = [number for number in numbers if number in missing]
        for table, column in _RECORD_COLUMNS.items():
            self._erase(table, column, gone)
        StoredMemos(self.db).erase()  # Any record's may quote one of these, and a number may be given out again.

    def erase_outdated_vectors(self) -> None:
        """Delete the vectors of every text that no file holds now, since a vector gives away what its text said."""
        Vectors(self.db).erase_outdated()

    def rewrite_revisions(self, revisions: Mapping[tuple[int, int], tuple[str, str, str]]) -> None:
        """Set the path, reason and text of revisions. The text that a file holds now stays, as it must match it."""
        current = set(map(tuple, self.db.rows("select number, revision from records where missing_since is null")))
        texts: dict[int, dict[int, str]] = {}
        for (record, revision), (path, why, text) in revisions.items():
            self.db.tables.table("revisions").update((record, revision), {"path": path, "why": why})
            if (record, revision) not in current:
                texts.setdefault(record, {})[revision] = text
        for record, by_revision in texts.items():
            History(self.db).replace_texts(record, by_revision)

    def redact_hand_authors(self, redact: Redact) -> None:
        self._rewrite("revisions", ["author"], redact, "author like 'hand %'")

    def redact_stale_index(self, redact: Redact) -> None:
        """Redact what the index still has of records whose file was deleted or is broken."""
        self._rewrite("records", ["title", "fields"], redact, f"number in {_STALE}")
        self._rewrite("records", ["id", "path"], redact, f"number in {_STALE} and missing_since is not null")
        self._rewrite("search", ["title", "body"], redact, f"rowid in {_STALE}")
        self._rewrite("links", ["target"], redact, f"record in {_STALE}")
        self._rewrite("tasks", ["id", "stem", "person"], redact, f"record in {_STALE}")

    def blank_ledger_entries(self, keys: Iterable[str]) -> None:
        """Keep a message's digests, so that it is never judged again, and nothing that ties them to a person."""
        blank: dict[str, object] = {"ref": "", "thread": "", "unknown_language": False}
        blank |= dict.fromkeys(("person", "name", "alias", "first_name", "addressees", "loose_end", "loose_until"))
        verdict = {"verdict": "silent", "reason": "you had it forgotten"}
        for key in keys:
            self.db.tables.table("evidence").update(key, blank | verdict)

    def erase_addressees(self, people: Iterable[str]) -> None:
        erase = "update evidence set addressees = replace(addressees, ?1, '') where instr(addressees, ?1)"
        for person in people:
            self.db.run(erase, person)

    def rewrite_messages(self, texts: Mapping[str, str]) -> None:
        """Set the text of messages, by key. One that is left without any goes, with its pushes."""
        emptied = [key for key, text in texts.items() if not text]
        self._erase("messages", "key", emptied)
        self._erase("pushes", "key", emptied)
        for key, text in texts.items():
            self.db.run("update messages set text = ? where key = ?", text, key)

    def erase_signals(self, ids: Sequence[str]) -> None:
        self._erase("signals", "id", ids)

    def redact_keys(self, redact: Redact) -> None:
        """Redact the ids and references by which the logs name things."""
        self._rewrite("messages", ["key", "about"], redact)
        self._rewrite("pushes", ["key", "push"], redact)
        self._rewrite("evidence", ["ref"], redact)

    def redact_listed_tasks(self, redact: Redact) -> None:
        self._rewrite("messages", ["tasks"], redact)

    def redact_reasons(self, redact: Redact) -> None:
        self._rewrite("evidence", ["reason", "loose_end"], redact)
        self._rewrite("receipts", ["details"], redact)

    def erase_state(self, space: str, key: str) -> None:
        self.db.tables.table("state").delete_where("space = ? and key = ?", [space, key])

    def redact_state(self, space: str, redact: Redact) -> None:
        self._rewrite("state", ["value"], redact, f"space = {self.db.tables.quote(space)}")

    def compact(self) -> bool:
        """Leave no deleted bytes in the index, in free pages or in the log. False if a reader keeps the log in use."""
        with self.db.lock():
            self.db.run("insert into search (search) values ('rebuild')")
            self.db.tables.vacuum()
            return not self.db.value("pragma wal_checkpoint(truncate)")

    def _erase(self, table: str, column: str, values: Sequence[object]) -> None:
        self.db.tables.table(table).delete_where(f"{column} in (select value from json_each(?))", [json.dumps(values)])

    def _rewrite(self, table: str, columns: Iterable[str], redact: Redact, condition: str = "true") -> None:
        self.db.connection.create_function("redact", 1, lambda value: redact_value(value, redact))
        for column in columns:
            # A row that comes to have the same key as another replaces it.
            update = f"update or replace {table} set {column} = redact({column})"
            self.db.run(f"{update} where {condition} and {column} != redact({column})")


def stored_state(db: Database) -> Iterator[tuple[str, str, Any]]:
    """Yield the space, key and plain value of all that the state holds or held."""
    for space, key, value in db.rows("select space, key, value from state"):
        yield space, key, json.loads(value or "null")


def redact_value(value: Any, redact: Redact) -> Any:
    """Return a stored value, redacted. JSON is decoded first: it escapes accents, and a replacement could break it."""
    if not isinstance(value, str):
        return value
    if not value.startswith(("{", "[", '"')):
        return redact(value)
    try:
        data = json.loads(value)
    except (ValueError, RecursionError):
        return redact(value)
    redacted = _redact_json(data, redact)
    return value if redacted == data else json.dumps(redacted, separators=(",", ":"))


def _redact_json(value: Any, redact: Redact) -> Any:
    """Return the same data with each of its texts redacted. Keys are left, since they are its structure."""
    if isinstance(value, dict):
        return {key: _redact_json(inner, redact) for key, inner in value.items()}
    if isinstance(value, list):
        return [_redact_json(inner, redact) for inner in value]
    return redact(value) if isinstance(value, str) else value
