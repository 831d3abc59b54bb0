"""A mute or a holiday in words, for an answer and for `pulse status`."""

from datetime import datetime, time, timedelta, tzinfo

from canon.store import Canon
from pulse.language.phrasing import day_name, moment_name, sentence, short_date
from pulse.voice import Silence, silences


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
