"""`pulse init` on a real terminal."""

import io
import json
import os
import pty
import subprocess
import sys
from datetime import datetime
from unittest import mock

import pytest

from adapters import process
from pulse.cli.setup import _add_model
from tests.resident import LEASE, at
from tests.sources.fake_http import FakeHttp
from tests.sources.mail_stores import STORES

LISTING = {"object": "list", "data": [{"id": name} for name in ("nomic-embed-text", "gpt-oss:120b-cloud", "qwen3:8b")]}
ANSWER = {"message": {"content": '{"ok": true}'}, "done": True, "done_reason": "stop"}


def test_a_newcomer_is_led_from_nothing_to_a_schedule(tmp_path):
    store = next(store for store in STORES if store.kind == "maildir")(tmp_path)
    store.add(LEASE, at=datetime.fromisoformat(at("08:30")))
    store.path.rename(tmp_path / "Maildir")
    (tmp_path / "week.ics").write_text("BEGIN:VCALENDAR\nVERSION:2.0\nEND:VCALENDAR\n")
    (tmp_path / "crontab").write_text(
        '#!/bin/sh\ncd\nif [ "$1" = -l ]; then /bin/cat table; else /bin/cat > table; fi\n'
    )
    (tmp_path / "crontab").chmod(0o700)
    answers = ["", "Sam Rivera", "sam@rivera.example", "y", "", "~/week.ics", "Move house", "", "y"]
    ntfy = FakeHttp(lambda request: (200, {"id": "1"}))
    (tmp_path / "claude").touch(0o700)
    answers += ["", "pigeon", "ntfy", f"{ntfy.url}/sam", "y"]
    env = {"HOME": str(tmp_path), "PATH": str(tmp_path), "PULSE_HOME": str(tmp_path / "home"), "PULSE_NOW": at("12:00")}
    env["OLLAMA_HOST"] = ntfy.url
    keyboard, terminal = pty.openpty()
    os.write(keyboard, "".join(f"{answer}\n" for answer in answers).encode())

    def pulse(*args):
        command = [sys.executable, "-m", "pulse", *args]
        return subprocess.run(command, env=env, stdin=terminal, capture_output=True, text=True, check=True, timeout=100)

    shown = pulse("init").stdout
    sources = json.loads(pulse("source", "list", "--json").stdout)
    ntfy.close()
    os.close(keyboard)
    os.close(terminal)
    assert [(source["name"], source["kind"]) for source in sources] == [("mail", "maildir"), ("calendar", "ics")]
    assert "New Task: Send Ana the signed lease" in shown and len(list((tmp_path / "Pulse/tasks").iterdir())) == 1
    assert "## This week\n\n- Move house\n" in (tmp_path / "Pulse/Direction.md").read_text()
    assert "phone: sent." in shown and [request.path for request in ntfy.requests] == ["/v1/models", "/sam"]
    assert "claude: they leave this machine" in shown
    assert " wake # " in (tmp_path / "table").read_text()


@pytest.fixture
def guided(sam, monkeypatch, tmp_path):
    """Runs the guide's question about a model, on a machine that has only the programs in `bin`."""
    monkeypatch.setattr(process, "USUAL_FOLDERS", ())
    (tmp_path / "bin").mkdir()
    ollama = FakeHttp(lambda request: (200, LISTING if request.path == "/v1/models" else ANSWER))

    def answer(typed):
        monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        with mock.patch.dict(os.environ, sam.env(PATH=str(tmp_path / "bin"), OLLAMA_HOST=ollama.url), clear=True):
            _add_model(sam.home)
        return sam.home.config.judge

    yield answer, ollama
    ollama.close()


def install(folder, name):
    (folder / "bin" / name).write_text("#!/bin/sh\nexit 1\n")
    (folder / "bin" / name).chmod(0o700)


def test_it_says_what_would_leave_the_machine_and_takes_no_model_unasked(guided, tmp_path, capsys):
    answer, ollama = guided
    install(tmp_path, "codex")
    assert answer("\n").kind == "embedded" and [request.path for request in ollama.requests] == ["/v1/models"]
    shown = " ".join(capsys.readouterr().out.split())
    assert "ollama (qwen3:8b): nothing leaves this machine" in shown and "claude" not in shown
    assert "codex: they leave this machine, for the codex program and its provider" in shown


def test_a_chosen_model_is_tried_and_kept(guided):
    answer, ollama = guided
    judge = answer("ollama\n")
    assert (judge.kind, judge.model, judge.url) == ("ollama", "qwen3:8b", f"{ollama.url}/v1")
    assert ollama.requests[-1].path == "/api/chat"


def test_a_chosen_model_that_fails_is_not_kept(guided, tmp_path, capsys):
    install(tmp_path, "claude")
    assert guided[0]("claude\n").kind == "embedded" and "The embedded judge stays" in " ".join(
        capsys.readouterr().err.split()
    )
