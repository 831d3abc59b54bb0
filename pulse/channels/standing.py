"""How far each channel has got, and its incident: told once through the other channels, and cleared once."""

from datetime import datetime, timedelta
from typing import Literal

from adapters.channels.contract import ChannelError, cursor_for_now
from adapters.sources.items import digest
from canon.conversation import MessageKind
from canon.pushes import Pushes
from canon.store import Canon
from pulse.channels.line import ChannelConnection
from pulse.config import Config
from pulse.frozen import Frozen
from pulse.voice.incidents import has_lasted

Direction = Literal["send", "hear"]

_FIRST_PAUSE = timedelta(minutes=2)
_LONGEST_PAUSE = timedelta(hours=2)
_LONGEST_ASKED = timedelta(days=1)


class Setback(Frozen):
    cause: str
    fix: str
    began: datetime
    attempts: int
    failed_at: datetime
    retry_at: datetime
    asked_to_wait: bool
    fingerprint: str
    seq: int

    def holds_back(self, line: ChannelConnection) -> bool:
        # A clock that was wrong at the time must not hold the channel until that time comes.
        return self.failed_at <= line.home.clock() < self.retry_at and self.fingerprint == line.fingerprint


class ChannelState(Frozen):
    after: int
    """Messages delivered up to this `seq` are dealt with, or are older than the channel."""
    cursor: str
    ignored: str | None = None
    """Why the last words written there were not taken as replies."""
    setbacks: dict[Direction, Setback] = {}
    incident: int | None = None
    told: list[str] = []


def channel_state(canon: Canon, name: str) -> ChannelState:
    """A channel that is new starts now, with no backlog."""
    kept = canon.state.get("channel", name)
    return ChannelState.model_validate(kept) if kept else ChannelState(after=canon.db.seq, cursor=cursor_for_now())


def update_channel(canon: Canon, name: str, **changes: object) -> None:
    """Writes nothing unless something changes."""
    value = channel_state(canon, name).model_copy(update=changes).model_dump(mode="json", exclude_defaults=True)
    if value != canon.state.get("channel", name):
        canon.state.put("channel", name, value)


def sync_channel_list(canon: Canon, config: Config) -> None:
    """Start and forget channels as the configuration has them, however it was edited."""
    known, wanted = set(canon.state.get("push", "channels") or ()), set(config.channels)
    if known == wanted:
        return
    with canon.db.transaction():
        canon.state.put("push", "channels", sorted(wanted))
        for name in known - wanted:
            canon.state.put("channel", name, None)
            Pushes(canon.db, name).forget()
        for name in wanted - known:
            update_channel(canon, name, after=canon.db.seq)


def channel_subject(name: str) -> str:
    """What a message about a channel is `about`. No source can have such a name."""
    return f"@channel-{name}"


def record_failure(canon: Canon, line: ChannelConnection, job: Direction, error: ChannelError) -> None:
    now, name = line.home.clock(), line.name
    with canon.db.transaction():
        standing = channel_state(canon, name)
        before = standing.setbacks.get(job)
        began, attempts = (before.began, before.attempts + 1) if before else (now, 1)
        pause = min(_FIRST_PAUSE * 2 ** min(attempts - 1, 10), _LONGEST_PAUSE)
        if error.retry_after is not None:
            pause = timedelta(seconds=min(error.retry_after, _LONGEST_ASKED.total_seconds()))
        setback = Setback(
            cause=error.cause,
            fix=error.fix,
            began=began,
            attempts=attempts,
            failed_at=now,
            retry_at=now + pause,
            asked_to_wait=error.retry_after is not None,
            fingerprint=line.fingerprint,
            seq=canon.db.seq,
        )
        update_channel(canon, name, setbacks=standing.setbacks | {job: setback})
        outcome = digest(error.cause)[:6] if error.lasting else "failing"
        if outcome not in standing.told and (error.lasting or has_lasted(line.home.config.wake, now - began, attempts)):
            incident = standing.incident or canon.db.seq
            update_channel(canon, name, incident=incident, told=[*standing.told, outcome])
            _tell(canon, name, "alert", f"{incident}:{outcome}", trouble_text(name, job, setback))


def record_success(canon: Canon, name: str, job: Direction) -> None:
    if job not in channel_state(canon, name).setbacks:
        return
    with canon.db.transaction():
        standing = channel_state(canon, name)
        left = {other: setback for other, setback in standing.setbacks.items() if other != job}
        update_channel(canon, name, setbacks=left)
        if standing.incident and not left:
            update_channel(canon, name, incident=None, told=[])
            _tell(canon, name, "cleared", str(standing.incident), f"The channel “{name}” works again.")


def trouble_text(name: str, job: Direction, setback: Setback) -> str:
    attempt = "reach you through" if job == "send" else "read your replies on"
    return f"I cannot {attempt} the channel “{name}”: {setback.cause}. {setback.fix}"


def _tell(canon: Canon, name: str, kind: MessageKind, occasion: str, text: str) -> None:
    key = f"{kind}:{channel_subject(name)}:{occasion}"
    canon.conversation.add(key, kind, text, channel_subject(name))
    canon.conversation.settle(key, "delivered")
