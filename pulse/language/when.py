"""Reads a time: one that the owner gives, as in "tomorrow at 9", and the deadline in a sentence."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from enum import IntEnum
from itertools import zip_longest
from zoneinfo import ZoneInfo

from canon.dates import parse_written_date
from pulse.language.days import named_days
from pulse.language.sentences import Extent

_FLAGS = re.IGNORECASE | re.VERBOSE
_CONTEXT_CHARS = 60
_CLOCK = r"(?:\d\d?(?:[:.]\d\d)?\ ?[ap]\.?m\b|\d\d?[:h]\d\d\b|noon\b|midday\b|midnight\b|lunch(?:time)?\b)"
_DAY_END = r"(?:eod|cob|close\ of\ \w+|(?:the\ )?end\ of\ (?:the\ )?(?:day|play|business))"
_LEAD_IN = re.compile(
    rf"""(?: \b(?P<limit> (?:on\ or\ )?before | by | until | till? | (?:no|not)\ later\ than | ahead\ of
                | due(?:\ back)?(?:\ date)?(?:\ is|\ by|\ on|:)? | deadline(?:\ is|\ of|:)? )\ | \b(?P<purpose>for)\ )?
        (?: \b(?:at\ )?(?:{_CLOCK}|{_DAY_END})\ | \b(?:first\ thing|later|early|some\ ?time)\ )?
        (?: \b(?P<on>on|over|at|during)\ )? $""",
    _FLAGS,
)
_TAIL = re.compile(
    rf"""(?:\ (?:morning|afternoon|evening|eve|arvo|night|[ap]m|eod|cob|first\ thing|end\ of\ day)\b)?
        (?:,?\ (?:at\ |by\ |before\ |around\ )?{_CLOCK} | \ (?:at|by|before)\ \d\d?\b)?
        (?:\ (?:at\ the\ (?:very\ )?)?latest)?""",
    _FLAGS,
)
_BY_THE_CLOCK = re.compile(rf"\b(?:by|before|no\ later\ than)\ {_CLOCK}", _FLAGS)
_DESCRIBING = re.compile(
    r"""\b(?: from | of | since | last | past | dated | about | the | an? | our | my | your | his | her | their | that
            | every | each | not | to | than | after | was | were | happy | between
            | (?:from|of|about)\ (?:the|our|my|your)\ (?:\w+\ ){1,2}on
            | (?:sent|met|spoke|discussed|mentioned|issued|received|signed\ by\ \w+|got|gave|took|said|lent|left)
              \ (?:(?:you|me|it|about)\ )?(?:on)? )\ ?$""",
    _FLAGS,
)
_NEEDS_A_PREPOSITION = re.compile(r"sat|sun|mon|wed|cob|the\ weekend|\d\d?/\d\d?|the\ \d\d?\w\w", _FLAGS)
_ORDINAL = re.compile(r"(?<!the )\b\d\d?(?:st|nd|rd|th)$", re.IGNORECASE)
_BARE_ORDINAL = re.compile(r"the \d\d?\w\w", re.IGNORECASE)
_NOUN_FOLLOWS = re.compile(
    r"\ (?!(?:at|and|or|so|if|as|but|to|for|i|we|please|pls|because|latest|then|would|is|thanks?)\b)[a-z]", _FLAGS
)
_YEAR_FIRST = re.compile(r"\d{4}\b")
_LONGEST_PHRASE = 9
_HOURS = {
    "morning": 9,
    "noon": 12,
    "midday": 12,
    "lunch": 12,
    "lunchtime": 12,
    "afternoon": 14,
    "evening": 19,
    "night": 20,
}
_NUMERALS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_SPAN_COUNTS = {
    "half an": 0.5,
    "a": 1,
    "an": 1,
    "a couple of": 2,
    "a few": 3,
    "fifteen": 15,
    "twenty": 20,
    "thirty": 30,
}
_RESPELT = (
    (r"^(?:by(?! \d\d?$)|on|before|until|'?till?|to|for(?= \w+day| tomorrow)) ", ""),
    (r"\ban hour and a half\b", "90 min"),
    (r"\b(?:at )?half past (\d\d?)\b", r"at \1:30"),
    (r"\b(?:at )?(?:a )?quarter past (\d\d?)\b", r"at \1:15"),
    (r"\bmidnight\b", "23:59"),
    (r"^(?:eod|end of (?:the )?day) (?:on )?(?=\w)|(?<=\w),? (?:by )?(?:eod|end of (?:the )?day)$", ""),
    (r"(day|tomorrow|tmrw?|morning|afternoon|evening|night) (\d\d?)$", r"\1 at \2"),
    (r"^(\d\d?(?:st|nd|rd|th))$", r"the \1"),
)
_SPAN = re.compile(
    rf"(?:in |for )?(?P<count>\d{{1,4}}(?:\.5)?|{'|'.join(_SPAN_COUNTS)}) ?"
    r"(?:(?P<minutes>m|mins?|minutes?)|(?P<hours>h|hrs?|hours?)|(?P<days>d|days?)|(?P<weeks>w|weeks?))"
)
_SAID_CLOCK = re.compile(
    r"""(?<![\w:./-]) (?P<at>(?:at|around|by|@)\ ?)? (?P<hour>\d\d?) (?:[:.h](?P<minute>\d\d))?
        (?:\ ?(?P<half>[ap])\.?m\.? | (?P<sharp>h|\ o'?clock))? (?![\w:./-])""",
    re.VERBOSE,
)
_PART = re.compile(rf"\b(?:(?P<this>this )|in the |at |after )?(?P<part>{'|'.join(_HOURS)}|tonight)\b")


class _Force(IntEnum):
    """How surely a day is meant as the deadline."""

    PURPOSE = 1  # "a table for Friday"
    TIME = 2  # "on Friday"
    LIMIT = 3  # "by Friday"


@dataclass(frozen=True, slots=True)
class _Deadline:
    day: date | None
    force: _Force


def find_due(text: str, said_at: datetime) -> date | None:
    """The deadline that a sentence gives, counted from when it was said."""
    today = said_at.date()
    deadlines = [found for found in _deadlines(_plain(text), today) if not found.day or found.day >= today]
    return max(deadlines, key=lambda found: found.force).day if deadlines else None


def marked_due(text: str, marked: Extent, said_at: datetime) -> date | None:
    """The day in the words that are marked as a deadline. What stands around them may count from it, or be its date."""
    today, text = said_at.date(), re.sub(r"\s", " ", text).replace("’", "'")
    phrase = _plain(marked.of(text))
    days = [day for *place, day in named_days(text, today) if marked.overlaps(Extent(*place))]
    days = days or [day for *_, day in named_days(_ORDINAL.sub(r"the \g<0>", phrase), today)]
    days = days or [today] * bool(_BY_THE_CLOCK.search(phrase))
    # "EOD Friday" names today and Friday, and means Friday. Any other two days could mean either.
    meant = set(days) - {today} or set(days)
    day = meant.pop() if len(meant) == 1 else None
    return day if day and day >= today and not phrase.lower().startswith("after ") else None


def parse_day(phrase: str, today: date) -> date | None:
    """The day that a whole phrase names, or None unless all of it is a date."""
    phrase = re.sub(r"^(?:by|on|before|until) ", "", _plain(phrase).lower())
    for start, end, day in named_days(phrase, today):
        if (start, end) == (0, len(phrase)):
            return day
    return None


def _plain(text: str) -> str:
    return " ".join(text.replace("’", "'").split())


def _deadlines(text: str, today: date) -> Iterator[_Deadline]:
    days = named_days(text, today)
    for (start, end, day), following in zip_longest(days, days[1:]):
        if following and _is_hour_of(text, start, end, following[0]):
            continue
        if found := _as_deadline(text, start, end, day):
            yield found
    if not days:
        yield from (_Deadline(today, _Force.LIMIT) for _ in _BY_THE_CLOCK.finditer(text))


def _is_hour_of(text: str, start: int, end: int, next_start: int) -> bool:
    """In "EOD Friday" the first day is only an hour of the second."""
    return bool(re.fullmatch(_DAY_END, text[start:end], _FLAGS)) and text[end:next_start] in (" ", " on ")


def _as_deadline(text: str, start: int, end: int, day: date | None) -> _Deadline | None:
    window = max(0, start - _CONTEXT_CHARS)
    lead, tail = _LEAD_IN.search(text, window, start), _TAIL.match(text, end)
    assert lead and tail  # Both match the empty string.
    phrase = text[start:end]
    if _BARE_ORDINAL.fullmatch(phrase) and _NOUN_FOLLOWS.match(text, end):
        return None
    if text.startswith("'s", tail.end()):
        # "Friday's minutes" describes; "before Friday's meeting" is also a deadline.
        return _Deadline(day, _Force.LIMIT) if lead["limit"] else None
    if lead["limit"]:
        return _Deadline(day, _Force.LIMIT)
    if lead["purpose"]:
        return _Deadline(day, _Force.PURPOSE)
    if _DESCRIBING.search(text, window, start) or (_NEEDS_A_PREPOSITION.fullmatch(phrase) and not lead["on"]):
        return None
    return _Deadline(day, _Force.TIME)


def parse_when(phrase: str, now: datetime) -> date | datetime | None:
    """None unless the whole phrase is a time. `now` is in the owner's zone, and so is the result."""
    if written := _written_out(phrase, now):
        return written
    words = _respelt(phrase)
    if span := _SPAN.fullmatch(words):
        unit = span.lastgroup or ""
        length = timedelta(**{unit: _SPAN_COUNTS.get(span["count"]) or float(span["count"])})
        # Hours are counted on the clock that summer time does not move.
        return (
            now.date() + length if unit in ("days", "weeks") else (now.astimezone(UTC) + length).astimezone(now.tzinfo)
        )
    part = _PART.search(words)
    clock = next((one for one in _SAID_CLOCK.finditer(words) if any(one.group("at", "minute", "half", "sharp"))), None)
    rest = words
    for found in filter(None, (part, clock)):
        rest = rest.replace(found[0], " ", 1)
    rest = " ".join(rest.replace(",", " ").split())
    if not part and not clock:
        return parse_day(words, now.date())
    hour = _time_of(clock, part["part"] if part else "")
    if hour is None:
        return None
    if rest:
        day = parse_day(rest, now.date())
        return datetime.combine(day, hour, now.tzinfo) if day else None
    return _next(hour, now, clock, today_only=bool(part and (part["this"] or part["part"] == "tonight")))


def read_time(typed: str, now: datetime) -> date | datetime:
    """Read a time that was given to a command or a tool. Raises ValueError, which says how to write it."""
    if _YEAR_FIRST.match(typed):  # An offset that was typed is kept.
        with suppress(ValueError):
            return parse_written_date(typed)
    return parse_when(typed, now) or parse_written_date(typed)


def stored(moment: date | datetime) -> date | str:
    """Return a time as frontmatter has it. In the owner's zone, only the hour that comes twice needs its offset."""
    if not isinstance(moment, datetime):
        return moment
    is_local = isinstance(moment.tzinfo, ZoneInfo) and not moment.fold
    return (moment.replace(tzinfo=None) if is_local else moment).isoformat(timespec="minutes")


def parse_change(phrase: str, now: datetime, was: date | datetime) -> date | datetime | None:
    """A new time for something that has one. "By a week" counts from it, and "at 10" keeps its day."""
    words = _respelt(phrase)
    old = was if isinstance(was, datetime) else datetime.combine(was, time(), now.tzinfo)
    if old > now and re.match("by |for ", phrase, re.IGNORECASE) and _SPAN.fullmatch(words):
        later = parse_when(words, old)
        keeps_hour = isinstance(was, datetime) and not isinstance(later, datetime)
        return datetime.combine(later, old.timetz()) if later and keeps_hour else later
    if old.date() > now.date() and _SAID_CLOCK.fullmatch(words):
        return parse_when(f"{old.date()} {words}", now)
    return parse_when(phrase, now)


def split_when(text: str, now: datetime, *, after_a_target: bool = False) -> tuple[str, str]:
    """The text without the time that it begins or ends with, and that time's words."""
    words = text.split()
    for size in range(min(len(words), _LONGEST_PHRASE), 0, -1):
        ends = [(words[:-size], words[-size:]), (words[size:], words[:size])]
        for rest, phrase in ends[:1] if after_a_target else ends:
            # "Buy a week" of something is no time, though "in a week" is.
            bare_span = _SPAN.fullmatch(" ".join(phrase).lower()) and phrase[0].lower() not in ("in", "for")
            if (after_a_target or not (bare_span and rest)) and parse_when(" ".join(phrase), now):
                return _with_other_half(" ".join(rest).strip(" ,"), " ".join(phrase), now)
    return text, ""


def _respelt(phrase: str) -> str:
    words = " ".join(
        str(_NUMERALS.index(word) + 1) if word in _NUMERALS else word for word in phrase.lower().strip(" ,.").split()
    )
    for pattern, plain in _RESPELT:
        words = re.sub(pattern, plain, words)
    return words


def _with_other_half(text: str, when: str, now: datetime) -> tuple[str, str]:
    """As in "at 3pm to call Bo tomorrow"."""
    rest, more = split_when(text, now)
    both = f"{more} {when}"
    return (rest, both) if more and rest and isinstance(parse_when(both, now), datetime) else (text, when)


def _time_of(clock: re.Match[str] | None, part: str) -> time | None:
    usual = _HOURS.get(part.removeprefix("to"))
    if clock is None:
        return time(usual or 0)
    hour, minute = int(clock["hour"]), int(clock["minute"] or 0)
    if hour > (12 if clock["half"] else 23) or minute > 59:
        return None
    if clock["half"]:
        hour = hour % 12 + 12 * (clock["half"] == "p")
    elif hour < 12 and not clock["hour"].startswith("0") and (usual >= 12 if usual else hour <= 6):
        hour += 12  # "At 3" is never the middle of the night.
    return time(hour, minute)


def _next(hour: time, now: datetime, clock: re.Match[str] | None, today_only: bool) -> datetime:
    today = datetime.combine(now.date(), hour, now.tzinfo)
    if today > now or today_only:
        return today
    either_half = clock and not clock["half"] and not clock["hour"].startswith("0") and hour.hour < 12
    later = today + timedelta(hours=12)
    return later if either_half and later > now else today + timedelta(days=1)


def _written_out(phrase: str, now: datetime) -> date | datetime | None:
    if _YEAR_FIRST.match(phrase):
        with suppress(ValueError):
            moment = parse_written_date(phrase)
            if isinstance(moment, datetime):
                return moment.astimezone(now.tzinfo) if moment.tzinfo else moment.replace(tzinfo=now.tzinfo)
            return moment
    return None
