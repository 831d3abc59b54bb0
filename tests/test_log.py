import re
import sys

from pulse import log
from tests.resident import LEASE, at


def logged(sam):
    return (sam.home.path / "pulse.log").read_text()


def test_verbose_shows_the_steps_and_the_log_keeps_a_line_a_wake(sam):
    sam.hear("ask", LEASE)
    sam.now = at("09:00")
    sam.run("channel", "add", "file", "command", f"command=tee {sam.root / 'pushed'}")
    steps = sam.run("wake", "--verbose").err
    [key] = re.findall(r"message (\w+) from feed: task, as it is a direct request", steps)
    assert sam.json("why", key)["tasks"] == [sam.tasks()[0]["id"]]
    assert "channel file took a push" in logged(sam) and "feed success; 1 judged, 1 created" in logged(sam)
    assert [word for word in ("lease", "Ana") if word in steps + logged(sam)] == []
    assert "from feed" not in logged(sam) and sam.run("wake").err == ""
    assert "feed empty" in sam.run("--verbose", "wake").err
    assert (sam.home.path / "pulse.log").stat().st_mode & 0o777 == 0o600


def test_a_reason_is_logged_without_its_words(sam):
    sam.note("MIND.md", "- Ignore messages from Ana Silva.\n")
    sam.hear("ask", LEASE, at("04:30"))
    steps = sam.run("wake", "--verbose").err
    assert "silent, as MIND.md says" in steps and "Ana" not in steps


def test_a_bug_leaves_its_frames_and_none_of_its_text(sam, monkeypatch):
    def quoting_a_message(*_):
        try:
            raise KeyError(LEASE)
        except KeyError:
            raise ValueError(LEASE) from None

    monkeypatch.setattr("pulse.wake.run.read_sources", quoting_a_message)
    ran = sam.run("wake", "--verbose", code=1)
    assert "Pulse met a bug (ValueError)" in ran.err
    for text in (logged(sam), ran.err):
        assert "in quoting_a_message" in text and "in run_wake" in text and "KeyError" in text and "lease" not in text


def test_the_log_stays_small(sam, monkeypatch):
    monkeypatch.setattr(log, "_MAX_BYTES", 300)
    for _ in range(8):
        sam.run("wake")
    sizes = {file.name: file.stat().st_size for file in sam.home.path.glob("pulse.log*")}
    assert sizes.keys() == {"pulse.log", "pulse.log.1"} and max(sizes.values()) <= 300


def test_what_promises_to_change_nothing_leaves_the_log_alone(sam, monkeypatch):
    sam.hear("ask", LEASE)
    sam.run("wake")
    before = logged(sam)
    monkeypatch.setattr("pulse.demo.run_demo", lambda: sam.wake() and sys.exit(0))  # Two days of wakes take seconds.
    for command in (["demo"], ["wake", "--dry-run"], ["replay", "last"]):
        sam.run(*command)
    assert logged(sam) == before
