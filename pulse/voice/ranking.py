"""Picks the focus: a current instruction first, then the owner's Portfolio and goals, then the nearest date."""

from dataclasses import dataclass
from datetime import date

from canon.kinds import DIRECTION
from canon.markdown.document import Document
from canon.store import Canon
from canon.tasks import Scope, Task
from canon.text import one_line, unescape
from pulse.judge.mind import Mind
from pulse.language.phrasing import due_phrase
from pulse.language.tokens import plain_words, stems
from pulse.tasks.portfolio import is_ordered, note_on

HORIZONS = ("week", "month", "year")


@dataclass(frozen=True, slots=True)
class Focus:
    task: Task
    why: str
    """A clause."""
    chosen: bool = True
    """It follows from the owner's own words, so it may outrank what they are doing."""
    instructed: bool = False
    is_for_its_date: bool = False


def goals(canon: Canon) -> dict[str, list[str]]:
    """By horizon, nearest first. Ticked ones are left out."""
    direction = Document(canon.text_at(DIRECTION))
    found = {}
    for horizon in HORIZONS:
        bullets = direction.bullets(f"This {horizon}") or direction.bullets(horizon)
        texts = [bullet.text for bullet in bullets if bullet.checkbox not in ("x", "X", "-")]
        if texts:
            found[horizon] = [one_line(unescape(text)).rstrip(".")[:120] for text in texts]
    return found


def choose_focus(canon: Canon, today: date) -> Focus | None:
    if (instruction := Mind(canon).focus) and (task := _serving(canon, instruction)):
        return Focus(task, "you asked to focus on it", instructed=True)
    first = next(iter(canon.tasks.in_portfolio(Scope.ACTIVE, limit=1)), None)
    if first and is_ordered(canon):
        note = one_line(note_on(canon, first))[:120]
        return Focus(first, f"it is first in your Portfolio ({note})" if note else "it is first in your Portfolio")
    for horizon, aims in goals(canon).items():
        for aim in aims[:10]:
            if task := _serving(canon, aim):
                return Focus(task, f"it serves this {horizon}'s goal")
    return _by_circumstance(canon, today, first)


def doing(canon: Canon) -> Task | None:
    """What the owner is on by their own choice."""
    underway = canon.tasks.by_position(Scope.UNDERWAY)
    return next((task for task in underway if not started_for_them(canon, task)), None)


def started_for_them(canon: Canon, task: Task) -> bool:
    """The board or a hand made it `doing`. The owner's own start or move takes the key off."""
    return bool(Document(canon.records.text(task.record)).fields.get("started_by"))


def _by_circumstance(canon: Canon, today: date, first: Task | None) -> Focus | None:
    # A date that can still be kept comes before one that has passed.
    dated = canon.tasks.due_between(today, None, limit=1)
    late = canon.tasks.overdue(today, limit=1)
    days_left = (dated[0].due_day - today).days if dated and dated[0].due_day else None
    pressing = dated if days_left == 0 or (not late and days_left is not None and days_left <= 7) else late
    underway = doing(canon)
    if pressing and (day := pressing[0].due_day) and (day <= today or not underway):
        return Focus(
            pressing[0],
            f"it {'' if day < today else 'is '}{due_phrase(day, today)}",
            chosen=False,
            is_for_its_date=True,
        )
    if underway:
        return Focus(underway, "you are already on it", chosen=False)
    oldest = first or next(iter(canon.tasks.every(Scope.ACTIVE, limit=1)), None)
    return Focus(oldest, "nothing is pressing, and it has been open longest", chosen=False) if oldest else None


def _serving(canon: Canon, aim: str) -> Task | None:
    """The open Task whose title has most of an aim's words. A shared verb alone is not enough."""
    words = plain_words(aim)
    wanted = stems(aim)
    tasks = canon.tasks.with_title_like(words, Scope.ACTIVE)
    if aim.startswith("“"):  # One Task by its title, so none once that is closed.
        return next((task for task in tasks if f"“{task.title}”" == aim), None)
    for task in tasks:
        shared = wanted & stems(task.title.partition(" ")[2] or task.title)
        if len(shared) >= 2 or (shared and len(wanted) <= 3):
            return task
    return None
