"""`pulse channel` and `pulse listen`."""

import re
import sys
import time
from typing import Annotated, NoReturn

import typer

from adapters.channels import KINDS
from canon.conversation import Pushes
from canon.errors import CanonError
from canon.store import Canon
from pulse.admin.channels import (
    ChannelTest,
    lacks_login,
    listen_once,
    log_in_channel,
    remove_channel,
    save_channel,
    troubles,
    try_channel,
)
from pulse.admin.sources import read_pairs
from pulse.channels.connection import ChannelConnection, channel_state
from pulse.cli.shared import AsJson, ask_secret, opened, print_json, print_table, progress, say, warn
from pulse.errors import UsageError
from pulse.home import Home

app = typer.Typer()
commands = typer.Typer(no_args_is_help=True, help="Get briefs and notices on your phone, desktop or by mail.")
app.add_typer(commands, name="channel")

_NO_CHANNELS = "No channels. Add one, as in `pulse channel add phone ntfy url=https://ntfy.sh/YOUR-SECRET-TOPIC`."


def _complete_name() -> list[str]:
    return list(Home.locate().config.channels)


Name = Annotated[str, typer.Argument(help="The channel's name.", autocompletion=_complete_name)]
Pairs = Annotated[list[str] | None, typer.Argument(metavar="[KEY=VALUE]...", help="As in url=https://ntfy.sh/TOPIC.")]


@commands.command()
def add(
    name: Annotated[str, typer.Argument(help="Your name for it, as in phone.")],
    kind: Annotated[str, typer.Argument(help=f"One of {', '.join(KINDS)}.", autocompletion=lambda: list(KINDS))],
    pairs: Pairs = None,
    as_json: AsJson = False,
) -> None:
    """Add a channel. It gets what Pulse says from now on."""
    home = Home.locate()
    if name in home.config.channels:
        raise UsageError(f"There is already a channel named {name!r}. Change it with `pulse channel set {name}`.")
    _save(home, name, {"kind": kind, **_settings(pairs)}, "Added", as_json)


@commands.command("set")
def set_settings(name: Name, pairs: Pairs = None, as_json: AsJson = False) -> None:
    """Change a channel's settings. KEY= with no value takes one off."""
    home = Home.locate()
    _save(
        home,
        name,
        ChannelConnection(home, name).entry.model_dump(exclude_none=True) | _settings(pairs),
        "Changed",
        as_json,
    )


def _settings(pairs: list[str] | None) -> dict[str, str]:
    # What was typed is not repeated, since it may be a token or an Apprise URL.
    if not all(re.match(r"[\w-]+=", pair) for pair in pairs or ()):
        raise UsageError(
            "Write each setting as KEY=VALUE, as in url=ntfy.sh/TOPIC. `pulse channel login` takes secrets."
        )
    if "kind" in (settings := read_pairs(pairs or [])):
        raise UsageError("A channel keeps its kind. Add another channel instead.")
    return settings


def _save(home: Home, name: str, values: dict[str, object], verb: str, as_json: bool) -> None:
    home = save_channel(home, name, values)
    if as_json:
        print_json({"name": name, "kind": home.config.channels[name].kind})
    elif lacks_login(home, name):
        say(f"{verb} {name}. Next, run `pulse channel login {name}`.")
    else:
        say(f"{verb} {name}. `pulse channel test {name}` tries it now.")


@commands.command("list")
def list_channels(as_json: AsJson = False) -> None:
    """Each channel, how many messages wait for it, and what is wrong with it."""
    with opened(sync=False) as (home, canon):
        channels = [_described(canon, name, entry.kind) for name, entry in home.config.channels.items()]
    if as_json:
        print_json(channels)
    else:
        rows = [[channel[key] for key in ("name", "kind", "waiting", "cause")] for channel in channels]
        print_table(["Name", "Kind", "Waiting", "Trouble"], rows, empty=_NO_CHANNELS)


def _described(canon: Canon, name: str, kind: str) -> dict[str, object]:
    standing = channel_state(canon, name)
    incident = standing.incidents.get("send") or standing.incidents.get("hear")
    trouble: dict[str, object] = dict.fromkeys(("cause", "fix", "retry_at"))
    if incident:
        trouble = {"cause": incident.failure.cause, "fix": incident.failure.fix, "retry_at": incident.retry_at}
    return {"name": name, "kind": kind, "waiting": len(Pushes(canon.db, name).waiting(standing.after)), **trouble}


@commands.command()
def login(name: Name) -> None:
    """Store the channel's token, password or Apprise URL from a hidden prompt or standard input."""
    log_in_channel(Home.locate(), name, ask_secret, show_now)
    say(f"Stored. `pulse channel test {name}` tries it.")


def show_now(text: str) -> None:
    say(text)
    sys.stdout.flush()


@commands.command()
def test(
    name: Annotated[str | None, typer.Argument(help="One channel, else all.", autocompletion=_complete_name)] = None,
    as_json: AsJson = False,
) -> None:
    """Send a test push now, and say whether you can reply there."""
    home = Home.locate()
    with progress("Sending"):
        trials = [try_channel(home, one) for one in ([name] if name else home.config.channels)]
    if as_json:
        print_json(trials)
    else:
        say(*map(trial_text, trials) if trials else [_NO_CHANNELS])
    raise typer.Exit(not all(trial.works for trial in trials))


def trial_text(trial: ChannelTest) -> str:
    if not trial.works:
        return f"{trial.name}: failed: {trial.cause}. {trial.fix}"
    return f"{trial.name}: sent. {'You can reply there' if trial.replies else f'No replies: {trial.cause}'}."


@commands.command()
def remove(name: Name) -> None:
    """Stop pushing to a channel, and delete its secret. The conversation stays."""
    remove_channel(Home.locate(), name)
    say(f"Removed {name}.")


@app.command()
def listen(
    every: Annotated[float, typer.Option(min=1, max=3600, metavar="SECONDS", help="How often to look.")] = 10,
    once: Annotated[bool, typer.Option("--once", help="Look once, then stop.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="With --once, print the answers as JSON.")] = False,
) -> None:
    """Answer replies from your channels as they come, instead of at the next wake. Ctrl-C stops it."""
    home = Home.locate()
    if not (names := [name for name in home.config.channels if ChannelConnection(home, name).listens]):
        raise UsageError("No channel takes replies. Add one of kind telegram or ntfy, then run `pulse channel login`.")
    if as_json and not once:
        raise UsageError("--json needs --once, since listening never ends.")
    if not once:
        show_now(f"Listening on {', '.join(names)}. Ctrl-C stops it.")
        _keep_listening(home, every)
    answers = listen_once(home)
    for trouble in troubles(home):
        warn(trouble)
    if as_json:
        print_json(answers)
    else:
        say(*answers or ["Nothing to answer."])


def _keep_listening(home: Home, every: float) -> NoReturn:
    known: list[str] = []
    while True:
        try:
            home = home.reloaded()
            for answer in listen_once(home):
                show_now(answer)
            current = troubles(home)
        except (CanonError, UsageError) as error:  # An unmounted vault or a half-edited setting comes right again.
            current = [str(error)]
        for trouble in current:
            if trouble not in known:
                warn(trouble)
        known = current
        time.sleep(every)
