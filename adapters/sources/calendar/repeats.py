"""Keeps the expansion of a series short, since it cannot be interrupted."""

from calendar import isleap, weekday
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from math import lcm
from typing import Any

from dateutil.rrule import rrulestr
from icalendar import vRecur

_MAX_PER_DAY = 96
_MAX_AT_ONCE = 20
"""Occurrences of one series that overlap each other, once they are longer than a day."""
_STEPS_PER_OCCURRENCE = 20
"""An occurrence in the span costs about as much as this many that are only counted."""
_FEW_STEPS = 1_000
_MAX_STEPS = 50_000
_MAX_STEPS_IN_ALL = 200_000
_TIMES_OF_DAY = ("BYHOUR", "BYMINUTE", "BYSECOND")
_DAY = 86_400
_SECONDS = {"SECONDLY": 1, "MINUTELY": 60, "HOURLY": 3600, "DAILY": _DAY, "WEEKLY": 7 * _DAY}
_DAYS = {"MONTHLY": 30, "YEARLY": 365}


class BadSeriesError(Exception):
    """One series cannot be read. The message names the cause, and repeats nothing of the event."""


@dataclass(slots=True)
class Effort:
    """The steps that the costly series of one poll have taken. Ordinary ones are always read."""

    spent: float = 0

    def spend(self, steps: float) -> None:
        if steps <= _FEW_STEPS:
            return
        if steps > min(_MAX_STEPS, _MAX_STEPS_IN_ALL - self.spent):
            raise BadSeriesError("it repeats too often")
        self.spent += steps


def prepare_rules(event: Any, rules: list[vRecur], span: tuple[date, date], effort: Effort, *, skip: bool) -> None:
    """Check a parsed event's rules, and with `skip` move its start up to the span. Raises BadSeriesError."""
    length = _length(event)
    for rule in rules:
        _check_rule(rule, event["DTSTART"].dt, length)
    if skip and len(rules) == 1:
        _skip_the_past(event, rules[0], length, (span[0] - _day(event["DTSTART"].dt)).days - length.days - 3)
    start = _day(event["DTSTART"].dt)
    effort.spend(sum(_steps(rule, start, length, span) for rule in rules))


def _check_rule(rule: vRecur, start: date, length: timedelta) -> None:
    frequency = _frequency(rule)
    if frequency not in _SECONDS | _DAYS or _interval(rule) < 1:
        raise BadSeriesError("its RRULE is not valid")
    picks_within_an_hour = "BYSETPOS" in rule and _SECONDS.get(frequency, _DAY) < _DAY
    if _per_day(rule) > _MAX_PER_DAY or picks_within_an_hour:
        raise BadSeriesError("it repeats too often")
    if min(_per_day(rule) * length.days, _count(rule) or _MAX_STEPS) > _MAX_AT_ONCE:
        raise BadSeriesError("it lasts far longer than the time between its repeats")
    if not _ever_matches(rule, start):
        raise BadSeriesError("its RRULE matches no date")


def _skip_the_past(event: Any, rule: vRecur, length: timedelta, days: int) -> None:
    """Move a series' start by whole periods and up to so many days, which changes no later occurrence."""
    period = _SECONDS.get(_frequency(rule), 0) * _interval(rule)
    is_filtered = any(part.startswith("BY") for part in rule)
    if not period or (_count(rule) and is_filtered):
        return
    stride = lcm(period, _DAY)
    periods = days * _DAY // stride * stride // period
    if _count(rule):
        periods = min(periods, (_count(rule) - 1) * period // stride * stride // period)
    if periods <= 0:
        return
    if _count(rule):
        rule["COUNT"] = [_count(rule) - periods]
    start = event.pop("DTSTART").dt
    event.pop("DTEND", None)
    event.add("DTSTART", start + timedelta(seconds=periods * period))
    if length and "DURATION" not in event:
        event.add("DURATION", length)


def _steps(rule: vRecur, start: date, length: timedelta, span: tuple[date, date]) -> float:
    """Return about what it costs to expand a rule, which is walked from its start."""
    last = min([span[1], *(_day(until) for until in rule.get("UNTIL", ()))])
    in_all = _per_day(rule) * max((last - start).days, 0)
    if _count(rule):
        in_all = min(in_all, _count(rule))
    in_span = min(in_all, _per_day(rule) * ((span[1] - span[0]).days + length.days))
    is_ordinary = _per_day(rule) <= 1  # A long span is the caller's choice.
    return in_all - in_span + (0 if is_ordinary else in_span * _STEPS_PER_OCCURRENCE)


def _per_day(rule: vRecur) -> float:
    """Return about the most occurrences a day. A BY part multiplies them only if it is finer than the frequency."""
    frequency = _frequency(rule)
    per_day = _DAY / (_SECONDS.get(frequency) or _DAYS[frequency] * _DAY)
    if per_day < 1:
        per_day = min(per_day * _days_in_period(rule, frequency), 1)
    for part in _TIMES_OF_DAY[{"SECONDLY": 3, "MINUTELY": 2, "HOURLY": 1}.get(frequency, 0) :]:
        per_day *= len(rule.get(part, [0]))
    return per_day / _interval(rule)


def _days_in_period(rule: vRecur, frequency: str) -> int:
    """Return at most how many days of a week, month or year a rule picks."""
    weekdays = len(rule.get("BYDAY", ())) * (1 if frequency == "WEEKLY" else 5)
    days = (
        weekdays + len(rule.get("BYMONTHDAY", ())) + len(rule.get("BYYEARDAY", ())) + 7 * len(rule.get("BYWEEKNO", ()))
    )
    months = len(rule.get("BYMONTH", ())) or (12 if days else 1)
    return max(days, 1) * (months if frequency == "YEARLY" else 1)


def _ever_matches(rule: vRecur, start: date) -> bool:
    """Whether a rule fits any date. dateutil seeks a 30 February until 9999, so this starts shortly before that."""
    like = (isleap(start.year), weekday(start.year, 1, 1))
    year = next(year for year in range(9985, 9900, -1) if (isleap(year), weekday(year, 1, 1)) == like)
    endless = vRecur({part: values for part, values in rule.items() if part not in ("COUNT", "UNTIL")})
    text = endless.to_ical().decode()  # type: ignore[no-untyped-call]
    return next(iter(rrulestr(text, dtstart=_wall_time(start).replace(year))), None) is not None


def _length(event: Any) -> timedelta:
    if "DTEND" not in event:
        return abs(event["DURATION"].dt) if "DURATION" in event else timedelta(0)
    start, end = event["DTSTART"].dt, event["DTEND"].dt
    try:
        length: timedelta = end - start
    except TypeError:  # One has a zone or a time of day, and the other has not.
        length = _wall_time(end) - _wall_time(start)
    return abs(length)


def _frequency(rule: vRecur) -> str:
    return str(rule.get("FREQ", [""])[0]).upper()


def _interval(rule: vRecur) -> int:
    return int(rule.get("INTERVAL", [1])[0])


def _count(rule: vRecur) -> int:
    return max(int(rule.get("COUNT", [0])[0]), 0)


def _wall_time(moment: date) -> datetime:
    return moment.replace(tzinfo=None) if isinstance(moment, datetime) else datetime.fromordinal(moment.toordinal())


def _day(moment: date) -> date:
    return moment.date() if isinstance(moment, datetime) else moment
