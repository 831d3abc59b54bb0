"""The steps that act on Tasks once the board is drawn: hands start on those in progress, and done ones are archived."""

import os
from collections.abc import Iterator
from datetime import date
from functools import partial
from itertools import pairwise

from canon.markdown.links import links_in
from canon.store import Canon, Change
from canon.tasks import Scope, Task
from canon.text import escape
from pulse.hands.dispatch import dispatch
from pulse.hands.status import hand_statuses
from pulse.tend.board import closed_on, is_due_for_archive
from pulse.tend.cards import Column, Lane, ParsedCard, TaskFinder, read_board
from pulse.tend.layout import within
from pulse.tend.steps import Action, LogItem, OwnerQuestion, Remark, StepOutput, TendContext

_PLANS = ".plans/"


def dispatch_hands(context: TendContext) -> Iterator[StepOutput]:
    """Start hands on the approved Tasks in progress, and ask the owner about what finished hands propose."""
    tasks = {task.id: task for lane, _, task in _tasks_on_board(context) if lane.column is Column.DOING}
    # Hands keep their own records, which an undo does not reverse.
    if started := dispatch(context.home, context.canon, tasks.values(), dry_run=context.dry):
        yield Action([LogItem("Started a hand on", tasks[task_id].title) for task_id in started if task_id in tasks])
    for status in hand_statuses(context.canon):
        if status.state in ("done", "blocked"):
            link = context.library.index().link(status.task.record.path, status.task.title)
            text = f"Decide on {link}: its hand proposes {status.state.title()}. {escape(status.reason[:200])}"
            yield OwnerQuestion(f"hand-{status.hand.record}", text, [str(status.hand.runs)])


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


def _tasks_on_board(context: TendContext) -> Iterator[tuple[Lane, ParsedCard, Task]]:
    finder = TaskFinder(context.canon)
    for lane, card in read_board(context.canon, context.layout.board).cards:
        parsed = card.parse()
        if parsed.mark and (task := finder.find(parsed)):
            yield lane, parsed, task


def _move_tasks(context: TendContext) -> Iterator[StepOutput]:
    canon = context.canon
    cards = _tasks_on_board(context)
    done_on = {task.id: parsed.day for _, parsed, task in cards if parsed.day and parsed.mark in ("done", "gone")}
    tasks = [task for task in canon.tasks.every(Scope.OPEN_OR_DONE) if _must_move(context, task, done_on.get(task.id))]
    if not tasks:
        return
    own_files = _own_files(context)
    planned = [(task, _moves(context, task, own_files.get(task.record.path, []))) for task in tasks]
    held = context.library.index().held_by_links({old: new for _, moves in planned for old, new in moves.items()})
    for task, moves in planned:
        if moves.keys() & held:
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


def _own_files(context: TendContext) -> dict[str, list[str]]:
    """Return, by a Task's path, its hand's progress log and the notes that name it in `task:`."""
    index = context.library.index()
    files: dict[str, list[str]] = {}
    for note in index.everything.values():
        names = note.values("task")
        if not names and note.is_a("progress"):
            names = [note.document.body]
        if len(names) == 1 and not within(note.path, context.layout.daily) and not note.opted_out:
            target = next((link.target for link in links_in(names[0])), names[0])
            if path := index.graph.resolve(target, note.path):
                files.setdefault(path, []).append(note.path)
    return files
