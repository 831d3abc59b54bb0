"""Answers "am I free?". Where the calendars cannot tell, it never says yes."""

import re
from datetime import datetime, time, timedelta

from pulse.language.periods import Period, parse_period
from pulse.language.phrasing import capitalised, listed
from pulse.replies.context import Command, ReplyContext
from pulse.replies.questions.calendars import blind_spots, calendar_note, hours_name, meeting_words, meetings_in
from pulse.replies.questions.lists import MOST_LISTED, as_answer, the_rest
from pulse.replies.questions.wording import period_name, period_of
from pulse.sources.agenda import Meeting

_WORKING_HOURS = time(9), time(18)
_TAKEN_AS_GIVEN = timedelta(hours=6)
"""Of a longer period only the working hours are offered, since nobody asks whether they are free at 05:00."""
_SHORTEST_STRETCH = timedelta(minutes=15)
_DAYS_LISTED = 7
_LENGTH = re.compile(r"\b(?:for )?(?:half an|an?|\d+|two|three) ?(?:hours?|h|min(?:ute)?s?)\b", re.IGNORECASE)


def free(context: ReplyContext, command: Command) -> str:
    if not parse_period(command.when, context.written_at):  # As in "for an hour tomorrow".
        command = command.at(" ".join(_LENGTH.sub("", command.when).split()))
    view, period = context.orientation, period_of(context, command)
    name = period_name(context, command, period)
    context.speak_of()
    if period.end <= view.now:
        return f"That is over ({name})."
    busy = [meeting for meeting in meetings_in(view, period) if not meeting.free]
    with_day = period.first_day != period.last_day
    lines = [f"- {meeting_words(context, meeting, with_day=with_day)}" for meeting in busy[:MOST_LISTED]]
    lines += the_rest(len(lines), len(busy))
    note = calendar_note(context, view, period)
    if blind_spots(context, view, period):
        known = " I know of:" if busy else ""
        return as_answer(f"I cannot tell whether you are free {name}.{known}", *lines, note)
    if not busy:
        return as_answer(f"Yes, you are free {name}.", note)
    stretches = _stretch_lines(context, period, busy)
    verdict = "Partly" if stretches else "No"
    return as_answer(f"{verdict}. {capitalised(name)} you have:", *lines, *stretches, note)


def _stretch_lines(context: ReplyContext, period: Period, busy: list[Meeting]) -> list[str]:
    now = context.now.astimezone(context.config.zone)
    timed = [meeting for meeting in busy if not meeting.all_day]
    otherwise = "Otherwise free" if timed != busy else "Free"  # A birthday takes no time, and a trip takes all.
    if period.end - period.start <= _TAKEN_AS_GIVEN:
        stretches = _stretches(Period(max(period.start, now), period.end), timed)
        return [f"{otherwise}: {stretches}."] if stretches else []
    lines = []
    first = max(period.first_day, now.date())
    days = [first + timedelta(days=step) for step in range((period.last_day - first).days + 1)]
    for day in days:
        opens, closes = (datetime.combine(day, hour, now.tzinfo) for hour in _WORKING_HOURS)
        if len(days) == 1 and max(period.start, now) >= closes:
            closes = period.end
        if stretches := _stretches(Period(max(period.start, now, opens), min(period.end, closes)), timed):
            lines.append(f"{otherwise}{f' {context.time_name(day)}' if len(days) > 1 else ''}: {stretches}.")
    return lines[:_DAYS_LISTED] + the_rest(_DAYS_LISTED, len(lines))


def _stretches(window: Period, busy: list[Meeting]) -> str:
    """Name the gaps that meetings, earliest first, leave in some hours."""
    start, zone = window.start, window.start.tzinfo
    gaps = []
    for meeting in busy:
        gaps.append((start, min(meeting.start.astimezone(zone), window.end)))
        start = max(start, meeting.end.astimezone(zone))
    gaps.append((start, window.end))
    return listed([hours_name(start, end) for start, end in gaps if end - start >= _SHORTEST_STRETCH])
