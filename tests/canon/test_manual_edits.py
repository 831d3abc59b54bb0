import os
from datetime import timedelta

import pytest
from freezegun import freeze_time
from hypothesis import given
from hypothesis import strategies as st

from canon import vault
from canon.errors import BadInputError, ConflictError
from canon.markdown.merge import merge
from tests.canon.desk import task

BIKE = "tasks/bike.md"


def test_a_manual_edit_is_the_owners_revision_and_makes_an_earlier_read_stale(desk):
    desk.add("bike")
    desk.save(BIKE, task("bike", "doing"))
    with pytest.raises(ConflictError):
        desk.put(BIKE, task("bike", "done"), 1)
    assert (desk.authors(BIKE), desk.read(BIKE)) == (["pulse", "owner"], task("bike", "doing"))


@freeze_time(timedelta(hours=1))  # A file that was saved a moment ago is read whatever its stat says.
def test_an_edit_of_the_same_size_with_its_mtime_set_back_is_found(desk):
    desk.add("bike")
    desk.canon.sync()
    file, before = desk.vault / BIKE, (desk.vault / BIKE).stat()
    while file.stat().st_ctime_ns == before.st_ctime_ns:
        desk.save(BIKE, task("bike", "done"))
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    desk.canon.sync()
    assert desk.tasks() == {"bike": (BIKE, "done")}


def test_a_touched_file_is_no_edit(desk):
    desk.add("bike")
    desk.save(BIKE, task("bike"))
    desk.canon.sync()
    assert desk.authors(BIKE) == ["pulse"]


def test_an_edit_by_pulse_builds_on_one_that_it_has_not_seen(desk):
    [record] = desk.add("bike")
    desk.save(BIKE, task("bike") + "Mine.\n")
    desk.close_task(record)
    assert desk.read(BIKE) == task("bike", "done") + "Mine.\n"


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: text + "Mine.\n",
        lambda text: text.replace("Ana", "Bob"),
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text.rstrip(),
    ],
    ids=["prose", "next line", "crlf", "bom"],
)
def test_an_edit_between_commit_and_publish_is_merged(desk, edit):
    [record] = desk.add("bike")
    with desk.canon.transaction():
        desk.close_task(record)
        desk.save(BIKE, edit(task("bike")))
    assert desk.read(BIKE) == edit(task("bike", "done"))
    assert (desk.authors(BIKE), desk.canon.get(BIKE).overlap) == (["pulse", "pulse", "owner", "pulse"], None)


def test_an_edit_made_while_the_temporary_file_is_written_survives(desk, monkeypatch):
    [record] = desk.add("bike")
    monkeypatch.setattr(os, "fchmod", lambda *_: (monkeypatch.undo(), desk.save(BIKE, task("bike") + "Mine.\n")))
    desk.close_task(record)
    assert desk.read(BIKE) == task("bike", "done") + "Mine.\n"


def test_the_owner_wins_an_overlap_history_keeps_both_and_doctor_names_it(sam):
    sam.note(BIKE, task("bike"))
    with sam.canon() as canon, canon.transaction():
        canon.edit(canon.get(BIKE), lambda text: text.with_fields({"status": "done"}), author="pulse", why="done")
        sam.note(BIKE, task("bike", "waiting"))
    assert sam.read(BIKE) == task("bike", "waiting")
    texts = [revision["text"] for revision in sam.json("history", BIKE)]
    assert texts == [task("bike", status) for status in ("todo", "done", "waiting")]
    assert f"same lines of {BIKE}" in sam.run("doctor", code=1).out


def test_an_edit_on_top_of_an_unrecorded_publish_doubles_no_line(desk):
    desk.add("bike")
    desk.put_unpublished(BIKE, task("bike") + "- Pulse's\n")
    desk.save(BIKE, task("bike") + "- Pulse's\n- Mine\n")
    desk.canon.sync()
    assert desk.read(BIKE) == task("bike") + "- Pulse's\n- Mine\n"


def test_a_merge_that_would_not_parse_gives_way_to_the_owners_text(desk):
    desk.add("bike")
    desk.put_unpublished(BIKE, task("bike").replace("Ana\n", "Ana\ndue: 2026-03-06\n"))
    desk.save(BIKE, owners := task("bike").replace("status", "due: 2026-04-01\nstatus"))
    desk.canon.sync()
    assert (desk.read(BIKE), desk.canon.get(BIKE).overlap) == (owners, 3)


def test_lines_appended_by_both_to_a_file_without_a_final_newline_stay_apart():
    assert merge("a", "a\nours", "a\ntheirs") == ("a\ntheirs\nours", False)


@given(*[st.dictionaries(st.integers(0, 7), st.sampled_from(["change", "delete", "insert"]))] * 2)
def test_a_merge_keeps_every_line_of_the_owners_and_says_when_it_drops_one_of_ours(our_edits, their_edits):
    def edited(edits, who):
        forms = {"change": "{1}{0}\n", "delete": "", "insert": "{1}{0}\nline{0}\n", None: "line{0}\n"}
        return "".join(forms[edits.get(number)].format(number, who) for number in range(8))

    base, ours, theirs = (
        set(text.split()) for text in (edited({}, ""), edited(our_edits, "p"), edited(their_edits, "o"))
    )
    text, overlapped = merge(edited({}, ""), edited(our_edits, "p"), edited(their_edits, "o"))
    merged = text.split()
    assert len(merged) == len(set(merged))
    assert theirs - base <= set(merged) and not (base - theirs) & set(merged)
    assert overlapped or set(merged) == (ours - base) | (theirs - base) | (ours & theirs)


BROKEN = {
    "not valid YAML": b"---\nstatus: [todo\n---\n",
    "no closing": b"---\nstatus: todo\n# Title\n",
    "twice": b"---\nstatus: todo\nStatus: done\n---\n",
    "is not one of": b"---\nstatus: perhaps\n---\n",
    "more than one date": b"---\nstatus: todo\ndue: 03/04/2026\n---\n",
    "not UTF-8": task("café").encode("cp1252"),
    "nests deeper": b"---\nstatus: todo\nx: " + b"[" * 50 + b"]" * 50 + b"\n---\n",
    "its frontmatter": b"---\nstatus: todo\nx: " + b"[" * 5000 + b"\n---\n",
    "aliases repeat": b"---\nstatus: todo\na: &a " + b"x" * 2000 + b"\nevidence: [" + b"*a," * 20 + b"]\n---\n",
    "second YAML document": b"---\nstatus: todo\n--- " + b"[" * 5000 + b"\n---\n",
    "CR alone": b"---\rstatus: todo\r---\r",
    "larger than": b"x" * 30_000,
}


@pytest.mark.parametrize("cause", BROKEN)
def test_a_broken_file_is_named_left_alone_and_breaks_nothing_else(desk, cause, monkeypatch):
    monkeypatch.setattr(vault, "MAX_FILE_BYTES", 20_000)
    bike, roof = desk.add("bike", "roof")
    files = [desk.save(path, BROKEN[cause]) for path in (BIKE, "tasks/new.md")]
    assert cause in (desk.canon.sync().unreadable.get("tasks/new.md") or desk.canon.get("tasks/new.md").problem)
    with pytest.raises(BadInputError, match=cause):
        desk.close_task(bike)
    desk.close_task(roof)
    desk.later(days=2)
    assert desk.tasks() == {"bike": (BIKE, "todo"), "roof": ("tasks/roof.md", "done")}
    assert [file.read_bytes() for file in files] == [BROKEN[cause]] * 2
    desk.save(BIKE, task("bike"))
    assert desk.close_task(bike).fields["status"] == "done"


def test_a_file_whose_name_cannot_be_stored_is_named(desk):
    desk.save("two\nlines.md", "text")
    assert "control character" in desk.canon.sync().unreadable["two\nlines.md"]


def test_a_folder_that_cannot_be_opened_is_named_and_its_tasks_are_not_missing(desk, monkeypatch):
    desk.add("bike")
    real = os.open

    def guarded(path, *flags):
        if str(path).endswith("/tasks"):
            raise PermissionError(13, "Permission denied")
        return real(path, *flags)

    with monkeypatch.context() as patch:
        patch.setattr(os, "open", guarded)
        desk.canon.sync()
        assert "Permission denied" in desk.later(days=2).unreadable["tasks/"]
    assert desk.tasks() == {"bike": (BIKE, "todo")}
