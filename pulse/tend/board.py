"""Draws the Tasks and the questions on the board. Cards keep their order, and all that the owner added."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime

from adapters.sources.items import digest
from canon.errors import BadInputError
from canon.kinds import file_stem
from canon.markdown.document import Document
from canon.store import Change
from canon.tasks import Scope, Task
from pulse.tasks.service import revised
from pulse.tend import MEMORY, Remembered
from pulse.tend.cards import COLUMNS, Card, Column, Lane, ParsedCard, TaskFinder, read_board
from pulse.tend.decisions import needs_decision
from pulse.tend.layout import within
from pulse.tend.moves import owners_moves
from pulse.tend.note import plain
from pulse.tend.plugin_marks import due_marks
from pulse.tend.steps import Action, LogItem, OwnerQuestion, Remark, TendContext
from pulse.voice.ranking import started_for_them

REMOVED_CARDS = "Cards from the board.md"
"""The note in the archive that keeps what the owner wrote on cards."""


def keep_board(context: TendContext) -> Iterator[Action | Remark]:
    """Take in the owner's moves, draw the Tasks and fill In Progress. Raises BadInputError for an unreadable board."""
    yield from _redraw(context, tasks=True, fill=True)
    for lane, card in read_board(context.canon, context.layout.board).cards:
        if not lane.is_archive and (doubt := _doubt_about_date(card)):
            yield Remark(f"{context.layout.board}: {doubt}")


def show_results(context: TendContext) -> Iterator[Action]:
    """Draw the questions that the steps asked, and the Tasks too if a step that deals in Tasks has run."""
    ran = context.questions
    tasks = "board" in ran or "inbox" in ran
    if tasks or any(ran.values()) or context.canon.find(context.layout.board):
        yield from _redraw(context, tasks=tasks, fill="board" in ran)


def tasks_on_board(context: TendContext) -> Iterator[tuple[Lane, ParsedCard, Task]]:
    finder = TaskFinder(context.canon)
    for lane, card in read_board(context.canon, context.layout.board).cards:
        parsed = card.parse()
        if parsed.mark and (task := finder.find(parsed)):
            yield lane, parsed, task


def closed_on(context: TendContext, task: Task, on_its_card: date | None = None) -> date | None:
    """Return the earlier of canon's day and the card's. Canon has none for a Task that it found closed already."""
    row = context.canon.tasks.row(task.record)
    if not row or not row.closed:
        return on_its_card
    return min(datetime.fromisoformat(row.closed).astimezone(context.now.tzinfo).date(), on_its_card or date.max)


def is_due_for_archive(context: TendContext, closed: date | None) -> bool:
    return closed is not None and (context.today - closed).days >= context.home.config.tend.archive_days


def _doubt_about_date(card: Card) -> str | None:
    """Return why an open Task's card does not give one day, if it does not."""
    parsed, dates = card.parse(), card.style.dates
    if parsed.mark in ("", "done", "gone"):
        return None
    if parsed.unreadable_date:
        example = dates.write(date(card.style.today.year, 12, 31))
        if not dates.is_usable:
            setting = "the Kanban plugin's date format is unreadable, or depends on Obsidian's language"
        else:
            setting = f"the board's date format is {dates.text}"
        cause = f"{parsed.unreadable_date} on “{parsed.title}” is no date or could be two, and {setting}"
        return f"{cause}. It sets no due date until you write it like {example}, or set the plugin's date format."
    marks = due_marks(card.plugin_marks)
    if len({mark.day for mark in marks}) > 1:
        return f"“{parsed.title}” has more than one date, of which {marks[-1].text} is its due date."
    return None


def _redraw(context: TendContext, *, tasks: bool, fill: bool) -> Iterator[Action]:
    canon, path = context.canon, context.layout.board
    if record := canon.find(path):
        canon.fresh(record)
    if tasks and (moves := owners_moves(canon, path, context.now)):
        yield moves
    drawing = _Drawing(context)
    if tasks:
        if owners_moves(canon, path, context.now):
            return  # A card that is still not taken in must not be drawn back to where it was.
        drawing.draw_tasks()
    drawing.draw_questions()
    if fill:
        drawing.fill_in_progress()
    if action := drawing.action():
        yield action


class _Drawing:
    """One redrawing of the board, with the changes to Tasks and to `MEMORY` that go with it."""

    def __init__(self, context: TendContext) -> None:
        self.context = context
        self.canon = context.canon
        self.path = context.layout.board
        self.record = self.canon.find(self.path)
        self.before = self.canon.text_at(self.path)
        self.board = read_board(self.canon, self.path)
        self.places: dict[Card, Column | None] = {}
        self.tasks: dict[Card, Task] = {}
        self.changes: dict[str, Change] = {}
        self.removed_notes = ""
        self.log_items: list[LogItem] = []
        self.remember: dict[str, Remembered | None] = {"board": self.path}
        if not self.record:  # Its questions went with it.
            self.remember |= {key: None for key in self.canon.state.all(MEMORY) if key.startswith("asked ")}

    def draw_tasks(self) -> None:
        finder = TaskFinder(self.canon)
        placed = set()
        for lane, card in self.board.cards:
            parsed = card.parse()
            task = finder.find(parsed) if parsed.mark else None
            if lane.is_archive:
                if task and not task.is_open:
                    placed.add(task.id)
            elif task and task.id not in placed:
                placed.add(task.id)
                stays_cancelled = card.is_off and task.status == "dropped"
                if not task.record.problem and not stays_cancelled:
                    self._draw_task(task, card, parsed)
            elif parsed.mark:
                self._remove_card(card, parsed)
        for task in self.canon.tasks.by_position(Scope.OPEN_OR_DONE):
            if task.id not in placed and not task.record.missing_since:
                self._draw_task(task, Card("", style=self.board.style), ParsedCard())

    def draw_questions(self) -> None:
        by_step = self.context.questions
        asked = {(step, question.key): question for step in by_step for question in by_step[step]}
        for lane, card in self.board.cards:
            if card.question and not lane.is_archive:
                step, key = card.question
                question = asked.pop((step, key), None)
                settled = not question and step in by_step
                if settled or card.checked or card.is_off or lane.column is Column.DONE:
                    self._remove_card(card, ParsedCard())
                elif question:
                    card.draw_question(step, key, question.text)
                    self._remember_asking(step, question)
        made_tasks = {ref for task in self.canon.tasks.every(Scope.OPEN) for ref in task.refs}
        for (step, key), question in asked.items():
            if self._remember_asking(step, question) and f"tend:{step}:{key}" not in made_tasks:
                card = Card("")
                card.draw_question(step, key, question.text)
                self.places[card] = Column.BLOCKED
                self.remember[f"put up {step}:{key}"] = self.context.id
                self.log_items.append(LogItem("Asked you", plain(question.text)))

    def fill_in_progress(self) -> None:
        """Start Tasks from the top of Todo until In Progress is full. Those that the owner must decide stay."""
        self.board.rearrange(self.places)
        lane = self.board.lane(Column.DOING)
        room = min(self.context.home.config.tend.in_progress, lane.limit or 100) - sum(
            not card.is_off for card in lane.cards
        )
        for card in self.board.lane(Column.TODO).cards:
            if room <= 0:
                break
            parsed = card.parse()
            task = self.tasks.get(card)
            if not task or parsed.mark != "todo" or needs_decision(self.context, task):
                continue
            if self._edit_task(task, {"status": "doing", "started_by": "board"}):
                room -= 1
                card.draw_task(parsed, task.id, task.record.path, task.title, task.due_day, "doing")
                self.places[card] = Column.DOING
                self.log_items.append(LogItem("Moved to In Progress", task.title))

    def action(self) -> Action | None:
        """Return all that the drawing changes, or None if that is nothing."""
        self.board.rearrange(self.places)
        document = Document(self.board.text)
        if "kanban_plugin" not in document.fields:
            document = document.with_fields({"kanban-plugin": "board"})
        changes = list(self.changes.values())
        if document.text != self.before:
            changes.insert(0, Change(self.path, self.record.revision if self.record else 0, document.text))
        if not changes and all(self.canon.state.get(MEMORY, key) == value for key, value in self.remember.items()):
            return None
        if changes and not self.log_items:
            self.log_items.append(LogItem("Updated", "the board"))
        if self.removed_notes:
            changes.append(self._archive_card_notes())
        return Action(self.log_items, changes, self.remember)

    def _draw_task(self, task: Task, card: Card, parsed: ParsedCard) -> None:
        mark = self._mark_for(task, parsed)
        if mark is None:
            self._remove_card(card, parsed)
            return
        day = task.due_day
        if mark == "done":
            day = closed_on(self.context, task, parsed.day if parsed.mark == "done" else None) or self.context.today
        elif task.status == "todo" and started_for_them(self.canon, task):
            self._edit_task(task, {"started_by": None})
        card.draw_task(parsed, task.id, task.record.path, task.title, day, mark)
        self.tasks[card] = task
        if mark in COLUMNS:
            self.places[card] = COLUMNS[mark]

    def _mark_for(self, task: Task, parsed: ParsedCard) -> str | None:
        """Return the mark that a Task's card should have, or None if it has no place on the board."""
        if task.status == "done":
            archived = within(task.record.path, self.context.layout.archive)
            return None if archived or is_due_for_archive(self.context, closed_on(self.context, task)) else "done"
        if parsed.mark == "aside" and task.is_open:
            return "aside"
        if not task.is_open or task.status == "someday":
            return None
        if task.status == "waiting" or task.next_actor == "other":
            return "blocked"
        if task.status == "doing":
            return "doing"
        return "held" if parsed.mark in ("doing", "held") else "todo"

    def _edit_task(self, task: Task, fields: dict[str, object]) -> bool:
        """Set a Task's fields. Return False if its file is gone, is a daily note, or has frontmatter too odd for it."""
        record = task.record
        if record.missing_since or within(record.path, self.context.layout.daily):
            return False
        with suppress(BadInputError):
            text = revised(Document(self.canon.records.text(record)), fields).text
            self.changes[record.path] = Change(record.path, record.revision, text)
        return record.path in self.changes

    def _remember_asking(self, step: str, question: OwnerQuestion) -> bool:
        """Remember what a question is about, and return whether any of that is new to the owner."""
        key = f"asked {step}:{question.key}"
        about = {digest(item)[:8] for item in question.about}
        self.remember[key] = sorted(about)
        run_id = self.canon.state.get(MEMORY, f"put up {step}:{question.key}")
        undone = self.canon.history.has_author(f"undo {run_id}", self.path)
        return not self.record or undone or not about <= set(self.canon.state.get(MEMORY, key) or ())

    def _remove_card(self, card: Card, parsed: ParsedCard) -> None:
        self.places[card] = None
        if parsed.extra or card.details:
            self.removed_notes += f"- {card.words}\n{card.details}".replace("\r\n", "\n")

    def _archive_card_notes(self) -> Change:
        """Keep what the owner wrote on the removed cards in a note in the archive."""
        path = self.context.layout.archive + REMOVED_CARDS
        if note := self.context.library.at(path):
            return note.change(note.document.with_lines(self.removed_notes))
        return Change(path, 0, self.context.new_note(file_stem(path), {}, self.removed_notes).text)
