"""Reads real sources and asks a real judge. Message bodies go no further than this."""

import contextlib
import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import accumulate
from typing import TYPE_CHECKING, Any, TypeVar

from adapters.process import call_with_timeout
from adapters.sources.contract import BATCH_SIZE, Batch, Checkpoint, Outcome, Source, SourceError
from adapters.sources.items import MAX_TEXT_CHARS, Message, digest
from canon.loose_ends import SecondLook
from canon.store import Canon
from pulse.config import Config
from pulse.errors import UsageError
from pulse.home import Home, KeyedHash
from pulse.incidents import Failure
from pulse.judge.findings import Finding
from pulse.judge.selector import JudgeSelector
from pulse.language.privacy import claim_line
from pulse.run import Budget
from pulse.sources import FAR_AHEAD, open_source, visit_for
from pulse.sources.agenda import meeting_from
from pulse.sources.state import SourceState
from pulse.wake.context import PollResult, SourceStatus

if TYPE_CHECKING:
    from pulse.wake.assessor import Assessor

log = logging.getLogger(__name__)
T = TypeVar("T")

_LOCAL_CALL_SECONDS = 5
"""For the calls that are meant to be cheap and local. A dead network drive can hang even those."""
_CHARS_AT_ONCE = 3 * MAX_TEXT_CHARS
"""Judging takes time by the page, and a wake looks at its budget only between reads."""
_CLEAN_UP_SECONDS = 0.5
"""An adapter's own timeout comes this much before ours, so that it gets to end its child processes."""


@dataclass(kw_only=True)
class LiveReader:
    """The `SourceReader` of a real wake."""

    canon: Canon
    config: Config
    now: datetime
    budget: Budget
    home: Home | None
    """None in a replay away from any home."""
    judges: JudgeSelector
    check_accounts: bool = True
    is_late: bool = False
    """`now` is Pulse's own count, and may lag. A message that is dated later then keeps its date."""
    _sources: dict[str, Source[Any] | Failure] = field(default_factory=dict, init=False)
    _accounts: dict[str, str | None] = field(default_factory=dict, init=False)
    _unfinished: dict[str, tuple[Source[Any], Checkpoint, Batch]] = field(default_factory=dict, init=False)

    @property
    def keyed_hash(self) -> KeyedHash:
        return self.home.keyed_hash if self.home else digest

    def open_sources(self, states: Mapping[str, SourceState]) -> dict[str, SourceStatus]:
        return {name: self._open(name, state) for name, state in states.items()}

    def freeze_windows(self, names: list[str]) -> None:
        for name in names:
            source = self._sources.get(name)
            if isinstance(source, Source):
                with contextlib.suppress(Exception):  # The poll meets the same trouble, and reports it.
                    call_with_timeout(min(_LOCAL_CALL_SECONDS, self.budget.remaining()), source.freeze)

    def read(self, name: str, state: SourceState) -> PollResult:
        polled = self._unfinished.pop(name, None) or self.poll(name, state)
        if isinstance(polled, Failure):
            return PollResult(failure=polled)
        source, checkpoint, batch = polled
        share, rest = _split_by_size(batch.messages)
        try:
            findings = self.assess(name, source, checkpoint, share) if share else []
        except Exception as error:
            return PollResult(failure=_as_failure("judging its messages", error), judge=self.judges.model.take_report())
        judged = tuple(finding for finding in findings if finding)
        if len(judged) < len(findings):
            return PollResult(findings=judged, deferred=True, judge=self.judges.model.take_report())
        if rest:
            self._unfinished[name] = source, checkpoint, replace(batch, messages=rest)
            return PollResult(findings=judged, deferred=True, more=True, judge=self.judges.model.take_report())
        return PollResult(
            account=self._accounts.get(name),
            cursor=batch.cursor,
            marks=dict(batch.marks),
            findings=judged,
            second_looks={} if batch.more else self._second_looks(name, source, checkpoint),
            judge=self.judges.model.take_report(),
            meetings=None if batch.events is None else tuple(map(meeting_from, batch.events)),
            editions=dict(batch.editions),
            set_aside=tuple(claim_line(f"{item.place}: {item.cause}", 200) for item in batch.set_aside),
            more=batch.more,
            gap=batch.gap,
        )

    def poll(self, name: str, state: SourceState) -> tuple[Source[Any], Checkpoint, Batch] | Failure:
        """Check the source's account, then take its next batch, unjudged."""
        source = self._sources[name]
        if isinstance(source, Failure):
            return source
        checkpoint = Checkpoint(state.cursor, self.canon.receipts.marks(name))
        try:
            if self.check_accounts and name not in self._accounts:
                account = self._call(source, source.account)
                self._accounts[name] = self.keyed_hash(account) if account else None
            if state.account and self._accounts.get(name, state.account) != state.account:
                fix = f"If the new account is yours, run `pulse source accept {name}`."
                return Failure(outcome=Outcome.IDENTITY_MISMATCH, cause="it is signed in to another account", fix=fix)
            return source, checkpoint, self._call(source, lambda: source.poll(checkpoint))
        except SourceError as error:
            return Failure.of(error)
        except TimeoutError:
            return Failure(cause="it did not answer in time", fix=f"Run `pulse source check {name}` to try it now.")
        except Exception as error:
            return _as_failure("reading it", error)

    def assess(
        self, name: str, source: Source[Any], checkpoint: Checkpoint, messages: Sequence[Message]
    ) -> list[Finding | None]:
        return self._assessor(name, source, checkpoint).assess(messages)

    def _second_looks(self, name: str, source: Source[Any], checkpoint: Checkpoint) -> dict[str, SecondLook]:
        refs = self.canon.loose_ends.unexamined(name, self.now.astimezone(self.config.zone).date(), BATCH_SIZE)
        if not refs:
            return {}
        from pulse.wake.second_look import second_looks

        # The embedded judge, since a language model has been paid for these once.
        judge = self.judges.embedded().judge
        assessor = replace(self._assessor(name, source, checkpoint), opinions=judge, skips_seen=False)
        try:
            return second_looks(assessor, checkpoint, refs, lambda fetch: self._call(source, fetch))
        except Exception as error:  # It must not cost the source its new messages.
            log.error("a second look failed", exc_info=error)
            return dict.fromkeys(refs, SecondLook())

    def _assessor(self, name: str, source: Source[Any], checkpoint: Checkpoint) -> "Assessor":
        from pulse.wake.assessor import Assessor

        return Assessor(
            canon=self.canon,
            source=source,
            name=name,
            kind=self.config.sources[name].kind,
            latest=FAR_AHEAD if self.is_late else self.now,
            keyed_hash=self.keyed_hash,
            contexts=lambda wanted: self._contexts(source, checkpoint, wanted),
            opinions=self.judges.opinions,
        )

    def _open(self, name: str, state: SourceState) -> SourceStatus:
        entry = self.config.sources[name]
        settings = digest(entry.kind, sorted(entry.settings.items()))
        try:
            source = open_source(entry, visit_for(self.config, name, self.now, state, self.home))
        except UsageError as error:
            self._sources[name] = Failure(outcome=Outcome.TOOL_ABSENT, cause="its settings are wrong", fix=str(error))
            return SourceStatus(condition=settings, calendar=state.calendar)
        self._sources[name] = source
        try:
            condition, expires_at = call_with_timeout(
                _LOCAL_CALL_SECONDS, lambda: (source.condition(), source.credential_expires_at())
            )
        except Exception:  # The poll meets the same trouble, and reports it.
            condition, expires_at = "", None
        secret_version = source.visit.credential.version() if source.secret_name else None
        return SourceStatus(
            condition=digest(settings, condition, secret_version),
            expires_at=expires_at,
            first=source.first,
            critical=source.critical,
            mirror=source.mirror if entry.mirror is None else entry.mirror,
            calendar=source.calendar,
        )

    def _call(self, source: Source[Any], call: Callable[[], T]) -> T:
        seconds = min(self.config.wake.poll_seconds, self.budget.remaining())
        source.visit = replace(source.visit, timeout=max(seconds - _CLEAN_UP_SECONDS, seconds / 2))
        return call_with_timeout(seconds, call)

    def _contexts(
        self, source: Source[Any], checkpoint: Checkpoint, messages: Sequence[Message]
    ) -> list[Sequence[Message] | None]:
        """Return the earlier messages of each one's thread, or None where they could not be read in time."""
        found: list[Sequence[Message] | None] = [None] * len(messages)

        def read_all() -> None:
            for index, message in enumerate(messages):
                with contextlib.suppress(SourceError):
                    found[index] = source.context(message, checkpoint)

        with contextlib.suppress(TimeoutError):
            self._call(source, read_all)
        return list(found)  # A copy, since an abandoned thread may still write to it.


def _split_by_size(messages: Sequence[Message]) -> tuple[Sequence[Message], Sequence[Message]]:
    """Return the messages that are judged at once, and the rest."""
    totals = accumulate(len(message.text) for message in messages)
    count = max(1, sum(total <= _CHARS_AT_ONCE for total in totals))
    return messages[:count], messages[count:]


def _as_failure(doing: str, error: Exception) -> Failure:
    log.error("%s failed", doing, exc_info=error)
    cause = f"{doing} failed with {type(error).__name__}"  # Only its type: its text may quote a message.
    return Failure(cause=cause, fix="Nothing is lost. If it lasts, report it with `pulse.log` from the home.")
