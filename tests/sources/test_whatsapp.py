import os
import select
import sqlite3
from contextlib import closing

import pytest

from adapters.sources.contract import BATCH_SIZE, Outcome, SourceError
from adapters.sources.items import Person
from adapters.sources.whatsapp import WhatsAppSource
from tests.sources.stores import ANA, ANA_NUMBER, MORNING, SAM, SAM_NUMBER, Reader, WhatsAppStore, open_source

GROUP = {"chat_jid": "120363000000000001@g.us", "chat_name": "Offsite crew"}


@pytest.fixture
def store(tmp_path, monkeypatch):
    # No test may find a real wacli or a real store.
    monkeypatch.setattr("adapters.process.USUAL_FOLDERS", ("~/go/bin",))
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("WACLI_STORE_DIR", "XDG_STATE_HOME"):
        monkeypatch.delenv(name, raising=False)
    return WhatsAppStore(tmp_path)


def read_one(store, text="Hello", **columns):
    store.write(text, **columns)
    return Reader(store).read()[-1]


def failure(store, **visit):
    with pytest.raises(SourceError) as raised:
        open_source(store, **visit).account()
    assert SAM_NUMBER not in raised.value.cause + raised.value.fix
    return raised.value.outcome


def fill(store, rows):
    store.run(
        "with recursive n(i) as (select 1 union all select i + 1 from n where i < ?)"
        " insert into messages (chat_jid, msg_id, ts, from_me, text) select ?, 'F' || i, ?, 0, 'la' from n",
        *(rows, ANA, int(MORNING.timestamp())),
    )


def test_the_account_is_asked_read_only_of_this_store(store, tmp_path):
    log = tmp_path / "log"
    linked = {"authenticated": True, "linked_jid": f"{SAM_NUMBER}:7@s.whatsapp.net"}
    store.answer(linked, before=f'echo "$WACLI_READONLY $* $(cat)" > {log}')
    assert open_source(store).account() == SAM
    assert log.read_text().strip() == f"1 auth status --json --store {store.path}"


def test_a_lost_link_is_confirmed_once(store, tmp_path):
    log = tmp_path / "log"
    store.answer({"authenticated": False}, before=f"echo asked >> {log}")
    assert failure(store) == Outcome.AUTH_FAILED
    assert log.read_text().split() == ["asked", "asked"]


def test_what_is_missing_is_no_failed_login(store):
    store.answer({"authenticated": False})
    store.database.unlink()
    assert failure(store) == Outcome.TOOL_ABSENT
    store.create()
    store.program.unlink()
    assert failure(store) == Outcome.TOOL_ABSENT


@pytest.mark.parametrize("body", [f"echo panic {SAM}; exit 2", f"""echo '{{"success": false, "error": "{SAM}"}}'"""])
def test_a_failing_program_is_no_failed_login(store, body):
    store.script(body)
    assert failure(store) == Outcome.PROVIDER_FAILED


def test_a_hung_program_is_ended_with_its_children(store, tmp_path):
    os.mkfifo(tmp_path / "held")
    held = os.open(tmp_path / "held", os.O_RDONLY | os.O_NONBLOCK)
    store.script(f"sleep 60 > {tmp_path}/held & wait")
    assert failure(store, timeout=0.3) == Outcome.PROVIDER_FAILED
    # The pipe reads as ended only once the grandchild that held it is gone.
    select.select([held], [], [], 5)
    assert os.read(held, 1) == b""
    os.close(held)


def test_store_and_program_are_found_with_a_bare_path(store, tmp_path, monkeypatch):
    store.write()
    (tmp_path / "go/bin").mkdir(parents=True)
    store.program.rename(tmp_path / "go/bin/wacli")
    store.path.rename(tmp_path / ".wacli")
    monkeypatch.setenv("PATH", str(tmp_path / "nowhere"))
    for store.settings in ({}, {"path": "~/.wacli/wacli.db"}):
        assert (open_source(store).account(), Reader(store).texts()) == (SAM, ["Hello"])


def test_the_condition_follows_the_program_and_the_link(store):
    session, revoked = store.path / "session.db", store.path / "SESSION_REVOKED"
    for change in (session.touch, revoked.touch, revoked.unlink, store.program.unlink, lambda: store.script("true")):
        before = open_source(store).condition()
        change()
        assert open_source(store).condition() != before
    before = open_source(store).condition()
    session.write_text("new keys")
    assert open_source(store).condition() == before


def test_rows_still_in_the_wal_are_read(store):
    with closing(store.connect()) as sync:
        row = (ANA, MORNING.timestamp())
        sync.execute("insert into messages (chat_jid, msg_id, ts, from_me, text) values (?, 'A', ?, 0, 'Hi')", row)
        assert Reader(store).texts() == ["Hi"]


def test_the_oldest_schema_is_read(store):
    store.later_columns = ""
    store.create()
    store.run("drop table contacts")
    assert read_one(store).sender == Person("Ana Silva", f"+{ANA_NUMBER}")


@pytest.mark.parametrize("spoil", [lambda s: s.database.write_text("la" * 500), lambda s: s.run("drop table messages")])
def test_another_file_is_a_failure_and_not_a_quiet_day(store, spoil):
    spoil(store)
    with pytest.raises(SourceError, match="not a readable wacli store"):
        Reader(store).read()


@pytest.mark.parametrize("mark", [{"reaction_to_id": "A"}, {"deleted_at": 9}, {"revoked": 1}, {"deleted_for_me": 1}])
def test_reactions_and_deleted_messages_are_not_read(store, mark):
    store.write("gone", **mark)
    store.write("kept", reaction_to_id="")
    reader = Reader(store)
    [message] = reader.read()
    assert (message.text, reader.source.context(message, reader.checkpoint)) == ("kept", [])


@pytest.mark.parametrize(
    ("text", "columns", "words"),
    [
        ("Please pay", {"is_forwarded": 1}, ""),
        (None, {"media_type": "image", "media_caption": "Sign this"}, "Sign this"),
        ("[Audio]", {"media_type": "audio"}, ""),
        ("Yes", {"display_text": "> Can you pay?\nYes"}, "Yes"),
        (b"caf\xe9", {}, "caf\ufffd"),
    ],
)
def test_the_text_is_the_senders_own(store, text, columns, words):
    message = read_one(store, text, **columns)
    assert (message.text, message.has_attachment) == (words, "media_type" in columns)


def test_a_message_that_moves_to_a_known_number_is_the_same_evidence(store):
    store.write("earlier")
    store.write(msg_id="A", chat_jid="99887766554433@lid", sender_jid="99887766554433@lid")
    reader = Reader(store)
    first = reader.read()[-1]
    store.run("delete from messages where msg_id = 'A'")
    store.write(msg_id="A")
    assert [(message.id, message.key) for message in reader.read()] == [(first.id, first.key)]


@pytest.mark.parametrize("rows", [1, 2, 3])
def test_a_replaced_store_starts_over(store, rows):
    fill(store, 2)
    reader = Reader(store)
    reader.read()
    store.create()
    for _ in range(rows):
        store.write("new")
    assert reader.texts() == ["new"] * rows


def test_each_edit_is_new_evidence_under_the_same_id(store):
    store.write("by Friday")
    reader = Reader(store)
    seen = reader.read()
    for text in ("by Monday", "by Tuesday"):
        store.run("update messages set text = ?, edited = 1, edited_ts = 5", text)
        seen += reader.read() + reader.read()
    assert [message.text for message in seen] == ["by Friday", "by Monday", "by Tuesday"]
    assert (len({message.id for message in seen}), len({message.key for message in seen})) == (1, 3)


def test_more_edits_than_a_batch_are_all_read_once(store):
    fill(store, BATCH_SIZE + 5)
    reader = Reader(store)
    reader.read()
    store.run("update messages set text = 'changed', edited = 1")
    store.write("new", edited=1)
    assert (reader.texts(), reader.texts()) == (["changed"] * (BATCH_SIZE + 5) + ["new"], [])


def test_a_group_message_is_direct_only_when_it_addresses_the_owner(store):
    store.run("insert into contacts values ('32475550000@s.whatsapp.net', 'bo', 'Bo Lind')")
    store.pair("55544433322211")
    store.write("Who drives?", msg_id="MINE", from_me=1, sender_jid=SAM, **GROUP)
    store.write("@32475550000 or @32475550001 can", **GROUP)
    store.write(f"@{SAM_NUMBER} can you?", is_forwarded=1, **GROUP)
    store.write(f"@{SAM_NUMBER} can you?", **GROUP)
    store.write("@55544433322211 please", **GROUP)
    store.write("You?", quoted_sender_jid=SAM, **GROUP)
    store.write("Or you?", quoted_msg_id="MINE", **GROUP)
    messages = Reader(store).read()
    assert [(message.text, message.direct) for message in messages] == [
        ("Who drives?", False),
        ("@Bo Lind or @someone can", False),
        ("", False),
        ("@Sam Rivera can you?", True),
        ("@Sam Rivera please", True),
        ("You?", True),
        ("Or you?", True),
    ]
    assert {(message.chat, message.to) for message in messages} == {("Offsite crew", ())}


@pytest.mark.parametrize("chat", ["120363000000000002@newsletter", "status@broadcast", "1772434800@broadcast"])
def test_channels_and_broadcasts_are_bulk(store, chat):
    message = read_one(store, chat_jid=chat)
    assert (message.bulk, message.direct) == (True, False)


@pytest.mark.parametrize("name", [ANA, ANA_NUMBER, "+32 479 99 88 77", "+32∙∙∙∙∙∙∙77", None])
def test_a_number_is_no_name(store, name):
    message = read_one(store, chat_name=name, sender_name=name, msg_id=ANA_NUMBER)
    assert (message.sender.name, message.chat) == ("", "") and ANA_NUMBER not in message.id
    assert open_source(store).fetch(message.id, Reader(store).checkpoint) == message


def test_the_usual_store_is_discovered(store, tmp_path):
    assert WhatsAppSource.discover() == []
    store.path.rename(tmp_path / ".wacli")
    assert WhatsAppSource.discover() == [{"path": str(tmp_path / ".wacli")}]


def test_of_the_session_only_the_hidden_number_is_read(store, monkeypatch):
    store.pair("55544433322211")
    store.write("You?", quoted_sender_jid="55544433322211@lid", **GROUP)
    store.write("A note", from_me=1, chat_jid="55544433322211@lid")
    read, connect = set(), sqlite3.connect

    def note(action, table, column, *_):
        if action == sqlite3.SQLITE_READ and table.startswith("whatsmeow"):
            read.add(column)
        return sqlite3.SQLITE_OK

    def watched(*arguments, **options):
        db = connect(*arguments, **options)
        db.set_authorizer(note)
        return db

    monkeypatch.setattr(sqlite3, "connect", watched)
    assert [(message.direct, message.to) for message in Reader(store).read()] == [(True, ())] * 2 and read == {"lid"}


def test_a_locked_session_is_tried_again_and_a_damaged_one_stops_nothing(store):
    store.pair("55544433322211")
    store.write("@55544433322211 please", **GROUP)
    with closing(sqlite3.connect(store.path / "session.db")) as wacli:
        wacli.execute("begin exclusive")
        with pytest.raises(SourceError, match="locked"):
            Reader(store).read(open_source(store, timeout=0.05))
    (store.path / "session.db").write_text("la" * 500)
    assert Reader(store).texts() == ["@someone please"]


@pytest.mark.parametrize("path", [{}, {"path": "~/.wacli"}])
def test_wacli_s_default_account_is_read(store, tmp_path, path):
    store.write()
    (tmp_path / ".wacli/accounts").mkdir(parents=True)
    store.path.rename(tmp_path / ".wacli/accounts/mine")
    accounts = "accounts:\n  work:\n    store: accounts/work\n  2024:\n    store: accounts/mine\n"
    (tmp_path / ".wacli/config.yaml").write_text(f"default_account: 2024\n{accounts}")
    store.settings = {"program": str(store.program), **path}
    assert Reader(store).texts() == ["Hello"]
    assert WhatsAppSource.discover() == [{"path": str(tmp_path / ".wacli/accounts/mine")}]


def test_an_edit_in_time_is_read_however_many_rows_came_since(store, monkeypatch):
    monkeypatch.setattr("adapters.sources.whatsapp.stores.EDIT_WINDOW", 2)
    for text in ("by Friday", *"abcdef"):
        store.write(text)
    reader = Reader(store)
    reader.read()
    store.run("update messages set text = 'by Monday', edited = 1 where rowid = 1")
    assert (reader.texts(), reader.texts()) == (["by Monday"], [])


def test_the_chat_with_oneself_holds_notes_to_self(store):
    store.write("Buy milk", from_me=1, chat_jid=f"{SAM_NUMBER}@s.whatsapp.net")
    store.write("Buy tea", from_me=1)
    assert [message.to_self for message in Reader(store).read()] == [True, False]
