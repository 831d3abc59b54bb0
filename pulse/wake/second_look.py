"""Finds the loose ends in the messages that were read just before an upgrade from a release that kept none."""

import contextlib
from collections.abc import Callable
from typing import Any

from adapters.sources.contract import Checkpoint, Source, SourceError
from adapters.sources.items import Message
from canon.loose_ends import SecondLook
from pulse.judge.findings import Finding
from pulse.wake.assessor import Assessor


def second_looks(
    assessor: Assessor, checkpoint: Checkpoint, refs: dict[str, str], call: Callable[[Callable[[], None]], None]
) -> dict[str, SecondLook]:
    """Return, by key, what each message leaves open or answers. One that is not fetched in time is left out."""
    fetched: dict[str, Message | None] = {}

    def fetch_all() -> None:
        for key, ref in refs.items():
            fetched[key] = _fetch(assessor.source, assessor.name, checkpoint, ref)

    with contextlib.suppress(TimeoutError, SourceError):
        call(fetch_all)
    found = dict(fetched)  # A copy, since an abandoned thread may still write to it.
    messages = {key: message for key, message in found.items() if message}
    findings = dict(zip(messages, assessor.assess(list(messages.values())), strict=True))
    return {key: _look(findings.get(key)) for key in found}


def _fetch(source: Source[Any], name: str, checkpoint: Checkpoint, ref: str) -> Message | None:
    named, _, message_id = ref.partition("://")[2].partition("/")
    return source.fetch(message_id if named == name else ref, checkpoint)


def _look(finding: Finding | None) -> SecondLook:
    if finding is None:
        return SecondLook()
    end = None if any(claim.facts.ruled_out_by for claim in finding.claims) else finding.loose_end
    return SecondLook(end=end, alias=finding.alias, first_name=finding.first_name, addressees=finding.addressees)
