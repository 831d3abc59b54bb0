"""The gate: what a claim may cause, decided from facts that code checked, whichever judge proposed it."""

from dataclasses import dataclass
from typing import Literal, get_args

from pulse.judge.contract import Rule
from pulse.judge.findings import Claim, Finding

SURE = 0.7
UNSURE = 0.4
Action = Literal["task", "update", "alert", "ask", "wait", "note", "silent"]
"""Weightiest first."""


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
    "asked": Verdict("wait", "you asked someone for something"),
    "offer": Verdict("note", "it is a proposal, to be raised if it is unanswered the day before its deadline"),
    "fact": Verdict("note", "it tells something that will matter later"),
}
_STRANGERS_EMERGENCY = {
    "chat": Verdict("alert", "someone new reports an emergency in a chat with you"),
    # Anyone can send mail, and fraud likes to sound like an emergency.
    "mail": Verdict("ask", "it reports an emergency by mail, from someone you have not corresponded with"),
    None: Verdict("silent", "it reports an emergency, but from someone you have not corresponded with"),
}
_UPDATE = Verdict("update", "it delivers, withdraws, moves, corrects or holds up something")


def decide(claim: Claim) -> Verdict:
    """Return what a claim may cause, and why."""
    if refusal := _refusal(claim):
        return Verdict("silent", refusal)
    if claim.confidence < SURE and claim.kind not in get_args(Rule):
        return Verdict("silent", "it is too unclear to act on")
    if claim.confidence < UNSURE:
        return Verdict("silent", "it is unlikely to need your action")
    if claim.kind == "acceptance" and not claim.facts.had_context:
        return Verdict("ask", "you said yes, but what came before could not be read")
    if claim.confidence < SURE:
        return Verdict("ask", "it may need your action, but that is not clear")
    if claim.kind == "emergency" and not claim.facts.known_sender:
        return _STRANGERS_EMERGENCY[claim.facts.alone_in]
    if claim.facts.to_self and not claim.is_update:
        return Verdict("task", "it is a note to yourself")
    return _ADMITTED.get(claim.kind, _UPDATE)


def message_verdict(finding: Finding, verdicts: list[Verdict]) -> Verdict:
    """Return a message's verdict: the weightiest of those of its claims."""
    if verdicts:
        return min(verdicts, key=lambda verdict: get_args(Action).index(verdict.action))
    if finding.unread_part:
        return Verdict("silent", finding.unread_part)
    if finding.unknown_language and not finding.screened:
        return Verdict("silent", "it is in a language that the embedded judge does not know")
    return Verdict("silent", finding.screened or "it holds no request, promise or acceptance for you")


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
    # Who types a note again means it again. A mail to self may be a program's daily report.
    if facts.ruled_out_by and not (facts.to_self and facts.alone_in == "chat"):
        return f"MIND.md says: {facts.ruled_out_by}"
    return _wrong_party(claim)


def _wrong_party(claim: Claim) -> str | None:
    facts = claim.facts
    must_be_owners = claim.kind in ("commitment", "acceptance", "asked")
    if must_be_owners and not facts.by_owner:
        return "you did not write it"
    if facts.by_owner and not must_be_owners:
        return "you wrote it yourself"
    # A colleague's absence matters no less for being told to the whole team.
    if not facts.by_owner and not facts.to_owner and not (claim.kind == "fact" and facts.known_sender):
        return "it is not addressed to you"
    if claim.kind == "acceptance" and facts.had_context and not facts.answers_proposal:
        return "it answers no earlier proposal"
    if claim.kind == "asked" and not facts.to_someone:
        return "you asked it of nobody in particular"
    if claim.kind in ("fact", "wait") and not claim.person:
        return "it is about someone who gave no name"
    return None
