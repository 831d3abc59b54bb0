"""What the commands share: opening canon, printing, and turning an error into a message and an exit code."""

import errno
import json
import logging
import re
import shutil
import sqlite3
import sys
import textwrap
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Annotated

import typer
from pydantic_core import to_jsonable_python

from canon.errors import AcknowledgementError, BadInputError, CanonError, ConflictError
from canon.store import Canon
from canon.text import printable
from pulse.clock import in_zone
from pulse.errors import IdentityError, PulseError, UsageError
from pulse.home import Home
from pulse.log import LOG_NAME
from pulse.timekeeping import follow_known_drift

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON value, for programs.")]
Rows = Sequence[Sequence[object]]
log = logging.getLogger(__name__)
_EXIT_CODES = {UsageError: 2, BadInputError: 2, IdentityError: 3, ConflictError: 4, AcknowledgementError: 4}
_DISK_FULL = (errno.ENOSPC, errno.EDQUOT)


@contextmanager
def opened(*, sync: bool = True) -> Iterator[tuple[Home, Canon]]:
    """Yield the home and its canon, with the owner's edits to the vault taken in."""
    home = Home.locate()
    with home.open() as canon:
        home = follow_known_drift(home, canon)
        if sync:
            canon.sync()
        yield home, canon


@contextmanager
def opened_at(path: str) -> Iterator[tuple[Home, Canon]]:
    """Yield the home and its canon for a command about one file, at a cost that does not grow with the vault."""
    with opened(sync=False) as (home, canon):
        canon.sync_for(canon.records.at(path))
        yield home, canon


def home_if_any() -> Home | None:
    """Return the home for a command that also works without one."""
    home = Home.locate()
    return home if home.config_path.exists() else None


def ask_secret(what: str) -> str:
    """Read a secret from a hidden prompt or standard input. The shell's history and `ps` would keep an argument."""
    secret = str(typer.prompt(what, hide_input=True) if sys.stdin.isatty() else sys.stdin.readline()).strip()
    if not secret:
        raise UsageError(f"Nothing was stored. Type the {what} at the prompt, or pipe it in.")
    return secret


def typed_moment(home: Home, flag: str, text: str, *, looks_back: bool = False) -> datetime:
    """Read a flag's date or time, such as "friday" or "in 3 hours". A date means its start."""
    from pulse.language.when import read_start, read_time

    read = read_start if looks_back else read_time
    try:
        return in_zone(read(text, home.local_now()).isoformat(), home.config.zone)
    except (ValueError, OverflowError) as error:
        raise UsageError(f"{flag}: {error}.") from None


def output(as_json: bool, value: object, *lines: str, prose: bool = False) -> None:
    """Print a command's result: `value` with --json, and the lines without it."""
    if as_json:
        print_json(value)
    elif prose:
        echo_prose(*lines)
    else:
        echo(*lines)


def output_table(as_json: bool, value: object, headings: Sequence[str], rows: Rows, *, empty: str) -> None:
    """Print a command's result: `value` with --json, and a table without it."""
    if as_json:
        print_json(value)
    else:
        print_table(headings, rows, empty=empty)


def print_json(value: object) -> None:
    print(json.dumps(to_jsonable_python(value), indent=2 if sys.stdout.isatty() else None))


def print_table(headings: Sequence[str], rows: Rows, *, empty: str) -> None:
    """Print a table on a terminal, and otherwise a line for each row with tabs between the cells."""
    cells = [["" if cell is None else printable(str(cell)) for cell in row] for row in rows]
    if not cells:
        echo(empty)
    elif sys.stdout.isatty():
        from rich import box
        from rich.console import Console
        from rich.table import Column, Table

        table = Table(*(Column(heading, overflow="fold") for heading in headings), box=box.SIMPLE_HEAD, show_edge=False)
        for row in cells:
            table.add_row(*row)
        Console(markup=False, emoji=False, highlight=False).print(table)
    else:
        echo(*("\t".join(row) for row in cells))


def echo(*lines: str) -> None:
    print(printable("\n".join(lines)), flush=True)


def warn(text: str) -> None:
    print(f"pulse: {printable(text)}", file=sys.stderr)


def echo_prose(*lines: str, label: str = "") -> None:
    """Print lines, wrapped between words on a terminal. What is there to be copied goes through `echo`."""
    text = "\n".join(lines)
    if sys.stdout.isatty():
        text = "\n".join(wrapped(text, max(shutil.get_terminal_size().columns - len(label), 20)))
    echo(label + text.replace("\n", "\n" + " " * len(label)))


@contextmanager
def progress(label: str, *, in_steps: bool = False) -> Iterator[Callable[[str, int, int], None]]:
    """Show a bar with the time so far, on a terminal only. Yields a function to call with a step, done and total."""
    if not sys.stderr.isatty():
        yield lambda *_: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    columns = [TextColumn(label, markup=False), BarColumn()]
    if in_steps:
        columns = [TextColumn(label + ": {task.description:9}"), BarColumn(), MofNCompleteColumn()]
    console = Console(stderr=True)
    with Progress(*columns, TimeElapsedColumn(), console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=None)
        yield lambda step, done, total: bar.update(task, description=step, completed=done, total=total, refresh=True)


@contextmanager
def reporting_errors() -> Iterator[None]:
    """Turn any error into a message and an exit code. The log gets the frames of those that exit with 1."""
    try:
        yield
    except Exception as error:
        message, code = _message_and_code(error)
        if code == 1:
            log.error("the command failed", exc_info=error)
        warn(message)
        raise SystemExit(code) from None


def wrapped(text: str, width: int) -> Iterator[str]:
    """Wrap each line under its own start, or after its bullet. A path or a link is never split."""
    for line in text.split("\n"):
        margin = re.findall(r"^ *(?:- |\d+\. )?", line)[0]
        indent = " " * len(margin[: width // 2])
        yield textwrap.fill(line, width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False)


def _message_and_code(error: Exception) -> tuple[str, int]:
    if isinstance(error, PulseError | CanonError):
        return str(error), next((code for kind, code in _EXIT_CODES.items() if isinstance(error, kind)), 1)
    if isinstance(error, UnicodeEncodeError):
        return "An argument is not UTF-8 text. Type it again, or convert it.", 2
    if isinstance(error, RuntimeError) and "home directory" in str(error):  # All that pathlib raises for `~name`.
        return "A path begins with ~ and names no user's folder. Write ~/NAME for your own, or the whole path.", 2
    if isinstance(error, sqlite3.DatabaseError):
        return _database_message(error), 1
    if isinstance(error, OSError) and error.errno in _DISK_FULL:
        return f"{error.filename or 'A file'} cannot be written: the disk is full. Free some space, then try again.", 1
    if isinstance(error, OSError):
        return f"{error.filename or 'A file'}: {error.strerror or error}. Check that place, then try again.", 1
    next_step = f"Report it with the end of {Home.locate().path / LOG_NAME}, or with what --verbose prints."
    return f"Pulse met a bug ({type(error).__name__}). {next_step}", 1  # The error's text may quote a message.


def _database_message(error: sqlite3.DatabaseError) -> str:
    from pulse.admin.doctor import damage_message

    home = Home.locate()
    name = getattr(error, "sqlite_errorname", "")
    if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
        return damage_message(home, str(error))
    if name.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
        return f"{home.database_path} is locked. Nothing is lost. Close the program that has it open, then try again."
    fix = "Check that its disk is not full and its folder is writable, then try again."
    return f"{home.database_path} cannot be used ({error}). Nothing is lost. {fix}"
