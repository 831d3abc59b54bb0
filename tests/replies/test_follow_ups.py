"""Replies whose meaning depends on what came just before."""

from tests.resident import at


def test_a_new_time_corrects_whatever_was_just_timed(lease):
    lease.say("snooze until Tuesday")
    lease.say("actually Wednesday")
    assert (lease.task("lease")["remind_at"], lease.task("lease")["due"]) == ("2026-03-04", "2026-03-06")
    lease.say("remind me to call Dad tomorrow at 9")
    lease.say("make it 10am")
    lease.say("no, Friday")
    assert lease.task("Dad")["remind_at"] == "2026-03-06T10:00"


def test_what_is_only_likely_waits_for_a_yes(lease):
    for words in ("Wednesday", "no", "Ana emailed", "I'm waiting for the bus", "Wednesday"):
        lease.changes_nothing(words)
    lease.say("ok")
    assert lease.say("push it back a week").endswith("Wed 11 Mar.")
    assert lease.say("undo") == "Undone. “Send Ana the signed lease” is open, due Wednesday 4 Mar."


def test_ok_to_an_explanation_accepts_nothing(talk):
    talk.asks(("Ana Silva", "File the tax form", None), confidence=0.5)
    talk.say("why?")
    talk.changes_nothing("ok")
    talk.say("yes, by Friday")
    assert talk.task("tax")["due"] == "2026-03-06"


def test_a_number_after_when_is_an_hour(three):
    three.say("remind me to call Dad")
    assert three.say("2") == "I will remind you today at 14:00: Call Dad."
    three.say("cancel the reminder")
    assert three.say("reminders") == "You have no reminders to come."


def test_a_list_outlasts_a_lone_notice_but_not_a_brief(three):
    three.asks(("Di Ray", "Pay the plumber", 4), when="09:30")
    three.say("yep, 1 done")
    assert three.statuses() == ["done", "todo", "todo"]
    three.sam.wake(at("07:00", 3))
    assert "no numbered list" in three.changes_nothing("1 done")


def test_a_name_shared_by_many_tasks_picks_none(talk):
    for number in range(53):
        person = "Ana Silva" if number in (0, 52) else "Ana Costa"
        talk.sam.note(f"tasks/t{number:02}.md", f"---\nstatus: todo\nperson: {person}\n---\n# Job {number}\n")
    assert talk.changes_nothing("Ana Silva done") == "Which do you mean?\n1. Job 0\n2. Job 52"


def test_taking_one_sentence_back_leaves_the_others(lease):
    lease.say("not a task")
    lease.say("undo")
    lease.say("not a task")
    lease.say("ignore Ana")
    lease.say("stop ignoring Ana")
    assert lease.sam.read("MIND.md").endswith("\n\n- “Send Ana the signed lease” from Ana Silva is not a Task.\n")
    lease.say("reopen the lease")
    assert lease.sam.read("MIND.md").endswith("## Learned\n")


def test_an_undone_priority_no_longer_ranks(three):
    three.say("put the dinner first")
    three.say("undo")
    assert "it is due Thursday" in three.say("what's up?")


def test_a_reminder_in_the_hour_that_comes_twice(talk):
    talk.sam.now = "2026-10-25T02:20:00+02:00"
    talk.say("remind me to turn the oven off in 50 minutes")
    assert [len(talk.sam.wake(f"2026-10-25T02:{rest}").sent) for rest in ("30+02:00", "10+01:00")] == [0, 1]


def test_words_that_repeat_a_title_neither_drop_it_nor_double_it(lease):
    lease.say("add task Cancel the gym")
    assert "Drop the Task" in lease.changes_nothing("cancel the gym")
    lease.say("I'll finish the lease tomorrow")
    lease.changes_nothing("night")
    assert (len(lease.sam.tasks()), lease.task("lease")["due"]) == (2, "2026-03-03")


def test_a_number_that_finishes_a_command_must_fit_it(talk):
    talk.asks(("Ana Silva", "File the tax form", None), ("Bo Lind", "Book the hall", None), confidence=0.5)
    assert "Which Task" in talk.say("for a week")
    assert "does not apply" in talk.changes_nothing("1")
