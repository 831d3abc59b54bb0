"""Orders the Tasks: an instruction, then the day's deadlines, the owner's Portfolio and goals, and other dates."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from functools import cached_property

from canon.markdown.document import Document
from canon.store import Canon
from canon.tasks import Scope, Task
from canon.text import one_line
from pulse.clock import in_zone
from pulse.judge.mind import Mind
from pulse.language.phrasing import day_name
from pulse.language.tokens import plain_words, stems
from pulse.tasks.notices import due_clause
from pulse.tasks.portfolio import is_ordered, note_on
from pulse.voice.direction import Goal

DUE_SOON = timedelta(days=7)
MOST_DUE = 50
"""Of more Tasks for one day, a brief gives only the count."""
_FRESH_FOR = timedelta(days=4)
"""Long enough for Friday's ask to be new on Monday."""
_FRESH_AHEAD_OF_PORTFOLIO = 2
_GOALS_RANKED = 30
_WORK_BEGINS = time(8)


@dataclass(frozen=True, slots=True)
class Focus:
    """The Task to do next, and a clause that says why."""

    task: Task
    why: str
    follows_owner: bool = True
    """Whether it follows from the owner's own words, and so may outrank what they are doing."""
    instructed: bool = False
    why_gives_date: bool = False
    goal: Goal | None = None


@dataclass(frozen=True)
class Ranking:
    """Ranks the active Tasks at one moment, which is in the owner's zone."""

    canon: Canon
    now: datetime
    day: date
    """The day to plan for: today or, in the evening, tomorrow."""
    goals: Sequence[Goal]
    set_aside: Sequence[int]
    """The records of the Tasks that only an instruction still ranks."""

    @cached_property
    def focus(self) -> Focus | None:
        if task := instructed_task(self.canon):
            return Focus(task, "you asked to focus on it", instructed=True)
        priority = self._owners_priority()
        if self._errands_overnight:
            return self._for_its_date(self._errands_overnight[0])
        if self._deadlines:
            return self._first_deadline(priority)
        return priority or self._by_date() or self._without_date()

    def next_up(self, limit: int) -> list[Task]:
        """Return the Tasks after the focus."""
        found: dict[str, Task] = {}
        candidates = self._in_order(limit + 1)  # One of them may be the focus.
        while len(found) < limit and (task := next(candidates, None)):
            if not self.focus or task.id != self.focus.task.id:
                found[task.id] = task
        return list(found.values())

    def due_on(self, day: date, limit: int = MOST_DUE) -> list[Task]:
        """Return the Tasks that are due on a day: those with an hour first, then in the Portfolio's order."""
        return self.canon.tasks.due_on(day, limit)

    @cached_property
    def _errands_overnight(self) -> list[Task]:
        """In the evening, what is due at an hour that comes before the next working day does."""
        if self.day == self.now.date():
            return []
        end = datetime.combine(self.day, _WORK_BEGINS, self.now.tzinfo)
        due = [task for day in (self.now.date(), self.day) for task in self.due_on(day)]
        return [task for task in due if (moment := due_moment(task, self.now)) and self.now <= moment < end]

    @cached_property
    def _deadlines(self) -> list[Task]:
        """What is due on the first day that has anything, from today through the day to plan for."""
        return self.due_on(self.now.date(), 1) or self.due_on(self.day, 1)

    @cached_property
    def _underway(self) -> Task | None:
        tasks = tasks_underway(self.canon)
        return next((task for task in tasks if task.record.number not in self.set_aside), None)

    @cached_property
    def _is_ordered(self) -> bool:
        return is_ordered(self.canon)

    def _in_order(self, count: int) -> Iterator[Task]:
        """Yield the Tasks that are due, late, due soon or new, and then the rest. Some come twice."""
        tasks, today = self.canon.tasks, self.now.date()
        yield from self._errands_overnight
        for day in sorted({today, self.day}):
            yield from self.due_on(day, count)
        yield from tasks.overdue(today, count, without=self.set_aside)
        yield from tasks.due_between(self.day + timedelta(days=1), today + DUE_SOON, count)
        if self._is_ordered:
            yield from self._fresh(_FRESH_AHEAD_OF_PORTFOLIO)
        else:
            yield from self._fresh(count)
            yield from self._in_turn(count)
        yield from tasks.in_portfolio(Scope.ACTIVE, count, without=self.set_aside)
        yield from tasks.outside_portfolio(Scope.ACTIVE, count, without=self.set_aside)

    def _owners_priority(self) -> Focus | None:
        if self._is_ordered and (top := self.canon.tasks.in_portfolio(Scope.ACTIVE, 1, without=self.set_aside)):
            why = "it is first in your Portfolio"
            note = one_line(note_on(self.canon, top[0]))[:120]
            return Focus(top[0], f"{why} ({note})" if note else why)
        for goal in [goal for goal in self.goals if goal.last_day >= self.day][:_GOALS_RANKED]:
            if task := _task_serving(self.canon, goal.text, self.set_aside):
                return Focus(task, f"it serves this {goal.horizon}'s goal", goal=goal)
        return None

    def _first_deadline(self, priority: Focus | None) -> Focus:
        """Choose among one day's deadlines: the earliest hour, else the owner's priority, else what they are on."""
        first = self._deadlines[0]
        if priority and priority.task.due_day == first.due_day:
            if priority.task.id == first.id or not due_moment(first, self.now):
                return priority
        elif self._underway and self._underway.due_day == first.due_day and not due_moment(first, self.now):
            first = self._underway
        return self._for_its_date(first)

    def _by_date(self) -> Focus | None:
        tasks, today = self.canon.tasks, self.now.date()
        if late := tasks.overdue(today, 1, without=self.set_aside):
            return self._for_its_date(late[0])
        if self._underway:
            return Focus(self._underway, "you are already on it", follows_owner=False)
        soon = tasks.due_between(today, today + DUE_SOON, 1)
        return self._for_its_date(soon[0]) if soon else None

    def _for_its_date(self, task: Task) -> Focus:
        why = due_clause(task.due_day or self.day, self.now.date())
        moment = due_moment(task, self.now)
        if moment and moment >= self.now:
            why += f" at {moment:%H:%M}"
        elif moment and moment.date() == self.now.date():
            why = f"it was due today at {moment:%H:%M}"
        return Focus(task, why, follows_owner=False, why_gives_date=True)

    def _without_date(self) -> Focus | None:
        """Choose the newest Task, else the one whose turn it is, else the one with the nearest date."""
        tasks = self.canon.tasks
        if not (found := self._fresh(1) or self._in_turn(1) or tasks.due_between(self.day, None, 1)):
            return None
        focus = Focus(found[0], "it has no date and is still open", follows_owner=False)
        row = tasks.row(focus.task.record)
        if focus.task.due:
            return self._for_its_date(focus.task)
        if not row or not row.created:
            return focus
        born = datetime.fromisoformat(row.created).astimezone(self.now.tzinfo)
        if born.date() == self.now.date():
            return replace(focus, why="it is new today")
        return replace(focus, why=f"it has been open since {day_name(born.date(), self.now.date())}")

    def _fresh(self, limit: int) -> list[Task]:
        """Return the new Tasks that have no date: those of the last day first, each day's as they came."""
        found: list[Task] = []
        end = None
        for days in range(1, _FRESH_FOR.days + 1):
            start = self.now - timedelta(days=days)
            found += self.canon.tasks.undated_born(start, end, limit - len(found))
            end = start
        return found

    def _in_turn(self, limit: int) -> list[Task]:
        """Return the Tasks that have no date, from a place that moves on each day, so that each has its turn."""
        tasks = self.canon.tasks
        found = tasks.every(Scope.UNDATED, limit, offset=self._turn)
        return found + tasks.every(Scope.UNDATED, min(limit - len(found), self._turn))

    @cached_property
    def _turn(self) -> int:
        started = self.canon.history.first_at() or self.now
        days = max((self.day - started.astimezone(self.now.tzinfo).date()).days, 0)
        if self.canon.tasks.every(Scope.UNDATED, 1, offset=days):  # That spares counting thousands.
            return days
        return days % max(self.canon.tasks.count(Scope.UNDATED), 1)


def instructed_task(canon: Canon) -> Task | None:
    """Return the Task that MIND.md says to focus on."""
    instruction = Mind(canon).focus
    return _task_serving(canon, instruction) if instruction else None


def due_moment(task: Task, now: datetime) -> datetime | None:
    """Return the time at which a Task is due, in the zone of `now`. None if it has only a day."""
    if not task.due or len(task.due) <= len("YYYY-MM-DD") or not now.tzinfo:
        return None
    return in_zone(task.due, now.tzinfo)


def tasks_underway(canon: Canon) -> list[Task]:
    """Return the Tasks that the owner is on by their own choice."""
    return [task for task in canon.tasks.by_position(Scope.UNDERWAY) if not started_for_them(canon, task)]


def task_underway(canon: Canon) -> Task | None:
    return next(iter(tasks_underway(canon)), None)


def started_for_them(canon: Canon, task: Task) -> bool:
    """Whether the board or a hand made a Task `doing`. The owner's own start or move takes `started_by` off."""
    return bool(Document(canon.records.text(task.record)).fields.get("started_by"))


def _task_serving(canon: Canon, aim: str, without: Sequence[int] = ()) -> Task | None:
    """Return the active Task whose title has most of an aim's words. A shared verb alone is not enough."""
    like = canon.tasks.with_title_like(plain_words(aim), Scope.ACTIVE)
    tasks = [task for task in like if task.record.number not in without]
    if aim.startswith("“"):  # One Task by its title, so none once that is closed.
        return next((task for task in tasks if f"“{task.title}”" == aim), None)
    wanted = stems(aim)
    for task in tasks:
        shared = wanted & stems(task.title.partition(" ")[2] or task.title)
        if len(shared) >= 2 or (shared and len(wanted) <= 3):
            return task
    return None
