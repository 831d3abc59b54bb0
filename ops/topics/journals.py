"""Reads labelled journals. LABELS.md has their format."""

import re
from dataclasses import dataclass
from pathlib import Path

from pulse.config import JOURNAL_HEADING
from pulse.journal import section
from pulse.journal.section import JournalEntry

FOLDER = Path(__file__).with_name("journals")
_LABELLED = re.compile(r"(?:(\w+\*?)\|)?(.*)")


@dataclass(frozen=True, slots=True)
class LabelledLine:
    label: str
    """Empty for a line that is no content."""
    text: str

    @property
    def is_multi(self) -> bool:
        return self.label.endswith("*")


@dataclass(frozen=True, slots=True)
class LabelledJournal:
    name: str
    lines: list[LabelledLine]

    @property
    def text(self) -> str:
        return "\n".join([f"# {JOURNAL_HEADING.lstrip('# ')}", *(line.text for line in self.lines), "% RUNNING END\n"])

    def entries(self) -> list[JournalEntry]:
        return entries_of(self.text)

    def first_line(self, entry: JournalEntry) -> LabelledLine:
        return self.lines[entry.start - 1]


def read_journals(file: Path) -> list[LabelledJournal]:
    journals: list[LabelledJournal] = []
    for line in file.read_text(encoding="utf-8").splitlines():
        if line.startswith("=== "):
            journals.append(LabelledJournal(line[4:], []))
        elif journals and (parts := _LABELLED.fullmatch(line)):
            journals[-1].lines.append(LabelledLine(parts[1] or "", parts[2]))
    return journals


def entries_of(text: str) -> list[JournalEntry]:
    lines = section.read_lines(text)
    return [
        entry for span in section.find_sections(lines, JOURNAL_HEADING) for entry in section.read_entries(lines, span)
    ]
