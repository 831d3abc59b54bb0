"""`pulse segment`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from canon.text import one_line
from pulse.cli.shared import AsJson, print_json, print_table, progress, say, warn
from pulse.config.journal import HEADING
from pulse.errors import PulseError, UsageError
from pulse.home import Home
from pulse.journal import embedded as by_rules
from pulse.journal import files, model, tagging
from pulse.journal.section import JournalEntry, JournalError
from pulse.judge.consult import consult, has_model
from pulse.judge.contract import JudgeError
from pulse.voice.phrasing import counted

app = typer.Typer()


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
        text = files.read_journal(file)
        with progress("Segmenting"):
            result = tagging.segment(text, heading, judge)
        if result.errors:
            raise PulseError(f"{file} was left as it is, because {result.errors[0]}.")
        if apply and result.text != text:
            files.write_journal(file, text, result.text, home)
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
        except JudgeError as error:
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
