"""Reads the days of an absence from a sentence about it, in five languages."""

from datetime import date, datetime
from typing import NamedTuple

from pulse.language.deeds import LanguageCode


class Absence(NamedTuple):
    """The first and the last day away. One of them may be unknown."""

    first: date | None
    last: date | None
    is_rough: bool = False
    """The words name no exact day, as in "until June"."""
