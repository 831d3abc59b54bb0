"""Commands that change a Task or a wait, or its times. Each returns the line that says what changed."""

import re
from calendar import SUNDAY
from datetime import date, datetime, timedelta

from canon.kinds import Kind
from canon.markdown.document import Document
from canon.records import Record
from pulse.judge.mind import Mind, dismissal, unlearn
from pulse.language.days import day_of
from pulse.language.phrasing import capitalised
from pulse.language.when import stored_time
from pulse.replies.changing.editing import change
from pulse.replies.context import Command, ReplyContext, Subject, UnclearError
from pulse.replies.finding.targets import RECORD_KINDS, ask_to_confirm, record_of
from pulse.replies.reminders.next_reminder import finish_round, move_reminder, set_reminder
from pulse.replies.reminders.reminder_times import time_in
from pulse.tasks.dismissals import LEARNED, learn_dismissal

_MOST_RESTATED = 3


def done(context: ReplyContext, command: Command, subject: Subject) -> str:
    record = record_of(context.canon, subject)
    if answer := finish_round(context, record):
        return answer
    record = change(context, record, "Done", {"status": "done"})
    return f"Done: “{record.title}”."


def dismiss(context: ReplyContext, command: Command, subject: Subject) -> str:
    """Drop a Task that should never have been one, and learn from that."""
    record = change(context, record_of(context.canon, subject), "Not a Task", {"status": "dropped"})
    if dismissal(record.title, record.person) not in Mind(context.canon).sentences:
        context.canon.state.put(LEARNED, record.id, None)  # An earlier dismissal was taken back.
    if record.kind is Kind.TASK and learn_dismissal(context, context.canon.tasks.resolve(record.id)):
        return f"Dropped “{record.title}”, and noted in MIND.md that it is not a Task."
    return f"Dropped “{record.title}”."


def drop(context: ReplyContext, command: Command, subject: Subject) -> str:
    """Drop a Task that the owner will not do, which says nothing of whether Pulse was right to make it."""
    record = record_of(context.canon, subject)
    if command.text and record.title.lower().startswith(f"{command.text.lower()} "):  # It may only repeat the title.
        raise ask_to_confirm(f"Drop the Task “{record.title}”?", Command(verb="drop"), subject)
    change(context, record, "Dropped", {"status": "dropped", "resolution": "declined"})
    return f"Dropped “{record.title}”."


def reopen(context: ReplyContext, command: Command, subject: Subject) -> str:
    record = record_of(context.canon, subject, must_be_open=False)
    if record.is_open and record.fields["status"] != "someday":
        raise UnclearError(f"“{record.title}” is still open.")
    dismissed = dismissal(record.title, record.person)
    if dismissed in Mind(context.canon).sentences:
        unlearn(context.canon, lambda line: line == dismissed, author=context.author)
    fields: dict[str, object] = {"status": "todo"}
    if subject.kind == "wait":  # With its old recheck it could lapse at once.
        recheck = max(str(context.today + timedelta(days=1)), record.fields.get("recheck", "")[:10])
        fields = {"status": "waiting", "recheck": date.fromisoformat(recheck)}
    record = change(context, record, "Reopened", fields)
    return f"“{record.title}” is open again."


def start(context: ReplyContext, command: Command, subject: Subject) -> str:
    record = change(context, record_of(context.canon, subject), "Started", {"status": "doing", "next_actor": "owner"})
    return f"You are on “{record.title}”."


def rename(context: ReplyContext, command: Command, subject: Subject) -> str:
    record = record_of(context.canon, subject)
    title = capitalised(command.text)
    change(context, record, f"Renamed from {record.title}", {}, title)
    return f"“{record.title}” is now “{title}”."


def move(context: ReplyContext, command: Command, subject: Subject) -> str:
    """Change the due date, or the reminder of a Task that has only that."""
    record = record_of(context.canon, subject)
    question = f"To when should I move “{record.title}”?"
    due = time_in(context, record, "due")
    if record.fields.get("remind_at") and not due:
        return move_reminder(context, command.changed(verb="remind"), record, question)
    moment = context.future_time(command, question, due)
    if isinstance(due, datetime) and not isinstance(moment, datetime):  # An errand keeps its hour, if that is to come.
        same_hour = datetime.combine(moment, due.timetz())
        moment = same_hour if same_hour > context.written_at else moment
    fields = {"due": stored_time(moment)}
    if subject.kind == "wait":
        fields["recheck"] = day_of(moment) + timedelta(days=1)
    change(context, record, f"Moved to {stored_time(moment)}", fields)
    context.allow_new_time("move", subject)
    return f"“{record.title}” is now due {context.time_name(moment)}."


def snooze(context: ReplyContext, command: Command, subject: Subject) -> str:
    """Make a Task `someday` until its reminder, which gives it back the status that it had."""
    record = record_of(context.canon, subject)
    moment = context.future_time(command.at(command.when or "tomorrow"), "Until when?")
    if re.fullmatch(r"(?:\S+ )?(?:next week|the weekend)", command.when.lower()):
        # As a deadline each means its end, but here its start.
        moment -= timedelta(days=1 if moment.weekday() == SUNDAY else moment.weekday())
    if subject.kind == "wait":
        return set_reminder(context, record, moment)
    status = _status_before_snooze(context, record) or record.fields["status"]
    fields = {"status": "someday", "snoozed": status, "remind_at": stored_time(moment)}
    change(context, record, f"Snoozed until {stored_time(moment)}", fields)
    context.allow_new_time("snooze", subject)
    answer = f"Snoozed “{record.title}” until {context.time_name(moment)}."
    due = time_in(context, record, "due")
    if due and context.today <= day_of(due) < day_of(moment):
        answer += f" It is still due {context.time_name(due)}."
    return answer


def undo(context: ReplyContext, command: Command) -> str:
    from pulse.tasks.undo import undo_run

    if not context.topic.undoable:
        raise UnclearError("I have nothing to undo here. `pulse undo` reverses an earlier wake or reply.")
    undone = undo_run(context.canon, context.topic.undoable, context.written_at)
    context.update_topic(undoable=None)
    records = list(filter(None, (context.canon.find(item.path) for item in undone.reversed)))
    tasks = [record for record in records if record.kind in RECORD_KINDS.values()]
    if undone.kept or not 0 < len(tasks or records) <= _MOST_RESTATED:
        return undone.summary
    lines = [status_line(context, task) for task in tasks] or [f"{record.path} is as it was." for record in records]
    return f"Undone. {' '.join(lines)}"


def status_line(context: ReplyContext, record: Record) -> str:
    if not record.is_open:
        return f"“{record.title}” is {record.fields['status']}."
    details = ["snoozed" if _status_before_snooze(context, record) else "open"]
    for key, label in (("due", "due"), ("remind_at", "with a reminder")):
        if moment := time_in(context, record, key):
            details.append(f"{label} {context.time_name(moment)}")
    return f"“{record.title}” is {', '.join(details)}."


def _status_before_snooze(context: ReplyContext, record: Record) -> object:
    return Document(context.canon.records.text(record)).fields.get("snoozed")
