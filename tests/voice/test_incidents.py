from datetime import datetime

import pytest

from tests.resident import LEASE, at


def test_ten_failing_wakes_give_one_alert_and_one_all_clear(sam, stage):
    script = stage.add("mail")
    stage.wake(at("06:00"))
    script.fail("provider_failed")
    assert [hour for hour in range(7, 17) if stage.wake(at(f"{hour:02}:00")).sent] == [13]
    script.failure = None
    for clock in ("18:00", "18:30"):
        stage.wake(at(clock))
    assert sam.said("alert") == [
        "I cannot read your mail: the server said no. I have seen nothing there since 06:00. Sign in again."
    ]
    assert sam.said("cleared") == ["I can read your mail again, and I have caught up."]


def test_two_attempts_or_a_short_outage_are_not_worth_a_word(sam, stage):
    script = stage.add("mail")
    script.fail("provider_failed")
    stage.wake(at("07:00"))
    stage.wake(at("15:00"))
    script.failure = None
    stage.wake(at("16:00"))
    assert sam.said("alert") == sam.said("cleared") == []


@pytest.mark.parametrize(
    ("outcome", "first"), [("auth_failed", False), ("tool_absent", False), ("provider_failed", True)]
)
def test_a_critical_failure_is_reported_in_the_wake_that_finds_it(sam, stage, outcome, first):
    stage.add("mail", first=first).fail(outcome)
    assert len(stage.wake(at("05:00")).sent) == len(sam.said("alert")) == 1


def test_a_changed_incident_and_a_later_one_are_each_reported(sam, stage):
    script = stage.add("w", first=True)
    for clock, outcome in enumerate(["provider_failed", "provider_failed", "tool_absent", None, "tool_absent"]):
        script.failure = None
        if outcome:
            script.fail(outcome)
        stage.wake(at(f"0{clock}:00"))
    assert [message["kind"] for message in sam.json("chat")] == ["alert", "alert", "cleared", "alert"]


def test_a_password_restored_weeks_later_has_the_gap_read(sam, stage):
    script = stage.add("mail")
    stage.wake(at("05:00"))
    script.fail("auth_failed")
    sam.hear("m", LEASE, source="mail")
    for day in (3, 12):
        stage.wake(at("06:00", day))
    assert "Your mail could not be read, so I have seen nothing there since Mon 2 Mar 05:00." in sam.said("morning")[1]
    script.failure, script.credential = None, "second"
    assert len(stage.wake(at("06:00", 25)).created) == len(sam.said("alert")) == len(sam.said("cleared")) == 1


def test_an_all_clear_owns_up_to_what_was_lost(sam, stage):
    script = stage.add("mail", first=True)
    script.fail("provider_failed")
    stage.wake(at("01:00"))
    script.failure, script.gap = None, tuple(datetime.fromisoformat(at(clock)) for clock in ("01:00", "03:00"))
    stage.wake(at("04:00"))
    assert sam.said("cleared") == ["I can read your mail again, but not what came from 01:00 to 03:00."]


def test_removing_a_failed_source_ends_its_incident_in_silence(sam, stage):
    stage.add("mail").fail("auth_failed")
    stage.wake(at("04:00"))
    sam.run("source", "remove", "mail")
    assert stage.wake(at("05:00")).sent == [] and "incident" not in sam.read("NOW.md")


@pytest.mark.parametrize(("day", "words"), [(3, "expires tomorrow"), (1, "expired yesterday")])
def test_an_expiring_credential_is_mentioned_in_the_brief_only(sam, stage, day, words):
    stage.add("mail", expires_at=datetime.fromisoformat(at("12:00", day)))
    assert stage.wake(at("06:00")).sent == ["morning:2026-03-02"]
    assert f"The sign-in for your mail {words}." in sam.said("morning")[0]
