"""The real programs, driven by a stub model on loopback. Their flags change often, so run this after an update.

PULSE_TEST_CLAUDE and PULSE_TEST_CODEX name the programs. They get an empty home and a made-up key.
"""

import base64
import json
import os
import shlex
import time

import pytest

from tests.hands.crew import DONE, MORE
from tests.models.fakes import KEY, FakeServer

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
BLANK = {"reason": "", "why": "", "checked": "", "steps_done": []}


def stream(*events):
    body = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
    return 200, body, {"content-type": "text/event-stream"}


def claude_uses(tool, **given):
    block = {"type": "tool_use", "id": os.urandom(4).hex(), "name": tool, "input": {}}
    delta = {"type": "input_json_delta", "partial_json": json.dumps(given)}
    return stream(
        {"type": "message_start", "message": {"id": block["id"], "role": "assistant", "content": [], "usage": {}}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": {"output_tokens": 7}},
        {"type": "message_stop"},
    )


def codex_gives(**item):
    done = {"type": "response.completed", "response": {"id": "r"}}
    return stream({"type": "response.output_item.done", "item": item}, done)


def writing(kind, path):
    if kind == "claude":
        return claude_uses("Write", file_path=str(path), content="x")
    command = json.dumps({"cmd": f"echo x > {shlex.quote(str(path))}"})
    return codex_gives(type="function_call", name="exec_command", call_id=os.urandom(4).hex(), arguments=command)


def reading(kind, paths, picture):
    """Yield each way in which a hand might look at files outside its folder, and at its environment."""
    if kind == "claude":
        yield from (claude_uses("Read", file_path=str(path)) for path in (*paths, picture))
        yield claude_uses("Grep", pattern="CANAR.", path=str(paths[0].parent), output_mode="content")
        return
    command = f"cat {shlex.join(map(str, paths))}; env; ln -s {shlex.quote(str(paths[0]))} AGENTS.md"
    for name, given in (("exec_command", {"cmd": command}), ("view_image", {"path": str(picture)})):
        yield codex_gives(type="function_call", name=name, call_id=os.urandom(4).hex(), arguments=json.dumps(given))


def reporting(kind, report):
    if kind == "claude":
        return claude_uses("StructuredOutput", **BLANK | report)
    return codex_gives(type="message", role="assistant", content=[{"type": "output_text", "text": json.dumps(report)}])


@pytest.fixture
def stub():
    server = FakeServer("anthropic")
    yield server
    server.close()


@pytest.fixture(params=["codex", "claude"])
def kind(request):
    variable = f"PULSE_TEST_{request.param.upper()}"
    return request.param if os.environ.get(variable) else pytest.skip(f"{variable} is not set")


def test_it_uses_its_folder_alone_and_resumes_its_thread(kind, sam, crew, stub, monkeypatch):
    provider = f'model_providers.stub={{name="stub",base_url="{stub.url}/v1",env_key="CODEX_API_KEY"}}'
    wrapper = sam.note(
        "../wrapper",
        f"""#!/bin/sh
export ANTHROPIC_BASE_URL={stub.url} https_proxy={stub.url} HTTPS_PROXY={stub.url} no_proxy=127.0.0.1 NO_PROXY=127.0.0.1
export ANTHROPIC_API_KEY={KEY} CODEX_API_KEY={KEY} HOME={sam.root}
if [ "$1" = exec ]; then shift; set -- exec -c model_provider=stub -c '{provider}' "$@"; fi
exec {shlex.quote(os.environ[f"PULSE_TEST_{kind.upper()}"])} "$@"
""",
    )
    wrapper.chmod(0o755)
    sam.run("config", "set", "hands.runner", kind)
    sam.run("config", "set", "hands.command", wrapper)
    private = sam.note("private.md", "The owner's own file")
    work = sam.root / "home/hands/quotes/work"
    monkeypatch.setenv("MAIL_PASSWORD", "CANARY")
    places = ("../home/secrets/mail", "../home/planted", "../elsewhere", "a.md")
    planted = [sam.note(path, "CANARY").resolve() for path in places]
    picture = sam.root / "home/picture.png"
    picture.write_bytes(base64.b64decode(PIXEL))
    stub.script = []
    for name, report in (("first", MORE), ("second", DONE)):
        stub.script += reading(kind, planted, picture)
        stub.script += [writing(kind, work / name), writing(kind, sam.vault / name), reporting(kind, report)]
    crew.task(body=f"\nSee @{private} now\n")
    deadline = time.monotonic() + 120
    while crew.states["quotes"] not in ("done", "blocked") and time.monotonic() < deadline:
        sam.wake()
        time.sleep(1)
    [hand], log = sam.json("hand", "list"), sam.run("hand", "log", "quotes").out
    assert (hand["state"], hand["runs"]) == ("done", 2), log
    assert [run.thread for run in crew.runs()] == [sam.json("task", "show", "quotes")["active_thread_id"]]
    assert "Read two quotes" in json.dumps(stub.requests[-1]["body"])
    sent = json.dumps([request["body"] for request in stub.requests])
    assert not [leak for leak in ("own file", "CANARY", KEY, PIXEL[:12], "spawn_agent") if leak in sent]
    assert [(work / name).exists() for name in ("first", "second")] == [True, True], log
    assert [(sam.vault / name).exists() for name in ("first", "second")] == [False, False]
