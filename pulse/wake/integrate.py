"""Gives a finding its effect on canon, and enters it in the ledger."""

import logging

from adapters.sources.items import digest
from canon.dates import stamp
from canon.errors import BadInputError
from canon.ledger import LedgerEntry
from pulse.judge.findings import Claim, Finding
from pulse.judge.gate import Verdict, decide, message_verdict
from pulse.tasks.notices import queue_decision, queue_doubtful_alarm, raise_alarm
from pulse.tasks.person_notes import update_notes
from pulse.tasks.requests import apply_request
from pulse.tasks.updates import apply_update
from pulse.wake.context import Wake
from pulse.wake.loose_ends import left_open

log = logging.getLogger(__name__)
_NOTE_REASONS = {
    "fact": "it tells something that will matter later",
    "confirmed": "it confirms what a note had as tentative",
    "resolved": "it shows that a blocker in a note is gone",
    "cleared": "it tells that a blocker in a note is gone",
    "met": "it shows that a meeting in a note took place",
    "back": "it ends an absence in a note",
    "staying": "it takes back an absence in a note",
}


def integrate(wake: Wake, source: str, finding: Finding) -> None:
    """Apply a finding and enter it in the ledger. The caller's transaction makes the two come together."""
    key = finding.key
    if finding.is_copy:
        if wake.canon.ledger.accounts_for(key, finding.ref):
            return
        key = digest(key, finding.ref)  # A copy gets a line of its own, so that its silence can be explained.
    applied = []
    if not finding.screened:
        wake.report.judged += 1
        applied = _apply_claims(wake, source, finding)
    if finding.unknown_language:
        wake.report.unknown_language += 1
    verdict = message_verdict(finding, [verdict for _, verdict in applied])
    # What follows a colon in a reason is somebody's words.
    log.debug("message %s from %s: %s, as %s", key, source, verdict.action, verdict.reason.partition(":")[0])
    wake.canon.ledger.add(
        LedgerEntry(
            key=key,
            wake=wake.id,
            source=source,
            ref=finding.ref,
            echo=finding.echo,
            thread=finding.thread,
            person=finding.person_key,
            name=None if finding.is_new_address else finding.name_key,
            from_owner=finding.from_owner,
            at=stamp(finding.at),
            verdict=verdict.action,
            reason=verdict.reason,
            unknown_language=finding.unknown_language,
            alias=finding.alias,
            first_name=finding.first_name,
            addressees=finding.addressees,
        ),
        left_open(finding, applied, wake.today),
    )


def _apply_claims(wake: Wake, source: str, finding: Finding) -> list[tuple[Claim, Verdict]]:
    # Updates come first: "never mind the lease, send the contract instead" must not withdraw the contract.
    claims = sorted(finding.claims, key=lambda claim: not claim.is_update)
    informative = [claim for claim in claims if claim.is_answer or claim.kind == "fact"]
    for_notes = [claim for claim in informative if decide(claim).action != "silent"]
    applied = [(claim, _apply_claim(wake, finding, claim)) for claim in claims if claim not in for_notes]
    effective = [claim for claim, verdict in applied if verdict.action in ("task", "wait", "update")]
    noted = update_notes(wake, source, finding, [*effective, *for_notes])
    return applied + [(claim, Verdict("note", _NOTE_REASONS[claim.kind])) for claim in noted]


def _apply_claim(wake: Wake, finding: Finding, claim: Claim) -> Verdict:
    verdict = decide(claim)
    try:
        if claim.kind == "emergency" and verdict.action == "ask":
            queue_doubtful_alarm(wake, finding, claim)
        elif verdict.action in ("task", "ask", "wait"):
            return apply_request(wake, finding, claim, verdict)
        if verdict.action == "update":
            return apply_update(wake, finding, claim)
        if claim.kind == "offer" and verdict.action != "silent":
            queue_decision(wake, finding, claim)
        elif verdict.action == "alert":
            raise_alarm(wake.canon, finding, claim)
    except BadInputError:
        return Verdict("silent", "the file that it concerns cannot be changed; `pulse doctor` says why")
    return verdict
