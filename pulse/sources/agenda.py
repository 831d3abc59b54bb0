"""The meetings that each calendar held when it was last read."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from adapters.sources.events import Edition, Editions, Event, newer_copy
from canon.state import Frozen, Space
from canon.store import Canon
from pulse.language.privacy import claim_line, person_name

_MOVE_IS_NEWS = timedelta(days=3)


class Meeting(Frozen):
    id: str
    title: str
    start: datetime
    end: datetime
    all_day: bool = False
    people: tuple[str, ...] = ()
    free: bool = False
    written_time: str = ""
    newer: Edition | None = None
    """Another calendar's copy that displaces it."""
    awaits_answer: bool | None = None


class MeetingMove(Frozen):
    was: datetime
    noticed: datetime


class Agenda(Frozen):
    meetings: tuple[Meeting, ...] = ()
    unreadable: int = 0
    moves: dict[str, MeetingMove] = {}
    """Each meeting whose start has changed, by id, for as long as that is news."""
    editions: dict[str, Edition] = {}
    displaced: tuple[Meeting, ...] = ()
    """Old copies, of which another calendar of the same source has a newer one."""

    def followed_by(
        self, meetings: tuple[Meeting, ...], unreadable: int, now: datetime, editions: Editions | None = None
    ) -> "Agenda":
        """Return the agenda that holds these meetings, with their moves since this one."""
        displaced = tuple(meeting for meeting in meetings if meeting.newer)
        meetings = tuple(meeting for meeting in meetings if not meeting.newer)
        starts = {meeting.id: meeting.start for meeting in self.meetings}
        moves = {}
        for meeting in meetings:
            move = self.moves.get(meeting.id)
            if _has_moved(starts.get(meeting.id, meeting.start), meeting.start):
                move = MeetingMove(was=move.was if move else starts[meeting.id], noticed=now)
            if move and move.was != meeting.start and now - move.noticed < _MOVE_IS_NEWS:
                moves[meeting.id] = move
        return Agenda(
            meetings=meetings, unreadable=unreadable, moves=moves, editions=dict(editions or {}), displaced=displaced
        )


AGENDAS = Space("agenda", Agenda)


def _has_moved(was: datetime, start: datetime) -> bool:
    """Whether a meeting has a new start. When the owner changes zone, one that lasts all day keeps its clock time."""
    return was != start and was.replace(tzinfo=None) != start.replace(tzinfo=None)


def agenda_of(canon: Canon, name: str) -> Agenda:
    return canon.state.get(AGENDAS, name) or Agenda()


def current_meetings(agendas: Sequence[Agenda]) -> Iterator[tuple[Meeting, MeetingMove | None]]:
    """Yield each meeting of which no other calendar has a newer copy, with its move if it has moved."""
    calendars = [agenda.editions for agenda in agendas]
    for agenda in agendas:
        for meeting in agenda.meetings:
            if not newer_copy(meeting.id, agenda.editions, calendars):
                yield meeting, agenda.moves.get(meeting.id)


def displaced_meetings(agendas: Sequence[Agenda]) -> Iterator[tuple[Meeting, Edition]]:
    """Yield each meeting of which another calendar has a newer copy, with that copy."""
    calendars = [agenda.editions for agenda in agendas]
    for agenda in agendas:
        for meeting in (*agenda.meetings, *agenda.displaced):
            if newer := meeting.newer or newer_copy(meeting.id, agenda.editions, calendars):
                yield meeting, newer


def meeting_from(event: Event) -> Meeting:
    names = [person_name(person.name) for person in event.people[:20]]
    people = tuple(name for name in names if name)
    title = claim_line(event.title, 80) or "Untitled event"
    return Meeting(
        id=event.id,
        title=title,
        start=event.start,
        end=event.end,
        all_day=event.all_day,
        people=people,
        free=event.free,
        written_time=event.written_time,
        newer=event.newer,
        awaits_answer=event.awaits_answer,
    )
