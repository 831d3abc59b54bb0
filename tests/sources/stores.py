"""Stores that the contract suite fills and reads, and the few calls that every source test needs.

A store is made as `Store(folder)`, and has the `kind` and `settings` of its source, a `path`, and three methods:

- `add(text, *, at, thread="t", from_owner=False)` writes a message between Sam and Ana Silva, who has a handle.
- `add_broken()` adds exactly one item that cannot be read.
- `rewrite()` stores the same messages again under new ids or positions.

One that is not a file or a folder, such as a server, has `path = None` and brings `snapshot()`, `take_away()` and
`bring_back()` instead. `close()`, if there is one, ends the test, and `credential` is handed to the source.
"""

import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from adapters.sources import source_class
from adapters.sources.contract import Checkpoint, MemoryCredential, Owner, Visit

BRUSSELS = ZoneInfo("Europe/Brussels")
OWNER = Owner("Sam Rivera", frozenset({"sam@rivera.example"}), BRUSSELS)
MONDAY = datetime(2026, 3, 2, tzinfo=BRUSSELS)
MORNING = MONDAY + timedelta(hours=8)
SAM_NUMBER, ANA_NUMBER = "32470000001", "32479998877"
SAM, ANA = f"{SAM_NUMBER}@s.whatsapp.net", f"{ANA_NUMBER}@s.whatsapp.net"


def open_source(store, **changes):
    """The store's source, as a wake opens it on Monday at noon."""
    visit = {
        "source_name": "test",
        "owner": OWNER,
        "now": MONDAY + timedelta(hours=12),
        "stale_before": MONDAY - timedelta(days=14),
        "agenda": (MONDAY, MONDAY + timedelta(days=7)),
        "credential": getattr(store, "credential", MemoryCredential()),
    }
    adapter = source_class(store.kind)
    return adapter(adapter.settings_model(**store.settings), Visit(**visit | changes))


class Reader:
    """Keeps a store's checkpoint from one visit to the next."""

    def __init__(self, store):
        self.store = store
        self.checkpoint = Checkpoint()
        self.batches = []

    def read(self, source=None):
        """Every new message of one visit."""
        self.source = source or open_source(self.store)
        self.batches = []
        while not self.batches or self.batches[-1].more:
            assert len(self.batches) < 100, "the source never drains"
            batch = self.source.poll(self.checkpoint)
            self.checkpoint = Checkpoint(batch.cursor, {**self.checkpoint.marks, **batch.marks})
            self.batches.append(batch)
        return [message for batch in self.batches for message in batch.messages]

    def texts(self, source=None):
        return [message.text for message in self.read(source)]

    @property
    def set_aside(self):
        return [item for batch in self.batches for item in batch.set_aside]


class JsonlStore:
    kind = "jsonl"

    def __init__(self, root):
        self.path = root / "feed.jsonl"
        self.path.touch()
        self.settings = {"path": str(self.path)}
        self.count = 0

    def append(self, raw):
        with self.path.open("ab") as file:
            file.write(raw)

    def line(self, **fields):
        self.count += 1
        usual = {"id": f"m{self.count}", "at": MORNING.isoformat(), "sender": "Ana Silva", "text": "Hello"}
        return json.dumps(usual | fields, ensure_ascii=False).encode()

    def write(self, **fields):
        self.append(self.line(**fields) + b"\n")

    def add(self, text, *, at, thread="t", from_owner=False):
        people = ["Ana Silva <ana@silva.example>", "Sam Rivera <sam@rivera.example>"]
        sender, to = reversed(people) if from_owner else people
        self.write(text=text, at=at.isoformat(), thread=thread, sender=sender, to=to, from_owner=from_owner)

    def add_broken(self):
        self.append(b'{"sender": "ana@silva.example", "text": "The zebra\n')

    def rewrite(self):
        self.path.write_bytes(b"\n" + self.path.read_bytes().replace(b'"id": "m', b'"id": "again'))


class WhatsAppStore:
    """A wacli store in WAL mode, and a stand-in for the program that names its account."""

    kind = "whatsapp"
    later_columns = """
        , display_text text, quoted_msg_id text, quoted_sender_jid text, reaction_to_id text, deleted_at integer,
        is_forwarded integer default 0, revoked integer default 0, deleted_for_me integer default 0,
        edited integer default 0, edited_ts integer default 0"""

    def __init__(self, root):
        self.path = root / "wacli"
        self.path.mkdir()
        self.database = self.path / "wacli.db"
        self.program = root / "wacli-program"
        self.settings = {"path": str(self.path), "program": str(self.program)}
        self.count = 0
        self.chats = {"t": ANA}
        self.answer({"authenticated": True, "linked_jid": f"{SAM_NUMBER}:7@s.whatsapp.net"})
        self.create()

    def create(self):
        self.database.unlink(missing_ok=True)
        with closing(self.connect()) as db:
            db.executescript(f"""
                pragma journal_mode = wal;
                create table chats (jid text primary key, kind text, name text);
                create table contacts (jid text primary key, push_name text, full_name text);
                create table messages (
                    rowid integer primary key autoincrement, chat_jid text not null, chat_name text,
                    msg_id text not null, sender_jid text, sender_name text, ts integer not null,
                    from_me integer not null, text text, media_type text, media_caption text {self.later_columns},
                    unique (chat_jid, msg_id));
            """)

    def pair(self, hidden_number):
        """As whatsmeow does. wacli turns every sender into a phone number, so no message shows the hidden one."""
        with closing(sqlite3.connect(self.path / "session.db")) as db, db:
            db.execute("create table whatsmeow_device (jid text primary key, lid text, noise_key bytea)")
            device = (f"{SAM_NUMBER}:7@s.whatsapp.net", f"{hidden_number}:7@lid", b"k" * 32)
            db.execute("insert into whatsmeow_device values (?, ?, ?)", device)

    def connect(self):
        db = sqlite3.connect(self.database, isolation_level=None)
        db.execute("pragma synchronous = off")
        return db

    def run(self, sql, *values):
        with closing(self.connect()) as db:
            db.execute(sql, values)

    def script(self, body):
        self.program.write_text(f"#!/bin/sh\n{body}\n")
        self.program.chmod(0o755)

    def answer(self, data, before=""):
        self.script(f"{before}\necho '{json.dumps({'success': True, 'data': data})}'")

    def write(self, text="Hello", **columns):
        self.count += 1
        row = {"chat_jid": ANA, "chat_name": "Ana Silva", "sender_jid": ANA, "sender_name": "Ana Silva", "from_me": 0}
        row |= {"msg_id": f"3EB0{self.count:08X}", "ts": int(MORNING.timestamp()), "text": text, **columns}
        self.run(f"insert into messages ({', '.join(row)}) values ({', '.join('?' * len(row))})", *row.values())

    def add(self, text, *, at, thread="t", from_owner=False):
        chat = self.chats.setdefault(thread, f"{int(ANA_NUMBER) + len(self.chats)}@s.whatsapp.net")
        sender = {"sender_jid": SAM, "sender_name": "me", "from_me": 1} if from_owner else {"sender_jid": chat}
        self.write(text, chat_jid=chat, ts=int(at.timestamp()), **sender)

    def add_broken(self):
        self.write("The zebra", ts="yesterday")

    def rewrite(self):
        self.run("update messages set rowid = rowid + 1000")
        self.run("update sqlite_sequence set seq = seq + 1000")


class IcsStore:
    """A calendar store has `put(uid, title, start)`, which adds or moves, and `cancel(uid)` in place of `add`."""

    kind = "ics"

    def __init__(self, root):
        self.path = root / "work.ics"
        self.settings = {"path": str(self.path)}
        self.events = {}
        self.save()

    def save(self):
        self.path.write_bytes(calendar(*self.events.values()))

    def put(self, uid, title, start):
        times = f"DTSTART:{start.astimezone(UTC):%Y%m%dT%H%M%SZ}", "DURATION:PT1H"
        people = "ORGANIZER;CN=Ana Silva:mailto:ana@silva.example", "ATTENDEE:mailto:sam@rivera.example"
        self.events[uid] = event(f"{uid}@silva.example", f"SUMMARY:{title}", *times, *people)
        self.save()

    def cancel(self, uid):
        self.events[uid].insert(1, "STATUS:CANCELLED")
        self.save()

    def add_broken(self):
        self.events["broken"] = event("broken@silva.example", "SUMMARY:The zebra", "DTSTART:ana@silva.example")
        self.save()


def event(uid, *lines):
    return ["BEGIN:VEVENT", f"UID:{uid}", *lines, "END:VEVENT"]


def calendar(*parts):
    lines = ["BEGIN:VCALENDAR", "VERSION:2.0", *(line for part in parts for line in part), "END:VCALENDAR", ""]
    return "\r\n".join(lines).encode()


STORES = [JsonlStore, WhatsAppStore]
CALENDAR_STORES = [IcsStore]
