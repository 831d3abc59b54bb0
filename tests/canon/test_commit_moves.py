"""Moves and removals that Pulse commits. Those that the owner makes are in test_moves.py."""

import itertools
import os
from contextlib import suppress
from unittest import mock

import pytest

from canon.database import Database
from canon.errors import BadInputError, ConflictError
from canon.records import Records
from canon.snapshot import restore, snapshot
from canon.store import Canon, Change
from canon.vault import ScratchVault
from tests.canon.desk import Desk, task

OLD, NEW, SPARE = "inbox/idea.md", "done/2026/idea.md", "spare.md"
TEXT, MOVED = "# Idea\n\nOne.\n\nTwo.\n", "# Idea\n\nOne, filed.\n\nTwo.\n"
CHANGES = [Change(OLD, 1, MOVED, to=NEW), Change(SPARE, 1, None)]


def files(desk):
    paths = (str(file.relative_to(desk.vault)) for file in desk.vault.rglob("*") if file.is_file())
    return {path: desk.read(path) for path in paths if path != "Welcome.md"}


def commit(canon, *changes):
    return canon.commit(changes, author="tend 1", why="filed")


def stocked(desk):
    desk.canon.sync()
    commit(desk.canon, Change(OLD, 0, TEXT), Change(SPARE, 0, "Spare\n"))
    return desk


@pytest.fixture
def unpublished(desk):
    """What a crash just after the commit leaves behind."""
    stocked(desk)
    with mock.patch.object(Canon, "_publish"):
        commit(desk.canon, *CHANGES)
    return desk


def test_a_record_moves_with_its_history_and_a_removed_one_keeps_its_own(desk):
    moved, _ = commit(stocked(desk).canon, *CHANGES)
    desk.canon.sync()
    assert files(desk) == {NEW: MOVED}
    assert (moved.path, desk.canon.find(OLD), desk.canon.find(SPARE)) == (NEW, None, None)
    assert [(revision.path, revision.text) for revision in desk.history(NEW)] == [(OLD, TEXT), (NEW, MOVED)]
    assert [(entry.text, entry.removed) for entry in desk.history(SPARE)] == [("Spare\n", False), ("", True)]
    assert desk.canon.restore_vault() == 0
    assert desk.put(SPARE, "Again\n").revision == 3


@pytest.mark.parametrize(("taken", "error"), [("Theirs\n", ConflictError), (None, BadInputError)])
def test_a_taken_path_refuses_the_whole_commit(desk, taken, error):
    stocked(desk).save(NEW if taken else "done/2026/.idea.md.icloud", taken or "")
    before = files(desk)
    with pytest.raises(error):
        commit(desk.canon, *reversed(CHANGES))
    desk.canon.sync()
    assert files(desk) == before


@pytest.mark.parametrize("change", CHANGES)
def test_an_edit_before_the_commit_is_a_conflict(desk, change):
    stocked(desk).save(change.path, "Mine\n")
    with pytest.raises(ConflictError):
        commit(desk.canon, change)
    assert desk.read(change.path) == "Mine\n"


@pytest.mark.parametrize(
    "change", [Change("no.md", 0, None), Change("no.md", 0, "", NEW), Change(OLD, 1, "", "../a.md")]
)
def test_only_a_record_moves_and_only_within_the_vault(desk, change):
    with pytest.raises(BadInputError):
        commit(stocked(desk).canon, change)


class Killed(BaseException):
    pass


@pytest.mark.parametrize("scan_first", [False, True])
def test_a_crash_at_any_step_loses_and_doubles_nothing_and_passes_for_no_edit(tmp_path, scan_first):
    for nth in itertools.count():
        (root := tmp_path / str(nth)).mkdir()
        desk, steps = stocked(Desk(root)), itertools.count()

        def dying(real, nth=nth, steps=steps):
            def step(*args, **kwargs):
                if next(steps) == nth:
                    raise Killed
                return real(*args, **kwargs)

            return step

        calls = {name: dying(getattr(os, name)) for name in ("rename", "replace", "unlink", "fsync")}
        with suppress(Killed), mock.patch.multiple(os, **calls), mock.patch.object(Records, "set", dying(Records.set)):
            commit(desk.canon, *CHANGES)
        assert len(files(desk).keys() & {OLD, NEW}) == 1
        if scan_first:
            desk.canon.scan()
        desk.canon.sync()
        assert files(desk) in ({OLD: TEXT, SPARE: "Spare\n"}, {NEW: MOVED})
        assert desk.canon.db.value("select count(*) from revisions where author != 'tend 1'") == 1
        assert desk.canon.records.unpublished() == []
        desk.canon.db.close()
        if next(steps) <= nth:
            break
    assert nth > 10


def test_an_edit_after_the_commit_moves_along_and_keeps_a_file_from_removal(unpublished):
    unpublished.save(OLD, TEXT + "\nThree.\n")
    unpublished.save(SPARE, "Needed\n")
    unpublished.canon.sync()
    assert files(unpublished) == {NEW: MOVED + "\nThree.\n", SPARE: "Needed\n"}
    assert unpublished.canon.text_at(SPARE) == "Needed\n"


def test_a_file_that_takes_the_new_path_after_the_commit_is_not_overwritten(unpublished):
    unpublished.save(NEW, "Theirs\n")
    unpublished.canon.sync()
    assert files(unpublished) == {OLD: MOVED, NEW: "Theirs\n"}
    assert (unpublished.authors(NEW), unpublished.history(OLD)[0].text) == (["owner"], TEXT)


def test_the_owners_own_move_after_the_commit_wins(unpublished):
    unpublished.move(OLD, "mine/idea.md")
    unpublished.canon.sync()
    assert files(unpublished) == {"mine/idea.md": MOVED}


def test_a_record_can_move_on_and_be_edited_within_one_transaction(desk):
    canon = stocked(desk).canon
    with canon.transaction():
        commit(canon, Change(OLD, 1, TEXT, "half.md"), Change(SPARE, 1, "Spare\n", "away.md"))
        canon.scan()
        commit(canon, Change("half.md", 2, TEXT, NEW), Change("away.md", 2, "Back\n", SPARE))
        commit(canon, Change(NEW, 3, MOVED))
    assert files(desk) == {NEW: MOVED, SPARE: "Back\n"}


def test_an_archived_task_is_a_task_even_to_a_new_home(desk):
    desk.put("tasks/bike.md", text := task("bike", "done", declared=False))
    commit(desk.canon, Change("tasks/bike.md", 1, text, "archive/tasks/bike.md"))
    fresh = Canon(Database(None, lambda: desk.now), desk.canon.vault)
    fresh.sync()
    assert desk.tasks() == {"bike": ("archive/tasks/bike.md", "done")}
    assert fresh.tasks.named("bike").status == "done"


def test_a_scratch_vault_moves_nothing_on_disk(desk):
    before = files(stocked(desk))
    scratch = Canon(desk.canon.db.copy(lambda: desk.now), ScratchVault(desk.canon.vault))
    commit(scratch, *CHANGES)
    scratch.sync()
    assert [scratch.text_at(path) for path in (OLD, NEW, SPARE)] == ["", MOVED, ""]
    assert files(desk) == before


def test_a_snapshot_has_each_record_where_it_was_then(desk):
    desk.add("bike", "roof")
    before = desk.canon.db.seq
    commit(desk.canon, Change("tasks/bike.md", 1, task("bike"), "archive/bike.md"), Change("tasks/roof.md", 1, None))
    for seq, paths in [(before, ["tasks/bike.md", "tasks/roof.md"]), (desk.canon.db.seq, ["archive/bike.md"])]:
        then = restore(snapshot(desk.canon.db, seq), lambda: desk.now)
        then.sync()
        assert [found.record.path for found in then.tasks.every()] == paths == sorted(then.vault.files)
