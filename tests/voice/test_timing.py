"""When Pulse speaks, and when it keeps silent."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.resident import LEASE, at


def half_hours(start, count):
    first = datetime.fromisoformat(start).astimezone(UTC)
    return [(first + timedelta(minutes=30 * step)).isoformat() for step in range(count)]


def test_a_day_with_nothing_new_asks_no_judge_and_sends_only_the_briefs(sam):
    sam.feed()
    accounts = [sam.wake(now, judge=object()) for now in half_hours(at("00:00"), 48)]
    assert {(account.model_calls, account.sources[0].outcome) for account in accounts} == {(0, "empty")}
    assert [key for account in accounts for key in account.sent] == ["morning:2026-03-02", "evening:2026-03-02"]


def test_a_day_of_news_that_asks_nothing_is_silent(sam):
    sam.wake(at("06:00"))
    for hour, text in enumerate(["FYI the lift works again.", "URGENT: the parcel came!", "We got home safely."], 10):
        sam.hear(str(hour), text, at(f"{hour}:00"))
        account = sam.wake(at(f"{hour}:30"))
        assert (account.sources[0].items, account.sent) == (1, [])


def test_missed_dates_are_not_made_up(sam):
    sam.wake(at("06:00"))
    assert [sam.wake(at(clock, 5)).sent for clock in ("09:12", "09:42")] == [["morning:2026-03-05"], []]


def test_a_first_wake_after_eight_sends_only_the_wrap(sam):
    assert [sam.wake(at(clock)).sent for clock in ("21:00", "21:30")] == [["evening:2026-03-02"], []]


@pytest.mark.parametrize(("day", "utc_hour"), [("2026-03-29", 4), ("2026-10-25", 5)])
def test_the_brief_follows_local_time_across_daylight_saving(sam, day, utc_hour):
    spoke = [now for now in half_hours(f"{day}T00:00+00:00", 13) if sam.wake(now).sent]
    assert spoke == [f"{day}T0{utc_hour}:00:00+00:00"]


def test_a_clock_set_back_repeats_no_brief(sam):
    for now in (at("06:00"), at("06:00", 9), at("07:00")):
        sam.wake(now)
    assert len(sam.said("morning")) == 2


def test_a_brief_left_undelivered_until_evening_is_withdrawn(sam, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("pulse.wake.run.deliver", lambda wake: [])
        sam.hear("m", LEASE)
        sam.wake(at("09:00"))
    sam.run("task", "done", "lease")
    assert sam.wake(at("20:00")).sent == ["evening:2026-03-02"]


def test_a_blocked_person_is_reported_once_for_the_thread(sam):
    for clock in ("09:00", "10:00"):
        sam.hear(clock, "I'm blocked until you approve the budget.", at(clock), thread="t")
        sam.wake(at(clock))
    [alert] = sam.said("alert")
    assert "Ana Silva" in alert


@pytest.mark.parametrize(("known", "bulk", "alerts"), [(True, False, 1), (False, False, 1), (True, True, 0)])
def test_an_emergency_in_a_direct_chat_alerts_unless_it_is_bulk(sam, known, bulk, alerts):
    if known:
        sam.write("hello", "Good to see you.", at("08:00", 1))
        sam.wake(at("08:00"))
    sam.hear("m", "Dad collapsed and the ambulance is taking him to hospital now.", bulk=bulk)
    sam.wake(at("09:00"))
    assert len(sam.said("alert")) == alerts
