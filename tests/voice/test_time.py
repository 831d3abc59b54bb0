"""Tasks and goals grow old, and what comes first moves with the day."""

import os
from datetime import date, datetime
from unittest import mock

import pytest

from pulse.replies.context import Command
from pulse.replies.finding.targets import match_title
from pulse.replies.reading.short_forms import read_short_forms
from pulse.voice.direction import last_day_of
from pulse.voice.naming import words_for
from pulse.voice.orientation import Orientation
from tests.resident import at
from tests.voice.homes import quoted, rebuild, task


def brief(sam, clock, day):
    sam.wake(at(clock, day))
    return sam.said("evening" if clock >= "20:00" else "morning")[-1]


def say(sam, words):
    return sam.json("say", words)["text"]


def view(sam, canon, clock, day):
    return Orientation(canon, sam.home.config, datetime.fromisoformat(at(clock, day)))


def test_a_task_a_week_overdue_is_asked_about_once_and_a_new_date_brings_it_back(sam):
    task(sam, "buns", "Bring the croissants", due="2026-03-03")
    assert "Start with “Bring the croissants”" in brief(sam, "06:00", 9)
    sam.now = at("05:00", 12)
    assert "Start with “Bring the croissants”" in say(sam, "what's up?")  # It has not been asked about yet.
    asked = brief(sam, "06:00", 12)
    assert asked.count("Bring the croissants") == 1 and "Still open: 1 long overdue Task" in asked
    assert "croissants" not in sam.read("NOW.md") + say(sam, "what's up?")
    rebuild(sam)
    later = brief(sam, "06:00", 13)
    assert "croissants" not in later and "Nothing" not in later and len(sam.tasks()) == 1
    assert "is now due" in say(sam, quoted(asked, "move")[0])
    assert "Start with “Bring the croissants”" in say(sam, "what's up?")
    assert "Dropped" in say(sam, quoted(brief(sam, "20:00", 25), "drop")[0])


def test_many_cost_one_line_and_a_latecomer_is_asked_about_too(sam):
    for n in range(12):
        task(sam, f"t{n}", f"File report {100 + n}", due=f"2026-02-{n + 1:02}", status="todo" if n else "waiting")
    [line] = [line for line in brief(sam, "06:00", 2).splitlines() if "File report" in line]
    assert "and 9 more" in line and len(line) < 250
    task(sam, "old", "Return the ladder", due="2026-01-05")
    wrap = brief(sam, "20:00", 2)
    assert "“drop ladder”" in wrap and "File report" not in wrap
    assert sam.json("replay", "last")["differences"] == []


@pytest.mark.parametrize("words", ["focus on the ladder", "put the ladder first", "working on the ladder"])
def test_the_owners_word_brings_back_what_was_set_aside(sam, words):
    task(sam, "old", "Return the ladder", due="2026-01-05")
    sam.wake(at("06:00"))
    say(sam, words)
    morning = brief(sam, "06:00", 3)
    assert "Start with “Return the ladder”" in morning and "drop" not in morning


def test_a_new_message_about_what_was_set_aside_brings_it_up_again(sam):
    task(sam, "old", "Return the ladder", due="2026-01-05", evidence="[jsonl://feed/ask]")
    sam.wake(at("06:00"))
    task(sam, "old", "Return the ladder", due="2026-01-05", evidence="[jsonl://feed/ask, jsonl://feed/again]")
    assert "“drop ladder”" in brief(sam, "06:00", 3)


def test_what_a_brief_that_never_went_out_asked_is_asked_again(sam):
    say(sam, "goal this week: Rest")
    task(sam, "old", "Return the ladder", due="2026-01-05")
    with mock.patch("pulse.wake.run.deliver", side_effect=KeyboardInterrupt), pytest.raises(KeyboardInterrupt):
        sam.wake(at("06:00", 9))
    wrap = brief(sam, "20:00", 9)
    assert sam.said("morning") == [] and "“drop ladder”" in wrap and "“goal this week: …”" in wrap


def test_the_words_offered_for_a_task_name_it_alone(sam):
    titles = [
        "Send the lease", "Sign the lease", "Send the lease", "Prepare for Monday", "Do the due diligence",
        "Salt and pepper", "Call Ana at 4", "Cancel the reminder", "Pay invoice 12", "Pay invoice 13", "Do it",
        "把租约发给安娜", "Résumé für Jürgen", "Book the May trip", "Get it done", "Fix top priority", "Buy 2 sat navs",
    ]  # fmt: skip
    for n, title in enumerate(titles):
        task(sam, f"t{n}", title, person="Ana Silva")
    now = sam.home.local_now()
    with sam.canon() as canon:
        for found in canon.tasks.every():
            words = words_for(canon, found.record, now)
            offers = {
                f"reopen {words}": Command(verb="reopen", target=words),
                f"drop {words}": Command(verb="drop", target=words, text="drop"),
                f"move {words} to Friday": Command(verb="move", target=words, when="to Friday"),
            }
            assert all(read_short_forms(typed, now, lambda *_: True) == [offers[typed]] for typed in offers)
            assert words == f"id:task:{found.id}" or [one.id for one in match_title(canon, words)] == [found.id]


def test_tasks_without_a_date_take_turns_and_a_new_one_goes_first(sam):
    for title in ("Oil the bike", "Sort the attic", "Paint the shed"):
        sam.run("task", "add", title)
    with sam.canon() as canon:
        assert len({view(sam, canon, "07:00", day).focus.task.id for day in (9, 10, 11)}) == 3
    sam.now = at("15:00", 13)
    sam.run("task", "add", "Send Bo the deck")
    with sam.canon() as canon:
        monday = view(sam, canon, "07:00", 16)
        assert monday.focus.task.title == "Send Bo the deck" and len(monday.next_up(9)) == 3


def test_a_deadline_leads_on_its_day_and_on_the_evening_before(sam):
    task(sam, "grant", "Write the Ghent grant")
    task(sam, "late", "Return the ladder", due="2026-03-01")
    task(sam, "vat", "File the VAT return", due="2026-03-03")
    task(sam, "lena", "Pick up Lena", due="2026-03-03T16:00")
    sam.note("Portfolio.md", "- [[grant]]\n- [[late]]\n- [[vat]]\n- [[lena]]\n")
    with sam.canon() as canon:
        assert view(sam, canon, "07:00", 2).focus.task.id == "grant"
        for seen in (view(sam, canon, "20:00", 2), view(sam, canon, "07:00", 3)):
            assert [one.id for one in seen.with_focus(seen.next_up(2))] == ["lena", "vat", "late"]
            assert [one.id for one in seen.due_on(date(2026, 3, 3))] == ["lena", "vat"]
    say(sam, "focus on the grant")
    with sam.canon() as canon:
        assert view(sam, canon, "07:00", 3).focus.task.id == "grant"


@pytest.mark.parametrize(
    ("horizon", "set_on", "last_day"),
    [
        ("week", "2026-03-02", "2026-03-08"),
        ("week", "2026-03-06", "2026-03-08"),
        ("week", "2026-03-07", "2026-03-15"),
        ("week", "2026-03-08", "2026-03-15"),
        ("month", "2026-02-10", "2026-02-28"),
        ("month", "2026-12-30", "2027-01-31"),
        ("year", "2026-11-30", "2026-12-31"),
        ("year", "2026-12-28", "2027-12-31"),
    ],
)
def test_a_goal_lasts_to_the_end_of_the_period_that_it_is_for(horizon, set_on, last_day):
    assert str(last_day_of(horizon, date.fromisoformat(set_on))) == last_day


def test_a_goal_ends_with_its_week_and_the_next_is_asked_for_once(sam):
    task(sam, "grant", "Write the Ghent grant")
    sam.note("Direction.md", "## This week\n- Submit the Ghent grant\n## This year\n- Move house\n")
    assert "serves this week's goal" in brief(sam, "06:00", 2)
    direction = sam.read("Direction.md").replace("- Move house", "- Move house\n- Learn Dutch")
    sam.note("Direction.md", direction)
    sam.wake(at("05:00", 8))
    rebuild(sam)
    monday = brief(sam, "06:00", 9)
    assert "Submit" not in monday and "serves" not in monday and "“goal this week: …”" in monday
    assert "Move house" in monday and sam.json("replay", "last")["differences"] == []
    assert "goal" not in brief(sam, "06:00", 10) and sam.read("Direction.md") == direction
    assert "through Sun 15 Mar" in say(sam, "goal this week: submit the Ghent grant")
    assert "This week: Submit the Ghent grant. " in say(sam, "what's up?")
    assert "“goal this week: …”" in brief(sam, "06:00", 16)


def test_a_goal_counts_from_when_its_file_was_saved(sam):
    friday = datetime.fromisoformat(at("09:00", 6)).timestamp()
    os.utime(sam.note("Direction.md", "## This week\n- Rest\n"), (friday, friday))
    assert "Rest" not in brief(sam, "06:00", 9)


def test_starting_something_else_is_nudged_in_the_answer(sam):
    task(sam, "bike", "Oil the bike")
    task(sam, "grant", "Write the Ghent grant", status="doing")
    assert "Switch?" not in say(sam, "goal this week: submit the Ghent grant")
    answer = say(sam, "working on the bike")
    assert "“Write the Ghent grant” comes first: it serves this week's goal" in answer and "Switch?" in answer
    assert "“Oil the bike” stays the focus" in say(sam, "no")
    assert "Switch?" not in brief(sam, "06:00", 3)


def test_a_goal_that_outranks_the_work_is_nudged_once_even_in_a_new_home(sam):
    task(sam, "bike", "Oil the bike", status="doing")
    task(sam, "grant", "Write the Ghent grant")
    assert "Switch?" in say(sam, "goal this week: submit the Ghent grant")
    sam.wake()
    rebuild(sam)
    assert "Switch?" not in brief(sam, "06:00", 3)


def test_the_wrap_nudges_when_tomorrow_is_the_last_chance(sam):
    task(sam, "bike", "Oil the bike", status="doing")
    task(sam, "vat", "File the VAT return", due="2026-03-04")
    assert "Switch?" not in brief(sam, "20:00", 2) and "Switch?" in brief(sam, "20:00", 3)
    assert "You are on “File the VAT return”" in say(sam, "yes")


def test_a_deadline_is_nudged_in_any_answer_shortly_before_it_and_never_after(sam):
    task(sam, "bike", "Oil the bike", status="doing")
    task(sam, "lena", "Pick up Lena", due="2026-03-02T16:00")
    for clock, day, is_nudged in [("16:30", 2, False), ("14:00", 2, True)]:
        sam.now = at(clock, day)
        assert ("Switch?" in say(sam, "what am I waiting for?")) is is_nudged
    task(sam, "vat", "File the VAT return", due="2026-03-02")
    sam.now = at("09:00", 3)
    assert "Switch?" not in say(sam, "focus on the VAT return") + say(sam, "what's up?")
