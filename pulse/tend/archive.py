"""Moves done Tasks to the archive with their own files, and back if they are reopened."""

import os
from collections.abc import Iterator
from datetime import date
from functools import partial
from itertools import pairwise

from canon.store import Canon, Change
from canon.tasks import Scope, Task
from pulse.tend.board import closed_on, is_due_for_archive, tasks_on_board
from pulse.tend.layout import within
from pulse.tend.own_notes import OwnNotes
from pulse.tend.steps import Action, Remark, StepOutput, TendContext

_PLANS = ".plans/"


def archive_tasks(context: TendContext) -> Iterator[StepOutput]:
    """Move each done Task and its own files to the archive, and bring them back if it is reopened."""
    yield from _move_tasks(context)
    # A plan is hidden, and so no record. It follows wherever its Task has gone, also after an undo.
    root, archive = context.canon.vault.root, context.layout.archive
    for source, target, archiving in ((_PLANS, archive + _PLANS, True), (archive + _PLANS, _PLANS, False)):
        for plan in sorted((root / source).glob("*.md")):
            task = context.canon.tasks.named(plan.stem)
            left_behind = task and within(task.record.path, archive) == archiving
            if left_behind and not (root / target / plan.name).exists() and not plan.parent.is_symlink():
                yield Action(effect=partial(os.renames, plan, root / target / plan.name))


def _move_tasks(context: TendContext) -> Iterator[StepOutput]:
    canon = context.canon
    cards = tasks_on_board(context)
    done_on = {task.id: parsed.day for _, parsed, task in cards if parsed.day and parsed.mark in ("done", "gone")}
    tasks = [task for task in canon.tasks.every(Scope.OPEN_OR_DONE) if _must_move(context, task, done_on.get(task.id))]
    if not tasks:
        return
    own_notes = OwnNotes(context)
    planned = [(task, _moves(context, task, own_notes.of(task))) for task in tasks]
    held = context.library.index().held_by_links({old: new for _, moves in planned for old, new in moves.items()})
    for task, wanted in planned:
        # Its notes may link to each other, so if one cannot move, none does.
        is_held = bool(wanted.keys() & held)
        moves = _moves(context, task, []) if is_held else wanted
        if is_held and context.library.index().held_by_links(moves):
            yield Remark(f"{task.record.path} stays where it is, because moving it would break a link.")
        elif moves:
            changes = [Change(old, canon.get(old).revision, canon.text_at(old), new) for old, new in moves.items()]
            yield Action.of("Took out of the archive" if task.is_open else "Archived", task.title, *changes)


def _must_move(context: TendContext, task: Task, on_its_card: date | None) -> bool:
    record = task.record
    if record.problem or record.missing_since or within(record.path, context.layout.daily):
        return False
    if within(record.path, context.layout.archive):
        return task.is_open
    return not task.is_open and is_due_for_archive(context, closed_on(context, task, on_its_card))


def _moves(context: TendContext, task: Task, own_files: list[str]) -> dict[str, str]:
    """Return the new path of each of a Task's files that is on the wrong side of the archive."""
    canon, archive = context.canon, context.layout.archive
    paths = [path for path in (task.record.path, *own_files) if within(path, archive) == task.is_open]
    if task.is_open:
        origins = {path: _archived_from(canon, path) for path in paths}
        return {path: origin for path, origin in origins.items() if origin}
    dated = f"{archive}{context.today}/"  # A namesake that was archived earlier keeps its place.
    return {path: dated + path if canon.find(archive + path) else archive + path for path in paths}


def _archived_from(canon: Canon, path: str) -> str | None:
    """Return where tending took an archived file from, or None if the owner put it there."""
    moves = [(old, new) for old, new in pairwise(canon.history.of(canon.get(path).number)) if old.path != new.path]
    return moves[-1][0].path if moves and moves[-1][1].role == "tend" else None
