"""Makes a Task of an errand that the owner gives, unless they have it already."""

import re

from canon.records import Record
from canon.tasks import Scope, Task
from pulse.language.english import has_same_verb, object_of, todo_likeness
from pulse.language.names import could_mean, same_name
from pulse.language.phrasing import capitalised
from pulse.language.tokens import plain_words, stems
from pulse.language.when import stored_time
from pulse.replies.changing.accepting import accept
from pulse.replies.changing.changes import move
from pulse.replies.context import ABOUT_IT, Command, ReplyContext, Subject, UnclearError
from pulse.replies.finding.people import known_person_in, whole_name
from pulse.replies.finding.targets import record_of, subjects_of
from pulse.tasks.service import create_task

_SOMEONE = re.compile(r"\b(?:him|(?:her|them)(?=$| (?:the|an?|my|our|back|about|to|for|if|that|again)\b))\b")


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
    return context.announce(create_own_task(context, command, fields), due)


def existing_task(context: ReplyContext, command: Command) -> Record | None:
    """Return the open Task that the command speaks of. None if it is about a new one."""
    if command.target or not command.text or ABOUT_IT.fullmatch(command.text):
        return record_of(context.canon, subjects_of(context, command)[0])
    person = command.person or known_person_in(context, command.text)
    title = re.sub(r"^(?:finish|complete) ", "do ", command.text)

    def is_for_them(task: Record) -> bool:
        return not (person and task.person) or could_mean(person, task.person) or same_name(person, task.person)

    for task in context.canon.tasks.with_title_like(plain_words(command.text), Scope.OPEN):
        is_its_thing = bool(object_of(task.title, task.person) & stems(person))  # As in "pay Proximus".
        people = (task.person,) if is_its_thing else (person, task.person)
        object_fits = object_of(command.text, *people) <= object_of(task.title)
        is_alike = has_same_verb(command.text, task.title) and todo_likeness(task.title, title, *people) == 1
        if (is_its_thing or is_for_them(task.record)) and object_fits and is_alike:
            return task.record
    if command.deed == "other":
        return None
    from pulse.replies.finding.near import same_errands  # It loads the encoder.

    reworded = list(filter(is_for_them, same_errands(context, command.text, command.deed)))
    return reworded[0] if len(reworded) == 1 else None


def create_own_task(context: ReplyContext, command: Command, fields: dict[str, object]) -> Task:
    title = capitalised(_naming_its_person(command))
    person = whole_name(context, command.person) if command.person.lower() in title.lower() else ""
    return create_task(
        context.canon,
        title,
        {"next_action": title, "person": person or known_person_in(context, command.text) or None, **fields},
        origin=context.id,
        today=context.today,
        log=context.log_line("You said so"),
        author=context.author,
        why=context.why,
    )


def _naming_its_person(command: Command) -> str:
    """Return an errand that can be read later by itself: "call him" names nobody, and "answer" not whom."""
    text, person = command.text.strip("'‘’“”\""), command.person
    if person in text:
        return text.replace(person, person.title(), 1) if person.islower() else text
    named = _SOMEONE.sub(lambda _: person, text, count=1)
    return f"{text} ({person})" if named == text and command.verb == "promise" else named
