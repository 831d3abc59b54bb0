"""The sentence that opens a brief and NOW.md: the next move or, only if it is true, that there is none."""

from datetime import date

from pulse.language.names import names_person
from pulse.language.phrasing import counted, day_name
from pulse.tasks.notices import task_due_clause
from pulse.voice.absences import AbsenceTeller
from pulse.voice.deadlines import near_notices
from pulse.voice.orientation import Orientation
from pulse.voice.unanswered import awaiting_reply, unread_clauses


def headline(view: Orientation, opening: str = "Start with", away: AbsenceTeller | None = None) -> str:
    """Name the one obvious next move, and say why. With `away`, also that its person is away."""
    if view.focus is None:
        return _without_focus(view)
    task, why = view.focus.task, view.focus.why
    if task.due_day and not view.focus.why_gives_date:
        why += f", and {task_due_clause(task, view.today, view.config.zone)}"
    person = f" for {task.person}" if task.person and not names_person(task.title, task.person) else ""
    absences = [f"{clause}." for clause in away.of([task.person], task.due_day)] if away else []
    return " ".join([f"{opening} “{task.title}”{person}: {why}.", *absences])


def what_is_left(view: Orientation, day: date) -> str:
    """Return a clause on what rules out an all-clear, apart from active Tasks. Empty if nothing does."""
    if count := len(awaiting_reply(view)):
        return f"{counted(count, 'message has', 'messages have')} no reply yet"
    if snoozed := view.canon.tasks.snoozed_due_on(day):
        return f"“{snoozed[0].title}”, which you put off, is due {day_name(day, view.today)}"
    if near_notices(view, day):
        return "a deadline is near"
    return "I could not read everything" if unread_clauses(view) else ""


def _without_focus(view: Orientation) -> str:
    if rest := what_is_left(view, view.today):
        return f"No Task is pressing, but {rest}."
    if view.set_aside:
        return f"Still open: {counted(len(view.set_aside), 'long overdue Task')}, on `pulse task list`."
    return "Nothing that I have seen needs you." if view.unknown else "Nothing is waiting on you."
