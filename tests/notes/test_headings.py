import json

import pytest

from tests.notes.samples import entity, entry


def in_german(text):
    return text.replace("## State", "## Stand").replace("## Log", "## Verlauf")


def use_german(sam):
    sam.run("config", "set", "notes.state_heading", "Stand")
    sam.run("config", "set", "notes.log_heading", "## Verlauf")


def test_changing_the_setting_reads_the_notes_again(sam):
    text = entity(last_contact="2026-01-05", city="Ghent").replace("last_contact: 2026-01-05\n", "")
    sam.note("Mira.md", in_german(text))
    assert sam.json("notes", "silence") == []
    use_german(sam)
    assert [row["name"] for row in sam.json("notes", "silence")] == ["Mira"]
    assert [hit["source"] for hit in sam.json("search", "Ghent")] == ["tg://1/1"]
    sam.run("config", "set", "notes.state_heading", "State")
    assert sam.json("notes", "silence") == []


def test_notes_keep_their_headings_and_a_new_one_gets_the_owners(sam):
    use_german(sam)
    text = entity(city="Ghent", log=entry("2026-02-20", "Moved."))
    sam.note("Old.md", text)
    sam.note("New.md", in_german(text))
    sam.note("Bare.md", "---\ntype: person\n---\n")
    file = sam.root / "payload.json"
    pet = {"key": "pet", "value": "cat", "score": 7, "route": "state_log"}
    file.write_text(json.dumps({"date": "2026-03-02", "title": "Pet", "src": "tg://1/3", "facts": [pet]}))
    for name in ("Old.md", "New.md"):
        sam.run("notes", "write", name, "--payload", file, "--apply")
    assert [row["path"] for row in sam.json("notes", "migrate", "--apply")] == ["Bare.md"]
    assert sam.read("New.md") == in_german(sam.read("Old.md")) and "Stand" not in sam.read("Old.md")
    assert sam.read("Bare.md").endswith("## Stand\n\n## Verlauf\n")
    sam.run("notes", "lint", "--fail-on", "any")


def test_a_wake_writes_under_them_and_replays(sam):
    use_german(sam)
    sam.hear("m1", "Can you send me the signed lease by Friday?", "2026-03-02T08:00+01:00", sender="Ana Silva")
    sam.wake("2026-03-02T09:00+01:00")
    text = sam.read("people/Ana Silva.md")
    assert "## Stand" in text and "## Verlauf" in text and "## State" not in text and "## Log" not in text
    sam.run("replay", sam.json("log")[0]["id"])


def test_lint_takes_them_as_options(sam, tmp_path):
    (folder := tmp_path / "other").mkdir()
    (folder / "Mira.md").write_text(in_german(entity()))
    sam.run("notes", "lint", "--vault", folder, code=1)
    sam.run("notes", "lint", "--vault", folder, "--state-heading", "Stand", "--log-heading", "Verlauf")


@pytest.mark.parametrize("heading", ["log", "##", "A %% b", "2026-01-01"])
def test_a_heading_that_would_be_misread_is_refused(sam, heading):
    assert "heading" in sam.run("config", "set", "notes.state_heading", heading, code=2).err
