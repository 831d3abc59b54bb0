"""Reads the day that the owner names. Beyond `days`, it knows ways that would be too loose to look for in a mail."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date, timedelta

from dateutil.easter import easter
from dateutil.relativedelta import relativedelta, weekday

from pulse.language.days import WEEKDAY, month_number, named_days, weekday_number
from pulse.language.lengths import read_length
from pulse.language.respelling import rewritten

MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t(?:ember)?)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_ANY_MONTH = rf"(?P<month>{MONTH}(?: \d{{4}})?|(?:the |this |(?:the )?next )?month)"
_YEAR = re.compile(rf"({MONTH}(?: \d\d?(?:st|nd|rd|th)?)?),? (?:of )?(this|next) year$")
_SKIPS_WORDS = re.compile(
    r"\bhours?\b|(?<!working )(?<!business )\b\w+ (?:before|after|from|prior|ahead) (?!tomorrow$)"
)
"""Where `days` would read past words that it does not know, or drop an hour."""
_DAY = timedelta(days=1)
_JUST_GONE = timedelta(days=7)
"""A date without a year that lies this little behind us is a slip, and not next year's."""
_WORKING_DAYS = 5
_POSITIONS = {"first": 1, "second": 2, "third": 3, "fourth": 4, "last": -1, "1st": 1, "2nd": 2, "3rd": 3, "4th": 4}
_FEASTS = {"christmas eve": "24 december", "christmas day": "25 december", "christmas": "25 december"}
_FEASTS |= {"new year's eve": "31 december", "new year's day": "1 january", "valentine's day": "14 february"}
_FEASTS |= {"halloween": "31 october"}
_RESPELLINGS = (
    (r"^(?:(?:on|at|for|by|over|during|until|through|into|of|around|from(?= \w+ on$)) )+| on$", ""),
    (r"^(?=\d\d?(?:st|nd|rd|th)$)|^(?=weekend$)", "the "),
    (r"^(?:the |this )(?=next |coming )|^the (?=\w{3,6}day$)", ""),
    (rf"^(next|this) week,? (?:on )?({WEEKDAY})$", r"\2 \1 week"),
    (rf"^({WEEKDAY}) (?:in|of) (?:the )?(?=(?:next|this) week$)", r"\1 "),
    (rf"^((?:next|this) month|in {MONTH}),? (?:on )?(?:the )?(\d\d?\w\w)$", r"the \2 of \1"),
    (r"\bof in\b", "of"),
    (rf"^({WEEKDAY}) this weekend$|^this weekend (?:on )?({WEEKDAY})$", r"this \1\2"),
    (rf"^(in \w+ weeks?) (?:on )?({WEEKDAY})$", r"\2 \1"),
    (rf"^((?:next |this )?{WEEKDAY}|today|tomorrow) (week|fortnight)$", r"a \2 from \1"),
    (rf"^(?:the )?({WEEKDAY}) after next$", r"a week from next \1"),
    (r"^(?:the )?week after next$", "a week from next week"),
    (r"^(?:later this|late this) week$", "this week"),
    (r"^(?:late|later) next week$", "next week"),
    (r"^(?:mid|(?:the )?middle of)[ -]next week$", "next wednesday"),
    (r"^(?:the |this )?coming week(?=end)", "this week"),
    (r"^((?:this|next) year),? (?:on |in )?(.+)", r"\2 \1"),
    (r"^(?:in )?(?:next|the new) year$", "january next year"),
    (r"^(?:in )?(?:the )?next fortnight$", "in a fortnight"),
    (r"^(?:the )?next day$", "tomorrow"),
    (r"^in (?=next |this |the (?:end|middle|beginning|start) )", ""),
)


def day_named(words: str, today: date) -> date | None:
    """Return the day that all of some words name, as it would be read in a mail."""
    return next((day for start, end, day in named_days(words, today) if (start, end) == (0, len(words))), None)


def said_day(words: str, today: date) -> date | None:
    """Return the day that all of the owner's lower-case words name."""
    words = rewritten(words, _RESPELLINGS)
    words = _YEAR.sub(lambda found: f"{found[1]} {today.year + (found[2] == 'next')}", words)
    for pattern, read in _RULES:
        with suppress(ValueError, OverflowError):  # The 31st of June.
            if (match := re.fullmatch(pattern, words)) and (day := read(match, today)):
                return day
    if _SKIPS_WORDS.search(words):
        return None
    day = day_named(words, today)
    if day and today - day > _JUST_GONE and not re.search(r"\d{4}|/.*/", words):
        day += relativedelta(years=1)
    beside_date = re.match(rf"(?:this |next )?({WEEKDAY})\b.*\d(?!.* week)", words)
    if day and beside_date and weekday_number(beside_date[1]) != day.weekday():
        return None  # One of the two is a slip, and either could be.
    return day


def _first_of(month: str, today: date) -> date:
    if month.endswith("month"):
        return today + relativedelta(months=int("next" in month), day=1)
    name, _, year = month.partition(" ")
    return date(int(year or today.year + (month_number(name) < today.month)), month_number(name), 1)


def _in_month(match: re.Match[str], today: date) -> date:
    """Return a month's first day, which is too late for nothing. Of the month under way, its last."""
    first = _first_of(match["month"], today)
    return first + relativedelta(day=31) if first <= today else first


def _day_in_month(match: re.Match[str], today: date, day_from: Callable[[date], date]) -> date:
    """Of "the month", which does not say which, take the next one if this one's day is past."""
    first = _first_of(match["month"], today)
    if day_from(first) < today and match["month"] in ("month", "the month"):
        first += relativedelta(months=1)
    return day_from(first)


def _part_of_month(match: re.Match[str], today: date) -> date:
    day = 1 if match["start"] else 15 if match["middle"] else 31
    return _day_in_month(match, today, lambda first: first + relativedelta(day=day))


def _numbered_day(match: re.Match[str], today: date) -> date:
    return _day_in_month(match, today, lambda first: first.replace(day=int(match["day"])))


def _numbered_weekday(match: re.Match[str], today: date) -> date:
    position = _POSITIONS[match["position"]]
    step = relativedelta(day=1 if position > 0 else 31, weekday=weekday(weekday_number(match["weekday"]), position))
    return _day_in_month(match, today, lambda first: first + step)


def _counted(match: re.Match[str], today: date) -> date | None:
    length = read_length(re.sub(r"^(?:the )?(?=day$|week$)", "a ", match["length"]))
    if not length or length.is_exact:
        return None
    origin = today if match["day"] == "now" else said_day(match["day"], today)
    return origin + (-1 if match["side"] == "before" else 1) * length.span if origin else None


def _in_length(match: re.Match[str], today: date) -> date | None:
    length = read_length(match[1] or match[2])
    return today + length.span if length and not length.is_exact else None


def _before(match: re.Match[str], today: date) -> date | None:
    """A day is itself the limit, as in a mail. A month or a week is over the limit."""
    words = match[1]
    if re.fullmatch(rf"{MONTH}(?: \d{{4}})?|next month", words):
        return _first_of(words, today) - _DAY
    if words == "next week":
        return today + relativedelta(weekday=_WORKING_DAYS - 1 if today.weekday() < _WORKING_DAYS else 6)
    return said_day("this week" if words == "the weekend" else words, today)


def _after(match: re.Match[str], today: date) -> date | None:
    if re.fullmatch(MONTH, match[1]):
        return _first_of(match[1], today) + relativedelta(months=1)
    day = said_day(match[1], today)
    if day and match[1] == "easter":
        day += _DAY  # Its Monday is a holiday too.
    return day + relativedelta(days=1, weekday=0 if match[1].endswith("week") else None) if day else None


def _next_month_named(match: re.Match[str], today: date) -> date | None:
    """Said in March, "next October" is this year's to some and next year's to others."""
    month = month_number(match[1])
    return date(today.year + 1, month, 1) if month <= today.month else None


def _easter(_: re.Match[str], today: date) -> date:
    return easter(today.year + (easter(today.year) < today))


def _numbered_week(match: re.Match[str], today: date) -> date:
    year, week, _ = today.isocalendar()
    return max(today, date.fromisocalendar(year + (int(match[1]) < week), int(match[1]), 1))


def _week_of(match: re.Match[str], today: date) -> date | None:
    day = said_day(match[1], today)
    return max(today, day - day.weekday() * _DAY) if day and day >= today else None


def _quarter(match: re.Match[str], today: date) -> date:
    present = (today.month + 2) // 3
    ahead = (int(match["number"]) - present) % 4 if match["number"] else int(bool(match["next"]))
    last = today + relativedelta(months=3 * (present + ahead) - today.month, day=31)
    return last if match["end"] or not ahead else last + relativedelta(months=-2, day=1)


def _feast(match: re.Match[str], today: date) -> date | None:
    day = day_named(f"{_FEASTS[match[0]]} {today.year}", today)
    return day + relativedelta(years=int(day < today)) if day else None


_RULES: tuple[tuple[str, Callable[[re.Match[str], date], date | None]], ...] = (
    (rf"(?:in )?(?!month|the month){_ANY_MONTH}", _in_month),
    (
        r"(?:the )?(?:(?P<start>early|(?:start|beginning|(?:1st|first) day) of|first of)|(?P<middle>mid|middle of)"
        rf"|(?:end|last day) of|late)[ -]{_ANY_MONTH}",
        _part_of_month,
    ),
    (rf"(?:the )?(?P<day>\d\d?)(?:st|nd|rd|th) (?:of )?(?=.*month){_ANY_MONTH}", _numbered_day),
    (
        rf"(?:the )?(?P<position>{'|'.join(_POSITIONS)}) (?P<weekday>{WEEKDAY}) (?:of |in )?{_ANY_MONTH}",
        _numbered_weekday,
    ),
    (r"(?:in )?(?P<length>.+?) (?P<side>from|after|before|on) (?P<day>.+)", _counted),
    (r"(?:in|after|within) (.+?)(?:'? time)?|(.+) later", _in_length),
    (r"before (.+)", _before),
    (r"after (.+)", _after),
    ("|".join(_FEASTS), _feast),
    (rf"next ({MONTH})", _next_month_named),
    (r"(?:in )?(?:the )?week of (.+)", _week_of),
    (r"easter(?: sunday)?", _easter),
    (r"(?:in )?week (\d\d?)", _numbered_week),
    (
        r"(?:in |(?P<end>(?:the )?end (?:of )?))?(?:q ?(?P<number>[1-4])|(?:the |this |(?P<next>next ))quarter)",
        _quarter,
    ),
)
