"""The handshake with each source: poll, judge, commit, read back, acknowledge."""

import logging
from collections import deque
from datetime import timedelta

from adapters.sources.contract import Outcome
from pulse.config import duration
from pulse.incidents import Backoff, Failure
from pulse.llm import save_model_report
from pulse.sources.agenda import AGENDAS, agenda_of
from pulse.sources.state import NEEDS_USER_ACTION, QUIET_MIRROR, SOURCES
from pulse.wake.context import PollResult, SourceReport, Wake, WakeSnapshot

log = logging.getLogger(__name__)
_YIELD_AFTER_BATCHES = 5
_LONG_BACKLOG_BATCHES = 20
_YIELD_AFTER_SECONDS = 60
_BACKOFF = Backoff(timedelta(minutes=15), timedelta(hours=2), longest_asked=timedelta(days=7))
_MAX_CAUSES_KEPT = 20


def read_sources(wake: Wake, snapshot: WakeSnapshot) -> None:
    """Read the due sources until the soft limit. One with a long backlog yields to the others, once."""
    queue = deque(_SourcePoller(wake, snapshot, name) for name in snapshot.due_sources)
    while queue:
        poller = queue.popleft()
        may_yield = bool(queue) and not poller.status.first and not poller.batches
        began = None
        while not poller.finished:
            elapsed = wake.budget.record_elapsed()
            if began is None:
                began = elapsed
            if elapsed >= wake.budget.soft:
                log.info("out of time before %s and %d more sources", poller.name, len(queue))
                return
            if may_yield and (poller.batches >= _YIELD_AFTER_BATCHES or elapsed - began >= _YIELD_AFTER_SECONDS):
                queue.append(poller)
                break
            poller.take_batch()


class _SourcePoller:
    """Takes one source's batches in one wake, and keeps its state and its report up to date."""

    def __init__(self, wake: Wake, snapshot: WakeSnapshot, name: str) -> None:
        self.wake = wake
        self.canon = wake.canon
        self.name = name
        self.status = snapshot.statuses[name]
        learned = {"calendar": self.status.calendar, "expires_at": self.status.expires_at}
        state = snapshot.states[name]
        self.state = state.model_copy(update={**learned, "first_read": state.counts_from(wake.now)})
        self.report = SourceReport(name=name)
        self.batches = 0
        self.finished = False
        self.had_gap = False

    def take_batch(self) -> None:
        if not self.batches:
            self.wake.report.sources.append(self.report)
        self.batches += 1
        if self.batches == _LONG_BACKLOG_BATCHES:
            self.canon.db.expect_many_writes()
        result = self.wake.reader.read(self.name, self.state)
        if result.judge:
            self.wake.report.model_calls += result.judge.usage.calls
            save_model_report(self.canon, result.judge, self.wake.id, self.wake.now, self.wake.today)
        self.finished = result.failure is not None or not result.more
        if result.failure:
            self._record_failure(result.failure)
            return
        if result.findings:
            self._commit_findings(result)
        if result.deferred:
            self._record_deferral(result)
        else:
            self._acknowledge(result)

    def _commit_findings(self, result: PollResult) -> None:
        from pulse.wake.integrate import integrate

        self.wake.prove_identity()
        before = self.canon.db.seq
        with self.canon.transaction(), self.canon.records.indexing_logs_once():
            for finding in result.findings:
                integrate(self.wake, self.name, finding)
        self.canon.read_back(before)

    def _acknowledge(self, result: PollResult) -> None:
        """Write the batch's receipt and move the checkpoint, which nothing else moves."""
        with self.canon.transaction():
            items = len(result.findings) + self._save_agenda(result)
            self.report.items += items
            self.report.set_aside += result.unread
            self.had_gap = self.had_gap or result.gap is not None
            outcome = Outcome.SUCCESS if self.report.items or self.report.set_aside else Outcome.EMPTY
            if result.more or self.had_gap:
                outcome = Outcome.PARTIAL
            self.canon.receipts.add(self.name, outcome, items, _receipt_details(result))
            self.canon.receipts.add_marks(self.name, result.marks)
            for key, look in result.second_looks.items():
                self.canon.loose_ends.set_late(key, look)
            self._save_progress(outcome, result, grew=bool(items or result.set_aside))

    def _save_progress(self, outcome: Outcome, result: PollResult, *, grew: bool) -> None:
        now = self.wake.now
        every = self.wake.config.sources[self.name].every
        grew_at = now if grew else min(self.state.grew_at or now, now)
        stalled = self.status.mirror and now - grew_at >= QUIET_MIRROR
        if result.gap:
            self.state = self.state.model_copy(update={"gap": result.gap, "gap_found_at": now})
        self._save(
            outcome,
            cursor=result.cursor,
            account=result.account or self.state.account,
            covered_through=self.state.covered_through if result.more or stalled else now,
            due_at=now + duration(every) if every and not result.more else now,
            grew_at=grew_at,
            stalled=stalled,
            incident=None,
        )

    def _save_agenda(self, result: PollResult) -> int:
        """Store a calendar's meetings, and return how many are new, changed or gone."""
        if result.meetings is None:
            return 0
        earlier = agenda_of(self.canon, self.name)
        agenda = earlier.followed_by(result.meetings, len(result.set_aside), self.wake.now, result.editions)
        self.canon.state.put(AGENDAS, self.name, agenda)
        added = set(agenda.meetings) - set(earlier.meetings)
        gone = {meeting for meeting in earlier.meetings if meeting.end > self.wake.now} - set(agenda.meetings)
        return len({meeting.id for meeting in added | gone})

    def _record_deferral(self, result: PollResult) -> None:
        """Leave the checkpoint where it is. What was judged is in the ledger, so it is not judged again."""
        self.report.items += len(result.findings)
        self.report.set_aside += result.unread
        details = _receipt_details(result)
        if not result.more:
            details["cause"] = self.report.cause = "messages wait for the language model"
        with self.canon.transaction():
            self.canon.receipts.add(self.name, Outcome.PARTIAL, len(result.findings), details)
            self._save(Outcome.PARTIAL, incident=None, due_at=self.wake.now)

    def _record_failure(self, failure: Failure) -> None:
        incident = _BACKOFF.after(
            self.state.incident,
            failure,
            now=self.wake.now,
            fingerprint=self.status.fingerprint(failure.outcome),
            wake_id=self.wake.id,
            critical=self.status.critical or failure.outcome in (*NEEDS_USER_ACTION, Outcome.IDENTITY_MISMATCH),
        )
        due_at = incident.retry_at
        if failure.outcome is Outcome.IDENTITY_MISMATCH:
            due_at = self.wake.now  # Checking the account again is harmless.
        elif failure.outcome in NEEDS_USER_ACTION:
            due_at = None  # It waits until the set-up has changed.
        self.report.cause = failure.cause
        with self.canon.transaction():
            self.canon.receipts.add(self.name, failure.outcome, 0, {"cause": failure.cause})
            self._save(failure.outcome, incident=incident, due_at=due_at)

    def _save(self, outcome: Outcome, **changes: object) -> None:
        self.state = self.state.model_copy(update={**changes, "outcome": outcome, "last_attempt_at": self.wake.now})
        self.canon.state.put(SOURCES, self.name, self.state)
        log.debug("source %s: %s, %d items so far", self.name, outcome, self.report.items)
        self.report.outcome = outcome
        self.report.covered_through = self.state.covered_through


def _receipt_details(result: PollResult) -> dict[str, object]:
    details = {
        # `pulse doctor` checks that each key which the checkpoint has passed is in the ledger.
        "passed": [finding.key for finding in result.findings if not finding.is_copy],
        "set_aside": len(result.unread),
        "causes": result.unread[:_MAX_CAUSES_KEPT],
        "gap": [moment.isoformat() for moment in result.gap or ()],
    }
    return {name: value for name, value in details.items() if value}
