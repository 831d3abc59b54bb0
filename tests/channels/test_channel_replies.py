"""Whose words count as the owner's, and what they refer to."""

import time
from datetime import datetime
from itertools import count

import pytest

from pulse.admin.channels import channel_findings, log_in_channel
from tests.channels.ends import Command, Ntfy, Telegram, notice, push_now, tell
from tests.resident import at
from tests.sources.fake_http import HANG_UP


def open_titles(sam):
    return sorted(task["title"] for task in sam.tasks())


def announce(sam, *titles):
    for title in titles:
        notice(sam, title)
        push_now(sam.home)


@pytest.mark.parametrize("kind", [Ntfy, Telegram])
def test_a_number_means_that_line_and_the_answer_goes_only_where_it_was_asked(sam, end, kind):
    phone, desk = end(kind), end(Command, "desk")
    notice(sam, "Pay rent")
    notice(sam, "Book ferry", "2026-03-04")
    push_now(sam.home)
    phone.write("2 done")
    [answer] = sam.json("listen", "--once")
    assert open_titles(sam) == ["Book ferry"] and phone.texts[1:] == [answer] and len(desk.texts) == 1


def test_a_wake_answers_a_reply_about_the_push_before_it(sam, end):
    phone = end(Ntfy)
    announce(sam, "Pay rent")
    phone.write("done")
    announce(sam, "Book ferry")
    sam.wake()
    assert open_titles(sam) == ["Book ferry"] and phone.texts[2] == sam.said("answer")[0]


@pytest.mark.parametrize("topic", ["open", "drop"])
def test_a_topic_that_strangers_can_write_to_gives_no_replies_even_with_a_token(sam, end, topic):
    phone = end(Ntfy, topic=topic)
    announce(sam, "Pay rent")
    assert phone.write("done", token=None).status_code == 200
    sam.run("listen", "--once")
    assert sam.said("owner") == [] and open_titles(sam) == ["Pay rent"] and len(phone.pushes) == 1
    assert "No replies: anyone can publish" in sam.run("channel", "test").out
    with sam.home.open() as canon:
        [(severity, message)] = channel_findings(sam.home, canon)
    assert severity == "advice" and "anyone can publish" in message


def test_a_topic_without_a_token_is_never_read(sam, end):
    phone = end(Ntfy, topic="open", secret=None)
    phone.write("done", token=None)
    sam.wake()
    assert [request.method for request in phone.server.requests] == ["POST"] and sam.said("owner") == []


def test_a_reply_waits_while_the_topics_protection_cannot_be_checked(sam, end):
    phone = end(Ntfy)
    phone.write("hello")
    phone.server.answer = lambda request: (429, "") if request.method == "POST" else phone.relay(request)
    sam.run("listen", "--once")
    assert sam.said("owner") == []
    phone.server.answer, sam.now = phone.relay, at("09:30")
    sam.run("listen", "--once")
    assert sam.said("owner") == ["hello"]


def test_only_the_owners_own_new_words_to_the_bot_count(sam, end):
    phone = end(Telegram)
    announce(sam, "Pay rent")
    for _ in range(150):
        phone.write("done", chat=666)
    phone.write("done", chat=-5, sender=phone.chat)
    phone.write("done", forward_origin={"type": "hidden_user"})
    phone.write("done", date=int(time.time()) - 3600)
    phone.write("/start")
    phone.write("", voice={})
    phone.write("hello")
    sam.run("listen", "--once")
    assert sam.said("owner") == ["hello"] and open_titles(sam) == ["Pay rent"]


def test_update_ids_that_start_lower_lose_no_reply(sam, end):
    phone = end(Telegram)
    phone.write("hello")
    sam.run("listen", "--once")
    phone.queue, phone.update_ids = [], count(7)
    phone.write("hello again")
    sam.run("listen", "--once")
    assert sam.said("owner") == ["hello", "hello again"]


def test_a_quoted_push_is_meant_and_else_the_last_before_the_owner_wrote(sam, end):
    phone, start = end(Telegram), int(time.time())
    sam.run("config", "set", "push.quiet_from", "06:00")
    for minute, title in enumerate(["Pay rent", "Book ferry", "Call Dad"]):
        sam.now = datetime.fromtimestamp(start + 60 * minute).astimezone().isoformat()
        announce(sam, title)
    phone.write("done", date=start + 90)
    phone.write("done", reply_to_message=phone.pushes[0])
    sam.run("listen", "--once")
    assert open_titles(sam) == ["Call Dad"]


def test_nothing_is_guessed_after_a_push_that_may_not_have_arrived(sam, end):
    phone = end(Telegram)
    announce(sam, "Pay rent")
    phone.server.script = [HANG_UP]
    tell(sam, "alert", "news")
    phone.write("done")
    [answer] = sam.json("listen", "--once")
    assert answer.startswith("Which") and open_titles(sam) == ["Pay rent"]


def test_login_pairs_the_chat_that_sends_the_code(sam, end):
    phone = end(Telegram, paired=False)
    assert "channel login" in sam.run("channel", "add", "phone", "telegram", f"url={phone.server.url}").out
    phone.write("00000000", chat=666)
    home = log_in_channel(sam.home, "phone", lambda what: phone.secret, lambda told: phone.write(told.split()[-1]))
    assert home.config.channels["phone"].settings["chat_id"] == phone.chat
    assert sam.json("listen", "--once") == []


def test_another_host_takes_no_replies(sam, end):
    phone = end(Telegram)
    sam.run("listen", code=3, PULSE_RESIDENT_ID="00000000-0000-4000-8000-000000000000")
    assert phone.server.requests == []
