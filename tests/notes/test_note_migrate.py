from collections import Counter

from hypothesis import given, settings

from canon.markdown.note import Note
from pulse.notes.groom import GroomContext, groomed
from pulse.notes.lint import lint
from pulse.notes.migrate import migrated
from pulse.notes.writer import with_payload
from tests.notes.samples import ATLAS, TODAY, entity, fact, messy_notes, payload

MARK = "- **src:** `frontmatter` · _needs upgrade_\n"
OLD = """---
type: person
next_action: Send deck - then call — soon
stage: friend
---
# Mira

## State
Met at the fair.
### 2026-01-05 Fair
- **summary:** Stand 4.
- **stage:** friend · src: `tg://1/2`

## History
### 2026-01-10 — Call
First call.

### 2026-01-10 — Call
Second call.

## 3 Feb 2026 Lunch
Soup.
### Menu
Leek.

## State
- **city:** Ghent · src: `tg://1/2`
"""


def lines_of(text):
    """A heading may change its level, and a section's may cease to be repeated. An empty History goes."""
    lines = Counter(line.strip().lstrip("#") for line in Note(text).lines if line.strip())
    del lines[" History"]
    return Counter({line: 1 if line in (" State", " Log") else count for line, count in lines.items()})


@settings(max_examples=200)
@given(messy_notes())
def test_migration_loses_no_line_and_is_idempotent(text):
    new = migrated(text).text
    assert not lines_of(text) - lines_of(new)
    assert migrated(new).text == new and not migrated(new).repairs
    hard = {finding.rule for finding in lint(new, today=TODAY) if finding.severity == "hard"}
    assert not hard if new != text else hard <= {"state-sources", "duplicate-key"}


def test_an_old_note_gets_its_shape():
    assert migrated(OLD).text.partition("# Mira\n\n")[2] == (
        "## State\nMet at the fair.\n\n- **stage:** friend · src: `tg://1/2`\n\n- **city:** Ghent · src: `tg://1/2`\n"
        "- **next_action:** Send deck - then call — soon · src: `frontmatter` · _needs upgrade_\n\n"
        f"## Log\n\n### 3 Feb 2026 Lunch\n{MARK}\nSoup.\n#### Menu\nLeek.\n\n"
        f"### 2026-01-10 — Call\n{MARK}\nFirst call.\n\n### 2026-01-10 — Call\n{MARK}\nSecond call.\n\n"
        f"### 2026-01-05 Fair\n{MARK}- **summary:** Stand 4.\n"
    )
    assert migrated(ATLAS).text == ATLAS


def test_an_old_notes_contradictions_are_settled_with_both_sides_kept():
    old = (
        "---\ntype: deal\nstage: 2-lead\nlast_contact: 2026-02-28\n---\n## State\n- **stage:** 3-demo\n"
        "- **last_contact:** 2026-01-01\n- **city:** Ghent · src: a call\n## History\n### 2026-02-28 Call\nTalked.\n"
        "## State\n- **city:** Leiden · src: `tg://1/2` · 2026-02-01\n"
    )
    note = migrated(old).note
    assert not lines_of(old) - lines_of(str(note)) and not migrated(str(note)).repairs
    assert {finding.rule for finding in lint(str(note), today=TODAY)} == {"needs-upgrade"}
    assert {bullet.key: bullet.value for bullet in note.bullets} == {
        "stage": "3-demo",
        "last_contact": "2026-02-28",
        "city": "Leiden",
    }


def test_a_note_that_has_its_shape_keeps_its_hard_findings():
    text = ATLAS.replace("- **people:**", "- **budget:**")
    assert migrated(text).text == text


def test_a_marked_bullet_still_takes_the_source_of_its_entry():
    old = ATLAS.replace("- **people:**", "- **budget:**").replace("touched:** stage", "touched:** stage, budget")
    marked = migrated(old.replace("## Log", "## History")).text
    assert Note(marked).state["budget"].sources == ("frontmatter",)
    mended = groomed(marked, GroomContext("Atlas.md", TODAY))
    assert mended.note.state["budget"].sources == ("gmail://aa11",) and not lint(mended.text, today=TODAY)


def test_the_mark_of_an_old_entry_makes_no_fact_newer():
    text = migrated("---\ntype: deal\nstage: 2-lead\n---\n### 2026-04-01 Call\n").text
    assert Note(with_payload(text, payload(fact("stage", "3-demo")), path="A.md")).state["stage"].value == "3-demo"


def test_the_commands_show_first_and_go_on_past_unreadable_notes(sam):
    left = {"Yaml.md": b"---\ntype: [person\n---\n", "Latin.md": b"---\ntype: person\n---\n\xeb", "Diary.md": b"# Hi\n"}
    left["Open.md"] = b"---\ntype: person\n# Open\n"
    for name, content in left.items():
        sam.note(name, content)
    sam.note("people/Mira.md", OLD.replace("Stand 4.", "Met Bo."))
    sam.note("Bo.md", entity())
    for command in ("migrate", "groom"):
        before = sam.read("people/Mira.md")
        shown = sam.run("notes", command)
        assert "+++ b/people/Mira.md" in shown.out and sam.read("people/Mira.md") == before
        assert all(f"{name}.md is left alone" in shown.err for name in ("Yaml", "Latin", "Open"))
        assert [row["path"] for row in sam.json("notes", command, "--apply") if row["applied"]] == ["people/Mira.md"]
        assert sam.json("notes", command, "--glob", "people") == []
    sam.run("notes", "lint", "--glob", "people")
    assert {name: (sam.vault / name).read_bytes() for name in left} == left
