"""Wakes as real child processes: killed, overlapping, stuck, and started as cron starts them."""

import json
import os
import signal
import subprocess
import sys
from unittest import mock

import pytest

from tests.resident import LEASE, at

PRELUDE = "import sys, time\nfrom pulse.cli import main\nfrom pulse.wake import run\n"
STALL = "run.read_sources = lambda *_: (print('in', flush=True), time.sleep(120))"


def child(sam, sabotage, *args):
    command = [sys.executable, "-c", f"{PRELUDE}{sabotage}\nmain()", "wake", *args]
    return subprocess.Popen(command, env=sam.env(), stdout=subprocess.PIPE, text=True)


def kill_a_wake_at(sam, function):
    """Forked, which saves starting Python for each kill."""
    if not (pid := os.fork()):
        try:
            with mock.patch(function, lambda *_, **__: os.kill(os.getpid(), signal.SIGKILL)):
                sam.wake()
        finally:
            os._exit(0)
    assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == -signal.SIGKILL


@pytest.mark.parametrize(
    "function", ["pulse.voice.now.write_now", "os.fsync", "pulse.wake.run.deliver", "canon.ledger.Wakes.add"]
)
def test_a_kill_around_the_morning_brief_leaves_one_brief(sam, function):
    sam.hear("m", LEASE, at("05:00"))
    sam.wake(at("05:30"))
    sam.now = at("06:00")
    kill_a_wake_at(sam, function)
    sam.wake(at("06:30"))
    assert (len(sam.said("morning")), len(sam.said("task")), len(sam.tasks())) == (1, 1, 1)
    assert sam.read("NOW.md").count("As of") == 1


def test_a_second_wake_exits_and_the_lock_dies_with_its_holder(sam):
    sam.hear("m", LEASE)
    sam.now = at("09:00")
    with child(sam, STALL) as slow:
        try:
            assert slow.stdout.readline() == "in\n"
            assert (sam.json("wake")["status"], sam.tasks()) == ("busy", [])
        finally:
            slow.kill()
    assert len(sam.wake().created) == 1


def test_the_watchdog_ends_a_stuck_wake(sam):
    sam.run("config", "set", "wake.watchdog_seconds", 1)
    with child(sam, STALL, "--budget", "0,0") as stuck:
        assert stuck.wait() == -signal.SIGALRM
    assert sam.wake().status == "ok"


def test_a_signal_that_kills_three_wakes_is_rejected_with_one_alert(sam):
    sam.run("signal", "add", "change", "--key", "k")
    for _ in range(3):
        kill_a_wake_at(sam, "pulse.wake.signals._integrate")
    assert (sam.wake().signals[0].status, len(sam.said("alert"))) == ("rejected", 1)


def test_wakes_that_keep_being_killed_are_told_once_and_so_is_their_recovery(sam):
    for _ in range(6):
        kill_a_wake_at(sam, "pulse.wake.run.read_sources")
    assert len(sam.said("alert")) == 1
    sam.wake()
    sam.wake()
    assert [message["kind"] for message in sam.json("chat")] == ["alert", "cleared"]


def test_the_cron_line_works_silently_with_an_empty_environment_in_the_root_folder(sam):
    sam.hear("m", "Could you send me the café’s signed lease by Friday?", "2999-01-01T00:00:00Z")
    line = sam.run("schedule", "install", "--scheduler", "cron", "--dry-run").out.split(maxsplit=5)[5]
    ran = subprocess.run(["/bin/sh", "-c", line], env={}, cwd="/", stdin=subprocess.DEVNULL, capture_output=True)
    assert (ran.returncode, ran.stdout, ran.stderr) == (0, b"", b"")
    assert "café" in sam.tasks()[0]["title"]


def test_an_idle_wake_imports_nothing_heavy(sam):
    for folder in ("new", "cur", "tmp"):
        (sam.root / "Maildir" / folder).mkdir(parents=True)
    (sam.root / "a.ics").write_text("BEGIN:VCALENDAR\nVERSION:2.0\nEND:VCALENDAR\n")
    sam.run("source", "add", "mail", "maildir", f"path={sam.root / 'Maildir'}")
    sam.run("source", "add", "calendar", "ics", f"path={sam.root / 'a.ics'}")
    sam.hear("m", LEASE)
    sam.run("task", "add", "Take the pills", "--repeat", "daily at 8")
    sam.wake(at("09:00"))
    sam.now = at("09:30")
    with child(sam, "import atexit, json; atexit.register(lambda: print(json.dumps(list(sys.modules))))") as idle:
        loaded = set(json.loads(idle.stdout.read()))
    assert idle.returncode == 0 and len(sam.json("log")) == 2
    # Pydantic looks for plugins through importlib.metadata, which brings the email package but not its policies.
    heavy = {"sqlite_utils", "rich", "icalendar", "email.policy", "httpx", "dateparser", "onnxruntime", "mcp"}
    heavy |= {"dateutil.rrule", "pulse.tasks.repeats"}
    heavy |= {"snowballstemmer", "nicknames", "pulse.language.days", "pulse.wake.clock_return", "pulse.tasks.matching"}
    assert not loaded & (heavy | {"pulse.judge.embedded", "pulse.wake.assessor", "adapters.sources.mail.parse"})
