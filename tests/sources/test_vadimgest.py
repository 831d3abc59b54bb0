import json
from datetime import timedelta

import pytest

from adapters.sources.contract import BATCH_SIZE, Checkpoint
from adapters.sources.mail.parse import parse_mail
from adapters.sources.vadimgest import VadimgestSource
from tests.sources.export_stores import TelegramExportStore, VadimgestStore
from tests.sources.stores import ANA, ANA_NUMBER, MORNING, OWNER, SAM, SAM_NUMBER, Reader, WhatsAppStore

AT = MORNING.isoformat()


@pytest.fixture
def lake(tmp_path, monkeypatch):
    monkeypatch.setenv("WACLI_STORE_DIR", str(tmp_path / "wacli"))
    return VadimgestStore(tmp_path)


def telegram(lake, text="Hi", **fields):
    usual = {"chat": "Ana Silva", "sender": "Ana Silva", "timestamp": AT, "text": text}
    lake.write("telegram", "message", **usual | fields)


def turns(*senders):
    return [{"ts": AT, "sender": sender, "text": "Hi"} for sender in senders]


def test_a_line_waits_for_its_newline_and_a_later_file_is_read(lake):
    reader = Reader(lake)
    lake.add("One", at=MORNING)
    whole = lake.file.read_text()
    lake.file.write_text(whole[:-1])
    assert (reader.texts(), reader.set_aside) == ([], [])
    lake.file.write_text(whole)
    telegram(lake, "Two")
    assert reader.texts() == ["Two", "One"]


def test_one_file_can_be_the_source(lake):
    lake.add("One", at=MORNING)
    telegram(lake, "Two")
    lake.settings["path"] = str(lake.file)
    assert Reader(lake).texts() == ["One"]


def test_a_long_conversation_spans_batches_and_a_broken_turn_costs_no_other(lake):
    lake.write("signal", "conversation", chat="Ana", messages=[{"ts": "soon"}, *turns(*["Ana"] * (2 * BATCH_SIZE))])
    reader = Reader(lake)
    messages = reader.read()
    assert len(messages) == len({one.key for one in messages}) == len({one.id for one in messages}) == 2 * BATCH_SIZE
    assert (len(reader.batches), [item.place for item in reader.set_aside]) == (3, ["signal.jsonl, line 1"])
    assert reader.read() == []


def test_stale_pages_are_stepped_over_in_one_poll(lake):
    for _ in range(2 * BATCH_SIZE):
        lake.add("Old", at=MORNING - timedelta(days=30))
    lake.add("New", at=MORNING)
    reader = Reader(lake)
    assert (reader.texts(), len(reader.batches)) == (["New"], 1)


@pytest.mark.parametrize(
    ("source", "meta", "senders", "expected"),
    [
        ("whatsapp", {"chat_jid": ANA}, (ANA, SAM, "123456789@lid"), [(False, True), (True, True), (False, False)]),
        ("whatsapp", {"chat_jid": "1@g.us"}, (ANA, "32470000007:3@s.whatsapp.net"), [(False, False), (True, False)]),
        ("imessage", {"is_group": False}, (f"+{ANA_NUMBER}", "Me"), [(False, True), (True, True)]),
        ("signal", {}, ("Ana", "Me"), [(False, True), (True, True)]),
        ("signal", {}, ("Ben", "Sam Rivera"), [(False, False), (False, False)]),
    ],
)
def test_a_conversation_tells_the_owner_and_a_group(lake, source, meta, senders, expected):
    lake.settings["me"] = "+32 470 00 00 07"
    lake.write(source, "conversation", chat="Ana", messages=turns(*senders), meta=meta)
    assert [(message.from_owner, message.direct) for message in Reader(lake).read()] == expected


def whatsapp(lake, *posts):
    """Write a record that was collected an hour after MORNING. A post is minutes after MORNING, sender and text."""
    messages = [
        {"ts": (MORNING + timedelta(minutes=n)).isoformat(), "sender": by, "text": text} for n, by, text in posts
    ]
    fields = {"_ingested_at": (MORNING + timedelta(hours=1)).isoformat(), "meta": {"chat_jid": ANA, "chat_type": "dm"}}
    lake.write("whatsapp", "conversation", chat="Ana Silva", messages=messages, **fields)


def test_wacli_s_store_tells_who_wrote_the_history(lake, tmp_path):
    wacli = WhatsAppStore(tmp_path)
    wacli.write("Could you send the lease?", from_me=1)
    wacli.write("I will")
    whatsapp(lake, (0, ANA, "Could you send the lease?"), (0, ANA, "I will"))
    mine, hers = Reader(lake).read()
    assert (mine.from_owner, mine.to, hers.from_owner) == (True, (hers.sender,), False)


def test_without_that_store_history_is_given_to_nobody(lake):
    whatsapp(lake, (0, ANA, "Whose?"), (1, SAM, "Mine"), (2, ANA, "Hers"))
    whatsapp(lake, (90, ANA, "Live"))
    reader = Reader(lake)
    assert reader.texts() == ["Mine", "Hers", "Live"] and "who wrote it" in reader.set_aside[0].cause


def test_telegram_records(lake):
    telegram(lake, "Look\n\n[Image: /a.jpg]\n\n[Image OCR]\nPay now")
    telegram(lake, sender="Papa", meta={"chat_type": "private", "chat_id": 2, "sender_id": 1})
    telegram(lake, chat="Choir")
    telegram(lake, meta={"chat_type": "channel"})
    telegram(lake, "Code 12345", meta={"chat_id": 777000})
    assert [(one.text, one.from_owner, one.direct, one.bulk) for one in Reader(lake).read()] == [
        ("Look", False, True, False),
        ("Hi", True, True, False),
        ("Hi", False, False, False),
        ("Hi", False, False, True),
    ]


def test_a_telegram_message_has_the_key_that_an_export_gives_it(lake, tmp_path):
    (export := TelegramExportStore(tmp_path)).add("Hi", at=MORNING)
    telegram(lake, id=f"{export.ana_id}_0")
    stored_by_the_first_release = "613594cedc14af8c"
    assert Reader(lake).read()[0].key == Reader(export).read()[0].key == stored_by_the_first_release


def test_mail_is_read_by_the_rules_of_mail(lake):
    def mail(sender, **fields):
        usual = {"to": "sam@work.example", "account": "sam@work.example", "subject": "Lease", "thread_id": "t"}
        usual |= {"from": sender, "date": "Mon, 2 Mar 2026 08:00:00 +0100", "body": "Sign it\n\n> Old words"}
        lake.write("gmail", "email", **usual | fields)

    mail("Ana <ana@silva.example>", rfc822_message_id="<1@x>")
    mail("sam@work.example", direction="sent", to="ana@silva.example", date=MORNING.timestamp())
    mail("sam@work.example", direction="received")
    mail("shop@x.example", headers={"list-id": ["<shop>"]}, body="<div>Buy</div>")
    mail("sam@work.example", direction="sent", labels=["DRAFT"])
    lake.write("gmail", "email_status_update", original_id="r2", awaiting_reply=False)
    messages = Reader(lake).read()
    assert [(one.text, one.from_owner, one.claims_owner, one.bulk) for one in messages] == [
        ("Sign it", False, False, False),
        ("Sign it", True, False, False),
        ("Sign it", False, True, False),
        ("Buy", False, False, True),
    ]
    assert {(one.at, one.thread, one.direct) for one in messages} == {(MORNING, messages[0].thread, True)}
    raw = b"From: ana@silva.example\nSubject: Lease\nMessage-ID: <1@x>\nDate: 2 Mar 2026 07:00 +0000\n\nSign it"
    assert messages[0].key == parse_mail(raw, owner=OWNER, arrived=MORNING).message.key


def test_slack_records(lake):
    def slack(text, user="U2", **fields):
        usual = {"channel_id": "C1", "channel_type": "channel", "ts": f"{MORNING.timestamp() + lake.count:f}"}
        lake.write("slack", "slack_message", text=text, user_id=user, sender="Someone", **usual | fields)

    lake.settings["me"] = "U1"
    slack("&gt; Quoted\n<@U1> see <https://x.example|this> &amp; ask <@U3>")
    slack("Done", "U1", channel_type="im")
    slack("Built", "B1")
    slack("joined", subtype="channel_join")
    assert [(one.text, one.from_owner, one.direct, one.bulk) for one in Reader(lake).read()] == [
        ("@Sam Rivera see this & ask @someone", False, True, False),
        ("Done", True, True, False),
        ("Built", False, False, True),
    ]


def test_events_and_notifications_are_counted_and_other_records_are_passed_over(lake):
    lake.write("calendar", "calendar_event", title="Review", start=AT, _ingested_at=AT)
    lake.write("github_notifications", "notification", subject="Fix it", repo="a/b", updated_at=AT)
    lake.write("obsidian", "document", content="I will call Ana")
    reader = Reader(lake)
    assert [(message.text, message.bulk) for message in reader.read()] == [("Review", True), ("Fix it", True)]
    assert reader.set_aside == []


@pytest.mark.parametrize(
    ("uri", "kept"),
    [
        ("vadimgest://telegram/555_7", True),
        (f"vadimgest://imessage/imsg_%2B{SAM_NUMBER}_1", False),
        ("vadimgest://imessage/imsg_ana%40silva.example_1", False),
        ("[[a link]]", False),
        ("vadimgest://telegram/6204817395_418276", True),
        ("vadimgest://telegram/-1001234567890_55", True),
        ("tg://6204817395/418276", True),
        ("vadimgest://slack/C01AB_1772437020.000100", True),
        ("vadimgest://github_notifications/14567890123", True),
        ("vadimgest://signal/0f8fad5b-d9cb-469f-a165-70867728950e_2026-02-11T10:00:00+01:00", True),
        ("vadimgest://telegram/+32470123456_7", False),
        ("vadimgest://whatsapp/32470123456_7", False),
        ("vadimgest://whatsapp/wa32470123456_7", False),
        ("vadimgest://signal/0470-12-34-56_7", False),
        ("sms://0470/123456", False),
        ("vadimgest://imessage/imsg_%2B32%20470%2012%2034%2056_1", False),
        ("vadimgest://imessage/imsg_%28555%29%20010-1234_1", False),
        ("vadimgest://unheard-of/32470123456_7", False),
    ],
)
def test_a_record_keeps_its_reference_unless_that_reveals_someone(lake, uri, kept):
    telegram(lake, source_uri=uri)
    reader = Reader(lake)
    [message] = reader.read()
    assert message.uri == (uri if kept else "")
    assert reader.source.fetch(message.uri or message.id, Checkpoint()) == message


def test_the_data_folder_is_discovered(lake, tmp_path, monkeypatch):
    for name in ("VADIMGEST_DATA_DIR", "VADIMGEST_CONFIG", "XDG_CONFIG_HOME", "XDG_DATA_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    assert VadimgestSource.discover() == []
    (tmp_path / ".vadimgest").mkdir()
    (tmp_path / ".vadimgest/config.yaml").write_text(json.dumps({"data_dir": "~/lake"}))
    assert VadimgestSource.discover() == [{"path": str(lake.path)}]


def test_a_chat_with_the_id_in_me_holds_notes_to_self(lake):
    lake.settings["me"] = "7"
    for chat_id in ("7", "8"):
        meta = {"chat_id": chat_id, "sender_id": chat_id}
        telegram(lake, f"Buy {chat_id} eggs", chat="Sam Rivera", sender="Sam Rivera", meta=meta)
    assert [(message.from_owner, message.to_self) for message in Reader(lake).read()] == [(True, True), (False, False)]
