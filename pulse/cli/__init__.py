"""The `pulse` command: thin doors onto the rest."""

import atexit
import gc
import os
import sys
from importlib import import_module

import typer

from pulse.cli.shared import reported
from pulse.home import Home
from pulse.log import start_logging

# By panel of the help page, then by module. A command loads only its own, which keeps an idle wake cheap.
_PANELS = {
    "Every day": {"status": "status doctor", "say": "say chat undo", "task": "task"},
    "Setting up": {
        "setup": "demo init register",
        "source": "source",
        "channel": "channel listen",
        "model": "model",
        "home": "schedule pause resume config backup restore",
    },
    "Wakes and their reasons": {"wake": "wake log replay", "judgment": "why rehearse judge"},
    "The vault": {"vault": "search get put history", "notes": "notes", "upkeep": "tend segment forget"},
    "Agents and programs": {"agents": "hand mcp signal"},
}


def build_app(command: str | None = None) -> typer.Typer:
    app = typer.Typer(
        name="pulse",
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_root)
    modules = [(panel, *module) for panel, modules in _PANELS.items() for module in modules.items()]
    for panel, module, _ in [one for one in modules if command in one[2].split()] or modules:
        part = import_module(f"pulse.cli.{module}").app
        for entry in (*part.registered_commands, *part.registered_groups):
            entry.rich_help_panel = panel
        app.add_typer(part)
    return app


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"pulse {version('resident-pulse')}")
        raise typer.Exit


def _root(
    version: bool = typer.Option(False, "--version", callback=_print_version, is_eager=True, help="Show the version."),
    verbose: bool = typer.Option(
        False, "--verbose", help="Print each step on standard error. It shows no message's words."
    ),
) -> None:
    """Keeps a sourced Markdown record of what you owe and are owed, and speaks only when something deserves it.

    New here? Try `pulse demo`, then `pulse init`.
    """


def _start_lean() -> None:
    """Most of a short command's time goes to its imports, and these three would add to that for nothing."""
    gc.set_threshold(50_000)  # Modules and classes are never garbage...
    atexit.register(gc.freeze)  # ...and need no last collection either.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # Looking for them reads every package's metadata.


def main() -> None:
    _start_lean()
    # Cron sets no locale, and a title may be in any script.
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    arguments = sys.argv[1:]
    options = arguments[: arguments.index("--")] if "--" in arguments else arguments
    verbose = "--verbose" in options
    if verbose:  # Taken out here, so that it may stand before or after any command.
        arguments.remove("--verbose")
    with reported():
        start_logging(Home.locate().path, verbose=verbose)
        build_app(arguments[0] if arguments else None)(arguments, prog_name="pulse")
