"""Makes one rule of the pieces that were read from English, or says why they make none."""

from dataclasses import fields, replace
from datetime import date, datetime, time, timedelta
from typing import Any

from dateutil.relativedelta import relativedelta

from pulse.language.repeats.rule import LAST, Repeat


class HoursNeededError(ValueError):
    """A repeat such as "twice a day" does not say at which hours."""


def rule_of(said: dict[str, Any], now: datetime) -> Repeat:
    """Put the pieces together. They go by the names of Repeat's fields, apart from a few that are worked out here."""
    if not said.get("repeats"):
        return _on_one_day(said, now)
    if said.get("nth", 1) > 1 and not said.keys() & {"unit", "monthly", "months"}:  # As in "every second Monday".
        raise ValueError("it could count weeks or the days of a month")
    parts = {name: said[name] for name in (part.name for part in fields(Repeat)) if name in said}
    if "without" in said:
        parts["weekdays"] = tuple(day for day in said.get("weekdays", range(7)) if day not in said["without"])
    if "window" in said:
        parts |= {"unit": None, "interval": 1, "times": _times_within(said["window"], said["interval"])}
    if "quarters" in said:
        is_end = LAST in (said.get("nth"), *said.get("monthdays", ()))
        parts["months"] = (3, 6, 9, 12) if is_end else (1, 4, 7, 10)
    if "day" in said:
        parts |= {"start": said["day"], "until": said["day"] if said.get("unit") == "minute" else said.get("until")}
    if not said.keys() & {"daily", "unit", "weekdays", "monthdays", "months", "times"}:
        raise ValueError("it does not say how often")
    parts["unit"] = _unit_of(parts)
    rule = Repeat(**parts)
    _check_how_often(rule, said)
    return _for_a_length(rule, said["length"], now) if "length" in said else rule


def _unit_of(parts: dict[str, Any]) -> str:
    """Return the unit that was said, or else the one that the days imply."""
    unit: str | None = parts.get("unit")
    if "months" in parts and unit in (None, "month") and parts.get("interval", 1) == 1:
        return "year"
    if unit:
        return unit
    if "monthdays" in parts or "nth" in parts:
        return "month"
    return "week" if "weekdays" in parts else "day"


def _check_how_often(rule: Repeat, said: dict[str, Any]) -> None:
    """Refuse "twice a week" unless two days are named too."""
    named = len(rule.times) if rule.unit == "day" else max(map(len, (rule.weekdays, rule.monthdays, rule.months)))
    if said.get("often", 1) not in (1, named):
        if rule.unit == "day":
            raise HoursNeededError("it does not give each of its hours")
        raise ValueError("it does not give each of its days")
    if "without" in said and not rule.weekdays:
        raise ValueError("it leaves no day")


def _times_within(window: tuple[time, time], minutes: int) -> tuple[time, ...]:
    start, end = (clock.hour * 60 + clock.minute for clock in window)
    if end <= start < 12 * 60:  # As in "from 8 to 8".
        end += 12 * 60
    Repeat("minute", minutes)  # Raises if that is too often.
    if end <= start:
        raise ValueError("its hours run past midnight")
    return tuple(time(*divmod(minute, 60)) for minute in range(start, end + 1, minutes))


def _for_a_length(rule: Repeat, length: tuple[str, int], now: datetime) -> Repeat:
    unit, number = length
    if rule.until or rule.rounds:
        raise ValueError("it has two ends")
    if unit == "hour":
        return replace(rule, until=now.replace(tzinfo=None, second=0, microsecond=0) + timedelta(hours=number))
    if unit == "day" and rule.unit == "day" and rule.interval == 1:  # A course of pills loses none to a late start.
        return replace(rule, rounds=number * max(len(rule.times), 1))
    if unit == rule.unit and rule.interval == 1 and len({*rule.weekdays, *rule.monthdays}) < 2 and rule.is_once_a_day:
        return replace(rule, rounds=number)
    lengths = {"day": (0, number), "week": (0, 7 * number), "month": (number, 0), "year": (12 * number, 0)}
    months, days = lengths[unit]
    return replace(rule, until=(rule.start or now.date()) + relativedelta(months=months, days=days - 1))


def _on_one_day(said: dict[str, Any], now: datetime) -> Repeat:
    """Read "at noon and at 3pm", perhaps with its day."""
    times: tuple[time, ...] = said.get("times", ())
    weekdays = said.get("weekdays", ())
    if len(times) < 2 or len(weekdays) > 1 or said.keys() - {"times", "day", "weekdays"}:
        raise ValueError("it does not say how often")
    day: date | None = said.get("day")
    if weekdays and not day:
        day = now.date() + timedelta(days=(weekdays[0] - now.weekday() - 1) % 7 + 1)
    if not day and times[0] <= now.time() < times[-1]:
        raise ValueError("one of its hours is past, so say the day")
    day = day or now.date() + timedelta(days=times[0] <= now.time())
    return Repeat("day", times=times, start=day, until=day)
