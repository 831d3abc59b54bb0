"""Picks the focus: a current instruction first, then the owner's Portfolio and goals, then the nearest date."""

from dataclasses import dataclass
from datetime import date, timedelta

from canon.kinds import DIRECTION
from canon.markdown.document import Document
from canon.store import Canon
from canon.tasks import Scope, Task
from canon.text import one_line, unescape
from pulse.judge.mind import Mind
from pulse.language.tokens import plain_words, stems
from pulse.tasks.notices import due_clause
from pulse.tasks.portfolio import is_ordered, note_on

HORIZONS = ("week", "month", "year")
DUE_SOON = timedelta(days=7)


@dataclass(frozen=True, slots=True)
class Focus:
    """The Task to do next, and a clause that says why."""

    task: Task
    why: str
    follows_owner: bool = True
    """Whether it follows from the owner's own words, and so may outrank what they are doing."""
    instructed: bool = False
    why_gives_date: bool = False


def choose_focus(canon: Canon, today: date) -> Focus | None:
    if (instruction := Mind(canon).focus) and (task := _task_serving(canon, instruction)):
        return Focus(task, "you asked to focus on it", instructed=True)
    top = canon.tasks.in_portfolio(Scope.ACTIVE, limit=1)
    if top and is_ordered(canon):
        note = one_line(note_on(canon, top[0]))[:120]
        return Focus(top[0], f"it is first in your Portfolio ({note})" if note else "it is first in your Portfolio")
    for horizon, aims in goals(canon).items():
        for aim in aims[:10]:
            if task := _task_serving(canon, aim):
                return Focus(task, f"it serves this {horizon}'s goal")
    # Today's date can still be kept, so it comes before one that has passed.
    pressing = canon.tasks.due_between(today, today, limit=1) or canon.tasks.overdue(today, limit=1)
    underway = task_underway(canon)
    if underway and not pressing:
        return Focus(underway, "you are already on it", follows_owner=False)
    dated = pressing or canon.tasks.due_between(today, today + DUE_SOON, limit=1)
    if dated and dated[0].due_day:
        return Focus(dated[0], due_clause(dated[0].due_day, today), follows_owner=False, why_gives_date=True)
    if oldest := top or canon.tasks.every(Scope.ACTIVE, limit=1):
        return Focus(oldest[0], "nothing is pressing, and it has been open longest", follows_owner=False)
    return None


def goals(canon: Canon) -> dict[str, list[str]]:
    """Return the owner's goals by horizon, nearest first. Ticked ones are left out."""
    direction = Document(canon.text_at(DIRECTION))
    found = {}
    for horizon in HORIZONS:
        bullets = direction.bullets(f"This {horizon}") or direction.bullets(horizon)
        if texts := [bullet.text for bullet in bullets if bullet.checkbox not in ("x", "X", "-")]:
            found[horizon] = [one_line(unescape(text)).rstrip(".")[:120] for text in texts]
    return found


def task_underway(canon: Canon) -> Task | None:
    """Return the Task that the owner is on by their own choice."""
    underway = canon.tasks.by_position(Scope.UNDERWAY)
    return next((task for task in underway if not started_for_them(canon, task)), None)


def started_for_them(canon: Canon, task: Task) -> bool:
    """Whether the board or a hand made a Task `doing`. The owner's own start or move takes `started_by` off."""
    return bool(Document(canon.records.text(task.record)).fields.get("started_by"))


def _task_serving(canon: Canon, aim: str) -> Task | None:
    """Return the active Task whose title has most of an aim's words. A shared verb alone is not enough."""
    tasks = canon.tasks.with_title_like(plain_words(aim), Scope.ACTIVE)
    if aim.startswith("“"):  # One Task by its title, so none once that is closed.
        return next((task for task in tasks if f"“{task.title}”" == aim), None)
    wanted = stems(aim)
    for task in tasks:
        shared = wanted & stems(task.title.partition(" ")[2] or task.title)
        if len(shared) >= 2 or (shared and len(wanted) <= 3):
            return task
    return None
