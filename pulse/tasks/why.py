"""Explains a Task, a message of Pulse's, a person's messages, or the silence about a piece of evidence."""

from dataclasses import dataclass, field
from datetime import date, datetime

from adapters.sources.contract import Checkpoint
from adapters.sources.items import Message
from canon.conversation import ConversationMessage
from canon.errors import NotFoundError
from canon.history import Revision
from canon.kinds import OBLIGATION_KINDS, Kind
from canon.ledger import LedgerEntry
from canon.loose_ends import LooseEnd
from canon.records import Record
from canon.store import Canon
from canon.tasks import Task
from canon.text import one_line
from pulse.clock import in_zone
from pulse.errors import PulseError, UsageError
from pulse.home import Home
from pulse.language.names import names_person
from pulse.language.phrasing import counted, listed
from pulse.sources import LONG_AGO, SourceWalk
from pulse.sources.state import source_state
from pulse.tasks.notices import task_line, with_due
from pulse.tasks.waits import title_with_person
from pulse.tasks.whom import Someone, people_called

_MOST_PEOPLE = 8
_MOST_OPEN = 20
_LATEST = 10
_LATEST_OF_SEVERAL = 3
_NO_SURNAME = " (surname not kept)"
_WHAT_WORKS = (
    "Give the whole name of someone who wrote to you, whom you wrote to alone or whom you asked for something; an id "
    "from `pulse task list --all`; a message's key; or a source reference."
)
_LOOSE_ENDS = {
    "reply": "it has no answer from you yet",
    "unread": "it could not be read, and has no answer from you yet",
    "notice": "it has a deadline",
}
_REASON_BY_KIND = {
    "morning": "it was the first wake of the day from the morning hour on",
    "evening": "it was the first wake of the day from the evening hour on",
    "reminder": "the Task's reminder time had come, and it was still open",
    "alert": "something critical failed, and this was the first wake to find it so",
    "cleared": "what had failed works again",
}


@dataclass
class CitedEvidence:
    ref: str
    at: datetime | None = None
    wake: str | None = None
    verdict: str | None = None
    reason: str = "this home has not read it"
    text: str | None = None
    """The sender's words, fetched again and not stored."""
    person: str | None = None
    """Whom it came from or went to, when a person is explained."""
    from_owner: bool = False
    subject: str | None = None
    tasks: list[str] = field(default_factory=list)
    """The Tasks and waits that cite it."""
    loose_end: str | None = None
    """How the briefs hold it, if it still awaits a reply or has a deadline."""


@dataclass
class Explanation:
    id: str
    kind: str
    reason: str
    title: str | None = None
    rule: str | None = None
    wake: str | None = None
    tasks: list[str] = field(default_factory=list)
    evidence: list[CitedEvidence] = field(default_factory=list)
    history: list[str] = field(default_factory=list)
    people: list[str] = field(default_factory=list)
    """Everyone whom a name fits."""
    open: list[str] = field(default_factory=list)
    """A line for each Task and wait that is open with them."""


def explain_subject(home: Home, canon: Canon, subject: str) -> Explanation:
    """Explain what a Task's or a wait's id, a message's key, a source reference or a person's name stands for."""
    if "://" in subject:
        return _explain_reference(home, canon, subject)
    if (entry := canon.ledger.get(subject)) and entry.ref:  # As --verbose names what it read.
        return _explain_reference(home, canon, entry.ref)
    message = canon.conversation.get(subject)
    if message and message.kind != "task":
        return _explain_message(home, canon, message)
    if record := canon.records.named(Kind.WORK_THREAD, subject):
        return _explain_record(home, canon, record)
    people = [] if canon.tasks.named_in_any_case(subject) else people_called(home, canon, subject)
    # "ana" is in the id of each Task for her, and means her. "lease" means the Task, even if Lease Plan once wrote.
    if any(one.is_on_record for one in people):
        return _explain_people(home, canon, subject, people)
    try:
        record = canon.tasks.resolve(subject).record
    except NotFoundError as error:
        if people:
            return _explain_people(home, canon, subject, people)
        if not str(error).startswith("There is no Task"):  # It fits several.
            raise
        raise NotFoundError(f"Pulse knows no person and no Task {subject!r}. {_WHAT_WORKS}") from None
    if people and names_person(record.title[1:], subject.title()):
        return _explain_people(home, canon, subject, people)
    return _explain_record(home, canon, record)


def fetch_message(home: Home, canon: Canon, ref: str) -> Message | None:
    """Read a message again from its source. None if it is no longer there. Raises PulseError."""
    name, _, message_id = ref.partition("://")[2].partition("/")
    if entries := [entry for entry in canon.ledger.with_ref(ref) if entry.source != name]:
        name, message_id = entries[0].source, ref  # The message brought its own reference.
    walk = SourceWalk.of(home, name, LONG_AGO)
    state = source_state(canon, name, home.config.sources[name].kind)
    return walk.call(lambda: walk.source.fetch(message_id, Checkpoint(state.cursor, canon.receipts.marks(name))))


def fetch_words(home: Home, canon: Canon, evidence: CitedEvidence) -> None:
    """Fill in a message's words from its source, or why they cannot be had."""
    try:
        message = fetch_message(home, canon, evidence.ref)
    except PulseError as error:
        evidence.text = f"({error})"
        return
    evidence.text = message.text if message else "(It is no longer in the source.)"
    if message and evidence.person:
        evidence.subject = one_line(message.subject) or None
        others = message.to if message.from_owner else [message.sender]
        if evidence.person.endswith(_NO_SURNAME) and len(others) == 1:
            evidence.person = one_line(others[0].name) or evidence.person


def _explain_people(home: Home, canon: Canon, typed: str, people: list[Someone]) -> Explanation:
    """Say what is open with each person, and what became of the latest messages between them and the owner."""
    today = home.local_now().date()
    loose = {one.key: one.end for one in canon.loose_ends.lasting(today) if not one.is_answered}
    shown = people[:_MOST_PEOPLE]
    names = [one.name if one.is_named else one.name + _NO_SURNAME for one in shown]
    found = Explanation(typed, "person", "", title=listed(names, len(people)), people=names)
    for someone, name in zip(shown, names, strict=True):
        found.tasks += [record.id for record in someone.open]
        found.open += [_open_line(record, today) for record in someone.open[:_MOST_OPEN]]
        for entry in someone.entries(canon, _LATEST if len(people) == 1 else _LATEST_OF_SEVERAL):
            if all(entry.ref != other.ref for other in found.evidence):
                found.evidence.append(_message_of(home, canon, name, entry, loose.get(entry.key)))
    what_is = counted(len(found.tasks), "thing is", "things are") if found.tasks else "no Task or wait is"
    found.reason = f"{what_is} open with them"
    if len(people) > 1:
        found.reason = f"{len(people):,} people fit that name, and {found.reason}. A whole name shows more of one"
    return found


def _open_line(record: Record, today: date) -> str:
    if record.kind is Kind.TASK:
        return f"Task: {task_line(Task.of(record), today)} [{record.id}]"
    due = record.fields.get("due")
    title = with_due(title_with_person(record), date.fromisoformat(due[:10]) if due else None, today)
    return f"Wait: {title} [{record.id}]"


def _message_of(home: Home, canon: Canon, name: str, entry: LedgerEntry, loose: LooseEnd | None) -> CitedEvidence:
    cited = _cited(home, entry)
    cited.person = name
    cited.from_owner = bool(entry.from_owner)
    citing = canon.records.linked("source", entry.ref)
    cited.tasks = [record.id for record in citing if record.kind in OBLIGATION_KINDS]
    if loose:
        cited.subject = loose.subject or None
        cited.loose_end = _LOOSE_ENDS.get(loose.kind)
    return cited


def _explain_record(home: Home, canon: Canon, record: Record) -> Explanation:
    evidence = [_evidence(home, canon, ref) for ref in record.fields.get("evidence", [])]
    revisions = canon.history.of(record.number)
    first = revisions[0]
    return Explanation(
        id=record.id,
        kind=record.kind,
        title=record.title,
        rule=record.fields.get("rule"),
        reason=_why_created(first, evidence),
        wake=first.run_id if first.role == "wake" else None,
        evidence=evidence,
        history=[
            f"{in_zone(revision.at, home.config.zone):%Y-%m-%d %H:%M} {revision.why} ({revision.author})"
            for revision in revisions
        ],
    )


def _why_created(first: Revision, evidence: list[CitedEvidence]) -> str:
    if first.role == "wake" and evidence:
        return evidence[0].reason
    if first.role == "agent":
        return f"{first.author} added it"
    if first.role == "reply":
        return "I asked, and you said yes" if len(evidence) > 1 else "you told me of it"
    return "it was in the vault" if evidence else "you added it"


def _explain_reference(home: Home, canon: Canon, ref: str) -> Explanation:
    evidence = _evidence(home, canon, ref)
    citing = canon.records.linked("source", ref)
    if evidence.verdict is None and not citing:
        raise UsageError(
            f"No wake has judged {ref}. It may have come since the last one, or have been set aside as unreadable, "
            "which `pulse doctor` shows. `pulse source peek NAME` lists a source's references."
        )
    rule = next((record.fields.get("rule") for record in citing), None)
    ids = [record.id for record in citing]
    return Explanation(ref, "evidence", evidence.reason, rule=rule, wake=evidence.wake, tasks=ids, evidence=[evidence])


def _explain_message(home: Home, canon: Canon, message: ConversationMessage) -> Explanation:
    reason = _REASON_BY_KIND.get(message.kind, "you spoke to Pulse")
    evidence = []
    if message.about and "://" in message.about:
        evidence = [_evidence(home, canon, message.about)]
        reason = evidence[0].reason
    title = message.text.partition("\n")[0]
    return Explanation(message.key, message.kind, reason, title, wake=canon.wakes.id_at(message.at), evidence=evidence)


def _evidence(home: Home, canon: Canon, ref: str) -> CitedEvidence:
    if ref.startswith("owner-said://"):
        return CitedEvidence(ref, reason="you said so")
    if entry := next(iter(canon.ledger.with_ref(ref)), None):
        return _cited(home, entry)
    return CitedEvidence(ref)


def _cited(home: Home, entry: LedgerEntry) -> CitedEvidence:
    return CitedEvidence(entry.ref, in_zone(entry.at, home.config.zone), entry.wake, entry.verdict, entry.reason)
