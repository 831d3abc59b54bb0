"""Reads an hour or a part of the day, and puts it on the day that stands before or after it."""

import re
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from pulse.language.respelling import rewritten
from pulse.language.said_days import MONTH, said_day


class _Part(NamedTuple):
    usual: time
    hours: range
    """The hours that can be said with it. From 24 on they are after midnight."""


_MORNING, _AFTERNOON, _EVENING, _NIGHT, _LUNCH = range(12), range(12, 21), range(15, 27), range(17, 30), range(11, 16)
_PARTS = {
    "first thing(?: in the morning)?|early (?:in the )?morning|morning early": _Part(time(8), _MORNING),
    "before work|breakfast": _Part(time(8), _MORNING),
    "before breakfast": _Part(time(7), _MORNING),
    "morning|after breakfast": _Part(time(9), _MORNING),
    "mid[ -]?morning": _Part(time(10, 30), _MORNING),
    "late (?:in the )?morning": _Part(time(11), _MORNING),
    "before lunch": _Part(time(11, 30), _MORNING),
    "lunch ?time|lunch": _Part(time(12), _LUNCH),
    "after lunch|early (?:in the )?afternoon": _Part(time(13, 30), _AFTERNOON),
    "afternoon|arvo": _Part(time(14), _AFTERNOON),
    "mid[ -]?afternoon": _Part(time(15), _AFTERNOON),
    "late (?:in the )?afternoon": _Part(time(17), _AFTERNOON),
    "after work|before dinner|early (?:in the )?evening": _Part(time(18), _EVENING),
    "evening|dinner ?time|dinner|supper": _Part(time(19), _EVENING),
    "after dinner|after supper": _Part(time(20), _EVENING),
    "late (?:in the )?evening": _Part(time(21), _EVENING),
    "night": _Part(time(20), _NIGHT),
    "bed ?time|before bed|late (?:at )?night": _Part(time(22), _NIGHT),
}
PART = "|".join(sorted("|".join(_PARTS).split("|"), key=len, reverse=True))
CLOCK = re.compile(
    r"""(?<![\w:./-]) (?P<at>(?:(?:at|around|about|by|before|after|@)\ ?)+(?!\d\d?\ (?:days?|weeks?|months?)\b))?
        (?P<hour>\d\d?) (?:[:.h](?P<minute>\d\d))? (?P<sharp>h|\ o'?clock)? (?:\ ?(?P<half>[ap])\.?m\.?)?
        (?![\w:./-])""",
    re.VERBOSE,
)
_PART = re.compile(
    rf"\b(?:(?P<this>(?:later )?this )|(?:in|during|at|by|around|for) (?:the )?|the )?(?P<part>{PART})\b"
)
_RESPELLINGS = (
    (r"\b(?:later )?(?:tonight|tonite)\b", "this night"),
    (r"\b(early|late) this (\w+)(?<!week)(?<!month)\b", r"today \1 \2"),
    (r"\bfirst thing (?!in the)(.+) morning\b", r"first thing \1"),
    (r"\b(early|late) ((?:on )?(?:tomorrow|\w+day)) (morning|afternoon|evening|night)\b", r"\2 \1 \3"),
    (r"^early (tomorrow|(?:on )?\w+day)\b|\b(tomorrow|\w+day) early$", r"\1\2 early morning"),
    (r"\b(tomorrow|tmrw?|\w+day) am$", r"\1 morning"),
    (r"\b(tomorrow|tmrw?|\w+day) pm$", r"\1 afternoon"),
    (r"^later today (?=at )", "today "),
)
_A_MEAL = re.compile(r"(?:the )?(?:breakfast|dinner|supper)|the lunch")
"""Alone, it names a Task."""
_LAST_HOUR_TAKEN_AS_PM = 6
_SOON = timedelta(minutes=30)
_DAY = timedelta(days=1)


def day_and_hour(words: str, now: datetime, today: date) -> date | datetime | None:
    """Read a day, an hour or both. An hour alone is the next one. `today` is the owner's, in any zone of `now`."""
    words = rewritten(words, _RESPELLINGS)
    named = list(_PART.finditer(words))
    if not named and (day := said_day(words, today)):
        return day
    clocks = [found for found in CLOCK.finditer(words) if any(found.group("at", "minute", "half", "sharp"))]
    if len(clocks) > 1 or not (clocks or named) or _A_MEAL.fullmatch(words):
        return None
    clock, parts = clocks[0] if clocks else None, [_part(found["part"]) for found in named]
    since_midnight = _hour(clock, parts) if clock else _usual_hour(parts)
    if since_midnight is None:
        return None
    may_be_pm = bool(clock and not parts and _could_be_pm(clock))
    is_today = any(found["this"] for found in named)
    rest = _without(words, [*clocks, *named])
    if rest and not (is_today and rest == "today"):
        day = None if re.fullmatch(rf"(?:in |on )?{MONTH}", rest) else said_day(rest, today)  # "At 3 March".
        if not day or (is_today and day != today):
            return None
        moment = _on(day, since_midnight, now)
        is_later = rest == "today" and moment <= now and moment.hour < 12 and may_be_pm
        return moment + timedelta(hours=12 * is_later)
    if is_today and since_midnight < _DAY:
        moment = _on(today, since_midnight, now)
        return moment if clock or moment > now else _still_within(parts[0], now) or moment
    return _next(since_midnight % _DAY, now, may_be_pm=may_be_pm)


def _part(words: str) -> _Part:
    return next(part for pattern, part in _PARTS.items() if re.fullmatch(pattern, words))


def _without(words: str, found: list[re.Match[str]]) -> str:
    for one in found:
        words = words[: one.start()] + " " * len(one[0]) + words[one.end() :]
    return re.sub(r"(?:(?:^| )(?:at|on|of|for|by))+$", "", " ".join(words.replace(",", " ").split()))


def _usual_hour(parts: list[_Part]) -> timedelta | None:
    """Of "this evening after dinner" the last part decides. Two that do not overlap are two times."""
    usual = parts[-1].usual
    is_one = all(usual.hour in part.hours for part in parts)
    return timedelta(hours=usual.hour, minutes=usual.minute) if is_one else None


def _hour(clock: re.Match[str], parts: list[_Part]) -> timedelta | None:
    """Return how long after the day's start an hour is, or None if it does not fit the part of the day."""
    hour, minute = int(clock["hour"]), int(clock["minute"] or 0)
    if hour > 23 or minute > 59 or (clock["half"] == "a" and hour > 12):
        return None
    if clock["half"]:
        hour = hour % 12 + 12 * (clock["half"] == "p")
    readings = [hour, hour + 24]
    if _could_be_pm(clock):
        is_pm = hour <= _LAST_HOUR_TAKEN_AS_PM  # "At 3" is never the middle of the night.
        readings = [hour + 12, *readings] if is_pm else [*readings, hour + 12]
    elif hour == 12 and not clock["half"]:
        readings.append(24)
    fitting = [one for one in readings if all(one in part.hours for part in parts)]
    if not fitting and {part.hours for part in parts} == {_NIGHT, _MORNING} and hour + 24 in _NIGHT:
        fitting = [hour + 24]  # "Tonight at 2 in the morning".
    return timedelta(hours=fitting[0], minutes=minute) if fitting else None


def _could_be_pm(clock: re.Match[str]) -> bool:
    return int(clock["hour"]) < 12 and not clock["half"] and not clock["hour"].startswith("0")


def _on(day: date, since_midnight: timedelta, now: datetime) -> datetime:
    return datetime.combine(day, time(), now.tzinfo) + since_midnight


def _next(since_midnight: timedelta, now: datetime, *, may_be_pm: bool) -> datetime:
    moment = _on(now.date(), since_midnight, now)
    if moment > now:
        return moment
    later = moment + timedelta(hours=12)
    return later if may_be_pm and moment.hour < 12 and later > now else moment + _DAY


def _still_within(part: _Part, now: datetime) -> datetime | None:
    """Return the next full hour for "this evening" once its usual hour is past, if the evening is not."""
    moment = (now + _SOON + timedelta(minutes=59)).replace(minute=0, second=0, microsecond=0)
    return moment if moment.date() == now.date() and moment.hour in part.hours else None
