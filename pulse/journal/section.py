"""Finds the running notes among a journal's lines, and cuts them into entries."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

from canon.text import slug
from pulse.errors import UsageError
from pulse.journal.lines import JournalLine, LineRole

_HEADING = re.compile(r"\ufeff? {0,3}(#{1,6})(?:\s|(?=\*\*))")
_TABLE_OR_QUOTE = re.compile(r"\s*+([|>])")


class JournalError(UsageError):
    """Its message follows the file's name."""


class Gap(IntEnum):
    """What lies between an entry and the one before."""

    NOTHING = 0
    BLANK = 1
    BREAK = 2


@dataclass(frozen=True, slots=True)
class JournalEntry:
    """What a judge assigns: one line, or a whole code block, comment, table or quotation."""

    start: int
    end: int
    """Both count the journal's lines from 0, and `end` is the one after its last."""
    text: str
    gap: Gap
    date: str | None
    """Of the banner that it is under."""
    thread: str | None = None
    multi: bool = False


def sections(lines: Sequence[JournalLine], heading: str) -> list[range]:
    """The lines under each such heading, since one file may hold several days."""
    wanted = _name(heading)
    starts = [number for number, line in enumerate(lines) if _level(line) and _name(line.text) == wanted]
    limits = [*starts[1:], len(lines)]
    found = [range(start + 1, _end(lines, start, limit)) for start, limit in zip(starts, limits, strict=False)]
    for number, line in enumerate(lines[: found[-1].stop] if found else lines):
        if line.role is LineRole.UNCLOSED:
            raise JournalError(f"has a code block from line {number + 1} that is never closed. Close it first.")
    if not found:
        raise JournalError(
            f"has no heading “# {heading.lstrip('# ')}”. Add it, or name another with --heading or `journal.heading`."
        )
    return found


def entries(lines: Sequence[JournalLine], section: range) -> list[JournalEntry]:
    found: list[JournalEntry] = []
    gap, date = Gap.BREAK, None
    for number, thread, multi in _with_threads(lines, section):
        line = lines[number]
        if line.role is LineRole.BLANK:
            gap = max(gap, Gap.BLANK)
        elif line.role in (LineRole.RULE, LineRole.BANNER):
            gap, date = Gap.BREAK, line.value or date
        elif found and found[-1].end == number and _continues(line, lines[number - 1]):
            found[-1] = replace(found[-1], end=number + 1)
        else:
            found.append(JournalEntry(number, number + 1, "", gap, date, thread, multi))
            gap = Gap.NOTHING
    return [replace(one, text="\n".join(line.text for line in lines[one.start : one.end])) for one in found]


def shown(lines: Sequence[JournalLine], section: range) -> Iterator[JournalLine]:
    """A section without its banners, and without the blank lines and rules of a banner that has nothing under it."""
    parts: list[list[JournalLine]] = [[]]
    for line in lines[section.start : section.stop]:
        if line.role is LineRole.BANNER:
            parts.append([])
        else:
            parts[-1].append(line)
    for part in parts:
        if any(line.role not in (LineRole.BLANK, LineRole.RULE) for line in part):
            yield from part


def _with_threads(lines: Sequence[JournalLine], section: range) -> Iterator[tuple[int, str | None, bool]]:
    """Each line that is no tag, with what the tags around it say."""
    thread, multi, opened = None, False, 0
    for number in section:
        name = lines[number].value
        if lines[number].role is not LineRole.TAG:
            yield number, thread, multi
        elif thread is None and name.startswith("t_"):
            thread, opened = name, number
        elif thread and name == "multi":
            multi = True
        elif name == f"/{thread}":
            thread, multi = None, False
        else:
            cause = f"is inside {thread}, which line {opened + 1} opened" if thread else "is in no thread"
            raise JournalError(f"has the tag [{name}] on line {number + 1}, which {cause}. Mend or delete the tags.")
    if thread:
        raise JournalError(f"opens {thread} on line {opened + 1} and never closes it. Mend or delete that tag.")


def _continues(line: JournalLine, previous: JournalLine) -> bool:
    signs = [match and match[1] for match in map(_TABLE_OR_QUOTE.match, (line.raw, previous.raw))]
    return line.role is LineRole.INSIDE or (signs[0] is not None and signs[0] == signs[1])


def _end(lines: Sequence[JournalLine], heading: int, limit: int) -> int:
    below, level = range(heading + 1, limit), _level(lines[heading])
    marked = (number for number in below if lines[number].role is LineRole.END)
    headed = (number for number in below if 0 < _level(lines[number]) <= level)
    return next(marked, None) or next(headed, limit)


def _level(line: JournalLine) -> int:
    match = _HEADING.match(line.raw) if line.role is LineRole.TEXT else None
    return len(match[1]) if match else 0


def _name(heading: str) -> str:
    return slug(heading[:500], 500) or heading.strip("\ufeff#*_ \t")
