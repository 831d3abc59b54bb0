"""Reads a journal, writes its threads' tags around their lines, and saves it with proof that nothing else changed."""

import os
from collections.abc import Callable, Sequence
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
from pulse.journal import section
from pulse.journal.section import Gap, JournalEntry, JournalError, JournalLine, LineRole

_MAX_LINES = 200_000


@dataclass(frozen=True, slots=True)
class EntryGroup:
    """The indexes of entries that a judge takes for one thread. If one has a thread already, the others join it."""

    members: Sequence[int]
    multi: bool = False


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


def segment(text: str, heading: str, judge: Callable[[Sequence[JournalEntry]], list[EntryGroup]]) -> Segmented:
    """Tag the entries under a heading that are in no thread yet. Raises JournalError."""
    if max(text.count("\n"), text.count("\r")) > _MAX_LINES:
        raise JournalError(f"has more than {_MAX_LINES:,} lines. Move the older days to another file.")
    lines = section.read_lines(text)
    entries = [entry for span in section.find_sections(lines, heading) for entry in section.read_entries(lines, span)]
    untagged = [index for index, entry in enumerate(entries) if not entry.thread]
    if untagged:
        taken = {line.value for line in lines if line.role is LineRole.TAG}
        _assign_threads(entries, judge(entries), taken)
    new = [entries[index] for index in untagged]
    return _read_back(text, _with_tags(lines, new), heading, sum(_line_count(entry.text) for entry in new))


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
    """Save a journal, as a revision if it is in the vault. Raises PulseError if it no longer holds `before`."""
    real = file.resolve()
    if not os.access(real, os.W_OK):
        raise JournalError("is read-only, so no tags were written. Make it writable, or leave out --apply.")
    if home and (path := _record_path(real, home)):
        written = _commit(home, path, before, after)
    else:
        written = Vault(real.parent).replace(real.name, after.encode(), before.encode())
    if not written:
        raise PulseError(f"{file} was saved while it was being segmented, so no tags were written. Run this again.")


def _assign_threads(entries: list[JournalEntry], groups: list[EntryGroup], taken: set[str]) -> None:
    for group in groups:
        threads = filter(None, (entries[index].thread for index in group.members))
        thread = next(threads, None) or _new_id(entries[group.members[0]], taken)
        taken.add(thread)
        for index in group.members:
            if not entries[index].thread:
                entries[index] = replace(entries[index], thread=thread, multi=group.multi)


def _new_id(entry: JournalEntry, taken: set[str]) -> str:
    """Derive a thread's id from its first entry, so that --apply writes the ids that the preview showed."""
    candidates = (f"t_{digest(slug(entry.text[:200]), entry.start, attempt)[:6]}" for attempt in count())
    return next(name for name in candidates if name not in taken)


def _with_tags(lines: Sequence[JournalLine], new: Sequence[JournalEntry]) -> str:
    blocks: list[JournalEntry] = []
    for entry in new:
        if blocks and _share_tags(lines, blocks[-1], entry):
            blocks[-1] = replace(blocks[-1], end=entry.end)
        elif entry.thread:
            blocks.append(entry)
    raw_lines = [line.raw for line in lines]
    for block in blocks:
        last = block.end - 1
        newline = lines[last].line_end or lines[last - 1].line_end
        multi = f"<!-- [multi] -->{newline}" if block.multi else ""
        closing = f"<!-- [/{block.thread}] -->"
        raw_lines[block.start] = f"<!-- [{block.thread}] -->{newline}{multi}{raw_lines[block.start]}"
        raw_lines[last] += closing + newline if lines[last].line_end else newline + closing
    return "".join(raw_lines)


def _share_tags(lines: Sequence[JournalLine], block: JournalEntry, entry: JournalEntry) -> bool:
    """Whether an entry is in the thread of the block before it, with only blank lines between them."""
    is_alike = block.thread == entry.thread and block.multi == entry.multi and entry.gap < Gap.BREAK
    return is_alike and all(line.role is LineRole.BLANK for line in lines[block.end : entry.start])


def _read_back(before: str, after: str, heading: str, new_lines: int) -> Segmented:
    """Check the tagged text, and take from it all that is reported."""
    lines = section.read_lines(after)
    try:
        spans = section.find_sections(lines, heading)
        entries = [entry for span in spans for entry in section.read_entries(lines, span)]
    except JournalError as error:
        return Segmented(after, "", [], new_lines, [f"the result {error}"])
    errors = [f"line {entry.start + 1} is in no thread" for entry in entries if not entry.thread]
    if section.without_tags(after) != section.without_tags(before):
        errors.append("removing the tags does not give back the journal")
    tagged = "".join(line.raw for span in spans for line in section.without_banners(lines, span))
    by_thread: dict[str, list[JournalEntry]] = {}
    for entry in entries:
        by_thread.setdefault(entry.thread or "", []).append(entry)
    return Segmented(after, tagged, [_thread(name, members) for name, members in by_thread.items()], new_lines, errors)


def _thread(name: str, entries: list[JournalEntry]) -> JournalThread:
    text = "\n".join(entry.text for entry in entries)
    dates = sorted({entry.date for entry in entries if entry.date})
    return JournalThread(name, text, _line_count(text), dates, any(entry.multi for entry in entries))


def _line_count(text: str) -> int:
    return len([line for line in text.split("\n") if line.strip()])


def _record_path(real: Path, home: Home) -> str | None:
    """Return a file's path in the vault. None also for a file there that can be no record, such as a hidden one."""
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
