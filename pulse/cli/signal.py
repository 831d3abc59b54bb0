"""`pulse signal`."""

from typing import Annotated

import typer

from canon.signals import KINDS, Signal, SignalResult
from canon.text import one_line
from pulse.cli.shared import AsJson, opened, print_json, print_table, say
from pulse.errors import UsageError
from pulse.wake.signals import acknowledge

app = typer.Typer()
commands = typer.Typer(no_args_is_help=True, help="The queue by which other programs get a wake's attention.")
app.add_typer(commands, name="signal")

MAX_CHARS = 1000


@commands.command()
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


@commands.command("list")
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


@commands.command()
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
