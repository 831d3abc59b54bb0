"""The embedded judge, from a message to the bullet and the Log entry."""

import pytest

from canon.markdown.note import Note
from tests.memory.test_notes_in_a_wake import ANA, entity, notes, state
from tests.resident import at


def talk(sam, id, mine, theirs, day=2, **more):
    sam.write(f"to-{id}", mine, at("08:00", day), thread=more.setdefault("thread", id), medium="chat")
    sam.hear(id, theirs, at("08:30", day), medium="chat", **more)
    return sam.wake(at("09:00", day))


def test_a_follow_up_moves_the_end_of_an_absence_in_its_entry_and_another_absence_stands_beside_it(sam):
    talk(sam, "first", "The drawings look lovely.", "Thanks! By the way, I'm on holiday 9-20 March.")
    talk(sam, "again", "Enjoy it.", "I'm on holiday from 9 to 20 March.", day=3)
    assert state(sam)["away"] == ("2026-03-09 to 2026-03-20 — On holiday 9-20 March", "jsonl://feed/first")
    talk(sam, "longer", "Still the same dates?", "I'm away until 24 March now.", day=4)
    report = talk(sam, "summer", "Noted.", "I'm also on leave from 3 to 14 August.", day=5)
    days = [state(sam)[key][0].partition(" — ")[0] for key in ("away", "away_2")]
    assert days == ["2026-03-09 to 2026-03-24", "2026-08-03 to 2026-08-14"]
    sources = [entry.sources for entry in Note(sam.read(ANA)).entries]
    assert sources == [("jsonl://feed/summer",), ("jsonl://feed/first", "jsonl://feed/longer")]
    assert sam.json("replay", report.id)["identical"]
    sam.run("notes", "lint", "--fail-on", "any")


@pytest.mark.parametrize(
    ("first", "then", "values"),
    [
        ("I'm on holiday 13-24 April.", "I'm not on holiday 13-24 April after all.", []),
        ("I'm away until 20 March.", "I'm back in the office, came home early.", []),
        ("I'm on holiday 13-24 April.", "I'm back in the office.", ["13-24 April"]),
        ("I'm on holiday 13-24 April.", "Change of plan: I'm now away 4-15 May instead.", ["4-15 May"]),
        ("I'm the CFO at Norvik.", "I'm also the treasurer of our tennis club.", ["CFO", "treasurer"]),
        ("I live in Ghent.", "Ik woon in Gent.", ["Ghent"]),
        ("I live in Ghent.", "Our office has moved to Antwerp.", ["Ghent", "Antwerp"]),
        ("We've decided to go with Postgres.", "We've decided to go with MySQL instead.", ["MySQL"]),
        ("I have decided to sell the car.", "I have decided to sell the house.", ["car", "house"]),
    ],
)
def test_later_news_replaces_only_what_it_outdates(sam, first, then, values):
    talk(sam, "first", "How are things?", first)
    assert len(state(sam)) == 2
    talk(sam, "then", "Good to hear.", then, day=3)
    facts = {key: value for key, (value, *_) in state(sam).items() if key != "last_contact"}
    assert len(facts) == len(values) and all(map(str.__contains__, facts.values(), values)), facts
    assert not any(key.endswith("disputed") for key in facts)


@pytest.mark.parametrize(
    ("text", "is_its_news"),
    [
        ("We signed the contract this morning.", True),
        ("We signed the lease for our new flat today!", False),
        ("We signed the Zephyr contract this morning.", False),
    ],
)
def test_unnamed_news_goes_to_the_only_deal_unless_it_is_of_something_else(sam, text, is_its_news):
    entity(sam, ANA, role="Buyer")
    entity(sam, "Atlas.md", "deal", people="[[Ana Silva]]")
    talk(sam, "m", "Any news?", text)
    assert ("news" in state(sam, "Atlas.md")) is is_its_news


def test_an_absence_that_the_owner_typed_stays_until_it_is_over(sam):
    entity(sam, ANA, away="Japan, 3 to 21 June", away_2="until 10 February")
    talk(sam, "m", "How are things?", "I'm on holiday 9-20 March.")
    assert state(sam)["away"][0] == "Japan, 3 to 21 June" and state(sam)["away_2"][0].startswith("2026-03-09")


def test_a_deals_news_goes_to_the_deal_that_is_spoken_of_and_leaves_its_stage(sam):
    entity(sam, ANA, role="Buyer")
    for name in ("Atlas", "Borealis"):
        entity(sam, f"{name}.md", "deal", people="[[Ana Silva]]", phase="4-quote")
    talk(sam, "vague", "Any news?", "We signed the contract this morning.")
    assert "news" not in {*state(sam), *state(sam, "Atlas.md"), *state(sam, "Borealis.md")}
    talk(sam, "named", "Any news of Atlas?", "We signed the contract this morning.", day=3)
    assert state(sam, "Atlas.md")["news"] == ("Ana Silva: “We signed the contract this morning”", "jsonl://feed/named")
    assert state(sam, "Atlas.md")["phase"][0] == "4-quote" and "news" not in state(sam, "Borealis.md")


def test_a_stranger_cannot_write_in_a_deal_by_naming_it(sam):
    entity(sam, "Atlas.md", "deal", people="[[Ana Silva]]")
    sam.hear("m", "We signed the Atlas contract this morning.", sender="Bob Marsh")
    sam.wake(at("09:00"))
    assert list(state(sam, "Atlas.md")) == ["people"] and notes(sam) == []


@pytest.mark.parametrize(
    ("mine", "theirs", "is_resolved"),
    [
        ("Le permis de construire a été accordé.", "Youpi, enfin !!", True),
        ("How are things?", "The building permit finally came through.", True),
        ("My new laptop has finally arrived.", "Woohoo, at last!", False),
        ("My parking permit was issued today.", "Woohoo, at last!", False),
    ],
)
def test_good_news_resolves_only_the_blocker_that_it_is_about(sam, mine, theirs, is_resolved):
    entity(sam, ANA, extension="blocked until the building permit is issued")
    talk(sam, "m", mine, theirs)
    assert state(sam)["extension"][0].startswith("resolved") is is_resolved


def test_a_yes_in_another_language_confirms_the_open_fact_and_no_other(sam):
    entity(sam, ANA, dinner="Thursday (tbc)", car_rental="TBD")
    talk(sam, "m", "Le dîner de jeudi tient toujours ?", "oui, ça marche")
    assert (state(sam)["dinner"][0], state(sam)["car_rental"][0]) == ("Thursday (confirmed)", "TBD")


@pytest.mark.parametrize(
    ("text", "key"),
    [("Thanks for your time on Friday, it was very useful.", "completed"), ("Sorry I missed Friday.", "scheduled")],
)
def test_a_thank_you_shows_that_a_meeting_took_place(sam, text, key):
    entity(sam, ANA, meeting_scheduled="2026-02-27")
    sam.hear("m", text)
    sam.wake(at("09:00"))
    assert [name for name in state(sam) if name.startswith("meeting")] == [f"meeting_{key}"]


def test_an_automatic_reply_gives_a_correspondents_absence_and_is_no_contact(sam):
    box = sam.root / "Maildir"
    for folder in ("new", "cur", "tmp", ".Sent/new", ".Sent/cur", ".Sent/tmp"):
        (box / folder).mkdir(parents=True)
    sam.run("source", "add", "mail", "maildir", f"path={box}")
    mail = "From: {}\nTo: {}\nDate: Mon, 2 Mar 2026 08:{} +0100\nMessage-ID: <{}@x.example>\nSubject: Plans\n{}\n{}\n"
    me, ana, bob = "Sam Rivera <sam@rivera.example>", "Ana Silva <ana@x.example>", "Bob Marsh <bob@x.example>"
    automatic = "Auto-Submitted: auto-replied\n", "I am out of the office until 16 March. Please send invoices to Kim."
    (box / ".Sent/cur/1").write_text(mail.format(me, ana, 10, 1, "", "The drawings look lovely."))
    (box / "new/2").write_text(mail.format(ana, me, 11, 2, *automatic))
    (box / "new/3").write_text(mail.format(bob, me, 12, 3, *automatic))
    report = sam.wake(at("09:00"))
    assert notes(sam) == ["Ana Silva.md"] and list(state(sam)) == ["away"] and sam.tasks() == []
    assert state(sam)["away"][0] == "until 2026-03-16 — Out of the office until 16 March"
    assert sam.json("replay", report.id)["identical"]
