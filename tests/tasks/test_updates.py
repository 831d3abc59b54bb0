from datetime import date

import pytest

from tests.resident import LEASE, Resident, at


def states(sam):
    return [(task["status"], task["resolution"]) for task in sam.tasks("--all")]


@pytest.mark.parametrize(
    ("mine", "text", "kind", "title", "thread", "state"),
    [
        (True, "Here is the lease.", "delivered", "the lease", "elsewhere", ("done", "delivered")),
        (True, "Here you go.", "delivered", "", "t", ("done", "delivered")),
        (True, "Sorry, I can't.", "withdrawn", "", "t", ("dropped", "declined")),
        (False, "Got the lease, thanks!", "received", "the lease", "elsewhere", ("done", "delivered")),
        (False, "Never mind.", "withdrawn", "", "t", ("dropped", "withdrawn")),
        (False, "Here is the lease for you to sign.", "delivered", "the lease", "t", ("todo", None)),
        (True, "Got the lease, thanks.", "received", "the lease", "t", ("todo", None)),
        (True, "Here is the holiday photo.", "delivered", "the holiday photo", "t", ("todo", None)),
        (True, "Here you go.", "delivered", "", "elsewhere", ("todo", None)),
    ],
)
def test_what_closes_a_task(lease, judge, mine, text, kind, title, thread, state):
    (lease.write if mine else lease.hear)("update", text, at("09:10"), thread=thread)
    lease.wake(at("09:30"), judge=judge.on("update", kind, title))
    assert states(lease) == [state]


@pytest.mark.parametrize(("sender", "state"), [("Ana Silva", ("done", "delivered")), ("Bo Lind", ("todo", None))])
def test_only_who_asked_can_say_in_their_own_words_that_the_ask_is_met(lease, judge, sender, state):
    lease.hear("update", "The notary has it on her desk and is delighted.", at("09:10"), thread="t", sender=sender)
    lease.wake(at("09:30"), judge=judge.on("update", "delivered", answers="ask"))
    assert states(lease) == [state]


def test_an_unsure_update_closes_nothing(lease, judge):
    lease.write("update", "Here is the lease, I think", at("09:10"), thread="t")
    lease.wake(at("09:30"), judge=judge.on("update", "delivered", "the lease", confidence=0.6))
    assert states(lease) == [("todo", None)]


def test_a_promise_kept_early_is_closed_and_never_comes_up_again(sam, judge):
    sam.write("promise", "I'll send you the deck by Friday.")
    sam.wake(at("09:00"), judge=judge.on("promise", "commitment", "Send Ana the deck", due=date(2026, 3, 6)))
    sam.run("task", "update", "deck", "--remind", "2026-03-06 08:00")
    sam.write("kept", "Here is the deck.", at("10:00", day=3), source="mail")
    sam.wake(at("10:30", day=3), judge=judge.on("kept", "delivered", "the deck"))
    sam.wake(at("09:00", day=6))
    assert states(sam) == [("done", "delivered")] and sam.said("reminder") == []
    [mention] = [line for line in sam.said("morning")[-1].splitlines() if "deck" in line]
    assert mention.startswith("Closed") and "deck" not in sam.read("Portfolio.md")


def test_a_notice_is_withdrawn_when_the_answer_was_already_sent(sam, judge):
    sam.hear("ask", LEASE, thread="t")
    sam.write("answer", "Here it is.", at("08:45"), thread="t")
    judge.on("ask", "request", "Send Ana the signed lease").on("answer", "delivered", answers="ask")
    sam.wake(at("09:00"), judge=judge)
    assert sam.tasks() == [] and sam.said("task") == []


@pytest.mark.parametrize(("delivered_at", "created"), [("08:45", 0), ("08:00", 1)])
def test_an_answer_read_before_its_ask_counts_only_if_it_came_later(sam, judge, delivered_at, created):
    sam.write("answer", "Here is the lease.", at(delivered_at), source="a-read-first")
    sam.hear("ask", LEASE, source="b-read-second")
    judge.on("ask", "request", "Send Ana the signed lease").on("answer", "delivered", "the lease")
    assert len(sam.wake(at("09:00"), judge=judge).created) == created


def test_a_bare_it_closes_nothing_when_two_things_are_open(lease, judge):
    lease.hear("second", "Could you also book the notary?", at("09:05"), thread="t")
    lease.write("update", "Done!", at("09:10"), thread="t")
    lease.wake(at("09:30"), judge=judge.on("second", "request", "Book the notary").on("update", "delivered"))
    assert len(lease.tasks()) == 2
    lease.write("named", "Booked the notary", at("09:40"), thread="t")
    lease.wake(at("10:00"), judge=judge.on("named", "delivered", "the notary"))
    assert [task["title"] for task in lease.tasks()] == ["Send Ana the signed lease"]
    assert "1 of its 2 Tasks open" in next((lease.vault / "threads").iterdir()).read_text()


def test_the_latest_date_wins_whatever_order_they_are_read_in(lease, judge):
    lease.hear("new", "I need the lease by Wednesday", at("09:20"), source="a")
    lease.hear("old", "I need the lease by Thursday", at("09:10"), source="b")
    judge.on("new", "moved", "the lease", due=date(2026, 3, 4)).on("old", "moved", "the lease", due=date(2026, 3, 5))
    lease.wake(at("09:30"), judge=judge)
    [task] = lease.tasks()
    assert task["due"] == "2026-03-04" and "Moved to Wed 4 Mar" in lease.read(task["path"])


def test_a_task_waits_until_the_other_has_done_their_part(lease, judge):
    lease.write("hold", "I need the annex from you first", at("09:10"), thread="t")
    lease.wake(at("09:30"), judge=judge.on("hold", "waiting", answers="ask"))
    assert [(task["status"], task["next_actor"]) for task in lease.tasks()] == [("waiting", "other")]
    lease.hear("sent", "Here you go", at("09:40"), thread="t")
    lease.wake(at("10:00"), judge=judge.on("sent", "delivered"))
    assert [(task["status"], task["next_actor"]) for task in lease.tasks()] == [("todo", "owner")]


def test_someones_promise_is_a_silent_wait_that_closes_when_kept(sam, judge):
    sam.hear("promise", "I'll send you the revised quote by Wednesday.")
    judge.on("promise", "wait", "Send you the revised quote", due=date(2026, 3, 4))
    account = sam.wake(at("05:00", day=3), judge=judge)
    assert account.sent == [] and sam.tasks() == []
    sam.wake(at("06:00", day=3))
    assert "Ana to send the revised quote (due tomorrow)" in sam.said("morning")[0]
    sam.hear("kept", "Here is the quote.", at("09:00", day=3))
    sam.wake(at("06:00", day=4), judge=judge.on("kept", "delivered", "the quote"))
    assert "quote" not in sam.said("morning")[1]
    assert "status: done" in next((sam.vault / "threads").iterdir()).read_text()


def test_a_rebuilt_home_learns_again_who_has_a_say(sam, judge, tmp_path):
    sam.hear("ask", LEASE, address="ana@silva.example")
    sam.wake(at("09:00"), judge=judge.on("ask", "request", "Send Ana the signed lease"))
    rebuilt = Resident(tmp_path / "rebuilt", vault=sam.vault)
    rebuilt.run("register", "--takeover")
    rebuilt.run("source", "add", "feed", "jsonl", f"path={sam.feed()}")
    sam.hear("off", "Forget the lease", at("09:10"), address="ana@silva.example")
    rebuilt.wake(at("09:30"), judge=judge.on("off", "withdrawn", "the lease"))
    assert states(rebuilt) == [("dropped", "withdrawn")]


def test_a_fact_goes_on_the_persons_note_with_its_source(sam, judge):
    sam.hear("m", "By the way, I am moving to Lisbon in May.")
    sam.wake(at("09:00"), judge=judge.on("m", "fact", "Moving to Lisbon in May"))
    note = sam.read("people/Ana Silva.md")
    assert "Moving to Lisbon in May" in note and "jsonl://feed/m" in note and sam.tasks() == []
