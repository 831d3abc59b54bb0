"""The queries on one snapshot of either WhatsApp store: wacli.db, or the app's ChatStorage.sqlite."""

import re
import sqlite3
from abc import abstractmethod
from dataclasses import dataclass, fields
from functools import cache
from typing import Any

from adapters.sources.database import (
    APPLE_EPOCH,
    EDIT_WINDOW,
    Anchors,
    RowCursor,
    RowStore,
    RowTable,
    as_text,
    columns,
    editable_after,
    has_id,
    value,
)
from adapters.sources.items import digest
from adapters.sources.people import display_name

PHONE = "@s.whatsapp.net"
HIDDEN_NUMBER = "@lid"

_LAST_SECOND = 10**10

_WACLI_HIDING_COLUMNS = ("reaction_to_id", "deleted_at", "revoked", "deleted_for_me")
# What the owner calls someone comes before what they call themselves.
_WACLI_NAME_COLUMNS = {
    "contact_aliases": ("alias",),
    "contacts": ("system_name", "full_name", "push_name", "business_name", "first_name"),
    "groups": ("name",),
    "chats": ("name",),
}

WATCHED_KEYS = 200
"""Nothing marks an edit, and a key can be used twice, so the cursor holds a fingerprint of each of the last rows."""

_TEXT = 0
_LINK = 7
_CAPTIONED = {1: "image", 2: "video", 8: "document", 11: "gif"}
# The title of these is a place, a name or nothing, and never the sender's words.
_WORDLESS = {3: "audio", 4: "card", 5: "card", 15: "sticker"}
_STATUS_SESSION = 3
_FORWARDED_FLAG = 0x80
_QUOTED_ID_TAG = b"\x2a"  # Field 5 of a protobuf, followed by its length.
# In the same order of preference.
_APP_NAME_COLUMNS = (
    ("zwachatsession", "zcontactjid", "zpartnername"),
    ("zwagroupmember", "zmemberjid", "zcontactname"),
    ("zwaprofilepushname", "zjid", "zpushname"),
    ("zwagroupmember", "zmemberjid", "zfirstname"),
)


@dataclass(frozen=True, slots=True, kw_only=True)
class WhatsAppRow:
    rowid: int
    ts: Any
    """Unix seconds, unless the row is broken."""
    from_me: int
    is_forwarded: int
    chat_jid: str
    msg_id: str
    sender_jid: str
    text: str
    media_type: str
    quoted_msg_id: str
    chat_name: str = ""
    sender_name: str = ""
    media_caption: str = ""
    quoted_sender_jid: str = ""

    @property
    def is_dated(self) -> bool:
        return isinstance(self.ts, int | float) and 0 < self.ts < _LAST_SECOND


class WhatsAppRows(RowStore[WhatsAppRow]):
    """What both stores answer. No query returns a reaction, a deleted message or a system notice."""

    _db: sqlite3.Connection
    # SQL for a row's id, for its message's id, and for its being in the chat that is given.
    _key: str
    _msg_id: str
    _in_chat: str

    def between(self, after: int, through: int, since: float, limit: int) -> list[WhatsAppRow]:
        condition = f"{self._key} > ? and {self._key} <= ? and not (ts > 0 and ts < ?) order by {self._key} limit ?"
        return self._rows(condition, after, through, since, limit)

    def before(self, row: WhatsAppRow, limit: int) -> list[WhatsAppRow]:
        """Return its chat's earlier rows, newest first. By time, since a backfill gives old messages high row ids."""
        condition = f"{self._in_chat} and (ts, {self._key}) < (?, ?) order by ts desc, {self._key} desc limit ?"
        return self._rows(condition, row.chat_jid, row.ts, row.rowid, limit)

    def find(self, message_id: str) -> list[WhatsAppRow]:
        """Return the last row with this id, if there is one."""
        return self._rows(f"{has_id(self._db, self._msg_id)} order by {self._key} desc limit 1", message_id)

    @abstractmethod
    def _rows(self, condition: str, *values: object) -> list[WhatsAppRow]: ...

    @abstractmethod
    def is_from_me(self, chat_jid: str, msg_id: str) -> bool: ...

    @abstractmethod
    def my_jids_in(self, chat_jid: str) -> set[str]:
        """Return the owner's ids in a chat. A group may use a hidden number, which only its messages reveal."""

    @abstractmethod
    def name_of(self, jid: str) -> str:
        """Return someone's name, or "" if the store knows only a number."""


class WacliStore(RowTable[WhatsAppRow], WhatsAppRows):
    """Queries wacli.db, whose columns differ from release to release."""

    _key = "rowid"
    _msg_id = "msg_id"
    _in_chat = "chat_jid = ?"

    def __init__(self, db: sqlite3.Connection) -> None:
        super().__init__(db, "messages", "msg_id")
        present = columns(db, "messages", required=["chat_jid", "msg_id", "ts", "from_me", "text"]) | {"rowid"}
        self._selected = []
        for field in fields(WhatsAppRow):
            stored = field.name if field.name in present else "null"
            selected = as_text(stored) if field.type is str else f"coalesce({stored}, 0)"
            self._selected.append(f"{selected} as {field.name}")
        # A reaction is a row of its own, and a deleted message keeps its text.
        self._shown = " and ".join(
            ["1", *(f"coalesce({name}, 0) in (0, '')" for name in _WACLI_HIDING_COLUMNS if name in present)]
        )
        self._edited = "edited" if "edited" in present else "0"

    def watched(self, position: int) -> dict[str, WhatsAppRow]:
        condition = f"{self._edited} and rowid > ? and rowid <= ? order by rowid"
        rows = self._rows(condition, editable_after(self._db, "messages", "m.ts", position, EDIT_WINDOW), position)
        return {digest(row.msg_id, row.text, row.media_caption): row for row in rows}

    def is_from_me(self, chat_jid: str, msg_id: str) -> bool:
        return bool(value(self._db, "select from_me from messages where chat_jid = ? and msg_id = ?", chat_jid, msg_id))

    def my_jids_in(self, chat_jid: str) -> set[str]:
        rows = self._rows("chat_jid = ? and from_me order by ts desc limit 20", chat_jid)
        return {row.sender_jid for row in rows if row.sender_jid.endswith(HIDDEN_NUMBER)} - {chat_jid}

    def name_of(self, jid: str) -> str:
        for table, wanted in _WACLI_NAME_COLUMNS.items():
            present = columns(self._db, table)
            for column in (name for name in wanted if name in present):
                written = value(self._db, f'select {column} from "{table}" where jid = ?', jid)
                if name := display_name(str(written or "")):
                    return name
        return ""

    def _rows(self, condition: str, *values: object) -> list[WhatsAppRow]:
        sql = f"select {', '.join(self._selected)} from messages where {self._shown} and {condition}"
        return [WhatsAppRow(**row) for row in self._db.execute(sql, values)]


class AppStore(WhatsAppRows):
    """Queries ChatStorage.sqlite, the WhatsApp app's Core Data store."""

    _key = "m.z_pk"
    _in_chat = "m.zchatsession in (select z_pk from zwachatsession where zcontactjid = ?)"

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        columns(db, "zwamessage", required=["z_pk", "zchatsession", "zisfromme", "zmessagedate", "ztext"])
        columns(db, "zwachatsession", required=["z_pk", "zcontactjid"])
        self._columns = cache(lambda table: columns(db, table))
        self._msg_id = f"coalesce(nullif({self._column('zstanzaid')}, ''), m.zchatsession || '-' || m.zmessagedate)"
        date = f"coalesce(nullif(m.zmessagedate, 0), {self._column('zsentdate')})"
        self._ts = f"iif(typeof({date}) in ('integer', 'real') and {date} > 0, {date} + {APPLE_EPOCH}, 0)"
        self._select = self._selection()

    def last_rowid(self) -> int:
        return value(self._db, "select max(z_pk) from zwamessage") or 0

    def anchors(self, position: int) -> Anchors:
        # Signing in again makes a new store with a new UUID, whose keys start over.
        uuid = value(self._db, "select z_uuid from z_metadata") if "z_uuid" in self._columns("z_metadata") else False
        return ((0, digest(uuid)),)

    def continues(self, cursor: RowCursor) -> bool:
        if cursor.anchors != self.anchors(cursor.position):
            return False
        if not cursor.watched:
            return cursor.position <= self.last_rowid()
        # While one watched row is left, every key that was used again lies among the watched ones.
        return not self.watched(cursor.position).keys().isdisjoint(cursor.watched)

    def watched(self, position: int) -> dict[str, WhatsAppRow]:
        after = editable_after(self._db, "zwamessage", self._ts, position, WATCHED_KEYS)
        rows = self._rows("m.z_pk > ? and m.z_pk <= ? order by m.z_pk", after, position)
        return {digest(row.rowid, row.msg_id, row.text, row.media_caption)[:8]: row for row in rows}

    def is_from_me(self, chat_jid: str, msg_id: str) -> bool:
        sql = f"select 1 from zwamessage m where {self._in_chat} and m.zisfromme and {self._column('zstanzaid')} = ?"
        return bool(value(self._db, sql, chat_jid, msg_id))

    def my_jids_in(self, chat_jid: str) -> set[str]:
        addressee = as_text(self._column("ztojid"))
        sql = f"select {addressee} from zwamessage m where {self._in_chat} and not m.zisfromme order by m.z_pk desc"
        jids = {jid for (jid,) in self._db.execute(f"{sql} limit 20", (chat_jid,))} - {chat_jid}
        return {jid for jid in jids if jid.endswith((PHONE, HIDDEN_NUMBER))}

    def name_of(self, jid: str) -> str:
        for table, key, column in _APP_NAME_COLUMNS:
            if {key, column} <= self._columns(table):
                for (written,) in self._db.execute(f"select {as_text(column)} from {table} where {key} = ?", (jid,)):
                    if name := display_name(written.replace("\u200e", "")):
                        return name
        return ""

    def _rows(self, condition: str, *values: object) -> list[WhatsAppRow]:
        return [_app_row(found) for found in self._db.execute(f"{self._select} and {condition}", values)]

    def _selection(self) -> str:
        other_end = f"iif(m.zisfromme, {self._column('ztojid')}, {self._column('zfromjid')})"
        member = self._related("zwagroupmember", "zmemberjid", "z_pk", self._column("zgroupmember"))
        session_type = "c.zsessiontype" if "zsessiontype" in self._columns("zwachatsession") else "null"
        kinds = (_LINK, *_CAPTIONED, *_WORDLESS)
        # Either side may hold the link between a message and its media.
        title = self._related("zwamediaitem", "ztitle", "z_pk", self._column("zmediaitem"))
        title = f"coalesce({title}, {self._related('zwamediaitem', 'ztitle', 'zmessage', 'm.z_pk')})"
        kind = f"coalesce({self._column('zmessagetype')}, {_TEXT})"
        return f"""
            select m.z_pk as pk, {self._ts} as ts, m.zisfromme as from_me, {kind} as kind,
                {self._column("zflags")} & {_FORWARDED_FLAG} as forwarded,
                {as_text(self._msg_id)} as stanza, {as_text("m.ztext")} as words,
                {as_text(f"coalesce(c.zcontactjid, {other_end})")} as chat, {as_text(member)} as member,
                {as_text(f"iif({kind} in {tuple(_CAPTIONED)}, {title}, null)")} as caption,
                cast({self._related("zwamediaitem", "zmetadata", "z_pk", self._column("zmediaitem"))} as blob) as meta
            from zwamessage m left join zwachatsession c on c.z_pk = m.zchatsession
            where {session_type} is not {_STATUS_SESSION} and (kind in {kinds} or kind = {_TEXT} and m.ztext != '')"""

    def _related(self, table: str, column: str, key: str, link: str) -> str:
        known = {column, key} <= self._columns(table)
        return f"(select r.{column} from {table} r where r.{key} = {link})" if known else "null"

    def _column(self, name: str) -> str:
        return f"m.{name}" if name in self._columns("zwamessage") else "null"


def plain_jid(jid: str) -> str:
    """Return an id without the suffix that names one of a person's devices."""
    return re.sub(r"(\.\d+)?:\d+(?=@|$)", "", jid)


def _app_row(found: Any) -> WhatsAppRow:
    kind = found["kind"]
    return WhatsAppRow(
        rowid=found["pk"],
        ts=found["ts"],
        from_me=found["from_me"] or 0,
        is_forwarded=found["forwarded"] or 0,
        chat_jid=found["chat"],
        msg_id=found["stanza"],
        sender_jid=found["member"],
        text="" if kind in _WORDLESS else found["caption"] or found["words"],
        media_type=_CAPTIONED.get(kind) or _WORDLESS.get(kind, ""),
        quoted_msg_id=_quoted_id(found["meta"] or b""),
    )


def _quoted_id(metadata: bytes) -> str:
    if len(metadata) < 2 or not metadata.startswith(_QUOTED_ID_TAG):
        return ""
    return metadata[2 : 2 + metadata[1]].decode(errors="replace")
