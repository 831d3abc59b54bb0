"""Applies a request, promise or acceptance: as a new Task or wait, as more evidence for one, or as a question."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime, timedelta

from canon.errors import BadInputError
from canon.kinds import Kind
from canon.markdown.document import Document
from canon.records import Record
from canon.store import Canon
from canon.tasks import Task
from pulse.judge.findings import FROM_NEW_ADDRESS, Claim, Finding
from pulse.judge.gate import Verdict
from pulse.language.phrasing import listed, short_date
from pulse.language.tokens import says_no_more, shared_ratio, topic_keys
from pulse.run import Run
from pulse.tasks import updates
from pulse.tasks.dismissals import LEARNED
from pulse.tasks.matching import MAX_CANDIDATES, Obligation, candidates, waits_on
from pulse.tasks.notices import AS_NOTED, notice_text, queue_question
from pulse.tasks.service import (
    add_to_work_thread,
    change_task,
    create_task,
    create_work_thread,
    work_thread_of,
)
from pulse.tasks.waits import TITLED_BY, new_wait, recheck_day

MAX_TASKS_A_THREAD = 30
"""A chat is one conversation for years, so a WorkThread that is this full is followed by another."""
_JUST_DONE = timedelta(days=3)
_HALF_ALIKE = 0.5

# The ranks of `_sameness`. The middle three add the likeness of the titles, which at its highest, 1, reaches the next.
_NAMED = 4  # The judge named the obligation.
_CITES_MESSAGE = 3  # The obligation cites this very message, as when a rebuilt home reads it again.
_ANSWERS = 2  # The claim answers one of the obligation's messages.
_SAME_THREAD_OR_PERSON = 1  # The titles agree, in one conversation or with one person.
_SAME_TITLE = 1  # There is nothing but the title to go by.


def apply_request(run: Run, finding: Finding, claim: Claim, verdict: Verdict) -> Verdict:
    """Act on the gate's verdict, unless what is on record overrules it. Return the verdict that held."""
    if verdict.action == "wait" and (promise := _promise_read_first(run.canon, finding, claim)):
        _join_promise(run, promise, finding, claim)
        return Verdict("update", "it is the ask that a promise on record answers")
    if known := same_obligation(run.canon, finding, claim):
        record, obligation = known
        if finding.ref in obligation.refs and (finding.key in obligation.keys or not record.is_open):
            return Verdict("silent", "it is already on record")
        if record.is_open:
            return _add_evidence(run, record, obligation, finding, claim, is_sure=verdict.action != "ask")
        verdict = _verdict_if_closed(run.canon, record, obligation, finding, claim) or verdict
        if claim.due and claim.due < finding.at.date():  # That was the day of the last round.
            claim = claim.model_copy(update={"due": None, "hour": None})
    if verdict.action == "silent":
        return verdict
    if updates.already_settled(run.canon, finding, claim):
        return Verdict("silent", "a later message shows that it was met or withdrawn")
    if verdict.action == "ask":
        queue_question(run, finding, claim)
    elif claim.is_wait:
        _create_wait(run, finding, claim)
    else:
        task = create_from_claim(run, finding, claim)
        run.canon.conversation.add(task.id, "task", notice_text(task, run.today, run.config.zone), task.id)
    return verdict


def same_obligation(canon: Canon, finding: Finding, claim: Claim) -> tuple[Record, Obligation] | None:
    """Return the Task or wait with the same outcome as a claim: an open one first, then the surest, then the newest."""
    matches = {}
    for record, obligation in candidates(canon, finding, claim):
        if obligation.is_wait == claim.is_wait and (score := _sameness(obligation, finding, claim)):
            matches[record.is_open, score, record.number] = (record, obligation)
    return matches[max(matches)] if matches else None


def is_overtaken(canon: Canon, finding: Finding, claim: Claim) -> bool:
    """Whether later evidence has made it needless to ask the owner about a claim."""
    if known := same_obligation(canon, finding, claim):
        record, obligation = known
        if record.is_open or obligation.last_at is None or obligation.last_at > finding.at:
            return True
    return updates.already_settled(canon, finding, claim)


def create_from_claim(run: Run, finding: Finding, claim: Claim, accepted_in: str | None = None) -> Task:
    """Create a claim's Task. `accepted_in` cites the owner's yes, where the evidence alone was not enough."""
    rule = "acceptance" if accepted_in else claim.kind
    basis = {
        "request": f"as {claim.person} asked" if claim.person else "as asked",
        "commitment": f"as you promised {claim.person}" if claim.person else "as you promised",
        "acceptance": f"as you agreed with {claim.person}" if claim.person else "as you agreed",
    }[claim.kind]
    fields = {
        "next_action": claim.next_action or claim.title,
        "due": updates.due_of(claim),
        "person": claim.person,
        "outcome": f"{claim.title}, {AS_NOTED if claim.facts.to_self else basis}",
        "rule": rule,
        "evidence": [*claim.refs(finding), *filter(None, [accepted_in])],
        "evidence_keys": claim.keys(finding),
    }
    log = updates.evidence_log_line(finding, claim, _event(claim))
    today = max(run.today, finding.at.date())  # While Pulse doubts the clock, its own time can lag.
    title = claim.title + FROM_NEW_ADDRESS if finding.is_first_address else claim.title
    if finding.is_unproven:
        title += f" (via {finding.via})"
    task = create_task(run.canon, title, fields, origin=finding.key, today=today, log=log, author=run.author, why=rule)
    updates.apply_unmatched_updates(run, task.record, finding, claim)
    if not claim.facts.to_self:  # Notes to self share a chat, and nothing else.
        _group_with_related(run, finding, task)
    return task


def _sameness(obligation: Obligation, finding: Finding, claim: Claim) -> float:
    """Rank how surely a claim asks for the same outcome as an obligation. 0 if it asks for another."""
    if obligation.was_created_by(finding):  # Two asks in one message are two, unless they read the same.
        return _SAME_TITLE if obligation.title == claim.title else 0
    if claim.task == obligation.id and (obligation.concerns(claim) or claim.facts.by_owner):
        return _NAMED
    people = obligation.person, claim.person
    adds_nothing = says_no_more(claim.title, obligation.title, *people)
    likeness = shared_ratio(claim.title, obligation.title, *people)
    if finding.ref in obligation.refs and (adds_nothing or likeness > _HALF_ALIKE):
        return _CITES_MESSAGE + likeness
    is_bare = len(topic_keys(claim.title, *people)) <= 1
    accepts_it = claim.kind == "acceptance" and (is_bare or likeness >= _HALF_ALIKE)
    if obligation.is_answered_by(claim) and (adds_nothing or accepts_it):
        return _ANSWERS + likeness
    if not adds_nothing:
        return 0
    if not obligation.refs and not obligation.person:
        # Whoever joins a Task that the owner typed gains a say in it, so anyone else must give all of its title.
        return _SAME_TITLE if claim.facts.by_owner or says_no_more(obligation.title, claim.title, *people) else 0
    if finding.thread in obligation.threads or obligation.concerns(claim):
        return _SAME_THREAD_OR_PERSON + likeness
    return 0


def _add_evidence(
    run: Run, record: Record, obligation: Obligation, finding: Finding, claim: Claim, *, is_sure: bool
) -> Verdict:
    """Cite a repeated ask on its open obligation, which may gain a date by it or move to another."""
    has_say = obligation.may_be_changed_by(claim) or not (obligation.refs or finding.via)
    is_latest = obligation.last_at is None or finding.at >= obligation.last_at
    old_due = record.fields.get("due")
    may_move = has_say and is_sure and is_latest and claim.facts.own_due
    dates = updates.due_fields(run, record, finding, claim) if claim.due and has_say else {}
    # A yes may carry over the day and still name the hour.
    adds_hour = has_say and is_sure and is_latest and claim.hour and (old_due or "")[:10] == str(claim.due)
    if (may_move or adds_hour) and claim.due and old_due and old_due != str(dates["due"]):
        updates.amend(run, record, finding, claim, updates.moved_event(claim), dates)
        return Verdict("update", "it moves the date of something open")
    changes = {} if old_due else dates
    if obligation.is_wait and has_say and not changes:  # A chase or a yes buys time.
        recheck = recheck_day(run, finding, claim.model_copy(update={"due": None}))
        changes = {"recheck": recheck} if _is_later_recheck(record, finding.at.date(), recheck) else {}
    is_again = not (claim.kind == "wait" and obligation.is_asked)
    updates.amend(run, record, finding, claim, _event(claim, again=is_again), changes, has_say=has_say, is_repeat=True)
    return Verdict("update", "it concerns something already open")


def _promise_read_first(canon: Canon, finding: Finding, claim: Claim) -> Record | None:
    """Return the wait that the answer to this ask began, if that was read first. None if there could be several."""
    if claim.kind != "asked":
        return None
    found = []
    for wait in canon.ledger.records_in_thread(finding.thread, MAX_CANDIDATES):
        if wait.kind is not Kind.WORK_THREAD or not wait.is_open or wait.problem or not waits_on(claim.people, [wait]):
            continue
        promise = Obligation.of(canon, wait)
        if promise.is_asked or promise.first_at is None or promise.first_at <= finding.at:
            continue
        is_bare = finding.has_one_ask and TITLED_BY in Document(canon.records.text(wait)).fields
        if is_bare or says_no_more(promise.title, claim.title, *claim.people):
            found.append(wait)
    return found[0] if len(found) == 1 else None


def _join_promise(run: Run, wait: Record, finding: Finding, claim: Claim) -> None:
    """Give a promise the words of the ask that it answers. Its own date is the later word, and stays."""
    title, fields = new_wait(run, finding, claim)
    changes = {name: fields[name] for name in ("purpose", "language")} | {TITLED_BY: None}
    if claim.due and "due" not in wait.fields:
        changes |= updates.due_fields(run, wait, finding, claim)
    wait = updates.amend(run, wait, finding, claim, _event(claim), changes, title=title)
    updates.apply_unmatched_updates(run, wait, finding, claim)


def _is_later_recheck(wait: Record, said_on: date, recheck: date) -> bool:
    """Whether a wait's recheck moves to this day. It does not before the wait is due."""
    due, old = (str(wait.fields.get(name, ""))[:10] for name in ("due", "recheck"))
    return str(recheck) > old and due <= str(said_on)


def _verdict_if_closed(
    canon: Canon, record: Record, obligation: Obligation, finding: Finding, claim: Claim
) -> Verdict | None:
    """Return the verdict on an ask that repeats a closed obligation. None if it is a new round of it."""
    if claim.facts.to_self and finding.ref not in obligation.refs:
        return None  # The owner has written it down again.
    is_done = record.fields["status"] == "done"
    resolution = record.fields.get("resolution")
    if not is_done and resolution != "withdrawn":
        # Once a dismissal is a sentence in MIND.md, that sentence decides, so that the owner can take it back.
        if obligation.is_wait or (canon.state.get(LEARNED, record.id) and finding.thread not in obligation.threads):
            return None
        return Verdict("silent", "you dismissed the same ask before")
    closed_at = obligation.last_at
    if not resolution and (row := canon.tasks.row(record)) and row.closed:  # No message closed it.
        closed_at = datetime.fromisoformat(row.closed)
    if closed_at is None:
        return None
    is_yes = obligation.is_answered_by(claim) and not claim.facts.own_due
    has_new_day = claim.due is not None and str(claim.due) != record.fields.get("due", "")[:10]
    # A late "will do" adds nothing. Whoever asks again, or names a new day, means another round.
    if finding.at <= closed_at or (is_yes and not (is_done and has_new_day)):
        return Verdict("silent", "it was already met or withdrawn")
    if finding.at - closed_at < _JUST_DONE and is_done and not obligation.is_wait:
        return Verdict("ask", "it repeats a Task that was just done")
    return None


def _event(claim: Claim, *, again: bool = False) -> str:
    """Say what happened, for the Log."""
    event = {
        "request": f"{claim.person or 'Someone'} asked",
        "wait": f"{claim.person or 'Someone'} promised",
        "asked": f"You asked {listed(claim.people)}".strip(),
        "commitment": f"You promised {claim.person}" if claim.person else "You promised",
        "acceptance": f"You said yes to {claim.person}" if claim.person else "You said yes",
    }[claim.kind]
    if claim.facts.to_self:
        event = "You noted it"
    if again and claim.kind in ("request", "wait", "asked"):
        event += " again"
    return f"{event}, due {short_date(claim.due)}" if claim.due else event


def _create_wait(run: Run, finding: Finding, claim: Claim) -> None:
    title, fields = new_wait(run, finding, claim)
    wait = create_work_thread(run, title, fields, finding.key, updates.evidence_log_line(finding, claim, _event(claim)))
    updates.apply_unmatched_updates(run, wait, finding, claim)


def _group_with_related(run: Run, finding: Finding, task: Task) -> None:
    """Put a new Task on one WorkThread with the open Tasks from the same conversation, if there are any."""
    canon = run.canon
    found = canon.ledger.records_in_thread(finding.thread, MAX_CANDIDATES) + canon.records.linked("source", finding.ref)
    others = {record.id: record for record in found if record.kind is Kind.TASK and record.id != task.id}
    related = [Task.of(record) for _, record in sorted(others.items()) if record.is_open and not record.problem]
    if not related:
        return
    threads = filter(None, (work_thread_of(canon, other.record) for other in _one_of_each_thread(related)))
    thread = next((thread for thread in threads if len(thread.fields.get("tasks", ())) < MAX_TASKS_A_THREAD), None)
    members = [task]
    with suppress(BadInputError):  # A file that does not parse is left alone.
        if thread is None:
            thread = _create_group(run, finding, related[0])
            members = [*(other for other in related if not other.work_thread), task]
        thread = add_to_work_thread(canon, thread, members, run.author)
        link = {"work_thread": f"[[{thread.id}]]"}
        for member in members:
            change_task(canon, member.record, link, author=run.author, why="joined a WorkThread")


def _one_of_each_thread(tasks: list[Task]) -> Iterable[Task]:
    return {task.work_thread: task for task in tasks}.values()


def _create_group(run: Run, finding: Finding, first: Task) -> Record:
    title = f"Around “{first.title}”"
    purpose = "See through what came of one conversation"
    if first.person:
        title = f"Open with {first.person}"
        purpose += f" with {first.person}"
    return create_work_thread(run, title, {"status": "doing", "purpose": purpose}, finding.thread)
