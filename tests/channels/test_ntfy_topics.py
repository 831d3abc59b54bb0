"""An ntfy topic is made up, shown to its owner, and kept as a secret. Nothing here reaches the public server."""

import re
from contextlib import suppress

import pytest

from adapters.channels import ChannelCall, ChannelError, Push, ntfy
from tests.channels.ends import push_now, tell
from tests.resident import files_under
from tests.sources.fake_http import FakeHttp


@pytest.fixture
def server():
    with FakeHttp(lambda request: (200, {"id": "1"})) as server:
        yield server


def holders(sam, topic):
    return [path.name for path, content in files_under(sam.root).items() if topic.encode() in content]


def test_the_default_server_is_the_public_one():
    assert (ntfy.NtfySettings().server, ntfy.NtfySettings().topic) == ("https://ntfy.sh", "")


@pytest.mark.parametrize("path", ["", "/", "/given-topic", "/behind/a-proxy"])
def test_the_topic_is_shown_used_and_kept_only_as_a_secret(sam, server, path):
    address = sam.run("channel", "add", "phone", "ntfy", f"url={server.url}{path}").out.split()[-1]
    topic = address.removeprefix(f"{server.url}/")
    assert re.fullmatch(path[1:] or r"pulse-[\da-f]{24}", topic)
    tell(sam, "alert", "news")
    assert [request.path for request in server.requests] == [f"/{topic}"]
    assert holders(sam, topic) == ["topic-phone"]
    assert sam.json("channel", "set", "phone")["subscribe"] == address
    sam.run("channel", "remove", "phone")
    assert holders(sam, topic) == []


def test_a_topic_in_the_configuration_works_is_never_listed_and_can_be_moved_out(sam, server):
    with sam.home.config_path.open("a") as config:
        config.write(f'\n[channels.phone]\nkind = "ntfy"\nurl = "{server.url}/old-topic"\n')
    sam.run("channel", "test")
    assert "old-topic" not in f"{sam.json('config')}{sam.json('channel', 'list')}{sam.json('doctor')}"
    sam.run("channel", "set", "phone")
    sam.run("channel", "test")
    assert [request.path for request in server.requests] == ["/old-topic"] * 2
    assert holders(sam, "old-topic") == ["topic-phone"]


def test_a_lost_topic_is_reported_and_made_anew(sam, server):
    first = sam.json("channel", "add", "phone", "ntfy", f"url={server.url}")["subscribe"]
    (sam.home.path / "secrets/topic-phone").unlink()
    assert "no topic is stored" in sam.run("doctor", code=1).out
    assert sam.json("channel", "set", "phone")["subscribe"] != first


def test_a_guessable_topic_on_the_public_server_gets_nothing_until_it_is_safe(sam, server, monkeypatch):
    monkeypatch.setattr(ntfy, "PUBLIC_SERVER", server.url)
    assert "anyone can guess" in sam.run("channel", "add", "phone", "ntfy", f"url={server.url}/sam").err
    tell(sam, "alert", "news")
    assert server.requests == [] and "anyone can guess" in sam.run("doctor", code=1).out
    sam.run("channel", "login", "phone", stdin=b"tk_reserved")
    tell(sam, "alert", "more")
    assert [request.body for request in server.requests] == [b"news", b"more"]


@pytest.mark.parametrize(
    ("topic", "is_sent"),
    [
        ("sam1984", False),
        ("pulse-notification", False),
        ("x7GqLm2PzR8wKd4T", True),
        ("a-long-name-in-plain-words", True),
    ],
)
def test_which_topics_are_guessable(server, monkeypatch, topic, is_sent):
    monkeypatch.setattr(ntfy, "PUBLIC_SERVER", server.url)
    call = ChannelCall(name="phone", seconds=20, topic=f"{server.url}/{topic}")
    channel = ntfy.NtfyChannel(ntfy.NtfySettings(url=server.url), call)
    with suppress(ChannelError):
        channel.send(Push("k", "news"))
    assert bool(server.requests) == is_sent


def test_a_topic_goes_to_no_other_server(sam, server):
    sam.run("channel", "add", "phone", "ntfy", "url=http://127.0.0.1:9")
    sam.home.config_path.write_text(sam.home.config_path.read_text().replace("http://127.0.0.1:9", server.url))
    assert "no topic is stored" in sam.run("channel", "test", code=1).out and server.requests == []


def test_a_guessable_topic_in_the_configuration_is_told_once_how_to_move_and_messages_wait(sam, server, monkeypatch):
    monkeypatch.setattr(ntfy, "PUBLIC_SERVER", server.url)
    with sam.home.config_path.open("a") as config:
        config.write(f'\n[channels.phone]\nkind = "ntfy"\nurl = "{server.url}/sam"\n')
    push_now(sam.home)
    tell(sam, "alert", "news")
    tell(sam, "alert", "more")
    [notice] = server.requests
    assert b"pulse channel set phone url=" in notice.body and b"news" not in notice.body
    sam.run("channel", "set", "phone", f"url={server.url}/x7GqLm2PzR8wKd4T")
    push_now(sam.home)
    assert [request.body for request in server.requests if request.path != "/sam"] == [b"news", b"more"]
