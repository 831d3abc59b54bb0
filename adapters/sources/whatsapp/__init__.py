"""The `whatsapp` source: the store that wacli fills, or the WhatsApp app's own database."""

import os
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from typing import TypeVar

from pydantic import field_validator

from adapters.sources.chat_words import MENTIONED_NUMBER, chat_words
from adapters.sources.contract import (
    CONTEXT_SIZE,
    Batch,
    Checkpoint,
    LocalPath,
    Owner,
    Settings,
    Source,
    SourceError,
    Visit,
)
from adapters.sources.database import RowCursor
from adapters.sources.items import Message, Person, digest, safe_id
from adapters.sources.local import UnreadableItemError
from adapters.sources.people import display_name
from adapters.sources.whatsapp.app import WhatsAppApp
from adapters.sources.whatsapp.stores import HIDDEN_NUMBER, PHONE, WhatsAppRow, WhatsAppRows, plain_jid
from adapters.sources.whatsapp.wacli import Wacli

T = TypeVar("T")


class WhatsAppSettings(Settings):
    path: LocalPath | None = None
    """A wacli store or the app's ChatStorage.sqlite, as the file or its folder. By default, where wacli keeps its."""
    program: str = "wacli"

    @field_validator("program")
    @classmethod
    def _pin_if_a_path(cls, program: str) -> str:
        return os.path.abspath(os.path.expanduser(program)) if "/" in program else program  # noqa: PTH100, PTH111


class WhatsAppSource(Source[WhatsAppSettings]):
    settings_model = WhatsAppSettings
    first = critical = mirror = True

    def __init__(self, settings: WhatsAppSettings, visit: Visit) -> None:
        super().__init__(settings, visit)
        self._chosen: Wacli | WhatsAppApp | None = None
        self._last_rowid: int | None = None
        self._account: str | None = None
        self._polled: dict[str, WhatsAppRow] = {}
        self._own_jids = cache(lambda: {self._linked_jid(), *self._store.own_jids(self.visit.timeout)})

    @classmethod
    def discover(cls) -> list[dict[str, str]]:
        database = Wacli.at(None, "wacli").database
        folders = (database.parent if os.access(database, os.F_OK) else None, WhatsAppApp.usual_folder())
        return [{"path": str(folder)} for folder in folders if folder]

    def condition(self) -> str:
        return self._store.condition()

    def freeze(self) -> None:
        self._last_rowid = self._read(lambda reader: reader.store.last_rowid())

    def account(self) -> str | None:
        self._account = self._store.account(self.visit.timeout) or ""
        return self._account or None

    def poll(self, checkpoint: Checkpoint) -> Batch:
        if self._last_rowid is None:
            self.freeze()
        start = RowCursor.load(checkpoint.cursor)
        since = self.visit.stale_before
        return self._read(lambda reader: reader.store.batch(start, self._last_rowid or 0, since, reader.poll))

    def context(self, message: Message, checkpoint: Checkpoint) -> list[Message]:
        return self._read(lambda reader: reader.context(message))

    def fetch(self, message_id: str, checkpoint: Checkpoint) -> Message | None:
        found = self._read(lambda reader: reader.messages(reader.store.find(message_id)))
        return found[0] if found else None

    def _read(self, query: Callable[["_WhatsAppReader"], T]) -> T:
        def run(store: WhatsAppRows) -> T:
            return query(_WhatsAppReader(store, self.visit.owner, self._own_jids, self._polled))

        return self._store.read(self.visit.timeout, run)

    @property
    def _store(self) -> Wacli | WhatsAppApp:
        """The store, chosen on first use: a look at the disk can hang, and only calls are given a deadline."""
        if self._chosen is None:
            path = self.settings.path
            self._chosen = (WhatsAppApp.at(path) if path else None) or Wacli.at(path, self.settings.program)
        return self._chosen

    def _linked_jid(self) -> str:
        """Return the account, which a wake has proved by now. A look at the store alone also works without it."""
        if self._account is None:
            self._account = ""
            with suppress(SourceError):
                self.account()
        return self._account


class _WhatsAppReader:
    """Turns the rows of one snapshot into messages. `polled` outlasts it, and spares a search for a message's row."""

    def __init__(
        self, store: WhatsAppRows, owner: Owner, own_jids: Callable[[], set[str]], polled: dict[str, WhatsAppRow]
    ) -> None:
        self.store = store
        self._owner = owner
        self._own_jids = own_jids
        self._polled = polled
        self._name_of = cache(store.name_of)
        self._own_users = cache(lambda chat: {_user(jid) for jid in (*own_jids(), *store.my_jids_in(chat))})

    def poll(self, row: WhatsAppRow) -> Message:
        if not row.is_dated:
            raise UnreadableItemError("it has no valid time")
        message = self._message(row)
        self._polled[message.key] = row
        return message

    def context(self, message: Message) -> list[Message]:
        rows = [self._polled[message.key]] if message.key in self._polled else self.store.find(message.id)
        return self.messages(self.store.before(rows[0], CONTEXT_SIZE)[::-1]) if rows else []

    def messages(self, rows: list[WhatsAppRow]) -> list[Message]:
        return [self._message(row) for row in rows if row.is_dated]

    def _message(self, row: WhatsAppRow) -> Message:
        in_group = row.chat_jid.endswith("@g.us")
        bulk = row.chat_jid.endswith(("@newsletter", "@broadcast"))
        one_to_one = not in_group and not bulk
        chat = self._person(row.chat_jid, row.chat_name, row.sender_name if one_to_one and not row.from_me else "")
        sender = chat if one_to_one else self._person(row.sender_jid, row.sender_name)
        # Audio has no caption: what stands there is wacli's placeholder.
        words = "" if row.is_forwarded or row.media_type == "audio" else chat_words(row.text or row.media_caption)
        to_self = bool(row.from_me) and one_to_one and self._is_own_chat(row)
        return Message(
            id=safe_id(row.msg_id),
            # Not the chat or the sender: wacli renames both when it learns the number behind a hidden one.
            # Not the time: the device that sends a message dates it by its own clock.
            key=digest("whatsapp", row.msg_id, bool(row.from_me), words),
            thread=digest("whatsapp", row.chat_jid),
            at=datetime.fromtimestamp(row.ts, UTC),
            medium="chat",
            sender=Person(self._owner.name) if row.from_me else sender,
            text=MENTIONED_NUMBER.sub(lambda mention: f"@{self._mentioned(row, mention[1])}", words),
            to=(chat,) if row.from_me and one_to_one and not to_self else (),
            from_owner=bool(row.from_me),
            to_self=to_self,
            direct=one_to_one or (in_group and not row.from_me and self._addresses_owner(row, words)),
            bulk=bulk,
            has_attachment=bool(row.media_type),
            chat=chat.name,
        )

    def _person(self, jid: str, *written: str) -> Person:
        jid = plain_jid(jid)
        name = self._name_of(jid) or next(filter(None, map(display_name, written)), "")
        return Person(name, f"+{_user(jid)}" if jid.endswith(PHONE) else jid)

    def _is_own_chat(self, row: WhatsAppRow) -> bool:
        return row.chat_jid in map(plain_jid, self._own_jids())

    def _addresses_owner(self, row: WhatsAppRow, words: str) -> bool:
        if row.quoted_msg_id and self.store.is_from_me(row.chat_jid, row.quoted_msg_id):
            return True
        users = {_user(row.quoted_sender_jid), *MENTIONED_NUMBER.findall(words)} - {""}
        return bool(users and users & self._own_users(row.chat_jid))

    def _mentioned(self, row: WhatsAppRow, user: str) -> str:
        if user in self._own_users(row.chat_jid):
            return self._owner.name
        return self._name_of(user + PHONE) or self._name_of(user + HIDDEN_NUMBER) or "someone"


def _user(jid: str) -> str:
    return plain_jid(jid).partition("@")[0]
