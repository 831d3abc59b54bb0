"""Reads the day that a fact's value names."""

import re
from datetime import date, timedelta

from canon.dates import DATE, MONTH_AND_DAY, day_of, first_day
from canon.markdown.note import without_sources


def day_meant(value: str, written_on: date | None) -> date | None:
    """Return the last day that a value names. "5 March" means the one nearest to when it was written."""
    text = without_sources(value)
    days = [day_of(found) for found in re.finditer(DATE, text)]
    if written_on and not days:
        days = [_nearest_day(found, written_on) for found in re.findall(MONTH_AND_DAY, text)]
    return max(filter(None, days), default=None)


def _nearest_day(month_and_day: str, written_on: date) -> date | None:
    days = (first_day(f"{month_and_day} {written_on.year + years}") for years in (-1, 0, 1))
    return next((day for day in days if day and abs(day - written_on) <= timedelta(183)), None)
