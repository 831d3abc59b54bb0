"""Questions about what the owner owes others, and what others owe the owner."""

from canon.records import Record
from canon.tasks import Scope
from pulse.language.phrasing import sentence
from pulse.replies.context import Command, ReplyContext
from pulse.replies.questions.dealings import dealings_with, names_of, open_sections, people_meant
from pulse.replies.questions.lists import MOST_LISTED, as_answer, show_list, show_sections
from pulse.replies.questions.tasks import by_title, records_meant, standing
from pulse.replies.questions.wording import (
    is_due_in,
    period_name,
    period_of,
    section_of,
    unanswered_section,
    unseen_line,
)
from pulse.tasks.notices import task_line
from pulse.voice.absences import AbsenceTeller
from pulse.voice.unanswered import awaiting_reply, unread_clauses
from pulse.voice.waits import wait_line, with_absence

_MOST_SIFTED = 200


def owed(context: ReplyContext, command: Command) -> str:
    if not command.person:
        count, tasks = context.canon.tasks.open_for(None, _MOST_SIFTED if command.when else MOST_LISTED)
        records, when = _due_in_period(context, command, [task.record for task in tasks])
        section = section_of(context, f"You owe{when}", records, 0 if when else count)
        return show_sections(context, section) or f"You owe nobody anything{when} that I know of."
    people = people_meant(context, command)
    theirs, _, replies = open_sections(context, people)
    records, when = _due_in_period(context, command, dealings_with(context, people).owed)
    sections = [section_of(context, theirs.heading + when, records)] if when else [theirs, replies]
    return show_sections(context, *sections) or f"You owe {names_of(people)} nothing{when} that I know of."


def waiting(context: ReplyContext, command: Command) -> str:
    if records := by_title(context, command, ("wait",)):
        return standing(context, records)
    if command.person:
        return _waiting_on_someone(context, command)
    if command.target:
        return standing(context, records_meant(context, command))
    waits = context.canon.index.open_waits()
    held_up = context.canon.tasks.waiting(MOST_LISTED)
    rows = [(task_line(task, context.today, context.config.zone), task.record) for task in held_up]
    rows += [(wait_line(context.orientation, wait), wait) for wait in waits]
    due, when = _due_in_period(context, command, [record for _, record in rows])
    rows = [row for row in rows if row[1] in due] if when else rows
    if not rows:
        return f"You are waiting for nothing{when} that I know of."
    rows.sort(key=lambda row: (row[1].fields.get("due", "~"), row[0]))  # "~" sorts after any date.
    total = len(rows) if when else context.canon.tasks.count(Scope.WAITING) + len(waits)
    away = AbsenceTeller(context.orientation.absences, context.today)
    rows[:MOST_LISTED] = [(with_absence(line, record, away), record) for line, record in rows[:MOST_LISTED]]
    return f"You are waiting{when} for:\n{show_list(context, rows, total)}"


def unanswered(context: ReplyContext, command: Command) -> str:
    view = context.orientation
    if command.person:
        people = people_meant(context, command)
        section, whose = open_sections(context, people)[-1], f" from {names_of(people)}"
    else:
        section, whose = unanswered_section(view, awaiting_reply(view)), ""
    nothing = [f"no message{whose} that I have read awaits your reply", *unread_clauses(view)]
    return show_sections(context, section) or " ".join(map(sentence, nothing))


def _waiting_on_someone(context: ReplyContext, command: Command) -> str:
    people = people_meant(context, command)
    records = dealings_with(context, people).awaited
    whom = names_of(people)
    unfit = f"No wait fits “{command.target[:60]}”." if command.target and records else ""
    shown = show_sections(context, section_of(context, f"Still to come from {whom}", records))
    nothing = f"You are waiting for nothing from {whom} that I know of."
    away = AbsenceTeller(context.orientation.absences, context.today).of(people if records else [])
    return as_answer(unfit, shown or nothing, *map(sentence, away), unseen_line(context.orientation))


def _due_in_period(context: ReplyContext, command: Command, records: list[Record]) -> tuple[list[Record], str]:
    """Return those that are due in the question's period, and its name after a space. With no period, return all."""
    if not command.when:
        return records, ""
    period = period_of(context, command)
    due = [record for record in records if is_due_in(context, record, period)]
    return due, f" {period_name(context, command, period)}"
