"""Names an event alike in every kind of calendar, and joins calendars into one, in which the newest copy holds."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from adapters.sources.calendar.attendance import title_words
from adapters.sources.contract import Batch, SetAside
from adapters.sources.events import Edition, Editions, Event, edition_of, newer_copy, newest, series_of
from adapters.sources.items import digest

_MAX_OTHER_EDITIONS = 500
"""Of events that are not in the agenda. They are stored with each change of it."""
_SHORTEST_UNIQUE_UID = 16
# [MS-OXOCAL] 2.2.1.27: a class id, the day of one occurrence, then a time, padding and a size before the data.
_OUTLOOK_UID = re.compile(r"(?i)(040000008200E00074C5B7101A82E008)[\dA-F]{8}([\dA-F]{40})((?:[\dA-F]{2})*)")
_WRAPPED_UID = b"vCal-Uid\1\0\0\0"


@dataclass(slots=True)
class CalendarContent:
    """What one calendar holds of an agenda."""

    events: list[Event] = field(default_factory=list)
    editions: dict[str, Edition] = field(default_factory=dict)
    set_aside: list[SetAside] = field(default_factory=list)
    displaced: list[Event] = field(default_factory=list)
    """Old copies, each with its `newer`."""

    @property
    def version(self) -> str:
        """A digest that ignores stamps and places, since some servers stamp and order each download anew."""
        editions = sorted((key, edition._replace(stamped=0)) for key, edition in self.editions.items())
        displaced = [replace(event, newer=None) for event in self.displaced]
        return digest(self.events, displaced, editions, sorted(item.cause for item in self.set_aside))

    def batch(self, cursor: str) -> Batch:
        return Batch(
            cursor=cursor, events=self.events + self.displaced, set_aside=self.set_aside, editions=self.editions
        )


def series_id(uid: str, title: str) -> str:
    """Return the id of a single event or of a series."""
    if len(uid) < _SHORTEST_UNIQUE_UID and "@" not in uid:  # Two calendars can each have an event "1".
        return digest(uid, title_words(title)[:1])
    return digest(_plain_uid(uid), "")


def occurrence_id(series: str, original_start: datetime) -> str:
    return f"{series}/{digest(original_start.timestamp())[:8]}"


def title_digest(title: str) -> str:
    words = title_words(title)
    return digest(*words)[:6] if words else ""


def seconds(moment: datetime | None) -> int:
    return int(moment.timestamp()) if moment else 0


def joined(calendars: Sequence[CalendarContent], agenda_start: datetime) -> CalendarContent:
    """Return the calendars as one, with its events in order and each in its newest copy."""
    holders: dict[str, list[Editions]] = {}
    for calendar in calendars:
        for series in set(map(series_of, calendar.editions)):
            holders.setdefault(series, []).append(calendar.editions)
    editions = {}
    for key in {key for calendar in calendars for key in calendar.editions}:
        copies = (edition_of(key, holder) for holder in holders[series_of(key)])
        editions[key] = newest([copy for copy in copies if copy])
    current, displaced = [], []
    for calendar in calendars:
        for event in calendar.events:
            if newer := newer_copy(event.id, calendar.editions, holders.get(series_of(event.id), ())):
                displaced.append(replace(event, newer=newer))
                continue
            current.append(event)
            if event.id in calendar.editions:  # A higher edition under its id is that of another event.
                editions[event.id] = calendar.editions[event.id]
    events = _in_order(current)
    # Most old copies differ from the new one in nothing that a brief would tell.
    kept = {(event.id, event.start) for event in events}
    displaced = _in_order(event for event in displaced if (event.id, event.start) not in kept)
    set_aside = [item for calendar in calendars for item in calendar.set_aside]
    return CalendarContent(events, _likeliest_to_matter(editions, events, seconds(agenda_start)), set_aside, displaced)


def _in_order(events: Iterable[Event]) -> list[Event]:
    """Sort events by start. Equal copies come once, and different events that share an id each get their own."""
    fullest_first = sorted(events, key=lambda event: -len(event.people))
    distinct = {(event.start.timestamp(), event.title, event.id): event for event in reversed(fullest_first)}
    uses = Counter(event.id for event in distinct.values())
    ordered = sorted(distinct.items(), key=lambda item: item[0])
    return [event if uses[event.id] == 1 else replace(event, id=digest(*key)) for key, event in ordered]


def _likeliest_to_matter(editions: Editions, events: Sequence[Event], now: int) -> dict[str, Edition]:
    """Keep the editions of the agenda's events. Of the rest, revised ones come first, and then the nearest."""
    needed = {key for event in events for key in (event.id, series_of(event.id))} & editions.keys()

    def remoteness(key: str) -> tuple[bool, int, str]:
        edition = editions[key]
        return not (edition.sequence or edition.off), abs((edition.start or now) - now), key

    others = sorted(editions.keys() - needed, key=remoteness)[:_MAX_OTHER_EDITIONS]
    return {key: editions[key] for key in sorted([*needed, *others])}


def _plain_uid(uid: str) -> str:
    """Return the UID of the series in one of Outlook's, which holds an occurrence's day or another program's UID."""
    parts = _OUTLOOK_UID.fullmatch(uid)
    if not parts:
        return uid
    data = bytes.fromhex(parts[3])
    if data.startswith(_WRAPPED_UID):
        return data.removeprefix(_WRAPPED_UID).rstrip(b"\0").decode(errors="replace")
    return f"{parts[1]}00000000{parts[2]}{parts[3]}".upper()
