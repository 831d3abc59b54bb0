import json
import tomllib
from pathlib import Path


def test_the_default_hand_is_shown_its_own_folder_alone_and_gets_no_sub_agents(sam, crew):
    crew.task()
    sam.wake()
    [start] = crew.starts
    given = (word.removeprefix("--config=") for word in start["arguments"] if word.startswith("--config="))
    settings = tomllib.loads("\n".join(given))
    assert settings["permissions"][settings["default_permissions"]] == {
        "filesystem": {
            ":minimal": "read",
            ":workspace_roots": "write",
            str(crew.folder / "native"): "read",
            str(sam.home.path): "deny",
            str(sam.vault): "deny",
        }
    }
    assert "--sandbox" not in start["arguments"] and settings["project_doc_max_bytes"] == 0
    [model] = json.loads(Path(settings["model_catalog_json"]).read_text())["models"]
    assert (model["multi_agent_version"], model["shell_type"]) == (None, "unified_exec")


def test_a_codex_whose_sandbox_shows_the_home_is_not_started(sam, crew):
    (crew.folder / "reads everything").touch()
    crew.task()
    sam.wake()
    [hand] = sam.json("hand", "list")
    assert (crew.starts, hand["state"]) == ([], "blocked")
    assert "hands.runner claude" in hand["reason"]
