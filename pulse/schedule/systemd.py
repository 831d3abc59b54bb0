"""A systemd user timer."""

import os
import shutil
from pathlib import Path

from pulse.schedule.job import ScheduledJob, run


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
