"""The file format of Obsidian's Kanban plugin, and what a card says. What is not changed is written back as it was."""

import re
from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum
from functools import cached_property

from adapters.sources.items import digest
from canon.errors import BadInputError
from canon.kinds import file_stem
from canon.markdown.document import Document
from canon.markdown.scanner import BlockKind, MarkdownBlock, open_fence
from canon.store import Canon
from canon.tasks import Scope, Task
from canon.text import one_line
from pulse.tend.note import BLOCK_ID, DATE, UNLINKABLE, label, marked_day

EMPTY = (
    '---\nkanban-plugin: board\ncreated-by: ai\n---\n\n%% kanban:settings\n```\n{"kanban-plugin":"board"}\n```\n%%\n'
)
_SETTINGS = "%% kanban:settings"
_MARK = re.compile(r"(?<!\\)<!-- (todo|held|doing|blocked|done|aside|gone) (\w{8})(\w{3})(\w{3}) -->")
_QUESTION = re.compile(r"(?<!\\)<!-- ask (\w+):([\w-]+) -->")
_LINK = re.compile(r"\[\[([^\[\]|#]+)(?:\|([^\[\]]*))?\]\]")


@dataclass(eq=False, slots=True)
class Card:
    text: str
    """Its first line, after the checkbox."""
    checked: bool = False
    more: str = ""
    """The indented lines under it."""
    source: MarkdownBlock | None = None
    """Its first line as the file had it."""

    def line(self, newline: str) -> str:
        if self.source and _content(self.source) == (self.text, self.checked):
            return self.source.raw
        return f"- [{'x' if self.checked else ' '}] {self.text}{newline}"


@dataclass(eq=False, slots=True)
class Lane:
    name: str
    """Without its limit. The text before the first lane and the plugin's settings are lanes with no name."""
    items: list[Card | str] = field(default_factory=list)
    limit: int | None = None
    is_archive: bool = False

    @property
    def cards(self) -> list[Card]:
        return [item for item in self.items if isinstance(item, Card)]

    def add(self, cards: list[Card]) -> None:
        places = [place for place, item in enumerate(self.items) if isinstance(item, Card)]
        end = places[-1] + 1 if places else self._head_length()
        self.items[end:end] = cards

    def remove(self, cards: set[Card]) -> None:
        self.items = [item for item in self.items if item not in cards]

    def _head_length(self) -> int:
        """The heading, a blank line, and the `**Complete**` by which the plugin ticks what is dropped here."""
        lines = [item.strip() for item in self.items if isinstance(item, str)]
        written = max(place for place, line in enumerate(lines) if line)
        return written + 1 if lines[written].startswith("**") else min(written + 2, len(lines))


class Board:
    def __init__(self, text: str) -> None:
        document = Document(text if text.endswith("\n") else text + Document(text).newline)
        self.newline = document.newline
        self.lanes = [Lane("", [""])]
        self._ends_its_line = text.endswith("\n")
        for block in document.blocks:
            self._read(block)

    @property
    def text(self) -> str:
        items = (item for lane in self.lanes for item in lane.items)
        text = "".join(item if isinstance(item, str) else item.line(self.newline) + item.more for item in items)
        return text if self._ends_its_line else text.removesuffix(self.newline)

    @property
    def cards(self) -> list[tuple[Lane, Card]]:
        return [(lane, card) for lane in self.lanes for card in lane.cards]

    def add_lane(self, name: str, *, completes: bool) -> Lane:
        head = f"## {name}\n\n{'**Complete**' + chr(10) if completes else ''}\n\n"
        lane = Lane(name, [line + self.newline for line in head.splitlines()])
        last = max(place for place, one in enumerate(self.lanes) if not place or (one.name and not one.is_archive))
        self.lanes.insert(last + 1, lane)
        return lane

    def _read(self, block: MarkdownBlock) -> None:
        lane, line = self.lanes[-1], block.raw
        if block.kind is BlockKind.BLANK:
            lane.items.append(line)
            return
        previous = next((n for n in range(len(lane.items) - 1, -1, -1) if not _is_blank(lane.items[n])), 0)
        before = lane.items[previous]
        if isinstance(before, Card) and block.indent >= 2:
            before.more += "".join(map(str, lane.items[previous + 1 :])) + line
            del lane.items[previous + 1 :]
        elif line.startswith(_SETTINGS):
            self.lanes.append(Lane("", [line]))
        elif block.level and block.text:
            name, limit = _name_and_limit(block.text)
            archive = isinstance(before, str) and before.strip() == "***"
            start = previous if archive else len(lane.items)
            self.lanes.append(Lane(name, [*lane.items[start:], line], limit, archive))
            del lane.items[start:]
        elif lane.name and block.kind is BlockKind.ITEM and block.indent < 2 and line.strip() != block.marker:
            lane.items.append(Card(*_content(block), source=block))
        else:
            lane.items.append(line)


def _name_and_limit(title: str) -> tuple[str, int | None]:
    limit = re.search(r"\((\d{1,4})\)$", title)
    return (title[: limit.start()].strip() or title, int(limit[1]) or None) if limit else (title, None)


def _content(item: MarkdownBlock) -> tuple[str, bool]:
    """Return a card's text, with the comments that hold its marks, and whether it is ticked."""
    return item.after_marker(comments=True).removeprefix(f"[{item.checkbox}]").lstrip(), item.checkbox in ("x", "X")


def _is_blank(item: Card | str) -> bool:
    return isinstance(item, str) and not item.strip()


class Column(StrEnum):
    TODO = "Todo"
    DOING = "In Progress"
    BLOCKED = "Blocked"
    DONE = "Done"


HOMES = {
    "todo": Column.TODO,
    "held": Column.TODO,  # The owner took it out of In Progress, so it is not put back.
    "doing": Column.DOING,
    "blocked": Column.BLOCKED,
    "done": Column.DONE,
}
"""The lane of each mark. `aside` is in a lane of the owner's own, and `gone` in the plugin's archive."""


_SPELLINGS = {
    "todo": Column.TODO,
    "inprogress": Column.DOING,
    "doing": Column.DOING,
    "blocked": Column.BLOCKED,
    "done": Column.DONE,
}


@dataclass(frozen=True, slots=True)
class ParsedCard:
    """A card's first line, taken apart."""

    target: str = ""
    title: str = ""
    day: date | None = None
    extra: str = ""
    """The owner's own words and tags."""
    block_id: str = ""
    mark: str = ""
    key: str = ""
    retitled: bool = False
    redated: bool = False

    @classmethod
    def of(cls, card: Card) -> "ParsedCard":
        mark, block_id, day = _MARK.search(card.text), BLOCK_ID.search(card.text), marked_day(card.text)
        rest = _MARK.sub("", BLOCK_ID.sub("", card.text))
        rest = (DATE.sub("", rest, 1) if day else rest).strip()
        link = _LINK.search(rest) if mark else _LINK.match(rest)
        title = one_line(link[2] or "" if link else rest)
        return cls(
            target=link[1].strip() if link else "",
            title=title,
            day=day,
            extra=one_line(f"{rest[: link.start()]} {rest[link.end() :]}") if link else "",
            block_id=block_id[0] if block_id else "",
            mark=mark[1] if mark else "",
            key=mark[2] if mark else "",
            retitled=bool(mark and title and mark[3] != digest(title)[:3]),
            redated=mark[4] != digest(day)[:3] and bool(day or not DATE.search(rest)) if mark else day is not None,
        )


def draw(card: Card, face: ParsedCard, task_id: str, path: str, title: str, day: date | None, mark: str) -> None:
    name, shown = file_stem(path), label(title).replace("📅", "").strip()
    link = shown if UNLINKABLE.search(name) else f"[[{name}|{shown}]]"
    remembered = f"<!-- {mark} {digest(task_id)[:8]}{digest(one_line(shown))[:3]}{digest(day)[:3]} -->"
    card.text = " ".join(filter(None, (link, f"@{{{day}}}" if day else "", face.extra, remembered, face.block_id)))
    card.checked = mark == "done" or (mark == "gone" and card.checked)


def question_text(step: str, key: str, text: str) -> str:
    return f"{text} <!-- ask {step}:{key} -->"


def question_on(card: Card) -> tuple[str, str] | None:
    """The step that asked it, and its key."""
    match = _QUESTION.search(card.text)
    return (match[1], match[2]) if match else None


def words_on(card: Card) -> str:
    return BLOCK_ID.sub("", _MARK.sub("", _QUESTION.sub("", card.text))).strip()


def column_of(lane: Lane) -> Column | None:
    return None if lane.is_archive else _SPELLINGS.get(re.sub(r"[\W_]", "", lane.name.casefold()))


def lanes_of(board: Board) -> dict[Column, Lane]:
    """Those that it lacks are added."""
    found = {column_of(lane): lane for lane in reversed(board.lanes)}
    return {one: found.get(one) or board.add_lane(one, completes=one is Column.DONE) for one in Column}


def rearrange(board: Board, places: dict[Card, Column | None]) -> None:
    """Send each card to the end of a lane, or off the board. One that is in its lane already stays where it is."""
    staying = {card for lane, card in board.cards if places.get(card) and places[card] is column_of(lane)}
    for lane in board.lanes:
        lane.remove(places.keys() - staying)
    for column, lane in lanes_of(board).items():
        lane.add([card for card, place in places.items() if place is column and card not in staying])


def read_board(canon: Canon, path: str) -> Board | None:
    """Raises BadInputError for a file that is something else, or does not parse."""
    record = canon.find(path)
    if record is None:
        return None
    text = canon.records.text(record)
    try:
        Document(text).require_line_ends()
        if record.problem or open_fence(text):
            raise BadInputError(record.problem or "it has a code block that is never closed")
    except BadInputError as error:
        raise BadInputError(f"{path} is left alone, because {error}. Mend the file first.") from None
    board = Board(text)
    if text.strip() and "kanban-plugin" not in text and not any(map(column_of, board.lanes)):
        raise BadInputError(f"{path} is no Kanban board, so it is left alone. Name another file for it in AGENTS.md.")
    return board


class TaskFinder:
    def __init__(self, canon: Canon) -> None:
        self._canon = canon

    def of(self, face: ParsedCard) -> Task | None:
        """By the link, which Obsidian follows through a rename, else by the mark, which follows the id."""
        name = face.target.rpartition("/")[2].removesuffix(".md")
        linked = self._canon.tasks.in_file(name) if name else []
        marked = [task for task in linked if digest(task.id)[:8] == face.key]
        if face.key and not marked and face.key in self._ids:
            return self._canon.tasks.named(self._ids[face.key])
        return next(iter(marked or linked), None)

    @cached_property
    def _ids(self) -> dict[str, str]:
        return {digest(row.id)[:8]: row.id for row in self._canon.tasks.rows(Scope.ALL)}
