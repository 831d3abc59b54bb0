"""Dates as people type them in a file, and times as the database keeps them."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo

# Patterns as text, since every wake loads this module and an idle one must not pay for compiling them.
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?"
    r"|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_DAY = r"\d\d?(?:st|nd|rd|th)?"
YEAR_MONTH_DAY = r"(?P<year>\d{4})[-/.\u2010-\u2013](?P<month>\d\d?)[-/.\u2010-\u2013](?P<day>\d\d?)"
DATE = rf"""(?ix) (?<![\w./]) (?: {YEAR_MONTH_DAY} | \d\d?[-/.]\d\d?[-/.]\d{{4}} | \d\d?/\d\d?/\d\d
                                | (?:{_DAY}[\s-]{_MONTH} | {_MONTH}\s{_DAY}) ,?[\s-]\d{{4}} ) (?!\d)"""
MONTH_AND_DAY = rf"(?i)\b(?:{_DAY} {_MONTH}|{_MONTH} {_DAY}\b)"


def stamp(moment: datetime) -> str:
    """Return a time in UTC, in a form that sorts as text."""
    return moment.astimezone(UTC).isoformat(timespec="seconds")


def parse_written_date(typed: str) -> date | datetime:
    """Read a date, with its time if it has one. Raises ValueError where another reading is possible."""
    try:
        moment = date.fromisoformat(typed) if len(typed) <= len("2026-03-06") else datetime.fromisoformat(typed)
    except ValueError:
        moment = _parse_free_form(typed.strip("[] "))
    # Further out it is a slip of the finger, and arithmetic on it can overflow.
    if not 1900 <= moment.year < 3000:
        raise ValueError(f"{typed!r} has an unlikely year; write it as 2026-03-06")
    return moment


def read_day(typed: str) -> date | None:
    """Return the day that a text means, unless it is none or could be two."""
    with suppress(ValueError):
        return date.fromisoformat(parse_written_date(typed.strip()).isoformat()[:10])
    return None


def day_of(found: re.Match[str] | None) -> date | None:
    """Return the day that a match of DATE or YEAR_MONTH_DAY means."""
    if found and found["year"]:
        return read_day(f"{found['year']}-{found['month']:0>2}-{found['day']:0>2}")
    return read_day(found[0]) if found else None


def first_day(text: str) -> date | None:
    return day_of(re.search(DATE, text))


def leading_date(text: str) -> re.Match[str] | None:
    """Match the date that a text begins with, after any emphasis or weekday."""
    return re.match(DATE, re.sub(r"(?i)^[\[*_ ]*+(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*+,? )?", "", text))


def _parse_free_form(typed: str) -> date | datetime:
    from dateutil.parser import parse

    year_first = re.match(r"\d{4}\b", typed) is not None
    try:
        # Read twice with opposite assumptions: whatever the text leaves open comes out differently.
        moment = parse(typed, default=datetime.fromisoformat("2000-01-01"), dayfirst=False, tzinfos=_zone)
        other = parse(typed, default=datetime.fromisoformat("2004-03-02"), dayfirst=not year_first, tzinfos=_zone)
        # Three short numbers, as in 26-03-06, do not say which is the year.
        ambiguous = moment != other or not re.search(r"\d{4}|[A-Za-z]{3}", typed)
    except (ValueError, OverflowError):
        raise ValueError(f"{typed!r} is not a date; write it as 2026-03-06") from None
    if ambiguous:
        raise ValueError(f"{typed!r} could be more than one date; write it as 2026-03-06")
    has_time = re.search(r"\d:\d|\d\s*[ap]\.?m", typed, re.IGNORECASE)
    return moment if has_time else moment.date()


def _zone(name: str | None, offset_seconds: int | None) -> tzinfo | None:
    if offset_seconds is not None:
        return timezone(timedelta(seconds=offset_seconds))
    if name:  # An abbreviation would be dropped silently, or read differently from host to host.
        raise ValueError(name)
    return None
