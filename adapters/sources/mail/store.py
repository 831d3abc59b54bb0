"""Mail that lies on this machine, and the `maildir` and `eml` sources, which have a file for each mail.

`MailStore` polls, finds context and fetches, and a kind only says where its mails are.
"""

import os
from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache, lru_cache
from pathlib import Path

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
from adapters.sources.local import UnreadableItemError
from adapters.sources.mail import HEAD_BYTES, MAX_MAIL_BYTES, check_size
from adapters.sources.mail.folders import folder_name, is_discarded, is_named, is_sent, shown, shown_name
from adapters.sources.mail.marks import Backlog, Conversations, Mark, MarkedMail, Slot, load_marks, mark_of

_MAILDIR_PARTS = ("new", "cur")
"""In the order that mail moves, so a file that is moved during the listing is still seen."""
_DRAFT_OR_TRASHED = frozenset("DT")
_USUAL_PLACES = ("Maildir", ".maildir", "Mail", "mail", ".mail", ".local/share/mail", ".local/share/evolution/mail")
_DISCOVERY_DEPTH = 2
"""Enough for an account's folder and then its INBOX."""


class MailStoreSettings(PathSettings):
    sent: Names = ()
    """Folders of the owner's sent mail, besides those with a usual name."""


class MailStore(Source[MailStoreSettings]):
    settings_model = MailStoreSettings

    def __init__(self, settings: MailStoreSettings, visit: Visit) -> None:
        super().__init__(settings, visit)
        self._fingerprint: str | None = None
        self._window: list[Slot] | None = None
        self._previews: dict[Slot, Mark] = {}
        self._stale: dict[Slot, tuple[Message, Mark]] = {}
        """Stale mails that wait for their batch. Their headers are all that it needs, and are not read twice."""
        self._backlog_after: dict[str | None, Backlog] = {}
        """What is left to read once the last batch is acknowledged, by that batch's cursor."""
        self._conversations: Conversations | None = None

    @abstractmethod
    def fix_window(self) -> str:
        """Fix the window without opening a mail, and return a digest that changes whenever the store does."""

    def slots(self, marks: Mapping[str, Mark]) -> list[Slot]:
        """Return every mail in the window, roughly in order of arrival."""
        return self._window or []

    @abstractmethod
    def read(self, slot: Slot, limit: int) -> tuple[bytes, int, datetime]:
        """Return up to `limit` bytes of a mail, its whole size and its arrival. FileNotFoundError if it is gone."""

    @abstractmethod
    def place(self, slot: Slot) -> str:
        """Say where the owner finds a mail, without an address or number."""

    def folder(self, parts: Sequence[str]) -> str:
        """Name the folder at this path in the store. The store's own name counts only if it says Sent."""
        root = folder_name([self.settings.path.name])
        return folder_name([root, *parts] if self.holds_sent_mail(root) else parts)

    def skips_folder(self, folder: str) -> bool:
        return is_discarded(folder) or is_named(self.settings.exclude_folders, folder)

    def holds_sent_mail(self, folder: str) -> bool:
        return is_sent(folder) or is_named(self.settings.sent, folder)

    def freeze(self) -> None:
        if self._fingerprint is None:
            with listing(self.settings.path):
                self._fingerprint = self.fix_window()

    def poll(self, checkpoint: Checkpoint) -> Batch:
        self.freeze()
        if checkpoint.cursor == self._fingerprint:
            return Batch(cursor=checkpoint.cursor)
        backlog = self._backlog_after.pop(checkpoint.cursor, None)
        if backlog is None:
            known = load_marks(checkpoint.marks)
            backlog = Backlog(known, self.slots(known))
        batch = self._batch(backlog.take(BATCH_SIZE, self._look_ahead), backlog)
        more = bool(backlog)
        # Only a store that was read to its end earns the cursor that lets the next poll stop at once.
        cursor = digest(checkpoint.cursor, *batch.marks) if more or backlog.has_missed else self._fingerprint
        self._backlog_after = {cursor: backlog} if more else {}
        return replace(batch, cursor=cursor, more=more)

    def context(self, message: Message, checkpoint: Checkpoint) -> list[Message]:
        conversations = self._index(checkpoint)
        own_links = {mark.link for _, mark in conversations.copies(message.id)}
        found: dict[object, Message] = {}
        for slot, mark in conversations.until(_seconds(message.at), message.thread, message.id):
            if len(found) == CONTEXT_SIZE:
                break
            if mark.thread in own_links and mark.link not in own_links and mark.at == _seconds(message.at):
                continue  # A reply to it, dated the same second.
            other = self._reread(slot) if mark.id != message.id else None
            copy = (mark.link, mark.at)  # The same mail may lie in Sent and, delivered back, in the inbox.
            if other and (copy not in found or other.from_owner):
                found[copy] = replace(other, thread=message.thread)
        return list(found.values())[::-1]

    def fetch(self, message_id: str, checkpoint: Checkpoint) -> Message | None:
        for slot, mark in self._index(checkpoint).copies(message_id):
            if message := self._reread(slot):
                return replace(message, thread=mark.thread)
        return None

    def _batch(self, mails: list[MarkedMail], backlog: Backlog) -> Batch:
        """Read these mails, and enter them in the backlog as it will be once they are acknowledged."""
        marks: dict[str, Mark] = {}
        messages: list[Message] = []
        set_aside: list[SetAside] = []
        for slot, preview in mails:
            self._previews.pop(slot, None)
            read_before = self._stale.pop(slot, None)
            before = backlog.known.get(slot.key)
            is_stale = bool(preview.id) and preview.at < _seconds(self.visit.stale_before)
            try:
                message, mark = read_before or self._open(slot, with_text=not is_stale)
                if is_stale and not message.is_stale(self.visit.stale_before):  # It was delivered long after its date.
                    message, mark = self._open(slot, with_text=True)
            except FileNotFoundError:
                backlog.has_missed = True
                continue
            except (UnreadableItemError, OSError) as error:
                marks[slot.key] = _LOCKED if isinstance(error, OSError) else Mark(slot.version)
                backlog.has_missed |= isinstance(error, OSError)
                if before != marks[slot.key]:
                    cause = f"it could not be opened: {error.strerror}" if isinstance(error, OSError) else str(error)
                    set_aside.append(SetAside(self.place(slot), cause))
                continue
            # A reply that names only its parent joins the parent's thread.
            thread = backlog.thread_of[mark.link] = backlog.thread_of.get(mark.thread, mark.thread)
            marks[slot.key] = mark._replace(thread=thread)
            if _has_grown(before, mark):
                messages.append(replace(message, thread=thread, key=digest(mark.id, mark.body_size)))
            elif mark.id and mark.id not in backlog.ids:
                messages.append(replace(message, thread=thread))
        backlog.add_marks(marks)
        dumped = {key: mark.dump() for key, mark in marks.items()}
        return Batch(cursor=None, marks=dumped, messages=messages, set_aside=set_aside)

    def _open(self, slot: Slot, *, with_text: bool) -> tuple[Message, Mark]:
        from adapters.sources.mail.parse import parse_mail

        raw, size, arrived = self.read(slot, HEAD_BYTES)
        check_size(size)
        if with_text and size > HEAD_BYTES:
            raw, size, arrived = self.read(slot, MAX_MAIL_BYTES)
        owner = self.visit.owner
        sent = self.holds_sent_mail(slot.folder)
        mail = parse_mail(raw, owner=owner, arrived=arrived, sent=sent, folder=slot.folder, with_text=with_text)
        message = mail.message
        if mail.deleted or any(map(self.skips_folder, mail.labels)):
            return message, Mark(slot.version)
        body_size = size - mail.body_start
        return message, Mark(slot.version, message.id, mail.link, message.thread, _seconds(message.at), body_size)

    def _look_ahead(self, slot: Slot) -> Mark:
        """Preview a mail that one of the next batches will take."""
        if slot not in self._previews:
            with suppress(UnreadableItemError, OSError):
                message, self._previews[slot] = self._open(slot, with_text=False)
                if message.is_stale(self.visit.stale_before):
                    self._stale[slot] = message, self._previews[slot]
        return self._previews.get(slot, Mark(slot.version))

    def _preview(self, slot: Slot) -> Mark:
        """Return the mark that an unread mail will get, from its headers. A failure is left for its batch."""
        if slot not in self._previews:
            try:
                self._previews[slot] = self._open(slot, with_text=False)[1]
            except (UnreadableItemError, OSError):
                return Mark(slot.version)
        return self._previews[slot]

    def _reread(self, slot: Slot) -> Message | None:
        try:
            message, mark = self._open(slot, with_text=True)
        except (UnreadableItemError, OSError):
            return None
        return message if mark.id else None

    def _index(self, checkpoint: Checkpoint) -> Conversations:
        """Index the whole window: from marks, and from the headers of mail that has none yet."""
        if self._conversations is None:
            self.freeze()
            backlog = next(iter(self._backlog_after.values()), None)
            known = backlog.known if backlog else load_marks(checkpoint.marks)
            mails = ((slot, mark_of(slot, known) or self._preview(slot)) for slot in self.slots(known))
            self._conversations = Conversations(mails)
        return self._conversations


class FileStore(MailStore):
    """A store in which each mail is a file of its own."""

    @abstractmethod
    def list_files(self) -> list[Slot]:
        """Return every mail file there is now, roughly in order of arrival."""

    def fix_window(self) -> str:
        self._window = self.list_files()
        return digest(*sorted(slot.key + slot.version for slot in self._window))

    def read(self, slot: Slot, limit: int) -> tuple[bytes, int, datetime]:
        with Path(slot.path).open("rb") as file:
            stat = os.fstat(file.fileno())
            return file.read(min(limit, stat.st_size)), stat.st_size, datetime.fromtimestamp(stat.st_mtime, UTC)

    def place(self, slot: Slot) -> str:
        below = os.path.relpath(slot.path, self.settings.path)
        return shown_name(self.settings.path.name if below == os.curdir else below)


class MaildirSource(FileStore):
    """A Maildir with its subfolders, or a folder of Maildirs, as mbsync, offlineimap and mail servers keep them."""

    mirror = True

    @classmethod
    def discover(cls) -> list[dict[str, str]]:
        places = [Path.home() / place for place in _USUAL_PLACES]
        if named := os.environ.get("MAILDIR"):
            places.insert(0, Path(named).expanduser())
        found: dict[tuple[int, int], Path] = {}
        for place in places:
            with suppress(OSError):
                walked = walk_folders(place, lambda parts: len(parts) <= _DISCOVERY_DEPTH)
                if any({entry.name for entry in entries}.issuperset(_MAILDIR_PARTS) for _, entries in walked):
                    stat = place.stat()  # A link, or Mail and mail on a Mac, are two names of one folder.
                    found.setdefault((stat.st_dev, stat.st_ino), place)
        return [{"path": str(place)} for place in found.values()]

    def list_files(self) -> list[Slot]:
        root = self.settings.path
        if not root.exists():
            raise absent(f"there is no Maildir at {shown(root)}", "Sync your mail to it, or correct path=.")
        walked = walk_folders(root, self._enters) if root.is_dir() else ()
        maildirs = []
        for parts, found in walked:
            if any(entry.name in _MAILDIR_PARTS and entry.is_dir() for entry in found):
                maildirs.append(parts)
        if not maildirs:
            fix = "Set path= to the folder that has cur and new in it, or use the kind mbox or eml."
            raise absent(f"{shown(root)} is not a Maildir and holds none", fix)
        slots = {slot.key: slot for parts in maildirs for slot in self._mails(parts)}
        # A Maildir name starts with the time of delivery.
        return sorted(slots.values(), key=lambda slot: slot.path.rpartition("/")[2])

    def read(self, slot: Slot, limit: int) -> tuple[bytes, int, datetime]:
        try:
            return super().read(slot, limit)
        except FileNotFoundError:
            # Opening a mail in a mail program renames it.
            path = Path(slot.path)
            folder = path.parent.parent / "cur"
            if renamed := _paths_by_unique_name(folder, folder.stat().st_mtime_ns).get(_unique_name(path.name)):
                return super().read(replace(slot, path=renamed), limit)
            raise

    def _enters(self, parts: tuple[str, ...]) -> bool:
        return parts[-1] not in (*_MAILDIR_PARTS, "tmp", "lost+found") and not self.skips_folder(folder_name(parts))

    def _mails(self, parts: tuple[str, ...]) -> Iterator[Slot]:
        folder = self.folder(parts) or "INBOX"
        if self.skips_folder(folder):
            return
        for part in _MAILDIR_PARTS:
            for entry in _entries(self.settings.path.joinpath(*parts, part)):
                flags = entry.name.partition(":2,")[2]
                if entry.is_file() and not entry.name.startswith(".") and _DRAFT_OR_TRASHED.isdisjoint(flags):
                    # A Maildir file never changes once it is delivered, so it has one version.
                    yield Slot(digest(*parts, _unique_name(entry.name)), "1", entry.path, folder)


class EmlSource(FileStore):
    """A folder of .eml files, at any depth, or one such file."""

    def list_files(self) -> list[Slot]:
        found = []
        folder = cache(self.folder)
        for parts, entry in self._files():
            with suppress(FileNotFoundError):
                stat = entry.stat()
                version = digest(stat.st_size, stat.st_mtime_ns)
                found.append((stat.st_mtime, Slot(digest(*parts, entry.name), version, entry.path, folder(parts))))
        return [slot for _, slot in sorted(found, key=lambda pair: pair[0])]

    def _files(self) -> list[tuple[tuple[str, ...], os.DirEntry[str]]]:
        root = self.settings.path
        if not root.exists():
            raise absent(f"there is no folder at {shown(root)}", "Create it, or correct path=.")
        if root.is_file() and root.suffix.lower() == ".eml":
            return [((), entry) for entry in _entries(root.parent) if entry.name == root.name]
        if not root.is_dir():
            fix = "Set path= to a folder of .eml files, or use the kind mbox."
            raise absent(f"{shown(root)} is not a folder", fix)
        if (root / "cur").is_dir() and (root / "new").is_dir():
            raise absent(f"{shown(root)} is a Maildir", "Add it with the kind maildir.")
        return [
            (parts, entry) for parts, found in walk_folders(root, self._enters) for entry in found if _is_eml(entry)
        ]

    def _enters(self, parts: tuple[str, ...]) -> bool:
        return not parts[-1].startswith(".") and not self.skips_folder(folder_name(parts))


def _has_grown(before: Mark | None, now: Mark) -> bool:
    """Whether it was read while half written. It then needs a new key, or its second half would never be judged."""
    closing_blank_line = len(b"\r\n")
    return bool(before and now.id and before.id == now.id and now.body_size > before.body_size + closing_blank_line)


def _seconds(moment: datetime) -> int:
    return int(moment.timestamp())


def _unique_name(name: str) -> str:
    return name.partition(":")[0]


@lru_cache(1)
def _paths_by_unique_name(folder: Path, _modified: int) -> dict[str, str]:
    """List a folder once for each time that it changes, since "mark all as read" renames every mail in it."""
    return {_unique_name(entry.name): entry.path for entry in _entries(folder)}


def _is_eml(entry: os.DirEntry[str]) -> bool:
    return entry.name.lower().endswith(".eml") and not entry.name.startswith(".") and entry.is_file()


_LOCKED = Mark("locked")
"""Fits no version, so a file that could not be opened is tried again by later wakes, and set aside only once."""


def walk_folders(
    root: Path, enters: Callable[[tuple[str, ...]], bool]
) -> Iterator[tuple[tuple[str, ...], list[os.DirEntry[str]]]]:
    """Yield each folder's path below the root, with its entries. A folder that `enters` refuses is never opened."""
    pending: list[tuple[str, ...]] = [()]
    visited = set()
    while pending:
        parts = pending.pop()
        folder = root.joinpath(*parts).resolve()
        if folder not in visited:  # Links can form a loop.
            visited.add(folder)
            found = _entries(folder)
            yield parts, found
            below = [(*parts, entry.name) for entry in reversed(found) if entry.is_dir()]
            pending.extend(filter(enters, below))


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    """List a folder in order of name. One that has just vanished is empty."""
    try:
        with os.scandir(folder) as entries:
            return sorted(entries, key=lambda entry: entry.name)
    except FileNotFoundError:
        return []


def absent(cause: str, fix: str) -> SourceError:
    return SourceError(Outcome.TOOL_ABSENT, cause, fix)


@contextmanager
def listing(store: Path) -> Iterator[None]:
    """Raise the system's errors as SourceError, without an address that a path may hold."""
    try:
        yield
    except OSError as error:
        where = shown(error.filename or store)
        if isinstance(error, PermissionError):
            raise absent(f"there is no permission to read {where}", "Give your user read access to it.") from None
        cause = f"reading {where} failed: {error.strerror}"
        raise SourceError(Outcome.PROVIDER_FAILED, cause, "Check its disk.") from None
