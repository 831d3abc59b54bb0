"""Times as the owner says them: "tomorrow at 9", "Monday morning", "in two hours"."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta

from canon.dates import parse_written_date
from pulse.judge.due import parse_day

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


def parse_when(phrase: str, now: datetime) -> date | datetime | None:
    """None unless the whole phrase is a time. `now` is in the owner's zone, and so is the result."""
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
        return parse_day(words, now.date()) or _written_out(phrase, now)
    hour = _time_of(clock, part["part"] if part else "")
    if hour is None:
        return None
    if rest:
        day = parse_day(rest, now.date())
        return datetime.combine(day, hour, now.tzinfo) if day else _written_out(phrase, now)
    return _next(hour, now, clock, today_only=bool(part and (part["this"] or part["part"] == "tonight")))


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
    if re.match(r"\d{4}\b", phrase):
        with suppress(ValueError):
            moment = parse_written_date(phrase)
            if isinstance(moment, datetime):
                return moment.astimezone(now.tzinfo) if moment.tzinfo else moment.replace(tzinfo=now.tzinfo)
            return moment
    return None
