"""One channel: its adapter, how far it has got, and its incident, which is told through the other channels."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any, Literal, TypeVar

from pydantic import ValidationError

from adapters.channels import (
    KINDS,
    TWO_WAY,
    Channel,
    ChannelCall,
    ChannelError,
    ChannelSettings,
    channel_class,
    cursor_for_now,
)
from adapters.process import call_with_timeout
from adapters.sources.items import digest
from canon.conversation import MessageKind, Pushes
from canon.state import Frozen
from canon.store import Canon
from pulse.config import ChannelEntry, Config, explain
from pulse.errors import UsageError
from pulse.home import Home
from pulse.home.secrets import Secret, SecretError
from pulse.voice.interruptions import has_lasted

_SHARE_OF_TIME = 0.9  # The rest is for failing in words before being abandoned.
_SECRET_KEYS = {"password", "pass", "token", "key", "bot_token", "access_token"}
T = TypeVar("T")
Direction = Literal["send", "hear"]
_FIRST_PAUSE = timedelta(minutes=2)
_LONGEST_PAUSE = timedelta(hours=2)
_LONGEST_ASKED = timedelta(days=1)


def checked_channel_settings(entry: ChannelEntry) -> ChannelSettings:
    if entry.kind not in KINDS:
        raise UsageError(f"That is not a kind of channel. The kinds are {', '.join(KINDS)}.")
    adapter = channel_class(entry.kind)
    if typed := sorted((_SECRET_KEYS | ({"url"} if entry.kind == "apprise" else set())) & entry.settings.keys()):
        raise UsageError(f"`{typed[0]}` is a secret, so it cannot be a setting. `pulse channel login NAME` stores one.")
    try:
        return adapter.settings_model.model_validate(entry.settings)
    except ValidationError as error:
        keys = ", ".join([*adapter.settings_model.model_fields, *(["secret"] if adapter.secret_name else [])])
        known = f"Its settings are {keys}." if keys else "It has none."
        raise UsageError(f"For a channel of kind {entry.kind}, {explain(error)}. {known}") from None


@dataclass
class ChannelConnection:
    """One channel, for one round of work."""

    home: Home
    name: str
    deadline: float = float("inf")
    """On the monotonic clock."""

    @property
    def entry(self) -> ChannelEntry:
        channels = self.home.config.channels
        if self.name not in channels:
            known = f"Yours are {', '.join(channels)}." if channels else "Add one with `pulse channel add`."
            raise UsageError(f"There is no channel named {self.name!r}. {known}")
        return channels[self.name]

    @property
    def secret(self) -> Secret:
        return Secret(self.home.path, f"channel-{self.name}", f"pulse channel login {self.name}", self.entry.secret)

    @property
    def listens(self) -> bool:
        return self.entry.kind in TWO_WAY and not self.secret.awaits_login

    @property
    def fingerprint(self) -> str:
        """Changes when the owner does something that could cure a failure."""
        return digest(self.entry.model_dump_json(), self.secret.version())

    @property
    def seconds(self) -> float:
        return min(self.home.config.push.timeout_seconds, max(self.deadline - time.monotonic(), 0.001))

    @property
    def has_time(self) -> bool:
        """A call begun at the last moment would only end in doubt."""
        return self.seconds >= min(self.home.config.push.timeout_seconds / 15, 1)

    def open(self, secret: str | None = None) -> Channel[Any]:
        try:
            settings = checked_channel_settings(self.entry)
        except UsageError as error:
            raise ChannelError("its settings are wrong", str(error), permanent=True) from None
        address = next((one for one in self.home.config.owner.addresses if "@" in one), None)
        call = ChannelCall(name=self.name, seconds=self.seconds * _SHARE_OF_TIME, secret=secret, owner_address=address)
        return channel_class(self.entry.kind)(settings, call)

    def call(self, work: Callable[[Channel[Any]], T]) -> T:
        """Raises ChannelError, and nothing else."""
        channel = self.open(self.secret_value)
        try:
            return call_with_timeout(self.seconds, lambda: work(channel))
        except ChannelError:
            raise
        except TimeoutError:
            raise ChannelError("it did not answer in time", uncertain=True) from None
        except Exception as error:  # Its text may hold an address with a token in it.
            raise ChannelError(f"it failed with {type(error).__name__}", uncertain=True) from None

    @cached_property
    def secret_value(self) -> str | None:
        try:
            return call_with_timeout(self.seconds, self.secret.read)
        except SecretError as error:
            raise ChannelError(error.cause, error.fix, permanent=error.permanent) from None
        except TimeoutError:
            raise ChannelError("its secret could not be read in time", "Check that it needs no prompt.") from None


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
        outcome = digest(error.cause)[:6] if error.permanent else "failing"
        if outcome not in standing.told and (
            error.permanent or has_lasted(line.home.config.wake, now - began, attempts)
        ):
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
