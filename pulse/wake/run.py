"""The wake itself, from its snapshot to the last message, and the order in which it reads sources."""

from collections.abc import Collection, Mapping
from datetime import datetime, timedelta

from adapters.sources.contract import Outcome
from canon.kinds import Kind
from pulse.signals import source_of
from pulse.sources.state import NEEDS_USER_ACTION, SourceState, source_state
from pulse.tasks.portfolio import keep_portfolio
from pulse.tasks.requests import learn_dismissals
from pulse.voice.speak import deliver, speak
from pulse.wake.context import SourceStatus, VerdictCount, Wake, WakeReport, WakeSnapshot, fingerprint
from pulse.wake.handshake import read_sources
from pulse.wake.signals import handle_signals, raise_due_signals

SIGNAL_PAGE = 200
WAKE_INTERVAL = timedelta(minutes=30)
_LOOK_AGAIN = timedelta(hours=12)
_JITTER = timedelta(minutes=1)
"""Cron starts a few seconds early or late, and `every=1h` should not turn into 90 minutes for that."""


def run_wake(wake: Wake) -> WakeReport:
    """The caller holds the lock, has proved both identities, and has taken in hand edits."""
    began = wake.canon.db.seq
    raise_due_signals(wake)
    learn_dismissals(wake)
    freeze = _freeze(wake)
    read_sources(wake, freeze)
    handle_signals(wake, freeze)
    wake.prove()
    keep_portfolio(wake.canon, wake.author)
    wake.account.unknown = speak(wake, has_news=wake.account.judged > 0)
    wake.prove()
    wake.account.sent = deliver(wake)
    return _close_account(wake, began)


def _freeze(wake: Wake) -> WakeSnapshot:
    queue_revision, signals = wake.canon.signals.page(SIGNAL_PAGE)
    states = {name: source_state(wake.canon, name, entry.kind) for name, entry in wake.config.sources.items()}
    surveys = wake.reader.survey(states)
    signalled = {name for signal in signals if (name := source_of(signal, wake.config))}
    order = reading_order(states, surveys, wake.now, signalled)
    wake.reader.freeze(order)
    return WakeSnapshot(queue_revision=queue_revision, signals=signals, states=states, surveys=surveys, order=order)


def _close_account(wake: Wake, began: int) -> WakeReport:
    account, canon = wake.account, wake.canon
    account.id, account.at = wake.id, wake.now
    new = canon.index.written_since(began, wake.author, only_new=True)
    account.created = [record.id for record in new if record.kind is Kind.TASK]
    touched = [
        record
        for record in canon.index.written_since(began, wake.author)
        if record.kind not in (Kind.NOW, Kind.PORTFOLIO)
    ]
    account.updated = [record.id for record in touched if record.id not in account.created]
    if any(source.items for source in account.sources):
        account.evidence = [VerdictCount(**row) for row in canon.evidence.verdict_counts(wake.id)]
    return account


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
