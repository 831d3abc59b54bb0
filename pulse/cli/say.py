"""`pulse say`, `chat` and `undo`."""

import sys
import textwrap
from dataclasses import asdict
from typing import Annotated

import typer

from canon.conversation import NUMBERED, ConversationMessage
from pulse.cli.shared import AsJson, opened, print_json, progress, say, tell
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
    if as_json:
        print_json({"key": answer.key, "kind": "answer", "text": answer.text, "changed": answer.changed})
    else:
        tell(answer.text)


@app.command()
def chat(
    last: Annotated[int | None, typer.Option("--last", "-n", min=1, help="Only print this many of the newest.")] = None,
    as_json: AsJson = False,
) -> None:
    """The Chief of Staff conversation, oldest first. On a terminal you can answer."""
    with opened(sync=False) as (home, canon):
        messages = canon.conversation.delivered()[-(last or 0) :]
    if as_json:
        zone = home.config.zone
        print_json(
            [{"key": one.key, "kind": one.kind, "at": in_zone(one.at, zone), "text": one.text} for one in messages]
        )
    elif sys.stdin.isatty() and sys.stdout.isatty() and not last:
        _converse(home, messages)
    elif messages:
        _show(home, messages)
    else:
        say("Nothing has been said yet.")


def _show(home: Home, messages: list[ConversationMessage]) -> None:
    """The latest list is numbered, as "2 done" will count it."""
    from pulse.replies.context import last_shown

    with home.open() as canon:
        latest = map(canon.conversation.get, last_shown(canon, canon.db.seq + 1))
        keys = [message.key for message in latest if message and message.kind in NUMBERED]
    for message in messages:
        number = f"{keys.index(message.key) + 1}. " if message.key in keys and len(keys) > 1 else ""
        who = "you" if message.kind == "owner" else message.kind
        heading = f"{in_zone(message.at, home.config.zone):%a %d %b %H:%M}  {who}"
        typer.secho(heading, dim=True)
        tell(textwrap.indent(number + message.text, "  "), "")


def _converse(home: Home, messages: list[ConversationMessage]) -> None:
    import readline  # noqa: F401  # Importing it gives `input` line editing and history.

    from pulse.replies import answering

    _show(home, messages[-_SHOWN_ON_OPENING:])
    typer.secho("Say “help” for what you can say. Ctrl-D leaves.", dim=True)
    seen = {message.key for message in messages}
    while True:
        try:
            words = input("> ").strip()
        except (EOFError, KeyboardInterrupt):
            return say("")
        if words.lower() in ("quit", "exit", "bye"):
            return None
        with home.open() as canon:
            news = [one for one in canon.conversation.delivered() if one.key not in seen and ":say:" not in one.key]
        seen |= {message.key for message in news}
        if news:
            # A wake spoke while the prompt waited, so "done" would now mean something that was not on the screen.
            _show(home, news)
            if words:
                typer.secho("That came in meanwhile, so I have not acted on your words. Say them again.", dim=True)
        elif words:
            try:
                tell(answering.say(home, words).text, "")
            except UsageError as error:
                say(str(error), "")


@app.command()
def undo(
    run: Annotated[str, typer.Argument(metavar="WAKE", help="The id of a wake, tend run or reply, or `last`.")],
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what would be reversed, and change nothing.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Reverse what a wake, tend run or reply changed. Later edits stay, and so does what was said."""
    with opened() as (home, canon), progress("Undoing"):
        undone = undo_run(canon, run, home.local_now(), dry_run=dry_run)
    if as_json:
        print_json({**asdict(undone), "summary": undone.summary, "applied": not dry_run})
        return
    lines = [f"  {item.what} {item.path}" for item in undone.reversed]
    if lines:
        say(f"{'Would undo' if dry_run else 'Undid'} {undone.run}:", *lines)
    if undone.kept:
        say("Cannot be reversed:", *(f"  {item.path}: {item.what}" for item in undone.kept))
    elif not lines:
        say(f"{undone.run.capitalize()} {'was already undone' if undone.repeated else 'left nothing to undo'}.")
