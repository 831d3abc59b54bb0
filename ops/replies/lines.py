"""Reads the labelled replies in `lines/`, whose marks LABELS.md describes."""

import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from pulse.replies.reading.tagger import DEEDS, INTENTS, ROLES

FOLDER = Path(__file__).with_name("lines")
MARK = re.compile(r"\[(?P<mark>[twxedas]) (?P<words>[^\[\]]+)\]")
NAME = re.compile(r"<([^<>]+)>")
_ROLE_OF = dict(zip("twxedas", ROLES[1:], strict=True))
_HELD_OUT = 15


class Part(NamedTuple):
    """A clause, with its marks."""

    intent: str
    deed: str
    marked: str


class Line(NamedTuple):
    language: str
    parts: tuple[Part, ...]

    @property
    def text(self) -> str:
        return "".join(letter.char for letter in letters(self))

    @property
    def is_held_out(self) -> bool:
        return zlib.crc32(self.text.lower().encode()) % _HELD_OUT == 0


class Letter(NamedTuple):
    char: str
    clause: int
    role: str
    slot: int
    """Tells two slots apart that touch."""
    is_name: bool


def written_lines() -> list[Line]:
    lines = []
    for path in sorted(FOLDER.glob("*.txt")):
        for row in filter(None, path.read_text(encoding="utf-8").splitlines()):
            lines.append(Line(path.name[:2], tuple(_part(clause, path) for clause in row.split(" | "))))
    return list(dict.fromkeys(lines))


def letters(line: Line) -> Iterator[Letter]:
    """Yield what the owner typed, each character with its labels."""
    slot = 0
    for clause, part in enumerate(line.parts):
        role, is_name = "", False
        for piece in re.findall(r"\[\w |.", " " * bool(clause) + part.marked, re.DOTALL):
            if piece[0] in "[]":
                role, slot = _ROLE_OF.get(piece[1:2], ""), slot + 1
            elif piece in "<>":
                is_name = piece == "<"
            else:
                yield Letter(piece, clause, role, slot, is_name)


def slots_of(part: Part) -> list[tuple[str, str]]:
    return [(_ROLE_OF[found["mark"]], NAME.sub(r"\1", found["words"])) for found in MARK.finditer(part.marked)]


def _part(clause: str, path: Path) -> Part:
    label, _, marked = clause.partition(": ")
    intent, _, deed = label.partition(".")
    if intent not in INTENTS or deed not in ("", *DEEDS) or not marked.strip():
        raise ValueError(f"{path.name} has a clause that LABELS.md does not allow: {clause}")
    return Part(intent, deed, marked.strip())
