"""Finds the time zone in a time, as in "3pm ET", "9am New York time" or "15h heure de Paris"."""

import re
from collections.abc import Iterator
from zoneinfo import ZoneInfo

_ABBREVIATION = re.compile(
    r"(?<![^\W\d])(?:(?:utc|gmt)(?: ?[+-] ?\d\d?(?::?\d\d)?)?|[ecmp][sd]t|[cmp]t|bst|[ce]es?t|mes?z|[jk]st|sgt|hkt|aedt"
    r"|nz[sd]t|(?:eastern|pacific|central|mountain)(?! \w+ time))(?: (?:standard |daylight )?time)?(?!\w)",
    re.IGNORECASE,
)
_EASTERN = re.compile(r"(?<=[ap]m) et\b|(?<=\d) et$|(?-i:(?<=[\da-z.]) ET\b)", re.IGNORECASE)
"""Elsewhere "et" is French."""
_AFTER_PLACE = re.compile(r" (?:time|tijd|zeit)\b", re.IGNORECASE)
_BEFORE_PLACE = re.compile(r"\b(?:heure|hora) (?!de la\b)(?=d[eu'’]|\w{5})", re.IGNORECASE)
_OWN = re.compile(r",? \b(?:my|local|our) time\b", re.IGNORECASE)
_MOST_WORDS = 4


def split_zone(phrase: str) -> tuple[str, ZoneInfo | None]:
    """Return a phrase without the words that name a zone, and that zone. A bare place is where, and not when."""
    phrase = " ".join(_OWN.sub("", phrase).split())
    for start, end in _candidates(phrase):
        from pulse.language.places import zone_of  # Few times name a zone, and it is slow to load.

        if zone := zone_of(phrase[start:end].replace(",", "")):
            return " ".join(f"{phrase[:start].rstrip('(, ')} {phrase[end:].lstrip(')')}".split()), zone
    return phrase, None


def _candidates(phrase: str) -> Iterator[tuple[int, int]]:
    """Yield where a zone's name may start and end, the longest first."""
    words = list(re.finditer(r"[^\s(),]+", phrase))
    for mark in _AFTER_PLACE.finditer(phrase):
        starts = [word.start() for word in words if word.end() <= mark.start()]
        yield from ((start, mark.end()) for start in starts[-_MOST_WORDS:])
    for mark in _BEFORE_PLACE.finditer(phrase):
        ends = [word.end() for word in words if word.start() >= mark.end()]
        yield from ((mark.start(), end) for end in reversed(ends[:_MOST_WORDS]))
    for pattern in (_ABBREVIATION, _EASTERN):
        yield from (found.span() for found in pattern.finditer(phrase))
