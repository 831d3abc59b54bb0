import pytest

from canon.graph import Graph
from canon.markdown.note import Note
from tests.memory.test_forget import traces
from tests.resident import at

ANA = "people/Ana Silva.md"
OLD_ENTRIES = "".join(
    f"### 2026-01-05 — Talk {number}\n- **src:** `tg://1/{number}`\n- **summary:** Of [[Topic {number}]].\n\n"
    for number in range(150)
)


@pytest.fixture
def busy(sam, judge):
    """Ana's note is long, and one wake has written it five times. One of her asks names Zoë."""
    sam.note(ANA, f"---\ntype: person\n---\n\n## State\n\n## Log\n\n{OLD_ENTRIES}")
    for number, thing in enumerate(["the ferns", "the roses of Zoë Quaresma", "the lawn", "the hedge", "the pots"]):
        sam.hear(f"m{number}", f"Could you water {thing}?")
        judge.on(f"m{number}", "request", f"Water {thing}")
    sam.first = sam.wake(at("09:00"), judge=judge)
    return sam


def texts(sam):
    with sam.canon() as canon:
        return [revision.text for revision in canon.history.of(canon.get(ANA).number)]


def test_each_revision_takes_the_room_of_its_change_and_reads_whole(busy, judge):
    busy.hear("later", "Could you water the tree?", at("09:10"))
    second = busy.wake(at("09:30"), judge=judge.on("later", "request", "Water the tree"))
    history = texts(busy)
    assert [len(Note(text).entries) for text in history] == list(range(150, 157))
    assert busy.run("get", ANA, "--revision", 3).out == history[2]
    with busy.canon() as canon:
        stored = canon.db.value("select sum(length(text)) from revisions where path = ?", ANA)
        assert stored < len(history[0]) + len(history[-1]) + 500
        assert sum(edge.source == ANA for edge in Graph(canon).edges) == 156
    assert busy.json("search", "Topic 75")[0]["path"] == ANA
    assert all(busy.json("replay", wake.id)["identical"] for wake in (busy.first, second))
    busy.run("undo", busy.first.id)
    assert [entry.title for entry in Note(busy.read(ANA)).entries[:2]] == ["Water the tree", "Talk 0"]


def test_forgetting_reaches_into_deltas_and_leaves_the_rest_of_history(busy):
    with busy.canon() as canon:  # This puts the name into a delta, and into no later text.
        canon.edit(canon.get(ANA), lambda note: note.with_lines("Quaresma rang.\n"), author="tend 1", why="edited")
        canon.edit(canon.get(ANA), lambda note: type(note)(note.text[:-15]), author="tend 1", why="edited")
        assert isinstance(canon.db.value("select text from revisions where instr(text, 'Quaresma rang')"), bytes)
    before = texts(busy)
    busy.run("forget", "Zoë Quaresma", "--also", "Quaresma", "--yes")
    assert traces(busy, "quaresma") == []
    after = texts(busy)
    assert after[:2] == before[:2] and all(OLD_ENTRIES in text for text in after)
    assert "Water the pots" in after[5] and "Water the pots" not in after[4]
