from collections import Counter

from hypothesis import given, settings

from canon.markdown.note import Note
from pulse.notes.lint import lint
from pulse.notes.migrate import migrated
from tests.notes.samples import ATLAS, TODAY, messy_notes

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
    """A heading may change its level, and a section's may cease to be repeated."""
    lines = Counter(line.strip().lstrip("#") for line in Note(text).lines if line.strip())
    return Counter({line: 1 if line in (" State", " Log", " History") else count for line, count in lines.items()})


@settings(max_examples=200)
@given(messy_notes())
def test_migration_loses_no_line_and_is_idempotent(text):
    new = migrated(text).text
    assert not lines_of(text) - lines_of(new)
    assert migrated(new).text == new and not migrated(new).repairs
    rules = {finding.rule for finding in lint(new, today=TODAY)}
    assert not rules & {"has-state", "has-log", "log-order", "duplicate-log", "cache-drift"}


def test_an_old_note_gets_its_shape():
    assert migrated(OLD).text.partition("# Mira\n\n")[2] == (
        "## State\nMet at the fair.\n\n- **stage:** friend · src: `tg://1/2`\n\n- **city:** Ghent · src: `tg://1/2`\n"
        "- **next_action:** Send deck - then call — soon · src: `frontmatter` · _needs upgrade_\n\n"
        "## History\n\n## Log\n\n### 3 Feb 2026 Lunch\nSoup.\n#### Menu\nLeek.\n\n"
        "### 2026-01-10 — Call\nFirst call.\n\n### 2026-01-10 — Call\nSecond call.\n\n"
        "### 2026-01-05 Fair\n- **summary:** Stand 4.\n"
    )
    assert migrated(ATLAS).text == ATLAS


def test_the_commands_show_first_and_go_on_past_unreadable_notes(sam):
    left = {"Yaml.md": b"---\ntype: [person\n---\n", "Latin.md": b"---\ntype: person\n---\n\xeb", "Diary.md": b"# Hi\n"}
    left["Open.md"] = b"---\ntype: person\n# Open\n"
    for name, content in left.items():
        sam.note(name, content)
    sam.note("people/Mira.md", OLD)
    for command in ("migrate", "groom"):
        before = sam.read("people/Mira.md")
        shown = sam.run("notes", command)
        assert "+++ b/people/Mira.md" in shown.out and sam.read("people/Mira.md") == before
        assert all(f"{name}.md is left alone" in shown.err for name in ("Yaml", "Latin", "Open"))
        assert [row["path"] for row in sam.json("notes", command, "--apply") if row["applied"]] == ["people/Mira.md"]
        assert sam.json("notes", command, "--glob", "people") == []
    sam.run("notes", "lint", "--glob", "people")
    assert {name: (sam.vault / name).read_bytes() for name in left} == left
