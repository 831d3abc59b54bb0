"""Reads when a repeat begins and ends."""

import re
from datetime import date, datetime, timedelta

from dateutil.relativedelta import relativedelta

from pulse.language.repeats.wording import MONTHS
from pulse.language.when import parse_when

MONTH = "(?:sept|{})".format("|".join(f"{name[:3]}(?:{name[3:]})?".lower() for name in MONTHS))
PERIOD = r"(?:this|next) (?:week|month)|(?:this|the|next) weekend"
_SATURDAY = 5


def month_number(word: str) -> int:
    return [name[:3].lower() for name in MONTHS].index(word[:3]) + 1


def days_of(words: str, today: date) -> tuple[date, date] | None:
    """Return the first and the last day of "next week", "this weekend" or "June". Of one under way, what is left."""
    if named := re.fullmatch(rf"({MONTH})(?: (20\d\d))?", words):
        month = month_number(named[1])
        first = date(int(named[2] or today.year + (month < today.month)), month, 1)
        return max(first, today), first + relativedelta(day=31)
    if not re.fullmatch(PERIOD, words):
        return None
    ahead = int(words.startswith("next"))
    if words.endswith("month"):
        first = today + relativedelta(months=ahead, day=1)
        return max(first, today), first + relativedelta(day=31)
    monday = today + timedelta(weeks=ahead, days=-today.weekday())
    first = monday + timedelta(days=_SATURDAY if words.endswith("weekend") else 0)
    return max(first, today), monday + timedelta(days=6)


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
