"""The time of day. Everything else is handed a clock, or a moment."""

import os
import time
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta, tzinfo

from pulse.errors import UsageError

Clock = Callable[[], datetime]


def system_clock(zone: tzinfo) -> Clock:
    """Return the host's clock, or one that starts at PULSE_NOW."""
    typed = os.environ.get("PULSE_NOW", "").strip()
    if not typed:
        return lambda: datetime.now(UTC)
    try:
        start = in_zone(typed, zone).astimezone(UTC)
    except ValueError:
        fix = "Give an ISO time such as 2026-03-02T09:00+01:00, or unset it."
        raise UsageError(f"PULSE_NOW is {typed!r}. {fix}") from None
    began = time.monotonic()
    return lambda: start + timedelta(seconds=time.monotonic() - began)


def in_zone(iso: str, zone: tzinfo) -> datetime:
    """Return an ISO date or time as the owner's clock shows it. Without an offset, it is theirs already."""
    moment = datetime.fromisoformat(iso)
    return moment.astimezone(zone) if moment.tzinfo else moment.replace(tzinfo=zone)


def midnight(day: date, zone: tzinfo) -> datetime:
    return datetime(day.year, day.month, day.day, tzinfo=zone)
