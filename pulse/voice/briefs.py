"""The morning orientation and the evening wrap. Both answer first, and say only what canon and the sources do."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta
from typing import NamedTuple

from adapters.sources.events import Edition
from pulse.clock import midnight
from pulse.language.names import first_name, names_person
from pulse.language.phrasing import counted, day_name, labelled, listed, sentence
from pulse.sources.agenda import Meeting
from pulse.tasks.matching import waits_on
from pulse.tasks.notices import due_clause, task_line, with_details
from pulse.voice.changes import change_lines
from pulse.voice.deadlines import deadline_lines
from pulse.voice.goals import goal_lines
from pulse.voice.orientation import Day, Orientation, source_label
from pulse.voice.waits import wait_line, waiting_lines

_MAX_LINES = 15
_GREETING_UNTIL = {12: "Good morning", 18: "Good afternoon", 24: "Hello"}
_DOUBTS_NAMED = 3
_EXPIRY_MENTIONED_FROM = timedelta(days=3)
_LARGEST_MEETING = 8
"""With more people, what is open with one of them is beside the point."""


class BriefText(NamedTuple):
    text: str
    task_ids: list[str]
    """The Tasks that it lists, the focus first. A reply such as "done" is about these."""


def morning(view: Orientation, question: str | None = None, notes: Sequence[str] = ()) -> BriefText:
    hour = view.local(view.now).hour  # A laptop may first be opened long after morning.
    greeting = next(words for until, words in _GREETING_UNTIL.items() if hour < until)
    brief = whats_up(view, question, notes)
    return brief._replace(text=f"{greeting}, {first_name(view.config.owner.name)}. {brief.text}")


def whats_up(view: Orientation, question: str | None = None, notes: Sequence[str] = ()) -> BriefText:
    """Return the morning brief without its greeting. `question` is that of `nudge`, and `notes` are said only once."""
    head = list(filter(None, [headline(view), question]))
    tail = [*_waiting_lines(view, view.today), *_people_lines(view), *goal_lines(view), *_coverage_lines(view)]
    return _assemble(view, view.today, head, "After that", [*notes, *tail])


def evening(view: Orientation, question: str | None = None, notes: Sequence[str] = ()) -> BriefText:
    tomorrow = view.today + timedelta(days=1)
    summary, *changes = change_lines(view)
    head = [f"Good evening, {first_name(view.config.owner.name)}. {summary}", *changes]
    if view.focus:
        head.append(headline(view, "Next comes" if view.focus.task.due_day == view.today else "Tomorrow, start with"))
    if question:
        head.append(question)
    tail = [*notes, *_waiting_lines(view, tomorrow), *_coverage_lines(view)]
    return _assemble(view, tomorrow, head, "Also open", tail)


def headline(view: Orientation, opening: str = "Start with") -> str:
    """Name the one obvious next move, and say why."""
    if view.focus is None and view.set_aside:
        return f"Still open: {counted(len(view.set_aside), 'long overdue Task')}, on `pulse task list`."
    if view.focus is None:
        return "Nothing that I have seen needs you." if view.unknown else "Nothing is waiting on you."
    task, why = view.focus.task, view.focus.why
    if task.due_day and not view.focus.why_gives_date:
        why += f", and {due_clause(task.due_day, view.today)}"
    person = f" for {task.person}" if task.person and not names_person(task.title, task.person) else ""
    return f"{opening} “{task.title}”{person}: {why}."


def meeting_line(view: Orientation, meeting: Meeting, day: date) -> str:
    what = meeting.title
    if others := [person for person in meeting.people if not names_person(meeting.title, person)]:
        what += f", with {listed(others[:2], len(others))}"
    if meeting.written_time:
        return f"{what}: at {meeting.written_time} in an unknown time zone, so check when that is"
    if _takes_all_day(view, meeting, day):
        return f"All day: {what}"
    start = view.local(meeting.start)
    return f"{start:%H:%M} {what}" if start.date() == day else f"Until {view.local(meeting.end):%H:%M}: {what}"


def _assemble(view: Orientation, day: date, head: list[str], heading: str, tail: list[str]) -> BriefText:
    """Put the Tasks and a day's meetings between a head and a tail. The two lists share the lines that are left."""
    agenda = view.day(day)
    name = day_name(day, view.today)
    entries = _meeting_entries(view, agenda, day)
    if agenda.complete and not entries:
        whole_day = Orientation(view.canon, view.config, midnight(day, view.config.zone)).day(day)
        tail = [f"No more meetings {name}." if whole_day.meetings else f"No meetings {name}.", *tail]
    room = _MAX_LINES - len(head) - len(tail) - 2  # Each list has a heading.
    tasks = view.next_up(min(4, max(room - len(entries), room // 2)))
    meetings = [with_details(line, details, "; ") for line, details in entries]
    meeting_room = max(room - len(tasks), 1)
    if len(meetings) > meeting_room:
        rest = [line for line, _ in entries[meeting_room - 1 :]]
        meetings[meeting_room - 1 :] = [listed(rest[:2], len(rest), "; ")]
    if view.active_count - 1 > len(tasks):
        heading += f" ({len(tasks)} of {view.active_count - 1:,})"
    lines = list(head)
    for title, items in [(heading, [task_line(task, view.today) for task in tasks]), (name.capitalize(), meetings)]:
        if items:
            lines += [f"{title}:", *(f"- {item}" for item in items)]
    return BriefText("\n".join(lines + tail), [task.id for task in view.with_focus(tasks)])


def _waiting_lines(view: Orientation, day: date) -> list[str]:
    """List the day's reminders and deadlines, and what waits on other people."""
    reminders = [f"{task.title} at {moment:%H:%M}" for moment, task in view.reminders(day)]
    reminder_line = labelled({"Reminders": listed(reminders[:2], len(reminders), "; ")})
    return [*reminder_line, *deadline_lines(view, day), *waiting_lines(view, day)]


def _people_lines(view: Orientation) -> list[str]:
    """Say what their notes hold of today's people, and who is overdue a word."""
    from pulse.voice.people import follow_ups, worth_knowing  # An idle wake need not load the notes' code.

    names = [name for meeting in view.day(view.today).meetings if len(meeting.people) <= 4 for name in meeting.people]
    people = names[:8]
    if view.focus and view.focus.task.person:
        people.append(view.focus.task.person)
    clauses = {name: worth_knowing(view.canon, name) for name in dict.fromkeys(people)}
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
    return [" ".join(map(sentence, clauses))] if clauses else []


def _meeting_entries(view: Orientation, agenda: Day, day: date) -> list[tuple[str, list[str]]]:
    """Return a line and its details for each of a day's meetings, and then for those that have moved off it."""
    entries = []
    mentioned: list[str] = []  # What is open with someone is said once.
    timed = [meeting for meeting in agenda.meetings if not meeting.free and not _takes_all_day(view, meeting, day)]
    for meeting in agenda.meetings:
        details = []
        if meeting in agenda.moved_from:
            details.append(f"moved from {_time_name(view, agenda.moved_from[meeting], day)}")
        earlier = timed[: timed.index(meeting)] if meeting in timed else []
        details += [f"clashes with {other.title}" for other in earlier if other.end > meeting.start][:1]
        still_open = [detail for detail in _open_with(view, meeting.people) if detail not in mentioned]
        mentioned += still_open
        entries.append((meeting_line(view, meeting, day), details + still_open))
    for meeting in agenda.moved_away:
        entries.append((f"{meeting.title} has moved to {_time_name(view, meeting.start, day)}", []))
    return entries + [(_displaced_line(view, title, newer), []) for title, newer in agenda.displaced.items()]


def _displaced_line(view: Orientation, title: str, newer: Edition) -> str:
    if not newer.local:
        return f"{title} has moved or ended, going by a newer copy of its series"
    when = f"{day_name(date.fromisoformat(newer.day), view.today)} {newer.local[11:]}".strip()
    return f"{title} has moved to {when}" + (", where it is cancelled or declined" if newer.off else "")


def _open_with(view: Orientation, people: Sequence[str]) -> list[str]:
    """Name the first Task and the first wait with any of a meeting's people."""
    if not people or len(people) > _LARGEST_MEETING:
        return []
    tasks = [task for person in people for task in view.canon.tasks.open_with(person, first_name(person), limit=3)]
    tasks = [task for task in tasks if task.record.number not in view.set_aside]
    waits = [wait_line(view, wait) for wait in waits_on(people, view.canon.index.open_waits())]
    parts = {"open": list(dict.fromkeys(task.title for task in tasks)), "waiting for": waits}
    return [f"{label}: {listed(found[:1], len(found))}" for label, found in parts.items() if found]


def _takes_all_day(view: Orientation, meeting: Meeting, day: date) -> bool:
    return meeting.all_day or view.local(meeting.start).date() < day < view.local(meeting.end).date()


def _time_name(view: Orientation, moment: datetime, day: date) -> str:
    local = view.local(moment)
    return f"{local:%H:%M}" if local.date() == day else f"{day_name(local.date(), view.today)} {local:%H:%M}"
