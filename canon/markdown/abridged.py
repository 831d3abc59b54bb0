"""Folds away the Log entries that a reader has no use for, so that a long note costs little more than a short one.

Each run of such entries becomes one empty entry of the same date. Only entries that are exactly as Pulse writes them
are folded, so the rest of the note reads as it did.
"""

import re
from collections.abc import Iterable, Iterator
from datetime import date
from functools import lru_cache
from itertools import groupby

LONG_NOTE_CHARS = 8000
_FOLD = "\ufdd4"  # Unicode sets it aside for a program's own use.
_FOLDED = re.compile(rf"### [\d-]{{10}} — {_FOLD}(\d+)\r?\n\r?\n")
_HEADING = "\n### "
_PLAIN_ENTRY = re.compile(
    r"(\d{4}-\d\d-\d\d) — [^\r\n]*+\r?\n"
    r"(?:- \*\*(?:src|mentions|summary|facts-touched|fact-scores|asserted-by):\*\* [^\r\n]*+\r?\n)++\r?"
)
_OPENS_OR_CLOSES = re.compile(rf"%%|<!--|-->|\$\$|{_FOLD}")


class Abridged:
    """A note's `text` without most of its Log. A short note is left as it is."""

    def __init__(self, whole: str, keep: Iterable[str] = (), day: date = date.max) -> None:
        """Fold all entries but those that hold one of `keep`. A new entry of that `day` will find its right place."""
        self.text = whole
        self._folded: list[str] = []
        if len(whole) > LONG_NOTE_CHARS and _FOLD not in whole:
            self._fold(whole, keep, str(day))

    def restore(self, edited: str) -> str:
        """Put the folded entries back into an edited `text`."""
        return _FOLDED.sub(lambda fold: self._folded[int(fold[1])], edited) if self._folded else edited

    def _fold(self, whole: str, keep: Iterable[str], day: str) -> None:
        top, entries, plain_dates = _split(whole)
        dates = list(plain_dates)
        for index in _holding(whole, keep):
            dates[index] = None
        is_later = {dated: dated > day if dated else None for dated in set(dates)}
        pieces = [top]
        start = 0
        for side, run in groupby(map(is_later.get, dates)):
            end = start + len(list(run))
            if side is None:
                pieces += entries[start:end]
            else:
                newline = "\r" if entries[start].endswith("\r") else ""
                pieces.append(f"{dates[start]} — {_FOLD}{len(self._folded)}{newline}\n{newline}")
                self._folded.append(f"### {_HEADING.join(entries[start:end])}\n")
            start = end
        self.text = _HEADING.join(pieces)


@lru_cache(2)
def _split(whole: str) -> tuple[str, list[str], tuple[str | None, ...]]:
    """Return what precedes the entries, the entries, and the date of each that can be folded."""
    top, *entries = whole.split(_HEADING)
    return top, entries, (*map(_plain_date, entries[:-1]), None)  # What follows the last entry may belong to it.


@lru_cache(50_000)
def _plain_date(entry: str) -> str | None:
    """Return the date of an entry that has only Pulse's lines, and nothing that could reach into its neighbours."""
    plain = _PLAIN_ENTRY.fullmatch(entry)
    if not plain or _OPENS_OR_CLOSES.search(entry):
        return None
    try:
        return str(date.fromisoformat(plain[1]))
    except ValueError:
        return None


def _holding(whole: str, texts: Iterable[str]) -> Iterator[int]:
    """Yield the index of each entry that holds one of the texts."""
    for text in filter(None, texts):
        index, searched = -1, 0
        while (found := whole.find(text, searched)) >= 0:
            index += whole.count(_HEADING, searched, found)
            searched = found + len(text)
            if index >= 0:
                yield index
