"""Has the system wake Pulse every 30 minutes, and perhaps tend the vault, each by exactly one scheduler."""

import contextlib

from pulse.errors import PulseError, UsageError
from pulse.home import Home
from pulse.schedule.cron import Cron
from pulse.schedule.job import ScheduledJob, Scheduler, Work
from pulse.schedule.launchd import Launchd
from pulse.schedule.systemd import Systemd

SCHEDULERS: dict[str, Scheduler] = {one.name: one for one in (Launchd(), Systemd(), Cron())}
"""Best first: the first two catch up after sleep, and can open the keyring."""
NOT_INSTALLED = "No schedule is installed. `pulse schedule install` adds one."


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
