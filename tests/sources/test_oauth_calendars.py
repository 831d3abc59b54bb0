"""What Google's and Outlook's calendars do alike."""

from dataclasses import replace
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from adapters.sources.calendar.parsing import expand
from adapters.sources.contract import Checkpoint, Outcome, SourceError
from adapters.sources.events import newer_copy
from tests.sources.api_stores import CALENDAR_STORES, opened
from tests.sources.stores import MORNING, OWNER, calendar, event, open_source


@pytest.fixture(params=CALENDAR_STORES)
def diary(request, tmp_path):
    yield from opened(request.param, tmp_path)


def titles(diary):
    return [event.title for event in open_source(diary).poll(Checkpoint()).events]


@pytest.mark.parametrize("zone", ["Pacific/Auckland", "America/Los_Angeles"])
def test_an_all_day_event_lies_between_the_owners_midnights(diary, zone):
    for day in (1, 2, 3):
        diary.put_day(f"d{day}", f"Day {day}", date(2026, 3, day))
    start = datetime(2026, 3, 2, tzinfo=ZoneInfo(zone))
    agenda = (start, start + timedelta(days=1))
    [event] = open_source(diary, owner=replace(OWNER, zone=start.tzinfo), agenda=agenda).poll(Checkpoint()).events
    assert (event.title, event.all_day, (event.start, event.end)) == ("Day 2", True, agenda)


def test_every_page_is_read_and_a_declined_event_is_left_out(diary):
    diary.fake.page_size = 1
    for title in "ABC":
        diary.put(title, title, MORNING)
    diary.decline("B")
    assert titles(diary) == ["A", "C"]


def test_calendars_are_chosen_by_name_and_share_an_event_once(diary):
    diary.put("a", "Own", MORNING)
    diary.put("a", "Own", MORNING, calendar="Team")
    diary.put("b", "Stand-up", MORNING, calendar="Team")
    assert titles(diary) == ["Own"]
    diary.settings["calendars"] = "primary, team"
    assert titles(diary) == ["Own", "Stand-up"]
    diary.settings["calendars"] = "primary, teem"
    with pytest.raises(SourceError, match="name 2") as raised:
        titles(diary)
    assert raised.value.outcome == Outcome.TOOL_ABSENT


def test_a_reply_of_another_kind_is_not_a_free_day(diary):
    diary.fake.interfere = lambda request: request.path.endswith(("events", "View")) and (200, {"status": "ok"})
    with pytest.raises(SourceError) as raised:
        titles(diary)
    assert raised.value.outcome == Outcome.PROVIDER_FAILED


def test_free_time_and_guests_who_declined_are_known(diary):
    if diary.kind == "gcal":
        bo = {"email": "bo@lind.example", "responseStatus": "declined"}
        diary.put("a", "At home", MORNING, transparency="transparent", attendees=[bo])
    else:
        bo = {"emailAddress": {"address": "bo@lind.example"}, "status": {"response": "declined"}}
        diary.put("a", "At home", MORNING, showAs="workingElsewhere", attendees=[bo])
    diary.put("b", "Canceled: Budget", MORNING)
    [event] = open_source(diary).poll(Checkpoint()).events
    assert event.free and [person.name for person in event.people] == ["Ana Silva"]


def test_a_copy_that_was_moved_by_weeks_outdates_the_one_in_another_calendar(diary):
    changed = "updated" if diary.kind == "gcal" else "lastModifiedDateTime"
    diary.put("a", "Site visit", MORNING, **{changed: "2026-02-01T09:00:00Z"})
    diary.put("a", "Site visit", MORNING + timedelta(days=30), calendar="Team", **{changed: "2026-02-02T09:00:00Z"})
    diary.settings["calendars"] = "primary, team"
    [old] = open_source(diary).poll(Checkpoint()).events
    assert old.newer.day == f"{MORNING + timedelta(days=30):%Y-%m-%d}"


def test_a_cancelled_occurrence_outdates_only_itself_in_an_export(diary):
    if diary.kind == "gcal":
        uid = "a@silva.example"
        diary.put("a", "Review", MORNING, status="cancelled", originalStartTime={"dateTime": MORNING.isoformat()})
    else:
        uid = "040000008200E0a-weekly"
        series = {"iCalUId": uid, "seriesMasterId": "AAk", "originalStart": "2026-03-02T07:00:00Z"}
        diary.put("a", "Review", MORNING, isCancelled=True, **series)
    exported = calendar(event(uid, "SUMMARY:Review", "DTSTART:20260223T070000Z", "RRULE:FREQ=DAILY"))
    old = expand(exported, OWNER, (MORNING, MORNING + timedelta(days=2)))
    editions = open_source(diary).poll(Checkpoint()).editions
    assert [bool(newer_copy(found.id, old.editions, [editions])) for found in old.events] == [True, False]


def test_an_invitation_with_no_answer_is_known(diary):
    diary.put("a", "Accepted", MORNING)
    if diary.kind == "gcal":
        sam = {"email": diary.fake.address, "self": True, "responseStatus": "needsAction"}
        diary.put("b", "Awaited", MORNING, attendees=[sam])
        diary.put("c", "Needs none", MORNING, attendees=[sam], organizer={"email": diary.fake.address, "self": True})
        diary.put("d", "Not told", MORNING, attendees=[])
    else:
        diary.put("b", "Awaited", MORNING, responseStatus={"response": "notResponded"})
        diary.put("c", "Needs none", MORNING, responseStatus={"response": "notResponded"}, responseRequested=False)
        diary.put("d", "Not told", MORNING, responseStatus={"response": "none"})
    assert [event.awaits_answer for event in open_source(diary).poll(Checkpoint()).events] == [False, True, False, None]
