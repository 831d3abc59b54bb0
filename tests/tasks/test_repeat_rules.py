import time as clock
from datetime import date, datetime, time
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pulse.language.repeats.reading import read_repeat
from pulse.language.repeats.wording import repeat_text

BRUSSELS = ZoneInfo("Europe/Brussels")
NOW = datetime(2026, 3, 10, 9, tzinfo=BRUSSELS)  # A Tuesday.
MORNING = time(6)
READINGS = {
    "daily": "every day",
    "everyday at 8am": "every day at 08:00",
    "every morning": "every day at 09:00",
    "every night": "every day at 20:00",
    "nightly at 11": "every day at 23:00",
    "at 6 every morning": "every day at 06:00",
    "every morning and evening": "every day at 09:00 and 19:00",
    "every morning at 7 and evening at 8": "every day at 07:00 and 20:00",
    "every day at 8 in the evening": "every day at 20:00",
    "every day at half past seven": "every day at 07:30",
    "at 8 and 20 every day": "every day at 08:00 and 20:00",
    "twice a day at 8am and 8pm": "every day at 08:00 and 20:00",
    "once a day at noon": "every day at 12:00",
    "weekdays at 8:30": "every working day at 08:30",
    "Monday to Friday at 7": "every working day at 07:00",
    "daily on weekdays": "every working day",
    "every day except Sunday": "every Monday, Tuesday, Wednesday, Thursday, Friday and Saturday",
    "on weekends": "every Saturday and Sunday",
    "Mondays at 9": "every Monday at 09:00",
    "Friday evenings": "every Friday at 19:00",
    "every Mon and Thu": "every Monday and Thursday",
    "every mon/wed/fri 7pm": "every Monday, Wednesday and Friday at 19:00",
    "weekly on Tuesday at 14:00": "every Tuesday at 14:00",
    "weekly starting Saturday": "every Saturday from 2026-03-14",
    "from next week every Tuesday": "every Tuesday from 2026-03-16",
    "every other week": "every 2 weeks on Tuesday from 2026-03-10",
    "fortnightly on Friday": "every 2 weeks on Friday from 2026-03-13",
    "every other Monday at 9": "every 2 weeks on Monday at 09:00 from 2026-03-16",
    "every three days": "every 3 days from 2026-03-10",
    "every 2 hours": "every 2 hours from 2026-03-10 at 09:00",
    "hourly until 5pm": "every hour from 2026-03-10 at 09:00 until 2026-03-10 17:00",
    "every 2 hours tomorrow": "every 2 hours from 2026-03-11 at 06:00 until 2026-03-11",
    "every 4 hours from 9 to 17 on weekdays": "every working day at 09:00, 13:00 and 17:00",
    "on the 25th of every month": "every month on the 25th",
    "every 1st and 15th": "every month on the 1st and 15th",
    "monthly": "every month on the 10th",
    "on the last day of the month": "every month on the last day",
    "at the end of each month": "every month on the last day",
    "first Monday of the month at 10": "every month on the first Monday at 10:00",
    "every second Monday of the month": "every month on the second Monday",
    "last working day of every month": "every month on the last working day",
    "quarterly starting 20 April": "every 3 months on the 20th from 2026-04-20",
    "on the last day of every quarter": "every year on the last day of March, June, September and December",
    "yearly": "every year on the 10th of March",
    "every year on 28 March": "every year on the 28th of March",
    "every March 28th at 9": "every year on the 28th of March at 09:00",
    "until June every Friday": "every Friday until 2026-05-31",
    "every Friday through June": "every Friday until 2026-06-30",
    "every day until Friday at 8": "every day at 08:00 until 2026-03-13",
    "every day next week": "every day from 2026-03-16 until 2026-03-22",
    "for 10 days daily at 8": "every day at 08:00 until 2026-03-20",
    "every Monday for 3 weeks": "every Monday until 2026-03-30",
    "at noon and at 3pm": "on 2026-03-10 at 12:00 and 15:00",
    "tomorrow at 9 and 15": "on 2026-03-11 at 09:00 and 15:00",
    "Friday at 9 and 15": "on 2026-03-13 at 09:00 and 15:00",
    "RRULE:FREQ=WEEKLY;BYDAY=MO,TH;BYHOUR=9": "every Monday and Thursday at 09:00",
    "FREQ=MONTHLY;BYDAY=-1FR;COUNT=2": "every month on the last Friday until 2026-04-24",
    "DTSTART:20260302T080000 RRULE:FREQ=DAILY;INTERVAL=5": "every 5 days at 08:00 from 2026-03-02",
}


def rule(words, now=NOW):
    return read_repeat(words, now).pinned(now.date(), now, MORNING)


def rounds(words, count, now=NOW):
    pinned, found = rule(words, now), []
    while len(found) < count and (moment := pinned.next_after(now, MORNING)):
        found.append(moment.isoformat()[:16])
        now = moment if isinstance(moment, datetime) else datetime.combine(moment, MORNING, BRUSSELS)
    return found


@pytest.mark.parametrize(("words", "plain"), READINGS.items())
def test_a_repeat_is_written_in_words_that_mean_the_same_on_any_day(words, plain):
    assert repeat_text(rule(words)) == plain
    assert rule(plain, NOW.replace(year=2027, month=8, day=1)) == rule(words)


@pytest.mark.parametrize(
    "words",
    [
        "every",
        "every so often",
        "every Monday unless it rains",
        "every day at 25",
        "every Monday tomorrow",
        "weekly monthly",
        "every second Monday",
        "twice a week",
        "twice a day at 8",
        "every 5 minutes",
        "every 0 days",
        "every hour on weekdays",
        "every day at 9 UTC",
        "on the 32nd of every month",
        "Monday and Thursday",
        "at 8 and 20",
        "spaced every day",
        "FREQ=SECONDLY",
        "FREQ=MINUTELY",
        "FREQ=DAILY;INTERVAL=7;BYDAY=MO",
        "FREQ=MONTHLY;BYDAY=MO;BYSETPOS=9",
        "FREQ=YEARLY;BYWEEKNO=54",
        "DTSTART:00010101 FREQ=DAILY;INTERVAL=2",
    ],
)
def test_what_is_not_wholly_understood_is_refused(words):
    with pytest.raises(ValueError, match=r"^(I|it|one|a|“)"):
        read_repeat(words, NOW)


def test_a_short_month_gives_its_last_day():
    assert rounds("monthly on the 31st", 3) == ["2026-03-31", "2026-04-30", "2026-05-31"]
    assert rounds("every year on 29 February", 2) == ["2027-02-28", "2028-02-29"]


def test_the_hour_that_is_skipped_and_the_one_that_comes_twice_have_one_round_each():
    spring, autumn = datetime(2026, 3, 28, 12, tzinfo=BRUSSELS), datetime(2026, 10, 24, 12, tzinfo=BRUSSELS)
    assert rounds("daily at 02:30", 2, spring) == ["2026-03-29T02:30", "2026-03-30T02:30"]
    second_time = autumn.replace(day=25, hour=2, minute=10, fold=1)
    assert rule("daily at 02:30").next_after(second_time, MORNING).date() == date(2026, 10, 26)


def test_an_interval_keeps_its_step():
    assert rounds("every other Monday", 3) == ["2026-03-16", "2026-03-30", "2026-04-13"]
    assert rounds("every 5 hours", 3) == ["2026-03-10T14:00", "2026-03-10T19:00", "2026-03-11T00:00"]
    assert rounds("at 8 and 20 every day for 2 days", 9)[-2:] == ["2026-03-11T20:00", "2026-03-12T08:00"]


@pytest.mark.parametrize(
    "words",
    [
        "FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=30",
        "DTSTART:19700101T000000 FREQ=MINUTELY;INTERVAL=30",
        "DTSTART:19700101 FREQ=DAILY;INTERVAL=2",
        "FREQ=YEARLY;INTERVAL=999;COUNT=1000",
    ],
)
def test_no_rule_takes_long(words):
    began = clock.process_time()
    rounds(words, 2)
    assert clock.process_time() - began < 1


@given(st.lists(st.sampled_from(sorted({word for words in READINGS for word in words.split()})), max_size=7))
def test_any_words_are_refused_or_read_back_the_same(words):
    try:
        first = rule(" ".join(words))
    except ValueError:
        return
    assert rule(repeat_text(first)) == first
