"""Reads a length of time, as in "90 min", "a fortnight" or "2 hours and 15 minutes"."""

import re
from datetime import UTC, date, datetime
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

from pulse.language.days import NUMERALS

_DAY = 24 * 60
_COUNTS: dict[str, float] = {"a couple of": 2, "a couple": 2, "couple of": 2, "a few": 3, "another": 1, "an": 1, "a": 1}
_COUNTS |= {"half an": 0.5, "half a": 0.5, "a half": 0.5, "half": 0.5, "a quarter of an": 0.25}
_COUNTS |= {"fifteen": 15, "twenty": 20, "thirty": 30} | {word: number for number, word in enumerate(NUMERALS, 1)}
_MINUTES = {"m|mins?|minutes?": 1, "h|hrs?|hours?": 60, "d|days?": _DAY, "w|wks?|weeks?": 7 * _DAY}
_MINUTES |= {"fortnights?": 14 * _DAY}
_MONTHS = {"months?": 1, "years?": 12}
_MOST_MONTHS = 1200
_PIECE = re.compile(
    rf"(?:another (?=\w+ ))?(?:(?P<digits>\d{{1,4}}(?:\.\d\d?)?) ?|(?P<word>{'|'.join(_COUNTS)}) )"
    rf"(?P<half>and a half )?(?:more )?(?P<unit>{'|'.join(_MINUTES | _MONTHS)})(?![a-z])"
    r"(?P<half_after> and a half(?! [a-z]))?(?:,? (?:and )?(?=\w))?"
)


class Length(NamedTuple):
    span: relativedelta
    is_exact: bool
    """Whether it leads to an hour, as "24 hours" does, and not only to a day."""

    def after(self, moment: datetime, sign: int = 1) -> date | datetime:
        if self.is_exact:
            return (moment.astimezone(UTC) + sign * self.span).astimezone(moment.tzinfo)  # Summer time leaves UTC be.
        return moment.date() + sign * self.span


def read_length(words: str) -> Length | None:
    """Return the length that all of some lower-case words name."""
    # Without a space, "9h30" is an hour of the day.
    words = re.sub(r"^(\d+ (?:h|hrs?|hours?) (?:and )?[0-5]\d)$", r"\1 minutes", words)
    minutes, months, position, is_exact = 0.0, 0.0, 0, False
    while position < len(words):
        if not (piece := _PIECE.match(words, position)):
            return None
        count = float(piece["digits"] or _COUNTS[piece["word"]]) + 0.5 * bool(piece["half"] or piece["half_after"])
        size = _size(piece["unit"], _MINUTES)
        minutes += count * size
        months += count * _size(piece["unit"], _MONTHS)
        is_exact = is_exact or 0 < size < _DAY or (size == _DAY and count % 1 > 0)
        position = piece.end()
    if not words or months > _MOST_MONTHS:
        return None
    days, minutes = divmod(minutes + months % 1 * 30 * _DAY, _DAY)
    return Length(relativedelta(months=int(months), days=int(days), minutes=round(minutes) * is_exact), is_exact)


def _size(unit: str, sizes: dict[str, int]) -> int:
    return next((size for pattern, size in sizes.items() if re.fullmatch(pattern, unit)), 0)
