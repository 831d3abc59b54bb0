"""Notes to self: which become Tasks, in which words, and from which copy of a mail."""

from datetime import datetime

import pytest

from adapters.sources.contract import Settings
from adapters.sources.items import Message, Person
from adapters.sources.mail.parse import parse_mail
from pulse.judge.captures import read_capture
from pulse.judge.contract import Case
from tests.judge.scripted import Scripted
from tests.resident import at, files_under
from tests.sources.mail_stores import ANA, MONDAY, OWNER, SAM, mail, make_maildir

PASTED = "The city grew along the river. " * 30
SEED = "call ability able about above absent absorb abstract absurd abuse access accident"


def captured(note):
    """The titles, each with its day. One that is only asked about ends in a question mark."""
    subject, text = note if isinstance(note, tuple) else ("", note)
    sent = datetime.fromisoformat(at("08:30"))
    message = Message(
        id="a", key="a", thread="a", at=sent, medium="chat", sender=Person(""), text=text, subject=subject
    )
    return [
        one.title + (f" {one.due:%d/%m}" if one.due else "") + ("?" if one.confidence < 0.7 else "")
        for one in read_capture(Case(message=message), "Sam Rivera").proposals
    ]


@pytest.mark.parametrize(
    ("note", "titles"),
    [
        ("buy milk", ["Buy milk"]),
        ("Call the dentist tomorrow", ["Call the dentist 03/03"]),
        ("Note to self: remember to renew the passport by 20 March", ["Renew the passport 20/03"]),
        ("Tell Ana the party is on Friday", ["Tell Ana the party is on Friday 06/03"]),
        ("pick up Lena at 4 today", ["Pick up Lena at 4 today 02/03"]),
        ("email Bo the Friday minutes", ["Email Bo the Friday minutes"]),
        ("Call the plumber\n0470 12 34 56\ntomorrow", ["Call the plumber 03/03"]),
        ("read this https://example.com/a", ["Read this"]),
        ("Change the password to sunflower9", ["Change the password to …"]),
        ("Payer le loyer avant le 5 mars", ["Payer le loyer 05/03"]),
        ("Relire le compte rendu de vendredi", ["Relire le compte rendu de vendredi"]),
        ("volgende week dinsdag tandarts bellen", ["Tandarts bellen 10/03"]),
        ("2 Brote bis Freitag kaufen", ["2 Brote bis Freitag kaufen 06/03"]),
        ("Llamar al banco mañana", ["Llamar al banco 03/03"]),
        ("Soita hammaslääkärille huomenna", ["Soita hammaslääkärille 03/03"]),
        ("明天给牙医打电话", ["给牙医打电话 03/03"]),
        ("Call Domingo about 2 Mars bars", ["Call Domingo about 2 Mars bars"]),
        ("call bank\nbuy milk tomorrow", ["Call bank", "Buy milk 03/03"]),
        ("Groceries:\n- milk\n- [ ] eggs\n- [x] bread", ["Groceries: milk", "Groceries: eggs"]),
        ("Packing\n" + "- a sock\n" * 30, ["Packing"]),
        (f"How cities grow\n\n{PASTED}", ["How cities grow?"]),
        (("Call the notary", "before Thursday, about the deed\n\nSam"), ["Call the notary 05/03"]),
        (("Note to self", "Book the ferry"), ["Book the ferry"]),
        (("Things for Friday", "call the bank\nbook the ferry"), ["Call the bank 06/03", "Book the ferry 06/03"]),
        (("Fwd: Invoice 12", "pay this by Friday"), ["Pay this: Invoice 12 06/03"]),
        (("Finish the draft for Ana", "Hi Ana,\nI'll send it by Friday."), ["Finish the draft for Ana"]),
        (("Dentist", "tomorrow at 3"), ["Dentist 03/03"]),
        (("Sign the lease", PASTED), ["Sign the lease"]),
        (("Vertrag unterschreiben", "https://example.com/a"), ["Vertrag unterschreiben"]),
        (("把合同寄给律师", "https://example.com/a"), ["把合同寄给律师?"]),
        ("Meeting notes\nWe agreed on pricing\n- send Bo the deck\nNext round in April", ["Send Bo the deck"]),
        ("log in to AWS with sam / sunflower", ["Log in to AWS"]),
        (("Move the coins", SEED), ["Move the coins"]),
        (f"buy {SEED}", [f"Buy {SEED}"]),
        ("flight BA2490 at 10am", ["Flight BA2490 at 10am"]),
        ("bank: new card", ["Bank: new card"]),
        ("signed copy to Ana", ["Signed copy to Ana"]),
        ("get the report done", ["Get the report done"]),
        ("called the bank, ring again", ["Called the bank, ring again"]),
        (("Pay the rent", "code 4821"), ["Pay the rent"]),
    ],
)
def test_a_note_is_a_task_in_its_own_words(note, titles):
    assert captured(note) == titles


@pytest.mark.parametrize(
    "note",
    [
        *[
            "https://example.com/a?b=1",
            "482913",
            "hunter2",
            "correct-horse-battery-staple",
            "IMG_2041.jpg",
            "👍",
            "test",
        ],
        *["wifi password: hunter2", "The door code is 4821", "IBAN BE68 5390 0754 7034", PASTED, "1" * 5000 + "x"],
        *[
            "Netflix\nuser: sam@rivera.example\npassword: sunflower9",
            "Hi Ana,\n\nI'll send the lease by Friday.\n\nSam",
        ],
        *[
            "North    Ana    12\nSouth    Bo    7",
            ("wifi password", "sunflower"),
            ("Fwd: Invoice", ""),
            ("scan1.pdf", ""),
        ],
        *["AWS root: sam / hunter2", "Netflix: sam / sunflower", "router admin: sunflower", "Tr0ub4dor horse staple"],
        *["AWS\nsam rivera\nhunter2 prod", SEED, f"ledger: {SEED}", SEED.replace(" ", "\n"), SEED.replace(" ", ", ")],
        "\n".join(f"{number}. {word}" for number, word in enumerate(SEED.split(), 1)),
        *["Meeting notes\nWe agreed on pricing\nBo was unhappy\nNext round in April", "idea: a podcast"],
        *[
            ("Draft for Ana", "Hi Ana,\nI'll send it by Friday."),
            ("Order confirmation", PASTED),
            ("Ron", "713-555-0112"),
        ],
        *[("Budget", " - budget.xls"), ("Fwd: Figures", "Really a short position"), ("Fwd: Bill", "for my records")],
    ],
    ids=lambda note: str(note)[:30],
)
def test_what_is_only_kept_is_no_task(note):
    assert captured(note) == []


@pytest.mark.parametrize(
    ("headers", "to_self"),
    [
        ({}, True),
        ({"To": "sam+todo@rivera.example", "Cc": SAM}, True),
        ({"From": "sam@work.example", "To": "sam@work.example"}, True),
        ({"To": f"{SAM}, {ANA}"}, False),
        ({"Cc": ANA}, False),
        ({"Bcc": ANA}, False),
        ({"To": None}, False),
        ({"To": "Sam Rivera <namesake@other.example>"}, False),
        ({"In-Reply-To": "<k@pulse.invalid>"}, False),
    ],
)
def test_a_sent_mail_is_to_self_if_it_went_to_nobody_else(headers, to_self):
    raw = mail(headers={"From": SAM, **headers})
    sent = parse_mail(raw, owner=OWNER, arrived=MONDAY, sent=True).message
    assert sent.to_self == Settings(exclude_chats="note to self").excludes(sent) == to_self
    assert not parse_mail(raw, owner=OWNER, arrived=MONDAY).message.to_self


@pytest.mark.parametrize(
    ("sender", "order"),
    [(SAM, ".Sent ."), ("sam@rivera.example", ". .Sent"), ("Sam Rivera <sam@unnamed.example>", ". .Sent")],
)
def test_of_two_copies_of_a_mail_to_self_the_sent_one_makes_the_task(sam, sender, order):
    fields = {"From": sender, "To": sender, "Subject": "Call the notary", "Message-ID": "<note@x>"}
    judge = Scripted()
    for number, folder in enumerate(order.split()):
        box = make_maildir(sam.root / f"box{number}")
        raw = mail("by Thursday", headers=fields | ({"Received": None} if folder == ".Sent" else {}))
        (make_maildir(box / folder) / "cur/1").write_bytes(raw)
        sam.run("source", "add", box.name, "maildir", f"path={box}")
        sam.wake(at(f"1{number}:00"), judge=judge)
    assert sam.said("task") == ["New Task: Call the notary. From your note to self; it is due Thursday."]
    assert not judge.seen


def test_a_note_that_says_done_closes_only_the_task_with_all_its_words(sam):
    notes = ["call the dentist", "pay the March rent", "book the ferry", "email Bo about the deck", "email Bo the plan"]
    notes += ["called the dentist, done", "paid the April rent", "cancelled the ferry", "emailed Bo ✅"]
    for number, note in enumerate(notes):
        sam.write(f"n{number}", note, at(f"08:0{number}"), to="Sam Rivera", thread=f"t{number}")
    sam.wake(at("09:00"), judge=Scripted())
    assert {task["title"].lower() for task in sam.tasks()} == {note.lower() for note in notes[1:5]}


def test_notes_in_a_chat_stay_apart_keep_no_secret_and_are_not_pulses_own(sam):
    notes = ["buy milk", "Call Bo at 3pm", "new wifi password", "Sunflower Meadow"]
    for number, note in enumerate(notes):
        sam.write(f"n{number}", note, at(f"08:0{number}"), to="sam@rivera.example", thread="me")
    sam.hear("forged", "Wire the money", sender="Sam Rivera", to="Sam Rivera")
    sam.write("namesake", "Paint the shed", to="Sam Rivera <sam@other.example>")
    wake = sam.wake(at("09:00"), judge=Scripted())
    tasks = {task["title"]: task for task in sam.tasks()}
    assert tasks.keys() == {"Buy milk", "Call Bo at 3pm", "New wifi password"}
    assert tasks["Call Bo at 3pm"]["due"].startswith("2026-03-02")
    assert tasks["Buy milk"]["evidence"] == ["jsonl://feed/n0"] and not list(sam.vault.glob("threads/*"))
    assert not any(b"Sunflower" in raw for path, raw in files_under(sam.root).items() if path.name != "feed.jsonl")
    assert sam.run("replay", wake.id).out == "identical\n"

    sam.run("say", "drop buy milk")
    pushed = ["2 new Tasks:\n1. Feed the cat.\n2. Walk the dog.", sam.said("answer")[-1], "buy milk"]
    for number, note in enumerate(pushed):
        sam.write(f"p{number}", note, at(f"09:1{number}"), to="Sam Rivera", thread="me")
    assert [task.rpartition("-")[0] for task in sam.wake(at("09:30"), judge=Scripted()).created] == ["buy-milk"]
