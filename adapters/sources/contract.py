"""The contract of a source.

A *poll* returns the *batch* that follows a *checkpoint*. The adapter keeps nothing between wakes: the caller
*acknowledges* a batch by storing its cursor and marks, and until then the same checkpoint gives the same batch.
"""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Any, ClassVar, Generic, Protocol, TypeVar
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict

from adapters.errors import AdapterError
from adapters.sources.events import Editions
from adapters.sources.items import Event, Message

BATCH_SIZE = 200
CONTEXT_SIZE = 10
NOTE_TO_SELF = "Note to self"
"""The name by which `exclude_chats` knows the owner's chat with themselves, in every source."""


class Outcome(StrEnum):
    SUCCESS = "success"
    EMPTY = "empty"
    PARTIAL = "partial"
    AUTH_FAILED = "auth_failed"
    RATE_LIMITED = "rate_limited"
    TOOL_ABSENT = "tool_absent"
    PROVIDER_FAILED = "provider_failed"
    IDENTITY_MISMATCH = "identity_mismatch"


class SourceError(AdapterError):
    """A source could not be read. `cause` is a clause and `fix` a sentence; neither holds content or a secret."""

    def __init__(self, outcome: Outcome, cause: str, fix: str, retry_after: float | None = None) -> None:
        super().__init__(cause, fix, retry_after=retry_after)
        self.outcome = outcome


@dataclass(frozen=True, slots=True)
class Owner:
    name: str
    addresses: frozenset[str]
    """In lower case."""
    zone: ZoneInfo

    def also_at(self, *logins: str) -> "Owner":
        """Return the owner with an account's logins as further addresses, whether or not they told Pulse of them."""
        return replace(self, addresses=self.addresses | {login.lower() for login in logins if "@" in login})


class Credential(Protocol):
    """Where a source's one secret is kept: a password, a token, or a JSON text of several."""

    def read(self) -> str | None:
        """Return the secret, or None if none is stored. Raises SourceError if its place cannot be read."""

    def store(self, value: str) -> None: ...

    def version(self) -> str:
        """Return a text that changes whenever the secret is stored. Cheap and local."""


@dataclass
class MemoryCredential:
    value: str | None = field(default=None, repr=False)
    stored: int = 0

    def read(self) -> str | None:
        return self.value

    def store(self, value: str) -> None:
        self.value = value
        self.stored += 1

    def version(self) -> str:
        return str(self.stored)


@dataclass(frozen=True, slots=True, kw_only=True)
class Dialogue:
    """How signing in reaches the owner."""

    tell: Callable[[str], None]
    ask_secret: Callable[[str], str]
    open_browser: Callable[[str], object]


@dataclass(frozen=True, slots=True, kw_only=True)
class Visit:
    """What an adapter is told about the wake that opened it."""

    source_name: str
    owner: Owner
    now: datetime
    stale_before: datetime
    """Older messages create no Task, so `poll` may deliver them without their text."""
    agenda: tuple[datetime, datetime]
    """A calendar delivers the occurrences that overlap this time."""
    timeout: float = 60
    """Seconds after which a call is abandoned. A child process must be gone by then."""
    credential: Credential = field(default_factory=MemoryCredential)
    listed_before: datetime | None = None
    """An earlier wake has seen all that the provider received before this."""

    @property
    def list_from(self) -> datetime:
        """Where a listing by time of arrival begins. `stale_before` stands still, so one from there would grow."""
        return max(self.stale_before, self.listed_before or self.stale_before)


@dataclass(frozen=True, slots=True)
class Checkpoint:
    """How far a source has been acknowledged. Both parts are stored as they are, so they hold no content."""

    cursor: str | None = None
    marks: Mapping[str, str] = field(default_factory=dict)
    """Every mark of every acknowledged batch, for a source with no order to follow. Loaded on first use."""


@dataclass(frozen=True, slots=True)
class SetAside:
    """Something unreadable, skipped so that its neighbours are not."""

    place: str
    """Where the owner finds it, as in "line 7". It reveals no address or number."""
    cause: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Batch:
    cursor: str | None
    marks: Mapping[str, str] = field(default_factory=dict)
    messages: Sequence[Message] = ()
    """In order of arrival, at most BATCH_SIZE."""
    events: Sequence[Event] | None = None
    """A calendar's whole agenda, or None if it is as last delivered."""
    editions: Editions = field(default_factory=dict)
    """With `events`: how recent the calendar's copies are, so that a newer one in another calendar wins."""
    set_aside: Sequence[SetAside] = ()
    more: bool = False
    """The window holds more. Poll again after acknowledging."""
    gap: tuple[datetime, datetime] | None = None
    """Time that this batch steps over and that can no longer be read."""


def _split_commas(value: object) -> object:
    return [part.strip() for part in value.split(",") if part.strip()] if isinstance(value, str) else value


Names = Annotated[tuple[str, ...], BeforeValidator(_split_commas)]
AnyCase = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
LocalPath = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]


class Settings(BaseModel):
    """The KEY=VALUE settings of a source. Each kind adds its own."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    exclude_senders: Names = ()
    exclude_chats: Names = ()
    exclude_folders: Names = ()

    def excludes(self, message: Message) -> bool:
        return (
            matches(self.exclude_senders, message.sender.name, message.sender.handle, *message.sender.relay_names)
            or matches(self.exclude_chats, message.chat, NOTE_TO_SELF if message.to_self else "")
            or matches(self.exclude_folders, message.folder)
        )


class PathSettings(Settings):
    path: LocalPath


def matches(patterns: Sequence[str], *names: str) -> bool:
    """Whether a name fits a pattern, in any letter case. `*` stands for anything, and brackets for themselves."""
    return any(
        fnmatchcase(name.casefold(), pattern.casefold().replace("[", "[[]"))
        for pattern in patterns
        for name in names
        if name
    )


SettingsT = TypeVar("SettingsT", bound=Settings)


class Source(ABC, Generic[SettingsT]):
    """One source, opened for one wake. It only reads: no flag changes, no link is followed, no attachment opened.

    Any call may come from a thread of its own and may be abandoned, so none holds a lock or shares a connection.
    Failures are raised as SourceError.
    """

    settings_model: ClassVar[type[Settings]]
    first: ClassVar[bool] = False
    """Read before all others, on every wake, and never made to yield."""
    critical: ClassVar[bool] = False
    """Any failure is told to the owner at once."""
    mirror: ClassVar[bool] = False
    """Another program fills it, so a day without growth means that coverage is unknown."""
    calendar: ClassVar[bool] = False
    secret_name: ClassVar[str | None] = None
    """What the owner calls its secret, as in "app password". None for a source that has none."""
    secret_setting: ClassVar[str | None] = None
    """A setting that is the secret itself. When the owner gives it in a command, it is stored as the credential."""

    def __init__(self, settings: SettingsT, visit: Visit) -> None:
        self.settings = settings
        self.visit = visit

    def condition(self) -> str:
        """Describe what could end a failure: whether the store and tools are there.

        The caller adds the credential's version. It is cheap and local, raises nothing, and ignores new messages.
        """
        path: Any = getattr(self.settings, "path", None)
        return "" if path is None else f"{os.access(path, os.F_OK)} {os.access(path, os.R_OK)}"

    @classmethod
    def discover(cls) -> list[dict[str, str]]:
        """Return the settings of each store of this kind that lies in a usual place on this machine."""
        return []

    def login(self, dialogue: Dialogue) -> None:
        """Get a credential from the owner, and store it. This alone is never called by a wake."""
        self.visit.credential.store(dialogue.ask_secret(self.secret_name or "secret"))

    def credential_expires_at(self) -> datetime | None:
        """Return when the credential ends, if that is known. Cheap and local."""
        return None

    def freeze(self) -> None:
        """Fix the window, cheaply and locally: what arrives after this waits for the next wake.

        If it is never called or fails, the first poll fixes the window.
        """

    def account(self) -> str | None:
        """Ask the source itself whose account this is. None for a source that has no account."""
        return None

    @abstractmethod
    def poll(self, checkpoint: Checkpoint) -> Batch:
        """Return the next batch in the window. A cursor that no longer fits the source starts it over."""

    def context(self, message: Message, checkpoint: Checkpoint) -> list[Message]:
        """Return up to CONTEXT_SIZE messages before a polled one in its thread, both directions, oldest first."""
        return []

    def fetch(self, message_id: str, checkpoint: Checkpoint) -> Message | None:
        """Read one message again, with its text however old it is. None if it is gone."""
        return None
