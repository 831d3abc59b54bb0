"""Names threads, writes their tags around lines, and saves the journal with proof that nothing else changed."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from adapters.sources.items import digest
from canon.errors import BadInputError, ConflictError
from canon.store import Change
from canon.text import slug
from canon.vault import Vault
from pulse.errors import PulseError
from pulse.home import Home
from pulse.journal.section import (
    Gap,
    JournalEntry,
    JournalError,
    JournalLine,
    LineRole,
    entries,
    read_lines,
    sections,
    shown,
    without_tags,
)

MAX_LINES = 200_000


@dataclass(frozen=True, slots=True)
class EntryGroup:
    """A judge's word that some entries are one thread. With one that has a thread already, they join that."""

    members: Sequence[int]
    multi: bool = False


Judge = Callable[[Sequence[JournalEntry]], Iterable[EntryGroup]]


@dataclass(frozen=True, slots=True)
class JournalThread:
    id: str
    raw_text: str
    line_count: int
    source_dates: list[str]
    has_multi_flag: bool


@dataclass(frozen=True, slots=True)
class Segmented:
    text: str
    """The whole journal, tagged."""
    tagged: str
    """Its running notes alone, without banners."""
    threads: list[JournalThread]
    new_lines: int
    errors: list[str]
    """With any, the rest must not be used."""


def segment(text: str, heading: str, judge: Judge) -> Segmented:
    if max(text.count("\n"), text.count("\r")) > MAX_LINES:
        raise JournalError(f"has more than {MAX_LINES:,} lines. Move the older days to another file.")
    lines = read_lines(text)
    found = [entry for section in sections(lines, heading) for entry in entries(lines, section)]
    untagged = [place for place, entry in enumerate(found) if not entry.thread]
    taken = {line.value for line in lines if line.role is LineRole.TAG}
    named = _named(found, judge(found) if untagged else [], taken)
    new = [named[place] for place in untagged]
    return _checked(text, _with_tags(lines, new), heading, sum(_line_count(entry.text) for entry in new))


def _named(found: Sequence[JournalEntry], groups: Iterable[EntryGroup], taken: set[str]) -> list[JournalEntry]:
    named = list(found)
    for group in groups:
        known = next((named[place] for place in group.members if named[place].thread), None)
        first = named[group.members[0]]
        thread = known.thread if known else _free_id(first, taken)
        for place in group.members:
            if not named[place].thread:
                named[place] = replace(named[place], thread=thread, multi=group.multi)
    return named


def _free_id(entry: JournalEntry, taken: set[str]) -> str:
    """It follows from the text, so that --apply writes the ids that the preview showed."""
    candidates = (f"t_{digest(slug(entry.text[:200]), entry.start, attempt)[:6]}" for attempt in count())
    name = next(name for name in candidates if name not in taken)
    taken.add(name)
    return name


def _blocks(lines: Sequence[JournalLine], new: Sequence[JournalEntry]) -> Iterator[JournalEntry]:
    """Neighbours of one thread share a pair of tags, unless more than blank lines part them."""
    block = None
    for entry in new:
        alike = block and (block.thread, block.multi) == (entry.thread, entry.multi) and entry.gap < Gap.BREAK
        if block and alike and all(line.role is LineRole.BLANK for line in lines[block.end : entry.start]):
            block = replace(block, end=entry.end)
        else:
            yield from [block] if block else []
            block = entry
    yield from [block] if block else []


def _with_tags(lines: Sequence[JournalLine], new: Sequence[JournalEntry]) -> str:
    raws = [line.raw for line in lines]
    for block in _blocks(lines, [entry for entry in new if entry.thread]):
        last = block.end - 1
        newline = _line_end(lines[last]) or _line_end(lines[last - 1])
        opening = f"<!-- [{block.thread}] -->{newline}" + f"<!-- [multi] -->{newline}" * block.multi
        closing = f"<!-- [/{block.thread}] -->"
        raws[block.start] = opening + raws[block.start]
        raws[last] += closing + newline if _line_end(lines[last]) else newline + closing
    return "".join(raws)


def _line_end(line: JournalLine) -> str:
    return line.raw[len(line.text) :]


def _checked(before: str, after: str, heading: str, new_lines: int) -> Segmented:
    """All that is reported is read back from the tagged text."""
    lines = read_lines(after)
    try:
        places = sections(lines, heading)
        found = [entry for section in places for entry in entries(lines, section)]
    except JournalError as error:
        return Segmented(after, "", [], new_lines, [f"the result {error}"])
    errors = [f"line {entry.start + 1} is in no thread" for entry in found if not entry.thread]
    if without_tags(after) != without_tags(before):
        errors.append("removing the tags does not give back the journal")
    tagged = "".join(line.raw for section in places for line in shown(lines, section))
    return Segmented(after, tagged, _threads(found), new_lines, errors)


def _threads(found: Sequence[JournalEntry]) -> list[JournalThread]:
    members: dict[str, list[JournalEntry]] = {}
    for entry in found:
        members.setdefault(entry.thread or "", []).append(entry)
    threads = []
    for name, own in members.items():
        text = "\n".join(entry.text for entry in own)
        dates = sorted({entry.date for entry in own if entry.date})
        threads.append(JournalThread(name, text, _line_count(text), dates, any(entry.multi for entry in own)))
    return threads


def _line_count(text: str) -> int:
    return sum(bool(line.strip()) for line in text.split("\n"))


def read_journal(file: Path) -> str:
    real = Path(os.path.realpath(file))
    if not real.is_file():
        raise JournalError(f"{'is not a file' if real.exists() else 'does not exist'}. Give the path of a journal.")
    try:
        return (Vault(real.parent).read(real.name) or b"").decode()
    except UnicodeDecodeError:
        raise JournalError("is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise JournalError(f"cannot be read: {error.strerror}.") from None


def write_journal(file: Path, before: str, after: str, home: Home | None) -> None:
    real = file.resolve()
    if not os.access(real, os.W_OK):
        raise JournalError("is read-only, so no tags were written. Make it writable, or leave out --apply.")
    if home and (path := _in_vault(real, home)):
        written = _commit(home, path, before, after)
    else:
        written = Vault(real.parent).replace(real.name, after.encode(), before.encode())
    if not written:
        raise PulseError(f"{file} was saved while it was being segmented, so no tags were written. Run this again.")


def _in_vault(real: Path, home: Home) -> str | None:
    """None also for a file there that can be no record, such as a hidden one."""
    with suppress(BadInputError):
        return Vault(home.config.vault.resolve()).checked(str(real))
    return None


def _commit(home: Home, path: str, before: str, after: str) -> bool:
    with home.open() as canon, suppress(ConflictError):
        canon.sync()
        record = canon.get(path)
        if canon.records.text(record) == before:
            canon.commit([Change(path, record.revision, after)], author="segment", why="tagged its threads")
            return True
    return False
