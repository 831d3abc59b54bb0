"""Reads exports: files that each hold whole chats, and that a newer export repeats.

A mark for each file says which version of it was read, and a mark for each message that it was delivered.
"""

from abc import abstractmethod
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import ClassVar, TypeVar

from adapters.errors import AdapterError
from adapters.sources.contract import (
    BATCH_SIZE,
    CONTEXT_SIZE,
    Batch,
    Checkpoint,
    Names,
    Outcome,
    PathSettings,
    SetAside,
    Source,
    SourceError,
    Visit,
)
from adapters.sources.items import Message, digest
from adapters.sources.local import reading
from adapters.sources.people import without_handles

_BYTES_A_POLL = 4_000_000
"""Past this, a poll starts on no further file."""


class UnreadableExportError(AdapterError):
    """A whole file cannot be read."""


@dataclass(frozen=True, slots=True)
class ExportRemark:
    """What the owner is told once, however many exports repeat it."""

    key: str
    place: str
    cause: str


@dataclass(slots=True)
class Export:
    messages: list[Message] = field(default_factory=list)
    remarks: list[ExportRemark] = field(default_factory=list)

    def remark(self, key: str, place: str, cause: str) -> None:
        self.remarks.append(ExportRemark(key, place, cause))


class ExportSettings(PathSettings):
    me: Names = ()


@dataclass(frozen=True, slots=True)
class ExportFile:
    path: Path
    size: int
    modified: int
    mark: str
    version: str


ExportSettingsT = TypeVar("ExportSettingsT", bound=ExportSettings)


class ExportSource(Source[ExportSettingsT]):
    what: ClassVar[str]
    """As in "WhatsApp export"."""

    def __init__(self, settings: ExportSettingsT, visit: Visit) -> None:
        super().__init__(settings, visit)
        self._frozen: list[ExportFile] | None = None
        self._exports: dict[Path, Export] = {}
        self._threads: dict[str, tuple[list[Message], int]] = {}

    @abstractmethod
    def exports_in(self, folder: Path) -> Iterable[Path]: ...

    @abstractmethod
    def read(self, path: Path, since: datetime) -> Export:
        """Read at least the messages from `since` on, and their context. Raises UnreadableExportError."""

    def freeze(self) -> None:
        self.files()

    def poll(self, checkpoint: Checkpoint) -> Batch:
        everything = digest(*(file.version for file in self.files()))
        if checkpoint.cursor == everything:
            return Batch(cursor=everything)
        unread = [file for file in self.files() if checkpoint.marks.get(file.mark) != file.version]
        marks: dict[str, str] = {}
        items: list[Message | SetAside] = []
        cursor = everything
        parsed = 0
        for file in unread:
            stopped_at = 0 if parsed > _BYTES_A_POLL else self._take(file, checkpoint, items, marks)
            if stopped_at is not None:
                cursor = f"{self._reading_id(file)}:{stopped_at}"
                break
            marks[file.mark] = file.version
            parsed += file.size
        return Batch(
            cursor=cursor,
            marks=marks,
            messages=[item for item in items if isinstance(item, Message)],
            set_aside=[item for item in items if isinstance(item, SetAside)],
            more=cursor != everything,
        )

    def context(self, message: Message, checkpoint: Checkpoint) -> list[Message]:
        for file in reversed(self.files()):
            if message.key not in self._threads:
                self._export(file)
        thread, position = self._threads.get(message.key, ([], 0))
        return thread[max(0, position - CONTEXT_SIZE) : position]

    def fetch(self, message_id: str, checkpoint: Checkpoint) -> Message | None:
        for file in reversed(self.files()):
            with suppress(UnreadableExportError):
                for message in self._read(file, since=datetime(1970, 1, 1, tzinfo=UTC)).messages:
                    if message.has_id(message_id):
                        return message
        return None

    def files(self) -> list[ExportFile]:
        """Return the exports in the window, oldest first."""
        if self._frozen is None:
            path = self.settings.path
            with reading(_shown(path), self.what):
                path.stat()
                found = self.exports_in(path) if path.is_dir() else [path]
                files = [self._describe(export) for export in found if export.is_file()]
            self._frozen = sorted(files, key=lambda file: (file.modified, file.path))
        return self._frozen

    def _describe(self, path: Path) -> ExportFile:
        stat = path.stat()
        # With the settings, so that a file is read again once they are corrected.
        settings = self.settings.model_dump_json()
        version = digest(path, stat.st_size, stat.st_mtime_ns, stat.st_ino, settings, self.visit.owner.name)
        return ExportFile(path, stat.st_size, stat.st_mtime_ns, digest("file", path), version)

    def _take(
        self, file: ExportFile, checkpoint: Checkpoint, taken: list[Message | SetAside], marks: dict[str, str]
    ) -> int | None:
        """Add to a batch what was not delivered yet. If that fills it, return the position to go on from."""
        export = self._export(file)
        items: list[Message | ExportRemark] = [*export.remarks, *export.messages]
        reading_id, _, start = (checkpoint.cursor or "").partition(":")
        resumes = reading_id == self._reading_id(file) and start.isdecimal()
        for position in range(int(start) if resumes else 0, len(items)):
            item = items[position]
            is_stale = isinstance(item, Message) and item.at < self.visit.stale_before
            if is_stale or item.key in marks or item.key in checkpoint.marks:
                continue
            if len(taken) == BATCH_SIZE:
                return position
            taken.append(item if isinstance(item, Message) else self._set_aside(file, item))
            marks[item.key] = ""
        return None

    def _reading_id(self, file: ExportFile) -> str:
        """Name the messages among which a position holds. A later visit leaves out more of the old ones."""
        return digest(file.version, self.visit.stale_before)

    def _export(self, file: ExportFile) -> Export:
        if file.path not in self._exports:
            try:
                export = self._read(file, self.visit.stale_before)
            except UnreadableExportError as error:
                if file.path == self.settings.path:
                    cause = f"{_shown(file.path)} cannot be read: {error.cause}"
                    raise SourceError(Outcome.PROVIDER_FAILED, cause, error.fix) from None
                export = Export(remarks=[ExportRemark(file.version, "", f"{error.cause}. {error.fix.rstrip('.')}")])
            threads: dict[str, list[Message]] = {}
            for message in export.messages:
                thread = threads.setdefault(message.thread, [])
                self._threads[message.key] = thread, len(thread)
                thread.append(message)
            self._exports[file.path] = export
        return self._exports[file.path]

    def _read(self, file: ExportFile, since: datetime) -> Export:
        # One that was removed since the freeze is no failure.
        with reading(_shown(file.path), self.what), suppress(FileNotFoundError):
            return self.read(file.path, since)
        return Export()

    def _set_aside(self, file: ExportFile, remark: ExportRemark) -> SetAside:
        name = without_handles("/".join(file.path.relative_to(self.settings.path).parts))
        return SetAside(", ".join(filter(None, (name, remark.place))) or "the export", remark.cause)


def check_size(size: int, limit: int, fix: str) -> None:
    if size > limit:
        raise UnreadableExportError(f"it is larger than {limit // 1_000_000} MB", fix)


def _shown(path: Path) -> Path:
    return path.parent / without_handles(path.name)
