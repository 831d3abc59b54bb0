"""Judging that changes nothing: the owner's last days as simulated wakes, and a file of messages by itself."""

import contextlib
import json
from collections import Counter, deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from typing import Any

from adapters.sources.contract import BATCH_SIZE, Batch, Checkpoint, Owner, PathSettings, Source, Visit
from adapters.sources.events import Editions
from adapters.sources.items import Event, Message, digest, safe_id
from adapters.sources.jsonl import JsonlSource
from canon.conversation import ConversationMessage
from canon.store import Canon
from canon.tasks import Task
from pulse.errors import PulseError, UsageError
from pulse.home import Home
from pulse.judge.findings import Finding
from pulse.judge.gate import decide, message_verdict
from pulse.judge.selector import JudgeSelector
from pulse.run import Budget
from pulse.sources import AGENDA_DAYS, FAR_AHEAD, LONG_AGO, SourceWalk, scratch_canon
from pulse.sources.state import SourceState
from pulse.voice.deadlines import near_notices
from pulse.voice.orientation import Orientation
from pulse.voice.speak import brief_due
from pulse.voice.unanswered import awaiting_reply, unanswered, unread
from pulse.wake.assessor import Assessor
from pulse.wake.context import SourceStatus, Wake
from pulse.wake.live_reader import LiveReader
from pulse.wake.passed_over import BulkSender, InBriefs, Judged, PassedOver, bulk_senders, passed_over
from pulse.wake.run import WAKE_INTERVAL, run_wake


@dataclass
class Rehearsal:
    """What Pulse would have done in the owner's last days."""

    since: datetime
    messages: int = 0
    tasks: list[Task] = field(default_factory=list)
    said: list[ConversationMessage] = field(default_factory=list)
    silences: Counter[str] = field(default_factory=Counter)
    """How many messages led to nothing, by reason."""
    passed_over: list[PassedOver] = field(default_factory=list)
    bulk: list[BulkSender] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    model_calls: int = 0


@dataclass(frozen=True, slots=True)
class JudgedMessage:
    id: object
    verdict: str
    rule: str | None
    score: float
    reason: str
    title: str | None = None
    due: date | None = None
    unknown_language: bool = False


@dataclass
class JudgedFile:
    rows: list[JudgedMessage] = field(default_factory=list)
    set_aside: list[str] = field(default_factory=list)


@dataclass
class _SourceHistory:
    """What a source holds of the period, to be handed out as the simulated time passes."""

    walk: SourceWalk
    messages: deque[Message]
    events: list[Event] | None
    editions: Editions
    judged: list[Judged] = field(default_factory=list)
    _last_in_chat: dict[str, Message] = field(default_factory=dict)

    def remember(self, message: Message, finding: Finding) -> None:
        """Keep a message to be shown, unless it is a copy, Pulse's own, or one that the owner excluded."""
        if not (finding.is_copy or message.from_pulse or self.walk.source.settings.excludes(message)):
            self.judged.append(Judged(message, finding, self._last_in_chat.get(message.thread)))
        if message.medium == "chat":
            self._last_in_chat[message.thread] = message

    def batch(self, now: datetime) -> Batch:
        due: list[Message] = []
        while len(due) < BATCH_SIZE and self.has_news(now):
            due.append(self.messages.popleft())
        start, end = now - timedelta(days=1), now + timedelta(days=AGENDA_DAYS)
        near = [event for event in self.events or () if start < event.end and event.start < end]
        events = None if self.events is None else near
        return Batch(cursor=None, messages=due, events=events, editions=self.editions, more=self.has_news(now))

    def has_news(self, now: datetime) -> bool:
        return bool(self.messages) and min(self.messages[0].at, self.walk.source.visit.now) <= now


@dataclass(kw_only=True)
class _PastReader(LiveReader):
    """Judges as a real wake does, but takes its batches from what was read beforehand."""

    past: Mapping[str, _SourceHistory]

    def open_sources(self, states: Mapping[str, SourceState]) -> dict[str, SourceStatus]:
        sources = {name: history.walk.source for name, history in self.past.items()}
        return {name: SourceStatus(first=source.first, calendar=source.calendar) for name, source in sources.items()}

    def poll(self, name: str, state: SourceState) -> tuple[Source[Any], Checkpoint, Batch]:
        history = self.past[name]
        return history.walk.source, history.walk.checkpoint, history.batch(self.now)

    def assess(
        self, name: str, source: Source[Any], checkpoint: Checkpoint, messages: Sequence[Message]
    ) -> list[Finding | None]:
        findings = super().assess(name, source, checkpoint, messages)
        for message, finding in zip(messages, findings, strict=True):
            if finding:
                self.past[name].remember(message, finding)
        return findings


def rehearse(home: Home, days: int, *, with_model: bool = False) -> Rehearsal:
    """Simulate the wakes of the last days, over the real sources and an empty canon."""
    end = home.clock().astimezone(UTC).replace(microsecond=0)
    now = end - timedelta(days=days)
    rehearsal = Rehearsal(since=now)
    past = {}
    for name in home.config.sources:
        try:
            past[name] = _read_history(home, name, rehearsal.since)
        except PulseError as error:
            rehearsal.unread.append(str(error))
    rehearsal.messages = sum(len(history.messages) for history in past.values())
    canon = scratch_canon(lambda: now, home)
    # One selector for the whole rehearsal, so that it costs one day's cap and not thirty.
    judges = JudgeSelector.of(home, canon, end) if with_model else JudgeSelector.without_model(end)
    sources = {name: home.config.sources[name] for name in past}
    config = home.config.model_copy(update={"judge": judges.model.settings, "sources": sources})
    last_brief = None
    in_briefs: dict[str, InBriefs] = {}
    for now in _wake_times(rehearsal.since, end):
        budget = Budget.starting_now(86400, 86400)
        reader = _PastReader(canon=canon, config=config, now=now, budget=budget, home=home, judges=judges, past=past)
        wake_id = f"{now:%Y%m%d-%H%M}"
        wake = Wake(
            id=wake_id, now=now, canon=canon, config=config, budget=budget, reader=reader, prove_identity=lambda: None
        )
        brief = (wake.today, brief_due(wake))
        # A wake with no news and no brief to give would do nothing.
        if brief != last_brief or any(history.has_news(now) for history in past.values()):
            report = run_wake(wake)
            if brief != last_brief and brief[1]:
                in_briefs |= _named_in_brief(wake)
            last_brief = brief
            rehearsal.model_calls += report.model_calls
            rehearsal.silences.update({row.reason: row.count for row in report.evidence if row.verdict == "silent"})
    rehearsal.tasks = canon.tasks.every()
    rehearsal.said = canon.conversation.delivered()
    judged = [one for history in past.values() for one in history.judged]
    rehearsal.passed_over = passed_over(canon, judged, in_briefs)
    rehearsal.bulk = bulk_senders(judged, in_briefs)
    return rehearsal


def judge_file(path: Path, owner: Owner, judges: JudgeSelector, canon: Canon) -> JudgedFile:
    """Return the verdict on each message of a JSON lines file."""
    visit = Visit(source_name=path.name, owner=owner, now=FAR_AHEAD, stale_before=LONG_AGO, agenda=(LONG_AGO, LONG_AGO))
    walk = SourceWalk(JsonlSource(PathSettings(path=path), visit))
    assessor = Assessor(
        canon=canon,
        source=walk.source,
        name="file",
        kind="jsonl",
        latest=FAR_AHEAD,
        keyed_hash=digest,
        contexts=lambda messages: [walk.source.context(message, walk.checkpoint) for message in messages],
        opinions=judges.opinions,
        skips_copies=False,
    )
    try:
        batches = list(walk.batches())
    except PulseError as error:
        raise UsageError(str(error)) from None
    judged = JudgedFile()
    ids = dict(_ids_as_written(path))
    for batch in batches:
        judged.set_aside += [f"{item.place}: {item.cause}" for item in batch.set_aside]
        for message, finding in zip(batch.messages, assessor.assess(batch.messages), strict=True):
            if finding is None:
                report = judges.model.take_report()
                if report and report.failure:
                    raise PulseError(f"The language model failed: {report.failure.cause}. {report.failure.fix}")
                raise PulseError("It ran out of time.")
            judged.rows.append(_judged_message(ids.get(message.id, message.id), finding))
    return judged


def _named_in_brief(wake: Wake) -> dict[str, InBriefs]:
    """Return by key the messages that this wake's brief names or counts."""
    view = Orientation(wake.canon, wake.config, wake.now)
    is_evening = brief_due(wake) == "evening"
    day = view.today + timedelta(days=1) if is_evening else view.today
    named: dict[str, InBriefs] = {notice.key: "deadline" for notice in near_notices(view, day)}
    for entry in unread(view):
        named |= {message.key: "unread" for message in entry.messages}
    for entry in awaiting_reply(view) if is_evening else unanswered(view):
        named |= {message.key: "unanswered" for message in entry.messages}
    return named


def _wake_times(start: datetime, end: datetime) -> Iterator[datetime]:
    moment = start.replace(minute=0, second=0) + WAKE_INTERVAL
    while moment < end:
        yield moment
        moment += WAKE_INTERVAL
    yield end


def _read_history(home: Home, name: str, since: datetime) -> _SourceHistory:
    walk = SourceWalk.of(home, name, since)
    messages: list[Message] = []
    events = None
    editions: Editions = {}
    for batch in walk.batches():
        messages += [message for message in batch.messages if message.at >= since]
        if batch.events is not None:
            events, editions = list(batch.events), batch.editions
    return _SourceHistory(walk, deque(sorted(messages, key=lambda message: message.at)), events, editions)


def _ids_as_written(path: Path) -> Iterator[tuple[str, object]]:
    """Pair each message's id with the one in the file. A source hashes one that looks like an address or number."""
    with path.open("rb") as lines:
        for line in lines:
            with contextlib.suppress(ValueError, LookupError, TypeError, RecursionError):
                written = json.loads(line)["id"]
                yield safe_id(str(written).strip()), written


def _judged_message(message_id: object, finding: Finding) -> JudgedMessage:
    """Sum up a finding by its first claim that would create a Task, or else by the first that would ask."""
    decided = [(decide(claim), claim) for claim in finding.claims]
    reason = message_verdict(finding, [verdict for verdict, _ in decided]).reason
    silent = JudgedMessage(message_id, "silent", None, finding.score, reason, unknown_language=finding.unknown_language)
    requests = [(verdict, claim) for verdict, claim in decided if verdict.action in ("task", "ask")]
    if not requests:
        return silent
    verdict, claim = min(requests, key=lambda pair: pair[0].action != "task")
    return replace(
        silent, verdict=verdict.action, rule=claim.kind, reason=verdict.reason, title=claim.title, due=claim.due
    )
