"""Reads the days of an absence from a sentence about it, in five languages. In doubt it gives none."""

from contextlib import suppress
from datetime import date, datetime
from typing import NamedTuple

from pulse.language.deeds import LanguageCode

_MOST_CHARS = 600


class Absence(NamedTuple):
    """The first and the last day away. One of them may be unknown."""

    first: date | None
    last: date | None
    is_rough: bool = False
    """The words name no exact day, as in "until June"."""


def days_away(words: str, language: LanguageCode, said_at: datetime) -> Absence | None:
    """Return the days of the absence that some words are known to tell of. `language` may be a wrong guess."""
    # Whoever only needs `Absence` does not pay for five wordbooks.
    from pulse.language.absences.gloss import gloss, likeliest_language
    from pulse.language.absences.reading import read_days

    if len(words) > _MOST_CHARS:
        return None
    with suppress(ValueError, OverflowError):  # A day that no calendar has.
        days = read_days(gloss(words, likeliest_language(words, language), said_at), said_at.date())
        return Absence(*days) if days else None
    return None
