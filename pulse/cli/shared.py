"""What the commands share: opening canon, printing, and turning an error into a message and an exit code."""

import errno
import json
import logging
import re
import shutil
import sqlite3
import sys
import textwrap
from collections.abc import Iterator, Sequence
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

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON value, for programs.")]
log = logging.getLogger(__name__)
_EXIT_CODES = {UsageError: 2, BadInputError: 2, IdentityError: 3, ConflictError: 4, AcknowledgementError: 4}
_FULL = (errno.ENOSPC, errno.EDQUOT)


@contextmanager
def opened(*, sync: bool = True) -> Iterator[tuple[Home, Canon]]:
    """The home and its canon, with hand edits taken in."""
    home = Home.locate()
    with home.open() as canon:
        if sync:
            canon.sync()
        yield home, canon


@contextmanager
def opened_at(path: str) -> Iterator[tuple[Home, Canon]]:
    """The same for a command about one file, at a cost that does not grow with the vault."""
    with opened(sync=False) as (home, canon):
        canon.sync_for(canon.records.at(path))
        yield home, canon


def ask_secret(what: str) -> str:
    """Never an argument, which the shell's history and `ps` would keep."""
    secret = str(typer.prompt(what, hide_input=True) if sys.stdin.isatty() else sys.stdin.readline()).strip()
    if not secret:
        raise UsageError(f"Nothing was stored. Type the {what} at the prompt, or pipe it in.")
    return secret


def typed_moment(home: Home, flag: str, text: str) -> datetime:
    """Read a flag's date or time, such as "friday" or "in 3 hours". A date means its start."""
    from pulse.language.when import read_time

    try:
        return in_zone(read_time(text, home.local_now()).isoformat(), home.config.zone)
    except (ValueError, OverflowError) as error:
        raise UsageError(f"{flag}: {error}.") from None


def print_json(value: object) -> None:
    print(json.dumps(to_jsonable_python(value), indent=2 if sys.stdout.isatty() else None))


def say(*lines: str) -> None:
    print(printable("\n".join(lines)))


def tell(*lines: str, label: str = "") -> None:
    """Prose, which a terminal would break in mid-word. What is there to be copied goes through `say`."""
    text = "\n".join(lines)
    if sys.stdout.isatty():
        text = "\n".join(wrapped(text, max(shutil.get_terminal_size().columns - len(label), 20)))
    say(label + text.replace("\n", "\n" + " " * len(label)))


def wrapped(text: str, width: int) -> Iterator[str]:
    """Each line goes on under its own start, or after its bullet. A path or a link is never split."""
    for line in text.split("\n"):
        indent = " " * min(len(line) - len(re.sub(r"^ *(- |\d+\. )?", "", line)), width // 2)
        yield textwrap.fill(line, width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False)


def warn(text: str) -> None:
    print(f"pulse: {printable(text)}", file=sys.stderr)


def print_table(headings: Sequence[str], rows: Sequence[Sequence[object]], *, empty: str) -> None:
    """A table on a terminal. Piped, a line for each row with tabs between the cells."""
    cells = [["" if cell is None else printable(str(cell)) for cell in row] for row in rows]
    if not cells:
        say(empty)
    elif sys.stdout.isatty():
        from rich import box
        from rich.console import Console
        from rich.table import Column, Table

        table = Table(*(Column(heading, overflow="fold") for heading in headings), box=box.SIMPLE_HEAD, show_edge=False)
        for row in cells:
            table.add_row(*row)
        Console(markup=False, emoji=False, highlight=False).print(table)
    else:
        say(*("\t".join(row) for row in cells))


@contextmanager
def progress(label: str) -> Iterator[None]:
    """A spinner with the time so far, on a terminal only."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = TextColumn(label, markup=False), BarColumn(), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        bar.add_task(label, total=None)
        yield


@contextmanager
def reported() -> Iterator[None]:
    """Turn any error into a message and an exit code. The log gets the frames of those that exit with 1."""
    try:
        yield
    except Exception as error:
        message, code = _explained(error)
        if code == 1:
            log.error("the command failed", exc_info=error)
        warn(message)
        raise SystemExit(code) from None


def _explained(error: Exception) -> tuple[str, int]:
    if isinstance(error, PulseError | CanonError):
        return str(error), next((code for kind, code in _EXIT_CODES.items() if isinstance(error, kind)), 1)
    if isinstance(error, UnicodeEncodeError):
        return "An argument is not UTF-8 text. Type it again, or convert it.", 2
    if isinstance(error, RuntimeError) and "home directory" in str(error):  # All that pathlib raises for `~name`.
        return "A path begins with ~ and names no user's folder. Write ~/NAME for your own, or the whole path.", 2
    if isinstance(error, sqlite3.DatabaseError):
        return _database_trouble(error), 1
    if isinstance(error, OSError) and error.errno in _FULL:
        return f"{error.filename or 'A file'} cannot be written: the disk is full. Free some space, then try again.", 1
    if isinstance(error, OSError):
        return f"{error.filename or 'A file'}: {error.strerror or error}. Check that place, then try again.", 1
    # Its text may quote a message.
    return f"Pulse met a bug ({type(error).__name__}). Run it again with --verbose, and report what that prints.", 1


def _database_trouble(error: sqlite3.DatabaseError) -> str:
    from pulse.admin.doctor import damaged

    home, name = Home.locate(), getattr(error, "sqlite_errorname", "")
    if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
        return damaged(home, str(error))
    if name.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
        return f"{home.database_path} is locked. Nothing is lost. Close the program that has it open, then try again."
    return (
        f"{home.database_path} cannot be used ({error}). Nothing is lost. "
        "Check that its disk is not full and its folder is writable, then try again."
    )
