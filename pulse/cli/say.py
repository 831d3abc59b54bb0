"""`pulse say`, `chat` and `undo`."""

import sys
import textwrap
from dataclasses import asdict
from typing import Annotated

import typer

from canon.conversation import NUMBERED, ConversationMessage
from pulse.cli.shared import AsJson, echo, echo_prose, opened, output, print_json, progress
from pulse.clock import in_zone
from pulse.errors import UsageError
from pulse.home import Home
from pulse.tasks.undo import undo_run

app = typer.Typer()
_SHOWN_ON_OPENING = 8


@app.command("say")
def say_to_pulse(
    words: Annotated[list[str], typer.Argument(metavar="TEXT", help="As in: done, move it to Tuesday, help.")],
    as_json: AsJson = False,
) -> None:
    """Speak to the Chief of Staff, and get the answer now."""
    from pulse.replies import answering

    answer = answering.say(Home.initialized(), " ".join(words))
    shown = {"key": answer.key, "kind": "answer", "text": answer.text, "changed": answer.changed}
    output(as_json, shown, answer.text, prose=True)


@app.command()
def chat(
    last: Annotated[int | None, typer.Option("--last", "-n", min=1, help="Only print this many of the newest.")] = None,
    as_json: AsJson = False,
) -> None:
    """The Chief of Staff conversation, oldest first. On a terminal you can answer."""
    with opened(sync=False) as (home, canon):
        messages = canon.conversation.delivered()
    if last:
        messages = messages[-last:]
    if as_json:
        zone = home.config.zone
        print_json(
            [{"key": said.key, "kind": said.kind, "at": in_zone(said.at, zone), "text": said.text} for said in messages]
        )
    elif sys.stdin.isatty() and sys.stdout.isatty() and not last:
        _converse(home, messages)
    elif messages:
        _print_messages(home, messages)
    else:
        echo("Nothing has been said yet.")


@app.command()
def undo(
    run: Annotated[str, typer.Argument(metavar="WAKE", help="The id of a wake, tend run or reply, or `last`.")],
    dry: Annotated[bool, typer.Option("--dry-run", help="Show what would be reversed, and change nothing.")] = False,
    as_json: AsJson = False,
) -> None:
    """Reverse what a wake, tend run or reply changed. Later edits stay, and so does what was said."""
    with opened() as (home, canon), progress("Undoing"):
        undone = undo_run(canon, run, home.local_now(), dry_run=dry)
    if as_json:
        print_json({**asdict(undone), "summary": undone.summary, "applied": not dry})
        return
    if undone.reversed:
        verb = "Would undo" if dry else "Undid"
        echo(f"{verb} {undone.run}:", *(f"  {item.what} {item.path}" for item in undone.reversed))
    if undone.kept:
        echo("Cannot be reversed:", *(f"  {item.path}: {item.what}" for item in undone.kept))
    elif not undone.reversed:
        echo(f"{undone.run.capitalize()} {'was already undone' if undone.repeated else 'left nothing to undo'}.")


def _print_messages(home: Home, messages: list[ConversationMessage]) -> None:
    """Print messages under their times. The latest list is numbered, as "2 done" will count it."""
    from pulse.replies.context import last_shown

    with home.open() as canon:
        latest = map(canon.conversation.get, last_shown(canon, canon.db.seq + 1))
        keys = [message.key for message in latest if message and message.kind in NUMBERED]
    for message in messages:
        number = f"{keys.index(message.key) + 1}. " if message.key in keys and len(keys) > 1 else ""
        who = "you" if message.kind == "owner" else message.kind
        typer.secho(f"{in_zone(message.at, home.config.zone):%a %d %b %H:%M}  {who}", dim=True)
        echo_prose(textwrap.indent(number + message.text, "  "), "")


def _converse(home: Home, messages: list[ConversationMessage]) -> None:
    import readline  # noqa: F401  # Importing it gives `input` line editing and history.

    from pulse.replies import answering, is_from_say

    _print_messages(home, messages[-_SHOWN_ON_OPENING:])
    typer.secho("Say “help” for what you can say. Ctrl-D leaves.", dim=True)
    seen = {message.key for message in messages}
    while True:
        try:
            words = input("> ").strip()
        except (EOFError, KeyboardInterrupt):
            echo("")
            return
        if words.lower() in ("quit", "exit", "bye"):
            return
        with home.open() as canon:
            delivered = canon.conversation.delivered()
        news = [message for message in delivered if message.key not in seen and not is_from_say(message.key)]
        seen |= {message.key for message in news}
        if news:
            # A wake spoke while the prompt waited, so "done" would now mean something that was not on the screen.
            _print_messages(home, news)
            if words:
                typer.secho("That came in meanwhile, so I have not acted on your words. Say them again.", dim=True)
        elif words:
            try:
                echo_prose(answering.say(home.reloaded(), words).text, "")
            except UsageError as error:
                echo(str(error), "")
