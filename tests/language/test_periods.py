from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from pulse.language.periods import parse_period

NOW = datetime(2026, 3, 10, 9, 30, tzinfo=ZoneInfo("Europe/Brussels"))  # A Tuesday.


def span(phrase, **options):
    start, end = parse_period(phrase, NOW, **options)
    return " to ".join(f"{moment.day} {moment:%b %H:%M}".removesuffix(" 00:00") for moment in (start, end))


@pytest.mark.parametrize(
    ("phrase", "meant"),
    [
        ("today", "10 Mar to 11 Mar"),
        ("yesterday", "9 Mar to 10 Mar"),
        ("on Thursday", "12 Mar to 13 Mar"),
        ("last Friday", "6 Mar to 7 Mar"),
        ("tomorrow afternoon", "11 Mar 12:00 to 11 Mar 18:00"),
        ("for lunch on Thursday", "12 Mar 12:00 to 12 Mar 14:00"),
        ("at 3", "10 Mar 15:00 to 10 Mar 16:00"),
        ("14h", "10 Mar 14:00 to 10 Mar 15:00"),
        ("in 2 hours", "10 Mar 11:30 to 10 Mar 12:30"),
        ("between 2 and 4", "10 Mar 14:00 to 10 Mar 16:00"),
        ("from 9 to 11", "10 Mar 09:00 to 10 Mar 11:00"),
        ("7-9pm on Friday", "13 Mar 19:00 to 13 Mar 21:00"),
        ("Thursday after 3", "12 Mar 15:00 to 13 Mar"),
        ("this week", "9 Mar to 16 Mar"),
        ("next weekend", "21 Mar to 23 Mar"),
        ("last month", "1 Feb to 1 Mar"),
        ("the rest of the week", "10 Mar 09:30 to 16 Mar"),
        ("in the next three days", "10 Mar 09:30 to 14 Mar"),
        ("by Friday", "10 Mar 09:30 to 14 Mar"),
        ("before Friday", "10 Mar 09:30 to 13 Mar"),
        ("until 3", "10 Mar 09:30 to 10 Mar 15:00"),
        ("until tomorrow morning", "10 Mar 09:30 to 11 Mar 05:00"),
        ("since Monday", "9 Mar to 10 Mar 09:30"),
        ("since 8", "10 Mar 08:00 to 10 Mar 09:30"),
        ("for 2 hours", "10 Mar 09:30 to 10 Mar 11:30"),
        ("from 3 to 10 April", "3 Apr to 11 Apr"),
        ("Friday to Wednesday", "13 Mar to 19 Mar"),
        ("in April", "1 Apr to 1 May"),
    ],
)
def test_periods(phrase, meant):
    assert span(phrase) == meant


def test_a_question_about_the_past_looks_back():
    assert span("Friday", past=True) == "6 Mar to 7 Mar"
    assert span("the 20th", past=True) == "20 Feb to 21 Feb"
    assert span("the weekend", past=True) == "7 Mar to 9 Mar"
    assert parse_period("in April", NOW, past=True).start.year == 2025


def test_hours_are_counted_across_summer_time():
    start, end = parse_period("for 3 hours", NOW.replace(day=29, hour=1))
    assert end.timestamp() - start.timestamp() == 3 * 3600


@pytest.mark.parametrize(
    "phrase", ["", "banana", "at 99", "until banana", "by yesterday", "9999-12-31", "1 to " * 6, "1 " * 14]
)
def test_other_words_are_no_period(phrase):
    assert parse_period(phrase, NOW) is None
