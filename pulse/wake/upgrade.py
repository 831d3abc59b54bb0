"""Brings a recording of an earlier format up to date."""

from collections.abc import Iterator

from canon.document import Document
from canon.fields import as_list
from pulse.judge.findings import Claim, Finding
from pulse.judge.gate import UNSURE
from pulse.life.likeness import shared_ratio
from pulse.wake.recording import RECORDING_VERSION, Recording


def upgraded(recording: Recording) -> Recording:
    """In version 1 no claim names its Task. The recorded changes show which one it acted on."""
    if recording.version == RECORDING_VERSION:
        return recording
    documents = map(Document, dict(recording.effects.changes).values())
    matters = [one for one in documents if one.fields.get("evidence") and one.fields.get("id")]
    readings = [
        (name, reading.model_copy(update={"findings": tuple(_named(one, matters) for one in reading.findings)}))
        for name, reading in recording.readings
    ]
    return recording.model_copy(update={"version": RECORDING_VERSION, "readings": readings})


def _named(finding: Finding, matters: list[Document]) -> Finding:
    citing = [one for one in matters if finding.ref in as_list(one.fields["evidence"])]
    born = [one for one in citing if as_list(one.fields["evidence"])[0] == finding.ref]
    claims = tuple(_claims(finding, {one.title for one in born}, [one for one in citing if one not in born]))
    return finding.model_copy(update={"claims": claims})


def _claims(finding: Finding, born: set[str | None], changed: list[Document]) -> Iterator[Claim]:
    for claim in finding.claims:
        if changed and claim.title not in born and (claim.is_turn or claim.confidence >= UNSURE):
            meant = max(changed, key=lambda one: shared_ratio(claim.title, one.title or "", claim.person))
            yield claim.model_copy(update={"task": str(meant.fields["id"])})
        else:
            yield claim
