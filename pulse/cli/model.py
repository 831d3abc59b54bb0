"""`pulse model`."""

from typing import Annotated

import typer

from adapters.models import KINDS
from pulse.admin.settings import WHAT_IS_SENT, choose_model, destination, read_pairs, try_model
from pulse.cli.shared import AsJson, ask_secret, echo, output, progress
from pulse.errors import UsageError
from pulse.home import Home
from pulse.llm import has_model, model_secret

app = typer.Typer()
commands = typer.Typer(no_args_is_help=True, help="Choose a language model to judge with. None is needed.")
app.add_typer(commands, name="model")

_ALL_KINDS = ["embedded", *KINDS]


@commands.command("set")
def set_model(
    kind: Annotated[str, typer.Argument(help=f"One of {', '.join(_ALL_KINDS)}.", autocompletion=lambda: _ALL_KINDS)],
    pairs: Annotated[list[str] | None, typer.Argument(metavar="[KEY=VALUE]...", help="As in model=qwen3:8b.")] = None,
) -> None:
    """Judge with this model from now on. `pulse model set embedded` goes back to none."""
    home = choose_model(Home.locate(), kind, read_pairs(pairs or []))
    if has_model(home):
        echo(f"{WHAT_IS_SENT} now go to {destination(home.config.judge.for_model())}.")
        echo("If it needs a key, run `pulse model login`. `pulse model check` tries it.")
    else:
        echo("The embedded judge reads your messages. Nothing leaves this machine.")


@commands.command()
def login() -> None:
    """Store the model's key, from a hidden prompt or standard input."""
    model_secret(_home_with_model()).store(ask_secret("API key"))
    echo("Stored. `pulse model check` tries it.")


@commands.command()
def check(as_json: AsJson = False) -> None:
    """Ask the model one question, with nothing of yours in it."""
    with progress("Asking"):
        reply = try_model(_home_with_model())
    shown = {"ok": True, "input_tokens": reply.input_tokens, "output_tokens": reply.output_tokens}
    output(as_json, shown, "The model answers.")


def _home_with_model() -> Home:
    home = Home.locate()
    if not has_model(home):
        raise UsageError("No language model is set. Choose one, as in `pulse model set ollama model=qwen3:8b`.")
    return home
