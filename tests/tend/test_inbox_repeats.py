"""An inbox that a sync tool or git has set back, or has put copies in."""

import os

from tests.resident import at
from tests.tend.vaults import tend

LIST = "inbox/Quick capture.md"
PASSPORT = "- [ ] Renew the passport\n"
STAMPS = "- [ ] Buy stamps\n"


def titles(sam):
    with sam.canon() as canon:
        return sorted(task.title for task in canon.tasks.every())


def tended(sam, files):
    for path, text in files.items():
        sam.note(path, text)
    tend(sam, "inbox")
    return titles(sam)


def test_an_older_list_doubles_nothing_and_loses_no_new_line(sam):
    first = PASSPORT + STAMPS + "- [ ] Idea: a library of tools\n"
    tended(sam, {LIST: first})
    sam.run("task", "done", "stamps")
    sam.now = at("06:00", day=20)
    older = first.replace(PASSPORT, PASSPORT + "  Photos first.\n") + "- [ ] Oil the chain\n"
    assert tended(sam, {LIST: older.replace("\n", "\r\n")}) == ["Buy stamps", "Oil the chain", "Renew the passport"]
    assert "[ ]" not in sam.read(LIST) and len(list(sam.vault.glob("notes/A library*"))) == 1
    assert "Photos first." in next(sam.vault.glob("tasks/renew*")).read_text()


def test_a_line_that_is_typed_again_is_a_new_task_once_the_first_is_done(sam):
    tended(sam, {LIST: STAMPS})
    assert tended(sam, {LIST: sam.read(LIST) + STAMPS}) == ["Buy stamps"]
    sam.run("task", "done", "stamps")
    assert tended(sam, {LIST: sam.read(LIST) + STAMPS}) == ["Buy stamps"] * 2


def test_a_line_is_a_repeat_while_its_task_is_open_unless_it_is_given_another_date(sam):
    line = "- [ ] Renew the passport by Friday\n"
    tended(sam, {LIST: line})
    sam.now = at("09:00", day=9)
    assert len(tended(sam, {LIST: line + STAMPS})) == 2
    assert len(tended(sam, {LIST: STAMPS.replace("\n", " 📅 2026-04-01\n")})) == 3
    assert len(tended(sam, {LIST: line})) == 3


def test_a_done_line_in_place_of_its_tick_is_a_new_task_unless_the_list_was_saved_before(sam):
    tended(sam, {LIST: STAMPS})
    sam.run("task", "done", "stamps")
    os.utime(sam.note(LIST, STAMPS), (0, 0))
    assert tended(sam, {}) == ["Buy stamps"]
    assert tended(sam, {LIST: STAMPS}) == ["Buy stamps"] * 2


def test_copies_of_inbox_files_give_only_their_new_lines(sam):
    call = "Call the dentist.\n"
    assert len(tended(sam, {LIST: PASSPORT, "inbox/call.md": call, "inbox/call-PHONE.md": call})) == 2
    for word in ("passport", "dentist"):
        sam.run("task", "done", word)
    copies = {"inbox/Quick capture 2.md": PASSPORT + STAMPS, "inbox/call.md": call, "inbox/call (1).md": call}
    assert tended(sam, copies) == ["Buy stamps", "Call the dentist", "Renew the passport"]
    assert [path.name for path in sam.vault.glob("inbox/*.md")] == ["Quick capture.md"]
