"""`pulse source`."""

import textwrap
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any

import typer

from adapters.sources import KINDS
from adapters.sources.contract import Dialogue, SourceError
from canon.text import one_line
from pulse.admin.sources import accept_account, check_source, read_pairs, remove_source, save_source
from pulse.cli.shared import AsJson, ask_secret, opened, print_json, print_table, progress, say, typed_moment, warn
from pulse.clock import midnight
from pulse.errors import PulseError, UsageError
from pulse.home import Home
from pulse.language.phrasing import moment_name
from pulse.sources import adapter_of, entry_named, open_source, secret_of, visit_for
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


def source_json(name: str, state: SourceState) -> dict[str, object]:
    shown = state.model_dump(mode="json", include={"kind", "outcome", "covered_through", "last_attempt_at", "due_at"})
    failure = state.incident.failure if state.incident else None
    return {"name": name, **shown, "cause": failure and failure.cause, "fix": failure and failure.fix}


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
        raise UsageError(
            f"There is already a source named {name!r}. Change it with `pulse source set {name} KEY=VALUE`."
        )
    _save(home, name, {"kind": kind, **read_pairs(pairs or [])}, "Added", as_json)


@commands.command("set")
def set_settings(name: Name, pairs: Pairs = None, as_json: AsJson = False) -> None:
    """Change a source's settings. KEY= with no value takes one off."""
    home = Home.locate()
    current = entry_named(home.config, name).model_dump(exclude_none=True)
    _save(home, name, current | read_pairs(pairs or []), "Changed", as_json)


def _save(home: Home, name: str, values: dict[str, object], verb: str, as_json: bool) -> None:
    settings = save_source(home, name, values)
    if isinstance(path := getattr(settings, "path", None), Path) and not path.exists():
        warn(f"warning: {path} does not exist now. Wakes will report it as missing until it does.")
    if as_json:
        print_json({"name": name, "kind": values["kind"]})
    else:
        say(
            f"{verb} {name}. Next, run `pulse source login {name}`."
            if _lacks_login(home.reloaded(), name)
            else f"{verb} {name}. The next wake reads it; `pulse source check {name}` tries it now."
        )


def _lacks_login(home: Home, name: str) -> bool:
    entry = home.config.sources[name]
    is_open_calendar = entry.kind == "ics" and entry.settings.keys() & {"path", "url"}
    return bool(adapter_of(entry.kind).secret_name) and not is_open_calendar and secret_of(home, name).awaits_login


@commands.command("list")
def list_sources(as_json: AsJson = False) -> None:
    """Each source's last outcome, and how far it has been read."""
    with opened(sync=False) as (home, canon):
        states = {name: source_state(canon, name, entry.kind) for name, entry in home.config.sources.items()}
    if as_json:
        print_json([source_json(name, state) for name, state in states.items()])
        return
    now, zone = home.clock(), home.config.zone
    rows = [
        (
            name,
            state.kind,
            state.outcome or "not read yet",
            state.covered_through and moment_name(state.covered_through, now, zone),
            state.incident and state.incident.failure.cause,
        )
        for name, state in states.items()
    ]
    print_table(["Name", "Kind", "Outcome", "Read through", "Trouble"], rows, empty=_NO_SOURCES)


@commands.command()
def check(
    name: Annotated[str | None, typer.Argument(help="One source, else all.", autocompletion=_complete_name)] = None,
    as_json: AsJson = False,
) -> None:
    """Try sources now, without judging anything. One that works again is read by the next wake."""
    with opened(sync=False) as (home, canon), progress("Checking"):
        results = {one: check_source(home, canon, one) for one in ([name] if name else home.config.sources)}
    if as_json:
        print_json(
            [
                {"name": one, **reach._asdict(), "cause": failure and failure.cause, "fix": failure and failure.fix}
                for one, (reach, failure) in results.items()
            ]
        )
    elif not results:
        say(_NO_SOURCES)
    else:
        for one, (reach, failure) in results.items():
            say(f"{one}: {reach.outcome}: {failure.cause}. {failure.fix}" if failure else f"{one}: works")
            for cause in reach.set_aside[:_CAUSES_SHOWN]:
                say(f"  set aside {one_line(cause)}")
    raise typer.Exit(any(failure for _, failure in results.values()))


@commands.command()
def login(name: Name) -> None:
    """Sign in, or store the source's password or token from a hidden prompt or standard input."""
    log_in(Home.locate(), name)
    say(f"Stored. `pulse source check {name}` tries it, and the next wake reads it.")


def log_in(home: Home, name: str) -> None:
    import webbrowser

    entry = entry_named(home.config, name)
    source = open_source(entry, visit_for(home.config, name, home.clock(), None, home))
    if source.secret_name is None:
        raise UsageError(f"A source of kind {entry.kind} needs no login.")
    try:
        source.login(Dialogue(tell=say, ask_secret=ask_secret, open_browser=webbrowser.open))
    except SourceError as error:
        raise PulseError(f"{name} was not signed in: {error.cause}. {error.fix}") from None


@commands.command()
def peek(
    name: Name,
    since: Annotated[
        str | None, typer.Option(metavar="TIME", help="The default is a week ago, or today for a calendar.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Print what the judge would get: each sender's own new words. Nothing is stored."""
    from pulse.admin.sources import peek_into

    home = Home.locate()
    back = timedelta(days=0 if adapter_of(entry_named(home.config, name).kind).calendar else 7)
    start = typed_moment(home, "--since", since) if since else midnight(home.today() - back, home.config.zone)
    with progress("Reading"):
        found = peek_into(home, name, start)
    for cause in found.set_aside:
        warn(f"set aside {cause}")
    if as_json:
        print_json(found.items)
    else:
        say(
            *map(_peeked, found.items)
            if found.items
            else [f"Nothing since {start:%a %d %b %Y}. --since goes further back."]
        )


def _peeked(item: dict[str, Any]) -> str:
    if "start" in item:
        hours = "all day" if item["all_day"] else f"{item['start']:%H:%M}–{item['end']:%H:%M}"
        return f"{item['start']:%a %d %b %Y}  {hours:11}  {one_line(item['text'])}"
    flags = {"you": item["from_owner"], "bulk": item["bulk"], "not to you alone": not item["direct"]}
    notes = ", ".join(note for note, holds in flags.items() if holds)
    head = [f"{item['at']:%a %d %b %Y %H:%M}", item["sender"], notes and f"({notes})", item["subject"], item["ref"]]
    return f"{'  '.join(one_line(part) for part in head if part)}\n{textwrap.indent(item['text'].strip(), '    ')}\n"


@commands.command()
def accept(name: Name) -> None:
    """Accept that a source now belongs to another account of yours."""
    with opened(sync=False) as (home, canon):
        accept_account(home, canon, name)
    say(f"The next wake reads {name} under its new account.")


@commands.command()
def remove(name: Name) -> None:
    """Stop reading a source. Its Tasks stay."""
    remove_source(Home.locate(), name)
    say(f"Removed {name}.")
