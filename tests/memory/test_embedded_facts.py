from datetime import UTC, date, datetime

import pytest

from adapters.sources.items import Message, Person
from pulse.judge.contract import Case
from pulse.judge.embedded.facts import for_notes
from pulse.judge.embedded.memory import shared_memory
from pulse.judge.told import told_in

NOW = datetime(2026, 3, 2, tzinfo=UTC)


def proposed(text, owners=None, medium="chat"):
    common = {"key": "", "thread": "t", "at": NOW, "medium": medium}
    earlier = [Message(id="e", sender=Person("Sam"), text=owners, from_owner=True, **common)] if owners else []
    case = Case(message=Message(id="m", sender=Person("Ana Silva"), text=text, **common), earlier=earlier)
    return [(proposal.kind, proposal.title) for proposal in for_notes(case, shared_memory())]


@pytest.mark.parametrize(
    ("text", "title", "topic"),
    [
        ("By the way, I am moving to Lisbon in May.", "Moving to Lisbon in May", "home"),
        ("btw im vegan now, so no steak", "Vegan now", "diet"),
        ("Thanks! I now work at Acme.", "“I now work at Acme”", "role"),
        ("I'll be out of office until 12 March.", "“I'll be out of office until 12 March”", "away"),
        ("I prefer calls to email", "“I prefer calls to email”", "preference"),
        ("We have decided to go with the oak floor.", "“We have decided to go with the oak floor”", "decision"),
        ("Au fait, je suis en congé du 3 au 14 août.", "En congé du 3 au 14 août", "away"),
        ("Ik ben sinds januari teamleider bij Varo.", "Sinds januari teamleider bij Varo", "role"),
        ("Übrigens, wir ziehen im Juni nach Leipzig.", "“Wir ziehen im Juni nach Leipzig”", "home"),
        ("No puedo seguir con la obra hasta que llegue el permiso.", None, "blocker"),
    ],
)
def test_news_of_oneself_is_a_fact_in_the_writers_words(text, title, topic):
    [(kind, said)] = proposed(text)
    assert (kind, told_in(text, NOW).topic) == ("fact", topic) and said == (title or text.rstrip("."))


def test_an_absence_has_its_days_and_not_those_of_a_deadline():
    told = told_in("I'm on holiday 13-24 April, so please send it by 9 April.", NOW)
    assert told.days[:2] == (date(2026, 4, 13), date(2026, 4, 24))


@pytest.mark.parametrize(
    "text",
    [
        *("I'm not moving to Lisbon.", "Am I moving to Lisbon?", "Bob has moved to Lisbon.", "We moved to Friday."),
        *("I'm moving to Canada if he wins", "I'm stuck on the train", "I prefer Tuesday", "I was on leave last week."),
        *("I won't be away 3-16 March.", "If I get the time off, I'll be on holiday 13-24 April."),
        *("I'm moving to Iceland. Just kidding!", "I'm the CEO now 😂"),
        *("I'm out this afternoon.", "Mon collègue est en congé jusqu'au 9 mars.", "Woon jij nog in Gent?"),
    ],
)
def test_denials_questions_hearsay_and_small_talk_are_none(text):
    assert "fact" not in dict(proposed(text))


def test_a_mail_to_a_list_gives_a_fact_only_of_a_correspondent():
    text = "I will be out of the office from 9 to 13 March."
    mail = Message(id="m", key="", thread="t", at=NOW, medium="mail", sender=Person("Ana"), text=text, direct=False)
    assert [len(for_notes(Case(message=mail, known=known), shared_memory())) for known in (False, True)] == [0, 1]


def test_a_title_counts_only_under_the_senders_own_name():
    mail = "The figures are attached.\n\n{}\nHead of Purchasing, Varo"
    assert proposed(mail.format("Ana Silva"), medium="mail") == [("fact", "Head of Purchasing, Varo")]
    assert proposed(mail.format("Bob Marsh"), medium="mail") == []


@pytest.mark.parametrize(
    ("owners", "reply", "kinds"),
    [
        ("Dinner Thursday?", "still on!", ["confirmed"]),
        ("Le dîner de jeudi tient toujours ?", "oui, ça marche", ["confirmed"]),
        ("Dinner Thursday?", "yes but Friday is better", []),
        ("Dinner Thursday?", "maybe", []),
        ("Thursday or Friday?", "yes", []),
        ("Is Thursday cancelled?", "yes", []),
        ("Dinner Thursday? And did you see the match?", "yes", []),
        ("The permit was approved.", "amazing!!", ["resolved"]),
        ("Die Genehmigung ist endlich da.", "Juhu, endlich!!", ["resolved"]),
        ("The permit was approved.", "ok", []),
        ("The permit was not approved.", "omg!", []),
        (None, "Thanks for your time yesterday, I enjoyed it.", ["met"]),
        (None, "Sorry that I could not come yesterday.", []),
    ],
)
def test_a_reply_counts_only_when_it_is_plain_what_it_answers(owners, reply, kinds):
    assert [kind for kind, _ in proposed(reply, owners)] == kinds
