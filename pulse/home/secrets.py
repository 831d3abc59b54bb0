"""Secrets live apart from the configuration, which only says where each one is."""

import os
import shlex
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

from adapters.errors import AdapterError
from adapters.process import run_child
from adapters.sources.items import digest
from pulse.config import Config
from pulse.errors import PulseError
from pulse.home.config_file import write_private
from pulse.language.phrasing import sentence

_COMMAND_SECONDS = 20
_SERVICE = "resident-pulse"


class SecretError(AdapterError, PulseError):
    """A secret cannot be read or stored."""

    def __init__(self, cause: str, fix: str, *, permanent: bool = True) -> None:
        super().__init__(cause, fix, permanent=permanent)

    def __str__(self) -> str:
        return f"{sentence(self.cause)} {self.fix}"


@dataclass(frozen=True, slots=True)
class Secret:
    """One password, key or token."""

    home: Path
    name: str
    login: str
    """The command that stores it."""
    place: str | None = None
    """`keyring`, `file:PATH`, `command:LINE` or `env:NAME`. None is a 0600 file in the home."""

    @classmethod
    def of_entry(cls, home: Path, noun: str, name: str, place: str | None) -> "Secret":
        return cls(home, f"{noun}-{name}", f"pulse {noun} login {name}", place)

    def read(self) -> str | None:
        """Return the secret, or None if it belongs in the home and none is stored. Raises SecretError."""
        kind, _, where = (self.place or "").partition(":")
        if kind == "command":
            return self._from_command(where)
        if kind == "env":
            if value := os.environ.get(where, "").strip():
                return value
            raise SecretError(f"{where} is not set", "A scheduler sets no variables, so keep the secret in a file.")
        if kind == "keyring":
            with self._keyring() as keyring:
                if kept := keyring.get_password(_SERVICE, f"{self.home}:{self.name}"):
                    return str(kept)
        return self._from_file(required=self.place is not None)

    def store(self, value: str) -> None:
        kind = (self.place or "").partition(":")[0]
        if kind in ("command", "env"):
            raise SecretError(f"its secret comes from `{self.place}`", "Change it there, or take `secret` off.")
        self._own_file.parent.mkdir(mode=0o700, exist_ok=True)
        if kind == "keyring":
            with self._keyring() as keyring:
                keyring.set_password(_SERVICE, f"{self.home}:{self.name}", value)
            write_private(self._stamp_file, "")
        else:
            write_private(self._file, value + "\n")

    def remove(self) -> None:
        """Delete what Pulse itself stored, and leave the owner's own file alone."""
        if self._stamp_file.exists():
            with suppress(SecretError), self._keyring() as keyring:
                keyring.delete_password(_SERVICE, f"{self.home}:{self.name}")
        self._own_file.unlink(missing_ok=True)
        self._stamp_file.unlink(missing_ok=True)

    @property
    def awaits_login(self) -> bool:
        is_external = (self.place or "").startswith(("command:", "env:"))
        return not (is_external or self._file.exists() or self._stamp_file.exists())

    def version(self) -> str:
        """Return a digest that changes when the secret is stored again, and reveals nothing of it."""
        stats = [file.stat() for file in (self._file, self._stamp_file) if file.exists()]
        return digest(self.place, [(stat.st_ctime_ns, stat.st_ino) for stat in stats])

    @property
    def _own_file(self) -> Path:
        return self.home / "secrets" / self.name

    @property
    def _stamp_file(self) -> Path:
        """An empty file that shows when the secret was put in the keyring."""
        return self.home / "secrets" / f".{self.name}.stored"

    @property
    def _file(self) -> Path:
        kind, _, where = (self.place or "").partition(":")
        return self.home / Path(where).expanduser() if kind == "file" else self._own_file

    def _from_file(self, *, required: bool) -> str | None:
        file = self._file
        try:
            if file.stat().st_mode & 0o077:
                raise SecretError(f"other users can read {file}", "Run `chmod 600` on it.")
            return file.read_text(encoding="utf-8-sig").strip("\r\n") or None
        except FileNotFoundError:
            if required:
                raise SecretError(f"no secret is stored at {self.place}", f"Run `{self.login}`.") from None
            return None
        except (OSError, UnicodeDecodeError):
            raise SecretError(f"{file} cannot be read as UTF-8 text", f"Run `{self.login}`.") from None

    def _from_command(self, line: str) -> str:
        """Return the first line that a command prints, as `pass` has it. The rest is never shown: it may be secret."""
        command = "the command that gives its secret"
        fix = "Check that it runs without a terminal, and give its full path."
        try:
            words = [os.path.expanduser(word) for word in shlex.split(line)]  # noqa: PTH111
            done = run_child(words, _COMMAND_SECONDS, keep_terminal=True)  # `pass` and `op` ask there to be unlocked.
            done.stdout.encode()  # Refuses output that is not UTF-8.
        except TimeoutError:
            raise SecretError(f"{command} did not answer", fix, permanent=False) from None
        except (OSError, ValueError):
            raise SecretError(f"{command} could not be run", fix, permanent=False) from None
        if done.returncode:
            raise SecretError(f"{command} exited with {done.returncode}", fix, permanent=False)
        if not (value := done.stdout.partition("\n")[0]):
            raise SecretError(f"{command} printed nothing", fix)
        return value

    @contextmanager
    def _keyring(self) -> Iterator[ModuleType]:
        """Yield the keyring module, and raise whatever goes wrong with it as SecretError."""
        try:
            import keyring

            yield keyring
        except ImportError:
            fix = "Install Pulse with its `keyring` extra."
            raise SecretError("the keyring extra is not installed", fix) from None
        except Exception as error:  # Each back end has errors of its own.
            fix = f"Cron cannot open it. Use launchd or systemd, or take `secret` off and run `{self.login}`."
            raise SecretError(f"the keyring cannot be opened ({type(error).__name__})", fix, permanent=False) from None


def secret_files(home: Path, config: Config) -> list[Path]:
    """Return the files of their own in which the owner keeps secrets."""
    places = config.secret_places().values()
    return [Secret(home, "", "", place)._file for place in places if place.startswith("file:")]
