"""Commands that set or end a reminder, whether it comes once or repeats."""

import re

from canon.kinds import Kind
from canon.records import Record
from canon.tasks import Task
from pulse.language.phrasing import sentence
from pulse.language.repeats.rule import Repeat
from pulse.language.when import parse_when, split_when
from pulse.replies.changing.capture import create_own_task, existing_task
from pulse.replies.changing.editing import change
from pulse.replies.context import Command, ReplyContext, Subject, UnclearError
from pulse.replies.finding.targets import RECORD_KINDS, ask_to_confirm, match_title, may_be_title, record_of
from pulse.replies.reminders.counting_from import (
    NoTimeError,
    Offset,
    meeting_meant,
    read_offset,
    time_from,
    time_from_meeting,
)
from pulse.replies.reminders.next_reminder import move_reminder, set_reminder
from pulse.replies.reminders.reminder_times import (
    from_start_of_period,
    repeat_in,
    repeat_words_in,
    time_in,
    with_repeat_of_errand,
)
from pulse.tasks import repeats
from pulse.tasks.errands import BROUGHT_UP, is_still_to_come

_NAMES_A_THING = re.compile(r"(?:the|my|our) |[A-ZÀ-Þ]")
_ASK_WHEN = "When should I remind you?"


def remind(context: ReplyContext, command: Command) -> str:
    """Set a reminder on the Task that the command speaks of, or on a new one."""
    command = with_repeat_of_errand(_of_task_or_errand(context, command), context.written_at)
    if not command.when and (split := split_when(command.text, context.written_at, after_a_target=True))[0]:
        command = command.changed(text=split[0], when=split[1])
    offset = None if parse_when(command.when, context.written_at) else read_offset(command.when)
    rule = repeat_in(context, command)
    if offset and not rule:
        return _remind_from(context, command, offset)
    record = existing_task(context, command)
    if rule:
        return _set_repeat(context, command, record, rule)
    command = from_start_of_period(command, context.today)
    if record:
        return move_reminder(context, command, record, _ASK_WHEN)
    moment = context.future_time(command, _ASK_WHEN)
    answer = set_reminder(context, create_own_task(context, command, {}).record, moment)
    return f"{answer} It comes once." if repeat_words_in(command.text) else answer


def unremind(context: ReplyContext, command: Command, subject: Subject) -> str:
    record = record_of(context.canon, subject)
    does_repeat = repeats.repeat_of(record, context.config, context.written_at) is not None
    fields = dict(repeats.ENDED) if does_repeat else {"remind_at": None}
    if is_still_to_come(context.canon, Task.of(record), context.config, context.written_at):
        fields[BROUGHT_UP] = record.fields["due"]
    elif not does_repeat and not record.fields.get("remind_at"):
        raise UnclearError(f"“{record.title}” has no reminder to come. “Drop it” closes the Task.", choices=(subject,))
    change(context, record, "Reminder taken off", fields)
    return f"I will not remind you of “{record.title}”. It stays open unless you say “drop it”."


def _of_task_or_errand(context: ReplyContext, command: Command) -> Command:
    """Words that were taken for a Task's name may be a new errand, and "the slides" may be the Task for the deck."""
    if not command.target and command.deed == "other" and _NAMES_A_THING.match(command.text):
        named = match_title(context.canon, command.text, ("task",))
        return command.about(*named) if len(named) == 1 else command
    if not may_be_title(command.target) or match_title(context.canon, command.target):
        return command
    from pulse.replies.finding.near import best_fits  # It loads the encoder.

    errand = command.changed(text=command.target, target="")
    fits = best_fits(context, command.target, set(RECORD_KINDS))
    if len(fits) != 1:
        return errand
    subject = Subject.of(fits[0].record)
    if fits[0].is_sure:
        return command.about(subject)
    unclear = ask_to_confirm(f"Is that about “{fits[0].record.title}”? If not, I will make a Task.", command, subject)
    unclear.otherwise = errand
    raise unclear


def _set_repeat(context: ReplyContext, command: Command, record: Record | None, rule: Repeat) -> str:
    if record and record.kind is not Kind.TASK:
        problem = f"“{record.title}” is a wait, which cannot repeat. From when should the briefs bring it up?"
        raise UnclearError(problem, Command(verb="remind").about(Subject.of(record)), awaits="when")
    first = repeats.next_round(rule, context.config, context.written_at)
    if first is None:
        raise UnclearError(f"That has no time still to come. {_ASK_WHEN}", command.at(""), awaits="when")
    fields = repeats.schedule(rule, context.config, context.written_at)
    if record is None:
        record = create_own_task(context, command, {}).record
        fields |= repeats.RESTING
    change(context, record, f"Reminder set {fields['repeat']}", fields)
    # "Actually at 10" then corrects the rule, and not its first round alone.
    context.update_topic(timed=Command(verb="remind", repeat=str(fields["repeat"])).about(Subject.of(record)))
    return f"I will remind you {fields['repeat']}: {sentence(record.title)} The first is {context.time_name(first)}."


def _remind_from(context: ReplyContext, command: Command, offset: Offset) -> str:
    """Set a reminder that counts from a meeting or from the Task's deadline. With no errand, it is of the meeting."""
    is_of_meeting = not (command.text or command.target or offset.is_from_deadline)
    record = None if is_of_meeting else existing_task(context, command)
    if record:
        command = command.about(Subject.of(record))
    try:
        if offset.is_from_deadline:
            due = time_in(context, record, "due") if record else None
            if due is None:
                raise NoTimeError(f"“{record.title if record else command.text}” has no due date.")
            moment = time_from(context, offset, due, "its deadline")
        else:
            meeting = meeting_meant(context, offset, command.person or (record and record.person) or "")
            if is_of_meeting:
                command = command.changed(text=meeting.title)
                record = existing_task(context, command)
            moment = time_from_meeting(context, offset, meeting)
    except NoTimeError as error:
        if not command.text and not command.target:  # Else the time that follows would go to some other Task.
            command = command.changed(text=offset.event)
        raise UnclearError(f"{error} {_ASK_WHEN}", command.at(""), awaits="when") from None
    return set_reminder(context, record or create_own_task(context, command, {}).record, moment)
