"""What a wake is handed, what it freezes, and the account that it gives."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict

from adapters.sources.contract import Outcome
from canon.signals import Signal
from canon.store import Canon
from pulse.config import Config
from pulse.sources.coverage import SourceState
from pulse.wake.budget import Budget
from pulse.wake.readings import SourceReader, SourceStatus


class _ReportPart(BaseModel):
    model_config = ConfigDict(defer_build=True)


class SourceReport(_ReportPart):
    name: str
    outcome: Outcome = Outcome.EMPTY
    items: int = 0
    set_aside: list[str] = []
    covered_through: datetime | None = None
    cause: str | None = None


class VerdictCount(_ReportPart):
    verdict: str
    reason: str
    count: int


class SignalReport(_ReportPart):
    id: str
    status: str
    reason: str


class WakeReport(_ReportPart):
    """What a wake changed, what it saw, what it did with each input, and what it does not know."""

    id: str | None = None
    at: datetime | None = None
    status: Literal["ok", "busy", "refused"] = "ok"
    paused: bool = False
    sources: list[SourceReport] = []
    created: list[str] = []
    updated: list[str] = []
    sent: list[str] = []
    model_calls: int = 0
    judged: int = 0
    unknown_language: int = 0
    evidence: list[VerdictCount] = []
    replies: list[SignalReport] = []
    signals: list[SignalReport] = []
    unknown: list[str] = []


@dataclass(kw_only=True)
class Run:
    """One episode that changes canon, and can be undone as one: a wake, or the handling of a reply."""

    id: str
    now: datetime
    """Read once. Every time that the run writes is this one."""
    canon: Canon
    config: Config

    @property
    def author(self) -> str:
        return f"wake {self.id}"

    @property
    def today(self) -> date:
        return self.now.astimezone(self.config.zone).date()


@dataclass(kw_only=True)
class Wake(Run):
    """Time, ids, sources and judge are all passed in, so a replay or a rehearsal is the same code as a real wake."""

    budget: Budget
    reader: SourceReader
    prove: Callable[[], object]
    """Raises IdentityError unless this run is still the resident."""
    account: WakeReport = field(default_factory=WakeReport)


@dataclass(frozen=True, slots=True, kw_only=True)
class WakeSnapshot:
    """Fixed at the start. Records are not copied here: each is looked up in the index when it matters."""

    queue_revision: int
    signals: list[Signal]
    states: dict[str, SourceState]
    surveys: dict[str, SourceStatus]
    order: list[str]
