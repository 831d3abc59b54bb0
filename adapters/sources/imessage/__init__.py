"""The `imessage` source: the database of Apple Messages, with its iMessage, SMS and RCS chats."""

import os
import plistlib
import re
import sqlite3
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import TypeVar
from xml.parsers.expat import ExpatError

from pydantic import Field

from adapters.sources.contract import (
    CONTEXT_SIZE,
    Batch,
    Checkpoint,
    LocalPath,
    Outcome,
    Owner,
    Settings,
    Source,
    SourceError,
    Visit,
)
from adapters.sources.database import RowCursor, as_text, columns, read_store
from adapters.sources.imessage.chat_db import ChatDb, IMessageRow, read_mentions, row_words
from adapters.sources.items import Message, Person, digest, safe_id
from adapters.sources.local import OPENS, REFUSED, UnreadableItemError, openable
from adapters.sources.people import display_name, read_person

T = TypeVar("T")

_USUAL_DATABASE = "Library/Messages/chat.db"
_ACCOUNTS = "Preferences/com.apple.imservice.ids.iMessage.plist"
_CONTACTS = "Application Support/AddressBook"
_JOIN_SECONDS = 60
"""How long a new message may wait for the row that puts it in a chat. That row may also never come."""

_YES = "👍"
_ECHO_SECONDS = 60
_FILTER_SUFFIX = re.compile(r"\([a-z_]+\)$")  # As in "(smsfp)", on senders that the phone's filter sorted.
_PERSONAL = re.compile(r"\+\d{7,}|\d{9,}|0\d{6,}|[^@]+@(?!rbm\.goog$)[^@]+")
"""Any other sender is a short code, a brand's name or a business account."""

_CONTACTS_DATABASE = "AddressBook-v22.abcddb"
_HANDLE_COLUMNS = {"zabcdphonenumber": "zfullnumber", "zabcdemailaddress": "zaddress"}
_CONTACTS_BUSY_SECONDS = 1
_LONGEST_COUNTRY_CODE = 3
_SHORTEST_NATIONAL_NUMBER = 7


class IMessageSettings(Settings):
    path: LocalPath = Field(default_factory=lambda: Path.home() / _USUAL_DATABASE)
    """chat.db, or its folder."""
    contacts: LocalPath | None = None
    """The AddressBook folder. By default, the one in the Library that holds chat.db."""


class IMessageSource(Source[IMessageSettings]):
    settings_model = IMessageSettings
    critical = True

    def __init__(self, settings: IMessageSettings, visit: Visit) -> None:
        super().__init__(settings, visit)
        self._last_rowid: int | None = None
        # The address book is not opened until a name is asked for.
        self._contacts = cache(lambda: _read_contacts(settings.contacts or self._library / _CONTACTS))

    @classmethod
    def discover(cls) -> list[dict[str, str]]:
        """Find the database, also if Pulse may not open it yet, since reading it then tells how to allow that."""
        database = Path.home() / _USUAL_DATABASE
        return [{"path": str(database)}] if openable(database) in (OPENS, REFUSED) else []

    def condition(self) -> str:
        return f"{openable(self._database)} {digest(self._active_accounts())}"

    def freeze(self) -> None:
        self._last_rowid = self._read(lambda reader: reader.store.last_rowid())

    def account(self) -> str | None:
        """Return the active accounts. A copy of the database has no preferences, and is known by its last messages."""
        in_database = self._read(lambda reader: reader.store.account())
        # Ask twice, because being signed out is told to the owner at once and is then left alone.
        active = self._active_accounts() or self._active_accounts()
        if active == []:
            fix = "Open Messages, and sign in under Settings > iMessage."
            raise SourceError(Outcome.AUTH_FAILED, "Messages is signed out", fix)
        return " ".join(active) if active else in_database

    def poll(self, checkpoint: Checkpoint) -> Batch:
        if self._last_rowid is None:
            self.freeze()
        start = RowCursor.load(checkpoint.cursor)
        return self._read(lambda reader: self._batch(reader, start), start)

    def context(self, message: Message, checkpoint: Checkpoint) -> list[Message]:
        return self._read(lambda reader: reader.context(message.id))

    def fetch(self, message_id: str, checkpoint: Checkpoint) -> Message | None:
        return self._read(lambda reader: reader.readable(reader.store.find(message_id)))

    def _batch(self, reader: "_IMessageReader", start: RowCursor) -> Batch:
        store = reader.store
        batch = store.batch(start, self._last_rowid or 0, self.visit.stale_before, reader.message, self._is_ready)
        reached = RowCursor.load(batch.cursor)
        if reached != start:
            newest = min(store.newest(reached.position), int(self.visit.now.timestamp()))
            reached = replace(reached, newest=max(start.newest, newest))
        return replace(batch, cursor=reached.dump(), gap=self._gap(store, start))

    def _is_ready(self, row: IMessageRow) -> bool:
        return row.chat_id is not None or abs(self.visit.now.timestamp() - row.ts) >= _JOIN_SECONDS

    def _gap(self, store: ChatDb, start: RowCursor) -> tuple[datetime, datetime] | None:
        """Return the unread time that was pruned. Deleting a chat leaves older messages, and is no gap."""
        if not start.newest or not store.lost_rows_after(start):
            return None
        now = self.visit.now.timestamp()
        end = min(store.oldest() or now, now)
        if end <= start.newest:
            return None
        return datetime.fromtimestamp(start.newest, UTC), datetime.fromtimestamp(end, UTC)

    def _active_accounts(self) -> list[str] | None:
        """Return the accounts that are signed in, or None if the preferences do not say."""
        with suppress(OSError, ValueError, ExpatError):
            match plistlib.loads((self._library / _ACCOUNTS).read_bytes()):
                case {"ActiveAccounts": list(accounts)}:
                    return sorted(map(str, accounts))
        return None

    @property
    def _database(self) -> Path:
        path = self.settings.path
        # Without Full Disk Access even the question whether it is a folder is refused.
        return path / "chat.db" if path.name == "Messages" or os.path.isdir(path) else path  # noqa: PTH112

    @property
    def _library(self) -> Path:
        return self._database.parent.parent

    def _read(self, query: Callable[["_IMessageReader"], T], start: RowCursor | None = None) -> T:
        def run(db: sqlite3.Connection) -> T:
            store = ChatDb(db, self.visit.now.timestamp(), start or RowCursor())
            return query(_IMessageReader(store, self.visit.owner, self._contacts))

        return read_store(self._database, "Messages database", self.visit.timeout, run)


class _IMessageReader:
    def __init__(self, store: ChatDb, owner: Owner, contacts: Callable[[], dict[str, str]]) -> None:
        self.store = store
        self._owner = owner
        self._contacts = contacts
        self._own_handles = cache(lambda: set(map(_handle, (*store.own_handles(), *owner.addresses))))

    def message(self, row: IMessageRow) -> Message | None:
        """Return a row's message, or None if it says nothing of its own. Raises UnreadableItemError."""
        if not row.ts:
            raise UnreadableItemError("it has no valid time")
        if row.unsent or (row.tapback and not self._agreed_to(row)):
            return None
        words = _YES if row.tapback else row_words(row)
        return None if words is None or self._is_echo(row, words) else self._message(row, words)

    def readable(self, row: IMessageRow | None) -> Message | None:
        with suppress(UnreadableItemError):
            return self.message(row) if row else None
        return None

    def context(self, message_id: str) -> list[Message]:
        row = self.store.find(message_id)
        if row is None:
            return []
        if row.tapback:  # It answers one message, so nothing else is shown that it could be taken to accept.
            target = self._agreed_to(row)
            return [target] if target else []
        # Twice as many, as some are unsent or are the second row of a note to self.
        rows = self.store.before(row, _chat(row), 2 * CONTEXT_SIZE)
        return [message for message in map(self.readable, rows) if message][:CONTEXT_SIZE][::-1]

    def _message(self, row: IMessageRow, words: str) -> Message:
        in_group = _in_group(row)
        handle = _handle(_chat(row) if not in_group and (row.from_me or not row.handle) else row.handle)
        is_own = self._is_own(row, handle)
        # Apple vouches for the sender of an iMessage. Anyone can put a number on an SMS.
        from_owner = bool(row.from_me) or (is_own and row.service == "iMessage")
        other = None
        if not is_own and not (from_owner and in_group):
            other = Person(_contact_name(self._contacts(), handle), handle)
        sender = Person(self._owner.name) if from_owner else other or Person("", handle)
        return Message(
            id=safe_id(row.guid),
            # Not the guid: iCloud brings an old message back under a new one.
            key=digest("imessage", row.ts, from_owner, other.handle if other else "", words, row.target),
            thread=digest("imessage", _chat(row) if in_group else _handle(_chat(row))),
            at=datetime.fromtimestamp(row.ts, UTC),
            medium="chat",
            sender=sender,
            text=words,
            to=(other,) if from_owner and other and other.handle else (),
            from_owner=from_owner,
            claims_owner=is_own and not from_owner,
            to_self=from_owner and is_own and not in_group and self._is_own(row, _handle(_chat(row))),
            direct=not in_group or (not from_owner and self._addresses_owner(row)),
            bulk=not from_owner and (bool(row.spam) or bool(handle and not _PERSONAL.fullmatch(handle))),
            has_attachment=bool(row.attached),
            chat=display_name(row.chat_name) or (other.name if other and not in_group else ""),
        )

    def _is_own(self, row: IMessageRow, handle: str) -> bool:
        return bool(handle) and (handle == _handle(row.own_handle) or handle in self._own_handles())

    def _is_echo(self, row: IMessageRow, words: str) -> bool:
        """Whether it is the second row of a note to self, which can be stored as sent and as received."""
        if row.from_me or not self._is_own(row, _handle(row.handle)):
            return False
        sent = map(self.readable, self.store.sent_around(row, _ECHO_SECONDS))
        return any(note and note.text == words and not note.to for note in sent)

    def _addresses_owner(self, row: IMessageRow) -> bool:
        if row.mentions_me or any(self._is_own(row, handle) for handle in read_mentions(row.body or b"")):
            return True
        original = self.store.by_guid(row.replies_to) if row.replies_to else None
        return bool(original and original.from_me)

    def _agreed_to(self, tapback: IMessageRow) -> Message | None:
        """Return what the owner's like or love is on, if it still stands and a person said that to the owner."""
        row = self.store.by_guid(re.sub(r"^(p:\d+/|bp:)", "", tapback.target))
        target = self.readable(row) if row and not row.tapback else None
        if target and target.text and target.direct and not (target.from_owner or target.claims_owner or target.bulk):
            return None if self.store.is_taken_back(tapback) else target
        return None


def _in_group(row: IMessageRow) -> bool:
    return bool(row.group_style or ";+;" in row.chat_guid or (row.chat_id is None and row.room))


def _chat(row: IMessageRow) -> str:
    """Return the group's id, or the other person's handle. It is the same over iMessage and SMS."""
    return row.chat_identifier or row.chat_guid.rpartition(";")[2] or row.room or row.handle


def _handle(written: str) -> str:
    return read_person("", _FILTER_SUFFIX.sub("", written)).handle


def _contact_name(contacts: dict[str, str], handle: str) -> str:
    spellings = []
    if handle.startswith("+"):
        # Messages knows a number with its country code, and people often save it without.
        national = (handle[1 + cut :].lstrip("0") for cut in range(_LONGEST_COUNTRY_CODE + 1))
        spellings = [handle, *(number for number in national if len(number) >= _SHORTEST_NATIONAL_NUMBER)]
    elif "@" in handle or handle.isdigit():
        spellings = [_contact_key(handle)]
    return display_name(next((contacts[key] for key in spellings if key in contacts), ""))


def _read_contacts(folder: Path) -> dict[str, str]:
    """Read the names in the Contacts app, which has a database for each account. A failure only costs names."""
    names: dict[str, str] = {}
    with suppress(OSError):
        for file in (folder / _CONTACTS_DATABASE, *sorted(folder.glob(f"Sources/*/{_CONTACTS_DATABASE}"))):
            with suppress(SourceError):
                names = read_store(file, "address book", _CONTACTS_BUSY_SECONDS, _contact_names) | names
    return names


def _contact_names(db: sqlite3.Connection) -> dict[str, str]:
    present = columns(db, "zabcdrecord")
    parts = ("zfirstname", "zlastname", "znickname", "zorganization")
    selected = ", ".join(as_text(f"r.{part}" if part in present else "null") for part in parts)
    names: dict[str, str] = {}
    for table, column in _HANDLE_COLUMNS.items():
        if columns(db, table):
            sql = f"select {as_text(f'h.{column}')}, {selected} from {table} h join zabcdrecord r on r.z_pk = h.zowner"
            for written, first, last, nickname, organization in db.execute(f"{sql} order by r.z_pk"):
                key = _contact_key(written)
                name = f"{first} {last}".strip() or nickname or organization
                if key and name:
                    names.setdefault(key, name)
    return names


def _contact_key(written: str) -> str:
    """Spell a handle for a look-up. A number keeps its plus, and loses the zeros that are dialled before it."""
    return written.strip().lower() if "@" in written else re.sub(r"\(0\)|[^\d+]", "", written).lstrip("0")
