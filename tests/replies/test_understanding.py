from datetime import datetime
from typing import get_args
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pulse.replies.grammar import understand

from pulse.language.when import parse_when
from pulse.replies.context import Verb
from pulse.replies.execute import _HANDLERS, _SUBJECT_HANDLERS

NOW = datetime(2026, 3, 2, 10, tzinfo=ZoneInfo("Europe/Brussels"))


@pytest.mark.parametrize(
    ("words", "commands"),
    [
        ("DONE!", ["done"]),
        ("the lease is done, thanks", ["done the lease"]),
        ("done with 1 and 3", ["done 1 and 3"]),
        ("1 done, 2 to Friday", ["done 1", "move 2 to Friday"]),
        ("1 yes 2 no", ["yes 1", "no 2"]),
        ("1 done\n2 not a task", ["done 1", "dismiss 2"]),
        ("No, not a task.", ["dismiss"]),
        ("can you push the trip to Ghent back to 10 March?", ["move the trip to Ghent to 10 March"]),
        ("snooze the lease for 2 days", ["snooze the lease for 2 days"]),
        ("remind me tomorrow at 9 to buy bread and milk", ["remind tomorrow at 9 buy bread and milk"]),
        ("remind me at 3pm to call Bo tomorrow", ["remind tomorrow at 3pm call Bo"]),
        ("I’ll send Ana the deck by Friday", ["promise by Friday send Ana the deck"]),
        ("paid the plumber yesterday", ["did the plumber paid"]),
        ("whats up", ["status"]),
        ("never mind", ["leave"]),
        ("Done!! 👍🏽", ["done"]),
        ("2) ✅", ["done 2"]),
        ("lease ✔️", ["done lease"]),
        ("2 snooze until Monday", ["snooze 2 until Monday"]),
        ("oops, undo the last one", ["undo"]),
        ("no, ignore it", ["drop"]),
        ("move 1 and 2 -> Friday", ["move 1 and 2 to Friday"]),
        ("move get milk from Friday to Tuesday", ["move get milk to Tuesday"]),
        ("tomorrow at nine, remind me to call Dad", ["remind tomorrow at nine call Dad"]),
        ("remind me to run at 9 and remind me to eat at 5", ["remind at 9 run", "remind at 5 eat"]),
        ("I‘ll send the deck by Friday EOD", ["promise by Friday EOD send the deck"]),
        ("the rent is done", ["done the rent"]),
        ("remind me to say thanks", ["remind say thanks"]),
        ("ignore what I said", ["leave"]),
    ],
)
def test_ordinary_spellings(words, commands):
    assert [" ".join(filter(None, dict(command).values())) for command in understand(words, NOW)] == commands


@pytest.mark.parametrize(
    "words",
    [
        *("done?", "not done", "almost done", "is the lease done", "the lease isn't done", "the lease will be done"),
        *("don't move the lease", "I won't send it", "I'll think about it", "I'm tired", "need help"),
        *("did I send the lease", "close call", "done 🤔", "done tomorrow", "Ana has done", "what's done"),
        *("I'll try", "I'll let you know", "I'm going to Paris tomorrow", "I'll send it if Bob replies"),
        *("yes and no", "done. undo", "the lease isnt done", "focus is hard", "I'll ignore it", "ignore this if wrong"),
        *("I have to go", "mute for an hour", "ignore everything", "don't move it to Friday"),
    ],
)
def test_what_only_looks_like_a_command_is_none(words):
    assert understand(words, NOW) == []


@pytest.mark.parametrize(
    ("phrase", "moment"),
    [
        ("tomorrow at 9", "2026-03-03T09:00"),
        ("tomorrow 9", "2026-03-03T09:00"),
        ("at 3", "2026-03-02T15:00"),
        ("9am", "2026-03-03T09:00"),
        ("tonight at 8", "2026-03-02T20:00"),
        ("Monday morning", "2026-03-09T09:00"),
        ("in half an hour", "2026-03-02T10:30"),
        ("6 March at 9:30pm", "2026-03-06T21:30"),
        ("2026-03-06 09:00", "2026-03-06T09:00"),
        ("for a week", "2026-03-09"),
        ("friday at 25:00", None),
        ("3/4", None),
        ("tomorrow at half past nine", "2026-03-03T09:30"),
        ("in 1.5 hours", "2026-03-02T11:30"),
    ],
)
def test_times(phrase, moment):
    found = parse_when(phrase, NOW)
    assert (found and found.isoformat()[:16]) == moment


def test_hours_are_counted_across_the_change_to_summer_time():
    assert parse_when("in 2 hours", NOW.replace(day=29, hour=1)).isoformat() == "2026-03-29T04:00:00+02:00"


WORDS = ["move", "remind me", "to", "at", "99", "9", ":", "in", "9999", "weeks", "31 Feb", "done", ",", "²", "it"]


@given(st.lists(st.sampled_from(WORDS), max_size=9))
def test_a_command_holds_only_the_owners_words(words):
    text = " ".join(words)
    assert all(command.target in text and command.text in text for command in understand(text, NOW))


def test_every_verb_has_a_handler():
    handled_apart = {"thanks", "leave", "when", "pick"}
    assert set(get_args(Verb)) == {*_HANDLERS, *_SUBJECT_HANDLERS, *handled_apart}
