from datetime import date

import pytest

from adapters.sources.contract import Owner
from adapters.sources.items import Message, Person
from pulse.judge.asked import people_asked
from pulse.judge.contract import Case
from pulse.language.deeds import deed_of, language_of, plain_deed, wait_title
from pulse.language.sentences import Extent
from tests.resident import at, files_under

ASK = "Could you send me the guest list by Wednesday?"
WEDNESDAY = date(2026, 3, 4)
ANA, BO, CY, DEE = (Person(name, f"{name[0]}@x.example") for name in ("Ana Silva", "Bo Lind", "Cy Roy", "Dee Park"))
CROWD = tuple(Person(f"Guest{letter}", f"{letter}@y.example") for letter in "abcdefghi")


def waits(sam):
    with sam.canon() as canon:
        records = [canon.find(f"threads/{file.name}") for file in sorted(sam.vault.glob("threads/*"))]
    return [{"title": record.title, **record.fields} for record in records]


@pytest.fixture
def asked(sam, judge):
    sam.write("ask", ASK, thread="t", to="Ana Silva <ana@silva.example>", medium="mail")
    assert sam.wake(at("09:00"), judge=judge.on("ask", "asked", "Send me the guest list", due=WEDNESDAY)).created == []
    return sam


@pytest.mark.parametrize(
    ("text", "more", "expected"),
    [
        (ASK, {"to": (ANA, BO, CY, DEE)}, "Ana Bo Cy"),
        ("Hi all,\nBo, could you send the list?", {"to": (ANA, BO)}, "Bo"),
        ("Hi Ana and Bo,\nCould you send the list?", {"to": (ANA, BO, CY)}, "Ana Bo"),
        ("Could you send the list, Dee?", {"to": (ANA,), "cc": (DEE,)}, "Dee"),
        ("Could you ask Bo for the list?", {"to": (ANA,), "cc": (BO,)}, "Ana"),
        ("@bo can you send the list?", {"direct": False, "medium": "chat"}, "Bo"),
        ("Hi Eva,\ncould you send the list?", {"to": (Person("", "eva.berg@x.example"),)}, "Eva"),
        ("Cy: please send the list", {"to": (*CROWD, CY)}, "Cy"),
        (ASK, {"to": (ANA, BO), "direct": False}, "Ana Bo"),
        (ASK, {"to": (Person("", "support@acme.example"),)}, "Acme"),
        (ASK, {"to": CROWD}, ""),
        (ASK, {"to": (Person("All Staff", "all@x.example"),)}, ""),
        (ASK, {"direct": False, "medium": "chat"}, ""),
        (ASK, {"to": (ANA,), "to_self": True}, ""),
    ],
)
def test_whom_an_ask_is_put_to(text, more, expected):
    common = {"id": "m", "key": "k", "thread": "t", "at": None, "medium": "mail"}
    message = Message(**common | more, sender=Person("Sam Rivera"), text=text, from_owner=True)
    case = Case(message=message, earlier=[Message(**common, sender=BO, text="Morning")])
    people = people_asked(
        case, Extent(text.rfind("\n") + 1, len(text)), Owner(name="Sam Rivera", addresses=(), zone=None)
    )
    assert " ".join(person.name.split()[0] for person in people) == expected


@pytest.mark.parametrize(
    ("proposed", "title"),
    [
        ("Send me the guest list", "Ana to send the guest list"),
        ("Send Ana the guest list", "Ana to send the guest list"),
        ("Ana Silva will send Sam the quote", "Ana to send the quote"),
        ("Call me about my contract", "Ana to call you about your contract"),
        ("Answer you about the budget", "Ana to answer about the budget"),
        ("Emailing the itinerary", "Ana: Emailing the itinerary"),
        ("M'envoyer mon contrat", "Ana: Envoyer ton contrat"),
        ("Répondre : le budget", "Ana: Répondre (le budget)"),
        ("Mij de gastenlijst sturen", "Ana: De gastenlijst sturen"),
        ("Mir die Gästeliste schicken", "Ana: Die Gästeliste schicken"),
        ("Enviarme la lista de los invitados", "Ana: Enviar la lista de los invitados"),
        ("Lähettää vieraslista", "Ana: Lähettää vieraslista"),
    ],
)
def test_a_title_says_who_owes_what(proposed, title):
    language = language_of(proposed)
    deed = plain_deed(proposed, ["Ana Silva"], "Sam Rivera", language, by_owner=True)
    assert wait_title(["Ana Silva"], deed, language) == title
    assert wait_title(["Ana Silva"], deed_of(title, ["Ana Silva"]), language) == title


def test_a_late_wait_is_raised_twice_with_words_that_draft_a_nudge_and_then_lapses(asked):
    for day in (5, 6, 9, 10, 11, 26):
        asked.wake(at("06:30", day))
        if day == 5:
            late = asked.said("morning")[-1].partition("Late: ")[2]
            assert late.startswith("Ana to send the guest list (was due yesterday). Say “draft a nudge to Ana”")
            drafted = asked.json("say", "draft a nudge to Ana")["text"]
            assert "Have you had a chance to send the guest list? I was hoping for it by Wednesday 4 March." in drafted
    assert ["guest list" in text for text in asked.said("morning")] == [True, True, False, False, True, False, False]
    assert [(wait["status"], wait["resolution"]) for wait in waits(asked)] == [("dropped", "lapsed")]
    assert asked.said("task") == asked.said("reminder") == asked.said("question") == []


def test_a_yes_moves_a_wait_a_chase_its_recheck_and_a_refusal_ends_it(asked, judge):
    ana = {"thread": "t", "address": "ana@silva.example"}
    asked.hear("yes", "Will do by Friday", at("09:10"), **ana)
    asked.wake(at("09:30"), judge=judge.on("yes", "wait", "Send the guest list", due=date(2026, 3, 6)))
    asked.write("chase", "Any news on the guest list?", at("09:00", 9), thread="t")
    asked.wake(at("09:30", 9), judge=judge.on("chase", "asked", "Send the guest list"))
    assert [(wait["due"], wait["recheck"]) for wait in waits(asked)] == [("2026-03-06", "2026-03-12")]
    asked.hear("no", "Sorry, I can't", at("10:00", 9), **ana)
    asked.wake(at("10:30", 9), judge=judge.on("no", "withdrawn"))
    assert [wait["resolution"] for wait in waits(asked)] == ["declined"]


def test_an_answer_in_another_source_counts_only_from_someone_known(asked, judge):
    phone = {"source": "phone", "address": "+32470123456"}
    asked.hear("early", "Here is the guest list", at("09:10"), **phone)
    asked.wake(at("09:30"), judge=judge.on("early", "delivered", "the guest list"))
    assert waits(asked)[0]["status"] == "waiting"
    asked.write("hello", "See you tonight", at("09:40"), source="phone", to="Ana Silva <+32470123456>")
    asked.hear("known", "Here is the guest list again", at("09:50"), **phone)
    asked.wake(at("10:00"), judge=judge.on("known", "delivered", "the guest list"))
    assert waits(asked)[0]["status"] == "done"


def test_the_embedded_judge_follows_asks_and_takes_an_answer_that_is_read_first(sam):
    sam.hear("answer", "It is 40k.", at("08:50"), source="a-inbox", subject="Re: Offsite", thread="offsite")
    sam.write("ask", "What is the budget for the offsite?", source="b-sent", subject="Offsite", thread="offsite")
    chats = {"Bo Lind": "Kannst du mir die Gästeliste schicken?", "Cy Roy": "Hey, how are you?", "Dee Park": ASK}
    for person, text in chats.items():
        sam.write(person, text, to=person, source="b-sent")
    sam.wake(at("09:00"))
    sam.write("bump", "any update?", at("09:00", 4), to="Bo Lind", thread="Bo Lind", source="b-sent")
    sam.hear("list", "Here is the guest list", at("09:00", 4), sender="Dee Park", thread="Dee Park", source="b-sent")
    sam.wake(at("09:30", 4))
    found = [(wait["title"], wait["status"], wait["recheck"]) for wait in waits(sam)]
    assert found == [
        ("Bo: Die Gästeliste schicken", "waiting", "2026-03-09"),
        ("Dee to send the guest list", "done", "2026-03-05"),
    ]
    assert "Erinnerung hieran: Die Gästeliste schicken." in sam.json("say", "draft a reply to Bo")["text"]


def test_waits_of_the_first_release_read_well_and_a_handwritten_one_never_lapses(sam):
    stored = "---\ntype: workthread\nstatus: waiting\npeople: [{}]\nrecheck: {}\n{}---\n# {}\n".format
    evidence = "evidence: [jsonl://feed/m]\n"
    sam.note("threads/a.md", stored("Ana Silva", "2026-03-09", evidence, "Send you the quote"))
    sam.note("threads/b.md", stored("Bo Lind", "2026-03-09", evidence, "De offerte sturen"))
    sam.note("threads/c.md", stored("Cy Roy", "2026-01-05", "", "The permit"))
    sam.note("threads/d.md", stored("Dee Park", "2026-02-20", evidence, "Send you the deck"))
    sam.wake(at("05:30"))
    lines = sam.json("say", "what am I waiting for?")["text"].splitlines()[1:]
    assert lines == ["1. Ana to send you the quote", "2. Bo: De offerte sturen", "3. The permit"]


def test_forgetting_one_of_those_asked_leaves_no_trace_of_them(sam, judge):
    sam.write("ask", ASK, to=["Ana Silva", "Zuzana Kral"], subject="Party")
    sam.wake(at("06:30", 5), judge=judge.on("ask", "asked", "Send the guest list", due=WEDNESDAY))
    assert "Ana and Zuzana to send the guest list" in sam.said("morning")[0]
    sam.run("forget", "Zuzana Kral", "--yes")
    stored = files_under(sam.vault) | files_under(sam.home.path)
    assert [path.name for path, content in stored.items() if b"zuzana" in content.lower()] == []


@pytest.mark.parametrize(
    ("promised", "titles"),
    [
        ("Send Party", ["Ana to send the guest list"]),
        ("Send the budget (Party)", ["Ana to send the budget (Party)", "Ana to send the guest list"]),
    ],
)
def test_a_promise_of_it_that_is_read_before_its_ask_becomes_that_wait(sam, judge, promised, titles):
    text = "I'll send it on Friday." if promised == "Send Party" else "I'll send the budget on Friday."
    sam.hear("yes", text, at("08:50"), source="a-inbox", subject="Re: Party", thread="t")
    sam.write("ask", ASK, source="b-sent", subject="Party", thread="t")
    judge.on("yes", "wait", promised, due=date(2026, 3, 6)).on("ask", "asked", "Send the guest list", due=WEDNESDAY)
    sam.wake(at("09:00"), judge=judge)
    assert [wait["title"] for wait in waits(sam)] == titles
    assert waits(sam)[0]["due"] == "2026-03-06"
