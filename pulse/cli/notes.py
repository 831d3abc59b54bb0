"""`pulse notes`."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime
from difflib import unified_diff
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from canon.history import OWNER
from canon.store import Canon
from canon.text import printable
from pulse.admin.notes import Upkeep, UpkeepResult, unreadable_notes
from pulse.cli.shared import AsJson, opened, print_json, print_table, progress, say, warn
from pulse.clock import system_clock
from pulse.config import NoteSettings
from pulse.errors import UsageError
from pulse.home import Home
from pulse.notes.index import entities_named, silent
from pulse.notes.lint import survey
from pulse.notes.payload import read_payload
from pulse.notes.writer import planned, write_notes

app = typer.Typer()
commands = typer.Typer(no_args_is_help=True, help="Notes on people and deals, in which every fact has a source.")
app.add_typer(commands, name="notes")

Apply = Annotated[bool, typer.Option("--apply", help="Make the changes. Without it they are only shown.")]
Glob = Annotated[str | None, typer.Option(help="Only the notes whose path fits, such as 'people/*.md'.")]

_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
_ROUTES = {"state_log": "State and Log", "log_only": "Log only", "skip": "not written"}


class FailOn(StrEnum):
    HARD = "hard"
    ANY = "any"
    NONE = "none"


@commands.command()
def write(
    note: Annotated[str, typer.Argument(help="A path in the vault, or the name of an existing note.")],
    payload_file: Annotated[typer.FileBinaryRead, typer.Option("--payload", metavar="FILE", help="JSON; - for stdin.")],
    apply: Apply = False,
    as_json: AsJson = False,
) -> None:
    """Write what one source says into a note's Log, State and frontmatter.

    A payload:

    {"date": "2026-03-02", "title": "Counter-offer", "src": "gmail://18e4",
     "summary": "Ana Silva countered at 12 months.",
     "facts": [{"key": "stage", "value": "5-negotiating",
                "importance": 9, "confidence": 9, "durability": 9}]}
    """
    payload = read_payload(payload_file, getattr(payload_file, "name", "The payload"))
    with opened() as (home, canon):
        path, types = _path_of(home, canon, note), home.config.notes.types
        before = canon.text_at(path)
        if apply:
            changed = bool(write_notes(canon, {path: payload}, author=OWNER, why="notes write", types=types))
            after = canon.text_at(path)
        else:
            changes = planned(canon, {path: payload}, types=types)
            changed, after = bool(changes), (changes and changes[0].text) or before
    facts = [(fact.key, *fact.weighed(payload.sources)) for fact in payload.facts]
    if as_json:
        routed = [dict(zip(("key", "score", "route"), fact, strict=True)) for fact in facts]
        print_json({"path": path, "changed": changed, "applied": apply and changed, "facts": routed})
        return
    _print_diff(UpkeepResult(path, before, after))
    for key, score, route in facts:
        if route != "state_log":
            say(f"{key}: {_ROUTES[route]}{'' if score is None else f' (score {score:.1f})'}")
    say(f"{path} has all this already." if not changed else f"Wrote {path}." if apply else "Add --apply to write this.")


@commands.command()
def lint(
    files: Annotated[list[Path] | None, typer.Argument(help="Only these notes or folders.")] = None,
    vault: Annotated[Path | None, typer.Option(help="Any folder of notes. With it, no home is needed.")] = None,
    glob: Glob = None,
    fail_on: Annotated[FailOn, typer.Option(case_sensitive=False, help="Which findings exit with 1.")] = FailOn.HARD,
    types: Annotated[str | None, typer.Option(help="The types and tags of entity notes, with commas.")] = None,
    as_json: AsJson = False,
) -> None:
    """Check that every fact has a source, and that each note is in shape."""
    root, settings, today = _setting(vault and vault.expanduser(), bool(files))
    settings = NoteSettings.model_validate({"types": types}) if types else settings
    with progress("Checking notes"):
        reports = list(survey(root, today=today, types=settings.types, glob=glob, only=files or ()))
    found = [(report.path, finding) for report in reports for finding in report.findings]
    hard = sum(finding.severity == "hard" for _, finding in found)
    if as_json:
        print_json(reports)
    else:
        lines = [f"{path}:{one.line}: {one.severity} {one.rule}: {one.message}" for path, one in found]
        total = f"{_notes(len(reports))} checked: {hard} hard and {len(found) - hard} soft findings."
        say(*lines, total if reports else f"No note has one of these types or tags: {', '.join(settings.types)}.")
    if {FailOn.HARD: hard, FailOn.ANY: len(found), FailOn.NONE: 0}[fail_on]:
        raise typer.Exit(1)


@commands.command()
def migrate(glob: Glob = None, apply: Apply = False, as_json: AsJson = False) -> None:
    """Give older notes a State and a Log, losing no line."""
    with opened(sync=False) as (home, canon):
        _report(Upkeep(home, canon, glob, apply=apply).migrate(), apply, as_json)


@commands.command()
def groom(glob: Glob = None, apply: Apply = False, as_json: AsJson = False) -> None:
    """Repair sources, mentions and the frontmatter, and move on what time has overtaken."""
    with opened(sync=False) as (home, canon):
        upkeep = Upkeep(home, canon, glob, apply=apply)
        _report(upkeep.groom(), apply, as_json)
    for warning in upkeep.warnings:
        warn(f"Some placeholders were not looked up. {warning}")


@commands.command()
def silence(
    limit: Annotated[int | None, typer.Option(min=1, max=10**9, help="At most this many.")] = None,
    as_json: AsJson = False,
) -> None:
    """Deals past their follow-up and people gone quiet, the most overdue first."""
    with opened() as (home, canon):
        found = silent(canon, home.config, home.today(), limit)
        for path, problem in unreadable_notes(canon):
            warn(f"{path} was not read, because {problem}.")
    if as_json:
        print_json(found)
    else:
        rows = [(one.name, one.field, one.since, one.days_overdue, one.next_action) for one in found]
        print_table(["Name", "Field", "Since", "Days", "Next action"], rows, empty="Nobody is overdue.")


def _path_of(home: Home, canon: Canon, typed: str) -> str:
    """A path in another letter case means the note that exists, as it does on a Mac."""
    if not typed.lower().endswith(".md"):
        paths = [record.path for record in entities_named(canon, typed, home.config.notes.types)]
        if len(paths) != 1:
            how_many, example = ("Several notes are", " or ".join(paths)) if paths else ("No note is", "people/Ana.md")
            raise UsageError(f"{how_many} named {typed!r}. Give a path, such as {example}.")
        return paths[0]
    path = canon.vault.checked(typed)
    same = [record for record in canon.index.ending_in(path) if len(record.path) == len(path)]
    return path if canon.find(path) or not same else same[0].path


def _setting(vault: Path | None, has_files: bool) -> tuple[Path, NoteSettings, date]:
    """The folder to lint, with the home's settings if it is the home's vault."""
    home = Home.locate()
    if vault is None and (home.config_path.exists() or not has_files):
        return home.config.vault, home.config.notes, home.today()
    root = vault or Path.cwd()
    with suppress(UsageError):
        if home.config.vault.resolve() == root.resolve():
            return root, home.config.notes, home.today()
    zone = datetime.now().astimezone().tzinfo
    assert zone
    return root, NoteSettings.model_construct(), system_clock(zone)().astimezone(zone).date()


def _report(work: Iterable[UpkeepResult], apply: bool, as_json: bool) -> None:
    with progress("Reading notes"):
        outcomes = [outcome for outcome in work if outcome.repairs or outcome.problem]
    changed = [outcome for outcome in outcomes if outcome.repairs]
    for outcome in outcomes:
        if outcome.problem:
            warn(f"{outcome.path} is left alone, because {outcome.problem.rstrip('.')}.")
    if as_json:
        print_json([_outcome_json(outcome, apply) for outcome in outcomes])
        return
    for outcome in changed:
        say(*(f"{outcome.path}: {repair.reason}" for repair in outcome.repairs))
        if not apply:
            _print_diff(outcome)
    count = _notes(len(changed))
    say("Nothing to change." if not changed else f"Changed {count}." if apply else f"Add --apply to change {count}.")


def _outcome_json(outcome: UpkeepResult, apply: bool) -> dict[str, object]:
    changed = bool(outcome.repairs)
    told = {"path": outcome.path, "changed": changed, "applied": apply and changed, "problem": outcome.problem}
    return {**told, "repairs": outcome.repairs, "diff": "\n".join(_diff(outcome))}


def _diff(outcome: UpkeepResult) -> list[str]:
    before, after = (text.splitlines() for text in (outcome.before, outcome.after))
    return list(unified_diff(before, after, f"a/{outcome.path}", f"b/{outcome.path}", lineterm=""))


def _print_diff(outcome: UpkeepResult) -> None:
    for line in _diff(outcome):
        typer.secho(printable(line), fg=_DIFF_COLOURS.get(line[0]))
    if outcome.before != outcome.after:
        say("")


def _notes(count: int) -> str:
    return f"{count:,} {'note' if count == 1 else 'notes'}"
