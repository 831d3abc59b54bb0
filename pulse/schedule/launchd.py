"""A launchd agent, on macOS."""

import os
import plistlib
import shutil
from pathlib import Path

from pulse.schedule.job import ScheduledJob, run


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
