"""`pulse channel` and `pulse listen`."""

import re
import time
from typing import Annotated, NoReturn

import typer

from adapters.channels import KINDS
from canon.conversation import Pushes
from canon.errors import CanonError
from canon.store import Canon
from pulse.admin import channels as admin
from pulse.admin.settings import read_pairs
from pulse.channels.connection import ChannelConnection, channel_state
from pulse.cli.shared import AsJson, ask_secret, echo, opened, output, output_table, progress, warn
from pulse.errors import UsageError
from pulse.home import Home

app = typer.Typer()
commands = typer.Typer(no_args_is_help=True, help="Get briefs and notices on your phone, desktop or by mail.")
app.add_typer(commands, name="channel")

_NO_CHANNELS = "No channels. Add one, as in `pulse channel add phone ntfy`."


def _complete_name() -> list[str]:
    return list(Home.locate().config.channels)


Name = Annotated[str, typer.Argument(help="The channel's name.", autocompletion=_complete_name)]
Pairs = Annotated[list[str] | None, typer.Argument(metavar="[KEY=VALUE]...", help="As in user=sam@gmail.com.")]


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
    _save(home, name, {"kind": kind, **_read_settings(pairs or [])}, "Added", as_json)


@commands.command("set")
def set_settings(name: Name, pairs: Pairs = None, as_json: AsJson = False) -> None:
    """Change a channel's settings. KEY= with no value takes one off."""
    home = Home.locate()
    current = ChannelConnection(home, name).entry.model_dump(exclude_none=True)
    _save(home, name, current | _read_settings(pairs or []), "Changed", as_json)


@commands.command("list")
def list_channels(as_json: AsJson = False) -> None:
    """Each channel, how many messages wait for it, and what is wrong with it."""
    with opened(sync=False) as (home, canon):
        channels = [_channel_json(canon, name, entry.kind) for name, entry in home.config.channels.items()]
    rows = [[channel[key] for key in ("name", "kind", "waiting", "cause")] for channel in channels]
    output_table(as_json, channels, ["Name", "Kind", "Waiting", "Trouble"], rows, empty=_NO_CHANNELS)


@commands.command()
def login(name: Name) -> None:
    """Store the channel's token, password or Apprise URL from a hidden prompt or standard input."""
    admin.log_in_channel(Home.locate(), name, ask_secret, echo)
    echo(f"Stored. `pulse channel test {name}` tries it.")


@commands.command()
def test(
    name: Annotated[str | None, typer.Argument(help="One channel, else all.", autocompletion=_complete_name)] = None,
    as_json: AsJson = False,
) -> None:
    """Send a test push now, and say whether you can reply there."""
    home = Home.locate()
    names = [name] if name else list(home.config.channels)
    with progress("Sending"):
        tests = [admin.try_channel(home, name) for name in names]
    lines = [test.summary for test in tests] or [_NO_CHANNELS]
    output(as_json, tests, *lines)
    if not all(test.works for test in tests):
        raise typer.Exit(1)


@commands.command()
def remove(name: Name) -> None:
    """Stop pushing to a channel, and delete its secret. The conversation stays."""
    admin.remove_channel(Home.locate(), name)
    echo(f"Removed {name}.")


@app.command()
def listen(
    every: Annotated[float, typer.Option(min=1, max=3600, metavar="SECONDS", help="How often to look.")] = 10,
    once: Annotated[bool, typer.Option("--once", help="Look once, then stop.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="With --once, print the answers as JSON.")] = False,
) -> None:
    """Answer replies from your channels as they come, instead of at the next wake. Ctrl-C stops it."""
    home = Home.locate()
    names = [name for name in home.config.channels if ChannelConnection(home, name).listens]
    if not names:
        raise UsageError("No channel takes replies. Add one of kind telegram or ntfy, then run `pulse channel login`.")
    if as_json and not once:
        raise UsageError("--json needs --once, since listening never ends.")
    if not once:
        echo(f"Listening on {', '.join(names)}. Ctrl-C stops it.")
        _keep_listening(home, every)
    answers = admin.listen_once(home)
    for trouble in admin.listening_troubles(home):
        warn(trouble)
    output(as_json, answers, *(answers or ["Nothing to answer."]))


def _read_settings(pairs: list[str]) -> dict[str, str]:
    """Read KEY=VALUE arguments. An error repeats none of them, since one may be a token or an Apprise URL."""
    if not all(re.match(r"[\w-]+=", pair) for pair in pairs):
        fix = "Write each setting as KEY=VALUE, as in url=ntfy.example.org."
        raise UsageError(f"{fix} `pulse channel login` takes secrets.")
    settings = read_pairs(pairs)
    if "kind" in settings:
        raise UsageError("A channel keeps its kind. Add another channel instead.")
    return settings


def _save(home: Home, name: str, values: dict[str, object], verb: str, as_json: bool) -> None:
    home = admin.save_channel(home, name, values)
    next_step = f"`pulse channel test {name}` tries it now."
    if admin.channel_lacks_login(home, name):
        next_step = f"Next, run `pulse channel login {name}`."
    shown = {"name": name, "kind": home.config.channels[name].kind}
    lines = [f"{verb} {name}. {next_step}"]
    if trouble := admin.topic_trouble(home, name):
        warn(f"Nothing is sent yet to {trouble}")
        lines = [f"{verb} {name}."]
    elif address := admin.subscription(home, name):
        shown["subscribe"] = address
        lines += [admin.HOW_TO_SUBSCRIBE, f"  {address}"]
    output(as_json, shown, *lines)


def _channel_json(canon: Canon, name: str, kind: str) -> dict[str, object]:
    state = channel_state(canon, name)
    trouble: dict[str, object] = dict.fromkeys(("cause", "fix", "retry_at"))
    if incident := state.incidents.get("send") or state.incidents.get("hear"):
        trouble = {"cause": incident.failure.cause, "fix": incident.failure.fix, "retry_at": incident.retry_at}
    return {"name": name, "kind": kind, "waiting": len(Pushes(canon.db, name).waiting(state.after)), **trouble}


def _keep_listening(home: Home, every: float) -> NoReturn:
    """Answer replies until the process is stopped. Each trouble is told once, when it begins."""
    known: list[str] = []
    while True:
        try:
            home = home.reloaded()
            for answer in admin.listen_once(home):
                echo(answer)
            current = admin.listening_troubles(home)
        except (CanonError, UsageError) as error:  # An unmounted vault or a half-edited setting comes right again.
            current = [str(error)]
        for trouble in current:
            if trouble not in known:
                warn(trouble)
        known = current
        time.sleep(every)
