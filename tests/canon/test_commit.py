import errno
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from canon.errors import BadInputError, ConflictError, StorageError
from canon.store import Change
from canon.vault import Vault
from tests.canon.desk import task

BIKE, ROOF = "tasks/bike.md", "tasks/roof.md"

KILLED = """
import os, signal, sys
from datetime import UTC, datetime
from pathlib import Path
from canon.database import Database
from canon.store import Canon, Change
from canon.vault import Vault

root, call, nth = Path(sys.argv[1]), sys.argv[2], int(sys.argv[3])
canon = Canon(Database(root / "pulse.db", lambda: datetime.now(UTC)), Vault(root / "vault"))
real, calls = getattr(os, call), []

def dying(*args):
    calls.append(args)
    if len(calls) == nth:
        os.kill(os.getpid(), signal.SIGKILL)
    return real(*args)

setattr(os, call, dying)
paths = "tasks/bike.md", "tasks/roof.md"
canon.commit([Change(path, 1, canon.text_at(path).replace("todo", "done")) for path in paths], author="pulse", why="")
"""


def test_revisions_rise_and_history_keeps_who_when_and_why(desk):
    desk.add("bike")
    desk.put(BIKE, task("bike", "doing"))
    assert desk.put(BIKE, task("bike")).revision == 3
    assert [(entry.revision, entry.author, entry.why, entry.at, entry.text) for entry in desk.history(BIKE)] == [
        (number, "pulse", "put", "2026-03-02T09:00:00+00:00", task("bike", status))
        for number, status in enumerate(["todo", "doing", "todo"], 1)
    ]


def test_the_same_text_makes_no_revision(desk):
    desk.add("bike")
    assert desk.put(BIKE, task("bike")).revision == 1


@pytest.mark.parametrize("expected", [0, 1, 3])
def test_one_stale_revision_refuses_the_whole_commit_and_names_the_current_one(desk, expected):
    desk.add("bike", "roof")
    desk.put(ROOF, task("roof", "doing"))
    with pytest.raises(ConflictError) as raised:
        desk.canon.commit([Change(BIKE, 1, task("bike", "done")), Change(ROOF, expected, "")], author="pulse", why="")
    assert (raised.value.path, raised.value.current) == (ROOF, 2)
    assert (desk.read(BIKE), desk.canon.get(BIKE).revision) == (task("bike"), 1)


@pytest.mark.parametrize("text", [task("roof", "perhaps"), task("bike"), "\ud800"], ids=["status", "id", "surrogate"])
def test_a_refused_commit_leaves_nothing_in_a_transaction_that_goes_on(desk, text):
    desk.add("bike")
    with desk.canon.transaction():
        with pytest.raises((BadInputError, UnicodeEncodeError)):
            desk.canon.commit([Change(BIKE, 1, task("bike", "done")), Change(ROOF, 0, text)], author="pulse", why="")
        desk.canon.conversation.add("key", "alert", "Kept")
    assert desk.tasks() == {"bike": (BIKE, "todo")}
    assert desk.canon.conversation.get("key")


def test_a_message_and_its_cause_are_lost_together(desk):
    with pytest.raises(RuntimeError), desk.canon.transaction():
        desk.put(BIKE, task("bike"))
        desk.canon.conversation.add("bike", "task", "New")
        raise RuntimeError
    desk.canon.sync()
    assert (desk.tasks(), desk.canon.conversation.pending(), (desk.vault / BIKE).exists()) == ({}, [], False)


def test_writers_on_their_own_connections_lose_no_update(desk):
    record = desk.put("count.md", "")

    def append(name):
        canon = desk.open()
        for number in range(5):
            canon.edit(record, lambda text, line=f"{name}{number}\n": text.with_lines(line), author=name, why="")
        canon.db.close()

    with ThreadPoolExecutor() as pool:
        list(pool.map(append, "abc"))
    assert sorted(desk.read("count.md").split()) == [f"{name}{number}" for name in "abc" for number in range(5)]


@pytest.mark.parametrize(("call", "nth"), [("fchmod", 1), ("fsync", 2), ("replace", 2)])
def test_the_next_command_finishes_a_killed_publish_and_takes_it_for_no_edit(desk, call, nth):
    desk.add("bike", "roof")
    child = subprocess.run([sys.executable, "-c", KILLED, desk.root, call, str(nth)], cwd=Path(__file__).parents[2])
    assert (child.returncode, desk.read(ROOF)) == (-signal.SIGKILL, task("roof"))
    desk.canon.sync()
    assert [desk.read(BIKE), desk.read(ROOF)] == [task("bike", "done"), task("roof", "done")]
    assert desk.authors(BIKE) == desk.authors(ROOF) == ["pulse", "pulse"]
    assert sorted(file.name for file in (desk.vault / "tasks").iterdir()) == ["bike.md", "roof.md"]


def test_a_file_that_cannot_be_written_holds_back_no_other_and_is_written_later(desk, monkeypatch):
    desk.add("bike", "roof")
    real = Vault.replace

    def locked(vault, path, *texts):
        if path == BIKE:
            raise OSError(errno.EPERM, os.strerror(errno.EPERM))
        return real(vault, path, *texts)

    with monkeypatch.context() as patch:
        patch.setattr(Vault, "replace", locked)
        before = desk.canon.db.seq
        with pytest.raises(StorageError, match="The change is kept"):
            desk.put(BIKE, task("bike", "done"))
        with pytest.raises(StorageError, match="does not hold"):
            desk.canon.read_back(before)
        assert "cannot be written" in desk.canon.sync().unreadable[BIKE]
        desk.put(ROOF, task("roof", "done"))
    desk.canon.sync()
    assert [desk.read(BIKE), desk.read(ROOF)] == [task("bike", "done"), task("roof", "done")]


def test_a_file_keeps_its_permissions(desk):
    desk.add("bike")
    (desk.vault / BIKE).chmod(0o640)
    desk.put(BIKE, task("bike", "done"))
    assert (desk.vault / BIKE).stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(
    "path",
    [
        *("../out.md", "tasks/../../out.md", "{root}/out.md", ".obsidian/a.md", "a.txt", "", "a\n.md", "a\0.md"),
        *("link/out.md", "link.md", "loop/a.md", "pipe.md", "Welcome.md/a.md", "a (conflicted copy).md"),
        pytest.param("x" * 300 + "/a.md", id="long folder"),
    ],
)
def test_a_path_that_is_no_file_of_the_vault_is_refused(desk, path):
    (desk.vault / "link").symlink_to(desk.root)
    (desk.vault / "link.md").symlink_to(desk.root / "out.md")
    (desk.vault / "loop").symlink_to("loop")
    os.mkfifo(desk.vault / "pipe.md")
    with pytest.raises(BadInputError):
        desk.put(path.format(root=desk.root), "text", 0)
    assert not (desk.root / "out.md").exists()


def test_an_unfinished_publish_follows_no_link_out_of_the_vault(desk):
    desk.add("bike")
    desk.put_unpublished(BIKE, task("bike", "done"))
    outside = (desk.vault / "tasks").rename(desk.root / "outside")
    (desk.vault / "tasks").symlink_to(outside)
    assert "symbolic link" in desk.canon.sync().unreadable[BIKE]
    assert (outside / "bike.md").read_text() == task("bike")


@pytest.mark.parametrize("name", ["9.30\u202fAM", "a\u00a0b", "\U0001f469\u200d\U0001f4bb", "é" * 126])
def test_any_name_that_a_scan_finds_can_be_written(desk, name):
    desk.save(f"tasks/{name}.md", task("bike"))
    desk.canon.sync()
    desk.close_task(desk.canon.tasks.named("bike").record)
    assert desk.read(f"tasks/{name}.md") == task("bike", "done")
