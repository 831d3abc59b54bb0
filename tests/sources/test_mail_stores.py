import subprocess
import sys
from datetime import timedelta

import pytest
from freezegun import freeze_time

from adapters.sources.contract import Checkpoint, Outcome, SourceError
from tests.sources.mail_stores import (
    ANA,
    MONDAY,
    SAM,
    STORES,
    Reader,
    mail,
    make_maildir,
    mbox_entry,
    open_source,
)

MINUTE = timedelta(minutes=1)


@pytest.fixture(params=STORES, ids=lambda store: store.kind)
def store(request, tmp_path):
    return request.param(tmp_path)


@pytest.fixture
def reader(store):
    return Reader(store.kind, store.path)


def texts(messages):
    return [message.text for message in messages]


def test_mail_comes_oldest_first_across_folders_and_batches(store, reader, batch_size):
    for number in reversed(range(batch_size + 5)):
        store.put(mail(str(number), at=MONDAY + number * MINUTE), MONDAY, sent=number % 2)
    assert texts(reader.wake()) == [str(number) for number in range(batch_size + 5)]
    assert reader.wake() == []


def test_a_rewritten_store_delivers_only_what_is_new_and_keeps_context(store, reader):
    store.add("first", at=MONDAY)
    store.add("second", at=MONDAY + MINUTE, from_owner=True)
    reader.wake()
    store.rewrite()
    store.add("third", at=MONDAY + 2 * MINUTE)
    [third] = reader.wake()
    assert [(m.text, m.from_owner) for m in reader.context(third)] == [("first", False), ("second", True)]


def test_stale_mail_has_its_text_only_as_context_or_fetched(store, reader):
    store.add("old", at=MONDAY - timedelta(days=90))
    store.add("new", at=MONDAY)
    source = reader.open()
    old, new = source.poll(Checkpoint()).messages
    assert (old.text, texts(source.context(new, Checkpoint()))) == ("", ["old"])
    assert reader.open().fetch(old.id, Checkpoint()).text == "old"


def test_replies_that_name_only_their_parent_share_a_thread(store, reader):
    messages = []
    for number in range(13):
        headers = {"Message-ID": f"<{number}@x>", "In-Reply-To": f"<{number - 1}@x>" if number else None}
        store.put(mail(str(number), at=MONDAY + number * MINUTE, headers=headers), MONDAY, sent=False)
        messages += reader.wake() if number % 2 == 0 else []
    assert len({message.thread for message in messages}) == 1
    assert texts(reader.context(messages[-1])) == [str(number) for number in range(2, 12)]


def test_context_opens_only_the_mails_of_its_thread(store, reader):
    for number in range(20):
        store.add(str(number), at=MONDAY + number * MINUTE, thread=str(number % 10))
    last = reader.wake()[-1]
    source = reader.open()
    opened, read = [], source.read
    source.read = lambda slot, limit: opened.append(slot) or read(slot, limit)
    assert texts(source.context(last, reader.checkpoint)) == ["9"] and len(opened) == 1


def test_an_idle_poll_loads_no_marks_and_no_parser(store, reader):
    store.add("hello", at=MONDAY)
    reader.wake()
    script = f"""
import sys
from adapters.sources import source_class
from adapters.sources.contract import Checkpoint
kind = source_class({store.kind!r})
settings = kind.settings_model(**{store.settings!r})
before = set(sys.modules)
assert not kind(settings, None).poll(Checkpoint({reader.checkpoint.cursor!r}, None)).messages
assert not {{"lxml", "inscriptis", "adapters.sources.mail.parse"}} & set(sys.modules)
assert not any(name.startswith("email") for name in set(sys.modules) - before)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_a_mail_over_the_size_limit_is_set_aside(store, reader, monkeypatch):
    monkeypatch.setattr("adapters.sources.mail.MAX_MAIL_BYTES", 1000)
    store.add("long\n" * 300, at=MONDAY)
    store.add("short", at=MONDAY)
    assert texts(reader.wake()) == ["short"]
    assert ["larger than" in aside.cause for aside in reader.set_aside] == [True]


@pytest.mark.parametrize("kind", ["maildir", "mbox", "eml"])
@pytest.mark.parametrize("exists", [False, True])
def test_a_path_without_such_a_store_is_named_and_not_created(tmp_path, kind, exists):
    path = tmp_path / "sam@rivera.example"
    if exists:
        path.write_text("shopping list")
    with pytest.raises(SourceError) as raised:
        Reader(kind, path).wake()
    assert raised.value.outcome == Outcome.TOOL_ABSENT and "path=" in raised.value.fix
    assert "@" not in raised.value.cause and path.exists() == exists


def test_maildir_folders_and_flags(tmp_path):
    read = {"": False, ".Work.Clients": False, ".Sent Items": True, "gmail/[Gmail]/Sent Mail": True, ".Out": True}
    read[".&AMk-l&AOk-ments envoy&AOk-s"] = True
    for folder in [*read, ".Trash", ".Junk E-mail", "gmail/[Gmail].Drafts", ".Private.Doctor"]:
        (make_maildir(tmp_path / folder) / "cur/1:2,S").write_bytes(mail(f"in {folder}."))
    for name in ("tmp/2", "cur/3:2,ST", "cur/4:2,D", "cur/.hidden"):
        (tmp_path / name).write_bytes(mail(name))
    messages = Reader("maildir", tmp_path, sent="out", exclude_folders="private").wake()
    assert {m.text: m.from_owner for m in messages} == {f"in {folder}.": sent for folder, sent in read.items()}


def test_the_path_itself_may_be_the_sent_folder(tmp_path):
    (make_maildir(tmp_path / ".Sent") / "cur/1").write_bytes(mail(headers={"From": SAM}))
    (tmp_path / "Sent.mbox").write_bytes(mbox_entry(mail(headers={"From": SAM})))
    messages = Reader("maildir", tmp_path / ".Sent").wake() + Reader("mbox", tmp_path / "Sent.mbox").wake()
    assert [message.from_owner for message in messages] == [True, True]


def test_a_copy_delivered_back_does_not_hide_the_sent_one(tmp_path):
    raw = mail(headers={"From": SAM, "To": ANA})
    reader = Reader("maildir", make_maildir(tmp_path))
    (tmp_path / "new/1").write_bytes(raw)
    [echo] = reader.wake()
    (make_maildir(tmp_path / ".Sent") / "cur/1").write_bytes(raw)
    [sent] = reader.wake()
    assert echo.claims_owner and sent.from_owner and echo.key != sent.key


def test_maildir_files_may_be_renamed_or_vanish_during_a_poll(tmp_path):
    make_maildir(tmp_path)
    for name in "123":
        (tmp_path / "new" / name).write_bytes(mail(name))
    reader = Reader("maildir", tmp_path)
    source = reader.open()
    source.freeze()
    (tmp_path / "new/1").rename(tmp_path / "cur/1:2,S")
    (tmp_path / "new/2").rename(tmp_path / "tmp/2")
    assert texts(reader.wake(source)) == ["1", "3"] and reader.set_aside == []
    (tmp_path / "tmp/2").rename(tmp_path / "new/2")
    assert texts(reader.wake()) == ["2"]


def test_a_file_that_would_not_open_is_set_aside_once_and_read_when_it_does(tmp_path):
    def refuse(slot, limit):
        raise PermissionError(13, "Permission denied")

    (tmp_path / "ana@silva.example 32470123456.EML").write_bytes(mail("late"))
    reader = Reader("eml", tmp_path)
    for _ in range(2):
        source = reader.open()
        source.read = refuse
        assert reader.wake(source) == []
    [aside] = reader.set_aside
    assert "@" not in aside.place and "3247" not in aside.place
    assert texts(reader.wake()) == ["late"]


def test_mbox_with_a_bom_crlf_and_from_lines(tmp_path):
    first = mbox_entry(mail("Hi\nFrom now on, call me.")) + b"From what I hear\nNote: it leaks.\n\n"
    undated = mbox_entry(mail("Bye", headers={"Date": None, "Received": None}), MONDAY + MINUTE)
    (tmp_path / "box").write_bytes(b"\xef\xbb\xbf" + (first + undated).replace(b"\n", b"\r\n"))
    one, two = Reader("mbox", tmp_path / "box").wake()
    assert one.text == "Hi\nFrom now on, call me.\n\nFrom what I hear\nNote: it leaks."
    assert (two.text, two.at) == ("Bye", MONDAY + MINUTE)


def test_a_half_written_mbox_mail_is_judged_whole_wherever_it_was_cut(tmp_path):
    done, entry = mbox_entry(mail("first")), mbox_entry(mail("Hi Sam,\n\nCould you send the lease?"))
    for cut in [*range(1, len(entry), 17), *(index + 1 for index, byte in enumerate(entry) if byte == ord("\n"))]:
        reader = Reader("mbox", tmp_path / "box")
        reader.path.write_bytes(done + entry[:cut])
        messages = reader.wake()
        reader.path.write_bytes(done + entry)
        judged = {message.key: message.text for message in reversed(messages + reader.wake())}
        assert {"first", "Hi Sam,\n\nCould you send the lease?"} <= set(judged.values()), cut


def test_an_mbox_that_just_lacks_its_last_newline_is_read_once_it_rests(tmp_path):
    reader = Reader("mbox", tmp_path / "box")
    reader.path.write_bytes(mbox_entry(mail("last")).rstrip())
    assert reader.wake() == []
    with freeze_time(timedelta(hours=1)):
        assert texts(reader.wake()) == ["last"]


def test_an_mbox_rewritten_during_the_wake_is_read_by_the_next(tmp_path):
    reader = Reader("mbox", tmp_path / "box")
    one, two = mbox_entry(mail("one")), mbox_entry(mail("two " * 400_000))
    reader.path.write_bytes(one + two)
    source = reader.open()
    source.poll(Checkpoint())
    reader.path.write_bytes(two + one)
    assert reader.wake(source) == [] and reader.set_aside == []
    assert [text[:3] for text in texts(reader.wake())] == ["two", "one"]


def test_a_folder_of_mbox_files_without_its_deleted_mail(tmp_path):
    (tmp_path / "Inbox.sbd").mkdir()
    for name in ("Inbox", "Sent", "Trash", "Inbox.sbd/Flat"):
        skipped = [{"X-Mozilla-Status": "0009"}, {"X-Gmail-Labels": "Spam,Unread"}]
        (tmp_path / name).write_bytes(b"".join(mbox_entry(mail(name, headers=h)) for h in [{}, *skipped]))
    (tmp_path / "Inbox.msf").write_text("// an index")
    batch = open_source("mbox", tmp_path).poll(Checkpoint())
    assert [(m.folder, m.from_owner) for m in batch.messages] == [
        ("Inbox", False),
        ("Sent", True),
        ("Inbox/Flat", False),
    ]


def test_an_mbox_with_bare_returns_is_not_taken_for_one_mail(tmp_path):
    (file := tmp_path / "old.mbox").write_bytes((mbox_entry(mail()) + mbox_entry(mail())).replace(b"\n", b"\r"))
    with pytest.raises(SourceError, match="carriage return"):
        Reader("mbox", file).wake()


class CountedMarks(dict):
    walks = 0

    def items(self):
        CountedMarks.walks += 1
        return super().items()


def test_a_backlog_loads_the_marks_once_and_reads_each_stale_mail_once(store, reader, batch_size, monkeypatch):
    long_ago = MONDAY - timedelta(days=400)
    for number in range(4 * batch_size):
        store.put(mail(at=long_ago + number * MINUTE), long_ago, sent=False)
    source, reads = reader.open(), []
    read = source.read
    monkeypatch.setattr(source, "read", lambda slot, limit: reads.append(slot) or read(slot, limit))
    monkeypatch.setattr(CountedMarks, "walks", 0)
    checkpoint = Checkpoint(None, CountedMarks())
    for _ in range(4):
        batch = source.poll(checkpoint)
        checkpoint = Checkpoint(batch.cursor, CountedMarks(checkpoint.marks | batch.marks))
    assert (batch.more, len(checkpoint.marks), len(reads), CountedMarks.walks) == (False, *[4 * batch_size] * 2, 1)


def test_a_batch_that_was_not_acknowledged_comes_again(store, reader, batch_size):
    for number in range(2 * batch_size + 1):
        store.put(mail(str(number), at=MONDAY + number * MINUTE), MONDAY, sent=False)
    source = reader.open()
    first = source.poll(Checkpoint())
    checkpoint = Checkpoint(first.cursor, first.marks)
    assert source.poll(checkpoint) == source.poll(checkpoint)
    assert source.poll(Checkpoint()) == first
