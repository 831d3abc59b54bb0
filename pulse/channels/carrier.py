"""Gives each channel its turn, under one lock and within a time that no channel can stretch."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress

from adapters.channels.contract import ChannelError
from adapters.patience import within
from canon.store import Canon
from pulse.channels.line import ChannelConnection
from pulse.channels.receiving import take_replies
from pulse.channels.sending import push_waiting
from pulse.channels.standing import channel_state, sync_channel_list
from pulse.home import Home
from pulse.home.pause import paused
from pulse.wake.budget import Budget

_ROUND_SECONDS = 120
_SHARE_FOR_REPLIES = 1 / 8


def collect_replies(home: Home, canon: Canon, budget: Budget | None = None) -> None:
    """In a wake, most of the time is left for the sources."""
    sync_channel_list(canon, home.config)
    names = [name for name in home.config.channels if ChannelConnection(home, name).listens]
    seconds = max(budget.remaining() * _SHARE_FOR_REPLIES, _grace(home) / 2) if budget else _ROUND_SECONDS
    _share_time(home, canon, names, take_replies, time.monotonic() + seconds)


def push_pending(home: Home, canon: Canon, budget: Budget | None = None) -> None:
    """A wake that has used up its budget still gets a little time, so that what it found is told."""
    if paused(home):
        return
    sync_channel_list(canon, home.config)
    deadline = time.monotonic() + min(budget.remaining() + _grace(home) if budget else _ROUND_SECONDS, _ROUND_SECONDS)
    before = canon.db.seq
    _share_time(home, canon, list(home.config.channels), push_waiting, deadline)
    if canon.db.seq != before:  # One channel's incident is news for those that came before it.
        working = [name for name in home.config.channels if "send" not in channel_state(canon, name).setbacks]
        _share_time(home, canon, working, push_waiting, deadline)


def ping_dead_man(home: Home) -> None:
    """A failure is not told, since noticing the silence is the monitor's whole job."""
    if url := home.config.push.dead_man_url:
        from adapters.channels.http import request

        seconds = _grace(home)
        with suppress(ChannelError, TimeoutError):
            within(seconds, lambda: request("the monitor", url, seconds))


def channel_lock(home: Home, seconds: float) -> AbstractContextManager[bool]:
    """Keeps a wake and `pulse listen` from pushing the same message."""
    return home.lock("channels", seconds)


def _grace(home: Home) -> float:
    """Twice this, for pushing and the ping, still ends well before the watchdog."""
    limits = home.config.wake
    return min(max(limits.watchdog_seconds - limits.hard_seconds, 1) / 4, home.config.push.timeout_seconds, 10)


def _share_time(
    home: Home, canon: Canon, names: list[str], work: Callable[[Canon, ChannelConnection], None], until: float
) -> None:
    """Each gets an equal share of the time that is left, so one that hangs cannot starve the next."""
    if not names:
        return
    with channel_lock(home, min((until - time.monotonic()) / 2, home.config.push.timeout_seconds)) as ours:
        for place, name in enumerate(names if ours else ()):
            now = time.monotonic()
            work(canon, ChannelConnection(home, name, now + (until - now) / (len(names) - place)))
