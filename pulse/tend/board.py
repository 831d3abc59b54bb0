"""Draws the Tasks and the questions on the board. Cards keep their order, and all that the owner added."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime

from adapters.sources.items import digest
from canon.errors import BadInputError
from canon.markdown.document import Document
from canon.store import Change
from canon.tasks import Scope, Task
from canon.text import escape
from pulse.hands import dispatch as hands
from pulse.hands.status import hand_statuses
from pulse.tasks.service import revised
from pulse.tend import MEMORY, Remembered
from pulse.tend.cards import (
    EMPTY,
    HOMES,
    Board,
    Card,
    Column,
    ParsedCard,
    TaskFinder,
    column_of,
    draw,
    lanes_of,
    question_on,
    question_text,
    read_board,
    rearrange,
    words_on,
)
from pulse.tend.layout import within
from pulse.tend.moves import owners_moves
from pulse.tend.note import new_note, plain
from pulse.tend.steps import Action, LogItem, OwnerQuestion, StepOutput, TendContext
from pulse.voice.ranking import started_for_them


def keep_board(tending: TendContext) -> Iterator[StepOutput]:
    """Raises BadInputError for a board that cannot be read."""
    yield from _redraw(tending, tasks=True, fill=True)


def show_results(tending: TendContext) -> Iterator[StepOutput]:
    """The last step of every scope. It touches the Tasks' cards only after a step that deals in Tasks."""
    ran = tending.questions
    if ran.keys() & {"board", "inbox"} or any(ran.values()) or tending.canon.find(tending.layout.board):
        yield from _redraw(tending, tasks=bool(ran.keys() & {"board", "inbox"}), fill="board" in ran)


def _redraw(tending: TendContext, *, tasks: bool, fill: bool) -> Iterator[Action]:
    canon, path = tending.canon, tending.layout.board
    if record := canon.find(path):
        canon.fresh(record)
    if tasks and (moves := owners_moves(canon, path, tending.now)):
        yield moves
    drawing = _Drawing(tending)
    if tasks:
        if owners_moves(canon, path, tending.now):
            return  # A card that is still not taken in must not be drawn back to where it was.
        drawing.draw_tasks()
    drawing.draw_questions()
    if fill:
        drawing.fill()
    if action := drawing.action():
        yield action


def closed_on(tending: TendContext, task: Task, on_its_card: date | None = None) -> date | None:
    """The earlier date counts. Canon has none for a Task that was closed already when it was found in the vault."""
    row = tending.canon.tasks.row(task.record)
    known = datetime.fromisoformat(row.closed).astimezone(tending.now.tzinfo).date() if row and row.closed else None
    return min(filter(None, (known, on_its_card)), default=None)


def is_ripe(tending: TendContext, closed: date | None) -> bool:
    return closed is not None and (tending.today - closed).days >= tending.home.config.tend.archive_days


class _Drawing:
    def __init__(self, tending: TendContext) -> None:
        self.tending, self.canon, self.path = tending, tending.canon, tending.layout.board
        self.record = self.canon.find(self.path)
        self.before = self.canon.text_at(self.path)
        self.board = (self.before.strip() and read_board(self.canon, self.path)) or Board(EMPTY)
        self.lanes = lanes_of(self.board)
        self.places: dict[Card, Column | None] = {}
        self.tasks: dict[Card, Task] = {}
        self.changes: dict[str, Change] = {}
        self.farewells: list[str] = []
        self.deeds: list[LogItem] = []
        self.remember: dict[str, Remembered | None] = {"board": self.path}
        if not self.record:  # Its questions went with it.
            self.remember |= {key: None for key in self.canon.state.all(MEMORY) if key.startswith("asked ")}

    def action(self) -> Action | None:
        rearrange(self.board, self.places)
        text = self.board.text
        if "kanban_plugin" not in Document(text).fields:
            text = Document(text).with_fields({"kanban-plugin": "board"}).text
        changes = [Change(self.path, self.record.revision if self.record else 0, text)] * (text != self.before)
        changes += self.changes.values()
        if not changes and all(self.canon.state.get(MEMORY, key) == value for key, value in self.remember.items()):
            return None
        deeds = self.deeds or [LogItem("Updated", "the board")] * bool(changes)
        return Action(deeds, [*changes, *self._keepsakes()], self.remember)

    def draw_tasks(self) -> None:
        finder, placed = TaskFinder(self.canon), set()
        for lane, card in self.board.cards:
            face = ParsedCard.of(card)
            task = finder.of(face) if face.mark else None
            if lane.is_archive:
                placed |= {task.id} if task and not task.is_open else set()
            elif task and task.id not in placed:
                placed.add(task.id)
                if not task.record.problem:
                    self._place(task, card, face)
            elif face.mark:
                self._see_off(card, face)
        for task in self.canon.tasks.by_position(Scope.OPEN_OR_DONE):
            if task.id not in placed and not task.record.missing_since:
                self._place(task, Card(""), ParsedCard())

    def _place(self, task: Task, card: Card, face: ParsedCard) -> None:
        mark = self._mark(task, face)
        if mark is None:
            self._see_off(card, face)
            return
        day = task.due_day
        if mark == "done":
            day = closed_on(self.tending, task, face.day if face.mark == "done" else None) or self.tending.today
        elif task.status == "todo" and started_for_them(self.canon, task):
            self._edit(task, {"started_by": None})
        draw(card, face, task.id, task.record.path, task.title, day, mark)
        self.tasks[card] = task
        if mark in HOMES:
            self.places[card] = HOMES[mark]

    def _mark(self, task: Task, face: ParsedCard) -> str | None:
        """None for a Task that has no place on the board."""
        if task.status == "done":
            archived = within(task.record.path, self.tending.layout.archive)
            return None if archived or is_ripe(self.tending, closed_on(self.tending, task)) else "done"
        if face.mark == "aside" and task.is_open:
            return "aside"
        if not task.is_open or task.status == "someday":
            return None
        if task.status == "waiting" or task.next_actor == "other":
            return "blocked"
        return "doing" if task.status == "doing" else "held" if face.mark in ("doing", "held") else "todo"

    def _edit(self, task: Task, fields: dict[str, object]) -> bool:
        """False for a Task whose file is gone, is a daily note, or has frontmatter too odd to be changed."""
        record = task.record
        if record.missing_since or within(record.path, self.tending.layout.daily):
            return False
        with suppress(BadInputError):
            text = revised(Document(self.canon.records.text(record)), fields).text
            self.changes[record.path] = Change(record.path, record.revision, text)
        return record.path in self.changes

    def fill(self) -> None:
        rearrange(self.board, self.places)
        lane = self.lanes[Column.DOING]
        room = min(self.tending.home.config.tend.in_progress, lane.limit or 100) - len(lane.cards)
        for card in self.lanes[Column.TODO].cards:
            face, task = ParsedCard.of(card), self.tasks.get(card)
            if room <= 0:
                break
            if task and face.mark == "todo" and self._edit(task, {"status": "doing", "started_by": "board"}):
                room -= 1
                draw(card, face, task.id, task.record.path, task.title, face.day, "doing")
                self.places[card] = Column.DOING
                self.deeds.append(LogItem("Moved to In Progress", task.title))

    def draw_questions(self) -> None:
        asked = {(step, one.key): one for step, questions in self.tending.questions.items() for one in questions}
        as_tasks = {ref for task in self.canon.tasks.every(Scope.OPEN) for ref in task.refs}
        for lane, card in self.board.cards:
            if not lane.is_archive and (key := question_on(card)):
                question = asked.pop(key, None)
                settled = not question and key[0] in self.tending.questions
                if settled or card.checked or column_of(lane) is Column.DONE:
                    self._see_off(card, ParsedCard())
                elif question:
                    card.text = question_text(*key, question.text)
                    self._is_news(key[0], question)
        for (step, _), question in asked.items():
            if self._is_news(step, question) and f"tend:{step}:{question.key}" not in as_tasks:
                self.places[Card(question_text(step, question.key, question.text))] = Column.BLOCKED
                self.remember[f"put up {step}:{question.key}"] = self.tending.id
                self.deeds.append(LogItem("Asked you", plain(question.text)))

    def _is_news(self, step: str, question: OwnerQuestion) -> bool:
        """Also remembers that it has now been asked."""
        key, about = f"asked {step}:{question.key}", sorted({digest(item)[:8] for item in question.about})
        self.remember[key] = about
        run = self.canon.state.get(MEMORY, f"put up {step}:{question.key}")
        undone = self.canon.history.has_author(f"undo {run}", self.path)
        return not self.record or undone or not set(about) <= set(self.canon.state.get(MEMORY, key) or ())

    def _see_off(self, card: Card, face: ParsedCard) -> None:
        self.places[card] = None
        if face.extra or card.more:
            self.farewells.append(f"- {words_on(card)}\n{card.more}".replace("\r\n", "\n"))

    def _keepsakes(self) -> list[Change]:
        """What the owner wrote on a card outlives the card."""
        if not self.farewells:
            return []
        path, lines = f"{self.tending.layout.archive}Cards from the board.md", "".join(self.farewells)
        note = self.tending.library.at(path)
        if note:
            return [note.change(note.document.with_lines(lines))]
        return [Change(path, 0, new_note("Cards from the board", {}, lines, self.tending.today))]


def dispatch(tending: TendContext) -> Iterator[StepOutput]:
    canon = tending.canon
    board, finder = read_board(canon, tending.layout.board), TaskFinder(canon)
    cards = [card for lane, card in (board.cards if board else ()) if column_of(lane) is Column.DOING]
    tasks = {task.id: task for face in map(ParsedCard.of, cards) if face.mark and (task := finder.of(face))}
    # Hands keep their own books, which an undo does not reverse.
    if started := hands.dispatch(tending.home, canon, tasks.values(), dry_run=tending.dry):
        yield Action([LogItem("Started a hand on", tasks[task_id].title) for task_id in started if task_id in tasks])
    for one in hand_statuses(canon):
        if one.state in ("done", "blocked"):
            link = tending.library.shelf().link(one.task.record.path, one.task.title)
            text = f"Decide on {link}: its hand proposes {one.state.title()}. {escape(one.reason[:200])}"
            yield OwnerQuestion(f"hand-{one.hand.record}", text, [str(one.hand.runs)])
