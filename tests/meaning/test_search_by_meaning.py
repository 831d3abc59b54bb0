import fcntl
import sqlite3
from contextlib import closing, contextmanager

import pytest

from pulse.mcp.server import TOOLS, answer
from pulse.meaning import search, vectors

ANA = """---
type: person
---
# Ana Silva

## State

- **role:** Architect · src: `tg://1/1` · 2026-01-01
- **diet:** Vegetarian · src: `tg://1/2` · 2026-02-01

## Log

### 2026-02-03 — Call
- **src:** `hlopya://cc`
- **summary:** She is expecting a baby in September.
"""
CAR = "The choir sang well. Bo Lund came by with plums. The car makes a rattling noise, so it goes to the garage."


@pytest.fixture
def sam(sam):
    sam.note("people/Ana Silva.md", ANA)
    sam.note("Mortgage.md", "# Mortgage\n\nThe fixed rate ends in June.\n")
    sam.note("Diary.md", f"# Diary\n\nIt rained all day.\n\n{CAR}\n")
    return sam


def found(sam, *arguments, keys=("text",)):
    return [tuple(hit[key] for key in keys) for hit in sam.json("search", *arguments)]


def test_a_claim_is_found_in_other_words_and_languages_with_its_source(sam):
    for query, claim in {
        "home loan": ("The fixed rate ends in June.", None, None, 3),
        "prêt immobilier": ("The fixed rate ends in June.", None, None, 3),
        "who is vegetarian": ("diet: Vegetarian", "tg://1/2", "2026-02-01", 9),
        "is Ana pregnant?": ("Call: She is expecting a baby in September.", "hlopya://cc", "2026-02-03", 13),
        "vehicle repair": (CAR, None, None, 5),
    }.items():
        assert found(sam, query, keys=("text", "source", "date", "line", "found_by")) == [(*claim, "meaning")], query
    assert sam.run("search", "home loan").out.endswith("\tMortgage.md\t\t\tfound by meaning\n")
    [hit] = answer(sam.home, "claude", TOOLS["search"], {"query": "home loan"})["hits"]
    assert (hit.path, hit.found_by) == ("Mortgage.md", "meaning")


def test_words_that_match_need_no_vectors_and_come_first(sam, encoded):
    sam.note("Cat.md", "The cat is pregnant.")
    assert found(sam, "pregnant", keys=("id", "found_by")) == [("Cat", "words")] and encoded == []
    both = found(sam, "pregnant", "--meaning", keys=("id", "found_by"))
    assert both == [("Cat", "words"), ("Ana Silva", "meaning")]


def test_nonsense_other_topics_and_absent_names_find_nothing(sam):
    absent = (
        "Ana Costa",
        "anna",
        "bo lindqvist",
        "is Bruno vegetarian",
        "is Bo vegetarian",
        "tg://1/9",
        "mortgage 4471",
    )
    for query in ("xyzzy plugh", "volcano eruption", "?!", "Lisbon", *absent):
        assert found(sam, query) == [], query


def test_what_was_forgotten_edited_or_deleted_is_not_found(sam):
    assert found(sam, "home loan")
    sam.note("Ladder.md", "Ana Silva lent me a ladder.")
    sam.run("forget", "Ana Silva", "--yes")
    sam.note("Diary.md", "It rained all day.")
    (sam.vault / "Mortgage.md").unlink()
    for query in ("Ana Silva", "ana silva ladder", "who is vegetarian", "vehicle repair", "home loan"):
        assert found(sam, query) == [], query


def test_a_search_out_of_time_says_what_it_has_not_covered(sam, monkeypatch):
    monkeypatch.setattr(search, "CATCH_UP_SECONDS", 0)
    ran = sam.run("search", "home loan", "--json")
    assert ran.out == "[]\n" and "`pulse tend`" in ran.err
    assert "`pulse tend`" in answer(sam.home, "claude", TOOLS["search"], {"query": "home loan"})["gaps"][0]
    with sam.canon() as canon:
        vectors.refresh(canon)
    ran = sam.run("search", "home loan")
    assert "Mortgage.md" in ran.out and ran.err == ""


@contextmanager
def pulses_lock(home):
    with home.database_path.with_suffix(".lock").open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


@contextmanager
def sqlites_lock(home):
    with closing(sqlite3.connect(home.database_path)) as connection:
        connection.execute("begin immediate")
        yield


@pytest.mark.parametrize("lock", [pulses_lock, sqlites_lock])
def test_a_search_answers_while_another_process_writes(sam, lock):
    sam.run("search", "mortgage")
    sam.note("new.md", "An edit that cannot be taken in.")
    with lock(sam.home):
        ran = sam.run("search", "home loan")
        assert answer(sam.home, "claude", TOOLS["search"], {"query": "mortgage"})["hits"]
    assert "Mortgage.md" in ran.out and "latest edits may be missing" in ran.err


def test_without_its_model_a_search_says_so(sam, monkeypatch):
    monkeypatch.setattr(vectors, "TOPIC_HEAD", "absent.onnx")
    monkeypatch.setattr(vectors, "_weights_digest", vectors._weights_digest.__wrapped__)
    ran = sam.run("search", "home loan")
    assert ran.out == "Nothing found.\n" and "Install Pulse again" in ran.err


def test_a_search_whose_words_match_imports_no_model(sam):
    out, imports = sam.spawn("search", "mortgage", PYTHONPROFILEIMPORTTIME="1").communicate()
    assert "Mortgage.md" in out and "canon.search" in imports
    assert "numpy" not in imports and "onnxruntime" not in imports
