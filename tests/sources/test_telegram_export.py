import json
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from adapters.sources.contract import SourceError
from tests.sources.export_stores import telegram_row as row
from tests.sources.stores import MORNING, Reader, open_source

SAM = ("Sam Rivera", 1)


def chat(*rows, kind="personal_chat", **fields):
    return {"name": "Ana Silva", "type": kind, "id": 2, "messages": rows} | fields


def full(*chats):
    return {"personal_information": {"user_id": 1, "username": "@samr"}, "chats": {"list": chats}}


def reader_of(path, **settings):
    return Reader(SimpleNamespace(kind="telegram-export", settings={"path": str(path), **settings}))


@pytest.fixture
def export(tmp_path):
    def export(data, **settings):
        (tmp_path / "result.json").write_text(json.dumps(data))
        return reader_of(tmp_path, **settings)

    return export


def test_forwards_and_quotes_are_not_the_senders_words(export):
    quoted = [{"type": "blockquote", "text": "Pay me"}, "Why ", {"type": "bold", "text": "now"}, "?"]
    rows = row(1, "Pay me", forwarded_from=None), row(2, quoted), row(3, []), {"id": 4, "type": "service"}
    assert export(chat(*rows)).texts() == ["", "Why now?", ""]


def test_channels_and_bots_are_bulk_and_codes_are_never_read(export):
    chats = [chat(row(n), kind=kind, id=n) for n, kind in enumerate(("public_channel", "bot_chat"), 5)]
    chats += chat(row(1, via_bot="@gif")), chat(row(2), kind="verification_codes")
    chats.append(chat(row(3, "Code 12345", sender=("Telegram", 777000)), id=777000))
    assert [message.bulk for message in export(full(*chats)).read()] == [True] * 3


def test_a_group_is_direct_by_mention_or_reply(export):
    reader = export(
        full(
            chat(
                row(1, sender=("Papa", 1)),
                row(2, reply_to_message_id=1),
                row(3, reply_to_message_id=1, reply_to_peer_id="channel9"),
                row(4, [{"type": "mention", "text": "@SamR"}, " go"]),
                row(5, [{"type": "mention_name", "text": "Papa", "user_id": 1}]),
                row(6, sender=("Sam Rivera", 9)),
                kind="private_supergroup",
            )
        )
    )
    messages = reader.read()
    assert [message.direct for message in messages] == [False, True, False, True, True, False]
    assert [message.from_owner for message in messages] == [True] + [False] * 5
    assert (messages[3].text, messages[5].claims_owner) == ("@Sam Rivera go", True)
    assert reader.source.account() == "telegram:1"


@pytest.mark.parametrize(
    ("kind", "mine", "settings"),
    [
        ("personal_chat", ("Papa", 1), {}),
        ("private_group", SAM, {}),
        ("private_group", ("Papa", 1), {"me": "papa"}),
        ("private_group", ("Papa", 1), {"me": "user1"}),
    ],
)
def test_the_owner_is_found_in_the_export_of_one_chat(export, kind, mine, settings):
    reader = export(chat(row(1), row(2, sender=mine), kind=kind), **settings)
    assert [message.from_owner for message in reader.read()] == [False, True]
    assert (reader.set_aside, reader.source.account()) == ([], None)


def test_a_name_that_two_senders_have_is_not_the_owners(export):
    reader = export(chat(row(1, sender=SAM), row(2, sender=("Sam Rivera", 9)), kind="private_group"))
    assert [message.from_owner for message in reader.read()] == [False, False]
    assert "me=" in reader.set_aside[0].cause


def test_an_old_export_has_local_times_and_bare_ids(export):
    old = {"id": -5, "type": "message", "date": "2026-03-02T08:00:00", "from": None, "from_id": 1, "text": "Hi"}
    [message] = export(full() | {"left_chats": {"list": [chat(old)]}}).read()
    assert (message.at, message.from_owner) == (MORNING, True)


def test_a_newer_export_brings_only_edits_and_news_and_stale_messages_are_only_context(export):
    stale = row(1, "Old", at=MORNING - timedelta(days=40))
    reader = export(chat(stale, row(2, "One"), row(3, "Two")))
    first, _ = reader.read()
    assert [message.text for message in reader.source.context(first, reader.checkpoint)] == ["Old"]
    export(chat(stale, row(2, "One"), row(3, "Two, edited"), row(4, "Three")))
    assert reader.texts() == ["Two, edited", "Three"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [('{"messages": [', "line 1"), ("[]", "no Telegram"), ("[" * 10**5, "JSON")],
    ids=["cut", "list", "deep"],
)
def test_what_is_no_export_is_refused_with_the_cause(tmp_path, text, cause):
    (tmp_path / "result.json").write_text(text)
    with pytest.raises(SourceError, match=cause):
        reader_of(tmp_path / "result.json").read()


def test_an_export_in_html_is_named(tmp_path):
    (tmp_path / "messages.html").write_text("<html>")
    reader = reader_of(tmp_path)
    assert reader.read() == [] and "Machine-readable JSON" in reader.set_aside[0].cause


def test_the_public_samples(public_data):
    files = sorted((public_data / "samples/telegram-export").glob("*/*/result.json"))
    assert len(files) == 17
    for file in files:
        rows = [one for listed in json.loads(file.read_bytes())["chats"]["list"] for one in listed["messages"]]
        written = [one for one in rows if one["type"] == "message"]
        reader = reader_of(file.parent)
        messages = reader.read(open_source(reader.store, stale_before=datetime(1990, 1, 1, tzinfo=UTC)))
        assert (len(messages), reader.set_aside) == (len(written), []), file
        own = sum(one["from_id"] in (11111111, "user11111111") for one in written)
        assert sum(message.from_owner for message in messages) == own, file


def test_saved_messages_are_notes_to_self(export):
    saved = chat(row(1, "Buy milk", sender=SAM), kind="saved_messages", id=1)
    messages = export(full(saved, chat(row(2, "Buy tea", sender=SAM)))).read()
    assert {message.text: message.to_self for message in messages} == {"Buy milk": True, "Buy tea": False}
