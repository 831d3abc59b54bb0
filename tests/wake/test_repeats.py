from unittest.mock import patch

import pytest

from tests.resident import at


def add(sam, repeat, *flags):
    sam.wake(at("07:00"))
    return sam.json("task", "add", "Water the plants", "--repeat", repeat, *flags)


def typed(sam, *lines):
    return sam.note("tasks/plants.md", "\n".join(["---", "status: todo", *lines, "---", "# Water the plants", ""]))


def state(sam):
    [task] = sam.tasks()
    return task["repeat"], task["remind_at"], len(sam.said("reminder"))


def test_missed_rounds_come_as_one_and_the_hour_outlasts_summer_time(sam):
    assert add(sam, "Mondays at 9")["status"] == "someday"
    sam.wake(at("12:00", 24))
    assert state(sam) == ("every Monday at 09:00", "2026-03-30T09:00", 1)
    assert sam.tasks()[0]["status"] == "todo"
    wake = sam.wake("2026-03-30T09:05:00+02:00")
    assert state(sam) == ("every Monday at 09:00", "2026-04-06T09:00", 2)
    sam.run("replay", wake.id)


def test_a_rule_that_runs_out_goes(sam):
    add(sam, "daily at 9 for 2 days")
    for day in (2, 3, 4):
        sam.wake(at("09:05", day))
    assert state(sam) == (None, None, 2)


def test_a_crash_before_delivery_neither_loses_nor_doubles_a_round(sam):
    add(sam, "daily at 9")
    with patch("pulse.wake.run.deliver", side_effect=KeyboardInterrupt), pytest.raises(KeyboardInterrupt):
        sam.wake(at("09:05"))
    sam.wake(at("09:35"))
    assert state(sam)[1:] == ("2026-03-03T09:00", 1)


def test_a_round_that_is_put_back_does_not_stop_the_series(sam):
    file = sam.vault / add(sam, "daily at 9")["path"]
    sam.wake(at("09:05"))
    file.write_text(file.read_text().replace("2026-03-03T09:00", "2026-03-02T09:00") + "\nA note.\n")
    sam.wake(at("09:35"))
    assert state(sam)[1:] == ("2026-03-03T09:00", 1)


@pytest.mark.parametrize("repeat", ["daily at 9", "daily at 9 until Friday"])
def test_a_clock_that_ran_ahead_loses_no_round(sam, repeat):
    add(sam, repeat)
    before = state(sam)[:2]
    for now in (at("10:00", 20), at("10:00", 21), at("08:00")):
        sam.wake(now)
    assert state(sam)[:2] == before and sam.tasks()[0]["status"] == "someday"
    early = state(sam)[2]
    sam.wake(at("09:05"))
    assert state(sam)[1:] == ("2026-03-03T09:00", early + 1)


def test_a_typed_repeat_is_scheduled_changed_and_ended_in_the_file(sam):
    file = typed(sam, "repeat: Tuesdays at 9")
    wake = sam.wake(at("08:00"))
    assert state(sam) == ("Tuesdays at 9", "2026-03-03T09:00", 0)
    sam.run("replay", wake.id)
    file.write_text(file.read_text().replace("Tuesdays at 9", "FREQ=WEEKLY;BYDAY=TH"))
    sam.wake(at("08:30"))
    assert state(sam) == ("FREQ=WEEKLY;BYDAY=TH", "2026-03-05", 0)
    file.write_text("".join(line for line in file.read_text().splitlines(True) if not line.startswith("repeat")))
    for day in (5, 12):
        sam.wake(at("08:00", day))
    assert state(sam) == (None, None, 1)


def test_a_typed_repeat_takes_what_it_leaves_open_from_the_reminder(sam):
    typed(sam, "remind_at: 2026-03-04 14:00", "repeat: fortnightly")
    sam.wake(at("08:00"))
    sam.wake(at("14:05", 4))
    assert state(sam) == ("every 2 weeks on Wednesday at 14:00 from 2026-03-04", "2026-03-18T14:00", 1)


@pytest.mark.parametrize("value", ["FREQ=SECONDLY", "spaced every day", "true", "{unit: week, n: 2}"])
def test_a_repeat_that_cannot_be_read_is_told_once_and_the_task_works(sam, value):
    file = typed(sam, "remind_at: 2026-03-03", f"repeat: {value}")
    sam.wake(at("08:00"))
    sam.run("task", "update", "plants", "--due", "friday")
    sam.wake(at("08:00", 3))
    [alert] = sam.said("alert")
    assert "tasks/plants.md does not repeat" in alert and state(sam)[1:] == (None, 1)
    assert sam.run("say", "plants done").out == "Done: “Water the plants”.\n"
    assert f"repeat: {value}\n" in file.read_text()


@pytest.mark.parametrize("flag", ["--repeat", "--remind"])
def test_the_command_line_shows_and_ends_a_repeat(sam, flag):
    assert add(sam, "weekly", "--remind", "friday at 9")["repeat"] == "every Friday at 09:00"
    assert "every Friday at 09:00" in sam.run("task", "show", "plants").out
    assert "--repeat: I cannot place" in sam.run("task", "update", "plants", "--repeat", "often", code=2).err
    sam.run("task", "update", "plants", flag, "none")
    sam.wake(at("10:00", 6))
    assert state(sam) == (None, None, 0) and sam.tasks()[0]["status"] == "todo"
