import pytest

from pulse.wake import signals
from tests.resident import at


def add(sam, kind, ref, key="k"):
    return sam.json("signal", "add", kind, "--key", key, "--ref", ref)["id"]


def remind(sam, when, status="todo"):
    sam.note("tasks/bike.md", f"---\nstatus: {status}\nremind_at: {when}\n---\n# Oil the bike\n")


@pytest.mark.parametrize(
    ("kind", "ref", "status", "result"),
    [
        ("change", "MIND.md", "accepted", "MIND.md@1"),
        ("change", "something else", "accepted", None),
        ("change", "../outside.md", "rejected", None),
        ("source-due", "nowhere", "rejected", None),
        ("reminder", "MIND.md", "rejected", None),
        ("recheck", "MIND.md", "rejected", None),
    ],
)
def test_every_signal_is_acknowledged_with_a_reason(sam, kind, ref, status, result):
    add(sam, kind, ref)
    [told] = sam.wake().signals
    [signal] = sam.json("signal", "list", "--all")["signals"]
    assert (signal["status"], signal["result"], signal["reason"]) == (status, result, told.reason) and told.reason


def test_a_source_due_signal_has_a_resting_source_read(sam, stage):
    stage.add("mail", "every=1d")
    stage.wake(at("08:00"))
    add(sam, "source-due", "mail")
    assert [signal.status for signal in stage.wake(at("08:30")).signals] == ["accepted"]
    assert stage.polls == ["mail"]


def test_another_sources_receipt_does_not_acknowledge_it(sam, stage):
    stage.add("a", seconds=430)
    stage.add("b")
    add(sam, "source-due", "b")
    assert [stage.wake(at(clock)).signals[0].status for clock in ("08:00", "08:30")] == ["pending", "accepted"]


def test_an_unchanged_incident_acknowledges_it_without_a_poll(sam, stage):
    stage.add("mail").fail("auth_failed")
    stage.wake(at("08:00"))
    add(sam, "source-due", "mail")
    assert (stage.wake(at("08:30")).signals[0].status, stage.polls) == ("accepted", [])


def test_one_wake_takes_one_page_of_signals(sam, monkeypatch):
    monkeypatch.setattr("pulse.wake.run.SIGNAL_PAGE", 2)
    for key in "abc":
        add(sam, "change", "MIND.md", key)
    assert [len(sam.wake().signals) for _ in range(3)] == [2, 1, 0]


def test_a_signal_that_keeps_failing_costs_nothing_else_and_is_rejected_with_one_alert(sam, monkeypatch):
    named = signals._record_named
    monkeypatch.setattr(signals, "_record_named", lambda canon, ref: 1 / 0 if ref == "bad" else named(canon, ref))
    add(sam, "change", "bad", "a")
    add(sam, "change", "MIND.md", "b")
    statuses = [[signal.status for signal in sam.wake(at("09:00")).signals] for _ in range(5)]
    assert statuses == [["pending", "accepted"], ["pending"], ["pending"], ["rejected"], []]
    assert (len(sam.said("alert")), len(sam.said("morning"))) == (1, 1)


def test_a_full_disk_does_not_use_up_a_reminders_tries(sam, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    remind(sam, "2026-03-02T04:00")
    with monkeypatch.context() as patch:
        patch.setattr(signals, "_remind", full)
        for _ in range(4):
            assert "the disk is full" in sam.run("wake", code=1).err
    sam.wake()
    assert (len(sam.said("reminder")), len(sam.said("alert"))) == (1, 1)


@pytest.mark.parametrize(
    ("when", "early", "due"),
    [
        ("2026-03-02T14:10", "14:00", "14:30"),
        ("2026-03-02T08:10-05:00", "14:00", "14:30"),
        ("2026-03-02", "05:30", "06:00"),
    ],
)
def test_a_reminder_comes_once_at_its_time_and_a_bare_day_means_its_morning(sam, when, early, due):
    remind(sam, when)
    sam.wake(at(early))
    assert sam.said("reminder") == []
    sam.wake(at(due))
    sam.wake(at("15:00"))
    assert sam.said("reminder") == ["Reminder: Oil the bike."]


def test_a_closed_task_reminds_nobody(sam):
    remind(sam, "2026-03-02T04:00", "done")
    assert sam.wake().sent == []


def test_a_due_recheck_is_raised_once_and_rides_in_the_brief(sam):
    sam.note("threads/roof.md", "---\ntype: workthread\nrecheck: 2026-03-02\n---\n# The roof\n")
    assert [len(sam.wake(at(clock)).signals) for clock in ("06:00", "06:30")] == [1, 0]
    assert "The roof" in sam.said("morning")[0]
