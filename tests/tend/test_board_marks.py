"""The board as Obsidian's Kanban, Tasks and Dataview plugins write it."""

import json
from datetime import date

import pytest

from pulse.tend.cards import Board
from pulse.tend.date_formats import DateFormat
from pulse.tend.plugin_settings import style_of
from tests.tend.vaults import edit, lane, tend

TODAY, DUE = date(2026, 3, 2), date(2026, 4, 9)
DAY_FIRST = {"date-format": "DD/MM/YYYY"}


def saved(cards, settings=None):
    block = json.dumps({"kanban-plugin": "board", **(settings or {})})
    return f"---\n\nkanban-plugin: board\n\n---\n\n## Todo\n\n{cards}\n\n\n%% kanban:settings\n```\n{block}\n```\n%%"


@pytest.fixture
def card_of(tmp_path):
    def read(cards, settings=None):
        text = saved(cards, settings)
        return Board(text, style_of(tmp_path / "Board.md", text, TODAY)).cards[0][1]

    return read


@pytest.mark.parametrize(
    ("form", "written"),
    [
        ("MM/DD/YYYY", "04/09/2026"),
        ("D.M.YY", "9.4.26"),
        ("YYYYMMDD", "20260409"),
        ("dddd, MMMM Do YYYY", "Thursday, April 9th 2026"),
        ("D [de] MMMM [de] YYYY", "9 de abril de 2026"),
        ("ddd D MMM", "jeu. 9 avr."),
        ("YYYY/[Q]Q/[W]ww/YYYY-MM-DD HH:mm", "2026/Q2/W15/2026-04-09 00:00"),
        ("YYYY年M月D日", "2026年4月9日"),
        ("ll", "Apr 9, 2026"),
    ],
)
def test_a_day_is_read_and_written_in_a_format_of_moments(form, written):
    dates = DateFormat(form).in_language_of([written], TODAY)
    assert (dates.read(written, TODAY), dates.write(DUE)) == (DUE, written)


@pytest.mark.parametrize(
    ("files", "form"),
    [
        ({"plugins/obsidian-kanban/data.json": DAY_FIRST, "daily-notes.json": {"format": "M/D"}}, "DD/MM/YYYY"),
        ({"daily-notes.json": {"format": "M/D"}, "templates.json": {"dateFormat": "D.M"}}, "M/D"),
        ({"daily-notes.json": {"format": "M/D"}, "core-plugins.json": {"daily-notes": False}}, "YYYY-MM-DD"),
        ({"templates.json": {"dateFormat": "D.M"}, "core-plugins.json": ["templates"]}, "D.M"),
    ],
)
def test_a_board_without_a_format_has_the_vaults(tmp_path, files, form):
    for name, settings in files.items():
        (path := tmp_path / ".obsidian" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(settings))
    assert style_of(tmp_path / "pulse/Board.md", saved(""), TODAY).dates.text == form
    assert style_of(tmp_path / "Board.md", saved("", {"date-format": "D M"}), TODAY).dates.text == "D M"


@pytest.mark.parametrize(
    ("written", "settings", "moved"),
    [
        (" @{9-4-2026} @@{3:30 pm}", DAY_FIRST, " @{10/04/2026} @@{3:30 pm}"),
        (" @{2026-04-09}", DAY_FIRST, " @{10/04/2026}"),
        (" @[[09/04/2026]]", DAY_FIRST, " @[[10/04/2026]]"),
        (" @[2026-04-09](daily/2026-04-09.md)", {}, " @[[2026-04-10]]"),
        (" !{2026-04-09} !!{15:30}", {"date-trigger": "!", "time-trigger": "!!"}, " !{2026-04-10} !!{15:30}"),
        (" ⏫ 🔁 every week ⏳ 2026-04-01 📅 2026-04-09", DAY_FIRST, " ⏫ 🔁 every week ⏳ 2026-04-01 📅 2026-04-10"),
        (" [owner:: [[Bo]]] [due:: 2026-04-09]", {}, " [owner:: [[Bo]]] [due:: 2026-04-10]"),
        (" @{2026-04-01} @{2026-04-09}", {}, " @{2026-04-01} @{2026-04-10}"),
        ("\n\t\n\t@{2026-04-09}", {}, "\n\t\n\t@{2026-04-10}"),
        ("\n\tby @{2026-04-09}\n\t- [ ] ask @{2026-03-20}", {}, "\n\tby @{2026-04-10}\n\t- [ ] ask @{2026-03-20}"),
    ],
)
def test_a_date_is_changed_in_the_mark_that_the_owner_gave_it(card_of, written, settings, moved):
    card = card_of(f"- [!] [[rent|Pay]]{written}", settings)
    parsed = card.parse()
    assert (parsed.title, parsed.day) == ("Pay", DUE)
    card.draw_task(parsed, "rent", "tasks/rent.md", "Pay", date(2026, 4, 10), "todo")
    before, _, rest = card.markdown("\n").partition(" <!--")
    assert before + rest.partition("-->")[2] == f"- [!] [[rent|Pay]]{moved}\n" and not card.parse().redated


@pytest.mark.parametrize(
    "words", ["Drop stash@{1}", "Ask @[[Ana Silva]]", "Type `@{2026-04-09}`", "Run\n\t```\n\t@{2026-04-09}\n\t```"]
)
def test_what_only_looks_like_a_mark_is_none(card_of, words):
    assert card_of(f"- [ ] {words}").plugin_marks == []


def test_typed_cards_become_tasks_without_their_marks_and_keep_them(sam):
    sam.run("config", "set", "tend.in_progress", "0")
    cards = [
        "- [ ] Pay @{09/04/2026} @@{15:30} #home ^a1",
        "- [?] Collect\n\tat the desk @{16/03/2026} @@{09:00} ^b2",
        "- [ ] Ring<br>@{17/03/2026}",
        "- [/] Paint ⏫ 📅 2026-03-20",
        "- [x] Sweep 📅 2026-02-20 ✅ 2026-03-01",
        "- [-] Sell",
    ]
    sam.note("Board.md", saved("\n".join(cards), DAY_FIRST))
    assert tend(sam, "tasks")["left"] == []
    assert {task["title"]: (task["status"], task["due"]) for task in sam.tasks("--all")} == {
        "Pay": ("todo", "2026-04-09"),
        "Collect": ("todo", "2026-03-16"),
        "Ring": ("todo", "2026-03-17"),
        "Paint": ("doing", "2026-03-20"),
        "Sweep": ("done", "2026-02-20"),
    }
    assert lane(sam, "Todo") == [
        "Pay @{09/04/2026} #home @@{15:30} ^a1",
        "Collect @{16/03/2026} @@{09:00} ^b2",
        "Ring @{17/03/2026}",
        "Sell",
    ]
    text = sam.read("Board.md")
    assert "--> ⏫ 📅 2026-03-20\n" in text and "--> @{01/03/2026} 📅 2026-02-20 ✅ 2026-03-01\n" in text
    edit(sam, "Board.md", "- [?]", "- [-]")
    edit(sam, "Board.md", "DD/MM/YYYY", "MM/DD/YYYY")
    tend(sam, "tasks")
    tasks = {task["title"]: task for task in sam.tasks("--all")}
    assert (tasks["Collect"]["status"], tasks["Pay"]["due"]) == ("dropped", "2026-04-09")
    assert all(part in sam.read("Board.md") for part in ("- [-] [[collect", "Pay]] @{04/09/2026}", "- [-] Sell\n"))


def test_a_date_that_could_be_two_is_named_and_counts_once_the_format_is_set(sam):
    sam.note("Board.md", saved("- [ ] Pay @{09/04/2026}"))
    [remark] = tend(sam, "tasks")["left"]
    assert "@{09/04/2026} on “Pay”" in remark and "YYYY-MM-DD" in remark and sam.tasks()[0]["due"] is None
    edit(sam, "Board.md", '"board"}', '"board", "date-format": "DD/MM/YYYY"}')
    assert tend(sam, "tasks")["left"] == [] and sam.tasks()[0]["due"] == "2026-04-09"


@pytest.mark.parametrize(
    ("written", "is_off"),
    [
        ("[ ] ~~Sell bike~~", True),
        ("[/] ~~Sell bike~~ @{2026-04-09} #home ^a1", True),
        ("[ ] Sell bike ❌ 2026-03-01", True),
        ("[ ] Sell ~~bike~~ car", False),
        ("[ ] ~~Sell~~ Mend bike ~~today~~", False),
        ("[ ] Remove the ❌ icon", False),
        ("[x] ~~Sell bike~~", False),
    ],
)
def test_a_card_that_is_crossed_out_is_cancelled(card_of, written, is_off):
    assert card_of(f"- {written}").is_off == is_off


def test_crossing_out_drops_a_task_until_it_is_reopened(sam):
    sam.run("config", "set", "tend.in_progress", "0")
    sam.note("Board.md", saved("- [ ] Paint\n- [ ] Sweep\n- [ ] ~~Sell~~"))
    tend(sam, "tasks")
    edit(sam, "Board.md", "[[paint", "~~[[paint")
    edit(sam, "Board.md", "Paint]]", "Paint]]~~")
    edit(sam, "Board.md", "Sweep]]", "Sweep]] ❌ 2026-03-01")
    for status in ("dropped", "todo"):
        tend(sam, "tasks")
        tend(sam, "tasks")
        tasks = sam.tasks("--all")
        assert {task["title"]: task["status"] for task in tasks} == {"Paint": status, "Sweep": status}
        assert all((part in sam.read("Board.md")) == (status == "dropped") for part in ("Paint]]~~", "❌"))
        for task in tasks if status == "dropped" else ():
            sam.run("task", "update", task["id"], "--status", "todo")
