"""What is particular to Gmail and Google Calendar."""

import json
from datetime import timedelta

import pytest

from adapters.sources.calendar.parsing import expand
from adapters.sources.contract import Checkpoint, Outcome, SourceError
from adapters.sources.google import gmail as gmail_module
from tests.sources.api_stores import GmailStore, GoogleCalendarStore, opened
from tests.sources.fake_google import error
from tests.sources.fake_oauth import dialogue
from tests.sources.stores import MONDAY, MORNING, OWNER, Reader, calendar, event, open_source

NOON = MONDAY + timedelta(hours=12)


@pytest.fixture
def gmail(tmp_path):
    yield from opened(GmailStore, tmp_path)


@pytest.fixture
def gcal(tmp_path):
    yield from opened(GoogleCalendarStore, tmp_path)


def test_a_client_file_may_have_a_bom_and_cannot_redirect_tokens(gmail):
    client = json.loads(gmail.client_file.read_text())
    client["installed"]["token_uri"] = f"{gmail.fake.url}/elsewhere"
    gmail.client_file.write_text(json.dumps(client, indent=2), encoding="utf-8-sig", newline="\r\n")
    assert open_source(gmail).account() == "sam@rivera.example" and not gmail.fake.asked("elsewhere")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{"web": {"client_id": "a", "client_secret": "hunter2"}}', "web application"),
        (b'{"type": "service_account", "private_key": "hunter2"}', "not a Google client file"),
        (b'{"installed": {"client_secret": "hunter2"}}', "not a Google client file"),
        ('{"installed": "hunter2"}'.encode("utf-16"), "UTF-8"),
        (b"[" * 200_000, "not a Google client file"),
    ],
    ids=["web", "service account", "no id", "UTF-16", "deep"],
)
def test_another_file_is_named_for_what_it_is(gmail, content, cause):
    gmail.client_file.write_bytes(content)
    with pytest.raises(SourceError, match=cause) as raised:
        open_source(gmail).account()
    assert raised.value.outcome == Outcome.TOOL_ABSENT and "hunter2" not in raised.value.cause


@pytest.mark.parametrize(("seconds", "testing", "days"), [(None, False, 0), (None, True, 7), (86_400, True, 1)])
def test_a_known_deadline_is_told_and_no_wake_moves_it(gmail, seconds, testing, days):
    gmail.fake.sign_in_seconds, gmail.settings["testing"], told = seconds, testing, []
    open_source(gmail).login(dialogue(told))
    Reader(gmail).read()
    assert open_source(gmail).credential_expires_at() == (NOON + timedelta(days=days) if days else None)
    assert ("publish it" in told[-1]) == bool(days) and gmail.credential.stored == 1


@pytest.mark.parametrize(
    ("reason", "outcome"),
    [
        ("rateLimitExceeded", Outcome.RATE_LIMITED),
        ("userRateLimitExceeded", Outcome.RATE_LIMITED),
        ("accessNotConfigured", Outcome.TOOL_ABSENT),
        ("insufficientPermissions", Outcome.AUTH_FAILED),
    ],
)
def test_a_403_is_read_by_its_reason(gmail, reason, outcome):
    gmail.fake.interfere = lambda request: request.method == "GET" and error(403, reason)
    with pytest.raises(SourceError) as raised:
        Reader(gmail).read()
    assert raised.value.outcome == outcome


def test_an_idle_poll_asks_for_the_history_alone(gmail):
    gmail.add("Hello")
    reader = Reader(gmail)
    reader.read()
    gmail.fake.requests.clear()
    assert reader.read() == []
    assert [request.path.rpartition("/")[2] for request in gmail.fake.requests] == ["token", "history"]


def test_an_expired_history_is_caught_up_without_a_gap_or_a_repeat(gmail):
    gmail.add("Before")
    reader = Reader(gmail)
    reader.read()
    gmail.add("Meanwhile")
    gmail.fake.expire_history()
    assert (reader.texts(), reader.batches[0].gap) == (["Meanwhile"], None)
    assert reader.checkpoint.cursor == str(gmail.fake.history_id)


def test_a_large_import_of_old_mail_is_not_downloaded(gmail):
    reader = Reader(gmail)
    reader.read()
    gmail.fake.page_size = 2
    for n in range(3):
        gmail.add("Old", at=MONDAY - timedelta(days=400 + n))
    gmail.add("New")
    assert reader.texts() == ["New"]


def test_a_category_can_be_excluded(gmail):
    gmail.fake.mails[gmail.add("Sale")]["labelIds"].append("CATEGORY_PROMOTIONS")
    gmail.add("Hello")
    gmail.settings["exclude_folders"] = "promotions"
    assert Reader(gmail).texts() == ["Hello"]


def test_a_backlog_waits_for_the_quota(gmail, monkeypatch):
    clock = [0]
    monkeypatch.setattr(gmail_module, "POLL_UNITS", 40)
    monkeypatch.setattr(gmail_module.time, "sleep", lambda seconds: clock.append(clock[-1] + seconds))
    monkeypatch.setattr(gmail_module, "time", type("Clock", (), {"monotonic": lambda: clock[-1]}))
    for _ in range(3):
        gmail.add("Hello")
    reader = Reader(gmail)
    reader.read()
    assert [len(batch.messages) for batch in reader.batches if batch.messages] == [2, 1] and clock[-1] == 60


def test_an_occurrence_has_the_id_of_its_icalendar_export(gcal):
    gcal.put("weekly", "Review", NOON, originalStartTime={"dateTime": MORNING.isoformat()})
    exported = calendar(event("weekly@silva.example", "DTSTART:20260223T070000Z", "RRULE:FREQ=WEEKLY"))
    [expected] = expand(exported, OWNER, (MONDAY, MONDAY + timedelta(days=1))).events
    assert [found.id for found in open_source(gcal).poll(Checkpoint()).events] == [expected.id]


def test_rooms_calendars_aliases_and_working_locations_are_nobody(gcal):
    guests = [{"email": "room@rivera.example", "resource": True}, {"email": "alias@rivera.example", "self": True}]
    gcal.put("a", "Review", NOON, attendees=guests, organizer={"email": "c_1@group.calendar.google.com"})
    gcal.put("b", "Home", NOON, eventType="workingLocation")
    assert [(found.title, found.people) for found in open_source(gcal).poll(Checkpoint()).events] == [("Review", ())]


def test_an_empty_page_may_not_be_the_last(gcal):
    gcal.put("a", "Review", NOON)
    empty = 200, {"kind": "calendar#events", "nextPageToken": "0"}
    gcal.fake.interfere = lambda request: "timeMin" in request.query and "pageToken" not in request.query and empty
    assert len(open_source(gcal).poll(Checkpoint()).events) == 1
