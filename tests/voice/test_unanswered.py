"""Direct messages with no reply, through real wakes and the embedded judge."""

import json

import pytest

from tests.resident import LEASE, at
from tests.voice.homes import calendar, task

FREE = "Are you around on Thursday?"
FINNISH = "Voisitko lähettää minulle allekirjoitetun vuokrasopimuksen perjantaihin mennessä?"


def ask(sam, text=FREE, when=None, sender="Priya Nair", id="q", **more):
    sam.hear(id, text, when, sender=sender, **{"thread": sender, "medium": "chat", **more})


def people(sam, now):
    sam.wake(now)
    return [row["person"] for row in sam.json("unanswered")]


def say(sam, words):
    return sam.run("say", words).out.strip()


@pytest.fixture
def asked(sam):
    ask(sam)
    sam.wake(at("06:30", 3))
    return sam


def test_it_is_listed_from_the_next_morning_until_it_lapses_and_is_never_pushed(sam):
    ask(sam)
    assert people(sam, at("20:00")) == []
    assert "No Task is open.\nNo reply yet: Priya Nair: “Thursday” (since 08:30)." in sam.said("evening")[-1]
    assert people(sam, at("06:30", 4)) == ["Priya Nair"]
    [row] = sam.json("unanswered")
    assert (row["ref"], row["subject"], row["since"]) == ("jsonl://feed/q", "Thursday", at("08:30"))
    assert sam.said("morning")[-1].splitlines()[:2] == [
        "Good morning, Sam. No Task is pressing, but 1 message has no reply yet.",
        "No reply yet: Priya Nair: “Thursday” (2 days).",
    ]
    assert "- Priya Nair: “Thursday” (2 days)" in sam.read("NOW.md")
    assert sam.json("status")["unanswered"] == [row]
    assert sam.json("replay", "last")["identical"]
    assert people(sam, at("06:30", 10)) == []
    assert "Nothing is waiting on you." in sam.said("morning")[-1]
    assert {line["kind"] for line in sam.json("chat")} == {"morning", "evening"}


def test_facts_decide_what_is_listed(sam):
    listed = {
        "Aino Virta": {"text": FINNISH},
        "Ken Sato": {"text": "明日は空いていますか？"},
        "Bo Lind": {"text": "coffee tomorrow?"},
        "Cy Okafor": {"text": "Sam, did you get home ok?", "direct": False},
    }
    passed_over = {
        "Ana Silva": {"text": "Lovely, thanks!"},
        "Dee Roy": {"text": "Thanks! Let me know if I can help"},
        "Eva Kowal": {"text": "Dziękuję bardzo"},
        "Finn Berg": {"text": "Can you believe it? We won!"},
        "Gus Hale": {"text": "The photos are at https://photos.example/a?b=1"},
        "Hal Group": {"text": "Is anyone free on Thursday?", "direct": False},
        "Ida News": {"text": FREE, "bulk": True},
        "Daily Views": {"text": "Stocks rose again today. " * 70 + "What do you think?", "medium": "mail"},
        "Jo Task": {"text": LEASE},
    }
    sam.write("photos", "Here are the photos", at("08:00"), to="Eva Kowal", thread="Eva Kowal")
    for sender, more in (listed | passed_over).items():
        ask(sam, sender=sender, id=sender, **more)
    assert sorted(people(sam, at("06:30", 3))) == sorted(listed)
    stored = b"".join(path.read_bytes() for path in sam.home.path.glob("pulse.db*"))
    assert FREE.encode() not in stored and FINNISH.encode() not in stored


def test_a_sender_with_no_name_is_named_by_their_firm(sam):
    for sender in ("mk@mail.nordcap.example", "jd42@gmail.com"):
        ask(sam, "How did it go?", sender=sender, id=sender[:2], thread=sender[:2], medium="mail", subject="Thursday")
    sam.wake(at("06:30", 3))
    brief = sam.said("morning")[-1]
    assert "- Someone at Nordcap: “Thursday”" in brief and "- A sender with no name: “Thursday”" in brief
    say(sam, "make Nordcap a task")
    assert [task["title"] for task in sam.tasks()] == ["Answer Nordcap about Thursday"]


@pytest.mark.parametrize("text", ["hey is this still your number?", "Your invoice is overdue, did you see it?"])
def test_a_strangers_question_in_a_chat_is_no_machines_notice(sam, text):
    ask(sam, text, sender="+32470111222", thread="text")
    sam.wake(at("06:30", 3))
    status = sam.json("status")
    assert status["deadlines"] == [] and len(status["unanswered"]) + len(sam.tasks()) == 1


def test_what_cannot_be_read_is_named_and_a_second_message_makes_it_unanswered(sam):
    ask(sam, "Лифт опять сломался, мастер придёт завтра утром", sender="Aino Virta")
    ask(sam, "", sender="Bo Lind", id="voice", attachment=True)
    sam.feed().write_text(sam.feed().read_text() + "not JSON\n")
    assert people(sam, at("06:30", 3)) == []
    brief = sam.said("morning")[-1]
    assert "but I could not read everything" in brief and "Aino Virta (another language)" in brief
    assert "Bo Lind (a picture, recording or file)" in brief
    assert "1 message in the source “feed” could not be read in full" in brief
    ask(sam, "Мастер уже ждёт у двери, нужен ключ", at("09:00", 3), "Aino Virta", id="again")
    assert people(sam, at("09:30", 3)) == ["Aino Virta"]
    assert "wrote again" in sam.run("status").out


@pytest.mark.parametrize(
    ("answer", "goes"),
    [
        ({"to": "Priya Nair", "thread": "another"}, True),
        ({"to": "Nair, Priya", "source": "mail"}, True),
        ({"to": "Priya", "source": "mail"}, True),
        ({"to": "Priya Shah", "source": "mail"}, False),
        ({"to": "Bo Lind", "thread": "Priya Nair"}, False),
        ({"to": ["Bo Lind", "Cy Okafor"], "thread": "Priya Nair"}, False),
        ({"to": ["Bo Lind", "Priya Nair"], "thread": "Priya Nair"}, True),
        ({"to": "Priya Nair", "thread": "Priya Nair", "bulk": True}, False),
        ({"to": "Priya <priya@shah.example>", "source": "mail"}, False),
        ({"to": "Priya Nair", "when": at("08:00")}, False),
    ],
)
def test_an_answer_to_that_person_in_any_source_ends_it(sam, answer, goes):
    sam.write("a", "Hello there", **{"when": at("10:00"), **answer})  # It is read first.
    ask(sam)
    assert people(sam, at("06:30", 3)) == ([] if goes else ["Priya Nair"])


def test_no_reply_needed_can_be_undone_and_outlasts_the_home(asked):
    assert say(asked, "no reply needed") == "I will not bring it up again: Priya Nair: “Thursday” (since yesterday)."
    assert asked.json("unanswered") == [] and "Priya" not in asked.read("NOW.md")
    assert say(asked, "undo") == "Undone. It is back on the list."
    assert people(asked, at("07:00", 3)) == ["Priya Nair"]
    say(asked, "Priya doesn't need a reply")
    for file in asked.home.path.glob("pulse.db*"):
        file.unlink()
    asked.run("register", "--takeover")
    assert people(asked, at("07:30", 3)) == []
    assert asked.json("why", "jsonl://feed/q")["evidence"][0]["verdict"]


def test_make_it_a_task_cites_the_message(asked):
    assert say(asked, "make it a task") == "New Task: Answer Priya about Thursday."
    [made] = asked.tasks()
    assert (made["person"], made["evidence"][0], asked.json("unanswered")) == ("Priya Nair", "jsonl://feed/q", [])
    assert say(asked, "make it a task") == "That is a Task already."
    assert say(asked, "no reply needed").startswith("Drop the Task") and asked.tasks()
    say(asked, "undo")
    assert (asked.tasks(), len(asked.json("unanswered"))) == ([], 1)


@pytest.mark.parametrize("words", ["I replied to Priya", "done", "no replies needed", "no reply needed for all"])
def test_other_words_settle_it_too(asked, words):
    assert say(asked, words).startswith("I will not bring it up again: Priya Nair")


def test_a_secret_in_a_subject_is_hidden_in_any_language(sam):
    ask(sam, FINNISH, subject="Salasana on Kissa123", medium="mail")
    sam.wake(at("06:30", 3))
    assert sam.json("unanswered")[0]["subject"] == "Salasana on …"


def test_of_several_pulse_asks_which(asked):
    ask(asked, "coffee tomorrow?", sender="Bo Lind", id="b")
    ask(asked, "How was the interview?", sender="Cy Okafor", id="c")
    assert len(people(asked, at("07:00", 3))) == 3
    assert say(asked, "no reply needed").startswith("Which do you mean?\n1. Priya Nair")
    assert "Bo Lind" in say(asked, "Bo")
    assert say(asked, "no reply needed for Zed").startswith("No unanswered message or notice fits")
    assert say(asked, "who haven't I answered?").startswith("No reply yet:\n1. Priya Nair")
    assert "jsonl://feed/c" in say(asked, "why 2")
    say(asked, "2 no reply needed")
    say(asked, "ignore messages from Priya")
    assert asked.json("unanswered") == []


@pytest.mark.parametrize("answer", ["yes", "no", "no reply needed", "make it a task"])
def test_the_answer_to_a_question_settles_its_message(sam, answer):
    ask(sam, FINNISH, sender="Aino Virta")
    sam.wake(at("06:30"))
    sam.wake(at("09:00"))
    say(sam, answer)
    assert people(sam, at("06:30", 3)) == []
    assert len(sam.tasks()) == (answer in ("yes", "make it a task"))


def test_forget_erases_someone_who_is_only_on_the_list(sam):
    folder = sam.root / "mails"
    folder.mkdir()
    head = "From: Priya Nair <priya@nair.example>\nTo: sam@rivera.example\nSubject: Zanzibar\nReceived: by mx"
    (folder / "1.eml").write_text(f"{head}\nDate: Mon, 2 Mar 2026 08:30:00 +0100\n\nDid you see the photos?\n")
    sam.run("source", "add", "mail", "eml", f"path={folder}")
    assert people(sam, at("06:30", 3)) == ["Priya Nair"]
    sam.run("forget", "Priya", "--yes")
    assert people(sam, at("07:00", 3)) == []
    with sam.canon() as canon:
        recordings = json.dumps(list(canon.wakes.latest())).encode()
    files = [path for place in (sam.home.path, sam.vault) for path in place.rglob("*") if path.is_file()]
    stored = recordings + b"".join(path.read_bytes() for path in files)
    assert b"Zanzibar" not in stored and b"Nair" not in stored


def test_a_crowded_brief_keeps_its_length_and_all_that_is_due(sam):
    for number in range(9):
        task(sam, f"due{number}", f"File form {number}", due="2026-03-03")
        task(sam, f"late{number}", f"Old thing {number}", due="2026-03-01")
        ask(sam, sender=f"Priya {'ABCDEFGHI'[number]}son", id=str(number))
    calendar(sam, {f"Meeting {hour}": f":20260303T{hour}0000Z" for hour in range(10, 20)})
    say(sam, "goal this week: Old thing 3")
    sam.wake(at("06:30", 3))
    brief = sam.said("morning")[-1]
    assert len(brief.splitlines()) <= 15 and "No reply yet" in brief and "Meeting 10" in brief
    assert all(f"File form {number}" in brief for number in range(9))


def test_in_a_group_words_to_someone_else_are_no_answer(sam):
    group = {"thread": "office", "direct": False, "medium": "chat"}
    sam.hear("other", "The lift is working again", at("08:00"), sender="Bo Lind", **group)
    ask(sam, "Sam, did you get home ok?", **group)
    sam.write("aside", "Bo, lunch is here", at("09:00"), to=[], **group)
    assert people(sam, at("06:30", 3)) == ["Priya Nair"]
    sam.write("answer", "Yes, all fine", at("07:00", 3), to=[], **group)
    assert people(sam, at("07:30", 3)) == []


def test_a_snoozed_task_that_is_due_rules_out_an_all_clear(sam):
    task(sam, "vat", "File the VAT return", status="someday", due="2026-03-03")
    sam.wake(at("06:30", 3))
    assert "“File the VAT return”, which you put off, is due today" in sam.said("morning")[-1]


def test_an_overdue_task_that_was_just_chased_stays_in_the_briefs(sam):
    ask(sam, LEASE)
    sam.wake(at("09:00"))
    ask(sam, "Could you send me the signed lease?", at("05:00", 16), id="again")
    sam.wake(at("06:30", 16))
    assert "Start with “Send Priya the signed lease”" in sam.said("morning")[-1]
