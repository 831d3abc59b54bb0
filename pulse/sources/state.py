"""How far each source has been read, and what is wrong with it."""

from datetime import datetime, timedelta

from adapters.sources.contract import Outcome
from canon.state import Frozen, Space
from canon.store import Canon
from pulse.incidents import Incident

QUIET_MIRROR = timedelta(days=1)
_MOVE_IS_NEWS = timedelta(days=3)
NEEDS_USER_ACTION = (Outcome.AUTH_FAILED, Outcome.TOOL_ABSENT)
"""Trying these again is pointless, and can lock an account, until something has changed."""


class Meeting(Frozen):
    id: str
    title: str
    start: datetime
    end: datetime
    all_day: bool = False
    people: tuple[str, ...] = ()


class MeetingMove(Frozen):
    was: datetime
    noticed: datetime


class Agenda(Frozen):
    meetings: tuple[Meeting, ...] = ()
    unreadable: int = 0
    moves: dict[str, MeetingMove] = {}
    """Each meeting whose start has changed, by id, for as long as that is news."""

    def followed_by(self, meetings: tuple[Meeting, ...], unreadable: int, now: datetime) -> "Agenda":
        """Return the agenda that holds these meetings, with their moves since this one."""
        starts = {meeting.id: meeting.start for meeting in self.meetings}
        moves = {}
        for meeting in meetings:
            move = self.moves.get(meeting.id)
            if starts.get(meeting.id, meeting.start) != meeting.start:
                move = MeetingMove(was=move.was if move else starts[meeting.id], noticed=now)
            if move and move.was != meeting.start and now - move.noticed < _MOVE_IS_NEWS:
                moves[meeting.id] = move
        return Agenda(meetings=meetings, unreadable=unreadable, moves=moves)


class SourceState(Frozen):
    kind: str
    cursor: str | None = None
    account: str | None = None
    """A keyed hash of the account that the source is signed in to."""
    outcome: Outcome | None = None
    covered_through: datetime | None = None
    """The horizon: all that arrived before it has been judged. A failure leaves it where it was."""
    last_attempt_at: datetime | None = None
    due_at: datetime | None = None
    grew_at: datetime | None = None
    stalled: bool = False
    """Whether it is a mirror that has not grown for a day."""
    calendar: bool = False
    expires_at: datetime | None = None
    gap: tuple[datetime, datetime] | None = None
    gap_found_at: datetime | None = None
    incident: Incident | None = None


SOURCES = Space("source", SourceState)
AGENDAS = Space("agenda", Agenda)


def source_state(canon: Canon, name: str, kind: str) -> SourceState:
    stored = canon.state.get(SOURCES, name)
    return stored if stored and stored.kind == kind else SourceState(kind=kind)


def agenda_of(canon: Canon, name: str) -> Agenda:
    return canon.state.get(AGENDAS, name) or Agenda()


def forget_source(canon: Canon, name: str) -> None:
    """Drop a source's checkpoint and agenda. Its messages stay in the ledger, so reading it again repeats nothing."""
    with canon.transaction():
        canon.state.put(SOURCES, name, None)
        canon.state.put(AGENDAS, name, None)
        canon.receipts.clear_marks(name)
