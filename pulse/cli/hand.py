"""`pulse hand`."""

from typing import Annotated

import typer

from canon.store import Canon
from canon.tasks import Task
from pulse.cli.shared import AsJson, opened, print_json, print_table, say, warn
from pulse.cli.task import Expect, TaskId
from pulse.errors import UsageError
from pulse.hands import approval
from pulse.hands.hand import Hand, hand_of
from pulse.hands.standing import HandStatus, hand_statuses
from pulse.home import Home

app = typer.Typer()
commands = typer.Typer(no_args_is_help=True, help="Let an outside agent work on a Task, watch it, and stop it.")
app.add_typer(commands, name="hand")

_STATE_NAMES = {"done": "proposes Done", "blocked": "proposes Blocked"}


@commands.command()
def approve(
    task_id: TaskId,
    expect: Expect = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Begin a new conversation. Its files stay.")] = False,
    as_json: AsJson = False,
) -> None:
    """Approve a Task, as it is worded now, for an agent. The next wake or tend starts the hand."""
    with opened() as (home, canon):
        task, brief = approval.approve(home, canon, task_id, expect, fresh=fresh)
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


@commands.command("list")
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


@commands.command()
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


@commands.command()
def stop(task_id: TaskId, as_json: AsJson = False) -> None:
    """End a hand's run and take back its approval. The Task stays as open as it was."""
    with opened() as (home, canon):
        task = canon.tasks.resolve(task_id)
        approval.stop(home, canon, _hand(canon, task))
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
