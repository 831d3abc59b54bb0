import codecs
import tracemalloc
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adapters.sources import jsonl
from adapters.sources.contract import Outcome, SetAside, SourceError
from adapters.sources.items import Person
from tests.sources.stores import MORNING, JsonlStore, Reader


@pytest.fixture
def feed(tmp_path):
    return JsonlStore(tmp_path)


def read_one(feed, **fields):
    feed.write(**fields)
    return Reader(feed).read()[-1]


def test_four_fields_make_a_direct_chat_message(feed):
    message = read_one(feed, id=7, colour="red", subject=None, medium="")
    assert (message.id, message.medium, message.chat, message.direct) == ("7", "chat", "Ana Silva", True)


def test_bom_crlf_and_empty_lines_change_nothing(feed):
    feed.write(text="één")
    feed.write(text="two")
    plain = Reader(feed).read()
    feed.path.write_bytes(codecs.BOM_UTF8 + feed.path.read_bytes().replace(b"\n", b"\r\n \r\n"))
    reader = Reader(feed)
    assert (reader.read(), reader.set_aside) == (plain, [])


@given(cuts=st.lists(st.integers(0, 320), max_size=6))
def test_each_line_is_read_once_wherever_the_writer_pauses(tmp_path_factory, cuts):
    feed = JsonlStore(tmp_path_factory.mktemp("cuts"))
    whole = codecs.BOM_UTF8 + b"\r\n".join([feed.line(text="é}"), feed.line(text="b"), b"{", feed.line(text="c")])
    reader, texts, places = Reader(feed), [], []
    for cut in [*sorted(cuts), len(whole)]:
        feed.path.write_bytes(whole[:cut])
        texts += reader.texts()
        places += [item.place for item in reader.set_aside]
    assert (texts, places) == (["é}", "b", "c"], ["line 3"])


@pytest.mark.parametrize("change", [lambda raw: raw.replace(b"one", b"won"), lambda raw: raw.splitlines(True)[1]])
def test_a_rewritten_or_truncated_file_starts_over(feed, change):
    feed.write(text="one")
    feed.write(text="two")
    reader = Reader(feed)
    reader.read()
    feed.path.write_bytes(change(feed.path.read_bytes()))
    assert reader.read() == Reader(feed).read() != []


@pytest.mark.parametrize(
    ("save", "cause"),
    [
        (lambda line: line.decode().encode("utf-16"), "UTF-16"),
        (lambda line: line.decode().encode("utf-16-be"), "UTF-16"),
        (lambda line: b"[\n  " + line + b"\n]", "JSON array"),
    ],
)
def test_another_format_is_named(feed, save, cause):
    feed.append(save(feed.line()))
    with pytest.raises(SourceError, match=cause) as raised:
        Reader(feed).read()
    assert raised.value.outcome == Outcome.PROVIDER_FAILED


@pytest.mark.parametrize(
    "at",
    [
        "2026-03-02T07:00:00Z",
        "2026-03-02 08:00",
        "2026/03/02 08:00",
        "2026-03-02 07:00:00 UTC",
        "Mon, 2 Mar 2026 08:00:00 +0100 (CET)",
        "2 Mar 2026 07:00 -0000",
        1772434800,
        "1772434800.0",
        1772434800000,
    ],
)
def test_one_instant_in_many_spellings_is_one_piece_of_evidence(feed, at):
    message = read_one(feed, at=at)
    assert (message.at, message.key) == (MORNING, read_one(feed).key)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"at": "02/03/2026 08:00"}, '"at" is ambiguous'),
        ({"at": "2 Mar 2026 8:00 PM"}, '"at" is not a time'),
        ({"at": 202603020800}, '"at" is not a time'),
        ({"at": "0001-01-01T00:00:00+01:00"}, '"at" is not a time'),
        ({"sender": None}, '"sender" is missing'),
        ({"text": ["zebra"]}, '"text" is not text'),
        ({"from_owner": "zebra"}, '"from_owner" is not true or false'),
        ({"medium": "zebra"}, '"medium" is not "mail" or "chat"'),
    ],
)
def test_a_bad_field_is_named_without_its_value(feed, fields, cause):
    feed.append(b"\n")
    feed.write(**fields)
    reader = Reader(feed)
    assert reader.read() == []
    [item] = reader.set_aside
    assert item.place == "line 2" and item.cause.startswith(cause) and "zebra" not in item.cause


def test_lines_that_are_no_object_are_named(feed):
    feed.append(b'7\n{"text": "caf\xe9"}\n' + b'{"a":' * 5000 + b"\n")
    reader = Reader(feed)
    reader.read()
    causes = ["it is not a JSON object", "it is not UTF-8", "it is not valid JSON"]
    assert [item.cause for item in reader.set_aside] == causes


def test_a_huge_line_is_skipped_without_being_held(feed):
    feed.write(text="la " * 7_000_000)
    feed.write(text="after")
    reader = Reader(feed)
    tracemalloc.start()
    texts = reader.texts()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (texts, reader.set_aside) == (["after"], [SetAside("line 1", "it is longer than 1 MB")])
    assert peak < 10_000_000


@pytest.mark.parametrize(
    ("fields", "person"),
    [
        ({"sender": '"Silva, Ana" <Ana@Silva.example>'}, Person("Silva, Ana", "ana@silva.example")),
        ({"sender": "ana@silva.example"}, Person("", "ana@silva.example")),
        ({"sender": "+32 479 99 88 77"}, Person("", "+32479998877")),
        ({"sender": "Ana (+32 479 99 88 77)"}, Person("Ana", "+32479998877")),
        ({"sender": 8844}, Person("", "8844")),
        ({"sender": "Ana", "address": "U024BE7LH"}, Person("Ana", "u024be7lh")),
    ],
)
def test_a_name_is_never_an_address_or_a_number(feed, fields, person):
    assert read_one(feed, **fields).sender == person


@pytest.mark.parametrize(
    ("sender", "claims"), [("sam rivera", True), ("Boss <SAM@rivera.example>", True), ("Sam", False)]
)
def test_the_owners_name_without_the_flag_is_only_a_claim(feed, sender, claims):
    message = read_one(feed, sender=sender)
    assert (message.from_owner, message.claims_owner) == (False, claims)


def test_without_a_thread_the_person_and_subject_make_one(feed):
    mine = {"sender": "Sam Rivera", "from_owner": True, "to": "Ana Silva"}
    ask = read_one(feed, subject="Lease", sender="Ana Silva <ana@silva.example>")
    assert ask.medium == "mail"
    assert read_one(feed, subject="RE: Fwd: lease", **mine).thread == ask.thread
    assert read_one(feed, subject="Boiler").thread != ask.thread
    assert read_one(feed).thread == read_one(feed, **mine).thread != read_one(feed, sender="Bo Lind").thread


def test_to_names_people_or_the_group(feed):
    mine = {"sender": "Sam Rivera", "from_owner": True}
    group = read_one(feed, to="Offsite crew", direct=False, **mine)
    assert (group.chat, group.to) == ("Offsite crew", ())
    for to in (["Bo <bo@lind.example>", "sam@rivera.example"], "Bo <bo@lind.example>, sam@rivera.example"):
        assert read_one(feed, to=to, **mine).to == (Person("Bo", "bo@lind.example"),)


@pytest.mark.parametrize(
    ("medium", "text", "words"),
    [
        ("chat", "> Can you pay?\nSure\n>10 people came\nThanks, Ana", "Sure\n>10 people came\nThanks, Ana"),
        ("chat", "Look\n---------- Forwarded message ---------\nPlease pay", "Look"),
        ("chat", "Forwarded it to Bo. Can you call him?", "Forwarded it to Bo. Can you call him?"),
        ("mail", "Sure.\n\nOn Mon, 2 Mar 2026 at 08:00, Bo <bo@lind.example> wrote:\n> Can you pay?", "Sure."),
    ],
)
def test_the_text_is_the_senders_own(feed, medium, text, words):
    assert read_one(feed, medium=medium, text=text).text == words


def test_context_follows_time_and_not_the_order_of_lines(feed):
    feed.write(text="answer", at=(MORNING + timedelta(minutes=5)).isoformat())
    feed.write(text="question")
    reader = Reader(feed)
    contexts = [reader.source.context(message, reader.checkpoint) for message in reader.read()]
    assert [[message.text for message in context] for context in contexts] == [["question"], []]


def test_context_reaches_far_back_and_parses_each_line_once(feed, monkeypatch):
    feed.write(text="long ago", thread="t0")
    feed.append(b"".join(feed.line(text="la " * 3000, thread="other") + b"\n" for _ in range(150)))
    reader = Reader(feed)
    reader.read()
    for n in range(50):
        feed.write(thread=f"t{n}")
    messages, parsed, read = reader.read(), [], jsonl.read_line
    monkeypatch.setattr(jsonl, "read_line", lambda line, owner: parsed.append(line.start) or read(line, owner))
    found = [earlier.text for message in messages for earlier in reader.source.context(message, reader.checkpoint)]
    assert found == ["long ago"] and 0 < len(parsed) <= feed.count + 1


def test_lines_that_end_in_a_bare_return_are_no_quiet_day(feed):
    feed.append(feed.line() + b"\r" + feed.line() + b"\r")
    with pytest.raises(SourceError, match="carriage return"):
        Reader(feed).read()


def test_a_medium_may_be_in_any_letter_case(feed):
    assert read_one(feed, medium=" Mail").medium == "mail"
