"""Judging that changes nothing: the owner's last days as simulated wakes, and a file of messages by itself."""

import contextlib
import json
from collections import Counter, deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from typing import Any

from adapters.sources.contract import BATCH_SIZE, Batch, Checkpoint, Owner, PathSettings, Source, Visit
from adapters.sources.items import Event, Message, digest, safe_id
from adapters.sources.jsonl import JsonlSource
from canon.conversation import ConversationMessage
from canon.store import Canon
from canon.tasks import Task
from pulse.config import JudgeSettings
from pulse.errors import PulseError, UsageError
from pulse.home import Home
from pulse.incidents import Failure
from pulse.judge.findings import Finding
from pulse.judge.gate import decide, overall
from pulse.judge.selector import JudgeSelector
from pulse.run import Budget
from pulse.sources import AGENDA_DAYS, LONG_AGO, SourceWalk, UnreadableSourceError, scratch_canon
from pulse.sources.state import SourceState
from pulse.voice.speak import brief_due
from pulse.wake.assessor import Assessor
from pulse.wake.context import SourceStatus, Wake
from pulse.wake.live_reader import LiveReader
from pulse.wake.run import WAKE_INTERVAL, run_wake

_FAR_AHEAD = datetime(9000, 1, 1, tzinfo=UTC)


@dataclass
class Rehearsal:
    since: datetime
    messages: int = 0
    tasks: list[Task] = field(default_factory=list)
    said: list[ConversationMessage] = field(default_factory=list)
    silences: Counter[str] = field(default_factory=Counter)
    """How many messages led to nothing, by reason."""
    unread: list[str] = field(default_factory=list)
    model_calls: int = 0


@dataclass
class _Past:
    """What a source holds of the period, to be handed out as the simulated time passes."""

    walk: SourceWalk
    messages: deque[Message]
    events: list[Event] | None

    def batch(self, now: datetime) -> Batch:
        due: list[Message] = []
        while len(due) < BATCH_SIZE and self.has_news(now):
            due.append(self.messages.popleft())
        near = [
            one
            for one in self.events or ()
            if now - timedelta(days=1) < one.end and one.start < now + timedelta(AGENDA_DAYS)
        ]
        return Batch(cursor=None, messages=due, events=None if self.events is None else near, more=self.has_news(now))

    def has_news(self, now: datetime) -> bool:
        return bool(self.messages) and min(self.messages[0].at, self.walk.source.visit.now) <= now


class _PastReader(LiveReader):
    pasts: Mapping[str, _Past]

    def survey(self, states: Mapping[str, SourceState]) -> dict[str, SourceStatus]:
        sources = {name: past.walk.source for name, past in self.pasts.items()}
        return {name: SourceStatus(first=source.first, calendar=source.calendar) for name, source in sources.items()}

    def freeze(self, names: list[str]) -> None:
        pass

    def poll(self, name: str, state: SourceState) -> tuple[Source[Any], Checkpoint, Batch] | Failure:
        past = self.pasts[name]
        return past.walk.source, past.walk.checkpoint, past.batch(self.now)


def rehearse(home: Home, days: int, *, with_model: bool = False) -> Rehearsal:
    end = home.clock().astimezone(UTC).replace(microsecond=0)
    now = end - timedelta(days=days)
    result = Rehearsal(since=now)
    pasts = dict(_read_pasts(home, result))
    result.messages = sum(len(past.messages) for past in pasts.values())
    judge = home.config.judge if with_model else JudgeSettings.model_construct()
    config = home.config.model_copy(
        update={"judge": judge, "sources": {name: home.config.sources[name] for name in pasts}}
    )
    canon = scratch_canon(lambda: now, home)
    # One selector for the whole rehearsal, so that it costs one day's cap and not thirty.
    judges = JudgeSelector.of(home, canon, end) if with_model else JudgeSelector.without_model(end)
    briefed = None
    for now in _wake_times(result.since, end):
        budget = Budget.starting_now(86400, 86400)
        reader = _PastReader(canon=canon, config=config, now=now, budget=budget, home=home, judges=judges)
        reader.pasts = pasts
        wake = Wake(
            id=f"{now:%Y%m%d-%H%M}",
            now=now,
            canon=canon,
            config=config,
            budget=budget,
            reader=reader,
            prove=lambda: None,
        )
        # A wake with no news and no brief to give would do nothing.
        if any(past.has_news(now) for past in pasts.values()) or briefed != (wake.today, brief_due(wake)):
            briefed = wake.today, brief_due(wake)
            account = run_wake(wake)
            result.model_calls += account.model_calls
            result.silences.update({one.reason: one.count for one in account.evidence if one.verdict == "silent"})
    result.tasks, result.said = canon.tasks.every(), canon.conversation.delivered()
    return result


def _wake_times(start: datetime, end: datetime) -> Iterator[datetime]:
    moment = start.replace(minute=0, second=0)
    while (moment := moment + WAKE_INTERVAL) < end:
        yield moment
    yield end


def _read_pasts(home: Home, result: Rehearsal) -> Iterator[tuple[str, _Past]]:
    for name in home.config.sources:
        messages: list[Message] = []
        events = None
        try:
            walk = SourceWalk.of(home, name, result.since)
            for batch in walk.batches():
                messages += [message for message in batch.messages if message.at >= result.since]
                events = events if batch.events is None else list(batch.events)
        except PulseError as error:
            result.unread.append(str(error))
        else:
            yield name, _Past(walk, deque(sorted(messages, key=lambda message: message.at)), events)


@dataclass(frozen=True, slots=True)
class Judged:
    id: object
    verdict: str
    rule: str | None
    score: float
    reason: str
    title: str | None = None
    due: date | None = None
    unknown_language: bool = False


@dataclass
class DryJudgment:
    rows: list[Judged] = field(default_factory=list)
    set_aside: list[str] = field(default_factory=list)


def judge_file(path: Path, owner: Owner, judges: JudgeSelector, canon: Canon) -> DryJudgment:
    visit = Visit(
        source_name=path.name, owner=owner, now=_FAR_AHEAD, stale_before=LONG_AGO, agenda=(LONG_AGO, LONG_AGO)
    )
    walk = SourceWalk(JsonlSource(PathSettings(path=path), visit))
    assessor = Assessor(
        canon=canon,
        owner=owner,
        source="file",
        kind="jsonl",
        now=_FAR_AHEAD,
        stale_before=LONG_AGO,
        keyed_hash=digest,
        excludes=lambda _: False,
        contexts=lambda messages: [walk.source.context(message, walk.checkpoint) for message in messages],
        opinions=judges.opinions,
        skips_copies=False,
    )
    result = DryJudgment()
    try:
        batches = list(walk.batches())
    except UnreadableSourceError as error:
        raise UsageError(str(error)) from None
    ids = dict(_ids_as_written(path))
    for batch in batches:
        result.set_aside += [f"{item.place}: {item.cause}" for item in batch.set_aside]
        for message, finding in zip(batch.messages, assessor.assess(batch.messages), strict=True):
            if finding is None:
                failure = (report := judges.model.take_report()) and report.failure
                raise PulseError(
                    f"The language model failed: {failure.cause}. {failure.fix}" if failure else "It ran out of time."
                )
            result.rows.append(_row(ids.get(message.id, message.id), finding))
    return result


def _ids_as_written(path: Path) -> Iterator[tuple[str, object]]:
    """A source hashes an id that looks like an address or a number. The caller wants theirs back."""
    with path.open("rb") as lines:
        for line in lines:
            with contextlib.suppress(ValueError, LookupError, TypeError, RecursionError):
                written = json.loads(line)["id"]
                yield safe_id(str(written).strip()), written


def _row(message_id: object, finding: Finding) -> Judged:
    decided = [(decide(claim), claim) for claim in finding.claims]
    births = [(verdict, claim) for verdict, claim in decided if verdict.action in ("task", "ask")]
    if not births:
        reason = overall(finding, [verdict for verdict, _ in decided]).reason
        return Judged(message_id, "silent", None, finding.score, reason, unknown_language=finding.unknown_language)
    verdict, claim = min(births, key=lambda pair: pair[0].action != "task")
    return Judged(
        message_id,
        verdict.action,
        claim.kind,
        finding.score,
        verdict.reason,
        claim.title,
        claim.due,
        finding.unknown_language,
    )
