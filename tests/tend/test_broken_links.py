import pytest

from tests.tend.vaults import fill, lane, tend

NOTES = {"notes/Composting.md": "# Composting\n\n[[Week 11]] [[Maria]] [[Plan A]]"} | {
    f"notes/{name}.md": "[[Composting]]" for name in ("Week 11", "Maria", "Plan A")
}


@pytest.mark.parametrize(
    ("link", "is_broken"),
    [
        ("[[Beekeeping]]", False),
        ("[[Node.js]]", False),
        ("[[Week 12]]", False),
        ("[[Plan B]]", False),
        ("[[Mario]]", False),
        ("[[Compsoting]]", True),
        ("[[Compostings]]", True),
        ("[[garden/Composting]]", True),
        ("[[Composting#Worms]]", True),
        ("![[Beekeeping]]", True),
        ("[[hive.pdf]]", True),
        ("[bees](Beekeeping.md)", True),
    ],
)
def test_only_a_link_that_broke_is_a_chore(sam, link, is_broken):
    tend(fill(sam, NOTES | {"notes/Plans.md": f"[[Maria]] and {link}"}), "health")
    assert (sam.vault / "meta/Vault health.md").exists() == is_broken


@pytest.mark.parametrize("new_name", [None, "Apiary.md"])
def test_a_link_to_a_note_that_was_deleted_or_renamed_is_broken(sam, new_name):
    tend(fill(sam, NOTES | {"notes/Plans.md": "[[Maria]] [[Bees]]", "Bees.md": "[[Maria]] keeps them."}), "health")
    (sam.vault / "Bees.md").rename(sam.vault / new_name if new_name else sam.root / "gone.md")
    tend(sam, "health")
    assert lane(sam, "Blocked") == ["Mend 1 broken link, listed in Vault health"]
