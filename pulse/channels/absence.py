"""Tells the owner when Pulse was away for longer than a channel keeps replies."""

import os
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from adapters.channels import TWO_WAY
from canon.store import Canon
from pulse.channels.connection import ChannelConnection, channel_alone, channel_state, update_channel
from pulse.incidents import Alerts
from pulse.language.phrasing import moment_name

_LONGEST_NIGHT = timedelta(hours=24)
_NIGHTS_TOLD_EVERY = timedelta(days=30)
"""A laptop that is shut from evening to morning outlasts ntfy's cache every day."""


def note_hearing(canon: Canon, connection: ChannelConnection) -> None:
    """Note that a channel's replies have just been read, and say so if some may have expired before that."""
    now = connection.home.clock()
    mark = connection.heard_mark
    last = now
    with suppress(OSError):
        last = datetime.fromtimestamp(mark.stat().st_mtime, UTC)
    _tell_of_absence(canon, connection, last, now)
    with suppress(OSError):
        mark.touch(0o600)
        os.utime(mark, (now.timestamp(), now.timestamp()))


def _tell_of_absence(canon: Canon, connection: ChannelConnection, last: datetime, now: datetime) -> None:
    name, hours = connection.name, TWO_WAY[connection.entry.kind]
    expired_until = now - timedelta(hours=hours)
    if expired_until <= last:
        return
    told_at = channel_state(canon, name).absence_told_at
    if now - last < _LONGEST_NIGHT and told_at and abs(now - told_at) < _NIGHTS_TOLD_EVERY:
        return
    start, end = (moment_name(moment, now, connection.home.config.zone) for moment in (last, expired_until))
    text = (
        f"I was away, and “{name}” may keep a reply for only {hours} hours. "
        f"If you wrote between {start} and {end} and I have not answered, please send it again."
    )
    alone = channel_alone(name)
    with canon.db.transaction():
        update_channel(canon, name, absence_told_at=now)
        Alerts(canon.conversation, alone, int(last.timestamp()), about=alone, at_once=True).alert("away", text)
