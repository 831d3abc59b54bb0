"""`pulse model`."""

from collections.abc import Mapping
from typing import Annotated

import typer

from adapters.errors import AdapterError
from adapters.models import KINDS, ModelReply, ModelSettings
from pulse.admin.sources import read_pairs
from pulse.cli.shared import AsJson, ask_secret, print_json, progress, say
from pulse.errors import PulseError, UsageError
from pulse.home import Home, config_file
from pulse.llm import LanguageModel, model_secret

app = typer.Typer()
commands = typer.Typer(no_args_is_help=True, help="Choose a language model to judge with. None is needed.")
app.add_typer(commands, name="model")

WHAT_IS_SENT = "The words of new personal messages, with their threads, related Tasks' titles and MIND.md,"
_ALL_KINDS = ["embedded", *KINDS]
_OF_ONE_MODEL = ("model", "url", "program", "timeout", "secret")
_PING_SCHEMA = {
    "type": "object",
    "properties": {"ok": {"type": "boolean"}},
    "required": ["ok"],
    "additionalProperties": False,
}


@commands.command("set")
def set_model(
    kind: Annotated[str, typer.Argument(help=f"One of {', '.join(_ALL_KINDS)}.", autocompletion=lambda: _ALL_KINDS)],
    pairs: Annotated[list[str] | None, typer.Argument(metavar="[KEY=VALUE]...", help="As in model=qwen3:8b.")] = None,
) -> None:
    """Judge with this model from now on. `pulse model set embedded` goes back to none."""
    judge = choose_model(kind, read_pairs(pairs or [])).config.judge
    if judge.kind == "embedded":
        say("The embedded judge reads your messages. Nothing leaves this machine.")
        return
    say(
        f"{WHAT_IS_SENT} now go to {destination(judge.for_model())}.",
        "If it needs a key, run `pulse model login`. `pulse model check` tries it.",
    )


def choose_model(kind: str, typed: Mapping[str, str]) -> Home:
    before = Home.locate()
    previous = before.config.judge
    with config_file.editing(before.config_path) as settings:
        table = settings.setdefault("judge", {})
        for name in _OF_ONE_MODEL:
            table.pop(name, None)
        values = {key: int(text) if key == "daily_calls" and text.isdecimal() else text for key, text in typed.items()}
        table.update({"kind": kind, **values})
    home = Home.locate()
    if (home.config.judge.kind, home.config.judge.url) != (previous.kind, previous.url):
        model_secret(before).remove()  # One provider's key must not reach another.
    return home


def destination(settings: ModelSettings) -> str:
    return settings.address or f"the {settings.kind} program and its provider"


@commands.command()
def login() -> None:
    """Store the model's key, from a hidden prompt or standard input."""
    model_secret(_home_with_model()).store(ask_secret("API key"))
    say("Stored. `pulse model check` tries it.")


@commands.command()
def check(as_json: AsJson = False) -> None:
    """Ask the model one question, with nothing of yours in it."""
    reply = try_model(_home_with_model())
    if as_json:
        print_json({"ok": True, "input_tokens": reply.input_tokens, "output_tokens": reply.output_tokens})
    else:
        say("The model answers.")


def try_model(home: Home) -> ModelReply:
    settings = home.config.judge.for_model()
    try:
        with progress("Asking"):
            model = LanguageModel(settings=home.config.judge, secret=model_secret(home)).adapter
            return model.ask("Answer in JSON.", 'Say {"ok": true}.', _PING_SCHEMA, settings.timeout)
    except AdapterError as error:
        raise PulseError(f"The model cannot be used: {error.cause}. {error.fix}") from None


def _home_with_model() -> Home:
    home = Home.locate()
    if home.config.judge.kind == "embedded":
        raise UsageError("No language model is set. Choose one, as in `pulse model set ollama model=qwen3:8b`.")
    return home
