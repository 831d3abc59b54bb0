"""How far each Slack conversation has been read, and when it is read next.

Positions are by Slack's clock, so this host's clock cannot make a message be missed.
"""

from datetime import datetime, timedelta
from decimal import Decimal

from pydantic import AwareDatetime, BaseModel

from adapters.sources.slack.shapes import SlackConversation, Ts, ts_of

_LIVELY_FOR = timedelta(days=7)
QUIET_READ_EVERY = timedelta(hours=3)
_DEEP_READ_EVERY = timedelta(days=1)


class Bookmark(BaseModel, defer_build=True):
    """How far a thread has been read, or the messages outside threads."""

    newest: Ts
    edited: Ts = Decimal(0)
    """The newest edit that has been seen."""
    concerns_owner: bool = False


class SlackProgress(BaseModel, defer_build=True):
    """One conversation's progress. It is kept as a mark, so a wake stores only that of those it read."""

    top: Bookmark
    threads: dict[Ts, Bookmark] = {}
    replies_through: Ts
    """The position of every thread that is not listed."""
    reached: Ts | None = None
    """Where the way back to `top` was cut short. The messages up to here are read first."""
    concerned_at: Ts = Decimal(0)
    """The newest message that concerned the owner."""
    read_at: AwareDatetime | None = None
    read_deep_at: AwareDatetime | None = None
    is_unfinished: bool = False
    is_busy: bool = False
    """A glance would not cover its last few days."""
    is_closed: bool = False
    """It was read to its end when nobody could write in it."""
    refusal: str = ""
    """Why it cannot be read, once the owner has been told."""

    @classmethod
    def starting_at(cls, moment: datetime) -> "SlackProgress":
        return cls(top=Bookmark(newest=ts_of(moment)), replies_through=ts_of(moment))

    def due_at(self, now: datetime) -> datetime | None:
        """Return when it must be read again. None if it never was."""
        if self.read_at is None or self.read_at > now:
            return None
        is_lively = self.concerned_at > ts_of(now - _LIVELY_FOR)
        return self.read_at if is_lively or self.is_unfinished else self.read_at + QUIET_READ_EVERY

    def needs_deep_read(self, now: datetime) -> bool:
        return self.read_deep_at is None or not timedelta(0) <= now - self.read_deep_at < _DEEP_READ_EVERY

    def has_ended(self, conversation: SlackConversation) -> bool:
        return self.is_closed and conversation.is_closed
