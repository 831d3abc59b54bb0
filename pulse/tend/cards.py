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
from pulse.tend.note import BLOCK_ID, UNLINKABLE, link_label
from pulse.tend.plugin_marks import BoxState, MarkKind, MarkStyle, PluginMark, due_marks, without
from pulse.tend.plugin_settings import SETTINGS_START, style_of

EMPTY_BOARD = (
    f'---\nkanban-plugin: board\ncreated-by: ai\n---\n\n{SETTINGS_START}\n```\n{{"kanban-plugin":"board"}}\n```\n%%\n'
)
# How a Task's card was last drawn: its mark, then digests of the Task's id, its title and its date as written.
_MARK = re.compile(r"(?<!\\)<!-- (todo|held|doing|blocked|done|aside|gone) (\w{8})(\w{3})(\w{3}) -->")
_QUESTION = re.compile(r"(?<!\\)<!-- ask (\w+):([\w-]+) -->")
_STRUCK = re.compile(r"~~((?:(?!~~).)+)~~(?:\s+#[^\s#]+)*")


class Column(StrEnum):
    TODO = "Todo"
    DOING = "In Progress"
    BLOCKED = "Blocked"
    DONE = "Done"


MARKS = {Column.TODO: "todo", Column.DOING: "doing", Column.BLOCKED: "blocked", Column.DONE: "done"}
COLUMNS = {mark: column for column, mark in MARKS.items()} | {"held": Column.TODO}
"""The column of each mark. The owner took a `held` card out of In Progress, so it is not put back there.

Two marks have none: `aside` is in a lane of the owner's own, and `gone` is cancelled or in the plugin's archive.
"""
_LANE_NAMES = {mark: column for column, mark in MARKS.items()} | {"inprogress": Column.DOING}


@dataclass(frozen=True, slots=True)
class ParsedCard:
    """A card, taken apart."""

    target: str = ""
    title: str = ""
    day: date | None = None
    date_mark: str = ""  # The Kanban plugin's date on its first line, if it has no other.
    done_day: date | None = None  # The day on which it says that it was done, if it is.
    unreadable_date: str = ""  # One that the owner wrote.
    extra: str = ""  # The owner's own words, tags and other marks.
    block_id: str = ""
    mark: str = ""
    id_digest: str = ""
    retitled: bool = False
    redated: bool = False


@dataclass(eq=False, slots=True)
class Card:
    text: str  # Its first line, after the checkbox.
    box: str = " "  # What its checkbox holds.
    details: str = ""  # The indented lines under it.
    source: MarkdownBlock | None = None  # Its first line as the file had it.
    style: MarkStyle = field(default_factory=MarkStyle)

    @property
    def state(self) -> BoxState:
        return BoxState.CANCELLED if self._is_crossed_out else self._box_state

    @property
    def _box_state(self) -> BoxState:
        return self.style.boxes.get(self.box, BoxState.TODO)

    @property
    def _is_crossed_out(self) -> bool:
        """Whether its box is open, and all its words are struck through or it has a date of cancellation."""
        if self._box_state not in (BoxState.TODO, BoxState.STARTED):
            return False
        return self._is_struck or ("❌" in self.text and bool(self._cancellations(self.words)))

    @property
    def _is_struck(self) -> bool:
        return "~~" in self.text and bool(_STRUCK.fullmatch(without(self.words, self.style.marks(self.words))))

    def _cancellations(self, words: str) -> list[PluginMark]:
        return [mark for mark in self.style.marks(words) if mark.text.startswith("❌")]

    @property
    def checked(self) -> bool:
        return self.state is BoxState.DONE

    @property
    def is_off(self) -> bool:
        """Whether it is cancelled, or no task at all."""
        return self.state in (BoxState.CANCELLED, BoxState.NO_TASK)

    @property
    def words(self) -> str:
        """Its first line, without marks or a block id."""
        return BLOCK_ID.sub("", _MARK.sub("", _QUESTION.sub("", self.text))).strip()

    @property
    def question(self) -> tuple[str, str] | None:
        """The step and the key of the question on it, if it is one."""
        match = _QUESTION.search(self.text)
        return (match[1], match[2]) if match else None

    @property
    def plugin_marks(self) -> list[PluginMark]:
        """Those in `words`, and then those in the lines under it."""
        return self.style.marks(f"{self.words}\n{self.details}")

    def parse(self) -> ParsedCard:
        mark = _MARK.search(self.text)
        block_id = BLOCK_ID.search(self.text)
        marks = self.plugin_marks
        parsed = self._title_and_extra(marks, is_drawn=bool(mark))
        parsed = replace(parsed, block_id=block_id[0] if block_id else "")
        if not mark:
            return self._with_dates(parsed, marks, _date_digest(None))
        retitled = bool(parsed.title) and mark[3] != digest(parsed.title)[:3]
        return self._with_dates(replace(parsed, mark=mark[1], id_digest=mark[2], retitled=retitled), marks, mark[4])

    def draw_task(self, parsed: ParsedCard, task_id: str, path: str, title: str, day: date | None, mark: str) -> None:
        """Make it a Task's card, keeping what the owner added to it."""
        name = file_stem(path)
        shown = link_label(title).replace("📅", "").strip()
        if UNLINKABLE.search(name):
            link = shown = without(shown, self.style.marks(shown))
        else:
            link = f"[[{name}|{shown}]]"
        if mark in ("gone", "done") and self._is_struck:
            link = f"~~{link}~~"
        elif mark != "gone" and self._is_crossed_out:  # Its Task was reopened elsewhere.
            parsed = replace(parsed, extra=without(parsed.extra, self._cancellations(parsed.extra)))
        added, date_digest = self._dated(parsed, day, is_done=mark == "done")
        comment = f"<!-- {mark} {digest(task_id)[:8]}{digest(one_line(shown))[:3]}{date_digest} -->"
        # The Tasks plugin reads its marks only at the end of a line.
        ends_line = any(found.kind not in (MarkKind.DATE, MarkKind.TIME) for found in self.style.marks(added))
        middle = (comment, added) if ends_line else (added, comment)
        self.text = " ".join(filter(None, (link, *middle, parsed.block_id)))
        self._draw_box(mark)

    def draw_question(self, step: str, key: str, text: str) -> None:
        self.text = f"{text} <!-- ask {step}:{key} -->"

    def markdown(self, newline: str) -> str:
        if self.source and _text_and_box(self.source) == (self.text, self.box):
            return self.source.raw + self.details
        return f"- [{self.box}] {self.text}{newline}{self.details}"

    def _title_and_extra(self, marks: list[PluginMark], *, is_drawn: bool) -> ParsedCard:
        words = self.words
        dates = [mark for mark in marks if mark.kind is MarkKind.DATE]
        leading = dates if len(dates) == 1 and dates[0].start < len(words) else []
        date_mark = "".join(mark.text for mark in leading)
        rest = without(words, leading)
        if self._is_struck:
            rest = one_line(rest.replace("~~", " "))
        others = self.style.marks(rest)
        links = (link for link in links_in(rest) if not (link.markdown or link.embed or link.fragment))
        link = next((link for link in links if not any(mark.start <= link.span[0] < mark.end for mark in others)), None)
        if link and (is_drawn or link.span[0] == 0):
            extra = one_line(f"{rest[: link.span[0]]} {rest[link.span[1] :]}")
            return ParsedCard(target=link.target, title=one_line(link.label), date_mark=date_mark, extra=extra)
        return ParsedCard(
            title=without(rest, others), date_mark=date_mark, extra=" ".join(mark.text for mark in others)
        )

    def _with_dates(self, parsed: ParsedCard, marks: list[PluginMark], drawn_digest: str) -> ParsedCard:
        """Read its day. One that stands as it was drawn is not the owner's, whatever the board's format is by now."""
        dated = next(reversed(due_marks(marks)), None)
        day = dated.day if dated else None
        is_as_drawn = drawn_digest in (_date_digest(dated), digest(day)[:3] if day else "")
        unreadable = dated.text if dated and not day and not is_as_drawn else ""
        redated = not is_as_drawn and not unreadable
        done_day = next((mark.day for mark in marks if mark.kind is MarkKind.DONE), None)
        was_done = parsed.mark == "done"
        # A date that it already had while it was open was its deadline.
        if dated and dated.kind is MarkKind.DATE and (was_done or (redated and not done_day)):
            done_day = day
        return replace(parsed, day=day, done_day=done_day, unreadable_date=unreadable, redated=redated)

    def _dated(self, parsed: ParsedCard, day: date | None, *, is_done: bool) -> tuple[str, str]:
        """Put a day on the card. Return what follows the link on its first line, and the digest of its date."""
        added = f"{parsed.date_mark} {parsed.extra}".strip()
        if parsed.unreadable_date:  # It stays, and counts as a change as soon as it can be read.
            return added, _date_digest(None)
        text = self.style.with_day(f"{added}\n{self.details}", day, is_done=is_done)
        added, _, self.details = text.partition("\n")
        return added.strip(), _date_digest(next(reversed(due_marks(self.style.marks(text))), None))

    def _draw_box(self, mark: str) -> None:
        """Change its checkbox only where that would contradict a mark, so that a status of the owner's own stays."""
        if mark == "done":
            self.box = self.box if self.checked else "x"
        elif self._box_state is BoxState.STARTED:
            self.box = self.box if mark in ("doing", "aside", "gone") else " "
        elif mark != "gone" and self._box_state is not BoxState.TODO:
            self.box = " "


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

    def __init__(self, text: str, style: MarkStyle | None = None) -> None:
        self.style = style or MarkStyle()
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
        elif line.startswith(SETTINGS_START):
            self.lanes.append(Lane("", [line]))
        elif block.level and block.text:
            name, limit = _name_and_limit(block.text)
            is_archive = isinstance(previous, str) and previous.strip() == "***"
            start = last if is_archive else len(lane.items)
            self.lanes.append(Lane(name, [*lane.items[start:], line], limit, is_archive))
            del lane.items[start:]
        elif lane.name and block.kind is BlockKind.ITEM and block.indent < 2 and line.strip() != block.marker:
            lane.items.append(Card(*_text_and_box(block), source=block, style=self.style))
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
    """Return the board, or a new one. Raises BadInputError for a file that is no board or does not parse."""
    record = canon.find(path)
    text = canon.text_at(path)
    try:
        Document(text).require_line_ends()
        if record and (record.problem or open_fence(text)):
            raise BadInputError(record.problem or "it has a code block that is never closed")
    except BadInputError as error:
        raise BadInputError(f"{path} is left alone, because {error}. Mend the file first.") from None
    board = Board(
        text if text.strip() else EMPTY_BOARD, style_of(canon.vault.root / path, text, canon.db.clock().date())
    )
    if text.strip() and "kanban-plugin" not in text and not any(lane.column for lane in board.lanes):
        raise BadInputError(f"{path} is no Kanban board, so it is left alone. Name another file for it in AGENTS.md.")
    return board


def _name_and_limit(heading: str) -> tuple[str, int | None]:
    if limit := re.search(r"\((\d{1,4})\)$", heading):
        return heading[: limit.start()].strip() or heading, int(limit[1]) or None
    return heading, None


def _text_and_box(item: MarkdownBlock) -> tuple[str, str]:
    """Return a card's text, with the comments that hold its marks, and what its checkbox holds."""
    return item.after_marker(comments=True).removeprefix(f"[{item.checkbox}]").lstrip(), item.checkbox or " "


def _date_digest(mark: PluginMark | None) -> str:
    return digest(mark.value if mark else None)[:3]


def _is_blank(item: Card | str) -> bool:
    return isinstance(item, str) and not item.strip()
