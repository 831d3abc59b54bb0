"""The handshake with each source: poll, judge, commit, read back, acknowledge."""

import logging
from collections import deque
from datetime import timedelta

from adapters.sources.contract import Outcome
from pulse.config import duration
from pulse.incidents import Backoff, Failure
from pulse.llm import keep_report
from pulse.sources.state import AGENDAS, NEEDS_USER_ACTION, QUIET_MIRROR, SOURCES, SourceState, agenda_of
from pulse.wake.context import PollResult, SourceReport, SourceStatus, Wake, WakeSnapshot, fingerprint

_TURN_BATCHES = 5
_TURN_SECONDS = 60
_BACKOFF = Backoff(timedelta(minutes=15), timedelta(hours=2), longest_asked=timedelta(days=7))
log = logging.getLogger(__name__)
_SET_ASIDE_NAMED = 20


def read_sources(wake: Wake, freeze: WakeSnapshot) -> None:
    queue = deque(_SourcePoller(wake, name, freeze.states[name], freeze.surveys[name]) for name in freeze.order)
    while queue:
        visit = queue.popleft()
        may_yield = bool(queue) and not visit.survey.first and not visit.batches
        turn_began = None
        while not visit.finished:
            elapsed = wake.budget.read()
            turn_began = elapsed if turn_began is None else turn_began
            if elapsed >= wake.budget.soft:
                return
            if may_yield and (visit.batches >= _TURN_BATCHES or elapsed - turn_began >= _TURN_SECONDS):
                queue.append(visit)
                break
            visit.take_batch()


class _SourcePoller:
    def __init__(self, wake: Wake, name: str, state: SourceState, survey: SourceStatus) -> None:
        self.wake = wake
        self.canon = wake.canon
        self.name = name
        self.survey = survey
        self.state = state.model_copy(update={"calendar": survey.calendar, "expires_at": survey.expires_at})
        self.account = SourceReport(name=name)
        self.batches = 0
        self.finished = False
        self.had_gap = False

    def take_batch(self) -> None:
        if not self.batches:
            self.wake.account.sources.append(self.account)
        self.batches += 1
        reading = self.wake.reader.read(self.name, self.state)
        if reading.judge:
            self.wake.account.model_calls += reading.judge.usage.calls
            keep_report(self.canon, reading.judge, self.wake.id, self.wake.now, self.wake.today)
        self.finished = reading.failure is not None or not reading.more
        if reading.failure:
            self._record_failure(reading.failure)
            return
        if reading.findings:
            self._commit_meaning(reading)
        if reading.deferred:
            self._record_deferral(reading)
        else:
            self._acknowledge(reading)

    def _record_deferral(self, reading: PollResult) -> None:
        """The checkpoint stays. What was judged is in the ledger, so it is not judged again."""
        self.account.items += len(reading.findings)
        self.account.cause = "messages wait for the language model"
        with self.canon.transaction():
            self.canon.receipts.add(self.name, Outcome.PARTIAL, len(reading.findings), {"cause": self.account.cause})
            self._save(Outcome.PARTIAL, {"incident": None, "due_at": self.wake.now})

    def _commit_meaning(self, reading: PollResult) -> None:
        from pulse.wake.integrate import integrate

        self.wake.prove()
        before = self.canon.db.seq
        with self.canon.transaction():
            for finding in reading.findings:
                integrate(self.wake, self.name, finding)
        self.canon.read_back(before)

    def _acknowledge(self, reading: PollResult) -> None:
        """The only place where a checkpoint moves."""
        with self.canon.transaction():
            items = len(reading.findings) + self._keep_agenda(reading)
            self.account.items += items
            self.account.set_aside += reading.set_aside
            self.had_gap |= reading.gap is not None
            news = self.account.items or self.account.set_aside
            outcome = Outcome.PARTIAL if reading.more or self.had_gap else Outcome.SUCCESS if news else Outcome.EMPTY
            self.canon.receipts.add(self.name, outcome, items, _details(reading))
            self.canon.receipts.add_marks(self.name, reading.marks)
            self._save(outcome, self._progress(reading, grew=bool(items or reading.set_aside)))

    def _progress(self, reading: PollResult, grew: bool) -> dict[str, object]:
        now, every = self.wake.now, self.wake.config.sources[self.name].every
        grew_at = now if grew else self.state.grew_at or now
        stalled = self.survey.mirror and now - grew_at >= QUIET_MIRROR
        return {
            "cursor": reading.cursor,
            "account": reading.account or self.state.account,
            "covered_through": self.state.covered_through if reading.more or stalled else now,
            "due_at": now + duration(every) if every and not reading.more else now,
            "grew_at": grew_at,
            "stalled": stalled,
            "incident": None,
        } | ({"gap": reading.gap, "gap_found_at": now} if reading.gap else {})

    def _keep_agenda(self, reading: PollResult) -> int:
        """How many meetings are new, changed or gone."""
        if reading.meetings is None:
            return 0
        earlier = agenda_of(self.canon, self.name)
        known, agenda = earlier.meetings, earlier.followed_by(reading.meetings, len(reading.set_aside), self.wake.now)
        self.canon.state.put(AGENDAS, self.name, agenda)
        still_to_come = {meeting for meeting in known if meeting.end > self.wake.now}
        return len(
            {meeting.id for meeting in (set(agenda.meetings) - set(known)) | (still_to_come - set(agenda.meetings))}
        )

    def _record_failure(self, failure: Failure) -> None:
        now = self.wake.now
        needs_owner = failure.outcome in (*NEEDS_USER_ACTION, Outcome.IDENTITY_MISMATCH)
        incident = _BACKOFF.after(
            self.state.incident,
            failure,
            now=now,
            fingerprint=fingerprint(failure.outcome, self.survey),
            wake_id=self.wake.id,
            critical=self.survey.critical or needs_owner,
        )
        due_at = incident.retry_at
        if needs_owner:  # Looking at the account again is harmless. Anything else waits until the set-up has changed.
            due_at = now if failure.outcome is Outcome.IDENTITY_MISMATCH else None
        self.account.cause = failure.cause
        with self.canon.transaction():
            self.canon.receipts.add(self.name, failure.outcome, 0, {"cause": failure.cause})
            self._save(failure.outcome, {"incident": incident, "due_at": due_at})

    def _save(self, outcome: Outcome, changes: dict[str, object]) -> None:
        self.state = self.state.model_copy(update={**changes, "outcome": outcome, "last_attempt_at": self.wake.now})
        self.canon.state.put(SOURCES, self.name, self.state)
        log.debug("source %s: %s, %d items so far", self.name, outcome, self.account.items)
        self.account.outcome, self.account.covered_through = outcome, self.state.covered_through


def _details(reading: PollResult) -> dict[str, object]:
    """With the keys that the checkpoint passes, so that `pulse doctor` can hold them against the ledger."""
    details = {
        "passed": [finding.key for finding in reading.findings if not finding.is_copy],
        "set_aside": len(reading.set_aside),
        "causes": reading.set_aside[:_SET_ASIDE_NAMED],
        "gap": [moment.isoformat() for moment in reading.gap or ()],
    }
    return {name: value for name, value in details.items() if value}
