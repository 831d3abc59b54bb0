"""Errands, waits, notes and facts in the owner's words."""

import pytest


def made(week):
    return {task["title"]: task for task in week.sam.tasks() if not task["evidence_keys"]}


def test_an_errand_keeps_its_date_and_a_place_is_no_person(week):
    week.say("book flights to Lisbon by Friday")
    task = made(week)["Book flights to Lisbon"]
    assert (task["due"], task["person"]) == ("2026-03-13", None)


@pytest.mark.parametrize(
    "words",
    ["add tasks: call the bank, email Priya, book a hotel", "todo:\n- call the bank\n- email Priya\n- book a hotel"],
)
def test_several_errands_are_several_tasks(week, words):
    week.say(words)
    assert set(made(week)) == {"Call the bank", "Email Priya", "Book a hotel"}


def test_a_title_names_its_person_and_a_new_name_is_no_typo(week):
    week.say("told Anna I'd send her the photos by Sunday")
    assert made(week)["Send Anna the photos"]["person"] == "Anna"


def test_an_errand_in_other_words_is_the_task_that_exists(week):
    week.say("remind me to send Henrik the slides tomorrow at 10")
    assert week.task("deck")["remind_at"] == "2026-03-11T10:00" and not made(week)
    week.say("remind me to call the electrician tomorrow at 10")
    week.say("remind me on Friday to thank Henrik for the deck")
    assert set(made(week)) == {"Call the electrician", "Thank Henrik for the deck"}


def test_a_no_to_a_likely_task_still_sets_the_reminder(week):
    assert "Pay the Proximus invoice" in week.orders("remind", target="the gas bill", when="tomorrow at 11")
    week.say("no")
    assert made(week)["The gas bill"]["remind_at"] == "2026-03-11T11:00" and not week.task("invoice")["remind_at"]


def test_a_wait_is_kept_until_it_comes(week):
    week.say("I'm waiting for Sophie to send the option pool numbers by Friday")
    assert "Sophie to send the option pool numbers (due Friday)" in week.say("what am I waiting for?")
    week.say("got the option pool numbers from Sophie")
    assert "Sophie" not in week.say("what am I waiting for?") and not made(week)


def test_a_delegated_task_is_waited_for(week):
    week.say("hand the invoice to Marie")
    task = week.task("invoice")
    assert (task["status"], task["next_actor"]) == ("waiting", "other")
    assert "invoice" in week.say("what does Marie owe me?")


def test_a_note_goes_into_the_log(week):
    week.say("note on the deck: use the new logo")
    assert "use the new logo · src: `owner-said://2026-03-10`" in week.sam.read(week.task("deck")["path"])


@pytest.mark.parametrize("words", ["Tom is away until the 16th", "remember that Tom is away until the 16th"])
def test_a_fact_goes_into_the_persons_note(week, words):
    week.say(words)
    assert "Tom is away until the 16th · src: `owner-said://2026-03-10`" in week.sam.read("people/Tom Janssens.md")
    assert "away until the 16th" in week.say("who is Tom?")
    week.sam.run("notes", "lint")


def test_a_fact_about_a_new_person_goes_into_no_like_names_note(week):
    assert "Do you mean Ana Ferreira?" in week.changes_nothing("Anna prefers calls to email")
    week.say("no")
    assert "prefers calls" in week.sam.read("people/Anna.md")
    assert "prefers calls" not in week.sam.read("people/Ana Ferreira.md")
