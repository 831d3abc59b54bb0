"""Where things stand and what Pulse has not seen, for the briefs, NOW.md and `pulse status`. Every query is bounded."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta, tzinfo
from functools import cached_property

from adapters.sources.contract import Outcome
from canon.records import Record
from canon.store import Canon
from canon.tasks import Scope, Task
from pulse.clock import midnight
from pulse.config import Config
from pulse.language.phrasing import day_name, due_phrase, moment_name
from pulse.sources.state import Meeting, SourceState, agenda_of, source_state
from pulse.tasks.notices import reminder_time, task_line
from pulse.voice.ranking import Focus, choose_focus

_BRANDS = {"whatsapp": "WhatsApp"}
_GAP_TOLD_FOR = timedelta(days=1)
_EXPIRY_TOLD_FROM = timedelta(days=3)
_LATE = timedelta(hours=2)
_NAGGING = timedelta(days=14)
_SOON = timedelta(days=7)
_AGENDA_TRUSTED_FOR = timedelta(days=1)


def source_label(name: str, state: SourceState) -> str:
    brand = _BRANDS.get(state.kind)
    if brand:
        return brand if name.casefold() == brand.casefold() else f"{brand} ({name})"
    if state.calendar:
        return "your calendar" if name.casefold() == "calendar" else f"the calendar “{name}”"
    return "your mail" if name.casefold() in ("mail", "email") else f"the source “{name}”"


def unseen(name: str, state: SourceState, now: datetime, zone: tzinfo) -> str | None:
    """A clause on what is unknown about a source. None if it is covered."""
    label = source_label(name, state)
    since = f" since {moment_name(state.covered_through, now, zone)}" if state.covered_through else ""
    if state.incident:
        return f"{label} could not be read{since and f', so I have seen nothing there{since}'}"
    if state.outcome is None:
        return f"{label} has not been read yet"
    if state.stalled and state.grew_at:
        last = moment_name(state.grew_at, now, zone)
        return f"nothing has reached {label} since {last}, so its coverage is unknown; check that it still syncs"
    if state.gap and state.gap_found_at and now - state.gap_found_at < _GAP_TOLD_FOR:
        return f"{label} has a gap that can no longer be read, {span_name(state.gap, now, zone)}"
    if has_backlog(state):
        return f"{label} still has a backlog to read"
    if state.due_at and now - state.due_at > _LATE:
        return f"{label} has not been read{since}"
    return None


def has_backlog(state: SourceState) -> bool:
    return state.outcome is Outcome.PARTIAL and state.covered_through != state.last_attempt_at


def span_name(span: tuple[datetime, datetime], now: datetime, zone: tzinfo) -> str:
    return f"from {moment_name(span[0], now, zone)} to {moment_name(span[1], now, zone)}"


def expiring(name: str, state: SourceState, now: datetime, zone: tzinfo) -> str | None:
    if state.incident or not state.expires_at or state.expires_at - now > _EXPIRY_TOLD_FROM:
        return None
    day = day_name(state.expires_at.astimezone(zone).date(), now.astimezone(zone).date())
    return f"the sign-in for {source_label(name, state)} {'expires' if state.expires_at > now else 'expired'} {day}"


@dataclass(frozen=True, slots=True)
class Day:
    meetings: list[Meeting]
    complete: bool
    """There is a calendar, and all of every one was read."""
    moved_from: dict[str, datetime]
    moved_away: list[Meeting]


@dataclass
class Orientation:
    canon: Canon
    config: Config
    now: datetime

    @cached_property
    def today(self) -> date:
        return self.now.astimezone(self.config.zone).date()

    @cached_property
    def focus(self) -> Focus | None:
        return choose_focus(self.canon, self.today)

    @cached_property
    def active_count(self) -> int:
        return self.canon.tasks.count(Scope.ACTIVE)

    def next_up(self, limit: int) -> list[Task]:
        """After the focus: what is due today, what is late, what is due within a week, then the Portfolio's order."""
        tasks, today, count = self.canon.tasks, self.today, limit + 1
        found = [
            *tasks.due_between(today, today, count),
            *tasks.overdue(today, count),
            *tasks.due_between(today + timedelta(days=1), today + _SOON, count),
            *tasks.in_portfolio(Scope.ACTIVE, count),
            *tasks.outside_portfolio(Scope.ACTIVE, count),
        ]
        unique = {task.id: task for task in found if not self.focus or task.id != self.focus.task.id}
        return list(unique.values())[:limit]

    def waits(self, limit: int) -> tuple[list[str], int]:
        """The first few things that wait on others, and how many there are."""
        tasks = self.canon.tasks.waiting(limit)
        # A promise that nobody has followed up for weeks stays in the vault, but out of the briefs.
        promises = [
            one for one in self.canon.index.open_waits() if one.fields.get("recheck", "~") >= str(self.today - _NAGGING)
        ]
        lines = [(task.due or "~", task_line(task, self.today)) for task in tasks]
        lines += [(promise.fields.get("due", "~"), self.promise(promise)) for promise in promises]
        count = len(promises) + (self.canon.tasks.count(Scope.WAITING) if len(tasks) == limit else len(tasks))
        return [line for _, line in sorted(lines)[:limit]], count

    def rechecks(self, day: date, limit: int) -> list[str]:
        threads = self.canon.index.rechecks(day - _NAGGING, day)
        return [thread.title for thread in threads if thread.fields.get("status") != "waiting"][:limit]

    def reminders(self, day: date) -> list[tuple[datetime, Task]]:
        tasks = self.canon.tasks.reminders(day - timedelta(days=1), day + timedelta(days=2), limit=50)
        timed = [(reminder_time(task.remind_at or "", self.config), task) for task in tasks]
        return [(moment, task) for moment, task in timed if moment.date() == day]

    @cached_property
    def states(self) -> dict[str, SourceState]:
        return {name: source_state(self.canon, name, entry.kind) for name, entry in self.config.sources.items()}

    def day(self, day: date) -> Day:
        """The meetings still to come on a day. A calendar that cannot be read now gives none, not old ones."""
        zone = self.config.zone
        start, end = max(midnight(day, zone), self.now), midnight(day + timedelta(days=1), zone)
        calendars = [name for name, state in self.states.items() if state.calendar]
        agendas = [agenda_of(self.canon, name) for name in calendars if self._is_fresh(self.states[name])]
        meetings = {
            (not meeting.all_day, meeting.start, meeting.title): meeting
            for agenda in agendas
            for meeting in agenda.meetings
            if meeting.start < end and (meeting.end > start or meeting.start >= start)
        }
        unread = any(state.outcome is None for state in self.states.values())
        whole = len(agendas) == len(calendars) > 0 and not unread and not any(agenda.unreadable for agenda in agendas)
        moved_from = {key: move.was for agenda in agendas for key, move in agenda.moves.items()}
        moved_away = [
            meeting
            for agenda in agendas
            for meeting in agenda.meetings
            if start <= moved_from.get(meeting.id, end) < end and not start <= meeting.start < end
        ]
        return Day([meetings[key] for key in sorted(meetings)], whole, moved_from, moved_away)

    @cached_property
    def unknown(self) -> list[str]:
        """A clause for each source that is not covered."""
        found = (unseen(name, state, self.now, self.config.zone) for name, state in self.states.items())
        return [clause for clause in found if clause]

    @cached_property
    def expiring(self) -> list[str]:
        found = (expiring(name, state, self.now, self.config.zone) for name, state in self.states.items())
        return [clause for clause in found if clause]

    def _is_fresh(self, state: SourceState) -> bool:
        return (
            not state.incident
            and state.covered_through is not None
            and self.now - state.covered_through <= _AGENDA_TRUSTED_FOR
        )

    def promise(self, wait: Record) -> str:
        people, due = wait.fields.get("people"), wait.fields.get("due")
        what = (
            f"{people[0]} to {wait.title[:1].lower()}{wait.title[1:]}"
            if people and wait.fields.get("evidence")
            else wait.title
        )
        return f"{what} ({due_phrase(date.fromisoformat(due[:10]), self.today)})" if due else what
