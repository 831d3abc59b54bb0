import re
from datetime import datetime
from typing import get_args
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pulse.language.when import parse_when
from pulse.replies.context import DAY_OF_RETURN, EVERYTHING, Verb
from pulse.replies.execute import _HANDLERS, _SUBJECT_HANDLERS
from pulse.replies.reading import Reading
from pulse.replies.reading.embedded import read_embedded
from pulse.replies.reading.short_forms import read_short_forms
from pulse.replies.reading.tagger import INTENTS

NOW = datetime(2026, 3, 2, 10, tzinfo=ZoneInfo("Europe/Brussels"))


def read(words):
    """Each command's verb and parts, as the short forms or the embedded head give them."""
    commands = read_short_forms(words, NOW, lambda target, _: target in ("", "it", "the lease") or target.isdigit())
    reading = Reading(tuple(commands)) if commands else read_embedded(words, NOW)
    assert reading.is_sure
    return [" ".join(filter(None, (one.verb, one.target, one.when, one.text))) for one in reading.commands]


@pytest.mark.parametrize(
    ("words", "commands"),
    [
        ("DONE!", ["done"]),
        ("1 done, 2 to Friday", ["done 1", "move 2 to friday"]),
        ("1 yes 2 no", ["yes 1", "no 2"]),
        ("1 done\n2 not a task", ["done 1", "dismiss 2"]),
        ("2) ✅", ["done 2"]),
        ("whats up", ["status"]),
        ("never mind", ["leave"]),
        ("the lease is done, thanks", ["done the lease"]),
        ("done with 1 and 3", ["done 1", "done 3"]),
        ("No, not a task.", ["dismiss"]),
        ("oops, undo the last one", ["undo"]),
        ("push the lease back a week", ["move the lease by a week"]),
        ("bring the lease forward by two days", ["move the lease 2 days earlier"]),
        ("snooze the lease for 2 days", ["snooze the lease for 2 days"]),
        ("remind me tomorrow at 9 to buy bread and milk", ["remind tomorrow at 9 buy bread and milk"]),
        ("remind me at 3pm to call Bo tomorrow", ["remind at 3pm tomorrow call Bo"]),
        ("tomorrow at nine, remind me to call Dad", ["remind tomorrow at 9 call Dad"]),
        ("remind me to run at 9 and remind me to eat at 5", ["remind at 9 run", "remind at 5 eat"]),
        ("remind me tomorrow to book a table for Friday", ["remind tomorrow book a table for Friday"]),
        ("I'll send Ana the deck by Friday", ["promise by friday send Ana the deck"]),
        ("rappelle-moi demain à 9h d'appeler la banque", ["remind tomorrow at 09:00 appeler la banque"]),
        ("herinner me vrijdag om de huur te betalen", ["remind friday de huur betalen"]),
        ("erinnere mich morgen daran, die Bank anzurufen", ["remind tomorrow die Bank anrufen"]),
        ("recuérdame mañana pagar el alquiler", ["remind tomorrow pagar el alquiler"]),
    ],
)
def test_ordinary_spellings(words, commands):
    assert read(words) == commands


@pytest.mark.parametrize(
    "words",
    [
        *("done?", "not done", "almost done", "is the lease done", "the lease isn't done", "the lease will be done"),
        *("don't move the lease", "I'll think about it", "I'm tired", "need help", "start over", "close call"),
        *("did I send the lease", "done 🤔", "what's done", "I'll try", "I'll let you know", "I have to go"),
        *("I'm going to Paris tomorrow", "I'll send it if Bob replies", "yes and no", "the lease isnt done"),
        *("focus is hard", "ignore this if wrong", "don't move it to Friday", "maybe drop the lease", "你好"),
        *("should I drop the lease?", "I thought the lease was done", "lease " * 300),
    ],
)
def test_what_only_looks_like_a_command_changes_nothing(lease, words):
    settings = lease.sam.home.config
    lease.changes_nothing(words)
    assert lease.sam.home.config == settings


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
    commands = read_short_forms(text, NOW, lambda *_: True) or read_embedded(text, NOW).commands
    said = set(re.findall(r"\w+", f"{text} {EVERYTHING} all {DAY_OF_RETURN} ignore messages from them about"))
    assert all(said.issuperset(re.findall(r"\w+", f"{command.target} {command.text}")) for command in commands)


def test_every_verb_has_a_handler_and_is_one_that_the_head_knows():
    handled_apart = {"thanks", "leave", "when", "pick", "meant", "likewise"}
    assert set(get_args(Verb)) == {*_HANDLERS, *_SUBJECT_HANDLERS, *handled_apart} == set(INTENTS) - {"chat"}
