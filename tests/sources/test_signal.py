import pytest

from tests.sources.export_stores import ANA_UUID, BEN_UUID, SAM_UUID, SignalStore
from tests.sources.stores import SAM_NUMBER, Reader, open_source

CHOIR = {"groupId": "Y2hvaXI=", "groupName": "Choir"}


@pytest.fixture
def log(tmp_path):
    return SignalStore(tmp_path)


def edit(target, text):
    return {"targetSentTimestamp": target, "dataMessage": {"message": text}}


def test_json_rpc_lines_read_like_plain_ones(log):
    one, two, three = (log.record(dataMessage={"message": text}) for text in "abc")
    log.append({"jsonrpc": "2.0", "method": "receive", "params": one})
    log.append({"jsonrpc": "2.0", "method": "receive", "params": {"subscription": 0, "result": two}})
    log.append({"jsonrpc": "2.0", "id": 1, "result": [three]})
    log.append({"jsonrpc": "2.0", "id": 2, "result": {"timestamp": 5}})
    reader = Reader(log)
    assert (reader.texts(), reader.set_aside) == (["a", "b", "c"], [])
    assert reader.source.account() == f"+{SAM_NUMBER}"


def test_receipts_and_reactions_are_no_messages_and_a_failure_is_counted(log):
    log.write(receiptMessage={"isRead": True})
    log.write(typingMessage={"action": "STARTED"})
    log.write("sam", syncMessage={"readMessages": []})
    log.write(dataMessage={"message": None, "reaction": {"emoji": "👍"}})
    log.append(log.record() | {"exception": {"message": f"Untrusted +{SAM_NUMBER}"}})
    reader = Reader(log)
    assert reader.read() == []
    assert [(item.place, item.cause) for item in reader.set_aside] == [("line 5", "signal-cli could not decrypt it")]


def test_a_group_is_direct_by_mention_or_quote(log):
    log.write("sam", syncMessage={"sentMessage": {"message": "Hi", "groupInfo": CHOIR, "destination": None}})
    mentions = [{"uuid": SAM_UUID, "start": 3, "length": 1}, {"uuid": BEN_UUID, "start": 9, "length": 1}]
    log.write(dataMessage={"message": "👋 \ufffc ask \ufffc", "groupInfo": CHOIR, "mentions": mentions})
    log.write(
        "ben", dataMessage={"message": "Why?", "groupInfo": CHOIR, "quote": {"authorUuid": SAM_UUID, "text": "Hi"}}
    )
    log.write("ben", dataMessage={"message": "And you?", "groupInfo": CHOIR, "quote": {"authorUuid": ANA_UUID}})
    messages = Reader(log).read()
    assert [(message.text, message.direct) for message in messages] == [
        ("Hi", False),
        ("👋 @Sam Rivera ask @Ben Okafor", True),
        ("Why?", True),
        ("And you?", False),
    ]
    assert {(message.chat, message.thread, message.to) for message in messages} == {("Choir", messages[0].thread, ())}


def test_only_the_last_edit_is_read_and_it_keeps_the_reference(log):
    reader = Reader(log)
    sent_at = log.write(dataMessage={"message": "Monday"})
    [first] = reader.read()
    log.write(editMessage=edit(log.write(editMessage=edit(sent_at, "Tuesday")), "Friday"))
    [last] = reader.read()
    assert (last.text, last.id) == ("Friday", first.id) and last.key != first.key
    assert reader.source.fetch(first.id, reader.checkpoint) == last


def test_the_owners_edit_is_theirs(log):
    sent_at = log.write("sam", syncMessage={"sentMessage": {"message": "No", "destinationUuid": ANA_UUID}})
    log.write("sam", syncMessage={"sentMessage": {"editMessage": edit(sent_at, "Yes"), "destinationUuid": ANA_UUID}})
    [message] = Reader(log).read()
    assert (message.text, message.from_owner, message.to[0].handle) == ("Yes", True, ANA_UUID)


def test_only_its_author_deletes_a_message(log):
    gone, kept = (log.write(dataMessage={"message": text}) for text in ("Gone", "Kept"))
    log.write(editMessage=edit(gone, "Gone too"))
    log.write(dataMessage={"remoteDelete": {"timestamp": gone}})
    log.write("ben", dataMessage={"remoteDelete": {"timestamp": kept}})
    assert Reader(log).texts() == ["Kept"]


@pytest.mark.parametrize(
    ("settings", "texts"),
    [({}, ["", "", "week"]), ({"disappearing": "all"}, ["", "hour", "week"]), ({"disappearing": "none"}, [""] * 3)],
)
def test_what_is_meant_to_vanish_is_not_read(log, settings, texts):
    log.write(dataMessage={"message": "once", "viewOnce": True})
    log.write(dataMessage={"message": "hour", "expiresInSeconds": 3600})
    log.write(dataMessage={"message": "week", "expiresInSeconds": 604800})
    log.settings |= settings
    assert Reader(log).texts() == texts


def test_the_account_is_that_of_the_newest_line(log):
    assert open_source(log).account() is None
    log.write(dataMessage={"message": "Mine"})
    log.append(log.record(dataMessage={"message": "Theirs"}) | {"account": "+32470000009"})
    reader = Reader(log)
    assert (reader.texts(), reader.source.account()) == (["Theirs"], "+32470000009")
    assert "another account" in reader.set_aside[0].cause


def test_only_what_the_owner_sends_to_their_own_account_is_a_note_to_self(log):
    for to in ({"destinationUuid": SAM_UUID}, {"destinationUuid": ANA_UUID}, {"groupInfo": CHOIR}):
        log.write("sam", syncMessage={"sentMessage": {"message": "Buy milk", **to}})
    assert [message.to_self for message in Reader(log).read()] == [True, False, False]
