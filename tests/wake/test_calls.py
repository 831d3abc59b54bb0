"""Whom a message calls, and whom it only speaks of."""

from tests.judge.scripted import Scripted
from tests.resident import at


def test_a_mere_mention_is_not_judged_and_awaits_an_answer_unless_words_follow(sam):
    sam.hear("alone", "@Sam Rivera ?", at("08:30"), sender="Bo Lind")
    sam.hear("first", "@Sam", at("08:31"))
    sam.hear("then", "never mind", at("08:32"))
    judge = Scripted().on("alone", "request", "Fix Sam").on("first", "request", "Fix Sam")
    sam.wake(at("07:00", day=3), judge=judge)
    assert (sam.tasks(), [row["person"] for row in sam.json("unanswered")]) == ([], ["Bo Lind"])


def test_why_finds_one_of_several_whom_the_owner_asked(sam):
    sam.write("ask", "Could you both send the timesheet?", to=["Ana Silva", "Bo Lind"], subject="Admin")
    sam.wake(at("09:00"), judge=Scripted().on("ask", "asked", "Send the timesheet"))
    assert [cited["ref"] for cited in sam.json("why", "Bo")["evidence"]] == ["jsonl://feed/ask"]
    assert "no person and no Task 'Cy'" in sam.run("why", "Cy", code=None).err
