import pytest

from canon.markdown.merge import reverse
from canon.store import Change
from pulse.tasks.undo import undo_run
from tests.resident import LEASE, at, files_under

NOTE = "\ufeff---\r\ntags: [a]\r\n---\r\n# Idea\r\n\r\nOne.\r\n\r\nTwo."


@pytest.fixture
def wake_id(sam):
    """The id of the wake that made the lease's Task."""
    sam.hear("m1", LEASE, thread="lease")
    return sam.wake(at("09:00")).id


def tend(sam, *commits):
    with sam.canon() as canon:
        for changes in commits:
            canon.commit(changes, author="tend 7", why="filed")


def test_a_new_task_is_dropped_and_stays_so_while_what_was_said_stays(sam, wake_id):
    [task], now, chat = sam.tasks(), sam.read("NOW.md"), sam.json("chat")
    sam.note(task["path"], sam.read(task["path"]) + "\nMy own line.\n")
    undone = sam.json("undo", wake_id)
    assert undone["summary"].startswith(f"Undone: dropped “{task['title']}”") and undone["kept"] == []
    assert "My own line." in sam.read(task["path"]) and task["id"] not in sam.read("Portfolio.md")
    assert (sam.read("NOW.md"), sam.json("chat")) == (now, chat)
    for number, thread in enumerate(["lease", "other"]):
        sam.hear(thread, LEASE, at(f"1{number}:00"), thread=thread)
        sam.wake(at(f"1{number}:30"))
    assert [task["status"] for task in sam.tasks("--all")] == ["dropped"]
    sam.run("doctor")


def test_a_task_that_the_owner_took_up_is_named_and_kept(sam, wake_id):
    sam.run("task", "update", "lease", "--status", "doing")
    assert "you have since set it to doing" in sam.run("undo", wake_id).out
    assert sam.tasks()[0]["id"] in sam.read("Portfolio.md")


def test_a_closed_task_reopens_in_its_place(sam, wake_id):
    sam.run("task", "add", "Book the ferry")
    sam.wake(at("09:30"))
    paths = [task["path"] for task in sam.tasks()] + ["Portfolio.md"]
    before = list(map(sam.read, paths))
    sam.write("m2", "Here is the signed lease, attached.", at("09:40"), thread="lease")
    sam.wake(at("10:00"))
    assert len(sam.tasks()) == 1
    sam.wake(at("10:30"))
    sam.run("undo", "last")
    sam.wake(at("11:00"))
    assert list(map(sam.read, paths)) == before


def test_a_dry_run_and_a_second_undo_change_nothing(sam, wake_id):
    before = files_under(sam.vault)
    planned = sam.json("undo", "last", "--dry-run")
    assert files_under(sam.vault) == before
    assert sam.json("undo", "last") == planned | {"applied": True}
    sam.run("task", "update", "lease", "--status", "todo")
    assert "already undone" in sam.run("undo", wake_id).out
    assert len(sam.tasks()) == 1


def test_a_reminder_does_not_fire_again_nor_does_the_portfolio_go_back(sam):
    task = sam.json("task", "add", "Call the vet", "--remind", "2026-03-02 08:00")
    assert sam.json("undo", sam.wake(at("09:00")).id)["reversed"] == []
    sam.wake(at("09:30"))
    assert len(sam.said("reminder")) == 1 and "remind_at" not in sam.read(task["path"])


def test_moves_creations_and_removals_go_back_even_through_one_path(sam):
    sam.note("inbox/idea.md", NOTE)
    sam.note("spare.md", "Spare\n")
    before = files_under(sam.vault)
    filed = Change("inbox/idea.md", 1, NOTE.replace("[a]", "[a]\r\nfiled: true"), "done/idea.md")
    tend(sam, [filed, Change("spare.md", 1, None)], [Change("inbox/idea.md", 0, "See [[done/idea]]\n")])
    assert sam.json("undo", "7")["kept"] == []
    assert files_under(sam.vault) == before


def test_a_file_made_where_the_owner_had_deleted_one_is_removed(sam):
    old = sam.note("index.md", "Old\n")
    sam.run("get", "index.md")
    old.unlink()
    tend(sam, [Change("index.md", 0, "New\n")])
    sam.run("undo", "7")
    assert not old.exists()


def test_what_is_in_the_way_is_named_and_can_be_undone_later(sam):
    sam.note("idea.md", NOTE)
    tend(sam, [Change("idea.md", 1, NOTE, "done/idea.md"), Change("new.md", 0, "New\n")])
    blocker = sam.note("idea.md", "Another\n")
    sam.note("new.md", "New, and mine\n")
    assert {item["path"] for item in sam.json("undo", "7")["kept"]} == {"done/idea.md", "new.md"}
    assert [sam.read(path) for path in ("idea.md", "done/idea.md", "new.md")] == ["Another\n", NOTE, "New, and mine\n"]
    blocker.rename(sam.vault / "another.md")
    sam.run("undo", "tend 7")
    assert sam.read("idea.md") == NOTE


def test_a_reply_is_undone_by_its_id(sam):
    task = sam.json("task", "add", "Paint")
    with sam.canon() as canon:
        canon.edit(
            canon.get(task["path"]), lambda text: text.with_fields({"status": "done"}), author="reply r1", why=""
        )
        assert undo_run(canon, "r1", sam.home.local_now()).summary == "Undone: restored “Paint”."
    assert len(sam.tasks()) == 1


@pytest.mark.parametrize("typed", ["last", "nope", "owner", "%"])
def test_an_unknown_run_is_refused(sam, typed):
    assert sam.run("undo", typed, code=2).err


@pytest.mark.parametrize(
    ("before", "after", "current", "expected", "kept"),
    [
        ("due: 2026-03-06", "due: 2026-03-09", "due: 2026-03-09\nx: 1", "due: 2026-03-06\nx: 1", []),
        ("a: 1\nb: 1", "a: 2\nb: 2", "a: 3\nb: 2", "a: 3\nb: 1", ["`a`"]),
        ("a: b", "a: b\nrefs:\n  - x", "a: b\nrefs:\n  - x\n  - z", "a: b\nrefs:\n  - z", []),
        ("tags: [a]", "tags: [a, b]", "tags: [a, b, c]", "tags:\n  - a\n  - c", []),
    ],
)
def test_later_changes_to_keys_stay(before, after, current, expected, kept):
    texts = [f"---\n{head}\n---\nBody\n" for head in (before, after, current, expected)]
    assert reverse(*texts[:3]) == (texts[3], kept)


def test_later_lines_keep_their_heading_and_their_frontmatter():
    log = "# T\n\n## Log\n\n- ours\n"
    assert reverse("# T\n", log, log + "- later\n") == ("# T\n\n## Log\n\n- later\n", [])
    assert reverse("# T\n", log, "Top\n" + log) == ("Top\n# T\n", [])
    assert reverse("T\n", "---\na: x\n---\nT\n", "---\na: x\nb: y\n---\nT\n") == ("---\nb: y\n---\nT\n", [])
    assert reverse("T\n", "---\na: x\n---\nT\n", "---\na: x\n---\nT\nU\n") == ("T\nU\n", [])
    assert reverse("a\n", "b\n", "c\n") == ("c\n", ["its text"])
