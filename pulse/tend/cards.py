"""The file format of Obsidian's Kanban plugin, and what a card says. What is not changed is written back as it was."""

import re
from dataclasses import dataclass, field, replace
from datetime import date
from enum import StrEnum
from functools import cached_property

from adapters.sources.items import digest
from canon.errors import BadInputError
from canon.kinds import file_stem
from canon.markdown.document import Document
from canon.markdown.links import links_in
from canon.markdown.scanner import BlockKind, MarkdownBlock, open_fence
from canon.store import Canon
from canon.tasks import Scope, Task
from canon.text import one_line
from pulse.tend.note import BLOCK_ID, DATE, UNLINKABLE, link_label, marked_day

_SETTINGS = "%% kanban:settings"
EMPTY_BOARD = (
    f'---\nkanban-plugin: board\ncreated-by: ai\n---\n\n{_SETTINGS}\n```\n{{"kanban-plugin":"board"}}\n```\n%%\n'
)
# How a Task's card was last drawn: its mark, then digests of the Task's id, its title and its day.
_MARK = re.compile(r"(?<!\\)<!-- (todo|held|doing|blocked|done|aside|gone) (\w{8})(\w{3})(\w{3}) -->")
_QUESTION = re.compile(r"(?<!\\)<!-- ask (\w+):([\w-]+) -->")


class Column(StrEnum):
    TODO = "Todo"
    DOING = "In Progress"
    BLOCKED = "Blocked"
    DONE = "Done"


MARKS = {Column.TODO: "todo", Column.DOING: "doing", Column.BLOCKED: "blocked", Column.DONE: "done"}
COLUMNS = {mark: column for column, mark in MARKS.items()} | {"held": Column.TODO}
"""The column of each mark. The owner took a `held` card out of In Progress, so it is not put back there.

Two marks have none: `aside` is in a lane of the owner's own, and `gone` in the plugin's archive.
"""
_LANE_NAMES = {mark: column for column, mark in MARKS.items()} | {"inprogress": Column.DOING}


@dataclass(frozen=True, slots=True)
class ParsedCard:
    """A card's first line, taken apart."""

    target: str = ""
    title: str = ""
    day: date | None = None
    extra: str = ""  # The owner's own words and tags.
    block_id: str = ""
    mark: str = ""
    id_digest: str = ""
    retitled: bool = False
    redated: bool = False


@dataclass(eq=False, slots=True)
class Card:
    text: str  # Its first line, after the checkbox.
    checked: bool = False
    details: str = ""  # The indented lines under it.
    source: MarkdownBlock | None = None  # Its first line as the file had it.

    @property
    def words(self) -> str:
        """Its first line, without marks or a block id."""
        return BLOCK_ID.sub("", _MARK.sub("", _QUESTION.sub("", self.text))).strip()

    @property
    def question(self) -> tuple[str, str] | None:
        """The step and the key of the question on it, if it is one."""
        match = _QUESTION.search(self.text)
        return (match[1], match[2]) if match else None

    def parse(self) -> ParsedCard:
        mark = _MARK.search(self.text)
        block_id = BLOCK_ID.search(self.text)
        day = marked_day(self.text)
        rest = _MARK.sub("", BLOCK_ID.sub("", self.text))
        rest = (DATE.sub("", rest, 1) if day else rest).strip()
        parsed = ParsedCard(title=one_line(rest), day=day, block_id=block_id[0] if block_id else "", redated=bool(day))
        link = next((link for link in links_in(rest) if not (link.markdown or link.embed or link.fragment)), None)
        if link and (mark or link.span[0] == 0):
            start, end = link.span
            extra = one_line(f"{rest[:start]} {rest[end:]}")
            parsed = replace(parsed, target=link.target, title=one_line(link.label), extra=extra)
        if not mark:
            return parsed
        retitled = bool(parsed.title) and mark[3] != digest(parsed.title)[:3]
        day_is_unreadable = not day and DATE.search(rest)
        redated = mark[4] != digest(day)[:3] and not day_is_unreadable
        return replace(parsed, mark=mark[1], id_digest=mark[2], retitled=retitled, redated=redated)

    def draw_task(self, parsed: ParsedCard, task_id: str, path: str, title: str, day: date | None, mark: str) -> None:
        """Make it a Task's card, keeping what the owner added to its line."""
        name = file_stem(path)
        shown = link_label(title).replace("📅", "").strip()
        link = shown if UNLINKABLE.search(name) else f"[[{name}|{shown}]]"
        comment = f"<!-- {mark} {digest(task_id)[:8]}{digest(one_line(shown))[:3]}{digest(day)[:3]} -->"
        self.text = " ".join(filter(None, (link, f"@{{{day}}}" if day else "", parsed.extra, comment, parsed.block_id)))
        self.checked = mark == "done" or (mark == "gone" and self.checked)

    def draw_question(self, step: str, key: str, text: str) -> None:
        self.text = f"{text} <!-- ask {step}:{key} -->"

    def markdown(self, newline: str) -> str:
        if self.source and _text_and_tick(self.source) == (self.text, self.checked):
            return self.source.raw + self.details
        return f"- [{'x' if self.checked else ' '}] {self.text}{newline}{self.details}"


@dataclass(eq=False, slots=True)
class Lane:
    """A heading and the lines under it. The text before the first and the plugin's settings are lanes with no name."""

    name: str
    items: list[Card | str] = field(default_factory=list)
    limit: int | None = None
    is_archive: bool = False

    @property
    def column(self) -> Column | None:
        return None if self.is_archive else _LANE_NAMES.get(re.sub(r"[\W_]", "", self.name.casefold()))

    @property
    def cards(self) -> list[Card]:
        return [item for item in self.items if isinstance(item, Card)]

    def add(self, cards: list[Card]) -> None:
        end = self.items.index(self.cards[-1]) + 1 if self.cards else self._head_length()
        self.items[end:end] = cards

    def _head_length(self) -> int:
        """Count the heading, a blank line, and the `**Complete**` by which the plugin ticks what is dropped here."""
        lines = [item.strip() for item in self.items if isinstance(item, str)]
        last = max(number for number, line in enumerate(lines) if line)
        return last + 1 if lines[last].startswith("**") else min(last + 2, len(lines))


class Board:
    """A Kanban file as lanes and cards."""

    def __init__(self, text: str) -> None:
        self.newline = Document(text).newline
        self.lanes = [Lane("", [""])]
        self._ends_its_line = text.endswith("\n")
        for block in Document(text if self._ends_its_line else text + self.newline).blocks:
            self._read(block)

    @property
    def text(self) -> str:
        items = (item for lane in self.lanes for item in lane.items)
        text = "".join(item if isinstance(item, str) else item.markdown(self.newline) for item in items)
        return text if self._ends_its_line else text.removesuffix(self.newline)

    @property
    def cards(self) -> list[tuple[Lane, Card]]:
        return [(lane, card) for lane in self.lanes for card in lane.cards]

    def lane(self, column: Column) -> Lane:
        """Return a column's first lane, which is added if the board has none."""
        if found := next((lane for lane in self.lanes if lane.column is column), None):
            return found
        lines = [f"## {column}", "", "", ""]
        if column is Column.DONE:
            lines.insert(2, "**Complete**")
        last = max((number for number, lane in enumerate(self.lanes) if lane.name and not lane.is_archive), default=0)
        self.lanes.insert(last + 1, Lane(column, [line + self.newline for line in lines]))
        return self.lanes[last + 1]

    def rearrange(self, places: dict[Card, Column | None]) -> None:
        """Send each card to the end of a column, or off the board. One that is in its column already stays put."""
        staying = {card for lane, card in self.cards if lane.column and places.get(card) is lane.column}
        moving = places.keys() - staying
        for lane in self.lanes:
            lane.items = [item for item in lane.items if item not in moving]
        for column in Column:
            self.lane(column).add([card for card, place in places.items() if place is column and card in moving])

    def _read(self, block: MarkdownBlock) -> None:
        lane, line = self.lanes[-1], block.raw
        if block.kind is BlockKind.BLANK:
            lane.items.append(line)
            return
        last = next((number for number in reversed(range(len(lane.items))) if not _is_blank(lane.items[number])), 0)
        previous = lane.items[last]
        if isinstance(previous, Card) and block.indent >= 2:
            previous.details += "".join(map(str, lane.items[last + 1 :])) + line
            del lane.items[last + 1 :]
        elif line.startswith(_SETTINGS):
            self.lanes.append(Lane("", [line]))
        elif block.level and block.text:
            name, limit = _name_and_limit(block.text)
            is_archive = isinstance(previous, str) and previous.strip() == "***"
            start = last if is_archive else len(lane.items)
            self.lanes.append(Lane(name, [*lane.items[start:], line], limit, is_archive))
            del lane.items[start:]
        elif lane.name and block.kind is BlockKind.ITEM and block.indent < 2 and line.strip() != block.marker:
            lane.items.append(Card(*_text_and_tick(block), source=block))
        else:
            lane.items.append(line)


@dataclass
class TaskFinder:
    canon: Canon

    def find(self, parsed: ParsedCard) -> Task | None:
        """Return a card's Task: by its link, which Obsidian follows through a rename, else by the id in its mark."""
        name = parsed.target.rpartition("/")[2].removesuffix(".md")
        linked = self.canon.tasks.in_file(name) if name else []
        marked = [task for task in linked if digest(task.id)[:8] == parsed.id_digest]
        if parsed.id_digest and not marked and parsed.id_digest in self._ids:
            return self.canon.tasks.named(self._ids[parsed.id_digest])
        return next(iter(marked or linked), None)

    @cached_property
    def _ids(self) -> dict[str, str]:
        return {digest(row.id)[:8]: row.id for row in self.canon.tasks.rows(Scope.ALL)}


def read_board(canon: Canon, path: str) -> Board:
    """Return the board, empty if it has no file. Raises BadInputError for a file that is no board or does not parse."""
    record = canon.find(path)
    text = canon.text_at(path)
    try:
        Document(text).require_line_ends()
        if record and (record.problem or open_fence(text)):
            raise BadInputError(record.problem or "it has a code block that is never closed")
    except BadInputError as error:
        raise BadInputError(f"{path} is left alone, because {error}. Mend the file first.") from None
    board = Board(text)
    if text.strip() and "kanban-plugin" not in text and not any(lane.column for lane in board.lanes):
        raise BadInputError(f"{path} is no Kanban board, so it is left alone. Name another file for it in AGENTS.md.")
    return board


def _name_and_limit(heading: str) -> tuple[str, int | None]:
    if limit := re.search(r"\((\d{1,4})\)$", heading):
        return heading[: limit.start()].strip() or heading, int(limit[1]) or None
    return heading, None


def _text_and_tick(item: MarkdownBlock) -> tuple[str, bool]:
    """Return a card's text, with the comments that hold its marks, and whether it is ticked."""
    return item.after_marker(comments=True).removeprefix(f"[{item.checkbox}]").lstrip(), item.checkbox in ("x", "X")


def _is_blank(item: Card | str) -> bool:
    return isinstance(item, str) and not item.strip()
