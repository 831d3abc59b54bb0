"""Takes in what the owner did on the board: cards moved, ticked, renamed, dated or typed."""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from functools import cached_property

from canon.errors import BadInputError
from canon.kinds import read_status
from canon.markdown.document import Document
from canon.store import Canon, Change
from canon.tasks import Scope, Task
from pulse.tasks.service import revised
from pulse.tend.cards import (
    HOMES,
    Card,
    Column,
    Lane,
    ParsedCard,
    TaskFinder,
    column_of,
    draw,
    question_on,
    read_board,
    rearrange,
    words_on,
)
from pulse.tend.note import DATE, task_from_line, title_of
from pulse.tend.steps import Action, LogItem

_MARKS = {Column.TODO: "todo", Column.DOING: "doing", Column.BLOCKED: "blocked", Column.DONE: "done"}
_STATUSES = _MARKS | {Column.BLOCKED: "waiting"}
_TAG = re.compile(r"#(?!\d+$)[\w/-]+")


def owners_moves(canon: Canon, path: str, now: datetime) -> Action | None:
    """The Tasks change in the same commit that marks their cards, so no move is taken in twice."""
    record, board = canon.find(path), read_board(canon, path)
    if record is None or board is None:
        return None
    intake = _Intake(canon, now, f"{path}@{record.revision}")
    cards = [(lane, card, ParsedCard.of(card)) for lane, card in board.cards]
    intake.marked = {face.target for _, _, face in cards if face.mark}
    for lane, card, face in cards:
        with suppress(BadInputError):  # That Task's frontmatter is odd. Its card stays as it is.
            intake.take(lane, card, face)
    if board.text == canon.records.text(record):
        return None
    rearrange(board, intake.places)
    return Action(intake.deeds, [*intake.changes.values(), Change(path, record.revision, board.text)])


@dataclass
class _Intake:
    canon: Canon
    now: datetime
    origin: str
    marked: set[str] = field(default_factory=set)
    changes: dict[str, Change] = field(default_factory=dict)
    deeds: list[LogItem] = field(default_factory=list)
    places: dict[Card, Column | None] = field(default_factory=dict)

    def take(self, lane: Lane, card: Card, face: ParsedCard) -> None:
        column = column_of(lane)
        if question := question_on(card):
            if column in (Column.TODO, Column.DOING) and not card.checked:
                self._add(card, ParsedCard(), column, {"refs": [f"tend:{':'.join(question)}"]})
        elif face.mark:
            if _is_touched(lane, card, face) and (task := self._finder.of(face)):
                self._change(task, lane, card, face)
        elif column and (task := self._finder.of(face)):
            self._change(task, lane, card, face)
        elif column and (title := title_of(_typed(card)[0])):
            face = replace(face, title="", extra=_typed(card)[1])
            if task := self._without_a_card.pop(title.casefold(), None):
                self._change(task, lane, card, face)
            else:
                self._add(card, face, Column.DONE if card.checked else column, {})

    def _add(self, card: Card, face: ParsedCard, column: Column, fields: dict[str, object]) -> None:
        origin, fields = f"{self.origin}#{len(self.changes)}", {"status": _STATUSES[column], **fields}
        task = task_from_line(self.canon, _typed(card)[0], fields, origin, self.now, card.more)
        self.changes[task.change.path] = task.change
        self.deeds.append(LogItem("Added", task.title))
        card.more = ""
        day = self._done_on(face) if column is Column.DONE else task.due
        draw(card, face, task.id, task.change.path, task.title, day, _MARKS[column])
        self.places[card] = column

    def _change(self, task: Task, lane: Lane, card: Card, face: ParsedCard) -> None:
        record = task.record
        if record.problem or record.missing_since:
            return
        status, mark = _meaning(lane, card, face)
        fields: dict[str, object] = {"started_by": None} if status else {}
        # A Task that was closed after its card was drawn stays closed: the move was made without knowing that.
        if status and status != task.status and (task.is_open or face.mark in ("", "done", "gone")):
            fields["status"] = status
            self.deeds.append(LogItem("Changed", f"{task.title} to {status}"))
        if status in ("todo", "doing") and task.next_actor == "other" and face.mark == "blocked":
            fields["next_actor"] = "owner"
        if face.redated and "done" not in (face.mark, mark) and face.day != task.due_day:
            fields["due"] = face.day
            self.deeds.append(LogItem("Changed", task.title))
        earlier = self.changes.get(record.path)
        text = (earlier and earlier.text) or self.canon.records.text(record)
        document = revised(Document(text), fields, title=face.title if face.retitled else None)
        if face.retitled:
            self.deeds.append(LogItem("Changed", face.title))
        if document.text != text:
            self.changes[record.path] = Change(record.path, record.revision, document.text)
        day = self._done_on(face) if mark == "done" else face.day
        draw(card, face, task.id, record.path, face.title or task.title, day, mark)
        if mark in HOMES:
            self.places[card] = HOMES[mark]

    def _done_on(self, face: ParsedCard) -> date:
        """A date that the card had while it was open was its deadline."""
        today = self.now.date()
        return min(face.day, today) if face.day and (face.redated or face.mark == "done") else today

    @cached_property
    def _finder(self) -> TaskFinder:
        return TaskFinder(self.canon)

    @cached_property
    def _without_a_card(self) -> dict[str, Task]:
        """By title. To type a Task's title is to place its card."""
        missing = (
            self.canon.tasks.named(row.id) for row in self.canon.tasks.rows(Scope.OPEN) if row.stem not in self.marked
        )
        return {task.title.casefold(): task for task in missing if task}


def _typed(card: Card) -> tuple[str, str]:
    """Its words, and the tags after them. Inside the card's link, the plugin would not see those."""
    words = words_on(card).split()
    tags: list[str] = []
    for place in reversed(range(1, len(words))):
        if _TAG.fullmatch(words[place]):
            tags.insert(0, words.pop(place))
        elif not DATE.fullmatch(words[place]):
            break
    return " ".join(words), " ".join(tags)


def _is_touched(lane: Lane, card: Card, face: ParsedCard) -> bool:
    return face.retitled or face.redated or _meaning(lane, card, face)[1] != face.mark


def _meaning(lane: Lane, card: Card, face: ParsedCard) -> tuple[str | None, str]:
    """The status that the card's place asks for, if it asks for one, and the card's new mark."""
    column = column_of(lane)
    if lane.is_archive:
        return None if face.mark in ("gone", "done") else "done" if card.checked else "dropped", "gone"
    if card.checked and face.mark not in ("done", "gone"):
        return "done", "done"
    if column is None:
        with suppress(ValueError):
            return None if face.mark == "aside" else read_status(lane.name), "aside"
        return "todo" if face.mark in ("done", "doing") else None, "aside"
    if column is not HOMES.get(face.mark):
        return _STATUSES[column], "held" if column is Column.TODO and face.mark == "doing" else _MARKS[column]
    return ("todo", "todo") if column is Column.DONE and not card.checked else (None, face.mark)
