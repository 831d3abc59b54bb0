import numpy as np
import pytest

from canon.store import Change
from pulse.judge.embedded.topics import topic_of
from pulse.meaning import vectors
from pulse.meaning.passages import passages_of

ANA = """---
type: person
last_contact: 2026-02-01
---
# Ana Silva

## State

- **last_contact:** 2026-02-01 · src: `tg://1/2` · 2026-02-01
- **diet:** Vegetarian · src: `tg://1/2` · 2026-02-01
"""
RYE = """---
tags: [baking]
---
# Rye

**Dark** loaves keep for a [[notes/Time|fortnight]]. %% ask Bo %% See [the recipe](https://x.example/a) for more. ^ab12

```sh
bake --slow
```

<!-- pulse:index -->
- [[Owls]]
<!-- /pulse:index -->

## Related

- [[Tides]]
"""


def refreshed(sam, **bounds):
    with sam.canon() as canon:
        return vectors.refresh(canon, **bounds)


def stored(sam):
    with sam.canon() as canon:
        return dict(map(tuple, canon.db.rows("select record, digests from vectors")))


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_records_vector_is_of_its_title_and_its_own_prose(sam, newline):
    sam.note("Rye.md", RYE.replace("\n", newline))
    with sam.canon() as canon:
        record = canon.get("Rye.md")
        whole, title, *sentences = passages_of(record, canon.records.text(record))
        assert whole.text == "Rye: Dark loaves keep for a fortnight. See the recipe for more."
        assert (title.text, [passage.claim.line for passage in sentences]) == ("Rye", [6, 6])
        assert vectors.of_records(canon, [record]) @ topic_of(whole.text) == pytest.approx([1], abs=1e-3)
        assert vectors.of_records(canon, []).shape == (0, 256)


def test_notes_in_a_script_that_the_encoder_lacks_are_not_alike(sam):
    for name, text in {"Врач": "Завтра иду к врачу.", "Хлеб": "Купить хлеб и молоко."}.items():
        sam.note(f"{name}.md", text)
    with sam.canon() as canon:
        one, other = vectors.of_records(canon, [canon.get("Врач.md"), canon.get("Хлеб.md")])
    assert abs(one @ other) < 0.25 and sam.json("search", "ипотека") == []


def test_only_a_text_that_is_new_is_encoded(sam, encoded):
    sam.note("Ana Silva.md", ANA)
    assert refreshed(sam) == 0 and "diet: Vegetarian" in encoded
    encoded.clear()
    sam.note("Ana Silva.md", ANA.replace("2026-02-01", "2026-02-28"))
    assert refreshed(sam) == 0 and encoded == []
    sam.note("Ana Silva.md", f"{ANA}\nShe keeps bees.\n")
    with sam.canon() as canon:
        assert np.linalg.norm(vectors.of_records(canon, [canon.get("Ana Silva.md")])) == pytest.approx(1)
    assert refreshed(sam) == 0 and encoded == ["Ana Silva: diet: Vegetarian She keeps bees.", "She keeps bees."]


def test_other_weights_make_every_vector_again(sam, encoded, monkeypatch):
    refreshed(sam)
    first = encoded.copy()
    monkeypatch.setattr(vectors, "_weights_digest", lambda: "other")
    refreshed(sam)
    assert first and encoded == first * 2


def test_other_headings_cut_a_note_anew(sam, encoded):
    sam.note("Ana Silva.md", ANA.replace("## State", "## Facts"))
    refreshed(sam)
    encoded.clear()
    sam.run("config", "set", "notes.state_heading", "Facts")
    assert refreshed(sam) == 0 and "Ana Silva: diet: Vegetarian" in encoded


def test_a_bound_leaves_the_rest_for_later_and_canon_keeps_its_number(sam):
    refreshed(sam)
    for name in "abc":
        sam.note(f"{name}.md", "Owls fly silently.")
    with sam.canon() as canon:
        seq = canon.db.seq
        assert [vectors.refresh(canon, **bound) for bound in ({"deadline": 0}, {"limit": 1}, {})] == [3, 2, 0]
        assert canon.db.seq == seq


def test_vectors_go_with_their_file_and_are_not_stored_for_a_text_that_has_changed(sam):
    file = sam.note("a.md", "Owls fly silently.")
    sam.note("b.md", "Rye keeps well.")
    with sam.canon() as canon:
        a, b = canon.get("a.md"), canon.get("b.md")
        [batch] = vectors.make_missing(canon, [a.number, b.number], None)
        canon.commit([Change("b.md", 1, "Rye is dark.")], author="owner", why="put")
        canon.vectors.put(batch)
    assert stored(sam).keys() == {a.number}
    file.unlink()
    refreshed(sam)
    assert stored(sam).keys() & {a.number, b.number} == {b.number}


def test_forgetting_leaves_no_vector_of_a_text_that_had_the_name(sam):
    sam.note("people/Ana Silva.md", ANA)
    sam.note("loses the name.md", "Ana Silva lent me a ladder.")
    sam.note("edited.md", "Ana Silva keeps bees.")
    deleted = sam.note("deleted.md", "Ana Silva sings.")
    before = refreshed(sam) or stored(sam)
    with sam.canon() as canon:
        paths = ("people/Ana Silva.md", "loses the name.md", "edited.md", "deleted.md")
        theirs = [canon.vectors.of(canon.get(path).number, vectors.head()) for path in paths]
    sam.note("edited.md", "Somebody keeps bees.")
    deleted.unlink()
    sam.run("forget", "Ana Silva", "--yes")
    assert stored(sam).keys() == before.keys() - {made.record for made in theirs}
    left = b"".join(file.read_bytes() for file in sam.home.path.glob("pulse.db*"))
    assert not any(made.numbers[:64] in left for made in theirs)
