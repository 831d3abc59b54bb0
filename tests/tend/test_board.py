import re
from datetime import date

from hypothesis import example, given
from hypothesis import strategies as st

from canon.history import OWNER
from pulse.tasks.service import create_task
from pulse.tend.cards import Board, Card, ParsedCard
from pulse.voice.ranking import task_underway
from tests.resident import at
from tests.tend.vaults import drag, edit, lane, tend

# As the plugin saves one: a lane's limit, a card of two lines, a block id, its archive and its settings.
SAVED = (
    "---\n\nkanban-plugin: board\n\n---\n\n## To do\n\n"
    "- [ ] Book [[Kyoto]] hotel @{2026-03-09} ^a1b2c3\n\tnear the station\n\n\n"
    "## In Progress (1)\n\n\n\n## Ideas\n\n- [ ] Learn Welsh\n\n\n## Done\n\n**Complete**\n- [x] Buy boots\n\n\n"
    '***\n\n## Archive\n\n- [x] Long ago\n\n%% kanban:settings\n```\n{"kanban-plugin":"board"}\n```\n%%'
)


def add(sam, *titles):
    with sam.canon() as canon:
        by_hand = {"origin": "typed", "today": sam.home.today(), "author": OWNER, "why": "added"}
        return [create_task(canon, title, {}, **by_hand).id for title in titles]


def statuses(sam):
    with sam.canon() as canon:
        return {task.title: task.status for task in canon.tasks.every()}


def chosen(sam):
    with sam.canon() as canon:
        task = task_underway(canon)
        return task and task.title


@given(st.lists(st.sampled_from([*SAVED.split("\n"), "* [X]", "1. a\r", "  - b", "---", "\ufeff", "#"])).map("\n".join))
def test_any_board_is_written_back_as_it_was(text):
    assert Board(text).text == text


def test_in_progress_is_filled_to_three_and_none_becomes_the_owners_focus(sam):
    add(sam, "Paint", "Plant", "Pack", "Post")
    tend(sam)
    assert (lane(sam, "In Progress"), lane(sam, "Todo")) == (["Paint", "Plant", "Pack"], ["Post"])
    assert list(statuses(sam).values()) == ["doing", "doing", "doing", "todo"] and chosen(sam) is None
    drag(sam, "Paint", "Todo")
    tend(sam)
    assert (lane(sam, "In Progress"), lane(sam, "Todo")) == (["Plant", "Pack", "Post"], ["Paint"])
    drag(sam, "Paint", "In Progress")
    tend(sam)
    assert chosen(sam) == "Paint"


def test_a_task_put_back_in_its_file_is_not_pulled_again_and_can_be_started_there(sam):
    [paint] = add(sam, "Paint")
    tend(sam)
    edit(sam, f"tasks/{paint}.md", "status: doing", "status: todo")
    tend(sam)
    assert lane(sam, "Todo") == ["Paint"]
    edit(sam, f"tasks/{paint}.md", "status: todo", "status: doing")
    tend(sam)
    assert chosen(sam) == "Paint"


def test_a_typed_card_keeps_its_tags_and_the_day_it_was_done(sam):
    todo = "- [ ] Mend #2 gate #garden @{2026-03-20} #home\n- [x] Late @{2026-02-27}\n"
    sam.note("Board.md", f"## Todo\n\n{todo}\n## Done\n\n- [x] Long ago @{{2026-02-01}}\n")
    tend(sam)
    assert lane(sam, "In Progress") == ["Mend #2 gate @{2026-03-20} #garden #home"]
    assert lane(sam, "Done") == ["Late @{2026-02-27}"]
    paths = {task["title"]: task["path"] for task in sam.tasks("--all")}
    assert paths["Long ago"].startswith("archive/") and paths["Mend #2 gate"].startswith("tasks/")


def test_a_missed_deadline_is_not_the_day_a_card_was_done(sam):
    sam.note("tasks/bike.md", "---\nstatus: todo\ndue: 2026-01-05\n---\n# Fix the bike\n")
    tend(sam)
    drag(sam, "bike", "Done")
    tend(sam)
    assert lane(sam, "Done") == ["Fix the bike @{2026-03-02}"]


def test_moving_ticking_and_rewording_cards_changes_their_tasks(sam):
    sam.run("config", "set", "tend.in_progress", "0")
    add(sam, "Paint", "Plant", "Pack", "Post", "Print")
    tend(sam)
    for title, to in (("Paint", "In Progress"), ("Plant", "Blocked"), ("Pack", "Done")):
        drag(sam, title, to)
    edit(sam, "Board.md", "[ ] [[post", "[x] [[post")
    edit(sam, "Board.md", "|Print]]", "|Print photos]] @{2026-03-20} #home")
    tend(sam)
    assert statuses(sam) == {
        "Paint": "doing",
        "Plant": "waiting",
        "Pack": "done",
        "Post": "done",
        "Print photos": "todo",
    }
    assert lane(sam, "Done") == ["Pack @{2026-03-02}", "Post @{2026-03-02}"]
    assert lane(sam, "Todo") == ["Print photos @{2026-03-20} #home"] and sam.tasks()[-1]["due"] == "2026-03-20"
    drag(sam, "Pack", "Todo")
    edit(sam, "Board.md", "[x] [[post", "[ ] [[post")
    tend(sam)
    assert [(task["title"], task["due"]) for task in sam.tasks()[2:4]] == [("Pack", None), ("Post", None)]


def test_a_move_and_a_change_elsewhere_both_survive(sam):
    paint, plant, pack = add(sam, "Paint", "Plant", "Pack")
    tend(sam)
    drag(sam, "Paint", "Blocked")
    drag(sam, "Pack", "Blocked")
    sam.run("task", "update", paint, "--title", "Paint the shed", "--due", "2026-03-06")
    sam.run("task", "update", plant, "--status", "waiting")
    sam.run("task", "done", pack)
    tend(sam)
    assert statuses(sam) == {"Paint the shed": "waiting", "Plant": "waiting", "Pack": "done"}
    assert lane(sam, "Blocked") == ["Paint the shed @{2026-03-06}", "Plant"]


def test_an_older_copy_of_the_board_or_a_deleted_card_changes_no_task(sam):
    paint, _ = add(sam, "Paint", "Plant")
    tend(sam)
    old = sam.read("Board.md")
    sam.run("task", "done", paint)
    tend(sam)
    sam.note("Board.md", re.sub(r".*Plant.*\n", "", old))
    tend(sam)
    assert statuses(sam) == {"Paint": "done", "Plant": "doing"} and lane(sam, "In Progress") == ["Plant"]


def test_a_board_of_the_plugins_is_adopted_with_its_line_ends(sam):
    add(sam, "Pay [the] | rent <!-- now")
    sam.note("Board.md", "\ufeff" + SAVED.replace("\n", "\r\n"))
    tend(sam, "tasks")
    text, [_, hotel] = sam.read("Board.md"), sam.tasks()
    assert statuses(sam) == {"Pay [the] | rent <!-- now": "todo", "Book Kyoto hotel": "doing", "Buy boots": "done"}
    assert (
        hotel["due"] == "2026-03-09" and "[[Kyoto]]" in sam.read(hotel["path"]) and "station" in sam.read(hotel["path"])
    )
    assert lane(sam, "In Progress") == ["Book Kyoto hotel @{2026-03-09} ^a1b2c3"] and lane(sam, "Ideas") == [
        "Learn Welsh"
    ]
    assert text.endswith(SAVED[SAVED.index("***") :].replace("\n", "\r\n")) and "\n" not in text.replace("\r\n", "")
    assert text.index("## Blocked") < text.index("***\r")


def test_the_owners_own_lanes_and_the_plugins_archive(sam):
    add(sam, "Paint", "Plant", "Pack")
    tend(sam)
    edit(sam, "Board.md", "%% kanban", "## Someday\n\n\n## Garden\n\n\n***\n\n## Archive\n\n\n%% kanban")
    for title, to in (("Paint", "Someday"), ("Plant", "Garden"), ("Pack", "Archive")):
        drag(sam, title, to)
    tend(sam)
    assert statuses(sam) == {"Paint": "someday", "Plant": "todo", "Pack": "dropped"}
    assert [lane(sam, name) for name in ("Someday", "Garden", "In Progress")] == [["Paint"], ["Plant"], []]


def test_a_note_that_is_merely_called_board_is_left_alone(sam):
    sam.note("Board.md", "# The board\n\n- Ana chairs it\n")
    assert "no Kanban board" in tend(sam)["left"][0]
    assert sam.read("Board.md") == "# The board\n\n- Ana chairs it\n" and sam.tasks() == []


def test_a_board_or_capture_with_bare_carriage_returns_is_named(sam):
    sam.note("Board.md", SAVED.replace("\n", "\r"))
    sam.note("inbox/capture.md", "# Captures\r- [ ] Buy milk\r")
    assert ["CR alone" in sentence for sentence in tend(sam)["left"]] == [True, True]


def test_a_done_task_is_archived_with_its_files_and_returns_if_reopened(sam):
    [paint] = add(sam, "Paint")
    sam.note("projects/Colours.md", f'---\ntask: "[[{paint}]]"\n---\nOchre.\n')
    sam.note(f".plans/{paint}.md", "1. [x] Sand\n")
    sam.run("task", "done", paint)
    tend(sam)
    edit(sam, "Board.md", "-->\n", "-->\n\tthe ladder is Ana's\n")
    sam.now = at("09:00", day=8)
    assert "Archived" not in tend(sam)["done"]
    sam.now = at("09:00", day=9)
    tend(sam)
    assert lane(sam, "Done") == [] and sam.tasks("--all")[0]["path"] == f"archive/tasks/{paint}.md"
    assert "Ochre" in sam.read("archive/projects/Colours.md") and "Sand" in sam.read(f"archive/.plans/{paint}.md")
    assert "the ladder is Ana's" in sam.read("archive/Cards from the board.md")
    sam.run("task", "update", paint, "--status", "todo")
    tend(sam)
    assert all(
        (sam.vault / path).exists() for path in (f"tasks/{paint}.md", "projects/Colours.md", f".plans/{paint}.md")
    )


def test_a_task_found_done_gets_its_week_on_the_board(sam):
    sam.note("tasks/bike.md", "---\nstatus: done\n---\n# Fix the bike\n")
    tend(sam)
    assert lane(sam, "Done") == ["Fix the bike @{2026-03-02}"]
    sam.now = at("09:00", day=9)
    tend(sam)
    assert lane(sam, "Done") == [] and sam.tasks("--all")[0]["path"] == "archive/tasks/bike.md"


def test_a_question_returns_after_an_undo_or_with_a_new_board(sam):
    tend(sam)
    sam.note("notes/Plan.md", "See ![[Nowhere]].\n")
    run, asked = tend(sam)["id"], lane(sam, "Blocked")
    sam.run("undo", run)
    tend(sam)
    assert lane(sam, "Blocked") == asked != []
    (sam.vault / "Board.md").unlink()
    tend(sam)
    assert lane(sam, "Blocked") == asked


def test_a_wake_takes_in_a_ticked_card_once(sam):
    add(sam, "Paint")
    tend(sam)
    edit(sam, "Board.md", "- [ ]", "- [x]")
    report = sam.wake(at("05:30"))
    assert statuses(sam) == {"Paint": "done"} and sam.json("replay", report.id)["identical"]
    tend(sam)
    assert lane(sam, "Done") == ["Paint @{2026-03-02}"]


@given(st.text("a %$`<!->\\[]|#@{}", max_size=12), st.sampled_from(["", "#tag", "`code`", "%% mine %%", "[[Other]]"]))
@example("%%%", "%% mine %%")
def test_a_drawn_card_reads_back_whatever_signs_its_title_has(signs, extra):
    card = Card("")
    card.draw_task(ParsedCard(extra=extra), "rent", "tasks/rent.md", f"Pay {signs}", date(2026, 3, 3), "todo")
    parsed = card.parse()
    assert (parsed.target, parsed.day, parsed.extra, parsed.retitled) == ("rent", date(2026, 3, 3), extra, False)
