"""Corrects the times that canon was given by a clock that ran ahead. All of it belongs in one transaction."""

from datetime import date, datetime, timedelta

from canon.database import Queries
from canon.dates import stamp
from canon.history import REMINDED
from canon.records import Record, select_records

_STAMPS = {
    "messages": ("at",),
    "pushes": ("at",),
    "signals": ("at",),
    "receipts": ("at",),
    "revisions": ("at",),
    "tasks": ("born", "closed"),
    "records": ("missing_since",),
}
_TOO_EARLY = "at > ?1 and (kind = 'reminder' or (kind in ('morning', 'evening') and about > ?2))"


class Rewind(Queries):
    """Works on what is stamped later than the database's clock."""

    def written(self) -> list[Record]:
        return select_records(self.db, "number in (select record from revisions where at > ?)", self.db.now)

    def times(self) -> list[datetime]:
        stamps = self.db.column("select distinct at from revisions where at > ?", self.db.now)
        return list(map(datetime.fromisoformat, stamps))

    def reminded_in(self, record: Record) -> int | None:
        """Return the revision that took a reminder off a Task, if one did."""
        query = "select min(revision) from revisions where record = ? and why = ? and at > ?"
        revision: int | None = self.db.value(query, record.number, REMINDED, self.db.now)
        return revision

    def free_keys(self, today: date) -> None:
        """Rename the briefs, reminders and signals that came too early, so that each comes again in its time."""
        values = self.db.now, str(today), f":early:{self.db.seq}"
        self.db.run(
            f"update pushes set key = key || ?3 where key in (select key from messages where {_TOO_EARLY})", *values
        )
        about = "iif(kind = 'reminder', about, about || ?3)"
        self.db.run(f"update messages set key = key || ?3, about = {about} where {_TOO_EARLY}", *values)
        timed = "at > ?1 and kind in ('reminder', 'recheck')"
        self.db.run(f"update signals set key = key || ?3, id = id || ?3 where {timed}", *values)

    def unread(self, source: str) -> None:
        """Forget a source's receipts and its messages that came to nothing, so that those are judged again."""
        self.db.run("delete from receipts where source = ?", source)
        self.db.run("delete from evidence where source = ? and verdict = 'silent' and ref != ''", source)

    def restamp(self) -> None:
        now = self.db.now
        for table, columns in _STAMPS.items():
            for column in columns:
                self.db.run(f"update {table} set {column} = ?1 where {column} > ?1", now)
        # A message's time is mostly its sender's, which may be a little ahead and still right.
        self.db.run("update evidence set at = ? where at > ?", now, stamp(self.db.clock() + timedelta(days=1)))
        self.db.run("update wakes set at = ?1 where number >= (select min(number) from wakes where at > ?1)", now)
