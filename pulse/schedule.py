"""Has the system wake Pulse every 30 minutes, and perhaps tend the vault, by one of launchd, systemd and cron."""

import contextlib
import os
import plistlib
import re
import shlex
import shutil
import sys
from dataclasses import dataclass
from datetime import time
from pathlib import Path
from typing import Literal, Protocol

from adapters.process import ChildResult, run_child
from adapters.sources.items import digest
from pulse.errors import PulseError, UsageError
from pulse.home import Home

Work = Literal["wake", "tend"]
TENDING_TIME = time(13, 10)
"""Between two wakes, and at an hour when a laptop is on, since cron makes up nothing."""
_MAX_PATH_CHARS = 400
"""Cron refuses a line of over 1,000 characters."""
_CARRIED = ("SSL_CERT_FILE", "WACLI_STORE_DIR", "XDG_STATE_HOME")
"""Without these, a source that works in a terminal could fail on schedule. A proxy's address may hold a password."""
_SYSTEM_PATH = ["/usr/bin", "/bin"]
_RUNS_PULSE = re.compile(r"^\s*[^#\s].*\bpulse['\"]? +(wake|tend)\b")
_HOME_VARIABLE = re.compile(r"""\bPULSE_HOME\s*=\s*((?:'[^']*'|"[^"]*"|[^\s'"])+)""")
NOT_INSTALLED = "No schedule is installed. `pulse schedule install` adds one."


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


def run(*command: str, text: str = "", check: bool = True) -> ChildResult:
    environment = {**os.environ, "LC_ALL": "C"}
    stdin = text.encode(errors="surrogateescape")
    try:
        done = run_child(command, 30, environment=environment, stdin=stdin, capture_stderr=True)
    except OSError as error:
        done = ChildResult(127, "", str(error))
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


class Cron:
    name = "cron"
    remark = "Cron skips the time that this machine sleeps; the first wake afterwards catches up."

    def is_available(self) -> bool:
        return shutil.which("crontab") is not None

    def render(self, job: ScheduledJob) -> str:
        variables = [f"{name}={shlex.quote(value)}" for name, value in job.environment.items()]
        line = " ".join([*variables, shlex.join(job.command)]).replace("%", r"\%")  # A bare % would end the line.
        when = f"{job.daily_at.minute} {job.daily_at.hour}" if job.daily_at else "*/30 *"
        return f"{when} * * * {line} # {job.name}"

    def installed(self, job: ScheduledJob) -> str | None:
        return "".join(self._split(job)[0]).strip() or None

    def install(self, job: ScheduledJob) -> None:
        run("crontab", "-", text="".join([*self._split(job)[1], self.render(job), "\n"]))

    def remove(self, job: ScheduledJob) -> None:
        run("crontab", "-", text="".join(self._split(job)[1]))

    def _split(self, job: ScheduledJob) -> tuple[list[str], list[str]]:
        """The lines that do this job for this home, also those written by hand, and all the others."""
        listing = run("crontab", "-l", check=False)
        # Taking any failure for an empty crontab would wipe the real one.
        if (
            listing.returncode
            and listing.stderr.strip()
            and not re.search("no crontab|no such file", listing.stderr, re.I)
        ):
            raise PulseError(f"Your crontab cannot be read, so it is left alone: {listing.stderr.strip()}")
        ours: list[str] = []
        others: list[str] = []
        home = Home.default().path
        for line in listing.stdout.removesuffix("\n").split("\n") if listing.stdout else ():
            runs = _RUNS_PULSE.match(line)
            if not runs and line.lstrip().startswith("PULSE_HOME"):
                home = _home_in(line) or home
            same_work = runs and runs[1] == job.work
            mine = same_work and (
                line.endswith(job.name) or (_home_in(line) or home).resolve() == job.home.path.resolve()
            )
            (ours if mine else others).append(line + "\n")
        return ours, others


def _home_in(line: str) -> Path | None:
    found = _HOME_VARIABLE.search(line)
    return Path(re.sub(r"^\$\{?HOME\}?", "~", re.sub("['\"]", "", found[1]))).expanduser() if found else None


class Launchd:
    name = "launchd"
    remark = "To read Messages or WhatsApp's own database, Pulse's Python needs Full Disk Access."

    def is_available(self) -> bool:
        return shutil.which("launchctl") is not None

    def render(self, job: ScheduledJob) -> str:
        at = job.daily_at
        times = [{"Hour": at.hour, "Minute": at.minute}] if at else [{"Minute": 0}, {"Minute": 30}]
        agent = {
            "Label": job.name,
            "ProgramArguments": job.command,
            "EnvironmentVariables": job.environment,
            # Unlike StartInterval, a calendar time that was slept through fires on waking.
            "StartCalendarInterval": times,
            "RunAtLoad": not at,
            "StandardErrorPath": str(job.home.path / "launchd.log"),
        }
        return plistlib.dumps(agent).decode()

    def installed(self, job: ScheduledJob) -> str | None:
        return _agent(job).read_text(encoding="utf-8") if _agent(job).exists() else None

    def install(self, job: ScheduledJob) -> None:
        self.remove(job)
        _agent(job).parent.mkdir(parents=True, exist_ok=True)
        _agent(job).write_text(self.render(job), encoding="utf-8")
        run("launchctl", "bootstrap", f"gui/{os.getuid()}", str(_agent(job)))

    def remove(self, job: ScheduledJob) -> None:
        run("launchctl", "bootout", f"gui/{os.getuid()}/{job.name}", check=False)
        _agent(job).unlink(missing_ok=True)


def _agent(job: ScheduledJob) -> Path:
    return Path.home() / "Library" / "LaunchAgents" / f"{job.name}.plist"


class Systemd:
    name = "systemd"
    remark = "It runs while you are logged in; `loginctl enable-linger` keeps it running when you are not."

    def is_available(self) -> bool:
        return (
            bool(shutil.which("systemctl"))
            and not run("systemctl", "--user", "show-environment", check=False).returncode
        )

    def render(self, job: ScheduledJob) -> str:
        return "\n".join(f"# {path}\n{text}" for path, text in _units(job).items())

    def installed(self, job: ScheduledJob) -> str | None:
        return (
            "\n".join(f"# {path}\n{path.read_text(encoding='utf-8')}" for path in _units(job) if path.exists()) or None
        )

    def install(self, job: ScheduledJob) -> None:
        for path, text in _units(job).items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
        run("systemctl", "--user", "daemon-reload")
        run("systemctl", "--user", "enable", "--now", f"{job.name}.timer")

    def remove(self, job: ScheduledJob) -> None:
        run("systemctl", "--user", "disable", "--now", f"{job.name}.timer", check=False)
        for path in _units(job):
            path.unlink(missing_ok=True)
        run("systemctl", "--user", "daemon-reload", check=False)


def _units(job: ScheduledJob) -> dict[Path, str]:
    folder = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "systemd" / "user"
    program, *arguments = map(_quoted, job.command)
    service = [
        "[Unit]",
        f"Description=pulse {job.work}",
        "",
        "[Service]",
        "Type=oneshot",
        "KillMode=process",  # Else a hand would end with the wake that started it.
        *(f"Environment={_quoted(f'{name}={value}')}" for name, value in job.environment.items()),
        f"ExecStart={' '.join([program, *arguments])}",
    ]
    timer = [
        "[Unit]",
        f"Description=The timer that {job.purpose}",
        "",
        "[Timer]",
        f"OnCalendar={job.daily_at:%H:%M}" if job.daily_at else "OnCalendar=*:0/30",
        "Persistent=true",  # A wake that was missed, asleep or switched off, runs at once.
        "",
        "[Install]",
        "WantedBy=timers.target",
    ]
    return {
        folder / f"{job.name}.{kind}": "\n".join([*lines, ""])
        for kind, lines in (("service", service), ("timer", timer))
    }


def _quoted(word: str) -> str:
    return '"' + word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'


SCHEDULERS: dict[str, Scheduler] = {one.name: one for one in (Launchd(), Systemd(), Cron())}
"""Best first: the first two catch up after sleep, and can open the keyring."""


def choose(name: str | None) -> Scheduler:
    if name is not None and name not in SCHEDULERS:
        raise UsageError(f"{name!r} is not a scheduler. They are {', '.join(SCHEDULERS)}.")
    found = SCHEDULERS[name] if name else next((one for one in SCHEDULERS.values() if one.is_available()), None)
    if found is None:
        raise PulseError(
            "This machine has no launchd, systemd user session or crontab. Install cron, or have something else "
            "run the line that `pulse schedule install --scheduler cron --dry-run` prints."
        )
    return found


def installed(home: Home, work: Work = "wake") -> dict[str, str]:
    """What each scheduler has for this home."""
    job, found = ScheduledJob.of(home, work), {}
    for name, scheduler in SCHEDULERS.items():
        with contextlib.suppress(PulseError):
            if text := scheduler.installed(job):
                found[name] = text
    return found


def install(home: Home, scheduler: Scheduler, work: Work = "wake") -> None:
    job, before = ScheduledJob.of(home, work), installed(home, work)
    try:
        scheduler.install(job)
    except PulseError:
        if scheduler.name not in before and scheduler.name in installed(home, work):
            scheduler.remove(job)  # Files that nothing runs would pass for a schedule.
        raise
    for name in before.keys() - {scheduler.name}:
        SCHEDULERS[name].remove(job)


def remove(home: Home, work: Work = "wake") -> list[str]:
    names = list(installed(home, work))
    for name in names:
        SCHEDULERS[name].remove(ScheduledJob.of(home, work))
    return names


def secrets_out_of_reach(home: Home, scheduler: Scheduler) -> list[str]:
    """No scheduler has the shell's variables, and cron has no session in which a keyring is unlocked."""
    config = home.config
    places = {name: entry.secret for name, entry in config.sources.items()}
    places |= {f"the channel {name}": entry.secret for name, entry in config.channels.items()}
    places["the model"] = config.judge.secret
    closed = ("env:", "keyring") if scheduler.name == Cron.name else ("env:",)
    return [name for name, place in places.items() if place and place.startswith(closed)]
