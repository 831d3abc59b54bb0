"""Follows an append-only file of JSON lines, in which a line holds any number of messages."""

import codecs
import json
import os
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from operator import attrgetter, itemgetter
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from adapters.sources.contract import BATCH_SIZE, CONTEXT_SIZE, Batch, Outcome, SetAside, SourceError
from adapters.sources.items import Message, digest
from adapters.sources.local import UnreadableItemError, reading

MAX_LINE_BYTES = 1_000_000
_MAX_PAGE_BYTES = 8_000_000
_CHECKED_BYTES = 32_768
_CURSOR = re.compile(r"(\d+):(\d+):(\w+)")
_UTF16 = re.compile(rb"\xff\xfe|\xfe\xff|[{\[]\0|\0[{\[]")
_BARE_RETURN = re.compile(r"\}\r+\{")
_ARRAY = re.compile(r"\s*\[\s*[{\]]", re.ASCII)
_BLOCK_BYTES = 500_000
"""Context is looked for in blocks of this size. Each is read once a wake, however many messages ask."""
_BLOCKS_BACK = 10
_PAGES_A_POLL = 50


class RecordFields(BaseModel):
    """Some of a record's fields. Programs write null for what they do not know."""

    model_config = ConfigDict(defer_build=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _drop_nulls(cls, given: object) -> object:
        return {key: value for key, value in given.items() if value is not None} if isinstance(given, dict) else given


@dataclass(frozen=True, slots=True)
class FileLine:
    start: int
    end: int
    data: bytes | None
    """Without BOM, surrounding space or line end. None for a line past MAX_LINE_BYTES."""
    ended: bool = True
    """A newline follows it."""

    def text(self) -> str:
        if self.data is None:
            raise UnreadableItemError(f"it is longer than {MAX_LINE_BYTES // 1_000_000} MB")
        try:
            return self.data.decode()
        except UnicodeDecodeError:
            raise UnreadableItemError("it is not UTF-8") from None

    def record(self) -> dict[str, Any]:
        try:
            record = json.loads(self.text())
        except (ValueError, RecursionError):
            raise UnreadableItemError("it is not valid JSON") from None
        if not isinstance(record, dict):
            raise UnreadableItemError("it is not a JSON object")
        return record


@dataclass(frozen=True, slots=True)
class LinePage:
    lines: dict[int, FileLine]
    """The lines that are not empty, by their number in the file."""
    cursor: str
    more: bool


class FeedPosition(NamedTuple):
    """Orders the messages of a thread."""

    at: datetime
    line_start: int
    in_line: int


_Placed = tuple[FeedPosition, Message]
LineReader = Callable[[FileLine], Iterable[Message | UnreadableItemError]]
"""Gives a line's messages. It may raise UnreadableItemError or ValidationError for what is left of the line."""


class LineFile:
    """The part of a file that was there when it was frozen."""

    def __init__(self, path: Path, *, needs_newline: bool = False) -> None:
        self.path = path
        self._needs_newline = needs_newline
        self._size: int | None = None

    def freeze(self) -> None:
        with reading(self.path, "file"):
            self._size = self.path.stat().st_size

    def page(self, cursor: str | None) -> LinePage:
        """Return the next lines. A file that no longer holds what the cursor was made from starts over."""
        with self._open() as file:
            self._refuse_other_formats(file)
            offset, newlines = _resume(file, cursor)
            lines: dict[int, FileLine] = {}
            held = 0
            more = False
            for line in self._lines(file, offset):
                if line.data != b"":
                    more = len(lines) == BATCH_SIZE or held > _MAX_PAGE_BYTES
                    if more:
                        break
                    lines[newlines + 1] = line
                    held += len(line.data or b"")
                offset = line.end
                if line.ended:
                    newlines += 1
            return LinePage(lines, f"{offset}:{newlines}:{_fingerprint(file, offset)}", more)

    def between(self, start: int = 0, stop: int | None = None) -> Iterator[FileLine]:
        """Yield the lines that begin in a range of bytes."""
        with self._open() as file:
            if start:
                file.seek(start - 1)
                if not self._skip_line(file, stop):
                    return
            for line in self._lines(file, file.tell()):
                if stop is not None and line.start >= stop:
                    return
                yield line

    def last(self, length: int) -> Iterator[FileLine]:
        """Yield the lines that begin in the last so many bytes."""
        with self._open():
            start = max(0, (self._size or 0) - length)
        return self.between(start)

    @contextmanager
    def _open(self) -> Iterator[BinaryIO]:
        with reading(self.path, "file"):
            # Opening a pipe would wait for its writer.
            if self.path.exists() and not self.path.is_file():
                raise SourceError(Outcome.TOOL_ABSENT, f"{self.path} is not a file", "Set path= to the file itself.")
            with self.path.open("rb") as file:
                if self._size is None:
                    self._size = os.fstat(file.fileno()).st_size
                yield file

    def _lines(self, file: BinaryIO, start: int) -> Iterator[FileLine]:
        file.seek(start)
        while raw := self._read(file):
            data = raw.removeprefix(codecs.BOM_UTF8).strip()
            if raw.endswith(b"\n"):
                yield FileLine(start, file.tell(), data)
            elif len(raw) > MAX_LINE_BYTES and self._skip_line(file):
                yield FileLine(start, file.tell(), None)
            elif not self._needs_newline and _is_whole_object(data):
                # Editors save the last line without a newline. When one follows later, it reads as an empty line.
                yield FileLine(start, file.tell(), data, ended=False)
            start = file.tell()

    def _read(self, file: BinaryIO) -> bytes:
        left = max(0, (self._size or 0) - file.tell())
        return file.readline(min(left, MAX_LINE_BYTES + 1))

    def _skip_line(self, file: BinaryIO, stop: int | None = None) -> bool:
        """Move past the next newline, piece by piece. False if there is none."""
        while (stop is None or file.tell() < stop) and (piece := self._read(file)):
            if piece.endswith(b"\n"):
                return True
        return False

    def _refuse_other_formats(self, file: BinaryIO) -> None:
        raw = file.read(_CHECKED_BYTES)
        head = raw.decode("utf-8-sig", "replace")
        if _UTF16.match(raw):
            raise SourceError(Outcome.PROVIDER_FAILED, f"{self.path} is saved as UTF-16", "Save it as UTF-8.")
        if _ARRAY.match(head):
            cause = f"{self.path} is a JSON array, not one object a line"
            raise SourceError(Outcome.PROVIDER_FAILED, cause, "Convert it with `jq -c '.[]'`.")
        if _BARE_RETURN.search(head) and "\n" not in head:
            cause = f"{self.path} ends its lines with a carriage return alone"
            raise SourceError(Outcome.PROVIDER_FAILED, cause, "Save it with Unix or Windows line ends.")


class Feed:
    """Delivers the messages in a file of lines. Those that share a key come once, unless it `keeps_copies`."""

    def __init__(self, file: LineFile, reader: LineReader, label: str = "", *, keeps_copies: bool = False) -> None:
        self.file = file
        self.polled: dict[str, FeedPosition] = {}
        """Where each message that was delivered lies, by its key."""
        self._reader = reader
        self._label = f"{label}, " if label else ""
        self._keeps_copies = keeps_copies
        self._threads_in = cache(self._read_block)

    def poll(self, cursor: str | None, since: datetime | None = None) -> Batch:
        """Return the next batch. What is older than `since` is stepped over, many pages at a time."""
        for _ in range(_PAGES_A_POLL):
            batch = self._next(cursor, since)
            if batch.messages or batch.set_aside or not batch.more:
                break
            cursor = batch.cursor
        return batch

    def has_more(self, cursor: str | None) -> bool:
        return bool(self.file.page((cursor or "").partition("+")[0]).lines)

    def context(self, message: Message) -> list[Message]:
        """Return the end of a message's thread, oldest first, from the blocks around its line."""
        position = self.polled.get(message.key) or self._locate(message)
        if position is None:
            return []
        own_block = position.line_start // _BLOCK_BYTES
        earlier: dict[object, _Placed] = {}
        # The next block too: a program that copies the inbox and then the sent mail writes out of order.
        for block in reversed(range(max(0, own_block - _BLOCKS_BACK), own_block + 2)):
            earlier |= self._last_before(position, self._threads_in(block).get(message.thread, []))
            if block <= own_block and len(earlier) >= CONTEXT_SIZE:
                break
        last = sorted(earlier.values(), key=lambda found: found[0])[-CONTEXT_SIZE:]
        return [other for _, other in last if self._keeps_copies or other.key != message.key]

    def find(self, message_id: str) -> Iterator[Message]:
        """Yield the messages with this id, or with this as their own reference."""
        return (message for _, message in self._messages() if message.has_id(message_id))

    def _next(self, cursor: str | None, since: datetime | None) -> Batch:
        page_cursor, _, last = (cursor or "").partition("+")
        page = self.file.page(page_cursor)
        items = self._items(page, since)
        names = list(items)
        left = names[names.index(last) + 1 :] if last in items else names
        taken = [items[name] for name in left[:BATCH_SIZE]]
        # A page can hold more than a batch. The cursor then stays before it, and adds the last item delivered.
        within_page = len(left) > BATCH_SIZE
        return Batch(
            cursor=f"{page_cursor}+{left[BATCH_SIZE - 1]}" if within_page else page.cursor,
            messages=[item for item in taken if isinstance(item, Message)],
            set_aside=[item for item in taken if isinstance(item, SetAside)],
            more=within_page or page.more,
        )

    def _items(self, page: LinePage, since: datetime | None) -> dict[str, Message | SetAside]:
        items: dict[str, Message | SetAside] = {}
        for number, line in page.lines.items():
            for index, item in enumerate(self._read(line)):
                if not isinstance(item, Message):
                    items[digest(number, index)] = SetAside(f"{self._label}line {number}", str(item))
                elif since is None or item.at >= since:
                    items.setdefault(digest(number, index) if self._keeps_copies else item.key, item)
                    self.polled.setdefault(item.key, FeedPosition(item.at, line.start, index))
        return items

    def _last_before(self, position: FeedPosition, thread: list[_Placed]) -> dict[object, _Placed]:
        """Return as many of a thread's messages as a context holds, with one of each set of copies."""
        found: dict[object, _Placed] = {}
        for index in reversed(range(bisect_left(thread, position, key=itemgetter(0)))):
            place, message = thread[index]
            found.setdefault(place if self._keeps_copies else message.key, (place, message))
            if len(found) == CONTEXT_SIZE:
                break
        return found

    def _locate(self, message: Message) -> FeedPosition | None:
        name = attrgetter("id", "at") if self._keeps_copies else attrgetter("key")
        return next((position for position, other in self._messages() if name(other) == name(message)), None)

    def _read_block(self, block: int) -> dict[str, list[_Placed]]:
        threads = defaultdict(list)
        for position, message in self._messages(block * _BLOCK_BYTES, (block + 1) * _BLOCK_BYTES):
            threads[message.thread].append((position, message))
        return {thread: sorted(found, key=itemgetter(0)) for thread, found in threads.items()}

    def _messages(self, start: int = 0, stop: int | None = None) -> Iterator[_Placed]:
        for line in self.file.between(start, stop):
            for index, item in enumerate(self._read(line)):
                if isinstance(item, Message):
                    yield FeedPosition(item.at, line.start, index), item

    def _read(self, line: FileLine) -> Iterator[Message | UnreadableItemError]:
        try:
            yield from self._reader(line)
        except (UnreadableItemError, ValidationError) as error:
            yield unreadable(error)


def unreadable(error: UnreadableItemError | ValidationError) -> UnreadableItemError:
    """Word an error without the input that it is about."""
    if isinstance(error, UnreadableItemError):
        return error
    problem = error.errors(include_input=False, include_url=False)[0]
    name = next((f'"{part}"' for part in reversed(problem["loc"]) if isinstance(part, str)), "it")
    return UnreadableItemError(f"{name} is {'missing' if problem['type'] == 'missing' else 'not valid'}")


def _resume(file: BinaryIO, cursor: str | None) -> tuple[int, int]:
    """Return the offset to go on from, and the number of newlines before it."""
    parts = _CURSOR.fullmatch(cursor or "")
    if parts and int(parts[1]) <= file.seek(0, os.SEEK_END) and parts[3] == _fingerprint(file, int(parts[1])):
        return int(parts[1]), int(parts[2])
    return 0, 0


def _fingerprint(file: BinaryIO, offset: int) -> str:
    """Digest both ends of what was read, so that checking it costs the same for any size of file."""
    length = min(offset, _CHECKED_BYTES)
    return digest(*(os.pread(file.fileno(), length, start).hex() for start in (0, offset - length)))


def _is_whole_object(data: bytes) -> bool:
    try:
        return isinstance(json.loads(data.decode(errors="replace")), dict)
    except (ValueError, RecursionError):
        return False
