"""The home: the folder that belongs to this host, as the vault belongs to the owner."""

import fcntl
import hashlib
import hmac
import os
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from datetime import date, datetime
from functools import cached_property
from pathlib import Path
from typing import IO

from canon.database import Database
from canon.store import Canon
from canon.vault import Vault
from pulse.clock import Clock, system_clock
from pulse.config import Config
from pulse.home import config_file
from pulse.home.config_file import write_private
from pulse.language.phrasing import moment_name

KeyedHash = Callable[[str], str]
_FILE = "paused"


class Home:
    def __init__(self, path: Path, clock: Clock | None = None) -> None:
        self.path = path
        self.config_path = path / "config.toml"
        self.database_path = path / "pulse.db"
        self.registration_path = path / "resident.json"
        self.given_clock = clock

    @classmethod
    def locate(cls) -> "Home":
        chosen = os.environ.get("PULSE_HOME")
        return cls(Path(chosen).expanduser().absolute()) if chosen else cls.default()

    @classmethod
    def default(cls) -> "Home":
        from platformdirs import user_data_path

        return cls(user_data_path("pulse"))

    @classmethod
    def initialized(cls) -> "Home":
        """Raises UsageError unless `pulse init` has been run."""
        home = cls.locate()
        config_file.load(home.config_path)
        return home

    def reloaded(self) -> "Home":
        """The same home, after its configuration has changed."""
        return Home(self.path, self.given_clock)

    @cached_property
    def config(self) -> Config:
        return config_file.load(self.config_path)

    @cached_property
    def clock(self) -> Clock:
        return self.given_clock or system_clock(self.config.zone)

    def local_now(self) -> datetime:
        return self.clock().astimezone(self.config.zone)

    def today(self) -> date:
        return self.local_now().date()

    @contextmanager
    def open(self, clock: Clock | None = None) -> Iterator[Canon]:
        """Canon as the database has it. Call `sync` to take in the vault."""
        vault = Vault(self.config.vault)
        with closing(Database(self.database_path, clock or self.clock)) as database:
            yield Canon(database, vault)

    def wake_lock(self) -> AbstractContextManager[bool]:
        return self.lock("wake")

    @contextmanager
    def lock(self, name: str, seconds: float = 0) -> Iterator[bool]:
        """Whether this process got the lock in time. The system lets go of it when its holder dies."""
        deadline = time.monotonic() + seconds
        with (self.path / f"{name}.lock").open("a") as file:
            while not (ours := _take(file)) and time.monotonic() < deadline:
                time.sleep(0.05)
            yield ours

    def keyed_hash(self, text: str) -> str:
        """Recognizes an address or account again, and means nothing without this home's key."""
        return hmac.new(self._key, text.encode(errors="backslashreplace"), hashlib.sha256).hexdigest()[:16]

    @cached_property
    def _key(self) -> bytes:
        path = self.path / "hash.key"
        if not path.exists():
            write_private(path, os.urandom(32).hex())
        return path.read_bytes()


def _take(file: IO[str]) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def pause(home: Home, until: datetime | None) -> None:
    write_private(home.path / _FILE, until.isoformat() if until else "")


def resume(home: Home) -> None:
    (home.path / _FILE).unlink(missing_ok=True)


def paused(home: Home) -> str | None:
    """A sentence that says so, or None if Pulse is running."""
    try:
        until = datetime.fromisoformat((home.path / _FILE).read_text(encoding="utf-8").strip()).astimezone()
    except FileNotFoundError:
        return None
    except ValueError:
        return "Pulse is paused until you run `pulse resume`."
    now = home.clock()
    return f"Pulse is paused until {moment_name(until, now, home.config.zone)}." if now < until else None
