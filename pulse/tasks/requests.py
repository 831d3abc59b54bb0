"""A request, promise or acceptance: a new Task or wait, more evidence for a known one, a question, or nothing."""

import contextlib
from datetime import datetime, timedelta

from canon.errors import BadInputError
from canon.records import Record
from canon.state import Space
from canon.store import Canon
from canon.tasks import Task
from pulse.judge.findings import Claim, Finding
from pulse.judge.gate import Verdict
from pulse.judge.mind import dismissal, remember
from pulse.language.phrasing import short_date
from pulse.language.tokens import says_no_more, shared_ratio, subject_keys
from pulse.run import Run
from pulse.tasks.matching import Obligation, amend, candidates, evidence_log_line
from pulse.tasks.notices import notice_text, queue_question
from pulse.tasks.service import create_task
from pulse.tasks.updates import already_settled, apply_unmatched_updates
from pulse.tasks.work_threads import join_related, start_wait, wait_dates

_JUST_DONE = timedelta(days=3)
_HALF = 0.5
LEARNED = Space("learned", bool)
"""The Tasks whose dismissal became a sentence in MIND.md."""
_RECENT = timedelta(days=14)


def apply_request(run: Run, finding: Finding, claim: Claim, verdict: Verdict) -> Verdict:
    if known := same_obligation(run.canon, finding, claim):
        record, matter = known
        if finding.ref in matter.refs and (finding.key in matter.keys or not record.is_open):
            return Verdict("silent", "it is already on record")
        if record.is_open:
            return _add_evidence(run, finding, claim, record, matter, sure=verdict.action != "ask")
        verdict = _after_closing(run.canon, finding, claim, record, matter) or verdict
    if verdict.action == "silent":
        return verdict
    if already_settled(run.canon, finding, claim):
        return Verdict("silent", "a later message shows that it was met or withdrawn")
    if verdict.action == "ask":
        queue_question(run, finding, claim)
    elif claim.kind == "wait":
        start_wait(run, finding, claim, evidence_log_line(finding, claim, _what_happened(claim)))
    else:
        task = create_from_claim(run, finding, claim)
        run.canon.conversation.add(task.id, "task", notice_text(task, run.today), task.id)
    return verdict


def same_obligation(canon: Canon, finding: Finding, claim: Claim) -> tuple[Record, Obligation] | None:
    """The Task or wait with the same outcome. An open one comes before a closed one."""
    scored = [
        (record.is_open, score, record.number, record, matter)
        for record, matter in candidates(canon, finding, claim)
        if matter.is_wait == (claim.kind == "wait") and (score := _sameness(matter, finding, claim))
    ]
    return max(scored, key=lambda entry: entry[:3])[3:] if scored else None


def is_moot(canon: Canon, finding: Finding, claim: Claim) -> bool:
    """Whether later evidence has answered a question about this claim."""
    known = same_obligation(canon, finding, claim)
    settled = known is not None and (known[0].is_open or known[1].last_at is None or known[1].last_at > finding.at)
    return settled or already_settled(canon, finding, claim)


def _sameness(matter: Obligation, finding: Finding, claim: Claim) -> float:
    """0 if it is another matter. Of several that fit, the highest is meant."""
    people = matter.person, claim.person
    is_older = matter.first_at is not None and matter.first_at < finding.at
    if finding.key in matter.keys and not is_older:  # Two asks in one message are two, unless they read the same.
        return float(matter.title == claim.title)
    is_theirs = matter.concerns(claim) or claim.facts.by_owner
    if matter.is_named_by(claim) and is_theirs:
        return 4
    is_same, alike = says_no_more(claim.title, matter.title, *people), shared_ratio(claim.title, matter.title, *people)
    if finding.ref in matter.refs and (is_same or alike > _HALF):  # A rebuilt home reads it again.
        return 3 + alike
    says_only_it = len(subject_keys(claim.title, *people)) <= 1
    if matter.is_answered_by(claim) and (is_same or (claim.kind == "acceptance" and (says_only_it or alike >= _HALF))):
        return 2 + alike
    if not (matter.refs or matter.person):  # Whoever joins a Task that the owner typed gains a say in it.
        return float(is_same and (claim.facts.by_owner or says_no_more(matter.title, claim.title, *people)))
    return 1 + alike if is_same and (finding.thread in matter.threads or matter.concerns(claim)) else 0


def _after_closing(canon: Canon, finding: Finding, claim: Claim, record: Record, matter: Obligation) -> Verdict | None:
    """What a closed matter means for the same ask. None if the ask is a new round of it."""
    if record.fields["status"] != "done" and record.fields.get("resolution") != "withdrawn":
        # Once a dismissal is a sentence in MIND.md, that sentence decides, so that the owner can take it back.
        if matter.is_wait or (was_learned(canon, record) and finding.thread not in matter.threads):
            return None
        return Verdict("silent", "you dismissed the same ask before")
    row = canon.tasks.row(record)
    by_hand = row.closed if row and not record.fields.get("resolution") else None
    closed = datetime.fromisoformat(by_hand) if by_hand else matter.last_at
    if closed is None:
        return None
    if finding.at <= closed or matter.is_answered_by(claim):
        return Verdict("silent", "it was already met or withdrawn")
    if finding.at - closed < _JUST_DONE and record.fields["status"] == "done" and not matter.is_wait:
        return Verdict("ask", "it repeats a Task that was just done")
    return None


def create_from_claim(run: Run, finding: Finding, claim: Claim, accepted_in: str | None = None) -> Task:
    """`accepted_in` is the source of the owner's yes, where the evidence alone was not enough."""
    rule = "acceptance" if accepted_in else claim.kind
    fields = {
        "next_action": claim.next_action or claim.title,
        "due": claim.due,
        "person": claim.person,
        "outcome": _outcome(claim),
        "rule": rule,
        "evidence": [*claim.refs(finding), *filter(None, [accepted_in])],
        "evidence_keys": claim.keys(finding),
    }
    log = evidence_log_line(finding, claim, _what_happened(claim))
    task = create_task(
        run.canon, claim.title, fields, origin=finding.key, today=run.today, log=log, author=run.author, why=rule
    )
    apply_unmatched_updates(run, task.record, finding, claim)
    join_related(run, finding, task)
    return task


def _add_evidence(run: Run, finding: Finding, claim: Claim, record: Record, matter: Obligation, sure: bool) -> Verdict:
    heeded = matter.heeds(claim) or not matter.refs
    latest = matter.last_at is None or finding.at >= matter.last_at
    has_due = record.fields.get("due")
    changes: dict[str, object] = {}
    if claim.due and heeded and (not has_due or (sure and latest and claim.facts.own_due)):
        changes = wait_dates(finding, claim) if matter.is_wait else {"due": claim.due}
    moved = changes and has_due and has_due[:10] != str(claim.due)
    what = f"Moved to {short_date(claim.due)}" if moved and claim.due else _what_happened(claim, again=True)
    amend(run, record, finding, claim, what, changes if moved or not has_due else {}, heeded=heeded)
    return Verdict("update", "it moves the date of something open" if moved else "it concerns something already open")


def _what_happened(claim: Claim, again: bool = False) -> str:
    person = claim.person
    said = {
        "request": f"{person or 'Someone'} asked{' again' if again else ''}",
        "wait": f"{person or 'Someone'} promised{' again' if again else ''}",
        "acceptance": f"You said yes to {person}" if person else "You said yes",
        "commitment": f"You promised {person}" if person else "You promised",
    }[claim.kind]
    return f"{said}, due {short_date(claim.due)}" if claim.due else said


def _outcome(claim: Claim) -> str:
    person = claim.person
    origin = {
        "request": f"as {person} asked" if person else "as asked",
        "commitment": f"as you promised {person}" if person else "as you promised",
        "acceptance": f"as you agreed with {person}" if person else "as you agreed",
    }
    return f"{claim.title}, {origin[claim.kind]}"


def learn_dismissals(run: Run) -> None:
    for task in run.canon.tasks.closed_since(run.now - _RECENT, "dropped"):
        with contextlib.suppress(BadInputError):  # MIND.md may be waiting to be mended.
            learn_dismissal(run, task)


def learn_dismissal(run: Run, task: Task) -> bool:
    """Only of a Task that Pulse made, and that no evidence closed."""
    if not task.rule or task.resolution or was_learned(run.canon, task.record):
        return False
    if run.canon.history.of(task.record.number)[-1].role == "undo":
        return False  # An undo says nothing of what is a Task.
    with run.canon.transaction():
        remember(run.canon, dismissal(task.title, task.person), author=run.author)
        run.canon.state.put(LEARNED, task.id, True)
    return True


def was_learned(canon: Canon, task: Record) -> bool:
    return bool(canon.state.get(LEARNED, task.id))
