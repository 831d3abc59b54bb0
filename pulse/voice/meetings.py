"""What the briefs and NOW.md say of a day's meetings."""

from collections.abc import Sequence
from datetime import date, datetime

from adapters.sources.events import Edition
from pulse.language.names import first_name, names_person
from pulse.language.phrasing import day_name, listed
from pulse.sources.agenda import Meeting
from pulse.voice.orientation import Day, Orientation
from pulse.voice.waits import wait_line

LARGEST_MEETING = 8
"""With more people, what is open with one of them is beside the point."""


def meeting_subject(meeting: Meeting) -> str:
    """Return the title, with the people whom it does not name."""
    others = [person for person in meeting.people if not names_person(meeting.title, person)]
    return f"{meeting.title}, with {listed(others[:2], len(others))}" if others else meeting.title


def meeting_line(view: Orientation, meeting: Meeting, day: date) -> str:
    what = meeting_subject(meeting)
    if meeting.written_time:
        return f"{what}: at {meeting.written_time} in an unknown time zone, so check when that is"
    if _takes_all_day(view, meeting, day):
        return f"All day: {what}"
    start = view.local(meeting.start)
    return f"{start:%H:%M} {what}" if start.date() == day else f"Until {view.local(meeting.end):%H:%M}: {what}"


def meeting_entries(view: Orientation, agenda: Day, day: date) -> list[tuple[str, list[str]]]:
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
    from pulse.tasks.matching import waits_on  # An idle wake need not load it.

    if not people or len(people) > LARGEST_MEETING:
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
