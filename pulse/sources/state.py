"""How far each source has been read, and what is wrong with it."""

from datetime import datetime, timedelta

from adapters.sources.contract import Outcome
from canon.state import Frozen
from canon.store import Canon

QUIET_MIRROR = timedelta(days=1)
_MOVE_IS_NEWS = timedelta(days=3)
NEEDS_USER_ACTION = (Outcome.AUTH_FAILED, Outcome.TOOL_ABSENT)
"""Trying these again is pointless, and can lock an account, until something has changed."""


class Failure(Frozen):
    outcome: Outcome
    cause: str
    fix: str
    retry_after: float | None = None


class Incident(Frozen):
    """An unbroken run of failures."""

    failure: Failure
    began: datetime
    first_wake: str
    attempts: int
    fingerprint: str
    critical: bool = False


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
    """By meeting, while they are news."""

    def followed_by(self, meetings: tuple[Meeting, ...], unreadable: int, now: datetime) -> "Agenda":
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
    """A keyed hash."""
    outcome: Outcome | None = None
    covered_through: datetime | None = None
    """The horizon: all that arrived before it has been judged. A failure leaves it where it was."""
    last_attempt_at: datetime | None = None
    due_at: datetime | None = None
    grew_at: datetime | None = None
    stalled: bool = False
    """A mirror that has not grown for a day."""
    calendar: bool = False
    expires_at: datetime | None = None
    gap: tuple[datetime, datetime] | None = None
    gap_found_at: datetime | None = None
    incident: Incident | None = None


def source_state(canon: Canon, name: str, kind: str) -> SourceState:
    stored = canon.state.get("source", name)
    return SourceState.model_validate(stored) if stored and stored["kind"] == kind else SourceState(kind=kind)


def save_state(canon: Canon, name: str, state: SourceState) -> None:
    canon.state.put("source", name, state.model_dump(mode="json", exclude_defaults=True))


def agenda_of(canon: Canon, name: str) -> Agenda:
    return Agenda.model_validate(canon.state.get("agenda", name) or {})


def forget_source(canon: Canon, name: str) -> None:
    """Its messages stay in the ledger, so reading it again from the start repeats nothing."""
    with canon.transaction():
        canon.state.put("source", name, None)
        canon.state.put("agenda", name, None)
        canon.receipts.clear_marks(name)
