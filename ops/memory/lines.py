"""Reads the labelled sentences: those that were written for the head, and those of real mail."""

import random
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from ops.judge.enron import inboxes
from pulse.judge.embedded.memory import Meaning, as_read
from pulse.language.sentences import Extent

FOLDER = Path(__file__).parent
_HELD_OUT = 25
"""One in this many."""
_LABEL = re.compile(r"([a-z]+)([-+?@=]*)")
_BRACKETS = re.compile(r"\[(.+)\]")


@dataclass(frozen=True)
class Line:
    text: str
    label: Meaning
    signs: str
    clause: Extent | None
    language: str
    is_real: bool
    is_held_out: bool

    @property
    def meaning(self) -> Meaning:
        """What is said of someone else is no fact about the writer."""
        return Meaning.NONE if "@" in self.signs else self.label

    @property
    def has_topic(self) -> bool:
        return "@" in self.signs or Meaning.NONE < self.label < Meaning.YES


def written_lines() -> Iterator[Line]:
    for path in sorted((FOLDER / "sentences").glob("*.txt")):
        for number, row in enumerate(filter(str.strip, path.read_text(encoding="utf-8").splitlines())):
            label, marked = row.split("\t", 1)
            meaning, signs = _label(label)
            text, clause = as_read(marked), None
            if Meaning.NONE < meaning < Meaning.YES and (found := _BRACKETS.search(text)):
                text = text[: found.start()] + found[1] + text[found.end() :]
                clause = Extent(found.start(), found.end() - 2)
            yield Line(text, meaning, signs, clause, path.stem.split("-")[-2], False, number % _HELD_OUT == 0)


def real_lines(data: Path) -> Iterator[Line]:
    """A row has a mail's id, where the sentence stands in its body, a label, and where the clause stands in that."""
    bodies = {letter.id: letter.body for letter in inboxes(data / "mailboxes")}
    for number, row in enumerate((FOLDER / "real.tsv").read_text(encoding="utf-8").splitlines()):
        mail, start, end, label, *places = row.split("\t")
        clause = Extent(*map(int, places)) if places else None
        text = as_read(bodies[mail][int(start) : int(end)])
        yield Line(text, *_label(label), clause, "en", True, number % _HELD_OUT == 0)


def retyped(line: Line, chance: random.Random) -> Line:
    """Return a line as someone else might type it, so that neither letter case nor a full stop decides."""
    text = chance.choice([line.text.lower(), line.text.lower(), line.text[:1].upper() + line.text[1:], line.text])
    if chance.random() < (0.3 if line.meaning is Meaning.CHEER else 0.02):
        text = text.upper()
    if len(text) != len(line.text):
        return line
    if text.endswith("."):
        text = text[:-1] + chance.choice(["", "", "!", "."])
    elif text[-1:].isalnum():
        text += chance.choice([".", ".", ""])
    return replace(line, text=text)


def _label(label: str) -> tuple[Meaning, str]:
    found = _LABEL.fullmatch(label.strip())
    if not found:
        raise ValueError(f"{label!r} is no label.")
    return Meaning[found[1].replace("other", "none").upper()], found[2]
