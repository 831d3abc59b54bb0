"""Tells a calendar's notice (an invitation, update, cancellation or answer) from a mail with an .ics file attached."""

import re
from dataclasses import dataclass

from adapters.sources.mail.headers import Headers

CALENDAR_BYTES = 32 * 1024
"""Read of a calendar part. Its method and its people come before its description."""

_FROM_ORGANIZER = ("request", "cancel", "add", "declinecounter")
_FROM_ATTENDEE = ("reply", "counter", "refresh")
_FOLD = re.compile(r"\r?\n[ \t]")


@dataclass(frozen=True, slots=True)
class CalendarPart:
    method: str
    """The iTIP method that its Content-Type names, in lower case."""
    text: str
    is_file: bool
    """It is offered as a file, and not as the mail's content."""


def has_calendar_class(headers: Headers) -> bool:
    return headers.first("content-class").lower() == "urn:content-classes:calendarmessage"


def is_notice(part: CalendarPart, sender_address: str) -> bool:
    lines = _FOLD.sub("", part.text).lower().splitlines()
    if not part.is_file:
        return bool(part.method) or any(line.startswith("method:") for line in lines)
    # Some calendars attach their notice. It then speaks for the sender, which a file that is passed on does not.
    if part.method in _FROM_ORGANIZER:
        return _names(lines, "organizer", sender_address)
    return part.method in _FROM_ATTENDEE and _names(lines, "attendee", sender_address)


def _names(lines: list[str], role: str, address: str) -> bool:
    return any(line.startswith(role) and line.rstrip().endswith(f"mailto:{address}") for line in lines)
