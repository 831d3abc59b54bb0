"""What Gmail and Outlook mail do alike."""

from dataclasses import replace
from datetime import timedelta

import pytest

from adapters.sources import web
from adapters.sources.contract import Checkpoint, Outcome, SourceError
from adapters.sources.mail.parse import parse_mail
from adapters.sources.oauth import mailbox as oauth_mailbox
from tests.sources import mail_stores
from tests.sources.api_stores import STORES, opened
from tests.sources.stores import MONDAY, MORNING, OWNER, Reader, open_source


@pytest.fixture(params=STORES)
def store(request, tmp_path, monkeypatch):
    monkeypatch.setattr(web, "FIRST_PAUSE", 0)
    yield from opened(request.param, tmp_path)


def is_download(request):
    return request.path.endswith("value") or request.query.get("format") == "raw"


def later(store, hours=1):
    return open_source(store, now=MONDAY + timedelta(hours=12 + hours))


def fill(store, count):
    return [store.add(f"Mail {n}", at=MORNING + timedelta(minutes=n)) for n in range(count)]


def test_a_mail_is_what_any_mail_source_makes_of_it(store):
    raw = mail_stores.mail("Yes!\n\nOn Monday, Sam wrote:\n> Coming?", headers={"List-Id": "<club.example>"})
    store.put(raw, MORNING, "inbox", "t")
    [message] = Reader(store).read()
    parsed = parse_mail(raw, owner=OWNER, arrived=MORNING).message
    assert replace(message, id=parsed.id, folder="") == parsed and (message.text, message.bulk) == ("Yes!", True)


def test_only_the_sent_place_vouches_for_the_owner(store):
    store.add("Mine", from_owner=True)
    store.add("Said to be mine", from_owner=True, place="inbox", headers={"X-Gmail-Labels": "Sent"})
    assert [(mail.from_owner, mail.claims_owner) for mail in Reader(store).read()] == [(True, False), (False, True)]


def test_the_accounts_address_is_the_owners(store):
    store.add("For you")
    owner = replace(OWNER, addresses=frozenset({"sam@home.example"}))
    assert Reader(store).read(open_source(store, owner=owner))[0].direct


@pytest.mark.parametrize("place", ["draft", "spam", "trash"])
def test_drafts_spam_and_trash_are_skipped_until_they_are_moved(store, place):
    reader = Reader(store)
    first = store.add("One", place=place)
    assert reader.texts() == []
    second = store.add("Two", place=place)
    assert reader.texts() == [] and not any(map(is_download, store.fake.requests))
    for mail_id in (first, second):
        store.move(mail_id, "inbox")
    assert reader.texts() == ["One", "Two"]


def test_filed_mail_is_read_once_unless_its_folder_is_excluded(store):
    mail_id, reader = store.add("Trip money", place="own"), Reader(store)
    store.settings["exclude_folders"] = "family"
    assert Reader(store).read() == []
    del store.settings["exclude_folders"]
    assert [message.folder for message in reader.read()] == ["Family/School"]
    store.move(mail_id, "inbox")
    assert reader.read() == []


def test_a_first_read_downloads_nothing_stale_though_context_may(store):
    store.add("Long ago", at=MONDAY - timedelta(days=60))
    store.add("A draft", at=MONDAY, place="draft")
    store.add("Today")
    reader = Reader(store)
    [message] = reader.read()
    assert sum(map(is_download, store.fake.requests)) == 1
    assert [mail.text for mail in open_source(store).context(message, reader.checkpoint)] == ["Long ago"]


def test_a_mail_delivered_back_is_in_the_context_once_as_the_owners(store):
    raw = mail_stores.mail("Mine", at=MONDAY, headers={"From": mail_stores.SAM})
    for place in ("sent", "inbox"):
        store.put(raw, MONDAY, place, "t")
    store.add("Thanks")
    reader = Reader(store)
    thanks = reader.read()[-1]
    assert [mail.from_owner for mail in reader.source.context(thanks, Checkpoint())] == [True]


def test_a_reply_without_references_joins_the_providers_thread(store):
    reader = Reader(store)
    store.add("Ask")
    [ask] = reader.read()
    store.add("Answer", headers={"References": None})
    [answer] = reader.read()
    assert answer.thread == ask.thread and open_source(store).fetch(answer.id, reader.checkpoint) == answer


def test_a_mail_deleted_after_the_listing_wedges_nothing(store):
    ids, reader = fill(store, 3), Reader(store)
    store.fake.interfere = lambda request: is_download(request) and store.fake.mails.pop(ids[1], None) and None
    assert (reader.texts(), reader.set_aside, reader.texts()) == (["Mail 0", "Mail 2"], [], [])


def test_a_long_listing_and_slow_downloads_go_on_in_the_next_poll(store, monkeypatch):
    fill(store, 5)
    store.fake.page_size = 2
    monkeypatch.setattr(web.Web, "has_time", False)
    reader = Reader(store)
    assert reader.texts() == [f"Mail {n}" for n in range(5)]
    assert [len(batch.messages) for batch in reader.batches] == [0, 1, 1, 1, 1, 1]


def test_a_backlog_left_by_one_wake_is_finished_by_the_next(store, monkeypatch):
    monkeypatch.setattr(oauth_mailbox, "BATCH_MAILS", 2)
    reader = Reader(store)
    reader.read()
    fill(store, 3)
    batch = open_source(store).poll(reader.checkpoint)
    reader.checkpoint = Checkpoint(batch.cursor, batch.marks)
    assert reader.texts(later(store)) == ["Mail 2"]


def test_a_mail_that_is_not_handed_over_is_counted_once_and_tried_again(store):
    ids, reader = fill(store, 3), Reader(store)
    stuck = ids[1].rstrip("=")
    store.fake.interfere = lambda request: is_download(request) and stuck in request.path and (500, "")
    assert (reader.texts(), len(reader.set_aside)) == (["Mail 0", "Mail 2"], 1)
    assert (reader.texts(later(store)), reader.set_aside) == ([], [])
    store.fake.interfere = lambda request: None
    assert reader.texts(later(store, 2)) == ["Mail 1"]


def test_downloads_that_all_fail_are_a_failure_and_lose_nothing(store):
    fill(store, 5)
    reader = Reader(store)
    store.fake.interfere = lambda request: is_download(request) and (503, "")
    with pytest.raises(SourceError) as raised:
        reader.read()
    store.fake.interfere = lambda request: None
    assert raised.value.outcome == Outcome.PROVIDER_FAILED and len(reader.read(later(store))) == 5


@pytest.mark.parametrize(("headers", "delay", "pauses"), [({"retry-after": "90.5"}, 90.5, 0), ({}, None, 1)])
def test_a_rate_limit_keeps_what_was_read_and_honours_the_delay(store, monkeypatch, headers, delay, pauses):
    slept = []
    monkeypatch.setattr(oauth_mailbox.time, "sleep", slept.append)
    fill(store, 3)
    store.fake.interfere = lambda request: sum(map(is_download, store.fake.requests)) > 2 and (429, "", headers)
    reader = Reader(store)
    with pytest.raises(SourceError) as raised:
        reader.read()
    assert (raised.value.outcome, raised.value.retry_after, len(slept)) == (Outcome.RATE_LIMITED, delay, pauses)
    assert sum(map(is_download, store.fake.requests)) == 3 + pauses
    store.fake.interfere = lambda request: None
    assert reader.texts(later(store)) == ["Mail 2"]
