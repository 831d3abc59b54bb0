"""Opens the adapter for a source in the configuration, for a wake or for a look from outside one."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from typing import Any, TypeVar

from adapters.process import call_with_timeout
from adapters.sources import all_kinds, source_class
from adapters.sources.contract import Batch, Checkpoint, MemoryCredential, Outcome, Settings, Source, SourceError, Visit
from canon.database import Database
from canon.kinds import DIRECTION, MIND
from canon.markdown.document import Document
from canon.store import Canon, Change
from canon.vault import ScratchVault
from pulse.clock import Clock, midnight
from pulse.config import Config, SourceEntry, find_entry
from pulse.errors import PulseError, UsageError
from pulse.home import Home
from pulse.home.secrets import Secret, SecretError
from pulse.sources.state import SourceState

AGENDA_DAYS = 28
"""The briefs need six days. The owner also asks about next week, and when they next see someone."""
LONG_AGO = datetime(1970, 1, 2, tzinfo=UTC)
FAR_AHEAD = datetime(9000, 1, 1, tzinfo=UTC)
_SECRET_KEYS = {"password", "pass", "token", "key", "api_key", "app_password", "client_secret"}
T = TypeVar("T")


def entry_named(config: Config, name: str) -> SourceEntry:
    return find_entry(config.sources, "source", name)


def adapter_of(kind: str) -> type[Source[Any]]:
    try:
        return source_class(kind)
    except KeyError:
        raise UsageError(f"{kind!r} is not a kind of source. The kinds are {', '.join(all_kinds())}.") from None
    except Exception as error:  # Another package's code can fail in any way as it loads.
        raise UsageError(f"The source kind {kind} does not load ({error}). Reinstall its package.") from None


def checked_settings(entry: SourceEntry) -> Settings:
    adapter = adapter_of(entry.kind)
    keys = [*adapter.settings_model.model_fields, "every", "mirror"]
    if adapter.secret_name:
        keys.append("secret")
    try:
        return entry.checked_settings("source", adapter.settings_model, sorted(keys), _SECRET_KEYS)
    except RuntimeError:  # What pathlib raises for `~name`. Within a wake it must cost this source alone.
        raise UsageError("A path begins with ~ and names no user's folder. Write ~/NAME for your own.") from None


def secret_of(home: Home, name: str) -> Secret:
    return source_secret(home, name, entry_named(home.config, name).secret)


def source_secret(home: Home, name: str, place: str | None) -> Secret:
    return Secret.of_entry(home.path, "source", name, place)


def visit_for(config: Config, name: str, now: datetime, state: SourceState | None, home: Home | None) -> Visit:
    """Return what a source is opened with: without a state as for a first read, and without a home with no secret."""
    state = state or SourceState(kind="")
    look_back = timedelta(days=config.wake.stale_days)
    secret = secret_of(home, name) if home and name in home.config.sources else None
    today = now.astimezone(config.zone).date()
    return Visit(
        source_name=name,
        owner=config.the_owner,
        now=now,
        stale_before=state.counts_from(now) - look_back,
        listed_before=min(state.covered_through, now) - look_back if state.covered_through else None,
        agenda=(midnight(today, config.zone), midnight(today + timedelta(days=AGENDA_DAYS), config.zone)),
        timeout=config.wake.poll_seconds,
        credential=_StoredCredential(secret) if secret else MemoryCredential(),
    )


def open_source(entry: SourceEntry, visit: Visit) -> Source[Any]:
    settings = checked_settings(entry)
    return adapter_of(entry.kind)(settings, visit)


@dataclass
class SourceWalk:
    """Reads a source from its start, keeping its place in memory alone."""

    source: Source[Any]
    checkpoint: Checkpoint = field(default_factory=Checkpoint)

    @classmethod
    def of(cls, home: Home, name: str, since: datetime) -> "SourceWalk":
        entry = entry_named(home.config, name)
        visit = visit_for(home.config, name, home.clock(), None, home)
        return cls(open_source(entry, replace(visit, stale_before=since, agenda=(since, visit.agenda[1]))))

    def batches(self) -> Iterator[Batch]:
        marks: dict[str, str] = {}
        more = True
        self.call(self.source.account)  # As in a wake: an adapter may learn from it which messages are the owner's.
        while more:
            batch = self.call(lambda: self.source.poll(self.checkpoint))
            marks |= batch.marks
            self.checkpoint = Checkpoint(batch.cursor, marks)
            more = batch.more
            yield batch

    def call(self, action: Callable[[], T]) -> T:
        """Call the source within its timeout. Raises PulseError."""
        visit = self.source.visit
        try:
            return call_with_timeout(visit.timeout + 1, action)
        except SourceError as error:
            raise PulseError(f"{visit.source_name} cannot be read: {error.cause}. {error.fix}") from None
        except TimeoutError:
            raise PulseError(f"{visit.source_name} did not answer in time. Try again.") from None


def scratch_canon(clock: Clock, home: Home | None) -> Canon:
    """Return a canon in memory, empty but for the owner's instructions and goals as their files have them now."""
    canon = Canon(Database(None, clock), ScratchVault())
    if home is None:
        return canon
    for path in (MIND, DIRECTION):
        file = home.config.vault / path
        if file.is_file():
            body = Document(file.read_text(encoding="utf-8", errors="replace")).body
            canon.commit([Change(path, 0, f"\n{body}")], author="pulse", why="copied")
    return canon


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
