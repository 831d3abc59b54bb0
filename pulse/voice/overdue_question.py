"""Asks about the Tasks that are a week overdue, once, and so sets them aside."""

from datetime import date, timedelta
from typing import NamedTuple

from canon.dates import stamp
from canon.tasks import DatedRow, Task
from pulse.language.phrasing import day_name, listed, shortened
from pulse.voice.interruptions import Voice
from pulse.voice.naming import words_for
from pulse.voice.orientation import Orientation
from pulse.voice.overdue import LONG_OVERDUE, OVERDUE_MARKER, asked_stamps, long_overdue, stamp_of
from pulse.voice.ranking import instructed_task, tasks_underway

_MOST_NAMED = 3
_TITLES_CHARS = 120
_THURSDAY = 3
_REMEMBERED_FOR = timedelta(days=14)
"""How long the stamp of a closed Task stays, since it may be reopened with the same date."""


class OverdueQuestion(NamedTuple):
    lines: list[str]
    task_ids: list[str]
    """Those that it names."""


def ask_about_overdue(view: Orientation, voice: Voice, brief_key: str) -> OverdueQuestion:
    """Return one line for all that were not yet asked about. Call it before the view has ranked anything."""
    canon = view.canon
    earlier = voice.riders(OVERDUE_MARKER)
    remembered = canon.tasks.dated_rows(closed_since=view.now - _REMEMBERED_FOR) if earlier else []
    asked = asked_stamps(earlier) & {one for row in remembered for one in _stamps_of(row)}
    instructed = instructed_task(canon)
    rows = [row for row in long_overdue(canon, view.today) if asked.isdisjoint(_stamps_of(row))]
    rows = [row for row in rows if not instructed or row.id != instructed.id]
    rows = [row for row in rows if not _was_chased_lately(view, row)]
    underway = {task.id for task in tasks_underway(canon)}
    # Earlier briefs were delivered, or their markers would be gone, so one marker will do for them all.
    merged = {min(earlier): "".join(sorted(asked))} if earlier else {}
    new = "".join(stamp_of(row, underway=row.id in underway) for row in rows)
    voice.keep_riders(OVERDUE_MARKER, {OVERDUE_MARKER + brief_key: new} | merged)
    tasks = list(filter(None, (canon.tasks.numbered(row.record) for row in rows[:_MOST_NAMED])))
    return OverdueQuestion([_question(view, tasks, len(rows))] if tasks else [], [task.id for task in tasks])


def _was_chased_lately(view: Orientation, row: DatedRow) -> bool:
    """Whether someone has written about it since it was due, and within a week. Then it is no stale Task."""
    since = max(stamp(view.now - LONG_OVERDUE), row.due)
    return any(entry.at > since and not entry.from_owner for entry in view.canon.ledger.cited_by(row.record))


def _stamps_of(row: DatedRow) -> tuple[str, str]:
    return stamp_of(row, underway=False), stamp_of(row, underway=True)


def _question(view: Orientation, tasks: list[Task], count: int) -> str:
    words = words_for(view.canon, tasks[0].record, view.local(view.now))
    replies = f"“drop {words}” or “move {words} to {_day_to_offer(view.today)}”"
    titles = [f"“{shortened(task.title, _TITLES_CHARS // len(tasks))}”" for task in tasks]
    if count == 1:
        was_due = day_name(tasks[0].due_day or view.today, view.today)
        return f"{titles[0]} was due {was_due}. Say {replies}, or from now on it is only on `pulse task list`."
    return (
        f"A week or more overdue: {listed(titles, count)}. For each, say as in {replies}, "
        "or from now on they are only on `pulse task list`."
    )


def _day_to_offer(today: date) -> str:
    return "Friday" if today.weekday() < _THURSDAY else "Tuesday"
