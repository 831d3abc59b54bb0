"""Commands that change a Task or a wait, or its times. Each returns the line that says what changed."""

import re
from calendar import SUNDAY
from collections.abc import Mapping
from datetime import date, datetime, timedelta

from canon.kinds import Kind
from canon.markdown.document import Document
from canon.records import Record
from pulse.clock import in_zone
from pulse.judge.mind import Mind, dismissal, unlearn
from pulse.language.english import PAST_TENSES, SAME, content_stems, object_of, todo_likeness
from pulse.language.phrasing import sentence
from pulse.language.when import stored
from pulse.replies.context import Command, ReplyContext, Subject, UnclearError, confirm, pinned
from pulse.replies.targets import is_name, record_of, subject_for, subjects_of
from pulse.tasks.requests import LEARNED, learn_dismissal
from pulse.tasks.service import edit_task, revised

_MOST_RESTATED = 3


def change(
    exchange: ReplyContext, record: Record, what: str, fields: Mapping[str, object], title: str | None = None
) -> Record:
    """Change a Task or a wait on the owner's word. A change that changes nothing leaves no line in the Log."""

    def decide(task: Document) -> Document:
        if revised(task, fields, title=title).text == task.text:
            return task
        return revised(task, fields, title=title, log=exchange.log_line(what))

    record = edit_task(exchange.canon, record, decide, author=exchange.author, why=f"{what}, {exchange.why}")
    exchange.speak_of(subject_for(record))
    return record


def done(exchange: ReplyContext, order: Command, subject: Subject) -> str:
    record = change(exchange, record_of(exchange.canon, subject), "Done", {"status": "done"})
    return f"Done: “{record.title}”."


def did(exchange: ReplyContext, order: Command) -> str:
    """ "Sent the lease" closes a Task to send it. "Printed the lease" and "emailed Ana" only may."""
    verb = PAST_TENSES.get(order.text.lower(), order.text.lower())
    subjects = subjects_of(exchange, order)
    for subject in subjects:
        record = record_of(exchange.canon, subject)
        person = record.person
        arrived = subject.kind == "wait" and verb in ("get", "received")
        only_person = (
            is_name(order.target) and not content_stems(order.target, person) and object_of(record.title, person)
        )
        if only_person or not (arrived or todo_likeness(verb, record.title.split()[0]) >= SAME):
            raise confirm(f"Does that finish “{record.title}”?", Command(verb="done"), subject)
    return " ".join(done(exchange, order, subject) for subject in subjects)


def dismiss(exchange: ReplyContext, order: Command, subject: Subject) -> str:
    record = change(exchange, record_of(exchange.canon, subject), "Not a Task", {"status": "dropped"})
    if dismissal(record.title, record.person) not in Mind(exchange.canon).sentences:
        exchange.canon.state.put(LEARNED, record.id, None)  # An earlier dismissal was taken back.
    learned = record.kind is Kind.TASK and learn_dismissal(exchange, exchange.canon.tasks.resolve(record.id))
    return f"Dropped “{record.title}”{', and noted in MIND.md that it is not a Task' if learned else ''}."


def drop(exchange: ReplyContext, order: Command, subject: Subject) -> str:
    """Unlike a dismissal, it says nothing of whether Pulse was right to make the Task."""
    record = record_of(exchange.canon, subject)
    if order.text and record.title.lower().startswith(f"{order.text.lower()} "):  # It may only repeat the title.
        raise confirm(f"Drop the Task “{record.title}”?", Command(verb="drop"), subject)
    change(exchange, record, "Dropped", {"status": "dropped", "resolution": "declined"})
    return f"Dropped “{record.title}”."


def reopen(exchange: ReplyContext, order: Command, subject: Subject) -> str:
    record = record_of(exchange.canon, subject, must_be_open=False)
    if record.is_open and record.fields["status"] != "someday":
        raise UnclearError(f"“{record.title}” is still open.")
    dismissed = dismissal(record.title, record.person)
    if dismissed in Mind(exchange.canon).sentences:
        unlearn(exchange.canon, lambda sentence: sentence == dismissed, author=exchange.author)
    fields = {"status": "todo" if subject.kind == "task" else "waiting"}
    return f"“{change(exchange, record, 'Reopened', fields).title}” is open again."


def start(exchange: ReplyContext, order: Command, subject: Subject) -> str:
    record = record_of(exchange.canon, subject)
    change(exchange, record, "Started", {"status": "doing", "next_actor": "owner"})
    return f"You are on “{record.title}”."


def wait(exchange: ReplyContext, order: Command) -> str:
    subjects = subjects_of(exchange, order, ("task",))
    records = [record_of(exchange.canon, subject) for subject in subjects]
    if not order.target and not order.text[0].isupper():  # "I'm waiting for the bus" may be about no Task.
        raise confirm(f"Does “{records[0].title}” wait for {order.text}?", order, subjects[0])
    fields = {"status": "waiting", "next_actor": "other", "next_action": f"Wait for {order.text}"}
    for record in records:
        change(exchange, record, f"Waiting for {order.text}", fields)
    return " ".join(f"“{record.title}” now waits for {order.text}." for record in records)


def rename(exchange: ReplyContext, order: Command, subject: Subject) -> str:
    record, title = record_of(exchange.canon, subject), order.text[:1].upper() + order.text[1:]
    change(exchange, record, f"Renamed from {record.title}", {}, title)
    return f"“{record.title}” is now “{title}”."


def undo(exchange: ReplyContext, order: Command) -> str:
    from pulse.tasks.undo import undo_run

    if not (run := exchange.topic.undoable):
        raise UnclearError("I have nothing to undo here. `pulse undo` reverses an earlier wake or reply.")
    exchange.topic = exchange.topic.model_copy(update={"undoable": None})
    undone = undo_run(exchange.canon, run, exchange.written_at)
    records = [record for item in undone.reversed if (record := exchange.canon.find(item.path))]
    matters = [record for record in records if record.kind in (Kind.TASK, Kind.WORK_THREAD)]
    if undone.kept or not 0 < len(matters or records) <= _MOST_RESTATED:
        return undone.summary
    restated = [_standing(exchange, record) for record in matters]
    return " ".join(["Undone.", *(restated or (f"{record.path} is as it was." for record in records))])


def _standing(exchange: ReplyContext, record: Record) -> str:
    if not record.is_open:
        return f"“{record.title}” is {record.fields['status']}."
    times = {"due": time_in(exchange, record, "due"), "with a reminder": time_in(exchange, record, "remind_at")}
    details = [f", {label} {exchange.name(moment)}" for label, moment in times.items() if moment]
    return f"“{record.title}” is {'snoozed' if snoozed_from(exchange, record) else 'open'}{''.join(details)}."


def time_in(exchange: ReplyContext, record: Record, key: str) -> date | datetime | None:
    if not (text := record.fields.get(key)):
        return None
    return in_zone(text, exchange.config.zone) if len(text) > len("YYYY-MM-DD") else date.fromisoformat(text)


def snoozed_from(exchange: ReplyContext, record: Record) -> object:
    return Document(exchange.canon.records.text(record)).fields.get("snoozed")


def move(exchange: ReplyContext, order: Command, subject: Subject) -> str:
    record = record_of(exchange.canon, subject)
    question, due = f"To when should I move “{record.title}”?", time_in(exchange, record, "due")
    if record.fields.get("remind_at") and not due:
        return move_reminder(exchange, order.model_copy(update={"verb": "remind"}), record, question)
    moment = exchange.moment(order, question, due)
    recheck = {"recheck": _day(moment)} if subject.kind == "wait" else {}
    change(exchange, record, f"Moved to {stored(moment)}", {"due": stored(moment), **recheck})
    exchange.timed("move", subject)
    return f"“{record.title}” is now due {exchange.name(moment)}."


def snooze(exchange: ReplyContext, order: Command, subject: Subject) -> str:
    """A snoozed Task is `someday` until its reminder, which gives it back the status that it had."""
    record = record_of(exchange.canon, subject)
    moment = exchange.moment(order.model_copy(update={"when": order.when or "tomorrow"}), "Until when?")
    if re.fullmatch(r"(?:\S+ )?(?:next week|the weekend)", order.when.lower()):
        # As a deadline each means its end, but here its start.
        moment -= timedelta(days=1 if moment.weekday() == SUNDAY else moment.weekday())
    if subject.kind == "wait":
        return remind_of(exchange, record, moment)
    was = snoozed_from(exchange, record) or record.fields["status"]
    fields = {"status": "someday", "snoozed": was, "remind_at": stored(moment)}
    change(exchange, record, f"Snoozed until {stored(moment)}", fields)
    exchange.timed("snooze", subject)
    due = time_in(exchange, record, "due")
    warning = f" It is still due {exchange.name(due)}." if due and exchange.today <= _day(due) < _day(moment) else ""
    return f"Snoozed “{record.title}” until {exchange.name(moment)}.{warning}"


def move_reminder(exchange: ReplyContext, order: Command, record: Record, question: str) -> str:
    """When a reminder is moved, what the owner does not say of its day and hour stays."""
    was = time_in(exchange, record, "remind_at") if order.target == subject_for(record).target else None
    moment = exchange.moment(pinned(order, subject_for(record)), question, was)
    if isinstance(was, datetime) and not isinstance(moment, datetime):
        moment = datetime.combine(moment, was.timetz())
    return remind_of(exchange, record, moment)


def remind_of(exchange: ReplyContext, record: Record, moment: date | datetime) -> str:
    exchange.timed("remind", subject_for(record))
    if record.kind is not Kind.TASK:
        change(exchange, record, f"To be checked on {_day(moment)}", {"recheck": _day(moment)})
        return f"The briefs will bring up “{record.title}” from {exchange.name(_day(moment))}."
    was = time_in(exchange, record, "remind_at")
    instead = f", not {exchange.name(was)}" if was and was != moment else ""
    change(exchange, record, f"Reminder set for {stored(moment)}", {"remind_at": stored(moment)})
    return f"I will remind you {exchange.name(moment)}{instead}: {sentence(record.title)}"


def unremind(exchange: ReplyContext, order: Command, subject: Subject) -> str:
    record = record_of(exchange.canon, subject)
    if not record.fields.get("remind_at"):
        raise UnclearError(f"“{record.title}” has no reminder to come. “Drop it” closes the Task.", choices=(subject,))
    status = snoozed_from(exchange, record) or record.fields["status"]
    change(exchange, record, "Reminder taken off", {"status": status, "snoozed": None, "remind_at": None})
    return f"I will not remind you of “{record.title}”. It stays open unless you say “drop it”."


def _day(moment: date | datetime) -> date:
    return moment.date() if isinstance(moment, datetime) else moment
