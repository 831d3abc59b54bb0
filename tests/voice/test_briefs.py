import pytest

from tests.resident import LEASE, at
from tests.voice.homes import calendar, task


@pytest.mark.parametrize("count", [3, 1000])
def test_briefs_and_now_stay_short_however_crowded_life_is(sam, count):
    for n in range(count):
        task(sam, f"t{n}", f"File report {n}", due=f"2026-03-{n % 28 + 1:02}", person="Ana Silva")
    for n in range(5):
        task(
            sam, f"w{n}", f"Get quote {n}", status="waiting", person="Bo Lind", remind_at=f"2026-03-0{2 + n % 2}T22:00"
        )
        sam.note(f"threads/r{n}.md", f"---\ntype: workthread\nrecheck: 2026-03-01\n---\n# Roof {n}\n")
    sam.note("Direction.md", "## This week\n- Rest\n- Run\n- Read\n## This year\n- Move house\n")
    calendar(sam, {f"Call {d}{h}": f":2026030{d}T{h:02}0000Z" for d in (2, 3) for h in range(7, 21)})
    for n in range(9):
        sam.run("source", "add", f"gone{n}", "jsonl", f"path={sam.root / 'gone'}")
    sam.wake(at("06:00"))
    now = sam.read("NOW.md")
    sam.hear("m", LEASE)
    sam.run("task", "done", "t0")
    sam.wake(at("20:00"))
    [morning], [evening] = sam.said("morning"), sam.said("evening")
    for brief in (morning, evening):
        assert len(brief.splitlines()) <= 15 and max(map(len, brief.splitlines())) < 250
        assert all(part in brief for part in ("File report", "Call", "Reminders", "Bo Lind", "could not be read"))
    assert "Move house" in morning and len(now.splitlines()) <= 42


def test_the_morning_answers_first(sam):
    sam.hear("m", LEASE, at("05:30"))
    sam.wake(at("06:00"))
    assert sam.said("morning") == ["Good morning, Sam. Start with “Send Ana the signed lease”: it is due Friday."]


def test_a_late_first_wake_does_not_say_good_morning(sam):
    sam.wake(at("15:00"))
    assert sam.said("morning")[0].startswith("Good afternoon, Sam.")


def test_the_evening_says_what_changed_and_what_comes_first_tomorrow(sam):
    sam.run("task", "add", "Oil the bike")
    sam.run("task", "add", "Pay the rent", "--due", "2026-03-03")
    sam.run("task", "done", "bike")
    sam.wake(at("20:00"))
    assert sam.said("evening")[0].splitlines()[:3] == [
        "Good evening, Sam. Today: 1 done and 1 new. 1 Task is open.",
        "Done: Oil the bike.",
        "Tomorrow, start with “Pay the rent”: it is due tomorrow.",
    ]


def test_what_is_due_today_is_not_put_off_to_tomorrow(sam):
    task(sam, "rent", "Pay the rent", due="2026-03-02")
    sam.wake(at("20:00"))
    assert "Next comes “Pay the rent”: it is due today." in sam.said("evening")[0]


def test_a_task_that_waits_on_someone_is_still_open(sam):
    task(sam, "roof", "Get the roof quote", status="waiting", person="Bo Lind")
    sam.wake(at("20:00"))
    assert "1 Task is open" in sam.said("evening")[0] and "Bo Lind" in sam.said("evening")[0]


def test_meetings_fall_on_the_owners_day_and_clock(sam):
    events = {
        "New York": ";TZID=America/New_York:20260302T090000",
        "Fair": ";VALUE=DATE:20260302",
        "Late": ":20260302T224500Z",
        "Past midnight": ":20260302T231500Z",
    }
    calendar(sam, events)
    sam.wake(at("06:00"))
    sam.wake(at("20:00"))
    assert sam.said("morning")[0].endswith("Today:\n- All day: Fair\n- 15:00 New York\n- 23:45 Late")
    assert sam.said("evening")[0].endswith("Tomorrow:\n- 00:15 Past midnight")


def test_an_unreachable_calendar_is_neither_remembered_nor_called_free(sam):
    path = calendar(sam, {"Dentist": ":20260303T100000Z"})
    sam.wake(at("06:00"))
    path.unlink()
    sam.wake(at("06:00", 3))
    free, unknown = sam.said("morning")
    assert "No meetings today." in free
    assert "Your calendar could not be read" in unknown and "Dentist" not in unknown and "No meetings" not in unknown
