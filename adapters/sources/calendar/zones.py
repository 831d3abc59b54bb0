"""Gives each time in a calendar a zone that icalendar knows."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property, lru_cache

import icalendar

from adapters.sources.calendar.blocks import IcsBlock, IcsCalendar, component_text, unescaped
from adapters.sources.calendar.zone_names import fixed_offset, is_abbreviation, known_zone, zone_named
from adapters.sources.items import digest

# Outlook's names hold colons, commas and semicolons, and other programs copy them without quotes.
_TZID = re.compile(r'(?i);\s*TZID=(?:"([^"]*)"|(.*?)(?=;[A-Z-]+=|$))')
_YEARLY = re.compile(r"(?i)(?!.*(?:BYHOUR|BYMINUTE|BYSECOND)=\d+,).*FREQ=YEARLY")


class UnknownZoneError(Exception):
    """A time is in a zone that is neither defined nor known by its name."""


@dataclass
class CalendarZones:
    """The zones of one calendar, as they are during a span of days."""

    calendar: IcsCalendar
    span: tuple[date, date]

    @cached_property
    def default(self) -> str | None:
        """The IANA name of the calendar's X-WR-TIMEZONE, on whose clock its series in UTC repeat."""
        return zone_named(self._default_name, self.span) if self._default_name else None

    def with_known_zone(self, line: str, *, floats: bool) -> str:
        """Rewrite a line of times. With `floats`, its event's start has no zone. Raises UnknownZoneError."""
        head, _, value = line.rpartition(":")
        written = zone_written_in(line) or (self._default_name if floats else "")
        if not written or not _is_wall_time(value):
            return without_zone(line)
        zone = self._resolved(written)
        if zone is None:
            raise UnknownZoneError
        return f"{_TZID.sub('', head)};TZID={zone}:{value.strip()}"

    def _resolved(self, written: str) -> str | None:
        if not is_abbreviation(written) and (zone := known_zone(written)):
            return zone
        block = self._definitions.get(_comparable(written))
        if block and (zone := _defined(tuple(line for name, line in block.lines if name != "TZID"))):
            return zone
        if (offset := fixed_offset(written)) is not None:
            return _defined(_fixed(offset))
        return zone_named(written, self.span)

    @cached_property
    def _default_name(self) -> str:
        return self.calendar.header.text("X-WR-TIMEZONE").strip('"')

    @cached_property
    def _definitions(self) -> dict[str, IcsBlock]:
        return {_comparable(block.value("TZID")): block for block in self.calendar.zones}


def zone_written_in(line: str) -> str:
    found = _TZID.search(line.rpartition(":")[0])
    return unescaped(found[1] or found[2] or "").strip() if found else ""


def without_zone(line: str) -> str:
    head, _, value = line.rpartition(":")
    return f"{_TZID.sub('', head)}:{value.strip()}"


def is_floating(line: str) -> bool:
    return not zone_written_in(line) and _is_wall_time(line.rpartition(":")[2])


def _is_wall_time(value: str) -> bool:
    return bool(re.match(r"(?i)\s*\d{8}T\d{6}(?!Z)", value))


def _comparable(name: str) -> str:
    return " ".join(unescaped(name).strip('"/ ').casefold().split())


@lru_cache(maxsize=256)
def _defined(lines: tuple[str, ...]) -> str | None:
    """Teach icalendar a zone, and return its name. None if the definition is of no use.

    icalendar remembers zones by name for the whole process, and Outlook gives different zones one name.
    """
    if not all(_YEARLY.match(line) for line in lines if line.upper().startswith("RRULE")):
        return None  # Each of its changes since 1601 would be worked out.
    name = f"defined-{digest(*lines)}"
    with suppress(Exception):  # The library raises all kinds on bad data.
        icalendar.Timezone.from_ical(component_text("VTIMEZONE", [f"TZID:{name}", *lines]))
        return name if icalendar.timezone.tzp.timezone(name) else None
    return None


def _fixed(offset: timedelta) -> tuple[str, ...]:
    text = icalendar.vUTCOffset(offset).to_ical()
    return "BEGIN:STANDARD", "DTSTART:16010101T000000", f"TZOFFSETFROM:{text}", f"TZOFFSETTO:{text}", "END:STANDARD"
