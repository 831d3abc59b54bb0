import pytest

from pulse.tend.note import title_of
from tests.tend.vaults import broken_links, edit, fill, lane, tend

BOARD = "---\nkanban-plugin: board\n---\n\n## Todo\n\n{}\n## In Progress\n\n## Blocked\n\n## Done\n\n{}\n"
PAID = "- [x] Pay the roofer @{2026-02-10} [[Roof quote]]\n"
QUOTE = {"notes/Roof quote.md": "Forty slates and a gutter.\n"}


@pytest.mark.parametrize(
    ("line", "title"),
    [
        ("Pay the roofer [[Roof quote]]", "Pay the roofer"),
        ("Pay the roofer @{2026-03-04} [[Roof quote|quote]] [[Slates]]", "Pay the roofer"),
        ("Pay the roofer (see [[Roof quote]])", "Pay the roofer"),
        ("Pay [[Bo]] - [the quote](notes/Roof.md)", "Pay Bo"),
        ("Send the lease to [[Ana]] [[Lease]]", "Send the lease to Ana"),
        ("Invite [[Ana]], [[Bo]]", "Invite Ana, Bo"),
        ("Finish reading [[Dune]]", "Finish reading Dune"),
        ("Envoyer le bail à [[Ana]]", "Envoyer le bail à Ana"),
        ("Book [[Kyoto]] hotel", "Book Kyoto hotel"),
        ("[[Dune]]", "Dune"),
    ],
)
def test_a_title_holds_the_links_among_its_words_and_no_others(line, title):
    assert title_of(line) == title


def test_a_card_keeps_its_title_and_its_note_goes_and_returns_with_it(sam):
    tend(fill(sam, {**QUOTE, "Board.md": BOARD.format("", PAID)}))
    [task] = sam.tasks("--all")
    assert task["title"] == "Pay the roofer" and "[[Roof quote]]" in sam.read(task["path"])
    assert sam.read("archive/notes/Roof quote.md") == QUOTE["notes/Roof quote.md"] and broken_links(sam) == set()
    sam.run("task", "update", task["id"], "--status", "todo")
    tend(sam)
    assert (sam.vault / "notes/Roof quote.md").exists()


@pytest.mark.parametrize(
    "others",
    [
        {"daily/2026-02-01.md": "Got the [[Roof quote]]."},
        {"Board.md": BOARD.format("- [ ] Claim the insurance [[Roof quote]]\n", PAID)},
        {"notes/Roof quote.md": "---\ntype: person\n---\nA roofer."},
        {"notes/Roof quote.md": "---\ntags: [evergreen]\n---\nSlate lasts."},
        {"notes/Roof quote.md": "See [slates](../Slates.md).", "Slates.md": "Grey."},
    ],
)
def test_a_note_that_is_needed_stays_and_its_task_goes_alone(sam, others):
    tend(fill(sam, {**QUOTE, "Board.md": BOARD.format("", PAID)} | others), "tasks")
    [done] = [task for task in sam.tasks("--all") if task["status"] == "done"]
    assert done["path"].startswith("archive/") and (sam.vault / "notes/Roof quote.md").exists()


def test_a_link_added_to_a_card_later_takes_a_new_note_along_but_no_old_one(sam):
    tend(fill(sam, {"notes/Soup.md": "Lentils."}), "tasks")
    sam.now = "2026-05-04T09:00:00+02:00"
    sam.run("task", "done", sam.json("task", "add", "Cook dinner")["id"])
    tend(fill(sam, {"notes/Guests.md": "Six."}), "tasks")
    edit(sam, "Board.md", " <!-- done", " [[Guests]] [[Soup]] <!-- done")
    sam.now = "2026-05-12T09:00:00+02:00"
    tend(sam, "tasks")
    assert lane(sam, "Done") == [] and (sam.vault / "archive/notes/Guests.md").exists()
    assert (sam.vault / "notes/Soup.md").exists()


@pytest.mark.parametrize(
    ("card", "archived"),
    [
        ("Call [[Bo]] about [[Owls]]", []),
        ("Read [[Owls|the birds]] again [[Roof quote]]", ["Roof quote"]),
        ("Ask Bo regarding [[Owls]]", []),
        ("Sign the [[Roof quote]] today [[Roof quote]]", ["Roof quote"]),
        ("[[Roof quote]]", ["Roof quote"]),
    ],
)
def test_a_note_that_a_title_speaks_of_stays(sam, card, archived):
    board = BOARD.format("", f"- [x] {card} @{{2026-02-12}}\n")
    tend(fill(sam, {**QUOTE, "notes/Owls.md": "They fly in silence.", "Board.md": board}), "tasks")
    assert sam.tasks("--all")[0]["path"].startswith("archive/")
    assert [path.stem for path in sam.vault.glob("archive/notes/*")] == archived
