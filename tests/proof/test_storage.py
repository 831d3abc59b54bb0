"""A full disk, a read-only vault, a locked and a corrupt database: said in words, and repaired by the step named."""

import os
import pickle
import resource
import sqlite3
import tempfile
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

import pytest

from tests.judge.scripted import Scripted
from tests.resident import LEASE, Resident, at

NOBODY = 65534


@pytest.fixture
def sam(monkeypatch):
    """In a folder that another user can reach. One ask has its Task, and one is waiting."""
    judge = Scripted().on("a", "request", "Send Ana the signed lease").on("b", "request", "Book the ferry")
    monkeypatch.setattr("pulse.judge.selector.JudgeSelector.opinions", lambda _, *given: judge.judge(*given))
    with tempfile.TemporaryDirectory() as folder:
        sam = Resident(folder, now=at("09:00"))
        sam.hear("a", LEASE)
        sam.run("wake")
        sam.hear("b", "Please book the ferry.", sender="Bo Lind")
        yield sam


def wake_in_a_child(sam, restrict):
    readable, writable = os.pipe()
    if not (child := os.fork()):
        try:
            restrict()
            os.write(writable, pickle.dumps(sam.run("wake", code=None)))
        finally:
            os._exit(0)
    os.close(writable)
    os.waitpid(child, 0)
    with os.fdopen(readable, "rb") as pipe:
        return pickle.load(pipe)


def recovers(sam, notices=2, briefs=1):
    sam.run("wake")
    assert sorted(task["title"] for task in sam.tasks()) == ["Book the ferry", "Send Ana the signed lease"]
    assert (len(sam.said("task")), len(sam.said("morning"))) == (notices, briefs)
    sam.run("doctor")


@pytest.mark.parametrize("kilobytes", [0, 40, 160])
def test_a_full_disk(sam, kilobytes):
    limit = kilobytes * 1024
    ran = wake_in_a_child(sam, partial(resource.setrlimit, resource.RLIMIT_FSIZE, (limit, limit)))
    assert ran.code == 1 and "disk is not full" in ran.err and "Nothing is lost" in ran.err, ran
    recovers(sam)


def test_a_read_only_vault(sam):
    def as_a_plain_user():
        if os.getuid() == 0:
            os.setuid(NOBODY)

    for path in (sam.root, *sam.root.rglob("*")):
        with suppress(PermissionError):
            os.chown(path, NOBODY if os.getuid() == 0 else -1, -1)
    folders = [path for path in (sam.vault, *sam.vault.rglob("*")) if path.is_dir()]
    for folder in folders:
        folder.chmod(0o555)
    for _ in range(2):
        ran = wake_in_a_child(sam, as_a_plain_user)
        assert ran.code == 1 and str(sam.vault) in ran.err and "Permission denied" in ran.err, ran
    assert len(sam.said("alert")) == 1
    for folder in folders:
        folder.chmod(0o755)
    recovers(sam)


def test_a_locked_database(sam, monkeypatch):
    connect = sqlite3.connect
    monkeypatch.setattr(sqlite3, "connect", lambda path, **options: connect(path, **options | {"timeout": 0.01}))
    with closing(connect(sam.home.database_path, isolation_level=None)) as other:
        other.execute("begin immediate")
        assert "pulse.db is locked" in sam.run("wake", code=1).err
    recovers(sam)


@pytest.mark.parametrize("sound_pages", [0, 12])
def test_a_corrupt_database(sam, sound_pages):
    file = Path(sam.home.database_path)
    file.write_bytes(file.read_bytes()[: sound_pages * 4096].ljust(file.stat().st_size, b"\xa5"))
    for command in ("wake", "doctor"):
        ran = sam.run(command, code=1)
        assert f"{file} is damaged" in ran.err + ran.out and "`pulse register`" in ran.err + ran.out, ran
    file.rename(sam.root / "damaged.db")
    sam.run("register")
    recovers(sam, notices=1, briefs=0)
