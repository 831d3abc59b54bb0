"""Finds the obligations that a message may be about. An obligation is a Task, or a wait on a WorkThread."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import cache

from adapters.sources.items import Message
from canon.kinds import OBLIGATION_KINDS, Kind
from canon.records import Record
from canon.store import Canon
from canon.tasks import Scope
from pulse.judge.contract import OpenItem
from pulse.judge.findings import NEW_ADDRESS, Claim, Finding
from pulse.language.deeds import deed_of
from pulse.language.names import first_name, same_name
from pulse.language.privacy import person_name
from pulse.language.tokens import plain_words, says_no_more, shared_ratio, telling_keys, topic_keys, word_keys

MAX_CANDIDATES = 60
MIN_LIKENESS = 0.66
_MAX_SHOWN = 8
_WAITS_AHEAD = 3
_MAX_RECIPIENTS = 3
_MAX_TYPED_TASKS = 2
_OPENING_CHARS = 400
_OPENING_WORDS = 20


@dataclass(frozen=True, slots=True, kw_only=True)
class Obligation:
    """A Task or a wait, with the references, keys, threads and times of the messages that it cites."""

    id: str | None = None
    title: str
    """Of a wait, only the deed."""
    person: str | None
    others: tuple[str, ...] = ()
    is_wait: bool
    is_asked: bool = False
    """It is a wait that began with the owner's own words."""
    refs: frozenset[str]
    keys: frozenset[str]
    threads: frozenset[str]
    people: frozenset[str]
    """Keyed hashes of those who have a say in it."""
    first_at: datetime | None
    last_at: datetime | None

    @classmethod
    def of(cls, canon: Canon, record: Record) -> "Obligation":
        keys = frozenset(record.fields.get("evidence_keys", ()))
        entries = canon.ledger.cited_by(record.number)
        times = [datetime.fromisoformat(entry.at) for entry in entries]
        if not times and (row := canon.tasks.row(record)) and row.created:
            times = [datetime.fromisoformat(row.created)]
        is_wait = record.kind is Kind.WORK_THREAD
        return cls(
            id=record.id,
            title=_what_is_owed(record),
            person=record.person,
            others=tuple(record.people[1:]),
            is_wait=is_wait,
            is_asked=is_wait and any(entry.from_owner for entry in entries[:1]),
            refs=frozenset(record.fields.get("evidence", ())),
            keys=keys,
            threads=frozenset(entry.thread for entry in entries),
            people=frozenset(entry.person for entry in entries if entry.person and entry.key in keys),
            first_at=min(times, default=None),
            last_at=max(times, default=None),
        )

    @classmethod
    def proposed(cls, finding: Finding, claim: Claim) -> "Obligation":
        """Return the obligation that a claim would create."""
        return cls(
            title=claim.title,
            person=claim.person,
            others=claim.others,
            is_wait=claim.is_wait,
            is_asked=claim.kind == "asked",
            refs=frozenset(claim.refs(finding)),
            keys=frozenset(claim.keys(finding)),
            threads=frozenset([finding.thread]),
            people=frozenset(filter(None, [claim.person_key])),
            first_at=finding.at,
            last_at=finding.at,
        )

    def was_created_by(self, finding: Finding) -> bool:
        return finding.key in self.keys and (self.first_at is None or finding.at <= self.first_at)

    def is_answered_by(self, claim: Claim) -> bool:
        return claim.answers is not None and (claim.answers.key in self.keys or claim.answers.ref in self.refs)

    def is_owed_by_writer(self, claim: Claim) -> bool:
        """Whether the claim comes from the side that owes it: the owner for a Task, the other side for a wait."""
        return claim.facts.by_owner != self.is_wait

    def concerns(self, claim: Claim) -> bool:
        """Whether it is with the claim's person. A name counts, since chat and mail know them by different handles."""
        return claim.person_key in self.people or self._names(claim.person)

    def may_be_changed_by(self, claim: Claim) -> bool:
        """Whether the writer may move or close it. Anyone can type a name, so one counts only without a handle."""
        if claim.facts.by_owner or claim.person_key in self.people:
            return True
        if not claim.facts.has_handle:
            return self._names(claim.person)
        # The ledger holds no handles of a mail to several, and whoever was asked may answer in another source.
        is_trusted = claim.facts.known_sender and not (claim.person or "").endswith(NEW_ADDRESS)
        return self.is_asked and is_trusted and self._names(claim.person)

    def _names(self, person: str | None) -> bool:
        return any(same_name(name, person) for name in (self.person, *self.others))


def candidates(canon: Canon, finding: Finding, claim: Claim) -> list[tuple[Record, Obligation]]:
    """Return the open and closed obligations that a claim may be about.

    It names them, or they cite a message that it touches, or their title is like its own.
    """
    named = [canon.records.named(kind, claim.task) for kind in OBLIGATION_KINDS if claim.task]
    keys = [*claim.keys(finding), *claim.just_before]
    like_waits = [number for number, title, person in canon.tasks.wait_titles() if _is_like(claim, title, person)]
    words = plain_words(claim.title)
    topic = [word for word in words if word not in plain_words(claim.person or "")]
    # Of a title with several topic words, one alone is no likeness.
    two_of = topic if len(topic_keys(" ".join(topic))) > 1 else []
    nearby = [
        *canon.ledger.records_in_thread(finding.thread, MAX_CANDIDATES),
        *(task.record for task in canon.tasks.with_title_like(words, limit=MAX_CANDIDATES, two_of=two_of)),
        *waits_on([claim.person], [canon.records.numbered(number) for number in like_waits]),
    ]
    records = [
        *filter(None, named),
        *(record for ref in claim.refs(finding) for record in canon.records.linked("source", ref)),
        *(record for key in keys for record in canon.records.linked("evidence", key)),
        *(record for record in nearby if _is_like(claim, record.title, record.person)),
    ]
    unique = {record.number: record for record in records if _is_obligation(record)}
    return [(record, Obligation.of(canon, record)) for record in sorted(unique.values(), key=lambda record: record.id)]


class OpenItems:
    """Finds the few obligations that a judge is shown. It keeps its look-ups, so it serves one batch."""

    def __init__(self, canon: Canon) -> None:
        self._canon = canon
        self._waits = canon.index.open_waits()
        self._in_thread = cache(lambda thread: canon.ledger.records_in_thread(thread, MAX_CANDIDATES))
        self._with_people = cache(self._open_with)
        self._items: dict[int, OpenItem] = {}

    def of(self, message: Message) -> list[OpenItem]:
        """Return what is open in the message's thread, with its people, or typed by the owner."""
        others = message.to[:_MAX_RECIPIENTS] if message.from_owner else [message.sender]
        elsewhere = list(self._with_people(*filter(None, (person_name(person.name) for person in others))))
        opening = message.text[:_OPENING_CHARS]
        if message.from_owner:
            opening_words = plain_words(opening)[:_OPENING_WORDS]
            typed = self._canon.tasks.with_title_like(opening_words, Scope.FOR_NOBODY, _MAX_TYPED_TASKS)
            elsewhere += [task.record for task in typed if not task.evidence]
        words = set(word_keys(f"{message.subject} {opening}"))
        elsewhere.sort(key=lambda record: -len(telling_keys(record.title) & words))
        nearby = self._in_thread(message.thread) + elsewhere
        found = {record.number: record for record in nearby if record.is_open and _is_obligation(record)}
        # Someone who is asked a lot must not crowd out what the owner owes them.
        further_waits = [number for number, record in found.items() if record.kind is not Kind.TASK][_WAITS_AHEAD:]
        order = sorted(found, key=set(further_waits).__contains__)
        return [self._item(found[number]) for number in order[:_MAX_SHOWN]]

    def _open_with(self, *names: str) -> list[Record]:
        records = []
        for name in names:
            # A chat may know only the first name of someone who writes mail under their whole name, and the reverse.
            tasks = self._canon.tasks.open_with_first_name(first_name(name), MAX_CANDIDATES)
            records += [task.record for task in tasks if same_name(task.person, name)]
        return records + waits_on(names, self._waits)

    def _item(self, record: Record) -> OpenItem:
        if record.number not in self._items:
            self._items[record.number] = _open_item(record, Obligation.of(self._canon, record))
        return self._items[record.number]


def waits_on(names: Sequence[str | None], waits: Sequence[Record]) -> list[Record]:
    """Return those of the waits that are on any of these people."""
    return [wait for wait in waits if any(same_name(person, name) for person in wait.people for name in names)]


def is_held_up(record: Record) -> bool:
    """Whether it is a Task with which the owner cannot go on until someone else acts."""
    return record.kind is Kind.TASK and record.fields.get("status") == "waiting"


def _is_like(claim: Claim, title: str, person: str | None) -> bool:
    """Whether a title is near enough to a claim's for the two to match with no message in common."""
    is_near = shared_ratio(claim.title, title, person, claim.person) >= MIN_LIKENESS
    return is_near or says_no_more(claim.title, title, person, claim.person)


def _what_is_owed(record: Record) -> str:
    return deed_of(record.title, record.people) if record.kind is Kind.WORK_THREAD else record.title


def _is_obligation(record: Record) -> bool:
    return record.kind is Kind.TASK or (record.kind is Kind.WORK_THREAD and bool(record.fields.get("evidence")))


def _open_item(record: Record, obligation: Obligation) -> OpenItem:
    due = record.fields.get("due")
    return OpenItem(
        label=record.id,
        title=obligation.title,
        owner_owes=not obligation.is_wait,
        person=obligation.person,
        others=obligation.others,
        is_asked=obligation.is_asked,
        due=date.fromisoformat(due[:10]) if due else None,
        is_held_up=is_held_up(record),
        threads=obligation.threads,
        keys=obligation.keys,
    )
