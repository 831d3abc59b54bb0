from datetime import date

from adapters.sources.contract import Outcome, SourceError
from adapters.sources.jsonl import JsonlSource
from tests.resident import at


def unclear(sam, judge, count):
    for n in range(count):
        sam.hear(f"m{n}", f"maybe you could look at report {n}?", sender=f"Person {chr(65 + n)}x")
        judge.on(f"m{n}", "request", f"Look at report {n}", confidence=0.4 + n / 100)


def test_three_questions_a_day_the_most_important_first_and_the_rest_lapse(sam, judge):
    unclear(sam, judge, 25)
    sam.hear("dated", "maybe the tax form by Friday?")
    sam.wake(at("09:00"), judge=judge.on("dated", "request", "File the tax form", confidence=0.4, due=date(2026, 3, 6)))
    sam.wake(at("15:00"))
    first, second, _ = sam.said("question")
    assert "tax form" in first and "report 24" in second and sam.tasks() == []
    for day in range(3, 13):
        sam.wake(at("09:00", day))
    assert len(set(sam.said("question"))) == len(sam.said("question")) == 21


def test_a_question_carries_the_task_that_it_would_create(sam, judge):
    sam.hear("m", "maybe Bo's tax form by Friday?")
    sam.wake(at("09:00"), judge=judge.on("m", "request", "File Bo's tax form", confidence=0.5, due=date(2026, 3, 6)))
    sam.run("say", "yes")
    assert [(task["title"], task["due"]) for task in sam.tasks()] == [("File Bo's tax form", "2026-03-06")]


def test_a_question_that_events_have_answered_is_not_asked(sam, judge):
    unclear(sam, judge, 1)
    sam.hear("off", "never mind", at("08:40"), sender="Person Ax", thread="m0")
    sam.wake(at("09:00"), judge=judge.on("off", "withdrawn"))
    assert sam.said("question") == []


def test_a_yes_whose_context_cannot_be_read_is_a_question(sam, judge, monkeypatch):
    def gone(*_):
        raise SourceError(Outcome.PROVIDER_FAILED, "it is gone", "")

    monkeypatch.setattr(JsonlSource, "context", gone)
    sam.write("yes", "sure, the agenda is mine")
    sam.wake(at("09:00"), judge=judge.on("yes", "acceptance", "Draft the agenda"))
    assert len(sam.said("question")) == 1 and sam.tasks() == []


def test_an_emergency_alerts_once_a_thread(sam, judge):
    sam.write("hello", "see you tonight", at("07:00"))
    sam.wake(at("08:00"), judge=judge)
    for name, sender in (("one", "Ana Silva"), ("two", "Ana Silva")):
        sam.hear(name, f"water is pouring through the ceiling ({name})", sender=sender, thread=sender)
        sam.wake(at("09:00"), judge=judge.on(name, "emergency", "Water leak"))
    assert sam.said("alert") == ["Ana Silva reports an emergency (08:30): Water leak. Call or answer them now."]
    sam.hear("weeks-later", "the kitchen is on fire", at("08:30", day=20), thread="Ana Silva")
    sam.wake(at("09:00", day=20), judge=judge.on("weeks-later", "emergency", "Fire"))
    assert len(sam.said("alert")) == 2


def test_a_blocked_person_alerts_once_and_only_when_writing_to_the_owner(sam, judge):
    sam.hear("group", "I am stuck until someone approves", direct=False)
    judge.on("group", "blocked", "Needs approval")
    for name in ("one", "two"):
        sam.hear(name, f"I can't go on until you approve ({name})", thread="t")
        sam.wake(at("09:00"), judge=judge.on(name, "blocked", "Needs your approval"))
    [alert] = sam.said("alert")
    assert "Ana Silva cannot go on without you" in alert


def test_an_alarm_that_is_old_or_already_answered_is_not_raised(sam, judge):
    sam.write("hello", "see you tonight", at("07:00"), thread="old")
    sam.hear("old", "the kitchen is on fire", thread="old")
    sam.hear("stuck", "I can't go on until you approve", at("08:00", day=5), thread="t")
    sam.write("answer", "approved", at("08:10", day=5), thread="t")
    account = sam.wake(
        at("09:00", day=5), judge=judge.on("old", "emergency", "Fire").on("stuck", "blocked", "Approval")
    )
    assert sum(tally.count for tally in account.evidence if tally.verdict == "alert") == 2
    assert sam.said("alert") == []
