"""Moves a done Task and its own files to the archive, and brings them back if it is reopened."""

import os
from collections.abc import Iterator
from datetime import date
from functools import partial
from itertools import pairwise

from canon.markdown.links import links_in
from canon.records import Record
from canon.store import Canon, Change
from canon.tasks import Scope, Task
from pulse.tend.board import closed_on, is_ripe
from pulse.tend.cards import ParsedCard, TaskFinder, read_board
from pulse.tend.layout import within
from pulse.tend.library import is_opted_out
from pulse.tend.steps import Action, Remark, StepOutput, TendContext

_PLANS = ".plans/"


def archive(tending: TendContext) -> Iterator[StepOutput]:
    yield from _move_tasks(tending)
    yield from _move_plans(tending)


def _move_plans(tending: TendContext) -> Iterator[Action]:
    """A plan is hidden, and so no record. It follows wherever its Task has gone, also after an undo."""
    root, folder = tending.canon.vault.root, tending.layout.archive
    for here, there, archived in ((_PLANS, folder + _PLANS, True), (folder + _PLANS, _PLANS, False)):
        for plan in sorted((root / here).glob("*.md")):
            task, new = tending.canon.tasks.named(plan.stem), root / there / plan.name
            left_behind = task and within(task.record.path, folder) == archived
            if left_behind and not new.exists() and not plan.parent.is_symlink():
                yield Action([], effect=partial(os.renames, plan, new))


def _move_tasks(tending: TendContext) -> Iterator[StepOutput]:
    canon, on_cards = tending.canon, _dates_on_cards(tending)
    tasks = [task for task in canon.tasks.every(Scope.OPEN_OR_DONE) if _is_misplaced(tending, task, on_cards)]
    if not tasks:
        return
    own = _own_files(tending)
    plans = {task.id: _moves(tending, task, own.get(task.record.path, [])) for task in tasks}
    held = tending.library.shelf().held_by_links({old: new for moves in plans.values() for old, new in moves.items()})
    for task in (task for task in tasks if plans[task.id]):
        moves = plans[task.id]
        if moves.keys() & held:
            yield Remark(f"{task.record.path} stays where it is, because moving it would break a link.")
            continue
        records = [canon.get(path) for path in moves]
        changes = [Change(one.path, one.revision, canon.records.text(one), moves[one.path]) for one in records]
        yield Action.of("Took out of the archive" if task.is_open else "Archived", task.title, *changes)


def _is_misplaced(tending: TendContext, task: Task, on_cards: dict[str, date]) -> bool:
    record, layout = task.record, tending.layout
    if record.problem or record.missing_since or within(record.path, layout.daily):
        return False
    if within(record.path, layout.archive):
        return task.is_open
    return not task.is_open and is_ripe(tending, closed_on(tending, task, on_cards.get(task.id)))


def _moves(tending: TendContext, task: Task, own: list[str]) -> dict[str, str]:
    canon, folder = tending.canon, tending.layout.archive
    paths = [path for path in (task.record.path, *own) if within(path, folder) == task.is_open]
    if task.is_open:
        return {path: origin for path in paths if (origin := _archived_from(canon, canon.get(path)))}
    # A namesake that was archived earlier keeps its place.
    return {path: f"{folder}{tending.today}/{path}" if canon.find(folder + path) else folder + path for path in paths}


def _archived_from(canon: Canon, record: Record) -> str | None:
    """None for a file that the owner put in the archive."""
    moves = [pair for pair in pairwise(canon.history.of(record.number)) if pair[0].path != pair[1].path]
    return moves[-1][0].path if moves and moves[-1][1].role == "tend" else None


def _own_files(tending: TendContext) -> dict[str, list[str]]:
    """By a Task's path, its hand's progress log and the notes that name it in `task:`."""
    shelf, own = tending.library.shelf(), dict[str, list[str]]()
    for note in shelf.everything.values():
        names = note.values("task") or [note.document.body] * note.is_a("progress")
        if len(names) == 1 and not within(note.path, tending.layout.daily) and not is_opted_out(note):
            target = next((link.target for link in links_in(names[0])), names[0])
            if path := shelf.graph.resolve(target, note.path):
                own.setdefault(path, []).append(note.path)
    return own


def _dates_on_cards(tending: TendContext) -> dict[str, date]:
    board, finder = read_board(tending.canon, tending.layout.board), TaskFinder(tending.canon)
    faces = [ParsedCard.of(card) for _, card in (board.cards if board else ())]
    done = (face for face in faces if face.mark in ("done", "gone"))
    return {task.id: face.day for face in done if face.day and (task := finder.of(face))}
