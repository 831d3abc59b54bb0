import os
from datetime import datetime

import pytest

from canon.kinds import GONE_MARKER
from tests.proof.outside import Judge
from tests.resident import LEASE, at

BIKE = "tasks/bike.md"
OPEN = "---\nstatus: todo\n---\n# Fix the bike\n\nThe chain.\n"


@pytest.fixture
def lease(sam, stage):
    """The file of a Task that a wake made."""
    stage.add("mail")
    sam.hear("a", LEASE, source="mail", thread="t")
    stage.wake(at("09:00"))
    return sam.vault / sam.tasks()[0]["path"]


def test_copies_and_conflict_markers_are_told_once_by_name(sam):
    sam.note(BIKE, OPEN + "<<<<<<< HEAD\nOne\n=======\nTwo\n>>>>>>> other\n")
    sam.note("tasks/bike-PHONE.md", OPEN)
    sam.wake()
    sam.wake()
    copy, conflict = sam.said("alert")
    assert copy.startswith(f"tasks/bike-PHONE.md is ignored: it is a copy of {BIKE}")
    assert conflict.startswith(f"{BIKE} holds git's conflict markers")


def test_a_text_that_the_owner_may_have_taken_back_stands_and_is_told(sam):
    sam.note(BIKE, OPEN)
    sam.run("task", "done", "bike")
    done = sam.read(BIKE)
    sam.note(BIKE, OPEN.replace("\n", "\r\n"))
    sam.wake()
    assert len(sam.tasks()) == 1
    sam.note(BIKE, sam.run("get", BIKE, "--revision", 2).out)
    sam.wake()
    [alert] = sam.said("alert")
    assert "is open again" in alert and f"`pulse get {BIKE} --revision 2`" in alert
    assert sam.read(BIKE) == done


def test_a_copy_that_was_saved_before_the_change_is_written_over_unless_it_is_put_back_again(sam):
    sam.note(BIKE, OPEN)
    sam.run("task", "done", "bike")
    saved = datetime.fromisoformat("2020-01-01T00:00Z").timestamp()
    for open_tasks in (0, 1):
        os.utime(sam.note(BIKE, OPEN), (saved, saved))
        sam.wake()
        assert (len(sam.tasks()), len(sam.said("alert"))) == (open_tasks, open_tasks + 1)


def test_an_older_text_with_a_new_line_is_told_and_a_changed_status_is_not(sam, stage, lease):
    older = lease.read_text()
    sam.run("task", "done", "lease")
    lease.write_text(lease.read_text().replace("status: done", "status: doing"))
    stage.wake(at("09:10"))
    lease.write_text(closed := lease.read_text().replace("status: doing", "status: done") + "\nSigned.\n")
    sam.tasks()
    lease.write_text(closed.replace("status: done", "status: doing") + "Not on the last page.\n")
    stage.wake(at("09:30"))
    assert (len(sam.tasks()), sam.said("alert")) == (1, [])
    sam.run("task", "done", "lease")
    for now, lines in ((at("10:00"), "Ask about parking.\n"), (at("10:30"), "Ask about parking.\nAnd keys.\n")):
        lease.write_text(f"{older}\n{lines}")
        stage.wake(now)
    [alert] = sam.said("alert")
    assert lease.name in alert and "is open again" in alert and "Ask about parking." in lease.read_text()


def test_a_copy_that_lacks_later_evidence_is_written_over(sam, stage, lease):
    older = lease.read_bytes()
    sam.hear("b", "Can you please send me the signed lease?", at("09:10"), source="mail", thread="t")
    stage.wake(at("09:30"))
    newer = lease.read_bytes()
    lease.write_bytes(older)
    stage.wake(at("10:00"))
    assert lease.read_bytes() == newer != older
    assert [lease.name in alert for alert in sam.said("alert")] == [True]


def test_a_dropped_task_is_named_teaches_nothing_and_comes_back_whole(sam, stage, lease):
    text, mind = lease.read_text(), sam.read("MIND.md")
    lease.unlink()
    for now in (at("10:00"), at("09:30", 3), at("10:00", 3), at("10:30", 3)):
        stage.wake(now)
    [alert] = sam.said("alert")
    assert (sam.tasks(), lease.name in alert, sam.read("MIND.md")) == ([], True, mind)
    sam.run(*alert.split("`")[1].split()[1:])
    assert lease.read_text() == text


def test_a_new_database_repeats_no_task_that_was_done_and_deleted(sam, stage, lease):
    sam.run("task", "done", "lease")
    lease.unlink()
    stage.wake(at("09:30"))
    sam.home.database_path.unlink()
    sam.run("register")
    stage.wake(at("10:00", 12))
    assert sam.tasks("--all") == []


def test_a_line_typed_in_nows_block_outlasts_the_keys_of_a_deleted_task(sam):
    sam.hear("m", "Could you send me the lease?")
    sam.wake(at("09:00"), judge=Judge())
    sam.run("task", "done", "lease")
    next(sam.vault.glob("tasks/send-*")).unlink()
    sam.note("NOW.md", sam.read("NOW.md").replace("<!-- pulse:end", "Ring Mum.\n<!-- pulse:end"))
    for clock in ("09:30", "10:00"):
        sam.wake(at(clock))
    assert "Ring Mum." in sam.read("NOW.md") and GONE_MARKER in sam.read("NOW.md")
