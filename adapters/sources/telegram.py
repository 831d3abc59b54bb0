"""The `telegram-export` source: the result.json that Telegram Desktop writes."""

import json
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from adapters.sources.chat_words import chat_words
from adapters.sources.contract import CONTEXT_SIZE, Owner
from adapters.sources.exports import Export, ExportSettings, ExportSource, UnreadableExportError, check_size
from adapters.sources.items import Message, Person, digest, safe_id
from adapters.sources.local import UnreadableItemError
from adapters.sources.moments import read_time_field
from adapters.sources.people import display_name, is_named, is_owner

MAX_EXPORT_BYTES = 250_000_000
_HEAD_BYTES = 16_384
_USER_ID = re.compile(rb'"personal_information"\s*:\s*\{[^{}]*?"user_id"\s*:\s*"?(\d+)')
_AS_JSON = 'Export again from Telegram Desktop, with the format "Machine-readable JSON".'

_Json = dict[str, Any]

LOGIN_CODES = "777000"
"""Telegram's own account, which sends them."""

_ONE_TO_ONE = ("personal_chat", "bot_chat", "saved_messages")
_BULK = ("bot_chat", "private_channel", "public_channel")
_NOT_FOUND = "your name is not that of exactly one sender, so none of it counts as yours. If one is you, set me="


class TelegramExportSource(ExportSource[ExportSettings]):
    settings_model = ExportSettings
    what = "Telegram export"

    @classmethod
    def discover(cls) -> list[dict[str, str]]:
        folder = Path.home() / "Downloads" / "Telegram Desktop"
        with suppress(OSError):
            if any(folder.glob("*/result.json")):
                return [{"path": str(folder)}]
        return []

    def account(self) -> str | None:
        """Return the account of the newest full export. Only such a one names it, at its start."""
        for export in reversed(self.files()):
            with suppress(OSError), export.path.open("rb") as file:
                if found := _USER_ID.search(file.read(_HEAD_BYTES)):
                    return f"telegram:{found[1].decode()}"
        return None

    def exports_in(self, folder: Path) -> Iterable[Path]:
        """Yield the export in each folder. One in HTML is listed too, so that the owner hears why it is unread."""
        for place in (folder, *(path for path in folder.iterdir() if path.is_dir())):
            yield from list(place.glob("result*.json")) or [place / "messages.html", place / "export_results.html"]

    def read(self, path: Path, since: datetime) -> Export:

        check_size(path.stat().st_size, MAX_EXPORT_BYTES, "Export fewer chats, or only the last months.")
        try:
            data = json.loads(path.read_bytes(), object_hook=_without_second_copy)
        except json.JSONDecodeError as error:
            raise UnreadableExportError(f"it is not valid JSON at line {error.lineno}", _AS_JSON) from None
        except (ValueError, RecursionError):
            raise UnreadableExportError("it is not JSON in UTF-8", _AS_JSON) from None
        if not isinstance(data, dict) or not data.keys() & {"messages", "chats", "left_chats"}:
            raise UnreadableExportError("it holds no Telegram chats", _AS_JSON)
        return _read_chats(data, self.visit.owner, self.settings.me, since)


def message_key(chat_id: object, message_id: object, words: str) -> str:
    """Return a message's key, which covers its words so that an edit is read."""
    return digest("telegram", chat_id, message_id, words)


def _read_chats(data: _Json, owner: Owner, me: Sequence[str], since: datetime) -> Export:
    export = Export()
    account = _object(data.get("personal_information"))
    listed = [chat for part in ("chats", "left_chats") for chat in _list(_object(data.get(part)).get("list"))]
    for number, fields in enumerate([data] if "messages" in data else listed, 1):
        if not isinstance(_object(fields).get("messages"), list):
            cause = 'it has no list of "messages"'
            export.remark(digest(cause, _object(fields).get("id")), f"chat {number}", cause)
        else:
            _TelegramChat(fields, account, owner, me).add_to(export, since, f"chat {number}")
    export.messages.sort(key=lambda message: message.at)
    return export


class _TelegramChat:
    """One chat of an export. `account` is the personal information that a full export starts with."""

    def __init__(self, fields: _Json, account: _Json, owner: Owner, me: Sequence[str]) -> None:
        self._rows = fields["messages"]
        self._account = account
        self._owner = owner
        self._me = me
        self._type = str(fields.get("type"))
        self._id = str(fields.get("id") or digest(fields.get("name")))
        self._name = display_name(str(fields.get("name") or ""))
        # Since 2021, a one-to-one chat has the id of the other person.
        self._peer = f"user{self._id}" if self._type in _ONE_TO_ONE else ""
        written = [row for row in self._rows if isinstance(row, dict) and row.get("type") != "service"]
        self._senders = {_sender_id(row): str(row.get("from") or "") for row in written if _sender_id(row)}
        self._own_id = self._find_own_id()
        self._own_messages = {str(row.get("id")) for row in written if _sender_id(row) == self._own_id}

    def add_to(self, export: Export, since: datetime, place: str) -> None:
        """Add the messages from `since` on, and their context. A chat that holds login codes adds nothing."""
        if self._type == "verification_codes" or f"user{LOGIN_CODES}" in (self._peer, *self._senders):
            return
        if not self._own_id and len(self._senders) > 1 and self._type not in _BULK:
            export.remark(digest(_NOT_FOUND, self._id, *self._me), place, _NOT_FOUND)
        dated = []
        for number, row in enumerate(self._rows, 1):
            try:
                if _object(row).get("type") != "service":
                    dated.append((row, _checked_time(row, self._owner)))
            except UnreadableItemError as error:
                key = digest(error, self._id, _object(row).get("id", number))
                export.remark(key, f"{place}, message {number}", str(error))
        old = [(row, at) for row, at in dated if at < since]
        new = [(row, at) for row, at in dated if at >= since]
        export.messages += [self._message(row, at) for row, at in old[-CONTEXT_SIZE:] + new]

    def _message(self, row: _Json, at: datetime) -> Message:
        sender_id = _sender_id(row)
        from_owner = bool(sender_id) and sender_id == self._own_id
        sender = Person(self._owner.name) if from_owner else self._person(sender_id)
        one_to_one = self._type in _ONE_TO_ONE
        words = "" if "forwarded_from" in row else chat_words("".join(map(self._words, _pieces(row))))
        by_machine = row.get("via_bot") or sender_id.startswith("channel") or row.get("inline_bot_buttons")
        return Message(
            id=safe_id(f"{self._id}_{row['id']}", "telegram"),
            key=message_key(self._id, row["id"], words),
            thread=digest("telegram", self._id),
            at=at,
            medium="chat",
            sender=sender,
            text=words,
            to=(self._other,) if from_owner and one_to_one and self._type != "saved_messages" else (),
            from_owner=from_owner,
            claims_owner=not from_owner and is_owner(sender, self._owner),
            to_self=from_owner and self._type == "saved_messages",
            direct=one_to_one or (not from_owner and self._addresses_owner(row)),
            bulk=self._type in _BULK or bool(by_machine),
            has_attachment="file" in row or "photo" in row,
            chat=self._name,
        )

    def _words(self, piece: _Json) -> str:
        if piece.get("type") == "blockquote":
            return "\n"
        return f"@{self._owner.name}" if self._mentions_owner(piece) else str(piece.get("text") or "")

    def _mentions_owner(self, piece: _Json) -> bool:
        if piece.get("type") == "mention_name":
            return f"user{piece.get('user_id')}" == self._own_id
        usernames = (str(self._account.get("username")), *self._me)
        return piece.get("type") == "mention" and is_named(str(piece.get("text")), usernames)

    def _addresses_owner(self, row: _Json) -> bool:
        replies = "reply_to_peer_id" not in row and str(row.get("reply_to_message_id")) in self._own_messages
        return replies or any(map(self._mentions_owner, _pieces(row)))

    def _person(self, sender_id: str) -> Person:
        return Person(display_name(self._senders.get(sender_id, "")), f"telegram:{sender_id}" if sender_id else "")

    @cached_property
    def _other(self) -> Person:
        other = next((sender for sender in self._senders if sender != self._own_id), None)
        return self._person(other) if other else Person(self._name, f"telegram:{self._peer}")

    def _find_own_id(self) -> str | None:
        if user_id := self._account.get("user_id"):
            return f"user{user_id}"
        senders = self._senders
        if self._type == "saved_messages":
            return self._peer
        for given in self._me:
            if given.removeprefix("user").isdecimal():
                return f"user{given.removeprefix('user')}"
        if self._peer in senders:
            own = [sender for sender in senders if sender != self._peer]
        else:
            # Anyone can take the owner's name, so it counts only when one sender has it.
            own = [sender for sender, name in senders.items() if is_named(name, (*self._me, self._owner.name))]
        return own[0] if len(own) == 1 else None


def _without_second_copy(fields: dict[str, Any]) -> dict[str, Any]:
    """Drop the entities, which repeat the text and would take most of the memory."""
    if "text" in fields:
        fields.pop("text_entities", None)
    return fields


def _checked_time(row: object, owner: Owner) -> datetime:
    if not isinstance(row, dict):
        raise UnreadableItemError("it is not a JSON object")
    if row.get("type") == "unsupported":
        raise UnreadableItemError("Telegram Desktop could not export it. A newer version may")
    if row.get("id") is None:
        raise UnreadableItemError('"id" is missing')
    if not isinstance(row.get("text", row.get("text_entities")), str | list):
        raise UnreadableItemError('"text" is missing or is not text')
    name = "date_unixtime" if row.get("date_unixtime") else "date"
    return read_time_field(name, str(row.get(name)), owner.zone)


def _sender_id(row: _Json) -> str:
    """Return the sender's id. Up to early 2021 it is a bare number, whose upper bits may tell the kind of sender."""
    sender = row.get("from_id") or ""
    return f"user{sender % 2**32}" if isinstance(sender, int) else str(sender)


def _pieces(row: _Json) -> list[_Json]:
    text = row.get("text", row.get("text_entities"))
    return [piece if isinstance(piece, dict) else {"text": piece} for piece in _list(text) or [text]]


def _object(value: object) -> _Json:
    return value if isinstance(value, dict) else {}


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
