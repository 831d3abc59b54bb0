"""A round of the channels, under one lock and within a time that none can stretch: replies in, pushes out."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from operator import methodcaller

from adapters.channels import ChannelError, Inbox
from adapters.process import call_with_timeout
from canon.conversation import Pushes
from canon.store import Canon
from canon.text import one_line
from pulse.channels.connection import (
    ChannelConnection,
    channel_state,
    record_failure,
    record_success,
    sync_channel_list,
    update_channel,
)
from pulse.channels.planning import reply_key
from pulse.channels.sending import push_waiting
from pulse.home import Home, paused
from pulse.replies import record_reply
from pulse.run import Budget

_ROUND_SECONDS = 120
_SHARE_FOR_REPLIES = 1 / 8
_PAGES = 10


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
        working = [name for name in home.config.channels if "send" not in channel_state(canon, name).incidents]
        _share_time(home, canon, working, push_waiting, deadline)


def ping_dead_man(home: Home) -> None:
    """A failure is not told, since noticing the silence is the monitor's whole job."""
    if url := home.config.push.dead_man_url:
        from adapters.channels.web import request

        seconds = _grace(home)
        with suppress(ChannelError, TimeoutError):
            call_with_timeout(seconds, lambda: request("the monitor", url, seconds))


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


def take_replies(canon: Canon, line: ChannelConnection) -> None:
    incident = channel_state(canon, line.name).incidents.get("hear")
    if not line.listens or line.is_held_back_by(incident):
        return
    for _ in range(_PAGES):
        if not line.has_time:
            return
        cursor = channel_state(canon, line.name).cursor
        try:
            inbox = line.call(methodcaller("replies", cursor))
        except ChannelError as error:
            record_failure(canon, line, "hear", error)
            return
        record_success(canon, line.name, "hear")
        if inbox.cursor != cursor:
            _keep(canon, line, inbox)
        if not inbox.more:
            return


def _keep(canon: Canon, line: ChannelConnection, inbox: Inbox) -> None:
    pushes, now = Pushes(canon.db, line.name), line.home.clock()
    with canon.db.transaction():
        for reply in inbox.replies:
            if one_line(reply.text):
                written_at = min(reply.at, now)
                shown = pushes.shown_in(reply.to) if reply.to else pushes.last_shown(written_at)
                record_reply(canon, reply.text, key=reply_key(line.name, reply.id), written_at=written_at, shown=shown)
        update_channel(canon, line.name, cursor=inbox.cursor, ignored=inbox.ignored)
