"""Reads the day that a bill or a form states. Machines write dates in more ways than people do, and mostly in full."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime
from itertools import islice

from dateutil.relativedelta import relativedelta

from pulse.language.days import named_days
from pulse.language.foreign_days import in_english
from pulse.language.sentences import Extent

_WORD = r"[^\W\d_]{3,10}"
_YEAR = r"20\d\d"
_YEAR_FIRST = re.compile(rf"(?<!\d)({_YEAR})[-/.](\d\d?)[-/.](\d\d?)(?!\d)")
_NUMERIC = re.compile(
    r"(?<![\d/.,$€£-])(?P<first>\d\d?)(?P<gap>[/.-])(?P<second>\d\d?)(?:(?P=gap)(?P<year>(?:20)?\d\d))?(?!\d)"
)
_NUMERIC_MONTH = re.compile(rf"(?<![\d/.-])(?P<month>0?[1-9]|1[0-2]) ?/ ?(?P<year>{_YEAR})(?!\d)")
_DAY_AND_MONTH = re.compile(
    rf"(?<![\d:])(?P<day>\d\d?)(?:er|st|nd|rd|th|[.ºo])?[ /-]?(?:de )?(?P<month>{_WORD})\.?"
    rf"(?:,? (?:del? )?(?P<year>{_YEAR})|[/-](?P<joined>(?:20)?\d\d))?(?!\w)"
)
_MONTH_AND_YEAR = re.compile(rf"(?P<month>{_WORD})\.?,? (?:del? )?(?P<year>{_YEAR})(?!\d)")
_COUNTED = re.compile(rf"(?<![\d.,])\d{{1,3}} {_WORD}")
_MINUTES = re.compile(r"\d{1,3} ?min(?:ut|s?\b)", re.IGNORECASE)
_MONTH = r"(?:jan|ene|f[eé][bv]|m[aä]r|mrt|maa|a[pbv]r|ma[yi]|mei|ju[nl]|jui|aug|ao[uû]|ago|sep|o[ck]t|nov|d[eéi][cz])"
_DATE = re.compile(
    r"(?<![\w/.-])(?:\d{1,4}[/.-]\d\d?[/.-]\d{2,4}"
    rf"|\d\d?\w{{0,2}}\.?[ -](?:de )?{_MONTH}\w*|{_MONTH}\w{{0,6}}\.? \d\d?(?!\d))",
    re.IGNORECASE,
)
_MOST_DATES = 60
_AROUND_CHARS = 200
_LANGUAGES = ("en", "fr", "nl", "de", "es")
_MONTH_FIRST_ZONES = ("America/", "US/", "Canada/", "Pacific/Honolulu", "Asia/Manila")


def stated_day(text: str, marked: Extent, language: str, said_at: datetime) -> date | None:
    """Return the day that the marked words of a line name. They may be only part of the date, and it may be past."""
    today = said_at.date()
    for found in _at(_YEAR_FIRST, text, marked):
        return _day_in("{}-{:0>2}-{:0>2}".format(*found.groups()), today)
    for found in _at(_NUMERIC_MONTH, text, marked):
        return date(int(found["year"]), int(found["month"]), 1) + relativedelta(day=31)
    for found in _at(_DAY_AND_MONTH, text, marked):
        year = found["year"] or (found["joined"] and f"20{found['joined'][-2:]}") or ""
        if day := _date_in(found["day"], found["month"], year, language, today):
            return day
    if any(_at(_MINUTES, text, marked)):  # A code's or a link's, which is over before any brief.
        return None
    named = named_days(text, today) if language == "en" else []
    for start, end, day in named:
        if day and marked.overlaps(Extent(start, end)) and not _NUMERIC.search(text, start, end):
            return day
    for found in _at(_NUMERIC, text, marked):
        return _numeric_day(found, language, said_at)
    for found in _at(_MONTH_AND_YEAR, text, marked):
        if day := _date_in("1", found["month"], found["year"], language, today):
            return day + relativedelta(day=31)
    english = _english(marked.of(text), language)
    counts = (_english(found[0], language) for found in _at(_COUNTED, text, marked))  # "in about 5 days"
    phrases = [english, f"in {english}", *(f"in {count}" for count in counts if re.search("hour|day|week", count))]
    return next(filter(None, (_day_in(phrase, today) for phrase in phrases)), None)


def dates_to_come(text: str, language: str, said_at: datetime) -> Iterator[tuple[Extent, date]]:
    """Yield each date in a text that lies after the day on which it was written, with its place."""
    for found in islice(_DATE.finditer(text), _MOST_DATES):
        start = max(found.start() - _AROUND_CHARS, 0)
        around, place = text[start : found.end() + _AROUND_CHARS], Extent(found.start() - start, found.end() - start)
        day = stated_day(around, place, language, said_at)
        if day and day > said_at.date():
            yield Extent(*found.span()), day


def _at(pattern: re.Pattern[str], text: str, marked: Extent) -> Iterator[re.Match[str]]:
    return (found for found in pattern.finditer(text) if marked.overlaps(Extent(*found.span())))


def _english(phrase: str, language: str) -> str:
    return phrase if language == "en" else in_english(phrase, language)


def _day_in(english: str, today: date) -> date | None:
    return next((day for *_, day in reversed(named_days(english, today))), None)


def _date_in(day: str, month: str, year: str, language: str, today: date) -> date | None:
    """Read a word as a month. The language of a short text is unsure, and programs leave months in English."""
    for tried in [language] if language == "en" else dict.fromkeys([language, *_LANGUAGES]):
        english = _english(f"{day} {month} {year}", tried)
        for start, _, named in named_days(english, today):
            if start == 0 and english[0].isdigit():
                return named
    return None


def _numeric_day(found: re.Match[str], language: str, said_at: datetime) -> date | None:
    """Read 05/03 in the likelier order, unless only the other gives a day to come. With none likelier, the nearer."""
    first, second, today = int(found["first"]), int(found["second"]), said_at.date()
    is_card_expiry = found["gap"] == "/" and not found["year"] and 0 < first <= 12 and second >= today.year % 100
    month_first = language == "en" and found["gap"] != "." and _puts_month_first(found.string, said_at)
    if is_card_expiry and not month_first:
        return date(2000 + second, first, 1) + relativedelta(day=31)
    orders = [(first, second), (second, first)]
    if language != "en" or found["gap"] == ".":
        del orders[0]
    elif not month_first:
        orders.reverse()
    readings = []
    for month, day in orders:
        with suppress(ValueError):
            readings.append(_with_year(month, day, found["year"], today))
    if month_first is None:
        readings.sort()
    soon = [day for day in readings if today <= day <= today + relativedelta(months=2)]
    to_come = [day for day in readings if day >= today]
    return next(iter(soon or to_come or readings), None)


def _with_year(month: int, day: int, year: str | None, today: date) -> date:
    if year:
        return date(2000 + int(year[-2:]), month, day)
    this_year = date(today.year, month, day)
    return this_year + relativedelta(years=1) if this_year < today - relativedelta(months=3) else this_year


def _puts_month_first(text: str, said_at: datetime) -> bool | None:
    """Go by another date in the text that has one reading only, or by the currency and the owner's zone if they agree.

    Outside America the zone alone says nothing, since much of the English mail there comes from America.
    """
    for other in _NUMERIC.finditer(text):
        if other["year"] and (int(other["first"]) > 12) != (int(other["second"]) > 12):
            return int(other["second"]) > 12
    is_in_america = str(said_at.tzinfo).startswith(_MONTH_FIRST_ZONES)
    is_from_europe = bool(re.search(r"[£€]|\b(?:EUR|GBP)\b", text))
    return is_in_america if is_in_america != is_from_europe else None
