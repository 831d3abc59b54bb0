import json

import pytest

from canon.filenames import is_special, labelled
from canon.graph import Graph
from tests.resident import at

SPECIAL = [
    *["AGENTS", "agents", "Claude", "CLAUDE.local", "AGENTS.override", "GEMINI", "SKILL", "copilot-instructions"],
    *["ＡＧＥＮＴＳ", "AGENTſ", "S\u212aILL", "GEMıNı", "CLAU\u200dDE", "\ufeffCLAUDE", "AGENTS. "],
    *["MIND", "now", "Portfolio", "Resident-Pulse", "README", "readme.de", ".hidden", "Budget.md", "Scan.PDF"],
    *["CON", "nul.txt", "Aux. Bishop", "COM1", "LPT²", "con .x", "review.instructions"],
]


@pytest.mark.parametrize("name", SPECIAL)
def test_a_special_name_is_known_in_any_spelling_and_a_label_makes_it_ordinary(name):
    assert is_special(name)
    assert not is_special(labelled(name, "person"))


@pytest.mark.parametrize("name", ["Claude Monet", "Con Murphy", "Conrad", "Mindy", "J. R. Agents", "Ana Silva, M.D"])
def test_an_ordinary_name_is_left_alone(name):
    assert not is_special(name)


def test_a_sender_names_no_special_file_and_takes_over_no_link(sam, judge):
    for path in ("Board.md", "Projects/House/E\u0301te\u0301.md", "people/README.md", "people/Bob Marsh.md"):
        sam.note(path, "The owner's private words.\n")
    senders = ["AGENTS", "Claude", "MIND", "readme", "board", "ÉTÉ", "Al (conflict 1)", "Bob Marsh"]
    for number, sender in enumerate(senders):
        sam.hear(f"m{number}", f"Could you water fern {number}?", sender=sender)
        judge.on(f"m{number}", "request", f"Water fern {number}")
    wake = sam.wake(at("09:00"), judge=judge)

    labels = ["AGENTS", "Claude", "MIND", "readme", "board", "ÉTÉ", "Al conflict 1"]
    expected = {"README", "Bob Marsh", *(f"{name} (person)" for name in labels)}
    assert {path.stem for path in sam.vault.glob("people/*")} == expected
    assert sam.read("people/README.md") == "The owner's private words.\n"
    with sam.canon() as canon:
        graph = Graph(canon)
        assert not graph.broken()
        assert graph.resolve("Claude", "NOW.md") == "people/Claude (person).md"
        assert graph.resolve("Été", "people/Bob Marsh.md").startswith("Projects/")
    assert sam.run("replay", wake.id, "--export", sam.root / "wake.json").out == "identical\n"
    exported = json.loads((sam.root / "wake.json").read_text())["canon"]["revisions"]
    assert [row["path"] for row in exported if "private words" in row["text"]] == ["people/Bob Marsh.md"]

    sam.hear("again", "Could you book the venue?", at("09:10"), sender="Claude")
    sam.wake(at("09:30"), judge=judge.on("again", "request", "Book the venue"))
    assert "Book the venue" in sam.read("people/Claude (person).md")
