"""`pulse tend`, `segment` and `forget`."""

import sys
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from adapters.errors import AdapterError
from canon.errors import NotFoundError
from canon.text import one_line
from pulse.admin.swap import finish_swap
from pulse.cli.shared import AsJson, echo, home_if_any, opened, print_json, print_table, progress, warn
from pulse.config import JOURNAL_HEADING
from pulse.errors import PulseError, UsageError
from pulse.forget import unfinished
from pulse.forget.everywhere import Forgetting, apply, search
from pulse.forget.history import GitHistory
from pulse.forget.plan import PlanLine, finish
from pulse.home import Home
from pulse.journal import embedded as by_rules
from pulse.journal import model, tagging
from pulse.journal.section import JournalEntry, JournalError
from pulse.journal.tagging import read_journal, write_journal
from pulse.language.phrasing import counted, listed
from pulse.llm import consult, has_model
from pulse.timekeeping import with_checked_clock

if TYPE_CHECKING:
    from pulse.tend.run import TendReport

app = typer.Typer()
_FILES_SHOWN = 30
_PURGED_NOUNS = {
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

    with progress("Tending", in_steps=True) as advance:
        report = run.tend(with_checked_clock(Home.initialized()), run.TendScope(scope), dry=dry, progress=advance)
    if as_json:
        print_json(report)
        return
    if not quiet:
        echo(*_tend_lines(report))
    for sentence in report.left:
        warn(sentence)


@app.command()
def segment(
    file: Annotated[Path, typer.Argument(help="A journal in Markdown.")],
    apply: Annotated[bool, typer.Option("--apply", help="Write the tags into the file.")] = False,
    heading: Annotated[str | None, typer.Option(help="Of the section to read, instead of `journal.heading`.")] = None,
    embedded: Annotated[bool, typer.Option("--embedded", help="Do not use this home's language model.")] = False,
    as_json: AsJson = False,
) -> None:
    """Find the threads in a journal's running notes, and tag them. It changes no word, and needs no home."""
    home = home_if_any()
    heading = heading or (home.config.journal.heading if home else JOURNAL_HEADING)
    judge = partial(_group_by_model, home) if home and has_model(home) and not embedded else by_rules.judge
    try:
        text = read_journal(file)
        with progress("Segmenting"):
            result = tagging.segment(text, heading, judge)
        if result.errors:
            raise PulseError(f"{file} was left as it is, because {result.errors[0]}.")
        applied = apply and result.text != text
        if applied:
            write_journal(file, text, result.text, home)
    except JournalError as error:
        raise UsageError(f"{file} {error}") from None
    if as_json:
        ids = [thread.id for thread in result.threads]
        validation = {"valid": True, "thread_count": len(ids), "thread_ids": ids, "errors": result.errors}
        shown = {"tagged": result.tagged, "threads": result.threads, "validation": validation}
        print_json(shown | {"new_lines": result.new_lines, "applied": applied})
    else:
        _print_threads(result, apply)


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
    asks = sys.stdin.isatty() and not (yes or as_json)
    if finish_swap(Home.locate()):
        warn("An earlier `pulse restore` had been cut short. It is finished now.")
    with opened() as (home, canon):
        resumed = unfinished(canon) is not None
        if resumed:
            finish(canon)
            warn("An earlier `pulse forget` had been cut short. It is finished now.")
        find = partial(search, home, canon, " ".join(words), also or [])
        try:
            with progress("Searching"):
                found = find()
        except NotFoundError:
            if resumed:
                return
            raise
        if not as_json:
            echo(*_plan_lines(found))
        applied = yes and not found.is_empty
        if asks and not found.is_empty:
            applied = typer.confirm("Forget this? It cannot be undone.")
        if applied:
            with progress("Forgetting"):
                apply(home, canon, found, find)
    if as_json:
        print_json(_plan_json(found, applied))
    elif applied:
        echo("Forgotten, except in git's history." if _is_left(found.plan.history) else "Forgotten.")
    elif not found.is_empty:
        echo("Nothing was changed." if asks else "Nothing was changed. To do it, run the same command with --yes.")


def _tend_lines(report: "TendReport") -> Iterator[str]:
    done = [f"  {verb}: {listed(subjects[:5], len(subjects), '; ')}" for verb, subjects in report.done.items()]
    files = counted(len(report.changed), "file")
    committed = counted(len(report.committed), "file")
    if report.status == "busy":
        yield "The vault is being tended already, so this run did nothing."
    elif report.status == "paused":
        yield "Pulse is paused, so nothing was tended. `pulse resume` ends that."
    elif report.dry_run:
        yield "A dry run: nothing was changed."
        yield from done
        yield f"It would change {files}:" if report.changed else "There is nothing to do."
        yield from _first_paths(report.changed)
        if report.committed:
            yield f"It would commit {committed}:"
            yield from _first_paths(report.committed)
    else:
        yield f"Tended {files}" if done else "There was nothing to tend."
        yield from done
        if report.commit:
            yield f"Committed as {report.commit}, with {committed}:"
            yield from _first_paths(report.committed)
        if report.pushed:
            yield "Pushed."
        if done:
            yield f"To take it back: pulse undo {report.id}"


def _first_paths(paths: Sequence[str]) -> Iterator[str]:
    yield from (f"  {path}" for path in paths[:_FILES_SHOWN])
    if len(paths) > _FILES_SHOWN:
        yield f"  and {len(paths) - _FILES_SHOWN:,} more, which --json lists"


def _group_by_model(home: Home, entries: Sequence[JournalEntry]) -> list[tagging.EntryGroup]:
    """Have the language model find a journal's threads. The embedded judge stands in if the settings allow it."""
    try:
        with home.open() as canon:
            ask = partial(consult, home, canon, model.INSTRUCTIONS, shape=model.ThreadsAnswer)
            return model.judge(entries, lambda prompt, check: ask(prompt, check=check))
    except AdapterError as error:
        if home.config.judge.fallback != "embedded":
            raise PulseError(f"Nothing was segmented: {error.cause}. {error.fix} Or use --embedded.") from None
        warn(f"The embedded judge stood in, because {error.cause}. {error.fix}")
        return by_rules.judge(entries)


def _print_threads(result: tagging.Segmented, applied: bool) -> None:
    if applied and result.new_lines:
        rows = []
        for thread in result.threads:
            name = f"{thread.id} multi" if thread.has_multi_flag else thread.id
            rows.append((name, thread.line_count, one_line(thread.raw_text.partition("\n")[0])[:80]))
        print_table(["Thread", "Lines", "Begins"], rows, empty="")
    elif result.threads and not applied:
        echo(*result.tagged.strip("\r\n").splitlines(), "")
    verb = "Tagged" if applied else "--apply tags"
    outcome = f"{verb} {counted(result.new_lines, 'line')}." if result.new_lines else "Nothing new to tag."
    echo(f"{counted(len(result.threads), 'thread')}. {outcome}")


def _plan_json(found: Forgetting, applied: bool) -> dict[str, object]:
    plan, history = found.plan, found.plan.history
    return {
        "subject": plan.target.label,
        "applied": applied,
        "names": plan.target.names,
        "removed": [{"path": gone.path, "kind": gone.kind, "title": gone.title} for gone in plan.target.records],
        "changed": [_line_json(line, "becomes") for line in plan.changed],
        "purged": plan.traces.counts,
        "other_files": list(map(str, plan.other_files.paths)),
        "left": [_line_json(line, "why") for line in plan.left],
        "copies": [str(path) for path in (*found.scratch, *(path for copy in found.aside for path in copy.paths))],
        "git": {
            "commits": history.commits,
            "backups": history.backups,
            "purged": history.will_be_purged,
            "command": history.command,
            "problem": history.problem,
        },
        "beyond_reach": _beyond_reach(history),
    }


def _line_json(line: PlanLine, outcome_key: str) -> dict[str, object]:
    return {"path": line.path, "line": line.line, "text": line.text, outcome_key: line.outcome}


def _plan_lines(found: Forgetting) -> Iterator[str]:
    plan, subject = found.plan, found.plan.target
    if found.is_empty:
        yield f"Pulse holds nothing of {subject.label} that it can forget."
    elif aliases := [name for name in subject.names if name != subject.label]:
        yield f"Forgetting {subject.label} (also {listed(aliases)})."
    else:
        yield f"Forgetting {subject.label}."
    counts = [counted(count, *_PURGED_NOUNS[name]) for name, count in plan.traces.counts.items() if count]
    changed = [f"{_place(line)}: {line.text}\n      → {line.outcome or '(the line goes)'}" for line in plan.changed]
    sections = {
        "Deleted, with their history": [record.path for record in subject.records],
        "Changed": changed,
        "Sync copies, plans, logs and hands' folders": [
            f"{place} ({'deleted' if place in plan.other_files.removed else 'loses the name'})"
            for place in plan.other_files.paths
        ],
        "Purged from the home": counts,
        "Copies": [
            *(f"{path} (deleted: a backup or restore was cut short)" for path in found.scratch),
            *(f"{path} (forgotten there too)" for copy in found.aside for path in copy.paths),
        ],
        "Git's history": list(_history_lines(plan.history)),
        "Left": [f"{_place(line)} ({line.outcome}){f': {line.text}' if line.text else ''}" for line in plan.left],
    }
    for heading, lines in sections.items():
        if lines:
            yield "\n  ".join([f"\n{heading}:", *lines])
    if doubts := [name for name in subject.doubtful if any(name in line.text for line in plan.left)]:
        yield f'To replace those too, add --also "{doubts[0]}".'
    if not found.is_empty:
        yield f"\nOut of Pulse's reach: {listed(_beyond_reach(plan.history))}."
        if subject.keys:
            yield "New messages and meetings are read as before, unless MIND.md or a source's settings exclude them."


def _history_lines(history: GitHistory) -> Iterator[str]:
    commits = counted(len(history.commits), "commit")
    if history.problem:
        yield f"It could not be searched: {history.problem}"
    elif history.will_be_purged:
        yield f"Purged from {commits}. Every commit stays, also in a stash or the reflog, unsigned if its id changes."
        yield from (
            f"The backup {path} goes from the history, since it holds a whole home." for path in history.backups
        )
        yield "What no branch, tag, stash or reflog leads to is deleted, such as a dropped stash."
    elif history.command:
        ids = [commit[:10] for commit in history.commits[:_FILES_SHOWN]]
        if ids:
            yield f"It stays in {commits}: {listed(ids, len(history.commits))}."
        yield from (f"It stays in the backup {path}, which was committed." for path in history.backups)
        yield "Pulse rewrites only a repository that it started and that has no remote or second worktree."
        yield "To purge this one, commit your changes, run this in bash or zsh, and then push with force:"
        yield history.command


def _is_left(history: GitHistory) -> bool:
    return bool(history.command or history.problem)


def _beyond_reach(history: GitHistory) -> list[str]:
    return ["the vault's git history", *_BEYOND_REACH] if _is_left(history) else list(_BEYOND_REACH)


def _place(line: PlanLine) -> str:
    return f"{line.path}:{line.line}" if line.line else line.path
