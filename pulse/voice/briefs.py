"""The morning orientation and the evening wrap. Both answer first, and say only what canon and the sources do."""

from datetime import date, datetime, timedelta
from typing import NamedTuple

from adapters.sources.items import digest
from canon.kinds import NOW
from canon.state import Space
from canon.tasks import Scope
from pulse.language.names import first_name, names_person, same_name
from pulse.language.phrasing import counted, day_name, due_phrase, listed, sentence
from pulse.sources.state import Meeting
from pulse.tasks.notices import task_line
from pulse.voice.interruptions import Voice
from pulse.voice.orientation import Day, Orientation
from pulse.voice.ranking import doing, goals, started_for_them

MAX_LINES = 15
_GAPS_NAMED = 3
_LARGEST_MEETING = 8
"""With more people, what is open with one of them is beside the point."""
_NUDGED = Space("nudged", bool)
_REMEMBERED_DAYS = 60


class BriefText(NamedTuple):
    text: str
    task_ids: list[str]
    """The Tasks that it lists, the focus first. A reply such as "done" is about these."""


def morning(view: Orientation, nudge: str | None = None) -> BriefText:
    # A laptop may first be opened long after morning.
    hour = view.now.astimezone(view.config.zone).hour
    greeting = "Good morning" if hour < 12 else "Good afternoon" if hour < 18 else "Hello"
    brief = whats_up(view, nudge)
    return brief._replace(text=f"{greeting}, {first_name(view.config.owner.name)}. {brief.text}")


def whats_up(view: Orientation, nudge: str | None = None) -> BriefText:
    return _fitted(
        view,
        head=[headline(view), *([nudge] if nudge else [])],
        tasks_heading="After that",
        day=view.today,
        tail=[*_carried(view, view.today), *_people(view), *_goals(view), *_gaps(view)],
    )


def evening(view: Orientation) -> BriefText:
    tomorrow = view.today + timedelta(days=1)
    summary, changes = _changes(view)
    due_today = view.focus is not None and view.focus.task.due_day == view.today
    focus = [headline(view, "Next comes" if due_today else "Tomorrow, start with")] if view.focus else []
    return _fitted(
        view,
        head=[f"Good evening, {first_name(view.config.owner.name)}. {summary}", *changes, *focus],
        tasks_heading="Also open",
        day=tomorrow,
        tail=[*_carried(view, tomorrow), *_gaps(view)],
    )


def headline(view: Orientation, opening: str = "Start with") -> str:
    """The one obvious next move, and why."""
    if view.focus is None:
        return "Nothing that I have seen needs you." if view.unknown else "Nothing is waiting on you."
    task, why = view.focus.task, view.focus.why
    if task.due_day and not view.focus.is_for_its_date:
        why += f", and it {'' if task.due_day < view.today else 'is '}{due_phrase(task.due_day, view.today)}"
    person = f" for {task.person}" if task.person and not names_person(task.title, task.person) else ""
    return f"{opening} “{task.title}”{person}: {why}."


def _fitted(view: Orientation, *, head: list[str], tasks_heading: str, day: date, tail: list[str]) -> BriefText:
    """The two lists share the lines that the rest leaves."""
    agenda = view.day(day)
    name = "Today" if day == view.today else "Tomorrow"
    meetings = meeting_lines(view, agenda, day)
    if agenda.complete and not meetings:
        tail = [f"No {'more ' if _had_meetings(view, day) else ''}meetings {name.lower()}.", *tail]
    room = MAX_LINES - len(head) - len(tail) - 2
    tasks = view.next_up(min(4, max(room - len(meetings), room // 2)))
    if len(meetings) > (fits := max(room - len(tasks), 1)):
        rest = meeting_lines(view, agenda, day, context=False)[fits - 1 :]
        meetings = [*meetings[: fits - 1], listed(rest[:2], len(rest), "; ")]
    others = view.active_count - 1
    heading = f"{tasks_heading} ({len(tasks)} of {others:,})" if others > len(tasks) else tasks_heading
    lines = [*head, *_list(heading, [task_line(task, view.today) for task in tasks]), *_list(name, meetings), *tail]
    focus = [view.focus.task] if view.focus else []
    return BriefText("\n".join(lines), [task.id for task in (*focus, *tasks)])


def _had_meetings(view: Orientation, day: date) -> bool:
    dawn = datetime.combine(day, datetime.min.time(), view.config.zone)
    return bool(Orientation(view.canon, view.config, dawn).day(day).meetings)


def _list(heading: str, items: list[str]) -> list[str]:
    return [f"{heading}:", *(f"- {item}" for item in items)] if items else []


def _changes(view: Orientation) -> tuple[str, list[str]]:
    tasks = view.canon.tasks
    last_evening = datetime.combine(view.today - timedelta(days=1), view.config.voice.evening, view.config.zone)
    since = last_evening + timedelta(minutes=1)
    counts = {name: count for name, count in tasks.count_changes(since).items() if count}
    done = [task.title for task in tasks.closed_since(since, "done", limit=3, newest_first=True)]
    new = [task.title for task in tasks.created_since(since, limit=3)]
    lines = [sentence(f"Done: {listed(done, counts['done'], '; ')}")] if done else []
    # With few Tasks open the list below names the new ones anyway.
    lines += [sentence(f"New: {listed(new, counts['new'], '; ')}")] if new and view.active_count > len(new) else []
    changed = listed([f"{count:,} {name}" for name, count in counts.items()])
    open_count = tasks.count(Scope.OPEN)
    left = f"{counted(open_count, 'Task is', 'Tasks are')} open." if open_count else "Nothing is open."
    return f"{f'Today: {changed}' if changed else 'No Task came or went today'}. {left}", lines


def _carried(view: Orientation, day: date) -> list[str]:
    """Reminders, and what waits on other people."""
    reminders = [f"{task.title} at {moment:%H:%M}" for moment, task in view.reminders(day)]
    waits, wait_count = view.waits(2)
    rechecks = view.rechecks(day, 2)
    parts = {
        "Reminders": listed(reminders[:2], len(reminders), "; "),
        "Waiting": listed(waits, wait_count, "; "),
        "Time to check on": listed(rechecks, None, "; "),
    }
    return [sentence(f"{label}: {text}") for label, text in parts.items() if text]


def _people(view: Orientation) -> list[str]:
    """What their notes say of today's people, and who is overdue a word."""
    from pulse.voice.people import about, follow_ups

    meeting = [name for one in view.day(view.today).meetings if len(one.people) <= 4 for name in one.people]
    people = dict.fromkeys([*meeting[:8], *filter(None, [view.focus.task.person if view.focus else None])])
    known = [f"{name} ({clause})" for name in people if (clause := about(view.canon, name))]
    parts = {"Good to know": known[:2], "Follow up": follow_ups(view.canon, view.config, view.today, 3)}
    return [sentence(f"{label}: {'; '.join(found)}") for label, found in parts.items() if found]


def _goals(view: Orientation) -> list[str]:
    parts = [f"This {horizon}: {listed(aims[:2], len(aims), '; ')}." for horizon, aims in goals(view.canon).items()]
    return [" ".join(parts)] if parts else []


def _gaps(view: Orientation) -> list[str]:
    if not view.states:
        return ["I have no sources yet; `pulse source add` connects one."]
    clauses = [*view.unknown, *view.expiring]
    if len(clauses) > _GAPS_NAMED + 1:
        clauses[_GAPS_NAMED:] = [f"{len(clauses) - _GAPS_NAMED} more sources need a look; see `pulse source list`"]
    if any(state.calendar and state.incident for state in view.states.values()):
        clauses.append("you may have meetings that I cannot see")
    return [" ".join(map(sentence, clauses))] if clauses else []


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
    tasks = [task for person in people for task in view.canon.tasks.open_with(person, first_name(person), limit=3)]
    waits = [
        view.promise(wait)
        for wait in (view.canon.index.open_waits() if people else [])
        if any(same_name(owing, person) for owing in wait.fields.get("people", ()) for person in people)
    ]
    parts = {"open": list(dict.fromkeys(task.title for task in tasks)), "waiting for": waits}
    return [f"{label}: {listed(found[:1], len(found))}" for label, found in parts.items() if found]


def nudge(view: Orientation, voice: Voice | None = None) -> str | None:
    """A brief leaves a marker in NOW.md. An answer writes no NOW.md, so the home remembers too."""
    canon, focus, underway = view.canon, view.focus, doing(view.canon)
    if not focus or not focus.chosen or not underway:
        return None
    if focus.task.status == "doing" and not started_for_them(canon, focus.task):
        return None
    marker = f"nudge:{digest(focus.task.id, underway.id)[:8]}"
    now = canon.records.at(NOW)
    if canon.state.get(_NUDGED, marker) or (now and marker in now.fields.get("markers", {})):
        return None
    canon.state.put(_NUDGED, marker, True)
    if voice:
        voice.mark(marker, _REMEMBERED_DAYS)
    return f"That puts it ahead of “{underway.title}”, which you are on. Switch? If not, I won't ask again."
