"""Writes one text as pieces of another, so that a small change to a long note takes little room in its history."""

import json
from collections.abc import Callable
from itertools import accumulate

_Piece = str | list[int]
"""Literal text, or the start and end of a stretch of the other text."""
_SHORTEST_COPY = 24


def delta(text: str, base: str) -> bytes:
    """Return what `patched` needs to make `text` from `base`. It is plain JSON, in which `forget` can be checked."""
    shorter = min(len(text), len(base))
    head = _shared(shorter, lambda start, end: text[start:end] == base[start:end])
    tail = _shared(shorter - head, lambda start, end: _from_end(text, start, end) == _from_end(base, start, end))
    middle = _line_pieces(text[head : len(text) - tail], base[head : len(base) - tail], head)
    pieces = [[0, head], *middle, [len(base) - tail, len(base)]]
    return json.dumps(pieces, ensure_ascii=False, separators=(",", ":")).encode()


def patched(base: str, change: bytes) -> str:
    return "".join(piece if isinstance(piece, str) else base[piece[0] : piece[1]] for piece in json.loads(change))


def _shared(limit: int, agree: Callable[[int, int], bool]) -> int:
    """Return how far two texts agree, by halving: comparing slices is far quicker than a loop over characters."""
    low, high = 0, limit
    while low < high:
        middle = (low + high + 1) // 2
        if agree(low, middle):
            low = middle
        else:
            high = middle - 1
    return low


def _from_end(text: str, start: int, end: int) -> str:
    return text[len(text) - end : len(text) - start]


def _line_pieces(text: str, base: str, offset: int) -> list[_Piece]:
    """Copy each run of lines that the base has too. Unlike `difflib`, this takes linear time."""
    base_lines = base.splitlines(keepends=True)
    starts: dict[str, int] = {}
    for line, start in zip(base_lines, accumulate(map(len, base_lines), initial=offset), strict=False):
        starts.setdefault(line, start)
    pieces: list[_Piece] = []
    for line in text.splitlines(keepends=True):
        last = pieces[-1] if pieces else None
        if isinstance(last, list) and base.startswith(line, last[1] - offset):
            last[1] += len(line)
        elif len(line) >= _SHORTEST_COPY and line in starts:
            pieces.append([starts[line], starts[line] + len(line)])
        else:
            pieces.append(line)
    return pieces
