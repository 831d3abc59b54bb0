"""Commands that put the next move with someone else: a Task that is held up or handed on, and a new wait."""

from datetime import timedelta

from canon.records import Record
from pulse.language.days import day_of
from pulse.language.deeds import deed_of, language_of, wait_title
from pulse.language.english import TASK_VERBS, content_stems
from pulse.language.names import could_mean, names_person
from pulse.language.phrasing import capitalised
from pulse.language.when import stored_time
from pulse.replies.changing import changes
from pulse.replies.changing.capture import existing_task
from pulse.replies.changing.editing import change
from pulse.replies.context import Command, NothingFitsError, ReplyContext, Subject, UnclearError
from pulse.replies.finding.people import whole_name
from pulse.replies.finding.targets import ask_to_confirm, match_title, may_be_title, record_of, subjects_of
from pulse.tasks.service import create_work_thread
from pulse.tasks.waits import WORKING_DAYS_TO_ANSWER, waiting_fields, working_days_after


def wait(context: ReplyContext, command: Command) -> str:
    what = command.text or command.person
    if not what:
        raise UnclearError("What does it wait for? Say it as in “the lease is waiting on Bob”.")
    if not command.target and what != command.person and command.person:  # It names a thing that someone owes.
        return expect(context, command)
    subjects = _tasks_or_none(context, command)
    if not subjects:
        return expect(context, command.changed(text=command.target, target=""))
    records = [record_of(context.canon, subject) for subject in subjects]
    if not command.target and not command.person:  # "I'm waiting for the bus" may be about no Task.
        raise ask_to_confirm(f"Does “{records[0].title}” wait for {what}?", command, subjects[0])
    for record in records:
        _hold(context, command, record, f"Waiting for {what}", f"Wait for {what}")
    return " ".join(f"“{record.title}” now waits for {what}." for record in records)


def delegate(context: ReplyContext, command: Command) -> str:
    """Leave a Task open, as something that the owner now waits for. Pulse tells nobody."""
    whom = whole_name(context, command.person) or command.text or "someone else"
    subjects = _tasks_or_none(context, command) if command.target or not command.text else []
    if not subjects:
        return expect(context, command.changed(text=command.text or command.target, target=""))
    records = [record_of(context.canon, subject) for subject in subjects]
    if len(records) == 1 and _goes_to(records[0], whom):  # "It is with Tom" may mean that he has got it.
        raise ask_to_confirm(f"Does that finish “{records[0].title}”?", Command(verb="done"), subjects[0])
    for record in records:
        _hold(context, command, record, f"Handed to {whom}", f"Wait for {whom} to do it")
    titles = " ".join(f"“{record.title}” is now with {whom}." for record in records)
    return f"{titles} I keep it among what you wait for, and have told nobody."


def expect(context: ReplyContext, command: Command) -> str:
    """Start a wait, unless there is one for this already, or it is a Task that someone now does for the owner."""
    if command.text and len(held := match_title(context.canon, command.target, ("task",))) == 1:
        what = f"{command.person} to {command.text}" if command.person not in command.text else command.text
        return wait(context, command.changed(verb="wait", text=what).about(*held))
    person, owed = whole_name(context, command.person), command.text or command.target
    if known := _same_wait(context, owed, person):
        if command.when:
            return changes.move(context, command, Subject.of(known))
        raise UnclearError(f"You are already waiting for that: “{known.title}”.", choices=(Subject.of(known),))
    if not owed:
        raise UnclearError("What are you waiting for? Say it as in “I'm waiting for Bo to send the figures”.")
    has_verb = owed.split()[0].lower() in TASK_VERBS
    task = existing_task(context, Command(verb="add", text=owed)) if person and has_verb else None
    if task and not _goes_to(task, person):
        return delegate(context, command.about(Subject.of(task)))
    due = context.future_time(command, "By when?") if command.when else None
    recheck = day_of(due) + timedelta(days=1) if due else working_days_after(context.today, WORKING_DAYS_TO_ANSWER)
    people = [person] if person else []
    title = wait_title(people, owed, "en" if has_verb else None) if person else capitalised(owed)
    fields = waiting_fields(people, is_asked=True) | {
        "language": language_of(owed),
        "due": stored_time(due) if due else None,
        "recheck": recheck,
        "evidence": [context.source],
    }
    log = context.log_line("You said so")
    subject = Subject.of(create_work_thread(context, title, fields, context.id, log))
    context.speak_of(subject)
    context.allow_new_time("move", subject)
    until = f", due {context.time_name(due)}" if due else ""
    return f"You are waiting for: {title}{until}. The briefs will bring it up from {context.time_name(recheck)}."


def _goes_to(task: Record, person: str) -> bool:
    """Whether someone is the one to get it, as in "Send Ana the lease", so that they cannot also do it."""
    return bool(task.person and could_mean(person, task.person) and names_person(task.title, task.person))


def _tasks_or_none(context: ReplyContext, command: Command) -> list[Subject]:
    """Return the Tasks that are meant. None if the words fit none, and someone is named who could owe that."""
    try:
        return subjects_of(context, command.changed(person=""), ("task",))
    except NothingFitsError:
        if command.person and may_be_title(command.target):
            return []
        raise


def _hold(context: ReplyContext, command: Command, record: Record, what: str, next_action: str) -> None:
    fields: dict[str, object] = {"status": "waiting", "next_actor": "other", "next_action": next_action}
    if command.when and command.verb != "wait":
        fields["due"] = stored_time(context.future_time(command.about(Subject.of(record)), "By when?"))
    change(context, record, what, fields)


def _same_wait(context: ReplyContext, owed: str, person: str) -> Record | None:
    for record in context.canon.index.open_waits():
        is_theirs = not person or any(could_mean(person, other) for other in record.people)
        wanted = content_stems(owed, person)
        if is_theirs and (person or wanted) and wanted <= content_stems(deed_of(record.title, record.people)):
            return record
    return None
