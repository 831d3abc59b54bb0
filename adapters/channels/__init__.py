"""Ways to reach the owner, and the contract that each one keeps.

A *push* is one notification. A channel has *taken* it once `send` returns. A *reply* is something that the owner,
and provably nobody else, wrote back. The adapter keeps nothing between calls.
"""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from importlib import import_module
from typing import Any, ClassVar, Generic, Literal, TypeVar

from pydantic import BaseModel, ConfigDict

from adapters.errors import AdapterError

TITLE = "Pulse"
MAX_BYTES = 4000
"""Of a push's text as UTF-8. ntfy takes 4,095 bytes and Telegram 4,096 characters."""
WAIT = "Nothing is lost: Pulse tries again by itself."
KINDS = {
    "ntfy": "adapters.channels.ntfy:NtfyChannel",
    "telegram": "adapters.channels.telegram:TelegramChannel",
    "mail": "adapters.channels.mail:MailChannel",
    "apprise": "adapters.channels.programs:AppriseChannel",
    "desktop": "adapters.channels.programs:DesktopChannel",
    "command": "adapters.channels.programs:CommandChannel",
}
TWO_WAY = {"ntfy": 12, "telegram": 24}
"""The kinds that take replies, and the hours that they keep one. Known here, so that an idle wake loads no other."""

Loudness = Literal["silent", "normal", "urgent"]


class ChannelError(AdapterError):
    """A channel could not be used. Neither text holds a secret or the provider's own words."""

    def __init__(
        self,
        cause: str,
        fix: str = WAIT,
        *,
        permanent: bool = False,
        retry_after: float | None = None,
        uncertain: bool = False,
        refused: bool = False,
        notice: str | None = None,
    ) -> None:
        super().__init__(cause, fix, permanent=permanent, retry_after=retry_after)
        self.uncertain = uncertain
        """The push may have arrived all the same."""
        self.refused = refused
        """The push was seen and turned down, so another may yet be taken."""
        self.notice = notice
        """What to push once instead, as a public push, so that the owner learns why the channel has gone silent."""


@dataclass(frozen=True, slots=True)
class Push:
    key: str
    """Letters and digits."""
    text: str
    """Plain text of at most MAX_BYTES, to be shown as it is."""
    loudness: Loudness = "normal"
    public: bool = False
    """It holds nothing of the owner's, so strangers may read it."""


@dataclass(frozen=True, slots=True)
class ChannelReply:
    id: str
    text: str
    at: datetime
    to: str | None = None
    """The push that it answers, as `send` named it, if the channel knows."""


@dataclass(frozen=True, slots=True)
class Inbox:
    cursor: str
    """The same as before unless somebody wrote. Until it is passed back, the same replies come again."""
    replies: Sequence[ChannelReply] = ()
    ignored: str | None = None
    """Why what was written is not taken as the owner's."""
    more: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class ChannelCall:
    """What an adapter is told when it is opened."""

    name: str
    seconds: float
    """After this the call is abandoned. A child process must be gone by then."""
    secret: str | None = field(default=None, repr=False)
    topic: str | None = field(default=None, repr=False)
    """The URL of its topic. It is kept as a secret, since whoever knows it can read the pushes."""
    owner_address: str | None = None


class ChannelSettings(BaseModel):
    """The KEY=VALUE settings of a channel. Each kind adds its own."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, str_strip_whitespace=True)


SettingsT = TypeVar("SettingsT", bound=ChannelSettings)


class Channel(ABC, Generic[SettingsT]):
    """A way to reach the owner. Its destination comes from its settings and secret alone. It raises ChannelError."""

    settings_model: ClassVar[type[ChannelSettings]] = ChannelSettings
    secret_name: ClassVar[str | None] = None
    """What the owner calls its secret. None for a channel that has none."""

    def __init__(self, settings: SettingsT, call: ChannelCall) -> None:
        self.settings = settings
        self.call = call

    @property
    def needs_secret(self) -> bool:
        return self.secret_name is not None

    @abstractmethod
    def send(self, push: Push) -> str:
        """Send a push once, and return the name by which a reply would refer to it."""

    def holds(self, key: str) -> bool | None:
        """Whether a push arrived. None if the channel cannot tell."""
        return None

    def keeps_pushes(self) -> bool:
        """Whether it is known to keep what it takes, so that a no from `holds` ends all doubt."""
        return True

    def replies(self, cursor: str) -> Inbox:
        """Return what came after a cursor, oldest first. The first cursor is `cursor_for_now()`."""
        return Inbox(cursor)

    def why_no_replies(self) -> str | None:
        """Return a clause that says why the owner cannot answer here, or None if they can."""
        return "this kind of channel only sends"

    def if_not_shown(self) -> str | None:
        """Return a sentence on what to do if a push is taken and never shown."""
        return None

    def pair(self, tell: Callable[[str], None]) -> dict[str, str]:
        """Return the settings that only the owner's help can find. This alone may take minutes; no wake calls it."""
        return {}

    def secret(self) -> str:
        if not self.call.secret:
            raise self.needs_login(f"no {self.secret_name} is stored")
        return self.call.secret.strip()

    def needs_login(self, cause: str) -> ChannelError:
        return ChannelError(cause, f"Run `pulse channel login {self.call.name}`.", permanent=True)

    def needs_setting(self, cause: str, setting: str) -> ChannelError:
        return ChannelError(cause, f"Run `pulse channel set {self.call.name} {setting}=...`.", permanent=True)


def channel_class(kind: str) -> type[Channel[Any]]:
    """Return the adapter for a kind. Raises KeyError for an unknown one."""
    module, _, name = KINDS[kind].partition(":")
    found: type[Channel[Any]] = getattr(import_module(module), name)
    return found


def cursor_for_now() -> str:
    """Return a cursor, "SECONDS:ID". Its seconds are compared with a provider's, so they are the real clock's."""
    return f"{int(time.time())}:"


def split_cursor(cursor: str) -> tuple[int, str]:
    seconds, _, last = cursor.partition(":")
    return int(seconds), last
