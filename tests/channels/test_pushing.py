"""What is pushed, when, and how a failing channel is told."""

import threading
from unittest import mock

import pytest

from pulse.channels.rounds import channel_lock
from pulse.errors import IdentityError
from pulse.run import Budget
from tests.channels.ends import Command, Ntfy, Telegram, notice, push_at, push_now, tell
from tests.resident import LEASE, at
from tests.sources.fake_http import HANG, FakeHttp


def test_a_channel_that_answers_500_then_works_gets_the_notice_once(sam, end):
    sam.wake(at("08:00"))
    phone = end(Ntfy, topic="open", secret=None)
    phone.broken = True
    sam.hear("m", LEASE)
    sam.wake(at("09:00"))
    phone.broken = False
    sam.wake(at("09:30"))
    sam.wake(at("10:00"))
    assert phone.texts == sam.said("task") and len(sam.tasks()) == len(phone.texts) == 1


def test_a_new_channel_gets_no_backlog_even_under_an_old_name(sam, end):
    tell(sam, "alert", "before")
    phone = end(Command)
    tell(sam, "alert", "during")
    config = sam.home.config_path.read_text()
    sam.home.config_path.write_text(config.partition("[channels.phone]")[0])
    sam.wake()
    tell(sam, "alert", "without")
    sam.home.config_path.write_text(config)
    sam.wake(at("20:00"))
    assert phone.texts == ["during", *sam.said("evening")]


def test_notices_go_as_one_numbered_push_the_nearest_five_and_a_count(sam, end):
    phone = end(Command)
    for number in range(1, 8):
        notice(sam, f"Job {number}", f"2026-03-{10 - number:02}")
    push_now(sam.home)
    [push] = phone.texts
    assert [line[:8] for line in push.splitlines()[1:6]] == [f"{n}. Job {8 - n}" for n in range(1, 6)]
    assert push.startswith("7 new Tasks:\n") and push.splitlines()[6].startswith("And 2 more Tasks")
    assert sam.json("channel", "list")[0]["waiting"] == 0


def test_quiet_hours_hold_what_can_wait_and_silence_alerts(sam, end):
    phone = end(Ntfy)
    sam.now = at("23:00")
    notice(sam, "Pay rent", "2026-03-03")
    tell(sam, "question", "Is it?", "hand:1", "pay-rent")
    tell(sam, "alert", "Ana is blocked", "blocked:t:2026-03-02")
    tell(sam, "reminder", "Untimed", "reminder:pay-rent:2026-03-02", "pay-rent")
    tell(sam, "reminder", "Timed", "reminder:pay-rent:2026-03-02T23:00:00+01:00", "pay-rent")
    tell(sam, "alert", "Fire", "emergency:t:2026-03-02")
    tell(sam, "answer", "Done", "answer:phone@1")
    tell(sam, "alert", "I cannot read your mail")
    push_at(sam, at("05:59", day=3))
    night = [(push["message"], push.get("priority", 3)) for push in phone.pushes]
    assert night == [("Timed", 3), ("Fire", 5), ("Done", 3), ("I cannot read your mail", 2)]
    push_at(sam, at("06:00", day=3))
    assert phone.texts[4:] == [
        "Ana is blocked",
        "3 things for you:\n1. New Task: Pay rent. It is yours; it is due today.\n2. Is it?\n3. Untimed",
    ]


def test_what_events_have_overtaken_is_not_pushed(sam, end):
    phone = end(Command)
    phone.broken = True
    notice(sam, "Pay rent")
    tell(sam, "morning", "Good morning.", about="2026-03-02")
    tell(sam, "evening", "Last night's.", about="2026-03-01")
    tell(sam, "question", "Answered since?", "question:abc:1")
    tell(sam, "alert", "I cannot read mail", "alert:mail:w1:auth_failed")
    tell(sam, "cleared", "I can again", "cleared:mail:w1")
    tell(sam, "owner", "hello")
    tell(sam, "answer", "To the terminal", "answer:say:1")
    tell(sam, "evening", "Good evening.", about="2026-03-02")
    sam.run("task", "done", "pay-rent")
    phone.broken = False
    push_at(sam, at("20:00"))
    assert phone.texts == ["Good evening."]


def test_attempts_back_off_but_a_new_message_gets_a_try_of_its_own(sam, end):
    phone = end(Telegram)
    phone.broken = True
    tell(sam, "alert", "first")
    for minute in range(1, 16):
        push_at(sam, at(f"09:{minute:02}"))
    assert len(phone.server.requests) == 4  # At 0, 2, 6 and 14 minutes.
    phone.broken = False
    tell(sam, "alert", "Fire", "emergency:t:1")
    assert phone.texts == ["Fire", "first"]


def test_a_message_that_is_always_refused_holds_up_no_other_and_is_given_up_after_a_week(sam, end):
    phone = end(Telegram)
    refusal = 400, {"ok": False, "error_code": 400, "description": "Bad Request"}
    phone.server.answer = lambda request: refusal if b"casino" in request.body else phone.answer(request)
    notice(sam, "Pay the casino")
    notice(sam, "Pay rent")
    tell(sam, "alert", "The casino again")
    tell(sam, "alert", "news")
    assert phone.texts == ["news"]
    push_at(sam, at("10:00"))
    assert [text[:19] for text in phone.texts] == ["news", "New Task: Pay rent."]
    assert sam.json("channel", "list")[0]["waiting"] == 2 and not sam.said("cleared")
    sam.now = at("10:00", day=9)
    tell(sam, "alert", "later")
    assert phone.texts[2:] == ["later"] and len(sam.said("cleared")) == len(sam.said("alert")) - 3 == 1


def test_a_channel_that_refuses_everything_gets_a_few_tries_and_loses_nothing(sam, end):
    phone = end(Telegram)
    phone.broken = True
    for number in range(6):
        tell(sam, "alert", str(number), push=False)
    push_at(sam, at("09:00", day=20))
    assert len(phone.server.requests) == 3
    phone.broken = False
    push_at(sam, at("10:00", day=20))
    assert phone.texts == list("012345")


def test_a_wait_that_the_provider_asks_for_is_kept(sam, end):
    phone = end(Telegram)
    phone.server.script = [(429, {"ok": False, "error_code": 429, "parameters": {"retry_after": 3600}})]
    tell(sam, "alert", "first")
    sam.now = at("09:59")
    tell(sam, "alert", "Fire", "emergency:t:1")
    assert phone.texts == []
    push_at(sam, at("10:00"))
    assert phone.texts == ["Fire", "first"]


def test_a_failure_that_goes_on_is_told_through_the_rest_once_and_cleared_once(sam, end):
    desk, phone = end(Command, "desk"), end(Telegram)
    phone.broken = True
    tell(sam, "alert", "news")
    for clock in ("11:00", "13:00"):
        push_at(sam, at(clock))
    assert desk.texts == ["news"]
    for clock in ("15:00", "17:00"):
        push_at(sam, at(clock))
        assert len(desk.texts) == 2
    phone.broken = False
    for clock in ("19:00", "19:30"):
        push_at(sam, at(clock))
    assert desk.texts[1].startswith("I cannot reach you through the channel “phone”: Telegram answered HTTP 500.")
    assert desk.texts[2:] == ["The channel “phone” works again."] and phone.texts == ["news"]


def test_a_refused_token_is_told_at_once_and_a_login_ends_the_wait(sam, end):
    phone = end(Telegram)
    sam.run("channel", "login", "phone", stdin=b"1:wrong")
    sam.wake()
    [alert] = sam.said("alert")
    assert alert.endswith("Telegram refused the bot token. Run `pulse channel login phone`.")
    sam.run("channel", "login", "phone", stdin=phone.secret.encode())
    sam.wake()
    assert phone.texts == sam.said("morning") and len(sam.said("cleared")) == 1


def test_a_hung_channel_holds_neither_the_wake_nor_the_next_channel(sam, end):
    phone, desk = end(Telegram), end(Command, "desk")
    phone.server.answer = lambda request: HANG
    sam.run("config", "set", "push.timeout_seconds", "1")
    assert sam.wake().status == "ok"
    assert desk.texts == sam.said("morning")
    assert sam.json("channel", "list")[0]["cause"] == "it did not answer in time"


def test_a_wake_whose_budget_is_spent_still_pushes(sam, end):
    phone = end(Command)
    sam.wake(budget=Budget.starting_now(0, 0))
    assert phone.texts == sam.said("morning") != []


def test_nothing_is_written_while_idle_or_while_a_notice_is_held(sam, end):
    end(Ntfy)
    tell(sam, "alert", "news")
    sam.now = at("23:00")
    notice(sam, "Pay rent")
    with sam.home.open() as canon:
        before = canon.db.seq
        sam.run("listen", "--once")
        assert canon.db.seq == before


def test_a_pause_a_dry_run_and_a_replay_send_nothing(sam, end):
    phone = end(Telegram)
    wake = sam.wake()
    tell(sam, "alert", "waiting", push=False)
    phone.server.requests.clear()
    sam.run("wake", "--dry-run")
    sam.run("replay", wake.id)
    sam.run("pause")
    sam.wake()
    push_now(sam.home)
    assert "paused" in sam.run("listen", "--once").err and phone.server.requests == []


def test_only_a_completed_wake_pings_the_dead_man_and_a_refusal_is_pushed(sam, end):
    phone = end(Command)
    with FakeHttp(lambda request: (500, "")) as monitor:
        sam.run("config", "set", "push.dead_man_url", f"{monitor.url}/ping?id=7")
        sam.wake()
        with sam.home.wake_lock():
            assert sam.wake().status == "busy"
        sam.run("wake", "--dry-run")
        (sam.vault / "tasks/resident-pulse.md").unlink()
        with pytest.raises(IdentityError):
            sam.wake()
    assert [request.target for request in monitor.requests] == ["/ping?id=7"]
    assert phone.texts[-1].startswith("I have stopped")


def test_two_rounds_at_once_push_a_message_once(sam, end):
    phone = end(Command)
    tell(sam, "alert", "news", push=False)
    threads = [threading.Thread(target=push_now, args=[sam.home]) for _ in range(3)]
    with channel_lock(sam.home, 0):
        for thread in threads:
            thread.start()
    for thread in threads:
        thread.join()
    assert phone.texts == ["news"]


def test_an_adapters_bug_fails_its_channel_and_quotes_nothing(sam, end):
    end(Command)
    with mock.patch("adapters.channels.programs.CommandChannel.send", side_effect=KeyError("TOKEN")):
        tell(sam, "alert", "news")
    assert sam.json("channel", "list")[0]["cause"] == "it failed with KeyError"


def test_old_pushes_are_forgotten_and_not_sent_again(sam, end):
    phone = end(Command)
    tell(sam, "alert", "March")
    sam.now = "2026-05-02T09:00:00+02:00"
    tell(sam, "alert", "May")
    push_now(sam.home)
    with sam.home.open() as canon:
        assert canon.db.value("select count(*) from pushes") == 1 and phone.texts == ["March", "May"]


@pytest.mark.parametrize("kind", [Telegram, Ntfy])
def test_a_push_in_doubt_is_repeated_once_even_beside_newer_ones_and_the_owner_is_told(sam, end, kind):
    """It takes each push and never confirms. This ntfy keeps no cache, so it seems to lack them all."""
    phone, desk, got = end(kind), end(Command, "desk"), []
    working = phone.server.answer
    phone.server.answer = lambda request: (got.append(request.body), (504, ""))[1] if request.body else (200, "")
    for hour, title in enumerate(("Pay rent", "Book ferry", None, None, None), 10):
        if title:
            notice(sam, title)
        push_at(sam, at(f"{hour}:00"))
    assert [sum(title in body for body in got) for title in (b"Pay rent", b"Book ferry")] == [2, 2]
    assert sum("does not confirm" in text for text in desk.texts) == 1
    phone.server.answer = working
    tell(sam, "alert", "news")
    assert phone.texts == ["news", "2 earlier messages may not have reached you on “phone”. See `pulse chat`."]
    assert desk.texts[-1] == "The channel “phone” works again."


def test_a_push_that_ntfy_surely_lacks_is_sent_until_it_arrives(sam, end):
    phone = end(Ntfy)
    tell(sam, "alert", "first")
    phone.server.answer = lambda request: (504, "") if request.body else phone.relay(request)
    tell(sam, "alert", "second")
    for clock in ("10:00", "11:00"):
        push_at(sam, at(clock))
    phone.server.answer = phone.relay
    push_at(sam, at("12:00"))
    assert phone.texts == ["first", "second"]
