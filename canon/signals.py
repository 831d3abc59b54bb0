"""The durable queue of things that a wake must look at."""

import hashlib
import sqlite3
from dataclasses import dataclass
from typing import Literal

from canon.database import Database
from canon.errors import AcknowledgementError, NotFoundError

KINDS = ("change", "source-due", "recheck", "reminder")
OWNER_SAID = "owner-said"
"""Not among the kinds that another program may add."""


@dataclass(frozen=True, slots=True)
class Signal:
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


class Signals:
    def __init__(self, db: Database) -> None:
        self.db = db

    @property
    def revision(self) -> int:
        """Rises whenever a signal is added or settled."""
        added = self.db.value("select max(seq) from signals")
        return max(added or 0, self.db.value("select max(settled_seq) from signals") or 0)

    def add(self, kind: str, key: str, ref: str | None = None) -> str:
        """The signal's id. The same key again adds nothing, and gives the same id."""
        signal_id = "s-" + hashlib.sha256(key.encode()).hexdigest()[:12]
        if not self.db.value("select 1 from signals where key = ?", key):
            with self.db.transaction():
                self.db.insert(
                    """insert or ignore into signals (id, kind, key, ref, at, seq)
                       values (:id, :kind, :key, :ref, :now, :seq)""",
                    {"id": signal_id, "kind": kind, "key": key, "ref": ref},
                )
        return signal_id

    def get(self, signal_id: str) -> Signal:
        row = self.db.row("select * from signals where id = ?", signal_id)
        if row is None:
            raise NotFoundError(f"There is no signal {signal_id!r}. `pulse signal list` shows their ids.")
        return _signal(row)

    def pending_of(self, kind: str) -> list[Signal]:
        rows = self.db.rows("select * from signals where settled_seq is null and kind = ? order by number", kind)
        return [_signal(row) for row in rows]

    def page(self, limit: int = -1, *, settled_too: bool = False) -> tuple[int, list[Signal]]:
        """The queue's revision, and the oldest signals as of it."""
        revision = self.revision
        condition = "true" if settled_too else "settled_seq is null"
        rows = self.db.rows(
            f"select * from signals where {condition} and +seq <= ? order by number limit ?", revision, limit
        )
        return revision, [_signal(row) for row in rows]

    def acknowledge(self, signal_id: str, queue_revision: int, disposal: SignalResult) -> None:
        """Settle a signal that was pending at that revision. Repeating it is harmless."""
        result = "{}@{}".format(*disposal.result) if disposal.result else None
        with self.db.transaction():
            signal = self.get(signal_id)
            if not signal.seq <= queue_revision <= self.revision:
                raise AcknowledgementError(
                    f"{signal_id} was not pending at queue revision {queue_revision}. "
                    "`pulse signal list` gives the current one."
                )
            if signal.status != "pending":
                if (signal.status, signal.result) != (disposal.status, result):
                    raise AcknowledgementError(f"{signal_id} is already {signal.status}, with another result.")
                return
            if disposal.result and not self._exists(*disposal.result):
                raise AcknowledgementError(
                    f"There is no revision {result}. `pulse get PATH --json` gives the current one."
                )
            self.db.run(
                "update signals set status = ?, result = ?, reason = ?, settled_seq = ? where id = ?",
                disposal.status,
                result,
                disposal.reason,
                self.db.seq,
                signal_id,
            )

    def _exists(self, path: str, revision: int) -> bool:
        found = self.db.value(
            "select 1 from records join revisions on record = number where records.path = ? and revisions.revision = ?",
            path,
            min(revision, 2**62),
        )
        return found is not None


def _signal(row: sqlite3.Row) -> Signal:
    return Signal(*(row[name] for name in Signal.__slots__))
