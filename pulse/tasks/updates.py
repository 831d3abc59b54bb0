"""A *turn* is a message that delivers, withdraws, moves, corrects or holds up something that is owed.

Sources are read one after another, so a turn can be read before the ask that it answers. One that fits nothing is
therefore kept for a while, and tried against what is born meanwhile.
"""

from collections.abc import Iterator
from datetime import timedelta

from canon.records import Record
from canon.state import Frozen, Space
from canon.store import Canon
from pulse.judge.findings import Claim, Finding
from pulse.judge.gate import Verdict
from pulse.language.phrasing import short_date
from pulse.language.tokens import shared_ratio, subject_keys, word_keys
from pulse.run import Run
from pulse.tasks.matching import Obligation, amend, candidates
from pulse.tasks.work_threads import wait_dates, wait_summary

_CLOSING = ("delivered", "received", "withdrawn")
_MOST_OF_IT = 0.66


class UnmatchedUpdate(Frozen):
    finding: Finding
    claim: Claim


UNMATCHED = Space("turn", UnmatchedUpdate)


def apply_update(run: Run, finding: Finding, claim: Claim) -> Verdict:
    canon = run.canon
    matters = candidates(canon, finding, claim)
    is_only_ask = sum(matter.is_answered_by(claim) for _, matter in matters) == 1
    scored = [
        (match_score(matter, finding, claim, is_only_ask=is_only_ask), record, matter)
        for record, matter in matters
        if _applies(claim, matter, record) and (record.is_open or matter.is_answered_by(claim))
    ]
    best = max((score for score, _, _ in scored), default=0)
    fitting = [(record, matter) for score, record, matter in scored if score == best > 0 and record.is_open]
    if len(fitting) > 1:
        return Verdict("silent", "it could concern several open things, so it changes none")
    if fitting:
        return _apply(run, *fitting[0], finding, claim)
    if not claim.task:
        _forget_old_updates(run)
        loose = UnmatchedUpdate(finding=finding.model_copy(update={"claims": ()}), claim=claim)
        canon.state.put(UNMATCHED, f"{finding.key}:{claim.span}", loose)
    return Verdict("silent", "it concerns nothing open in which its writer has a say")


def match_score(matter: Obligation, finding: Finding, claim: Claim, *, is_only_ask: bool = False) -> float:
    """How surely a turn is about this matter. 0 if it is not, or if its writer has no say.

    `is_only_ask` says that the message which the turn cites raised nothing else.
    """
    is_born_of_it = finding.key in matter.keys and not (matter.first_at and matter.first_at < finding.at)
    if is_born_of_it or (matter.first_at and finding.at < matter.first_at) or not matter.heeds(claim):
        return 0
    in_thread, answers = finding.thread in matter.threads, matter.is_answered_by(claim)
    if not (in_thread or matter.concerns(claim) or _is_owners_own(matter, claim)):
        return 0
    alike = shared_ratio(claim.title, matter.title, matter.person, claim.person)
    if claim.task:
        # From another conversation, a message must at least speak of the thing.
        return 5 if matter.is_named_by(claim) and (in_thread or (alike and claim.facts.grounded)) else 0
    # Someone who answers the other side's message may mean its question, and not the promise beside it.
    if answers and is_only_ask and (claim.facts.by_owner != matter.is_wait or not claim.facts.answers_proposal):
        return 4
    if not subject_keys(claim.title, matter.person, claim.person):
        return 1 if answers else 0.5 if matter.was_just_raised(claim) else 0
    supported = claim.facts.grounded or answers or matter.was_just_raised(claim)
    is_alike = alike >= (0.5 if answers else _MOST_OF_IT) and (answers or not claim.retitles)
    return 2 + alike + answers + in_thread / 2 if supported and is_alike else 0


def already_settled(canon: Canon, finding: Finding, claim: Claim) -> bool:
    return any(turn.claim.kind in _CLOSING for turn in _unmatched_updates_for(canon, finding, claim))


def apply_unmatched_updates(run: Run, record: Record, finding: Finding, claim: Claim) -> None:
    for turn in sorted(_unmatched_updates_for(run.canon, finding, claim), key=lambda turn: turn.finding.at):
        record = run.canon.records.numbered(record.number)
        _apply(run, record, Obligation.proposed(finding, claim), turn.finding, turn.claim)


def _forget_old_updates(run: Run) -> None:
    oldest = run.now - timedelta(days=run.config.wake.stale_days)
    for key, update in run.canon.state.all(UNMATCHED).items():
        if update.finding.at < oldest:
            run.canon.state.put(UNMATCHED, key, None)


def _unmatched_updates_for(canon: Canon, finding: Finding, claim: Claim) -> Iterator[UnmatchedUpdate]:
    """Those that fit what a claim would become."""
    matter = Obligation.proposed(finding, claim)
    for turn in canon.state.all(UNMATCHED).values():
        if _applies(turn.claim, matter, None) and match_score(
            matter, turn.finding, turn.claim, is_only_ask=finding.has_one_ask
        ):
            yield turn


def _applies(claim: Claim, matter: Obligation, record: Record | None) -> bool:
    """Only who owes a thing can deliver it. Who is owed it can say that it came, or that this very ask is met."""
    writer_owes = claim.facts.by_owner != matter.is_wait
    if claim.kind == "delivered":
        return writer_owes or matter.is_answered_by(claim) or _is_waiting(matter, record)
    if claim.kind == "received":
        return not writer_owes
    return claim.kind != "waiting" or not matter.is_wait


def _is_waiting(matter: Obligation, record: Record | None) -> bool:
    return not matter.is_wait and record is not None and record.fields["status"] == "waiting"


def _is_owners_own(matter: Obligation, claim: Claim) -> bool:
    """A Task that the owner typed, unless it names someone other than the person written to."""
    names = word_keys(" ".join(word for word in matter.title.split()[1:] if word.istitle()))
    known = word_keys(f"{claim.person or ''} {claim.title}")
    return claim.facts.by_owner and not matter.person and not matter.refs and names.keys() <= known.keys()


def _apply(run: Run, record: Record, matter: Obligation, finding: Finding, claim: Claim) -> Verdict:
    if claim.kind not in _CLOSING and matter.last_at and finding.at < matter.last_at:
        return Verdict("silent", "a later message has overtaken it")
    what, changes = _change(record, matter, finding, claim)
    record = amend(run, record, finding, claim, what, changes, title=claim.title if claim.retitles else None)
    if record.is_open:
        return Verdict("update", f"it changes something open: {what}")
    return Verdict("update", f"it closes something open: {what}")


def _change(record: Record, matter: Obligation, finding: Finding, claim: Claim) -> tuple[str, dict[str, object]]:
    by_owner = claim.facts.by_owner
    writer = "You" if by_owner else claim.person or "They"
    if claim.kind == "moved" and claim.due:
        return f"Moved to {short_date(claim.due)}", wait_dates(finding, claim) if matter.is_wait else {"due": claim.due}
    if claim.retitles:
        did = "delivered part of" if by_owner != matter.is_wait else "got part of"
        what = f"{writer} {'corrected' if claim.kind == 'corrected' else did} “{matter.title}”"
        return what, _reworded(record, matter, claim.title)
    if claim.kind == "waiting":
        return f"Waiting on {matter.person or 'someone else'}", {"status": "waiting", "next_actor": "other"}
    if claim.kind == "withdrawn":
        declined = by_owner and not matter.is_wait
        resolution = "declined" if declined else "withdrawn"
        return f"{writer} {'declined' if declined else 'withdrew it'}", {"status": "dropped", "resolution": resolution}
    if claim.kind == "delivered" and not by_owner and _is_waiting(matter, record):
        return f"{writer} sent what it waited for", {"status": "todo", "next_actor": "owner"}
    what = f"{writer} delivered" if by_owner != matter.is_wait else f"{writer} confirmed it"
    return what, {"status": "done", "resolution": "delivered"}


def _reworded(record: Record, matter: Obligation, title: str) -> dict[str, object]:
    """The fields that repeat the old title."""
    if matter.is_wait:
        return {"summary": wait_summary(matter.person, title)}
    outcome = record.fields.get("outcome")
    return {"next_action": title, "outcome": outcome and outcome.replace(matter.title, title)}
