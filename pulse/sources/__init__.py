"""Opens the adapter for a source in the configuration, for a wake or for a look from outside one."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from typing import Any, TypeVar

from pydantic import ValidationError

from adapters.process import call_with_timeout
from adapters.sources import all_kinds, source_class
from adapters.sources.contract import (
    Batch,
    Checkpoint,
    Credential,
    MemoryCredential,
    Outcome,
    Settings,
    Source,
    SourceError,
    Visit,
)
from canon.database import Database
from canon.kinds import DIRECTION, MIND
from canon.markdown.document import Document
from canon.store import Canon, Change
from canon.vault import ScratchVault
from pulse.clock import Clock, midnight
from pulse.config import Config, SourceEntry, explain
from pulse.errors import PulseError, UsageError
from pulse.home import Home
from pulse.home.secrets import Secret, SecretError

AGENDA_DAYS = 3
_SECRET_KEYS = {"password", "pass", "token", "key", "api_key", "app_password", "client_secret"}
T = TypeVar("T")
LONG_AGO = datetime(1970, 1, 2, tzinfo=UTC)


def entry_named(config: Config, name: str) -> SourceEntry:
    if name not in config.sources:
        known = f"Yours are {', '.join(config.sources)}." if config.sources else "Add one with `pulse source add`."
        raise UsageError(f"There is no source named {name!r}. {known}")
    return config.sources[name]


def adapter_of(kind: str) -> type[Source[Any]]:
    try:
        return source_class(kind)
    except KeyError:
        raise UsageError(f"{kind!r} is not a kind of source. The kinds are {', '.join(all_kinds())}.") from None
    except Exception as error:  # Another package's code can fail in any way as it loads.
        raise UsageError(f"The source kind {kind} does not load ({error}). Reinstall its package.") from None


def checked_settings(entry: SourceEntry) -> Settings:
    adapter = adapter_of(entry.kind)
    model = adapter.settings_model
    if typed := sorted(_SECRET_KEYS & entry.settings.keys()):
        raise UsageError(f"`{typed[0]}` is a secret, so it cannot be a setting. `pulse source login NAME` stores one.")
    try:
        return model.model_validate(entry.settings)
    except ValidationError as error:
        keys = ", ".join(sorted([*model.model_fields, "every", "mirror", *(["secret"] if adapter.secret_name else [])]))
        raise UsageError(f"For a source of kind {entry.kind}, {explain(error)}. Its settings are {keys}.") from None
    except RuntimeError:  # What pathlib raises for `~name`. Within a wake it must cost this source alone.
        raise UsageError("A path begins with ~ and names no user's folder. Write ~/NAME for your own.") from None


def secret_of(home: Home, name: str) -> Secret:
    return source_secret(home, name, entry_named(home.config, name).secret)


def source_secret(home: Home, name: str, place: str | None) -> Secret:
    return Secret(home.path, f"source-{name}", f"pulse source login {name}", place)


@dataclass
class _StoredCredential:
    """A secret as an adapter sees it. A command such as `op` is run once a wake, however often it is asked for."""

    secret: Secret
    _value: str | None = field(default=None, repr=False)

    def read(self) -> str | None:
        with _as_source_error():
            self._value = self._value or self.secret.read()
        return self._value

    def store(self, value: str) -> None:
        with _as_source_error():
            self.secret.store(value)
        self._value = value

    def version(self) -> str:
        return self.secret.version()


@contextmanager
def _as_source_error() -> Iterator[None]:
    try:
        yield
    except SecretError as error:
        # A locked keyring or password manager opens again with nothing to show for it, so it must be tried again.
        outcome = Outcome.AUTH_FAILED if error.permanent else Outcome.PROVIDER_FAILED
        raise SourceError(outcome, error.cause, error.fix) from None


def visit_for(config: Config, name: str, now: datetime, horizon: datetime | None, home: Home | None) -> Visit:
    """Without a home, the source has no secret."""
    credential: Credential = (
        _StoredCredential(secret_of(home, name)) if home and name in home.config.sources else MemoryCredential()
    )
    today = now.astimezone(config.zone).date()
    return Visit(
        source_name=name,
        owner=config.the_owner,
        now=now,
        stale_before=min(horizon or now, now) - timedelta(days=config.wake.stale_days),
        agenda=(midnight(today, config.zone), midnight(today + timedelta(days=AGENDA_DAYS), config.zone)),
        timeout=config.wake.poll_seconds,
        credential=credential,
    )


def open_source(entry: SourceEntry, visit: Visit) -> Source[Any]:
    settings = checked_settings(entry)
    return adapter_of(entry.kind)(settings, visit)


class UnreadableSourceError(PulseError):
    pass


@dataclass
class SourceWalk:
    """Reads a source from its start, keeping its place in memory alone."""

    source: Source[Any]
    checkpoint: Checkpoint = field(default_factory=Checkpoint)

    @classmethod
    def of(cls, home: Home, name: str, since: datetime, agenda_until: datetime | None = None) -> "SourceWalk":
        entry = entry_named(home.config, name)
        visit = visit_for(home.config, name, home.clock(), None, home)
        agenda = (since, agenda_until or visit.agenda[1])
        return cls(open_source(entry, replace(visit, stale_before=since, agenda=agenda)))

    def batches(self) -> Iterator[Batch]:
        marks: dict[str, str] = {}
        more = True
        self.call(self.source.account)  # As in a wake: an adapter may learn from it which messages are the owner's.
        while more:
            batch = self.call(lambda: self.source.poll(self.checkpoint))
            marks |= batch.marks
            self.checkpoint, more = Checkpoint(batch.cursor, marks), batch.more
            yield batch

    def call(self, action: Callable[[], T]) -> T:
        visit = self.source.visit
        try:
            return call_with_timeout(visit.timeout + 1, action)
        except SourceError as error:
            raise UnreadableSourceError(f"{visit.source_name} cannot be read: {error.cause}. {error.fix}") from None
        except TimeoutError:
            raise UnreadableSourceError(f"{visit.source_name} did not answer in time. Try again.") from None


def scratch_canon(clock: Clock, home: Home | None) -> Canon:
    """Empty but for the owner's instructions and goals, as their files have them now."""
    canon = Canon(Database(None, clock), ScratchVault())
    for path in (MIND, DIRECTION) if home else ():
        if home and (file := home.config.vault / path).is_file():
            body = Document(file.read_text(encoding="utf-8", errors="replace")).body
            canon.commit([Change(path, 0, f"\n{body}")], author="pulse", why="copied")
    return canon
