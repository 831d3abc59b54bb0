"""What answers say of meetings, and of how far the calendars can be trusted."""

from datetime import datetime, timedelta

from pulse.clock import midnight
from pulse.language.periods import Period
from pulse.language.phrasing import counted, listed, moment_name, sentence
from pulse.replies.context import ReplyContext
from pulse.replies.finding.meetings import meetings_from
from pulse.replies.questions.wording import on_day
from pulse.sources import AGENDA_DAYS
from pulse.sources.agenda import Meeting
from pulse.voice.meetings import meeting_subject
from pulse.voice.orientation import Orientation, source_label

_NO_CALENDAR = "I have no calendar of yours to read; `pulse source add` adds one"


def meetings_in(view: Orientation, period: Period) -> list[Meeting]:
    """Return a period's meetings. If it is under way, those that are over are left out."""
    start = view.now if period.start <= view.now < period.end else period.start
    return [meeting for meeting in meetings_from(view, start) if meeting.start < period.end]


def meeting_words(context: ReplyContext, meeting: Meeting, *, with_day: bool = True) -> str:
    """Return a meeting's title, guests and hours."""
    start, end = (moment.astimezone(context.config.zone) for moment in (meeting.start, meeting.end))
    last_day = max(start, end - timedelta.resolution).date()
    day = f"{context.time_name(start.date())} " if with_day or last_day != start.date() else ""
    if meeting.written_time:
        hours = f"{day}at {meeting.written_time} in an unknown time zone"
    elif last_day != start.date():
        first, last = (start.date(), last_day) if meeting.all_day else (start, end)
        hours = f"from {context.time_name(first)} to {context.time_name(last)}"
    elif meeting.all_day:
        hours = f"{day}all day"
    else:
        hours = f"{day}{hours_name(start, end)}"
    return f"{meeting_subject(meeting)}: {hours}"


def hours_name(start: datetime, end: datetime) -> str:
    return f"{start:%H:%M}–{end:%H:%M}" if end > start else f"{start:%H:%M}"


def blind_spots(context: ReplyContext, view: Orientation, period: Period | None = None) -> list[str]:
    """Return a clause for each reason why a meeting may be missing from a period, or from the days to come."""
    if not view.calendars:
        return [_NO_CALENDAR]
    clauses = []
    for name in view.calendars:
        state = view.states[name]
        label = source_label(name, state)
        if name not in view.agendas or state.stalled:
            clauses.append(view.doubts.get(name) or f"{label} has not been read lately")
        elif unreadable := view.agendas[name].unreadable:
            clauses.append(f"{counted(unreadable, 'event')} in {label} could not be read")
    if period and (read := days_read(view)):
        if period.start < midnight(view.today, view.config.zone):
            clauses += ["I keep no meetings from before today"] if period.end <= view.now else []
        if period.end > read.end:
            clauses.append(f"I have read your calendar only up to {context.time_name(read.last_day)}")
    return clauses


def days_read(view: Orientation) -> Period | None:
    """Return the days that every calendar which can be read has told of."""
    if not (read_at := _read_at(view)):
        return None
    day, zone = view.local(read_at).date(), view.config.zone
    return Period(midnight(day, zone), midnight(day + timedelta(days=AGENDA_DAYS), zone))


def calendar_note(context: ReplyContext, view: Orientation, period: Period | None = None) -> str:
    """Name the calendars that an answer is from, and whatever they cannot tell."""
    clauses = blind_spots(context, view, period)
    if read_at := _read_at(view):
        labels = listed([source_label(name, view.states[name]) for name in view.agendas])
        is_today = view.local(read_at).date() == view.today
        when = (
            f"at {moment_name(read_at, view.now, view.config.zone)}"
            if is_today
            else on_day(context, view.local(read_at))
        )
        clauses.insert(0, f"from {labels}, read {when}")
    return " ".join(map(sentence, clauses))


def _read_at(view: Orientation) -> datetime | None:
    return min(filter(None, (view.states[name].covered_through for name in view.agendas)), default=None)
