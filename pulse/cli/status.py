"""`pulse status` and `doctor`."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

import typer

from canon.errors import StorageError
from canon.tasks import Scope
from pulse.cli.shared import AsJson, opened, print_json, say, tell
from pulse.cli.source import source_json
from pulse.cli.task import task_json
from pulse.home import paused
from pulse.language.phrasing import counted, moment_name
from pulse.llm import model_state
from pulse.voice import briefs
from pulse.voice.interruptions import STOPPAGES
from pulse.voice.orientation import Orientation

app = typer.Typer()

_CELL = timedelta(minutes=30)
_CELLS = 48
_SIGNS = {"success": "█", "empty": "▁", "partial": "▒"}
_FAILED, _NOT_READ = "x", "·"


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
        last, summary = canon.wakes.last_at(), briefs.whats_up(view).text
        judging = _judging(view)
        if as_json:
            print_json(
                {
                    "summary": summary,
                    "focus": view.focus and {**task_json(view.focus.task), "why": view.focus.why},
                    "open_tasks": canon.tasks.count(Scope.OPEN),
                    "sources": [
                        {**source_json(name, state), "strip": strips[name]} for name, state in view.states.items()
                    ],
                    "unknown": view.unknown,
                    "trouble": troubles,
                    "judge": judging,
                    "paused": bool(paused(home)),
                    "last_wake_at": last,
                }
            )
            return
        zone = home.config.zone
        tell(*(f"The last wake stopped. {trouble}\n" for trouble in troubles), summary)
        say("", *_coverage(view, strips))
        for line in filter(None, [*_judging_lines(judging), paused(home)]):
            say(line)
        say(
            f"Last wake: {moment_name(last, view.now, zone)}." if last else "Pulse has not woken yet. Run `pulse wake`."
        )


def _judging(view: Orientation) -> dict[str, Any]:
    settings, state = view.config.judge, model_state(view.canon, view.today)
    failure = state.incident.failure if state.incident and settings.kind != "embedded" else None
    unread = view.canon.evidence.count_unknown_language(view.now - timedelta(days=7))
    return {
        **settings.model_dump(include={"kind", "model", "daily_calls"}),
        **state.usage.model_dump(),
        "trouble": failure and f"{failure.cause}. {failure.fix}",
        "unknown_language": unread,
    }


def _judging_lines(judging: dict[str, Any]) -> Iterator[str]:
    if judging["kind"] != "embedded":
        calls, tokens = (
            f"{judging['calls']:,} of {judging['daily_calls']:,}",
            judging["input_tokens"] + judging["output_tokens"],
        )
        yield f"Model: {judging['model'] or judging['kind']}, {calls} requests and {tokens:,} tokens today."
    if judging["trouble"]:
        yield f"The model cannot be used: {judging['trouble']}"
    if unread := judging["unknown_language"]:
        yield f"{counted(unread, 'message')} this week went unread for their language; see `pulse model --help`."


def _strip(view: Orientation, name: str) -> str:
    """A sign for each half hour. A failure outweighs a read, and a read with news an empty one."""
    weight = (_NOT_READ, _SIGNS["empty"], _SIGNS["partial"], _SIGNS["success"], _FAILED)
    cells = [_NOT_READ] * _CELLS
    for receipt in view.canon.receipts.since(name, view.now - _CELLS * _CELL):
        place = _CELLS - 1 - (_cell_of(view.now) - _cell_of(receipt.at))
        if 0 <= place < _CELLS:
            cells[place] = max(cells[place], _SIGNS.get(receipt.outcome, _FAILED), key=weight.index)
    # A failed source is not tried on every wake, but it stays failed until it is read again.
    return re.sub(f"{_FAILED}{_NOT_READ}+", lambda run: _FAILED * len(run[0]), "".join(cells))


def _cell_of(moment: datetime) -> int:
    return int(moment.timestamp() // _CELL.total_seconds())


def _coverage(view: Orientation, strips: dict[str, str]) -> list[str]:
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


@app.command()
def doctor(as_json: AsJson = False) -> None:
    """Check the home, the vault, the sources and every invariant. Problems exit with 1, advice with 0."""
    from pulse.admin.doctor import diagnose

    with opened(sync=False) as (home, canon):
        findings = diagnose(home, canon)
    healthy = all(finding.severity == "advice" for finding in findings)
    if as_json:
        print_json({"ok": healthy, "findings": findings})
    else:
        tell(*(f"{finding.severity}: {finding.message}" for finding in findings), *(["No problems found."] * healthy))
    raise typer.Exit(not healthy)
