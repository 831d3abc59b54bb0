"""What a calendar delivers."""

from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from adapters.sources.items import Person


@dataclass(frozen=True, slots=True, kw_only=True)
class Event:
    """One occurrence that is still on: neither cancelled nor declined by the owner."""

    id: str
    """A `digest` that stays the same when the occurrence is moved."""
    title: str
    start: datetime
    end: datetime
    """Exclusive. An all-day event runs between midnights of the owner's zone."""
    all_day: bool = False
    people: tuple["Person", ...] = ()
    """The organizer and attendees other than the owner."""
