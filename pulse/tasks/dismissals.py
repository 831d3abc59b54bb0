"""Learns from a Task that the owner drops that such an ask is no Task."""

from contextlib import suppress
from datetime import timedelta

from canon.errors import BadInputError
from canon.state import Space
from canon.tasks import Task
from pulse.judge.mind import dismissal, remember
from pulse.run import Run

LEARNED = Space("learned", bool)
"""The Tasks whose dismissal became a sentence in MIND.md."""
_LEARN_WITHIN = timedelta(days=14)


def learn_dismissals(run: Run) -> None:
    for task in run.canon.tasks.closed_since(run.now - _LEARN_WITHIN, "dropped"):
        with suppress(BadInputError):  # MIND.md may not parse just now.
            learn_dismissal(run, task)


def learn_dismissal(run: Run, task: Task) -> bool:
    """Note in MIND.md that the owner dropped a Task that Pulse made. Return whether there was anything to learn."""
    if not task.rule or task.resolution or run.canon.state.get(LEARNED, task.id):
        return False
    if next(run.canon.history.newest_first(task.record.number)).role == "undo":
        return False  # An undo says nothing of what is a Task.
    with run.canon.transaction():
        remember(run.canon, dismissal(task.title, task.person), author=run.author)
        run.canon.state.put(LEARNED, task.id, True)
    return True
