"""The gate: what a claim may cause, decided from facts that code checked, whichever judge proposed it."""

from dataclasses import dataclass
from typing import Literal, get_args

from pulse.judge.contract import Rule
from pulse.judge.findings import Claim, Finding

SURE = 0.7
UNSURE = 0.4
Action = Literal["task", "update", "alert", "ask", "wait", "note", "silent"]
"""Weightiest first."""
_UNKNOWN_LANGUAGE = "it is in a language that the embedded judge does not know"


@dataclass(frozen=True, slots=True)
class Verdict:
    action: Action
    reason: str


_ADMITTED = {
    "request": Verdict("task", "it is a direct request for your action"),
    "commitment": Verdict("task", "you promised it"),
    "acceptance": Verdict("task", "you accepted a proposal"),
    "emergency": Verdict("alert", "someone you know reports an emergency"),
    "blocked": Verdict("alert", "someone cannot go on without you"),
    "wait": Verdict("wait", "someone promised you something"),
    "offer": Verdict("note", "it is a proposal, to be raised if it is unanswered the day before its deadline"),
    "fact": Verdict("note", "it tells something that will matter later"),
}


_TURN = Verdict("update", "it delivers, withdraws, moves, corrects or holds up something")


def decide(claim: Claim) -> Verdict:
    if refusal := _refusal(claim):
        return Verdict("silent", refusal)
    births = claim.kind in get_args(Rule)
    if claim.confidence < (UNSURE if births else SURE):
        return Verdict("silent", "it is unlikely to need your action" if births else "it is too unclear to act on")
    if claim.kind == "acceptance" and not claim.facts.had_context:
        return Verdict("ask", "you said yes, but what came before could not be read")
    if claim.confidence < SURE:
        return Verdict("ask", "it may need your action, but that is not clear")
    return _ADMITTED.get(claim.kind, _TURN)


def overall(finding: Finding, verdicts: list[Verdict]) -> Verdict:
    """One verdict for a message, from those of its claims."""
    unread = _UNKNOWN_LANGUAGE if finding.unknown_language else None
    nothing = Verdict("silent", finding.screened or unread or "it holds no request, promise or acceptance for you")
    return min(verdicts, key=lambda verdict: get_args(Action).index(verdict.action), default=nothing)


def _refusal(claim: Claim) -> str | None:
    facts = claim.facts
    if not facts.cited:
        return "the words that the judge cited are not the sender's own"
    if not facts.genuine:
        return "it is bulk, or only claims to be yours"
    if claim.is_update and not claim.retitles:
        return "it names no new date" if claim.kind == "moved" and not claim.due else None
    if not claim.title or not facts.grounded:
        return "what the judge proposed is not what the message speaks of"
    if claim.retitles:
        return None
    if claim.kind == "offer" and not claim.due:
        return "it is a proposal with no deadline"
    if facts.ruled_out_by:
        return f"MIND.md says: {facts.ruled_out_by}"
    return _wrong_writer(claim) or _stranger(claim)


def _wrong_writer(claim: Claim) -> str | None:
    facts = claim.facts
    if claim.kind not in ("commitment", "acceptance"):
        return "you wrote it yourself" if facts.by_owner else None if facts.to_owner else "it is not addressed to you"
    if not facts.by_owner:
        return "you did not write it"
    if claim.kind == "acceptance" and facts.had_context and not facts.answers_proposal:
        return "it answers no earlier proposal"
    return None


def _stranger(claim: Claim) -> str | None:
    if claim.kind == "emergency" and not claim.facts.known_sender:
        return "it reports an emergency, but from someone you have not corresponded with"
    if claim.kind in ("fact", "wait") and not claim.person:
        return "it is about someone who gave no name"
    return None
