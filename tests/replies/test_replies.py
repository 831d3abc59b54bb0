from datetime import datetime

import pytest

from pulse.replies import record_reply
from tests.resident import at


@pytest.mark.parametrize(("words", "status"), [("done", "done"), ("sent it", "done"), ("Not a task.", "dropped")])
def test_a_short_reply_means_the_last_notice(lease, words, status):
    assert "Send Ana the signed lease" in lease.say(words)
    assert lease.task("lease")["status"] == status
    assert ("is not a Task" in lease.sam.read("MIND.md")) == (status == "dropped")


def test_both_sides_are_in_the_conversation_and_the_task_cites_the_owner(lease):
    assert lease.say("move the lease to Thursday") == "“Send Ana the signed lease” is now due Thursday 5 Mar."
    assert [message["kind"] for message in lease.sam.json("chat")][-2:] == ["owner", "answer"]
    assert lease.task("lease")["due"] == "2026-03-05"
    assert "owner-said://2026-03-02" in lease.sam.read(lease.task("lease")["path"])
    assert lease.sam.json("signal", "list")["signals"] == []


def test_numbers_hold_until_the_next_list(three):
    three.say("2 done")
    three.changes_nothing("gibberish")
    three.say("3 not a task")
    assert three.statuses() == ["todo", "done", "dropped"]
    assert "no number 4" in three.changes_nothing("4 done")


@pytest.mark.parametrize("choice", ["2", "the second one", "the dinner"])
def test_an_unclear_target_is_asked_about(three, choice):
    assert three.changes_nothing("the grant is done").splitlines()[0] == "Which do you mean?"
    three.say(choice)
    assert three.statuses() == ["todo", "todo", "done"]


def test_done_after_several_notices_guesses_nothing(three):
    assert "3. Book the grant dinner" in three.changes_nothing("done")


def test_several_commands_happen_together_or_not_at_all(three):
    three.changes_nothing("1 done, move the ferry to Friday")
    three.say("1 done, 2 to Friday")
    assert (three.task("lease")["status"], three.task("budget")["due"]) == ("done", "2026-03-06")


@pytest.mark.parametrize(
    ("words", "answer"),
    [
        ("flibber", "I did not understand"),
        ("yes", "no question open"),
        ("printed the lease", "Does that finish"),
        ("move it to 3/4", "cannot tell when"),
        ("move it to 1 March", "in the past"),
        ("the ferry is done", "No open Task fits"),
        ("why?", "jsonl://feed/m1"),
        ("what's up?", "Start with “Send Ana the signed lease”"),
        ("what am I waiting for?", "nothing"),
    ],
)
def test_replies_that_change_nothing(lease, words, answer):
    assert answer in lease.changes_nothing(words)


def test_yes_to_a_question_is_an_acceptance_and_no_is_remembered(talk):
    talk.asks(("Ana Silva", "File the tax form", 6), ("Bo Lind", "Paint the shed", None), confidence=0.5)
    talk.changes_nothing("yes")
    talk.say("1 yes 2 no")
    [task] = talk.sam.tasks()
    assert (task["title"], task["rule"], task["due"]) == ("File the tax form", "acceptance", "2026-03-06")
    assert "“Paint the shed” from Bo Lind is not a Task." in talk.sam.read("MIND.md")
    assert talk.sam.wake(at("09:30")).sent == []
    assert "settled" in talk.changes_nothing("1 yes")


def test_yes_after_something_else_is_confirmed_first(talk):
    talk.asks(("Ana Silva", "File the tax form", 6), confidence=0.5)
    talk.asks(("Bo Lind", "Paint the shed", None), when="09:30")
    assert "File the tax form" in talk.changes_nothing("yes")
    talk.say("yes")
    assert len(talk.sam.tasks()) == 2


def test_a_promise_is_a_commitment_once(lease):
    assert lease.say("I'll send Ana the deck by Friday") == "New Task: Send Ana the deck, due Friday 6 Mar."
    task = lease.task("deck")
    assert (task["rule"], task["person"], task["evidence"]) == ("commitment", "Ana Silva", ["owner-said://2026-03-02"])
    lease.say("I'll send Ana the deck on Thursday")
    assert lease.task("deck")["due"] == "2026-03-05"


def test_a_reminder_asks_for_its_time_and_fires_once(talk):
    assert talk.changes_nothing("remind me to call Dad") == "When should I remind you?"
    assert talk.say("tomorrow at 15:00") == "I will remind you tomorrow at 15:00: Call Dad."
    sent = [len(talk.sam.wake(at(clock, 3)).sent) for clock in ("14:30", "15:00", "15:30")]
    assert sent == [1, 1, 0] and talk.sam.said("reminder") == ["Reminder: Call Dad."]


def test_a_snoozed_task_leaves_the_briefs_and_comes_back(lease):
    assert lease.say("snooze until Monday").endswith("It is still due Friday 6 Mar.")
    lease.sam.wake(at("07:00", 3))
    assert "lease" not in lease.sam.said("morning")[-1]
    lease.sam.wake(at("07:00", 9))
    assert lease.task("lease")["status"] == "todo" and len(lease.sam.said("reminder")) == 1


def test_a_correction_is_obeyed_until_it_is_taken_back(talk):
    talk.say("ignore messages from Bob Marsh")
    assert talk.asks(("Bob Marsh", "Paint the shed", None)).created == []
    talk.say("stop ignoring Bob")
    assert len(talk.asks(("Bob Marsh", "Mow the lawn", None), when="09:30").created) == 1


def test_focus_goals_and_priorities(three):
    three.say("goal this week: hold the grant dinner")
    assert "Start with “Book the grant dinner”" in three.say("what's up?")
    three.say("focus on the budget")
    assert "Start with “Review the grant budget”" in three.say("what's up?")
    three.say("put the dinner first")
    assert "first in your Portfolio" in three.say("what's up?") and three.sam.tasks()[0] == three.task("dinner")


@pytest.mark.parametrize(("reply", "statuses"), [("yes", ["doing", "todo", "todo"]), ("no", ["todo", "doing", "todo"])])
def test_the_nudge_asks_once_and_respects_the_answer(three, reply, statuses):
    three.say("working on the budget")
    assert "Switch?" in three.say("focus on the lease")
    three.say(reply)
    three.sam.wake(at("07:00", 3))
    first = three.task("lease" if reply == "yes" else "budget")["title"]
    assert three.statuses() == statuses and f"Start with “{first}”" in three.sam.said("morning")[-1]
    assert "Switch?" not in three.sam.said("morning")[-1]


def test_waits_are_listed(lease):
    lease.say("the lease is waiting on the notary")
    assert "1. Send Ana the signed lease" in lease.say("what am I waiting for?")


def test_a_draft_is_a_file(lease):
    lease.say("draft a reply to Ana")
    [draft] = (lease.sam.vault / "drafts").iterdir()
    assert "Hi Ana,\n\nI will send you the signed lease by Friday 6 March.\n\nSam\n" in draft.read_text()


def test_undo_takes_back_the_last_change(lease):
    lease.say("done")
    lease.say("undo")
    assert lease.task("lease")["status"] == "todo"


def test_undo_after_a_notice_drops_its_task(lease):
    lease.say("undo")
    assert lease.task("lease")["status"] == "dropped"


def test_a_wake_answers_a_reply_against_what_the_owner_had_seen(lease):
    sam, notice = lease.sam, lease.task("lease")["id"]
    lease.asks(("Bo Lind", "Paint the shed", None), when="09:30")
    for _ in range(2):
        with sam.canon() as canon:
            record_reply(
                canon,
                "move it to tomorrow",
                key="phone:7",
                written_at=datetime.fromisoformat(at("09:10")),
                shown=[notice],
            )
    report = sam.wake(at("05:00", 3))
    assert report.sent == ["answer:phone:7"] and lease.task("lease")["due"] == "2026-03-03"
    assert sam.json("replay", report.id)["identical"]


def test_only_the_resident_answers(lease):
    lease.sam.run("say", "done", code=3, PULSE_RESIDENT_ID="11111111-1111-4111-8111-111111111111")
    lease.sam.run("signal", "add", "owner-said", "--key", "owner:x", code=2)
    assert lease.task("lease")["status"] == "todo"


def test_the_owners_words_stay_text(talk):
    talk.say("add task [[x]] #tag <b>: \x1b[31mred")
    assert talk.sam.tasks()[0]["title"] == "[[x]] #tag <b>: [31mred"
    talk.sam.run("say", " ", code=2)


def test_a_number_means_the_same_on_the_phone_and_in_the_terminal(talk):
    talk.sam.run("channel", "add", "log", "command", f"command=tee {talk.sam.root}/pushed")
    talk.asks(("Ana Silva", "Sign the lease", 6), ("Bo Lind", "Review the budget", 4))
    assert "1. Review the budget" in (talk.sam.root / "pushed").read_text()
    assert "1. New Task: Review the budget" in talk.sam.run("chat").out
    assert talk.say("1 done") == "Done: “Review the budget”."
