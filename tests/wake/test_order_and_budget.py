from datetime import datetime

import pytest

from pulse.run import Budget
from tests.resident import LEASE, at


def test_sources_are_read_in_order_of_need(sam, stage):
    stage.add("older", "every=30m")
    for name in ("later-b", "later-a"):
        stage.add(name, "every=1h")
    stage.add("resting", "every=1d")
    stage.add("whatsapp", "every=1d", first=True)
    mended, expiring = stage.add("mended"), stage.add("expiring", "every=2h")
    mended.fail("auth_failed")
    stage.wake(at("07:00"))
    stage.add("unread")
    mended.failure, mended.credential = None, "second"
    expiring.expires_at = datetime.fromisoformat(at("09:50"))
    stage.wake(at("09:00"))
    assert stage.polls == ["whatsapp", "expiring", "mended", "unread", "older", "later-a", "later-b"]


def test_a_wake_a_few_seconds_early_does_not_skip_a_source(stage):
    stage.add("mail", "every=1h")
    stage.wake("2026-03-02T07:00:04+01:00")
    assert stage.wake(at("07:30")).sources == []
    assert len(stage.wake(at("08:00")).sources) == 1


def test_no_source_is_started_after_seven_minutes_but_the_batch_in_hand_is_finished(sam, stage):
    stage.add("a", seconds=430)
    stage.add("b")
    sam.hear("m", LEASE, source="a")
    report = stage.wake(at("09:00"))
    assert (stage.polls, len(report.created), len(sam.said("morning"))) == (["a"], 1, 1)
    assert report.unknown == ["the source “b” has not been read yet"]
    stage.wake(at("09:30"))
    assert stage.polls == ["b", "a"]


def test_a_backlog_cut_by_the_deadline_keeps_its_horizon_and_goes_on_next_time(sam, stage):
    stage.add("mail", "every=1d", backlog=7, seconds=100)
    assert stage.wake(at("09:00")).sources[0].outcome == "partial"
    assert (len(stage.polls), sam.source("mail")["covered_through"]) == (5, None)
    assert "backlog" in sam.read("NOW.md")
    stage.wake(at("09:30"))
    assert len(stage.polls) == 3 and sam.source("mail")["covered_through"]


def test_a_long_backlog_yields_once_unless_it_is_whatsapp(stage):
    stage.add("a", backlog=12)
    stage.add("b")
    stage.add("w", backlog=7, first=True)
    stage.wake(at("09:00"))
    assert "".join(stage.polls) == "w" * 8 + "a" * 5 + "b" + "a" * 8


def test_there_is_no_cap_on_items(sam):
    sam.feed().write_text(
        "".join(f'{{"id": "{n}", "at": "2025-01-01T09:00Z", "sender": "Eve", "text": "x"}}\n' for n in range(450))
    )
    sam.hear("m", LEASE)
    report = sam.wake(at("09:00"))
    assert (report.sources[0].items, len(report.created)) == (451, 1)


@pytest.mark.parametrize("limit", ["poll", "wake"])
def test_a_hung_poll_is_abandoned_and_holds_no_lock(sam, stage, limit):
    script = stage.add("mail", hangs=True)
    sam.run("config", "set", "wake.poll_seconds", 0.05 if limit == "poll" else 3600)
    report = sam.wake(at("09:00"), budget=Budget(420, 420, lambda: 0 if limit == "poll" else 419.95))
    assert (report.sources[0].outcome, len(sam.said("morning"))) == ("provider_failed", 1)
    script.hangs = False
    sam.run("config", "set", "wake.poll_seconds", 60)
    assert stage.wake(at("09:30")).sources[0].outcome == "empty"


def test_what_arrives_after_the_snapshot_waits_for_the_next_wake(sam, stage):
    def arrive():
        sam.hear("m", LEASE, source="b")
        with sam.home.open() as canon:
            canon.signals.add("change", "late")

    script = stage.add("a", after_poll=arrive)
    stage.add("b")
    first = stage.wake(at("09:00"))
    script.after_poll = None
    second = stage.wake(at("09:30"))
    assert (first.created, first.signals, len(second.created), len(second.signals)) == ([], [], 1, 1)
