"""Gives the days of the phrases in a gloss: a day, a week or a month, and a range or a list of them."""

import re
from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

from pulse.language.absences.gloss import MONTH, UNIT, WEEKDAY
from pulse.language.days import MONTHS, WEEKDAYS, month_number, weekday_number
from pulse.language.periods import parse_period
from pulse.language.said_days import day_named, said_day

DAY = timedelta(days=1)
_FRIDAY = 4
_DATE = rf"\d\d?th(?: {MONTH}(?: 20\d\d)?)?"
_WEEK = r"(?:this|next) week\b"
_NEAR = r"day after tomorrow|today|tomorrow|yesterday"
_A_DAY = (
    rf"(?:(?:{_NEAR}) (?:, )?)?(?:(?:this |next |coming )*{WEEKDAY} (?:HOUR )?(?:, )?)?{_DATE}"
    rf"|(?:{_NEAR})(?: (?:, )?{WEEKDAY}(?= ,| BREAK|$))?"
    rf"|(?:{_WEEK} (?:, )?(?:on )?|(?:this |next |coming |last )*){WEEKDAY}(?: (?:of )?{_WEEK}| week\b| after next)?"
)
POINT = (
    rf"(?:week (?:of|starting) (?:{WEEKDAY} )?{_DATE}|week after next|week \d\d?\b(?: (?:and|-|to|through) \d\d?\b)?"
    rf"|{_A_DAY}|(?:(?:end|start|rest) of |mid |early |late )?(?:(?:this|next|last) (?:weekend|week|month)|{MONTH}"
    rf"(?: 20\d\d)?)|(?:end|rest) of (?:week|month|year)(?! \d)|(?<=through )weekend|next \d+ {UNIT})(?!\w)"
)
_PARTS = re.compile(
    rf"(?:(?P<near>{_NEAR})\W*)?(?:(?:this |next |coming )*(?P<weekday>{WEEKDAY})\W*)?"
    rf"(?P<day>\d\d?)th(?: (?P<month>{MONTH})(?: (?P<year>\d+))?)?"
)


class Stretch(NamedTuple):
    first: date
    last: date
    is_rough: bool = False


def stretch_of(point: str, today: date, after: date | None = None) -> Stretch | None:
    """Return the days of one phrase. A weekday or a bare "16th" is the next one from `after`, if that is given."""
    point = point.replace(" HOUR", "")
    if parts := _PARTS.fullmatch(point):
        day = _dated(parts, today, after)
    elif re.fullmatch(WEEKDAY, point) and after:
        day = after + ((weekday_number(point) - after.weekday()) % 7 or 7) * DAY
    elif re.search(f"{WEEKDAY}|{_NEAR}", point) and not point.startswith("week "):
        day = _undated(point, today)
    else:
        return _longer(point, today, after)
    return Stretch(day, day) if day else None


def range_of(opening: str, closing: str, today: date) -> Stretch | None:
    """Return the days from one phrase to another. Either may have the month, the year or the week for both."""
    one, other = (_PARTS.fullmatch(point.replace(" HOUR", "")) for point in (opening, closing))
    if one and other and (other["month"] or not one["month"]) and not one["year"]:
        end = stretch_of(closing, today)  # The start is counted back from it, since it may be past.
        day = _last_before(one, end.last) if end else None
        return Stretch(day, end.last) if day and end else None
    if re.fullmatch(WEEKDAY, opening) and closing.endswith(" week"):
        end = stretch_of(closing, today)
        if end and end.first == end.last and weekday_number(opening) < end.last.weekday():
            day = end.last - (end.last.weekday() - weekday_number(opening)) * DAY
            return Stretch(day, end.last)
    if opening == WEEKDAYS[today.weekday()] or not (start := stretch_of(opening, today)):
        return None
    after = None if other and re.fullmatch(WEEKDAY, opening) else start.first  # That weekday may be past.
    if not (end := stretch_of(closing, today, after)) or end.last < start.first:
        return None
    return Stretch(start.first, end.last, start.is_rough or end.is_rough)


def list_of(points: list[str], today: date) -> Stretch | None:
    """Return the days of "Thursday and Friday". Where a working day lies between two of them, those before it."""
    month = re.search(rf"(?<=th) {MONTH}(?: \d+)?$| (?:of )?{_WEEK}$", points[-1])
    is_bare = re.search(rf"\dth$|^{WEEKDAY}$", points[0])
    if month and is_bare and bool(re.search(r"\d", points[0])) == bool(re.search(r"\d", points[-1])):
        whole = range_of(points[0], points[-1], today)
        run = Stretch(whole.first, whole.first) if whole else None
    else:
        run = lone_stretch(points[0], today)
    for point in points[1:]:
        if not run or not (following := stretch_of(point, today, run.last)):
            return None
        if following.first < run.first or not adjoins(run.last, following.first):
            break
        run = Stretch(run.first, max(run.last, following.last), run.is_rough or following.is_rough)
    return run


def lone_stretch(point: str, today: date) -> Stretch | None:
    """Return the days of a phrase that begins an absence. Said on a Friday, "Friday" could be either of two."""
    return None if point == WEEKDAYS[today.weekday()] else stretch_of(point, today)


def adjoins(last: date, first: date) -> bool:
    """Whether no working day lies between two days."""
    return all((last + step * DAY).weekday() > _FRIDAY for step in range(1, min((first - last).days, 4)))


def _dated(parts: re.Match[str], today: date, after: date | None) -> date | None:
    if parts["month"]:
        day = day_named(f"{parts['day']} {parts['month']} {parts['year'] or ''}".strip(), today)
        if day and after and day < after and not parts["year"] and day.month != after.month:
            day += relativedelta(years=1)
    else:
        day = day_named(f"the {parts['day']}th", after or today)
    if day and parts["near"] and _undated(parts["near"], today) != day:
        return None
    return day if day and _fits(parts, day) else None


def _last_before(parts: re.Match[str], end: date) -> date | None:
    """Return the last day up to another that has this number, and this month if one is named."""
    number, month = int(parts["day"]), month_number(parts["month"]) if parts["month"] else end.month
    day = end + relativedelta(month=month, day=number)
    if day > end:
        if parts["month"] and month == end.month:
            return None
        day += relativedelta(months=-12 if parts["month"] else -1, day=number)
    return day if day.day == number and _fits(parts, day) else None


def _fits(parts: re.Match[str], day: date) -> bool:
    """If a weekday and its date disagree, either could be the slip."""
    return not parts["weekday"] or weekday_number(parts["weekday"]) == day.weekday()


def _undated(point: str, today: date) -> date | None:
    if pair := re.fullmatch(rf"({_NEAR})\W+({WEEKDAY})", point):
        day = _undated(pair[1], today)
        return day if day and day.weekday() == weekday_number(pair[2]) else None
    if in_week := re.search(_WEEK, point):
        week, weekday = _period(in_week[0], today), re.search(WEEKDAY, point)
        return week.first + weekday_number(weekday[0]) * DAY if week and weekday else None
    if (ahead := re.fullmatch(f"next ({WEEKDAY})", point)) and weekday_number(ahead[1]) - today.weekday() > 2:
        return None  # Said on a Monday, "next Friday" is this week's to some.
    period = _period(point, today)
    return period.first if period else None


def _longer(point: str, today: date, after: date | None) -> Stretch | None:
    if weeks := re.fullmatch(r"week (\d+)(?: (\S+) (\d+))?", point):
        start, end = (_period(f"week {number}", today) for number in (weeks[1], weeks[3] or weeks[1]))
        if not start or not end or (weeks[2] == "and" and int(weeks[3]) != int(weeks[1]) + 1):
            return None
        return Stretch(start.first, end.first + (6 - end.first.weekday()) * DAY)
    if week := re.fullmatch(r"week (?:of|starting) (.+)", point):
        if not (named := stretch_of(week[1], today)):
            return None
        monday = named.first + DAY - (named.first + DAY).weekday() * DAY  # An American week begins on Sunday.
        return Stretch(monday, monday + 6 * DAY)
    if point.startswith(("end of", "start of", "mid ", "early ", "late ")):
        day = said_day(point, today)
        return Stretch(day, day, not re.fullmatch("end of (?:week|month|year)", point)) if day else None
    if point == "this week" and today.weekday() > _FRIDAY:
        return None  # At a weekend it may be the one to come.
    if not (period := _period(point, after if after and point in MONTHS else today)):
        return None
    first = period.first if point.startswith("last") else max(period.first, today)
    return Stretch(first, period.last, bool(re.search(rf"{MONTH}|(?:this|next) month|next \d", point)))


def _period(words: str, today: date) -> Stretch | None:
    period = parse_period(words, datetime.combine(today, time(), UTC))
    return Stretch(period.first_day, period.last_day) if period else None
