"""`pulse schedule`, `pause`, `resume`, `config`, `backup` and `restore`."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, get_args

import typer

from pulse import schedule
from pulse.admin.backup import back_up, restore_backup
from pulse.cli.shared import AsJson, opened, print_json, progress, say, typed_moment, warn
from pulse.config import Config
from pulse.errors import IdentityError, UsageError
from pulse.home import Home, config_file, identity, pause, paused, resume
from pulse.language.phrasing import counted, listed, moment_name
from pulse.schedule import ScheduledJob, Work

app = typer.Typer()
schedule_commands = typer.Typer(
    no_args_is_help=True, help="Have this machine wake Pulse every 30 minutes, and tend the vault daily."
)
config_commands = typer.Typer()
Key = Annotated[str, typer.Argument(help="As in voice.morning.")]
File = Annotated[Path, typer.Argument(metavar="FILE", help="A zip file.")]


app.add_typer(schedule_commands, name="schedule")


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


@schedule_commands.command()
def show(as_json: AsJson = False) -> None:
    """What is installed, and when Pulse last woke."""
    with opened(sync=False) as (home, canon):
        last = canon.wakes.last_at()
    found, tending, pause_notice = schedule.installed(home), schedule.installed(home, "tend"), paused(home)
    if as_json:
        name = next(iter(found), None)
        shown = {
            "scheduler": name,
            "definition": name and found[name],
            "last_wake_at": last,
            "paused": bool(pause_notice),
        }
        print_json({"installed": bool(found), **shown, "tend": next(iter(tending.values()), None)})
        return
    say(
        *([f"Installed with {name}:\n{text}" for name, text in found.items()] or [schedule.NOT_INSTALLED]),
        *(f"Tending, with {name}:\n{text}" for name, text in tending.items()),
        f"Last wake: {moment_name(last, home.clock(), home.config.zone) if last else 'never'}.",
        *([pause_notice] if pause_notice else []),
    )


@schedule_commands.command()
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
    pause(home, end)
    say(paused(home) or "")


@app.command("resume")
def resume_command() -> None:
    """End a pause."""
    home = Home.initialized()
    was_paused = paused(home)
    resume(home)
    say("Resumed. The next wake catches up." if was_paused else "Pulse was not paused.")


app.add_typer(config_commands, name="config")


@config_commands.callback(invoke_without_command=True)
def show_config(context: typer.Context, as_json: AsJson = False) -> None:
    """Show the settings, defaults included, or change one."""
    if context.invoked_subcommand:
        return
    home = Home.locate()
    settings = home.config.model_dump(mode="json", exclude_none=True)
    if as_json:
        print_json({**settings, "home": home.path, "path": home.config_path})
    else:
        say(f"# {home.config_path}", *_lines(settings))


@config_commands.command()
def get(key: Key, as_json: AsJson = False) -> None:
    """Print one setting."""
    value: Any = Home.locate().config.model_dump(mode="json")
    for name in key.split("."):
        if not isinstance(value, dict) or not (name in value or name.lower() in value):
            raise _no_setting(key)
        value = value[name if name in value else name.lower()]
    if as_json:
        print_json(value)
    elif isinstance(value, dict):
        say(*_lines(value))
    else:
        say(", ".join(map(str, value)) if isinstance(value, list) else "" if value is None else str(value))


@config_commands.command("set")
def set_value(key: Key, value: Annotated[str, typer.Argument(help="A list is written with commas.")]) -> None:
    """Change one setting. Your comments in the file stay."""
    key = key.lower()
    *sections, name = key.split(".")
    if key.partition(".")[0] == "sources":
        raise UsageError("A source is changed with `pulse source set NAME KEY=VALUE`.")
    if key == "vault":
        vault = config_file.folder(value, "`vault`").absolute()
        value = os.path.realpath(vault)
    with config_file.editing(Home.locate().config_path) as settings:
        table: Any = settings
        for section in sections:
            table = table.setdefault(section, {})
            if not isinstance(table, Mapping):
                raise _no_setting(key)
        table[name] = _typed(sections, name, value)
    say(f"{key} is now {value}.")
    if key == "vault" and not vault.is_dir():
        warn(f"There is no folder at {value}. Pulse does nothing until your vault is there.")


def _typed(sections: list[str], name: str, value: str) -> object:
    """A number only where the setting is one, since a name or a phone number may be all digits too."""
    model: Any = Config
    for part in (*sections, name):
        field = getattr(model, "model_fields", {}).get(part)
        model = field and field.annotation
    if model in (int, float) and re.fullmatch(r"\d{1,15}(\.\d+)?", value):
        return float(value) if "." in value else int(value)
    return value


def _no_setting(key: str) -> UsageError:
    return UsageError(f"{key!r} is not a setting. `pulse config` lists them.")


def _lines(settings: Mapping[str, Any]) -> list[str]:
    return [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in _flat(settings)]


def _flat(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in settings.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


@app.command()
def backup(file: File, as_json: AsJson = False) -> None:
    """Write the vault and the home to one file. No password or token is in it."""
    with opened(sync=False) as (home, canon), progress("Backing up"):
        made = back_up(home, canon, file.expanduser().absolute())
    if as_json:
        print_json(made)
        return
    kind = "" if made.path.suffix.lower() == ".zip" else ", which is a zip file"
    say(f"Backed up the home and {counted(made.files, 'file')} of the vault to {made.path}{kind}.")
    if made.left_out:
        say(f"Left out, as git's own, links or unreadable: {listed(made.left_out[:3], len(made.left_out))}.")


@app.command()
def restore(
    file: File,
    vault: Annotated[str | None, typer.Option(metavar="DIR", help="Where the vault goes, if not where it was.")] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Move the present home and vault aside.")] = False,
    as_json: AsJson = False,
) -> None:
    """Bring back a home from a backup, and its vault unless that is still there."""
    place = None if vault is None else config_file.folder(vault, "--vault")
    with progress("Restoring"):
        restored = restore_backup(Home.locate(), file.expanduser(), place, replace=replace)
    if as_json:
        print_json(restored)
        return
    home = Home.locate()
    made = f"{restored.made_at.astimezone(home.config.zone):%Y-%m-%d %H:%M}"
    the_vault = "is kept as it is, since it may be newer" if restored.kept_vault else "is back too"
    say(f"Restored the home as of {made}. The vault at {restored.vault} {the_vault}.")
    say(*(f"What was there is now in {path}." for path in restored.set_aside), *_next_steps(home))


def _next_steps(home: Home) -> list[str]:
    steps = ["A backup holds no secrets and no schedule: `pulse doctor` and `pulse source check` say what is missing."]
    try:
        identity.prove_place(home)
    except IdentityError:
        steps.insert(0, "This is a new place, so run `pulse register --takeover` before the first wake.")
    return steps
