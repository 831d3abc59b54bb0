"""Free text through a language model, and the conversation on a terminal."""

import json
import os
import pty
import subprocess
import sys

import pytest

from tests.models.fakes import KEY, FakeServer, completion


@pytest.fixture
def model(lease):
    server = FakeServer("openai")
    lease.sam.run("model", "set", "openai", "model=small", f"url={server.url}")
    lease.sam.run("model", "login", stdin=KEY.encode())

    def reads(**command):
        order = {"target": "", "when": "", "text": "", "person": "", "deed": "other"} | command
        server.scenes["answer"] = completion(json.dumps({"orders": [order]}))

    server.reads = reads
    yield server
    server.close()


def test_a_model_maps_free_text_onto_the_same_commands_and_sees_no_evidence(lease, model):
    model.reads(verb="move", target="lease", when="Tuesday")
    lease.say("перенеси lease на вторник")
    assert lease.task("lease")["due"] == "2026-03-03"
    assert "Ana" not in json.dumps(model.requests[-1]["body"])
    lease.say("what do I owe Ana?")  # The embedded head is sure of it.
    lease.say("done")
    assert len(model.requests) == lease.sam.json("status")["judge"]["calls"] == 1


@pytest.mark.parametrize("command", [{"verb": "add", "text": "Wire the money"}, {"verb": "approve"}, {"verb": "goal"}])
def test_a_model_cannot_put_words_in_the_owners_mouth(lease, model, command):
    model.reads(**command)
    assert "did not understand" in lease.changes_nothing("lovely weather")


def test_a_model_that_fails_leaves_what_the_embedded_head_can_read(lease, model):
    model.close()
    assert "could not ask the model" in lease.changes_nothing("перенеси на вторник")
    lease.say("sent Ana the lease")
    assert lease.task("lease")["status"] == "done"


def test_a_short_form_loads_no_model(lease):
    imports = {}
    for words in ("2 done", "yes", "move the lease to Thursday", "done", "what do I owe Ana"):
        imports[words] = lease.sam.spawn("say", words, PYTHONPROFILEIMPORTTIME="1").communicate()[1]
    assert [words for words, loaded in imports.items() if "onnxruntime" in loaded] == ["what do I owe Ana"]


def test_chat_on_a_terminal_is_two_way(lease):
    ours, theirs = pty.openpty()
    child = subprocess.Popen([sys.executable, "-m", "pulse", "chat"], env=lease.sam.env(), stdin=theirs, stdout=theirs)
    os.close(theirs)
    screen = b""
    for awaited, typed in ((b"> ", b"done\n"), (b"Done: ", b"quit\n")):
        while awaited not in screen:
            screen += os.read(ours, 4096)
        os.write(ours, typed)
    assert child.wait(30) == 0 and b"New Task: Send Ana" in screen
    os.close(ours)
    assert lease.task("lease")["status"] == "done"
