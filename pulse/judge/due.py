"""Deadlines: which of the days that a sentence names is the one by which something must be done."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime
from enum import IntEnum
from itertools import zip_longest

from pulse.judge.days import named_days
from pulse.judge.sentences import Extent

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
