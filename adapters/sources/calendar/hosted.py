"""Gathers the occurrences that Google or Microsoft lists into what a calendar holds."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from adapters.sources.calendar import overlaps
from adapters.sources.calendar.attendance import Guest, is_cancelled_by_title, is_declined, others
from adapters.sources.calendar.copies import CalendarContent, occurrence_id, seconds, series_id, title_digest
from adapters.sources.contract import Owner
from adapters.sources.events import Edition, Event, local_start


@dataclass(frozen=True, slots=True, kw_only=True)
class Occurrence:
    """An occurrence as a provider lists it, with times in the owner's zone."""

    uid: str
    title: str
    start: datetime
    end: datetime
    all_day: bool
    original_start: datetime | None
    """None unless it is of a series."""
    guests: Sequence[Guest]
    free: bool
    off: bool
    """The provider itself says that it is cancelled or declined."""
    sequence: int | None
    modified: datetime | None
    awaits_answer: bool | None


def content_of(occurrences: Sequence[Occurrence], owner: Owner, agenda: tuple[datetime, datetime]) -> CalendarContent:
    content = CalendarContent()
    regular: dict[str, list[Edition]] = {}
    for found in occurrences:
        series = series_id(found.uid, found.title)
        event = Event(
            id=occurrence_id(series, found.original_start) if found.original_start else series,
            title=" ".join(found.title.split()),
            start=found.start,
            end=found.end,
            all_day=found.all_day,
            people=others(found.guests, owner),
            free=found.free,
            awaits_answer=found.awaits_answer,
        )
        edition = _edition(found, owner)
        in_agenda = overlaps(event, agenda)
        is_regular = found.original_start is not None and not edition.exception
        if in_agenda and not edition.off:
            content.events.append(event)
        if is_regular:
            regular.setdefault(series, []).append(edition)
        if in_agenda or not is_regular:
            content.editions[event.id] = edition
    for series, editions in regular.items():
        if len(editions) > 1:  # Whoever was invited to one occurrence knows nothing of the others.
            content.editions[series] = min(editions, key=lambda edition: (edition.sequence or 0, edition.modified))
    return content


def _edition(found: Occurrence, owner: Owner) -> Edition:
    declined = is_declined(found.title, found.guests, owner, free=found.free)
    off = found.off or declined or is_cancelled_by_title(found.title, free=found.free)
    return Edition(
        sequence=found.sequence,
        modified=seconds(found.modified),
        title=title_digest(found.title),
        start=seconds(found.start),
        off=off,
        exception=found.original_start is not None and (off or found.original_start != found.start),
        local=local_start(found.start, all_day=found.all_day),
    )
