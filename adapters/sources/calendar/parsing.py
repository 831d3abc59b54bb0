"""Expands iCalendar text into the occurrences of an agenda. It is slow to import, so import it where it is used."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import date, datetime, time, timedelta
from typing import Any, NamedTuple
from urllib.parse import unquote

import icalendar
import recurring_ical_events

from adapters.sources.calendar import MARGIN, MOVED_BACK, overlaps
from adapters.sources.calendar.attendance import Guest, awaits_answer, is_declined, others
from adapters.sources.calendar.blocks import IcsBlock, IcsCalendar, component_text, split_calendars
from adapters.sources.calendar.copies import CalendarContent, joined, occurrence_id, seconds
from adapters.sources.calendar.repeats import BadSeriesError, Effort, prepare_rules
from adapters.sources.calendar.series import (
    Series,
    edition_in,
    is_cancelled,
    is_free,
    rough_seconds,
    sorted_into_series,
)
from adapters.sources.calendar.zones import CalendarZones, UnknownZoneError, is_floating, without_zone
from adapters.sources.contract import Owner, SetAside
from adapters.sources.events import Edition, local_start
from adapters.sources.items import Event, Person
from adapters.sources.people import read_person

_TIMES = {"DTSTART", "DTEND", "EXDATE", "RDATE", "RECURRENCE-ID"}
_TIMING = {"DURATION", "RRULE", *_TIMES}
_BLOCK = "X-PULSE-BLOCK"  # Leads from an occurrence back to the event or exception that it comes from.
_NO_MEETINGS = ("REPLY", "COUNTER", "DECLINECOUNTER", "REFRESH")  # Messages about one, such as a proposed time.


class _Details(NamedTuple):
    """What an event or an exception says of each of its occurrences, apart from the times."""

    title: str
    people: tuple[Person, ...]
    free: bool
    all_day: bool
    edition: Edition
    awaits_answer: bool | None


def expand(data: bytes, owner: Owner, agenda: tuple[datetime, datetime]) -> CalendarContent:
    """Return what one text holds of an agenda. Raises NotACalendarError."""
    return joined(IcsReader(owner, agenda).read(data), agenda[0])


@dataclass
class IcsReader:
    """Reads the texts of one poll."""

    owner: Owner
    agenda: tuple[datetime, datetime]
    effort: Effort = field(default_factory=Effort)

    def __post_init__(self) -> None:
        self.span = (self.agenda[0].date() - MARGIN, self.agenda[1].date() + MARGIN)

    def read(self, data: bytes) -> list[CalendarContent]:
        """Return what each calendar in a text holds. Raises NotACalendarError."""
        return [self._content(calendar) for calendar in split_calendars(data)]

    def _content(self, calendar: IcsCalendar) -> CalendarContent:
        content = CalendarContent()
        method = calendar.header.value("METHOD").upper()
        zones = CalendarZones(calendar, self.span)
        for series in sorted_into_series(calendar.events):
            place = f"line {series.blocks[0].number}"
            try:
                found = self._series_content(series, zones, cancelled=method == "CANCEL")
            except Exception as error:  # The libraries raise all kinds on bad data, and quote it in their texts.
                cause = str(error) if isinstance(error, BadSeriesError) else "its times or repeat rule are not valid"
                content.set_aside.append(SetAside(place, cause))
                continue
            if method in _NO_MEETINGS:
                content.editions |= {key: edition for key, edition in found.editions.items() if edition.off}
                continue
            content.events += [event for event in found.events if overlaps(event, self.agenda)]
            content.editions |= found.editions
            if any(event.written_time for event in found.events):
                content.set_aside.append(SetAside(place, "its time zone is neither defined nor known by its name"))
        return content

    def _series_content(self, series: Series, zones: CalendarZones, *, cancelled: bool) -> CalendarContent:
        main = series.main
        if main and (day := self._day_outside(series)):
            is_long_past = not series.repeats and day < f"{self.span[0] - MOVED_BACK:%Y%m%d}"
            if is_long_past:
                return CalendarContent()
            edition = edition_in(main)._replace(start=rough_seconds(day), local=self._unparsed_start(main))
            return CalendarContent(editions={series.id: edition})
        if main and not series.exceptions and (cancelled or is_cancelled(main)):  # It need not even have a start.
            local = "" if series.repeats else self._unparsed_start(main)
            return CalendarContent(editions={series.id: edition_in(main)._replace(off=True, local=local)})
        try:
            return _Expansion(self, series, zones, cancelled).content()
        except UnknownZoneError:
            return _Expansion(self, series, None, cancelled).content()

    def _unparsed_start(self, block: IcsBlock) -> str:
        """Return an edition's `local`. In any zone but UTC and the owner's, that is the day as written."""
        try:
            start = datetime.fromisoformat(block.time("DTSTART"))
            if start.tzinfo:
                return local_start(start.astimezone(self.owner.zone), all_day=False)
        except (ValueError, OverflowError):
            return ""
        return local_start(start, all_day=f"={self.owner.zone}:" not in block.line("DTSTART"))

    def _day_outside(self, series: Series) -> str | None:
        """Return the day of what is plainly over or still far off. Most of a calendar is, and so needs no parsing."""
        starts = [block.time(name)[:8] for block in series.blocks for name in ("DTSTART", "RECURRENCE-ID")]
        ends = [_last_day(block) for block in series.blocks]
        if any(block.time("RDATE") or "RANGE=" in block.line("RECURRENCE-ID").upper() for block in series.blocks):
            return None
        days = list(filter(None, starts + ends))
        if not starts[0] or not all(re.fullmatch(r"\d{8}", day) for day in days):
            return None
        if min(days) > f"{self.span[1]:%Y%m%d}":
            return min(days)
        return max(days) if all(ends) and max(days) < f"{self.span[0]:%Y%m%d}" else None


@dataclass
class _Expansion:
    """The occurrences of one series in a reader's span, and its editions."""

    reader: IcsReader
    series: Series
    zones: CalendarZones | None
    """None if one of its zones is unknown, so that its times are read as they are written."""
    cancelled: bool

    def content(self) -> CalendarContent:
        series_id = self.series.id
        details = [self._details(block) for block in self.series.blocks]
        parsed = [self._parse(block, number) for number, block in enumerate(self.series.blocks)]
        calendar = icalendar.Calendar()
        if self.zones and self.zones.default:
            calendar.add("X-WR-TIMEZONE", self.zones.default)
        calendar.subcomponents += parsed
        content = CalendarContent(editions=dict(self._editions(series_id, parsed, details)))
        starts = []
        for occurrence in recurring_ical_events.of(calendar).between(*self.reader.span):
            about = details[int(occurrence[_BLOCK])]
            starts.append(self._placed(details[0].edition, occurrence["DTSTART"].dt))
            if not about.edition.off:
                slot = self._local(occurrence["RECURRENCE-ID"].dt)
                event_id = occurrence_id(series_id, slot) if self.series.repeats else series_id
                content.events.append(self._event(event_id, occurrence, about))
        if self.series.main:
            content.editions[series_id] = min(starts, key=lambda edition: edition.start, default=details[0].edition)
        return content

    def _editions(self, series_id: str, parsed: list[Any], details: list[_Details]) -> Iterator[tuple[str, Edition]]:
        """Yield the editions of the occurrences in the span that are changed or left out, and of those moved there."""
        first, last = self.reader.span
        for event, about in zip(parsed, details, strict=True):
            start = self._local(event["DTSTART"].dt)
            if "RECURRENCE-ID" in event:
                slot = self._local(event["RECURRENCE-ID"].dt)
                if first <= slot.date() <= last or first <= start.date() <= last:
                    yield occurrence_id(series_id, slot), self._placed(about.edition, event["DTSTART"].dt)
            for slot in (self._local(day.dt) for days in _all(event, "EXDATE") for day in days.dts):
                if first <= slot.date() <= last:
                    left_out = about.edition._replace(start=seconds(slot), off=True, exception=True)
                    yield occurrence_id(series_id, slot), left_out

    def _placed(self, edition: Edition, start: date) -> Edition:
        all_day = not isinstance(start, datetime) or self.zones is None
        local = self._local(start)
        return edition._replace(start=seconds(local), local=local_start(local, all_day=all_day))

    def _details(self, block: IcsBlock) -> _Details:
        main, owner = self.series.blocks[0], self.reader.owner
        title = block.text("SUMMARY") or main.text("SUMMARY")
        guests = guests_of(block)
        free = is_free(block)
        edition = edition_in(block)
        # An exception goes with its series, unless it was made since.
        went_too = main is self.series.main and is_cancelled(main) and _sequence(block) <= _sequence(main)
        off = self.cancelled or edition.off or went_too or is_declined(title, guests, owner, free=free)
        all_day = block.value("X-MICROSOFT-CDO-ALLDAYEVENT").upper() == "TRUE"
        awaited = awaits_answer(guests, owner)
        return _Details(title, others(guests, owner), free, all_day, edition._replace(off=off), awaited)

    def _parse(self, block: IcsBlock, number: int) -> Any:
        if not block.ended:
            raise BadSeriesError("it lacks END:VEVENT")
        lines = [self._timing(block, name, line) for name, line in block.lines if name in _TIMING and line[-1] != ":"]
        lines += ["UID:series", f"SEQUENCE:{min(_sequence(block), 2**31 - 1)}", f"{_BLOCK}:{number}"]
        event: Any = icalendar.Event.from_ical(component_text("VEVENT", lines))
        if broken := [name for name, _ in event.errors if str(name).upper() in _TIMING]:
            raise BadSeriesError(f"its {broken[0].upper()} is not valid")
        if "DTSTART" not in event and "RECURRENCE-ID" in event:  # A cancellation need not repeat the time.
            event.add("DTSTART", event["RECURRENCE-ID"].dt)
        if len(_all(event, "DTSTART")) != 1:
            raise BadSeriesError(f"it has {'more than one' if 'DTSTART' in event else 'no'} DTSTART")
        if rules := _all(event, "RRULE"):
            skip = block is self.series.main and self._can_skip_the_past(event)
            prepare_rules(event, rules, self.reader.span, self.reader.effort, skip=skip)
        return event

    def _can_skip_the_past(self, event: Any) -> bool:
        """Whether the start may be moved up. A change to "this and all later ones" can bring old occurrences near."""
        if any("RANGE=" in block.line("RECURRENCE-ID").upper() for block in self.series.exceptions):
            return False
        if self.zones and self.zones.default and self.series.blocks[0].time("DTSTART").endswith("Z"):
            # It repeats on the calendar's clock, on which the same time in UTC is another hour in summer.
            zone = icalendar.timezone.tzp.timezone(self.zones.default)
            event.add("DTSTART", event.pop("DTSTART").dt.astimezone(zone))
        return True

    def _timing(self, block: IcsBlock, name: str, line: str) -> str:
        if name not in _TIMES:
            return line.replace(" ", "")  # Exchange writes "BYDAY=MO, TU".
        if self.zones is None:
            return without_zone(line)
        return self.zones.with_known_zone(line, floats=is_floating(block.line("DTSTART")))

    def _event(self, event_id: str, occurrence: Any, about: _Details) -> Event:
        first, last = occurrence["DTSTART"].dt, occurrence["DTEND"].dt
        if about.all_day and isinstance(first, datetime):  # Outlook gives the midnights of the zone it was made in.
            first = (first + timedelta(hours=12)).date()
            last = max((last + timedelta(hours=12)).date(), first + timedelta(days=1))
        start, end = self._local(first), self._local(last)
        all_day = not isinstance(first, datetime)
        event = Event(
            id=event_id,
            title=about.title,
            start=start,
            end=end,
            all_day=all_day,
            people=about.people,
            free=about.free,
            awaits_answer=about.awaits_answer,
        )
        if self.zones or all_day or first.tzinfo:
            return event
        start, end = self._local(start.date()), self._local(max(start, end - timedelta.resolution).date())
        return replace(event, start=start, end=end + timedelta(days=1), all_day=True, written_time=f"{first:%H:%M}")

    def _local(self, moment: date) -> datetime:
        """Return a time in the owner's zone, on whose clock dates and floating times are read."""
        zone = self.reader.owner.zone
        if not isinstance(moment, datetime):
            return datetime.combine(moment, time(), zone)
        return moment.astimezone(zone) if moment.tzinfo else moment.replace(tzinfo=zone)


def _last_day(block: IcsBlock) -> str:
    """Return the day on which an event or its last repeat ends, if that shows without parsing."""
    start, end = block.time("DTSTART")[:8], block.time("DTEND")[:8]
    if not end and re.fullmatch(r"(?i)(PT(1?\d?H)?(\d{1,3}M)?(\d\d?S)?)?", block.value("DURATION")):
        end = start
    rules = [line for name, line in block.lines if name == "RRULE"]
    if not rules:
        return end
    until = re.search(r"(?i)UNTIL=(\d{8})", rules[0])
    return until[1] if until and start == end and len(rules) == 1 else ""


def guests_of(block: IcsBlock) -> list[Guest]:
    lines = [line for name, line in block.lines if name in ("ORGANIZER", "ATTENDEE") and line[-1] != ":"]
    if not lines:
        return []
    event = icalendar.Event.from_ical(component_text("VEVENT", lines))
    # Outlook lists a room that was typed into "To" like any guest.
    places = {place.strip().casefold() for place in block.text("LOCATION").split(";")} - {""}
    organizers = [_guest(address, places)._replace(need_not_answer=True) for address in _all(event, "ORGANIZER")]
    return organizers + [_guest(address, places) for address in _all(event, "ATTENDEE")]


def _guest(address: Any, places: set[str]) -> Guest:
    written = address.params.get("CN", "")
    name = ", ".join(written) if isinstance(written, list) else written
    # iCloud writes an opaque path as the value, and the address as a parameter.
    person = read_person(name, unquote(str(address.params.get("EMAIL") or address)))
    kind, role, answer = (str(address.params.get(key, "")).lower() for key in ("CUTYPE", "ROLE", "PARTSTAT"))
    is_room = kind in ("room", "resource") or role == "non-participant" or name.casefold() in places
    return Guest(person, answer, is_room, need_not_answer=str(address.params.get("RSVP", "")).upper() == "FALSE")


def _sequence(block: IcsBlock) -> int:
    return edition_in(block).sequence or 0


def _all(component: Any, name: str) -> list[Any]:
    found = component.get(name, [])
    return found if isinstance(found, list) else [found]
