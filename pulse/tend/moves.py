"""Takes in what the owner did on the board: cards moved, ticked, renamed, dated or typed."""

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
from pulse.tend.board_repeats import BoardMemory
from pulse.tend.cards import COLUMNS, MARKS, Card, Column, Lane, ParsedCard, TaskFinder, read_board
from pulse.tend.note import task_from_line, title_of
from pulse.tend.plugin_marks import BoxState
from pulse.tend.steps import Action, LogItem
from pulse.tend.typed_cards import take_apart

_STATUSES = MARKS | {Column.BLOCKED: "waiting"}


def owners_moves(canon: Canon, path: str, now: datetime) -> Action | None:
    """Return what the owner's edits of the board change. It marks their cards too, so no move is taken in twice."""
    record = canon.find(path)
    if record is None:
        return None
    board = read_board(canon, path)
    cards = [(lane, card, card.parse()) for lane, card in board.cards]
    drawn = {parsed.target for _, _, parsed in cards if parsed.mark}
    memory = BoardMemory(canon, record, drawn)
    reader = _MoveReader(canon, TaskFinder(canon), memory, now, f"{path}@{record.revision}", drawn)
    for lane, card, parsed in cards:
        with suppress(BadInputError):  # That Task's frontmatter is odd. Its card stays as it is.
            reader.read(lane, card, parsed)
    if not cards or board.text == canon.records.text(record):
        return None
    board.rearrange(reader.places)
    return Action(reader.log_items, [*reader.changes.values(), Change(path, record.revision, board.text)])


@dataclass
class _MoveReader:
    """Collects the changes to Tasks that the cards ask for, and redraws those cards."""

    canon: Canon
    finder: TaskFinder
    memory: BoardMemory
    now: datetime
    origin: str
    drawn: set[str]  # The file names of the Tasks that have a card.
    changes: dict[str, Change] = field(default_factory=dict)
    log_items: list[LogItem] = field(default_factory=list)
    places: dict[Card, Column | None] = field(default_factory=dict)

    def read(self, lane: Lane, card: Card, parsed: ParsedCard) -> None:
        column = lane.column
        if card.question:
            if column in (Column.TODO, Column.DOING) and not card.checked and not card.is_off:
                self._add_task(card, column, {"refs": [f"tend:{':'.join(card.question)}"]})
        elif parsed.mark:
            touched = parsed.retitled or parsed.redated or _status_and_mark(lane, card, parsed.mark)[1] != parsed.mark
            if touched and (task := self.finder.find(parsed)):
                self._change_task(task, lane, card, parsed)
        elif column and (task := self.finder.find(parsed)):
            self._change_task(task, lane, card, parsed)
        elif column and not card.is_off and (title := title_of(take_apart(card, parsed).line, card.style)):
            if task := self._without_a_card.pop(title.casefold(), None):
                self._change_task(task, lane, card, replace(parsed, title="", extra=take_apart(card, parsed).extra))
            elif task := self.memory.closed_task_of(card, title):
                self.log_items.append(LogItem("Had already", task.title))
                linked = replace(parsed, title="", extra=take_apart(card, parsed).extra)
                card.draw_task(linked, task.id, task.record.path, task.title, task.due_day, MARKS[column])
            else:
                self._add_task(card, _column_of_typed(card, column), {})

    def _add_task(self, card: Card, column: Column, fields: dict[str, object]) -> None:
        parsed = card.parse()
        typed = take_apart(card, parsed)
        origin = f"{self.origin}#{len(self.changes)}"
        fields = {"status": _STATUSES[column], **fields}
        task = task_from_line(self.canon, typed.line, fields, origin, self.now, typed.details, card.style)
        self.changes[task.change.path] = task.change
        self.log_items.append(LogItem("Added", task.title))
        card.details = ""
        extra = f"{typed.extra} {typed.from_details}".strip()
        parsed = replace(parsed, extra=extra, block_id=parsed.block_id or typed.block_id)
        day = self._done_on(parsed) if column is Column.DONE else task.due
        card.draw_task(parsed, task.id, task.change.path, task.title, day, MARKS[column])
        self.places[card] = column

    def _change_task(self, task: Task, lane: Lane, card: Card, parsed: ParsedCard) -> None:
        record = task.record
        if record.problem or record.missing_since:
            return
        status, mark = _status_and_mark(lane, card, parsed.mark)
        fields: dict[str, object] = {"started_by": None} if status else {}
        # A Task that was closed after its card was drawn stays closed: the move was made without knowing that.
        if status and status != task.status and (task.is_open or parsed.mark in ("", "done", "gone")):
            fields["status"] = status
            self.log_items.append(LogItem("Changed", f"{task.title} to {status}"))
        if status in ("todo", "doing") and task.next_actor == "other" and parsed.mark == "blocked":
            fields["next_actor"] = "owner"
        if parsed.redated and "done" not in (parsed.mark, mark) and parsed.day != task.due_day:
            fields["due"] = parsed.day
            self.log_items.append(LogItem("Changed", task.title))
        earlier = self.changes.get(record.path)  # A Task may have two cards.
        text = earlier.text if earlier and earlier.text else self.canon.records.text(record)
        document = revised(Document(text), fields, title=parsed.title if parsed.retitled else None)
        if parsed.retitled:
            self.log_items.append(LogItem("Changed", parsed.title))
        if document.text != text:
            self.changes[record.path] = Change(record.path, record.revision, document.text)
        day = self._done_on(parsed) if mark == "done" else parsed.day
        if not parsed.redated and mark not in ("done", "gone"):
            day = task.due_day
        card.draw_task(parsed, task.id, record.path, parsed.title or task.title, day, mark)
        if mark in COLUMNS:
            self.places[card] = COLUMNS[mark]

    def _done_on(self, parsed: ParsedCard) -> date:
        return min(parsed.done_day or date.max, self.now.date())

    @cached_property
    def _without_a_card(self) -> dict[str, Task]:
        """The open Tasks that have no card, by title. To type such a title is to place its card."""
        ids = (row.id for row in self.canon.tasks.rows(Scope.OPEN) if row.stem not in self.drawn)
        return {task.title.casefold(): task for task in map(self.canon.tasks.named, ids) if task}


def _status_and_mark(lane: Lane, card: Card, mark: str) -> tuple[str | None, str]:
    """Return the status that a card's place asks for, if it asks for one, and the mark that replaces `mark`."""
    column = lane.column
    was_closed = mark in ("done", "gone")
    if card.is_off:
        return (None if mark == "gone" else "dropped"), "gone"
    if lane.is_archive and was_closed:
        return None, "gone"
    if lane.is_archive and card.checked:
        return "done", "gone"
    if lane.is_archive:
        return "dropped", "gone"
    if card.checked and not was_closed:
        return "done", "done"
    if column is None:
        return _status_in_own_lane(lane, mark), "aside"
    if column is Column.TODO and mark == "doing":
        return "todo", "held"
    if column is Column.TODO and card.state is BoxState.STARTED and mark in ("", "todo", "held"):
        return "doing", "doing"
    if column is not COLUMNS.get(mark):
        return _STATUSES[column], MARKS[column]
    if column is Column.DONE and not card.checked:
        return "todo", "todo"
    return None, mark


def _status_in_own_lane(lane: Lane, mark: str) -> str | None:
    if mark == "aside":  # It was there already.
        return None
    with suppress(ValueError):
        return read_status(lane.name)  # Such as "Someday".
    return "todo" if mark in ("done", "doing") else None


def _column_of_typed(card: Card, column: Column) -> Column:
    if card.checked:
        return Column.DONE
    return Column.DOING if card.state is BoxState.STARTED and column is Column.TODO else column
