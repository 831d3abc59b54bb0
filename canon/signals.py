"""The durable queue of things that a wake must look at."""

import hashlib
from dataclasses import dataclass
from typing import Literal

from canon.database import Queries
from canon.errors import AcknowledgementError, NotFoundError

KINDS = ("change", "source-due", "recheck", "reminder")
"""The kinds of signal that another program may add."""
OWNER_SAID = "owner-said"
_LARGEST_REVISION = 2**62  # SQLite refuses to compare with a number that does not fit in 64 bits.


@dataclass(frozen=True, slots=True)
class Signal:
    """A reason for a wake to look at something. It stays pending until it is acknowledged."""

    id: str
    kind: str
    key: str
    ref: str | None
    at: str
    status: str
    result: str | None
    reason: str | None
    seq: int


@dataclass(frozen=True, slots=True)
class SignalResult:
    """What came of a signal. It is accepted with a result, accepted with a reason and no change, or rejected."""

    status: Literal["accepted", "rejected"]
    reason: str
    result: tuple[str, int] | None = None
    """A record's path and revision."""


class Signals(Queries):
    @property
    def revision(self) -> int:
        """The queue's revision, which rises whenever a signal is added or settled."""
        last_added = self.db.value("select max(seq) from signals") or 0
        last_settled = self.db.value("select max(settled_seq) from signals") or 0
        return max(last_added, last_settled)

    def add(self, kind: str, key: str, ref: str | None = None) -> str:
        """Queue a signal and return its id. The same key again adds nothing, and gives the same id."""
        signal_id = "s-" + hashlib.sha256(key.encode()).hexdigest()[:12]
        if not self.db.exists("select 1 from signals where key = ?", key):
            insert = "insert or ignore into signals (id, kind, key, ref, at, seq) values (?, ?, ?, ?, ?, ?)"
            with self.db.transaction():
                self.db.run(insert, signal_id, kind, key, ref, self.db.now, self.db.seq)
        return signal_id

    def get(self, signal_id: str) -> Signal:
        found = self._where("id = ?", signal_id)
        if not found:
            raise NotFoundError(f"There is no signal {signal_id!r}. `pulse signal list` shows their ids.")
        return found[0]

    def pending_of(self, kind: str) -> list[Signal]:
        return self._where("settled_seq is null and kind = ? order by number", kind)

    def page(self, limit: int = -1, *, settled_too: bool = False) -> tuple[int, list[Signal]]:
        """Return the queue's revision, and the oldest signals as of it."""
        revision = self.revision
        condition = "true" if settled_too else "settled_seq is null"
        return revision, self._where(f"{condition} and +seq <= ? order by number limit ?", revision, limit)

    def acknowledge(self, signal_id: str, queue_revision: int, result: SignalResult) -> None:
        """Settle a signal that was pending at that revision. Repeating it is harmless."""
        written = "{}@{}".format(*result.result) if result.result else None
        with self.db.transaction():
            signal = self.get(signal_id)
            if not signal.seq <= queue_revision <= self.revision:
                raise AcknowledgementError(
                    f"{signal_id} was not pending at queue revision {queue_revision}. "
                    "`pulse signal list` gives the current one."
                )
            if signal.status != "pending":
                if (signal.status, signal.result) != (result.status, written):
                    raise AcknowledgementError(f"{signal_id} is already {signal.status}, with another result.")
                return
            if result.result and not self._has_revision(*result.result):
                raise AcknowledgementError(
                    f"There is no revision {written}. `pulse get PATH --json` gives the current one."
                )
            update = "update signals set status = ?, result = ?, reason = ?, settled_seq = ? where id = ?"
            self.db.run(update, result.status, written, result.reason, self.db.seq, signal_id)

    def _has_revision(self, path: str, revision: int) -> bool:
        query = """select 1 from records join revisions on record = number
                   where records.path = ? and revisions.revision = ?"""
        return self.db.exists(query, path, min(revision, _LARGEST_REVISION))

    def _where(self, condition: str, *parameters: object) -> list[Signal]:
        rows = self.db.rows(f"select {', '.join(Signal.__slots__)} from signals where {condition}", *parameters)
        return [Signal(*row) for row in rows]
