"""`pulse forget`."""

import sys
from collections.abc import Iterator
from dataclasses import asdict
from typing import Annotated

import typer

from canon.errors import NotFoundError
from canon.store import Canon
from pulse.cli.shared import AsJson, opened, print_json, progress, say, warn
from pulse.errors import PulseError
from pulse.forget.apply import apply, finish
from pulse.forget.marks import unfinished
from pulse.forget.plan import ChangedLine, Plan, make_plan
from pulse.forget.subject import find_subject
from pulse.home import Home
from pulse.voice.phrasing import counted, listed

app = typer.Typer()

_IN_THE_HOME = {
    "revisions": ("revision in history", "revisions in history"),
    "messages": ("message of the conversation", "messages of the conversation"),
    "evidence": ("entry in the ledger of evidence", "entries in the ledger of evidence"),
    "signals": ("signal", "signals"),
    "state": ("working value", "working values"),
    "recordings": ("recording", "recordings"),
}
_BEYOND_REACH = (
    "the sources themselves",
    "what was pushed to your devices",
    "backups and exported recordings",
    "other machines' homes",
    "your files that are hidden or not Markdown",
)


@app.command()
def forget(
    words: Annotated[list[str], typer.Argument(metavar="NAME|PATH", help="A person, a Task's id, or a vault file.")],
    also: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Another name to replace everywhere. Repeatable.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do it without asking.")] = False,
    as_json: AsJson = False,
) -> None:
    """Purge a person or a record from the vault, history, search and recordings. It shows what will go first."""
    typed, asks = " ".join(words), not (yes or as_json) and sys.stdin.isatty()
    with opened() as (home, canon):
        if resumed := unfinished(canon) is not None:
            finish(canon)
            warn("An earlier `pulse forget` had been cut short. It is finished now.")
        try:
            plan = _plan(home, canon, typed, also or [])
        except NotFoundError:
            if resumed:
                return
            raise
        if not as_json:
            say(*_told(plan, home))
        applied = not plan.is_empty and (yes or (asks and typer.confirm("Forget this? It cannot be undone.")))
        if applied:
            _apply_as_shown(home, canon, plan, typed, also or [])
    if as_json:
        print_json(_as_data(plan, home, applied))
    elif applied:
        say("Forgotten.")
    elif not plan.is_empty:
        say("Nothing was changed." + ("" if asks else " To do it, run the same command with --yes."))


def _plan(home: Home, canon: Canon, typed: str, also: list[str]) -> Plan:
    with progress("Searching"):
        strays = canon.sync()
        return make_plan(home, canon, find_subject(home, canon, typed, also), strays)


def _apply_as_shown(home: Home, canon: Canon, shown: Plan, typed: str, also: list[str]) -> None:
    with home.wake_lock() as ours, canon.db.lock():
        if not ours:
            raise PulseError("A wake is running, so nothing was forgotten. Try again in a minute.")
        plan = _plan(home, canon, typed, also)
        if _reach(plan) - _reach(shown):
            raise PulseError("The vault has changed meanwhile, so nothing was forgotten. Run the command again.")
        with progress("Forgetting"):
            apply(home, canon, plan)


def _reach(plan: Plan) -> set[str]:
    files = {record.path for record in plan.subject.records} | {change.path for change in plan.changes}
    return files | set(map(str, plan.loose.removed))


def _as_data(plan: Plan, home: Home, applied: bool) -> dict[str, object]:
    def lines(found: list[ChangedLine], outcome: str) -> list[dict[str, object]]:
        return [{outcome if name == "outcome" else name: part for name, part in asdict(one).items()} for one in found]

    return {
        "subject": plan.subject.label,
        "applied": applied,
        "names": plan.subject.names,
        "removed": [{"path": one.path, "kind": one.kind, "title": one.title} for one in plan.subject.records],
        "changed": lines(plan.changed, "becomes"),
        "purged": plan.traces.counts,
        "other_files": list(map(str, plan.loose.reach)),
        "left": lines(plan.left, "why"),
        "beyond_reach": _beyond_reach(home),
    }


def _told(plan: Plan, home: Home) -> Iterator[str]:
    subject = plan.subject
    aliases = [name for name in subject.names if name != subject.label]
    if plan.is_empty:
        yield f"Pulse holds nothing of {subject.label} that it can forget."
    else:
        yield f"Forgetting {subject.label}{f' (also {listed(aliases)})' if aliases else ''}."
    counts = [counted(count, *_IN_THE_HOME[name]) for name, count in plan.traces.counts.items() if count]
    sections = {
        "Deleted, with their history": [record.path for record in subject.records],
        "Changed": [f"{_place(one)}: {one.text}\n      → {one.outcome or '(the line goes)'}" for one in plan.changed],
        "Plans, logs and hands' folders": [
            f"{place} ({'deleted' if place in plan.loose.removed else 'loses the name'})" for place in plan.loose.reach
        ],
        "Purged from the home": counts,
        "Left": [f"{_place(one)} ({one.outcome}){f': {one.text}' if one.text else ''}" for one in plan.left],
    }
    for heading, lines in sections.items():
        yield from [f"\n{heading}:", *(f"  {line}" for line in lines)] if lines else []
    if doubts := [name for name in subject.doubtful if any(name in one.text for one in plan.left)]:
        yield f'To replace those too, add --also "{doubts[0]}".'
    if not plan.is_empty:
        yield f"\nOut of Pulse's reach: {listed(_beyond_reach(home))}."
    if subject.keys and not plan.is_empty:
        yield "New messages and meetings are read as before, unless MIND.md or a source's settings exclude them."


def _beyond_reach(home: Home) -> list[str]:
    vault = home.config.vault
    in_git = any((folder / ".git").exists() for folder in (vault, *vault.parents))
    return ["the vault's git history"] * in_git + [*_BEYOND_REACH]


def _place(line: ChangedLine) -> str:
    return f"{line.path}:{line.line}" if line.line else line.path
