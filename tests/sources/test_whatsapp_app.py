import os
import plistlib
import struct
import subprocess
import sys
from datetime import datetime, timedelta
from pathlib import Path

import pytest

from adapters.sources import local
from adapters.sources.contract import Outcome, SourceError
from adapters.sources.items import Person
from adapters.sources.whatsapp import WhatsAppSource
from adapters.sources.whatsapp.stores import WATCHED_KEYS
from tests.sources.apple_stores import WhatsAppAppStore
from tests.sources.stores import ANA, ANA_NUMBER, MORNING, SAM, SAM_NUMBER, Reader, WhatsAppStore, open_source

GROUP = {"chat": "120363000000000001@g.us", "name": "Offsite crew"}
BO = "99887766554433@lid"


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("WACLI_STORE_DIR", "XDG_STATE_HOME"):
        monkeypatch.delenv(name, raising=False)
    return WhatsAppAppStore(tmp_path)


@pytest.fixture
def reader(store):
    return Reader(store)


@pytest.mark.parametrize("name", ["ChatStorage.sqlite", "7c7fba66680ef796", "copy.db"])
def test_the_database_is_known_as_a_file_of_any_name_or_by_its_folder(store, tmp_path, name):
    store.write()
    folder = store.path.rename(tmp_path / "backup")
    store.settings["path"] = str(folder)
    assert Reader(store).texts() == ["Hello"]
    store.settings["path"] = str((folder / "ChatStorage.sqlite").rename(folder / name))
    assert (open_source(store).account(), Reader(store).texts()) == (SAM, ["Hello"])


def test_the_account_is_the_user_or_else_the_account_jid(store):
    store.sign_in(ANA, account=BO)
    assert open_source(store).account() == ANA
    store.sign_in(None, account=f"{SAM_NUMBER}:3@s.whatsapp.net")
    assert open_source(store).account() == SAM
    store.keys.unlink()
    assert open_source(store).account() is None


def test_with_an_empty_account_table_the_owner_is_known_from_the_messages(store, reader):
    store.sign_in(None)
    store.write("Hi", ZTOJID=SAM)
    store.write("Hi Ana", ZISFROMME=1, ZTOJID=ANA)
    store.write("Hi", chat=BO, ZTOJID="55544433322211@lid")
    store.write("@55544433322211 please", member=BO, **GROUP)
    assert (open_source(store).account(), reader.texts()[-1]) == (SAM, "@Sam Rivera please")


@pytest.mark.parametrize("seconds", [7.0, -63114076800.0, 1e20])
def test_or_from_the_apps_preferences_whatever_dates_they_hold(store, reader, seconds):
    store.sign_in(None)
    values = {"OwnJabberID": SAM, "lid": "55544433322211:2@lid", "Expiry": datetime(2001, 1, 1, 0, 0, 7)}  # noqa: DTZ001
    raw = plistlib.dumps(values, fmt=plistlib.FMT_BINARY).replace(struct.pack(">d", 7), struct.pack(">d", seconds))
    (store.path / "Library/Preferences").mkdir(parents=True)
    (store.path / "Library/Preferences/group.net.whatsapp.WhatsApp.shared.plist").write_bytes(raw)
    store.write("@55544433322211 please", member=BO, **GROUP)
    assert (open_source(store).account(), [message.direct for message in reader.read()]) == (SAM, [True])


def test_the_same_message_in_wacli_is_the_same_evidence(store, reader, tmp_path):
    wacli = WhatsAppStore(tmp_path)
    wacli.write("Can you sign it?")
    wacli.write(None, media_type="image", media_caption="This one", from_me=1)
    store.write("Can you sign it?")
    by_own_clock = MORNING - timedelta(seconds=1)
    store.write(None, ZMESSAGETYPE=1, media={"ZTITLE": "This one"}, ZISFROMME=1, at=by_own_clock)
    ours, theirs = ([(m.id, m.key, m.thread, m.sender) for m in r.read()] for r in (reader, Reader(wacli)))
    assert ours == theirs and len(ours) == 2


def test_a_group_names_its_members_and_is_direct_only_when_it_addresses_the_owner(store, reader):
    store.run("insert into ZWAPROFILEPUSHNAME values (1, ?, 'Bo Lind')", BO)
    store.write("Hi")
    reader.read()
    store.write("Who drives?", ZISFROMME=1, ZSTANZAID="MINE", **GROUP)
    store.write("@99887766554433 can", member=ANA, **GROUP)
    store.write(f"@{SAM_NUMBER} can you?", member=BO, **GROUP)
    store.write("@55544433322211 please", member=BO, ZTOJID="55544433322211@lid", **GROUP)
    store.write("You?", member=BO, media={"ZMETADATA": b"\x2a\x04MINE\x32\x00"}, **GROUP)
    messages = reader.read()
    assert [(message.text, message.direct) for message in messages] == [
        ("Who drives?", False),
        ("@Bo Lind can", False),
        ("@Sam Rivera can you?", True),
        ("@Sam Rivera please", True),
        ("You?", True),
    ]
    assert [message.sender for message in messages[1:3]] == [
        Person("Ana Silva", f"+{ANA_NUMBER}"),
        Person("Bo Lind", BO),
    ]
    assert {(message.chat, message.to) for message in messages} == {("Offsite crew", ())}


@pytest.mark.parametrize(
    ("text", "columns", "words", "attached"),
    [
        (None, {"ZMESSAGETYPE": 2, "media": {"ZTITLE": "Watch this"}}, "Watch this", True),
        ("Sign this", {"ZMESSAGETYPE": 8}, "Sign this", True),
        ("See a.example", {"ZMESSAGETYPE": 7, "media": {"ZTITLE": "Book your seat now"}}, "See a.example", False),
        (None, {"ZMESSAGETYPE": 5, "media": {"ZTITLE": "Main Street 1"}}, "", True),
        ("Please pay", {"ZFLAGS": 0x1000180}, "", False),
    ],
)
def test_the_text_is_the_senders_own(store, reader, text, columns, words, attached):
    store.write(text, **columns)
    assert [(message.text, message.has_attachment) for message in reader.read()] == [(words, attached)]


def test_a_caption_is_found_from_either_side(store, reader):
    store.write(None, ZMESSAGETYPE=1)
    store.run("insert into ZWAMEDIAITEM (ZMESSAGE, ZTITLE) values (1, 'Sign this')")
    assert reader.texts() == ["Sign this"]


def test_notices_reactions_deletions_and_statuses_are_not_read(store, reader):
    for kind in (6, 10, 14, 46, 66):
        store.write("Send the lease", ZMESSAGETYPE=kind)
    store.write("My day", chat=f"{ANA_NUMBER}@status")
    store.write("kept")
    [message] = reader.read()
    assert (message.text, reader.source.context(message, reader.checkpoint)) == ("kept", [])


def test_a_new_store_starts_over(store, reader):
    store.fill(2, MORNING)
    reader.read()
    store.create()
    for _ in range(3):
        store.write("new")
    assert reader.texts() == ["new"] * 3


def test_a_row_that_changes_under_its_key_is_read_again_and_no_other(store, reader):
    for text in ("kept", "by Friday", "deleted", "replaced"):
        store.write(text)
    reader.read()
    store.run("update ZWAMESSAGE set ZMESSAGETYPE = 14, ZTEXT = null where Z_PK = 4")
    assert reader.texts() == []
    store.run("update ZWAMESSAGE set ZTEXT = 'by Monday' where Z_PK = 2")
    store.run("delete from ZWAMESSAGE where Z_PK > 2")
    store.write("under a used key")
    assert (reader.texts(), reader.texts()) == (["by Monday", "under a used key"], [])


def test_keys_used_again_far_behind_the_cursor_lose_nothing(store, reader):
    store.fill(WATCHED_KEYS + 5, MORNING)
    reader.read()
    store.run("delete from ZWAMESSAGE")
    store.write("new")
    assert reader.texts() == ["new"]


def test_a_stanza_id_may_repeat_or_be_missing(store, reader):
    for n, stanza in enumerate(("SAME", "SAME", None, None)):
        store.write("ok" if stanza is None else f"Text {n}", ZSTANZAID=stanza, at=MORNING + timedelta(minutes=n))
    messages = reader.read()
    assert len({message.key for message in messages}) == 4
    assert reader.source.fetch(messages[2].id, reader.checkpoint) == messages[2]


def test_a_hung_open_names_full_disk_access_and_leaves_nothing_running(store):
    store.database.unlink()
    os.mkfifo(store.database)  # Opening it blocks, as on a dialog that nobody answers.
    script = f"""
import sqlite3, threading, types

from adapters.sources.contract import SourceError
from tests.sources.stores import open_source

source = open_source(types.SimpleNamespace(kind="whatsapp", settings={store.settings!r}), timeout=0.01)
source.condition()
for call in (source.freeze, source.account):
    try:
        call()
    except SourceError as error:
        print(error.outcome, "Full Disk Access" in error.fix)
sqlite3.connect({str(store.keys)!r}).execute("pragma journal_mode = wal")
print(threading.active_count() - 1)
"""
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=Path(__file__).parents[2], capture_output=True, text=True, timeout=60
    )
    assert (done.returncode, done.stdout.splitlines()) == (0, ["tool_absent True"] * 2 + ["1"]), done.stderr


def test_without_full_disk_access_the_apps_folder_is_never_touched(store, tmp_path, monkeypatch):
    (tmp_path / "Applications/WhatsApp.app").mkdir(parents=True)
    monkeypatch.setattr(sys, "platform", "darwin")
    touched = []

    def spying(real):
        return lambda path, *args, **options: touched.append(str(path)) or real(path, *args, **options)

    with monkeypatch.context() as refusing:
        refusing.setattr(local, "openable", lambda path: touched.append(str(path)) or local.REFUSED)
        for name in ("open", "stat", "lstat", "access"):
            refusing.setattr(os, name, spying(getattr(os, name)))
        found, refused = WhatsAppSource.discover(), open_source(store).condition()
        with pytest.raises(SourceError, match="Full Disk Access") as raised:
            open_source(store).account()
    assert touched and [path for path in touched if "Group Containers" in path] == []
    assert (found, raised.value.outcome) == ([{"path": str(store.path)}], Outcome.TOOL_ABSENT)
    assert open_source(store).condition() != refused and open_source(store).account() == SAM


def test_the_usual_database_is_discovered(store):
    assert WhatsAppSource.discover() == [{"path": str(store.path)}]
    store.database.unlink()
    assert WhatsAppSource.discover() == []


def test_an_edit_in_time_is_read_however_many_rows_came_since(store, monkeypatch):
    monkeypatch.setattr("adapters.sources.whatsapp.stores.WATCHED_KEYS", 2)
    for text in ("by Friday", *"abcdef"):
        store.write(text)
    reader = Reader(store)
    reader.read()
    store.run("update zwamessage set ztext = 'by Monday' where ztext = 'by Friday'")
    assert (reader.texts(), reader.texts()) == (["by Monday"], [])
