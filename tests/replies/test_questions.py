"""Questions in the owner's words, answered from the vault and the calendar."""

import pytest

from pulse.mcp.server import TOOLS, answer
from tests.replies.busy_week import busy_week
from tests.replies.talk import Talk
from tests.resident import at

THINGS = ("cap table", "references", "questionnaire", "agreement", "deck", "plumber", "quote", "invoice")
WAITS, MEETINGS = ("pricing", "term sheet"), ("Nordcap", "Notary", "Lunch", "Dentist")


def named_in(text):
    return {name for name in (*THINGS, *WAITS, *MEETINGS) if name in text}


@pytest.mark.parametrize(
    ("question", "named", "source"),
    [
        ("what do I owe Ana?", {"cap table", "references"}, "Ana asked yesterday"),
        ("qu'est-ce que je dois à Ana ?", {"cap table", "references"}, "Ana asked yesterday"),
        ("what do I owe Sophei", {"agreement"}, "Sophie asked yesterday"),
        ("what does Marc owe me", {"term sheet"}, "promised yesterday"),
        ("has Yusuf sent the pricing?", {"pricing"}, "jsonl://feed/m8"),
        ("where do I stand with Henrik", {"deck", "Nordcap"}, "From your calendar"),
        ("what is due on Friday", {"references"}, "Ana asked yesterday"),
        ("anything overdue?", {"deck"}, "was due yesterday"),
        ("what's on Thursday", {"Lunch", "invoice"}, "From your calendar, read at 06:00"),
        ("was steht morgen an?", {"Notary", "cap table", "agreement"}, "From your calendar"),
        ("am I free tomorrow afternoon?", {"Notary"}, "Free: 12:00–16:00 and 17:00–18:00"),
        ("am I free on Friday afternoon?", set(), "Yes, you are free"),
        ("when do I see Sophie next", {"Notary"}, "tomorrow 16:00–17:00"),
        ("prep me for my 2pm", {"Nordcap", "deck"}, "Henrik asked yesterday"),
        ("when is the invoice due", {"invoice"}, "jsonl://feed/m7"),
        ("what exactly did Tom ask?", {"questionnaire"}, "“Could you send me the supplier questionnaire by Tuesday?”"),
        ("who is Karim", {"quote"}, "people/Karim Benali.md"),
        ("who is Zoltan", set(), "I know nobody called “Zoltan”"),
    ],
)
def test_an_answer_names_what_was_asked_for_and_its_source(week, question, named, source):
    said = week.changes_nothing(question)
    assert named_in(said) == named and source in said


def test_the_numbers_of_an_answer_can_be_replied_to(week):
    week.say("what do I owe Ana?")
    week.say("2 done")
    assert week.task("references")["status"] == "done"
    assert named_in(week.say("what did I get done today?")) == {"references"}
    assert week.say("what did I finish last week?") == "Nothing was marked done last week."


def test_after_a_meeting_was_named_it_is_no_task(week):
    week.say("when is the invoice due")
    week.say("when do I see Sophie next")
    week.changes_nothing("move it to Friday")


def test_what_was_missed_starts_when_the_owner_last_wrote(tmp_path):
    week = Talk(busy_week(tmp_path))
    week.say("list")
    week.sam.hear("new", "Could you send me the floor plan by Friday?", at("11:00", 10), sender="Bruna Reis")
    week.sam.wake(at("12:00", 10))
    said = week.say("what did I miss?")
    assert "floor plan" in said and not named_in(said)


def test_without_a_calendar_the_owner_is_never_called_free(lease):
    assert lease.say("am I free tomorrow?").startswith("I cannot tell whether you are free")


def test_a_day_beyond_what_was_read_is_not_called_empty(week):
    assert "I have read your calendar only up to" in week.say("what's on on 20 June?")


def test_an_ask_whose_message_is_gone_is_not_made_up(tmp_path):
    week = Talk(busy_week(tmp_path))
    week.sam.feed().write_text("")
    assert "no longer there" in week.say("what exactly did Tom ask?")


def test_an_agent_can_ask(week):
    said = answer(week.sam.home, "test", TOOLS["say"], {"text": "what do I owe Ana?"})
    assert named_in(str(said)) == {"cap table", "references"}
