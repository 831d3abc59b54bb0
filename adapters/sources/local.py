"""The failures of reading a store on this machine, and what macOS lets Pulse read."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from adapters.sources.contract import Outcome, SourceError

OPENS = "opens"
REFUSED = PermissionError.__name__

_CONSENT_SECONDS = 20
# Opening these takes Full Disk Access, and macOS refuses without asking.
_BEHIND_FULL_ACCESS = ("Library/Application Support/com.apple.TCC/TCC.db", "Library/Messages/chat.db")


class UnreadableItemError(Exception):
    """One line, row or mail is to be set aside. The argument is the cause, and repeats nothing of the item."""


@contextmanager
def reading(path: Path, what: str) -> Iterator[None]:
    """Raise the system's errors as SourceError. `what` names the store, as in "calendar"."""
    try:
        yield
    except (FileNotFoundError, NotADirectoryError):
        fix = "Put it back, or correct the source's path."
        raise SourceError(Outcome.TOOL_ABSENT, f"there is no {what} at {path}", fix) from None
    except PermissionError:
        fix = "Give your user read access. On macOS, Pulse may need Full Disk Access."
        raise SourceError(Outcome.TOOL_ABSENT, f"Pulse is not allowed to read {path}", fix) from None
    except OSError as error:
        cause = f"{path} could not be read ({error.strerror})"
        raise SourceError(Outcome.PROVIDER_FAILED, cause, "Check the disk that holds it.") from None


def full_access_fix() -> str:
    """Say how to grant Full Disk Access. A grant belongs to the real binary, which an upgrade of Python moves."""
    return (
        f"On macOS, add {Path(sys.executable).resolve()} and the program that starts Pulse (your terminal, or cron)"
        " under System Settings > Privacy & Security > Full Disk Access."
    )


def openable(path: Path) -> str:
    """Try to open a file, since on macOS its mode does not tell. Return OPENS, REFUSED or another error's name."""
    try:
        os.close(os.open(path, os.O_RDONLY | os.O_NONBLOCK))
    except OSError as error:
        return type(error).__name__
    return OPENS


def in_app_container(path: Path) -> bool:
    return sys.platform == "darwin" and "Group Containers" in path.parts


def would_ask(path: Path) -> bool:
    """Whether touching a path raises the dialog about data from other apps."""
    if not in_app_container(path):
        return False
    answers = {openable(Path.home() / file) for file in _BEHIND_FULL_ACCESS}
    return REFUSED in answers and OPENS not in answers


class Consent:
    """Permission to read another app's file. Where macOS is known to ask on every run, the file is left alone.

    Else it is opened once, in a thread that may hang on a dialog, holds no lock and does not keep the process alive.
    SQLite must not be the one to wait: it opens some files under a mutex that Pulse's own database needs too.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._asked = False
        self._answered = threading.Event()

    def wait(self, timeout: float) -> None:
        if not self._asked:
            if would_ask(self._path):
                cause = f"Pulse needs Full Disk Access to read {self._path}"
                raise SourceError(Outcome.TOOL_ABSENT, cause, full_access_fix())
            self._asked = True
            threading.Thread(target=self._open, daemon=True).start()
        if not self._answered.wait(min(timeout, _CONSENT_SECONDS)):
            cause = f"{self._path} did not open, as happens while macOS waits for your consent"
            raise SourceError(Outcome.TOOL_ABSENT, cause, full_access_fix())

    def _open(self) -> None:
        try:
            os.close(os.open(self._path, os.O_RDONLY))
        except OSError:
            pass  # The read that follows meets the same refusal, and words it.
        finally:
            self._answered.set()
