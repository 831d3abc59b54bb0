"""`pulse tend`."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from pulse.cli.shared import AsJson, print_json, say, warn
from pulse.home import Home
from pulse.voice.phrasing import counted, listed

if TYPE_CHECKING:
    from pulse.tend.run import TendReport

app = typer.Typer()


@app.command()
def tend(
    scope: Annotated[
        Literal["full", "tasks", "inbox", "knowledge", "health"],
        typer.Option(case_sensitive=False, help="Do only this part."),
    ] = "full",
    dry: Annotated[bool, typer.Option("--dry-run", help="Show what would be done, and change nothing.")] = False,
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Print only what could not be done.")] = False,
    as_json: AsJson = False,
) -> None:
    """Keep house in the vault: the board, the inbox, the notes, reviews and git."""
    from pulse.tend import run

    with _bar() as progress:
        report = run.tend(Home.initialized(), run.Scope(scope), dry=dry, progress=progress)
    if as_json:
        print_json(report)
        return
    if not quiet:
        say(*_told(report))
    for sentence in report.left:
        warn(sentence)


def _told(report: "TendReport") -> list[str]:
    if report.status == "busy":
        return ["The vault is being tended already, so this run did nothing."]
    if report.status == "paused":
        return ["Pulse is paused, so nothing was tended. `pulse resume` ends that."]
    lines = [f"  {verb}: {listed(subjects[:5], len(subjects), '; ')}" for verb, subjects in report.done.items()]
    if report.dry_run:
        files = [f"  {path}" for path in report.changed[:30]] + ["  …"] * (len(report.changed) > 30)
        would = f"It would change {counted(len(report.changed), 'file')}:" if files else "There is nothing to do."
        return ["A dry run: nothing was changed.", *lines, would, *files]
    git = [f"Committed as {report.commit}."] * bool(report.commit) + ["Pushed."] * report.pushed
    if not lines:
        return ["There was nothing to tend.", *git]
    return [f"Tended {counted(len(report.changed), 'file')}", *lines, *git, f"To take it back: pulse undo {report.id}"]


@contextmanager
def _bar() -> Iterator[Callable[[str, int, int], None]]:
    if not sys.stderr.isatty():
        yield lambda *_: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    columns = TextColumn("Tending: {task.description:9}"), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=None)
        yield lambda name, done, total: bar.update(task, description=name, completed=done, total=total, refresh=True)
