"""What the briefs, NOW.md and answers say of people who are away."""

from datetime import date

import pytest

from pulse.voice.away import Away, away_phrase
from tests.resident import at
from tests.voice.homes import task
from tests.voice.test_meetings import meeting, morning

UNTIL_THE_16TH = "2026-02-27 to 2026-03-16 — On holiday"


def noted(sam, name, kind="person", dated=" · src: `tg://1/2` · 2026-02-25", **facts):
    bullets = "".join(f"- **{key}:** {value}{dated}\n" for key, value in facts.items())
    sam.note(f"people/{name}.md", f"---\ntype: {kind}\n---\n\n## State\n\n{bullets}\n## Log\n")


def wait(sam, person="Tom Berg", due="2026-03-01"):
    fields = f"type: workthread\nstatus: waiting\npeople: [{person}]\ndue: {due}"
    sam.note(f"threads/{person}.md", f"---\n{fields}\n---\n# Keys from {person}\n")


def review(guest="Tom Berg"):
    return [meeting("Review", "0302T1400", f"ATTENDEE;CN={guest}:mailto:guest@example.org")]


@pytest.mark.parametrize(
    ("away", "words"),
    [
        (Away(None, date(2026, 3, 16)), "is away until the 16th"),
        (Away(date(2026, 3, 1), date(2026, 4, 3)), "is away until Fri 3 Apr"),
        (Away(date(2026, 4, 13), date(2026, 4, 24)), "is away from Mon 13 to Fri 24 Apr"),
        (Away(date(2026, 3, 3), date(2026, 3, 3), is_tentative=True), "may be away tomorrow"),
        (Away(date(2026, 8, 1), date(2026, 8, 31), is_rough=True), "is away in August"),
        (Away(None, date(2026, 6, 1), is_rough=True), "is away until about 1 Jun"),
        (Away(date(2026, 5, 1), None), "is away from Fri 1 May"),
    ],
)
def test_an_absence_in_plain_words(away, words):
    assert away_phrase(away, date(2026, 3, 2)) == words


def test_a_guest_who_is_away_is_named_beside_the_meeting(sam):
    noted(sam, "Tom Berg", away=UNTIL_THE_16TH, preference_2="Prefers calls")
    text = morning(sam, review())
    assert "14:00 Review, with Tom Berg (Tom is away until the 16th)" in text
    assert "Good to know: Tom Berg (preference: Prefers calls)." in text


def test_a_task_tells_of_an_absence_only_if_it_begins_before_the_task_is_due(sam):
    for name, due in {"Tom Berg": "2026-04-17", "Ana Silva": "2026-04-10"}.items():
        noted(sam, name, away="2026-01-05 to 2026-01-09 — Skiing", away_2="2026-04-13 to 2026-04-24 — Holiday")
        task(sam, name, f"Write to {name}", person=name, due=due)
    for text in (morning(sam), sam.read("NOW.md")):
        assert "Tom is away from Mon 13 to Fri 24 Apr)" in text and text.count("away") == 1


def test_the_focus_tells_of_an_absence_that_the_owner_typed_and_that_does_not_move_along(sam):
    noted(sam, "Tom Berg", dated="", away="the rest of the week")
    task(sam, "deck", "Send Tom the deck", person="Tom Berg")
    assert ". Tom is away until the 8th.\n" in morning(sam, review())
    noted(sam, "Tom Berg", dated="", away="the rest of the week", role="Architect")
    sam.wake(at("06:00", 10))
    assert "away" not in sam.said("morning")[-1]


def test_nobody_is_chased_until_they_are_back(sam):
    noted(sam, "Tom Berg", away=UNTIL_THE_16TH)
    wait(sam)
    task(sam, "deck", "Send Tom the deck", person="Tom Berg")
    text = morning(sam, review())
    assert "Late: Keys from Tom Berg (was due yesterday; Tom is away until the 16th).\n" in f"{text}\n"
    assert "nudge" not in text and text.count("away") == 1
    assert "Tom is away until the 16th" in sam.run("say", "what am I waiting for").out
    for day in (16, 17):
        sam.wake(at("06:00", day))
    assert ["draft a nudge to Tom" in brief for brief in sam.said("morning")] == [False, False, True]


@pytest.mark.parametrize(("person", "other"), [("Tom Berg", "Tom Berg (2)"), ("Tom", "Tom Lind")])
def test_a_name_that_could_be_two_people_is_not_away(sam, person, other):
    noted(sam, person, away=UNTIL_THE_16TH)
    noted(sam, other, role="Baker")
    wait(sam, person)
    assert "away" not in morning(sam) + sam.read("NOW.md")


def test_an_idle_wake_keeps_the_absence_in_now_without_loading_the_notes_code(sam):
    noted(sam, "Tom Berg", away="until 16 March")
    wait(sam)
    morning(sam)
    _, imports = sam.spawn("wake", PYTHONPROFILEIMPORTTIME="1").communicate()
    assert "Tom is away until the 16th" in sam.read("NOW.md") and "pulse.voice.now" in imports
    assert "pulse.notes" not in imports and "language.absences.gloss" not in imports


def test_questions_about_an_absence(sam):
    noted(sam, "Tom Berg", away=UNTIL_THE_16TH)
    noted(sam, "Ana Silva", away="2026-01-05 to 2026-01-09 — Skiing")
    morning(sam)
    for words in ("when is Tom back?", "is tom away", "Wanneer is Tom terug?", "¿Cuándo vuelve Tom?"):
        assert sam.run("say", words).out.startswith(
            "Tom Berg is away until the 16th: On holiday (Wed 25 Feb, tg://1/2)"
        )
    assert sam.run("say", "is Ana on holiday?").out.startswith("I know of no absence of Ana Silva")


def test_what_matters_now_comes_first_in_an_answer(sam):
    facts = {"diet": "Vegan", "role": "Architect", "preference": "Calls", "blocker": "resolved — The visa"}
    facts |= {"decision": "Oak", "decision_2": "Pine", "blocker_2": "The permit", "away": "2026-01-05 — Ill"}
    noted(sam, "Tom Berg", **facts, away_2=UNTIL_THE_16TH)
    noted(sam, "Atlas", "deal", contact="[[Tom Berg]]", news="Budget approved")
    morning(sam, review())
    first = ["away until the 16th: On holiday", "blocker: The permit", "decision: Pine", "Atlas: Budget approved"]
    for words in ("who is Tom?", "prep me for my 2pm"):
        lines = [line[2:].partition(" (")[0] for line in sam.run("say", words).out.splitlines() if line[:2] == "- "]
        assert lines[:6] == [*first, "preference: Calls", "role: Architect"]
