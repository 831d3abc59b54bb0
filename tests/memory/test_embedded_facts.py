from datetime import UTC, datetime

import pytest

from adapters.sources.items import Message, Person
from pulse.judge.contract import Case, Opinion
from pulse.judge.embedded.facts import with_facts


def proposed(text, owners=None):
    common = {"key": "", "thread": "t", "at": datetime(2026, 3, 2, tzinfo=UTC), "medium": "chat"}
    earlier = [Message(id="e", sender=Person("Sam"), text=owners, from_owner=True, **common)] if owners else []
    case = Case(message=Message(id="m", sender=Person("Ana"), text=text, **common), earlier=earlier)
    return [(proposal.kind, proposal.title) for proposal in with_facts(case, Opinion()).proposals]


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("By the way, I am moving to Lisbon in May.", "Moving to Lisbon in May"),
        ("btw im vegan now, so no steak", "Vegan now"),
        ("Thanks! I now work at Acme.", "Now works at Acme"),
        ("I no longer live in Ghent", "No longer lives in Ghent"),
        ("We might move to Porto next year", "Might move to Porto next year"),
        ("I've just been promoted to partner!", "Promoted to partner"),
        ("I'll be out of office until 12 March.", "Out of office until 12 March"),
        ("I prefer calls to email", "Prefers calls to email"),
    ],
)
def test_plain_news_of_oneself_is_a_fact(text, title):
    assert proposed(text) == [("fact", title)]


@pytest.mark.parametrize(
    "text",
    [
        *("I'm not moving to Lisbon.", "Am I moving to Lisbon?", "Bob said I moved to Lisbon.", "We moved to Friday."),
        *("I'm moving to Canada if he wins", "I'm stuck on the train", "I prefer Tuesday", "> I moved to Berlin"),
    ],
)
def test_denials_questions_hearsay_and_small_talk_are_none(text):
    assert proposed(text) == []


@pytest.mark.parametrize(
    ("owners", "reply", "kinds"),
    [
        ("Dinner Thursday?", "still on!", ["confirmed"]),
        ("Dinner Thursday?", "yes but Friday is better", []),
        ("Dinner Thursday?", "maybe", []),
        ("Thursday or Friday?", "yes", []),
        ("Dinner Thursday? And did you see the match?", "yes", []),
        ("The permit was approved.", "amazing!!", ["resolved"]),
        ("The permit was approved.", "ok", []),
        ("The permit was not approved.", "omg!", []),
    ],
)
def test_a_reply_counts_only_when_it_is_plain_what_it_answers(owners, reply, kinds):
    assert [kind for kind, _ in proposed(reply, owners)] == kinds
