"""The `mbox` source: finds where each mail lies in files that hold many."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path
from typing import BinaryIO

from adapters.sources.contract import Outcome, SourceError
from adapters.sources.items import digest
from adapters.sources.mail.folders import folder_name, shown, shown_name
from adapters.sources.mail.marks import Mark, Slot
from adapters.sources.mail.store import MailStore, absent, listing, walk_folders

_CHUNK_BYTES = 1024 * 1024
_OVERLAP_BYTES = 1024
_SAMPLE_BYTES = 2048
_SETTLE_SECONDS = 600
"""A file that ends in mid-line is taken to be still being written, until it has lain untouched this long."""

# Not every writer escapes a sentence that starts with "From", so a separator needs a date, or a header below it.
_SEPARATOR = re.compile(
    rb"\nFrom (?=[^\n]{0,300}?[A-Z][a-z]{2} [A-Z][a-z]{2} {1,2}\d\d? {1,2}\d\d?:\d\d|"
    rb"(?:\S{0,300}|\S{1,300} [^\n]{0,30}\d:\d\d[^\n]{0,30}) ?\r?\n[A-Z][\w-]{1,60}: )"
)
_ARRIVAL = re.compile(rb"([A-Z][a-z]{2} {1,2}\d\d? \d\d:\d\d:\d\d) (?:\S+ )?(\d{4})")
_OPENING = re.compile(rb"(?:\xef\xbb\xbf)?\s*From ")
_ESCAPED_FROM = re.compile(rb"\n>(>{0,20}From )")
_CONTAINER_SUFFIX = re.compile(r"\.(?:mbox|mbx|sbd)$", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class _Mbox:
    name: str
    path: Path
    folder: str
    size: int
    modified: float


class MboxSource(MailStore):
    """One mbox file, or a folder of them as Thunderbird and Apple Mail's export keep.

    A mail's mark is keyed by its offset and holds its size, so the marks of a file form a chain from its start. If the
    last mail of the chain is still in place, only what follows is scanned. If not, the file was rewritten and is
    scanned from the start; mail that was delivered before is then known by its id.
    """

    _files: list[_Mbox]

    def fix_window(self) -> str:
        root = self.settings.path
        if not root.exists():
            raise absent(f"there is no mbox at {shown(root)}", "Export your mail to it, or correct path=.")
        self._files = self._in_folder(root) if root.is_dir() else [self._alone(root)]
        return digest(*((file.name, file.size, file.modified, _is_unfinished(file)) for file in self._files))

    def slots(self, marks: Mapping[str, Mark]) -> list[Slot]:
        if self._window is None:
            with listing(self.settings.path):
                self._window = [slot for file in self._files for slot in _mbox_slots(file, marks)]
        return self._window

    def read(self, slot: Slot, limit: int) -> tuple[bytes, int, datetime]:
        size = _size_in(slot.version)
        with Path(slot.path).open("rb") as stream:
            if _mail_version(stream, slot.start, size) != slot.version:
                raise FileNotFoundError  # The file was rewritten during this wake.
            stream.seek(slot.start)
            raw = stream.read(min(limit, size))
        return _ESCAPED_FROM.sub(rb"\n\1", raw), size, _arrival(raw) or self.visit.now

    def place(self, slot: Slot) -> str:
        return f"byte {slot.start:,} of {shown_name(Path(slot.path).name)}"

    def _alone(self, path: Path) -> _Mbox:
        if not path.is_file() or not _is_mbox(path):
            fix = "Set path= to an unpacked mbox file, or use the kind eml for single mails."
            raise absent(f"{shown(path)} is not an mbox: it does not start with a From line", fix)
        stat = path.stat()
        return _Mbox("", path, _mbox_folder((path.name,)), stat.st_size, stat.st_mtime)

    def _in_folder(self, root: Path) -> list[_Mbox]:
        holds_files = False
        files = []
        for parts, found in walk_folders(root, self._enters):
            for entry in found:
                below = (*parts, entry.name)
                if not entry.is_file() or not self._enters(below):
                    continue
                with suppress(FileNotFoundError):
                    stat = entry.stat()
                    holds_files = True
                    if parts[-1:] not in (("cur",), ("new",)) and _is_mbox(Path(entry.path)):
                        folder = self.folder([_mbox_folder(below)])
                        files.append(_Mbox("/".join(below), Path(entry.path), folder, stat.st_size, stat.st_mtime))
        if holds_files and not files:
            raise absent(f"{shown(root)} holds no mbox file", "Correct path=, or use the kind maildir or eml.")
        return files

    def _enters(self, parts: tuple[str, ...]) -> bool:
        return not parts[-1].startswith(".") and not self.skips_folder(_mbox_folder(parts))


def _mbox_folder(parts: tuple[str, ...]) -> str:
    """Name a folder. Thunderbird keeps subfolders in "Name.sbd", and Apple Mail exports to "Name.mbox/mbox"."""
    return folder_name([_CONTAINER_SUFFIX.sub("", part) for part in parts if part != "mbox"])


def _is_mbox(path: Path) -> bool:
    with path.open("rb") as stream:
        opening = stream.read(_SAMPLE_BYTES)
    if _OPENING.match(opening) and opening.count(b"\r") > 1 and b"\n" not in opening:
        cause = f"{shown(path)} ends its lines with a carriage return alone"
        raise SourceError(Outcome.PROVIDER_FAILED, cause, "Save it with Unix or Windows line ends.")
    return not opening.strip() or bool(_OPENING.match(opening))


def _is_unfinished(file: _Mbox) -> bool:
    # File times follow the host's clock, not the wake's.
    if time.time() - file.modified > _SETTLE_SECONDS or not file.size:
        return False
    with file.path.open("rb") as stream:
        stream.seek(file.size - 1)
        return stream.read(1) != b"\n"


def _mbox_slots(file: _Mbox, marks: Mapping[str, Mark]) -> list[Slot]:
    def slot(start: int, version: str) -> Slot:
        return Slot(digest(file.name, start), version, str(file.path), file.folder, start)

    chain: list[Slot] = []
    end = 0
    while (mark := marks.get(digest(file.name, end))) and _size_in(mark.version):
        chain.append(slot(end, mark.version))
        end += _size_in(mark.version)
    try:
        with file.path.open("rb") as stream:
            # The last mail of the chain is scanned again, in case more of it has been written.
            last = chain.pop() if chain else None
            if last and end <= file.size and _mail_version(stream, last.start, end - last.start) == last.version:
                bounds = _mail_offsets(stream, last.start, file.size)
            else:
                chain, bounds = [], _mail_offsets(stream, 0, file.size)
            if _is_unfinished(file):
                bounds.pop()
            return chain + [slot(start, _mail_version(stream, start, stop - start)) for start, stop in pairwise(bounds)]
    except FileNotFoundError:
        return []


def _mail_offsets(stream: BinaryIO, start: int, end: int) -> list[int]:
    """Return the offset of each mail from `start` on, and then `end`."""
    stream.seek(start)
    opening = _OPENING.match(stream.read(_SAMPLE_BYTES))
    if not opening:
        return [start]
    bounds = [start]
    for offset in range(start + opening.end(), end, _CHUNK_BYTES):
        stream.seek(offset)
        chunk = stream.read(min(_CHUNK_BYTES + _OVERLAP_BYTES, end - offset))
        bounds += [offset + found.start() + 1 for found in _SEPARATOR.finditer(chunk) if found.start() < _CHUNK_BYTES]
    return [*bounds, end]


def _mail_version(stream: BinaryIO, start: int, size: int) -> str:
    """Return a mail's size with a digest of both its ends."""
    length = min(size, _SAMPLE_BYTES)
    stream.seek(start)
    head = stream.read(length)
    stream.seek(start + size - length)
    return f"{size:x}:{digest((head + stream.read(length)).hex())}"


def _size_in(version: str) -> int:
    return int(version.partition(":")[0], 16) if ":" in version else 0


def _arrival(raw: bytes) -> datetime | None:
    """Return the time on the From line."""
    if found := _ARRIVAL.search(raw[:_OVERLAP_BYTES].lstrip().partition(b"\n")[0]):
        with suppress(ValueError):
            return datetime.strptime(b" ".join(found.groups()).decode(), "%b %d %H:%M:%S %Y").replace(tzinfo=UTC)
    return None
