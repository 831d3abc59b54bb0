"""What is done about a source, channel or model that keeps failing: back off, alert once, and clear once."""

import logging
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from adapters.errors import AdapterError
from adapters.sources.contract import Outcome, SourceError
from canon.conversation import ConversationMessage, ConversationStore
from canon.state import Frozen
from pulse.config import WakeSettings

log = logging.getLogger(__name__)


class Failure(Frozen):
    """An `AdapterError` as it is recorded and stored."""

    cause: str
    fix: str
    outcome: Outcome = Outcome.PROVIDER_FAILED
    permanent: bool = False
    retry_after: float | None = None

    @classmethod
    def of(cls, error: AdapterError) -> "Failure":
        outcome = error.outcome if isinstance(error, SourceError) else Outcome.PROVIDER_FAILED
        return cls(
            cause=error.cause, fix=error.fix, outcome=outcome, permanent=error.permanent, retry_after=error.retry_after
        )


class Incident(Frozen):
    """An unbroken run of failures."""

    failure: Failure
    """The latest one."""
    began: datetime
    first_wake: str
    attempts: int
    fingerprint: str
    """A digest of the settings and the secret's version. When it changes, the owner may have fixed the cause."""
    critical: bool = False
    """Whether it is told at once, however it goes on."""
    failed_at: datetime | None = None
    retry_at: datetime | None = None
    seq: int = 0
    """Canon's `seq` at the latest failure."""

    def holds_back(self, now: datetime, fingerprint: str) -> bool:
        """Whether it is too early for another attempt."""
        if self.retry_at is None or fingerprint != self.fingerprint:
            return False
        # A clock that was wrong at the time must not hold things up until that time comes.
        return (self.failed_at or self.began) <= now < self.retry_at

    def is_worth_telling(self, now: datetime, limits: WakeSettings) -> bool:
        """Whether to alert the owner: it is critical or permanent, or has gone on for long enough."""
        has_lasted = now - self.began >= timedelta(hours=limits.critical_hours)
        return self.critical or self.failure.permanent or (has_lasted and self.attempts >= limits.critical_attempts)


@dataclass(frozen=True, slots=True)
class Backoff:
    """A pause that doubles with each failure, unless the provider asks for one of its own."""

    first: timedelta
    longest: timedelta
    longest_asked: timedelta = timedelta(days=1)

    def after(
        self,
        earlier: Incident | None,
        failure: Failure,
        *,
        now: datetime,
        fingerprint: str,
        wake_id: str = "",
        seq: int = 0,
        critical: bool = False,
    ) -> Incident:
        """Return the incident that a failure begins or continues."""
        earlier = earlier or Incident(failure=failure, began=now, first_wake=wake_id, attempts=0, fingerprint="")
        pause = min(self.first * (1 << min(earlier.attempts, 10)), self.longest)
        if failure.retry_after is not None:
            pause = timedelta(seconds=min(failure.retry_after, self.longest_asked.total_seconds()))
        return Incident(
            failure=failure,
            began=min(earlier.began, now),
            first_wake=earlier.first_wake,
            attempts=earlier.attempts + 1,
            fingerprint=fingerprint,
            critical=critical or earlier.critical,
            failed_at=now,
            retry_at=now + pause,
            seq=seq,
        )


@dataclass(frozen=True, slots=True)
class Alerts:
    """Tells the owner of one incident. A message's key is used only once, so nothing is told twice."""

    conversation: ConversationStore
    subject: str
    incident_id: object
    about: str | None = None
    at_once: bool = False
    """Whether to deliver it on the spot, since no wake may come to do so."""

    def alert(self, outcome: str, text: str) -> None:
        """Tell of the incident, once for each outcome that it has."""
        self._say("alert", f"alert:{self.subject}:{self.incident_id}:{outcome}", text)

    def clear(self, text: str) -> None:
        self._say("cleared", f"cleared:{self.subject}:{self.incident_id}", text)

    def _say(self, kind: Literal["alert", "cleared"], key: str, text: str) -> None:
        if self.conversation.add(key, kind, text, self.about):
            log.debug("said %s", key)
            if self.at_once:
                self.conversation.settle(key, "delivered")


def clears(cleared: ConversationMessage, alert: ConversationMessage) -> bool:
    """Whether one message ends the incident that another told of."""
    return cleared.kind == "cleared" and alert.key.startswith(f"alert:{cleared.key.removeprefix('cleared:')}:")
