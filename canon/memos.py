"""What tending has worked out from records, and could work out again. `pulse.tend.memos` knows what is in them."""

from collections.abc import Iterable

from canon.database import Queries

VAULT = 0
"""In place of a record's number, for a memo about all of them."""
StoredMemo = tuple[int, str, str, str]
"""A record's number, a name, the stamp of what it was worked out from, and the value."""


class StoredMemos(Queries):
    def every(self) -> Iterable[StoredMemo]:
        cursor = self.db.run("select record, name, stamp, value from memos")
        cursor.row_factory = None  # Plain tuples are quicker, and there are several for each note.
        return cursor

    def put(self, memos: Iterable[StoredMemo]) -> None:
        """Store memos, and delete those of the records whose file is gone."""
        with self.db.transaction(numbered=False):
            self.db.connection.executemany("insert or replace into memos values (?, ?, ?, ?)", memos)
            gone = "select number from records where missing_since is not null"
            self.db.run(f"delete from memos where record in ({gone})")

    def erase(self) -> None:
        with self.db.transaction(numbered=False):
            self.db.run("delete from memos")
