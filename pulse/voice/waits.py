"""What the briefs, NOW.md and answers say of the things that wait on other people."""

from datetime import date, timedelta

from canon.conversation import BRIEFS
from canon.records import Record
from pulse.language.names import short_name
from pulse.language.phrasing import labelled, listed
from pulse.tasks.notices import task_line, with_details, with_due
from pulse.tasks.waits import title_with_person, working_days_after
from pulse.voice.absences import AbsenceTeller
from pulse.voice.orientation import Orientation

_NAMED = 2
_COMING_UP = timedelta(days=2)
_WORKING_DAYS_BETWEEN_MENTIONS = 3
_RECHECK_MENTIONED_FOR = timedelta(days=14)
_NO_DATE = "~"  # Sorts after every date.


def waiting_lines(view: Orientation, day: date, away: AbsenceTeller) -> list[str]:
    """Say what is late, if this is one of its days to be said, and what is about to be due."""
    waits = view.canon.index.open_waits()
    late = _late_today(view, waits, day)
    coming = [wait for wait in waits if wait not in late and _is_coming_up(view, wait, day)]
    late_lines = _late_lines(view, late, away)
    lines, count = _with_tasks(view, coming, _NAMED, away)
    parts = {"Waiting": listed(lines, count, "; "), "Time to check on": "; ".join(rechecks(view, day, _NAMED))}
    return [*late_lines, *labelled(parts)]


def first_waits(view: Orientation, limit: int, away: AbsenceTeller | None = None) -> tuple[list[str], int]:
    """Return a line for the first few things that wait on others, and how many there are."""
    return _with_tasks(view, view.canon.index.open_waits(), limit, away or AbsenceTeller(view.absences, view.today))


def wait_line(view: Orientation, wait: Record) -> str:
    """Return a line for a wait: who is to do what, and by when."""
    return with_due(title_with_person(wait), _day(wait, "due"), view.today)


def with_absence(line: str, record: Record, away: AbsenceTeller) -> str:
    """Add that its person is away to the line of a Task or a wait, in the brackets that end it."""
    clauses = away.of(record.people, _day(record, "due"))
    if clauses and line.endswith(")"):
        return f"{line[:-1]}; {'; '.join(clauses)})"
    return with_details(line, clauses, "; ")


def rechecks(view: Orientation, day: date, limit: int) -> list[str]:
    """Return the titles of the WorkThreads, other than waits, that are to be looked at again by a day."""
    threads = view.canon.index.rechecks(day - _RECHECK_MENTIONED_FOR, day)
    return [thread.title for thread in threads if thread.fields.get("status") != "waiting"][:limit]


def _with_tasks(view: Orientation, waits: list[Record], limit: int, away: AbsenceTeller) -> tuple[list[str], int]:
    """Return the lines of the first few among these waits and the Tasks that are held up, and the count of all."""
    tasks = view.canon.tasks.waiting(limit, without=view.set_aside)
    first = sorted(waits, key=lambda wait: (wait.fields.get("due", _NO_DATE), -wait.number))[:limit]
    lines = [(task.due or _NO_DATE, task_line(task, view.today, view.config.zone), task.record) for task in tasks]
    lines += [(wait.fields.get("due", _NO_DATE), wait_line(view, wait), wait) for wait in first]
    task_count = view.waiting_count if len(tasks) == limit else len(tasks)
    shown = sorted(lines, key=lambda row: row[:2])[:limit]
    return [with_absence(line, record, away) for _, line, record in shown], len(waits) + task_count


def _is_coming_up(view: Orientation, wait: Record, day: date) -> bool:
    due, recheck = _day(wait, "due"), _day(wait, "recheck")
    if due:
        return view.today <= due <= day + _COMING_UP
    return recheck is None  # One that the owner wrote with no day at all would otherwise never be seen.


def _late_today(view: Orientation, waits: list[Record], day: date) -> list[Record]:
    """Return the waits of which a day to be raised has come since the last brief. Those with a date are first."""
    if not waits or (day > view.today and view.canon.conversation.get(f"morning:{view.today}")):
        return []
    since = _last_day_with_a_brief(view)
    late = [wait for wait in waits if any(since < raised <= view.today for raised in _days_to_say(view, wait))]
    return sorted(late, key=lambda wait: ("due" not in wait.fields, wait.number))


def _days_to_say(view: Orientation, wait: Record) -> list[date]:
    """Add the day of someone's return, if they were away when their wait was raised. They can then be chased."""
    days = _days_raised(wait)
    if not days or days[0] >= view.today:
        return days
    missed = (away for away in view.absences.of(wait.person) if any(away.overlaps(day, day) for day in days))
    return days + [away.last + timedelta(days=1) for away in missed if away.last and away.last < view.today]


def _days_raised(wait: Record) -> list[date]:
    """Return the day on which a wait is late and, if it had a date, one more. Saying it daily would be nagging."""
    due, first = _day(wait, "due"), _day(wait, "recheck")
    if due is None:
        return [first] if first else []
    if due.year == date.max.year or (first and first.year == date.max.year):
        return []
    first = first or due + timedelta(days=1)
    return [first, working_days_after(max(first, due), _WORKING_DAYS_BETWEEN_MENTIONS)]


def _last_day_with_a_brief(view: Orientation) -> date:
    days = (view.today - timedelta(days=back) for back in range(1, _RECHECK_MENTIONED_FOR.days + 1))
    briefed = (day for day in days if any(view.canon.conversation.get(f"{kind}:{day}") for kind in BRIEFS))
    return next(briefed, date.min)


def _late_lines(view: Orientation, late: list[Record], away: AbsenceTeller) -> list[str]:
    if not late:
        return []
    due = _day(late[0], "due")
    label = "Late" if due and due < view.today else "Still waiting"
    named = listed([with_absence(wait_line(view, wait), wait, away) for wait in late[:_NAMED]], len(late), "; ")
    within_reach = [wait for wait in late[:_NAMED] if not view.absences.is_away(wait.person)]
    if not within_reach:
        return labelled({label: named})
    name = short_name(within_reach[0].person)
    words = f"draft a nudge to {name}" if name else "draft a nudge"
    return [f"{line} Say “{words}” for words to send." for line in labelled({label: named})]


def _day(wait: Record, field: str) -> date | None:
    text = wait.fields.get(field)
    return date.fromisoformat(text[:10]) if text else None
