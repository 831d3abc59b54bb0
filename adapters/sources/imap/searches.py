"""The criteria by which an IMAP server is searched."""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta

_TERMS_PER_SEARCH = 48
_ATOM = re.compile(r"[\w.@+=$/!#&'~^|-]{1,120}", re.ASCII)
_DISTINCTIVE_CHARS = 16

_DAY = timedelta(days=1)
"""A server searches by the day, in a zone of its own choice, so each search reaches this much further."""

Term = tuple[str, ...]
"""One criterion, such as a header and the Message-ID to look for in it."""


def day_before(moment: datetime) -> datetime:
    return max(moment - _DAY, datetime(1970, 1, 2, tzinfo=UTC))  # Servers refuse a day before 1970.


def day_after(moment: datetime) -> datetime:
    """Return a day for BEFORE, which leaves out the day that it names."""
    return moment + 2 * _DAY


def alternatives(terms: Sequence[Term]) -> Iterator[list[str]]:
    """Yield the criteria of as many searches as it takes to find whatever meets one of the terms."""
    for start in range(0, len(terms), _TERMS_PER_SEARCH):
        yield _any_of(terms[start : start + _TERMS_PER_SEARCH])


def header_terms(name: str, *headers: str) -> list[Term]:
    """Look for a Message-ID. Strangers write them, so only a stretch that cannot be taken for a command is sent."""
    longest: str = max(_ATOM.findall(name), key=len, default="")
    if longest == name:
        return [("HEADER", header, f"<{name}>") for header in headers]
    return [("HEADER", header, longest) for header in headers] if len(longest) >= _DISTINCTIVE_CHARS else []


def _any_of(terms: Sequence[Term]) -> list[str]:
    """Join terms by IMAP's OR, which takes two operands. Halving keeps the nesting shallow, which servers limit."""
    if len(terms) == 1:
        return list(terms[0])
    middle = len(terms) // 2
    return ["OR", *_any_of(terms[:middle]), *_any_of(terms[middle:])]
