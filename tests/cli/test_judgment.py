import json

import pytest

from tests.judge.scripted import Scripted
from tests.resident import LEASE, at, files_under


def test_judge_needs_no_home_and_has_no_memory(sam):
    sam.hear("ask", LEASE, "2020-03-02T09:00:00+01:00")
    sam.hear("32470123456", LEASE, "2020-03-02T09:00:00+01:00", thread="ask")
    sam.hear("news", LEASE, bulk=True)
    sam.hear("chat", "Lovely weather today.")
    with sam.feed().open("a") as feed:
        feed.write("not json\n")
    ran = sam.run("judge", sam.feed(), "--owner", "Sam Rivera", "--json", PULSE_HOME=str(sam.root / "none"))
    rows = json.loads(ran.out)
    assert [(row["id"], row["verdict"], row["rule"]) for row in rows] == [
        ("ask", "task", "request"),
        ("32470123456", "task", "request"),
        ("news", "silent", None),
        ("chat", "silent", None),
    ]
    assert rows[0]["score"] > rows[3]["score"] and rows[0]["due"] == "2020-03-06"
    assert "line 5" in ran.err and not (sam.root / "none").exists()


@pytest.mark.parametrize("content", [None, "id,text\n1,hello\n"])
def test_judge_names_a_file_that_it_cannot_read(sam, content):
    if content:
        (sam.root / "in.csv").write_text(content)
    assert "in.csv" in sam.run("judge", sam.root / "in.csv", code=2).err


def test_why_explains_a_task_a_brief_and_a_silence(sam):
    sam.hear("ask", LEASE)
    sam.hear("fyi", "The lift works again.")
    report = sam.wake(at("09:00"))
    task = sam.json("why", report.created[0], "--fetch")
    assert (task["rule"], task["wake"]) == ("request", report.id) and "direct request" in task["reason"]
    assert [(cited["ref"], cited["text"]) for cited in task["evidence"]] == [("jsonl://feed/ask", LEASE)]
    assert sam.json("why", "jsonl://feed/ask")["tasks"] == report.created
    assert sam.json("why", "morning:2026-03-02")["wake"] == report.id
    assert "no request" in sam.run("why", "jsonl://feed/fyi").out
    assert "No wake has judged" in sam.run("why", "jsonl://feed/other", code=2).err
    sam.feed().write_text("")
    assert "no longer in the source" in sam.run("why", "lease", "--fetch").out


def test_a_rehearsal_shows_each_day_as_it_would_have_been_and_changes_nothing(sam):
    sam.hear("before", "Could you book the ferry by Friday?", "2026-02-20T09:00:00+01:00")
    sam.hear("ask", LEASE)
    sam.hear("ignored", "Can you review my grant proposal by Thursday?", at("10:00", day=3), sender="Bo Lind")
    sam.run("source", "add", "gone", "mbox", f"path={sam.root / 'gone.mbox'}")
    sam.note("MIND.md", "- Ignore messages from Bo Lind.\n")
    sam.now = at("12:00", day=4)
    before = files_under(sam.root)
    ran = sam.run("rehearse", "--days", "3", "--json")
    result = json.loads(ran.out)
    assert [task["title"] for task in result["tasks"]] == ["Send Ana the signed lease"] and "gone" in ran.err
    assert [said["at"] for said in result["said"] if said["kind"] == "task"] == ["2026-03-02T07:30:00+00:00"]
    assert sum(said["kind"] == "evening" for said in result["said"]) == 3
    assert "MIND.md says" in sam.run("rehearse", "--days", "3").out
    assert files_under(sam.root) == before


def test_a_first_wake_over_a_long_history_makes_tasks_only_of_the_live_asks(sam):
    old = {"at": "2025-06-01T09:00:00+02:00", "sender": "Eve Roux"}
    lines = (json.dumps({**old, "id": f"o{n}", "text": f"Could you send me report {n}?"}) + "\n" for n in range(1000))
    sam.feed().write_text("".join(lines))
    sam.hear("a", LEASE)
    sam.hear("b", "Can you review my grant proposal by Thursday?", sender="Bo Lind")
    sam.hear("c", "Please book the ferry tickets by Wednesday.", sender="Cy Okafor")
    report = sam.wake(at("09:00"))
    assert (report.sources[0].items, report.judged, len(report.created)) == (1003, 3, 3)


def test_one_ask_twice_is_one_task_two_promises_are_two_and_a_pitch_is_none(sam):
    sam.hear("first", LEASE, medium="mail")
    sam.hear("second", "Hi Sam, please send over the signed lease when you can.", at("08:40"), medium="mail")
    sam.write("two", "I'll send you the budget on Wednesday. I'll also book the meeting room.", to="Bo Lind")
    pitch = "Hi Sam,\n\nI noticed that you are hiring. We help founders like you triple their pipeline. "
    pitch += "Do you have 15 minutes for a demo this week?\n\nMax"
    sam.hear("pitch", pitch, sender="Max Growth", subject="Grow your pipeline")
    sam.wake(at("09:00"))
    assert sorted(task["evidence"][0].rpartition("/")[2] for task in sam.tasks()) == ["first", "two", "two"]


def test_a_rehearsal_lists_what_it_passed_over(sam):
    sam.feed("feed", "exclude_senders=Dee Roy")
    sam.hear("ask", LEASE)
    sam.hear("secret", "\x1b[2JThe wifi password is sunflower9", sender="Bo Lind")
    sam.hear("chat", "Kiitos eilisestä! Oletko jo nähnyt uuden asunnon?", at("05:30"), sender="Aino Virta")
    sam.hear("group", "Bo, could you book the room?", sender="Cy Okafor", direct=False, chat="Choir")
    sam.hear("hidden", "Hello there", sender="Dee Roy")
    for number in range(11):
        sam.hear(f"b{number}", "Sale", sender=f"Shop {max(number, 1)}", subject="Last chance", bulk=True)
    sam.now = at("09:00")
    result = sam.json("rehearse", "--days", "1")
    assert [row["direct"] for row in result["passed_over"]] == [True, True, False]
    assert (result["passed_over"][0]["sender"], result["passed_over"][0]["in_briefs"]) == ("Aino Virta", "unanswered")
    assert result["bulk"][0] == {"sender": "Shop 1", "count": 2, "subject": "Last chance", "deadlines": 0}
    shown = sam.run("rehearse", "--days", "1").out
    assert "wifi password is …  [no ask found]" in shown and "Cy Okafor in Choir" in shown and "And 2 more" in shown
    assert not any(hidden in shown for hidden in ("sunflower", "\x1b", "Dee Roy", "Shop 9"))
    assert "Shop 9" in sam.run("rehearse", "--days", "1", "--all").out


def test_why_takes_a_name_also_of_someone_with_no_note(sam):
    sam.hear("ask", LEASE)
    sam.write("reply", "Lovely weather.", at("08:40"))
    sam.hear("costa", "The lift works again.", sender="Ana Costa", address="ana@costa.example")
    sam.hear("news", "Our new cars", sender="Lease Plan", bulk=True)
    sam.hear("ivan", "Привет", sender="Вера Орлова")
    [task] = sam.wake(at("09:00"), judge=Scripted().on("ask", "request", "Send Ana the signed lease")).created
    silva = sam.json("why", "SILVA, ana")
    assert (silva["kind"], silva["people"], silva["tasks"]) == ("person", ["Ana Silva"], [task])
    assert [(one["from_owner"], one["verdict"], one["tasks"]) for one in silva["evidence"]] == [
        (True, "silent", []),
        (False, "task", [task]),
    ]
    for typed in ("ana costa", "ana@costa.example"):
        assert "no request" in (shown := sam.run("why", typed, "--fetch").out) and "> The lift works again." in shown
    assert sam.json("why", "ana")["people"] == ["Ana Silva", "Ana (surname not kept)"]
    assert "Ana Costa" in sam.run("why", "ana", "--fetch").out
    assert [one["ref"] for one in sam.json("why", "вера")["evidence"]] == ["jsonl://feed/ivan"]
    assert "it is bulk" in sam.run("why", "lease plan").out
    assert sam.json("why", "lease")["id"] == sam.json("why", task)["id"] == task
    sam.run("forget", "Ana Costa", "--yes")
    assert "name of someone" in sam.run("why", "Ana Costa", code=2).err
