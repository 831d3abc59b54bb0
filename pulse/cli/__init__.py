"""The `pulse` command. Its modules read the arguments and print; the work is done in the layers below."""

import atexit
import gc
import os
import sys
from importlib import import_module

import typer
from typer.core import TyperGroup

from pulse.cli.shared import reporting_errors
from pulse.home import Home
from pulse.log import start_logging

# The help page in order, with the module of each command. A command loads only its own, which keeps an idle wake cheap.
_PANELS = {
    "Every day": {"status unanswered doctor": "status", "say chat": "say", "task": "task", "undo": "say"},
    "Setting up": {
        "demo init register": "setup",
        "source": "source",
        "listen channel": "channel",
        "model": "model",
        "pause resume schedule config backup restore": "home",
    },
    "Wakes and their reasons": {"wake log replay": "wake", "judge why rehearse": "judgment"},
    "The vault": {"search get put history": "vault", "notes": "notes", "tend segment forget": "upkeep"},
    "Agents and programs": {"hand mcp signal": "agents"},
}


class _OrderedCommands(TyperGroup):
    def list_commands(self, ctx: object) -> list[str]:
        order = " ".join(names for modules in _PANELS.values() for names in modules).split()
        return sorted(self.commands, key=order.index)


def main() -> None:
    _speed_up_imports()
    # Cron sets no locale, and a title may be in any script.
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    arguments = sys.argv[1:]
    options = arguments[: arguments.index("--")] if "--" in arguments else arguments
    verbose = "--verbose" in options
    if verbose:  # Taken out here, so that it may stand before or after any command.
        arguments.remove("--verbose")
    with reporting_errors():
        command = arguments[0] if arguments else None
        start_logging(None if command == "demo" else Home.locate().path, verbose=verbose)  # It touches no real home.
        build_app(command)(arguments, prog_name="pulse")


def build_app(command: str | None = None) -> typer.Typer:
    """Return the app with only the module that holds `command`, or with every module if none does."""
    app = typer.Typer(
        name="pulse",
        cls=_OrderedCommands,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_root)
    every = [(panel, names, module) for panel, modules in _PANELS.items() for names, module in modules.items()]
    own = [(panel, names, module) for panel, names, module in every if command in names.split()]
    for panel, _, module in own or every:  # Adding a module twice changes nothing.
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


def _speed_up_imports() -> None:
    """Cut the cost of imports, to which most of a short command's time goes."""
    gc.set_threshold(200_000)  # Modules and classes are never garbage...
    atexit.register(gc.freeze)  # ...and need no last collection either.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # Looking for them reads every package's metadata.
