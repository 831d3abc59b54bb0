"""Applies an update: a message that delivers, withdraws, moves, corrects or holds up an obligation.

Sources are read one after another, so an update can be read before the request that it answers. One that matches
nothing is therefore kept for a while, and tried against what is created meanwhile.
"""

import re
from collections.abc import Iterator
from datetime import date, timedelta
from functools import lru_cache

from canon.kinds import TERMINAL, Kind, as_list
from canon.markdown.document import Document
from canon.records import Record
from canon.state import Frozen, Space
from canon.store import Canon
from canon.text import escape
from pulse.judge.findings import Claim, Finding
from pulse.judge.gate import Verdict
from pulse.language.deeds import language_of, wait_title
from pulse.language.phrasing import short_date
from pulse.language.tokens import says_no_more, shared_ratio, topic_keys, word_keys
from pulse.run import Run
from pulse.tasks.matching import MIN_LIKENESS, Obligation, candidates, is_held_up
from pulse.tasks.repeats import finish_round
from pulse.tasks.service import edit_task, log_line, revised
from pulse.tasks.waits import recheck_day

MAX_REPEATS = 20
"""An obligation cites this many of one person's mere repeats of it, the latest ones."""
_Fields = dict[str, object]
_CLOSING_KINDS = ("delivered", "received", "withdrawn")
_MIN_LIKENESS_OF_ANSWER = 0.5

# The ranks of `match_score`. Those of a like title add the likeness, up to 1, and the bonus. So an answer whose title
# fits very well can outrank the answer to an only ask.
_NAMED = 5  # The judge named the obligation.
_ANSWERS_ONLY_ASK = 4  # It answers a message that raised nothing else.
_ANSWERS_WITH_LIKE_TITLE = 3  # It answers one of the obligation's messages, and speaks of the same thing.
_LIKE_TITLE = 2  # It only speaks of the same thing.
_BARE_ANSWER = 1  # It names nothing, as in "Done!", but answers one of the obligation's messages.
_BARE_FOLLOW_UP = 0.5  # It names nothing, but comes just after one of them.
_SAME_THREAD_BONUS = 0.5


class UnmatchedUpdate(Frozen):
    finding: Finding
    claim: Claim


class _UnmatchedSpace(Space[UnmatchedUpdate]):
    """Parses each value once, since every new obligation is tried against them all."""

    def load(self, stored: str) -> UnmatchedUpdate:
        return _parsed(stored)


_parsed = lru_cache(10_000)(UnmatchedUpdate.model_validate_json)
UNMATCHED = _UnmatchedSpace("turn", UnmatchedUpdate)


def apply_update(run: Run, finding: Finding, claim: Claim) -> Verdict:
    """Change the one open obligation that an update matches best. If none does, keep the update for later."""
    found = candidates(run.canon, finding, claim)
    answered = [record for record, obligation in found if obligation.is_answered_by(claim)]
    scored = [
        (match_score(obligation, finding, claim, is_only_ask=len(answered) == 1), record, obligation)
        for record, obligation in found
        if _can_happen(claim, obligation, held_up=is_held_up(record)) and (record.is_open or record in answered)
    ]
    best = max((score for score, _, _ in scored), default=0)
    matches = [(record, obligation) for score, record, obligation in scored if score == best and record.is_open]
    if best and len(matches) > 1:
        return Verdict("silent", "it could concern several open things, so it changes none")
    if best and matches:
        record, obligation = matches[0]
        return _apply(run, record, obligation, finding, claim)
    if not claim.task:
        _keep_unmatched(run, finding, claim)
    return Verdict("silent", "it concerns nothing open in which its writer has a say")


def match_score(obligation: Obligation, finding: Finding, claim: Claim, *, is_only_ask: bool) -> float:
    """Rank how surely an update is about an obligation. 0 if it is not, or if its writer has no say.

    `is_only_ask` says that the message which the update answers raised nothing else.
    """
    is_too_early = obligation.first_at is not None and finding.at < obligation.first_at
    if is_too_early or obligation.was_created_by(finding) or not obligation.may_be_changed_by(claim):
        return 0
    if claim.facts.to_self:  # Notes to self share a chat and nothing else, so every word must fit.
        return _LIKE_TITLE if says_no_more(claim.title, obligation.title) else 0
    in_thread = finding.thread in obligation.threads
    if not (in_thread or obligation.concerns(claim) or _is_owners_own(obligation, claim)):
        return 0
    likeness = shared_ratio(claim.title, obligation.title, obligation.person, claim.person)
    if claim.task:
        # From another conversation, a message must at least speak of the thing.
        is_credible = in_thread or (likeness > 0 and claim.facts.grounded)
        return _NAMED if claim.task == obligation.id and is_credible else 0
    is_bare = not topic_keys(claim.title, obligation.person, claim.person)
    bonus = _SAME_THREAD_BONUS if in_thread else 0
    if obligation.is_answered_by(claim):
        # Someone who answers the other side's message may mean its question, and not the promise beside it.
        if is_only_ask and (obligation.is_owed_by_writer(claim) or not claim.facts.answers_proposal):
            return _ANSWERS_ONLY_ASK
        if is_bare:
            return _BARE_ANSWER
        return _ANSWERS_WITH_LIKE_TITLE + likeness + bonus if likeness >= _MIN_LIKENESS_OF_ANSWER else 0
    was_just_raised = not obligation.keys.isdisjoint(claim.just_before)
    if is_bare and was_just_raised:
        return _BARE_FOLLOW_UP
    if likeness >= MIN_LIKENESS and (claim.facts.grounded or was_just_raised) and not claim.retitles:
        return _LIKE_TITLE + likeness + bonus
    return 0


def already_settled(canon: Canon, finding: Finding, claim: Claim) -> bool:
    """Whether an unmatched update closes what a claim would create."""
    return any(update.claim.kind in _CLOSING_KINDS for update in _unmatched_for(canon, finding, claim))


def apply_unmatched_updates(run: Run, record: Record, finding: Finding, claim: Claim) -> None:
    """Apply to a new Task the updates that were read before the claim that created it."""
    for update in sorted(_unmatched_for(run.canon, finding, claim), key=lambda update: update.finding.at):
        record = run.canon.records.numbered(record.number)
        _apply(run, record, Obligation.proposed(finding, claim), update.finding, update.claim)


def amend(
    run: Run,
    record: Record,
    finding: Finding,
    claim: Claim,
    event: str,
    changes: _Fields,
    *,
    has_say: bool = True,
    is_repeat: bool = False,
    title: str | None = None,
) -> Record:
    """Change an obligation, and cite and log the message. With `has_say`, its writer may change it from now on."""
    cited = {"evidence": finding.ref}
    if has_say:
        cited["evidence_keys"] = finding.key
    if claim.retitles:
        title = claim.title
        if title and record.kind is Kind.WORK_THREAD:
            title = wait_title(record.people, title, claim.language or language_of(title))

    def extend(document: Document) -> Document:
        if is_repeat and len(as_list(document.fields.get("evidence"))) > MAX_REPEATS:
            document = _without_oldest_repeat(run.canon, document, event)
        lists = {name: list(dict.fromkeys([*as_list(document.fields.get(name)), new])) for name, new in cited.items()}
        return revised(document, {**changes, **lists}, title=title, log=evidence_log_line(finding, claim, event))

    return edit_task(run.canon, record, extend, author=run.author, why=event)


def evidence_log_line(finding: Finding, claim: Claim, event: str) -> str:
    confidence = min(claim.confidence, 0.99)  # No judge is certain.
    return log_line(finding.at, event, f"src: `{finding.ref}`", f"confidence {confidence:.2f}")


def due_of(claim: Claim) -> date | str | None:
    """Return a claim's day, with its hour if it has one, as frontmatter has it."""
    return f"{claim.due}T{claim.hour:%H:%M}" if claim.due and claim.hour else claim.due


def due_fields(run: Run, record: Record, finding: Finding, claim: Claim) -> _Fields:
    """Return the fields that a claim's date sets. A Task keeps its hour, and a wait gets a day to be checked on."""
    if record.kind is Kind.WORK_THREAD:
        return {"due": claim.due, "recheck": recheck_day(run, finding, claim)}
    old_hour = record.fields.get("due", "")[len("YYYY-MM-DD") :]
    return {"due": f"{claim.due}{old_hour}" if old_hour and not claim.hour else due_of(claim)}


def moved_event(claim: Claim) -> str:
    day = short_date(claim.due) if claim.due else "another day"
    return f"Moved to {day} at {claim.hour:%H:%M}" if claim.hour else f"Moved to {day}"


def _without_oldest_repeat(canon: Canon, document: Document, event: str) -> Document:
    """Make room for one more repeat of an ask. The first ask, what changed it and a line that was edited all stay."""
    what = re.escape(escape(event.partition(", due ")[0]))
    as_written = re.compile(rf"- [\d: -]+ · {what}(?:, due [^·]+)? · src: `([^`]+)` · confidence [\d.]+\s*")
    repeats = [(line, found[1]) for line in document.bullets("Log")[1:] if (found := as_written.fullmatch(line.raw))]
    if len(repeats) < MAX_REPEATS:
        return document
    line, ref = repeats[0]
    document = Document(document.text[: line.start] + document.text[line.start + len(line.raw) :])
    if f"`{ref}`" in document.body:
        return document
    gone = {ref, *(entry.key for entry in canon.ledger.with_ref(ref))}
    cited = {name: as_list(document.fields.get(name)) for name in ("evidence", "evidence_keys")}
    return document.with_fields({name: [one for one in old if one not in gone] or None for name, old in cited.items()})


def _keep_unmatched(run: Run, finding: Finding, claim: Claim) -> None:
    """Store an update that matched nothing, and drop those that have gone stale."""
    oldest = run.now - timedelta(days=run.config.wake.stale_days)
    for key, update in run.canon.state.all(UNMATCHED).items():
        if update.finding.at < oldest:
            run.canon.state.put(UNMATCHED, key, None)
    unmatched = UnmatchedUpdate(finding=finding.model_copy(update={"claims": ()}), claim=claim)
    run.canon.state.put(UNMATCHED, f"{finding.key}:{claim.span}", unmatched)


def _unmatched_for(canon: Canon, finding: Finding, claim: Claim) -> Iterator[UnmatchedUpdate]:
    """Yield the stored updates that match what a claim would create."""
    obligation = Obligation.proposed(finding, claim)
    for update in canon.state.all(UNMATCHED).values():
        can_happen = _can_happen(update.claim, obligation, held_up=False)
        score = match_score(obligation, update.finding, update.claim, is_only_ask=finding.has_one_ask)
        if can_happen and (score or _is_blind_answer(obligation, update)):
            yield update


def _is_blind_answer(obligation: Obligation, update: UnmatchedUpdate) -> bool:
    """Whether it is an answer by whoever was asked, later in the thread, which was judged without the ask."""
    finding, claim = update.finding, update.claim
    is_later = obligation.first_at is not None and finding.at > obligation.first_at
    is_theirs = obligation.is_asked and obligation.is_owed_by_writer(claim) and obligation.may_be_changed_by(claim)
    names_no_other = not claim.answers and topic_keys(claim.title, claim.person) <= word_keys(obligation.title).keys()
    return is_later and is_theirs and names_no_other and finding.thread in obligation.threads


def _can_happen(claim: Claim, obligation: Obligation, *, held_up: bool) -> bool:
    """Whether this kind of update, from this side, makes sense for the obligation."""
    if claim.kind == "delivered":
        # Who is owed a thing can only say that this very ask is met, or send what the Task was held up for.
        return obligation.is_owed_by_writer(claim) or obligation.is_answered_by(claim) or held_up
    if claim.kind == "received":
        return not obligation.is_owed_by_writer(claim)
    return not (claim.kind == "waiting" and obligation.is_wait)


def _is_owners_own(obligation: Obligation, claim: Claim) -> bool:
    """Whether the owner writes of a Task that they typed, and which names nobody but the person written to."""
    names = word_keys(" ".join(word for word in obligation.title.split()[1:] if word.istitle()))
    known = word_keys(f"{claim.person or ''} {claim.title}")
    return claim.facts.by_owner and not obligation.person and not obligation.refs and names.keys() <= known.keys()


def _apply(run: Run, record: Record, obligation: Obligation, finding: Finding, claim: Claim) -> Verdict:
    if claim.kind not in _CLOSING_KINDS and obligation.last_at and finding.at < obligation.last_at:
        return Verdict("silent", "a later message has overtaken it")
    event, changes = _effect(run, record, obligation, finding, claim)
    if changes.get("status") in TERMINAL:  # A message ends a round, and only the owner a repeat.
        changes = finish_round(record, run.config, run.now) or changes
    if amend(run, record, finding, claim, event, changes).is_open:
        return Verdict("update", f"it changes something open: {event}")
    return Verdict("update", f"it closes something open: {event}")


def _effect(run: Run, record: Record, obligation: Obligation, finding: Finding, claim: Claim) -> tuple[str, _Fields]:
    """Return what an update did, in words for the Log, and the fields that it changes."""
    writer = "You" if claim.facts.by_owner else claim.person or "They"
    writer_owes = obligation.is_owed_by_writer(claim)
    if claim.kind == "moved" and claim.due:
        return moved_event(claim), due_fields(run, record, finding, claim)
    if claim.kind == "corrected":
        new_hour = due_fields(run, record, finding, claim) if claim.hour else {}
        return f"{writer} corrected “{obligation.title}”", _reworded(record, obligation, claim.title) | new_hour
    if claim.kind == "partial":
        verb = "delivered" if writer_owes else "got"
        return f"{writer} {verb} part of “{obligation.title}”", _reworded(record, obligation, claim.title)
    if claim.kind == "waiting":
        return f"Waiting on {obligation.person or 'someone else'}", {"status": "waiting", "next_actor": "other"}
    if claim.kind == "withdrawn":
        if writer_owes and (claim.facts.by_owner or obligation.is_asked):
            return f"{writer} declined", {"status": "dropped", "resolution": "declined"}
        return f"{writer} withdrew it", {"status": "dropped", "resolution": "withdrawn"}
    if claim.kind == "delivered" and not writer_owes and is_held_up(record):
        return f"{writer} sent what it waited for", {"status": "todo", "next_actor": "owner"}
    event = f"{writer} delivered" if writer_owes else f"{writer} confirmed it"
    return event, {"status": "done", "resolution": "delivered"}


def _reworded(record: Record, obligation: Obligation, title: str) -> _Fields:
    """Return the fields that repeat the old title, with the new one in its place."""
    if obligation.is_wait:
        return {"summary": None}
    outcome = record.fields.get("outcome")
    return {"next_action": title, "outcome": outcome.replace(obligation.title, title) if outcome else None}
