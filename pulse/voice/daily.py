"""Gives the day's scheduled brief, with what only such a brief asks or tells, and only once."""

from typing import Literal

from pulse.voice import briefs, nudges
from pulse.voice.catching_up import catch_up_lines
from pulse.voice.changes import overnight_lines
from pulse.voice.goals import ask_for_goals
from pulse.voice.interruptions import Voice
from pulse.voice.orientation import Orientation
from pulse.voice.overdue_question import ask_about_overdue


def say_brief(kind: Literal["morning", "evening"], view: Orientation, voice: Voice) -> None:
    """Commit a brief and its markers. The view must not have ranked anything yet, since the brief sets Tasks aside."""
    day = str(view.today)
    key = f"{kind}:{day}"
    overdue = ask_about_overdue(view, voice, key)
    notes = [*catch_up_lines(view, kind), *overdue.lines, *ask_for_goals(view, voice, key)]
    if kind == "morning":
        question = nudges.nudge(view, voice)
        brief = briefs.morning(view, question, [*overnight_lines(view), *notes])
    else:
        question = nudges.nudge(view, voice) if nudges.is_last_chance(view) else None
        brief = briefs.evening(view, question, notes)
    tasks = [*brief.task_ids, *overdue.task_ids]
    voice.say(kind, day, brief.text, about=day, tasks=tasks, proposes="switch" if question else None)
