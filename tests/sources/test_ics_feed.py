from contextlib import closing
from datetime import timedelta

import pytest

from adapters.sources.calendar.ics import IcsSettings
from adapters.sources.contract import Checkpoint, Outcome, SourceError
from tests.resident import files_under
from tests.sources.stores import MONDAY, MORNING, Reader, open_source
from tests.sources.web_stores import OUTLOOK_REFUSAL, IcsFeedStore


@pytest.fixture
def store(tmp_path):
    with closing(IcsFeedStore(tmp_path)) as store:
        store.put("a", "Review", MORNING)
        yield store


@pytest.mark.parametrize("typed", ["webcal://c.example/a?k=1", " <WEBCALS://c.example/a?k=1#x> ", "c.example/a?k=1"])
def test_an_address_is_taken_as_people_paste_it(typed):
    assert IcsSettings(url=typed).url == "https://c.example/a?k=1"


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        (["url=https://sam:zebra@c.example/a.ics"], "caldav"),
        (["url=file:///zebra.ics"], "https://"),
        (["path=https://c.example/zebra.ics"], "url="),
        (["path=a.ics", "url=https://c.example/zebra.ics"], "not both"),
    ],
)
def test_wrong_settings_are_refused_without_being_repeated(sam, settings, named):
    said = sam.run("source", "add", "work", "ics", *settings, code=2).err
    assert named in said and "zebra" not in said


def test_a_download_is_conditional_until_the_agenda_moves_on(store):
    store.server.script = [(200, store.snapshot(), {"Last-Modified": "Sun, 01 Mar 2026 10:00:00 GMT"})]
    reader = Reader(store)
    for _ in range(3):
        reader.read()
    reader.read(open_source(store, agenda=(MONDAY, MONDAY + timedelta(days=1))))
    sent = [[name for name in request.headers if name.startswith("if-")] for request in store.server.requests]
    assert sent == [[], ["if-modified-since"], ["if-none-match"], []]
    assert [event.title for event in reader.batches[0].events] == ["Review"]


def test_a_new_stamp_on_each_download_is_no_change(store):
    reader = Reader(store)
    reader.read()
    store.events["a"].insert(1, "DTSTAMP:20260302T110000Z")
    reader.read()
    assert reader.batches[0].events is None


@pytest.mark.parametrize(
    ("answer", "outcome"),
    [
        ((403, "zebra"), Outcome.AUTH_FAILED),
        ((404, "zebra"), Outcome.PROVIDER_FAILED),
        ((200, "<html>Sign in, zebra"), Outcome.PROVIDER_FAILED),
        ((200, "BEGIN:VCALENDAR\r\n"), Outcome.PROVIDER_FAILED),
    ],
)
def test_a_dead_address_is_no_empty_calendar_and_stays_secret(store, answer, outcome):
    store.server.answer = lambda request: answer
    with pytest.raises(SourceError) as raised:
        open_source(store).poll(Checkpoint())
    error = raised.value
    assert error.outcome == outcome and "pulse source login test" in error.fix
    assert "zebra" not in error.cause + error.fix and "127.0.0.1" not in error.cause + error.fix


def test_an_outlook_that_still_refuses_is_answered_with_the_other_way_in(store):
    store.server.answer = lambda request: OUTLOOK_REFUSAL
    with pytest.raises(SourceError, match="only to browsers") as raised:
        open_source(store).poll(Checkpoint())
    assert "outlook-calendar" in raised.value.fix


def test_an_address_given_at_login_is_kept_with_the_secrets_alone(sam, store):
    sam.run("source", "add", "work", "ics")
    assert "pulse source login work" in sam.run("source", "check", "work", code=1).out
    sam.run("source", "login", "work", stdin=store.url.encode())
    sam.wake()
    assert "Review" in sam.read("NOW.md")
    assert [path.parent.name for path, held in files_under(sam.root).items() if b"private-zebra" in held] == ["secrets"]


def test_an_address_given_as_a_setting_is_kept_with_the_secrets_too(sam, store):
    assert "login" not in sam.run("source", "add", "work", "ics", f"url={store.server.url}/old").out
    sam.run("source", "set", "work", f"url={store.url}")
    sam.wake()
    assert "Review" in sam.read("NOW.md")
    assert [path.parent.name for path, held in files_under(sam.root).items() if b"private-zebra" in held] == ["secrets"]
