"""Tells the Tasks that only the owner can settle, which tending neither starts nor gives to a hand."""

from adapters.sources.items import digest
from canon.tasks import Task
from pulse.tend.steps import TendContext


def needs_decision(context: TendContext, task: Task) -> bool:
    """Read a Task's title, once for as long as it stays. Raises ModelError."""
    return context.memos.recall(task.record.number, "choice", digest(task.title), lambda: _is_choice(task.title))


def _is_choice(title: str) -> bool:
    if title.endswith("?"):  # The owner has not made up their mind.
        return True
    from pulse.judge.embedded.memory import Meaning, shared_memory

    return shared_memory().read(title).means(Meaning.CHOICE)
