"""Reads when a repeat begins and ends."""

import re
from datetime import date, datetime, timedelta

from pulse.language.periods import days_of
from pulse.language.when import parse_when


def first_day(words: str, now: datetime) -> date | None:
    """Return the day that "starting …" means."""
    if period := days_of(words.removeprefix("in "), now.date()):
        return period[0]
    day = parse_when(words, now)
    return None if isinstance(day, datetime) else day


def last_moment(words: str, now: datetime, *, is_included: bool, may_be_hour: bool) -> date | datetime | None:
    """Return where "until …" ends. A day is included, and a period that is yet to come only with "through"."""
    if period := days_of(words, now.date()):
        return period[1] if is_included or period[0] == now.date() else period[0] - timedelta(days=1)
    if re.fullmatch(r"\d{4}-\d\d-\d\d \d\d:\d\d", words):
        return datetime.fromisoformat(words)
    moment = parse_when(f"at {words}" if words.isdigit() else words, now)
    if isinstance(moment, datetime):
        return moment.replace(tzinfo=None) if may_be_hour else None
    return moment
