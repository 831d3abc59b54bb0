import fcntl
import os
import pty
import subprocess
import sys
import uuid

import pytest

from canon.markdown.document import Document
from canon.vault import Vault
from pulse.tend import run
from tests.resident import at
from tests.tend.vaults import LIVED_IN, ai, broken_links, edit, files, fill, tend


def body(content):
    return Document(content.decode()).body


def test_a_dry_run_changes_nothing_and_says_what_a_run_then_does(sam):
    before = files(fill(sam))
    dry = sam.json("tend", "--dry-run")
    assert files(sam) == before
    report = tend(sam)
    assert (dry["done"], dry["changed"]) == (report["done"], report["changed"])
    lines = sam.read("inbox/log/2026-03-02.md").partition(report["id"])[2].strip().splitlines()
    assert len(lines) <= 8 and "- Added: Renew the passport by Friday" in lines


def test_undo_restores_every_file(sam):
    sam.run("task", "done", sam.json("task", "add", "Paint")["id"])
    before = files(fill(sam))
    sam.now = at("09:00", day=15)
    sam.run("undo", sam.json("tend")["id"])
    [dropped] = [task for task in sam.tasks("--all") if task["status"] == "dropped"]
    assert {path: content for path, content in files(sam).items() if path != dropped["path"]} == before


def test_the_sample_vault_keeps_its_notes_and_links_and_is_restored_by_undo(sam, public_data):
    source = public_data / "samples/obsidian-vault/kepano-obsidian"
    fill(sam, {str(path.relative_to(source)): path.read_bytes() for path in source.rglob("*") if path.is_file()})
    sam.note("inbox/Temples.md", "Fushimi Inari in Kyoto is best climbed before sunrise, ahead of the crowds.\n")
    before, broken = files(sam), broken_links(sam)
    report = tend(sam)
    after = files(sam)
    assert [path for path in before if after.get(path) != before[path]] == ["inbox/Temples.md"]
    assert "[[Fushimi Inari]]" in sam.read("Notes/Temples.md") and broken_links(sam) == broken
    sam.run("undo", report["id"])
    assert files(sam) == before


def test_it_refuses_another_resident_and_rests_while_paused_or_busy(sam):
    before = files(fill(sam))
    assert "Another resident" in sam.run("tend", code=3, PULSE_RESIDENT_ID=str(uuid.uuid4())).err
    with (sam.home.path / "tend.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert sam.json("tend")["status"] == "busy"
    sam.run("pause")
    assert sam.json("tend")["status"] == "paused" and files(sam) == before


def test_a_wake_runs_meanwhile_and_an_edit_made_meanwhile_is_kept(sam, monkeypatch):
    apply, wakes = run.apply, []

    def interrupted(context, action):
        if not wakes and any(change.path == "notes/Study habits.md" for change in action.changes):
            edit(sam, "notes/Study habits.md", "Most", "Nearly all")
            wakes.append(sam.wake())
        apply(context, action)

    monkeypatch.setattr(run, "apply", interrupted)
    fill(sam).run("tend")
    assert wakes[0].status == "ok" and "Nearly all students underrate [[" in sam.read("notes/Study habits.md")


class Killed(BaseException):
    pass


def test_killed_before_or_after_any_write_it_loses_nothing_and_the_next_run_finishes(sam, monkeypatch):
    """Each run is killed a little later than the one before, so every write is cut short on both of its sides."""
    sam.run("task", "done", sam.json("task", "add", "Paint")["id"])
    small = {path: LIVED_IN[path] for path in ("inbox/Dal.md", "inbox/Quick capture.md", "notes/Lonely.md")}
    before = files(fill(sam, small | {"notes/A.md": ai("> Quoted.")}))
    sam.now = at("09:00", day=15)
    replace, passed = Vault.replace, set()

    def dying(vault, path, content, expected):
        for side in ("before", "after"):
            done = side == "after" and replace(vault, path, content, expected)
            if (path, side) not in passed:
                passed.add((path, side))
                raise Killed
        return done

    monkeypatch.setattr(Vault, "replace", dying)
    for _ in range(100):
        try:
            run.tend(sam.home)
            break
        except Killed:
            bodies = {body(content).replace("[x]", "[ ]") for content in files(sam).values()}
            assert all(
                body(text).replace("[x]", "[ ]") in bodies for path, text in before.items() if path != "notes/A.md"
            )
    assert len(passed) > 20 and tend(sam)["changed"] == []
    assert [task["title"] for task in sam.tasks()] == ["Renew the passport by Friday"]
    assert [path for path in files(sam) if "Dal" in path] in (
        ["notes/Dal.md", "inbox/processed/Dal.md"],
        ["inbox/processed/Dal.md", "notes/Dal.md"],
    )


def test_a_terminal_gets_a_progress_bar(sam):
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "pulse", "tend", "--quiet"]
    child = subprocess.Popen(command, env=sam.env(TERM="xterm"), stderr=theirs, stdout=subprocess.PIPE)
    os.close(theirs)
    shown = b""
    with pytest.raises((OSError, EOFError)), os.fdopen(ours, "rb", buffering=0) as terminal:
        while chunk := terminal.read(4096):
            shown += chunk
        raise EOFError
    assert child.communicate()[0] == b"" and b"Tending: health" in shown and "━".encode() in shown
