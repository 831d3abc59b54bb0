"""What a wake is handed, what it learns from outside, and the report that it gives."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, Protocol

from pydantic import BaseModel, ConfigDict

from adapters.sources.contract import Outcome
from adapters.sources.events import Edition
from adapters.sources.items import digest
from canon.loose_ends import SecondLook
from canon.signals import Signal
from canon.state import Frozen
from pulse.incidents import Failure
from pulse.judge.findings import Finding
from pulse.llm import ModelReport
from pulse.run import Budget, Run
from pulse.signals import SignalReport
from pulse.sources.agenda import Meeting
from pulse.sources.state import SourceState


class SourceStatus(Frozen):
    """What can be known of a source without reading it. The flags mean what they do on `Source`."""

    condition: str = ""
    """A digest of what could end a failure: its settings, credential, store and tools."""
    expires_at: datetime | None = None
    first: bool = False
    critical: bool = False
    mirror: bool = False
    calendar: bool = False

    def fingerprint(self, outcome: Outcome) -> str:
        return digest(outcome, self.condition)


class PollResult(Frozen):
    """One batch of a source with its messages judged, or the failure to get it."""

    failure: Failure | None = None
    account: str | None = None
    """A keyed hash of the account that the source is signed in to."""
    cursor: str | None = None
    marks: dict[str, str] = {}
    findings: tuple[Finding, ...] = ()
    second_looks: dict[str, SecondLook] = {}
    """By key, what the ledger lacks of messages that were read before an upgrade."""
    meetings: tuple[Meeting, ...] | None = None
    editions: dict[str, Edition] = {}
    set_aside: tuple[str, ...] = ()
    more: bool = False
    gap: tuple[datetime, datetime] | None = None
    deferred: bool = False
    """Some messages are not judged yet: with `more` they come next, and else the batch must come again."""
    judge: ModelReport | None = None

    @property
    def unread(self) -> tuple[str, ...]:
        """A line for each item that was set aside, or judged only in part."""
        in_part = (f"{finding.ref}: {finding.unread_part}" for finding in self.findings if finding.unread_part)
        return *self.set_aside, *in_part


class SourceReader(Protocol):
    def open_sources(self, states: Mapping[str, SourceState]) -> dict[str, SourceStatus]:
        """Open the sources, and return the status of each."""

    def freeze_windows(self, names: list[str]) -> None:
        """Leave what arrives in these sources from now on for the next wake."""

    def read(self, name: str, state: SourceState) -> PollResult:
        """Poll and judge the batch that follows the state's checkpoint. A failure is returned, not raised."""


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
class Wake(Run):
    """One wake. Time, ids and sources are passed in, so a replay or a rehearsal is the same code as a real wake."""

    budget: Budget
    reader: SourceReader
    prove_identity: Callable[[], object]
    """Raises IdentityError unless this run is still the resident."""
    report: WakeReport = field(default_factory=WakeReport)


@dataclass(frozen=True, slots=True)
class WakeSnapshot:
    """The signals and sources as a wake found them. A record is not copied, but looked up when it is needed."""

    queue_revision: int
    signals: list[Signal]
    states: dict[str, SourceState]
    statuses: dict[str, SourceStatus]
    due_sources: list[str]
    """In the order in which they are read."""
