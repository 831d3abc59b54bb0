"""What Pulse says unprompted, and the times for which the owner has asked it to keep silent."""

from datetime import datetime, timedelta, tzinfo
from typing import Literal

from canon.state import Frozen, Space
from canon.store import Canon
from pulse.clock import in_zone

SilenceKind = Literal["mute", "holiday"]


class Silence(Frozen):
    """A mute or a holiday. An ISO time without an offset is on the owner's clock, so days off travel with them."""

    kind: SilenceKind
    start: str
    end: str

    def span(self, zone: tzinfo) -> tuple[datetime, datetime]:
        return in_zone(self.start, zone), in_zone(self.end, zone)

    def covers(self, moment: datetime, zone: tzinfo) -> bool:
        start, end = self.span(zone)
        return start <= moment < end

    def overlap(self, since: datetime, until: datetime, zone: tzinfo) -> timedelta:
        start, end = self.span(zone)
        return max(min(end, until) - max(start, since), timedelta())


class Trip(Frozen):
    """The owner's last change of zone by a reply."""

    home: str
    zone: str
    at: datetime


SILENCES = Space("silences", list[Silence])
"""Under the empty key, in the order in which they were asked for. Those that are over stay for a while."""
TRIPS = Space("trip", Trip)
"""Under the empty key."""


def silences(canon: Canon) -> list[Silence]:
    return canon.state.get(SILENCES, "") or []


def is_silent(canon: Canon, now: datetime, zone: tzinfo) -> bool:
    return any(silence.covers(now, zone) for silence in silences(canon))


def time_silent(canon: Canon, since: datetime, until: datetime, zone: tzinfo) -> timedelta:
    return sum((silence.overlap(since, until, zone) for silence in silences(canon)), timedelta())
