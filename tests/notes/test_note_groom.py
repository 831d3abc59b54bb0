import json
from dataclasses import replace
from datetime import date

import pytest
from hypothesis import given

from canon.markdown.note import Note
from pulse.notes.groom import GroomContext, groomed
from pulse.notes.index import overdue_notes
from pulse.notes.lint import lint
from pulse.notes.loops import roll_follow_up
from pulse.notes.meetings import facts_of_held_meeting
from pulse.notes.writer import with_payload
from tests.notes.samples import ATLAS, TODAY, entity, entry, messy_notes, payload

HELD = ("The demo went well.", "Thank you for your time!", "Had lunch.")
CONTEXT = GroomContext("people/Mira K.md", TODAY, {"bo": "Bo"}, shows_meeting_held=HELD.__contains__)


def groom(text):
    """The note, once grooming is shown to leave nothing for lint or for a second run."""
    mended = groomed(text, CONTEXT)
    assert bool(mended.repairs) == (mended.text != text)
    assert not groomed(mended.text, CONTEXT).repairs
    assert not lint(mended.text, today=TODAY, known=CONTEXT.known)
    return mended.note


@given(messy_notes())
def test_grooming_is_idempotent(text):
    once = groomed(text, CONTEXT).text
    assert groomed(once, CONTEXT).text == once


def test_the_frontmatter_and_mentions_are_completed():
    note = groom(ATLAS.replace("stage: 4-proposal", "stage: 3-demo").replace("Sent.", "Sent to Bo."))
    assert str(note) == ATLAS.replace("- **summary:** Sent.", "- **mentions:** [[Bo]]\n- **summary:** Sent to Bo.")


def test_a_double_source_becomes_the_newest_real_one():
    cites = (
        "src: `tg://1/9` · 2026-02-09 · mine · src: `tg://1/3` · 2026-02-03 · score: 7.0 · src: `tg://bo/2026-02-11`"
    )
    note = groom(entity(extra=f"- **city:** Ghent · {cites}\n"))
    assert "- **city:** Ghent · src: `tg://1/9` · 2026-02-09 · score: 7.0 · mine\n" in str(note)


def test_an_unsourced_bullet_takes_the_source_of_its_entry_or_the_frontmatter():
    log = entry("2026-02-11", "Moved.", more="- **facts-touched:** city\n")
    text = entity(extra="- **city:** Ghent\n- **pet:** cat\n- **links:** [[Bo]]\n", log=log)
    once = groomed(text, CONTEXT)
    assert [bullet.sources for bullet in once.note.bullets] == [("tg://1/2",), (), ()]
    assert [finding.rule for finding in lint(once.text, today=TODAY)] == ["state-sources"]
    assert groom(text.replace("type:", "source: gmail://7\ntype:")).state["pet"].sources == ("gmail://7",)


def test_an_unpromoted_fact_enters_state():
    scores = "- **fact-scores:** `city=7.5(state_log)`, `last_contact=6.4(state_log)`\n"
    note = groom(entity(log=entry("2026-02-11", "Lives in Ghent.", more=scores)))
    assert "- **city:** Lives in Ghent. · src: `tg://1/2` · 2026-02-11 · score: 7.5\n" in str(note)
    assert note.document.fields["last_contact"] == "2026-02-11"


@pytest.mark.parametrize(
    ("day", "summary", "held"),
    [
        ("2026-02-25", "The demo went well. Will send the deck.", True),
        ("2026-02-26", 'She wrote: "Hello Sam. Thank you for your time!"', True),
        ("2026-02-26", "Sie schrieb: „Thank you for your time!“ Nothing else.", True),
        ("2026-02-23", "The demo went well.", False),
        ("2026-02-26", "The demo was cancelled.", False),
        ("2026-02-26", "Had lunch.", False),
        ("2026-04-26", "Thank you for your time!", False),
    ],
)
def test_a_plan_is_completed_only_when_the_log_shows_it(day, summary, held):
    planned = {"demo_scheduled": "2026-02-25 14:00", "demo_slot": "Confirmed for 25 Feb"}
    over = {"demo_completed": "2026-02-25 14:00", "demo_slot": "conducted for 25 Feb"}
    first = entry("2026-02-20", "Planned.", "tg://1/1", "- **fact-scores:** `demo_scheduled=7.0(state_log)`\n")
    note = groom(entity(**planned, log=entry(day, summary) + first))
    assert {key: bullet.value for key, bullet in note.state.items()} == (over if held else planned)
    assert {bullet.sources for bullet in note.bullets} == {("tg://1/2" if held else "tg://1/1",)}


def test_no_sentence_is_read_without_a_past_plan_and_a_later_entry():
    asked = []
    context = replace(CONTEXT, shows_meeting_held=asked.append)
    for day, logged in (("2026-03-04", "2026-03-01"), ("2026-02-25", "2026-02-24"), ("2026-02-25", "2026-02-26")):
        groomed(entity(call_scheduled=day, log=entry(logged, f"Of {logged}.")), context)
    assert asked == ["Of 2026-02-26."]


def test_the_command_asks_the_embedded_model(sam):
    said = {"Held.md": "Danke für das gute Gespräch gestern!", "Missed.md": "Leider konnte ich gestern nicht kommen."}
    for name, words in said.items():
        sam.note(name, entity(meeting_scheduled="2026-02-25", log=entry("2026-02-26", f"Sie schrieb: „{words}“")))
    sam.run("notes", "groom", "--apply")
    assert [list(Note(sam.read(name)).state) for name in said] == [["meeting_completed"], ["meeting_scheduled"]]


def test_thanks_complete_only_the_latest_meeting():
    plans = {"call_scheduled": "2026-02-21", "meeting_scheduled": "2026-02-25"}
    note = groom(entity(**plans, log=entry("2026-02-26", "Thank you for your time!")))
    assert set(note.state) == {"call_scheduled", "meeting_completed"}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"meeting_scheduled": "2026-03-01"}, {"meeting_completed": "2026-03-01"}),
        ({"slot": "confirmed for 1 March"}, {"slot": "conducted for 1 March"}),
        ({"slot": "1 March, to be confirmed"}, None),
        ({"meeting_scheduled": "2026-03-03"}, None),
    ],
)
def test_the_facts_of_a_held_meeting_can_be_written(before, after):
    facts = facts_of_held_meeting(Note(entity(**before)), date(2026, 3, 2))
    note = Note(with_payload(entity(**before), payload(*facts), path="Mira.md"))
    assert {key: bullet.value for key, bullet in note.state.items()} == (after or before)


def test_a_stage_that_says_scheduled_is_completed_too():
    note = groom(entity("deal", stage="3-demo_scheduled", log=entry("2026-02-26", "The demo went well.")))
    assert note.state["stage"].value == note.document.fields["stage"] == "3-demo_completed"
    assert not groomed(entity("deal", stage="3-demo_scheduled", log=entry("2026-02-26", "Had lunch.")), CONTEXT).repairs


def test_the_entry_of_a_roll_is_no_proof_of_a_meeting():
    note = groom(entity(follow_up="2026-02-25", meeting_scheduled="2026-03-01"))
    assert note.state["follow_up"].value == "2026-03-02" and "meeting_scheduled" in note.state


@pytest.mark.parametrize(
    ("summary", "state"), [("They want a 12-month term.", {}), ("Now at 5-negotiating.", {"stage": "5-negotiating"})]
)
def test_a_summary_never_stands_in_for_a_stage_or_a_date(summary, state):
    log = entry("2026-02-11", summary, more="- **fact-scores:** `stage=8.0(state_log)`, `follow_up=7.0(state_log)`\n")
    assert {key: bullet.value for key, bullet in groomed(entity("deal", log=log), CONTEXT).note.state.items()} == state


def test_a_whole_number_is_mirrored_without_quotes():
    assert "\nstage: 5\n" in str(groom(entity("deal", stage="5").replace("\nstage: 5", "\nstage: 4")))


def test_a_stale_next_action_becomes_the_latest_open_loop():
    stale = {"next_action": "Send the deck by 2026-02-24"}
    note = groom(entity(**stale, open_loop="Old", log=entry("2026-02-26", "Deck sent. Waiting for their budget.")))
    assert note.document.fields["next_action"] == "Waiting for their budget"
    assert note.state["next_action"].sources == ("tg://1/2",) and "Send the deck" in note.entries[0].summary
    assert not groomed(entity(**stale, open_loop="resolved"), CONTEXT).repairs
    labelled = groom(entity(**stale, log=entry("2026-02-26", "Open loop: their redline.")))
    assert labelled.state["next_action"].value == "their redline"


def test_an_open_task_is_an_open_loop(sam):
    sam.note("tasks/lease.md", "---\nstatus: todo\nperson: Mira\nevidence: gmail://7\n---\n# Sign the lease\n")
    sam.note("Mira.md", entity(next_action="Call on 2026-02-24"))
    sam.run("notes", "groom", "--apply")
    assert "- **next_action:** Sign the lease · src: `gmail://7`\n" in sam.read("Mira.md")


@pytest.mark.parametrize(
    ("kind", "due", "facts", "rolled"),
    [
        ("person", "02-20", {"last_contact": "2026-02-23"}, "03-09"),
        ("person", "02-20", {"last_contact": "2026-02-22"}, None),
        ("person", "03-02", {"last_contact": "2026-03-01"}, None),
        ("person", "02-20", {"call_scheduled": "2026-03-04"}, "03-05"),
        ("person", "02-20", {"call_scheduled": "2026-02-24", "last_contact": "2026-03-01"}, "03-09"),
        ("person", "02-20", {"meeting_completed": "2026-03-01"}, None),
        ("person", "02-20", {"open_question": "Which date?"}, "03-04"),
        ("deal", "02-27", {"stage": "5-negotiating"}, "03-04"),
        ("deal", "02-28", {"stage": "5-negotiating"}, None),
        ("deal", "02-20", {"stage": "4-proposal"}, None),
        ("deal", "02-20", {"stage": "7-won"}, None),
        ("deal", "02-20", {"stage": "5-legal - they lost their lawyer"}, "03-04"),
        ("deal", "03-02", {"stage": "6-legal", "deadline": "2026-03-01"}, "03-04"),
        ("deal", "03-02", {"stage": "6-legal", "deadline": "2026-03-02"}, None),
    ],
)
def test_when_a_follow_up_rolls(kind, due, facts, rolled):
    text = entity(kind, follow_up=f"2026-{due} — ask", **facts)
    assert bool(roll_follow_up(Note(text), TODAY)) == bool(rolled)
    note = groom(text)
    assert note.state["follow_up"].value == f"2026-{rolled or due} — ask"
    assert [logged.sources for logged in note.entries] == ([("executor://2026-03-02",)] if rolled else [])


def test_a_placeholder_is_upgraded_when_exactly_one_message_fits(sam):
    sam.hear("m1", "Yes.", "2026-02-11T12:00+01:00", sender="Mira Kovac", medium="chat")
    sam.hear("m2", "Later.", "2026-02-12T12:00+01:00", sender="Mira Kovac", medium="chat")
    for number in (1, 2):
        sam.hear(f"j{number}", f"Rent {number}.", "2026-02-11T12:00+01:00", sender="Jon Doe", medium="chat")
    cited = ["vadimgest://telegram/mira_2026-02-11_reply", "signal://jon-doe/2026-02-11", "signal://bo/2026-02-11"]
    text = entity(extra="".join(f"- **k{n}:** v · src: `{source}`\n" for n, source in enumerate(cited)))
    text += entry("2026-02-11", "Yes.", cited[0])
    sam.note("Mira.md", text)
    sam.run("source", "add", "gone", "jsonl", f"path={sam.root / 'gone.jsonl'}")
    assert "gone cannot be read" in sam.run("notes", "groom", "--apply").err and sam.read("Mira.md") == text
    sam.run("source", "remove", "gone")
    sam.run("notes", "groom", "--apply")
    assert sam.read("Mira.md") == text.replace(cited[0], "jsonl://feed/m1")


def test_a_placeholder_is_found_in_vadimgest_by_its_chat_and_time(sam):
    said = {"type": "message", "chat": "Mira", "sender": "Mira", "text": "Yes.", "_source": "telegram"}
    records = [
        said | {"id": f"555_{n}", "timestamp": f"2026-02-11T13:5{n}:00+01:00", "source_uri": f"tg://555/{n}"}
        for n in (1, 2)
    ]
    (sam.root / "telegram.jsonl").write_text("".join(f"{json.dumps(record)}\n" for record in records))
    sam.run("source", "add", "digest", "vadimgest", f"path={sam.root / 'telegram.jsonl'}")
    log = entry("2026-02-11", "A.", "vadimgest://telegram/555_13:51") + entry("2026-02-11", "B.", "tg://mira/2")
    sam.note("Mira.md", entity(log=log))
    sam.run("notes", "groom", "--apply")
    assert [logged.sources for logged in Note(sam.read("Mira.md")).entries] == [("tg://555/1",), ("tg://555/2",)]


def test_of_repeated_results_the_newest_stays(sam):
    titles = {"a": "[RESULT] Audit 2026-02-27", "b": "[RESULT] Audit 2026-02-20", "c": "Result: Tax", "d": "Audit"}
    for name, title in titles.items():
        sam.note(f"tasks/{name}.md", f"---\nstatus: todo\n---\n# {title}\n")
    sam.run("notes", "groom", "--apply")
    assert {task["id"] for task in sam.tasks()} == {"a", "c", "d"}
    assert "status: superseded" in sam.read("tasks/b.md") and "[[a]]" in sam.read("tasks/b.md")


def test_silence_follows_state_and_puts_the_most_overdue_first(sam):
    notes = {
        "Quiet": entity(last_contact="2026-02-16"),
        "Recent": entity(last_contact="2026-02-17").replace("last_contact: 2026-02", "last_contact: 2025-02"),
        "Late": entity("deal", follow_up="2026-02-01", last_contact="2025-01-01"),
        "Due": entity("deal", follow_up="2026-03-02"),
        "Lost": entity("deal", follow_up="2026-01-01", stage="lost"),
        "Book": entity("book", last_contact="2020-01-01"),
    }
    for name, text in notes.items():
        sam.note(f"{name}.md", text)
    rows = [(row["name"], row["field"], row["days_overdue"]) for row in sam.json("notes", "silence")]
    assert rows == [("Late", "follow_up", 29), ("Quiet", "last_contact", 14)]
    with sam.canon() as canon:
        assert [note.name for note in overdue_notes(canon, sam.home.config, TODAY, 1)] == ["Late"]
