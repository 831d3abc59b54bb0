"""What one run has worked out saves the next the work, and never makes it wrong."""

import subprocess
import sys

from canon.records import Records
from tests.resident import at
from tests.tend.vaults import OTHERS, ai, edit, fill, lane, tend, tend_once


def test_with_nothing_new_no_model_is_loaded(sam):
    sam.run("task", "add", "Decide whether to sell the boat")
    tend_once(fill(fill(sam), {"notes/Hub.md": ai("Some words on mending and oiling old garden tools.", "hub")}))
    code = "import sys; from pulse.cli import main\ntry: main()\nfinally: print('onnxruntime' in sys.modules)"
    ran = subprocess.run([sys.executable, "-c", code, "tend", "-q"], env=sam.env(), capture_output=True, check=True)
    assert ran.stdout.split() == [b"False"]


def test_a_note_that_has_not_changed_is_not_read_again(sam, monkeypatch):
    tend_once(fill(sam, OTHERS | {"people/Ana.md": "---\ntype: person\n---\nA landlady."}))
    read, text = set(), Records.text
    monkeypatch.setattr(Records, "text", lambda self, record, *more: read.add(record.path) or text(self, record, *more))
    edit(sam, "notes/Owls.md", "silent", "very quiet")
    sam.now = at("09:00", day=3)
    tend_once(sam)
    assert {path for path in read if path.startswith(("notes/", "people/"))} == {"notes/Owls.md"}


def test_an_old_note_is_linked_to_a_new_one_that_it_names(sam):
    tend(fill(sam, OTHERS | {"notes/Night.md": ai("A barn swallow sleeps by then."), "Mine.md": "A barn swallow!"}))
    tend(fill(sam, {"notes/Barn swallow.md": "It nests on beams."}))
    assert "[[Barn swallow|barn swallow]]" in sam.read("notes/Night.md")
    assert "[[Mine]] mentions" in sam.read("meta/Suggestions.md")
    (sam.vault / "notes/Barn swallow.md").unlink()
    tend(sam)
    assert "[[Mine]] mentions" not in sam.read("meta/Suggestions.md")


def test_time_alone_promotes_a_note_and_brings_a_lint_finding(sam):
    state = "## State\n\n- **next_action:** call by 2026-03-10 · src: `gmail://1` · 2026-03-01\n\n## Log\n"
    person = f"---\ntype: person\nnext_action: call by 2026-03-10\n---\n[[Idea]]\n\n{state}"
    tend(fill(sam, OTHERS | {"notes/Idea.md": ai("Rent umbrellas.", "fleeting", "2026-03-01"), "Ana.md": person}))
    assert "fleeting" in sam.read("notes/Idea.md") and not any("lint" in card for card in lane(sam, "Blocked"))
    sam.now = at("09:00", day=20)
    tend(sam)
    assert "permanent" in sam.read("notes/Idea.md") and "stale-next-action" in sam.read("meta/Vault health.md")


def test_forgetting_someone_leaves_no_memo_of_them(sam):
    tend(fill(sam, OTHERS | {"people/Quirin Zappel.md": "---\ntype: person\naliases: [Zappelino]\n---\nA tenant."}))
    sam.run("forget", "people/Quirin Zappel.md", "--yes")
    with sam.canon() as canon:
        assert "Zappel" not in str(list(canon.memos.every()))
