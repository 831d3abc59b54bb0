"""What each release stored opens whole. It is the demo's two days, and from 0.2.0 an absence and one tend."""

import json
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
    sam.run("notes", "lint", "--fail-on", "any")
    assert [key for key in sam.wake().sent if not key.startswith("alert:")] == []  # Its sources are gone.


def has_its_history(sam):
    assert len(sam.said("task")) == 4 and len(sam.said("answer")) == 1
    assert len(sam.json("history", sam.json("task", "show", "lease")["path"])) == 2
    creating = [wake for wake in sam.json("log", "--limit", "200") if wake["created"]]
    assert sum(len(wake["created"]) for wake in creating) == 4
    for wake in creating:
        assert differences_in_substance(sam, wake["id"]) == []


def differences_in_substance(sam, recording):
    """A later release may word a message or a page differently, but must reach the same verdicts and Tasks."""
    differences = sam.json("replay", recording, code=None)["differences"]
    wording = ("message", "change NOW.md", "change people/")
    return [difference for difference in differences if not difference.startswith(wording)]


def replace(folder, stored):
    shutil.rmtree(folder)
    shutil.copytree(stored, folder)


def open_its_home(sam, release):
    replace(sam.vault, release / "vault")
    replace(sam.home.path, release / "home")
    with config_file.editing(sam.home.config_path) as settings:
        settings["vault"] = str(sam.vault)


def test_its_home_and_vault(sam, release):
    open_its_home(sam, release)
    carries_on(sam)
    has_its_history(sam)


def test_its_tasks_close_on_new_evidence(sam, release):
    open_its_home(sam, release)
    carries_on(sam)
    sam.write("sent", "Here is the signed lease.", at("21:00", 3), source="phone")
    sam.wake(at("21:30", 3))
    assert sam.json("task", "show", "lease")["resolution"] == "delivered"


def test_what_it_passed_over_in_its_last_days_is_looked_at_again(sam, release):
    open_its_home(sam, release)
    with config_file.editing(sam.home.config_path) as settings:
        settings["sources"]["chat"]["path"] = str(sam.root / "chat.jsonl")
    read_before = {"sender": "Di Maes", "thread": "Di Maes", "source": "chat", "medium": "chat"}
    sam.hear("c021220", "Did you see the photos?", at("12:20"), **read_before)
    sam.now = at("06:30", 4)
    sam.run("register", "--takeover")
    for moment in (at("06:30", 4), at("07:00", 4)):
        sam.wake(moment)
        assert [row["person"] for row in sam.json("unanswered")] == ["Di Maes"]
        assert sam.json("replay", "last")["identical"]
    assert "Di Maes" in sam.said("morning")[-1]


def test_its_vectors_serve_a_search_or_are_made(sam, release):
    open_its_home(sam, release)
    hits = sam.json("search", "rental contract")
    assert any("lease" in hit["text"] and hit["found_by"] == "meaning" for hit in hits)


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


def test_its_recording_replays_to_the_same_tasks(sam, release):
    recording = json.loads((release / "recording.json").read_text())
    tasks = [change for change in recording["effects"]["changes"] if change[0].startswith("tasks/")]
    assert tasks and differences_in_substance(sam, release / "recording.json") == []

    tasks[0][1] = tasks[0][1].replace("status: todo", "status: doing")
    (altered := sam.root / "altered.json").write_text(json.dumps(recording))
    [difference] = differences_in_substance(sam, altered)
    assert difference.startswith(f"change {tasks[0][0]}")


def test_its_last_brief_can_still_be_answered(sam, release):
    open_its_home(sam, release)
    sam.now = at("20:30", 3)
    sam.run("register", "--takeover")
    assert "Which do you mean?\n1. " in sam.json("say", "done")["text"]
