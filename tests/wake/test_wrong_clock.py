"""A clock that jumps, ahead or back, by weeks or by years."""

import pytest

from pulse.tasks.notices import open_questions
from tests.proof.outside import Judge
from tests.resident import at

ASK = "Could you send me the lease?"
WEEKS, A_YEAR, YEARS, LONG_AGO = "2026-03-23", "2027-03-02", "2031-03-02", "2001-01-01"


def on(day, clock):
    return f"{day}T{clock}:00+01:00"


def wake(sam, now):
    return sam.wake(now, judge=Judge())


@pytest.mark.parametrize("wrong", [WEEKS, A_YEAR, YEARS, LONG_AGO])
def test_wakes_under_a_wrong_clock_lose_and_misdate_nothing(sam, wrong):
    sam.run("task", "add", "Call the dentist", "--remind", "2026-03-10T10:00")
    sam.hear("unsure", "Someone might look at the roof.")
    first = wake(sam, at("09:00")).id
    wake(sam, on(wrong, "09:30"))
    sam.hear("ask", ASK, at("09:45"))
    sam.hear("stuck", "I cannot go on without the figures.", at("09:50"), sender="Bo Lind")
    wake(sam, on(wrong, "10:00"))
    wake(sam, at("10:30"))

    tasks = {task["title"]: task for task in sam.tasks()}
    assert tasks["Call the dentist"]["remind_at"].startswith("2026-03-10T10:00")
    assert "created: 2026-03-02" in sam.read(tasks["Send Ana the lease"]["path"])
    assert sam.json("replay", first)["identical"]
    assert sum("Bo Lind cannot go on" in text for text in sam.said("alert")) == 1
    with sam.canon() as canon:
        assert [question.claim.title for question in open_questions(canon).values()] == ["Look at the roof"]
    early = len(sam.said("reminder"))
    wake(sam, at("10:00", 10))
    assert len(sam.said("reminder")) == early + 1
    briefs = len(sam.said("morning"))
    wake(sam, on(WEEKS, "09:00"))
    assert len(sam.said("morning")) == briefs + 1
    assert sam.run("doctor", code=None).out.count("does not hold") == 0


@pytest.mark.parametrize("wrong", [YEARS, LONG_AGO])
def test_a_clock_that_is_years_off_is_told_once_and_not_obeyed(sam, wrong):
    sam.run("task", "add", "Call the dentist", "--remind", "2026-03-10T10:00")
    sam.feed()
    wake(sam, at("09:00"))
    sam.hear("ask", ASK, at("09:15", 3))
    for clock in ("09:30", "20:30"):
        wake(sam, on(wrong, clock))
    assert "doubts this machine's clock" in sam.run("doctor", code=1).out
    assert [wrong[:4] in text for text in sam.said("alert")] == [True]
    assert (sam.said("reminder"), sam.said("evening"), len(sam.said("morning"))) == ([], [], 1)
    assert "- 2026-03-03 09:15" in sam.read(sam.tasks()[-1]["path"])
    sam.run("say", "remind me tomorrow to buy milk")
    assert sam.tasks()[-1]["remind_at"].startswith("2026-03-03")
    assert sam.json("task", "add", "Ring Bo", "--due", "friday")["due"] == "2026-03-06"


def test_a_snooze_that_ended_too_early_goes_on(sam):
    sam.run("task", "add", "Fix the bike")
    wake(sam, at("09:00"))
    sam.run("say", "snooze bike until 20 March")
    before = sam.tasks("--all")
    wake(sam, on(WEEKS, "09:30"))
    assert sam.tasks()[0]["status"] == "todo"
    wake(sam, at("10:00"))
    assert [(task["status"], task["remind_at"]) for task in sam.tasks("--all")] == [("someday", before[0]["remind_at"])]


@pytest.mark.parametrize("proof", ["a new message", "a day", "the owner"])
def test_a_real_absence_of_years_is_believed(sam, proof):
    sam.feed()
    wake(sam, at("09:00"))
    if proof == "a new message":
        sam.hear("ask", ASK, on(YEARS, "08:00"))
    wake(sam, on(YEARS, "09:00"))
    if proof == "the owner":
        sam.run("resume")
    report = wake(sam, on("2031-03-03" if proof == "a day" else YEARS, "09:30"))
    assert report.at.year == 2031 and len(sam.said("morning")) == 2
    assert all("created: 2031-03-02" in sam.read(task["path"]) for task in sam.tasks())


def test_a_clock_that_falls_back_over_real_days_takes_nothing_back(sam):
    sam.run("task", "add", "Call the dentist", "--remind", "2026-03-05T10:00")
    wake(sam, at("09:00"))
    for day in (4, 5, 6):
        sam.hear(f"m{day}", f"Day {day} of the trip.", at("08:00", day))
    for now in (at("09:00", 6), at("09:30", 3), at("10:00", 6)):
        wake(sam, now)
    assert len(sam.said("reminder")) == 1 and len(sam.said("morning")) == 2


def test_a_source_that_was_first_read_under_a_wrong_clock_is_read_again(sam):
    sam.hear("ask", ASK)
    wake(sam, on(A_YEAR, "09:00"))
    assert sam.tasks() == []
    wake(sam, at("09:30"))
    assert [task["title"] for task in sam.tasks()] == ["Send Ana the lease"]


def test_a_new_source_waits_while_a_clock_that_is_years_ahead_is_doubted(sam):
    wake(sam, at("09:00"))
    sam.hear("backlog", ASK, on("2028-01-01", "08:00"))
    for day in (YEARS, "2031-03-03"):
        wake(sam, on(day, "09:00"))
    assert sam.tasks() == [] and sam.source("feed")["outcome"] == "success"


def test_recordings_go_only_once_the_clock_has_run_on(sam):
    first = wake(sam, at("09:00")).id
    for day in ("2026-07-01", "2026-07-12"):
        wake(sam, on(day, "09:00"))
    assert first in sam.run("log").out
    for day in range(13, 18):
        wake(sam, on(f"2026-07-{day}", "09:00"))
    assert first not in sam.run("log").out


@pytest.mark.parametrize("wrong", [["2026-03-03"], ["2026-10-02", "2026-10-12"]])
def test_a_return_is_seen_after_one_day_or_two_jumps_and_despite_a_message_from_the_future(sam, wrong):
    sam.run("task", "add", "Call the dentist", "--remind", "2026-03-03T08:00")
    wake(sam, at("09:00"))
    sam.hear("spam", "You have won.", "2038-01-01T00:00:00Z")
    for day in wrong:
        wake(sam, on(day, "09:30"))
    sam.run("say", "remind me tomorrow to buy milk")
    assert wake(sam, at("10:00")).at.day == 2 and all(task["remind_at"] for task in sam.tasks())
    assert "Check the dates of “Buy milk”" in sam.said("alert")[-1]
