"""`pulse hand`, `mcp` and `signal`."""

import sys
from importlib.util import find_spec
from typing import Annotated

import typer

from canon.signals import KINDS, Signal, SignalResult
from canon.store import Canon
from canon.tasks import Task
from canon.text import one_line
from pulse.cli.shared import AsJson, opened, print_json, print_table, say, warn
from pulse.cli.task import Expect, TaskId
from pulse.errors import UsageError
from pulse.hands.dispatch import approve_hand, stop_hand
from pulse.hands.hand import Hand, hand_of
from pulse.hands.status import HandStatus, hand_statuses
from pulse.home import Home
from pulse.signals import acknowledge

app = typer.Typer()
hand_commands = typer.Typer(no_args_is_help=True, help="Let an outside agent work on a Task, watch it, and stop it.")
_STATE_NAMES = {"done": "proposes Done", "blocked": "proposes Blocked"}
signal_commands = typer.Typer(no_args_is_help=True, help="The queue by which other programs get a wake's attention.")
MAX_CHARS = 1000


app.add_typer(hand_commands, name="hand")


@hand_commands.command()
def approve(
    task_id: TaskId,
    expect: Expect = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Begin a new conversation. Its files stay.")] = False,
    as_json: AsJson = False,
) -> None:
    """Approve a Task, as it is worded now, for an agent. The next wake or tend starts the hand."""
    with opened() as (home, canon):
        task, brief = approve_hand(home, canon, task_id, expect, fresh=fresh)
        shown = _shown(home, _standing(canon, task))
    if as_json:
        print_json({**shown, "brief": brief.text})
        return
    when = f"It waits: {shown['reason']}." if shown["reason"] else "A wake or `pulse tend` carries it from here."
    say(
        f"Approved for {shown['runner']}, which is told this:\n",
        *(f"    {line}".rstrip() for line in brief.text.splitlines()),
        f"\n{when} It works in {shown['folder']}",
        f"`pulse hand stop {task.id}` takes the approval back, and so does any change to those words.",
    )
    if shown["runner"] == "command":
        warn("A command has no sandbox but the one that its own line sets up.")


@hand_commands.command("list")
def list_hands(
    past_too: Annotated[bool, typer.Option("--all", help="Stopped ones too.")] = False, as_json: AsJson = False
) -> None:
    """Every approved Task, and where its hand stands."""
    with opened() as (home, canon):
        found = [_shown(home, one) for one in hand_statuses(canon, past_too=past_too)]
    if as_json:
        print_json(found)
        return
    rows = [
        (one["title"], _STATE_NAMES.get(str(one["state"]), one["state"]), one["reason"], one["runs"], one["task"])
        for one in found
    ]
    print_table(["Task", "Hand", "Why", "Runs", "Id"], rows, empty="No hands. `pulse hand approve TASK` makes one.")


@hand_commands.command()
def log(
    task_id: TaskId,
    lines: Annotated[int, typer.Option("--lines", "-n", min=1, help="How many of each run's last lines.")] = 40,
    as_json: AsJson = False,
) -> None:
    """What a hand has said and done, run by run."""
    with opened() as (home, canon):
        hand = _hand(canon, canon.tasks.resolve(task_id))
    runs = {number: run for number in range(1, hand.runs + 1) if (run := hand.run(home, number)).began}
    states = {number: "running" if run.running else run.failure or "ended" for number, run in runs.items()}
    if as_json:
        print_json([{"run": n, "state": states[n], "lines": run.transcript()[-lines:]} for n, run in runs.items()])
        return
    for number, run in runs.items():
        say(f"Run {number}: {states[number]}", *(f"  {line}" for line in run.transcript()[-lines:]))
    say(f"Its files are in {hand.work(home)}" if runs else "It has not run yet.")


@hand_commands.command()
def stop(task_id: TaskId, as_json: AsJson = False) -> None:
    """End a hand's run and take back its approval. The Task stays as open as it was."""
    with opened() as (home, canon):
        task = canon.tasks.resolve(task_id)
        stop_hand(home, canon, _hand(canon, task))
        shown = _shown(home, _standing(canon, task))
    if as_json:
        print_json(shown)
    else:
        say(f"Stopped: {task.title}.{' The Task is still open, and yours again.' if task.is_open else ''}")


def _hand(canon: Canon, task: Task) -> Hand:
    if hand := hand_of(canon, task.record.number):
        return hand
    raise UsageError(f"{task.id} has no hand in this home. `pulse hand list` shows those that there are.")


def _standing(canon: Canon, task: Task) -> HandStatus:
    return next(one for one in hand_statuses(canon, past_too=True) if one.task.id == task.id)


def _shown(home: Home, one: HandStatus) -> dict[str, object]:
    hand = one.hand
    ended = one.state == "running" and not hand.run(home).running
    state, reason = ("ended", "the next wake takes in its report") if ended else (one.state, one.reason)
    return {"task": one.task.id, "title": one.task.title, "state": state, "reason": reason} | {
        "runner": hand.runner,
        "thread": hand.thread,
        "runs": hand.runs,
        "folder": hand.work(home),
    }


@app.command()
def mcp() -> None:
    """Serve Tasks, notes and the conversation to Claude, Codex or any MCP client, on standard input and output."""
    if not (find_spec("mcp") and find_spec("mcp_types")):  # The second tells version 2 of the SDK from version 1.
        raise UsageError("The MCP server needs the `mcp` extra. In Pulse's folder, run: pipx install --force '.[all]'")
    from pulse.mcp.server import serve

    home = Home.initialized()
    if sys.stdin.isatty():
        warn("This is for an MCP client to start, as in `claude mcp add pulse -- pulse mcp`. Ctrl-D ends it.")
    serve(home)


app.add_typer(signal_commands, name="signal")


@signal_commands.command()
def add(
    kind: Annotated[str, typer.Argument(help=f"One of {', '.join(KINDS)}.", autocompletion=lambda: KINDS)],
    key: Annotated[str, typer.Option(help="Names the event. The same key again adds nothing.")],
    ref: Annotated[str | None, typer.Option(help="The source, file or record that it is about.")] = None,
    as_json: AsJson = False,
) -> None:
    """Add a signal for the next wake."""
    if kind not in KINDS:
        raise UsageError(f"{kind!r} is not a kind of signal. The kinds are {', '.join(KINDS)}.")
    if not key.strip() or max(len(key), len(ref or "")) > MAX_CHARS:
        raise UsageError(f"--key needs 1 to {MAX_CHARS:,} characters, and --ref at most as many.")
    if kind != "change" and not ref:
        raise UsageError(f"A {kind} signal needs --ref, to say what is due.")
    with opened(sync=False) as (_, canon):
        signal_id = canon.signals.add(kind, key, ref)
    if as_json:
        print_json({"id": signal_id})
    else:
        say(signal_id)


@signal_commands.command("list")
def list_signals(
    settled_too: Annotated[bool, typer.Option("--all", help="Accepted and rejected ones too.")] = False,
    as_json: AsJson = False,
) -> None:
    """Pending signals, and the queue's revision."""
    with opened(sync=False) as (_, canon):
        revision, signals = canon.signals.page(settled_too=settled_too)
    if as_json:
        print_json({"revision": revision, "signals": [_signal_json(signal) for signal in signals]})
        return
    rows = [(one.id, one.kind, one_line(one.key), one.ref, one.status, one.result or one.reason) for one in signals]
    print_table(["Id", "Kind", "Key", "Ref", "Status", "Result"], rows, empty="No signals.")
    say(f"Queue revision {revision}")


@signal_commands.command()
def ack(
    signal_id: Annotated[str, typer.Argument(metavar="ID")],
    queue_revision: Annotated[int, typer.Option(help="The revision at which you saw it pending.")],
    result: Annotated[str | None, typer.Option(metavar="PATH@REV", help="The revision that integrates it.")] = None,
    no_change: Annotated[str | None, typer.Option(metavar="WHY", help="Accept it as changing nothing.")] = None,
    reject: Annotated[str | None, typer.Option(metavar="WHY", help="Reject it as invalid or unsafe.")] = None,
    as_json: AsJson = False,
) -> None:
    """Acknowledge a signal that you have dealt with."""
    reasons = [one_line(given)[:MAX_CHARS] for given in (result, no_change, reject) if given is not None]
    if len(reasons) != 1 or not reasons[0]:
        raise UsageError("Give exactly one of --result PATH@REV, --no-change WHY and --reject WHY.")
    with opened(sync=False) as (home, canon):
        if result:
            path, _, revision = result.rpartition("@")
            if not path or not revision.isdecimal():
                raise UsageError(f"--result cannot be {result!r}. Give a path and a revision, as in tasks/bike.md@3.")
            path = canon.vault.checked(path)
            canon.sync_for(canon.records.at(path))
            disposal = SignalResult("accepted", "integrated", (path, int(revision)))
        else:
            disposal = SignalResult("rejected" if reject else "accepted", reasons[0])
        acknowledge(canon, home.config, signal_id, queue_revision, disposal)
        signal = canon.signals.get(signal_id)
    if as_json:
        print_json(_signal_json(signal))
    else:
        say(f"{signal.id} is {signal.status}.")


def _signal_json(signal: Signal) -> dict[str, object]:
    return {name: getattr(signal, name) for name in ("id", "kind", "key", "ref", "at", "status", "result", "reason")}
