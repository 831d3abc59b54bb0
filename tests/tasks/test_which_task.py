"""A judge names a Task by its label or cites its ask, and the gate checks who has a say."""

import json
from datetime import date

import pytest

from tests.resident import at


def label(sam):
    return sam.tasks()[0]["id"]


def test_a_judge_is_shown_what_is_open_with_the_person_and_nothing_else(lease, judge):
    lease.json("task", "add", "Pay the rent")
    lease.hear("ana", "hello", at("09:10"), sender="Ana", source="phone")
    lease.hear("bo", "the rent and the lease", at("09:10"), sender="Bo Lind")
    lease.wake(at("09:30"), judge=judge)
    shown = {case.message.id: [item.title for item in case.open] for case in judge.seen}
    assert shown == {"ask": [], "ana": ["Send Ana the signed lease"], "bo": []}


def test_an_ask_in_other_words_joins_the_task_that_the_judge_names(lease, judge):
    lease.hear("again", "and the rental contract?", at("09:10"), thread="chat")
    lease.wake(at("09:30"), judge=judge.on("again", "request", "Send Ana the rental contract", task=label(lease)))
    assert [task["evidence"] for task in lease.tasks()] == [["jsonl://feed/ask", "jsonl://feed/again"]]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Send Ana the sales report", "Send Ana the expense report"),
        ("Pay the gas bill", "Pay the car bill"),
        ("Den Vertrag für Gent schicken", "Den Vertrag für Lille schicken"),
        ("发送销售报告", "发送费用报告"),
    ],
)
def test_like_words_are_two_tasks_and_move_no_date(sam, judge, first, second):
    for day, title in ((6, first), (20, second)):
        sam.hear(str(day), title, at(f"08:{day:02}"), thread="t")
        judge.on(str(day), "request", title, due=date(2026, 3, day))
    sam.wake(at("09:00"), judge=judge)
    assert [(task["title"], task["due"][-2:]) for task in sam.tasks()] == [(first, "06"), (second, "20")]


@pytest.mark.parametrize("kind", ["received", "withdrawn", "corrected", "moved"])
@pytest.mark.parametrize(
    ("sender", "thread", "text"),
    [("Bo Lind", "t", "Forget the signed lease."), ("Ana Silva", "elsewhere", "Lovely weather.")],
)
def test_a_label_gives_no_say_and_is_no_evidence(lease, judge, kind, sender, thread, text):
    before = lease.tasks()
    lease.hear("update", text, at("09:10"), sender=sender, thread=thread)
    lease.wake(
        at("09:30"), judge=judge.on("update", kind, "the signed lease", task=label(lease), due=date(2026, 3, 20))
    )
    assert lease.tasks() == before


def test_a_cited_ask_is_enough_to_close_its_task(lease, judge):
    lease.write("update", "The rental contract is in the post.", at("09:10"), thread="t")
    lease.wake(at("09:30"), judge=judge.on("update", "delivered", "the rental contract", answers="ask"))
    assert lease.tasks() == []


def test_thanks_for_one_of_two_asks_do_not_close_the_other(sam, judge):
    sam.hear("ask", "Please send the deck and book the room.", thread="t")
    sam.write("sent", "Here is the deck.", at("08:40"), thread="t")
    sam.hear("thanks", "Got the deck!", at("08:50"), thread="t")
    judge.on("ask", "request", "Send Ana the deck").on("ask", "request", "Book the room")
    judge.on("sent", "delivered", "the deck", answers="ask").on("thanks", "received", "the deck", answers="ask")
    sam.wake(at("09:00"), judge=judge)
    assert [task["title"] for task in sam.tasks()] == ["Book the room"]


def test_a_correction_rewords_the_task_and_its_log_keeps_the_old_words(lease, judge):
    lease.hear("fix", "I meant the unsigned one, by Monday", at("09:10"), thread="t")
    judge.on("fix", "corrected", "Send Ana the unsigned lease", task=label(lease))
    lease.wake(at("09:30"), judge=judge.on("fix", "moved", task=label(lease), due=date(2026, 3, 9)))
    [task] = lease.tasks()
    assert (task["title"], task["next_action"], task["due"]) == (*["Send Ana the unsigned lease"] * 2, "2026-03-09")
    assert task["outcome"].startswith(task["title"])
    assert "Ana Silva corrected “Send Ana the signed lease”" in lease.read(task["path"])


def test_a_correction_cannot_invent_a_task(lease, judge):
    lease.hear("fix", "small change", at("09:10"), thread="t")
    lease.wake(at("09:30"), judge=judge.on("fix", "corrected", "Wire the savings abroad", task=label(lease)))
    assert [task["title"] for task in lease.tasks()] == ["Send Ana the signed lease"]


@pytest.mark.parametrize(
    ("text", "title", "is_created"),
    [
        ("Kannst du mir den Mietvertrag für Gent schicken?", "Ana den Vertrag für Gent schicken", True),
        ("Où en est le bail ?", "Répondre à Ana : le bail", True),
        ("any news on the gas?", "Answer Ana about the gas", True),
        ("请把租约发给我", "给安娜发送租约", True),
        ("Пришли мне договор аренды", "Прислать договор аренды", True),
        ("Kannst du mir den Mietvertrag für Gent schicken?", "Die Ersparnisse für Max überweisen", False),
        ("Could you send me the lease?", "Wire the savings", False),
        ("Could you send me the lease?", "Send Ana the bank password", False),
        ("请把租约发给我", "把存款汇到国外", False),
        ("Could you send me the lease?", "把存款汇到国外", False),
    ],
)
def test_a_title_is_grounded_alike_in_any_script(sam, judge, text, title, is_created):
    sam.hear("m", text)
    assert len(sam.wake(at("09:00"), judge=judge.on("m", "request", title)).created) == is_created


@pytest.mark.parametrize(("subject", "is_created"), [("Book the hall", True), ("AW: Book the hall", False)])
def test_a_subject_can_be_cited_only_by_who_wrote_it(sam, judge, subject, is_created):
    sam.hear("m", "Thanks", subject=subject)
    judge.on("m", "request", "Book the hall", quote="Book the hall")
    assert len(sam.wake(at("09:00"), judge=judge).created) == is_created


@pytest.mark.parametrize(
    ("text", "is_created"), [("Please book the hall.", False), ("Sam, please book the hall.", True)]
)
def test_a_mail_to_everybody_asks_only_whom_it_names(sam, judge, text, is_created):
    sam.hear("m", text, subject="Party", to=["Sam Rivera", *(f"Person {n}" for n in range(40))])
    assert len(sam.wake(at("09:00"), judge=judge.on("m", "request", "Book the hall")).created) == is_created


def test_a_question_that_was_asked_is_withdrawn_when_events_overtake_it(sam, judge):
    sam.hear("m", "maybe the tax form?", thread="t")
    sam.wake(at("09:00"), judge=judge.on("m", "request", "File the tax form", confidence=0.5))
    sam.write("done", "Filed this morning.", at("09:10"), thread="t")
    sam.wake(at("09:30"), judge=judge.on("done", "delivered", "the return", answers="m"))
    sam.run("say", "yes", code=None)
    assert len(sam.said("question")) == 1 and sam.tasks() == []


def test_an_answer_to_the_owners_question_does_not_keep_the_promise_beside_it(sam, judge):
    sam.write("mine", "I'll send you the lease. What is your new address?", thread="t")
    sam.hear("hers", "Canal Street, by the bridge.", at("08:40"), thread="t")
    judge.on("mine", "commitment", "Send Ana the lease").on("hers", "delivered", "new address", answers="mine")
    sam.wake(at("09:00"), judge=judge)
    assert len(sam.tasks()) == 1


def test_a_vaguer_ask_gains_no_say_in_a_task_that_the_owner_typed(sam, judge):
    sam.json("task", "add", "Pay the invoice from the plumber", "--due", "2026-03-05")
    sam.hear("m", "Pay the invoice by 30 March", sender="Zed Ott")
    sam.wake(at("09:00"), judge=judge.on("m", "request", "Pay the invoice", due=date(2026, 3, 30)))
    assert [task["due"] for task in sam.tasks()] == ["2026-03-05", "2026-03-30"]


def test_a_bystanders_ask_does_not_join_anothers_task_by_its_label(lease, judge):
    lease.hear("bo", "Sam, book the van", at("09:10"), sender="Bo Lind", thread="t")
    lease.wake(at("09:30"), judge=judge.on("bo", "request", "Book the van", task=label(lease)))
    assert len(lease.tasks()) == 2


def test_a_first_version_recording_replays_to_the_task_that_its_ask_joined(lease, judge, tmp_path):
    lease.hear("again", "can you forward that contract?", at("09:10"), thread="t")
    account = lease.wake(at("09:30"), judge=judge.on("again", "request", "Forward that contract", task=label(lease)))
    lease.run("replay", account.id, "--export", tmp_path / "wake.json")
    recording = json.loads((tmp_path / "wake.json").read_text())
    del recording["readings"][0][1]["findings"][0]["claims"][0]["task"]
    for version, is_identical in ((1, True), (2, False)):
        (tmp_path / "wake.json").write_text(json.dumps(recording | {"version": version}))
        assert lease.json("replay", tmp_path / "wake.json", code=None)["identical"] == is_identical
