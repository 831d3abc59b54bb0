"""Reads an RRULE as a repeat. Not by `rrulestr`, whose rules can search for minutes and find nothing."""

import re
from dataclasses import replace
from datetime import date, datetime, time

from pulse.language.repeats.rule import Repeat, Unit

_WEEKDAYS = ("MO", "TU", "WE", "TH", "FR", "SA", "SU")
_FREQUENCIES: dict[str, tuple[Unit, int]] = {
    "MINUTELY": ("minute", 1),
    "HOURLY": ("minute", 60),
    "DAILY": ("day", 1),
    "WEEKLY": ("week", 1),
    "MONTHLY": ("month", 1),
    "YEARLY": ("year", 1),
}
_NUMBERS = r"\d\d?(?:,\d\d?)*"
_DAY = rf"(?:[+-]?\d)?(?:{'|'.join(_WEEKDAYS)})"
_MOMENT = r"\d{8}(?:T\d{6}Z?)?"
_PARTS = {
    "FREQ": "|".join(_FREQUENCIES),
    "INTERVAL": r"\d{1,4}",
    "COUNT": r"\d{1,4}",
    "DTSTART": _MOMENT,
    "UNTIL": _MOMENT,
    "BYDAY": f"{_DAY}(?:,{_DAY})*",
    "BYSETPOS": r"-?\d",
    "BYMONTHDAY": r"-?\d\d?(?:,-?\d\d?)*",
    "BYMONTH": _NUMBERS,
    "BYHOUR": _NUMBERS,
    "BYMINUTE": _NUMBERS,
    "BYSECOND": "0",
    "WKST": "MO",
}


def read_rrule(text: str, now: datetime) -> Repeat:
    """Read a rule such as FREQ=WEEKLY;BYDAY=MO;BYHOUR=9. A ValueError names the part that cannot be followed."""
    parts = _parts(text)
    unit, step = _FREQUENCIES[parts["FREQ"]]
    interval = step * int(parts.get("INTERVAL", 1))
    weekdays, nth = _weekdays(parts)
    months = _numbers(parts.get("BYMONTH"))
    if interval == 1 and unit == "day" and weekdays:
        unit = "week"
    if interval == 1 and unit == "month" and months:
        unit = "year"
    start = _moment(parts.get("DTSTART"), now)
    rule = Repeat(
        unit,
        interval,
        weekdays=weekdays,
        nth=nth,
        monthdays=_numbers(parts.get("BYMONTHDAY")),
        months=months,
        times=_times(parts, start),
        until=_moment(parts.get("UNTIL"), now),
        rounds=int(parts["COUNT"]) if "COUNT" in parts else None,
    )
    if unit == "minute" and ("BYHOUR" in parts or "BYMINUTE" in parts):
        raise ValueError("I cannot follow BYHOUR or BYMINUTE within a day's rounds; use FREQ=DAILY")
    if unit == "year" and not months and (weekdays or rule.monthdays):
        raise ValueError("its days need a BYMONTH")
    if len(months) > 1 and "BYSETPOS" in parts and parts["FREQ"] == "YEARLY":
        raise ValueError("I cannot follow a BYSETPOS that counts through several months")
    return replace(rule, start=start.date() if isinstance(start, datetime) else start)


def _parts(text: str) -> dict[str, str]:
    parts: dict[str, str] = {}
    for part in re.findall(r"[^;\s]+", text.upper().replace("RRULE:", "").replace("DTSTART:", "DTSTART=")):
        name, _, value = part.partition("=")
        if name not in _PARTS or name in parts or not re.fullmatch(_PARTS[name], value, re.ASCII):
            raise ValueError(f"I cannot follow {part[:40]}")
        parts[name] = value
    if "FREQ" not in parts:
        raise ValueError("it has no FREQ")
    return parts


def _numbers(text: str | None) -> tuple[int, ...]:
    return tuple(sorted({int(number) for number in text.split(",")})) if text else ()


def _weekdays(parts: dict[str, str]) -> tuple[tuple[int, ...], int | None]:
    """Return the weekdays, and which of them in a month is meant."""
    days = parts["BYDAY"].split(",") if "BYDAY" in parts else []
    position = parts.get("BYSETPOS")
    if any(day[:-2] for day in days):
        if len(days) > 1 or position:
            raise ValueError("I can follow only one numbered weekday")
        position = days[0][:-2]
    return tuple(sorted({_WEEKDAYS.index(day[-2:]) for day in days})), int(position) if position else None


def _times(parts: dict[str, str], start: date | datetime | None) -> tuple[time, ...]:
    hours, minutes = _numbers(parts.get("BYHOUR")), _numbers(parts.get("BYMINUTE"))
    if isinstance(start, datetime):
        hours, minutes = hours or (start.hour,), minutes or (start.minute,)
    if minutes and not hours:
        raise ValueError("BYMINUTE needs a BYHOUR")
    return tuple(time(hour, minute) for hour in hours for minute in minutes or (0,))


def _moment(text: str | None, now: datetime) -> date | datetime | None:
    if not text:
        return None
    if "T" not in text:
        return date.fromisoformat(text)
    moment = datetime.fromisoformat(text).replace(second=0)
    is_convertible = moment.tzinfo and date.min.year < moment.year < date.max.year
    return (moment.astimezone(now.tzinfo) if is_convertible else moment).replace(tzinfo=None)
