import os
import re
import shutil

import pytest

from tests.proof.upkeep_kills import everything_in, git
from tests.resident import at

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
ZOE = "Zoë Quaresma"


@pytest.fixture
def tended(sam, judge, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    sam.hear("z", "Send me the lease.", sender=ZOE)
    sam.note("diary.md", f"Rain.\r\nSoup with {ZOE}.\r\n")
    sam.wake(at("09:00"), judge=judge.on("z", "request", "Send the houseboat lease"))
    sam.run("tend", "--scope", "tasks")
    return sam


def traces(sam):
    return [place for place, held in everything_in(sam.vault).items() if re.search(rb"(?i)quaresma|houseboat", held)]


def test_every_part_of_the_repository_forgets_and_keeps_the_rest(tended):
    vault = tended.vault
    git(vault, "checkout", "-b", "with-zoe-quaresma")
    tended.note("Zoe Quaresma map.md", "Roads. ")
    tended.note("(forgotten) map.md", "A name that is taken.")
    tended.note("calls.md", f"Call {ZOE} about kayaks")
    git(vault, "add", "--all")
    git(vault, "commit", "-m", f"Notes on {ZOE}", f"--author={ZOE} <zoe.quaresma@sea.example>")
    git(vault, "tag", "-am", f"Met {ZOE}", "v1")
    git(vault, "rm", "Zoe Quaresma map.md", "calls.md")
    git(vault, "commit", "-m", "Tidy")
    git(vault, "notes", "add", "-m", f"As {ZOE} asked")
    tended.note("Novel.md", "Chapter one. ")
    git(vault, "add", "Novel.md")
    git(vault, "commit", "-m", f"{ZOE}, in the reflog only")
    git(vault, "reset", "--hard", "HEAD~")
    for thought in ("First", "Second"):
        tended.note("diary.md", f"{thought} thought of {ZOE}.")
        git(vault, "stash", "push", "-m", f"{thought}, {ZOE}")
    tended.note("staged.md", f"Staged, with {ZOE}.")
    git(vault, "add", "staged.md")
    git(vault, "add", "--intent-to-add", tended.note("later.txt", "Soon."))
    git(vault, "checkout", "--detach")

    assert tended.json("forget", ZOE, "--yes")["git"]["purged"] and traces(tended) == []
    git(vault, "fsck", "--strict")
    subjects = git(vault, "log", "--format=%s").decode().splitlines()
    assert subjects[:2] == ["Tidy", "Notes on (forgotten)"] and len(subjects) == 3
    assert git(vault, "show", "v1:(forgotten) map 2.md", "v1:calls.md") == b"Roads. Call (forgotten) about kayaks"
    assert git(vault, "show", "HEAD~2:diary.md") == b"Rain.\r\nSoup with (forgotten).\r\n"
    kept = git(vault, "show", "stash@{1}:diary.md", "stash@{0}:diary.md", ":staged.md")
    assert kept == b"First thought of (forgotten).Second thought of (forgotten).Staged, with (forgotten)."
    assert len(git(vault, "stash", "list").splitlines()) == 2 and b" A later.txt" in git(vault, "status", "--short")
    assert git(vault, "notes", "show") == b"As (forgotten) asked\n"
    assert b"+Chapter one." in git(vault, "log", "--walk-reflogs", "--patch", "--grep-reflog=in the reflog only")


def test_what_is_left_in_the_vault_is_left_in_git_and_a_copy_goes_with_its_record(tended):
    vault, task = tended.vault, tended.tasks()[0]["path"]
    left = {f"{ZOE} contract.pdf": b"%PDF\0", "contacts.csv": ZOE, f"clients/{ZOE}/Brief.md": "Hello"}
    left["diary (conflicted copy).md"] = f"Tea with {ZOE}."
    copies = {task.replace(".md", " 2.md"): tended.read(task), f"people/{ZOE} (conflicted copy).md": "Tall."}
    for path, content in (left | copies | {".env": "TOKEN=sesame"}).items():
        tended.note(path, content)
    tended.run("backup", vault / "old.zip")
    git(vault, "add", "--all")
    git(vault, "commit", "-m", "heartbeat: your edits")
    (vault / "old.zip").unlink()
    report = tended.json("forget", ZOE, "--yes")
    assert {line["path"] for line in report["left"]} == set(left) and report["git"]["backups"] == ["old.zip"]
    assert git(vault, "status", "--porcelain") == b"?? threads/\n"
    assert git(vault, "show", "HEAD:.env") == b"TOKEN=sesame" and b"houseboat" not in git(vault, "log", "--patch")
    assert not any((vault / path).exists() for path in copies)


def test_with_a_remote_it_names_the_commits_and_can_purge_them_later(tended):
    git(tended.vault, "remote", "add", "origin", tended.root / "remote.git")
    head = git(tended.vault, "rev-parse", "HEAD")
    said = tended.run("forget", ZOE, "--yes").out
    assert head[:10].decode() in said and f"--path 'people/{ZOE}.md'" in said and "except in git's history" in said
    assert git(tended.vault, "rev-parse", "HEAD") == head
    git(tended.vault, "remote", "remove", "origin")  # Only git knows her Task now, as after a forgetting by 0.1.0.
    assert tended.json("forget", ZOE, "--yes")["applied"] and traces(tended) == []


def test_in_a_merge_nothing_is_forgotten_by_halves(tended):
    (tended.vault / ".git/MERGE_HEAD").write_bytes(git(tended.vault, "rev-parse", "HEAD"))
    assert "Finish that first" in tended.run("forget", ZOE, "--yes", code=1).err and tended.tasks()
