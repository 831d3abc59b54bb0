"""What is particular to IMAP, against a real Dovecot."""

import re
from datetime import timedelta

import pytest

from adapters.sources.contract import Checkpoint, Outcome, SourceError
from adapters.sources.imap import mailbox, session
from adapters.sources.mail.body import CALENDAR_BYTES
from adapters.sources.mail.parse import parse_mail
from tests.sources.imap_stores import imap_fixture, wire_fixture  # noqa: F401
from tests.sources.mail_stores import ANA, MONDAY, SAM, compose, mail
from tests.sources.stores import OWNER, Reader, open_source

LAST_YEAR = MONDAY - timedelta(days=400)
MINE = {"From": SAM, "To": ANA}


def minute(n):
    return MONDAY + timedelta(minutes=n)


def context_texts(reader, message):
    return [earlier.text for earlier in reader.source.context(message, reader.checkpoint)]


def test_inbox_and_sent_come_oldest_first_whatever_their_uids(imap, monkeypatch):
    monkeypatch.setattr(mailbox, "BATCH_SIZE", 2)
    for n in (6, 0, 5, 3, 2, 1, 4):
        imap.put(mail(str(n), at=minute(n)), minute(60), sent=n % 2)
    reader = Reader(imap)
    assert reader.texts() == list("0123456") and len(reader.batches) == 4


def test_a_copied_mailbox_gives_its_recent_mail_in_order_and_downloads_no_other(imap, wire, monkeypatch):
    monkeypatch.setattr(mailbox, "BATCH_SIZE", 2)
    monkeypatch.setattr(mailbox, "_LOOKAHEAD", 3)
    for _ in range(7):
        imap.put(mail("Old words", at=LAST_YEAR), minute(60))
    imap.add("Ask", at=minute(0))
    imap.add("Answer", at=minute(1), from_owner=True)
    wire.clear()
    assert Reader(imap).texts() == ["Ask", "Answer"] and b"Old words" not in wire.received


def test_a_slow_line_gets_shorter_batches_and_loses_nothing(imap, monkeypatch):
    monkeypatch.setattr(session.Session, "half_spent", True)
    for n in range(3):
        imap.put(mail(f"Mail {n}\n" + ("word " * 14 + "\n") * 2000, at=minute(n)), minute(n))
    reader = Reader(imap)
    assert [text[:6] for text in reader.texts()] == ["Mail 0", "Mail 1", "Mail 2"] and len(reader.batches) == 3


def test_a_mail_deleted_while_it_waits_wedges_nothing(imap, monkeypatch):
    monkeypatch.setattr(mailbox, "BATCH_SIZE", 1)
    for n in range(3):
        imap.add(str(n), at=minute(n))
    reader = Reader(imap)
    source = open_source(imap)
    first = source.poll(Checkpoint())
    reader.checkpoint = Checkpoint(first.cursor, first.marks)
    imap.client.select_folder("INBOX")
    imap.client.delete_messages([2])
    imap.client.close_folder()
    assert (reader.texts(source), reader.set_aside) == (["2"], [])


def test_a_mail_that_the_server_cannot_read_is_set_aside_once_a_neighbour_can_be(imap):
    imap.add("Damaged", at=minute(0))
    [file] = imap.account.home.glob("Maildir/*/*,S=*")
    file.chmod(0)
    reader = Reader(imap)
    with pytest.raises(SourceError, match="any of the new mail"):
        reader.read()
    imap.add("Sound", at=minute(1))
    assert (reader.texts(), len(reader.set_aside)) == (["Sound"], 1)


def test_an_unchanged_poll_opens_no_folder_and_loads_no_marks(imap, wire):
    imap.add("Hello", at=MONDAY)
    reader = Reader(imap)
    reader.read()
    wire.clear()
    batch = open_source(imap).poll(Checkpoint(reader.checkpoint.cursor, marks=None))
    assert (batch.cursor, batch.messages) == (reader.checkpoint.cursor, ())
    assert set(wire.commands) <= {"CAPABILITY", "AUTHENTICATE", "LIST", "STATUS", "LOGOUT"} and wire.logins == 1


def test_a_renumbered_folder_is_read_again_only_as_far_as_is_recent(imap, wire):
    imap.put(mail("Old words", at=LAST_YEAR, headers={"Message-ID": "<ancient@mail.example>"}), LAST_YEAR)
    imap.add("Known", at=minute(0))
    reader = Reader(imap)
    [known] = reader.read()
    imap.rewrite()
    imap.add("New", at=minute(1))
    wire.clear()
    assert reader.texts() == ["New"] and b"ancient" not in wire.received
    assert open_source(imap).fetch(known.id, reader.checkpoint) == known


def test_a_folder_renumbered_in_mid_wake_is_not_read_by_its_old_uids(imap):
    imap.add("Hello", at=MONDAY)
    source = open_source(imap)
    source.poll(Checkpoint())
    imap.rewrite()
    with pytest.raises(SourceError, match="renumbered"):
        source.poll(Checkpoint())


@pytest.mark.parametrize(
    ("settings", "read"),
    [
        ({}, {"INBOX": False, "Outgoing": True}),
        ({"sent": "mine", "exclude_folders": "Outgoing"}, {"INBOX": False, "Mine": True}),
        ({"folders": "Société"}, {"INBOX": False, "Outgoing": True, "Société/Sent": False}),
        ({"folders": "*", "exclude_folders": "Société,Mine"}, {"INBOX": False, "Outgoing": True}),
        ({"folders": "Junk"}, {"INBOX": False, "Outgoing": True, "Junk": False}),
    ],
)
def test_which_folders_are_read_and_vouch_for_the_owner(imap, settings, read):
    for folder in ("INBOX", "Outgoing", "Mine", "Société.Sent", "Junk"):
        imap.put(mail(headers=MINE), folder=folder)
    imap.settings |= settings
    assert {message.folder: message.from_owner for message in Reader(imap).read()} == read


@pytest.mark.parametrize("name", ["Sent Items", "INBOX.Envoyés"])
@pytest.mark.parametrize("another_is_flagged", [False, True])
def test_sent_is_found_by_name(imap, name, another_is_flagged):
    if not another_is_flagged:
        imap.client.delete_folder("Outgoing")
    imap.put(mail(headers=MINE), folder=name)
    assert [message.from_owner for message in Reader(imap).read()] == [True]


def test_a_misspelt_folder_is_named(imap):
    imap.settings["folders"] = "Cleints"
    with pytest.raises(SourceError, match="no folder “Cleints”") as raised:
        Reader(imap).read()
    assert raised.value.outcome == Outcome.TOOL_ABSENT


def test_drafts_and_deleted_mail_are_not_read(imap):
    imap.put(mail("Draft"), flags=["\\Draft"])
    imap.put(mail("Deleted"), flags=["\\Deleted"])
    imap.put(mail("Unsent", headers=MINE | {"Received": None}), folder="Everything")
    imap.put(mail("Kept"), folder="Everything")
    assert Reader(imap).texts() == ["Kept"]


def test_mail_that_was_archived_before_the_poll_is_read_once(imap):
    reader = Reader(imap)
    imap.add("Seen", at=minute(0))
    reader.read()
    imap.add("Unseen", at=minute(1))
    imap.move_inbox("Kept")
    for n, folder in enumerate(("Archives.2026", "INBOX.Archiv", "Archive.Junk"), 2):
        imap.put(mail(folder, at=minute(n)), minute(n), folder=folder)
    assert reader.texts() == ["Unseen", "Archives.2026", "INBOX.Archiv"]


def test_a_folder_of_all_mail_adds_only_what_no_other_folder_decides(imap):
    alias = {"From": "sam@alias.example", "To": ANA}
    for folder, headers in {"INBOX": {}, "Outgoing": MINE, "Drafts": alias, "Junk": {}, "Private": {}}.items():
        raw = mail(folder, headers=headers)
        for place in ("Everything", folder):
            imap.put(raw, folder=place)
    imap.put(mail("Filed"), folder="Everything")
    imap.settings["exclude_folders"] = "Private"
    read = {message.text: message.folder for message in Reader(imap).read()}
    assert read == {"INBOX": "INBOX", "Outgoing": "Outgoing", "Filed": "Everything"}


def test_an_archive_that_an_old_cursor_lacks_is_read_only_as_far_as_is_recent(imap):
    for text, at in (("Dealt with", MONDAY - timedelta(days=60)), ("Recent", MONDAY)):
        imap.put(mail(text, at=at), at, folder="Kept")
    reader = Reader(imap)
    imap.settings["exclude_folders"] = "Kept"
    reader.read()
    del imap.settings["exclude_folders"]
    assert reader.texts(open_source(imap, stale_before=LAST_YEAR, listed_before=minute(-60))) == ["Recent"]


def test_mail_counts_from_its_delivery_whatever_its_date(imap):
    imap.put(mail("Held up", headers={"Date": "2 Jan 2026 08:00 +0000"}))
    assert Reader(imap).texts() == ["Held up"]


def words_after_the_attachments():
    message = compose(bytes(900_000), maintype="image", subtype="png", filename="plan.png")
    message.add_attachment(("a,b," * 18 + "\n") * 5500, filename="figures.txt")
    message.add_attachment("Signé, déjà?", disposition="inline", charset="iso-8859-1", cte="base64")
    return message


def words_beside_heavy_html_without_a_message_id():
    message = compose("The flat is ready.\n" * 200 + "Could you sign the lease?", headers={"Message-ID": None})
    message.add_alternative("<p>Could you sign the lease?</p>\n" + ("<br>" * 18 + "\n") * 7000, subtype="html")
    message.add_attachment(compose(("Attached words " * 5 + "\n") * 4000))
    return message


def words_only_in_html():
    message = compose("\n")
    message.add_alternative("<p>Could you sign it?</p>", subtype="html")
    message.get_payload()[1].add_related(bytes(900_000), "image", "png", cid="<logo>")
    return message


def words_behind_a_stub():
    message = compose("Deze mail kan alleen met opmaak getoond worden.")
    message.add_alternative("<p>Could you sign it?</p>", subtype="html")
    message.add_attachment(bytes(900_000), "image", "png", filename="plan.png")
    return message


@pytest.mark.parametrize(
    "make",
    [
        words_after_the_attachments,
        words_beside_heavy_html_without_a_message_id,
        words_only_in_html,
        words_behind_a_stub,
    ],
)
def test_a_large_mail_reads_as_it_would_whole_for_a_fraction_of_its_bytes(imap, wire, make):
    raw = make().as_bytes()
    imap.put(raw)
    wire.clear()
    [message] = Reader(imap).read()
    whole = parse_mail(raw, owner=OWNER, arrived=MONDAY).message
    assert (message.text, message.key, message.has_attachment) == (whole.text, whole.key, whole.has_attachment)
    assert message.text.endswith("?") and len(wire.received) < 20_000


@pytest.mark.parametrize(
    ("add", "params", "organizer", "bulk"),
    [
        ("add_alternative", {"method": "REQUEST"}, "host@fair.example", True),
        ("add_alternative", {}, "host@fair.example", True),
        ("add_attachment", {"method": "REQUEST"}, "ana@silva.example", True),
        ("add_attachment", {"method": "REQUEST"}, "host@fair.example", False),
    ],
)
def test_a_large_calendar_notice_is_known_by_its_outline(imap, wire, add, params, organizer, bulk):
    message = compose("Bring the plan.\n" * 300)
    calendar = f"BEGIN:VCALENDAR\nMETHOD:REQUEST\nORGANIZER:mailto:{organizer}\n" + "X-PADDING:x\n" * 30_000
    getattr(message, add)(calendar, subtype="calendar", params=params, cte="base64")
    imap.put(message.as_bytes())
    wire.clear()
    assert [one.bulk for one in Reader(imap).read()] == [bulk] and len(wire.received) < CALENDAR_BYTES + 30_000


def test_an_endless_text_is_cut(imap, wire):
    imap.put(mail("Please sign.\n" + "é and more\n" * 100_000, cte="base64"))
    wire.clear()
    [message] = Reader(imap).read()
    assert message.text.startswith("Please sign.\né and more") and message.was_cut and len(wire.received) < 1_100_000


def test_context_reaches_old_and_archived_mail_through_replies_that_name_only_their_parent(imap):
    names = ["<a@mail.example>", '<(odd)"{3}-0123456789abcdef@mail.example>', "<c@mail.example>", "<d@mail.example>"]
    places = [("Kept", LAST_YEAR), ("Outgoing", LAST_YEAR + timedelta(1)), ("Kept", minute(0)), ("INBOX", minute(1))]
    for n, (folder, at) in enumerate(places):
        links = f"Message-ID: {names[n]}\n" + (f"In-Reply-To: {names[n - 1]}\n" if n else "")
        imap.put(links.encode() + mail(str(n), at=at, headers={"Message-ID": None}), at, folder=folder)
    reader = Reader(imap)
    _, message = reader.read()
    assert context_texts(reader, message) == ["0", "1", "2"]
    assert [one.text for one in open_source(imap).context(message, reader.checkpoint)] == ["0", "1", "2"]


def test_a_mail_in_both_sent_and_the_inbox_is_context_once_as_the_owners(imap):
    raw = mail("I will", headers=MINE | {"Message-ID": "<a@mail.example>"})
    imap.put(raw)
    imap.put(raw, sent=True)
    imap.put(mail("Thanks", at=minute(1), headers={"In-Reply-To": "<a@mail.example>"}), minute(1))
    reader = Reader(imap)
    message = reader.read()[-1]
    assert [(one.text, one.from_owner) for one in reader.source.context(message, Checkpoint())] == [("I will", True)]


@pytest.mark.parametrize(("began", "most_searches"), [(LAST_YEAR, 10), (MONDAY, 0)])
def test_the_contexts_of_a_batch_share_their_logins_and_searches(imap, wire, began, most_searches):
    for n in range(60):
        imap.add(f"Ask {n}", at=began, thread=n)
        imap.add(f"Answer {n}", at=minute(1 + n), thread=n, from_owner=True)
    reader = Reader(imap)
    messages = reader.read()
    wire.clear()
    contexts = [texts for message in messages if (texts := context_texts(reader, message))]
    assert contexts == [[f"Ask {n}"] for n in range(60)]
    assert wire.logins == 2 and wire.commands.count("SEARCH") <= most_searches


def test_a_failed_context_is_not_tried_again_for_each_message(imap, wire):
    for n in range(4):
        imap.add("Hello", at=minute(n))
    reader = Reader(imap)
    replies = reader.read()[1:]
    imap.credential.store("revoked")
    wire.clear()
    for message in replies:
        with pytest.raises(SourceError):
            context_texts(reader, message)
    assert wire.logins == 2


@pytest.mark.parametrize("arrived", [MONDAY, minute(60 * 24 * 9)])
def test_a_mail_is_fetched_from_where_it_was_filed_and_with_no_checkpoint(imap, arrived):
    imap.put(mail("Another of the same second"), arrived)
    imap.put(mail("Wanted"), arrived)
    message = Reader(imap).read()[1]
    imap.move_inbox("Clients.Ana")
    found = open_source(imap).fetch(message.id, Checkpoint())
    assert (found.text, found.key, found.folder) == ("Wanted", message.key, "Clients/Ana")


def test_public_mail_reads_as_it_does_from_a_file(imap, public_data, monkeypatch):
    """Every mail is taken for a large one, so that real MIME goes through the outline."""
    monkeypatch.setattr("adapters.sources.imap.summaries.WHOLE_BYTES", 0)
    files = sorted((public_data / "samples/mail-replies/talon/standard_replies").glob("*.eml"))
    raws = [re.sub(rb"\r?\n", b"\r\n", file.read_bytes()) for file in files]
    for raw in raws:
        imap.put(raw)
    read = Reader(imap).read(open_source(imap, stale_before=MONDAY.replace(year=1950)))
    expected = [parse_mail(raw, owner=OWNER, arrived=MONDAY).message for raw in raws]
    assert files and {one.key: one.text for one in read} == {one.key: one.text for one in expected}


def test_mail_to_the_login_is_to_the_owner_who_never_mentioned_that_address(imap):
    for address in (imap.account.user, "team@rivera.example"):
        imap.put(mail(headers={"To": address}))
    assert [message.direct for message in Reader(imap).read()] == [True, False]


def test_an_unchanged_poll_asks_about_the_inbox_before_it_lists(imap, wire):
    reader = Reader(imap)
    reader.read()
    wire.clear()
    reader.read()
    assert wire.commands[-4:] == ["STATUS", "LIST", "STATUS", "LOGOUT"]
