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
from time import sleep
from typing import Literal, Protocol

from adapters.process import ChildResult, run_child
from adapters.sources.items import digest
from pulse.errors import PulseError, UsageError
from pulse.home import Home

Work = Literal["wake", "tend"]
NOT_INSTALLED = "No schedule is installed. `pulse schedule install` adds one."
_TENDING_TIME = time(13, 10)
"""Between two wakes, and at an hour when a laptop is on, since cron makes up nothing."""
_MAX_PATH_CHARS = 400
"""Cron refuses a line of over 1,000 characters."""
_COPIED_VARIABLES = ("SSL_CERT_FILE", "WACLI_STORE_DIR", "XDG_STATE_HOME")
"""Without these, a source that works in a terminal could fail on schedule. A proxy's address may hold a password."""
_PAUSE_SECONDS = 0.5
_UNLOAD_PAUSES = 60
"""launchd gives a running job 20 seconds to end before it kills it."""
_BOOTSTRAP_ATTEMPTS = 6
_SYSTEM_PATH = ["/usr/bin", "/bin"]
_RUNS_PULSE = re.compile(r"^\s*[^#\s].*\bpulse['\"]? +(wake|tend)\b")
_HOME_VARIABLE = re.compile(r"""\bPULSE_HOME\s*=\s*((?:'[^']*'|"[^"]*"|[^\s'"])+)""")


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
        """Its time of day, or None if it runs every 30 minutes."""
        return _TENDING_TIME if self.work == "tend" else None

    @property
    def purpose(self) -> str:
        if self.daily_at:
            return f"tends the vault every day at {self.daily_at:%H:%M}"
        return "wakes Pulse every 30 minutes"

    @classmethod
    def of(cls, home: Home, work: Work) -> "ScheduledJob":
        script = Path(sys.executable).with_name("pulse")
        program = [str(script)] if script.is_file() else [sys.executable, "-P", "-m", "pulse"]
        if not f"{home.path}{program[0]}".isprintable():
            raise PulseError("A path of Pulse's has a line break in it, which no scheduler takes. Move it.")
        environment = {"PULSE_HOME": str(home.path), "PATH": _search_path()}
        copied = {variable: os.environ.get(variable, "") for variable in _COPIED_VARIABLES}
        environment |= {variable: value for variable, value in copied.items() if value and value.isprintable()}
        name = f"resident-pulse-{digest(home.path.resolve())[:8]}"
        if work == "tend":
            return cls(f"{name}-tend", [*program, "tend", "--quiet"], environment, home, work)
        return cls(name, [*program, "wake"], environment, home, work)


class Scheduler(Protocol):
    name: str
    remark: str
    """What the owner should know of it."""

    def is_available(self) -> bool: ...

    def render(self, job: ScheduledJob) -> str:
        """Return what `install` would write."""

    def written(self, job: ScheduledJob) -> str | None:
        """Return the job's definition as it is written now, if it is."""

    def runs(self, job: ScheduledJob) -> bool:
        """Ask the scheduler itself whether it has the job switched on. A file is no proof of that."""

    def install(self, job: ScheduledJob) -> None: ...

    def remove(self, job: ScheduledJob) -> None: ...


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

    def written(self, job: ScheduledJob) -> str | None:
        return "".join(self._split(job)[0]).strip() or None

    def runs(self, job: ScheduledJob) -> bool:
        return self.written(job) is not None  # It comes from `crontab -l`, and cron has no switch.

    def install(self, job: ScheduledJob) -> None:
        _run("crontab", "-", text="".join([*self._split(job)[1], self.render(job), "\n"]))

    def remove(self, job: ScheduledJob) -> None:
        _run("crontab", "-", text="".join(self._split(job)[1]))

    def _split(self, job: ScheduledJob) -> tuple[list[str], list[str]]:
        """Return the lines that do this job for this home, also those written by hand, and all the others."""
        listing = _run("crontab", "-l", check=False)
        error = listing.stderr.strip()
        # Taking any failure for an empty crontab would wipe the real one.
        if listing.returncode and error and not re.search("no crontab|no such file", error, re.I):
            raise PulseError(f"Your crontab cannot be read, so it is left alone: {error}")
        lines = listing.stdout.removesuffix("\n").split("\n") if listing.stdout else []
        ours, others = [], []
        home = Home.default().path
        for line in lines:
            runs_pulse = _RUNS_PULSE.match(line)
            if not runs_pulse and line.lstrip().startswith("PULSE_HOME"):
                home = _home_in(line) or home
            same_work = runs_pulse is not None and runs_pulse[1] == job.work
            if same_work and (line.endswith(job.name) or (_home_in(line) or home).resolve() == job.home.path.resolve()):
                ours.append(line + "\n")
            else:
                others.append(line + "\n")
        return ours, others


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

    def runs(self, job: ScheduledJob) -> bool:
        return _succeeds("launchctl", "print", _service(job))

    def written(self, job: ScheduledJob) -> str | None:
        return _agent_path(job).read_text(encoding="utf-8") if _agent_path(job).exists() else None

    def install(self, job: ScheduledJob) -> None:
        _agent_path(job).parent.mkdir(parents=True, exist_ok=True)
        _agent_path(job).write_text(self.render(job), encoding="utf-8")
        _run("launchctl", "enable", _service(job), check=False)  # A label that was disabled cannot be loaded.
        self._unload(job)
        bootstrap = "launchctl", "bootstrap", f"gui/{os.getuid()}", str(_agent_path(job))
        for _ in range(_BOOTSTRAP_ATTEMPTS - 1):  # The label can stay taken a little longer than it is shown.
            if _succeeds(*bootstrap):
                return
            sleep(_PAUSE_SECONDS)
        _run(*bootstrap)

    def remove(self, job: ScheduledJob) -> None:
        self._unload(job)
        _agent_path(job).unlink(missing_ok=True)

    def _unload(self, job: ScheduledJob) -> None:
        """Take the job out, and wait until it is gone: `bootout` returns while a running wake is still ending."""
        _run("launchctl", "bootout", _service(job), check=False)
        for _ in range(_UNLOAD_PAUSES):
            if not self.runs(job):
                return
            sleep(_PAUSE_SECONDS)


class Systemd:
    name = "systemd"
    remark = "It runs while you are logged in; `loginctl enable-linger` keeps it running when you are not."

    def is_available(self) -> bool:
        if shutil.which("systemctl") is None:
            return False
        return _succeeds("systemctl", "--user", "show-environment")

    def render(self, job: ScheduledJob) -> str:
        return "\n".join(f"# {path}\n{text}" for path, text in _units(job).items())

    def runs(self, job: ScheduledJob) -> bool:
        # One that is active and not enabled ends with this session.
        return all(_succeeds("systemctl", "--user", ask, f"{job.name}.timer") for ask in ("is-active", "is-enabled"))

    def written(self, job: ScheduledJob) -> str | None:
        paths = [path for path in _units(job) if path.exists()]
        return "\n".join(f"# {path}\n{path.read_text(encoding='utf-8')}" for path in paths) or None

    def install(self, job: ScheduledJob) -> None:
        for path, text in _units(job).items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
        _run("systemctl", "--user", "daemon-reload")
        _run("systemctl", "--user", "enable", "--now", f"{job.name}.timer")

    def remove(self, job: ScheduledJob) -> None:
        _run("systemctl", "--user", "disable", "--now", f"{job.name}.timer", check=False)
        for path in _units(job):
            path.unlink(missing_ok=True)
        _run("systemctl", "--user", "daemon-reload", check=False)


SCHEDULERS: dict[str, Scheduler] = {scheduler.name: scheduler for scheduler in (Launchd(), Systemd(), Cron())}
"""Best first: the first two catch up after sleep, and can open the keyring."""


def choose(name: str | None) -> Scheduler:
    """Return the scheduler with a name, or without one the best that this machine has."""
    if name is not None:
        if name not in SCHEDULERS:
            raise UsageError(f"{name!r} is not a scheduler. They are {', '.join(SCHEDULERS)}.")
        return SCHEDULERS[name]
    for scheduler in SCHEDULERS.values():
        if scheduler.is_available():
            return scheduler
    raise PulseError(
        "This machine has no launchd, systemd user session or crontab. Install cron, or have something else "
        "run the line that `pulse schedule install --scheduler cron --dry-run` prints."
    )


def installed(home: Home, work: Work = "wake") -> dict[str, str]:
    """Return the definition of this home's job in each scheduler that says that it runs it."""
    job = ScheduledJob.of(home, work)
    return {name: text for name, text in written(home, work).items() if SCHEDULERS[name].runs(job)}


def written(home: Home, work: Work = "wake") -> dict[str, str]:
    """Return the definition that each scheduler has of this home's job, whether or not it is switched on."""
    job = ScheduledJob.of(home, work)
    found = {}
    for name, scheduler in SCHEDULERS.items():
        with contextlib.suppress(PulseError):
            if text := scheduler.written(job):
                found[name] = text
    return found


def install(home: Home, scheduler: Scheduler, work: Work = "wake") -> None:
    """Install the job with one scheduler, and take it out of any other."""
    job = ScheduledJob.of(home, work)
    before = written(home, work)
    try:
        scheduler.install(job)
        if not scheduler.runs(job):
            raise PulseError(f"{scheduler.name} took the job, and then did not list it. Try another --scheduler.")
    except PulseError:
        if scheduler.name not in before and scheduler.name in written(home, work):
            scheduler.remove(job)
        raise
    for name in before.keys() - {scheduler.name}:
        SCHEDULERS[name].remove(job)


def remove(home: Home, work: Work = "wake") -> list[str]:
    """Remove the job, and return the names of the schedulers that had it."""
    names = list(written(home, work))
    for name in names:
        SCHEDULERS[name].remove(ScheduledJob.of(home, work))
    return names


def secrets_out_of_reach(home: Home, scheduler: Scheduler) -> list[str]:
    """Name whatever has a secret that a scheduled wake could not read."""
    # No scheduler has the shell's variables, and cron has no session in which a keyring is unlocked.
    unreadable = ("env:", "keyring") if scheduler.name == Cron.name else ("env:",)
    return [name for name, place in home.config.secret_places().items() if place.startswith(unreadable)]


def _run(*command: str, text: str = "", check: bool = True) -> ChildResult:
    environment = {**os.environ, "LC_ALL": "C"}
    stdin = text.encode(errors="surrogateescape")
    try:
        done = run_child(command, 30, environment=environment, stdin=stdin, capture_stderr=True)
    except OSError as error:
        done = ChildResult(127, "", str(error))
    if check and done.returncode:
        raise PulseError(f"`{' '.join(command)}` failed: {done.stderr.strip()} Mend that, or try another --scheduler.")
    return done


def _succeeds(*command: str) -> bool:
    return _run(*command, check=False).returncode == 0


def _search_path() -> str:
    """Return the owner's own PATH, so that wacli, `pass` or `claude` are found as they are in a terminal."""
    folders = [folder for folder in dict.fromkeys(os.get_exec_path()) if folder not in _SYSTEM_PATH]
    own = [folder for folder in folders if folder.startswith("/") and folder.isprintable() and Path(folder).is_dir()]
    while len(":".join(own)) > _MAX_PATH_CHARS:
        own.pop()
    return ":".join([*own, *_SYSTEM_PATH])


def _home_in(line: str) -> Path | None:
    found = _HOME_VARIABLE.search(line)
    return Path(re.sub(r"^\$\{?HOME\}?", "~", re.sub("['\"]", "", found[1]))).expanduser() if found else None


def _service(job: ScheduledJob) -> str:
    return f"gui/{os.getuid()}/{job.name}"


def _agent_path(job: ScheduledJob) -> Path:
    return Path.home() / "Library" / "LaunchAgents" / f"{job.name}.plist"


def _units(job: ScheduledJob) -> dict[Path, str]:
    """Return the path and text of a job's systemd service and timer."""
    folder = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "systemd" / "user"
    variables = [f"Environment={_quoted(f'{name}={value}')}" for name, value in job.environment.items()]
    service = [
        f"[Unit]\nDescription=pulse {job.work}\n",
        "[Service]\nType=oneshot",
        "KillMode=process",  # Else a hand would end with the wake that started it.
        *variables,
        f"ExecStart={' '.join(map(_quoted, job.command))}\n",
    ]
    timer = [
        f"[Unit]\nDescription=The timer that {job.purpose}\n",
        "[Timer]",
        f"OnCalendar={job.daily_at:%H:%M}" if job.daily_at else "OnCalendar=*:0/30",
        "Persistent=true\n",  # A wake that was missed, asleep or switched off, runs at once.
        "[Install]\nWantedBy=timers.target\n",
    ]
    return {folder / f"{job.name}.service": "\n".join(service), folder / f"{job.name}.timer": "\n".join(timer)}


def _quoted(word: str) -> str:
    return '"' + word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'
