"""What a repeat is, and when its rounds come. All of it counts by the owner's wall clock."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from itertools import count, islice, takewhile
from typing import Literal

from dateutil import rrule

from pulse.language.days import day_of

Unit = Literal["minute", "day", "week", "month", "year"]
WORKING_DAYS = (0, 1, 2, 3, 4)
WEEKEND = (5, 6)
LAST = -1
_SHORTEST_MONTH = 28
_FEWEST_MINUTES = 30
_MOST_TIMES = 48
_MOST = 1000
_YEARS = range(1970, 2200)


@dataclass(frozen=True, slots=True)
class Repeat:
    """A rule that has a round in each of its periods, so that the search for the next one is always short.

    A ValueError says, as a clause, why some parts make no such rule.
    """

    unit: Unit
    interval: int = 1
    weekdays: tuple[int, ...] = ()
    """Monday is 0."""
    nth: int | None = None
    """Which of a month's `weekdays`, from 1 to 4 or LAST."""
    monthdays: tuple[int, ...] = ()
    """From 1 to 31 or LAST. A month that is too short gives its last day."""
    months: tuple[int, ...] = ()
    times: tuple[time, ...] = ()
    """With none, a round is a date alone. A rule in minutes counts from its one time."""
    start: date | None = None
    until: date | datetime | None = None
    rounds: int | None = None
    """How many there are in all. `pinned` turns that into `until`."""

    def __post_init__(self) -> None:
        if self.unit == "minute" and self.interval < _FEWEST_MINUTES:
            raise ValueError(f"a wake comes each {_FEWEST_MINUTES} minutes, and no reminder can come more often")
        longest = _MOST * 60 if self.unit == "minute" else _MOST
        if not 0 < self.interval < longest or (self.rounds is not None and not 0 < self.rounds <= _MOST):
            raise ValueError("a number in it is too large or too small")
        if len(self.times) > (1 if self.unit == "minute" else _MOST_TIMES):
            raise ValueError("it has too many hours")
        if any(day.year not in _YEARS for day in (self.start, self.until) if day):
            raise ValueError("it has an unlikely year")
        if not self._has_real_days() or not self._days_fit_unit():
            raise ValueError("its days do not go together")

    @property
    def is_once_a_day(self) -> bool:
        """Whether no day has two rounds."""
        return self.unit != "minute" and len(self.times) < 2

    def pinned(self, first: date | datetime, now: datetime, morning: time) -> "Repeat":
        """Fill in what the rule leaves open from the day or time that it begins, so that it needs nothing else."""
        day = self.start or day_of(first)
        rule = self._with_days_of(day)
        if not self.times and isinstance(first, datetime):
            rule = replace(rule, times=(first.time(),))
        if self.unit == "minute" and not rule.times:
            rule = replace(rule, times=(morning if day > now.date() else now.time().replace(second=0, microsecond=0),))
        if self.interval > 1 and not self.start:
            if self.weekdays or self.monthdays:  # "Every other Monday" begins with the coming one.
                day = day_of(replace(rule, interval=1, start=day).next_after(now, morning) or day)
            rule = replace(rule, start=day)
        if self.rounds:
            since = datetime.combine(self.start, time()) if self.start and self.start < now.date() else _naive(now)
            to_come = (moment for moment in rule._rounds(since.date()) if _at_hour(moment, morning) > since)
            for last in islice(to_come, self.rounds - 1, self.rounds):
                rule = replace(rule, until=day_of(last) if rule.is_once_a_day else last)
        return replace(rule, rounds=None)

    def next_after(self, moment: datetime, morning: time) -> date | datetime | None:
        """Return a pinned rule's first round after a moment in the owner's zone. None if it has run out."""
        for candidate in self._rounds(moment.date() - timedelta(days=1)):
            # An hour that the clocks skip comes an hour later, and one that they repeat comes the first time.
            local = _at_hour(candidate, morning).replace(tzinfo=moment.tzinfo)
            if local.timestamp() > moment.timestamp():
                return local if isinstance(candidate, datetime) else candidate
        return None

    def _has_real_days(self) -> bool:
        are_monthdays = all(day == LAST or 1 <= day <= 31 for day in self.monthdays)
        return are_monthdays and all(1 <= month <= 12 for month in self.months) and self.nth in (None, LAST, 1, 2, 3, 4)

    def _days_fit_unit(self) -> bool:
        if self.months and self.unit != "year":
            return False
        if self.unit in ("month", "year"):
            return bool(self.weekdays) == bool(self.nth) and not (self.weekdays and self.monthdays)
        return not (self.nth or self.monthdays) and (self.unit == "week" or not self.weekdays)

    def _with_days_of(self, day: date) -> "Repeat":
        if self.unit == "week":
            return replace(self, weekdays=self.weekdays or (day.weekday(),))
        rule = replace(self, months=self.months or (day.month,)) if self.unit == "year" else self
        if self.unit in ("month", "year") and not self.weekdays:
            return replace(rule, monthdays=self.monthdays or (day.day,))
        return rule

    def _rounds(self, since: date) -> Iterator[date | datetime]:
        """Yield the rounds from a day on, without a zone."""
        moments: Iterator[date | datetime] = self._days(since)
        if self.unit == "minute":
            moments = self._steps(since)
        elif self.times:
            moments = (datetime.combine(day, clock) for day in self._days(since) for clock in self.times)
        end = _at_hour(self.until or date(_YEARS.stop, 1, 1), time.max)
        return takewhile(lambda moment: _at_hour(moment, time()) <= end, moments)

    def _steps(self, since: date) -> Iterator[datetime]:
        origin, step = datetime.combine(self.start or since, self.times[0]), timedelta(minutes=self.interval)
        gone = max(0, (datetime.combine(since, time()) - origin) // step)  # rrule would walk through all of those.
        return (origin + number * step for number in count(gone))

    def _days(self, since: date) -> Iterator[date]:
        origin = self.start or since
        if self.interval == 1:
            origin = max(origin, since)
        days = rrule.rruleset()
        # A rule for each month and day, since a position counts among all the days that one rule gives.
        for month in self.months or (None,):
            for monthday in self.monthdays or (None,):
                days.rrule(self._rrule(origin, month, monthday))
        yield from (moment.date() for moment in days if moment.date() >= since)

    def _rrule(self, origin: date, month: int | None, monthday: int | None) -> rrule.rrule:
        monthdays, position = [monthday] if monthday else None, self.nth
        if monthday and monthday > _SHORTEST_MONTH:
            monthdays, position = list(range(_SHORTEST_MONTH, monthday + 1)), LAST
        return rrule.rrule(
            _FREQUENCIES[self.unit],
            dtstart=origin,
            interval=self.interval,
            wkst=rrule.MO,
            bymonth=month,
            bymonthday=monthdays,
            byweekday=self.weekdays or None,
            bysetpos=position,
        )


_FREQUENCIES: dict[Unit, Literal[0, 1, 2, 3]] = {
    "day": rrule.DAILY,
    "week": rrule.WEEKLY,
    "month": rrule.MONTHLY,
    "year": rrule.YEARLY,
}


def _naive(moment: datetime) -> datetime:
    return moment.replace(tzinfo=None)


def _at_hour(moment: date | datetime, default: time) -> datetime:
    return moment if isinstance(moment, datetime) else datetime.combine(moment, default)
