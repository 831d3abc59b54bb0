"""How far each source has been read, and what is wrong with it."""

from datetime import datetime, timedelta

from adapters.sources.contract import Outcome
from canon.state import Frozen, Space
from canon.store import Canon
from pulse.incidents import Incident
from pulse.sources.agenda import AGENDAS

QUIET_MIRROR = timedelta(days=1)
NEEDS_USER_ACTION = (Outcome.AUTH_FAILED, Outcome.TOOL_ABSENT)
"""Trying these again is pointless, and can lock an account, until something has changed."""


class SourceState(Frozen):
    kind: str
    cursor: str | None = None
    account: str | None = None
    """A keyed hash of the account that the source is signed in to."""
    outcome: Outcome | None = None
    first_read: datetime | None = None
    """The first attempt. What is older than this by `wake.stale_days` is backlog, and all that came since counts."""
    covered_through: datetime | None = None
    """The horizon: all that arrived before it has been judged. A failure leaves it where it was."""
    last_attempt_at: datetime | None = None
    due_at: datetime | None = None
    grew_at: datetime | None = None
    stalled: bool = False
    """Whether it is a mirror that has not grown for a day."""
    calendar: bool = False
    expires_at: datetime | None = None
    gap: tuple[datetime, datetime] | None = None
    gap_found_at: datetime | None = None
    incident: Incident | None = None

    def counts_from(self, now: datetime) -> datetime:
        """Return when the source was first read. Release 0.1.0 kept only how far it had been read."""
        return min(self.first_read or self.covered_through or now, now)


SOURCES = Space("source", SourceState)


def source_state(canon: Canon, name: str, kind: str) -> SourceState:
    stored = canon.state.get(SOURCES, name)
    return stored if stored and stored.kind == kind else SourceState(kind=kind)


def forget_source(canon: Canon, name: str) -> None:
    """Drop a source's checkpoint and agenda. Its messages stay in the ledger, so reading it again repeats nothing."""
    with canon.transaction():
        canon.state.put(SOURCES, name, None)
        canon.state.put(AGENDAS, name, None)
        canon.receipts.clear_marks(name)
