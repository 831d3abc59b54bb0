"""Dates as people type them in a file, and times as the database keeps them."""

import re
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo


def stamp(moment: datetime) -> str:
    """A time that sorts as text."""
    return moment.astimezone(UTC).isoformat(timespec="seconds")


def parse_written_date(typed: str) -> date | datetime:
    """A date, with its time if it has one. Raises ValueError where another reading is possible."""
    try:
        moment = date.fromisoformat(typed) if len(typed) <= 10 else datetime.fromisoformat(typed)
    except ValueError:
        moment = _read_spelled(typed.strip("[] "))
    # Further out it is a slip of the finger, and arithmetic on it can overflow.
    if not 1900 <= moment.year < 3000:
        raise ValueError(f"{typed!r} has an unlikely year; write it as 2026-03-06")
    return moment


def _read_spelled(typed: str) -> date | datetime:
    from dateutil.parser import parse

    year_first = re.match(r"\d{4}\b", typed) is not None
    # Read twice with opposite assumptions: whatever the text leaves open comes out differently.
    try:
        one, other = (
            parse(typed, default=datetime.fromisoformat(default), dayfirst=dayfirst, tzinfos=_offset)
            for default, dayfirst in (("2000-01-01", False), ("2004-03-02", not year_first))
        )
        # Three short numbers, as in 26-03-06, do not say which is the year.
        ambiguous = one != other or not re.search(r"\d{4}|[A-Za-z]{3}", typed)
    except (ValueError, OverflowError):
        raise ValueError(f"{typed!r} is not a date; write it as 2026-03-06") from None
    if ambiguous:
        raise ValueError(f"{typed!r} could be more than one date; write it as 2026-03-06")
    return one if re.search(r"\d:\d|\d\s*[ap]\.?m", typed, re.IGNORECASE) else one.date()


def _offset(name: str | None, seconds: int | None) -> tzinfo | None:
    """A zone's abbreviation is refused: it would be dropped silently, or read differently from host to host."""
    if name and seconds is None:
        raise ValueError(name)
    return None if seconds is None else timezone(timedelta(seconds=seconds))
