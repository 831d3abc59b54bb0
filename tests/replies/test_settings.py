"""Replies that change `config.toml`."""

from datetime import datetime, time
from unittest.mock import patch

import pytest

from pulse.replies import answering, record_reply
from pulse.replies.context import Command
from pulse.replies.reading import Reading
from tests.resident import at

NEW_YORK = Command(verb="zone", text="New York")


def read_as(*commands):
    return patch("pulse.replies.answering.understand", return_value=Reading(commands))


def write_in(sam):
    """Leave a reply for the next wake, as a channel does."""
    with sam.home.open() as canon:
        record_reply(canon, "words", key="phone@1", written_at=datetime.fromisoformat(sam.now))


def briefs(sam):
    return [message["key"] for message in sam.json("chat") if message["kind"] in ("morning", "evening")]


@pytest.mark.parametrize(
    ("verb", "when", "answer", "key", "value"),
    [
        ("morning_at", "at 7:30", "The morning brief comes at 07:30.", "voice.morning", "07:30:00"),
        ("morning_at", "an hour later", "The morning brief comes at 07:00.", "voice.morning", "07:00:00"),
        ("evening_at", "to 7", "The evening wrap comes at 19:00.", "voice.evening", "19:00:00"),
        ("quiet_hours", "after 9", "Quiet hours are from 21:00 to 06:00.", "push.quiet_from", "21:00:00"),
        ("quiet_hours", "from 11 to 7", "Quiet hours are from 23:00 to 07:00.", "push.quiet_until", "07:00:00"),
        ("weekends_off", "", "No briefs come at weekends.", "voice.weekends", False),
    ],
)
def test_a_setting_is_written_with_the_comments_kept_and_can_be_undone(talk, verb, when, answer, key, value):
    sam = talk.sam
    before, lines = sam.home.config, sam.home.config_path.read_text().splitlines()
    assert talk.orders(verb, when=when) == f"{answer} Say “undo” to take that back."
    assert sam.json("config", "get", key) == value
    assert set(lines) <= set(sam.home.config_path.read_text().splitlines())
    assert talk.say("undo").startswith("Undone. ")
    assert sam.home.config.model_dump() == before.model_dump()
    assert "nothing to undo" in talk.say("undo")


def test_a_missing_hour_is_asked_for_and_an_impossible_one_refused(talk):
    assert talk.orders("morning_at", when="tomorrow at 8").startswith("At what time should the morning brief come")
    assert talk.say("7").startswith("The morning brief comes at 07:00.")
    assert "must come before" in talk.orders("morning_at", when="9pm")
    assert talk.sam.home.config.voice.morning == time(7)


def test_new_hours_bring_no_second_brief_that_day(sam):
    sam.wake(at("20:00"))
    with read_as(Command(verb="evening_at", when="22:00"), Command(verb="morning_at", when="8")):
        sam.run("say", "words")
    for now in (at("20:30"), at("22:00"), at("07:30", 3)):
        sam.wake(now)
    assert briefs(sam) == ["evening:2026-03-02"]


def test_without_weekends_mondays_brief_covers_them(talk):
    sam = talk.sam
    talk.orders("weekends_off")
    for now in (at("20:00", 6), at("08:00", 7), at("20:00", 8)):
        sam.wake(now)
    sam.run("task", "add", "Fix the bike")
    sam.wake(at("06:00", 9))
    assert briefs(sam)[1:] == ["evening:2026-03-06", "morning:2026-03-09"]
    assert "Since the last brief, on Friday: 1 new Task. New: Fix the bike." in sam.said("morning")[-1]


def test_a_reply_changes_settings_and_tasks_together_or_not_at_all(lease):
    sam, morning = lease.sam, Command(verb="morning_at", when="7")
    with read_as(morning, Command(verb="mute"), Command(verb="done", target="unicorn")):
        assert lease.say("words").startswith("I have done none of that.")
    assert sam.home.config.voice.morning == time(6) and not sam.json("status")["silent"]
    with read_as(morning, Command(verb="done", target="lease")):
        lease.say("words")
    assert lease.say("undo").endswith("is open, due Friday 6 Mar. The morning brief comes at 06:00.")


@pytest.mark.parametrize(
    "verb", ["mute", "holiday", "unmute", "morning_at", "quiet_hours", "weekends_on", "zone", "undo"]
)
def test_an_agent_is_refused(talk, verb):
    talk.orders("weekends_off")
    with read_as(Command(verb=verb)):
        assert "with `pulse say`" in answering.say(talk.sam.home, "words", relayed_by="mcp").text
    assert not talk.sam.home.config.voice.weekends


def crash_before_writing(talk):
    killed = patch("pulse.home.config_file.write_private", side_effect=KeyboardInterrupt)
    with killed, read_as(Command(verb="morning_at", when="11")), pytest.raises(KeyboardInterrupt):
        answering.say(talk.sam.home, "words")
    assert not talk.sam.said("answer") and talk.sam.home.config.voice.morning == time(6)


def test_after_a_crash_the_next_wake_writes_the_setting_before_it_answers(talk):
    crash_before_writing(talk)
    talk.sam.wake(at("09:00"))
    assert talk.sam.home.config.voice.morning == time(11) and "11:00" in talk.sam.said("answer")[0]


def test_an_answer_admits_it_if_the_file_no_longer_takes_the_setting(talk):
    crash_before_writing(talk)
    talk.sam.run("config", "set", "voice.evening", "10:00")
    talk.sam.wake(at("09:00"))
    assert talk.sam.said("answer")[0].startswith("I could not change that setting.")


def test_the_wake_that_answers_goes_by_the_new_setting_and_a_dry_run_writes_none(sam):
    sam.now = at("08:00")
    write_in(sam)
    with read_as(NEW_YORK):
        assert sam.json("wake", "--dry-run")["sent"] == ["answer:phone@1"]
        assert sam.home.config.owner.timezone == "Europe/Brussels"
        report = sam.wake()
    assert report.sent == ["answer:phone@1"] and "identical" in sam.run("replay", report.id).out


def test_a_new_zone_keeps_each_time_at_its_instant(talk):
    sam = talk.sam
    talk.say("remind me to call Dad at 15:00")
    assert talk.orders("zone", text="New York") == (
        "I go by New York time, where it is Monday 02:00. Reminders and deadlines keep their moments: "
        "“Call Dad” is today at 09:00 here. Say “I'm home” to go back to Brussels time."
    )
    talk.say("remind me to buy bagels at 15:00")
    for clock, count in (("14:30", 0), ("15:00", 1), ("20:30", 1), ("21:00", 2)):
        sam.wake(at(clock))
        assert len(sam.said("reminder")) == count
    assert briefs(sam) == ["morning:2026-03-02"] and not sam.said("alert")


def test_an_errand_that_was_brought_up_is_not_again_in_a_new_zone(talk):
    talk.sam.run("task", "add", "Fetch Mia", "--due", "2026-03-02 15:00")
    talk.sam.wake(at("14:00"))
    talk.orders("zone", text="London")
    talk.sam.wake(at("14:30"))
    assert len(talk.sam.said("reminder")) == 1


def test_home_is_where_the_trip_began_and_undo_goes_one_step_back(talk):
    talk.say("remind me to call Dad at 15:00")
    assert "already go by Brussels time" in talk.orders("zone", text="home")
    assert "cannot tell the time zone" in talk.orders("zone", text="the kitchen")
    talk.orders("zone", text="New York")
    talk.orders("zone", text="Tokyo")
    assert talk.say("undo").startswith("Undone. I go by New York time")
    assert talk.orders("zone").startswith("I go by Brussels time")
    assert talk.task("Dad")["remind_at"] == "2026-03-02T15:00+01:00"


def test_a_wrap_that_a_flight_east_skips_is_covered_in_the_morning(talk):
    sam = talk.sam
    sam.now = at("18:00")
    sam.run("task", "add", "Fix the bike")
    talk.orders("zone", text="Tokyo")
    sam.wake(at("22:00"))
    assert briefs(sam) == ["morning:2026-03-02", "morning:2026-03-03"]
    assert "New: Fix the bike" in sam.said("morning")[-1]


def test_meetings_show_in_the_new_zone_and_have_not_moved(talk):
    sam = talk.sam
    events = {"Review": ":20260303T150000Z", "Fair": ";VALUE=DATE:20260303"}
    text = "".join(f"BEGIN:VEVENT\nUID:{name}\nSUMMARY:{name}\nDTSTART{events[name]}\nEND:VEVENT\n" for name in events)
    (sam.root / "a.ics").write_text(f"BEGIN:VCALENDAR\nVERSION:2.0\n{text}END:VCALENDAR\n")
    sam.run("source", "add", "calendar", "ics", f"path={sam.root / 'a.ics'}")
    sam.wake(at("12:00", 3))
    talk.orders("zone", text="New York")
    sam.wake(at("12:05", 3))
    assert "- All day: Fair\n- 10:00 Review" in sam.json("status")["summary"]
