"""All that a wake learns from outside. A real wake gets it from adapters and a judge, a replay from a recording."""

from collections.abc import Mapping
from datetime import datetime
from typing import Protocol

from pulse.frozen import Frozen
from pulse.judge.findings import Finding
from pulse.judge.usage import JudgeReport
from pulse.sources.coverage import Failure, Meeting, SourceState


class SourceStatus(Frozen):
    """What can be known of a source without reading it."""

    condition: str = ""
    """A digest of what could cure a failure: its settings, credential, store and tools."""
    expires_at: datetime | None = None
    first: bool = False
    critical: bool = False
    mirror: bool = False
    calendar: bool = False


class PollResult(Frozen):
    """One poll, judged."""

    failure: Failure | None = None
    account: str | None = None
    cursor: str | None = None
    marks: dict[str, str] = {}
    findings: tuple[Finding, ...] = ()
    meetings: tuple[Meeting, ...] | None = None
    set_aside: tuple[str, ...] = ()
    more: bool = False
    gap: tuple[datetime, datetime] | None = None
    deferred: bool = False
    """Some messages could not be judged, so the batch must come again. Those that were are among the findings."""
    judge: JudgeReport | None = None


class SourceReader(Protocol):
    def survey(self, states: Mapping[str, SourceState]) -> dict[str, SourceStatus]: ...

    def freeze(self, names: list[str]) -> None:
        """Fix these sources' windows."""

    def read(self, name: str, state: SourceState) -> PollResult:
        """The batch that follows the state's checkpoint. A failure is a value."""
        ...
