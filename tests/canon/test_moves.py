import shutil

import pytest

from canon.errors import BadInputError, StorageError
from canon.kinds import Kind
from tests.canon.desk import task
from tests.resident import files_under

BIKE, ROOF = "tasks/bike.md", "tasks/roof.md"


@pytest.mark.parametrize("path", ["tasks/Bike.md", "tasks/Fix it.md", "archive/2026/bike.md"])
def test_a_task_that_is_moved_and_edited_keeps_its_record(desk, path):
    [record] = desk.add("bike")
    desk.move(BIKE, path)
    desk.save(path, task("bike") + "Mine.\n")
    assert desk.close_task(record).number == record.number
    assert desk.tasks() == {"bike": (path, "done")}


def test_a_renamed_task_without_an_id_keeps_its_history(desk):
    desk.save(BIKE, task("bike", declared=False))
    desk.canon.sync()
    desk.move(BIKE, "tasks/cycle.md")
    desk.later(days=2)
    assert desk.tasks() == {"cycle": ("tasks/cycle.md", "todo")}
    assert [revision.path for revision in desk.history("tasks/cycle.md")] == [BIKE, "tasks/cycle.md"]


def test_two_files_can_swap_names(desk):
    desk.add("bike", "roof")
    desk.save(BIKE, task("roof"))
    desk.save(ROOF, task("bike"))
    desk.canon.sync()
    assert desk.tasks() == {"bike": (ROOF, "todo"), "roof": (BIKE, "todo")}


def test_a_rename_just_before_the_publish_leaves_one_file(desk):
    [record] = desk.add("bike")
    with desk.canon.transaction():
        desk.close_task(record)
        desk.move(BIKE, "tasks/cycle.md")
    assert files_under(desk.vault / "tasks") == {desk.vault / "tasks/cycle.md": task("bike", "done").encode()}


def test_an_unfinished_publish_is_not_merged_into_another_record_at_its_path(desk):
    desk.add("bike", "roof")
    desk.put_unpublished(BIKE, task("bike", "done"))
    desk.move(ROOF, BIKE)
    desk.canon.sync()
    assert (desk.read(BIKE), desk.canon.get(BIKE).id, desk.canon.get(BIKE).problem) == (task("roof"), "roof", None)


@pytest.mark.parametrize(
    "name", ["bike 2", "b", "bike.sync-conflict-20260302-090000-ABCDEFG", "bike (Sam's conflicted copy 2026-03-02)"]
)
def test_a_copy_is_named_and_is_no_record(desk, name):
    desk.add("bike")
    desk.save(f"tasks/{name}.md", task("bike", "done"))
    assert list(desk.canon.sync().copies) == [f"tasks/{name}.md"]
    assert desk.tasks() == {"bike": (BIKE, "todo")}


def test_a_copy_becomes_the_record_when_the_original_goes(desk):
    desk.add("bike")
    desk.save("tasks/bike 2.md", task("bike", "doing"))
    desk.canon.sync()
    (desk.vault / BIKE).unlink()
    desk.canon.sync()
    assert desk.tasks() == {"bike": ("tasks/bike 2.md", "doing")}


def test_a_cloud_placeholder_is_no_deletion_and_a_change_waits_for_the_file(desk):
    [record] = desk.add("bike")
    desk.move(BIKE, "tasks/.bike.md.icloud")
    desk.canon.sync()
    desk.later(days=3)
    assert desk.tasks() == {"bike": (BIKE, "todo")}
    desk.close_task(record)
    assert not (desk.vault / BIKE).exists()
    desk.move("tasks/.bike.md.icloud", BIKE)
    desk.canon.sync()
    assert desk.read(BIKE) == task("bike", "done")


def test_a_placeholder_that_was_never_read_is_not_written_over(desk):
    desk.save("tasks/.bike.md.icloud", "")
    with pytest.raises(BadInputError, match="left alone"):
        desk.put(BIKE, task("bike"))


@pytest.mark.parametrize("declared", [True, False])
def test_a_missing_task_is_dropped_after_a_day_and_is_back_with_its_file(desk, declared):
    file = desk.save(BIKE, task("bike", declared=declared))
    desk.canon.sync()
    file.unlink()
    desk.canon.sync()
    desk.later(hours=23)
    assert desk.tasks() == {"bike": (BIKE, "todo")}
    desk.later(hours=1)
    assert (desk.tasks(), file.exists()) == ({"bike": (BIKE, "dropped")}, False)
    desk.save(BIKE, task("bike", declared=declared))
    desk.canon.sync()
    assert (desk.tasks(), desk.canon.get(BIKE).revision) == ({"bike": (BIKE, "todo")}, 3)


def test_a_note_with_a_deleted_tasks_name_is_a_note(desk):
    desk.add("bike")
    (desk.vault / BIKE).unlink()
    desk.save("hobbies/bike.md", "# Routes\n")
    desk.canon.sync()
    note = desk.canon.get("hobbies/bike.md")
    assert (note.kind, note.problem) == (Kind.NOTE, None)


def test_a_note_made_again_goes_on_from_its_last_revision(desk):
    desk.canon.sync()
    desk.put("note.md", "one")
    (desk.vault / "note.md").unlink()
    assert desk.put("note.md", "two", 0).revision == 2


@pytest.mark.parametrize("mount_point", [True, False])
def test_a_vanished_or_empty_vault_stops_everything_even_with_a_publish_unfinished(desk, mount_point):
    desk.add("bike")
    desk.put_unpublished(ROOF, task("roof"))
    away = desk.vault.rename(desk.root / "away")
    if mount_point:
        desk.vault.mkdir()
    for _ in range(2):
        with pytest.raises(StorageError, match="register --restore"):
            desk.later(days=2)
    assert files_under(desk.vault) == {}
    away.replace(desk.vault)
    desk.canon.sync()
    assert (desk.tasks(), desk.read(ROOF)) == ({"bike": (BIKE, "todo"), "roof": (ROOF, "todo")}, task("roof"))


@pytest.mark.parametrize("lost", ["", "tasks"])
def test_restore_writes_back_what_was_lost_even_after_a_command_noticed(sam, lost):
    sam.run("task", "add", "Fix the bike")
    before = files_under(sam.vault)
    shutil.rmtree(sam.vault / lost)
    sam.run("task", "list", code=None)
    sam.run("register", "--restore")
    assert files_under(sam.vault) == before


def test_restore_brings_back_neither_an_old_deletion_nor_an_old_name(desk):
    desk.add("bike", "roof")
    (desk.vault / ROOF).unlink()
    desk.canon.sync()
    desk.later(days=2)
    desk.move(BIKE, "tasks/cycle.md")
    assert desk.canon.restore_vault() == 0
