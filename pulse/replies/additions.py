"""Commands that add something: a reminder, a promise, a Task for a yes, or a draft that nothing ever sends."""

import re
from datetime import date

from canon.kinds import Kind, file_stem
from canon.markdown.document import Document
from canon.records import Record
from canon.store import Canon, Change
from canon.tasks import Scope
from canon.text import escape
from pulse.judge.mind import dismissal, remember
from pulse.language.english import object_of, todo_likeness
from pulse.language.names import first_name, same_name
from pulse.language.phrasing import sentence
from pulse.language.tokens import plain_words
from pulse.language.when import stored
from pulse.replies.changes import move, move_reminder, remind_of
from pulse.replies.context import Command, ReplyContext, Subject, UnclearError
from pulse.replies.targets import is_name, named, record_of, subject_for, subjects_of
from pulse.tasks.notices import QUESTIONS, Question, open_questions
from pulse.tasks.requests import create_from_claim, same_obligation
from pulse.tasks.service import create_task, free_id

_WHEN = "When should I remind you?"
_ABOUT_IT = re.compile(r"\w+(?: \w+)? (?:it|that|this)(?: one| over| to (?:her|him|them))?")
_RECURRING = re.compile(
    r"\b(?:every|each) (?:other )?(?:\w*day|week|month|year|morning|evening|night|hour)\b", re.IGNORECASE
)
_NAME = re.compile(
    r"(?:^(?:send|give|call|ring|phone|text|e-?mail|tell|ask|pay|show|bring|get|meet|answer|thank|lend)|\b(?:to|for|with))"
    r" (?P<name>(?-i:[A-ZÀ-Þ][a-zß-ÿ]+(?: [A-ZÀ-Þ][a-zß-ÿ]+)?))\b",
    re.IGNORECASE,
)
_FOLDER = "drafts"


def remind(exchange: ReplyContext, order: Command) -> str:
    if _RECURRING.search(f"{order.text} {order.when}"):
        raise UnclearError(
            "A reminder fires once, so I have set none. Say the first time, and snooze it when it comes."
        )
    if is_name(order.target) and not named(exchange.canon, order.target):
        order = Command(verb="remind", text=order.target, when=order.when)
    if record := _known(exchange, order):
        return move_reminder(exchange, order, record, _WHEN)
    moment = exchange.moment(order, _WHEN)
    return remind_of(exchange, _create(exchange, order.text, {}), moment)


def add(exchange: ReplyContext, order: Command) -> str:
    asked = exchange.topic.it[0] if [subject.kind for subject in exchange.topic.it] == ["question"] else None
    if asked and order.text.lower() in ("do it", "do that"):  # That is a yes.
        accepted = accept(exchange, order, asked)
        return f"{accepted} {move(exchange, order, exchange.topic.it[0])}" if order.when else accepted
    if record := _known(exchange, order):
        if order.when:
            return move(exchange, order, subject_for(record))
        raise UnclearError(f"You already have “{record.title}”.", choices=(subject_for(record),))
    moment = exchange.moment(order, "When is it due?") if order.when else None
    fields: dict[str, object] = {"due": moment and stored(moment)}
    if order.verb == "promise":
        fields |= {"rule": "commitment", "evidence": [exchange.source]}
    record = _create(exchange, order.text, fields)
    exchange.timed("move", subject_for(record))
    return f"New Task: {record.title}{f', due {exchange.name(moment)}' if moment else ''}."


def accept(exchange: ReplyContext, order: Command, subject: Subject) -> str:
    question = _settled(exchange, subject)
    finding, claim = question.finding, question.claim
    if (known := same_obligation(exchange.canon, finding, claim)) and known[0].is_open:
        exchange.speak_of(subject_for(known[0]))
        return f"You already have “{known[0].title}”."
    task = create_from_claim(exchange, finding, claim, accepted_in=exchange.source)
    exchange.speak_of(subject_for(task.record))
    exchange.timed("move", subject_for(task.record))
    return f"New Task: {task.title}{f', due {exchange.name(task.due_day)}' if task.due_day else ''}."


def refuse(exchange: ReplyContext, order: Command, subject: Subject) -> str:
    claim = _settled(exchange, subject).claim
    if order.verb in ("done", "drop"):
        return f"Then I will make no Task of “{claim.title}”."
    remember(exchange.canon, dismissal(claim.title, claim.person), author=exchange.author)
    return f"Noted in MIND.md that “{claim.title}” is not a Task."


def _settled(exchange: ReplyContext, subject: Subject) -> Question:
    question = open_questions(exchange.canon).get(subject.id)
    if question is None:
        raise UnclearError(
            "That question is settled or has lapsed. To make the Task anyway, say “add task” and its title."
        )
    exchange.canon.state.put(QUESTIONS, subject.id, None)
    return question


def _known(exchange: ReplyContext, order: Command) -> Record | None:
    """The open Task that the order speaks of, if it is not about a new one."""
    if order.target or not order.text or _ABOUT_IT.fullmatch(order.text):
        return record_of(exchange.canon, subjects_of(exchange, order)[0])
    person, deed = _person_in(exchange.canon, order.text), re.sub(r"^(?:finish|complete) ", "do ", order.text)
    for task in exchange.canon.tasks.with_title_like(plain_words(order.text), Scope.OPEN):
        same_person = same_name(person, task.person) or not (person and task.person)
        has_it_all = object_of(order.text, person, task.person) <= object_of(task.title)
        if same_person and has_it_all and todo_likeness(task.title, deed, person, task.person) == 1:
            return task.record
    return None


def _create(exchange: ReplyContext, text: str, fields: dict[str, object]) -> Record:
    title = text[:1].upper() + text[1:]
    task = create_task(
        exchange.canon,
        title,
        {"next_action": title, "person": _person_in(exchange.canon, text), **fields},
        origin=exchange.id,
        today=exchange.today,
        log=exchange.log_line("You said so"),
        author=exchange.author,
        why=exchange.why,
    )
    exchange.speak_of(subject_for(task.record))
    return task.record


def _person_in(canon: Canon, text: str) -> str | None:
    """In full, if the Tasks know one person by that name."""
    if not (found := _NAME.search(text)):
        return None
    name = found["name"]
    known = [person for person in canon.tasks.people() if person.casefold().startswith(f"{name.casefold()} ")]
    return known[0] if len(known) == 1 else name


def draft(exchange: ReplyContext, order: Command, subject: Subject) -> str:
    canon = exchange.canon
    record = record_of(canon, subject, must_be_open=False)
    person = record.person
    title = f"Reply to {person}" if person else "Reply"
    name = free_id(canon, Kind.NOTE, _FOLDER, title, exchange.id)
    fields = {
        "type": "draft",
        "created-by": "ai",
        "created": exchange.today,
        "about": f"[[{file_stem(record.path)}]]",
        "in_reply_to": record.fields.get("evidence", [])[-1:],
    }
    message = sentence(order.text) if order.text else _message(exchange, record, person)
    paragraphs = [f"Hi {first_name(person)}," if person else "Hi,", message, first_name(exchange.config.owner.name)]
    text = Document.new(fields, title).with_lines("".join(f"\n{escape(line)}\n" for line in paragraphs)).text
    canon.commit([Change(f"{_FOLDER}/{name}.md", 0, text)], author=exchange.author, why=exchange.why)
    exchange.speak_of(subject)
    return f"Drafted in {_FOLDER}/{name}.md, for you to send: “{message}”"


def _message(exchange: ReplyContext, record: Record, person: str | None) -> str:
    """It says no more than the record does."""
    deed = record.title[:1].lower() + record.title[1:]
    if person:
        names = rf"\b(?:{re.escape(person)}|{re.escape(first_name(person))})"
        deed = re.sub(rf"{names}\b", "you", re.sub(rf"{names}['’]s\b", "your", deed))
    due = date.fromisoformat(record.fields["due"][:10]) if record.fields.get("due") else None
    status = record.fields["status"]
    if record.kind is Kind.WORK_THREAD:
        return "Thank you, it has arrived." if status == "done" else f"Have you had a chance to {deed}?"
    if status == "done":
        return f"You were waiting for me to {deed}. That is done."
    if status in ("dropped", "superseded"):
        return f"I am sorry, but I will not be able to {deed}."
    if due and due < exchange.today:
        return f"Sorry for the delay. I will {deed} as soon as I can."
    return f"I will {deed}{f' by {due:%A} {due.day} {due:%B}' if due else ''}."
