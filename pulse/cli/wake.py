"""`pulse wake`, `log` and `replay`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from canon.store import Canon
from pulse.cli.shared import AsJson, echo_prose, home_if_any, opened, output, output_table, print_json, progress
from pulse.config import WakeSettings
from pulse.errors import IdentityError, UsageError
from pulse.features import WAKE_STEPS
from pulse.home import Home
from pulse.home.config_file import write_private
from pulse.language.phrasing import counted
from pulse.run import Budget, watchdog
from pulse.wake.context import WakeReport
from pulse.wake.recording import Recording
from pulse.wake.resident import dry_run, wake_up

app = typer.Typer()


@app.command()
def wake(
    dry: Annotated[bool, typer.Option("--dry-run", help="Show what a wake would do, and change nothing.")] = False,
    budget: Annotated[
        str | None, typer.Option(metavar="SOFT,HARD", help="Seconds after which to start nothing, and to stop waiting.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Read what is new, keep the vault current, and speak if something deserves it. Run it every 30 minutes."""
    home = Home.locate()
    limits = home.config.wake
    allowed = Budget.starting_now(*_budget_seconds(budget, limits))
    grace = max(limits.watchdog_seconds - limits.hard_seconds, 1)
    scratch = None
    try:
        with watchdog(allowed.hard + grace), progress("Waking"):
            if dry:
                report, scratch = dry_run(home, allowed, WAKE_STEPS)
            else:
                report = wake_up(home, allowed, WAKE_STEPS)
    except IdentityError as error:
        if as_json:
            print_json({**WakeReport(status="refused").model_dump(mode="json"), "reason": str(error)})
        raise
    if as_json:
        print_json(report)
    elif scratch:
        echo_prose("A dry run: nothing was changed or sent.", *_report_lines(report, scratch))
    elif sys.stdout.isatty():
        with home.open() as canon:
            echo_prose(*_report_lines(report, canon))


@app.command()
def log(
    wake_id: Annotated[str | None, typer.Argument(metavar="[WAKE]", help="Show one wake's account, or `last`.")] = None,
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, max=10**6, help="How many wakes to list.")] = 20,
    as_json: AsJson = False,
) -> None:
    """List past wakes, newest first."""
    with opened(sync=False) as (home, canon):
        if not wake_id:
            reports = [Recording.model_validate_json(text).account for text in canon.wakes.latest(limit) if text]
            rows = [_log_row(report, home) for report in reports]
            headings = ["Wake", "When", "Read", "New Tasks", "Said"]
            output_table(as_json, reports, headings, rows, empty="No wakes yet. Run `pulse wake`.")
            return
        text = canon.wakes.recording(wake_id)
        if not text:
            raise UsageError(f"There is no wake {wake_id!r}. `pulse log` lists them.")
        report = Recording.model_validate_json(text).account
        output(as_json, report, *_report_lines(report, canon), prose=True)


@app.command()
def replay(
    which: Annotated[str, typer.Argument(metavar="WAKE", help="A wake's id, `last`, or an exported recording.")],
    fixtures: Annotated[
        Path | None, typer.Option(help="Judge afresh from this folder, with a file or folder named after each source.")
    ] = None,
    export: Annotated[Path | None, typer.Option(help="Also save the recording, with canon as it was.")] = None,
    as_json: AsJson = False,
) -> None:
    """Run a past wake again on a scratch copy, and report any difference. Nothing is sent."""
    from pulse.wake import replay as replaying

    located = Home.locate()
    home = home_if_any()
    file = Path(which)
    with progress("Replaying"):
        if file.is_file():
            recording = replaying.exported_wake(file)
            with replaying.as_usage_error(file):
                differences = replaying.replay(recording, fixtures, home)
        elif home:
            with home.open() as canon:
                recording = replaying.recorded_wake(canon, which)
            differences = replaying.replay(recording, fixtures, home)
        else:
            raise UsageError(f"There is no file {which}, and no home at {located.path} to look for such a wake in.")
    if export:
        if not export.parent.is_dir() or export.is_dir():
            raise UsageError(f"--export cannot write {export}. Give a file's name in a folder that exists.")
        write_private(export, recording.model_dump_json(exclude_defaults=True, indent=1) + "\n")
    lines = [f"First difference: {differences[0]}" if differences else "identical"]
    if len(differences) > 1:
        lines.append(f"There are {len(differences)} in all; --json lists them.")
    output(as_json, {"identical": not differences, "differences": differences}, *lines)
    if differences:
        raise typer.Exit(1)


def _budget_seconds(typed: str | None, limits: WakeSettings) -> tuple[float, float]:
    if typed is None:
        return limits.soft_seconds, limits.hard_seconds
    try:
        soft, hard = map(float, typed.split(","))
        if 0 <= soft <= hard <= 86400:
            return soft, hard
    except ValueError:
        pass
    raise UsageError(f"--budget cannot be {typed!r}. Give two numbers of seconds, the smaller first, as in 420,480.")


def _report_lines(report: WakeReport, canon: Canon) -> list[str]:
    if report.status == "busy":
        return ["Another wake is running, so this one did nothing."]
    if report.paused:
        return ["Pulse is paused, so this wake did nothing. `pulse resume` ends that."]
    lines = [f"Wake {report.id}"]
    for source in report.sources:
        aside = f", {len(source.set_aside):,} set aside" if source.set_aside else ""
        lines.append(f"  {source.name}: {source.outcome}, {source.cause or counted(source.items, 'item')}{aside}")
        lines += [f"    set aside {cause}" for cause in source.set_aside[:5]]
    lines += [f"  {group.count:,} {group.verdict}: {group.reason}" for group in report.evidence]
    lines += [f"  signal {signal.id} {signal.status}: {signal.reason}" for signal in report.signals]
    lines += [f"  updated {record_id}" for record_id in report.updated]
    lines += [f"  unknown: {clause}" for clause in report.unknown]
    said = [f"\n{message.text}" for message in map(canon.conversation.get, report.sent) if message]
    return lines + (said or ["Nothing to say."])


def _log_row(report: WakeReport, home: Home) -> list[object]:
    when = f"{report.at.astimezone(home.config.zone):%a %d %b %H:%M}" if report.at else ""
    read = ", ".join(f"{source.name} {source.outcome if source.cause else source.items}" for source in report.sources)
    return [report.id, when, read, len(report.created), len(report.sent)]
