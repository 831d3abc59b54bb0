"""`pulse schedule`, `pause`, `resume`, `config`, `backup` and `restore`."""

import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, get_args

import typer

from pulse import schedule
from pulse.admin.backup import back_up
from pulse.admin.restore import restore_backup
from pulse.admin.settings import change_setting, setting_value
from pulse.cli.shared import AsJson, echo, opened, output, print_json, progress, typed_moment, warn
from pulse.errors import IdentityError, UsageError
from pulse.home import Home, config_file, identity, pause, resume, why_paused
from pulse.language.phrasing import counted, listed, moment_name
from pulse.schedule import ScheduledJob, Work
from pulse.timekeeping import confirm_clock

app = typer.Typer()
schedule_commands = typer.Typer(
    no_args_is_help=True, help="Have this machine wake Pulse every 30 minutes, and tend the vault daily."
)
config_commands = typer.Typer()
app.add_typer(schedule_commands, name="schedule")
app.add_typer(config_commands, name="config")

Key = Annotated[str, typer.Argument(help="As in voice.morning.")]
File = Annotated[Path, typer.Argument(metavar="FILE", help="A zip file.")]


@schedule_commands.command()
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
    home = Home.initialized()
    chosen = schedule.choose(scheduler)
    if not dry:
        schedule.install(home, chosen, work)
    for name in schedule.secrets_out_of_reach(home, chosen):
        warn(f"warning: {chosen.name} cannot get at the secret of {name}. Take `secret` off and log in again.")
    job = ScheduledJob.of(home, work)
    definition = chosen.render(job)
    remark = chosen.remark if work == "wake" else ""
    text = definition if dry else f"{chosen.name} now {job.purpose}. {remark}".strip()
    output(as_json, {"installed": not dry, "scheduler": chosen.name, "definition": definition}, text)


@schedule_commands.command()
def show(as_json: AsJson = False) -> None:
    """What is installed, and when Pulse last woke."""
    with opened(sync=False) as (home, canon):
        last = canon.wakes.last_at()
    waking, tending = schedule.installed(home), schedule.installed(home, "tend")
    lines = [f"Installed with {name}:\n{text}" for name, text in waking.items()] or [schedule.NOT_INSTALLED]
    lines += [f"Tending, with {name}:\n{text}" for name, text in tending.items()]
    lines.append(f"Last wake: {moment_name(last, home.clock(), home.config.zone) if last else 'never'}.")
    if pause_notice := why_paused(home):
        lines.append(pause_notice)
    scheduler, definition = next(iter(waking.items()), (None, None))
    shown = {"installed": bool(waking), "scheduler": scheduler, "definition": definition, "last_wake_at": last}
    output(as_json, {**shown, "paused": bool(pause_notice), "tend": next(iter(tending.values()), None)}, *lines)


@schedule_commands.command()
def remove(
    work: Annotated[Work | None, typer.Option("--job", help="Only this job. The default is both.")] = None,
    as_json: AsJson = False,
) -> None:
    """Take the schedule off. Nothing else changes."""
    jobs = [work] if work else get_args(Work)
    removed = list(dict.fromkeys(name for job in jobs for name in schedule.remove(Home.locate(), job)))
    text = f"Removed from {' and '.join(removed)}." if removed else "No schedule was installed."
    output(as_json, {"removed": removed}, text)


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
    pause(home, end)
    echo(why_paused(home) or "")


@app.command("resume")
def resume_command() -> None:
    """End a pause, or confirm a clock that Pulse doubts."""
    home = Home.initialized()
    was_paused = why_paused(home)
    resume(home)
    with home.open() as canon:
        was_doubted = confirm_clock(canon)
    if was_doubted:
        echo("The next wake goes by this machine's clock.")
    else:
        echo("Resumed. The next wake catches up." if was_paused else "Pulse was not paused.")


@config_commands.callback(invoke_without_command=True)
def show_config(context: typer.Context, as_json: AsJson = False) -> None:
    """Show the settings, defaults included, or change one."""
    if context.invoked_subcommand:
        return
    home = Home.locate()
    settings = home.config.model_dump(mode="json", exclude_none=True)
    shown = {**settings, "home": home.path, "path": home.config_path}
    output(as_json, shown, f"# {home.config_path}", *_setting_lines(settings))


@config_commands.command()
def get(key: Key, as_json: AsJson = False) -> None:
    """Print one setting."""
    value = setting_value(Home.locate(), key)
    if isinstance(value, dict):
        output(as_json, value, *_setting_lines(value))
    elif isinstance(value, list):
        output(as_json, value, ", ".join(map(str, value)))
    else:
        output(as_json, value, "" if value is None else str(value))


@config_commands.command("set")
def set_value(key: Key, value: Annotated[str, typer.Argument(help="A list is written with commas.")]) -> None:
    """Change one setting. Your comments in the file stay."""
    key = key.lower()
    if key == "vault":
        value = os.path.realpath(config_file.folder(value, "`vault`"))
    change_setting(Home.locate(), key, value)
    echo(f"{key} is now {value}.")
    if key == "vault" and not Path(value).is_dir():
        warn(f"There is no folder at {value}. Pulse does nothing until your vault is there.")


@app.command()
def backup(file: File, as_json: AsJson = False) -> None:
    """Write the vault and the home to one file. No password or token is in it."""
    with opened(sync=False) as (home, canon), progress("Backing up"):
        made = back_up(home, canon, file.expanduser().absolute())
    aside = "" if made.path.suffix.lower() == ".zip" else ", which is a zip file"
    lines = [f"Backed up the home and {counted(made.files, 'file')} of the vault to {made.path}{aside}."]
    if made.left_out:
        lines.append(f"Left out: {listed(made.left_out[:5], len(made.left_out))}.")
        lines.append("A backup holds no git history, no link, and no file that may hold a secret or cannot be read.")
    if made.withheld:
        lines.append(f"Settings left out, as they may hold a secret: {listed(made.withheld)}.")
    output(as_json, made, *lines)


@app.command()
def restore(
    file: File,
    vault: Annotated[str | None, typer.Option(metavar="DIR", help="Where the vault goes, if not where it was.")] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Move the present home and vault aside.")] = False,
    as_json: AsJson = False,
) -> None:
    """Bring back a home from a backup, and its vault unless that is still there."""
    folder = None if vault is None else config_file.folder(vault, "--vault")
    with progress("Restoring"):
        restored = restore_backup(Home.locate(), file.expanduser(), folder, replace=replace)
    if as_json:
        print_json(restored)
        return
    home = Home.locate()
    made_at = restored.made_at.astimezone(home.config.zone)
    vault_outcome = "is kept as it is, since it may be newer" if restored.kept_vault else "is back too"
    echo(f"Restored the home as of {made_at:%Y-%m-%d %H:%M}. The vault at {restored.vault} {vault_outcome}.")
    for path in restored.set_aside:
        echo(f"What was there is now in {path}.")
    if restored.forgotten:
        echo("What you had Pulse forget since the backup stays forgotten.")
    for kept in restored.left:
        echo(f"{kept} is left: it has the path of a forgotten file, but may be another. If not, forget it again.")
    try:
        identity.prove_place(home)
    except IdentityError:
        echo("This is a new place, so run `pulse register --takeover` before the first wake.")
    if restored.to_set_up:
        echo("A backup holds no secret, so set these up again:", *(f"  {step}" for step in restored.to_set_up))
    if restored.missing_files:
        echo("These were in the vault, and in no backup:", *(f"  {path}" for path in restored.missing_files))
    echo("A backup holds no schedule: `pulse schedule show` says whether this machine has one.")


def _setting_lines(settings: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    for key, value in settings.items():
        if isinstance(value, dict):
            yield from _setting_lines(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key} = {json.dumps(value, ensure_ascii=False)}"
