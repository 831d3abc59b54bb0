"""`pulse hand`, `mcp` and `signal`."""

import sys
from importlib.util import find_spec
from typing import Annotated, Any

import typer

from canon.signals import KINDS, Signal, SignalResult
from canon.store import Canon
from canon.tasks import Task
from canon.text import one_line
from pulse.cli.shared import AsJson, echo, opened, output, output_table, print_json, warn
from pulse.cli.task import Expect, TaskId
from pulse.errors import UsageError
from pulse.hands.dispatch import approve_hand, stop_hand
from pulse.hands.hand import Hand, hand_of
from pulse.hands.status import HandStatus, hand_statuses
from pulse.home import Home
from pulse.signals import acknowledge

app = typer.Typer()
hand_commands = typer.Typer(no_args_is_help=True, help="Let an outside agent work on a Task, watch it, and stop it.")
signal_commands = typer.Typer(no_args_is_help=True, help="The queue by which other programs get a wake's attention.")
app.add_typer(hand_commands, name="hand")
app.add_typer(signal_commands, name="signal")

_STATE_NAMES = {"done": "proposes Done", "blocked": "proposes Blocked"}
_NO_HANDS = "No hands. `pulse hand approve TASK` makes one."
_MAX_CHARS = 1000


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
        hand = _hand_json(home, _status_of(canon, task))
    if as_json:
        print_json({**hand, "brief": brief.text})
        return
    when = f"It waits: {hand['reason']}." if hand["reason"] else "A wake or `pulse tend` carries it from here."
    echo(f"Approved for {hand['runner']}, which is told this:\n")
    echo(*(f"    {line}".rstrip() for line in brief.text.splitlines()))
    echo(f"\n{when} It works in {hand['folder']}")
    echo(f"`pulse hand stop {task.id}` takes the approval back, and so does any change to those words.")
    if hand["runner"] == "command":
        warn("A command has no sandbox but the one that its own line sets up.")


@hand_commands.command("list")
def list_hands(
    include_stopped: Annotated[bool, typer.Option("--all", help="Stopped ones too.")] = False, as_json: AsJson = False
) -> None:
    """Every approved Task, and where its hand stands."""
    with opened() as (home, canon):
        hands = [_hand_json(home, status) for status in hand_statuses(canon, include_stopped=include_stopped)]
    rows = [
        (hand["title"], _STATE_NAMES.get(hand["state"], hand["state"]), hand["reason"], hand["runs"], hand["task"])
        for hand in hands
    ]
    output_table(as_json, hands, ["Task", "Hand", "Why", "Runs", "Id"], rows, empty=_NO_HANDS)


@hand_commands.command()
def log(
    task_id: TaskId,
    lines: Annotated[int, typer.Option("--lines", "-n", min=1, help="How many of each run's last lines.")] = 40,
    as_json: AsJson = False,
) -> None:
    """What a hand has said and done, run by run."""
    with opened() as (home, canon):
        hand = _existing_hand(canon, canon.tasks.resolve(task_id))
    runs, text = [], []
    for number in range(1, hand.runs + 1):
        run = hand.run(home, number)
        if run.began:
            state = "running" if run.running else run.failure or "ended"
            last_lines = run.transcript()[-lines:]
            runs.append({"run": number, "state": state, "lines": last_lines})
            text += [f"Run {number}: {state}", *(f"  {line}" for line in last_lines)]
    output(as_json, runs, *text, f"Its files are in {hand.work(home)}" if runs else "It has not run yet.")


@hand_commands.command()
def stop(task_id: TaskId, as_json: AsJson = False) -> None:
    """End a hand's run and take back its approval. The Task stays as open as it was."""
    with opened() as (home, canon):
        task = canon.tasks.resolve(task_id)
        stop_hand(home, canon, _existing_hand(canon, task))
        hand = _hand_json(home, _status_of(canon, task))
    still_open = " The Task is still open, and yours again." if task.is_open else ""
    output(as_json, hand, f"Stopped: {task.title}.{still_open}")


@app.command()
def mcp() -> None:
    """Serve Tasks, notes and the conversation to Claude, Codex or any MCP client, on standard input and output."""
    if not (find_spec("mcp") and find_spec("mcp_types")):  # The second tells version 2 of the SDK from version 1.
        raise UsageError("The MCP server needs the `mcp` extra. Install Pulse again with '.[all]', as its README says.")
    from pulse.mcp.server import serve

    home = Home.initialized()
    if sys.stdin.isatty():
        warn("This is for an MCP client to start, as in `claude mcp add pulse -- pulse mcp`. Ctrl-D ends it.")
    serve(home)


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
    if not key.strip() or max(len(key), len(ref or "")) > _MAX_CHARS:
        raise UsageError(f"--key needs 1 to {_MAX_CHARS:,} characters, and --ref at most as many.")
    if kind != "change" and not ref:
        raise UsageError(f"A {kind} signal needs --ref, to say what is due.")
    with opened(sync=False) as (_, canon):
        signal_id = canon.signals.add(kind, key, ref)
    output(as_json, {"id": signal_id}, signal_id)


@signal_commands.command("list")
def list_signals(
    settled_too: Annotated[bool, typer.Option("--all", help="Accepted and rejected ones too.")] = False,
    as_json: AsJson = False,
) -> None:
    """Pending signals, and the queue's revision."""
    with opened(sync=False) as (_, canon):
        revision, signals = canon.signals.page(settled_too=settled_too)
    shown = {"revision": revision, "signals": [_signal_json(signal) for signal in signals]}
    rows = [
        (signal.id, signal.kind, one_line(signal.key), signal.ref, signal.status, signal.result or signal.reason)
        for signal in signals
    ]
    output_table(as_json, shown, ["Id", "Kind", "Key", "Ref", "Status", "Result"], rows, empty="No signals.")
    if not as_json:
        echo(f"Queue revision {revision}")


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
    reasons = [one_line(given)[:_MAX_CHARS] for given in (result, no_change, reject) if given is not None]
    if len(reasons) != 1 or not reasons[0]:
        raise UsageError("Give exactly one of --result PATH@REV, --no-change WHY and --reject WHY.")
    with opened(sync=False) as (home, canon):
        if result:
            path, _, revision = result.rpartition("@")
            if not path or not revision.isdecimal():
                raise UsageError(f"--result cannot be {result!r}. Give a path and a revision, as in tasks/bike.md@3.")
            path = canon.vault.checked(path)
            canon.sync_for(canon.records.at(path))
            outcome = SignalResult("accepted", "integrated", (path, int(revision)))
        else:
            outcome = SignalResult("rejected" if reject else "accepted", reasons[0])
        acknowledge(canon, home.config, signal_id, queue_revision, outcome)
        signal = canon.signals.get(signal_id)
    output(as_json, _signal_json(signal), f"{signal.id} is {signal.status}.")


def _existing_hand(canon: Canon, task: Task) -> Hand:
    if hand := hand_of(canon, task.record.number):
        return hand
    raise UsageError(f"{task.id} has no hand in this home. `pulse hand list` shows those that there are.")


def _status_of(canon: Canon, task: Task) -> HandStatus:
    return next(status for status in hand_statuses(canon, include_stopped=True) if status.task.id == task.id)


def _hand_json(home: Home, status: HandStatus) -> dict[str, Any]:
    hand = status.hand
    shown = {"task": status.task.id, "title": status.task.title, "state": status.state, "reason": status.reason}
    if status.state == "running" and not hand.run(home).running:
        shown.update(state="ended", reason="the next wake takes in its report")
    return {**shown, "runner": hand.runner, "thread": hand.thread, "runs": hand.runs, "folder": hand.work(home)}


def _signal_json(signal: Signal) -> dict[str, object]:
    return {name: getattr(signal, name) for name in ("id", "kind", "key", "ref", "at", "status", "result", "reason")}
