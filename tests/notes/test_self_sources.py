import json

import pytest

from canon.errors import BadInputError
from canon.markdown.note import Note
from canon.markdown.self_sources import NoteLocation, by_name
from pulse.notes.writer import Assertion, with_payload
from tests.notes.samples import entity, fact, payload

PATH = "people/Mira K.md"
GROOMED = """---
type: person
---

# Mira K

## Call notes

She has a cat. ^cat

## State

- **pet:** cat · src: `obsidian://people/Mira%20K#State`
- **city:** Ghent · src: `obsidian://people/Mira%20K#2026-01-12%20Trade%20fair` · 2026-01-12

## Log

### 2026-01-12 — Trade fair
- **src:** `obsidian://people/Mira%20K#2026-01-12%20Trade%20fair`
- **facts-touched:** city

### 2026-01-02 — Call
- **src:** `tg://1/2`
"""


def hard_rules(sam):
    reports = sam.json("notes", "lint", "--fail-on", "none")
    return [finding["rule"] for report in reports for finding in report["findings"] if finding["severity"] == "hard"]


@pytest.mark.parametrize(
    ("path", "title"), [(PATH, "Mira K"), ("friends/Mira K.md", "Mira"), ("Mira.md", "Mira K"), ("Kovac.md", "Kovac")]
)
def test_what_an_earlier_groom_cited_is_unsourced_wherever_the_note_went(sam, path, title):
    sam.note(path, GROOMED.replace("# Mira K", f"# {title}"))
    assert hard_rules(sam) == ["state-sources", "state-sources", "log-sources"]
    sam.run("notes", "groom", "--apply")
    assert hard_rules(sam) == ["state-sources", "state-sources", "log-sources"]
    assert "obsidian://" not in sam.read(path) and "- **pet:** cat\n- **city:** Ghent\n" in sam.read(path)


def test_migrating_it_again_leaves_it_flagged(sam):
    sam.note(PATH, GROOMED)
    for command in ("migrate", "groom"):
        sam.run("notes", command, "--apply")
    [report] = sam.json("notes", "lint")
    assert [finding["rule"] for finding in report["findings"]] == ["needs-upgrade"] * 3
    assert "obsidian://" not in sam.read(PATH)


def test_search_shows_no_source_for_it(sam):
    sam.note(PATH, GROOMED)
    assert [hit["source"] for hit in sam.json("search", "Ghent")] == [None]


def test_a_real_source_takes_its_place(sam):
    sam.note(PATH, GROOMED.replace("type:", "source: gmail://7\ntype:"))
    sam.run("notes", "groom", "--apply")
    assert Note(sam.read(PATH)).state["pet"].sources == ("gmail://7",)


@pytest.mark.parametrize(
    ("source", "counts"),
    [
        ("obsidian://orgs/Atlas#State", True),
        ("obsidian://Atlas#State", True),
        ("obsidian://old/Atlas#State", True),
        ("obsidian://work/Mira K#State", True),
        ("obsidian://Docs/Gone#Price", True),
        ("obsidian://people/Mira%20K#Call%20notes", True),
        ("obsidian://people/Mira K#^cat", True),
        ("obsidian://people/Mira K#2026-01-02 — Call", True),
        ("obsidian://people/Mira K#2026-01-12 — Trade fair", False),
        ("obsidian://people/Mira K", False),
        ("obsidian://People/mira%20k.md#Log", False),
        ("obsidian://Mira K#Nowhere", False),
        ("obsidian://open?vault=Sam&file=people%2FMira%20K", False),
        ("[[Mira K|her note]]", False),
    ],
)
def test_which_citations_of_the_vault_count(source, counts):
    location = NoteLocation(PATH, by_name([PATH, "orgs/Atlas.md", "work/Mira K.md"]))
    note = Note(GROOMED.replace("obsidian://people/Mira%20K#State", source), location)
    assert note.state["pet"].sources == ((source,) if counts else ())


def test_the_writer_refuses_it(sam):
    sam.note(PATH, entity())
    file = sam.root / "payload.json"
    file.write_text(json.dumps({"date": "2026-03-02", "title": "Pet", "src": "obsidian://people/Mira%20K#State"}))
    assert "is that note itself" in sam.run("notes", "write", PATH, "--payload", file, "--apply", code=2).err
    assert sam.read(PATH) == entity()


def test_only_the_owner_may_cite_a_passage_of_the_note():
    said = payload(fact("diet", "vegan"), src="obsidian://people/Mira K#Call notes")
    assert Note(with_payload(GROOMED, said, path=PATH)).state["diet"].sources == said.sources
    with pytest.raises(BadInputError, match="that note itself"):
        with_payload(GROOMED, said, path=PATH, asserted=Assertion("agent x", source_read=False))
