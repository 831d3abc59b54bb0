"""What a scheduler must run, and the contract of a scheduler."""

import os
import subprocess
import sys
from dataclasses import dataclass
from datetime import time
from pathlib import Path
from typing import Literal, Protocol

from adapters.sources.items import digest
from pulse.errors import PulseError
from pulse.home import Home

Work = Literal["wake", "tend"]
TENDING_TIME = time(13, 10)
"""Between two wakes, and at an hour when a laptop is on, since cron makes up nothing."""

_MAX_PATH_CHARS = 400
"""Cron refuses a line of over 1,000 characters."""
_CARRIED = ("SSL_CERT_FILE", "WACLI_STORE_DIR", "XDG_STATE_HOME")
"""Without these, a source that works in a terminal could fail on schedule. A proxy's address may hold a password."""
_SYSTEM_PATH = ["/usr/bin", "/bin"]


@dataclass(frozen=True, slots=True)
class ScheduledJob:
    name: str
    """One for each home and work, so that installing twice replaces, and two homes do not collide."""
    command: list[str]
    environment: dict[str, str]
    home: Home
    work: Work

    @property
    def daily_at(self) -> time | None:
        """None for every 30 minutes."""
        return TENDING_TIME if self.work == "tend" else None

    @property
    def purpose(self) -> str:
        return (
            f"tends the vault every day at {self.daily_at:%H:%M}" if self.daily_at else "wakes Pulse every 30 minutes"
        )

    @classmethod
    def waking(cls, home: Home) -> "ScheduledJob":
        return cls.of(home, "wake")

    @classmethod
    def of(cls, home: Home, work: Work) -> "ScheduledJob":
        script = Path(sys.executable).with_name("pulse")
        program = [str(script)] if script.is_file() else [sys.executable, "-P", "-m", "pulse"]
        if not f"{home.path}{program[0]}".isprintable():
            raise PulseError("A path of Pulse's has a line break in it, which no scheduler takes. Move it.")
        environment = {"PULSE_HOME": str(home.path), "PATH": _search_path()}
        environment |= {name: value for name in _CARRIED if (value := os.environ.get(name)) and value.isprintable()}
        suffix, words = ("-tend", ["tend", "--quiet"]) if work == "tend" else ("", ["wake"])
        name = f"resident-pulse-{digest(home.path.resolve())[:8]}{suffix}"
        return cls(name, [*program, *words], environment, home, work)


class Scheduler(Protocol):
    name: str
    remark: str
    """What the owner should know of it."""

    def is_available(self) -> bool: ...

    def render(self, job: ScheduledJob) -> str:
        """What `install` would write."""
        ...

    def installed(self, job: ScheduledJob) -> str | None:
        """What is there now."""

    def install(self, job: ScheduledJob) -> None: ...

    def remove(self, job: ScheduledJob) -> None: ...


def run(*command: str, text: str = "", check: bool = True) -> subprocess.CompletedProcess[str]:
    try:
        done = subprocess.run(
            command,
            input=text,
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            timeout=30,
            env={**os.environ, "LC_ALL": "C"},
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        done = subprocess.CompletedProcess(command, 127, "", str(error))
    if check and done.returncode:
        raise PulseError(f"`{' '.join(command)}` failed: {done.stderr.strip()} Mend that, or try another --scheduler.")
    return done


def _search_path() -> str:
    """The owner's own, so that wacli, `pass` or `claude` are found as they are in a terminal."""
    folders = [one for one in os.get_exec_path() if one.startswith("/") and one.isprintable() and Path(one).is_dir()]
    own = [one for one in dict.fromkeys(folders) if one not in _SYSTEM_PATH]
    while len(":".join(own)) > _MAX_PATH_CHARS:
        own.pop()
    return ":".join([*own, *_SYSTEM_PATH])
