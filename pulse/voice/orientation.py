"""Where things stand and what Pulse has not seen, for the briefs, NOW.md and `pulse status`. Every query is bounded."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime, timedelta, tzinfo
from functools import cached_property

from adapters.sources.contract import Outcome
from adapters.sources.events import Edition, series_of
from canon.kinds import NOW
from canon.loose_ends import LooseMessage
from canon.store import Canon
from canon.tasks import DatedRow, Scope, Task
from pulse.clock import midnight
from pulse.config import Config
from pulse.language.phrasing import moment_name
from pulse.sources.agenda import Agenda, Meeting, agenda_of, current_meetings, displaced_meetings
from pulse.sources.state import SourceState, source_state
from pulse.tasks.loose_ends import open_loose_ends
from pulse.tasks.notices import reminder_time
from pulse.voice import overdue
from pulse.voice.absences import Absences
from pulse.voice.direction import Goal, every_goal
from pulse.voice.ranking import Focus, Ranking

_BRANDS = {"whatsapp": "WhatsApp"}
_CALENDAR_KINDS = ("ics", "caldav", "gcal", "outlook-calendar")
"""A source that has never opened has not said that it is a calendar."""
_GAP_MENTIONED_FOR = timedelta(days=1)
_POLL_OVERDUE_AFTER = timedelta(hours=2)
_AGENDA_TRUSTED_FOR = timedelta(days=1)


@dataclass(frozen=True, slots=True)
class Day:
    """What the calendars hold for one day."""

    meetings: list[Meeting]
    complete: bool
    """Whether there is a calendar, and all of every one was read."""
    moved_from: dict[Meeting, datetime]
    moved_away: list[Meeting]
    displaced: dict[str, Edition]
    """By title, the newer copy that takes a meeting off this day. Its `local` is empty if it names no new day."""


@dataclass
class Orientation:
    """A view of the Tasks, waits, meetings and sources at one moment."""

    canon: Canon
    config: Config
    now: datetime
    markers: Mapping[str, str] | None = None
    """Those that a wake is about to write. By default NOW.md has them."""

    @cached_property
    def today(self) -> date:
        return self.local(self.now).date()

    @cached_property
    def planned_day(self) -> date:
        """The day that the ranking is for: today, or tomorrow once it is evening."""
        is_evening = self.local(self.now).time() >= self.config.voice.evening
        return self.today + timedelta(days=1) if is_evening else self.today

    @property
    def focus(self) -> Focus | None:
        return self._ranking.focus

    @cached_property
    def active_count(self) -> int:
        """How many Tasks are the owner's move, apart from those that are set aside."""
        return self.canon.tasks.count(Scope.ACTIVE) - sum(row.is_active for row in self._set_aside_rows)

    @cached_property
    def waiting_count(self) -> int:
        """How many Tasks wait on someone else, apart from those that are set aside."""
        return self.canon.tasks.count(Scope.WAITING) - sum(not row.is_active for row in self._set_aside_rows)

    @cached_property
    def set_aside(self) -> list[int]:
        """The records of the long overdue Tasks that a brief has asked about. Only `pulse task list` names them."""
        return [row.record for row in self._set_aside_rows]

    @cached_property
    def goals(self) -> dict[str, list[str]]:
        """By horizon, nearest first, the goals that are neither ticked nor past."""
        found: dict[str, list[str]] = {}
        for goal in self._current_goals:
            if goal.text not in found.setdefault(goal.horizon, []):  # One that was renewed early stands there twice.
                found[goal.horizon].append(goal.text)
        return found

    @property
    def current_markers(self) -> Mapping[str, str]:
        if self.markers is not None:
            return self.markers
        record = self.canon.records.at(NOW)
        return record.fields.get("markers", {}) if record else {}

    @cached_property
    def loose_ends(self) -> list[LooseMessage]:
        """Those that have not lapsed and that the owner has not settled, oldest first."""
        return open_loose_ends(self.canon, self.today, self.current_markers)

    @cached_property
    def absences(self) -> Absences:
        return Absences(self.canon, self.config.zone, self.today)

    @cached_property
    def states(self) -> dict[str, SourceState]:
        return {name: source_state(self.canon, name, entry.kind) for name, entry in self.config.sources.items()}

    @cached_property
    def doubts(self) -> dict[str, str]:
        """By name, a clause for each source that is not covered."""
        clauses = {name: _doubt(name, state, self.now, self.config.zone) for name, state in self.states.items()}
        return {name: clause for name, clause in clauses.items() if clause}

    @cached_property
    def calendars(self) -> list[str]:
        return [name for name, state in self.states.items() if state.calendar or state.kind in _CALENDAR_KINDS]

    @cached_property
    def agendas(self) -> dict[str, Agenda]:
        """By name, the agenda of each calendar that was read lately."""
        return {name: agenda_of(self.canon, name) for name in self.calendars if _is_fresh(self.states[name], self.now)}

    @property
    def unknown(self) -> list[str]:
        return list(self.doubts.values())

    def local(self, moment: datetime) -> datetime:
        return moment.astimezone(self.config.zone)

    def next_up(self, limit: int) -> list[Task]:
        """Return the Tasks after the focus. What is due today comes first, and in the evening also tomorrow's."""
        return self._ranking.next_up(limit)

    def due_on(self, day: date) -> list[Task]:
        """Return the active Tasks that are due on a day, the focus among them. Past `MOST_DUE`, see `count_due_on`."""
        return self._ranking.due_on(day)

    def count_due_on(self, day: date) -> int:
        return self.canon.tasks.count_due_on(day)

    def with_focus(self, tasks: list[Task]) -> list[Task]:
        return [self.focus.task, *tasks] if self.focus else tasks

    def reminders(self, day: date) -> list[tuple[datetime, Task]]:
        tasks = self.canon.tasks.reminders(day - timedelta(days=1), day + timedelta(days=2), limit=50)
        timed = [(reminder_time(task.remind_at or "", self.config), task) for task in tasks]
        return [(moment, task) for moment, task in timed if moment.date() == day]

    def day(self, day: date) -> Day:
        """Return the meetings still to come on a day. A calendar that cannot be read now gives none, not old ones."""
        start = max(midnight(day, self.config.zone), self.now)
        end = midnight(day + timedelta(days=1), self.config.zone)
        agendas = list(self.agendas.values())
        current = list(current_meetings(agendas))
        to_come: dict[tuple[bool, datetime, str, str], Meeting] = {}
        moved_from = {meeting: move.was for meeting, move in current if move}
        for meeting, move in sorted(current, key=lambda found: (not found[0].free, bool(found[1]))):
            if _is_within(meeting, start, end):
                key = (not meeting.all_day, meeting.start, meeting.title, meeting.written_time)  # Equals count once.
                people = dict.fromkeys((*to_come.get(key, meeting).people, *meeting.people))
                to_come[key] = meeting.model_copy(update={"people": tuple(people)})
                if move:
                    moved_from[to_come[key]] = move.was
        moved = {(meeting.start, meeting.title): meeting for meeting, was in moved_from.items() if start <= was < end}
        moved_away = [meeting for meeting in moved.values() if not start <= meeting.start < end]
        told = {series_of(meeting.id) for meeting in moved_away}
        told |= {
            series_of(meeting.id) for meeting, _ in current if "/" in meeting.id and _is_within(meeting, start, end)
        }
        displaced = {
            meeting.title: target
            for meeting, newer in displaced_meetings(agendas)
            if _is_within(meeting, start, end) and series_of(meeting.id) not in told
            if (target := _where_it_went(meeting, newer, self.local(meeting.start).date()))
        }
        meetings = [to_come[key] for key in sorted(to_come)]
        return Day(meetings, self._knows_every_meeting, moved_from, moved_away, displaced)

    @cached_property
    def _ranking(self) -> Ranking:
        return Ranking(self.canon, self.local(self.now), self.planned_day, self._current_goals, self.set_aside)

    @cached_property
    def _current_goals(self) -> list[Goal]:
        goals = every_goal(self.canon, self.local(self.now))
        return [goal for goal in goals if not goal.is_ticked and goal.last_day >= self.today]

    @cached_property
    def _set_aside_rows(self) -> list[DatedRow]:
        return overdue.set_aside(self.canon, self.today, self.current_markers)

    @property
    def _knows_every_meeting(self) -> bool:
        if not self.calendars or not all(state.outcome for state in self.states.values()):
            return False
        if any(name not in self.agendas or name in self.doubts for name in self.calendars):
            return False
        return not any(agenda.unreadable for agenda in self.agendas.values())


def source_label(name: str, state: SourceState) -> str:
    """Return what a source is called in a sentence."""
    if brand := _BRANDS.get(state.kind):
        return brand if name.casefold() == brand.casefold() else f"{brand} ({name})"
    if state.calendar:
        return "your calendar" if name.casefold() == "calendar" else f"the calendar “{name}”"
    return "your mail" if name.casefold() in ("mail", "email") else f"the source “{name}”"


def has_backlog(state: SourceState) -> bool:
    return state.outcome is Outcome.PARTIAL and state.covered_through != state.last_attempt_at


def span_name(span: tuple[datetime, datetime], now: datetime, zone: tzinfo) -> str:
    return f"from {moment_name(span[0], now, zone)} to {moment_name(span[1], now, zone)}"


def _is_within(meeting: Meeting, start: datetime, end: datetime) -> bool:
    return meeting.start < end and (meeting.end > start or meeting.start >= start)


def _where_it_went(meeting: Meeting, newer: Edition, day: date) -> Edition | None:
    """Return the newer copy if it takes a meeting to another day. None if it only changes or cancels it."""
    in_series = series_of(meeting.id) != meeting.id
    if newer.day == str(day) or (newer.off and (in_series or not newer.day)):
        return None
    if in_series and not newer.exception and newer.day < str(day):  # That is some earlier occurrence.
        return newer._replace(local="")
    return newer


def _doubt(name: str, state: SourceState, now: datetime, zone: tzinfo) -> str | None:
    """Return a clause on what is unknown about a source. None if it is covered."""
    label = source_label(name, state)
    since = f" since {moment_name(state.covered_through, now, zone)}" if state.covered_through else ""
    if state.incident:
        unseen = f", so I have seen nothing there{since}" if since else ""
        return f"{label} could not be read{unseen}"
    if state.outcome is None:
        return f"{label} has not been read yet"
    if state.stalled and state.grew_at:
        last = moment_name(state.grew_at, now, zone)
        return f"nothing has reached {label} since {last}, so its coverage is unknown; check that it still syncs"
    if state.gap and state.gap_found_at and now - state.gap_found_at < _GAP_MENTIONED_FOR:
        return f"{label} has a gap that can no longer be read, {span_name(state.gap, now, zone)}"
    if has_backlog(state):
        return f"{label} still has a backlog to read"
    if state.due_at and now - state.due_at > _POLL_OVERDUE_AFTER:
        return f"{label} has not been read{since}"
    return None


def _is_fresh(state: SourceState, now: datetime) -> bool:
    through = state.covered_through
    return not state.incident and through is not None and abs(now - through) <= _AGENDA_TRUSTED_FOR
