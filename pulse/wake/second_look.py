"""Finds the loose ends in the messages that were read just before an upgrade from a release that kept none."""

import contextlib
from collections.abc import Callable, Sequence
from typing import Any

from adapters.sources.contract import Checkpoint, Source, SourceError
from adapters.sources.items import Message
from canon.loose_ends import LooseEnd
from pulse.judge.findings import Finding
from pulse.wake.assessor import Assessor


def second_looks(
    assessor: Assessor, checkpoint: Checkpoint, refs: dict[str, str], call: Callable[[Callable[[], None]], None]
) -> dict[str, LooseEnd | None]:
    """Return, by key, what each message leaves open. One that its source does not give in time is left for later."""
    fetched: dict[str, Message | None] = {}

    def fetch_all() -> None:
        for key, ref in refs.items():
            fetched[key] = _fetch(assessor.source, assessor.name, checkpoint, ref)

    with contextlib.suppress(TimeoutError, SourceError):
        call(fetch_all)
    found = dict(fetched)  # A copy, since an abandoned thread may still write to it.
    messages = {key: message for key, message in found.items() if message}
    ends = dict(zip(messages, _loose_ends(assessor, list(messages.values())), strict=True))
    return {key: ends.get(key) for key in found}


def _fetch(source: Source[Any], name: str, checkpoint: Checkpoint, ref: str) -> Message | None:
    named, _, message_id = ref.partition("://")[2].partition("/")
    return source.fetch(message_id if named == name else ref, checkpoint)


def _loose_ends(assessor: Assessor, messages: Sequence[Message]) -> list[LooseEnd | None]:
    findings = assessor.assess(messages)
    return [finding.loose_end if finding and not _is_ruled_out(finding) else None for finding in findings]


def _is_ruled_out(finding: Finding) -> bool:
    return any(claim.facts.ruled_out_by for claim in finding.claims)
