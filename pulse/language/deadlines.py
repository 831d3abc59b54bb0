"""Reads the deadline in a sentence of a mail or a note."""

import re
from datetime import date, datetime
from enum import IntEnum
from itertools import zip_longest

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
