"""What a calendar delivers, and which of two calendars' copies of an event is the newer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from adapters.sources.items import Person


@dataclass(frozen=True, slots=True, kw_only=True)
class Event:
    """One occurrence that is still on: neither cancelled nor declined by the owner."""

    id: str
    """A `digest` that stays the same when the occurrence is moved. In a series: that of the series, `/`, its own."""
    title: str
    start: datetime
    end: datetime
    """Exclusive. An all-day event runs between midnights of the owner's zone."""
    all_day: bool = False
    people: tuple["Person", ...] = ()
    """The organizer and attendees other than the owner, without rooms and those who declined."""
    free: bool = False
    """It leaves the owner's time free, so nothing clashes with it."""
    written_time: str = ""
    """Its start as written, if the zone of that cannot be known. It is then an all-day event on the day written."""
    newer: "Edition | None" = None
    """Another calendar's copy that displaces it. It is then not on, and is delivered only to say where it went."""
    awaits_answer: bool | None = None
    """The owner is invited, and has not answered. None if the calendar does not tell."""


class Edition(NamedTuple):
    """How recent a calendar's copy of an event, a series or one occurrence is. It is stored, so append new fields.

    A calendar gives editions also for what is cancelled, declined or outside the agenda: those outdate other copies.
    """

    sequence: int | None = None
    """None if the calendar does not count revisions."""
    modified: int = 0
    """Like the other times in seconds since 1970, and 0 if it is not known."""
    stamped: int = 0
    """When the copy was written out, which for some feeds is each download."""
    title: str = ""
    """A short digest."""
    start: int = 0
    off: bool = False
    exception: bool = False
    """It is of one occurrence that departs from its series."""
    local: str = ""
    """Its start on the owner's clock in ISO form, or only its day, if that is known."""

    @property
    def day(self) -> str:
        return self.local[:10]


Editions = Mapping[str, Edition]
"""By the id of an event, a series or an occurrence."""


def series_of(event_id: str) -> str:
    return event_id.partition("/")[0]


def edition_of(event_id: str, editions: Editions) -> Edition | None:
    return editions.get(event_id) or editions.get(series_of(event_id))


def local_start(start: datetime, *, all_day: bool) -> str:
    """Return an edition's `local` for a time in the owner's zone."""
    return f"{start:%Y-%m-%d}" if all_day else f"{start:%Y-%m-%dT%H:%M}"


def newer_copy(event_id: str, own: Editions, calendars: Sequence[Editions]) -> Edition | None:
    """Return the newest copy of an event in these calendars, if it is newer than its own calendar's."""
    mine = edition_of(event_id, own)
    if mine is None:
        return None
    found = filter(None, (edition_of(event_id, editions) for editions in calendars))
    latest = newest([mine, *(edition for edition in found if _is_copy(edition, mine))])
    return None if latest == mine else latest


def newest(copies: Sequence[Edition]) -> Edition:
    """Return the newest, or the first of equals. Only what all of them state is compared, so one always remains."""
    all_counted = all(copy.sequence is not None for copy in copies)
    all_dated = all(copy.modified for copy in copies)

    def age(copy: Edition) -> tuple[int, ...]:
        sequence = (copy.sequence or 0) if all_counted else 0
        modified = copy.modified if all_dated else 0
        # Among equals an exception follows its series, and a cancellation or a refusal follows the invitation.
        return sequence, modified, copy.exception, copy.modified or copy.stamped, copy.off, copy.stamped

    return max(copies, key=age)


def _is_copy(other: Edition, mine: Edition) -> bool:
    """Whether they are of one event. Some programs give all events one UID, so that alone does not make them one."""
    if other.exception:  # It names this very occurrence by its original start.
        return True
    if other.start and other.start == mine.start:
        return True
    is_bare_cancellation = other.off and not other.title
    if other.title != mine.title and not is_bare_cancellation:
        return False
    on_another_day = other.day and mine.day and other.day != mine.day
    return not on_another_day or _differ_in_revision(other, mine)


def _differ_in_revision(one: Edition, other: Edition) -> bool:
    """A stamp does not count, since it may only say when each was written out."""
    if one.sequence is not None and other.sequence is not None and one.sequence != other.sequence:
        return True
    return bool(one.modified and other.modified) and one.modified != other.modified
