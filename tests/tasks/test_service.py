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
