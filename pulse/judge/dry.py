"""The judge and the gate over a file of messages, with no memory: nothing is stale, a duplicate, or over a cap."""

import contextlib
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from pathlib import Path

from adapters.sources.contract import Owner, PathSettings, Visit
from adapters.sources.items import digest, safe_id
from adapters.sources.jsonl import JsonlSource
from canon.store import Canon
from pulse.errors import PulseError, UsageError
from pulse.judge.assessor import Assessor
from pulse.judge.choice import JudgeSelector
from pulse.judge.findings import Finding
from pulse.judge.gate import decide, overall
from pulse.sources.trial import LONG_AGO, SourceWalk, UnreadableSourceError

_FAR_AHEAD = datetime(9000, 1, 1, tzinfo=UTC)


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


def judge_file(path: Path, owner: Owner, bench: JudgeSelector, canon: Canon) -> DryJudgment:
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
        opinions=bench.opinions,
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
                failure = (report := bench.take_report()) and report.failure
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
