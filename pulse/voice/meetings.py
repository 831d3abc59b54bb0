"""A meeting as the briefs put it: when and with whom, whether it moved or clashes, and what is open with them."""

from datetime import date, datetime

from pulse.life.matter import open_waits
from pulse.sources.coverage import Meeting
from pulse.voice.orientation import Day, Orientation
from pulse.voice.phrasing import day_name, listed, names_person
from pulse.words import same_name

_LARGEST_MEETING = 8
"""With more people, what is open with one of them is beside the point."""


def meeting_line(view: Orientation, meeting: Meeting, day: date) -> str:
    start, end = (moment.astimezone(view.config.zone) for moment in (meeting.start, meeting.end))
    if _takes_all_of(view, meeting, day):
        when = "All day:"
    else:
        when = f"{start:%H:%M}" if start.date() == day else f"Until {end:%H:%M}:"
    others = [person for person in meeting.people if not names_person(meeting.title, person)]
    return f"{when} {meeting.title}{f', with {listed(others[:2], len(others))}' if others else ''}"


def meeting_lines(view: Orientation, agenda: Day, day: date, *, context: bool = True) -> list[str]:
    """The day's meetings, and then those that have moved off it. What is open with someone is said once."""
    lines = []
    said: set[str] = set()
    timed = [meeting for meeting in agenda.meetings if not _takes_all_of(view, meeting, day)]
    for meeting in agenda.meetings:
        earlier = timed[: timed.index(meeting)] if meeting in timed else []
        open_with = [note for note in _with_these_people(view, meeting) if note not in said]
        said.update(open_with)
        notes = [
            *(f"moved from {_when(view, was, day)}" for was in filter(None, [agenda.moved_from.get(meeting.id)])),
            *[f"clashes with {other.title}" for other in earlier if other.end > meeting.start][:1],
            *open_with,
        ]
        lines.append(meeting_line(view, meeting, day) + (f" ({'; '.join(notes)})" if notes and context else ""))
    return lines + [f"{one.title} has moved to {_when(view, one.start, day)}" for one in agenda.moved_away]


def _takes_all_of(view: Orientation, meeting: Meeting, day: date) -> bool:
    start, end = (moment.astimezone(view.config.zone).date() for moment in (meeting.start, meeting.end))
    return meeting.all_day or start < day < end


def _when(view: Orientation, moment: datetime, day: date) -> str:
    local = moment.astimezone(view.config.zone)
    return f"{local:%H:%M}" if local.date() == day else f"{day_name(local.date(), view.today)} {local:%H:%M}"


def _with_these_people(view: Orientation, meeting: Meeting) -> list[str]:
    people = meeting.people if len(meeting.people) <= _LARGEST_MEETING else ()
    tasks = [
        task
        for person in people
        for task in view.canon.tasks.where(
            "person in (?, ?) and +open", person, person.split()[0], order="due is null, due, record", limit=3
        )
    ]
    waits = [
        view.promise(wait)
        for wait in (open_waits(view.canon) if people else [])
        if any(same_name(owing, person) for owing in wait.fields.get("people", ()) for person in people)
    ]
    parts = {"open": list(dict.fromkeys(task.title for task in tasks)), "waiting for": waits}
    return [f"{label}: {listed(found[:1], len(found))}" for label, found in parts.items() if found]
