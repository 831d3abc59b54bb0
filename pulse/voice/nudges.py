"""Asks the owner, once, whether to switch to the focus from what they are doing."""

from datetime import date, timedelta

from adapters.sources.items import digest
from canon.state import Space
from canon.tasks import Task
from pulse.voice.interruptions import Voice
from pulse.voice.orientation import Orientation
from pulse.voice.ranking import Focus, due_moment, tasks_underway

_NUDGED = Space("nudged", bool)
_NUDGE_MARKER_DAYS = 60
_ABOUT_TO_BE_MISSED = timedelta(hours=3)


def nudge(view: Orientation, voice: Voice | None = None, *, started: Task | None = None) -> str | None:
    """Return the question whether to switch to the focus, once for each Task under way. It follows the headline.

    `started` is a Task that the owner has just taken up, perhaps while the focus is under way too.
    """
    focus = view.focus
    underway = [started] if started else tasks_underway(view.canon)
    if not focus or not underway or focus.task.id in [task.id for task in underway]:
        return None
    if not _outranks(view, focus, underway[0]) or _has_passed(view, focus.task):
        return None
    marker = _marker(focus.task, underway[0])
    if view.canon.state.get(_NUDGED, marker) or marker in view.current_markers:
        return None
    view.canon.state.put(_NUDGED, marker, True)  # An answer to a reply writes no NOW.md, so the home remembers too.
    if voice:
        voice.mark(marker, _NUDGE_MARKER_DAYS)
    return f"That puts it ahead of “{underway[0].title}”, which you are on. Switch? If not, I won't ask again."


def mark_nudges(view: Orientation, voice: Voice) -> None:
    """Give a marker to the nudge that an answer has carried, so that a new home does not repeat it."""
    if not view.focus or not view.canon.state.has_any(_NUDGED.name):
        return
    for task in tasks_underway(view.canon):
        marker = _marker(view.focus.task, task)
        if view.canon.state.get(_NUDGED, marker):
            voice.mark(marker, _NUDGE_MARKER_DAYS)


def is_last_chance(view: Orientation) -> bool:
    """Whether the focus is due, or its goal ends, by the day that the view plans for."""
    if not (focus := view.focus):
        return False
    return min(focus.task.due_day or date.max, focus.goal.last_day if focus.goal else date.max) <= view.planned_day


def is_about_to_be_missed(view: Orientation) -> bool:
    """Whether the focus is due within hours: at its time or, without one, by the evening."""
    if not view.focus or view.focus.task.due_day != view.today:
        return False
    now, evening = view.local(view.now), view.config.voice.evening
    deadline = due_moment(view.focus.task, now) or now.replace(hour=evening.hour, minute=evening.minute)
    return deadline - now <= _ABOUT_TO_BE_MISSED


def _marker(focus: Task, underway: Task) -> str:
    return f"nudge:{digest(focus.id, underway.id)[:8]}"


def _outranks(view: Orientation, focus: Focus, underway: Task) -> bool:
    """Whether it is worth leaving a Task for the focus. A date alone is, only on the last day for it."""
    if focus.follows_owner:
        return True
    if not focus.task.due_day or focus.task.due_day > view.planned_day:
        return False
    return underway.due_day != focus.task.due_day or is_about_to_be_missed(view)


def _has_passed(view: Orientation, task: Task) -> bool:
    if moment := due_moment(task, view.local(view.now)):
        return moment < view.now
    return task.due_day is not None and task.due_day < view.today
