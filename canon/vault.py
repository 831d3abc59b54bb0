"""The owner's folder of Markdown: listing it, reading it, and replacing one file safely."""

import os
import re
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import accumulate
from pathlib import Path, PurePosixPath

from canon.copies import stamped_original
from canon.errors import BadInputError, StorageError

MAX_FILE_BYTES = 20_000_000

_ODD_IN_A_NAME = re.compile("[\x00-\x1f\x7f\ud800-\udfff]")
_DATALESS = 0x40000000  # SF_DATALESS: macOS has evicted the content, and a read would wait for a download.
_SETTLE_NS = 2_000_000_000  # The coarsest timestamps in use. A younger file could change again and look the same.
_MAX_NAME_BYTES = 255
_CLOCK_SKEW_SECONDS = 300
_MAX_PATH_BYTES = 900
_TEMP_SUFFIX = ".pulse-tmp"


@dataclass
class Listing:
    stats: dict[str, int | None] = field(default_factory=dict)
    """By path, a number that changes with the file. None where only its bytes can tell."""
    evicted: set[str] = field(default_factory=set)
    """Files that only the cloud holds."""
    conflict_copies: dict[str, str] = field(default_factory=dict)
    """Files that a sync tool or git has stamped as copies, each with the path of its original."""
    unreadable: dict[str, str] = field(default_factory=dict)
    """Why a folder could not be opened, by its path, which ends with a slash."""
    leftovers: list[str] = field(default_factory=list)
    """Temporary files of a write that was cut short."""

    def hides(self, path: str) -> bool:
        """Whether a file may be there although it is not listed."""
        return path in self.evicted or path.startswith(tuple(self.unreadable))


class Vault:
    """The files on disk, by their paths within the vault. It knows nothing of records."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def listing(self) -> Listing:
        """List every Markdown file outside hidden folders. Symbolic links are not followed."""
        listing = Listing()
        settled_before = time.time_ns() - _SETTLE_NS
        folders = [""]
        while folders:
            prefix = folders.pop()
            try:
                folders += self._list_folder(prefix, listing, settled_before)
            except OSError as error:
                if not prefix:
                    raise self.unavailable(f"cannot be opened ({error.strerror})") from None
                listing.unreadable[prefix] = f"it cannot be opened ({error.strerror})"
        return listing

    def attachments(self) -> list[str]:
        """List every other file outside hidden folders, also one that only the cloud holds."""
        found = []
        for folder, folders, names in os.walk(self.root):
            folders[:] = [name for name in folders if name[0] != "."]
            prefix = f"{Path(folder).relative_to(self.root)}/".removeprefix("./")
            for name in names:
                if name.endswith(".icloud"):
                    name = name[1:].removesuffix(".icloud")
                if not name.startswith(".") and not name.lower().endswith(".md"):
                    found.append(prefix + name)
        return found

    def unavailable(self, why: str) -> StorageError:
        """Return the error for a vault that cannot be used at all."""
        return StorageError(
            f"The vault at {self.root} {why}, so nothing was read or changed. Mount or sync it. If it has moved, "
            "run `pulse config set vault DIR`; if it is lost, `pulse register --restore` writes it again."
        )

    def read(self, path: str) -> bytes | None:
        """Return a file's bytes, or None if there is no file. Raises OSError if it cannot or must not be read."""
        if _ODD_IN_A_NAME.search(path):
            raise OSError(0, "its name holds a control character or is not UTF-8", path)
        if self._is_linked(path):
            raise OSError(0, "Pulse follows no symbolic link", path)
        try:
            with (self.root / path).open("rb") as file:
                # Not `read(MAX_FILE_BYTES + 1)`, which maps that much memory for even the smallest file.
                content = file.read() if os.fstat(file.fileno()).st_size <= MAX_FILE_BYTES else None
        except (FileNotFoundError, NotADirectoryError):
            return None
        if content is None or len(content) > MAX_FILE_BYTES:
            raise OSError(0, f"it is larger than {MAX_FILE_BYTES // 1_000_000} MB", path)
        return content

    def read_listed(self, path: str) -> bytes | None:
        """Read a file as part of a scan. Which files a scan reads depends on timestamps, so a replay counts none."""
        return self.read(path)

    def saved_at(self, path: str) -> datetime | None:
        """Return when a file was last saved. None if that cannot be told."""
        try:
            return datetime.fromtimestamp((self.root / path).stat().st_mtime, UTC)
        except (OSError, ValueError, OverflowError):
            return None

    def was_saved_before(self, path: str, moment: datetime) -> bool:
        """Whether a file was saved before a moment, and arrived later. A sync tool keeps the time of saving."""
        try:
            stat = (self.root / path).stat()
        except OSError:
            return False
        return stat.st_mtime + _CLOCK_SKEW_SECONDS < min(stat.st_ctime, moment.timestamp())

    def is_evicted(self, path: str) -> bool:
        """Whether iCloud has left a placeholder for a file."""
        file = self.root / path
        return os.path.lexists(file.with_name(f".{file.name}.icloud"))

    def replace(self, path: str, content: bytes, expected: bytes | None) -> bool:
        """Put `content` in place in one step, unless the file no longer holds `expected`."""
        file = self.root / path
        if not self.root.is_dir():
            raise self.unavailable("is missing")
        file.parent.mkdir(parents=True, exist_ok=True)
        descriptor, name = tempfile.mkstemp(_TEMP_SUFFIX, ".", file.parent)
        temporary = Path(name)
        try:
            with os.fdopen(descriptor, "wb") as output:
                output.write(content)
                output.flush()
                os.fchmod(descriptor, _mode_for(file))
                os.fsync(descriptor)
            if self.read(path) != expected:
                return False
            temporary.replace(file)
        finally:
            temporary.unlink(missing_ok=True)
        _fsync_folder(file.parent)
        return True

    def move(self, path: str, to: str) -> bool:
        """Rename in one step, so that the file is never in both places or in neither. False if `to` is taken."""
        if self.read(to) is not None or self.is_evicted(to):
            return False
        file = self.root / path
        target = self.root / to
        target.parent.mkdir(parents=True, exist_ok=True)
        file.rename(target)
        for folder in {target.parent, file.parent}:
            _fsync_folder(folder)
        return True

    def remove(self, path: str, expected: bytes) -> bool:
        """Delete a file, unless it no longer holds `expected`."""
        if self.read(path) != expected:
            return False
        (self.root / path).unlink()
        _fsync_folder((self.root / path).parent)
        return True

    def prove_writable(self) -> None:
        """Write a hidden file, read it back and remove it. Raises if the vault does not keep what is written."""
        path = f".proof{_TEMP_SUFFIX}"
        content = os.urandom(16)
        if not self.replace(path, content, self.read(path)) or self.read(path) != content:
            raise StorageError(f"The vault at {self.root} does not give back what is written to it. Check its disk.")
        self.discard(path)

    def discard(self, leftover: str) -> None:
        (self.root / leftover).unlink(missing_ok=True)

    def checked(self, path: str) -> str:
        """Return a path in its one spelling. Refuses what a listing would never find, or leads out of the vault."""
        relative = PurePosixPath(path)
        if relative.is_relative_to(self.root):
            relative = relative.relative_to(self.root)
        if relative.is_absolute() or any(part.startswith(".") for part in relative.parts):
            raise BadInputError(f"{path} is outside the vault or hidden. Give a path such as tasks/bike.md.")
        if relative.suffix.lower() != ".md" or _ODD_IN_A_NAME.search(path):
            raise BadInputError(f"{path!r} is not the name of a Markdown file. Give a path such as tasks/bike.md.")
        if len(path.encode()) > _MAX_PATH_BYTES or any(len(part.encode()) > _MAX_NAME_BYTES for part in relative.parts):
            raise BadInputError(f"{path[:40]}... is too long for a file's name. Give a shorter one.")
        file = self.root / relative
        if self._is_linked(str(relative)):
            raise BadInputError(f"{path} goes through a symbolic link, which Pulse does not follow. Use a real folder.")
        if (file.exists() and not file.is_file()) or any(parent.is_file() for parent in file.parents):
            raise BadInputError(f"{path} cannot be a file: a folder or file of that name is in the way.")
        return str(relative)

    def _is_linked(self, path: str) -> bool:
        """Whether a path is or goes through a symbolic link. The vault itself may be one."""
        prefixes = accumulate(path.split("/"), lambda folder, name: f"{folder}/{name}")
        return any(os.path.islink(f"{self.root}/{prefix}") for prefix in prefixes)  # noqa: PTH114 (a Path is slow)

    def _list_folder(self, prefix: str, listing: Listing, settled_before: int) -> list[str]:
        """Add one folder's files, and return its folders."""
        folders = []
        # Through a descriptor, so that each `stat` looks up a name and not a whole path.
        with _open_folder(self.root / prefix) as folder, os.scandir(folder) as entries:
            for entry in entries:
                name = entry.name
                if name[0] == ".":
                    if name.endswith(".md.icloud"):
                        listing.evicted.add(prefix + name[1:].removesuffix(".icloud"))
                    elif name.endswith(_TEMP_SUFFIX):
                        listing.leftovers.append(prefix + name)
                elif entry.is_dir(follow_symlinks=False):
                    folders.append(f"{prefix}{name}/")
                elif (original := stamped_original(name)) and entry.is_file(follow_symlinks=False):
                    listing.conflict_copies[prefix + name] = prefix + original
                elif name[-3:].lower() == ".md" and entry.is_file(follow_symlinks=False):
                    try:
                        _list_file(listing, prefix + name, entry.stat(), settled_before)
                    except OSError:
                        listing.stats[prefix + name] = None  # Reading it will tell whether it went, or what is wrong.
        return folders


class ScratchVault(Vault):
    """Keeps what is written in memory, on top of a real vault or of nothing."""

    def __init__(self, base: Vault | None = None) -> None:
        super().__init__(base.root if base else Path("/scratch"))
        self.base = base
        self.files: dict[str, bytes] = {}
        self._gone: set[str] = set()

    def listing(self) -> Listing:
        listing = self.base.listing() if self.base else Listing()
        for path in self._gone:
            listing.stats.pop(path, None)
        listing.stats |= dict.fromkeys(self.files)
        return listing

    def attachments(self) -> list[str]:
        return self.base.attachments() if self.base else []

    def read(self, path: str) -> bytes | None:
        if self.base and path not in self.files and path not in self._gone:
            return self.base.read(path)
        return self.files.get(path)

    def replace(self, path: str, content: bytes, expected: bytes | None) -> bool:
        self.files[path] = content
        return True

    def move(self, path: str, to: str) -> bool:
        content = self.read(path) or b""
        if self.read(to) is not None:
            return False
        return self.replace(to, content, None) and self.remove(path, content)

    def remove(self, path: str, expected: bytes) -> bool:
        self.files.pop(path, None)
        self._gone.add(path)
        return True

    def discard(self, leftover: str) -> None:
        pass


def _list_file(listing: Listing, path: str, stat: os.stat_result, settled_before: int) -> None:
    if not stat.st_blocks and getattr(stat, "st_flags", 0) & _DATALESS:
        listing.evicted.add(path)
    elif stat.st_ctime_ns < settled_before:  # Unlike mtime, ctime cannot be set back by a sync tool.
        listing.stats[path] = hash((stat.st_ctime_ns, stat.st_size, stat.st_ino))
    else:
        listing.stats[path] = None


def _mode_for(file: Path) -> int:
    """Return a file's permissions, or for a new one those of its folder, without the right to execute."""
    if file.exists():
        return file.stat().st_mode & 0o777
    return file.parent.stat().st_mode & 0o666


@contextmanager
def _open_folder(folder: Path) -> Iterator[int]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _fsync_folder(folder: Path) -> None:
    with _open_folder(folder) as descriptor:
        os.fsync(descriptor)
