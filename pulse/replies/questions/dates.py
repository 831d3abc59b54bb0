"""Questions about Tasks by their dates: what is open, due, late or done, and what a day holds."""

from datetime import date, timedelta

from canon.records import Record
from canon.tasks import Scope
from pulse.clock import in_zone
from pulse.language.periods import Period
from pulse.language.phrasing import capitalised, counted
from pulse.replies.context import Command, ReplyContext, Subject
from pulse.replies.questions import meetings, owing, tasks
from pulse.replies.questions.calendars import blind_spots, calendar_note, meeting_words, meetings_in
from pulse.replies.questions.dealings import dealings_with, names_of, people_meant
from pulse.replies.questions.lists import MOST_LISTED, RowGroup, as_answer, show_list, show_sections, the_rest
from pulse.replies.questions.wording import as_said, by_date, is_late, period_name, period_of, section_of
from pulse.tasks.notices import reminder_time, task_line
from pulse.voice.headline import headline

_DAY = timedelta(days=1)
_MOST_REMINDERS = 200


def open_tasks(context: ReplyContext, command: Command) -> str:
    if command.person or command.when:
        return due(context, command)
    orientation = context.orientation
    inactive = context.canon.tasks.count(Scope.OPEN) - orientation.active_count
    aside = f"\n{counted(inactive, 'Task is', 'Tasks are')} waiting or put aside." if inactive else ""
    if not orientation.focus:
        return headline(orientation) + aside
    first = [orientation.focus.task, *orientation.next_up(MOST_LISTED - 1)]
    rows = [(task_line(task, context.today, context.config.zone), task.record) for task in first]
    return show_list(context, rows, orientation.active_count) + aside


def due(context: ReplyContext, command: Command) -> str:
    if command.target:
        return tasks.about(context, command)
    if command.person:
        return owing.owed(context, command)
    if not command.when:
        coming = _due_section(context, "Due next", context.today, date.max - _DAY)
        return show_sections(context, coming, _overdue_section(context)) or "No open Task has a date."
    period = period_of(context, command)
    name = period_name(context, command, period)
    in_period, *late = _due_sections(context, f"Due {name}", period)
    return as_answer("" if in_period.rows else f"Nothing is due {name}.", show_sections(context, in_period, *late))


def overdue(context: ReplyContext, command: Command) -> str:
    if command.person:
        people = people_meant(context, command)
        owed, _, awaited = dealings_with(context, people)
        own, whose = section_of(context, "Overdue", _late(context, owed)), f" with {names_of(people)}"
    else:
        _, held_up = context.canon.tasks.due_in(Scope.WAITING, date.min, context.today, MOST_LISTED)
        awaited = [*context.canon.index.open_waits(), *(task.record for task in held_up)]
        today = [task.record for task in context.canon.tasks.due_on(context.today, MOST_LISTED)]
        own, whose = _overdue_section(context, *_late(context, today)), ""
    others = section_of(context, "Late from others", by_date(_late(context, awaited)))
    return show_sections(context, own, others) or f"Nothing is overdue{whose}."


def finished(context: ReplyContext, command: Command) -> str:
    if command.target:
        return tasks.about(context, command)
    count, done = context.canon.tasks.done_between(*period_of(context, command, past=True), MOST_LISTED)
    rows = []
    for task in done:
        row = context.canon.tasks.row(task.record)
        assert row and row.closed  # It was found by that time.
        closed = context.time_name(in_zone(row.closed, context.config.zone))
        rows.append((f"{task.title} ({task.resolution or 'marked done'} {closed})", Subject.of(task.record)))
    name = as_said(command)
    return show_sections(context, RowGroup(f"Done {name}", rows, count)) or f"Nothing was marked done {name}."


def agenda(context: ReplyContext, command: Command) -> str:
    if command.person or command.text:
        return meetings.meeting(context, command)
    view, period = context.orientation, period_of(context, command)
    name = period_name(context, command, period)
    sections = _due_sections(context, "Due", period)
    sections.insert(1, _reminder_section(context, period))
    found = meetings_in(view, period)
    shown = found[: max(MOST_LISTED // 2, MOST_LISTED - sum(len(section.rows) for section in sections))]
    with_day = period.first_day != period.last_day
    lines = [f"- {meeting_words(context, meeting, with_day=with_day)}" for meeting in shown]
    if found:
        lines = [f"{capitalised(name)}:", *lines, *the_rest(len(shown), len(found))]
    elif not blind_spots(context, view, period):
        lines = [f"No {'more ' if period.start < view.now < period.end else ''}meetings {name}."]
    else:
        lines = [f"I cannot tell what meetings you have {name}."]
    listing = show_sections(context, *sections, room=MOST_LISTED - len(shown))
    if shown:  # "It" may then be a meeting.
        context.speak_of()
    return as_answer(*lines, listing or "Nothing is due.", calendar_note(context, view, period))


def _due_sections(context: ReplyContext, heading: str, period: Period) -> list[RowGroup]:
    """Return what is due in a period and, if today is in it, what is left from before."""
    if period.first_day <= context.today <= period.last_day:
        return [_due_section(context, heading, context.today, period.last_day), _overdue_section(context)]
    return [_due_section(context, heading, period.first_day, period.last_day)]


def _due_section(context: ReplyContext, heading: str, first: date, last: date) -> RowGroup:
    count, found = context.canon.tasks.due_in(Scope.OPEN, first, last, MOST_LISTED)
    return section_of(context, heading, [task.record for task in found], count)


def _overdue_section(context: ReplyContext, *late_today: Record) -> RowGroup:
    late = [task.record for task in context.canon.tasks.overdue(context.today, MOST_LISTED)]
    count = context.canon.tasks.count_overdue(context.today) + len(late_today)
    return section_of(context, "Overdue", [*late_today, *late], count)


def _reminder_section(context: ReplyContext, period: Period) -> RowGroup:
    rows = []
    start = max(period.start, context.written_at)
    # A reminder is stored by its date as it was typed, which in another zone may be a day off.
    for task in context.canon.tasks.reminders(start.date() - _DAY, period.end.date() + 2 * _DAY, _MOST_REMINDERS):
        moment = reminder_time(task.remind_at or "", context.config)
        if start <= moment < period.end:
            rows.append((f"{task.title} ({context.time_name(moment)})", Subject.of(task.record)))
    return RowGroup("Reminders", rows)


def _late(context: ReplyContext, records: list[Record]) -> list[Record]:
    return [record for record in records if is_late(context, record)]
