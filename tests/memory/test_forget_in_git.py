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
    tended.note("Zoe Quaresma/map.png", b"\0pixels")
    tended.note("(forgotten)", "A name that is taken.")
    tended.note("calls.txt", f"Call {ZOE} about kayaks")
    git(vault, "add", "--all")
    git(vault, "commit", "-m", f"Notes on {ZOE}", f"--author={ZOE} <zoe.quaresma@sea.example>")
    git(vault, "tag", "-am", f"Met {ZOE}", "v1")
    git(vault, "rm", "-r", "Zoe Quaresma", "calls.txt")
    git(vault, "commit", "-m", "Tidy")
    git(vault, "commit", "--allow-empty", "-m", f"{ZOE}, in the reflog only")
    git(vault, "reset", "HEAD~")
    for thought in ("First", "Second"):
        tended.note("diary.md", f"{thought} thought of {ZOE}.")
        git(vault, "stash", "push", "-m", f"{thought}, {ZOE}")
    tended.note("staged.md", f"Staged, with {ZOE}.")
    git(vault, "add", "staged.md")
    git(vault, "checkout", "--detach")

    assert tended.json("forget", ZOE, "--yes")["git"]["purged"] and traces(tended) == []
    git(vault, "fsck", "--strict")
    subjects = git(vault, "log", "--format=%s").decode().splitlines()
    assert subjects[:2] == ["Tidy", "Notes on (forgotten)"] and len(subjects) == 3
    assert git(vault, "show", "v1:(forgotten) 2/map.png", "v1:calls.txt") == b"\0pixelsCall (forgotten) about kayaks"
    assert git(vault, "show", "HEAD~2:diary.md") == b"Rain.\r\nSoup with (forgotten).\r\n"
    kept = git(vault, "show", "stash@{1}:diary.md", "stash@{0}:diary.md", ":staged.md")
    assert kept == b"First thought of (forgotten).Second thought of (forgotten).Staged, with (forgotten)."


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
