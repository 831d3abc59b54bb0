"""Reads the calendar part of a mail: an invitation, its cancellation or the answer to it. It is slow to import."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from adapters.sources.calendar.attendance import awaits_answer
from adapters.sources.calendar.blocks import NotACalendarError, split_calendars
from adapters.sources.calendar.parsing import expand, guests_of
from adapters.sources.calendar.series import Series, edition_in, sorted_into_series
from adapters.sources.contract import Owner
from adapters.sources.events import Event
from adapters.sources.items import Message

_LOOK_AHEAD = (timedelta(days=35), timedelta(days=370))
"""The short one first, so that a daily series is not spelled out for a year."""


@dataclass(frozen=True, slots=True)
class Invitation:
    series: str
    """The id that a calendar has for the event, or for its series."""
    slot: str
    """The original day, as written, of the one occurrence of a series that it is about. Empty if it is about all."""
    sequence: int
    """The revision of the event. An answer holds until the organizer raises it."""
    next: Event | None = None
    """The occurrence to come, if the owner's answer is awaited. Without one, the mail ends the wait."""


def read_invitation(message: Message, owner: Owner) -> Invitation | None:
    """Return what a mail says of an event. None if that has no bearing on the owner's answer, or cannot be read."""
    data = message.calendar.encode(errors="replace")
    try:
        calendar = split_calendars(data)[0]
    except NotACalendarError:
        return None
    series = next(iter(sorted_into_series(calendar.events)), None)
    if series is None:
        return None
    method = calendar.header.value("METHOD").upper()
    event = series.blocks[0]
    ended = Invitation(series.id, event.time("RECURRENCE-ID")[:8], edition_in(event).sequence or 0)
    if message.from_owner:
        return ended if method in ("REPLY", "COUNTER") else None
    if method == "CANCEL":
        return ended
    if method != "REQUEST":
        return None
    if not _is_awaited(series, message, owner):
        return ended
    return replace(ended, next=_next_occurrence(data, owner, message.at))


def _is_awaited(series: Series, message: Message, owner: Owner) -> bool:
    """An invitation that lists no guests, or the owner under another address, is for whoever it was sent to."""
    try:
        awaited = awaits_answer(guests_of(series.blocks[0]), owner)
    except ValueError:
        awaited = None
    return message.direct if awaited is None else awaited


def _next_occurrence(data: bytes, owner: Owner, after: datetime) -> Event | None:
    for span in _LOOK_AHEAD:
        for event in expand(data, owner, (after, after + span)).events:
            return event
    return None
