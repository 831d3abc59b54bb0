"""The home: the folder that belongs to this host, as the vault belongs to the owner."""

import hashlib
import hmac
import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from datetime import date, datetime
from functools import cached_property
from pathlib import Path

from canon.database import Database
from canon.markdown.headings import using_headings
from canon.store import Canon
from canon.vault import Vault
from pulse.clock import Clock, system_clock
from pulse.config import Config
from pulse.home import config_file
from pulse.home.config_file import file_lock, write_private
from pulse.language.phrasing import moment_name

KeyedHash = Callable[[str], str]
_PAUSE_FILE = "paused"


class Home:
    def __init__(self, path: Path, clock: Clock | None = None) -> None:
        self.path = path
        self.config_path = path / "config.toml"
        self.database_path = path / "pulse.db"
        self.registration_path = path / "resident.json"
        self._given_clock = clock

    @classmethod
    def locate(cls) -> "Home":
        """Return the home that PULSE_HOME names, or else the default one."""
        chosen = os.environ.get("PULSE_HOME")
        return cls(Path(chosen).expanduser().absolute()) if chosen else cls.default()

    @classmethod
    def default(cls) -> "Home":
        from platformdirs import user_data_path

        return cls(user_data_path("pulse"))

    @classmethod
    def initialized(cls) -> "Home":
        """Locate the home, and raise UsageError unless `pulse init` has been run."""
        home = cls.locate()
        config_file.load(home.config_path)
        return home

    def reloaded(self) -> "Home":
        """Return the same home, with its configuration read again."""
        return Home(self.path, self._given_clock)

    @cached_property
    def config(self) -> Config:
        return config_file.load(self.config_path)

    @cached_property
    def clock(self) -> Clock:
        return self._given_clock or system_clock(self.config.zone)

    def local_now(self) -> datetime:
        return self.clock().astimezone(self.config.zone)

    def today(self) -> date:
        return self.local_now().date()

    @contextmanager
    def open(self, clock: Clock | None = None) -> Iterator[Canon]:
        """Open canon as the database has it. Call `sync` to take in the vault."""
        vault = Vault(self.config.vault)
        headings = using_headings(self.config.notes.headings)
        with headings, closing(Database(self.database_path, clock or self.clock)) as database:
            yield Canon(database, vault)

    def wake_lock(self) -> AbstractContextManager[bool]:
        return self.lock("wake")

    def lock(self, name: str, seconds: float = 0) -> AbstractContextManager[bool]:
        return file_lock(self.path / f"{name}.lock", seconds)

    def keyed_hash(self, text: str) -> str:
        """Return a hash by which to know an address or account again. It means nothing without this home's key."""
        return hmac.new(self._key, text.encode(errors="backslashreplace"), hashlib.sha256).hexdigest()[:16]

    @cached_property
    def _key(self) -> bytes:
        path = self.path / "hash.key"
        if not path.exists():
            write_private(path, os.urandom(32).hex())
        return path.read_bytes()


def pause(home: Home, until: datetime | None) -> None:
    write_private(home.path / _PAUSE_FILE, until.isoformat() if until else "")


def resume(home: Home) -> None:
    (home.path / _PAUSE_FILE).unlink(missing_ok=True)


def why_paused(home: Home) -> str | None:
    """Return a sentence that says how long Pulse is paused, or None if it is running."""
    try:
        until = datetime.fromisoformat((home.path / _PAUSE_FILE).read_text(encoding="utf-8").strip()).astimezone()
    except FileNotFoundError:
        return None
    except ValueError:  # A pause without an end is an empty file.
        return "Pulse is paused until you run `pulse resume`."
    now = home.clock()
    return f"Pulse is paused until {moment_name(until, now, home.config.zone)}." if now < until else None
