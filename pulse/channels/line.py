"""Opens the adapter for a channel in the configuration, and walks away from one that hangs."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from pydantic import ValidationError

from adapters.channels import KINDS, TWO_WAY, channel_class
from adapters.channels.contract import Call, Channel, ChannelError, Settings
from adapters.patience import within
from adapters.sources.items import digest
from pulse.config import explain
from pulse.config.channels import ChannelEntry
from pulse.errors import UsageError
from pulse.home import Home
from pulse.home.secrets import Secret, SecretError

_SHARE_OF_TIME = 0.9  # The rest is for failing in words before being abandoned.
_SECRET_KEYS = {"password", "pass", "token", "key", "bot_token", "access_token"}

T = TypeVar("T")


def checked_channel_settings(entry: ChannelEntry) -> Settings:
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
            raise ChannelError("its settings are wrong", str(error), lasting=True) from None
        address = next((one for one in self.home.config.owner.addresses if "@" in one), None)
        call = Call(name=self.name, seconds=self.seconds * _SHARE_OF_TIME, secret=secret, owner_address=address)
        return channel_class(self.entry.kind)(settings, call)

    def call(self, work: Callable[[Channel[Any]], T]) -> T:
        """Raises ChannelError, and nothing else."""
        channel = self.open(self.secret_value)
        try:
            return within(self.seconds, lambda: work(channel))
        except ChannelError:
            raise
        except TimeoutError:
            raise ChannelError("it did not answer in time", uncertain=True) from None
        except Exception as error:  # Its text may hold an address with a token in it.
            raise ChannelError(f"it failed with {type(error).__name__}", uncertain=True) from None

    @cached_property
    def secret_value(self) -> str | None:
        try:
            return within(self.seconds, self.secret.read)
        except SecretError as error:
            raise ChannelError(error.cause, error.fix, lasting=not error.passing) from None
        except TimeoutError:
            raise ChannelError("its secret could not be read in time", "Check that it needs no prompt.") from None
