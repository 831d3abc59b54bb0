"""Works out a reminder's time from a meeting or from its Task's deadline, as in "15 min before the board meeting"."""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

from adapters.sources.events import series_of
from pulse.language.days import day_of
from pulse.language.phrasing import listed
from pulse.language.tokens import stems
from pulse.language.when import parse_when
from pulse.replies.context import ReplyContext
from pulse.replies.finding.meetings import find_meetings
from pulse.sources.agenda import Meeting

_AHEAD = timedelta(minutes=30)
"""For "before" with no length. It holds a wake."""
_HOUR = timedelta(hours=1)
_HOURS_LATER_TODAY = (time(9), time(14), time(19))
_MOST_NAMED = 3
_FORMS = tuple(
    re.compile(rf"(?:{form}) (?P<event>.+?)(?: (?P<hour>at \d[\w:. ]{{0,7}}))?", re.IGNORECASE)
    for form in (
        r"(?:on |in )?(?:the )?(?P<part>day|morning|afternoon|evening|night) (?P<side>of|before|after)",
        r"(?:(?:just|right|shortly|straight)|(?P<length>.+?))? ?\b(?P<side>before|after|ahead of|prior to)",
        r"(?P<side>when(?:ever)?|(?:the )?next time|(?:at|during|in|for)(?= (?:the|my|our) ))",
    )
)
_DEADLINE = re.compile(r"it(?: is|['’]s) due", re.IGNORECASE)
_PRONOUN = re.compile(r"\b(?:her|him|them)\b", re.IGNORECASE)


class NoTimeError(Exception):
    """Says in a sentence why the words give no time."""


@dataclass(frozen=True, slots=True)
class Offset:
    """A time that is given by its distance from an event."""

    event: str
    side: int
    """-1 before the event, 1 after it, and 0 at it or on its day."""
    length: str
    part: str
    """Of "the evening before" and the like."""
    hour: str

    @property
    def is_from_deadline(self) -> bool:
        return bool(_DEADLINE.fullmatch(self.event))


def read_offset(words: str) -> Offset | None:
    words = re.sub(
        r"(?i)\b(day|morning|afternoon|evening|night) (?=it(?: is|['’]s) due)", r"\1 of ", words.strip(" ,.")
    )
    for form in _FORMS:
        if found := form.fullmatch(words):
            parts = found.groupdict("")
            side = {"before": -1, "ahead of": -1, "prior to": -1, "after": 1}.get(parts["side"].lower(), 0)
            part, event, hour = parts.get("part", "").lower(), parts["event"], parts["hour"]
            if hour and not (part or _DEADLINE.fullmatch(event)):  # "The call at 3" names the meeting.
                event, hour = f"{event} {hour}", ""
            return Offset(event, side, parts.get("length", ""), part, hour)
    return None


def meeting_meant(context: ReplyContext, offset: Offset, person: str) -> Meeting:
    """Return the one meeting that the words mean. Of a series, or for "when I see her", that is the next."""
    view = context.orientation
    found = find_meetings(view, offset.event)
    with_person = find_meetings(view, offset.event, person) if person else []
    is_next = not (offset.side or offset.part)
    if is_next or _PRONOUN.search(offset.event):  # Words that name nothing would fit every meeting.
        found = [one for one in found if stems(offset.event) & stems(" ".join((one.title, *one.people)))]
    found = [one for one in with_person if one in found] or found or with_person
    if offset.side <= 0:
        found = [one for one in found if one.start > context.written_at] or found
    if not found:
        raise NoTimeError(f"I see no meeting to come that fits “{offset.event[:60]}”.")
    if len({series_of(one.id) for one in found}) > 1 and not (is_next or re.search(r"(?i)\bnext\b", offset.event)):
        names = [f"“{one.title}” ({context.time_name(_span(context, one)[0])})" for one in found[:_MOST_NAMED]]
        raise NoTimeError(f"Several meetings fit: {listed(names, len(found))}.")
    return found[0]


def time_from_meeting(context: ReplyContext, offset: Offset, meeting: Meeting) -> date | datetime:
    start, end = _span(context, meeting)
    return time_from(context, offset, end if offset.side > 0 else start, f"“{meeting.title}”")


def time_from(context: ReplyContext, offset: Offset, event: date | datetime, name: str) -> date | datetime:
    """Return the time at an offset from an event, which `name` stands for in what is said if there is none."""
    now = context.written_at
    moment = _counted(offset, event, now)
    if moment is None:
        raise NoTimeError(f"I cannot count that from {name}, which is {context.time_name(event)}.")
    if moment == now.date() or (offset.part and not offset.hour and _is_earlier_today(moment, now)):
        moment = _later_today(now)
    if offset.side <= 0 and isinstance(event, datetime) and isinstance(moment, datetime) and moment >= event:
        moment = event - _HOUR  # The morning of a meeting at 08:30 is not 09:00.
    if moment.timestamp() <= now.timestamp() if isinstance(moment, datetime) else moment < now.date():
        raise NoTimeError(f"That is in the past ({context.time_name(moment)}): {name} is {context.time_name(event)}.")
    return moment


def _span(context: ReplyContext, meeting: Meeting) -> tuple[date | datetime, date | datetime]:
    start, end = (moment.astimezone(context.config.zone) for moment in (meeting.start, meeting.end))
    if meeting.all_day:
        return start.date(), max(start.date(), end.date() - timedelta(days=1))
    return start, end


def _counted(offset: Offset, event: date | datetime, now: datetime) -> date | datetime | None:
    length = _length(offset, event, now)
    if length is None:
        return None
    if isinstance(length, timedelta):
        if not isinstance(event, datetime) or offset.hour:
            return None
        return (event.astimezone(UTC) + (offset.side or -1) * length).astimezone(now.tzinfo)
    day = day_of(event) + timedelta(days=offset.side * length)
    return parse_when(f"{day} {offset.part.replace('day', '')} {offset.hour}".strip(), now)


def _length(offset: Offset, event: date | datetime, now: datetime) -> int | timedelta | None:
    """Return whole days as a number, and anything shorter as a span."""
    if offset.part:
        return 1
    if not offset.length:
        if not isinstance(event, datetime):
            return 1
        return timedelta() if offset.side > 0 else _AHEAD
    words = re.sub(r"(?i)^(?:about |around )?(?:the )?(?=(?:hour|week)$)", "1 ", offset.length)
    base = now.astimezone(UTC)
    later = parse_when(f"in {re.sub(r'(?i)^(?:about|around) ', '', words)}", base)
    if isinstance(later, datetime):
        return later - base
    return (later - base.date()).days if later else None


def _is_earlier_today(moment: date | datetime, now: datetime) -> bool:
    return isinstance(moment, datetime) and moment.date() == now.date() and moment <= now


def _later_today(now: datetime) -> datetime:
    usual = (datetime.combine(now.date(), clock, now.tzinfo) for clock in _HOURS_LATER_TODAY)
    soon = min(now + _AHEAD, now.replace(hour=23, minute=59)).replace(second=0, microsecond=0)
    return next((moment for moment in usual if moment - now >= _HOUR), soon)
