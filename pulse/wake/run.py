"""The wake itself, from its snapshot to the last message, and the order in which it reads sources."""

import logging
from datetime import datetime, timedelta

from adapters.sources.contract import Outcome
from canon.kinds import Kind
from pulse.signals import source_of
from pulse.sources.state import NEEDS_USER_ACTION, SourceState, source_state
from pulse.tasks.dismissals import learn_dismissals
from pulse.tasks.portfolio import update_portfolio
from pulse.timekeeping import Timekeeper
from pulse.voice.speak import deliver, speak
from pulse.wake.context import SourceStatus, VerdictCount, Wake, WakeReport, WakeSnapshot
from pulse.wake.handshake import read_sources
from pulse.wake.signals import handle_signals, raise_due_signals

log = logging.getLogger(__name__)
SIGNAL_PAGE = 200
WAKE_INTERVAL = timedelta(minutes=30)
_RETRY_LOCAL_AFTER = timedelta(hours=12)
_JITTER = timedelta(minutes=1)
"""Cron starts a few seconds early or late, and `every=1h` should not turn into 90 minutes for that."""


def run_wake(wake: Wake) -> WakeReport:
    """Read the sources, handle the signals, and speak. The caller holds the lock and has taken in manual edits."""
    first_seq = wake.canon.db.seq
    raise_due_signals(wake)
    learn_dismissals(wake)
    snapshot = _take_snapshot(wake)
    read_sources(wake, snapshot)
    handle_signals(wake, snapshot)
    wake.prove_identity()
    update_portfolio(wake.canon, wake.author)
    wake.report.unknown = speak(wake, has_news=wake.report.judged > 0)
    wake.prove_identity()
    wake.report.sent = deliver(wake)
    return _finish_report(wake, first_seq)


def _take_snapshot(wake: Wake) -> WakeSnapshot:
    queue_revision, signals = wake.canon.signals.page(SIGNAL_PAGE)
    states = {name: source_state(wake.canon, name, entry.kind) for name, entry in wake.config.sources.items()}
    statuses = wake.reader.open_sources(states)
    signalled = {source_of(signal, wake.config) for signal in signals}
    due = [name for name in states if _is_due(states[name], statuses[name], wake.now, signalled=name in signalled)]
    drift = Timekeeper(wake.canon).drift
    if drift and drift.own < drift.host:  # If the host is right, a first read would take years of backlog for news.
        due = [name for name in due if states[name].outcome]
    due.sort(key=lambda name: (_rank(states[name], statuses[name], wake.now), name))
    log.debug("%d signals pending; sources due: %s", len(signals), due)
    wake.reader.freeze_windows(due)
    return WakeSnapshot(queue_revision, signals, states, statuses, due)


def _is_due(state: SourceState, status: SourceStatus, now: datetime, *, signalled: bool) -> bool:
    clock_went_back = state.last_attempt_at is not None and state.last_attempt_at > now
    if state.outcome is Outcome.RATE_LIMITED and state.due_at and not clock_went_back:
        return state.due_at <= now
    if _setup_changed(state, status):
        return True
    if state.outcome in NEEDS_USER_ACTION:
        # WhatsApp is local, so a try locks no account, and linking it again can leave no trace to notice.
        waited = state.last_attempt_at is None or now - state.last_attempt_at >= _RETRY_LOCAL_AFTER
        return status.first and (waited or state.outcome is Outcome.TOOL_ABSENT)
    return status.first or signalled or clock_went_back or state.due_at is None or state.due_at <= now + _JITTER


def _rank(state: SourceState, status: SourceStatus, now: datetime) -> tuple[bool, bool, bool, bool, datetime]:
    """Sort a `first` source ahead, then one that expires soon, was just repaired, is new, or is longest due."""
    expiring = status.expires_at is not None and status.expires_at <= now + 2 * WAKE_INTERVAL
    read_before = state.last_attempt_at is not None
    return not status.first, not expiring, not _setup_changed(state, status), read_before, state.due_at or now


def _setup_changed(state: SourceState, status: SourceStatus) -> bool:
    """Whether the source is failing, and something that could end that has changed since."""
    incident = state.incident
    return incident is not None and incident.fingerprint != status.fingerprint(incident.failure.outcome)


def _finish_report(wake: Wake, first_seq: int) -> WakeReport:
    report = wake.report
    report.id = wake.id
    report.at = wake.now
    new = wake.canon.index.written_since(first_seq, wake.author, only_new=True)
    report.created = [record.id for record in new if record.kind is Kind.TASK]
    for record in wake.canon.index.written_since(first_seq, wake.author):
        if record.kind not in (Kind.NOW, Kind.PORTFOLIO) and record.id not in report.created:
            report.updated.append(record.id)
    if any(source.items for source in report.sources):
        report.evidence = [VerdictCount(**row) for row in wake.canon.ledger.verdict_counts(wake.id)]
    return report
