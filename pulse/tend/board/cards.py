"""What a card says, and what its hidden mark remembers.

The mark holds the lane, title and date that Pulse last drew. So the board alone shows what the owner has changed
since, also in a new home, after an undo, or when a sync brings back an older copy.
"""

import re
from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from functools import cached_property

from adapters.sources.items import digest
from canon.errors import BadInputError
from canon.kinds import file_stem
from canon.store import Canon
from canon.tasks import Task
from canon.text import one_line
from pulse.tend.board.kanban import Board, Card, Lane
from pulse.tend.new_tasks import DATE, marked_day
from pulse.tend.note import BLOCK_ID, UNLINKABLE, label, require_line_ends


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
_MARK = re.compile(r"(?<!\\)<!-- (todo|held|doing|blocked|done|aside|gone) (\w{8})(\w{3})(\w{3}) -->")
_QUESTION = re.compile(r"(?<!\\)<!-- ask (\w+):([\w-]+) -->")
_LINK = re.compile(r"\[\[([^\[\]|#]+)(?:\|([^\[\]]*))?\]\]")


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
        require_line_ends(text)
        if record.problem:
            raise BadInputError(record.problem)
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
        linked = self._canon.tasks.where("stem = ?", name) if name else []
        marked = [task for task in linked if digest(task.id)[:8] == face.key]
        if face.key and not marked and face.key in self._ids:
            return self._canon.tasks.named(self._ids[face.key])
        return next(iter(marked or linked), None)

    @cached_property
    def _ids(self) -> dict[str, str]:
        return {digest(task_id)[:8]: task_id for (task_id,) in self._canon.db.rows("select id from tasks")}
