"""One channel: its adapter, how far it has got, and its incident, which is told through the other channels."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, TypeVar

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
from canon.conversation import Pushes
from canon.doubts import Doubts
from canon.state import Frozen, Space
from canon.store import Canon
from pulse.channels import KNOWN_CHANNELS
from pulse.config import ChannelEntry, Config, find_entry
from pulse.errors import UsageError
from pulse.home import Home
from pulse.home.secrets import Secret, SecretError
from pulse.incidents import Alerts, Backoff, Failure, Incident
from pulse.language.phrasing import counted

log = logging.getLogger(__name__)
_ADAPTER_SHARE = 0.9  # The rest of a call's time is for failing in words before being abandoned.
_SECRET_KEYS = {"password", "pass", "token", "key", "bot_token", "access_token"}
_BACKOFF = Backoff(timedelta(minutes=2), timedelta(hours=2))
FOR_ONE_CHANNEL = "@only-"
T = TypeVar("T")
Direction = Literal["send", "hear"]


class ChannelState(Frozen):
    after: int
    """Messages delivered up to this `seq` are dealt with, or are older than the channel."""
    cursor: str
    ignored: str | None = None
    """Why the last words written there were not taken as replies."""
    incidents: dict[Direction, Incident] = {}
    told_as: int | None = None
    """The incident's id in the owner's alerts, once there has been one."""
    unconfirmed: int = 0
    """How many messages were given up in doubt since it last took one."""
    warned: bool = False
    """Whether it was sent the notice that it is not safe."""
    absence_told_at: datetime | None = None
    """When the owner last heard that a reply may have expired."""


CHANNELS = Space("channel", ChannelState)


@dataclass
class ChannelConnection:
    """One channel, for one round of work."""

    home: Home
    name: str
    deadline: float = float("inf")
    """On the monotonic clock."""

    @property
    def entry(self) -> ChannelEntry:
        return find_entry(self.home.config.channels, "channel", self.name)

    @property
    def secret(self) -> Secret:
        return Secret.of_entry(self.home.path, "channel", self.name, self.entry.secret)

    @property
    def topic(self) -> Secret:
        """Where an ntfy channel's topic is kept. No other kind has one."""
        return Secret(self.home.path, f"topic-{self.name}", f"pulse channel set {self.name}")

    @property
    def heard_mark(self) -> Path:
        """A file whose time is when its replies were last read. An idle round writes no row."""
        return self.home.path / f"heard-{self.name}"

    @property
    def listens(self) -> bool:
        return self.entry.kind in TWO_WAY and not self.secret.awaits_login

    @property
    def fingerprint(self) -> str:
        """A digest that changes when the owner does something that could end a failure."""
        return digest(self.entry.model_dump(), self.secret.version(), self.topic.version())

    @property
    def timeout(self) -> float:
        return min(self.home.config.push.timeout_seconds, max(self.deadline - time.monotonic(), 0.001))

    @property
    def has_time(self) -> bool:
        """Whether there is time for another call. One begun at the last moment would only end in doubt."""
        return self.timeout >= min(self.home.config.push.timeout_seconds / 15, 1)

    def is_held_back_by(self, incident: Incident | None) -> bool:
        return incident is not None and incident.holds_back(self.home.clock(), self.fingerprint)

    def open(self, secret: str | None = None) -> Channel[Any]:
        try:
            settings = checked_channel_settings(self.entry)
        except UsageError as error:
            raise ChannelError("its settings are wrong", str(error), permanent=True) from None
        topic = self._read(self.topic) if self.entry.kind == "ntfy" else None
        address = next((address for address in self.home.config.owner.addresses if "@" in address), None)
        seconds = self.timeout * _ADAPTER_SHARE
        call = ChannelCall(name=self.name, seconds=seconds, secret=secret, topic=topic, owner_address=address)
        return channel_class(self.entry.kind)(settings, call)

    def call(self, work: Callable[[Channel[Any]], T]) -> T:
        """Open the channel, and do some work with it within the timeout. Raises only ChannelError."""
        channel = self.open(self.secret_value)
        try:
            return call_with_timeout(self.timeout, lambda: work(channel))
        except ChannelError:
            raise
        except TimeoutError:
            raise ChannelError("it did not answer in time", uncertain=True) from None
        except Exception as error:  # Its text may hold an address with a token in it.
            log.error("channel %s failed", self.name, exc_info=error)
            raise ChannelError(f"it failed with {type(error).__name__}", uncertain=True) from None

    @cached_property
    def secret_value(self) -> str | None:
        return self._read(self.secret)

    def _read(self, secret: Secret) -> str | None:
        try:
            return call_with_timeout(self.timeout, secret.read)
        except SecretError as error:
            raise ChannelError(error.cause, error.fix, permanent=error.permanent) from None
        except TimeoutError:
            raise ChannelError("its secret could not be read in time", "Check that it needs no prompt.") from None


def checked_channel_settings(entry: ChannelEntry) -> ChannelSettings:
    if entry.kind not in KINDS:
        raise UsageError(f"That is not a kind of channel. The kinds are {', '.join(KINDS)}.")
    adapter = channel_class(entry.kind)
    secret_keys = _SECRET_KEYS | {"url"} if entry.kind == "apprise" else _SECRET_KEYS
    keys = list(adapter.settings_model.model_fields)
    if adapter.secret_name:
        keys.append("secret")
    return entry.checked_settings("channel", adapter.settings_model, keys, secret_keys)


def channel_state(canon: Canon, name: str) -> ChannelState:
    """Return a channel's stored state. One that is new starts now, with no backlog."""
    return canon.state.get(CHANNELS, name) or ChannelState(after=canon.db.seq, cursor=cursor_for_now())


def update_channel(canon: Canon, name: str, **changes: object) -> None:
    canon.state.put(CHANNELS, name, channel_state(canon, name).model_copy(update=changes))


def sync_channel_list(canon: Canon, config: Config) -> None:
    """Start and forget channels as the configuration has them, however it was edited."""
    known = set(canon.state.get(KNOWN_CHANNELS, "channels") or ())
    wanted = set(config.channels)
    if known == wanted:
        return
    with canon.db.transaction():
        canon.state.put(KNOWN_CHANNELS, "channels", sorted(wanted))
        for name in known - wanted:
            canon.state.put(CHANNELS, name, None)
            Pushes(canon.db, name).clear()
            Doubts(canon.db, name).earlier.clear()
        for name in wanted - known:
            update_channel(canon, name, after=canon.db.seq)


def channel_subject(name: str) -> str:
    """Return the `about` of messages about a channel. No source can have such a name."""
    return f"@channel-{name}"


def channel_alone(name: str) -> str:
    """Return the `about` of messages that are for this channel and no other."""
    return f"{FOR_ONE_CHANNEL}{name}"


def record_failure(canon: Canon, connection: ChannelConnection, direction: Direction, error: ChannelError) -> None:
    """Back off, and tell the owner through the other channels if the incident is worth it."""
    now = connection.home.clock()
    name = connection.name
    log.warning("channel %s cannot %s: %s", name, direction, error.cause)
    with canon.db.transaction():
        state = channel_state(canon, name)
        earlier = state.incidents.get(direction)
        incident = _BACKOFF.after(
            earlier, Failure.of(error), now=now, fingerprint=connection.fingerprint, seq=canon.db.seq
        )
        update_channel(canon, name, incidents=state.incidents | {direction: incident})
        if incident.is_worth_telling(now, connection.home.config.wake):
            told_as = state.told_as or canon.db.seq
            update_channel(canon, name, told_as=told_as)
            outcome = digest(error.cause)[:6] if error.permanent else "failing"
            _alerts(canon, name, told_as).alert(outcome, incident_text(name, direction, incident))


def record_unconfirmed(canon: Canon, name: str, count: int) -> None:
    """Note messages that are given up in doubt, and tell the owner through the other channels."""
    with canon.db.transaction():
        state = channel_state(canon, name)
        told_as = state.told_as or canon.db.seq
        update_channel(canon, name, told_as=told_as, unconfirmed=state.unconfirmed + count)
        text = f"The channel “{name}” does not confirm what I send, so some of it may not reach you there."
        fix = f"`pulse chat` has it all. If `pulse channel test {name}` is only slow, raise push.timeout_seconds."
        _alerts(canon, name, told_as).alert("unconfirmed", f"{text} {fix}")


def record_success(canon: Canon, name: str, direction: Direction) -> None:
    """End the incident in one direction, and tell the owner once none is left."""
    state = channel_state(canon, name)
    missed = state.unconfirmed if direction == "send" else 0
    if direction not in state.incidents and not missed:
        return
    with canon.db.transaction():
        if missed:  # It may be the owner's only channel, so it is told there too.
            update_channel(canon, name, unconfirmed=0)
            alone = channel_alone(name)
            text = f"{counted(missed, 'earlier message')} may not have reached you on “{name}”. See `pulse chat`."
            Alerts(canon.conversation, alone, canon.db.seq, about=alone, at_once=True).alert("missed", text)
        state = channel_state(canon, name)
        left = {other: incident for other, incident in state.incidents.items() if other != direction}
        update_channel(canon, name, incidents=left)
        if state.told_as and not left:
            update_channel(canon, name, told_as=None)
            _alerts(canon, name, state.told_as).clear(f"The channel “{name}” works again.")


def incident_text(name: str, direction: Direction, incident: Incident) -> str:
    attempt = "reach you through" if direction == "send" else "read your replies on"
    return f"I cannot {attempt} the channel “{name}”: {incident.failure.cause}. {incident.failure.fix}"


def _alerts(canon: Canon, name: str, told_as: int) -> Alerts:
    return Alerts(canon.conversation, channel_subject(name), told_as, about=channel_subject(name), at_once=True)
