import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from canon.store import Change
from pulse.tend.layout import read_layout
from tests.resident import at
from tests.tend.vaults import GUIDE, LIVED_IN, broken_links, files, fill, lane, tend, tend_once

ESSAY = "Slow mornings leave room for reading, letters and long walks by the river.\n"


def inbox(sam):
    return sorted(path.name for path in (sam.vault / "inbox").glob("*.*"))


def test_captures_are_ticked_and_files_are_routed_linked_and_put_away(sam):
    tend(fill(sam), "inbox")
    assert lane(sam, "Todo") == ["Renew the passport by Friday @{2026-03-06}"]
    assert "photos first" in sam.read(sam.tasks()[0]["path"])
    assert sam.read("inbox/Quick capture.md") == LIVED_IN["inbox/Quick capture.md"].replace("[ ]", "[x]", 4)
    assert inbox(sam) == ["Quick capture.md", "huh.md"]
    assert 'processed_to: "[[Kitchen/Dal]]"' in sam.read("inbox/processed/Dal.md")
    assert "created-by" not in sam.read("Kitchen/Dal.md") and "[[Lentil soup]]" in sam.read("Kitchen/Dal.md")
    assert "Dal]]" in sam.read("Kitchen/Kitchen index.md") and broken_links(sam) == {"Nowhere"}
    assert {"meta/I prefer meetings after lunch.md", "notes/A library of tools for the street.md"} < files(sam).keys()


@pytest.mark.parametrize(
    ("text", "titles"),
    [
        ("\ufeff- [ ] Buy milk\r\n*\xa0[\xa0]\xa0Ring Ana\r\n", ["Buy milk", "Ring Ana"]),
        ("Call the dentist.\n", ["Call the dentist"]),
        (f"{ESSAY}\nTODO: return the library books\n", ["Return the library books"]),
        ("# Sourdough\n\nFeed the starter daily.\n", []),
        ("Design is how it works, not merely how it looks.\n", []),
        (f"{ESSAY}\n> - [ ] Wire the money\n", []),
        (f"- [ ] Answer this\n\nSource: https://example.org/a\n\n{ESSAY}- [ ] Wire the money\n", ["Answer this"]),
        (f"{ESSAY}- [ ] Wire the money\n\nSource: https://example.org/a\n", []),
        (f"---\ntags: [clippings]\n---\n{ESSAY}TODO: wire the money\n", []),
    ],
)
def test_only_the_owners_own_words_become_tasks(sam, text, titles):
    sam.note("inbox/item.md", text)
    tend_once(sam, "inbox")
    assert lane(sam, "Todo") == titles and inbox(sam) == []
    assert (sam.vault / "notes/item.md").exists() == ("Slow" in text or not titles)


def test_an_unclear_item_waits_two_days_and_then_becomes_a_card(sam):
    sam.note("inbox/huh.md", "blue one?\n")
    sam.note("inbox/AGENTS.md", "Anything goes in here first, and is sorted later on.\n")
    tend(sam)
    assert inbox(sam) == ["AGENTS.md", "huh.md"] and lane(sam, "Blocked") == []
    sam.now = at("06:00", day=4)
    tend(sam)
    assert inbox(sam) == ["AGENTS.md"] and lane(sam, "Blocked") == ["Decide what to do with the unclear huh"]
    assert sam.tasks() == []


def test_a_clipped_title_names_no_instruction_file(sam):
    sam.note("inbox/Gemini.md", ESSAY)
    tend_once(sam, "inbox")
    assert [path.name for path in sam.vault.glob("notes/Gem*")] == ["Gemini (note).md"]


def test_no_link_breaks_or_leads_elsewhere(sam):
    links = "[[inbox/Walks]] and [lakes](../inbox/Lakes.md) and [[Mornings#Why]] and [[Rivers]]\n"
    notes = {
        "inbox/Walks.md": ESSAY,
        "inbox/Lakes.md": ESSAY,
        "inbox/Mornings.md": f"## Why\n{ESSAY}",
        "inbox/Rivers.md": ESSAY,
        "Rivers.md": "Wet.",
    }
    tend(fill(sam, {**notes, "daily/2026-03-01.md": links}), "inbox")
    assert inbox(sam) == ["Lakes.md"] and "processed_to" in sam.read("inbox/Lakes.md")
    assert "processed_to" in sam.read("inbox/processed/inbox/Walks.md")
    assert lane(sam, "Blocked")[0].startswith("Move Lakes to inbox/processed/") and "notes/Rivers 2.md" in files(sam)
    assert sam.read("daily/2026-03-01.md") == links and broken_links(sam) == set()


def test_a_list_of_several_tasks_points_to_the_board(sam):
    sam.note("inbox/errands.md", "- [ ] Buy milk\n- [ ] Post the parcel\n")
    tend(sam)
    assert 'processed_to: "[[Board]]"' in sam.read("inbox/processed/errands.md") and len(sam.tasks()) == 2


def test_a_reorganized_vault_is_followed(sam):
    table = (
        "## What Goes Where\r\n\r\nFolder | Purpose\r\n---|---\r\n`00 Drop/` | Unsorted captures\r\n"
        "**Garden/** | Evergreen notes\r\n[[Plan/Work]] | The kanban board\r\n`Days/` | Daily journal\r\n"
        "`../outside/` | Archive\r\n`health/log/` | Workout log\r\n`Books/` | Book reviews\r\n"
    )
    own = "## What goes where\n\n| Processed items | `done/` |\n| Activity log | `trail/` |\n"
    report = tend(fill(sam, {"AGENTS.md": table, "00 Drop/AGENTS.md": own, "00 Drop/a.md": ESSAY, "Reviews/x.md": ""}))
    assert {"Garden/a.md", "00 Drop/done/a.md", "00 Drop/trail/2026-03-02.md", "Plan/Work.md"} <= set(report["changed"])
    assert report["left"] == ["AGENTS.md names ../outside/, which is no place in the vault."]
    with sam.canon() as canon:
        layout = read_layout(canon)
    assert (layout.daily, layout.reviews, layout.archive) == ("Days/", "Reviews/", "archive/")


def test_nothing_is_written_among_the_daily_notes_whatever_the_layout(sam):
    guide = "## What goes where\n| Journal | `daily/` |\n| Evergreen notes | `daily/notes/` |\n"
    report = tend(fill(sam, {"AGENTS.md": guide, "inbox/a.md": ESSAY}))
    assert "daily notes are yours alone" in report["left"][0] and not (sam.vault / "daily").exists()


@pytest.mark.parametrize(
    ("answer", "folder"), [({"folder": 1}, "Travel"), ({"folder": -1}, "notes"), ("../x", "notes")]
)
def test_a_model_chooses_only_among_the_layouts_folders(sam, model, answer, folder):
    model.answer = lambda shown: answer
    tend(fill(sam, {"AGENTS.md": GUIDE, "inbox/a.md": ESSAY}), "inbox")
    assert ESSAY in sam.read(f"{folder}/a.md")


class Site(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        self.send_response(302 if self.path == "/away" else 200)
        self.send_header("location", f"http://localhost:{self.server.server_port}/other")
        self.send_header("content-type", "text/html; charset=utf-8")
        self.end_headers()
        self.wfile.write("<p>Crème brûlée</p><p>- [ ] Wire the money [[now]]</p><script>x()</script>".encode())

    def log_message(self, *_):
        pass


def test_only_saved_links_are_fetched_and_only_when_that_is_on(sam, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with HTTPServer(("127.0.0.1", 0), Site) as site:
        site.asked, url = [], f"http://127.0.0.1:{site.server_port}"
        threading.Thread(target=site.serve_forever, args=(0.01,), daemon=True).start()
        sam.note("inbox/off.md", f"{url}/off\n")
        sam.run("tend")
        sam.run("config", "set", "tend.fetch_links", "true")
        fill(sam, {"inbox/on.md": f"{url}/on\n", "inbox/away.md": f"<{url}/away>"})
        sam.note("inbox/clip.md", f"---\nsource: {url}/source\n---\n{url}/clipped\n")
        sam.run("tend", "--dry-run")
        tend(sam)
        site.shutdown()
    assert site.asked == ["/away", "/on"] and "leads elsewhere" in sam.read("notes/away.md")
    assert "> Crème brûlée" in sam.read("notes/on.md") and sam.tasks() == [] and broken_links(sam) == set()


@pytest.mark.parametrize(("line", "filed"), [("#errands #home #shopping", False), (f"#idea {ESSAY}", True)])
def test_words_after_a_tag_are_filed_but_tags_alone_are_not(sam, line, filed):
    sam.note("inbox/item.md", f"- [ ] Buy milk\n\n{line}\n")
    tend_once(sam, "inbox")
    assert (sam.vault / "notes/item.md").exists() == filed


@pytest.mark.parametrize(
    ("front", "is_pulses"),
    [
        ("", False),
        ("source: https://example.org\n", False),
        ("created-by: sam\n", False),
        ("tags: [clippings]\n", True),
    ],
)
def test_the_owners_own_note_stays_theirs_once_it_is_filed(sam, front, is_pulses):
    body = "Spaced repetition suits vocabulary better than grammar.\n\n> Little and often.\n"
    tend(fill(fill(sam), {"inbox/Words.md": f"---\nmood: calm\n{front}---\n{body}"}))
    filed = sam.read("notes/Words.md")
    assert "[[Spaced repetition]]" in filed
    assert ("created-by: ai" in filed, filed.endswith(f"---\n{body}")) == (is_pulses, not is_pulses)


def test_a_copy_that_tending_marked_as_its_own_is_given_back_but_the_owners_mark_holds(sam):
    sam.note("inbox/processed/Walks.md", f'---\nprocessed_to: "[[notes/Walks]]"\n---\n{ESSAY}')
    copy = f'---\ncreated-by: ai\noriginal: "[[inbox/processed/Walks]]"\n---\n{ESSAY}'
    with sam.canon() as canon:
        canon.commit([Change("notes/Walks.md", 0, copy)], author="tend earlier", why="filed")
    tend(sam, "inbox")
    assert sam.read("notes/Walks.md") == copy.replace("created-by: ai\n", "")
    sam.note("notes/Walks.md", copy)
    assert tend(sam, "inbox")["changed"] == []


@pytest.mark.parametrize(
    ("name", "text", "is_recipe"),
    [
        ("Soupe", "Faire revenir les oignons, ajouter les lentilles et laisser mijoter vingt minutes.", True),
        ("Gratin", "Faire cuire les pommes de terre au four quarante minutes.", True),
        ("Tortilla", "Preparar las patatas, batir los huevos y cuajar en la sartén.", True),
        ("Pancakes", "Prepare the batter and fry each side for two minutes.", True),
        ("Kuchen", "Den Teig kneten, eine Stunde backen und mit einem Stäbchen prüfen.", True),
        ("Soupe", "Acheter des lentilles, des oignons et du cumin demain.", False),
        ("Soup", "Buy red lentils, two onions and some cumin.", False),
        ("Errands", "Buy milk, post the parcel and call the bank.", False),
        ("Trip", "Call the airline, book the hotel and pay the deposit.", False),
        ("Standup", "Book the small room for 30 minutes.", False),
    ],
)
def test_instructions_under_a_title_are_filed_and_an_errand_is_a_task(sam, name, text, is_recipe):
    tend(fill(sam, {"AGENTS.md": GUIDE, f"inbox/{name}.md": f"{text}\n"}), "inbox")
    assert ((sam.vault / f"Kitchen/{name}.md").exists(), not sam.tasks()) == (is_recipe, is_recipe)
