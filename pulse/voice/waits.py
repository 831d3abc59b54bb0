"""What the briefs, NOW.md and answers say of the things that wait on other people."""

from datetime import date, timedelta

from canon.records import Record
from pulse.language.phrasing import labelled, listed
from pulse.tasks.notices import task_line, with_due
from pulse.voice.orientation import Orientation

_RECHECK_MENTIONED_FOR = timedelta(days=14)
"""A promise that nobody has followed up for longer stays in the vault, but out of the briefs."""
_NO_DATE = "~"  # Sorts after every date.


def waiting_lines(view: Orientation, day: date) -> list[str]:
    waits, count = first_waits(view, 2)
    return labelled({"Waiting": listed(waits, count, "; "), "Time to check on": "; ".join(rechecks(view, day, 2))})


def first_waits(view: Orientation, limit: int) -> tuple[list[str], int]:
    """Return a line for the first few things that wait on others, and how many there are."""
    tasks = view.canon.tasks.waiting(limit, without=view.set_aside)
    oldest = str(view.today - _RECHECK_MENTIONED_FOR)
    waits = [wait for wait in view.canon.index.open_waits() if wait.fields.get("recheck", _NO_DATE) >= oldest]
    lines = [(task.due or _NO_DATE, task_line(task, view.today)) for task in tasks]
    lines += [(wait.fields.get("due", _NO_DATE), wait_line(view, wait)) for wait in waits]
    task_count = view.waiting_count if len(tasks) == limit else len(tasks)
    return [line for _, line in sorted(lines)[:limit]], len(waits) + task_count


def wait_line(view: Orientation, wait: Record) -> str:
    """Return a line for a wait: who is to do what, and by when."""
    what = wait.title
    if wait.person and wait.fields.get("evidence"):
        what = f"{wait.person} to {what[:1].lower()}{what[1:]}"
    due = wait.fields.get("due")
    return with_due(what, date.fromisoformat(due[:10]), view.today) if due else what


def rechecks(view: Orientation, day: date, limit: int) -> list[str]:
    """Return the titles of the WorkThreads, other than waits, that are to be looked at again by a day."""
    threads = view.canon.index.rechecks(day - _RECHECK_MENTIONED_FOR, day)
    return [thread.title for thread in threads if thread.fields.get("status") != "waiting"][:limit]
