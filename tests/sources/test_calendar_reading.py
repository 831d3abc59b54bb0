"""What programs really write into calendars: odd zones, repeated UIDs, old copies and long series."""

from dataclasses import replace
from datetime import UTC, timedelta

import pytest
import recurring_ical_events
from icalendar import Calendar

from adapters.sources.calendar.copies import series_id
from adapters.sources.calendar.parsing import expand
from tests.sources.stores import MONDAY, OWNER, calendar, event

JULY = MONDAY.replace(month=7, day=6)
SAM_SAYS = "ATTENDEE;PARTSTAT={}:mailto:sam@rivera.example".format
FREE = "TRANSP:TRANSPARENT"
DAILY = "RRULE:FREQ=DAILY"
TUESDAY = "RECURRENCE-ID;TZID=Europe/Brussels:20260303T100000"


def read(*calendars, start=MONDAY, days=3, owner=OWNER):
    return expand(b"".join(calendars), owner, (start, start + timedelta(days)))


def shown(*calendars):
    content = read(*calendars)
    assert content.set_aside == []
    return [f"{found.start:%a %H} {found.title}" for found in content.events]


def visit(start="0302T10", *lines, title="Visit", uid="7"):
    return event(uid, f"SUMMARY:{title}", f"DTSTART;TZID=Europe/Brussels:2026{start}0000", "DURATION:PT1H", *lines)


@pytest.mark.parametrize(
    ("name", "winter", "summer"),
    [
        ('"(UTC-05:00) Eastern Time (US & Canada)"', -5, -4),
        ("(UTC-05:00) Eastern Time (US & Canada)", -5, -4),
        ('"(UTC-05:00) Est (É.-U. et Canada)"', -5, -4),
        ('"(UTC-08:00) Pazifik Zeit (USA & Kanada)"', -8, -7),
        ('"(UTC-06:00) Hora central (EE.UU. y Canadá)"', -6, -5),
        ('"(UTC-07:00) 山地標準時 (米国およびカナダ)"', -7, -6),
        ('"(UTC-06:00) Central America"', -6, -6),
        ('"(UTC-06:00) Amérique centrale"', -6, -6),
        ('"(UTC-07:00) Arizona"', -7, -7),
        ('"(UTC-05:00) Bogotá, Lima, Quito"', -5, -5),
        ('"(UTC+01:00) Bruxelles, Copenhague, Madrid, Paris"', 1, 2),
        ("(GMT+01.00) Amsterdam\\, Berlijn\\, Bern", 1, 2),
        ('"(UTC+01:00) West-Centraal-Afrika"', 1, 1),
        ('"(UTC) Dublín, Edimburgo, Lisboa, Londres"', 0, 1),
        ('"(UTC+00:00) Monrovia, Reykjavik"', 0, 0),
        ('"(UTC) Koordinierte Weltzeit"', 0, 0),
        ('"(UTC+02:00) Athènes, Bucarest"', 2, 3),
        ('"(UTC+05:30) Chennai, Kolkata, Mumbai, New Delhi"', 5.5, 5.5),
        ('"(UTC+09:00) 大阪、札幌、東京"', 9, 9),
        ('"(UTC+10:00) Canberra, Melbourne, Sydney"', 11, 10),
        ('"(UTC+10:00) Brisbane"', 10, 10),
        ('"(UTC+01:00) Амстердам, Берлин"', 1, None),
        ("Eastern Time (US & Canada)", -5, -4),
        ("Central Time (US & Canada)", -6, -5),
        ('"Amsterdam, Berlin, Bern, Rome, Stockholm, Vienna"', 1, 2),
        ("w. europe standard time", 1, 2),
        ("Pacific Daylight Time", -8, -7),
        ("US Mountain Standard Time", -7, -7),
        ("GMT Standard Time", 0, 1),
        ("Mitteleuropäische Zeit", 1, 2),
        ("/mozilla.org/20050126_1/America/New_York", -5, -4),
        ("/citadel.org/20190914_1/America/Argentina/Buenos_Aires", -3, -3),
        ("america/new york", -5, -4),
        ("US-Eastern", -5, -4),
        ("EST", -5, -4),
        ("tzone://Microsoft/Utc", 0, 0),
        ("GMT+0100", 1, 1),
        ("UTC-03:30", -3.5, -3.5),
        ("Etc/GMT+3", -3, -3),
        ('"GMT +0100 (Standard) / GMT +0200 (Daylight)"', 1, 2),
        ("Customized Time Zone", None, None),
        ("CST", None, None),
    ],
)
def test_a_zone_is_known_by_its_name_or_said_to_be_unknown(name, winter, summer):
    for day, offset in ((MONDAY, winter), (JULY, summer)):
        content = read(calendar(event("a", f"DTSTART;TZID={name}:{day:%Y%m%d}T140000")), start=day)
        [found] = content.events
        if offset is None:
            assert (found.written_time, found.all_day, found.start) == ("14:00", True, day)
            assert "time zone" in content.set_aside[0].cause
        else:
            assert found.start == day.replace(hour=14, tzinfo=UTC) - timedelta(hours=offset)


def test_a_floating_time_in_a_calendar_of_unknown_zone_is_not_the_owners():
    [found] = read(calendar(["X-WR-TIMEZONE:Atlantis"], event("a", "DTSTART:20260302T090000"))).events
    assert found.written_time == "09:00"


@pytest.mark.parametrize(
    ("title", "lines", "is_on"),
    [
        *((f"{word} Visit", [], False) for word in ("Canceled:", "Geannuleerd:", "Abgesagt:", "Cancelada:")),
        ("Annule\u0301\u00a0: Visit", [], False),
        ("[CANCELLED] Visit", [], False),
        *((f"{word}: Visit", [], False) for word in ("FW: Canceled", "Canceled event with note", "Inställt")),
        *((f"{word}: Visit", [], False) for word in ("Annulleret", "Anulowano", "Отменено")),
        *((title, [FREE], False) for title in ("CANCELLED Visit", "Visit - CANCELLED", "Visit (cancelled)")),
        ("Cancelled - orders review", ["TRANSP:OPAQUE"], True),
        ("Cancelled: orders review", ["X-MICROSOFT-CDO-BUSYSTATUS:BUSY"], True),
        ("Cancelled flights: refunds", [FREE], True),
        ("Cancelled flights: refunds", [], True),
        ("Visit", ["STATUS:CANCELED"], False),
        ("Declined: Visit", ["X-MICROSOFT-CDO-BUSYSTATUS:FREE"], False),
        ("Declined: the appeal", [], True),
        ("Visit", ["ATTENDEE;PARTSTAT=DECLINED:MAILTO:Sam%2Bwork@Rivera.example"], False),
        ("Visit", ["ATTENDEE;PARTSTAT=DECLINED:mailto:s.amrivera+x@googlemail.com"], False),
        ("Visit", ["ATTENDEE;PARTSTAT=DECLINED:mailto:s.am@rivera.example"], True),
        ("Visit", ["ATTENDEE;PARTSTAT=DECLINED:mailto:home+kim@rivera.example"], True),
        ("Visit", ["ATTENDEE;PARTSTAT=DECLINED:mailto:samrivera@gmail.com", SAM_SAYS("ACCEPTED")], True),
    ],
)
def test_what_is_cancelled_or_declined_is_left_out(title, lines, is_on):
    owner = replace(OWNER, addresses=OWNER.addresses | {"sam.rivera@gmail.com", "home+sam@rivera.example"})
    assert len(read(calendar(visit("0302T10", *lines, title=title)), owner=owner).events) == is_on


def test_only_those_who_may_come_are_met():
    guests = [
        "ORGANIZER;CN=Bo:mailto:bo@lind.example",
        "ATTENDEE;PARTSTAT=DECLINED:mailto:bo@lind.example",
        "ATTENDEE;CUTYPE=ROOM;CN=Room 4:mailto:four@rivera.example",
        "ATTENDEE;CN=Atrium:mailto:atrium@rivera.example",
        "ATTENDEE;CN=Me:mailto:sam+work@rivera.example",
        "ATTENDEE;CN=Cy:mailto:cy@okafor.example",
    ]
    [found] = read(calendar(visit("0302T10", "LOCATION:Atrium\\; Teams", *guests))).events
    assert [person.name for person in found.people] == ["Cy"]


def test_outlooks_own_properties_say_what_is_free_and_all_day():
    times = "DTSTART:20260301T230000Z", "DTEND:20260302T230000Z"
    away = event("a", *times, "X-MICROSOFT-CDO-ALLDAYEVENT:TRUE", "TRANSP:OPAQUE", "X-MICROSOFT-CDO-BUSYSTATUS:FREE")
    [found] = read(calendar(away)).events
    assert (found.all_day, found.free, found.start, found.end) == (True, True, MONDAY, MONDAY + timedelta(1))


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        ([visit("0301T10"), visit(), visit("0303T10", "SEQUENCE:1")], ["Mon 10 Visit", "Tue 10 Visit"]),
        ([visit(), visit(title="Choir")], ["Mon 10 Choir", "Mon 10 Visit"]),
        ([visit(), visit("0302T15", "SEQUENCE:2", title="Choir")], ["Mon 10 Visit", "Mon 15 Choir"]),
        ([visit("0301T10", "SEQUENCE:1"), visit()], ["Mon 10 Visit"]),
        ([visit(), visit("0312T10", "SEQUENCE:2", title="Visit with the board")], ["Mon 10 Visit"]),
        ([visit(), visit("0302T15", "SEQUENCE:1", title="Updated: Visit")], ["Mon 15 Updated: Visit"]),
        ([visit(), visit()], ["Mon 10 Visit"]),
        ([visit("0302T15", "SEQUENCE:1"), visit()], ["Mon 15 Visit"]),
        ([visit(), visit(title="Canceled: Visit")], []),
        ([visit("0303T10", DAILY), visit(title="Choir")], ["Mon 10 Choir", "Tue 10 Visit", "Wed 10 Visit"]),
        ([visit("0302T10", DAILY, "STATUS:CANCELLED"), visit("0303T12", TUESDAY)], []),
    ],
)
def test_events_that_share_a_uid_are_all_there_unless_one_revises_another(events, expected):
    assert shown(calendar(*events)) == expected
    assert len({found.id for found in read(calendar(*events)).events}) == len(expected)


OLD, NEW = "20260201T090000Z", "20260220T090000Z"


@pytest.mark.parametrize(
    ("older", "newer", "expected"),
    [
        ([visit("0302T10", f"DTSTAMP:{NEW}")], [visit("0302T15", "SEQUENCE:1", f"DTSTAMP:{OLD}")], ["Mon 15"]),
        ([visit("0302T10", f"DTSTAMP:{OLD}")], [visit("0302T15", f"DTSTAMP:{NEW}")], ["Mon 15"]),
        (
            [visit("0302T10", f"LAST-MODIFIED:{OLD}", f"DTSTAMP:{NEW}")],
            [visit("0302T15", f"LAST-MODIFIED:{NEW}", f"DTSTAMP:{OLD}")],
            ["Mon 15"],
        ),
        ([visit()], [visit("0302T15")], ["Mon 10", "Mon 15"]),
        ([visit()], [visit("0302T15", "SEQUENCE:1", title="Choir")], ["Mon 10", "Mon 15"]),
        ([visit(uid="a@b")], [visit("0302T15", "SEQUENCE:1", title="Tour", uid="a@b")], ["Mon 10", "Mon 15"]),
        ([visit(title="Call Ana")], [visit("0310T15", "SEQUENCE:1", title="Call the plumber")], ["Mon 10"]),
        ([visit("0302T10", f"DTSTAMP:{OLD}")], [visit("0310T10", f"DTSTAMP:{NEW}")], ["Mon 10"]),
        ([visit("0302T10", f"DTSTAMP:{OLD}")], [visit("0303T10", f"DTSTAMP:{NEW}", "STATUS:CANCELLED")], ["Mon 10"]),
        ([visit()], [visit("0302T15", "SEQUENCE:1", title="Moved: Visit")], ["Mon 15"]),
        ([visit(uid="a@b")], [visit("0302T15", f"DTSTAMP:{NEW}", title="Choir", uid="a@b")], ["Mon 10", "Mon 15"]),
        ([visit()], [visit("1102T10", "SEQUENCE:1")], []),
        ([visit()], [visit("0220T10", "SEQUENCE:1")], []),
        ([visit()], [visit("0302T10", SAM_SAYS("DECLINED"))], []),
        ([visit("0302T10", "STATUS:CANCELLED")], [visit("0302T10", "SEQUENCE:1")], ["Mon 10"]),
        ([visit(uid="a@b")], [["METHOD:CANCEL"], event("a@b", "SEQUENCE:1")], []),
        ([visit()], [["METHOD:COUNTER"], visit("0302T15", f"DTSTAMP:{NEW}")], ["Mon 10"]),
        ([visit("0302T10", DAILY)], [["METHOD:CANCEL"], visit("0303T10", TUESDAY)], ["Mon 10", "Wed 10"]),
        ([visit("0302T10", DAILY)], [visit("0303T15", TUESDAY)], ["Mon 10", "Tue 15", "Wed 10"]),
        ([visit("0302T10", DAILY)], [visit("0603T10", TUESDAY, "SEQUENCE:1")], ["Mon 10", "Wed 10"]),
        ([visit("0302T10", DAILY)], [visit("0302T10", DAILY, "EXDATE:20260303T090000Z")], ["Mon 10", "Wed 10"]),
        ([visit("0302T10", DAILY)], [visit("0303T11", DAILY, "SEQUENCE:1")], ["Tue 11", "Wed 11"]),
        ([visit("0102T10", DAILY)], [visit("0102T10", f"{DAILY};UNTIL=20260110T000000Z", "SEQUENCE:1")], []),
    ],
)
def test_the_newer_copy_holds_in_either_order(older, newer, expected):
    for calendars in ((older, newer), (newer, older)):
        assert [line[:6] for line in shown(*(calendar(*events) for events in calendars))] == expected


def test_outlooks_ids_lead_to_the_uid_that_other_calendars_have():
    head, rest = "040000008200E00074C5B7101A82E008", "0" * 32 + "10000000"
    wrapped = b"vCal-Uid\1\0\0\0visit@silva.example\0".hex()
    assert series_id(f"{head}07EA0302{rest}{'AB' * 16}", "") == series_id(f"{head}00000000{rest}{'ab' * 16}", "")
    assert series_id(f"{head}07EA0302{rest}{wrapped}", "") == series_id("visit@silva.example", "")


@pytest.mark.parametrize(
    ("header", "start", "rule"),
    [
        ([], ";TZID=America/New_York:20250704T090000", "WEEKLY;INTERVAL=2;BYDAY=MO,TU,FR"),
        ([], ";TZID=America/New_York:20251004T090000", "HOURLY;INTERVAL=7;BYDAY=MO,WE"),
        ([], ";VALUE=DATE:20250704", "DAILY;INTERVAL=3;COUNT=83"),
        ([], ":20250704T090000", "DAILY;UNTIL=20260303T120000"),
        (["X-WR-TIMEZONE:Europe/Brussels"], ":20250704T090000Z", "DAILY"),
    ],
)
def test_skipping_the_past_of_a_series_changes_no_occurrence(header, start, rule):
    data = calendar(header, event("a", f"DTSTART{start}", f"RRULE:FREQ={rule}"))
    walked = recurring_ical_events.of(Calendar.from_ical(data)).between(MONDAY, MONDAY + timedelta(14))
    starts = [found["DTSTART"].dt for found in walked]
    expected = [f"{day.astimezone(OWNER.zone) if getattr(day, 'tzinfo', None) else day:%d %H}" for day in starts]
    assert expected and [f"{found.start:%d %H}" for found in read(data, days=14).events] == expected


def test_an_old_series_is_read_and_many_costly_ones_cost_no_neighbour(monkeypatch):
    monkeypatch.setattr("adapters.sources.calendar.repeats._MAX_STEPS_IN_ALL", 8_000)
    hourly = [event(f"h{number}", "DTSTART:19000101T090000Z", "RRULE:FREQ=HOURLY") for number in range(5)]
    birthday = event("b", "SUMMARY:Birthday", "DTSTART;VALUE=DATE:16040302", "RRULE:FREQ=YEARLY")
    content = read(calendar(*hourly, birthday, visit("0101T10", DAILY)))
    assert [item.cause for item in content.set_aside] == ["it repeats too often"] * 3
    assert [found.title for found in content.events if found.title] == ["Birthday", "Visit", "Visit", "Visit"]
