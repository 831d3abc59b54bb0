import errno
import json
import os
import plistlib
import sys
from datetime import timedelta
from pathlib import Path

import pytest

from adapters.sources.contract import Outcome, SourceError
from adapters.sources.imessage import IMessageSource
from adapters.sources.items import MAX_TEXT_CHARS, Person
from tests.sources.apple_stores import ANA_PHONE, SAM_PHONE, IMessageStore, attributed, nanoseconds, seconds
from tests.sources.stores import MONDAY, MORNING, Reader, open_source

NOON = MONDAY + timedelta(hours=12)
LATER = MORNING + timedelta(minutes=5)
BO = "+32475550000"


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    return IMessageStore(tmp_path)


@pytest.fixture
def reader(store):
    return Reader(store)


def read_one(store, words="Hello", **columns):
    store.write(words, **columns)
    return Reader(store).read()[-1]


def last_context(reader):
    message = reader.read()[-1]
    return [earlier.text for earlier in reader.source.context(message, reader.checkpoint)]


def tap(store, guid, kind=2001, **columns):
    usual = {"at": LATER, "is_from_me": 1, "associated_message_type": kind, "associated_message_guid": f"p:0/{guid}"}
    store.write("Liked “Can you sign it?”", **usual | columns)


def test_real_attributed_bodies_give_their_text(store, reader, public_data):
    folder = public_data / "samples/apple-typedstream"
    expected = json.loads((folder / "expected.json").read_text()) | {"ExtraData": "This is parsing"}
    for name in expected:
        store.write(guid=name, attributedBody=(folder / "crabstep" / name).read_bytes())
    found = dict(zip(expected, reader.texts(), strict=True))
    assert (len(found), reader.set_aside) == (40, [])
    assert found["MultiPart"].split() == ["test", "1", "test", "2", "test", "3"]
    assert len(found["LongMessage"]) == len(expected["LongMessage"].strip())
    for name, text in found.items():
        assert text.split() == expected[name].replace("\ufffc", " ").split()


def test_a_real_mention_is_direct_only_for_whom_it_names(store, reader, public_data):
    blob = (public_data / "samples/apple-typedstream/crabstep/Mention").read_bytes()
    store.write(attributedBody=blob, group="Family")
    assert not reader.read()[0].direct
    store.write(attributedBody=blob, group="Family", destination_caller_id="tel:+15558675309")
    assert reader.read()[0].direct


def test_real_edit_histories_give_the_last_version(store, reader, public_data):
    folder = public_data / "samples/apple-edited-plist/imessage-exporter"
    for name in ("Edited", "Deleted", "EditedToLink", "EditedToLinkAndBack"):
        store.write(None, date_edited=nanoseconds(LATER), message_summary_info=(folder / f"{name}.plist").read_bytes())
    edited, link, back = reader.texts()
    assert (edited, back, reader.set_aside) == ("Edited message", "And edit it back to a normal message...", [])
    assert link.startswith("https://") and link.endswith("/issues/10")


@pytest.mark.parametrize("text", ["ö" * 63, "x" * 127, "x" * 128, "ц\n" * 200 + "!", "x" * 40_000], ids=len)
def test_a_body_of_any_length_is_read(store, text):
    assert read_one(store, text).text == text[:MAX_TEXT_CHARS]


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({"attributedBody": None, "text": "Plain"}, "Plain"),
        ({"attributedBody": b"junk", "text": "Plain"}, "Plain"),
        ({"attributedBody": attributed("\ufffcSign this"), "cache_has_attachments": 1}, "Sign this"),
        ({"attributedBody": attributed("Liked “Can you send the lease?”"), "service": "SMS"}, ""),
        ({"date_edited": 1, "message_summary_info": b"bplist00junk"}, "Hello"),
    ],
)
def test_the_text_is_the_senders_own(store, columns, words):
    message = read_one(store, **columns)
    assert (message.text, message.has_attachment) == (words, "cache_has_attachments" in columns)


def test_a_group_message_is_direct_only_when_it_addresses_the_owner(store, reader):
    mine = store.write("Who drives?", group="Crew", is_from_me=1)
    theirs = store.write(attributedBody=attributed("Bo can", BO), group="Crew")
    store.write("True", group="Crew", handle=BO, thread_originator_guid=theirs)
    store.write(attributedBody=attributed("Bo or Sam?", BO, SAM_PHONE), group="Crew")
    store.write(attributedBody=attributed("Sam?", "Sam@Rivera.example"), group="Crew")
    store.write("You?", group="Crew", thread_originator_guid=mine)
    messages = reader.read()
    assert [message.direct for message in messages] == [False, False, False, True, True, True]
    assert [message.sender for message in messages[1:3]] == [Person("Ana Silva", ANA_PHONE), Person("", BO)]
    assert {(message.chat, message.to, message.thread) for message in messages} == {("Crew", (), messages[0].thread)}


def test_one_person_is_one_thread_over_every_service(store, reader):
    store.write("by SMS", service="SMS")
    store.write("in no chat", joined=False, at=MORNING + timedelta(minutes=1))
    store.write("in a group", group="Crew")
    store.write("by iMessage", at=LATER)
    assert last_context(reader) == ["by SMS", "in no chat"]
    assert len({message.thread for message in Reader(store).read() if not message.chat.startswith("Crew")}) == 1


@pytest.mark.parametrize("kind", [2000, 2001])
def test_the_owners_like_answers_its_target_alone(store, reader, kind):
    store.write("Could you pay the rent?")
    ask = store.write("Can you sign it?")
    store.write("And book a table?")
    reader.read()
    tap(store, ask, kind)
    [yes] = reader.read()
    assert (yes.text, yes.from_owner, yes.to) == ("👍", True, (Person("Ana Silva", ANA_PHONE),))
    assert [earlier.text for earlier in reader.source.context(yes, reader.checkpoint)] == ["Can you sign it?"]
    assert reader.source.fetch(yes.id, reader.checkpoint) == yes


def test_no_other_tapback_is_a_message(store, reader):
    ask, regretted, mine = store.write("Can you sign it?"), store.write("And pay?"), store.write("Hi", is_from_me=1)
    to_all = store.write("Who can drive?", group="Crew")
    reader.read()
    for kind in (1000, 2002, 2003, 2006, 3001):
        tap(store, ask, kind)
    tap(store, mine, is_from_me=0)
    tap(store, mine)
    tap(store, to_all, group="Crew")
    tap(store, "gone")
    tap(store, regretted)
    tap(store, regretted, 3001)
    assert (reader.read(), reader.set_aside) == ([], [])


def test_each_edit_is_new_evidence_under_the_same_id(store, reader):
    store.write("by Friday")
    seen = reader.read()
    for n, text in enumerate(("by Monday", "by Tuesday"), 1):
        store.run("update message set attributedBody = ?, date_edited = ?", attributed(text), n)
        seen += reader.read() + reader.read()
    assert [message.text for message in seen] == ["by Friday", "by Monday", "by Tuesday"]
    assert (len({message.id for message in seen}), len({message.key for message in seen})) == (1, 3)


def test_what_is_unsent_deleted_or_a_notice_is_not_read(store, reader):
    def unsent(parts):
        history = {"rp": [0], "otr": {str(part): {} for part in range(parts)}}
        return {"date_edited": 1, "message_summary_info": plistlib.dumps(history, fmt=plistlib.FMT_BINARY)}

    deleted = store.write("deleted", joined=False)
    store.run("insert into chat_recoverable_message_join values (1, 1, 1)")
    store.write("unsent", **unsent(1))
    store.write("Ana named the conversation", item_type=2)
    store.write("the part that is left", **unsent(2))
    [message] = reader.read()
    assert (message.text, reader.source.context(message, reader.checkpoint)) == ("the part that is left", [])
    assert reader.source.fetch(deleted, reader.checkpoint) is None


def test_a_new_message_waits_for_its_chat(store, reader):
    store.write("before")
    late = store.write("late", at=NOON, joined=False)
    store.write("after", at=NOON)
    assert reader.texts() == ["before"]
    store.join(late, group="Crew")
    assert [(message.text, message.direct) for message in reader.read()] == [("late", False), ("after", True)]


def test_a_message_that_never_gets_a_chat_is_still_read(store, reader):
    store.write("to me", at=NOON, joined=False)
    store.write("to all", at=NOON, joined=False, cache_roomnames="chat8100")
    reader.read()
    messages = reader.read(open_source(store, now=NOON + timedelta(minutes=30)))
    assert [(message.text, message.direct) for message in messages] == [("to me", True), ("to all", False)]


def test_a_message_in_two_chats_is_read_once(store, reader):
    store.join(store.write("once"), service="SMS")
    store.write("next", at=LATER)
    assert (reader.texts(), last_context(Reader(store))) == (["once", "next"], ["once"])


def test_backfill_is_no_news(store, reader):
    store.write("recent")
    [first] = reader.read()
    store.write("last year", at=MORNING - timedelta(days=365))
    store.write("recent")
    assert [message.key for message in reader.read()] == [first.key]
    store.write("new", at=LATER)
    assert last_context(reader)[:2] == ["last year", "recent"]


@pytest.mark.parametrize("directions", [(1,), (0,), (1, 0), (0, 1)])
def test_a_note_to_self_is_one_message_of_the_owners(store, reader, directions):
    for n, from_me in enumerate(directions):
        store.write("Renew the passport", handle=SAM_PHONE, is_from_me=from_me, at=MORNING + timedelta(seconds=n))
    notes = [(note.from_owner, note.to_self, note.to, note.sender.name) for note in reader.read()]
    assert notes == [(True, True, (), "Sam Rivera")]


def test_an_sms_from_the_owners_number_proves_nothing(store):
    message = read_one(store, handle=SAM_PHONE, service="SMS")
    assert (message.from_owner, message.claims_owner, message.to_self) == (False, True, False)


def test_an_old_database_counts_in_seconds(store, reader):
    store.later_columns = ""
    store.create()
    store.run("drop table chat_recoverable_message_join")
    store.write("stale", date=seconds(MORNING - timedelta(days=30)))
    store.write("fresh", date=seconds(MORNING))
    store.run("update chat_message_join set message_date = 0")
    assert [(message.text, message.at) for message in Reader(store).read()] == [("fresh", MORNING)]
    assert last_context(reader) == ["stale"]


def test_an_undated_message_takes_its_arrival_or_is_set_aside(store, reader):
    store.write(date=0, date_delivered=nanoseconds(LATER))
    store.write(date=0)
    assert [message.at for message in reader.read()] == [LATER]
    assert [(item.place, item.cause) for item in reader.set_aside] == [("row 2", "it has no valid time")]


@pytest.mark.parametrize(
    ("handle", "bulk"),
    [
        *((handle, True) for handle in ("8850", "262966", "AMAZON", "urn:biz:6e67a89b", "shop_agent@rbm.goog")),
        *((handle, False) for handle in (BO, f"{BO}(smsft)", "0475550000", "bo@lind.example")),
    ],
)
def test_short_codes_and_businesses_are_bulk(store, handle, bulk):
    assert read_one(store, handle=handle).bulk is bulk


@pytest.mark.parametrize(
    ("saved", "handle", "name"),
    [
        ("+32 (0)475 55 00 00", BO, "Bo"),
        ("0032 475/55.00.00", BO, "Bo"),
        ("\u202a(415) 555-0100\u202c", "+14155550100", "Bo"),
        ("Bo@Lind.example", "bo@lind.example", "Bo"),
        ("+33 475 55 00 00", BO, ""),
        ("55 00 00", BO, ""),
    ],
)
def test_names_come_from_contacts(store, saved, handle, name):
    store.contact(saved, account="", ZNICKNAME="Bo")
    assert read_one(store, handle=handle).sender == Person(name, handle)


def test_a_broken_address_book_costs_only_its_names(store):
    (store.library / "Application Support/AddressBook/AddressBook-v22.abcddb").write_text("la" * 500)
    assert read_one(store).sender.name == "Ana Silva"
    store.settings["contacts"] = str(store.library / "nowhere")
    assert read_one(store).sender.name == ""


def test_contacts_are_opened_only_for_news(store, reader, monkeypatch):
    store.write()
    reader.read()
    monkeypatch.setattr("adapters.sources.imessage._read_contacts", pytest.fail)
    assert reader.read() == []


def test_missing_full_disk_access_names_its_fix_and_is_seen_to_be_cured(store, monkeypatch):
    def guarded(real):
        def call(path, *args, **options):
            if str(path).startswith(f"{store.path}/"):
                raise PermissionError(errno.EPERM, "Operation not permitted")
            return real(path, *args, **options)

        return call

    with monkeypatch.context() as macos:
        macos.setattr(os, "open", guarded(os.open))
        macos.setattr(Path, "open", guarded(Path.open))
        refused, found = open_source(store).condition(), IMessageSource.discover()
        with pytest.raises(SourceError) as raised:
            open_source(store).account()
    assert raised.value.outcome == Outcome.TOOL_ABSENT and found == [store.settings]
    assert "Full Disk Access" in raised.value.fix and os.path.realpath(sys.executable) in raised.value.fix
    assert open_source(store).condition() != refused


def test_the_usual_database_is_the_default_and_is_discovered(store):
    store.write()
    assert IMessageSource.discover() == [store.settings]
    for store.settings in ({}, {"path": "~/Library/Messages"}):
        assert Reader(store).texts() == ["Hello"]
    store.database.unlink()
    assert IMessageSource.discover() == []


def test_the_account_is_the_one_signed_in(store):
    store.write(account_guid="IN-THE-ROWS")
    assert open_source(store).account() == "FIRST-ACCOUNT"
    store.sign_in()
    signed_out = open_source(store).condition()
    with pytest.raises(SourceError) as raised:
        open_source(store).account()
    assert raised.value.outcome == Outcome.AUTH_FAILED
    store.sign_in("ANOTHER")
    assert open_source(store).account() == "ANOTHER" and open_source(store).condition() != signed_out
    store.preferences.unlink()
    assert open_source(store).account() == "IN-THE-ROWS"


@pytest.mark.parametrize("rows", [1, 2, 3])
def test_a_replaced_database_starts_over(store, reader, rows):
    store.fill(2, MORNING)
    reader.read()
    store.create()
    for _ in range(rows):
        store.write("new")
    assert (reader.texts(), reader.batches[0].gap) == (["new"] * rows, None)


@pytest.mark.parametrize(
    ("deleted", "gap_end"),
    [
        ("rowid <= 3", MORNING + timedelta(hours=2)),
        ("1", NOON),
        ("rowid <= 2", None),  # All of it had been read.
        ("rowid in (2, 3)", None),  # A chat was deleted, and older messages remain.
    ],
)
def test_history_pruned_past_the_checkpoint_is_a_gap_once(store, reader, deleted, gap_end):
    store.fill(2, MORNING)
    reader.read()
    for hours in (1, 2):
        store.write(at=MORNING + timedelta(hours=hours))
    store.run(f"delete from message where {deleted}")
    reader.read()
    assert reader.batches[0].gap == (gap_end and (MORNING, gap_end))
    assert (reader.read(), reader.batches[0].gap) == ([], None)


def test_another_file_is_a_failure_and_not_a_quiet_day(store, reader):
    store.run("drop table message")
    with pytest.raises(SourceError, match="not a readable Messages database"):
        reader.read()


@pytest.mark.parametrize(
    ("state", "change", "read"),
    [
        (1, "schedule_state = 2", ["I will"]),
        (1, "schedule_type = 0, schedule_state = 0, is_sent = 1", ["I will"]),
        (2, "is_sent = 1", ["I will"]),
        (1, "schedule_state = 3", []),
        (1, "schedule_state = 1", []),
    ],
)
def test_send_later_is_read_once_it_is_sent_however_many_rows_came_since(store, monkeypatch, state, change, read):
    monkeypatch.setattr("adapters.sources.imessage.chat_db.EDIT_WINDOW", 1)
    store.write("I will", is_from_me=1, at=MORNING + timedelta(days=2), schedule_type=2, schedule_state=state)
    reader = Reader(store)
    for text in ("One", "Two", "Three"):
        store.write(text)
        assert reader.texts() == [text]
    store.run(f"update message set {change} where rowid = 1")
    later = [reader.texts(open_source(store, now=MORNING + timedelta(days=3))) for _ in range(3)]
    assert later == [read, [], []]


def test_an_edit_in_time_is_read_however_many_rows_came_since(store, monkeypatch):
    monkeypatch.setattr("adapters.sources.imessage.chat_db.EDIT_WINDOW", 2)
    for text in ("by Friday", *"abcdef"):
        store.write(text)
    reader = Reader(store)
    reader.read()
    store.run("update message set attributedBody = ?, date_edited = 1 where rowid = 1", attributed("by Monday"))
    assert (reader.texts(), reader.texts()) == (["by Monday"], [])
