"""What every kind of channel promises."""

from unittest import mock

import pytest

from adapters.channels import KINDS, TWO_WAY
from canon.conversation import Pushes
from pulse.channels.rounds import collect_replies
from tests.channels.ends import ENDS, push_at, tell
from tests.resident import at, files_under

AWKWARD = "-u $(touch x) <b>R&D</b> *über* \\n 契約 =?utf-8?q?a=0Ab?=\nBcc: eve@example.org\n.\nEnd"


@pytest.fixture(params=ENDS, ids=lambda kind: kind.kind)
def phone(request, end):
    return end(request.param)


def test_every_kind_is_held_to_it():
    assert {kind.kind for kind in ENDS} == set(KINDS)


def test_text_arrives_once_as_it_is_and_within_the_limit(sam, phone):
    tell(sam, "alert", AWKWARD)
    tell(sam, "alert", "契" * 5000)
    push_at(sam, at("10:00"))
    whole, cut = phone.texts
    assert whole == AWKWARD
    assert len(cut.encode()) < 4096 and cut.endswith("契… (the rest is in `pulse chat`)")


def test_a_refused_push_waits_and_arrives_once_and_no_secret_is_shown(sam, phone, caplog):
    caplog.set_level("INFO")
    phone.broken = True
    tell(sam, "morning", "Good morning.", about="2026-03-02")
    [channel] = sam.json("channel", "list")
    assert channel["waiting"] == 1 and channel["cause"] and channel["fix"]
    phone.broken = False
    push_at(sam, at("09:30"))
    push_at(sam, at("10:00"))
    assert phone.texts == ["Good morning."]
    if phone.secret:
        holders = [path.name for path, content in files_under(sam.root).items() if phone.secret.encode() in content]
        assert holders == ["channel-phone"] and phone.secret.rpartition("/")[2] not in f"{channel}{caplog.text}"


def test_after_a_crash_an_alert_is_repeated_only_if_the_channel_cannot_tell_and_a_brief_never(sam, phone):
    for kind in ("morning", "alert"):
        with mock.patch.object(Pushes, "finish", side_effect=KeyboardInterrupt), pytest.raises(KeyboardInterrupt):
            tell(sam, kind, kind, about="2026-03-02")
        push_at(sam, at("09:30"))
    assert phone.texts == ["morning", "alert"] + ["alert"] * (phone.kind != "ntfy")


@pytest.mark.parametrize("kind", [kind for kind in ENDS if kind.kind in TWO_WAY])
def test_a_reply_is_heard_once_even_across_a_crash_and_a_push_never(sam, end, kind):
    phone = end(kind)
    tell(sam, "alert", "done")
    phone.write("what's up?")
    with sam.home.open() as canon:
        crash = mock.patch("pulse.channels.rounds.update_channel", side_effect=KeyboardInterrupt)
        with crash, pytest.raises(KeyboardInterrupt):
            collect_replies(sam.home, canon)
        assert sam.said("owner") == []
        collect_replies(sam.home, canon)
        settled = canon.db.seq
        collect_replies(sam.home, canon)
        assert canon.db.seq == settled
    assert sam.said("owner") == ["what's up?"]
