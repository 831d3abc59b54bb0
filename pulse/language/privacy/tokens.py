"""Cuts a text at its spaces, and tells each piece from the punctuation around it."""

import re
from itertools import takewhile
from typing import NamedTuple
from unicodedata import normalize

from canon.text import WORD, fold

_LOOK_ALIKES = str.maketrans(
    dict.fromkeys("\t\r\xa0\u2007\u2009\u202f\u200b\u200e\u200f\u2060\u202a\u202c\u202d\ufeff", " ")
    | dict.fromkeys("‐‑‒−", "-")
    | {"’": "'", "：": ":"}
)
# "password:x" and "PASSWORD=x" are two pieces, and "10:30" is one.
_PIECE = re.compile(r"(?<!\S)[^\s:=]{1,40}+(?<!\d)[:=]++(?!//)|\S+")
_WRAP = re.compile(r"\n(?<=[^\n]{48}\n)(?=[a-zà-ÿ]|\d\d)")
_SENTENCE_END = re.compile(r"[.!?;]\S*\s|\n")
_CLAUSE_END = re.compile(r"[.!?;,:()\n—–]| - ")
_OPENING = "\"'“„‘«‹([{<*`¿¡"
_CLOSING = "\"'”“‘»›)]}>*`.,;:=!?…"


class Token(NamedTuple):
    start: int
    end: int
    """Without the punctuation around it."""
    word: str
    key: str
    """The word without case or accents."""
    before: str
    after: str
    """What stands between it and the token before or after."""

    @property
    def begins_sentence(self) -> bool:
        return bool(_SENTENCE_END.search(self.before))

    @property
    def ends_sentence(self) -> bool:
        return bool(_SENTENCE_END.search(self.after))

    @property
    def begins_clause(self) -> bool:
        return bool(_CLAUSE_END.search(self.before))


class Tokens(list[Token]):
    """A text's tokens, with lookups that may run past either end."""

    def key(self, index: int) -> str:
        return self[index].key if 0 <= index < len(self) else ""

    def keys(self, start: int, end: int) -> set[str]:
        return {token.key for token in self[max(start, 0) : end]}

    def clause(self, start: int, most: int) -> list[Token]:
        """Return the words from here to the next punctuation."""
        following = takewhile(lambda token: not token.begins_clause, self[start + 1 : start + most])
        return [*self[start : start + 1], *following]


def plain_signs(text: str) -> str:
    """Return a text of the same length, with one kind of space, hyphen and apostrophe, and no wrapped lines."""
    return _WRAP.sub(" ", text.translate(_LOOK_ALIKES))


def tokenize(text: str) -> Tokens:
    """Return a text's words. A piece that is all punctuation counts as what stands between two."""
    places = []
    for piece in _PIECE.finditer(text):
        opened = piece[0].lstrip(_OPENING)
        word = opened.rstrip(_CLOSING)
        if WORD.search(word):
            start = piece.end() - len(opened)
            places.append((start, start + len(word)))
    ends = [0, *(end for _, end in places)]
    gaps = [text[end:start] for end, start in zip(ends, [*(start for start, _ in places), len(text)], strict=True)]
    return Tokens(
        Token(start, end, normalize("NFC", text[start:end]), fold(text[start:end]), gaps[index], gaps[index + 1])
        for index, (start, end) in enumerate(places)
    )
