"""`pulse status`, `unanswered` and `doctor`."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

import typer

from canon.errors import StorageError
from canon.tasks import Scope
from pulse.cli.shared import AsJson, echo, echo_prose, opened, output, output_table, print_json
from pulse.cli.source import source_json
from pulse.cli.task import task_json
from pulse.home import why_paused
from pulse.language.phrasing import counted, labelled, listed, moment_name, sentence
from pulse.llm import model_state
from pulse.voice import briefs
from pulse.voice.deadlines import near_notices, notice_line
from pulse.voice.interruptions import STOPPAGES
from pulse.voice.orientation import Orientation
from pulse.voice.silence import silence_lines
from pulse.voice.unanswered import Unanswered, came_today, how_long, unanswered, unanswered_line, unread_clauses

app = typer.Typer()

_CELL = timedelta(minutes=30)
_CELLS = 48
_SIGNS = {"success": "█", "empty": "▁", "partial": "▒"}
_FAILED, _NOT_READ = "x", "·"
_WEAKEST_FIRST = "·▁▒█x"  # In one cell, a failure outweighs a read, and a read with news an empty one.


@app.command()
def status(as_json: AsJson = False) -> None:
    """What's up, then how well each source was covered over the last day."""
    with opened(sync=False) as (home, canon):
        troubles = [stoppage.diagnosis for stoppage in canon.state.all(STOPPAGES).values()]
        try:
            canon.sync()
        except StorageError as error:
            troubles = list(dict.fromkeys([*troubles, str(error)]))
        view = Orientation(canon, home.config, home.clock())
        strips = {name: _strip(view, name) for name in view.states}
        last = canon.wakes.last_at()
        summary = briefs.whats_up(view).text
        judge = _judge_json(view)
        silent = silence_lines(canon, view.now, home.config.zone)
        if as_json:
            shown = {
                "summary": summary,
                "focus": {**task_json(view.focus.task), "why": view.focus.why} if view.focus else None,
                "open_tasks": canon.tasks.count(Scope.OPEN),
                "unanswered": [_unanswered_json(view, entry) for entry in unanswered(view)],
                "deadlines": [notice_line(view, notice) for notice in near_notices(view, view.today)],
                "sources": [{**source_json(name, state), "strip": strips[name]} for name, state in view.states.items()],
                "unknown": view.unknown,
                "trouble": troubles,
                "judge": judge,
                "paused": bool(why_paused(home)),
                "silent": silent,
                "last_wake_at": last,
            }
            print_json(shown)
            return
        echo_prose(*(f"The last wake stopped. {trouble}\n" for trouble in troubles), summary)
        echo("", *_coverage_lines(view, strips), *_judge_lines(judge), *silent)
        if pause_notice := why_paused(home):
            echo(pause_notice)
        if last:
            echo(f"Last wake: {moment_name(last, view.now, home.config.zone)}.")
        else:
            echo("Pulse has not woken yet. Run `pulse wake`.")


@app.command("unanswered")
def list_unanswered(as_json: AsJson = False) -> None:
    """Direct messages that are no Task, seem to expect your reply, and had none by the next morning."""
    with opened() as (home, canon):
        view = Orientation(canon, home.config, home.clock())
        entries = unanswered(view)
        rows = [(entry.person, entry.subject, how_long(view, entry), entry.first.ref) for entry in entries]
        shown = [_unanswered_json(view, entry) for entry in entries]
        empty = "No message that I have read has gone unanswered overnight."
        output_table(as_json, shown, ("From", "Subject", "Waiting", "Reference"), rows, empty=empty)
        if not as_json and (remarks := _beyond_the_list(view)):
            echo_prose(*remarks)


@app.command()
def doctor(as_json: AsJson = False) -> None:
    """Check the home, the vault, the sources and every invariant. Problems exit with 1, advice with 0."""
    from pulse.admin.doctor import diagnose

    with opened(sync=False) as (home, canon):
        findings = diagnose(home, canon)
    healthy = all(finding.severity == "advice" for finding in findings)
    lines = [f"{finding.severity}: {finding.message}" for finding in findings]
    if healthy:
        lines.append("No problems found.")
    output(as_json, {"ok": healthy, "findings": findings}, *lines, prose=True)
    if not healthy:
        raise typer.Exit(1)


def _unanswered_json(view: Orientation, entry: Unanswered) -> dict[str, Any]:
    first = entry.first
    named = {"ref": first.ref, "person": first.end.person, "subject": entry.subject, "since": view.local(first.at)}
    return named | {"refs": [message.ref for message in entry.messages]}


def _beyond_the_list(view: Orientation) -> list[str]:
    """Say what keeps the list from being the whole story."""
    fresh = [unanswered_line(view, entry) for entry in came_today(view)]
    doubts = [*unread_clauses(view), *view.unknown]
    return [*labelled({"New today": listed(fresh[:5], len(fresh), "; ")}), *map(sentence, doubts)]


def _judge_json(view: Orientation) -> dict[str, Any]:
    settings = view.config.judge
    state = model_state(view.canon, view.today)
    trouble = None
    if state.incident and settings.kind != "embedded":
        trouble = f"{state.incident.failure.cause}. {state.incident.failure.fix}"
    unread = view.canon.ledger.count_unknown_language(view.now - timedelta(days=7))
    model = settings.model_dump(include={"kind", "model", "daily_calls"})
    return {**model, **state.usage.model_dump(), "trouble": trouble, "unknown_language": unread}


def _judge_lines(judge: dict[str, Any]) -> Iterator[str]:
    if judge["kind"] != "embedded":
        calls = f"{judge['calls']:,} of {judge['daily_calls']:,}"
        tokens = judge["input_tokens"] + judge["output_tokens"]
        yield f"Model: {judge['model'] or judge['kind']}, {calls} requests and {tokens:,} tokens today."
    if judge["trouble"]:
        yield f"The model cannot be used: {judge['trouble']}"
    if unread := judge["unknown_language"]:
        yield f"{counted(unread, 'message')} this week went unread for their language; see `pulse model --help`."


def _strip(view: Orientation, name: str) -> str:
    """Return a sign for each half hour of a source's last day, oldest first."""
    newest = _cell_of(view.now)
    signs = dict.fromkeys(range(newest - _CELLS + 1, newest + 1), _NOT_READ)
    for receipt in view.canon.receipts.since(name, view.now - _CELLS * _CELL):
        cell = _cell_of(receipt.at)
        if cell in signs:
            signs[cell] = max(signs[cell], _SIGNS.get(receipt.outcome, _FAILED), key=_WEAKEST_FIRST.index)
    # A failed source is not tried on every wake, but it stays failed until it is read again.
    return re.sub(f"{_FAILED}{_NOT_READ}+", lambda run: _FAILED * len(run[0]), "".join(signs.values()))


def _cell_of(moment: datetime) -> int:
    return int(moment.timestamp() // _CELL.total_seconds())


def _coverage_lines(view: Orientation, strips: dict[str, str]) -> list[str]:
    if not strips:
        return []
    width = max(map(len, strips))
    lines = [f"{'':{width}}  {'a day ago':{_CELLS - 3}}now"]
    for name, state in view.states.items():
        through = state.covered_through
        note = f"through {moment_name(through, view.now, view.config.zone)}" if through else "not read yet"
        lines.append(f"{name:{width}}  {strips[name]}  {note}")
        if state.incident:
            failure = state.incident.failure
            lines.append(f"{'':{width}}  {failure.outcome}: {failure.cause}. {failure.fix}")
    return [*lines, f"{'':{width}}  █ news  ▁ nothing new  ▒ partial  x failed  · not read", ""]
