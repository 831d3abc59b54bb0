"""An edit at each look that a wake takes at a file: the wake ends, the edit stays, and a replay is identical."""

from datetime import timedelta
from itertools import count

import pytest

from canon.store import Change
from pulse.wake.replay import recorded_wake, replay
from tests.proof.steps import Crash, crash, watching
from tests.proof.world import world_in


@pytest.mark.parametrize(
    ("pattern", "act"), [("NOW.md", "type_in_the_block"), ("tasks/send*", "rename"), ("people/*", "add_line")]
)
def test_an_edit_at_each_look_is_kept_and_replayed(tmp_path, pattern, act):
    with world_in(tmp_path, 1) as world:
        obligation = world.ask()
        world.wake()
        for number in count():
            [file], looks = world.editor.files(pattern), count()

            def edit(path, file=file, looks=looks, number=number):
                if path.endswith(file.name) and next(looks) == number:
                    getattr(world.editor, act)(file, file.read_text())

            edits, world.watch.before_read = world.editor.count, edit
            world.now += timedelta(minutes=1)
            obligation.keys.append(world.write(obligation, "I still need the {}."))
            wake_id, world.watch.before_read = world.wake().id, None
            with world.home.open() as canon:
                assert replay(recorded_wake(canon, wake_id)) == []
            assert f"/{world.lines[-1]['id']}`" in world.editor.files("people/*")[0].read_text()
            if world.editor.count == edits:
                break
            for renamed in world.editor.files("*/renamed*"):
                renamed.rename(file)
        assert number >= 4 and world.breaches() == []


def test_a_file_that_goes_while_it_is_scanned_is_replayed(tmp_path):
    with world_in(tmp_path, 1) as world:
        obligation = world.ask()
        world.wake()
        [file], looks = world.editor.files("tasks/send*"), count()
        acts = [world.editor.delete, world.editor.add_line]

        def edit_then_delete(path):
            if path.endswith(file.name) and next(looks) and acts:
                acts.pop()(file, file.read_text())

        world.write(obligation, "Here is the {}.", by_owner=True)
        world.watch.before_read = edit_then_delete
        wake_id, world.watch.before_read = world.wake().id, None
        with world.home.open() as canon:
            assert not acts and replay(recorded_wake(canon, wake_id)) == []


def test_a_rename_of_a_file_that_waits_to_be_published_enters_history(sam):
    file = sam.note("tasks/a.md", "---\nid: bike\nstatus: todo\n---\n# Oil the bike\n")
    with sam.canon() as canon, watching() as watch, pytest.raises(Crash):
        watch.before_step = lambda kind: kind == "publish" and crash()
        canon.commit([Change("tasks/a.md", 1, file.read_text() + "More.\n")], author="pulse", why="added")
    file.rename(file.with_name("b.md"))
    with sam.canon() as canon:
        task = canon.tasks.resolve("b")
        assert canon.history.of(task.record.number)[-1].path == "tasks/b.md" and "More." in sam.read("tasks/b.md")


def test_a_forgotten_wake_is_refused_in_words(tmp_path):
    with world_in(tmp_path, 1) as world:
        person, wake_id = world.ask().person, world.wake().id
        world.sam.run("forget", person, "--yes")
        assert "pulse forget" in world.sam.run("replay", wake_id, code=2).err
