"""What each release stored opens whole. All of it is the demo's two days."""

import shutil
from pathlib import Path

import pytest

from pulse.home import config_file
from tests.resident import at

RELEASES = sorted(Path(__file__).with_name("releases").iterdir())
pytestmark = pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)


def carries_on(sam):
    sam.now = at("20:30", 3)
    sam.run("register", "--takeover")
    tasks = sam.tasks("--all")
    assert sorted(task["status"] for task in tasks) == ["done", "todo", "todo", "todo"]
    assert all(task["evidence"] and task["due"] and task["person"] for task in tasks)
    assert any(hit["path"] == "people/Ana Silva.md" for hit in sam.json("search", "lease"))
    assert [key for key in sam.wake().sent if not key.startswith("alert:")] == []  # Its sources are gone.


def has_its_history(sam):
    assert len(sam.said("task")) == 4 and len(sam.said("answer")) == 1
    assert len(sam.json("history", sam.json("task", "show", "lease")["path"])) == 2
    assert "identical" in sam.json("replay", sam.json("log", "--limit", "20")[-1]["id"], code=None)


def replace(folder, stored):
    shutil.rmtree(folder)
    shutil.copytree(stored, folder)


def test_its_home_and_vault(sam, release):
    replace(sam.vault, release / "vault")
    replace(sam.home.path, release / "home")
    with config_file.editing(sam.home.config_path) as settings:
        settings["vault"] = str(sam.vault)
    carries_on(sam)
    has_its_history(sam)


def test_its_tasks_close_on_new_evidence(sam, release):
    test_its_home_and_vault(sam, release)
    sam.write("sent", "Here is the signed lease.", at("21:00", 3), source="phone")
    sam.wake(at("21:30", 3))
    assert sam.json("task", "show", "lease")["resolution"] == "delivered"


def test_its_vault_alone(sam, release):
    replace(sam.vault, release / "vault")
    sam.home.database_path.unlink()
    carries_on(sam)


def test_its_backup(sam, release):
    shutil.rmtree(sam.home.path)
    shutil.rmtree(sam.vault)
    sam.run("restore", release / "backup.zip", "--vault", sam.vault)
    carries_on(sam)
    has_its_history(sam)


def test_its_recording(sam, release):
    """A later release may word a message differently, but must reach the same verdicts."""
    differences = sam.json("replay", release / "recording.json", code=None)["differences"]
    assert [one for one in differences if not one.startswith(("message", "change"))] == []
