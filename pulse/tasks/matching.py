"""A *matter* is something owed: a Task, or a wait on a WorkThread. This finds the ones that a message may be about."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime

from adapters.sources.items import Message
from canon.kinds import Kind, as_list
from canon.markdown.document import Document
from canon.records import Record
from canon.store import Canon
from canon.tasks import Scope, Task
from pulse.judge.contract import OpenItem
from pulse.judge.findings import Claim, Finding
from pulse.language.names import first_name, same_name
from pulse.language.privacy import person_name
from pulse.language.tokens import plain_words, telling_keys, word_keys
from pulse.run import Run
from pulse.tasks.service import edit_task, log_line, revised

_MOST_CANDIDATES = 60
_MOST_SHOWN = 8
_MOST_PEOPLE = 3
_MOST_TYPED = 2
_OPENING_CHARS = 400
_MOST_WORDS = 20


@dataclass(frozen=True, slots=True, kw_only=True)
class Obligation:
    id: str | None = None
    title: str
    person: str | None
    is_wait: bool
    refs: frozenset[str]
    keys: frozenset[str]
    threads: frozenset[str]
    people: frozenset[str]
    """Keyed hashes of those who have a say in it."""
    first_at: datetime | None
    last_at: datetime | None

    @classmethod
    def of(cls, canon: Canon, record: Record) -> "Obligation":
        fields = record.fields
        refs, keys = frozenset(fields.get("evidence", ())), frozenset(fields.get("evidence_keys", ()))
        entries = canon.ledger.cited_by(record.number)
        row = canon.tasks.row(record)
        born = row.created if row else None
        times = [datetime.fromisoformat(at) for at in [entry.at for entry in entries] or [born or ""] if at]
        return cls(
            id=record.id,
            title=record.title,
            person=record.person,
            is_wait=record.kind is Kind.WORK_THREAD,
            refs=refs,
            keys=keys,
            threads=frozenset(entry.thread for entry in entries),
            people=frozenset(entry.person for entry in entries if entry.person and entry.key in keys),
            first_at=min(times, default=None),
            last_at=max(times, default=None),
        )

    @classmethod
    def proposed(cls, finding: Finding, claim: Claim) -> "Obligation":
        """What a claim would become."""
        return cls(
            title=claim.title,
            person=claim.person,
            is_wait=claim.kind == "wait",
            refs=frozenset(claim.refs(finding)),
            keys=frozenset(claim.keys(finding)),
            threads=frozenset([finding.thread]),
            people=frozenset(filter(None, [claim.person_key])),
            first_at=finding.at,
            last_at=finding.at,
        )

    def is_named_by(self, claim: Claim) -> bool:
        return claim.task is not None and claim.task == self.id

    def is_answered_by(self, claim: Claim) -> bool:
        return claim.answers is not None and (claim.answers.key in self.keys or claim.answers.ref in self.refs)

    def was_just_raised(self, claim: Claim) -> bool:
        return any(key in self.keys for key in claim.just_before)

    def concerns(self, claim: Claim) -> bool:
        """By name too, since a chat and a mail know one person by different handles."""
        return claim.person_key in self.people or same_name(self.person, claim.person)

    def heeds(self, claim: Claim) -> bool:
        """Whether the writer may move or close it. Anyone can type a name, so one counts only for want of a handle."""
        if claim.facts.by_owner or claim.person_key in self.people:
            return True
        return not claim.facts.has_handle and same_name(self.person, claim.person)


def candidates(canon: Canon, finding: Finding, claim: Claim) -> list[tuple[Record, Obligation]]:
    """Open and closed matters of this conversation, of this very message, or with a word of the claim's title."""
    found = [
        *filter(None, (canon.records.named(kind, claim.task) for kind in (Kind.TASK, Kind.WORK_THREAD) if claim.task)),
        *canon.ledger.records_in_thread(finding.thread, _MOST_CANDIDATES),
        *(record for ref in claim.refs(finding) for record in canon.records.linked("source", ref)),
        *(task.record for task in canon.tasks.with_title_like(plain_words(claim.title), limit=_MOST_CANDIDATES)),
        *(
            record
            for record in canon.index.open_waits()
            if any(same_name(name, claim.person) for name in record.people)
        ),
    ]
    unique = {record.number: record for record in found if _is_owed(record)}
    return [(record, Obligation.of(canon, record)) for record in sorted(unique.values(), key=lambda record: record.id)]


def open_items(canon: Canon, message: Message) -> list[OpenItem]:
    """The little of canon that a judge is shown: what is open in a thread, with its people, or typed by the owner."""
    others = message.to[:_MOST_PEOPLE] if message.from_owner else [message.sender]
    names = list(filter(None, (person_name(person.name) for person in others)))
    records = canon.ledger.records_in_thread(message.thread, _MOST_CANDIDATES)
    words = word_keys(f"{message.subject} {message.text[:_OPENING_CHARS]}").keys()
    elsewhere = [
        *(task.record for name in names for task in _tasks_with(canon, name)),
        *(
            record
            for record in canon.index.open_waits()
            if any(same_name(one, name) for one in record.people for name in names)
        ),
    ]
    if message.from_owner:
        opening = plain_words(message.text[:_OPENING_CHARS])[:_MOST_WORDS]
        typed = canon.tasks.with_title_like(opening, Scope.FOR_NOBODY, _MOST_TYPED)
        elsewhere += [task.record for task in typed if not task.evidence]
    records += sorted(elsewhere, key=lambda record: -len(telling_keys(record.title) & words))
    unique = {record.number: record for record in records if record.is_open and _is_owed(record)}
    return [_item(record, Obligation.of(canon, record)) for record in list(unique.values())[:_MOST_SHOWN]]


def _tasks_with(canon: Canon, name: str) -> list[Task]:
    """A chat may know only the first name of someone who writes mail under their whole name, and the reverse."""
    tasks = canon.tasks.open_with_first_name(first_name(name), _MOST_CANDIDATES)
    return [task for task in tasks if same_name(task.person, name)]


def _item(record: Record, matter: Obligation) -> OpenItem:
    due = record.fields.get("due")
    return OpenItem(
        label=record.id,
        title=record.title,
        owner_owes=not matter.is_wait,
        person=matter.person,
        due=date.fromisoformat(due[:10]) if due else None,
        is_held_up=not matter.is_wait and record.fields.get("status") == "waiting",
        threads=matter.threads,
        keys=matter.keys,
    )


def _is_owed(record: Record) -> bool:
    return record.kind is Kind.TASK or (record.kind is Kind.WORK_THREAD and bool(record.fields.get("evidence")))


def evidence_log_line(finding: Finding, claim: Claim, what: str) -> str:
    confidence = min(claim.confidence, 0.99)  # No judge is certain.
    return log_line(finding.at, what, f"src: `{finding.ref}`", f"confidence {confidence:.2f}")


def amend(
    run: Run,
    record: Record,
    finding: Finding,
    claim: Claim,
    what: str,
    changes: Mapping[str, object],
    *,
    heeded: bool = True,
    title: str | None = None,
) -> Record:
    """Change a matter on a message's evidence. Only a writer who is heeded is given a say in it from now on."""

    def extend(document: Document) -> Document:
        cited = {"evidence": finding.ref, **({"evidence_keys": finding.key} if heeded else {})}
        lists = {name: list(dict.fromkeys([*as_list(document.fields.get(name)), new])) for name, new in cited.items()}
        return revised(document, {**changes, **lists}, title=title, log=evidence_log_line(finding, claim, what))

    return edit_task(run.canon, record, extend, author=run.author, why=what)
