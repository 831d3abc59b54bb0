"""The morning orientation and the evening wrap. Both answer first, and say only what canon and the sources do."""

from collections.abc import Sequence
from datetime import date, timedelta
from typing import NamedTuple

from canon.tasks import Task
from pulse.clock import midnight
from pulse.language.names import first_name
from pulse.language.phrasing import counted, day_name, labelled, listed, sentence, shortened
from pulse.tasks.notices import task_line, with_details
from pulse.voice.absences import AbsenceTeller
from pulse.voice.changes import change_lines
from pulse.voice.deadlines import deadline_lines
from pulse.voice.goals import goal_lines
from pulse.voice.headline import headline, what_is_left
from pulse.voice.meetings import LARGEST_MEETING, meeting_entries
from pulse.voice.orientation import Orientation, source_label
from pulse.voice.unanswered import Unanswered, awaiting_reply, came_today, older_lines, reply_lines, unread_clauses
from pulse.voice.waits import waiting_lines, with_absence

_MAX_LINES = 15
_HEADINGS = 2
"""Those of the Tasks and of the meetings."""
_MOST_TASKS = 4
_FEW = 3
_MOST_FOLDED = 10
_FOLDED_CHARS = 50
_GREETING_UNTIL = {12: "Good morning", 18: "Good afternoon", 24: "Hello"}
_DOUBTS_NAMED = 3
_EXPIRY_MENTIONED_FROM = timedelta(days=3)


class BriefText(NamedTuple):
    text: str
    task_ids: list[str]
    """The Tasks that it lists, the focus first. A reply such as "done" is about these."""


class _Frame(NamedTuple):
    """The lines above and below a brief's lists."""

    head: list[str]
    heading: str
    """Of the list of Tasks."""
    tail: list[str]
    away: AbsenceTeller
    extras: Sequence[str] = ()
    """Lines of the tail that go first when there is no room."""


def morning(view: Orientation, question: str | None = None, notes: Sequence[str] = ()) -> BriefText:
    hour = view.local(view.now).hour  # A laptop may first be opened long after morning.
    greeting = next(words for until, words in _GREETING_UNTIL.items() if hour < until)
    brief = whats_up(view, question, notes)
    return brief._replace(text=f"{greeting}, {first_name(view.config.owner.name)}. {brief.text}")


def whats_up(view: Orientation, question: str | None = None, notes: Sequence[str] = ()) -> BriefText:
    """Return the morning brief without its greeting. `question` is that of `nudge`, and `notes` are said only once."""
    away = AbsenceTeller(view.absences, view.today)
    waiting = _waiting_lines(view, view.today, away)  # An absence matters most beside a wait, so these come first.
    head = list(filter(None, [headline(view, away=away), question]))
    extras = [*_people_lines(view), *goal_lines(view)]
    tail = [*notes, *waiting, *extras, *_coverage_lines(view)]
    return _assemble(view, view.today, _Frame(head, "After that", tail, away, extras), awaiting_reply(view))


def evening(view: Orientation, question: str | None = None, notes: Sequence[str] = ()) -> BriefText:
    tomorrow = view.today + timedelta(days=1)
    summary, *changes = change_lines(view, is_clear=not what_is_left(view, tomorrow))
    head = [f"Good evening, {first_name(view.config.owner.name)}. {summary}", *changes]
    away = AbsenceTeller(view.absences, tomorrow)
    waiting = _waiting_lines(view, tomorrow, away)
    if view.focus:
        opening = "Next comes" if view.focus.task.due_day == view.today else "Tomorrow, start with"
        head.append(headline(view, opening, away))
    if question:
        head.append(question)
    tail = [*older_lines(view), *notes, *waiting, *_coverage_lines(view)]
    return _assemble(view, tomorrow, _Frame(head, "Also open", tail, away), came_today(view))


def _assemble(view: Orientation, day: date, frame: _Frame, unanswered: list[Unanswered]) -> BriefText:
    """Put the lists between a head and a tail. They share the lines that are left, and what is due is served first."""
    entries = meeting_entries(view, view.day(day), day)
    tail = [*_no_meetings(view, day, entries), *frame.tail]
    due = [task for one in sorted({view.today, day}) for task in view.due_on(one) if not _is_focus(view, task)]
    needed = min(len(due), _MOST_TASKS) + min(len(entries), _FEW) + bool(unanswered) + _HEADINGS
    for extra in frame.extras:
        if len(frame.head) + len(tail) + needed > _MAX_LINES:
            tail.remove(extra)
    replies = reply_lines(view, unanswered, _MAX_LINES - len(frame.head) - len(tail) - needed + 1)
    room = _MAX_LINES - len(frame.head) - len(tail) - len(replies) - _HEADINGS
    # The morning has named the first of a long list, and a wrap need not repeat them all.
    most = _FEW - 1 if day > view.today and view.active_count > _MOST_TASKS + 1 else _MOST_TASKS
    count = min(most, max(room - len(entries), room // 2, 0))
    if len(due) > count:
        count = min(len(due), max(count, room - min(len(entries), _FEW), 1))
    tasks = due if len(due) > count else view.next_up(count)
    lines = [*frame.head, *_task_lines(view, frame, tasks, count, day), *replies]
    for meeting, (_, details) in zip(view.day(day).meetings, entries, strict=False):
        details += frame.away.of(meeting.people) if len(meeting.people) <= LARGEST_MEETING else []
    meetings = _meeting_lines(entries, max(room - min(len(tasks), count), 1))
    lines += _as_list(day_name(day, view.today).capitalize(), meetings)
    return BriefText("\n".join(lines + tail), [task.id for task in view.with_focus(tasks[: count + _MOST_FOLDED])])


def _is_focus(view: Orientation, task: Task) -> bool:
    return view.focus is not None and view.focus.task.id == task.id


def _no_meetings(view: Orientation, day: date, entries: Sequence[object]) -> list[str]:
    if entries or not view.day(day).complete:
        return []
    name = day_name(day, view.today)
    whole_day = Orientation(view.canon, view.config, midnight(day, view.config.zone)).day(day)
    return [f"No more meetings {name}." if whole_day.meetings else f"No meetings {name}."]


def _meeting_lines(entries: list[tuple[str, list[str]]], room: int) -> list[str]:
    lines = [with_details(line, details, "; ") for line, details in entries]
    if len(lines) > room:
        rest = [line for line, _ in entries[room - 1 :]]
        lines[room - 1 :] = [listed(rest[:2], len(rest), "; ")]
    return lines


def _task_lines(view: Orientation, frame: _Frame, tasks: list[Task], room: int, day: date) -> list[str]:
    """List Tasks. If there are more than lines, they are all due, and the last line takes the rest."""
    lines = [task_line(task, view.today, view.config.zone) for task in tasks]
    for place, task in enumerate(tasks if len(tasks) <= room else tasks[: max(room - 1, 0)]):
        lines[place] = with_absence(lines[place], task.record, frame.away)
    heading, named = frame.heading, len(tasks)
    if len(tasks) > room:
        focus_is_due = view.focus is not None and view.focus.task.due_day in (view.today, day)
        total = sum(map(view.count_due_on, {view.today, day})) - focus_is_due
        titles = [shortened(task.title, _FOLDED_CHARS) for task in tasks[room - 1 :][:_MOST_FOLDED]]
        when = "today" if day == view.today else "by tomorrow"
        lines[room - 1 :] = [f"Also due {when}: {listed(titles, total - room + 1, '; ')}"]
        named = room - 1 + len(titles)
    if view.active_count - 1 > named:
        heading += f" ({named} of {view.active_count - 1:,})"
    return _as_list(heading, lines)


def _as_list(heading: str, items: list[str]) -> list[str]:
    return [f"{heading}:", *(f"- {item}" for item in items)] if items else []


def _waiting_lines(view: Orientation, day: date, away: AbsenceTeller) -> list[str]:
    """List the day's reminders and deadlines, and what waits on other people."""
    reminders = [f"{task.title} at {moment:%H:%M}" for moment, task in view.reminders(day)]
    reminder_line = labelled({"Reminders": listed(reminders[:2], len(reminders), "; ")})
    return [*reminder_line, *deadline_lines(view, day), *waiting_lines(view, day, away)]


def _people_lines(view: Orientation) -> list[str]:
    """Say what their notes hold of today's people, and who is overdue a word."""
    from pulse.voice.people import follow_ups, worth_knowing  # An idle wake need not load the notes' code.

    names = [name for meeting in view.day(view.today).meetings if len(meeting.people) <= 4 for name in meeting.people]
    people = names[:8]
    if view.focus and view.focus.task.person:
        people.append(view.focus.task.person)
    clauses = {name: worth_knowing(view.canon, name, view.config.zone) for name in dict.fromkeys(people)}
    known = [f"{name} ({clause})" for name, clause in clauses.items() if clause]
    overdue = follow_ups(view.canon, view.config, view.today, 3)
    return labelled({"Good to know": "; ".join(known[:2]), "Follow up": "; ".join(overdue)})


def _coverage_lines(view: Orientation) -> list[str]:
    """Say what Pulse has not seen, and which sign-ins run out."""
    if not view.states:
        return ["I have no sources yet; `pulse source add` connects one."]
    clauses = list(view.doubts.values())
    for name, state in view.states.items():
        if not state.incident and state.expires_at and state.expires_at - view.now <= _EXPIRY_MENTIONED_FROM:
            verb = "expires" if state.expires_at > view.now else "expired"
            day = day_name(view.local(state.expires_at).date(), view.today)
            clauses.append(f"the sign-in for {source_label(name, state)} {verb} {day}")
    unreadable = {name: agenda.unreadable for name, agenda in view.agendas.items() if agenda.unreadable}
    for name, count in unreadable.items():
        where = source_label(name, view.states[name])
        clauses.append(
            f"{counted(count, 'event')} in {where} could not be read in full; see `pulse source peek {name}`"
        )
    if len(clauses) > _DOUBTS_NAMED + 1:
        clauses[_DOUBTS_NAMED:] = [f"{len(clauses) - _DOUBTS_NAMED} more sources need a look; see `pulse source list`"]
    if unreadable or any(view.states[name].incident for name in view.calendars):
        clauses.append("you may have meetings that I cannot see")
    clauses += unread_clauses(view)[:_FEW]
    return [" ".join(map(sentence, clauses))] if clauses else []
