"""The times for which the owner has asked Pulse to keep silent, and their trips to other zones."""

from datetime import datetime, time, timedelta, tzinfo
from typing import Literal

from canon.state import Frozen, Space
from canon.store import Canon
from pulse.clock import in_zone
from pulse.language.phrasing import day_name, moment_name, sentence, short_date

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


def silence_name(silence: Silence, now: datetime, zone: tzinfo) -> str:
    """Return "muted until 15:00", or "off from Mon 9 Mar through Fri 13 Mar"."""
    start, end = silence.span(zone)
    if silence.kind == "mute":
        beginning = f" from {_edge_name(start, now, zone)}" if start > now else ""
        return f"muted{beginning} until {_edge_name(end, now, zone)}"
    first, last = start.date(), (end - timedelta.resolution).date()
    if first == last:
        return f"off on {short_date(first)}"
    return f"off{f' from {short_date(first)}' if start > now else ''} through {short_date(last)}"


def silence_lines(canon: Canon, now: datetime, zone: tzinfo) -> list[str]:
    """Return a sentence for each silence that is in force or to come, nearest first."""
    lasting = sorted((one for one in silences(canon) if one.span(zone)[1] > now), key=lambda one: one.span(zone))
    return [sentence(silence_name(silence, now, zone)) for silence in lasting]


def _edge_name(moment: datetime, now: datetime, zone: tzinfo) -> str:
    if moment.time() == time():
        return day_name(moment.date(), now.astimezone(zone).date())
    return moment_name(moment, now, zone)
