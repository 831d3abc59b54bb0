"""One channel: its adapter, how far it has got, and its incident, which is told through the other channels."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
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
from canon.conversation import Pushes
from canon.state import Frozen, Space
from canon.store import Canon
from pulse.config import ChannelEntry, Config, explain
from pulse.errors import UsageError
from pulse.home import Home
from pulse.home.secrets import Secret, SecretError
from pulse.incidents import Alerts, Backoff, Failure, Incident

_SHARE_OF_TIME = 0.9  # The rest is for failing in words before being abandoned.
_SECRET_KEYS = {"password", "pass", "token", "key", "bot_token", "access_token"}
T = TypeVar("T")
Direction = Literal["send", "hear"]
_BACKOFF = Backoff(timedelta(minutes=2), timedelta(hours=2))
log = logging.getLogger(__name__)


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

    def is_held_back_by(self, incident: Incident | None) -> bool:
        return incident is not None and incident.holds_back(self.home.clock(), self.fingerprint)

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
            log.error("channel %s failed", self.name, exc_info=error)
            raise ChannelError(f"it failed with {type(error).__name__}", uncertain=True) from None

    @cached_property
    def secret_value(self) -> str | None:
        try:
            return call_with_timeout(self.seconds, self.secret.read)
        except SecretError as error:
            raise ChannelError(error.cause, error.fix, permanent=error.permanent) from None
        except TimeoutError:
            raise ChannelError("its secret could not be read in time", "Check that it needs no prompt.") from None


class ChannelState(Frozen):
    after: int
    """Messages delivered up to this `seq` are dealt with, or are older than the channel."""
    cursor: str
    ignored: str | None = None
    """Why the last words written there were not taken as replies."""
    incidents: dict[Direction, Incident] = {}
    told_as: int | None = None
    """What names its incidents in the owner's alerts, once there has been one."""


CHANNELS = Space("channel", ChannelState)
_KNOWN = Space("push", list[str])


def channel_state(canon: Canon, name: str) -> ChannelState:
    """A channel that is new starts now, with no backlog."""
    return canon.state.get(CHANNELS, name) or ChannelState(after=canon.db.seq, cursor=cursor_for_now())


def update_channel(canon: Canon, name: str, **changes: object) -> None:
    canon.state.put(CHANNELS, name, channel_state(canon, name).model_copy(update=changes))


def sync_channel_list(canon: Canon, config: Config) -> None:
    """Start and forget channels as the configuration has them, however it was edited."""
    known, wanted = set(canon.state.get(_KNOWN, "channels") or ()), set(config.channels)
    if known == wanted:
        return
    with canon.db.transaction():
        canon.state.put(_KNOWN, "channels", sorted(wanted))
        for name in known - wanted:
            canon.state.put(CHANNELS, name, None)
            Pushes(canon.db, name).forget()
        for name in wanted - known:
            update_channel(canon, name, after=canon.db.seq)


def channel_subject(name: str) -> str:
    """What a message about a channel is `about`. No source can have such a name."""
    return f"@channel-{name}"


def record_failure(canon: Canon, connection: ChannelConnection, direction: Direction, error: ChannelError) -> None:
    """Back off, and tell the owner through the other channels if the incident is worth it."""
    now, name = connection.home.clock(), connection.name
    log.warning("channel %s cannot %s: %s", name, direction, error.cause)
    with canon.db.transaction():
        state = channel_state(canon, name)
        incident = _BACKOFF.after(
            state.incidents.get(direction),
            Failure.of(error),
            now=now,
            fingerprint=connection.fingerprint,
            seq=canon.db.seq,
        )
        update_channel(canon, name, incidents=state.incidents | {direction: incident})
        if incident.is_worth_telling(now, connection.home.config.wake):
            told_as = state.told_as or canon.db.seq
            update_channel(canon, name, told_as=told_as)
            outcome = digest(error.cause)[:6] if error.permanent else "failing"
            _alerts(canon, name, told_as).alert(outcome, trouble_text(name, direction, incident))


def record_success(canon: Canon, name: str, direction: Direction) -> None:
    if direction not in channel_state(canon, name).incidents:
        return
    with canon.db.transaction():
        state = channel_state(canon, name)
        left = {other: incident for other, incident in state.incidents.items() if other != direction}
        update_channel(canon, name, incidents=left)
        if state.told_as and not left:
            update_channel(canon, name, told_as=None)
            _alerts(canon, name, state.told_as).clear(f"The channel “{name}” works again.")


def trouble_text(name: str, direction: Direction, incident: Incident) -> str:
    attempt = "reach you through" if direction == "send" else "read your replies on"
    return f"I cannot {attempt} the channel “{name}”: {incident.failure.cause}. {incident.failure.fix}"


def _alerts(canon: Canon, name: str, told_as: int) -> Alerts:
    return Alerts(canon.conversation, channel_subject(name), told_as, about=channel_subject(name), at_once=True)
