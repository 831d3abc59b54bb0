"""Reads a time that the owner gives, as in "tomorrow at 9"."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from canon.dates import parse_written_date
from pulse.language.clock_times import CLOCK, day_and_hour
from pulse.language.days import NUMERALS, named_days
from pulse.language.lengths import read_length
from pulse.language.respelling import rewritten
from pulse.language.said_days import MONTH, day_named
from pulse.language.said_zones import split_zone

_LONGEST_PHRASE = 9
_MOST_CHARS = 200
_LATER = timedelta(hours=3)
_LAST_HOUR_FOR_LATER = 21
_DAY_END = r"(?:eod|cob|close of (?:business|play)|(?:the )?end of (?:the )?(?:work(?:ing)? ?)?day)"
_RESPELLINGS = (
    (r"[ -]ish\b", "ish"),
    (r"(?<![\d:.])(\d\d?)ish\b", r"\1 o'clock"),
    (r"(?<=\d)ish\b|(?<=[ap]m)ish\b|(?<=noon)ish\b|\bsome ?time\b| at the latest$| sharp\b", ""),
    (r"^ ?(?:due (?:back )?|(?:over|back|out|forward) (?=to ))", ""),
    (r"\b(?:straight|right|just) (?=after (?:lunch|work|dinner|breakfast))|(?<=today) only$", ""),
    (r"^ ?by the weekend$", "before the weekend"),
    (r"^(?:until|'?till?) the weekend$", "this saturday"),
    (r"^ ?(?:no|not) later than ", "by "),
    (r"^(?:before|after|until|'?till?) (\d\d?(?:[:.]\d\d)?(?: ?[ap]m)?)$", r"at \1"),
    (r"^ ?(?:by(?! \d\d?$)|on|until|'?till?|to|for(?! \d\d?h$| an? | \d+ ?[mhdwy](?!ar|ay))) ", ""),
    (r"\b(?:at )?half past (\d\d?)\b", r"at \1:30"),
    (r"\b(?:at )?(?:a )?quarter past (\d\d?)\b", r"at \1:15"),
    (r"\b(?:12(?::00)? ?(?:pm |o'clock )?)?(?:noon|midday)\b", "12:00pm"),
    (r"\b(?:12(?::00)? ?(?:am |o'clock )?)?midnight\b", "23:59"),
    (rf"^(?:at )?{_DAY_END} (?:on )?(?=\w)|(?<=\w),? (?:by |at )?(?<!the )(?<!by )(?<!at ){_DAY_END}$", ""),
    (r"(day|tomorrow|tmrw?|morning|afternoon|evening|night) (\d\d?)$", r"\1 at \2"),
    (r"^(\d\d?) (?=today|tonight|tomorrow|tmrw|this |in the |at night|(?:on )?\w{3,6}day$)", r"at \1 "),
    (r"^in (5|10|15|20|25|30|40|45)$", r"in \1 minutes"),
)
_FROM_NOW = re.compile(
    r"(?:(?:in|for|after|within) )?(?:the next |about |around )?(?P<length>.+?)(?:'? time| from now| later)?"
)
_AFTERNOON_HOUR = re.compile(r"\bat [1-6]:\d\d(?! ?[ap]\.?m)", re.IGNORECASE)
"""A year beside it does not put "at 4:30" in the night."""
_FROM_AN_HOUR = re.compile(r"(.+?) (before|after) (\d.*)")
_SHIFT = re.compile(
    r"(?:(?:(?:back )?by|for|back(?! to)) |(?=another |.* more |.* (?:later|earlier)$))"
    r"(.+?)(?: later| (?P<back>earlier))?"
)
_DAY_OR_HOUR = re.compile(r"\d\d?\.(?:0?[1-9]|1[0-2])|(?:mon|tues|wednes|thurs|fri|satur|sun)day \d\d?", re.IGNORECASE)
_MAY_BE_TITLE = re.compile(
    rf"due .*|(?:in|after) \d+|for (?!\w+day|tomorrow|an? |\d+ ?[a-z]).*|later|(?:in |to |on )?{MONTH}"
    r"|(?:(?:at|in the) )?(?:breakfast|dinner|supper|bedtime)(?: .*)?|lunch .*"
)
"""Times that are as likely the end or the start of an errand, as in "book a table for dinner" and "call June"."""


def parse_day(phrase: str, today: date) -> date | None:
    """Return the day that a phrase names, or None unless all of it is a date."""
    return day_named(re.sub(r"^(?:by|on|before|until) ", "", _plain(phrase)), today)


def parse_when(phrase: str, now: datetime) -> date | datetime | None:
    """Return the time that a phrase names, in the zone of `now`, or None unless all of it is a time."""
    if len(phrase) > _MOST_CHARS:
        return None
    rest, zone = split_zone(phrase)
    written = None if _AFTERNOON_HOUR.search(rest) else _written_out(rest)
    moment = written or _said(_respelt(rest), now.astimezone(zone) if zone else now, now.date())
    if not isinstance(moment, datetime):
        return None if zone else moment
    if not moment.tzinfo:
        moment = moment.replace(tzinfo=zone or now.tzinfo)
    return moment.astimezone(now.tzinfo)


def read_time(typed: str, now: datetime) -> date | datetime:
    """Read a time that was given to a command or a tool, and keep its offset. A ValueError says how to write one."""
    if _DAY_OR_HOUR.fullmatch(typed.strip()):
        raise ValueError(f"{typed!r} could name a day or an hour; write it as 2026-03-16, or as “Monday at 16”")
    moment = _written_out(typed) or parse_when(typed, now) or parse_written_date(typed)
    # A command may record or look up the recent past, which a reply would take for next year.
    gone = [day for *_, day in named_days(typed, now.date()) if day and day < now.date()]
    return moment.replace(year=gone[0].year) if gone else moment


def read_start(typed: str, now: datetime) -> date | datetime:
    """Read the start of a period that ends now, so that a bare length such as "7d" counts backwards."""
    if length := read_length(_plain(typed).removeprefix("for ")):
        return now.astimezone(UTC) - length.span
    return read_time(typed, now)


def parse_change(phrase: str, now: datetime, was: date | datetime) -> date | datetime | None:
    """Return a new time for something that has one. "By a week" counts from it, and "at 10" keeps its day."""
    old = was if isinstance(was, datetime) else datetime.combine(was, time(), now.tzinfo)
    shift = _SHIFT.fullmatch(_plain(phrase))
    if shift and (length := read_length(shift[1])) and (old > now or shift["back"]):
        if length.is_exact and not isinstance(was, datetime):
            return None  # A day has no hour to count from.
        moved = length.after(old, -1 if shift["back"] else 1)
        keeps_hour = isinstance(was, datetime) and not isinstance(moved, datetime)
        return datetime.combine(moved, old.timetz()) if keeps_hour else moved
    if old.date() > now.date() and _is_an_hour(phrase):
        hour = re.sub(r"^(?:(?:to|at|by|for|before|until|'?till?|around) )+", "", _plain(phrase))
        return parse_when(f"at {hour} on {old.date()}", now)
    return parse_when(phrase, now)


def split_when(text: str, now: datetime, *, after_a_target: bool = False) -> tuple[str, str]:
    """Split a text into the rest and the time that it ends with or, unless `after_a_target`, begins with."""
    words = text.split()
    for size in range(min(len(words), _LONGEST_PHRASE), 0, -1):
        splits = [(words[:-size], words[-size:])]
        if not after_a_target:
            splits.append((words[size:], words[:size]))
        for rest, phrase in splits:
            when = " ".join(phrase)
            # "Buy a week" of something is no time, though "in a week" is.
            is_bare_length = rest and not after_a_target and read_length(when.lower())
            if not (is_bare_length or _MAY_BE_TITLE.fullmatch(when.lower())) and parse_when(when, now):
                return _with_other_half(" ".join(rest).strip(" ,"), when, now)
    return text, ""


def stored_time(moment: date | datetime) -> date | str:
    """Return a time as frontmatter has it. In the owner's zone, only the hour that comes twice needs its offset."""
    if not isinstance(moment, datetime):
        return moment
    is_local = isinstance(moment.tzinfo, ZoneInfo) and not moment.fold
    return (moment.replace(tzinfo=None) if is_local else moment).isoformat(timespec="minutes")


def _plain(text: str) -> str:
    return " ".join(text.lower().replace("’", "'").strip(" ,.").split())


def _written_out(phrase: str) -> date | datetime | None:
    """Read a date with its year, and perhaps an hour with its minutes. Such a time is meant as it stands."""
    has_bare_hour = re.search(r"(?i)\b(?:at|around) \d\d?(?![\d:]| ?[ap]\.?m)", phrase)
    if not re.search(r"(?<!\d)\d{4}(?!\d)", phrase) or has_bare_hour:
        return None
    with suppress(ValueError):
        return parse_written_date(phrase)
    return None


def _respelt(phrase: str) -> str:
    typed = re.sub(r"(?<![a-z])([ap])\. ?m\b\.?", r"\1m", _plain(phrase)).split()
    words = " ".join(str(NUMERALS.index(word) + 1) if word in NUMERALS else word for word in typed)
    return " ".join(rewritten(words, _RESPELLINGS).split())


def _is_an_hour(phrase: str) -> bool:
    words = re.sub(r" (?:in the (?:morning|afternoon|evening)|at night)$", "", _respelt(split_zone(phrase)[0]))
    return bool(CLOCK.fullmatch(words))


def _said(words: str, now: datetime, today: date) -> date | datetime | None:
    if re.fullmatch(r"later(?: on)?(?: today)?|today later", words):
        return _later(now)
    if re.fullmatch(r"(?:at )?this time tomorrow|tomorrow (?:at )?this time", words):
        return now + timedelta(days=1)
    if (from_now := _FROM_NOW.fullmatch(words)) and (length := read_length(from_now["length"])):
        return length.after(now)
    if (counted := _FROM_AN_HOUR.fullmatch(words)) and (length := read_length(counted[1])) and length.is_exact:
        origin = day_and_hour(counted[3], now, today)
        return length.after(origin, 1 if counted[2] == "after" else -1) if isinstance(origin, datetime) else None
    return day_and_hour(words, now, today)


def _later(now: datetime) -> datetime | None:
    """Return a full hour some hours on. Late in the evening it is an hour on, if that is still today."""
    for later in ((now + _LATER).replace(minute=0), now + timedelta(hours=1)):
        if later.date() == now.date() and (later.hour <= _LAST_HOUR_FOR_LATER or later - now <= timedelta(hours=1)):
            return later.replace(second=0, microsecond=0)
    return None


def _with_other_half(text: str, when: str, now: datetime) -> tuple[str, str]:
    """Join a time that stands at both ends, as in "at 3pm to call Bo tomorrow"."""
    rest, more = split_when(text, now)
    both = f"{more} {when}"
    return (rest, both) if more and rest and isinstance(parse_when(both, now), datetime) else (text, when)
