"""`pulse source`."""

import textwrap
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any

import typer

from adapters.sources import KINDS
from canon.text import one_line
from pulse.admin import sources as admin
from pulse.admin.settings import read_pairs
from pulse.cli.shared import AsJson, ask_secret, echo, opened, output, output_table, progress, typed_moment, warn
from pulse.clock import midnight
from pulse.errors import UsageError
from pulse.home import Home
from pulse.language.phrasing import moment_name
from pulse.sources import adapter_of, entry_named
from pulse.sources.state import SourceState, source_state

app = typer.Typer()
commands = typer.Typer(no_args_is_help=True, help="Connect and check mail, chats and calendars.")
app.add_typer(commands, name="source")

_CAUSES_SHOWN = 5
_NO_SOURCES = "No sources. Add one, as in `pulse source add mail maildir path=~/Maildir`."


def _complete_name() -> list[str]:
    return list(Home.locate().config.sources)


Name = Annotated[str, typer.Argument(help="The source's name.", autocompletion=_complete_name)]
Pairs = Annotated[list[str] | None, typer.Argument(metavar="[KEY=VALUE]...", help="As in path=~/Maildir every=2h.")]


@commands.command()
def add(
    name: Annotated[str, typer.Argument(help="Your name for it, as in mail or work.")],
    kind: Annotated[str, typer.Argument(help=f"One of {', '.join(KINDS)}.", autocompletion=lambda: list(KINDS))],
    pairs: Pairs = None,
    as_json: AsJson = False,
) -> None:
    """Add a source. Pulse only ever reads it."""
    home = Home.locate()
    if name in home.config.sources:
        fix = f"Change it with `pulse source set {name} KEY=VALUE`."
        raise UsageError(f"There is already a source named {name!r}. {fix}")
    _save(home, name, {"kind": kind, **read_pairs(pairs or [])}, "Added", as_json)


@commands.command("set")
def set_settings(name: Name, pairs: Pairs = None, as_json: AsJson = False) -> None:
    """Change a source's settings. KEY= with no value takes one off."""
    home = Home.locate()
    current = entry_named(home.config, name).model_dump(exclude_none=True)
    _save(home, name, current | read_pairs(pairs or []), "Changed", as_json)


@commands.command("list")
def list_sources(as_json: AsJson = False) -> None:
    """Each source's last outcome, and how far it has been read."""
    with opened(sync=False) as (home, canon):
        states = {name: source_state(canon, name, entry.kind) for name, entry in home.config.sources.items()}
    sources = {name: source_json(name, state) for name, state in states.items()}
    rows = []
    for name, state in states.items():
        through = moment_name(state.covered_through, home.clock(), home.config.zone) if state.covered_through else ""
        rows.append((name, state.kind, state.outcome or "not read yet", through, sources[name]["cause"]))
    headings = ["Name", "Kind", "Outcome", "Read through", "Trouble"]
    output_table(as_json, list(sources.values()), headings, rows, empty=_NO_SOURCES)


@commands.command()
def check(
    name: Annotated[str | None, typer.Argument(help="One source, else all.", autocompletion=_complete_name)] = None,
    as_json: AsJson = False,
) -> None:
    """Try sources now, without judging anything. One that works again is read by the next wake."""
    with opened(sync=False) as (home, canon), progress("Checking"):
        names = [name] if name else list(home.config.sources)
        checks = [admin.check_source(home, canon, name) for name in names]
    lines = []
    for check in checks:
        verdict = "works" if check.works else f"{check.outcome}: {check.cause}. {check.fix}"
        lines.append(f"{check.name}: {'a folder is missing' if check.missing else verdict}")
        lines += [f"  {sentences}" for sentences in check.missing]
        lines += [f"  set aside {one_line(cause)}" for cause in check.set_aside[:_CAUSES_SHOWN]]
    output(as_json, checks, *(lines or [_NO_SOURCES]))
    if not all(check.works for check in checks):
        raise typer.Exit(1)


@commands.command()
def login(name: Name) -> None:
    """Sign in, or store the source's password or token from a hidden prompt or standard input."""
    admin.log_in_source(Home.locate(), name, ask_secret, echo)
    echo(f"Stored. `pulse source check {name}` tries it, and the next wake reads it.")


@commands.command()
def peek(
    name: Name,
    since: Annotated[
        str | None, typer.Option(metavar="TIME", help="The default is a week ago, or today for a calendar.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Print what the judge would get: each sender's own new words. Nothing is stored."""
    home = Home.locate()
    back = timedelta(days=0 if adapter_of(entry_named(home.config, name).kind).calendar else 7)
    start = (
        typed_moment(home, "--since", since, looks_back=True)
        if since
        else midnight(home.today() - back, home.config.zone)
    )
    with progress("Reading"):
        items, set_aside = admin.peek_into(home, name, start)
    for cause in set_aside:
        warn(f"set aside {cause}")
    lines = list(map(_item_text, items)) or [f"Nothing since {start:%a %d %b %Y}. --since goes further back."]
    output(as_json, items, *lines)


@commands.command()
def accept(name: Name) -> None:
    """Accept that a source now belongs to another account of yours."""
    with opened(sync=False) as (home, canon):
        admin.accept_account(home, canon, name)
    echo(f"The next wake reads {name} under its new account.")


@commands.command()
def remove(name: Name) -> None:
    """Stop reading a source. Its Tasks stay."""
    admin.remove_source(Home.locate(), name)
    echo(f"Removed {name}.")


def source_json(name: str, state: SourceState) -> dict[str, object]:
    shown = state.model_dump(mode="json", include={"kind", "outcome", "covered_through", "last_attempt_at", "due_at"})
    if incident := state.incident:
        return {"name": name, **shown, "cause": incident.failure.cause, "fix": incident.failure.fix}
    return {"name": name, **shown, "cause": None, "fix": None}


def _save(home: Home, name: str, values: dict[str, object], verb: str, as_json: bool) -> None:
    path = getattr(admin.save_source(home, name, values), "path", None)
    if isinstance(path, Path) and not path.exists():
        warn(f"warning: {path} does not exist now. Wakes will report it as missing until it does.")
    next_step = f"The next wake reads it; `pulse source check {name}` tries it now."
    if admin.source_lacks_login(home.reloaded(), name):
        next_step = f"Next, run `pulse source login {name}`."
    output(as_json, {"name": name, "kind": values["kind"]}, f"{verb} {name}. {next_step}")


def _item_text(item: dict[str, Any]) -> str:
    if "start" in item:  # A calendar's event.
        hours = "all day" if item["all_day"] else f"{item['start']:%H:%M}–{item['end']:%H:%M}"
        return f"{item['start']:%a %d %b %Y}  {hours:11}  {one_line(item['text'])}"
    flags = {"you": item["from_owner"], "bulk": item["bulk"], "not to you alone": not item["direct"]}
    notes = ", ".join(note for note, holds in flags.items() if holds)
    aside = f"({notes})" if notes else ""
    head = [f"{item['at']:%a %d %b %Y %H:%M}", item["sender"], aside, item["subject"], item["ref"]]
    return f"{'  '.join(one_line(part) for part in head if part)}\n{textwrap.indent(item['text'].strip(), '    ')}\n"
