"""A change to a Task means the same, whichever way it comes."""

import pytest

from canon.markdown.document import Document
from pulse.mcp.server import TOOLS, answer
from tests.resident import at


@pytest.fixture
def pair(sam, judge):
    """Two Tasks in one WorkThread."""
    sam.write("m", "I'll send the budget. I'll also book the room.")
    judge.on("m", "commitment", "Send Ana the budget").on("m", "commitment", "Book the room")
    sam.wake(at("09:00"), judge=judge)
    return sam


def thread(sam):
    [file] = (sam.vault / "threads").iterdir()
    return Document(file.read_text()).fields


def by_command(sam, task, status):
    sam.run("task", "update", task["id"], "--status", status)


def by_reply(sam, task, status):
    sam.run("say", f"{'done' if status == 'done' else 'reopen'} {task['title']}")


def by_agent(sam, task, status):
    answer(
        sam.home,
        "test",
        TOOLS["task_update"],
        {"id": task["id"], "expected_revision": task["revision"], "status": status},
    )


def in_its_file(sam, task, status):
    sam.note(task["path"], sam.read(task["path"]).replace(f"status: {task['status']}", f"status: {status}"))
    sam.wake()


def on_the_board(sam, task, status):
    sam.run("tend")
    lines = sam.read("Board.md").splitlines(keepends=True)
    old, new = ("[ ]", "[x]") if status == "done" else ("[x]", "[ ]")
    sam.note("Board.md", "".join(line.replace(old, new) if task["title"] in line else line for line in lines))
    sam.wake()


@pytest.mark.parametrize("change", [by_command, by_reply, by_agent, in_its_file, on_the_board])
def test_a_work_thread_closes_with_its_last_task_and_opens_with_it_again(pair, change):
    change(pair, pair.tasks()[0], "done")
    assert (thread(pair)["status"], thread(pair)["next_move"]) == ("doing", "Book the room")
    change(pair, pair.tasks()[0], "done")
    assert (thread(pair)["status"], thread(pair)["summary"]) == ("done", "0 of its 2 Tasks open")
    change(pair, pair.json("task", "show", "budget"), "todo")
    assert (thread(pair)["status"], thread(pair)["next_move"]) == ("doing", "Send Ana the budget")


def test_the_owners_words_on_a_work_thread_stay(pair):
    [file] = (pair.vault / "threads").iterdir()
    file.write_text(Document(file.read_text()).with_fields({"summary": "The offsite", "next_move": "Ring Bo"}).text)
    for name in ("budget", "room"):
        pair.run("task", "done", name)
    assert [thread(pair)[key] for key in ("status", "summary", "next_move")] == ["done", "The offsite", "Ring Bo"]


@pytest.mark.parametrize("change", [by_command, by_agent])
def test_to_reopen_a_task_ends_its_snooze(lease, change):
    lease.run("say", "snooze the lease until Thursday")
    change(lease, lease.tasks()[0], "todo")
    assert lease.tasks()[0]["remind_at"] is None and "snoozed" not in lease.read(lease.tasks()[0]["path"])


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("in 3 hours", "2026-03-02T12:00"),
        ("in 20 minutes", "2026-03-02T09:20"),
        ("tomorrow at 9", "2026-03-03T09:00"),
        ("friday afternoon", "2026-03-06T14:00"),
        ("in 2 days", "2026-03-04"),
        ("2026-03-06 3:00", "2026-03-06T03:00"),
        ("6 March 2026 5:30", "2026-03-06T05:30"),
        ("2026-03-06 at 15", "2026-03-06T15:00"),
        ("tonight at 12", "2026-03-03T00:00"),
        ("tonight at 1", "2026-03-03T01:00"),
        ("tonight at 9", "2026-03-02T21:00"),
        ("tomorrow night at 2", "2026-03-04T02:00"),
    ],
)
def test_a_time_means_the_same_to_a_command_a_tool_and_a_reply(sam, typed, meant):
    sam.now = at("09:00")
    sam.run("task", "add", "Call Ana", "--remind", typed)
    answer(sam.home, "test", TOOLS["task_create"], {"title": "Call Bo", "remind_at": typed})
    sam.run("say", f"remind me to call Cy {typed}")
    assert [task["remind_at"] for task in sam.tasks()] == [meant] * 3
    sam.wake(at("09:01"))
    assert sam.said("reminder") == []


@pytest.mark.parametrize("typed", ["10.03", "6.3", "Monday 16"])
def test_what_could_be_a_day_or_an_hour_is_refused(sam, typed):
    assert "--due" in sam.run("task", "add", "Call Ana", "--due", typed, code=2).err and sam.tasks() == []


def test_a_length_since_which_to_look_counts_backwards(sam):
    sam.hear("early", "Good morning", at("06:00"))
    sam.hear("late", "Good day", at("08:30"))
    sam.now = at("09:00")
    assert [len(sam.json("source", "peek", "feed", "--since", since)) for since in ("2h", "7d")] == [1, 2]


def test_to_take_off_a_snoozed_tasks_reminder_brings_it_back(lease):
    lease.run("say", "snooze the lease until Thursday")
    assert lease.json("task", "update", "lease", "--remind", "none")["status"] == "todo"


def test_the_owners_next_move_outlasts_changes_to_the_tasks(pair):
    [file] = (pair.vault / "threads").iterdir()
    file.write_text(Document(file.read_text()).with_fields({"next_move": "Ring Bo"}).text)
    pair.run("task", "done", "budget")
    assert [thread(pair)[key] for key in ("summary", "next_move")] == ["1 of its 2 Tasks open", "Ring Bo"]


def test_a_work_thread_follows_a_new_title_and_a_renamed_file(pair):
    pair.run("task", "update", "budget", "--title", "Send Ana the figures")
    assert thread(pair)["next_move"] == "Send Ana the figures"
    (pair.vault / pair.json("task", "show", "room")["path"]).rename(pair.vault / "tasks/hall.md")
    pair.run("task", "list")
    pair.run("task", "done", "budget")
    assert (thread(pair)["status"], thread(pair)["next_move"]) == ("doing", "Book the room")


@pytest.mark.parametrize(
    ("edit", "status"),
    [
        (lambda text: text + "A note.\n", "doing"),
        (lambda text: text.replace("status: done", "status: dropped"), "dropped"),
    ],
)
def test_a_work_thread_opens_again_unless_the_owner_closed_it(pair, edit, status):
    for name in ("budget", "room"):
        pair.run("task", "done", name)
    [file] = (pair.vault / "threads").iterdir()
    file.write_text(edit(file.read_text()))
    pair.run("task", "list")
    pair.run("task", "update", "budget", "--status", "todo")
    assert thread(pair)["status"] == status


@pytest.mark.parametrize("with_a_note", [False, True])
def test_undoing_a_wake_leaves_no_open_work_thread(pair, with_a_note):
    [file] = (pair.vault / "threads").iterdir()
    if with_a_note:
        file.write_text(file.read_text() + "A note.\n")
    pair.run("task", "update", "room", "--due", "2026-03-03")
    pair.run("undo", pair.json("log", "last")["id"], code=None)
    assert pair.tasks() == [] and file.exists() == with_a_note
    assert not with_a_note or thread(pair)["status"] == "done"
