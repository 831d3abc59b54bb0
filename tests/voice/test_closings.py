"""What closed without the owner's word is named once, with the words that take it back."""

import re

from pulse.tasks.service import change_task
from tests.resident import LEASE, at
from tests.voice.homes import quoted, rebuild, task


def close(sam, task_id, when, author="wake test"):
    sam.now = when
    with sam.canon() as canon:
        fields = {"status": "dropped", "resolution": "withdrawn"}
        change_task(canon, canon.tasks.named(task_id).record, fields, author=author, why="Ana Silva withdrew it")


def test_a_task_and_a_wait_are_named_that_evening_and_can_be_taken_back(sam):
    sam.hear("ask", LEASE, thread="lease")
    sam.hear("promise", "I'll send you the guest list by Thursday.", sender="Bo Lind", thread="list")
    sam.wake(at("09:00"))
    sam.write("sent", "Here is the signed lease.", at("10:00"), thread="lease")
    sam.hear("kept", "Here is the guest list.", at("10:00"), sender="Bo Lind", thread="list")
    sam.wake(at("20:00"))
    [wrap] = sam.said("evening")
    assert "you delivered" in wrap and "Bo Lind delivered" in wrap and wrap.count("signed lease") == 1
    assert sam.json("replay", "last")["differences"] == []
    [offered] = quoted(wrap, "reopen")
    assert sam.json("say", f"{offered}, reopen the guest list")["text"].count("is open again") == 2
    rebuild(sam)
    sam.wake(at("20:00", 3))
    assert len(sam.tasks()) == 1 and "guest list" in sam.json("say", "what am I waiting for?")["text"]


def test_each_is_named_once_whichever_briefs_are_missed(sam):
    for name in ("attic", "bike", "cellar", "door"):
        task(sam, name, f"Clean the {name}")
    close(sam, "attic", at("10:00"))
    sam.run("task", "done", "door")
    sam.wake(at("20:00"))
    close(sam, "bike", at("21:00"))
    close(sam, "cellar", at("06:10", 3), "agent codex")
    for moment in (at("06:30", 3), at("06:30", 4), at("20:00", 4)):
        sam.wake(moment)
    assert [quoted(text, "reopen") for text in sam.said("evening")] == [["reopen attic"], []]
    assert [quoted(text, "reopen") for text in sam.said("morning")] == [["reopen bike"], ["reopen cellar"]]


def test_many_take_three_lines_and_a_command_has_the_rest(sam):
    for n in range(100, 114):
        task(sam, f"t{n}", f"File report {n}")
        close(sam, f"t{n}", at("10:00"))
    sam.wake(at("20:00"))
    lines = [line for line in sam.said("evening")[0].splitlines() if "withdrew" in line]
    named = quoted(" ".join(lines), "reopen")
    assert len(lines) == 3 and " ".join(lines).count("File report") == 9
    assert "`pulse task closed` has the other 5." in lines[-1]
    assert set(named) < {row["reply"] for row in sam.json("task", "closed")}
    assert sam.run("task", "closed").out.count("Ana Silva withdrew it") == 14


def test_forgetting_a_task_takes_its_words_out_of_the_reply_that_a_brief_offered(sam):
    task(sam, "one", "Fetch the croissants")
    task(sam, "two", "Return the trombone", due="2026-01-05")
    close(sam, "one", at("10:00"))
    sam.wake(at("20:00"))
    for task_id in ("one", "two"):
        sam.run("forget", f"tasks/{task_id}.md", "--yes")
    assert not {"croissants", "trombone"} & set(re.findall(r"\w+", sam.said("evening")[0]))
