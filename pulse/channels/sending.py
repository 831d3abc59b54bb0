"""Pushes to one channel. The intent is recorded first, so a crash leaves a doubt and never a gap."""

from collections import deque
from datetime import timedelta
from operator import methodcaller

from adapters.channels import ChannelError, Push
from canon.conversation import BRIEFS, ConversationMessage, Pushes
from canon.dates import stamp
from canon.store import Canon
from pulse.channels.connection import ChannelConnection, channel_state, record_failure, record_success, update_channel
from pulse.channels.planning import Notification, plan_notifications, taken_apart
from pulse.incidents import Incident

_REMEMBERED = timedelta(days=30)
_GIVEN_UP_AFTER = timedelta(days=7)
_ATTEMPTS_TOGETHER = 2
_REFUSALS_IN_A_ROW = 3


def push_waiting(canon: Canon, line: ChannelConnection) -> None:
    pushes, standing, before = Pushes(canon.db, line.name), channel_state(canon, line.name), canon.db.seq
    incident = standing.incidents.get("send")
    if not pushes.waiting(standing.after) or not line.has_time or _backs_off(line, pushes, incident):
        return
    try:
        arrived = _resolve_doubts(line, pushes)
        now = line.home.clock()
        parcels, skipped = plan_notifications(canon, line.home.config, line.name, pushes.waiting(standing.after), now)
        if skipped:
            pushes.skip([message.key for message in skipped], now)
        split = incident is not None and incident.attempts >= _ATTEMPTS_TOGETHER
        if _send_all(line, pushes, parcels, split=split) or arrived:
            record_success(canon, line.name, "send")
    except ChannelError as error:
        record_failure(canon, line, "send", error)
    if canon.db.seq != before:
        with canon.db.transaction():
            update_channel(canon, line.name, after=(after := pushes.cleared_through(standing.after)))
            pushes.prune(after, line.home.clock() - _REMEMBERED)


def _backs_off(line: ChannelConnection, pushes: Pushes, incident: Incident | None) -> bool:
    """Each new message brings one try of its own, unless the provider asked for a pause."""
    if incident is None or not line.is_held_back_by(incident):
        return False
    return incident.failure.retry_after is not None or not pushes.waiting(incident.seq)


def _resolve_doubts(line: ChannelConnection, pushes: Pushes) -> bool:
    """Whether any had arrived. Where nobody can tell, a second brief is worse than none, and a lost notice than two."""
    any_arrived = False
    for key, kind in pushes.in_doubt().items():
        arrived = line.call(methodcaller("holds", key))
        if arrived:
            pushes.finish(key, "taken")
            any_arrived = True
        elif arrived is None and kind in BRIEFS:
            pushes.finish(key, "unsure")
        else:
            pushes.abandon(key)
    return any_arrived


def _send_all(line: ChannelConnection, pushes: Pushes, parcels: list[Notification], *, split: bool) -> bool:
    """Whether any was taken. A refusal is raised last, so that one bad message holds up no other."""
    queue, taken, in_a_row = deque(parcels), False, 0
    refusals: dict[ConversationMessage, ChannelError] = {}
    while queue and line.has_time and in_a_row < _REFUSALS_IN_A_ROW:
        parcel = queue.popleft()
        try:
            _send(line, pushes, parcel)
            taken, in_a_row = True, 0
        except ChannelError as error:
            if not error.refused:
                raise
            if split and len(parcel.shown) > 1:
                queue.extend(taken_apart(parcel))
            else:
                refusals |= dict.fromkeys(parcel.shown, error)
                in_a_row += 1
    now = line.home.clock()
    for message, refusal in refusals.items():
        if not taken or message.at > stamp(now - _GIVEN_UP_AFTER):
            raise refusal
        pushes.skip([message.key], now)  # The channel works, and will never take this.
    return taken


def _send(line: ChannelConnection, pushes: Pushes, parcel: Notification) -> None:
    shown, counted = ([message.key for message in part] for part in (parcel.shown, parcel.counted))
    push = Push(line.home.keyed_hash("\n".join([line.name, *shown, *counted])), parcel.text, parcel.loudness)
    pushes.begin(push.key, shown, counted, line.home.clock())
    try:
        name = line.call(lambda channel: channel.send(push))
    except ChannelError as error:
        if not error.uncertain:
            pushes.abandon(push.key)
        raise
    pushes.finish(push.key, "taken", name)
