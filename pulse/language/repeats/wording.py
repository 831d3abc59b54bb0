"""Writes a repeat in plain English, which reads back as the same rule."""

from collections.abc import Iterable
from datetime import date, datetime

from pulse.language.days import MONTHS, WEEKDAYS
from pulse.language.phrasing import listed
from pulse.language.repeats.rule import LAST, WEEKEND, WORKING_DAYS, Repeat

POSITIONS = {1: "first", 2: "second", 3: "third", 4: "fourth", LAST: "last"}


def repeat_text(rule: Repeat) -> str:
    """Return a pinned rule as a Task's file has it, as in "every 2 weeks on Monday at 09:00 from 2026-03-16"."""
    hours = f"at {_all(f'{clock:%H:%M}' for clock in rule.times)}" if rule.times else ""
    if rule.unit == "day" and len(rule.times) > 1 and rule.start and rule.start == rule.until:
        return f"on {rule.start} {hours}"
    start = f"from {rule.start}" if rule.start else ""
    parts = [_days(rule), *((start, hours) if rule.unit == "minute" else (hours, start)), _end(rule.until)]
    return " ".join(filter(None, parts))


def _days(rule: Repeat) -> str:
    if rule.unit == "week" and rule.interval == 1:
        return f"every {_weekdays(rule)}"
    if rule.unit == "week":
        return f"{_period(rule)} on {_all(WEEKDAYS[day].title() for day in rule.weekdays)}"
    if rule.unit == "month":
        return f"{_period(rule)} on the {_day_of_month(rule)}"
    if rule.unit == "year":
        months = _all(MONTHS[month - 1].title() for month in rule.months)
        return f"{_period(rule)} on the {_day_of_month(rule)} of {months}"
    return _period(rule)


def _period(rule: Repeat) -> str:
    number, unit = rule.interval, str(rule.unit)
    if unit == "minute" and number % 60 == 0:
        number, unit = number // 60, "hour"
    return f"every {unit}" if number == 1 else f"every {number} {unit}s"


def _weekdays(rule: Repeat) -> str:
    if rule.weekdays == WORKING_DAYS:
        return "working day"
    return (
        "weekend day" if rule.weekdays == WEEKEND and rule.nth else _all(WEEKDAYS[day].title() for day in rule.weekdays)
    )


def _day_of_month(rule: Repeat) -> str:
    if rule.nth:
        return f"{POSITIONS[rule.nth]} {_weekdays(rule)}"
    return _all(map(_ordinal, sorted(rule.monthdays, key=lambda day: (day == LAST, day))))


def _ordinal(day: int) -> str:
    if day == LAST:
        return "last day"
    return f"{day}{'th' if day // 10 == 1 else {1: 'st', 2: 'nd', 3: 'rd'}.get(day % 10, 'th')}"


def _end(until: date | datetime | None) -> str:
    if isinstance(until, datetime):
        return f"until {until:%Y-%m-%d %H:%M}"
    return f"until {until}" if until else ""


def _all(words: Iterable[str]) -> str:
    return listed(list(words))
