"""What the briefs say of meetings."""

from tests.resident import at
from tests.sources.stores import calendar, event


def morning(sam, *calendars):
    for number, events in enumerate(calendars):
        path = sam.root / f"{number}.ics"
        path.write_bytes(calendar(*events))
        sam.run("source", "add", f"diary{number}", "ics", f"path={path}")
    sam.wake(at("06:00"))
    return sam.said("morning")[0]


def meeting(title, start, *lines, zone="Europe/Brussels"):
    return event(title, f"SUMMARY:{title}", f"DTSTART;TZID={zone}:2026{start}00", "DURATION:PT2H", *lines)


def test_free_time_and_a_time_in_an_unknown_zone_are_shown_and_clash_with_nothing(sam):
    events = [
        meeting("Home", "0302T0900", "TRANSP:TRANSPARENT"),
        meeting("Review", "0302T1000"),
        meeting("Call", "0302T1020", zone="Atlantis"),
    ]
    text = morning(sam, events)
    assert "- Call: at 10:20 in an unknown time zone, so check when that is\n- 09:00 Home\n- 10:00 Review\n" in text


def test_a_day_is_not_called_free_while_an_event_is_unreadable(sam):
    text = morning(sam, [event("bad", "DTSTART:noon")])
    assert "No meetings" not in text and "1 event in the calendar “diary0” could not be read" in text


def test_the_newer_copy_in_another_calendar_holds_also_in_a_replay(sam):
    older = [meeting("Site visit", "0302T1000"), meeting("Review", "0302T1200"), meeting("Choir", "0302T1900")]
    newer = [
        meeting("Site visit", "0302T1500", "SEQUENCE:1"),
        meeting("Review", "0609T1200", "SEQUENCE:1"),
        meeting("Choir", "0302T1900", "SEQUENCE:1", "STATUS:CANCELLED"),
    ]
    assert morning(sam, newer, older).endswith("Today:\n- 15:00 Site visit\n- Review has moved to Tue 9 Jun 12:00")
    assert sam.json("replay", "last")["identical"]


def test_a_move_within_one_source_is_told_and_equal_meetings_keep_their_people(sam):
    review = ["SUMMARY:Review", "DTSTART;TZID=Europe/Brussels:20260302T100000", "DURATION:PT1H"]
    older = calendar(meeting("Lunch", "0302T1200"), event("a", *review, "ATTENDEE;CN=Bo Lind:mailto:bo@lind.example"))
    newer = calendar(meeting("Lunch", "0303T1300", "SEQUENCE:1"), event("b", *review))
    (sam.root / "both.ics").write_bytes(older + newer)
    sam.run("source", "add", "diary", "ics", f"path={sam.root / 'both.ics'}")
    assert "Today:\n- 10:00 Review, with Bo Lind\n- Lunch has moved to tomorrow 13:00" in morning(sam)
    assert sam.json("replay", "last")["identical"]
