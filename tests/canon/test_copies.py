"""What sync tools, file managers and git leave in a vault, and what only looks like it."""

import sqlite3
import tracemalloc
import unicodedata

import pytest

from canon import sync
from canon.copies import Traits, is_copy, may_be_typed, stamped_original
from canon.errors import BadInputError
from canon.tasks import Scope
from tests.canon.desk import task

BIKE = "tasks/bike.md"
HANDWRITTEN = "---\nstatus: todo\n---\n# Fix the bike\n"
UNTITLED = "---\nstatus: todo\n---\n"
STAMPED = [
    "bike.sync-conflict-20260302-090000-ABCDEFG.md",
    "bike.sync-conflict-20260302-090000-ABCDEFG.sync-conflict-20260303-090000-ABCDEFG.md",
    "bike (Sam's conflicted copy 2026-03-02).md",
    "bike (Sam's conflicted copy 2026-03-02 (1)).md",
    "bike (Sam's conflicted copy 2026-03-02) (1).md",
    "bike (In Konflikt stehende Kopie von Sam 2026-03-02).md",
    "bike (Copie en conflit de Sam 2026-03-02).md",
    "bike (Copia conflictiva de Sam 2026-03-02).md",
    "bike (Cópia em conflito de Sam 2026-03-02).md",
    "bike (Sam 上の問題のあるコピー 2026-03-02).md",
    "bike (conflicted copy 2026-03-02 090000).md",
    "bike (Conflicted copy iPhone 202603020900).md",
    "bike (conflict 2026-03-02-09-00-00).md",
    "bike (case clash from 2026-03-02 090000).md",
    "bike_conflict-20260302-090000.md",
    "bike_Sams-MacBook_Mar-02-101010-2026_Conflict.md",
    "bike.conflict1.md",
    "bike.md.conflict2",
    "bike.md..path1",
    "bike_LOCAL_4242.md",
    "bike.md.orig",
]
BY_TOOLS = [
    *(" 2", " (1)", "(1)", " copy", " copy 2", " - Copy", " - Kopie (2)", " [Conflict]", " (Case Conflict)"),
    *("-SAMS-LAPTOP", "-DESKTOP-4F2K9QX-2", "-MacBook Pro de Sam", " (Sams motstridiga version 2026-03-02)"),
    *("-macbook", " (Sams-MacBook-Pro)", " (Sam's iPhone)", "~HEAD", "_1"),
]


def test_a_stamped_name_gives_its_original():
    assert {name: stamped_original(f"tasks/{name}") for name in STAMPED} == dict.fromkeys(STAMPED, BIKE)


def test_a_name_that_speaks_of_a_conflict_has_no_stamp():
    names = ["Mediation (conflict with landlord 2026)", "Call Bob (conflict with gym 2026-03-02)", "Resolve conflict1"]
    names += ["Delete (conflicted copy) files", "Plan_local_2026", "Merge (conflict 2)", "Copy the keys (2026-03-02)"]
    assert [name for name in names if stamped_original(f"{name}.md")] == []


def test_a_stamp_that_a_person_might_type_needs_an_original(desk):
    typed = ["Meeting (conflict 2026-03-05).md", "Send (copy of conflict report 2026-03-01).md", "Plan_BACKUP_2026.md"]
    assert not may_be_typed("bike (conflict 2026-03-02-09-00-00).md")
    desk.save(BIKE, HANDWRITTEN)
    desk.canon.sync()
    desk.move(BIKE, "tasks/cycle.md")
    desk.canon.sync()
    copies = {"tasks/bike (conflict 2026-03-05).md", "tasks/roof (Sam's conflicted copy 2026-03-02).md"}
    for path in copies | {f"tasks/{name}" for name in typed}:
        desk.save(path, UNTITLED)
    assert (desk.canon.sync().copies.keys(), len(desk.tasks())) == (copies, 1 + len(typed))


def due(day, text=HANDWRITTEN):
    return text.replace("todo\n", f"todo\ndue: {day}\n")


def copied(name, text, *revisions, **options):
    return is_copy(Traits.of(f"tasks/{name}.md", text), [Traits.of(BIKE, old) for old in revisions], **options)


COPY_NAMES = [*(f"bike{addition}" for addition in BY_TOOLS), "Copy of bike", "Kopie von bike", "Bike"]


@pytest.mark.parametrize("original", [HANDWRITTEN, due("2026-03-06"), task("bike")])
def test_what_a_tool_copied_is_a_copy_whether_or_not_it_was_edited(original):
    edits = [original, original.replace("todo", "done"), original + "Mine.\n", original.replace("\n", "\r\n")]
    assert [(name, text) for name in COPY_NAMES for text in edits if not copied(name, text, original)] == []


@pytest.mark.parametrize("original", [UNTITLED, UNTITLED + "The chain.\n"])
def test_without_a_heading_only_the_same_text_is_a_copy(original):
    assert [name for name in COPY_NAMES if not copied(name, original.replace("\n", "\r\n"), original)] == []
    assert [name for name in COPY_NAMES if copied(name, original + "Mine.\n", original)] == []


def test_a_due_date_that_the_original_never_had_makes_a_new_task():
    revisions = due("2026-03-01"), due("2026-03-06")
    names = [*COPY_NAMES, "bike-april", "bike (2026-04-01)"]
    assert [name for name in names if copied(name, due("2026-04-01"), *revisions)] == []
    assert [name for name in names if not copied(name, due("1 March 2026") + "Mine.\n", *revisions)] == []


@pytest.mark.parametrize(
    ("name", "text", "original", "expected"),
    [
        ("bike-nuc", HANDWRITTEN + "Mine.\n", HANDWRITTEN, True),
        ("bike 1000 kopi", HANDWRITTEN, HANDWRITTEN, True),
        ("bike-SAMS-PC", HANDWRITTEN.replace("bike", "red bike"), HANDWRITTEN, True),
        ("bike 2", task("bike").replace("the bike", "the bike today"), task("bike"), True),
        ("bike-SAMS-PC", task("bike").replace("Fix the", "Sell my"), task("bike"), True),
        ("bike 2", HANDWRITTEN.replace("bike", "bike 2"), HANDWRITTEN, False),
        ("bike copy", HANDWRITTEN.replace("bike", "roof"), HANDWRITTEN, False),
        ("bike 1", task("bike").replace("the bike", "the roof"), task("bike"), False),
        ("bike again", HANDWRITTEN + "Now the brakes.\n", HANDWRITTEN, False),
        ("bike (conflict with shop 2026)", UNTITLED, UNTITLED, False),
        ("bike-lights", UNTITLED, UNTITLED, False),
        ("bike-IBM", UNTITLED, UNTITLED, False),
        ("bike 12", UNTITLED, UNTITLED, False),
        ("bike (2026-03-09)", UNTITLED, UNTITLED, False),
        ("bike-NYC", HANDWRITTEN.replace("bike", "bike in NYC"), HANDWRITTEN, False),
        ("bike-laptop", HANDWRITTEN.replace("bike", "bike and laptop"), HANDWRITTEN, False),
        ("bike (Ana)", HANDWRITTEN + "The brakes.\n", HANDWRITTEN + "The chain.\n", False),
        ("bike (hal9000)", HANDWRITTEN + "Mine.\n", HANDWRITTEN, True),
        ("bike_hal9000", HANDWRITTEN + "Mine.\n", HANDWRITTEN, True),
        ("bike 2", due("2026-04-01", task("bike")), task("bike"), True),
        ("bike 2", UNTITLED + "The brakes.\n", UNTITLED + "The chain.\n", False),
        ("bike 2", task("bike").replace("id: bike", "id: other"), task("bike"), False),
        ("bikes", HANDWRITTEN, HANDWRITTEN, False),
    ],
)
def test_names_and_contents_decide_together(name, text, original, expected):
    assert copied(name, text, original) is expected


def test_copies_are_named_and_stay_copies_whatever_becomes_of_the_original(desk):
    desk.save(BIKE, HANDWRITTEN)
    copies = {f"tasks/bike{addition}.md" for addition in BY_TOOLS} | {f"tasks/{name}" for name in STAMPED}
    for path in copies:
        desk.save(path, HANDWRITTEN + path)
    assert desk.canon.sync().copies.keys() == copies
    desk.move(BIKE, "tasks/cycle.md")
    desk.canon.sync()
    desk.save("tasks/cycle.md", HANDWRITTEN.replace("todo", "done").replace("bike", "cycle"))
    desk.canon.sync()
    (desk.vault / "tasks/cycle.md").unlink()
    assert desk.canon.sync().copies.keys() == copies
    assert desk.tasks() == {"cycle": ("tasks/cycle.md", "done")}
    assert all(desk.read(path) == HANDWRITTEN + path for path in copies)


@pytest.mark.parametrize("first", [HANDWRITTEN, "", "---\nstatus: to"], ids=["whole", "empty", "half"])
def test_a_copy_that_arrives_first_or_in_pieces_makes_no_second_task(desk, first):
    desk.save("tasks/bike 2.md", first)
    desk.canon.sync()
    for path in (BIKE, "tasks/bike 2.md"):
        desk.save(path, HANDWRITTEN)
    assert (len(desk.canon.sync().copies), len(desk.later(days=2).copies), len(desk.tasks())) == (1, 1, 1)


def test_copies_of_people_threads_and_goals_are_no_records_and_namesakes_are(desk):
    ana = "---\ntype: person\n---\n# Ana Silva\n\n- Likes tea.\n"
    thread = "---\ntype: workthread\n---\n# The move\n"
    originals = {"people/Ana": ana, "threads/move": thread, "Direction": "# Direction\n"}
    for name, text in originals.items():
        desk.save(f"{name}.md", text)
        desk.save(f"{name}-PHONE.md", text + "- More.\n")
    desk.save("people/Ana 2.md", ana.replace("Likes tea", "The plumber"))
    desk.save("people 2/Ana.md", ana)
    desk.save("Welcome 2.md", "# Welcome\n")
    desk.save(BIKE, UNTITLED)
    desk.save("notes/bike.md", UNTITLED)
    assert desk.canon.sync().copies.keys() == {"people 2/Ana.md", *(f"{name}-PHONE.md" for name in originals)}


@pytest.mark.parametrize("declared", [True, False])
def test_a_copy_that_is_rewritten_becomes_a_task_with_an_id_of_its_own(desk, declared):
    for path in (BIKE, "tasks/bike 1.md"):
        desk.save(path, task("bike", declared=declared))
    desk.canon.sync()
    desk.save("tasks/bike 1.md", task("bike", declared=declared).replace("the bike", "the roof"))
    desk.save("tasks/work/bike.md", HANDWRITTEN.replace("Fix", "Order"))
    assert desk.canon.sync().copies == {}
    titles = {one.record.path: one.title for one in desk.canon.tasks.every()}
    assert titles == {BIKE: "Fix the bike", "tasks/bike 1.md": "Fix the roof", "tasks/work/bike.md": "Order the bike"}
    assert "id: bike\n" not in desk.read("tasks/bike 1.md") and desk.canon.index.unreadable() == []


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("tasks/café.md", UNTITLED, UNTITLED + "New.\n"),
        (unicodedata.normalize("NFD", "tasks/Café.md"), HANDWRITTEN, HANDWRITTEN.replace("Fix", "Sell")),
        ("tasks/home/Other.md", HANDWRITTEN, HANDWRITTEN + "New.\n"),
        ("tasks/Other.md", UNTITLED + "The chain.\n", HANDWRITTEN + "The chain.\nNew.\n"),
        ("tasks/Other.md", HANDWRITTEN + "- [ ]\n", HANDWRITTEN.replace("Fix the", "Mend my") + "- [ ]\n"),
    ],
    ids=["case", "nfd", "title", "body", "word"],
)
def test_a_file_without_an_id_that_is_renamed_and_edited_keeps_its_task(desk, path, before, after):
    file = desk.save("tasks/Café.md", before)
    desk.canon.sync()
    file.unlink()
    desk.save(path, after)
    desk.save("tasks/a.md", HANDWRITTEN.replace("bike", "roof"))
    desk.canon.sync()
    assert (len(desk.tasks()), [revision.text for revision in desk.history(path)]) == (2, [before, after])


@pytest.mark.parametrize(
    ("body", "also_in"),
    [
        ("## Notes\n\n- [ ] \n**Next steps:**\n", []),
        ("Say why.\nPlan first.\n", ["tasks/a.md"]),
        ("Plan first.\n", ["Templates/a.md"]),
    ],
)
def test_a_new_task_from_the_same_template_is_no_rename(desk, body, also_in):
    for path in also_in:
        desk.save(path, UNTITLED + body)
    file = desk.save(BIKE, f"{UNTITLED}# Check the bike\n{body}")
    desk.canon.sync()
    file.unlink()
    desk.save("tasks/tax.md", f"{UNTITLED}# Check the tax return\n{body}")
    desk.canon.sync()
    assert desk.tasks().keys() >= {"bike", "tax"}


def test_a_respelled_file_keeps_its_id_and_its_place_in_the_portfolio(desk):
    desk.save("tasks/Café.md", HANDWRITTEN)
    desk.save("Portfolio.md", "- [[Café]]\n")
    desk.canon.sync()
    desk.move("tasks/Café.md", path := unicodedata.normalize("NFD", "tasks/café.md"))
    for line in ("One.\n", "Two.\n"):
        desk.save(path, HANDWRITTEN + line)
        desk.canon.sync()
    assert [one.id for one in desk.canon.tasks.in_portfolio(Scope.OPEN)] == ["Café"]


def test_a_task_whose_file_rclone_renamed_on_both_sides_stays_open(desk):
    desk.add("bike")
    desk.move(BIKE, "tasks/bike.md.conflict1")
    for _ in range(3):
        copies = desk.later(days=2).copies
    assert "give it that name" in copies["tasks/bike.md.conflict1"]
    assert desk.tasks() == {"bike": (BIKE, "todo")}


@pytest.mark.parametrize("whole", [True, False])
def test_conflict_markers_in_the_frontmatter_leave_file_and_task_as_they_are(desk, whole):
    [record] = desk.add("bike")
    ours, theirs = (task("bike", status) if whole else f"status: {status}\n" for status in ("done", "doing"))
    conflict = f"<<<<<<< HEAD\n{ours}||||||| base\n=======\n{theirs}>>>>>>> other\n"
    desk.save(BIKE, text := conflict if whole else task("bike").replace("status: todo\n", conflict))
    with pytest.raises(BadInputError, match="conflict markers"):
        desk.close_task(record)
    assert (desk.tasks(), desk.read(BIKE)) == ({"bike": (BIKE, "todo")}, text)


def test_conflict_markers_stop_work_on_a_note_but_not_on_a_task_or_in_code(desk):
    conflict = "<<<<<<< HEAD\n- [ ] One\n=======\n- [ ] Two\n>>>>>>> other\n"
    for path, text in {"list.md": conflict, "git.md": f"```\n{conflict}```\n", BIKE: task("bike") + conflict}.items():
        desk.save(path, text)
    desk.canon.sync()
    assert [record.path for record in desk.canon.index.unreadable()] == ["list.md"]
    desk.close_task(desk.canon.get(BIKE))
    assert desk.read(BIKE) == task("bike", "done") + conflict


@pytest.mark.parametrize("wrong_at", [0, 1, 2])
@pytest.mark.parametrize("days", [2000, -2000])
def test_one_wrong_reading_of_the_clock_neither_drops_a_task_nor_saves_it(desk, wrong_at, days):
    desk.add("bike")
    (desk.vault / BIKE).unlink()
    for reading in range(5):
        desk.later(hours=1, days=days * ((reading == wrong_at) - (reading == wrong_at + 1)))
    assert desk.tasks() == {"bike": (BIKE, "todo")}
    for _ in range(2):
        desk.later(hours=13)
    assert desk.tasks() == {"bike": (BIKE, "dropped")}


def test_a_scan_holds_one_file_at_a_time_and_keeps_its_progress(desk, monkeypatch):
    desk.add("bike")
    for number in range(30):
        desk.save(f"notes/{number:02}.md", f"{number} " + "x" * 100_000)
    read = desk.canon.vault.read_listed

    def killed_at_the_last(path):
        if path == "notes/29.md":
            raise sqlite3.OperationalError
        return read(path)

    monkeypatch.setattr(sync, "_FILES_PER_COMMIT", 10)
    monkeypatch.setattr(desk.canon.vault, "read_listed", killed_at_the_last)
    tracemalloc.start()
    with pytest.raises(sqlite3.OperationalError):
        desk.canon.sync()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 2_000_000
    assert len(desk.open().index.present("notes/")) == 20
