from datetime import date

import pytest

from canon.text import fold, slug
from pulse.language.tokens import says_no_more, stem, stems
from tests.resident import LEASE, at


def test_the_same_ask_reworded_on_another_channel_is_the_same_task(lease, judge):
    lease.hear("chat", "can you forward that lease?", at("09:10"), sender="Ana", source="phone")
    account = lease.wake(
        at("09:30"), judge=judge.on("chat", "request", "Forward that lease", task=lease.tasks()[0]["id"])
    )
    [task] = lease.tasks()
    assert account.updated == [task["id"], "Ana Silva"] and len(lease.said("task")) == 1
    assert task["evidence"] == ["jsonl://feed/ask", "jsonl://phone/chat"] and task["due"] == "2026-03-06"


def test_saying_yes_to_a_request_adds_no_task_and_keeps_a_moved_date(lease, judge):
    lease.hear("later", "the lease can wait until 10 March", at("09:05"), thread="t")
    lease.write("yes", "will do", at("09:10"), thread="t")
    judge.on("later", "moved", "the lease", due=date(2026, 3, 10))
    lease.wake(at("09:30"), judge=judge.on("yes", "acceptance", "Send it", answers="ask", due=date(2026, 3, 6)))
    assert [task["due"] for task in lease.tasks()] == ["2026-03-10"]


def test_two_promises_in_one_mail_are_two_tasks_in_one_work_thread(sam, judge):
    sam.write("m", "I'll send the budget. I'll also book the room.")
    judge.on("m", "commitment", "Send Ana the budget").on("m", "commitment", "Book the room")
    sam.wake(at("09:00"), judge=judge)
    [thread] = (sam.vault / "threads").iterdir()
    assert [task["work_thread"] for task in sam.tasks()] == [thread.stem] * 2
    assert all(task["id"] in thread.read_text() for task in sam.tasks())


def test_the_same_words_from_another_person_are_another_task(lease, judge):
    lease.hear("bo", LEASE, at("09:10"), sender="Bo Lind")
    lease.wake(at("09:30"), judge=judge.on("bo", "request", "Send Bo the signed lease"))
    assert [task["person"] for task in lease.tasks()] == ["Ana Silva", "Bo Lind"]


def test_an_ask_joins_the_task_that_the_owner_typed(sam, judge):
    sam.json("task", "add", "Send the signed lease")
    sam.hear("ask", LEASE)
    sam.wake(at("09:00"), judge=judge.on("ask", "request", "Send Ana the signed lease", due=date(2026, 3, 6)))
    assert [(task["due"], task["evidence"]) for task in sam.tasks()] == [("2026-03-06", ["jsonl://feed/ask"])]


@pytest.mark.parametrize(
    ("known", "new", "same"),
    [
        ("Send Ana the signed lease", "Send the lease", True),
        ("Pay the March invoice", "Pay the April invoice", False),
        ("Pay invoice 12", "Pay invoice 13", False),
        ("Send Ana the budget", "Review Ana's budget", False),
        ("Send Ana the draft budget", "Send Ana the draft agenda", False),
        ("Send Ana the report", "Send Ana the expense report", False),
        ("Den Projektplan schicken", "Den Projektbericht schicken", False),
        ("Call Ana", "Call Ana", True),
        ("Call Ana", "Call Ana about the audit", False),
    ],
)
def test_likeness(known, new, same):
    assert says_no_more(new, known, "Ana Silva") == same


def test_an_ask_just_after_it_was_done_is_a_question_and_next_week_a_new_task(lease, judge):
    lease.now = at("10:00")
    lease.run("task", "done", "lease")
    for name, day in (("soon", 3), ("later", 10)):
        lease.hear(name, LEASE, at("08:00", day), thread="t")
        lease.wake(at("09:00", day), judge=judge.on(name, "request", "Send Ana the signed lease"))
    assert len(lease.said("question")) == 1
    assert [task["evidence"] for task in lease.tasks()] == [["jsonl://feed/later"]]


def test_one_message_that_moves_a_task_and_rewords_its_ask_adds_none(lease, judge):
    lease.hear("again", "Could you forward that lease by Wednesday instead?", at("09:10"), thread="t")
    judge.on("again", "moved", "the lease", due=date(2026, 3, 4))
    lease.wake(at("09:30"), judge=judge.on("again", "request", "Forward that lease", task=lease.tasks()[0]["id"]))
    assert [(task["title"], task["due"]) for task in lease.tasks()] == [("Send Ana the signed lease", "2026-03-04")]


@pytest.mark.parametrize("words", ["policy police", "caring cars", "plans planes"])
def test_words_that_only_look_alike_have_different_stems(words):
    assert len(stems(words)) == 2


def test_the_forms_of_a_word_have_one_stem():
    assert len(stems("Invoices invoiced invoice's invoicing")) == 1
    assert stem("news") != stem("new")


def test_a_slug_keeps_the_letter_that_folding_spells_out():
    assert (slug("Große Straße, Inès"), fold("Große Inès")) == ("große-straße-ines", "grosse ines")


def test_an_ask_that_cites_the_one_that_is_done_is_a_new_round_and_a_late_yes_is_not(lease, judge):
    lease.run("say", "done")
    lease.write("yes", "Sure, will do", at("09:00", 20), thread="t")
    lease.hear("again", "The lease didn't arrive, can you send it again?", at("10:00", 20), thread="t")
    for message, kind in (("yes", "acceptance"), ("again", "request")):
        judge.on(message, kind, "Send Ana the signed lease", answers="ask", due=date(2026, 3, 6))
    lease.wake(at("11:00", 20), judge=judge)
    assert [(task["rule"], task["due"]) for task in lease.tasks()] == [("request", None)]
