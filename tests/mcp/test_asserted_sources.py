import re

import pytest

AGENT = "agent claude-code"
NOTE = "people/Ana.md"


@pytest.fixture
def assert_role(call):
    return lambda source: call("fact_write", path=NOTE, key="role", value="Treasurer", source=source)


def asserters(sam, words="treasurer"):
    return [hit["asserted_by"] for hit in sam.json("search", words)]


def test_a_fact_and_its_entry_show_the_agent_whose_source_pulse_has_not_read(sam, call, assert_role):
    assert_role("gmail://1")
    assert asserters(sam) == [hit["asserted_by"] for hit in call("search", query="treasurer")["hits"]] == [AGENT] * 2
    assert sam.run("search", "treasurer").out.count(f"\tsource asserted by {AGENT}, not read by Pulse\n") == 2


def test_a_source_that_pulse_has_read_is_not_marked_even_if_it_read_it_later(sam, assert_role):
    assert_role("jsonl://feed/m")
    sam.hear("m", "Lovely weather today.")
    sam.wake()
    assert asserters(sam) == [None] * 2
    assert_role("jsonl://feed/m")
    assert asserters(sam) == [None] * 2


def test_a_source_that_the_owner_typed_stays_theirs_when_an_agent_cites_it_too(sam, assert_role):
    sam.note(NOTE, "---\ntype: person\n---\n## State\n- **city:** Ghent · src: `gmail://1` · 2026-02-01\n")
    assert_role("gmail://1")
    assert (asserters(sam, "ghent"), asserters(sam)) == ([None], [AGENT] * 2)


def test_the_mark_outlasts_edits_and_the_home(sam, assert_role, tmp_path):
    assert_role("gmail://12")
    written = sam.read(NOTE)
    own = "## State\n\n- **city:** Ghent · src: `gmail://1` · 2026-02-01"
    sam.note(NOTE, re.sub(r" · by: .*|- \*\*asserted-by.*\n", "", written).replace("## State\n", own))
    assert (asserters(sam, "ghent"), asserters(sam)) == ([None], [AGENT] * 2)

    other = type(sam)(tmp_path / "other")
    other.note(NOTE, re.sub(r" · by: .*", "", written))
    assert asserters(other) == [AGENT] * 2


def test_a_source_in_an_agents_plain_note_is_marked_too(sam, call):
    call("note_create", path="Club.md", text="- Bo is treasurer · src: `gmail://1` · 2026-02-01\n- No treasurer yet\n")
    assert asserters(sam) == [AGENT, None]


@pytest.mark.parametrize("question", ["Who is Ana?", "Prepare me for my meeting with Ana"])
def test_an_answer_marks_the_source_as_a_search_does(sam, assert_role, question):
    sam.note(NOTE, "---\ntype: person\n---\n## State\n- **city:** Ghent · src: `gmail://2` · 2026-02-01\n")
    assert_role("gmail://1")
    answer = sam.run("say", question).out
    assert f"gmail://1, source asserted by {AGENT}, not read by Pulse)" in answer and "gmail://2)" in answer
