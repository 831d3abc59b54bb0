"""Expands iCalendar text into the occurrences of an agenda. It is slow to import, so import it where it is used."""

import codecs
import re
from calendar import isleap, weekday
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time
from typing import Any
from zoneinfo import ZoneInfo

import icalendar
import recurring_ical_events
from dateutil.rrule import rrulestr
from icalendar import vRecur
from icalendar.timezone import tzp

from adapters.sources.calendar import MARGIN, others, overlaps
from adapters.sources.contract import Owner, SetAside
from adapters.sources.items import Event, Person, digest
from adapters.sources.people import read_person

_REPEATING = {"RRULE", "RDATE", "RECURRENCE-ID"}
_TIMING = {"DTSTART", "DTEND", "DURATION", "EXDATE", *_REPEATING}
_NEEDED = {"UID", "SEQUENCE", "SUMMARY", "STATUS", "ORGANIZER", "ATTENDEE", *_TIMING}
_MAX_PER_DAY = 96
_MAX_IN_ALL = 200_000
_TIMES_OF_DAY = ("BYHOUR", "BYMINUTE", "BYSECOND")


class NotACalendarError(Exception):
    """The text cannot be read at all. The message follows the name of the file, as in "is cut short"."""


class _BadSeriesError(Exception):
    """One series cannot be read. The message names the cause, and repeats nothing of the event."""


@dataclass(slots=True)
class _IcsBlock:
    number: int
    """The line of its BEGIN."""
    lines: list[tuple[str, str]] = field(default_factory=list)
    """Each property's name in upper case, and its whole line."""
    ended: bool = False

    def value(self, name: str) -> str:
        return next((line.partition(":")[2].strip() for found, line in self.lines if found == name), "")


@dataclass(slots=True)
class _IcsCalendar:
    header: _IcsBlock
    zones: list[_IcsBlock] = field(default_factory=list)
    events: list[_IcsBlock] = field(default_factory=list)


def expand(data: bytes, owner: Owner, agenda: tuple[datetime, datetime]) -> tuple[list[Event], list[SetAside]]:
    """Return the occurrences that overlap the agenda, and the unreadable series. Raises NotACalendarError."""
    span = (agenda[0].date() - MARGIN, agenda[1].date() + MARGIN)
    events: list[Event] = []
    set_aside: list[SetAside] = []
    for calendar in _split_calendars(data):
        if calendar.header.value("METHOD").upper() == "CANCEL":
            continue
        _learn_zones(calendar.zones)
        zone = _zone_name(calendar.header.value("X-WR-TIMEZONE"))
        for series in _series(calendar.events):
            if _is_plainly_outside(series, span):
                continue
            try:
                events += [event for event in _occurrences(series, zone, owner, span) if overlaps(event, agenda)]
            except Exception as error:  # The libraries raise all kinds on bad data, and quote it in their texts.
                cause = str(error) if isinstance(error, _BadSeriesError) else "its times or repeat rule are not valid"
                set_aside.append(SetAside(f"line {series[0].number}", cause))
    return events, set_aside


def _split_calendars(data: bytes) -> list[_IcsCalendar]:
    """Cut the text into events and zones. Parsed whole, one bad alarm or to-do would cost the entire calendar."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise NotACalendarError("is saved as UTF-16, not UTF-8")
    calendars: list[_IcsCalendar] = []
    block: _IcsBlock | None = None
    nested = False
    for number, line in _unfolded(data):
        name = line.partition(":")[0].partition(";")[0].strip().upper()
        marker = line.upper().replace(" ", "") if name in ("BEGIN", "END") else ""
        if marker == "BEGIN:VCALENDAR":
            block = _IcsBlock(number)
            calendars.append(_IcsCalendar(block))
        elif not calendars:
            break
        elif marker in ("BEGIN:VEVENT", "BEGIN:VTIMEZONE"):
            block = _IcsBlock(number)
            nested = False
            siblings = calendars[-1].events if marker == "BEGIN:VEVENT" else calendars[-1].zones
            siblings.append(block)
        elif marker == "END:VCALENDAR":
            calendars[-1].header.ended = True
            block = None
        elif block and marker in ("END:VEVENT", "END:VTIMEZONE"):
            block.ended = True
            block = calendars[-1].header
        elif marker.endswith((":VALARM", ":PARTICIPANT", ":VLOCATION", ":VRESOURCE")):
            nested = name == "BEGIN"
        elif block and not nested:
            block.lines.append((name, line))
    if not calendars:
        raise NotACalendarError("is not a calendar: it does not begin with BEGIN:VCALENDAR")
    if not all(calendar.header.ended for calendar in calendars):
        raise NotACalendarError("is cut short: it lacks END:VCALENDAR")
    return calendars


def _unfolded(data: bytes) -> Iterator[tuple[int, str]]:
    # Lines are joined as bytes, because some programs fold in the middle of a character.
    start = 0
    pieces: list[bytes] = []
    for number, raw in enumerate(data.splitlines(), 1):
        if pieces and raw.startswith((b" ", b"\t")):
            pieces.append(raw[1:])
        elif raw := raw.removeprefix(codecs.BOM_UTF8).lstrip():
            if pieces:
                yield start, b"".join(pieces).decode(errors="replace").rstrip()
            start, pieces = number, [raw]
    if pieces:
        yield start, b"".join(pieces).decode(errors="replace").rstrip()


def _learn_zones(zones: list[_IcsBlock]) -> None:
    # icalendar remembers zones by name for the whole process, and Outlook gives different zones one name.
    tzp.use_zoneinfo()
    for zone in zones:
        # Without its definition a zone is known by its name, or else read as the calendar's.
        with suppress(Exception):
            icalendar.Timezone.from_ical(_text("VTIMEZONE", [line for _, line in zone.lines]))


def _zone_name(written: str) -> str | None:
    """Return the IANA name of a zone, also for a Windows one."""
    with suppress(ValueError, OSError):
        zone = tzp.timezone(written) if written else None
        return zone.key if isinstance(zone, ZoneInfo) else None
    return None


def _series(events: list[_IcsBlock]) -> list[list[_IcsBlock]]:
    by_uid: dict[object, list[_IcsBlock]] = {}
    for event in events:
        by_uid.setdefault(event.value("UID") or event.number, []).append(event)
    return list(by_uid.values())


def _repeats(series: list[_IcsBlock]) -> bool:
    return any(block.value(name) for block in series for name in _REPEATING)


def _is_plainly_outside(series: list[_IcsBlock], span: tuple[date, date]) -> bool:
    """Whether it is a single event outside the span. Most of a calendar is, and so needs no parsing."""
    days = [block.value(name)[:8] for block in series for name in ("DTSTART", "DTEND")]
    if _repeats(series) or not all(re.fullmatch(r"\d{8}", day) for day in days):
        return False
    return max(days) < f"{span[0]:%Y%m%d}" or min(days) > f"{span[1]:%Y%m%d}"


def _occurrences(series: list[_IcsBlock], zone: str | None, owner: Owner, span: tuple[date, date]) -> Iterator[Event]:
    calendar = icalendar.Calendar()
    if zone:
        calendar.add("X-WR-TIMEZONE", zone)
    for block in series:
        calendar.add_component(_parse(block, span[1]))
    repeats = _repeats(series)
    for occurrence in recurring_ical_events.of(calendar).between(*span):
        if str(occurrence.get("STATUS")).upper() != "CANCELLED" and not _is_declined(occurrence, owner):
            yield _event(occurrence, owner, repeats)


def _parse(block: _IcsBlock, agenda_end: date) -> Any:
    if not block.ended:
        raise _BadSeriesError("it lacks END:VEVENT")
    given = [(name, line) for name, line in block.lines if name in _NEEDED and line.partition(":")[2]]
    # Exchange writes "BYDAY=MO, TU".
    lines = [line.replace(" ", "") if name == "RRULE" else line for name, line in given]
    event: Any = icalendar.Event.from_ical(_text("VEVENT", lines))
    if broken := [name for name, _ in event.errors if str(name).upper() in _TIMING]:
        raise _BadSeriesError(f"its {broken[0].upper()} is not valid")
    if len(_all(event, "DTSTART")) != 1:
        raise _BadSeriesError(f"it has {'more than one' if 'DTSTART' in event else 'no'} DTSTART")
    if not isinstance(event.get("SEQUENCE", 0), int):
        del event["SEQUENCE"]
    for rule in _all(event, "RRULE"):
        _check_rule(rule, event["DTSTART"].dt, agenda_end)
    return event


def _check_rule(rule: vRecur, start: date, agenda_end: date) -> None:
    """Refuse a recurrence rule that would keep a wake busy, since its expansion cannot be interrupted."""
    frequency = str(rule.get("FREQ", [""])[0]).upper()
    interval = int(rule.get("INTERVAL", [1])[0])
    if not frequency or interval < 1:
        raise _BadSeriesError("its RRULE is not valid")
    per_day = _per_day(rule, frequency, interval)
    last = min([agenda_end, *(_day(until) for until in rule.get("UNTIL", ()))])
    in_all = per_day * (last - _day(start)).days
    if (count := int(rule.get("COUNT", [0])[0])) > 0:
        in_all = min(in_all, count)
    if per_day > _MAX_PER_DAY or in_all > _MAX_IN_ALL:
        raise _BadSeriesError("it repeats too often")
    if not _ever_matches(rule, start):
        raise _BadSeriesError("its RRULE matches no date")


def _per_day(rule: vRecur, frequency: str, interval: int) -> float:
    """Return the most occurrences a day. A BY part multiplies them only if it is finer than the frequency."""
    steps, finer = {"SECONDLY": (86400, 3), "MINUTELY": (1440, 2), "HOURLY": (24, 1)}.get(frequency, (1, 0))
    per_day = steps / interval
    for part in _TIMES_OF_DAY[finer:]:
        per_day *= len(rule.get(part, [0]))
    return per_day


def _ever_matches(rule: vRecur, start: date) -> bool:
    """Whether a rule fits any date. dateutil seeks a 30 February until 9999, so this starts shortly before that."""
    like = (isleap(start.year), weekday(start.year, 1, 1))
    year = next(year for year in range(9985, 9900, -1) if (isleap(year), weekday(year, 1, 1)) == like)
    moment = start if isinstance(start, datetime) else datetime.fromordinal(start.toordinal())
    endless = vRecur({part: values for part, values in rule.items() if part not in ("COUNT", "UNTIL")})
    text = endless.to_ical().decode()  # type: ignore[no-untyped-call]
    return next(iter(rrulestr(text, dtstart=moment.replace(year, tzinfo=None))), None) is not None


def _event(occurrence: Any, owner: Owner, repeats: bool) -> Event:
    start, end = (_local(occurrence[name].dt, owner.zone) for name in ("DTSTART", "DTEND"))
    title = " ".join(" ".join(_all(occurrence, "SUMMARY")[:1]).split())
    slot = _local(occurrence["RECURRENCE-ID"].dt, owner.zone).astimezone(UTC) if repeats else ""
    people = map(_person, _all(occurrence, "ORGANIZER") + _all(occurrence, "ATTENDEE"))
    return Event(
        id=digest(occurrence.get("UID") or (title, start.timestamp()), slot),
        title=title,
        start=start,
        end=end,
        all_day=not isinstance(occurrence["DTSTART"].dt, datetime),
        people=others(people, owner),
    )


def _is_declined(occurrence: Any, owner: Owner) -> bool:
    return any(
        str(attendee.params.get("PARTSTAT")).upper() == "DECLINED" and _person(attendee).handle in owner.addresses
        for attendee in _all(occurrence, "ATTENDEE")
    )


def _person(address: Any) -> Person:
    # iCloud writes an opaque path as the value, and the address as a parameter.
    name = address.params.get("CN", "")
    return read_person(", ".join(name) if isinstance(name, list) else name, str(address.params.get("EMAIL") or address))


def _local(moment: date, zone: ZoneInfo) -> datetime:
    """Return a time in the owner's zone, on whose clock dates, floating times and unknown zones are read."""
    if not isinstance(moment, datetime):
        return datetime.combine(moment, time(), zone)
    return moment.astimezone(zone) if moment.tzinfo else moment.replace(tzinfo=zone)


def _day(moment: date) -> date:
    return moment.date() if isinstance(moment, datetime) else moment


def _all(component: Any, name: str) -> list[Any]:
    found = component.get(name, [])
    return found if isinstance(found, list) else [found]


def _text(component: str, lines: list[str]) -> bytes:
    return "\r\n".join([f"BEGIN:{component}", *lines, f"END:{component}", ""]).encode()
