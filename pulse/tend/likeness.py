"""Finds the notes that are nearest in meaning to a note or a text."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from canon.store import Canon
from pulse.judge.embedded.encoder import Floats
from pulse.judge.embedded.topics import DIMENSIONS, is_readable
from pulse.meaning import vectors
from pulse.tend import thresholds
from pulse.tend.memos import Memos
from pulse.tend.note import VaultNote
from pulse.tend.topics import packed, unpacked, vector_of

_NEIGHBOURS = 6
_BLOCK_ROWS = 256


class Alike(NamedTuple):
    note: VaultNote
    likeness: float


class Likeness:
    """The vectors are read only if something must be compared, and a model is loaded only for words that are new."""

    def __init__(self, canon: Canon, memos: Memos, notes: Sequence[VaultNote]) -> None:
        self._canon = canon
        self._memos = memos
        self.notes = notes

    @cached_property
    def neighbours(self) -> dict[str, list[Alike]]:
        """By path, the related notes with the most alike first.

        A note keeps its list until it or one of them changes. So a newer note may not be on it, and has it on its own.
        """
        by_stamp = {_stamp(note): note for note in self.notes}
        lists = {note: self._memos.last(note.record.number, "neighbours") for note in self.notes}
        stale = [
            row
            for row, (note, kept) in enumerate(lists.items())
            if not kept or kept[0] != _stamp(note) or not kept[1].keys() <= by_stamp.keys()
        ]
        for row, found in self._search(stale):
            note = self.notes[row]
            lists[note] = _stamp(note), {_stamp(other): likeness for other, likeness in found}
            self._memos.put(note.record.number, "neighbours", "", lists[note])
        return {
            note.path: [Alike(by_stamp[stamp], likeness) for stamp, likeness in found.items()]
            for note, (_, found) in lists.items()
        }

    def nearest(self, vector: Floats, most: int = _NEIGHBOURS, least: float = thresholds.RELATED) -> list[Alike]:
        """Return the notes that are most like a vector, the nearest first."""
        return self._best(self._matrix @ vector, most, least)

    def vectors(self, notes: Sequence[VaultNote]) -> Floats:
        return self._matrix[[self._rows[note] for note in notes]]

    def _search(self, rows: list[int]) -> Iterator[tuple[int, list[Alike]]]:
        for start in range(0, len(rows), _BLOCK_ROWS):
            block = rows[start : start + _BLOCK_ROWS]
            for row, scores in zip(block, self._matrix[block] @ self._matrix.T, strict=True):
                scores[row] = -1
                yield row, self._best(scores, _NEIGHBOURS, thresholds.RELATED)

    def _best(self, scores: Floats, most: int, least: float) -> list[Alike]:
        rows = np.flatnonzero(scores >= least)
        if len(rows) > most:
            rows = rows[np.argpartition(-scores[rows], most)[:most]]
        found = (Alike(self.notes[row], round(float(scores[row]), 3)) for row in rows.tolist())
        return sorted(found, key=lambda alike: (-alike.likeness, alike.note.path))

    @cached_property
    def _rows(self) -> dict[VaultNote, int]:
        return {note: row for row, note in enumerate(self.notes)}

    @cached_property
    def _matrix(self) -> Floats:
        matrix = np.zeros((len(self.notes), DIMENSIONS), np.float32)
        readable = []
        for row, note in enumerate(self.notes):
            if by_words := note.recall(_vector_by_words):
                matrix[row] = unpacked(by_words)
            else:
                readable.append(row)
        matrix[readable] = vectors.of_records(self._canon, [self.notes[row].record for row in readable])
        return matrix


def _stamp(note: VaultNote) -> str:
    return f"{note.record.number} {note.gist[:6]}"


def _vector_by_words(note: VaultNote) -> str | None:
    text = f"{note.record.title}: {note.words}"
    return None if is_readable(text) else packed(vector_of(text))
