"""One line for each job in the owner's crontab. Every other line stays as it is."""

import re
import shlex
import shutil
from pathlib import Path

from pulse.errors import PulseError
from pulse.home import Home
from pulse.schedule.job import ScheduledJob, run

_RUNS_PULSE = re.compile(r"^\s*[^#\s].*\bpulse['\"]? +(wake|tend)\b")
_HOME_VARIABLE = re.compile(r"""\bPULSE_HOME\s*=\s*((?:'[^']*'|"[^"]*"|[^\s'"])+)""")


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
