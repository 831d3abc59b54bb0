"""One absence, and the words for it."""

from datetime import date, timedelta
from typing import NamedTuple

from pulse.language.phrasing import day_name, short_date

_DAY = timedelta(days=1)
_OPEN_ENDED_FOR = timedelta(days=30)
"""Nobody tells Pulse that they are back, so an absence with no last day is believed for this long."""
_SAID_BY_NUMBER_WITHIN = timedelta(days=21)


class Away(NamedTuple):
    """One absence. Its first or its last day may be unknown."""

    first: date | None
    last: date | None
    is_rough: bool = False
    is_tentative: bool = False

    @property
    def believed_until(self) -> date:
        return self.last or min(self.first or date.min, date.max - _OPEN_ENDED_FOR) + _OPEN_ENDED_FOR

    def overlaps(self, first: date, last: date) -> bool:
        return (self.first or date.min) <= last and first <= self.believed_until


def away_phrase(away: Away, today: date) -> str:
    """Return "is away until the 16th", or "may be away from Mon 13 to Fri 24 Apr"."""
    days = _days_phrase(away, today)
    verb = "has been" if days.startswith("since") else "is"
    return f"{'may be' if away.is_tentative else verb} away {days}"


def _days_phrase(away: Away, today: date) -> str:
    first, last = away.first, away.last
    if away.is_rough:
        return _rough_phrase(away, today)
    if not last:
        return f"{'from' if first and first > today else 'since'} {_dated(first or today, today)}"
    if last == today:
        return "today" if first == today else "until the end of today"
    if not first or first <= today:
        return f"until {_last_day_name(last, today)}"
    if first == last:
        return "tomorrow" if first == today + _DAY else f"on {_dated(first, today)}"
    is_one_month = (first.year, first.month) == (last.year, last.month) and _dated(last, today) == short_date(last)
    return f"from {f'{first:%a} {first.day}' if is_one_month else _dated(first, today)} to {_dated(last, today)}"


def _rough_phrase(away: Away, today: date) -> str:
    """Leave out the weekdays, which would pass for knowledge."""
    first, last = (day and f"{day.day} {day:%b}" for day in (away.first, away.last))
    if away.last and away.first == away.last.replace(day=1) and (away.last + _DAY).day == 1:
        return f"in {away.last:%B}"
    if not last:
        return f"{'from' if away.first and away.first > today else 'since'} about {first}"
    if away.last and away.last.year > today.year:
        last += f" {away.last.year}"
    return f"from about {first} to {last}" if away.first and away.first > today else f"until about {last}"


def _last_day_name(day: date, today: date) -> str:
    if day == today + _DAY:
        return "tomorrow"
    if day.month != today.month or day - today > _SAID_BY_NUMBER_WITHIN:
        return _dated(day, today)
    ending = "th" if day.day // 10 == 1 else {1: "st", 2: "nd", 3: "rd"}.get(day.day % 10, "th")
    return f"the {day.day}{ending}"


def _dated(day: date, today: date) -> str:
    name = day_name(day, today)
    return name if name[0].isdigit() else short_date(day)
