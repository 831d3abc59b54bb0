import sys
import time

import pytest

from tests.resident import at
from tests.tend.vaults import drag, edit, files, fill, lane, tend, tend_once

INDEX = "My words.\r\n\r\n<!-- pulse:index -->\r\n<!-- /pulse:index -->\r\nAnd more.\r\n"


def test_health_gives_one_card_of_each_kind_and_mends_nothing(sam):
    before = files(fill(fill(sam), {"notes/Contents.md": INDEX, "notes/Odd.md": "---\na: [\n---\n"}))
    report = tend(sam, "health")
    assert [card.partition(",")[0] for card in lane(sam, "Blocked")] == [
        *("Mend 1 broken link", "Connect 3 orphan notes", "Update 1 stale index", "Mend 3 lint findings")
    ]
    assert not before.keys() & report["changed"] and "[[2026-02-26]] links to `[[Nowhere]]`" in sam.read(
        "meta/Vault health.md"
    )
    tend(sam)
    assert sam.read("notes/Contents.md").startswith("My words.\r\n\r\n<!-- pulse:index -->\r\n- [[A library")
    assert not any("stale" in card for card in lane(sam, "Blocked"))


def test_a_question_is_asked_again_only_when_there_is_news(sam):
    sam.note("a.md", "![[x]]")
    tend(sam)
    drag(sam, "broken link", "Done")
    tend(sam)
    assert not any("broken" in card for card in lane(sam, "Blocked") + lane(sam, "Done")) and sam.tasks("--all") == []
    sam.note("a.md", "![[x]] ![[y]]")
    tend(sam)
    drag(sam, "2 broken links", "Todo")
    tend(sam)
    assert [task["title"] for task in sam.tasks()] == ["Mend 2 broken links, listed in Vault health"]
    sam.note("a.md", "![[x]] ![[y]] ![[z]]")
    tend(sam)
    assert not any("broken" in card for card in lane(sam, "Blocked"))


@pytest.mark.parametrize(
    ("today", "notes", "prepared"),
    [
        ("2026-03-08", ["daily/2026-03-04"], ["weekly/2026-W10"]),
        ("2026-03-08", ["daily/2025-03-04"], []),
        ("2026-03-06", ["daily/2026-03-04", "reviews/2026-W09"], []),
        ("2026-03-10", ["daily/2026-03-04", "reviews/2026-W09"], ["weekly/2026-W10"]),
        ("2026-03-10", ["daily/2026-03-04", "reviews/Weekly review 2026-03-07"], []),
        ("2026-04-01", ["reviews/2026-W12"], ["monthly/2026-03"]),
        ("2026-03-02", ["daily/2026-02-27"], ["weekly/2026-W09"]),
        ("2026-04-03", ["reviews/2026-W12", "reviews/monthly/2026-02"], ["monthly/2026-03"]),
        ("2027-01-20", ["reviews/monthly/2026-11"], ["yearly/2026"]),
        ("2027-01-20", ["reviews/monthly/2026-11", "reviews/2026"], []),
    ],
)
def test_a_review_is_prepared_when_it_is_due_and_has_material(sam, today, notes, prepared):
    sam.now = f"{today}T09:00:00+01:00"
    report = tend_once(fill(sam, {f"{name}.md": "Words." for name in notes}))
    assert [path[8:-3] for path in report["changed"] if path.startswith("reviews/")] == prepared
    assert len(lane(sam, "Blocked")) == len(prepared)


def test_a_review_is_material_and_off_the_board_once_the_owner_wrote_it(sam):
    sam.note("daily/2026-03-27.md", "Words.")
    sam.now = at("09:00", day=29)
    tend(sam)
    sam.now = "2026-04-01T09:00:00+02:00"
    assert tend(sam)["changed"] == [] and lane(sam, "Blocked") == ["Write the weekly review 2026-W13"]
    edit(sam, "reviews/weekly/2026-W13.md", "went well?\n", "went well?\nThe walks.\n")
    tend(sam)
    assert lane(sam, "Blocked") == ["Write the monthly review 2026-03"]


def test_work_that_the_logs_and_tasks_show_twice_is_suggested_as_a_skill(sam):
    sam.note("inbox/log/2026-02-02.md", "- 09:10 Sent the February invoice to Atlas\n- Fixed the bike\n")
    sam.run("task", "done", sam.json("task", "add", "Send March invoice about Oslo")["id"])
    tend(sam)
    skills = [line for line in sam.read("meta/Skill suggestions.md").splitlines() if line.startswith("- ")]
    assert skills == ["- `send-invoice`: done 2 times, last as “Send March invoice about Oslo”"]


def test_approved_tasks_in_progress_get_their_hands_and_proposals_become_cards(sam):
    program = sam.root / "agent.py"
    program.write_text("""print('{"proposal": "blocked", "reason": "it needs a password", "changed": "a draft"}')""")
    sam.run("config", "set", "hands.runner", "command")
    sam.run("config", "set", "hands.command", f"{sys.executable} {program}")
    ids = [sam.json("task", "add", title)["id"] for title in ("Draft", "Sketch", "Phone", "Later")]
    for task_id in (ids[0], ids[1], ids[3]):
        sam.run("hand", "approve", task_id)
    assert sam.json("tend", "--dry-run")["done"]["Started a hand on"] == ["Draft", "Sketch"]
    assert not (sam.home.path / "hands").exists()
    assert sam.json("tend")["done"]["Started a hand on"] == ["Draft", "Sketch"]
    for _ in range(200):
        time.sleep(0.1)
        tend_once(sam, "tasks")
        if len(lane(sam, "Blocked")) == 2:
            break
    assert "Decide on Draft: its hand proposes Blocked. it needs a password" in lane(sam, "Blocked")
    sam.run("task", "done", ids[0])
    sam.now = at("09:00", day=12)
    assert f"archive/progress/{ids[0]}-progress.md" in sam.json("tend", "--scope", "tasks")["changed"]


def test_a_card_that_needs_the_owners_decision_stays_in_todo_and_gets_no_hand(sam):
    sam.run("config", "set", "hands.runner", "command")
    sam.run("config", "set", "hands.command", sys.executable)
    choices = ["Decide whether to sell the boat", "Keep or cancel the gym membership?"]
    ids = [sam.json("task", "add", title)["id"] for title in (*choices, "Compare three insurers")]
    sam.run("hand", "approve", ids[0])
    tend(sam, "tasks")
    assert (lane(sam, "Todo"), lane(sam, "In Progress")) == (choices, ["Compare three insurers"])
    drag(sam, "boat", "In Progress")
    report = tend(sam, "tasks")
    assert "Started a hand on" not in report["done"] and "yours to decide" in report["left"][0]
