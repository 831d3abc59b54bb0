"""`pulse schedule`, `pause` and `resume`."""

from typing import Annotated, get_args

import typer

from canon import wakes
from pulse import schedule
from pulse.cli.shared import AsJson, opened, print_json, say, typed_moment, warn
from pulse.errors import UsageError
from pulse.home import Home, pause
from pulse.schedule.job import ScheduledJob, Work
from pulse.voice.phrasing import moment_name

app = typer.Typer()
commands = typer.Typer(
    no_args_is_help=True, help="Have this machine wake Pulse every 30 minutes, and tend the vault daily."
)
app.add_typer(commands, name="schedule")


@commands.command()
def install(
    scheduler: Annotated[
        str | None,
        typer.Option(
            help="launchd, systemd or cron. The default is the best one here.",
            autocompletion=lambda: list(schedule.SCHEDULERS),
        ),
    ] = None,
    work: Annotated[Work, typer.Option("--job", help="With tend, add a daily `pulse tend` beside the wakes.")] = "wake",
    dry: Annotated[bool, typer.Option("--dry-run", help="Print what would be written.")] = False,
    as_json: AsJson = False,
) -> None:
    """Install the schedule, in place of any that this home already has."""
    home, chosen = Home.initialized(), schedule.choose(scheduler)
    if not dry:
        schedule.install(home, chosen, work)
    for name in schedule.secrets_out_of_reach(home, chosen):
        warn(f"warning: {chosen.name} cannot get at the secret of {name}. Take `secret` off and log in again.")
    job = ScheduledJob.of(home, work)
    definition, remark = chosen.render(job), chosen.remark if work == "wake" else ""
    if as_json:
        print_json({"installed": not dry, "scheduler": chosen.name, "definition": definition})
    else:
        say(definition if dry else f"{chosen.name} now {job.purpose}. {remark}".strip())


@commands.command()
def show(as_json: AsJson = False) -> None:
    """What is installed, and when Pulse last woke."""
    with opened(sync=False) as (home, canon):
        last = wakes.last_wake_at(canon.db)
    found, tending, paused = schedule.installed(home), schedule.installed(home, "tend"), pause.paused(home)
    if as_json:
        name = next(iter(found), None)
        shown = {"scheduler": name, "definition": name and found[name], "last_wake_at": last, "paused": bool(paused)}
        print_json({"installed": bool(found), **shown, "tend": next(iter(tending.values()), None)})
        return
    say(
        *([f"Installed with {name}:\n{text}" for name, text in found.items()] or [schedule.NOT_INSTALLED]),
        *(f"Tending, with {name}:\n{text}" for name, text in tending.items()),
        f"Last wake: {moment_name(last, home.clock(), home.config.zone) if last else 'never'}.",
        *([paused] if paused else []),
    )


@commands.command()
def remove(
    work: Annotated[Work | None, typer.Option("--job", help="Only this job. The default is both.")] = None,
    as_json: AsJson = False,
) -> None:
    """Take the schedule off. Nothing else changes."""
    works = [work] if work else get_args(Work)
    removed = list(dict.fromkeys(name for one in works for name in schedule.remove(Home.locate(), one)))
    if as_json:
        print_json({"removed": removed})
    else:
        say(f"Removed from {' and '.join(removed)}." if removed else "No schedule was installed.")


@app.command("pause")
def pause_command(
    until: Annotated[
        str | None, typer.Option(help="Resume by itself then, as in monday or '2026-03-09 08:00'.")
    ] = None,
) -> None:
    """Read and say nothing for now. What arrives meanwhile is read afterwards."""
    home = Home.initialized()
    end = None if until is None else typed_moment(home, "--until", until)
    if end and end <= home.clock():
        raise UsageError(f"--until {until} has already passed. Give a later time.")
    pause.pause(home, end)
    say(pause.paused(home) or "")


@app.command()
def resume() -> None:
    """End a pause."""
    home = Home.initialized()
    was_paused = pause.paused(home)
    pause.resume(home)
    say("Resumed. The next wake catches up." if was_paused else "Pulse was not paused.")
