"""The databases of Apple Messages and of the WhatsApp app, with the tables, keys and indexes that matter here."""

import plistlib
import sqlite3
import uuid
from contextlib import closing
from datetime import UTC, datetime

from tests.sources.stores import ANA, ANA_NUMBER, MORNING, SAM, SAM_NUMBER, WhatsAppStore

ANA_PHONE, SAM_PHONE = f"+{ANA_NUMBER}", f"+{SAM_NUMBER}"
COUNT_TO = "with recursive n(i) as (select 1 union all select i + 1 from n where i < ?)"

CHAT_DB = """
    pragma journal_mode = wal;
    create table handle (
        ROWID integer primary key autoincrement unique, id text not null, country text, service text not null,
        unique (id, service));
    create table chat (
        ROWID integer primary key autoincrement, guid text unique not null, style integer, chat_identifier text,
        service_name text, room_name text, display_name text);
    create table message (
        ROWID integer primary key autoincrement, guid text unique not null, text text, handle_id integer default 0,
        attributedBody blob, service text, account text, account_guid text, date integer, date_read integer,
        date_delivered integer, is_from_me integer default 0, cache_has_attachments integer default 0,
        cache_roomnames text, item_type integer default 0 {later_columns});
    create table chat_message_join (
        chat_id integer references chat (ROWID) on delete cascade,
        message_id integer references message (ROWID) on delete cascade,
        message_date integer default 0, primary key (chat_id, message_id));
    create table chat_recoverable_message_join (
        chat_id integer, message_id integer, delete_date integer, primary key (chat_id, message_id));
    create index message_idx_date on message (date);
    create index message_idx_handle on message (handle_id, date);
    create index chat_idx_chat_identifier on chat (chat_identifier);
    create index chat_message_join_idx_message_id_only on chat_message_join (message_id);
    create index chat_message_join_idx_message_date_id_chat_id on chat_message_join (chat_id, message_date, message_id);
"""
ADDRESS_BOOK = """
    create table if not exists ZABCDRECORD (
        Z_PK integer primary key, ZFIRSTNAME varchar, ZLASTNAME varchar, ZNICKNAME varchar, ZORGANIZATION varchar);
    create table if not exists ZABCDPHONENUMBER (Z_PK integer primary key, ZOWNER integer, ZFULLNUMBER varchar);
    create table if not exists ZABCDEMAILADDRESS (Z_PK integer primary key, ZOWNER integer, ZADDRESS varchar);
"""
CHAT_STORAGE = """
    pragma journal_mode = wal;
    create table Z_METADATA (Z_VERSION integer primary key, Z_UUID varchar(255), Z_PLIST blob);
    create table ZWACHATSESSION (
        Z_PK integer primary key, ZSESSIONTYPE integer, ZGROUPINFO integer, ZCONTACTJID varchar, ZPARTNERNAME varchar);
    create table ZWAGROUPMEMBER (
        Z_PK integer primary key, ZCHATSESSION integer, ZMEMBERJID varchar, ZCONTACTNAME varchar, ZFIRSTNAME varchar);
    create table ZWAPROFILEPUSHNAME (Z_PK integer primary key, ZJID varchar, ZPUSHNAME varchar);
    create table ZWAMEDIAITEM (Z_PK integer primary key, ZMESSAGE integer, ZTITLE varchar, ZMETADATA blob);
    create table ZWAMESSAGE (
        Z_PK integer primary key, ZFLAGS integer, ZISFROMME integer, ZMESSAGETYPE integer, ZCHATSESSION integer,
        ZGROUPMEMBER integer, ZMEDIAITEM integer, ZMESSAGEDATE timestamp, ZSENTDATE timestamp, ZFROMJID varchar,
        ZSTANZAID varchar, ZTEXT varchar, ZTOJID varchar);
    create index ZWAMESSAGE_ZCHATSESSION_INDEX on ZWAMESSAGE (ZCHATSESSION);
    create index ZWAMEDIAITEM_ZMESSAGE_INDEX on ZWAMEDIAITEM (ZMESSAGE);
"""


def seconds(at):
    return int((at - datetime(2001, 1, 1, tzinfo=UTC)).total_seconds())


def nanoseconds(at):
    return seconds(at) * 10**9


def attributed(text, *mentions):
    """An attributedBody."""

    def counted(raw):
        size = len(raw)
        marker, width = (b"", 1) if size < 128 else (b"\x81", 2) if size < 2**15 else (b"\x82", 4)
        return marker + size.to_bytes(width, "little") + raw

    strings = ["__kIMMessagePartAttributeName", *(["__kIMMentionConfirmedMention", *mentions] if mentions else [])]
    return (
        b"\x04\x0bstreamtyped\x81\xe8\x03\x84\x01@\x84\x84\x84\x12NSAttributedString\x00\x84\x84\x08NSObject\x00"
        + b"\x85\x92\x84\x84\x84\x08NSString\x01\x94\x84\x01+"
        + counted(text.encode())
        + b"\x86\x84\x02iI\x01\x01"
        + b"".join(b"\x92\x84\x96\x96" + counted(string.encode()) + b"\x86" for string in strings)
    )


def connect(file):
    db = sqlite3.connect(file, isolation_level=None)
    db.execute("pragma synchronous = off")
    return closing(db)


def insert(db, table, **row):
    sql = f"insert into {table} ({', '.join(row)}) values ({', '.join('?' * len(row))})"
    return db.execute(sql, list(row.values())).lastrowid


def find_or_insert(db, table, key, **row):
    found = db.execute(f"select rowid from {table} where {key} = ?", [row[key]]).fetchone()
    return found[0] if found else insert(db, table, **row)


class Database:
    def run(self, sql, *values):
        with connect(self.database) as db:
            db.execute(sql, values)

    def create_from(self, schema):
        self.database.parent.mkdir(parents=True, exist_ok=True)
        self.database.unlink(missing_ok=True)
        with connect(self.database) as db:
            db.executescript(schema)


class IMessageStore(Database):
    kind = "imessage"
    later_columns = """
        , associated_message_guid text, associated_message_type integer default 0, message_summary_info blob,
        destination_caller_id text, is_spam integer default 0, has_unseen_mention integer default 0,
        thread_originator_guid text, date_retracted integer, date_edited integer,
        is_sent integer default 0, schedule_type integer default 0, schedule_state integer default 0"""

    def __init__(self, root):
        self.library = root / "Library"
        self.path = self.library / "Messages"
        self.database = self.path / "chat.db"
        self.preferences = self.library / "Preferences/com.apple.imservice.ids.iMessage.plist"
        self.settings = {"path": str(self.database)}
        self.handles = {"t": ANA_PHONE}
        self.create()
        self.sign_in("FIRST-ACCOUNT")
        self.contact("0479 99 88 77", ZFIRSTNAME="Ana", ZLASTNAME="Silva")

    def create(self):
        self.create_from(CHAT_DB.format(later_columns=self.later_columns))

    def sign_in(self, *accounts):
        self.preferences.parent.mkdir(exist_ok=True)
        self.preferences.write_bytes(plistlib.dumps({"ActiveAccounts": accounts}, fmt=plistlib.FMT_BINARY))

    def contact(self, handle, account="Sources/iCloud", **names):
        folder = self.library / "Application Support/AddressBook" / account
        folder.mkdir(parents=True, exist_ok=True)
        table, column = ("ZABCDEMAILADDRESS", "ZADDRESS") if "@" in handle else ("ZABCDPHONENUMBER", "ZFULLNUMBER")
        with connect(folder / "AddressBook-v22.abcddb") as db:
            db.executescript(ADDRESS_BOOK)
            insert(db, table, ZOWNER=insert(db, "ZABCDRECORD", **names), **{column: handle})

    def write(self, words="Hello", *, at=MORNING, handle=ANA_PHONE, group=None, joined=True, **columns):
        """The new row's guid."""
        row = {"guid": str(uuid.uuid4()).upper(), "date": nanoseconds(at), "service": "iMessage"}
        row |= {"attributedBody": words and attributed(words)}
        row |= {"destination_caller_id": SAM_PHONE} if self.later_columns else {}
        row |= columns
        with connect(self.database) as db:
            if not (group and row.get("is_from_me")):
                row["handle_id"] = find_or_insert(db, "handle", "id", id=handle, service=row["service"])
            insert(db, "message", **row)
        if joined:
            self.join(row["guid"], handle=handle, group=group, service=row["service"])
        return row["guid"]

    def join(self, guid, handle=ANA_PHONE, group=None, service="iMessage"):
        chat = {"guid": f"{service};-;{handle}", "style": 45, "chat_identifier": handle}
        if group:
            chat = {"guid": "any;+;chat8100", "style": 43, "chat_identifier": "chat8100", "display_name": group}
        with connect(self.database) as db:
            chat_id = find_or_insert(db, "chat", "guid", **chat)
            db.execute(
                "insert into chat_message_join select ?, rowid, date from message where guid = ?", (chat_id, guid)
            )

    def add(self, text, *, at, thread="t", from_owner=False):
        handle = self.handles.setdefault(thread, f"+{int(ANA_NUMBER) + len(self.handles)}")
        self.write(text, at=at, handle=handle, is_from_me=from_owner)

    def add_broken(self):
        self.write(attributedBody=attributed("The zebra crossed")[:80])

    def rewrite(self):
        """As iCloud does: new row ids and new guids."""
        self.run("update message set rowid = rowid + 1000, guid = lower(guid)")
        self.run("update chat_message_join set message_id = message_id + 1000")

    def fill(self, count, at):
        """Many messages at once, in an empty store."""
        self.write(at=at)
        self.run(
            f"{COUNT_TO} insert into message (guid, attributedBody, handle_id, service, date)"
            " select 'G' || i, ?, 1, 'iMessage', ? + i from n",
            *(count - 1, attributed("la"), nanoseconds(at)),
        )
        self.run("insert or ignore into chat_message_join select 1, rowid, date from message")


class WhatsAppAppStore(Database):
    kind = "whatsapp"

    def __init__(self, root):
        self.path = root / "Library/Group Containers/group.net.whatsapp.WhatsApp.shared"
        self.database = self.path / "ChatStorage.sqlite"
        self.keys = self.path / "Axolotl.sqlite"
        self.settings = {"path": str(self.path), "program": str(root / "no-wacli")}
        self.chats = {"t": ANA}
        self.count = 0
        self.create()
        self.sign_in(SAM)

    def create(self):
        self.create_from(CHAT_STORAGE)
        self.run("insert into Z_METADATA values (1, ?, null)", str(uuid.uuid4()))

    def sign_in(self, user, account=None):
        self.keys.unlink(missing_ok=True)
        with connect(self.keys) as db:
            db.execute("create table ZWAZMDACCOUNT (Z_PK integer primary key, ZACCOUNTJIDSTRING, ZUSERJIDSTRING)")
            insert(db, "ZWAZMDACCOUNT", ZUSERJIDSTRING=user, ZACCOUNTJIDSTRING=account)

    def write(self, text="Hello", *, at=MORNING, chat=ANA, name="Ana Silva", member=None, media=None, **columns):
        self.count += 1
        row = {"ZSTANZAID": f"3EB0{self.count:08X}", "ZMESSAGEDATE": seconds(at), "ZTEXT": text}
        row |= {"ZISFROMME": 0, "ZMESSAGETYPE": 0, "ZFLAGS": 0x1000000, **columns}
        with connect(self.database) as db:
            session = {"ZCONTACTJID": chat, "ZPARTNERNAME": name, "ZSESSIONTYPE": 3 if "status" in chat else 0}
            row["ZCHATSESSION"] = find_or_insert(db, "ZWACHATSESSION", "ZCONTACTJID", **session)
            row["ZGROUPMEMBER"] = member and find_or_insert(db, "ZWAGROUPMEMBER", "ZMEMBERJID", ZMEMBERJID=member)
            row["ZMEDIAITEM"] = media and insert(db, "ZWAMEDIAITEM", **media)
            insert(db, "ZWAMESSAGE", **row)

    def add(self, text, *, at, thread="t", from_owner=False):
        chat = self.chats.setdefault(thread, f"{int(ANA_NUMBER) + len(self.chats)}@s.whatsapp.net")
        self.write(text, at=at, chat=chat, ZISFROMME=from_owner)

    def add_broken(self):
        self.write("The zebra", ZMESSAGEDATE="yesterday")

    def rewrite(self):
        self.run("update ZWAMESSAGE set Z_PK = Z_PK + 1000")
        self.run("update Z_METADATA set Z_UUID = 'another'")

    def fill(self, count, at):
        self.write(at=at)
        self.run(
            f"{COUNT_TO} insert into ZWAMESSAGE (ZSTANZAID, ZTEXT, ZISFROMME, ZMESSAGETYPE, ZCHATSESSION, ZMESSAGEDATE)"
            " select 'F' || i, 'la', 0, 0, 1, ? from n",
            *(count - 1, seconds(at)),
        )


class FilledWacliStore(WhatsAppStore):
    def fill(self, count, at):
        self.run(
            f"{COUNT_TO} insert into messages (chat_jid, msg_id, ts, from_me, text)"
            " select ?, 'F' || i, ?, 0, 'la' from n",
            *(count, ANA, int(at.timestamp())),
        )


STORES = [IMessageStore, WhatsAppAppStore]
FILLABLE_STORES = [*STORES, FilledWacliStore]
