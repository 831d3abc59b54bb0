"""Reads the hours of a daily habit, as in "at 7:30", "an hour later" or "between 22 and 7"."""

import re
from datetime import UTC, datetime, time, timedelta

from pulse.language.when import parse_when

_ANY_DAY = datetime(2000, 1, 1, tzinfo=UTC)
_EVERY_DAY = re.compile(r"\b(?:(?:every|each) (?:day|morning|evening|night)|daily|from now on|instead|onwards?)\b|,")
_BY_NIGHT = re.compile(r"^(?:(?:at )?night|overnight) (?=from|between|after)")
_LEAD_IN = re.compile(r"^(?:(?:at|to|for|around|from|after|by|not|before|until) )+")
_START = r"(?:between|from|after|past|later than)"
_END = r"(?:before|until|till?|earlier than)"
_BOTH = re.compile(rf"(?:{_START} )?(?P<start>.+?)(?: ?[-–] ?| (?:(?:and|or) )?{_END} | (?:and|to) )(?P<end>.+)")
_BOTH_REVERSED = re.compile(rf"{_END} (?P<end>.+?) (?:(?:and|or) )?{_START} (?P<start>.+)")
_SHIFT = re.compile(r"(?:by )?(.+) (earlier|later)")


def daily_hour(phrase: str, part_of_day: str) -> time | None:
    """Return the time of day that a phrase names. An hour that could be either is in this part of the day."""
    words = _LEAD_IN.sub("", _plain(phrase))
    if not words:
        return None
    # With a day of its own the phrase is no habit, and then it cannot be read after "tomorrow".
    readings = (parse_when(f"tomorrow at {words}{part}", _ANY_DAY) for part in (f" in the {part_of_day}", ""))
    return next((reading.time() for reading in readings if isinstance(reading, datetime)), None)


def daily_shift(phrase: str) -> timedelta | None:
    """Return by how much "an hour later" or "30 minutes earlier" moves an hour."""
    match = _SHIFT.fullmatch(_plain(phrase))
    later = parse_when(f"in {match[1]}", _ANY_DAY) if match else None
    if not match or not isinstance(later, datetime):
        return None
    return later - _ANY_DAY if match[2] == "later" else _ANY_DAY - later


def daily_stretch(phrase: str) -> tuple[time | None, time | None]:
    """Return when a stretch of each night starts and ends. "After 9" gives only a start, and "before 8" only an end."""
    words = _BY_NIGHT.sub("", _plain(phrase))
    if both := _BOTH_REVERSED.fullmatch(words) or _BOTH.fullmatch(words):
        start, end = daily_hour(both["start"], "night"), daily_hour(both["end"], "morning")
        return (None, None) if start is None or end is None else (start, end)
    if one := re.fullmatch(rf"{_END} (.+)", words):
        return None, daily_hour(one[1], "morning")
    if one := re.fullmatch(rf"(?:{_START}|at) (.+)", words):
        return daily_hour(one[1], "night" if one[1].startswith("12") else "evening"), None
    return None, None


def _plain(phrase: str) -> str:
    return " ".join(_EVERY_DAY.sub(" ", phrase.lower()).split())
