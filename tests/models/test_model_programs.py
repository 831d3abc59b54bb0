import json
import os
import select
from pathlib import Path

import pytest

from adapters.models import ModelError
from tests.models.fakes import ANSWER, KEY, PROMPT, SCHEMA, FakeProgram

both = pytest.mark.parametrize("kind", ["claude", "codex"])
claude = pytest.mark.parametrize("kind", ["claude"])
codex = pytest.mark.parametrize("kind", ["codex"])


def ask(model, prompt=PROMPT, seconds=30):
    return model.ask("the rules", prompt, SCHEMA, seconds)


@both
def test_it_runs_in_an_empty_folder_and_is_told_no_more_than_it_needs(fake, monkeypatch):
    monkeypatch.setenv("PULSE_SECRET_MAIL", "a password")
    ask(fake.model(), PROMPT * 10_000)
    (request,) = fake.requests
    assert request["stdin"] == PROMPT * 10_000
    assert "private" not in json.dumps([request["arguments"], request["files"]])
    assert "PULSE_SECRET_MAIL" not in request["environment"]
    assert request["folder_holds"] == []
    assert not Path(request["folder"]).parent.exists()


@claude
def test_claude_gets_no_tools(fake):
    assert ask(fake.model("verbose", key="sk-ant-oat01-token")).text == ANSWER
    arguments = fake.requests[0]["arguments"]
    assert arguments[arguments.index("--tools") + 1] == ""
    assert {"--strict-mcp-config", "--safe-mode", "--no-session-persistence"} <= set(arguments)
    assert fake.requests[0]["environment"]["CLAUDE_CODE_OAUTH_TOKEN"] == "sk-ant-oat01-token"


@codex
def test_codex_gets_no_tools_from_its_features_settings_or_catalog(fake):
    ask(fake.model(model="small"))
    (request,) = fake.requests
    disabled = {one.removeprefix("--disable=") for one in request["arguments"] if one.startswith("--disable=")}
    assert disabled == {"shell_tool", "brand_new_tool"}
    assert {'--config=web_search="disabled"', "--ignore-user-config"} <= set(request["arguments"])
    (entry,) = json.loads(request["files"]["catalog.json"])["models"]
    assert (entry["tool_mode"], entry["apply_patch_tool_type"]) == (None, None)
    assert request["environment"]["CODEX_API_KEY"] == KEY


@pytest.mark.parametrize(("kind", "mention"), [("claude", "@~/notes.txt"), ("codex", "$notes")])
def test_a_mention_in_the_evidence_stays_text(fake, mention):
    text = f"Pay ana@example.org $40, see {mention}"
    ask(fake.model(), json.dumps(text))
    sent = fake.requests[0]["stdin"]
    assert mention not in sent
    assert "ana@example.org $40" in sent
    assert json.loads(sent) == text


@pytest.mark.parametrize(
    ("kind", "lacks"),
    [
        ("claude", "--tools"),
        ("claude", "--strict-mcp-config"),
        ("codex", "--disable"),
        ("codex", "--ignore-user-config"),
        ("codex", "shell_tool"),
        ("codex", "models"),
    ],
)
def test_a_program_whose_tools_cannot_be_turned_off_is_not_asked(fake, lacks):
    with pytest.raises(ModelError, match="tools cannot be turned off") as raised:
        ask(fake.model(lacks=lacks))
    assert raised.value.permanent
    assert not fake.requests


@codex
def test_codex_is_not_asked_with_a_model_outside_its_catalog(fake):
    with pytest.raises(ModelError, match="does not know"):
        ask(fake.model(model="other"))
    assert not fake.requests


@codex
def test_an_answer_for_which_a_tool_was_used_is_refused(fake):
    with pytest.raises(ModelError, match="use a tool"):
        ask(fake.model("uses_tool"))


@both
@pytest.mark.parametrize(("scene", "cause"), [("signed_out", "not signed in"), ("deaf", "program failed")])
def test_a_program_that_gives_up_is_named(fake, scene, cause):
    with pytest.raises(ModelError, match=cause):
        ask(fake.model(scene), PROMPT * 10_000)


@claude
def test_the_timeout_ends_the_programs_children_too(fake):
    os.mkfifo(fake.folder / "alive")
    alive = os.open(fake.folder / "alive", os.O_RDONLY | os.O_NONBLOCK)
    model, seconds = fake.model("hang"), 0.2
    while not fake.requests:  # However slow the machine, the program must have got as far as hanging.
        with pytest.raises(ModelError, match="in time"):
            ask(model, seconds=(seconds := seconds * 2))
    select.select([alive], [], [], 10)
    assert os.read(alive, 1) == b""  # The end of the pipe: no process holds it open any more.
    os.close(alive)


@pytest.mark.parametrize("folder", [".local/bin", ".nvm/versions/node/v22.1.0/bin"])
def test_it_is_found_under_a_schedulers_bare_path(tmp_path, folder):
    fake = FakeProgram("claude", tmp_path / folder)
    assert ask(fake.model(program=None)).text == ANSWER
    assert fake.requests[0]["environment"]["PATH"].startswith(str(fake.folder))


@both
def test_a_missing_or_broken_program_is_a_lasting_failure(fake):
    fake.path.write_bytes(b"\0")
    for program, cause in ((fake.path, "cannot be started"), (fake.folder / "absent", "there is no program")):
        with pytest.raises(ModelError, match=cause) as raised:
            ask(fake.model(program=str(program)))
        assert raised.value.permanent
