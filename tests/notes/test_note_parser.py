from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from canon.kinds import describe
from canon.markdown.note import Note
from tests.notes.samples import ATLAS, SAVED_AS, entity, messy_notes


@given(messy_notes() | st.text())
def test_any_note_prints_as_the_same_bytes(text):
    note = Note(text)
    assert str(note) == text
    for parts in (note.sections, note.bullets, note.entries):
        bounds = [line for part in parts for line in (part.start, part.end)]
        assert bounds == sorted(bounds) and all(line <= len(note.lines) for line in bounds)


def test_the_sample_vault_prints_unchanged(public_data):
    texts = [file.read_bytes().decode() for file in (public_data / "samples" / "obsidian-vault").rglob("*.md")]
    assert len(texts) == 103
    assert [str(Note(text)) for text in texts] == texts


@pytest.mark.parametrize("way", SAVED_AS)
def test_a_note_reads_the_same_however_it_is_saved(way):
    text = SAVED_AS[way](ATLAS)
    stage, [entry] = Note(text).state["stage"], Note(text).entries
    assert (stage.value, stage.sources, stage.day, stage.score) == ("4-proposal", ("gmail://aa11",), entry.day, 7)
    assert (entry.day, entry.title, entry.sources) == (date(2026, 2, 1), "Proposal sent", ("gmail://aa11",))
    assert describe("Atlas.md", text).fields == {"types": ["deal"], "names": ["Atlas"], "stage": "4-proposal"}


@pytest.mark.parametrize(
    ("bullet", "value", "sources"),
    [
        ("**k:** a · b · src: `tg://1/2` + `obsidian://A b#C` · 2026-01-10", "a · b", ("tg://1/2", "obsidian://A b#C")),
        ("**k:** C- · src: frontmatter · _needs upgrade_", "C-", ("frontmatter",)),
        ("k: yes (src: gmail://1)", "yes", ("gmail://1",)),
        ("**k:** long\n  words · src: `tg://1/2`\n  my remark", "long words", ("tg://1/2",)),
        ("**k:** the src: folder", "the src: folder", ()),
    ],
)
def test_a_bullet_has_a_value_and_sources(bullet, value, sources):
    [read] = Note(f"## State\n- {bullet}\n").bullets
    assert (read.value, read.sources) == (value, sources)


@pytest.mark.parametrize("hidden", ["```\n{}\n```", "- ```\n{}\n  ```", "%%\n{}\n%%", "<!--\n{}\n-->"])
def test_code_and_comments_hold_no_structure(hidden):
    note = Note(ATLAS.replace("Prose of the owner's.", hidden.format("## Log\n- **k:** v")))
    assert list(note.state) == ["stage", "people"] and len(note.entries) == 1


def test_the_main_log_is_the_one_after_state():
    note = Note("## Log\n### 2026-01-01 a\n## State\n## Log\n### 2026-01-02 b\n")
    assert [entry.title for entry in note.entries] == ["b"]


def test_the_index_follows_state_over_the_frontmatter():
    text = entity(follow_up="9 March 2026 — ask about May").replace("follow_up: 9 March", "follow_up: 1 March")
    assert describe("Ana.md", text).links["follow_up"] == ["2026-03-09"]
