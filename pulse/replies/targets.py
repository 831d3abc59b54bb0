"""Finds what an order is about: by number, by title, or as the last thing spoken of. In doubt it asks."""

import re
from collections.abc import Collection
from itertools import islice

from canon.kinds import Kind
from canon.records import Record
from canon.store import Canon
from canon.tasks import Scope, Task
from pulse.language.tokens import plain_words, stem, stems
from pulse.replies.context import Command, ReplyContext, Subject, UnclearError, confirm, numbered
from pulse.tasks.notices import open_questions

MATTERS = ("task", "wait")
_MOST_CHOICES = 5
_CANDIDATES = 50
_ORDINALS = ("first", "second", "third", "fourth", "fifth")
_PRONOUN = re.compile(r"(?:its?|this|thats?|the)?(?: one| task)?(?: to (?:her|him|them))?")
_COUNTING = {"", "and", "the", "one", "number", "task", "of", "them"}
_NAMING = {"task", "one", "thing", "todo"}


def subjects_of(
    exchange: ReplyContext, order: Command, kinds: Collection[str] = MATTERS, closed: bool = False
) -> list[Subject]:
    """At least one. Several only if the owner gave several numbers or titles, or said "all"."""
    topic, target = exchange.topic, order.target.lower()
    if target.startswith("id:"):
        kind, _, subject_id = order.target[3:].partition(":")
        return [Subject.model_validate({"kind": kind, "id": subject_id})]
    if (picked := pick(topic.numbered, target)) is not None:
        if stray := next((subject for subject in picked if subject.kind not in kinds), None):
            raise UnclearError(f"That does not apply to “{title_of(exchange.canon, stray)}”, so nothing has changed.")
        return picked
    if is_pronoun(target):
        return [the_one(exchange, order, _last_spoken_of(exchange, order, kinds))]
    if found := named(exchange.canon, order.target, kinds, closed):
        return [the_one(exchange, order, found)]
    each = [named(exchange.canon, part, kinds, closed) for part in re.split(r",? and | ?[,&] ", order.target)]
    if all(len(found) == 1 for found in each):
        return list(dict.fromkeys(found[0] for found in each))
    if len(others := named(exchange.canon, order.target, kinds, not closed)) == 1 and others[0].kind in MATTERS:
        record = record_of(exchange.canon, others[0])  # It says so if that is closed.
        raise UnclearError(f"“{record.title}” is still open.", choices=(others[0],))
    state = "closed" if closed else "open"
    raise UnclearError(
        f"No {state} Task fits “{order.target[:60]}”, so nothing has changed. “List” shows what is open."
    )


def is_pronoun(target: str) -> bool:
    return bool(_PRONOUN.fullmatch(target.lower()))


def is_name(target: str) -> bool:
    """Whether it may be words of a title."""
    return bool(plain_words(target)) and not (target.startswith("id:") or is_pronoun(target) or _numbers_in(target))


def _last_spoken_of(exchange: ReplyContext, order: Command, kinds: Collection[str]) -> list[Subject]:
    spoken, questions = exchange.topic.it, open_questions(exchange.canon)
    unsettled = [subject for subject in spoken if subject.kind != "question" or subject.id in questions]
    if found := [subject for subject in unsettled or spoken if subject.kind in kinds]:
        return found
    if len(unsettled) == 1 and unsettled[0].kind == "question":
        raise first_answer(exchange, unsettled[0])
    raise UnclearError("Which Task do you mean? Say some words of its title.", order)


def first_answer(exchange: ReplyContext, question: Subject) -> UnclearError:
    return confirm(f"Nothing has changed. {title_of(exchange.canon, question)}", Command(verb="yes"), question)


def the_one(exchange: ReplyContext, order: Command, found: list[Subject]) -> Subject:
    if len(found) > 1:
        raise which(exchange, order, found)
    return found[0]


def which(exchange: ReplyContext, order: Command, found: list[Subject]) -> UnclearError:
    shown = found[:_MOST_CHOICES]
    more = "\nOr give more of its title." if len(found) > len(shown) else ""
    lines = numbered([title_of(exchange.canon, subject) for subject in shown])
    return UnclearError(f"Which do you mean?\n{lines}{more}", order, tuple(shown))


def pick(choices: tuple[Subject, ...], target: str) -> list[Subject] | None:
    """None if the words are no numbers."""
    if not (words := _numbers_in(target)):
        return None
    if not choices:
        raise UnclearError("I have no numbered list to count in. Say “list”, or some words of the title.")
    if words == ["both"] and len(choices) != 2:
        raise UnclearError(f"The last list had {len(choices)}, so say their numbers.")
    if words in (["all"], ["both"]):
        return list(choices)
    places = [
        _ORDINALS.index(word) + 1 if word in _ORDINALS else int(word) if word.isdigit() else len(choices)
        for word in words
    ]
    if missing := [place for place in places if not 1 <= place <= len(choices)]:
        raise UnclearError(f"There is no number {missing[0]}: the last list went up to {len(choices)}.")
    return [choices[place - 1] for place in dict.fromkeys(places)]


def _numbers_in(target: str) -> list[str]:
    """Empty unless that is all there is."""
    spelt = re.sub(
        r"\b([1-9])-([1-9]|10)\b", lambda span: " ".join(map(str, range(int(span[1]), int(span[2]) + 1))), target
    )
    words = [word for word in re.split(r"[\s,&#+]+", spelt.lower()) if word not in _COUNTING]
    counts = all(re.fullmatch(r"[0-9]{1,2}|last", word) or word in _ORDINALS for word in words)
    return words if counts or words in (["all"], ["both"]) else []


def named(canon: Canon, typed: str, kinds: Collection[str] = MATTERS, closed: bool = False) -> list[Subject]:
    """Those whose title and person have every one of the words. A title typed in full beats the others."""
    if not (words := [word for word in plain_words(typed) if word not in _NAMING]):
        return []
    if task := canon.tasks.named(typed):
        return [subject_for(task.record)]
    state, wanted = Scope.CLOSED if closed else Scope.OPEN, set(map(stem, words))
    tasks = [*canon.tasks.with_title_like(words, state, _CANDIDATES), *_of_people(canon, wanted, state)]
    records = {
        record.number: record
        for record in [*(task.record for task in tasks), *([] if closed else canon.index.open_waits())]
    }
    described = {subject_for(record): (record.title, record.person) for _, record in sorted(records.items())}
    for key, question in open_questions(canon).items():
        if question.asked:
            described[Subject(kind="question", id=key)] = (question.claim.title, question.claim.person)
    fitting = {
        subject: title
        for subject, (title, person) in described.items()
        if subject.kind in kinds and wanted <= stems(f"{title} {person or ''}")
    }
    return [subject for subject, title in fitting.items() if plain_words(title) == words] or list(fitting)


def _of_people(canon: Canon, wanted: set[str], scope: Scope) -> list[Task]:
    """Return the Tasks that fit by their person and title together."""
    people = [person for person in canon.tasks.people() if wanted & stems(person)]
    fitting = (
        row for person in people for row in canon.tasks.rows(scope, person) if wanted <= stems(f"{row.title} {person}")
    )
    # Cut short only after the filter, or one of many could look like the only one.
    return [task for row in islice(fitting, _CANDIDATES) if (task := canon.tasks.numbered(row.record))]


def subject_for(record: Record) -> Subject:
    return Subject(kind="task" if record.kind is Kind.TASK else "wait", id=record.id)


def record_of(canon: Canon, subject: Subject, *, must_be_open: bool = True) -> Record:
    record = canon.records.named(Kind.TASK if subject.kind == "task" else Kind.WORK_THREAD, subject.id)
    if record is None:
        raise UnclearError("That Task is no longer in the vault.")
    record = canon.fresh(record)
    if must_be_open and not record.is_open:
        raise UnclearError(
            f"“{record.title}” is already {record.fields['status']}. “Reopen” brings it back.", choices=(subject,)
        )
    return record


def title_of(canon: Canon, subject: Subject) -> str:
    if subject.kind in MATTERS:
        return record_of(canon, subject, must_be_open=False).title
    if subject.kind == "question":
        question = open_questions(canon).get(subject.id)
        return f"Is this a Task: {question.claim.title}?" if question else "a question that is settled"
    said = canon.conversation.get(subject.id)
    return said.text.partition("\n")[0][:80] if said else "Switch to the priority?"
