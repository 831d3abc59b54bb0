import pytest

from tests.judge.scripted import Scripted
from tests.replies.calendars import meetings
from tests.resident import at


@pytest.fixture
def pills(talk):
    """A daily reminder, whose first round has just come."""
    answer = talk.orders("remind", text="take my pills", when="daily at 9")
    assert answer == "I will remind you every day at 09:00: Take my pills. The first is today at 09:00."
    talk.sam.wake(at("09:05"))
    return talk


@pytest.fixture
def busy(lease):
    meetings(
        lease.sam,
        (2, "1400-1500", "Nordcap pitch", "Henrik Berg"),
        (3, "0830-0900", "Dentist"),
        (4, "1230-1330", "Lunch", "Ana Silva"),
        (5, "1000-1100", "Weekly sync", "Ana Silva"),
    )
    lease.sam.wake(at("09:30"))
    return lease


def state(talk, word="pills"):
    task = talk.task(word)
    return task["status"], task["remind_at"], task["repeat"]


def test_done_finishes_a_round_and_can_be_undone(pills):
    assert pills.say("done") == (
        "Done for now: “Take my pills”. The next reminder is tomorrow at 09:00. “Stop reminding me” ends it."
    )
    assert state(pills) == ("someday", "2026-03-03T09:00", "every day at 09:00")
    assert "Done for this round" in pills.sam.read(pills.task("pills")["path"])
    assert "pills" not in pills.say("what's up?")
    pills.say("undo")
    assert state(pills) == ("todo", "2026-03-03T09:00", "every day at 09:00")
    assert pills.say("reminders") == "1. Take my pills (tomorrow at 09:00; every day at 09:00)"


def test_a_round_that_is_done_early_stays_silent(pills):
    pills.say("done")
    pills.sam.wake(at("08:00", 3))
    pills.orders("done", target="pills")
    assert state(pills)[1] == "2026-03-04T09:00"


@pytest.mark.parametrize(("verb", "status"), [("unremind", "todo"), ("drop", "dropped")])
def test_a_reply_ends_the_series(pills, verb, status):
    pills.say("done")
    pills.orders(verb)
    pills.sam.wake(at("09:05", 3))
    assert (state(pills)[0], len(pills.sam.said("reminder"))) == (status, 1)


@pytest.mark.parametrize("verb", ["snooze", "move", "remind"])
@pytest.mark.parametrize(("repeat", "hour"), [("Mondays at 9", "T09:00"), ("every other week", "")])
def test_putting_off_one_round_does_not_shift_the_series(talk, verb, repeat, hour):
    talk.orders("remind", text="take my pills", when=repeat)
    first = talk.task("pills")["remind_at"]
    day = int(first[8:10])
    talk.sam.wake(at("09:05", day))
    following = state(talk)
    talk.orders(verb, target="pills", when="at 3pm")
    talk.sam.wake(at("15:05", day))
    assert first.endswith(f"{day:02}{hour}") and state(talk) == following and len(talk.sam.said("reminder")) == 2


def test_a_message_finishes_a_round_and_not_the_series(lease):
    lease.orders("remind", target="lease", when="every Thursday")
    assert state(lease, "lease")[0] == "todo"
    lease.sam.write("sent", "Here is the lease.", at("09:10"), thread="m1")
    lease.sam.wake(at("09:30"), judge=Scripted().on("sent", "delivered", "the lease"))
    assert state(lease, "lease") == ("someday", "2026-03-05", "every Thursday")


def test_twice_a_day_is_asked_for_its_hours_and_can_be_corrected(talk):
    assert talk.orders("remind", text="take my pills", when="twice a day").startswith("At which hours?")
    talk.orders("when", when="10 and 20")
    assert state(talk) == ("someday", "2026-03-02T10:00", "every day at 10:00 and 20:00")
    talk.orders("when", when="at 11 and 21")
    assert state(talk) == ("someday", "2026-03-02T11:00", "every day at 11:00 and 21:00")


@pytest.mark.parametrize("when", ["every now and then", "weekly or so", "before every meeting", "today"])
def test_a_time_that_is_unclear_sets_nothing(talk, when):
    talk.orders("remind", text="stretch", when=when)
    assert talk.sam.tasks() == []
    talk.orders("when", when="every Friday")
    assert state(talk, "Stretch")[2] == "every Friday"


def test_a_repeat_among_the_errands_words_is_never_silently_once(talk):
    talk.orders("remind", text="call Dad every day", when="at 9")
    assert (talk.task("Dad")["title"], talk.task("Dad")["repeat"]) == ("Call Dad", "every day at 09:00")
    assert talk.orders("remind", text="tell Bo that we meet every Monday", when="tomorrow").endswith("It comes once.")


def test_two_times_both_fire(talk):
    talk.orders("remind", text="take my pills", when="at noon and at 3pm")
    for now in (at("12:05"), at("15:05"), at("15:05", 3)):
        talk.sam.wake(now)
    assert state(talk) == ("todo", None, None) and len(talk.sam.said("reminder")) == 2


@pytest.mark.parametrize(
    ("when", "person", "moment"),
    [
        ("next week", "", "2026-03-09"),
        ("this weekend", "", "2026-03-07"),
        ("next week at 10", "", "2026-03-09T10:00"),
        ("15 min before the Nordcap meeting", "Dad", "2026-03-02T13:45"),
        ("half an hour before my 2pm", "", "2026-03-02T13:30"),
        ("an hour after the dentist", "", "2026-03-03T10:00"),
        ("after the dentist", "", "2026-03-03T09:00"),
        ("before my meeting with Henrik", "Henrik", "2026-03-02T13:30"),
        ("before the weekly sync", "", "2026-03-05T09:30"),
        ("2 days before the weekly sync", "", "2026-03-03"),
        ("the evening before the weekly sync", "", "2026-03-04T19:00"),
        ("the morning of the dentist", "", "2026-03-03T07:30"),
        ("the day before the dentist", "", "2026-03-02T14:00"),
        ("when I see her", "Ana", "2026-03-04T12:00"),
        ("when je la vois", "Ana", "2026-03-04T12:00"),
        ("next time I see Ana", "", "2026-03-04T12:00"),
    ],
)
def test_a_reminder_counts_from_a_period_or_a_meeting(busy, when, person, moment):
    answer = busy.orders("remind", text="bring the keys", when=when, person=person)
    assert [task["remind_at"] for task in busy.sam.tasks() if "keys" in task["title"]] == [moment], answer


@pytest.mark.parametrize(
    ("when", "person", "reason"),
    [
        ("before my meeting with Ana", "Ana", "Several meetings fit"),
        ("before the board meeting", "", "no meeting"),
        ("when I see her", "", "no meeting"),
        ("when I see him", "Bo", "no meeting"),
        ("when I get home", "", "no meeting"),
        ("6 hours before the pitch", "", "in the past"),
        ("a while before the pitch", "", "cannot count"),
        ("the day before it is due", "", "no due date"),
    ],
)
def test_what_cannot_be_counted_from_is_asked_about(busy, when, person, reason):
    answer = busy.orders("remind", text="bring the keys", when=when, person=person)
    assert reason in answer and answer.endswith("When should I remind you?")
    assert busy.say("at 4") == "I will remind you today at 16:00: Bring the keys."


def test_with_no_errand_the_task_is_the_meeting(busy):
    answer = busy.orders("remind", when="15 min before the Nordcap meeting")
    assert answer == "I will remind you today at 13:45: Nordcap pitch."


@pytest.mark.parametrize(
    ("when", "moment"),
    [
        ("the day before it is due", "2026-03-05"),
        ("the day before it is due at 5pm", "2026-03-05T17:00"),
        ("2 days before it is due", "2026-03-04"),
        ("4 days before it is due", "2026-03-02T14:00"),
        ("the morning it is due", "2026-03-06T09:00"),
        ("when it is due", "2026-03-06"),
        ("a week before it is due", None),
        ("an hour before it is due", None),
    ],
)
def test_a_reminder_counts_from_the_deadline(lease, when, moment):
    answer = lease.orders("remind", target="lease", when=when)
    assert (lease.task("lease")["remind_at"], lease.task("lease")["due"]) == (moment, "2026-03-06"), answer
