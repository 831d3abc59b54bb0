"""The dates, times and fields that Obsidian's Kanban, Tasks and Dataview plugins put on a to-do."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from canon.dates import read_day
from canon.markdown.scanner import BlockKind, prose, scan
from canon.text import one_line
from pulse.tend.date_formats import DateFormat

_DAY = r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}"
_OTHER_PLUGINS = rf"""
    | (?P<sign>[📅📆🗓✅🛫➕⏳⌛❌⏰]) \ufe0f? \s{{0,3}} (?P<signed>{_DAY}) (?:\ \d\d:\d\d)?
    | [🔺⏫🔼🔽⏬] \ufe0f?
    | 🔁 \ufe0f? \s? (?i:every) [a-zA-Z0-9,!\ ]{{0,80}} (?<!\ )
    | [🆔⛔] \ufe0f? \s? [a-zA-Z0-9_-]{{1,40}} (?:,[a-zA-Z0-9_-]{{1,40}}){{0,20}}
    | 🏁 \ufe0f? \s? (?:keep|delete)
    | (?<!\w) [\[(] (?P<key>[\w\ -]{{1,40}}) :: \s{{0,3}}
      (?P<field>(?:\[\[[^\]]{{0,200}}\]\]|[^\[\]()]){{0,200}}+) [\])]
    | (?<!\S) (?i:due):: \s{{0,3}} (?P<bare>{_DAY})
    | (?P<text> \[\[[^\]]{{0,500}}\]\] )
"""
_BULLET = "- "


class MarkKind(StrEnum):
    DATE = "the Kanban plugin's date"
    TIME = "the Kanban plugin's time"
    DUE = "a due date of Tasks or Dataview"
    DONE = "a date of completion"
    OTHER = "any other field"


class BoxState(StrEnum):
    """What a checkbox means, as the Tasks plugin names it."""

    TODO = "TODO"
    STARTED = "IN_PROGRESS"
    DONE = "DONE"
    CANCELLED = "CANCELLED"
    NO_TASK = "NON_TASK"


BOXES = {"x": BoxState.DONE, "X": BoxState.DONE, "/": BoxState.STARTED, "-": BoxState.CANCELLED}
_KINDS = {"due": MarkKind.DUE, "completion": MarkKind.DONE, "✅": MarkKind.DONE} | dict.fromkeys("📅📆🗓", MarkKind.DUE)


class PluginMark(NamedTuple):
    kind: MarkKind
    text: str
    start: int
    value: str = ""
    """A date as it is written."""
    day: date | None = None

    @property
    def end(self) -> int:
        return self.start + len(self.text)


@dataclass(frozen=True)
class MarkStyle:
    """How the plugins are set up for one board."""

    dates: DateFormat = field(default_factory=DateFormat)
    date_trigger: str = "@"
    time_trigger: str = "@@"
    links_dates: bool = False
    boxes: Mapping[str, BoxState] = field(default_factory=BOXES.copy)
    today: date = date.min
    """Decides the year where the format has none."""

    def marks(self, text: str) -> list[PluginMark]:
        """Find the marks of a to-do and of the lines under it. Those in code or on an item of its own are not its."""
        found = (
            self._mark(match, offset) for offset, line in _own_lines(text) for match in self._pattern.finditer(line)
        )
        return [mark._replace(text=text[mark.start : mark.end]) for mark in found if mark]

    def with_day(self, text: str, day: date | None, *, is_done: bool) -> str:
        """Give a to-do another day, in the marks that it has for the old one. Being done changes no due date."""
        dates = [mark for mark in due_marks(self.marks(text)) if mark.kind is MarkKind.DATE or not is_done]
        if not dates:
            return f"{self._new_mark(day, linked=self.links_dates)} {text}" if day else text
        old = dates[-1].day
        for mark in sorted((mark for mark in dates if mark.day == old), key=lambda mark: -mark.start):
            if day:
                text = text[: mark.start] + self._rewritten(mark, day) + text[mark.end :]
            else:
                text = text[: mark.start] + text[mark.end :].removeprefix(" ")
        return text

    def _rewritten(self, mark: PluginMark, day: date) -> str:
        if mark.kind is MarkKind.DUE:
            return mark.text if mark.day == day else mark.text.replace(mark.value, day.isoformat())
        is_in_format = not self.dates.is_usable or self.dates.read(mark.value, self.today) == day
        if mark.day == day and is_in_format and mark.text.startswith(self.date_trigger):
            return mark.text
        return self._new_mark(day, linked=not mark.text.endswith("}"))

    def _new_mark(self, day: date, *, linked: bool) -> str:
        written = self.dates.write(day)
        return f"{self.date_trigger}[[{written}]]" if linked else f"{self.date_trigger}{{{written}}}"

    def _mark(self, match: re.Match[str], offset: int) -> PluginMark | None:
        start = offset + match.start()
        if match["text"]:
            return None
        if match["trigger"] is None:
            kind = _KINDS.get((match["sign"] or match["key"] or "").strip().casefold(), MarkKind.OTHER)
            value = (match["signed"] or match["field"] or match["bare"] or "").strip().strip("[]")
            kind = MarkKind.DUE if match["bare"] else kind
            if kind is MarkKind.OTHER or not value:
                return PluginMark(MarkKind.OTHER, match[0], start)
            return PluginMark(kind, match[0], start, value, self._day(value))
        if match["braced"] is not None and self._triggers[match["trigger"]] is MarkKind.TIME:
            return PluginMark(MarkKind.TIME, match[0], start)
        value = (match["braced"] or match["linked"] or match["label"] or "").partition("|")[0].strip()
        day = self._day(value) or (None if match["braced"] else self._day(value.rpartition("/")[2]))
        is_joined = match.start() > 0 and not match.string[match.start() - 1].isspace()  # As in stash@{1}.
        is_mention = match["braced"] is None and not re.search(r"\d[\W_]\d|\d{4}", value)  # As in @[[Ana Silva]].
        if not day and (is_joined or is_mention):
            return None
        return PluginMark(MarkKind.DATE, match[0], start, value, day)

    def _day(self, value: str) -> date | None:
        if re.fullmatch(r"\d{4}-\d\d-\d\d", value) and not self.dates.text.startswith("Y"):
            return read_day(value)
        return self.dates.read(value, self.today) or read_day(value)

    @cached_property
    def _triggers(self) -> dict[str, MarkKind]:
        """The usual triggers count too, since cards keep them when a setting changes."""
        usual = {"@": MarkKind.DATE, "@@": MarkKind.TIME}
        return usual | {self.time_trigger: MarkKind.TIME, self.date_trigger: MarkKind.DATE}

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        triggers = "|".join(map(re.escape, sorted(self._triggers, key=len, reverse=True)))
        links = r"\[\[(?P<linked>[^\]]{0,200})\]\] | \[(?P<label>[^\]]{1,80})\]\([^)]{1,300}\)"
        values = r"\{(?P<braced>[^{}]{0,80})\} | " + links
        return re.compile(f"(?P<trigger>{triggers}) (?:{values}) {_OTHER_PLUGINS}", re.VERBOSE)


def due_marks(marks: list[PluginMark]) -> list[PluginMark]:
    """Return the marks that could give a to-do's day. The last one does, as in the Kanban plugin."""
    return [mark for kind in (MarkKind.DUE, MarkKind.DATE) for mark in marks if mark.kind is kind]


def without(text: str, marks: list[PluginMark]) -> str:
    """Return a line's words without these of its marks."""
    edges = [0, *(edge for mark in marks for edge in (mark.start, mark.end)), len(text)]
    return one_line(" ".join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)))


def _own_lines(text: str) -> Iterator[tuple[int, str]]:
    """Yield the start of each line that is the to-do's own, and its text with code and comments masked."""
    item = f"{_BULLET}{text}"  # Only under an item are indented lines no code.
    masked = prose(item)
    for block in scan(item):
        if not block.start:
            yield 0, masked[len(_BULLET) : block.end]
        elif block.kind is not BlockKind.ITEM:
            yield block.start - len(_BULLET), masked[block.start : block.end]
