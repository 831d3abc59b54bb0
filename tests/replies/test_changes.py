"""Changes in the owner's words: which Task is meant, several at once, corrections, and what is not finished."""

import pytest

from pulse.replies.context import Command
from pulse.replies.reading.joining import joined
from tests.resident import at


def closed(week):
    return [task["title"] for task in week.sam.tasks("--all") if task["status"] in ("done", "dropped")]


@pytest.mark.parametrize(
    ("words", "title"),
    [
        ("sent the slides", "Send Henrik the deck"),
        ("questionaire is done", "Send Tom the supplier questionnaire"),
        ("paid Proximus", "Pay the Proximus invoice"),
        ("signed the shareholders contract", "Sign the shareholders agreement"),
        ("c'est fait pour le plombier", "Call the plumber"),
        ("de factuur is betaald", "Pay the Proximus invoice"),
        ("I'm not going to review the quote, drop it", "Review the draft quote"),
        ("plumber ✔️", "Call the plumber"),
    ],
)
def test_a_task_is_found_despite_typos_and_other_words(week, words, title):
    week.say(words)
    assert closed(week) == [title]


@pytest.mark.parametrize(
    "words",
    [
        *("reviewed the deck", "sent the deck to Ana", "got the Proximus invoice", "sent Ana an email"),
        *("paid the gas bill", "called the electrician", "sent half of the references", "haven't sent the deck"),
        "finished the deck, will send it tonight",
    ],
)
def test_another_deed_person_or_thing_closes_nothing(week, words):
    week.say(words)
    assert not closed(week)


def test_a_doubtful_reading_is_a_question_that_a_yes_carries_out(week):
    answer = week.reads_as(Command(verb="drop", target="the quote"), is_sure=False)
    assert "Shall I drop “Review the draft quote”?" in answer and not closed(week)
    week.say("yes")
    assert closed(week) == ["Review the draft quote"]


def test_a_group_is_changed_whole_and_corrected_whole(week):
    week.say("move everything due tomorrow to Friday")
    assert "Undone" not in week.say("no sorry, Thursday")
    dates = [week.task(word)["due"] for word in ("cap table", "agreement", "references")]
    assert dates == ["2026-03-12", "2026-03-12", "2026-03-13"]
    week.say("done with everything for Ana")
    assert sorted(closed(week)) == ["Send Ana the cap table", "Send Ana two customer references"]


@pytest.mark.parametrize("words", ["everything but the deck is done", "drop all my tasks except the deck"])
def test_an_exception_is_left_out(week, words):
    week.say("list")
    week.changes_nothing(words)
    week.say("yes")
    assert len(closed(week)) == 7 and week.task("deck")["status"] == "todo"


def test_several_tasks_share_one_time(week):
    week.say("move the quote, the invoice and the plumber to Monday")
    assert {week.task(word)["due"] for word in ("quote", "invoice", "plumber")} == {"2026-03-16"}


def test_all_tasks_are_dropped_only_after_a_yes(week):
    week.say("list")
    assert "all 8 Tasks" in week.changes_nothing("drop all my tasks")
    week.say("yes")
    assert len(closed(week)) == 8


def test_a_correction_takes_the_wrong_change_back(week):
    week.say("sent the deck")
    week.say("oops, I meant the questionnaire")
    assert closed(week) == ["Send Tom the supplier questionnaire"]


def test_what_is_urgent_comes_before_what_is_due_today(week):
    assert "though it is due today" in week.say("the cap table is urgent")
    assert week.say("what's up?").startswith("Start with “Send Ana the cap table”")


@pytest.mark.parametrize(
    "words", ["move the dentist to Friday", "cancel lunch with Ana", "set up a call with Bo on Monday"]
)
def test_the_calendar_is_only_read(week, words):
    assert "I only read your calendar" in week.changes_nothing(words)


def test_the_rest_of_a_reply_stands_beside_what_cannot_be_done(week):
    assert "I only read your calendar" in week.say("push the deck to Friday and cancel my lunch with Ana")
    assert week.task("deck")["due"] == "2026-03-13"


def test_a_holiday_ends_before_the_day_of_return(week):
    assert week.say("I'm on holiday, back on Thursday").startswith("Off through Wed 11 Mar")


def test_a_repeat_follows_the_clock_of_a_new_zone(week):
    week.say("remind me every day at 8 to take my pills")
    week.say("I'm in New York now")
    fired = []
    for moment in ("2026-03-11T03:30:00-04:00", "2026-03-11T08:00:00-04:00"):
        week.sam.wake(moment)
        fired.append(len(week.sam.said("reminder")))
    assert fired == [0, 1]


def test_two_errands_stay_apart_and_the_halves_of_one_are_joined():
    call, pay = (Command(verb="remind", text=text, when="at 9") for text in ("call Bo", "pay Cy"))
    assert joined([call, pay]) == [call, pay]
    assert joined([Command(verb="when", when="friday"), call]) == [call.at("friday at 9")]
    assert joined([call, Command(verb="remind", when="at 3pm")]) == [call.at("at 9 and at 3pm")]
    assert joined([call.changed(verb="add"), Command(verb="remind")]) == [call]


@pytest.mark.parametrize(
    "turns",
    [["move the cap table to Monday", "and the quote too"], ["move the cap table to Monday, and the quote too"]],
)
def test_a_command_is_given_again_for_another_task(week, turns):
    for turn in turns:
        week.say(turn)
    assert [week.task(word)["due"] for word in ("cap table", "quote")] == ["2026-03-16"] * 2 and not closed(week)


def test_a_day_that_is_ruled_out_is_not_the_new_deadline(week):
    assert "To when" in week.changes_nothing("I can't do the cap table today")


def test_one_task_is_done_beside_one_that_is_not(week):
    week.say("paid the invoice but haven't called the plumber")
    assert closed(week) == ["Pay the Proximus invoice"]


def test_them_is_all_that_was_just_listed(week):
    week.say("what do I owe Ana?")
    week.say("push them to Monday")
    assert [week.task(word)["due"] for word in ("cap table", "references")] == ["2026-03-16"] * 2


def test_it_is_no_task_that_was_listed_with_a_meeting(week):
    week.say("prep me for my 2pm")
    week.changes_nothing("move it to 3pm")


def test_a_bare_time_after_a_reminder_sets_it_again(week):
    week.say("remind me to call Dad at 10")
    week.sam.wake(at("10:00", 10))
    week.say("in an hour")
    assert (week.task("Dad")["remind_at"], week.task("Dad")["due"]) == ("2026-03-10T11:00", None)
