from tests.resident import at
from tests.voice.homes import calendar, task


def hour(start, more="", day=3):
    return f";TZID=Europe/Brussels:202603{day:02}T{start}00\nDURATION:PT1H{more}"


def test_a_brief_names_clashes_moves_and_what_is_open_with_those_who_attend(sam):
    task(sam, "budget", "Send Bo the budget", person="Bo Lind")
    review = hour("1400", "\nATTENDEE;CN=Bo Lind:mailto:bo@lind.example")
    file = calendar(sam, {"Stand-up": hour("0900"), "Dentist": hour("1430"), "Review": review, "Lunch": hour("1200")})
    sam.wake(at("12:00"))
    file.write_text(file.read_text().replace("03T0900", "03T1000").replace("03T1200", "05T1200"))
    sam.wake(at("07:00", 3))
    assert sam.said("morning")[-1].splitlines()[-4:] == [
        "- 10:00 Stand-up (moved from 09:00)",
        "- 14:00 Review, with Bo Lind (open: Send Bo the budget)",
        "- 14:30 Dentist (clashes with Review)",
        "- Lunch has moved to Thursday 12:00",
    ]


def test_the_morning_brief_uses_the_notes(sam):
    state = "---\ntype: {}\n---\n## State\n- **{}:** {} · src: `owner-said://2026-02-01` · 2026-02-01\n\n## Log\n"
    sam.note("people/Bo Lind.md", state.format("person", "role", "Head of grants"))
    sam.note("deals/Atlas.md", state.format("deal", "follow_up", "2026-02-20"))
    calendar(sam, {"Review": hour("1400", "\nATTENDEE;CN=Bo Lind:mailto:bo@lind.example")})
    sam.wake(at("07:00", 3))
    assert sam.said("morning")[-1].splitlines()[-2:] == [
        "Good to know: Bo Lind (role: Head of grants).",
        "Follow up: Atlas (was due Fri 20 Feb).",
    ]


def test_a_full_day_says_once_what_is_open_and_keeps_its_last_line_short(sam):
    task(sam, "budget", "Send Bo the budget", person="Bo Lind")
    calendar(sam, {f"Call {n}": hour(f"08{n:02}", "\nATTENDEE;CN=Bo Lind:mailto:bo@lind.example") for n in range(20)})
    sam.wake(at("07:00", 3))
    brief = sam.said("morning")[-1]
    assert brief.count("open: Send Bo the budget") == 1 and len(brief.splitlines()) <= 15
    assert brief.endswith(" more") and "clashes" not in brief.splitlines()[-1]
