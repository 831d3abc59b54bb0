"""`pulse notes`."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime
from difflib import unified_diff
from pathlib import Path
from typing import Annotated, Literal

import typer
from pydantic import ValidationError

from canon.history import OWNER
from canon.markdown.headings import using_headings
from canon.store import Canon
from canon.text import printable
from pulse.admin.notes import Upkeep, UpkeepResult, unreadable_notes
from pulse.cli.shared import AsJson, echo, opened, output, output_table, print_json, progress, warn
from pulse.clock import system_clock
from pulse.config import NoteSettings, explain
from pulse.errors import UsageError
from pulse.home import Home
from pulse.language.phrasing import counted
from pulse.notes.index import entities_named, overdue_notes
from pulse.notes.lint import lint_notes
from pulse.notes.payload import read_payload
from pulse.notes.writer import plan_changes, write_notes

app = typer.Typer()
commands = typer.Typer(no_args_is_help=True, help="Notes on people and deals, in which every fact has a source.")
app.add_typer(commands, name="notes")

Apply = Annotated[bool, typer.Option("--apply", help="Make the changes. Without it they are only shown.")]
Glob = Annotated[str | None, typer.Option(help="Only the notes whose path fits, such as 'people/*.md'.")]
FailOn = Annotated[
    Literal["hard", "any", "none"], typer.Option(case_sensitive=False, help="Which findings exit with 1.")
]

_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
_NOT_IN_STATE = {"log_only": "Log only", "skip": "not written"}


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
        types = home.config.notes.types
        path = _note_path(canon, note, types)
        before = after = canon.text_at(path)
        changed = False
        if apply:
            changed = bool(write_notes(canon, {path: payload}, author=OWNER, why="notes write", types=types))
            after = canon.text_at(path)
        elif changes := plan_changes(canon, {path: payload}, types=types):
            changed = True
            after = changes[0].text or before
    facts = [(fact.key, *fact.score_and_route(payload.sources)) for fact in payload.facts]
    if as_json:
        routed = [{"key": key, "score": score, "route": route} for key, score, route in facts]
        print_json({"path": path, "changed": changed, "applied": apply and changed, "facts": routed})
        return
    _print_diff(UpkeepResult(path, before, after))
    for key, score, route in facts:
        if route in _NOT_IN_STATE:
            echo(f"{key}: {_NOT_IN_STATE[route]}{'' if score is None else f' (score {score:.1f})'}")
    if changed:
        echo(f"Wrote {path}." if apply else "Add --apply to write this.")
    else:
        echo(f"{path} has all this already.")


@commands.command()
def lint(
    files: Annotated[list[Path] | None, typer.Argument(help="Only these notes or folders.")] = None,
    vault: Annotated[Path | None, typer.Option(help="Any folder of notes. With it, no home is needed.")] = None,
    glob: Glob = None,
    fail_on: FailOn = "hard",
    types: Annotated[str | None, typer.Option(help="The types and tags of entity notes, with commas.")] = None,
    state_heading: Annotated[str | None, typer.Option(help="What these notes call their State section.")] = None,
    log_heading: Annotated[str | None, typer.Option(help="What they call their Log section.")] = None,
    as_json: AsJson = False,
) -> None:
    """Check that every fact has a source, and that each note is in shape."""
    root, settings, today = _lint_scope(vault, bool(files))
    given = {"types": types, "state_heading": state_heading, "log_heading": log_heading}
    try:
        settings = NoteSettings.model_validate(settings.model_dump() | {key: one for key, one in given.items() if one})
    except ValidationError as error:
        raise UsageError(f"{explain(error)}.") from None
    with progress("Checking notes"), using_headings(settings.headings):
        reports = list(lint_notes(root, today=today, types=settings.types, glob=glob, only=files or ()))
    found = [(report.path, finding) for report in reports for finding in report.findings]
    hard = [finding for _, finding in found if finding.severity == "hard"]
    lines = [f"{path}:{finding.line}: {finding.severity} {finding.rule}: {finding.message}" for path, finding in found]
    total = f"{counted(len(reports), 'note')} checked: {len(hard)} hard and {len(found) - len(hard)} soft findings."
    if not reports:
        total = f"No note has one of these types or tags: {', '.join(settings.types)}."
    output(as_json, reports, *lines, total)
    if (fail_on == "hard" and hard) or (fail_on == "any" and found):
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
        warn(warning)


@commands.command()
def silence(
    limit: Annotated[int | None, typer.Option(min=1, max=10**9, help="At most this many.")] = None,
    as_json: AsJson = False,
) -> None:
    """Deals past their follow-up and people gone quiet, the most overdue first."""
    with opened() as (home, canon):
        overdue = overdue_notes(canon, home.config, home.today(), limit)
        for path, problem in unreadable_notes(canon):
            warn(f"{path} was not read, because {problem}.")
    rows = [(note.name, note.field, note.since, note.days_overdue, note.next_action) for note in overdue]
    output_table(as_json, overdue, ["Name", "Field", "Since", "Days", "Next action"], rows, empty="Nobody is overdue.")


def _note_path(canon: Canon, typed: str, types: Sequence[str]) -> str:
    """Return the path that a note's name or path means. Letter case does not count, as on a Mac."""
    if not typed.lower().endswith(".md"):
        paths = [record.path for record in entities_named(canon, typed, types)]
        if not paths:
            raise UsageError(f"No note is named {typed!r}. Give a path, such as people/Ana.md.")
        if len(paths) > 1:
            raise UsageError(f"Several notes are named {typed!r}. Give a path, such as {' or '.join(paths)}.")
        return paths[0]
    path = canon.vault.checked(typed)
    if canon.find(path):
        return path
    return next((record.path for record in canon.index.ending_in(path) if len(record.path) == len(path)), path)


def _lint_scope(vault: Path | None, has_files: bool) -> tuple[Path, NoteSettings, date]:
    """Return the folder to lint, the settings and today's date. They are the home's only for the home's vault."""
    home = Home.locate()
    if vault is None and (home.config_path.exists() or not has_files):
        return home.config.vault, home.config.notes, home.today()
    root = (vault or Path.cwd()).expanduser()
    with suppress(UsageError):
        if home.config.vault.resolve() == root.resolve():
            return root, home.config.notes, home.today()
    zone = datetime.now().astimezone().tzinfo or UTC
    return root, NoteSettings.model_construct(), system_clock(zone)().astimezone(zone).date()


def _report(work: Iterable[UpkeepResult], apply: bool, as_json: bool) -> None:
    with progress("Reading notes"):
        results = [result for result in work if result.repairs or result.problem]
    for result in results:
        if result.problem:
            warn(f"{result.path} is left alone, because {result.problem.rstrip('.')}.")
    if as_json:
        print_json([_result_json(result, apply) for result in results])
        return
    changed = [result for result in results if result.repairs]
    for result in changed:
        echo(*(f"{result.path}: {repair.reason}" for repair in result.repairs))
        if not apply:
            _print_diff(result)
    verb = "Changed" if apply else "Add --apply to change"
    echo(f"{verb} {counted(len(changed), 'note')}." if changed else "Nothing to change.")


def _result_json(result: UpkeepResult, apply: bool) -> dict[str, object]:
    changed = bool(result.repairs)
    shown = {"path": result.path, "changed": changed, "applied": apply and changed, "problem": result.problem}
    return {**shown, "repairs": result.repairs, "diff": "\n".join(_diff(result))}


def _diff(result: UpkeepResult) -> list[str]:
    before, after = (text.splitlines() for text in (result.before, result.after))
    return list(unified_diff(before, after, f"a/{result.path}", f"b/{result.path}", lineterm=""))


def _print_diff(result: UpkeepResult) -> None:
    for line in _diff(result):
        typer.secho(printable(line), fg=_DIFF_COLOURS.get(line[0]))
    if result.before != result.after:
        echo("")
