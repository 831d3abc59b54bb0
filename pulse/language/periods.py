"""Reads a stretch of time that the owner names, as in "tomorrow afternoon", "since Monday" or "from 3 to 10 April"."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

from pulse.language.days import NUMERALS, month_number
from pulse.language.lengths import read_length
from pulse.language.respelling import rewritten
from pulse.language.said_days import MONTH, said_day
from pulse.language.when import parse_day, parse_when

PERIOD = r"(?:this|next) (?:week|month)|(?:this|the|next) weekend"
"""The periods that a reminder or a repeat may start with."""
_DAY, _HOUR = timedelta(days=1), timedelta(hours=1)
_MOST_WORDS = 14
_PARTS = {"morning": (5, 12), "afternoon": (12, 18), "evening": (18, 24), "night": (18, 30)}
_PARTS |= {"lunch": (12, 14), "lunchtime": (12, 14), "dinner": (18, 22)}
_STEPS = {"last": -1, "previous": -1, "next": 1}
_COUNTS = {"a": 1, "an": 1, "couple of": 2, "a couple of": 2, "few": 3, "a few": 3, "half an": 0.5}
_WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*"
_CLOCK = r"(?:\d\d?(?:[:.h]\d\d)? ?(?:[ap]m|h|o'?clock)?|noon|midday|midnight)"
_RESPELLINGS = (
    (r"'s\b|[,?!]|\.$|\b(?:so far|some ?time|any ?time|all day)\b(?!$)| (?:so far|all day|included|inclusive)$", ""),
    (r"\b([ap])\.m\b\.?", r"\1m"),
    (r"^(?:(?:on|in|during|over|for|within|all|all of) )+(?=the|this|next|last|to|yes|[a-z]+(?:day)?$|[a-z]+day )", ""),
    (r"^(?:so far|all day|earlier|earlier today|the day|my day)$", "today"),
    (r"^(?:later|later on|later today|the rest of today)$", "the rest of the day"),
    (r"^(?:for )?(?=(?:the )?rest of)", ""),
    (r"^(?:for )?(.+) long$", r"for \1"),
    (r"\b(?:a |(?<=next )|(?<=last )|(?<=past ))fortnight\b", "2 weeks"),
    (r"^my (?=morning|afternoon|evening)", "this "),
    (r"^(for .+) ((?:from|starting) .+)$", r"\2 \1"),
    (r"^starting ", "from "),
    (r"^later this ", "the rest of the "),
    (r"^earlier (?=this)", ""),
    (r"^(?:soon|coming up|the (?:coming|next) days|the days ahead|the week ahead)$", "the next 7 days"),
    (r"^(?:lately|recently)$", "the last 7 days"),
    (r"\b(?:last night|overnight)$", "yesterday night"),
    (r"\btonight\b", "today evening"),
    (r"\bthis (?=morning|afternoon|evening)", "today "),
)


class Period(NamedTuple):
    start: datetime
    end: datetime
    """The first moment after it."""

    @property
    def first_day(self) -> date:
        return self.start.date()

    @property
    def last_day(self) -> date:
        return max(self.start, self.end - timedelta.resolution).date()


def parse_period(phrase: str, now: datetime, *, past: bool = False) -> Period | None:
    """Return the period that a phrase names, in the zone of `now`, or None unless all of it is one.

    A day, week or month is whole, also the present one, and an hour lasts an hour. "By Friday" and "until Friday"
    include it, and "before Friday" does not. With `past`, "Friday" and "April" are the last ones and not the next.
    """
    typed = phrase.lower().replace("’", "'").replace("–", "-").split()
    if len(typed) + phrase.count("-") > _MOST_WORDS:
        return None
    words = " ".join(str(NUMERALS.index(word) + 1) if word in NUMERALS else word for word in typed)
    words = rewritten(words, _RESPELLINGS, close_gaps=True)
    if past and not re.search(_TO, words):
        words = words.removeprefix("from ")  # What was done "from last week" is of that week.
    for pattern, read in _RULES:
        with suppress(ValueError, OverflowError):  # A year that no calendar has.
            if (match := re.fullmatch(pattern, words)) and (period := read(match, now, past)):
                return period if period.start < period.end else None
    return None


def days_of(words: str, today: date) -> tuple[date, date] | None:
    """Return the first and the last day of "next week", "this weekend" or "June". Of one under way, what is left."""
    is_named = re.fullmatch(rf"{PERIOD}|{MONTH}(?: 20\d\d)?", words)
    period = parse_period(words, datetime.combine(today, time(), UTC)) if is_named else None
    return (max(period.first_day, today), period.last_day) if period else None


def whole_days(first: date, last: date, now: datetime) -> Period:
    return Period(datetime.combine(first, time(), now.tzinfo), datetime.combine(last + _DAY, time(), now.tzinfo))


def _day(words: str, now: datetime, past: bool) -> date | None:
    today = now.date()
    words = re.sub(r"^(?:on|for) ", "", words.strip())
    words = re.sub(r"^(?=\d\d?(?:st|nd|rd|th)$)", "the ", words)
    if back := {"yesterday": 1, "day before yesterday": 2}.get(words.removeprefix("the ")):
        return today - back * _DAY
    if ago := re.fullmatch(r"(a|\d{1,3}) (day|week)s? ago", words):
        return today - timedelta(**{f"{ago[2]}s": _COUNTS.get(ago[1]) or int(ago[1])})
    gone = re.fullmatch(rf"(?:last|this past) ({_WEEKDAY})", words)
    day = parse_day(gone[1], today) if gone else parse_day(words, today) or _one_said_day(words, today)
    if not day or day <= today or not (past or gone):
        return day
    if gone or re.fullmatch(rf"(?:this )?{_WEEKDAY}", words):
        return today - ((today - day).days % 7 or 7) * _DAY
    if re.fullmatch(r"the \d\d?\w\w", words):
        return day - relativedelta(months=1)
    lacks_year = re.search(r"\d", words) and not re.search(r"\d{4}", words)
    return day - relativedelta(years=1) if lacks_year else day


def _one_said_day(words: str, today: date) -> date | None:
    """Leave out the words for which `said_day` picks one day of many."""
    is_longer = re.search(
        rf"^(?:in )?{MONTH}|^(?:after|before|early|late)\b|^(?:in )?(?:the |this |next )?(?:week|month|q)", words
    )
    return None if is_longer else said_day(words, today)


def _one_day(match: re.Match[str], now: datetime, past: bool) -> Period | None:
    day = _day(match[0], now, past)
    return whole_days(day, day, now) if day else None


def _week(match: re.Match[str], now: datetime, past: bool) -> Period | None:
    day = _day(match["of"], now, past) if match["of"] else now.date()
    if not day:
        return None
    step = 2 if match["after"] else _STEPS.get(match["which"], 0)
    monday = day - day.weekday() * _DAY + timedelta(weeks=step)
    if not match["end"]:
        return whole_days(monday + 3 * bool(match["late"]) * _DAY, monday + (2 if match["early"] else 6) * _DAY, now)
    if past and not step and monday + 5 * _DAY > day:
        monday -= 7 * _DAY
    return whole_days(monday + 5 * _DAY, monday + 6 * _DAY, now)


def _month_or_year(match: re.Match[str], now: datetime, past: bool) -> Period:
    months = 12 if match["unit"] == "year" else 1
    first = now.date().replace(day=1, month=1 if months == 12 else now.month)
    first += relativedelta(months=months * _STEPS.get(match["which"], 0))
    return whole_days(first, first + relativedelta(months=months) - _DAY, now)


def _named_month(match: re.Match[str], now: datetime, past: bool) -> Period:
    month = month_number(match["month"])
    year = now.year - (month > now.month) if past else now.year + (month < now.month)
    first = date(int(match["year"] or year), month, 1)
    return whole_days(first, first + relativedelta(day=31), now)


def _length(match: re.Match[str], now: datetime, past: bool) -> Period | None:
    if not (match["count"] or match["which"]):
        return None
    count = _COUNTS.get(match["count"]) or float(match["count"] or 1)
    if match["which"] in ("last", "past") or (past and not match["which"]):
        count = -count
    unit = match["unit"]
    if unit[0] in "mh" and unit != "month":
        length = count * (_HOUR if unit[0] == "h" else _HOUR / 60)
        other = (now.astimezone(UTC) + length).astimezone(now.tzinfo)  # Summer time does not move UTC.
        return Period(min(now, other), max(now, other))
    other = now + (relativedelta(months=int(count)) if unit == "month" else count * (7 if unit == "week" else 1) * _DAY)
    edge = whole_days(other.date(), other.date(), now)
    return Period(edge.start, now) if count < 0 else Period(now, edge.end if match["which"] else other)


def _lasting(match: re.Match[str], now: datetime, past: bool) -> Period | None:
    """Read "from Friday for two weeks", and a length of several parts such as "for 1 hour 30 minutes"."""
    length = read_length(match["length"])
    opening = parse_period(match["start"], now) if match["start"] else Period(now, now)
    if not length or not opening or past:
        return None
    end = length.after(opening.start)
    return Period(opening.start, end if isinstance(end, datetime) else datetime.combine(end, opening.start.timetz()))


def _numbered_week(match: re.Match[str], now: datetime, past: bool) -> Period | None:
    monday = said_day(match[1], now.date())
    return whole_days(monday, monday + 6 * _DAY, now) if monday and not past else None


def _rest(match: re.Match[str], now: datetime, past: bool) -> Period | None:
    whole = parse_period("today" if match[1] == "day" else f"this {match[1]}", now) or parse_period(match[1], now)
    return Period(max(now, whole.start), whole.end) if whole else None


def _part_of_day(match: re.Match[str], now: datetime, past: bool) -> Period | None:
    day = _day(f"{match['day'] or ''} {match['day_after'] or ''}".strip() or "today", now, past)
    if not day:
        return None
    midnight = whole_days(day, day, now).start
    start, end = (midnight + hour * _HOUR for hour in _PARTS[match["part"]])
    if match["side"]:
        return Period(end, midnight + _DAY) if match["side"] == "after" else Period(midnight, start)
    return Period(start, end)


def _hour_on(day: str, clock: str, now: datetime, past: bool) -> datetime | None:
    """Read an hour on a day or part of a day. With no day it is the next such hour, or with `past` the last."""
    if not day.strip():
        moment = parse_when(f"at {clock}", now)
        if past:  # The one that would have been next half a day ago, or else a day ago.
            earlier = (parse_when(f"at {clock}", now - hours * _HOUR) for hours in (12, 24))
            moment = next((one for one in earlier if isinstance(one, datetime) and one <= now), None)
        return moment if isinstance(moment, datetime) else None
    part = re.search(r"(?:in the )?(morning|afternoon|evening|night)", day)
    named = _day(day.replace(part[0], "").strip() or "today" if part else day, now, past)
    moment = parse_when(f"{named} {part[1] if part else ''} at {clock}", now) if named else None
    return moment if isinstance(moment, datetime) else None


def _hours(match: re.Match[str], now: datetime, past: bool) -> Period | None:
    day = f"{match['day'] or ''} {match['day_after'] or ''}"
    if not (start := _hour_on(day, match["first"], now, past)):
        return None
    if not day.strip() and (earlier := parse_period(f"today from {match['first']} to {match['last']}", now)):
        start = earlier.start if earlier.start <= now < earlier.end else start  # It is under way.
    if not (end := _hour_on(str(start.date()), match["last"], now, past)):
        return None
    while end <= start:  # "From 6 to 8" ends in the evening, and "from 10pm to 7am" the next day.
        end += _DAY if match["last"].endswith("am") or end.hour >= 12 or start.hour >= 21 else 12 * _HOUR
    is_evening = match["last"].endswith("pm") and match["first"][-1].isdigit() and start + 12 * _HOUR < end
    return Period(start + 12 * _HOUR if is_evening else start, end)


def _from_an_hour(match: re.Match[str], now: datetime, past: bool) -> Period | None:
    day = f"{match['day'] or ''} {match['day_after'] or ''}"
    if not (moment := _hour_on(day, match["clock"], now, past)):
        return None
    if match["side"] == "before":
        return Period(whole_days(moment.date(), moment.date(), now).start, moment)
    if not day.strip() and moment - _DAY >= whole_days(now.date(), now.date(), now).start:
        moment -= _DAY  # "After 3", asked at 4, is still about today.
    return Period(moment, whole_days(moment.date(), moment.date(), now).end)


def _one_hour(match: re.Match[str], now: datetime, past: bool) -> Period | None:
    moment = _hour_on(f"{match['day'] or ''} {match['day_after'] or ''}", match["clock"], now, past)
    return Period(moment, moment + _HOUR) if moment else None


def _any_time(match: re.Match[str], now: datetime, past: bool) -> Period | None:
    moment = now if match[0] in ("now", "right now", "at the moment") else parse_when(match[0], now)
    if isinstance(moment, datetime):
        return Period(moment, moment + _HOUR)
    return whole_days(moment, moment, now) if moment else None


def _range(match: re.Match[str], now: datetime, past: bool) -> Period | None:
    first, last = match["first"], match["last"]
    number = r"(?:the )?(\d\d?)(?:st|nd|rd|th)?"
    month = next((word for word in f"{first} {last}".split() if re.fullmatch(MONTH, word)), None)
    if month:  # "From 3 to 10 April" names it once.
        first, last = (re.sub(rf"^{number}$", rf"\1 {month}", side) for side in (first, last))
    if not (opening := parse_period(first, now, past=past)):
        return None
    closing = parse_period(last, now, past=past)
    if closing and closing.end <= opening.start:  # "Friday to Wednesday" ends after that Friday.
        closing = parse_period(last, opening.start)
    return Period(opening.start, _end_of(closing)) if closing else None


def _since(match: re.Match[str], now: datetime, past: bool) -> Period | None:
    period = parse_period(match[1], now, past=True)
    return Period(period.start, now) if period else None


def _until(match: re.Match[str], now: datetime, past: bool) -> Period | None:
    word, words = match[1], match[2]
    if not (period := parse_period(words, now, past=past)):
        return None
    if not past and (period.end <= now or (period.start <= now and words in _PARTS)):  # "Until morning", said at 10.
        moment = parse_when(words, now)
        period = (parse_period(moment.isoformat()[:16].replace("T", " at "), now) if moment else None) or period
    stops_short = word == "before" or "weekend" in words or (word != "by" and period.end - period.start != _DAY)
    is_inclusive = word == "through" or "end of" in words or not stops_short
    return Period(now, _end_of(period) if is_inclusive else period.start)


def _end_of(period: Period) -> datetime:
    """Return where a period ends as the limit of another: an hour is a point, and a day counts in full."""
    return period.start if period.end - period.start == _HOUR else period.end


_BEFORE, _AFTER = r"(?:(?P<day>.+?) )??", r"(?: (?P<day_after>.+))?"
_TO = " (?:to|and|or|until|till?|through) "
_PART = f"(?P<part>{'|'.join(_PARTS)})"
_RULES: tuple[tuple[str, Callable[[re.Match[str], datetime, bool], Period | None]], ...] = (
    (r"since (.+)", _since),
    (r"(?:the )?(?:rest|remainder) of (?:the |this |my )?(\w+)", _rest),
    (
        r"(?:(?P<early>early )|(?P<late>late ))?(?:the |my |this )?(?:(?P<which>last|previous|next) |coming (?=weeke))?"
        r"week(?P<end>end)?(?:(?P<after> after next)| of (?P<of>.+))?",
        _week,
    ),
    (r"(?:the |this |(?P<which>last|next) )(?P<unit>month|year)", _month_or_year),
    (rf"(?P<month>{MONTH})(?: (?P<year>\d{{4}}))?", _named_month),
    (
        r"(?!\d\d?h$)(?:for )?(?:the |this )?(?:(?P<which>next|coming|last|past) )?"
        rf"(?:(?P<count>\d{{1,3}}(?:\.5)?|{'|'.join(_COUNTS)}) ?)?(?P<unit>minute|min|hour|hr|h|day|week|month)s?",
        _length,
    ),
    (r"(?:in )?(week \d\d?)", _numbered_week),
    (
        r"(?:from (?P<start>.+?) (?:for )?|for )(?P<length>(?:an?|half|[\d.]+) (?:min|hour|day|week|fort|month).*)",
        _lasting,
    ),
    (rf"{_BEFORE}(?:from |between )?(?P<first>{_CLOCK})(?: ?- ?|{_TO})(?P<last>{_CLOCK}){_AFTER}", _hours),
    (rf"(?:from |between )?(?P<first>.+?)(?: - |(?<!\d{{4}})(?<!-\d\d)-|{_TO})(?P<last>.+)", _range),
    (rf"{_BEFORE}(?P<side>after|from|before) (?P<clock>{_CLOCK})(?: onwards?)?{_AFTER}", _from_an_hour),
    (r"(by|before|until|'?till?|up to|through) (.+)", _until),
    (rf"{_BEFORE}(?:(?:in the|the|at|for|over|around|(?P<side>after|before)) )?{_PART}{_AFTER}", _part_of_day),
    (r"(?!.* hours?\b).+", _one_day),
    (rf"{_BEFORE}(?:at |around |my )?(?P<clock>{_CLOCK}){_AFTER}", _one_hour),
    (r".+", _any_time),
)
