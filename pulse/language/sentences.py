"""Splits a message into sentences, in any script."""

import re
from collections.abc import Iterator
from typing import NamedTuple

MAX_SENTENCE_CHARS = 400
"""Longer runs are split, so that a sentence always fits the encoder."""

_WRAPPED_LINE_CHARS = 48
_BULLET = re.compile(r"\s*(?:[-*•–]|\(?\d\d?[.)]|\(?[a-d]\))\s+")
_STOP = re.compile(r"(?<![.!?])[.!?]++[\"')”»]?(?=\s)|[。？！]++")
_ABBREVIATION = re.compile(r"(?<![\w'’])(?:[^\W\d]|[DMS]r[as]?|Ms|Mme|St|Nr|Prof|vs|approx|incl|ca)\Z")
_PIECE = re.compile(rf"\S.{{0,{MAX_SENTENCE_CHARS - 1}}}(?=\s|\Z)|\S{{1,{MAX_SENTENCE_CHARS}}}", re.DOTALL)


class Extent(NamedTuple):
    """A stretch of a text, by character."""

    start: int
    end: int

    def of(self, text: str) -> str:
        return text[self.start : self.end]

    def overlaps(self, other: "Extent") -> bool:
        return self.start < other.end and other.start < self.end


def split_sentences(text: str) -> list[Extent]:
    """Return where each sentence stands. A list item and a short line count as one."""
    return [
        Extent(piece.start(), piece.start() + len(piece[0].rstrip()))
        for block in _blocks(text)
        for start, end in _split_block(text, block)
        for piece in _PIECE.finditer(text, start, end)
    ]


def _blocks(text: str) -> Iterator[Extent]:
    """Yield the runs of lines that only a mail program's wrapping has broken."""
    start = end = 0
    previous = ""
    for line in text.splitlines(keepends=True):
        if len(previous.strip()) < _WRAPPED_LINE_CHARS or not line.strip() or _BULLET.match(line):
            yield Extent(start, end)
            start = end
        end += len(line)
        previous = line
    yield Extent(start, end)


def _split_block(text: str, block: Extent) -> Iterator[Extent]:
    start = block.start
    bullet = _BULLET.match(text, *block)
    for stop in _STOP.finditer(text, bullet.end() if bullet else start, block.end):
        if stop[0] != "." or not _ABBREVIATION.search(text, max(0, stop.start() - 8), stop.start()):
            yield Extent(start, stop.end())
            start = stop.end()
    yield Extent(start, block.end)
