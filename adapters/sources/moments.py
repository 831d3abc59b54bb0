"""Reads a time as other programs write it: ISO 8601, RFC 2822 or an epoch number."""

import re
from datetime import UTC, datetime, tzinfo

from adapters.sources.local import UnreadableItemError

_NUMBER = re.compile(r"\d{9,}(\.\d+)?")
_RFC_2822 = re.compile(
    r"([A-Z]{3},? *)?\d\d? +[A-Z]{3} +\d{2,4} +\d\d?:\d\d(:\d\d)?"
    r"( +(?P<zone>[+-]\d{4}|UTC?|GMT|Z|[ECMP][SD]T))?( *\(.*\))?"
)
_DAY_OR_MONTH_FIRST = re.compile(r"(0?[1-9]|1[0-2])[/.-](0?[1-9]|1[0-2])[/.-]\d{2,4}\b")
_AMBIGUOUS = "is ambiguous, as day and month could be either way round: write it as YYYY-MM-DD"
_UNKNOWN = "is not a time in ISO 8601, RFC 2822, or epoch seconds or milliseconds"


def read_moment(value: str | float, zone: tzinfo) -> datetime:
    """Read a time, in `zone` if it has no offset. A ValueError's text follows a field's name, and omits the value."""
    text = str(value).strip().upper()
    if _DAY_OR_MONTH_FIRST.match(text):
        raise ValueError(_AMBIGUOUS)
    try:
        moment = _parse(text)
    except (ValueError, OverflowError):
        raise ValueError(_UNKNOWN) from None
    # Arithmetic near year 1 or 9999 overflows, and such a date is a placeholder anyway.
    if not 1900 <= moment.year < 3000:
        raise ValueError(_UNKNOWN)
    return moment if moment.tzinfo else moment.replace(tzinfo=zone)


def read_time_field(name: str, value: str, zone: tzinfo) -> datetime:
    """Read the time in a record's field. Raises UnreadableItemError, which names the field."""
    try:
        return read_moment(value, zone)
    except ValueError as error:
        raise UnreadableItemError(f'"{name}" {error}') from None


def _parse(text: str) -> datetime:
    if _NUMBER.fullmatch(text):
        return _from_epoch(float(text))
    # The mail parser alone is too lenient: it takes the "PM" of "8:30 PM" for a zone.
    if mail_date := _RFC_2822.fullmatch(text):
        from email.utils import parsedate_to_datetime

        moment = parsedate_to_datetime(text)
        return moment.replace(tzinfo=UTC) if mail_date["zone"] == "-0000" else moment
    text = re.sub(r"^(\d{4})[/.](\d\d)[/.](\d\d)", r"\1-\2-\3", text)
    return datetime.fromisoformat(re.sub(r" ?(UTC|GMT)$", "Z", text))


def _from_epoch(number: float) -> datetime:
    # Between and beyond these ranges lie dates without separators, such as 202603020830.
    if number < 1e10:
        return datetime.fromtimestamp(number, UTC)
    if 5e11 <= number < 1e13:
        return datetime.fromtimestamp(number / 1000, UTC)
    raise ValueError(_UNKNOWN)
