"""Reads a time: one that the owner gives, as in "tomorrow at 9", and the deadline in a sentence."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from enum import IntEnum
from itertools import zip_longest
from zoneinfo import ZoneInfo

from canon.dates import parse_written_date
from pulse.language.days import NUMERALS, named_days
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
_NIGHT_ENDS = 6
_LONGEST_PHRASE = 9
_HOURS = {"morning": 9, "afternoon": 14, "evening": 19, "night": 20}
_HOURS |= dict.fromkeys(("noon", "midday", "lunch", "lunchtime"), 12)
_SPAN_COUNTS = {"half an": 0.5, "a": 1, "an": 1, "a couple of": 2, "a few": 3}
_SPAN_COUNTS |= {"fifteen": 15, "twenty": 20, "thirty": 30}
_RESPELLINGS = (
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
_DAY_OR_HOUR = re.compile(r"\d\d?\.(?:0?[1-9]|1[0-2])|(?:mon|tues|wednes|thurs|fri|satur|sun)day \d\d?", re.IGNORECASE)
_PART = re.compile(rf"\b(?:(?P<this>this )|in the |at |after )?(?P<part>{'|'.join(_HOURS)}|tonight)\b")


class _Force(IntEnum):
    """How surely a day is meant as the deadline."""

    NONE = 0  # "the minutes of Friday"
    PURPOSE = 1  # "a table for Friday"
    TIME = 2  # "on Friday"
    LIMIT = 3  # "by Friday"


def find_due(text: str, said_at: datetime) -> date | None:
    """Return the deadline that a sentence gives, counted from when it was said."""
    today = said_at.date()
    text = _plain(text)
    days = named_days(text, today)
    if not days and _BY_THE_CLOCK.search(text):
        return today
    due, strongest = None, _Force.NONE
    for (start, end, day), following in zip_longest(days, days[1:]):
        # In "EOD Friday" the first day is only an hour of the second.
        if following and re.fullmatch(_DAY_END, text[start:end], _FLAGS) and text[end : following[0]] in (" ", " on "):
            continue
        force = _force(text, start, end)
        if force > strongest and (not day or day >= today):
            due, strongest = day, force
    return due


def marked_due(text: str, marked: Extent, said_at: datetime) -> date | None:
    """Return the day in the words that are marked as a deadline. The words around them may shift it, or date it."""
    today = said_at.date()
    phrase = _plain(marked.of(text))
    text = re.sub(r"\s", " ", text).replace("’", "'")
    days = {day for start, end, day in named_days(text, today) if marked.overlaps(Extent(start, end))}
    days = days or {day for *_, day in named_days(_ORDINAL.sub(r"the \g<0>", phrase), today)}
    if not days and _BY_THE_CLOCK.search(phrase):
        days = {today}
    # "EOD Friday" names today and Friday, and means Friday. Any other two days could mean either.
    meant = days - {today} or days
    if len(meant) != 1 or phrase.lower().startswith("after "):
        return None
    day = meant.pop()
    return day if day and day >= today else None


def parse_day(phrase: str, today: date) -> date | None:
    """Return the day that a phrase names, or None unless all of it is a date."""
    phrase = re.sub(r"^(?:by|on|before|until) ", "", _plain(phrase).lower())
    return next((day for start, end, day in named_days(phrase, today) if (start, end) == (0, len(phrase))), None)


def parse_when(phrase: str, now: datetime) -> date | datetime | None:
    """Return the time that a phrase names, in the zone of `now`, or None unless all of it is a time."""
    written = _written_out(phrase)
    if isinstance(written, datetime):
        return written.astimezone(now.tzinfo) if written.tzinfo else written.replace(tzinfo=now.tzinfo)
    if written:
        return written
    words = _respelt(phrase)
    if span := _SPAN.fullmatch(words):
        if span["days"] or span["weeks"]:
            return now.date() + _length(span)
        return (now.astimezone(UTC) + _length(span)).astimezone(now.tzinfo)  # Summer time does not move UTC.
    return _day_and_hour(words, now)


def read_time(typed: str, now: datetime) -> date | datetime:
    """Read a time that was given to a command or a tool, and keep its offset. A ValueError says how to write one."""
    if _DAY_OR_HOUR.fullmatch(typed.strip()):
        raise ValueError(f"{typed!r} could name a day or an hour; write it as 2026-03-16, or as “Monday at 16”")
    return _written_out(typed) or parse_when(typed, now) or parse_written_date(typed)


def read_start(typed: str, now: datetime) -> date | datetime:
    """Read the start of a period that ends now, so that a bare length such as "7d" counts backwards."""
    span = _SPAN.fullmatch(typed.strip().lower())
    if span and not span[0].startswith("in "):
        return now.astimezone(UTC) - _length(span)
    return read_time(typed, now)


def parse_change(phrase: str, now: datetime, was: date | datetime) -> date | datetime | None:
    """Return a new time for something that has one. "By a week" counts from it, and "at 10" keeps its day."""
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
    """Split a text into the rest and the time that it ends with or, unless `after_a_target`, begins with."""
    words = text.split()
    for size in range(min(len(words), _LONGEST_PHRASE), 0, -1):
        splits = [(words[:-size], words[-size:])]
        if not after_a_target:
            splits.append((words[size:], words[:size]))
        for rest, phrase in splits:
            # "Buy a week" of something is no time, though "in a week" is.
            is_bare_span = _SPAN.fullmatch(" ".join(phrase).lower()) and phrase[0].lower() not in ("in", "for")
            if (after_a_target or not (is_bare_span and rest)) and parse_when(" ".join(phrase), now):
                return _with_other_half(" ".join(rest).strip(" ,"), " ".join(phrase), now)
    return text, ""


def stored_time(moment: date | datetime) -> date | str:
    """Return a time as frontmatter has it. In the owner's zone, only the hour that comes twice needs its offset."""
    if not isinstance(moment, datetime):
        return moment
    is_local = isinstance(moment.tzinfo, ZoneInfo) and not moment.fold
    return (moment.replace(tzinfo=None) if is_local else moment).isoformat(timespec="minutes")


def _plain(text: str) -> str:
    return " ".join(text.replace("’", "'").split())


def _force(text: str, start: int, end: int) -> _Force:
    window = max(0, start - _CONTEXT_CHARS)
    lead, tail = _LEAD_IN.search(text, window, start), _TAIL.match(text, end)
    assert lead and tail  # Both match the empty string.
    phrase = text[start:end]
    if _BARE_ORDINAL.fullmatch(phrase) and _NOUN_FOLLOWS.match(text, end):
        return _Force.NONE
    if lead["limit"]:
        return _Force.LIMIT
    if text.startswith("'s", tail.end()):  # "Friday's minutes" describes, unlike "before Friday's meeting".
        return _Force.NONE
    if lead["purpose"]:
        return _Force.PURPOSE
    if _DESCRIBING.search(text, window, start) or (_NEEDS_A_PREPOSITION.fullmatch(phrase) and not lead["on"]):
        return _Force.NONE
    return _Force.TIME


def _written_out(phrase: str) -> date | datetime | None:
    """Read a date with its year, and perhaps an hour with its minutes. Such a time is meant as it stands."""
    if not re.search(r"(?<!\d)\d{4}(?!\d)", phrase) or re.search(r"(?i)\b(?:at|around) \d\d?$", phrase):
        return None
    with suppress(ValueError):
        return parse_written_date(phrase)
    return None


def _respelt(phrase: str) -> str:
    typed = phrase.lower().strip(" ,.").split()
    words = " ".join(str(NUMERALS.index(word) + 1) if word in NUMERALS else word for word in typed)
    for pattern, plain in _RESPELLINGS:
        words = re.sub(pattern, plain, words)
    return words


def _with_other_half(text: str, when: str, now: datetime) -> tuple[str, str]:
    """Join a time that stands at both ends, as in "at 3pm to call Bo tomorrow"."""
    rest, more = split_when(text, now)
    both = f"{more} {when}"
    return (rest, both) if more and rest and isinstance(parse_when(both, now), datetime) else (text, when)


def _length(span: re.Match[str]) -> timedelta:
    return timedelta(**{span.lastgroup or "": _SPAN_COUNTS.get(span["count"]) or float(span["count"])})


def _day_and_hour(words: str, now: datetime) -> date | datetime | None:
    """Read a day, an hour or both. An hour alone is the next one, unless it is "tonight" or "this morning"."""
    part = _PART.search(words)
    clocks = (match for match in _SAID_CLOCK.finditer(words) if any(match.group("at", "minute", "half", "sharp")))
    clock = next(clocks, None)
    if not part and not clock:
        return parse_day(words, now.date())
    hour = _hour(clock, part["part"] if part else "")
    if hour is None:
        return None
    is_past_midnight = bool(part and part["part"].endswith("night") and hour.hour < _NIGHT_ENDS)
    past_midnight = timedelta(days=1 if is_past_midnight else 0)
    for found in filter(None, (part, clock)):
        words = words.replace(found[0], " ", 1)
    if rest := words.replace(",", " ").strip():
        day = parse_day(rest, now.date())
        return datetime.combine(day + past_midnight, hour, now.tzinfo) if day else None
    today = datetime.combine(now.date(), hour, now.tzinfo)
    if today > now or (part and (part["this"] or part["part"] == "tonight") and not is_past_midnight):
        return today
    later = today + timedelta(hours=12)
    is_later_today = clock and not part and _could_be_pm(clock, hour.hour) and later > now
    return later if is_later_today else today + timedelta(days=1)


def _hour(clock: re.Match[str] | None, part_of_day: str) -> time | None:
    usual = _HOURS.get(part_of_day.removeprefix("to"))
    if clock is None:
        return time(usual or 0)
    hour, minute = int(clock["hour"]), int(clock["minute"] or 0)
    if hour > (12 if clock["half"] else 23) or minute > 59:
        return None
    if part_of_day.endswith("night") and clock["half"] != "p" and hour <= 12 and hour % 12 < _NIGHT_ENDS:
        return time(hour % 12, minute)
    if clock["half"]:
        hour %= 12
    seems_pm = usual >= 12 if usual else hour <= 6  # "At 3" is never the middle of the night.
    if clock["half"] == "p" or (seems_pm and _could_be_pm(clock, hour)):
        hour += 12
    return time(hour, minute)


def _could_be_pm(clock: re.Match[str], hour: int) -> bool:
    return hour < 12 and not clock["half"] and not clock["hour"].startswith("0")
