"""Commands that add something: a promise, a Task for a yes, or a draft that nothing ever sends."""

import re
from datetime import date

from canon.kinds import Kind, file_stem
from canon.markdown.document import Document
from canon.records import Record
from canon.store import Canon, Change
from canon.tasks import Scope, Task
from canon.text import escape
from pulse.clock import in_zone
from pulse.judge.mind import dismissal, remember
from pulse.language.english import object_of, todo_likeness
from pulse.language.names import first_name, same_name, short_name
from pulse.language.phrasing import capitalised, sentence
from pulse.language.tokens import plain_words
from pulse.language.when import stored_time
from pulse.replies.changes import move
from pulse.replies.chasing import words_to_chase
from pulse.replies.context import Command, ReplyContext, Subject, UnclearError
from pulse.replies.targets import ask_which, is_pronoun, record_of, subjects_of
from pulse.tasks.matching import waits_on
from pulse.tasks.notices import QUESTIONS, Question, open_questions
from pulse.tasks.requests import create_from_claim, same_obligation
from pulse.tasks.service import create_task, free_id

_SETTLED = "That question is settled or has lapsed. To make the Task anyway, say “add task” and its title."
_ABOUT_IT = re.compile(r"\w+(?: \w+)? (?:it|that|this)(?: one| over| to (?:her|him|them))?")
_PERSON = re.compile(
    r"(?:^(?:send|give|call|ring|phone|text|e-?mail|tell|ask|pay|show|bring|get|meet|answer|thank|lend)|\b(?:to|for|with))"
    r" (?P<name>(?-i:[A-ZÀ-Þ][a-zß-ÿ]+(?: [A-ZÀ-Þ][a-zß-ÿ]+)?))\b",
    re.IGNORECASE,
)


def add(context: ReplyContext, command: Command) -> str:
    """Make a Task or a promise. If it exists already, only move it."""
    if [subject.kind for subject in context.topic.it] == ["question"] and command.text.lower() in ("do it", "do that"):
        answer = accept(context, command, context.topic.it[0])  # "It" is then the new Task.
        return f"{answer} {move(context, command, context.topic.it[0])}" if command.when else answer
    if record := existing_task(context, command):
        if command.when:
            return move(context, command, Subject.of(record))
        raise UnclearError(f"You already have “{record.title}”.", choices=(Subject.of(record),))
    due = context.future_time(command, "When is it due?") if command.when else None
    fields: dict[str, object] = {"due": stored_time(due) if due else None}
    if command.verb == "promise":
        fields |= {"rule": "commitment", "evidence": [context.source]}
    return context.announce(create_own_task(context, command.text, fields), due)


def accept(context: ReplyContext, command: Command, subject: Subject) -> str:
    """Make the Task that a question asked about."""
    question = _settle_question(context.canon, subject)
    existing, _ = same_obligation(context.canon, question.finding, question.claim) or (None, None)
    if existing and existing.is_open:
        context.speak_of(Subject.of(existing))
        return f"You already have “{existing.title}”."
    task = create_from_claim(context, question.finding, question.claim, accepted_in=context.source)
    if task.due and question.claim.hour:
        return context.announce(task, in_zone(task.due, context.config.zone))
    return context.announce(task, task.due_day)


def refuse(context: ReplyContext, command: Command, subject: Subject) -> str:
    """Settle a question without a Task. Only "no" and "not a task" teach Pulse anything."""
    claim = _settle_question(context.canon, subject).claim
    if command.verb in ("done", "drop"):
        return f"Then I will make no Task of “{claim.title}”."
    remember(context.canon, dismissal(claim.title, claim.person), author=context.author)
    return f"Noted in MIND.md that “{claim.title}” is not a Task."


def draft(context: ReplyContext, command: Command, subject: Subject) -> str:
    record = record_of(context.canon, subject, must_be_open=False)
    title = f"Reply to {record.person}" if record.person else "Reply"
    greeting = f"Hi {short_name(record.person)}".strip() + ","
    if subject.kind == "wait":
        title = f"Nudge to {record.person}" if record.person else "Nudge"
        greeting, message = words_to_chase(context.canon, record, context.today)
    else:
        message = _default_message(record, context.today)
    path = f"drafts/{free_id(context.canon, Kind.NOTE, 'drafts', title, context.id)}.md"
    fields = {
        "type": "draft",
        "created-by": "ai",
        "created": context.today,
        "about": f"[[{file_stem(record.path)}]]",
        "in_reply_to": record.fields.get("evidence", [])[-1:],
    }
    message = sentence(command.text) if command.text else message
    paragraphs = [greeting, message, first_name(context.config.owner.name)]
    text = Document.new(fields, title).with_lines("".join(f"\n{escape(line)}\n" for line in paragraphs)).text
    context.canon.commit([Change(path, 0, text)], author=context.author, why=context.why)
    context.speak_of(subject)
    return f"Drafted in {path}, for you to send: “{message}”"


def chase(context: ReplyContext, command: Command) -> str:
    """Draft a nudge for a wait. Of several that fit, those that a brief names first are meant."""
    waits = context.canon.index.open_waits()
    if not is_pronoun(command.target):
        waits = waits_on([command.target], waits)
    elif command.target:
        waits = []
    late = [wait for wait in waits if wait.fields.get("recheck", "~")[:10] <= str(context.today)]
    overdue = [wait for wait in late if "due" in wait.fields]
    subjects = [Subject.of(wait) for wait in overdue or late or waits]
    if len(subjects) > 1:
        raise ask_which(context, command, subjects)
    if not subjects and not context.canon.index.open_waits():
        raise UnclearError("You are waiting for nothing that I know of, so I have drafted no nudge.")
    subjects = subjects or subjects_of(context, command, ("wait",))
    return " ".join(draft(context, command, subject) for subject in subjects)


def _settle_question(canon: Canon, subject: Subject) -> Question:
    if not (question := open_questions(canon).get(subject.id)):
        raise UnclearError(_SETTLED)
    canon.state.put(QUESTIONS, subject.id, None)
    return question


def existing_task(context: ReplyContext, command: Command) -> Record | None:
    """Return the open Task that the command speaks of. None if it is about a new one."""
    if command.target or not command.text or _ABOUT_IT.fullmatch(command.text):
        return record_of(context.canon, subjects_of(context, command)[0])
    person = _person_in(context.canon, command.text)
    title = re.sub(r"^(?:finish|complete) ", "do ", command.text)
    for task in context.canon.tasks.with_title_like(plain_words(command.text), Scope.OPEN):
        person_fits = same_name(person, task.person) or not (person and task.person)
        object_fits = object_of(command.text, person, task.person) <= object_of(task.title)
        if person_fits and object_fits and todo_likeness(task.title, title, person, task.person) == 1:
            return task.record
    return None


def create_own_task(context: ReplyContext, text: str, fields: dict[str, object]) -> Task:
    title = capitalised(text)
    return create_task(
        context.canon,
        title,
        {"next_action": title, "person": _person_in(context.canon, text), **fields},
        origin=context.id,
        today=context.today,
        log=context.log_line("You said so"),
        author=context.author,
        why=context.why,
    )


def _person_in(canon: Canon, text: str) -> str | None:
    """Return whom a text names: in full, if the Tasks know one person by that name."""
    if not (match := _PERSON.search(text)):
        return None
    known = [person for person in canon.tasks.people() if person.casefold().startswith(f"{match['name'].casefold()} ")]
    return known[0] if len(known) == 1 else match["name"]


def _default_message(record: Record, today: date) -> str:
    """Return the words of a draft, which say no more than the record does."""
    action = record.title[:1].lower() + record.title[1:]
    if record.person:
        names = rf"\b(?:{re.escape(record.person)}|{re.escape(first_name(record.person))})"
        action = re.sub(rf"{names}\b", "you", re.sub(rf"{names}['’]s\b", "your", action))
    status = record.fields["status"]
    if status == "done":
        return f"You were waiting for me to {action}. That is done."
    if status in ("dropped", "superseded"):
        return f"I am sorry, but I will not be able to {action}."
    due = Task.of(record).due_day
    if due and due < today:
        return f"Sorry for the delay. I will {action} as soon as I can."
    return f"I will {action} by {due:%A} {due.day} {due:%B}." if due else f"I will {action}."
