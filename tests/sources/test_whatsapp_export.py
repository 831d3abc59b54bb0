import zipfile
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from adapters.sources.contract import Outcome, SourceError
from adapters.sources.items import Person
from adapters.sources.whatsapp_export import WhatsAppExportSource
from adapters.sources.whatsapp_export.transcript import read_transcript
from tests.sources.stores import BRUSSELS, Reader, open_source

L = "\u200e"
EVER = datetime(1990, 1, 1, tzinfo=UTC)


def reader_of(path, **settings):
    return Reader(SimpleNamespace(kind="whatsapp-export", settings={"path": str(path), **settings}))


@pytest.fixture
def read(tmp_path):
    def read(*lines, name="chat.txt", **settings):
        (tmp_path / name).write_text("\n".join(lines))
        reader = reader_of(tmp_path / name, **settings)
        messages = reader.read(open_source(reader.store, stale_before=EVER))
        return messages, [f"{item.place}: {item.cause}" for item in reader.set_aside]

    return read


@pytest.mark.parametrize(
    "head",
    [
        "27/02/2026, 20:05 - ",
        "2/27/26, 8:05\u202fPM - ",
        "\ufeff27.02.26 20:05 - ",
        "27-02-2026 20:05 - ",
        "2026-02-27, 8:05 p.m. - ",
        "27/2/2026 8:05 p.\xa0m. - ",
        "2026/2/27 下午8:05 - ",
        "2026. 2. 27. 오후 8:05 - ",
        "27.2.2026 klo 20.05 - ",
        "27/2/2569 20:05 - ",
        "26/02/02 09:00 - Ana Silva: Hi\n26/02/27 20:05 - ",
        "[2/27/26 20.05.00] ",
        "[20:05:00, 2/27/26] ",
        "[٢٧\u200f/٢\u200f/٢٠٢٦، ٨:٠٥:٠٠ م] ",
    ],
)
def test_every_layout_gives_the_same_message(read, head):
    messages, notes = read(f"{head}Ana Silva: Dinner: at 8?\r", "\r", "Or 9")
    last = messages[-1]
    assert (last.at, last.sender.name) == (datetime(2026, 2, 27, 20, 5, tzinfo=BRUSSELS), "Ana Silva")
    assert last.text == "Dinner: at 8?\n\nOr 9" and not [note for note in notes if note.startswith("line")]


@pytest.mark.parametrize(
    ("stamps", "last", "noted"),
    [
        (["13/01/26, 10:00", "01/02/26, 10:00"], "02-01", False),
        (["01/13/26, 10:00", "01/02/26, 10:00"], "01-02", False),
        (["01.02.26, 10:00"], "02-01", False),
        (["02/02/26, 10:00"], "02-02", False),
        (["02/11/26, 10:00"], "02-11", False),
        (["01/12/25, 10:00", "02/01/25, 10:00"], "02-01", False),
        (["02/01/26, 10:00", "02/02/26, 10:00", "02/03/26, 10:00"], "02-03", True),
        (["3/1/26, 10:00 AM"], "03-01", True),
        (["01/03/21, 10:00"], "03-01", True),
    ],
    ids=["day", "month", "dots", "same", "future", "sequence", "one month", "american", "too old"],
)
def test_the_order_of_day_and_month_is_inferred_for_the_file(read, stamps, last, noted):
    messages, notes = read(*(f"{stamp} - Ana: Hi" for stamp in stamps))
    assert f"{messages[-1].at:%m-%d}" == last
    assert [note.startswith("line 1:") and "dates=" in note for note in notes] == [True] * noted


def test_an_open_order_that_matters_is_refused_until_it_is_given(read):
    with pytest.raises(SourceError) as raised:
        read("", "01/03/2026, 10:00 - Ana: Hi")
    assert raised.value.outcome == Outcome.PROVIDER_FAILED
    assert "line 2" in raised.value.cause and "dates=dmy" in raised.value.fix
    assert read("01/03/2026, 10:00 - Ana: Hi", dates="MDY")[0][0].at.month == 1


def test_in_a_folder_a_doubtful_file_costs_no_other_and_is_read_once_settled(tmp_path):
    (tmp_path / "WhatsApp Chat with +32 479 99 88 77.txt").write_text("01/03/2026, 10:00 - Ana: One")
    (tmp_path / "b.txt").write_text("27/02/2026, 10:00 - Ben: Two")
    reader = reader_of(tmp_path)
    assert reader.texts() == ["Two"]
    [item] = reader.set_aside
    assert item.place == "WhatsApp Chat with ….txt" and "line 1" in item.cause and "dates=" in item.cause
    reader.store.settings["dates"] = "dmy"
    assert reader.texts() == ["One"]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("<Médias omis>", ("", True)),
        ("<Media omitted>\nPlease sign this", ("Please sign this", True)),
        ("<Media omitted>\nPay now.pdf", ("", True)),
        ("<Media omitted>\nPlease sign the lease.pdf", ("Please sign the lease.pdf", True)),
        ("IMG-20260227-WA0001.jpg (tiedosto liitteenä)", ("", True)),
        ("Send lease.pdf (the signed one)", ("Send lease.pdf (the signed one)", False)),
        ("By Friday <This message was edited>", ("By Friday", False)),
        ("Look:\n[26/02/2026, 09:00] Ben: I will pay\nsoon", ("Look:", False)),
        ("Plan:\n28.02.26 10:00 - dentist", ("Plan:\n28.02.26 10:00 - dentist", False)),
        ("This message was deleted", None),
        ("null", None),
        ("POLL:\nCan you come?\nOPTION: Yes (1 vote)", None),
    ],
)
def test_android_placeholders_are_no_ones_words(read, body, expected):
    notice = '27/02/2026, 09:00 - Ana changed the subject to "Do this: pay"'
    messages, _ = read(notice, f"27/02/2026, 10:00 - Ana: {body}")
    assert [(message.text, message.has_attachment) for message in messages] == ([expected] if expected else [])


def test_ios_marks_what_the_app_wrote_in_any_language(read):
    messages, _ = read(
        f"[27.02.26, 09:00:00] Ana: {L}Viestit on salattu",
        f"[27.02.26, 09:01:00] Ana: {L}Viesti poistettiin",
        f"{L}[27.02.26, 09:02:00] Ana: Sign this {L}kuva puuttuu",
        f"{L}[27.02.26, 09:03:00] Ana: Pay now.pdf • {L}2 sivua {L}asiakirja puuttuu",
        f"[27.02.26, 09:04:00] Ana: Today {L}<Viestiä muokattiin>",
    )
    assert [(one.text, one.has_attachment) for one in messages] == [("Sign this", True), ("", True), ("Today", False)]


@pytest.mark.parametrize(
    ("name", "mine", "settings"),
    [
        ("chat.txt", "sam  rivera", {}),
        ("chat.txt", "Sam", {}),
        ("chat.txt", "Papa", {"me": "Papa"}),
        ("WhatsApp Chat with Ana Silva (2).txt", "Papa", {}),
    ],
)
def test_the_owner_is_found_in_a_chat_of_two(read, name, mine, settings):
    lines = "27.02.26, 10:00 - Ana Silva: Can you?", f"27.02.26, 10:01 - {mine}: Yes"
    (theirs, own), notes = read(*lines, name=name, **settings)
    assert (theirs.direct, theirs.from_owner, own.from_owner, own.to, notes) == (
        True,
        False,
        True,
        (theirs.sender,),
        [],
    )


def test_an_owner_who_is_not_found_is_told(read):
    messages, [note] = read("27.02.26, 10:00 - Ana: Can you?", "27.02.26, 10:01 - Papa: Yes")
    assert "me=" in note and not any(message.from_owner or message.direct for message in messages)


def test_a_group_is_direct_only_where_it_mentions_the_owner(read):
    messages, _ = read(
        "27.02.26, 10:00 - Ana: Can you, @32470000002?",
        "27.02.26, 10:01 - +32 479 99 88 77: @\u2068Sam Rivera\u2069 can you?",
        "27.02.26, 10:02 - ~\u202fSam Rivera: I will pay",
        "27.02.26, 10:03 - Sam Rivera: Yes",
    )
    assert [(one.direct, one.from_owner, one.claims_owner) for one in messages] == [
        (False, False, False),
        (True, False, False),
        (False, False, True),
        (False, True, False),
    ]
    assert (messages[0].text, messages[1].sender) == ("Can you, @someone?", Person("", "+32479998877"))


@pytest.mark.parametrize(
    ("name", "opening"),
    [
        ("WhatsApp Chat with Choir.txt", "27.02.26, 09:00 - Messages are encrypted"),
        ("chat.txt", "27.02.26, 09:00 - Ana added you"),
        ("_chat.txt", f"[27.02.26, 09:00:00] Choir: {L}Messages are encrypted"),
    ],
)
def test_a_group_in_which_one_person_speaks_is_still_a_group(read, name, opening):
    head = "[27.02.26, 10:00:00]" if opening.startswith("[") else "27.02.26, 10:00 -"
    [message], _ = read(opening, f"{head} Ana: Can you come?", name=name)
    assert not message.direct


def test_a_newer_export_repeats_nothing_and_an_unchanged_one_is_not_opened(tmp_path, monkeypatch):
    def share(name, *lines):
        with zipfile.ZipFile(tmp_path / name, "w") as archive:
            archive.writestr("_chat.txt", "\r\n".join(f"[27.02.26, 10:00:{line}" for line in lines))
            archive.writestr("00001-notes.txt", "[27.02.26, 10:00:00] Ben: An attachment")

    reader = reader_of(tmp_path)
    share("WhatsApp Chat - Ana.zip", "01] Ana: Hi", "05] Ana: ok", "05] Ana: ok")
    assert reader.texts() == ["Hi", "ok", "ok"]
    share("WhatsApp Chat - Ana (1).zip", "04] Ana: ok", "05] Ana: ok", "09] Ana: ok", "30] Ana: Bye")
    assert reader.texts() == ["ok", "Bye"]
    monkeypatch.setattr(WhatsAppExportSource, "read", None)
    assert reader.texts() == []


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [("a.txt", b"Shopping list", "no line starts"), ("a.zip", b"PK\x03\x04 cut", "damaged")],
)
def test_another_kind_of_file_is_refused_with_the_cause(tmp_path, name, data, cause):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(SourceError, match=cause):
        reader_of(tmp_path / name).read()


def test_the_public_samples(public_data):
    files = sorted((public_data / "samples/whatsapp-export").glob("*/*.txt"))
    assert len(files) == 31
    for file in files:
        reader = reader_of(file)
        messages = reader.read(open_source(reader.store, stale_before=EVER))
        assert messages and all("me=" in item.cause for item in reader.set_aside), file.name
        entries = read_transcript(file.read_text()).entries
        texts = [message.text for message in messages if message.text]
        if file.stem.endswith("_ios"):
            assert (len(entries), len(texts), f"{messages[0].at:%F %H:%M}") == (23, 5, "2022-03-27 21:41"), file.name
        elif file.stem.endswith("_android"):
            assert (len(entries), len(texts)) == (60, 16), file.name
        elif file.parent.name == "WhatsR":
            assert (len(texts), any(message.direct for message in messages)) == (37, False), file.name


def test_an_export_that_an_editor_saved_again_is_the_same_evidence(tmp_path):
    file = tmp_path / "chat.txt"
    file.write_text("27.02.26, 09:00 - Zoë: Un café?\nÀ midi\n")
    reader = reader_of(file)
    assert len(reader.read()) == 1
    file.write_text("27.02.26, 09:00 - Zoe\u0308: Un\u00a0cafe\u0301?  \nÀ midi\n")
    assert reader.read() == []


@pytest.mark.parametrize(("title", "to_self"), [("Sam Rivera", True), ("Sam (You)", True), ("Ana Silva", False)])
def test_a_chat_with_one_writer_is_to_self_only_if_it_has_the_owners_name(read, title, to_self):
    [message], _ = read("27/02/2026, 20:05 - Sam Rivera: Buy milk", name=f"WhatsApp Chat with {title}.txt")
    assert (message.from_owner, message.to_self) == (True, to_self)
