"""Reads the rows of chat.db, which gains columns with each release of macOS, and the words in them."""

import json
import plistlib
import re
import sqlite3
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from adapters.sources.chat_words import chat_words
from adapters.sources.database import (
    APPLE_EPOCH,
    EDIT_WINDOW,
    RowCursor,
    RowTable,
    as_text,
    columns,
    editable_after,
    has_id,
    value,
)
from adapters.sources.items import digest
from adapters.sources.local import UnreadableItemError

_LOVE_AND_LIKE = (2000, 2001)
_GROUP_STYLE = 43
_PLAIN_TYPES = (0, 2, 3)
_NANOSECONDS = 10**9
_LAST_SECOND = 8 * 10**9
"""Since 2001. An old database counts in seconds, so a higher date is in nanoseconds."""
_PENDING_OR_FAILED = (1, 3)
_WAITING_MARK = "later "
_RECENT = "m.rowid > (select max(rowid) from message) - 1000"

_PLACEHOLDERS = re.compile("[\ufffc\ufffd]+")  # They stand where an attachment or an app's bubble is shown.
# Over SMS a tapback arrives as a sentence that quotes the other person.
_SPELLED_TAPBACK = re.compile(
    r"(?:Liked|Loved|Disliked|Laughed at|Emphasi[sz]ed|Questioned|Reacted .{1,20} to|Removed an? .{1,20} from) “.*”",
    re.DOTALL,
)

_HEADER = b"\x04\x0bstreamtyped"
_STRING = re.compile(rb"NSString.{0,16}?\x01\+(\x81..|\x82....|.)", re.DOTALL)
_END_OF_OBJECT = b"\x86"
_ATTRIBUTES_BEGIN = _END_OF_OBJECT + b"\x84\x02iI"
_MENTION = b"__kIMMentionConfirmedMention"
_SHORT_STRING = re.compile(rb"[\x92-\xff]([\x01-\x7f])([ -~]+)(?=\x86)")


@dataclass(frozen=True, slots=True, kw_only=True)
class IMessageRow:
    rowid: int
    guid: str
    ts: int
    """Unix seconds, or 0 if it has no valid date."""
    date: int
    """As stored."""
    from_me: int
    text: str
    body: bytes | None
    summary: bytes | None
    edited: int
    service: str
    handle: str
    """Who sent it or, for the owner's own in a one-to-one chat, whom it went to."""
    own_handle: str
    attached: int
    spam: int
    mentions_me: int
    replies_to: str
    tapback: int
    target: str
    """What a tapback is on, as "p:0/GUID", "bp:GUID" or the bare guid."""
    room: str
    """The group, as the row itself names it."""
    chat_id: int | None
    """None while no row joins it to a chat."""
    chat_guid: str
    chat_identifier: str
    chat_name: str
    group_style: int
    dated_in_chat: int
    unsent: int
    """It was written with Send Later, and has not gone out."""


class ChatDb(RowTable[IMessageRow]):
    """Queries one snapshot. It leaves out deleted messages, notices, and tapbacks but the owner's like or love."""

    def __init__(self, db: sqlite3.Connection, now: float, start: RowCursor) -> None:
        super().__init__(db, "message", "guid")
        self._now = int(now)
        self._start = start
        self._present = {
            "m": columns(db, "message", required=["guid", "text", "date", "is_from_me", "handle_id"]),
            "c": columns(db, "chat", required=["guid"]),
            "j": columns(db, "chat_message_join", required=["chat_id", "message_id"]),
        }
        self._ts = self._unix_time()
        self._tapback = f"coalesce({self._column('m.associated_message_type')}, 0)"
        self._select = self._selection()

    def between(self, after: int, through: int, since: float, limit: int) -> list[IMessageRow]:
        condition = "m.rowid > ? and m.rowid <= ? and ts not between 1 and ? group by m.rowid order by m.rowid limit ?"
        return self._rows(condition, after, through, since - 1, limit)

    def watched(self, position: int) -> dict[str, IMessageRow]:
        condition = f"m.rowid > ? and m.rowid <= ? and {self._column('m.date_edited')} order by m.rowid"
        rows = self._rows(condition, editable_after(self._db, "message", self._ts, position, EDIT_WINDOW), position)
        return {digest(row.guid, row.edited, row.text): row for row in rows} | self._sent_later(position)

    def _sent_later(self, position: int) -> dict[str, IMessageRow]:
        """Return the rows that wait to be sent, and those that did at the start. They wait for weeks, so by row id."""
        waited = [mark.removeprefix(_WAITING_MARK) for mark in self._start.watched if mark.startswith(_WAITING_MARK)]
        rows = self._rows("m.rowid in (select cast(value as int) from json_each(?))", json.dumps(waited))
        after = min(self._start.position, position)
        rows += self._rows(f"m.rowid > ? and m.rowid <= ? and {self._unsent()}", after, position)
        return {f"{_WAITING_MARK}{row.rowid}" if row.unsent else digest(row.guid, "sent"): row for row in rows}

    def newest(self, position: int) -> int:
        sql = f"select max({self._ts}) from message m where m.rowid > ? and m.rowid <= ?"
        return value(self._db, sql, position - EDIT_WINDOW, position) or 0

    def lost_rows_after(self, cursor: RowCursor) -> bool:
        """Whether the last row read is gone, and with it rows that were never read."""
        if not cursor.anchors or self.anchor(cursor.anchors[-1][0]) == cursor.anchors[-1][1]:
            return False
        return (self.first_rowid() or self.highest_ever() + 1) != cursor.position + 1

    def oldest(self) -> int | None:
        """Return the time of the oldest message in a chat. Pruning can leave behind rows that are in none."""
        joined = "m.rowid in (select message_id from chat_message_join)"
        oldest: int | None = value(self._db, f"select min(nullif({self._ts}, 0)) from message m where {joined}")
        return oldest

    def by_guid(self, guid: str) -> IMessageRow | None:
        return next(iter(self._rows("m.guid = ?", guid)), None)

    def find(self, message_id: str) -> IMessageRow | None:
        return self.by_guid(message_id) or next(iter(self._rows(has_id(self._db, "m.guid"), message_id)), None)

    def before(self, row: IMessageRow, identifier: str, limit: int) -> list[IMessageRow]:
        """Return earlier rows, newest first, from each chat with that person or group (one a service) and from none."""
        earlier = f"{self._tapback} in {_PLAIN_TYPES} and (m.date, m.rowid) < (?, ?)"
        # The join's copy of the date is indexed, which spares sorting a long chat. Old databases leave it unset.
        date = "j.message_date" if row.dated_in_chat else "m.date"
        chats = f"select c.rowid from chat c where c.rowid = ? or {self._column('c.chat_identifier')} = ?"
        in_chats = f"j.chat_id in ({chats}) and {date} <= ? and {earlier} order by {date} desc, j.message_id desc"
        joined = self._rows(f"{in_chats} limit ?", row.chat_id, identifier, row.date, row.date, row.rowid, limit)
        theirs = f"m.handle_id in (select rowid from handle where id = ?) and {earlier} order by m.date desc"
        latest = self._rows(f"{theirs} limit ?", identifier, row.date, row.rowid, limit)
        loose = [found for found in latest if found.chat_id is None and not found.room]
        return sorted(joined + loose, key=lambda found: (found.date, found.rowid), reverse=True)

    def sent_around(self, row: IMessageRow, seconds: int) -> list[IMessageRow]:
        """Return the owner's messages that arrived next to a row."""
        condition = "m.rowid between ? and ? and m.is_from_me and abs(ts - ?) <= ?"
        return self._rows(condition, row.rowid - 20, row.rowid + 20, row.ts, seconds)

    def is_taken_back(self, tapback: IMessageRow) -> bool:
        """Whether a tapback was removed or changed, which adds a row on the same target."""
        sql = "select 1 from message where associated_message_guid = ? and is_from_me and (date, rowid) > (?, ?)"
        return bool(value(self._db, sql, tapback.target, tapback.date, tapback.rowid))

    def own_handles(self) -> set[str]:
        sql = f"select distinct {as_text(self._column('m.destination_caller_id'))} from message m where {_RECENT}"
        return {handle for (handle,) in self._db.execute(sql)}

    def account(self) -> str | None:
        """Return the id under which the latest iMessage was sent or received."""
        account = self._column("m.account_guid")
        condition = f"{_RECENT} and {self._column('m.service')} = 'iMessage' and {account} != ''"
        found = value(self._db, f"select {account} from message m where {condition} order by +m.date desc limit 1")
        return None if found is None else str(found)

    def _rows(self, condition: str, *values: object) -> list[IMessageRow]:
        """Return each row once, though a message can lie in two chats."""
        rows: dict[int, IMessageRow] = {}
        for found in self._db.execute(f"{self._select} and {condition}", values):
            rows.setdefault(found["rowid"], IMessageRow(**found))
        return list(rows.values())

    def _selection(self) -> str:
        texts = {
            "guid": "m.guid",
            "text": "m.text",
            "service": "m.service",
            "own_handle": "m.destination_caller_id",
            "replies_to": "m.thread_originator_guid",
            "target": "m.associated_message_guid",
            "room": "m.cache_roomnames",
            "chat_guid": "c.guid",
            "chat_identifier": "c.chat_identifier",
            "chat_name": "c.display_name",
        }
        numbers = {
            "date": "m.date",
            "from_me": "m.is_from_me",
            "edited": "m.date_edited",
            "attached": "m.cache_has_attachments",
            "spam": "m.is_spam",
            "mentions_me": "m.has_unseen_mention",
            "dated_in_chat": "j.message_date",
        }
        selected = [f"{as_text(self._column(column))} as {name}" for name, column in texts.items()]
        selected += [f"coalesce(cast({self._column(column)} as int), 0) as {name}" for name, column in numbers.items()]
        return f"""
            select m.rowid as rowid, {self._ts} as ts, {", ".join(selected)}, j.chat_id as chat_id,
                cast({self._column("m.attributedbody")} as blob) as body,
                cast({self._column("m.message_summary_info")} as blob) as summary,
                iif({self._tapback} in {_PLAIN_TYPES}, 0, {self._tapback}) as tapback,
                {as_text("(select id from handle where rowid = m.handle_id)")} as handle,
                {self._column("c.style")} is {_GROUP_STYLE} as group_style, {self._unsent()} as unsent
            from message m left join chat_message_join j on j.message_id = m.rowid
                left join chat c on c.rowid = j.chat_id
            where {self._shown()}"""

    def _shown(self) -> str:
        conditions = [
            f"({self._tapback} in {_PLAIN_TYPES} or m.is_from_me and {self._tapback} in {_LOVE_AND_LIKE})",
            *(f"coalesce({self._column(name)}, 0) = 0" for name in ("m.item_type", "m.date_retracted")),
        ]
        if columns(self._db, "chat_recoverable_message_join"):
            conditions.append("m.rowid not in (select message_id from chat_recoverable_message_join)")
        return " and ".join(conditions)

    def _unsent(self) -> str:
        """Return SQL for whether a message waits to be sent. Its date is the time for which it is set."""
        kind, state, sent, delivered = (
            f"coalesce({self._column(name)}, 0)"
            for name in ("m.schedule_type", "m.schedule_state", "m.is_sent", "m.date_delivered")
        )
        held_up = f"{state} in {_PENDING_OR_FAILED} and not {sent} and not {delivered}"
        return f"(m.is_from_me and {kind} and ({self._ts} > {self._now} or {held_up}))"

    def _unix_time(self) -> str:
        dates = (f"nullif({self._column(name)}, 0)" for name in ("m.date", "m.date_delivered", "m.date_read"))
        date = f"cast(coalesce({', '.join(dates)}) as int)"
        seconds = f"iif({date} > {_LAST_SECOND}, {date} / {_NANOSECONDS}, {date})"
        return f"iif({date} > 0, {seconds} + {APPLE_EPOCH}, 0)"

    def _column(self, name: str) -> str:
        table, _, column = name.partition(".")
        return name if column in self._present[table] else "null"


def row_words(row: IMessageRow) -> str | None:
    """Return the sender's own words after any edit, or None if they were unsent. Raises UnreadableItemError."""
    history = _edit_history(row)
    unsent = set(map(str, _history_entry(history, "rp", list)))
    if unsent and unsent >= set(_history_entry(history, "otr", dict)):
        return None
    text = _PLACEHOLDERS.sub(" ", _latest_text(row, history, unsent)).strip()
    return "" if row.service != "iMessage" and _SPELLED_TAPBACK.fullmatch(text) else chat_words(text)


def read_text(blob: bytes) -> str:
    """Return the text of an attributed string, which Messages archives as a typedstream. Raises UnreadableItemError."""
    found = _STRING.search(blob) if blob.startswith(_HEADER) else None
    if not found:
        raise UnreadableItemError("it is not in a format that Pulse knows")
    length = int.from_bytes(found[1][1:] or found[1], "little")
    # A stated length can overshoot. The attributes that follow still show where the text ends.
    raw = blob[found.end() : found.end() + length].partition(_ATTRIBUTES_BEGIN)[0]
    if not blob.startswith(_END_OF_OBJECT, found.end() + len(raw)):
        raise UnreadableItemError("it is cut short")
    return raw.decode(errors="replace")


def read_mentions(blob: bytes) -> set[str]:
    """Return the mentioned handles among other short strings: a second mention only points at the first's label."""
    attributes = blob.partition(_ATTRIBUTES_BEGIN)[2].partition(_MENTION)[2]
    return {text.decode().lower() for length, text in _SHORT_STRING.findall(attributes) if length[0] == len(text)}


def _latest_text(row: IMessageRow, history: object, unsent: set[str]) -> str:
    if row.body:
        try:
            return read_text(row.body)
        except UnreadableItemError:
            if not row.text:
                raise
    latest = []
    for part, versions in _history_entry(history, "ec", dict).items():
        match versions:
            case [*_, {"t": bytes(blob)}] if part not in unsent:
                latest.append((len(part), part, read_text(blob)))
    return " ".join(text for *_, text in sorted(latest)) or row.text


def _edit_history(row: IMessageRow) -> object:
    """Parse the summary of an edited or empty row. Most other rows have one too, which says nothing of the text."""
    if row.summary and (row.edited or not (row.text or row.body)):
        with suppress(ValueError):
            return plistlib.loads(row.summary, fmt=plistlib.FMT_BINARY)
    return None


def _history_entry(history: object, key: str, kind: type) -> Any:
    found = history.get(key) if isinstance(history, dict) else None
    return found if isinstance(found, kind) else kind()
