"""`pulse tend`, `segment` and `forget`."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from adapters.models import ModelError
from canon.errors import NotFoundError
from canon.store import Canon
from canon.text import one_line
from pulse.cli.shared import AsJson, opened, print_json, print_table, progress, say, warn
from pulse.config import HEADING
from pulse.errors import PulseError, UsageError
from pulse.forget import unfinished
from pulse.forget.plan import ChangedLine, Plan, apply, finish, make_plan
from pulse.forget.subject import find_subject
from pulse.home import Home
from pulse.journal import embedded as by_rules
from pulse.journal import model, tagging
from pulse.journal.section import JournalEntry, JournalError
from pulse.journal.tagging import read_journal, write_journal
from pulse.language.phrasing import counted, listed
from pulse.llm import consult, has_model

if TYPE_CHECKING:
    from pulse.tend.run import TendReport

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
        say(*_tend_lines(report))
    for sentence in report.left:
        warn(sentence)


def _tend_lines(report: "TendReport") -> list[str]:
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


@app.command()
def segment(
    file: Annotated[Path, typer.Argument(help="A journal in Markdown.")],
    apply: Annotated[bool, typer.Option("--apply", help="Write the tags into the file.")] = False,
    heading: Annotated[str | None, typer.Option(help="Of the section to read, instead of `journal.heading`.")] = None,
    embedded: Annotated[bool, typer.Option("--embedded", help="Do not use this home's language model.")] = False,
    as_json: AsJson = False,
) -> None:
    """Find the threads in a journal's running notes, and tag them. It changes no word, and needs no home."""
    located = Home.locate()
    home = located if located.config_path.exists() else None
    heading = heading or (home.config.journal.heading if home else HEADING)
    judge = _model_judge(home) if home and has_model(home) and not embedded else by_rules.judge
    try:
        text = read_journal(file)
        with progress("Segmenting"):
            result = tagging.segment(text, heading, judge)
        if result.errors:
            raise PulseError(f"{file} was left as it is, because {result.errors[0]}.")
        if apply and result.text != text:
            write_journal(file, text, result.text, home)
    except JournalError as error:
        raise UsageError(f"{file} {error}") from None
    if as_json:
        ids = [thread.id for thread in result.threads]
        validation = {"valid": True, "thread_count": len(ids), "thread_ids": ids, "errors": result.errors}
        shown = {"tagged": result.tagged, "threads": result.threads, "validation": validation}
        print_json(shown | {"new_lines": result.new_lines, "applied": apply and result.text != text})
    else:
        _tell(result, apply)


def _model_judge(home: Home) -> tagging.Judge:
    def judge(entries: Sequence[JournalEntry]) -> list[tagging.EntryGroup]:
        try:
            with home.open() as canon:
                return model.judge(
                    entries, lambda lines: consult(home, canon, model.INSTRUCTIONS, lines, model.ThreadsAnswer)
                )
        except ModelError as error:
            if home.config.judge.fallback != "embedded":
                raise PulseError(f"Nothing was segmented: {error.cause}. {error.fix} Or use --embedded.") from None
            warn(f"The embedded judge stood in, because {error.cause}. {error.fix}")
            return by_rules.judge(entries)

    return judge


def _tell(result: tagging.Segmented, applied: bool) -> None:
    if applied and result.new_lines:
        rows = [
            (one.id + " multi" * one.has_multi_flag, one.line_count, one_line(one.raw_text.partition("\n")[0])[:80])
            for one in result.threads
        ]
        print_table(["Thread", "Lines", "Begins"], rows, empty="")
    elif result.threads and not applied:
        say(*result.tagged.strip("\r\n").splitlines(), "")
    new = counted(result.new_lines, "line")
    outcome = "Nothing new to tag." if not result.new_lines else f"Tagged {new}." if applied else f"--apply tags {new}."
    say(f"{counted(len(result.threads), 'thread')}. {outcome}")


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
            say(*_forget_lines(plan, home))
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


def _forget_lines(plan: Plan, home: Home) -> Iterator[str]:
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
