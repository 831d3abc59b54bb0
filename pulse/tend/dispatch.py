"""Starts hands on the Tasks in progress, once the board is drawn."""

from collections.abc import Iterator

from canon.text import escape
from pulse.hands.dispatch import dispatch
from pulse.hands.status import hand_statuses
from pulse.tend.board import tasks_on_board
from pulse.tend.cards import Column
from pulse.tend.decisions import needs_decision
from pulse.tend.steps import Action, LogItem, OwnerQuestion, Remark, StepOutput, TendContext


def dispatch_hands(context: TendContext) -> Iterator[StepOutput]:
    """Start hands on the approved Tasks in progress, and ask the owner about what finished hands propose."""
    tasks = {task.id: task for lane, _, task in tasks_on_board(context) if lane.column is Column.DOING}
    for status in hand_statuses(context.canon, list(tasks)):
        if status.state == "ready" and needs_decision(context, status.task):
            del tasks[status.task.id]
            yield Remark(f"No hand was started on “{status.task.title}”, because that is yours to decide.")
    # Hands keep their own records, which an undo does not reverse.
    if started := dispatch(context.home, context.canon, tasks.values(), dry_run=context.dry):
        yield Action([LogItem("Started a hand on", tasks[task_id].title) for task_id in started if task_id in tasks])
    for status in hand_statuses(context.canon):
        if status.state in ("done", "blocked"):
            link = context.library.index().link(status.task.record.path, status.task.title)
            text = f"Decide on {link}: its hand proposes {status.state.title()}. {escape(status.reason[:200])}"
            yield OwnerQuestion(f"hand-{status.hand.record}", text, [str(status.hand.runs)])
