"""A round of the channels, under one lock and within a time that none can stretch: replies in, pushes out.

The intent to push is recorded before the push, so a crash leaves a doubt and never a gap.
"""

import logging
import time
from collections import deque
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from datetime import timedelta
from operator import methodcaller

from adapters.channels import ChannelError, Inbox, Push
from adapters.process import call_with_timeout
from canon.conversation import BRIEFS, ConversationMessage, Pushes
from canon.dates import stamp
from canon.doubts import Doubts
from canon.store import Canon
from canon.text import one_line
from pulse.channels.absence import note_hearing
from pulse.channels.connection import (
    ChannelConnection,
    channel_state,
    record_failure,
    record_success,
    record_unconfirmed,
    sync_channel_list,
    update_channel,
)
from pulse.channels.planning import Notification, plan_notifications, split_notification
from pulse.home import Home, why_paused
from pulse.incidents import Incident
from pulse.replies import channel_reply_key, record_reply
from pulse.run import Budget

log = logging.getLogger(__name__)
_ROUND_SECONDS = 120
_SHARE_FOR_REPLIES = 1 / 8
_MAX_PAGES = 10
_PUSHES_KEPT = timedelta(days=30)
_GIVEN_UP_AFTER = timedelta(days=7)
_SPLIT_AFTER_ATTEMPTS = 2
_MAX_REFUSALS_IN_A_ROW = 3


def collect_replies(home: Home, canon: Canon, budget: Budget | None = None) -> None:
    """Record the owner's replies from each two-way channel. In a wake, most of the time is left for the sources."""
    sync_channel_list(canon, home.config)
    names = [name for name in home.config.channels if ChannelConnection(home, name).listens]
    seconds = max(budget.remaining() * _SHARE_FOR_REPLIES, _grace_seconds(home) / 2) if budget else _ROUND_SECONDS
    _share_time(home, canon, names, _take_replies, time.monotonic() + seconds)


def push_pending(home: Home, canon: Canon, budget: Budget | None = None) -> None:
    """Push what waits for each channel. A wake that has used up its budget still gets a little time for this."""
    if why_paused(home):
        return
    sync_channel_list(canon, home.config)
    seconds = min(budget.remaining() + _grace_seconds(home), _ROUND_SECONDS) if budget else _ROUND_SECONDS
    deadline = time.monotonic() + seconds
    before = canon.db.seq
    _share_time(home, canon, list(home.config.channels), _push_waiting, deadline)
    if canon.db.seq != before:  # One channel's incident is news for those that came before it.
        working = [name for name in home.config.channels if "send" not in channel_state(canon, name).incidents]
        _share_time(home, canon, working, _push_waiting, deadline)


def ping_dead_man(home: Home) -> None:
    """Tell the monitor that a wake finished. A failure is not told, since noticing silence is the monitor's job."""
    if url := home.config.push.dead_man_url:
        from adapters.channels.web import request

        seconds = _grace_seconds(home)
        with suppress(ChannelError, TimeoutError):
            call_with_timeout(seconds, lambda: request("the monitor", url, seconds))


def channel_lock(home: Home, seconds: float) -> AbstractContextManager[bool]:
    """Return the lock that keeps a wake and `pulse listen` from pushing the same message."""
    return home.lock("channels", seconds)


def _grace_seconds(home: Home) -> float:
    """Return the time allowed past the hard limit. Twice this, for pushing and the ping, ends before the watchdog."""
    limits = home.config.wake
    return min(max(limits.watchdog_seconds - limits.hard_seconds, 1) / 4, home.config.push.timeout_seconds, 10)


def _share_time(
    home: Home, canon: Canon, names: list[str], work: Callable[[Canon, ChannelConnection], None], until: float
) -> None:
    """Work on each channel for an equal share of the time left, so that one that hangs cannot starve the next."""
    if not names:
        return
    with channel_lock(home, min((until - time.monotonic()) / 2, home.config.push.timeout_seconds)) as has_lock:
        if not has_lock:
            return
        for index, name in enumerate(names):
            now = time.monotonic()
            work(canon, ChannelConnection(home, name, now + (until - now) / (len(names) - index)))


def _take_replies(canon: Canon, connection: ChannelConnection) -> None:
    incident = channel_state(canon, connection.name).incidents.get("hear")
    if not connection.listens or connection.is_held_back_by(incident):
        return
    for _ in range(_MAX_PAGES):
        if not connection.has_time:
            return
        cursor = channel_state(canon, connection.name).cursor
        try:
            inbox = connection.call(methodcaller("replies", cursor))
        except ChannelError as error:
            record_failure(canon, connection, "hear", error)
            return
        record_success(canon, connection.name, "hear")
        if inbox.cursor != cursor:
            _record_inbox(canon, connection, inbox)
        if not inbox.more:
            note_hearing(canon, connection)
            return


def _record_inbox(canon: Canon, connection: ChannelConnection, inbox: Inbox) -> None:
    pushes = Pushes(canon.db, connection.name)
    now = connection.home.clock()
    with canon.db.transaction():
        for reply in inbox.replies:
            if one_line(reply.text):
                key = channel_reply_key(connection.name, reply.id)
                written_at = min(reply.at, now)
                shown = pushes.shown_in(reply.to) if reply.to else pushes.last_shown(written_at)
                record_reply(canon, reply.text, key=key, written_at=written_at, shown=shown)
        update_channel(canon, connection.name, cursor=inbox.cursor, ignored=inbox.ignored)


def _push_waiting(canon: Canon, connection: ChannelConnection) -> None:
    """Send a channel what waits for it, and record whether it works."""
    before = canon.db.seq
    pushes = Pushes(canon.db, connection.name)
    state = channel_state(canon, connection.name)
    incident = state.incidents.get("send")
    if not pushes.waiting(state.after) or not connection.has_time or _backs_off(connection, pushes, incident):
        return
    try:
        arrived = _resolve_doubts(canon, connection, pushes)
        now = connection.home.clock()
        waiting = pushes.waiting(state.after)
        notifications, skipped = plan_notifications(canon, connection.home.config, connection.name, waiting, now)
        log.debug(
            "channel %s: %d waiting, %d skipped, %d pushes now",
            connection.name,
            len(waiting),
            len(skipped),
            len(notifications),
        )
        if skipped:
            pushes.skip([message.key for message in skipped], now)
        split = incident is not None and incident.attempts >= _SPLIT_AFTER_ATTEMPTS
        if _send_all(connection, pushes, notifications, split=split) or arrived:
            record_success(canon, connection.name, "send")
    except ChannelError as error:
        record_failure(canon, connection, "send", error)
        if error.notice and not state.warned:
            _warn(canon, connection, error.notice)
    if canon.db.seq != before:
        with canon.db.transaction():
            after = pushes.cleared_through(state.after)
            update_channel(canon, connection.name, after=after)
            for kept in (pushes, Doubts(canon.db, connection.name).earlier):
                kept.prune(after, connection.home.clock() - _PUSHES_KEPT)


def _warn(canon: Canon, connection: ChannelConnection, notice: str) -> None:
    """Push the notice of a channel that is not safe. Only one that is known not to have arrived is tried again."""
    push = Push(connection.home.keyed_hash(notice), notice, public=True)
    update_channel(canon, connection.name, warned=True)
    try:
        connection.call(methodcaller("send", push))
    except ChannelError as error:
        update_channel(canon, connection.name, warned=error.uncertain)


def _backs_off(connection: ChannelConnection, pushes: Pushes, incident: Incident | None) -> bool:
    """Whether to leave a failing channel alone. A new message brings one try, unless a pause was asked for."""
    if incident is None or not connection.is_held_back_by(incident):
        return False
    return incident.failure.retry_after is not None or not pushes.waiting(incident.seq)


def _resolve_doubts(canon: Canon, connection: ChannelConnection, pushes: Pushes) -> bool:
    """Ask the channel about each push whose fate is unknown, and return whether any had arrived."""
    any_arrived = False
    for key, kind in pushes.in_doubt().items():
        arrived = connection.call(methodcaller("holds", key))
        if arrived:
            pushes.finish(key, "taken")
            any_arrived = True
        elif arrived is None and kind in BRIEFS:  # A notice is better twice than never, but a brief is not.
            pushes.finish(key, "unsure")
        elif arrived is False and connection.call(methodcaller("keeps_pushes")):
            pushes.abandon(key)
        else:
            _repeat_once(canon, connection.name, key)
    return any_arrived


def _repeat_once(canon: Canon, name: str, push: str) -> None:
    with canon.db.transaction():
        if given_up := Doubts(canon.db, name).settle(push):
            record_unconfirmed(canon, name, given_up)


def _send_all(connection: ChannelConnection, pushes: Pushes, notifications: list[Notification], *, split: bool) -> bool:
    """Send each, and return whether any was taken. A refusal is raised last, so that it holds up no other."""
    queue = deque(notifications)
    taken = False
    in_a_row = 0
    refusals: dict[ConversationMessage, ChannelError] = {}
    while queue and connection.has_time and in_a_row < _MAX_REFUSALS_IN_A_ROW:
        notification = queue.popleft()
        try:
            _send(connection, pushes, notification)
            taken = True
            in_a_row = 0
        except ChannelError as error:
            if not error.refused:
                raise
            if split and len(notification.shown) > 1:
                queue.extend(split_notification(notification))
            else:
                refusals |= dict.fromkeys(notification.shown, error)
                in_a_row += 1
    now = connection.home.clock()
    for message, refusal in refusals.items():
        if not taken or message.at > stamp(now - _GIVEN_UP_AFTER):
            raise refusal
        pushes.skip([message.key], now)  # The channel works, and will never take this.
    return taken


def _send(connection: ChannelConnection, pushes: Pushes, notification: Notification) -> None:
    shown = [message.key for message in notification.shown]
    counted = [message.key for message in notification.counted]
    key = connection.home.keyed_hash("\n".join([connection.name, *shown, *counted]))
    pushes.begin(key, shown, counted, connection.home.clock())
    try:
        name = connection.call(lambda channel: channel.send(Push(key, notification.text, notification.loudness)))
    except ChannelError as error:
        if not error.uncertain:
            pushes.abandon(key)
        raise
    pushes.finish(key, "taken", name)
    log.info("channel %s took a push of %d messages", connection.name, len(shown) + len(counted))
