from datetime import date, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pulse.language.when import parse_change, parse_when, read_time, split_when

MONDAY = datetime(2026, 3, 2, 10, tzinfo=ZoneInfo("Europe/Brussels"))
TIMES = """
    tomorrow at 9 | tomorrow 9 | 9 tomorrow | tmrw 9ish | at 9 tomorrow | 9am | tomorrow morning = 03-03 09:00
    tomorrow morning at 9 in the morning | in the morning | till morning | morning 9am = 03-03 09:00
    at 3 | 3pm | 3 p. m. | until 3 | to 3pm | for 3pm | at 3 o'clock pm | 3ish | at about 3 | 3pm my time = 03-02 15:00
    9am New York time | 9am ET | 9 am EST today | at 14:00 UTC | 15:00 UTC+1 | 6am pacific time = 03-02 15:00
    18:30 UTC | 2026-03-02 18:30 UTC | 2 March 2026 20:30 UTC+2 = 03-02 19:30
    tomorrow 9am Tokyo time = 03-03 01:00
    tonight at 12 | 12 at night | tonight at 12am = 03-03 00:00
    tonight at 2 | tonight at 2 in the morning = 03-03 02:00
    tonight at 5 | late this afternoon | at 5 in the evening = 03-02 17:00
    midnight | 12 midnight | tonight at midnight = 03-02 23:59
    noon | 12 noon | at lunch | around noon | today at noon = 03-02 12:00
    after lunch | today after lunch = 03-02 13:30
    before lunch = 03-02 11:30
    after work = 03-02 18:00
    this evening | later this evening | today evening = 03-02 19:00
    later | later today = 03-02 13:00
    first thing tomorrow | first thing tomorrow morning | early tomorrow morning = 03-03 08:00
    in 2 hours and 15 minutes | in 2h 15m | after 135 min | 2 hours 15 minutes from now = 03-02 12:15
    in an hour and a half | in 1.5 hours | in one and a half hours = 03-02 11:30
    in half an hour | in 30 | for 30 minutes = 03-02 10:30
    in 24 hours = 03-03 10:00
    in 3 days at 9 | at 9 in 3 days | 5 March at 9 | at 9 on March 5 2026 = 03-05 09:00
    on the 25th at 3 | at 3 on the 25th | 3pm 25 March | 25th at 3 = 03-25 15:00
    a week from Friday | Friday week | a week on Friday | end of next week | next week | Friday 13 March = 03-13
    two weeks from today | in a fortnight | for a fortnight | Monday after next = 03-16
    in a month | for a month = 04-02
    end of month | at the end of the month | the last day of the month | in March = 03-31
    mid-March | the middle of March = 03-15
    before June = 05-31
    in June | till June | the start of June = 06-01
    next month | the 1st of next month | the first of the month = 04-01
    the first Monday of April = 04-06
    early next week | next week Tuesday | next week on Tuesday | Tuesday of next week = 03-10
    the 20th | 20th | for the 20th | before the 20th = 03-20
    due Friday | due by Friday | by Friday EOD | by the end of the day Friday | before the weekend = 03-06
    till Monday | til Monday | for Monday | after the weekend = 03-09
    by the end of the day | eod = 03-02
    christmas = 12-25
    in 3 working days | 3 working days from now | the day before Friday = 03-05
    14 February = 02-14
"""
NO_TIMES = """
    at noon and at 3pm | at noon at 3pm | 9am 5pm | morning evening | Monday Tuesday | tomorrow morning at 3pm | 3/4
    friday at 25:00 | 3pm CST | 3pm Narnia time | 9am in London | tomorrow UTC | Thursday 13 March | 31 June | 7
    the dinner | breakfast
    this evening tomorrow | 12 in the morning | before the meeting | from 2 to 3 | in 9999 years | soon | the | for
"""


def _phrases(text):
    return [phrase.strip() for line in text.strip().splitlines() for phrase in line.split("|")]


def _shown(moment):
    return moment and moment.isoformat().replace("T", " ")[5:16]


@pytest.mark.parametrize(
    ("phrase", "moment"),
    [
        (phrase, line.split(" = ")[1])
        for line in TIMES.strip().splitlines()
        for phrase in _phrases(line.split(" = ")[0])
    ],
)
def test_a_time_is_read(phrase, moment):
    assert _shown(parse_when(phrase, MONDAY)) == moment


@pytest.mark.parametrize("phrase", _phrases(NO_TIMES))
def test_what_is_unknown_or_could_be_two_times_is_none(phrase):
    assert parse_when(phrase, MONDAY) is None


@pytest.mark.parametrize(
    ("phrase", "hour", "moment"),
    [("this evening", 20, "03-02 21:00"), ("later", 21, "03-02 22:00"), ("later today", 23, None)],
)
def test_a_loose_time_is_still_to_come(phrase, hour, moment):
    assert _shown(parse_when(phrase, MONDAY.replace(hour=hour))) == moment


@pytest.mark.parametrize(
    ("phrase", "moment"),
    [
        ("by a week", "03-13 14:00"),
        ("a week later", "03-13 14:00"),
        ("two more days", "03-08 14:00"),
        ("an hour earlier", "03-06 13:00"),
        ("to 4pm", "03-06 16:00"),
        ("at 4", "03-06 16:00"),
        ("to 8 in the evening", "03-06 20:00"),
        ("to 4:30", "03-06 16:30"),
        ("9am ET", "03-06 15:00"),
        ("in 2 days", "03-04"),
    ],
)
def test_a_change_counts_from_the_old_time(phrase, moment):
    assert _shown(parse_change(phrase, MONDAY, MONDAY.replace(day=6, hour=14))) == moment


def test_hours_cannot_be_added_to_a_day():
    assert parse_change("by 2 hours", MONDAY, date(2026, 3, 6)) is None


@pytest.mark.parametrize(
    ("text", "when"),
    [("call June", ""), ("shop for dinner", ""), ("rent due Friday", "Friday"), ("call Bo after work", "after work")],
)
def test_an_errand_keeps_its_own_words(text, when):
    assert split_when(text, MONDAY)[1] == when


WORDS = ["in", "at", "9999", "0", "31", "12", "years", "weeks", "from", "before", "after", "feb", "tonight", "utc"]


@given(st.lists(st.sampled_from([*WORDS, "9999-12-31", "0001-01-01", "time", "of", "23:59"]), max_size=7))
def test_no_words_raise(words):
    parse_when(" ".join(words), MONDAY)


def test_a_date_some_weeks_gone_is_next_years_in_a_reply_but_not_in_a_command():
    assert parse_when("14 February", MONDAY) == date(2027, 2, 14)
    assert read_time("14 February", MONDAY) == date(2026, 2, 14)
