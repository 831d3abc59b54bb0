"""Sets when a Task's reminder comes next, for the commands that remind, move, snooze or finish."""

from datetime import date, datetime

from canon.kinds import Kind
from canon.records import Record
from pulse.language.days import day_of
from pulse.language.phrasing import sentence
from pulse.language.repeats.wording import repeat_text
from pulse.language.when import stored_time
from pulse.replies.changing.editing import change
from pulse.replies.context import Command, ReplyContext, Subject
from pulse.replies.reminders.reminder_times import time_in
from pulse.tasks import repeats


def finish_round(context: ReplyContext, record: Record) -> str | None:
    """Take "done" for this round of a Task that repeats. None if no round follows, and the Task should close."""
    if not (fields := repeats.finish_round(record, context.config, context.written_at)):
        return None
    record = change(context, record, "Done for this round", fields, is_event=True)
    coming = context.time_name(time_in(context, record, "remind_at") or context.today)
    return f"Done for now: “{record.title}”. The next reminder is {coming}. “Stop reminding me” ends it."


def move_reminder(context: ReplyContext, command: Command, record: Record, question: str) -> str:
    """Set a record's reminder. If the command is a follow-up, what it does not say of the day and hour stays."""
    follow_up = command.about(Subject.of(record))
    # Once a round has come, "at 3" is about that round, and not about the day of the next.
    is_under_way = "repeat" in record.fields and record.fields["status"] != "someday"
    was = time_in(context, record, "remind_at") if command == follow_up and not is_under_way else None
    moment = context.future_time(follow_up, question, was)
    if isinstance(was, datetime) and not isinstance(moment, datetime):
        moment = datetime.combine(moment, was.timetz())
    return set_reminder(context, record, moment)


def set_reminder(context: ReplyContext, record: Record, moment: date | datetime) -> str:
    """Give a Task its reminder, or a wait the day from which the briefs bring it up."""
    context.allow_new_time("remind", Subject.of(record))
    if record.kind is not Kind.TASK:
        change(context, record, f"To be checked on {day_of(moment)}", {"recheck": day_of(moment)})
        return f"The briefs will bring up “{record.title}” from {context.time_name(day_of(moment))}."
    was = time_in(context, record, "remind_at")
    rule = repeats.repeat_of(record, context.config, context.written_at)
    instead = f", not {context.time_name(was)}" if was and was != moment and not rule else ""
    change(context, record, f"Reminder set for {stored_time(moment)}", {"remind_at": stored_time(moment)})
    answer = f"I will remind you {context.time_name(moment)}{instead}: {sentence(record.title)}"
    return f"{answer} After that it goes on {repeat_text(rule)}." if rule else answer
