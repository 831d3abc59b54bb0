"""Which sources are due, and in what order they are read."""

from collections.abc import Collection, Mapping
from datetime import datetime, timedelta

from adapters.sources.contract import Outcome
from adapters.sources.items import digest
from pulse.sources.coverage import NEEDS_USER_ACTION, SourceState
from pulse.wake.readings import SourceStatus

WAKE_INTERVAL = timedelta(minutes=30)
_LOOK_AGAIN = timedelta(hours=12)
_JITTER = timedelta(minutes=1)
"""Cron starts a few seconds early or late, and `every=1h` should not turn into 90 minutes for that."""


def fingerprint(outcome: Outcome, survey: SourceStatus) -> str:
    return digest(outcome, survey.condition)


def setup_changed(state: SourceState, survey: SourceStatus) -> bool:
    incident = state.incident
    return incident is not None and incident.fingerprint != fingerprint(incident.failure.outcome, survey)


def is_due(state: SourceState, survey: SourceStatus, now: datetime, *, signalled: bool) -> bool:
    clock_went_back = state.last_attempt_at is not None and state.last_attempt_at > now
    if state.outcome is Outcome.RATE_LIMITED and state.due_at and not clock_went_back:
        return state.due_at <= now
    if setup_changed(state, survey):
        return True
    if state.outcome in NEEDS_USER_ACTION:
        # WhatsApp is local, so a look locks no account, and linking it again can leave no trace to notice.
        waited = state.last_attempt_at is None or now - state.last_attempt_at >= _LOOK_AGAIN
        return survey.first and (waited or state.outcome is Outcome.TOOL_ABSENT)
    return survey.first or signalled or clock_went_back or state.due_at is None or state.due_at <= now + _JITTER


def reading_order(
    states: Mapping[str, SourceState], surveys: Mapping[str, SourceStatus], now: datetime, signalled: Collection[str]
) -> list[str]:
    def place(name: str) -> tuple[bool, bool, bool, bool, datetime, str]:
        state, survey = states[name], surveys[name]
        expiring = survey.expires_at is not None and survey.expires_at <= now + 2 * WAKE_INTERVAL
        read_before = state.last_attempt_at is not None
        return not survey.first, not expiring, not setup_changed(state, survey), read_before, state.due_at or now, name

    due = [name for name in states if is_due(states[name], surveys[name], now, signalled=name in signalled)]
    return sorted(due, key=place)
