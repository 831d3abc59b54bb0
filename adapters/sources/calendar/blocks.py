"""Cuts iCalendar text into its calendars, events and zones, without parsing their values."""

import codecs
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

_BEFORE_VALUE = re.compile(r'(?:[^:"]|"[^"]*")*+:')


class NotACalendarError(Exception):
    """The text cannot be read at all. The message follows the name of the file, as in "is cut short"."""


@dataclass(slots=True, eq=False)
class IcsBlock:
    number: int
    """The line of its BEGIN."""
    lines: list[tuple[str, str]] = field(default_factory=list)
    """Each property's name in upper case, and its whole line."""
    ended: bool = False

    def line(self, name: str) -> str:
        return next((line for found, line in self.lines if found == name), "")

    def value(self, name: str) -> str:
        line = self.line(name)
        before = _BEFORE_VALUE.match(line)
        return line[before.end() :].strip() if before else line.partition(":")[2].strip()

    def text(self, name: str) -> str:
        return " ".join(unescaped(self.value(name)).split())

    def time(self, name: str) -> str:
        """Return a time as written. The name of its zone may hold colons."""
        return self.line(name).rpartition(":")[2].strip().upper()


@dataclass(slots=True)
class IcsCalendar:
    header: IcsBlock
    zones: list[IcsBlock] = field(default_factory=list)
    events: list[IcsBlock] = field(default_factory=list)


def unescaped(text: str) -> str:
    return re.sub(r"\\([\\,;:nN])", lambda sign: " " if sign[1] in "nN" else sign[1], text)


def component_text(component: str, lines: Sequence[str]) -> bytes:
    return "\r\n".join([f"BEGIN:{component}", *lines, f"END:{component}", ""]).encode()


def split_calendars(data: bytes) -> list[IcsCalendar]:
    """Cut the text into events and zones. Parsed whole, one bad alarm or to-do would cost the entire calendar."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        data = data.decode("utf-16", errors="replace").encode()
    calendars: list[IcsCalendar] = []
    block: IcsBlock | None = None
    nested = False
    for number, line in _unfolded(data):
        name = line.partition(":")[0].partition(";")[0].strip().upper()
        marker = line.upper().replace(" ", "") if name in ("BEGIN", "END") else ""
        if marker == "BEGIN:VCALENDAR":
            block = IcsBlock(number)
            calendars.append(IcsCalendar(block))
        elif not calendars:
            break
        elif marker in ("BEGIN:VEVENT", "BEGIN:VTIMEZONE"):
            block = IcsBlock(number)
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
