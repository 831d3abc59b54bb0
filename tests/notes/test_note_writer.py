import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from canon.errors import BadInputError
from canon.markdown.note import Note
from canon.text import one_line, unescape
from pulse.notes.lint import lint
from pulse.notes.writer import Assertion, with_payload, write_notes
from tests.notes.samples import ATLAS, SAVED_AS, TODAY, entity, fact, messy_notes, payload

PATH = "deals/Atlas.md"
OFFER = payload(fact("stage", "5-negotiating — at 12 months"))


def after(*payloads, text=ATLAS, **options):
    for said in payloads:
        text = with_payload(text, said, path=PATH, **options)
    return text


def test_a_write_updates_the_log_state_and_frontmatter():
    assert after(OFFER) == ATLAS.replace("stage: 4-proposal", "stage: 5-negotiating").replace(
        "4-proposal · src: `gmail://aa11` · 2026-02-01 · score: 7.0",
        "5-negotiating — at 12 months · src: `gmail://bb22` · 2026-03-02 · score: 8.0",
    ).replace(
        "## Log\n\n",
        "## Log\n\n### 2026-03-02 — Offer\n- **src:** `gmail://bb22`\n- **summary:** An offer.\n"
        "- **facts-touched:** stage\n- **fact-scores:** `stage=8.0(state_log)`\n\n",
    )


@given(messy_notes())
def test_a_write_changes_only_its_own_lines_and_is_idempotent(text):
    new = after(OFFER, text=text)
    remaining = iter(Note(new).lines)
    assert all(any(kept.startswith(line) for kept in remaining) for line in Note(text).lines if "**stage" not in line)
    assert Note(new).state["stage"].value.startswith("5-negotiating")
    assert new.startswith("\ufeff") == text.startswith("\ufeff")
    assert new.count("\r\n") in (0, new.count("\n"))
    assert after(OFFER, text=new) == new


@pytest.mark.parametrize("way", SAVED_AS)
def test_a_write_finds_its_places_however_the_note_is_saved(way):
    text = after(OFFER, text=SAVED_AS[way](ATLAS))
    note = Note(text)
    assert (len(note.sections), len(note.bullets), len(note.entries)) == (3, 2, 2)
    assert note.document.fields["stage"] == "5-negotiating" and not lint(text, today=TODAY)


@given(st.lists(st.sampled_from([*"\n`·\\:'#-", "## Log", "src:", " `tg://9/9`", "%%", "<!--", "-->", "```"])))
def test_no_words_become_structure(pieces):
    words = "a" + "".join(pieces)
    hostile = payload(fact("next_action", words), title=words, summary=words)
    text = after(hostile)
    note = Note(text)
    assert (len(note.sections), len(note.bullets), len(note.entries)) == (3, 3, 2)
    assert note.state["next_action"].sources == ("gmail://bb22",)
    assert unescape(note.state["next_action"].value) == unescape(one_line(words))
    assert not lint(text, today=TODAY) and after(hostile, text=text) == text


@pytest.mark.parametrize(
    ("src", "ratings", "more", "score_and_route"),
    [
        ("gmail://1", (9, 9, 9), {}, (8.1, "state_log")),
        ("sam-said://2026-03-02", (5, 7, 6.5), {}, (6.0, "state_log")),
        ("vadimgest://hlopya/1", (10, 10, 10), {}, (8.5, "state_log")),
        ("obsidian://A#B", (9, 9, 9), {}, (6.8, "state_log")),
        ("gmail://1", (8, 8, 8), {"hearsay": True}, (6.1, "state_log")),
        ("gmail://1", (10, 6, 10), {}, (8.1, "log_only")),
        ("other://1", (9, 9, 9), {}, (5.4, "log_only")),
        ("browser://a", (7, 7, 7), {}, (3.2, "skip")),
        ("gmail://1", (1, 7, 1), {"kind": "Commitment"}, (2.3, "state_log")),
        ("gmail://1", (1, 7, 1), {"key": "payment_terms"}, (2.3, "state_log")),
        ("gmail://1", (10, 4, 10), {"kind": "deadline"}, (7.7, "skip")),
    ],
)
def test_a_fact_is_scored_and_routed(src, ratings, more, score_and_route):
    rated = dict(zip(("importance", "confidence", "durability"), ratings, strict=True))
    said = payload({"key": "city", "value": "Ghent", **rated, **more}, src=src)
    assert said.facts[0].score_and_route(said.sources) == score_and_route
    note = Note(after(said))
    assert (said.facts[0].key in note.state) == (score_and_route[1] == "state_log")
    assert bool(note.entries[0].scores) == (score_and_route[1] != "skip")


def test_the_same_source_merges_and_another_may_extend():
    more = payload(fact("term", "12 months"), summary="And a term.", mentions=["[[people/Ana Silva|Ana]]"])
    note = Note(after(OFFER, more, payload(src="gmail://cc33", extends="gmail://bb22"), more))
    [entry, _] = note.entries
    assert (entry.summary, entry.touched, entry.mentions) == ("An offer. And a term.", ["stage", "term"], ["Ana Silva"])
    assert entry.sources == ("gmail://bb22", "gmail://cc33")


@pytest.mark.parametrize("day", ["2026-03-02", "2026-03-03"])
@pytest.mark.parametrize("operation", ["UPDATE", "DELETE"])
def test_repeating_an_overtaken_payload_changes_nothing(day, operation):
    text = after(OFFER, payload(fact("stage", "6-signed", operation=operation), src="gmail://cc33", date=day))
    assert Note(text).document.fields.get("stage") == {"UPDATE": "6-signed"}.get(operation)
    assert after(OFFER, text=text) == text and not lint(text, today=TODAY)


def test_an_older_fact_goes_to_its_place_in_the_log():
    note = Note(after(OFFER, payload(fact("stage", "2-met"), date="2026-02-10", src="gmail://00")))
    assert [entry.day.day for entry in note.entries] == [2, 10, 1]
    assert note.state["stage"].sources == ("gmail://bb22",)


def test_operations():
    said = payload(
        fact("people", "[[Bo]]", operation="add"),
        fact("mood", "good", operation="LOG_ONLY"),
        fact("stage", "9", operation="NOOP"),
    )
    note = Note(after(said, said))
    assert {key: bullet.value for key, bullet in note.state.items()} == {
        "stage": "4-proposal",
        "people": "[[Ana Silva]], [[Bo]]",
    }
    assert list(note.entries[0].scores) == ["people", "mood"]
    assert "- **facts-touched:** —" in after(payload())


def test_an_assertion_shows_in_state_and_log():
    assert after(OFFER, asserted=Assertion("claude", False)).count("claude (source not read by Pulse)") == 2


def test_notes_are_made_and_linked_in_one_commit_or_not_at_all(sam):
    sam.note("people/Ana Silva.md", "---\ntags: person\naliases: [Aninha]\n---\n")
    for name in ("Will", "Silva", "Acme Inc."):
        sam.note(f"people/{name}.md", entity())
    sam.note("people/Broken.md", "---\ntype: [\n---\n")
    said = payload(summary="aninha? ANA SILVA's boss at Acme Inc. will call.")
    with sam.canon() as canon:
        with pytest.raises(BadInputError, match=r"Broken\.md is left alone"):
            write_notes(canon, {PATH: said, "people/Broken.md": said}, author="test")
        assert not (sam.vault / PATH).exists()
        with canon.transaction():
            assert len(write_notes(canon, {PATH: said, "people/Ana Silva.md": said}, author="test")) == 2
    assert Note(sam.read(PATH)).document.fields == {"type": "deal"}
    assert Note(sam.read(PATH)).entries[0].mentions == ["Ana Silva", "Acme Inc."]
    assert Note(sam.read("people/Ana Silva.md")).entries[0].mentions == ["Acme Inc."]


def test_the_command_takes_a_payload_however_it_is_saved(sam):
    note = sam.note(PATH, ATLAS)
    plain = OFFER.model_dump_json(indent=1, exclude_defaults=True)
    shouted = plain.replace('"src"', '"SRC"').replace("state_log", "STATE_LOG").replace('"stage"', '"Stage"')
    assert "+stage: 5-negotiating" in sam.run("notes", "write", PATH, "--payload", "-", stdin=plain.encode()).out
    assert note.read_text() == ATLAS
    saved = [shouted.encode(), plain.replace("\n", "\r\n").encode("utf-8-sig"), plain.encode("utf-16")]
    for path, content, new in zip([PATH.upper(), "atlas", PATH], saved, [True, False, False], strict=True):
        told = sam.json("notes", "write", path, "--payload", "-", "--apply", stdin=content)
        assert (told["changed"], told["applied"], note.read_text()) == (new, new, after(OFFER))


def test_a_bad_payload_or_target_is_refused_with_its_cause(sam):
    sam.note("tasks/bike.md", "---\nstatus: todo\n---\n# Bike\n")
    good = OFFER.model_dump(mode="json", exclude_defaults=True)
    refusals = {
        "line 1, column 2": "{",
        "one JSON object": "[]",
        "nests too deeply": "[" * 100_000,
        "`src` twice": '{"src": 1, "src": 2}',
        "more than one date": json.dumps(good | {"date": "02/03/2026"}),
        "is not a source": json.dumps(good | {"src": "Ana told me"}),
        "`fact`: there is no such key": json.dumps(good | {"fact": []}),
        "`facts[0]`: give `score`": json.dumps(good | {"facts": [{"key": "a", "value": "b"}]}),
        "`facts[0].score`": json.dumps(good | {"facts": [fact("a", "b", score=11)]}),
    }
    for cause, text in refusals.items():
        assert cause in sam.run("notes", "write", PATH, "--payload", "-", "--apply", stdin=text.encode(), code=2).err
    for path in ("../out.md", "tasks/bike.md", "NOW.md"):
        sam.run("notes", "write", path, "--payload", "-", "--apply", stdin=json.dumps(good).encode(), code=2)
    assert not (sam.vault / PATH).exists()
