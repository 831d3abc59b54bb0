import codecs
import re
import subprocess
import sys
from datetime import timedelta

import pytest

from adapters.sources.contract import Checkpoint, Outcome, SetAside, SourceError
from adapters.sources.items import Person
from tests.sources.stores import MONDAY, IcsStore, calendar, event, open_source

NINE = "DTSTART;TZID=Europe/Brussels:20260302T090000"
LUNCH = event("lunch", "SUMMARY:Lunch", "DTSTART:20260302T110000Z")


@pytest.fixture
def store(tmp_path):
    return IcsStore(tmp_path)


def poll(store, data=None, **visit):
    if data is not None:
        store.path.write_bytes(data)
    return open_source(store, **visit).poll(Checkpoint())


def starts(batch):
    return [f"{found.start:%a %H:%M}" for found in batch.events]


def custom_zone(offset):
    rule = ["DTSTART:16010101T000000", f"TZOFFSETFROM:{offset}", f"TZOFFSETTO:{offset}"]
    return ["BEGIN:VTIMEZONE", "TZID:Custom", "BEGIN:STANDARD", *rule, "END:STANDARD", "END:VTIMEZONE"]


@pytest.mark.parametrize(
    ("header", "start", "local"),
    [
        ([], ";TZID=Asia/Riyadh:20260302T160000", "Mon 14:00"),
        ([], ";TZID=Pacific Standard Time:20260301T160000", "Mon 01:00"),
        ([], ":20260302T233000Z", "Tue 00:30"),
        ([], ":20260302T090000", "Mon 09:00"),
        (["X-WR-TIMEZONE:America/New_York"], ":20260302T090000", "Mon 15:00"),
        (["X-WR-TIMEZONE:Eastern Standard Time"], ":20260302T090000", "Mon 15:00"),
        (["X-WR-TIMEZONE:/Atlantis/"], ":20260302T090000Z", "Mon 10:00"),
        (["X-WR-TIMEZONE:GMT+0300"], ":20260302T090000", "Mon 07:00"),
        (["X-WR-TIMEZONE:Custom", *custom_zone("+0500")], ":20260302T090000", "Mon 05:00"),
        (custom_zone("+0500"), ";TZID=Custom:20260302T090000", "Mon 05:00"),
    ],
)
def test_times_are_in_the_owners_zone(store, header, start, local):
    assert starts(poll(store, calendar(header, event("a", f"DTSTART{start}")))) == [local]


def test_two_calendars_may_give_different_zones_one_name(store):
    both = (calendar(custom_zone(z), event(z, "DTSTART;TZID=Custom:20260302T090000")) for z in ("+0500", "-0100"))
    assert starts(poll(store, b"".join(both))) == ["Mon 05:00", "Mon 11:00"]


def test_only_what_overlaps_the_agenda_is_delivered(store):
    data = calendar(
        event("a", "SUMMARY:Sunday", "DTSTART;VALUE=DATE:20260301"),
        event("b", "SUMMARY:Monday", "DTSTART;VALUE=DATE:20260302"),
        event("c", "SUMMARY:Sabbatical", "DTSTART:20260101T090000Z", "DTEND:20260601T090000Z"),
        event("d", "SUMMARY:Next week", "DTSTART:20260308T230000Z"),
        event("e", "SUMMARY:Midnight", "DTSTART:20260301T230000Z"),
    )
    assert [(found.title, found.all_day, (found.end - found.start).days) for found in poll(store, data).events] == [
        ("Sabbatical", False, 151),
        ("Midnight", False, 0),
        ("Monday", True, 1),
    ]


def test_a_series_follows_its_exceptions_and_keeps_its_ids(store):
    daily = event("a", NINE, "RRULE:FREQ=DAILY;COUNT=5", "EXDATE:20260303T080000Z")
    before = poll(store, calendar(daily))
    moved = event("a", "RECURRENCE-ID:20260304T080000Z", "DTSTART:20260304T150000Z")
    cancelled = event("a", "RECURRENCE-ID:20260305T080000Z", "DTSTART:20260305T080000Z", "STATUS:CANCELLED")
    no = "ATTENDEE;PARTSTAT=DECLINED:MAILTO:Sam@rivera.example"
    declined = event("a", "RECURRENCE-ID:20260306T080000Z", "DTSTART:20260306T080000Z", no)
    after = poll(store, calendar(moved, daily, cancelled, declined))
    assert starts(before) == ["Mon 09:00", "Wed 09:00", "Thu 09:00", "Fri 09:00"]
    assert starts(after) == ["Mon 09:00", "Wed 16:00"]
    assert [found.id for found in after.events] == [found.id for found in before.events[:2]]
    assert len({found.id for found in before.events}) == 4


def test_people_are_the_others_and_an_alarm_adds_none(store):
    alarm = ["BEGIN:VALARM", "TRIGGER:soon", "ATTENDEE:mailto:pager@rivera.example", "END:VALARM"]
    bo = "ATTENDEE;PARTSTAT=TENTATIVE;CN=bo@lind.example:mailto:bo@lind.example"
    [found] = poll(store, calendar(event("a", NINE, *alarm, bo, "ORGANIZER:mailto:sam@rivera.example"))).events
    assert found.people == (Person("", "bo@lind.example"),)


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["SUMMARY:When?"], "it has no DTSTART"),
        ([NINE, "DTSTART:20260302T100000Z"], "it has more than one DTSTART"),
        ([NINE, "DTEND:noon"], "its DTEND is not valid"),
        ([NINE, "RRULE:FREQ=SECONDLY"], "it repeats too often"),
        (["DTSTART:19000101T090000Z", "RRULE:FREQ=HOURLY;BYDAY=MO;COUNT=999999"], "it repeats too often"),
        ([NINE, "DURATION:P9000D", "RRULE:FREQ=HOURLY"], "it lasts far longer than the time between its repeats"),
        ([NINE, "RRULE:FREQ=DAILY;INTERVAL=0"], "its RRULE is not valid"),
        ([NINE, "RRULE:FREQ=DAILY;BYMONTH=2;BYMONTHDAY=30"], "its RRULE matches no date"),
        ([NINE, "RRULE:FREQ=DAILY;ZEBRA=1"], "its times or repeat rule are not valid"),
    ],
)
def test_a_bad_series_is_named_and_costs_no_neighbour(store, lines, cause):
    batch = poll(store, calendar(event("bad", *lines), ["BEGIN:VTODO", "DUE:never", "END:VTODO"], LUNCH))
    assert (starts(batch), batch.set_aside) == (["Mon 12:00"], [SetAside("line 3", cause)])


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "not a calendar"),
        (b"<html>Please sign in</html>", "not a calendar"),
        (calendar(LUNCH)[:-20], "cut short"),
        (calendar(LUNCH) + calendar(LUNCH)[:40], "cut short"),
    ],
)
def test_what_is_no_whole_calendar_is_a_failure_and_not_a_free_day(store, data, cause):
    with pytest.raises(SourceError, match=cause) as raised:
        poll(store, data)
    assert raised.value.outcome == Outcome.PROVIDER_FAILED


@pytest.mark.parametrize(
    "save",
    [
        lambda data: codecs.BOM_UTF8 + data,
        lambda data: data.decode().encode("utf-16"),
        lambda data: data.replace(b"MO,TU", b"MO, TU"),
        lambda data: data.replace(b"\r\n", b"\n").rstrip(),
        lambda data: b"\n" + data.replace(b"\r\n", b"\r\n\r\n"),
        lambda data: data.replace(b"\xc3", b"\xc3\r\n "),
        lambda data: re.sub(rb"(?m)^(BEGIN:\w+|END:\w+|RRULE:.*|[A-Z]+(;TZID)?)", lambda name: name[0].lower(), data),
    ],
)
def test_the_way_a_file_is_saved_changes_nothing(store, save):
    data = calendar(event("a", "SUMMARY:Café", NINE, "RRULE:FREQ=WEEKLY;BYDAY=MO,TU"))
    plain = poll(store, data).events
    assert len(plain) == 2 and poll(store, save(data)).events == plain


def test_a_folder_is_one_agenda_and_its_file_names_reveal_no_address(store, tmp_path):
    store.settings = {"path": str(tmp_path)}
    (tmp_path / "home").mkdir()
    (tmp_path / "home/ana@silva.example.ICS").write_bytes(calendar(event("bad"), LUNCH, event("a", NINE)))
    (tmp_path / "._work.ics").write_bytes(b"\0\5")
    batch = poll(store, calendar(LUNCH))
    assert starts(batch) == ["Mon 09:00", "Mon 12:00"]
    assert [item.place for item in batch.set_aside] == ["file 1 by name, line 3"]


def test_an_unchanged_poll_loads_no_calendar_library(store):
    script = f"""
import sys, types
from adapters.sources.contract import Checkpoint
from tests.sources.stores import open_source
source = open_source(types.SimpleNamespace(kind="ics", settings={store.settings}))
print(source.poll(Checkpoint({poll(store).cursor!r})).events, "icalendar" in sys.modules)
"""
    root = __file__.removesuffix("tests/sources/test_ics.py")
    assert subprocess.check_output([sys.executable, "-c", script], text=True, cwd=root).split() == ["None", "False"]


def test_every_public_sample_is_read_or_set_aside_with_a_cause(store, public_data):
    batches = {}
    for file in (public_data / "samples/ics").glob("*/*.ics"):
        store.settings = {"path": str(file)}
        batches[file.stem] = poll(store, agenda=(MONDAY.replace(2020, 1, 20), MONDAY.replace(2020) + timedelta(7)))
    skipped = [item for batch in batches.values() for item in batch.set_aside]
    assert len(batches) > 100 and len(skipped) < 10 and all(item.cause for item in skipped)
    assert len(batches["issue_18_cancel_status"].events) == 2
