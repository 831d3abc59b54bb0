"""A mute and a holiday: what is held, what still goes, and what comes afterwards."""

import pytest

from tests.channels.ends import Command, tell
from tests.judge.scripted import Scripted
from tests.resident import at


@pytest.fixture
def phone(talk):
    talk.sam.now = at("09:00")
    return Command(talk.sam)


def asked(sam, title, when, confidence=0.9):
    name = title.split()[-1]
    sam.hear(name, f"Please {title}", when)
    judge = Scripted()
    judge.on(name, "request", title, confidence=confidence)
    return sam.wake(when, judge=judge)


def silent(sam):
    return sam.json("status")["silent"]


@pytest.mark.parametrize(
    ("verb", "when", "name"),
    [
        ("mute", "", "Muted until 11:00"),
        ("mute", "for 30 minutes", "Muted until 09:30"),
        ("mute", "until 3pm", "Muted until 15:00"),
        ("mute", "today", "Muted until tomorrow"),
        ("mute", "this afternoon", "Muted from 12:00 until 18:00"),
        ("mute", "until Thursday", "Muted until Thursday"),
        ("holiday", "next week", "Off from Mon 9 Mar through Sun 15 Mar"),
        ("holiday", "until the 20th", "Off through Fri 20 Mar"),
        ("holiday", "until next Monday", "Off through Sun 8 Mar"),
        ("holiday", "from 3 to 10 April", "Off from Fri 3 Apr through Fri 10 Apr"),
        ("holiday", "from 1 to 4 March", "Off through Wed 4 Mar"),
        ("holiday", "Friday", "Off on Fri 6 Mar"),
        ("holiday", "today", "Off on Mon 2 Mar"),
        ("holiday", "for 3 days", "Off through Wed 4 Mar"),
        ("holiday", "tomorrow afternoon", "Muted from tomorrow 12:00 until tomorrow 18:00"),
    ],
)
def test_the_answer_and_the_status_say_how_long(talk, verb, when, name):
    talk.sam.now = at("09:00")
    assert talk.orders(verb, when=when).startswith(f"{name}: ")
    assert silent(talk.sam) == [f"{name}."]


@pytest.mark.parametrize("when", ["yesterday", "until pigs fly", "for 99 months"])
def test_a_time_that_will_not_do_is_asked_again(talk, when):
    assert "Until when?" in talk.orders("mute", when=when) and not silent(talk.sam)
    assert talk.orders("when", when="3pm").startswith("Muted until 15:00")


def test_a_holiday_with_no_end_asks_for_one_which_can_be_corrected(talk):
    assert talk.orders("holiday") == "Until when are you off?"
    assert talk.orders("when", when="Friday").startswith("Off through Fri 6 Mar")
    talk.orders("when", when="Thursday")
    assert silent(talk.sam) == ["Off through Thu 5 Mar."]


def test_a_mute_holds_what_can_wait_and_ends_by_itself(talk, phone):
    sam = talk.sam
    talk.say("remind me to call Dad at 10")
    talk.orders("mute", when="until 21:00")
    asked(sam, "Pay the rent", at("10:00"))
    tell(sam, "alert", "Fire", "emergency:t:2026-03-02")
    sam.wake(at("20:30"))
    assert phone.texts == ["Reminder: Call Dad.", "Fire"]
    sam.wake(at("21:00"))
    assert phone.texts[2:] == [*sam.said("evening"), *sam.said("task")] and len(phone.texts) == 4
    assert not silent(sam)


def test_a_mute_names_the_errands_whose_reminder_it_would_swallow(talk):
    talk.sam.run("task", "add", "Fetch Mia", "--due", "2026-03-02 15:00")
    assert "Due meanwhile: “Fetch Mia” (today at 15:00)." in talk.orders("mute", when="today")


def test_a_holiday_is_silent_and_the_first_brief_after_it_catches_up(lease, phone):
    sam = lease.sam
    lease.say("remind me to water the plants on Thursday")
    lease.say("remind me to check in on Wednesday at 10")
    assert lease.orders("holiday", when="from 3 to 15 March") == (
        "Off from Tue 3 Mar through Sun 15 Mar: only emergencies and reminders with an hour will disturb you. "
        "Due in that time: “Send Ana the signed lease” (Friday). "
        "I will remind you of “Water the plants” only on Mon 16 Mar. Say “I'm back” to end it."
    )
    asked(sam, "Pay the rent", at("09:00", 3))
    asked(sam, "Book the hall", at("10:00", 3), confidence=0.5)
    tell(sam, "alert", "Ana is blocked", "blocked:t:2026-03-03")
    for day in (4, 5, 15):
        sam.wake(at("20:00", day))
    assert phone.texts == ["Reminder: Check in."] and len(sam.said("task")) == 2
    report = sam.wake(at("06:00", 16))
    brief, rest = phone.texts[1:]
    assert "Since the last brief, on 2 March: 4 new Tasks. New: " in brief and "1 person could not go on" in brief
    assert "Book the hall" in rest and "Water the plants" in rest and "rent" not in rest
    assert "identical" in sam.run("replay", report.id).out
    sam.wake(at("20:00", 16))
    assert "Since the last brief" not in phone.texts[-1]


def test_the_brief_after_a_holiday_names_whose_message_has_lapsed_unanswered(talk):
    talk.orders("holiday", when="until 24 March")
    talk.sam.hear("m", "How have you been?", at("09:00", 3), sender="Bo Lind")
    talk.sam.wake(at("09:30", 3))
    talk.sam.wake(at("06:00", 25))
    assert "Bo Lind wrote and had no reply" in talk.sam.said("morning")[-1]


def test_unmute_ends_what_is_in_force_before_it_calls_off_what_is_ahead(talk):
    talk.orders("holiday", when="next week")
    talk.orders("holiday", when="today")
    talk.sam.now = at("10:00")
    assert talk.orders("unmute") == "Your holiday is over, and I speak as usual again."
    assert talk.orders("unmute").startswith("Called off: off from Mon 9 Mar")
    assert talk.say("undo") == "Undone. Off from Mon 9 Mar through Sun 15 Mar."
    talk.orders("unmute")
    assert "nothing has changed" in talk.orders("unmute")


def test_a_new_mute_replaces_the_old_and_undo_brings_that_back(talk):
    talk.orders("mute", when="today")
    talk.sam.now = at("09:00")
    talk.orders("mute", when="for an hour")
    assert silent(talk.sam) == ["Muted until 10:00."]
    assert talk.say("undo") == "Undone. Muted until tomorrow."


def test_a_day_off_within_a_holiday_does_not_shorten_it(talk):
    talk.orders("holiday", when="until the 20th")
    talk.orders("holiday", when="Friday")
    assert silent(talk.sam)[0] == "Off through Fri 20 Mar."


def test_a_backup_keeps_a_holiday(talk, tmp_path_factory):
    sam, file = talk.sam, tmp_path_factory.mktemp("backup") / "pulse.zip"
    talk.orders("holiday", when="Friday")
    sam.run("backup", file)
    talk.orders("unmute")
    sam.run("restore", file, "--replace")
    assert silent(sam) == ["Off on Fri 6 Mar."]
