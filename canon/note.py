"""The structure of a State + Log note. Nothing is normalized, so an edit changes its own lines and no other byte."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import accumulate, pairwise

from canon.document import Document
from canon.note_parts import Bullet, LabelledItem, LogEntry, NoteHeading, NoteSection, cites
from canon.prose import literal_spans

_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_FENCE = re.compile(r"`{3,}|~{3,}")
_HEADING = re.compile(r" {0,3}(#{1,6})[ \t\xa0]+(\S.*)")
_BULLET = re.compile(r"([ \t]*+)(?:[-*+]|\d{1,9}[.)])[ \t\xa0]++")
_LABEL = re.compile(r"\*\*([^*]+?)(?::\*\*|\*\*:)|__(\w[\w -]*?)(?::__|__:)|(\w[\w-]*+(?: [\w-]++){0,2}):(?!\S)")


@dataclass(frozen=True, slots=True)
class Edit:
    """Puts `lines`, which have no line ends, in place of the lines from `start` up to `end`."""

    start: int
    end: int
    lines: Sequence[str]


class Note:
    def __init__(self, text: str) -> None:
        self.document = Document(text)
        self._bom = "\ufeff" * text.startswith("\ufeff")
        head: list[str] = _LINE.findall(text, len(self._bom), self.document.body_start)
        self.lines: list[str] = head + _LINE.findall(text, self.document.body_start)
        self.body_start = len(head)
        self.fenced: set[int] = set()
        """The lines that start within code or a comment, where nothing is structure."""
        self.open_fence = ""
        """What would close a code block that runs to the end."""
        self._find_fenced()
        self.headings = [
            NoteHeading(number, len(heading[1]), heading[2].strip())
            for number in range(self.body_start, len(self.lines))
            if (heading := _HEADING.match(self.lines[number])) and number not in self.fenced
        ]

    def __str__(self) -> str:
        return self._bom + "".join(self.lines)

    @cached_property
    def sections(self) -> list[NoteSection]:
        tops = [heading for heading in self.headings if heading.level <= 2]
        ends = [*(heading.start for heading in tops), len(self.lines)][1:]
        return [
            NoteSection(top.text.strip("*_:# \t\xa0").casefold() if top.level == 2 else "", top.start, end)
            for top, end in zip(tops, ends, strict=True)
        ]

    def named(self, name: str) -> list[NoteSection]:
        return [section for section in self.sections if section.name == name]

    @cached_property
    def log(self) -> NoteSection | None:
        """The main Log: the first after State, else the last."""
        logs, states = self.named("log"), self.named("state")
        return next((log for log in logs if states and log.start > states[0].start), logs[-1] if logs else None)

    @cached_property
    def bullets(self) -> list[Bullet]:
        """Those of every State section, in order."""
        return [Bullet.of(item) for state in self.named("state") for item in self._items(state.start, state.end)]

    @cached_property
    def state(self) -> dict[str, Bullet]:
        """By key, the bullet that holds now: of two with one key, the newer."""
        current: dict[str, Bullet] = {}
        for bullet in self.bullets:
            if bullet.key not in current or (bullet.day or date.min) > (current[bullet.key].day or date.min):
                current[bullet.key] = bullet
        return current

    @cached_property
    def entries(self) -> list[LogEntry]:
        """Those of the main Log, in order."""
        if self.log is None:
            return []
        headings = [one for one in self.headings_between(self.log.start, self.log.end) if one.level == 3]
        bounds = pairwise([*(heading.start for heading in headings), self.log.end])
        return [
            LogEntry.of(heading, end, list(self._items(start, end)))
            for heading, (start, end) in zip(headings, bounds, strict=True)
        ]

    def headings_between(self, start: int, end: int) -> list[NoteHeading]:
        first, last = (bisect_left(self.headings, line, key=lambda one: one.start) for line in (start, end))
        return self.headings[first:last]

    def line(self, number: int) -> str:
        return self.lines[number].removesuffix("\n").removesuffix("\r")

    def content_end(self, start: int, end: int) -> int:
        """`end`, less the empty lines before it."""
        while end > start and not self.lines[end - 1].strip():
            end -= 1
        return end

    def item_end(self, start: int) -> int:
        """Past a bullet and whatever is indented under it."""
        end, indent = start + 1, _indent(self.lines[start])
        while end < len(self.lines) and self.lines[end].strip() and _indent(self.lines[end]) > indent + 1:
            if end in self.fenced or _HEADING.match(self.lines[end]):
                break
            end += 1
        return end

    def edited(self, edits: Iterable[Edit]) -> "Note":
        """Edits must not overlap. Those at one place go in in the order given."""
        ordered = sorted(edits, key=lambda edit: (edit.start, edit.end))
        newline, lines, done, closer = self.document.newline, list[str](), 0, self.open_fence
        for edit in ordered:
            lines += self.lines[done : edit.start]
            if edit.lines and lines and not lines[-1].endswith("\n"):
                lines[-1] += newline
            if closer and edit.lines and edit.start == len(self.lines):
                lines.append(closer + newline)
                closer = ""
            lines += [line + newline for line in edit.lines]
            done = edit.end
        return Note(self._bom + "".join(lines + self.lines[done:])) if ordered else self

    def _find_fenced(self) -> None:
        text = self.document.text
        starts = list(accumulate(map(len, self.lines), initial=len(self._bom)))[:-1]
        # Only a code block that is never closed takes in the line added here.
        for start, end in literal_spans(f"{text}\n.", self.document.body_start):
            if text.find("\n", start, end) >= 0:
                self.fenced.update(range(bisect_left(starts, start), bisect_left(starts, end)))
            if end > len(text) and (fence := _FENCE.match(text, start)):
                self.open_fence = fence[0]

    def _items(self, start: int, end: int) -> Iterator[LabelledItem]:
        number = start + 1
        while number < end:
            bullet = None if number in self.fenced else _BULLET.match(self.lines[number])
            after = self.item_end(number) if bullet else number + 1
            if bullet and len(bullet[1]) < 4 and (label := _LABEL.match(self.lines[number], bullet.end())):
                yield self._item(number, after, label)
            number = after

    def _item(self, start: int, after: int, label: re.Match[str]) -> LabelledItem:
        """A wrapped bullet goes on in the next lines. What follows its source, or is a list, is the owner's."""
        parts = [label.string[label.end() :].strip()]
        for line in self.lines[start + 1 : after]:
            if _BULLET.match(line) or (cites(parts[-1]) and not line.lstrip().startswith(("·", "+"))):
                break
            parts.append(line.strip())
        text = " ".join(parts).replace("\xa0", " ").strip()
        return LabelledItem(start, start + len(parts), (label[1] or label[2] or label[3]).strip(), text)


def _indent(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip(" \t"))].expandtabs(4))
