from datetime import date, datetime

import pytest

from pulse.channels.planning import plan_notifications
from tests.resident import Resident, at

PICK_UP = "can you pick up Lena from school at 4 today?"


def reminded_at(sam, *clocks, judge=None):
    """The wakes, of those at these times, that gave a reminder."""
    wakes = {clock: sam.wake(clock if "T" in clock else at(clock), judge=judge) for clock in clocks}
    return [clock for clock, wake in wakes.items() if any(key.startswith(("errand", "reminder")) for key in wake.sent)]


def test_a_yes_takes_the_hour_and_the_reminder_follows_a_move(sam, judge):
    sam.hear("ask", PICK_UP, thread="t")
    sam.write("yes", "yes", at("08:40"), thread="t")
    sam.wake(at("09:00"), judge=judge.on("yes", "acceptance", "Pick up Lena", answers="ask", due=date(2026, 3, 2)))
    assert sam.said("task")[0].endswith("it is due today at 16:00.")
    sam.hear("move", "make it 5 for Lena", at("14:50"), thread="t")
    judge.on("move", "moved", "Lena")
    assert reminded_at(sam, "15:00", "16:00", "16:30", judge=judge) == ["16:00"]
    assert sam.said("reminder") == ["Reminder: Pick up Lena (for Ana Silva, due today at 17:00)."]
    sam.run("say", "move Lena to tomorrow")
    assert sam.tasks()[0]["due"] == "2026-03-03T17:00"


def test_no_reminder_comes_on_top_of_the_notice(sam, judge):
    sam.hear("ask", PICK_UP, at("14:50"))
    assert reminded_at(sam, "15:00", "15:30", judge=judge.on("ask", "request", "Pick up Lena")) == []
    assert len(sam.said("task")) == 1


@pytest.mark.parametrize(
    ("words", "wakes", "expected"),
    [
        ("", ["16:00"], []),
        ("Lena done", ["15:00"], []),
        ("cancel the reminder for Lena", ["15:00"], []),
        ("remind me about Lena at 14:30", ["14:30", "15:00"], ["14:30"]),
        ("remind me about Lena at 15:30", ["15:00", "15:30"], ["15:30"]),
    ],
)
def test_when_an_errand_is_not_brought_up(sam, words, wakes, expected):
    sam.run("task", "add", "Pick up Lena", "--due", "today at 4")
    if words:
        sam.run("say", words)
    assert reminded_at(sam, *wakes) == expected


def test_the_hour_holds_across_summer_time_and_a_rebuilt_home(sam, tmp_path):
    sam.run("task", "add", "Drive Bo to the airport", "--due", "2026-03-29T01:30+00:00")
    just_before_the_change = "2026-03-29T01:30:00+01:00"
    assert reminded_at(sam, just_before_the_change) and "due today at 03:30" in sam.said("reminder")[0]
    rebuilt = Resident(tmp_path / "rebuilt", vault=sam.vault, now=just_before_the_change)
    rebuilt.run("register", "--takeover")
    assert reminded_at(rebuilt, "2026-03-29T03:00:00+02:00") == []


def test_quiet_hours_hold_the_reminder_but_not_past_its_hour(sam):
    sam.run("task", "add", "Put out the bins", "--due", "today at 6:30am")
    sam.wake(at("05:30"))
    with sam.canon() as canon:
        waiting = canon.conversation.delivered()
        moments = [datetime.fromisoformat(at(clock)) for clock in ("05:30", "06:00", "06:30")]
        plans = [plan_notifications(canon, sam.home.config, "phone", waiting, now) for now in moments]
    assert [(len(pushes), len(skipped)) for pushes, skipped in plans] == [(0, 0), (1, 0), (0, 1)]


def test_an_errand_in_quiet_hours_comes_up_before_them_and_leads_the_evening(sam):
    errands = {"Call the notary": "02T11:00", "Take the pill": "02T23:30", "Catch the train": "03T06:00"}
    for title, due in errands.items():
        sam.run("task", "add", title, "--due", f"2026-03-{due}")
    sam.wake(at("12:00"))
    assert "“Call the notary”: it was due today at 11:00" in sam.json("say", "what's up")["text"]
    assert reminded_at(sam, "20:00", "21:30", at("05:30", 3)) == ["21:30"]
    assert sorted(errands, key=sam.said("evening")[0].index) == ["Take the pill", "Catch the train", "Call the notary"]
    with sam.canon() as canon:
        reminders = [message for message in canon.conversation.delivered() if message.kind == "reminder"]
        pushes, _ = plan_notifications(canon, sam.home.config, "phone", reminders, datetime.fromisoformat(at("21:30")))
    assert "Take the pill" in pushes[0].text and "Catch the train (due tomorrow at 06:00)" in pushes[0].text
