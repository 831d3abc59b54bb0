from datetime import UTC, date, datetime

import pytest

from pulse.language.deadlines import find_due
from pulse.language.when import parse_day

MONDAY = datetime(2026, 3, 2, 9, tzinfo=UTC)


@pytest.mark.parametrize(
    ("text", "due"),
    [
        ("post it today", "2026-03-02"),
        ("need it tmrw", "2026-03-03"),
        ("the day after tomorrow is fine", "2026-03-04"),
        ("by 5pm please", "2026-03-02"),
        ("by EOD", "2026-03-02"),
        ("by EOD Thursday", "2026-03-05"),
        ("by weds", "2026-03-04"),
        ("by Monday", "2026-03-09"),
        ("this Friday", "2026-03-06"),
        ("next Friday", "2026-03-13"),
        ("Tuesday next week", "2026-03-10"),
        ("by EOW", "2026-03-06"),
        ("sometime next week", "2026-03-13"),
        ("this weekend", "2026-03-08"),
        ("before the weekend", "2026-03-06"),
        ("by the end of the month", "2026-03-31"),
        ("by the end of April", "2026-04-30"),
        ("in 3 days", "2026-03-05"),
        ("within two weeks", "2026-03-16"),
        ("within 5 working days", "2026-03-09"),
        ("by the 10th", "2026-03-10"),
        ("by the 1st", "2026-04-01"),
        ("by Friday 20 March", "2026-03-20"),
        ("by March 10th", "2026-03-10"),
        ("no later than 2026-04-01", "2026-04-01"),
        ("by 25/03", "2026-03-25"),
        ("by 3/25/2026", "2026-03-25"),
        ("before Thursday’s hearing", "2026-03-05"),
        ("the gig is on Saturday, so pay by Thursday", "2026-03-05"),
        ("Wednesday, not Friday", "2026-03-04"),
    ],
)
def test_a_deadline_counts_from_the_message(text, due):
    assert find_due(text, MONDAY) == date.fromisoformat(due)


@pytest.mark.parametrize(
    "text",
    [
        "by 03/04",
        "by 31 June",
        "send the May newsletter",
        "type up Friday's notes",
        "the photos from last Tuesday",
        "the notes from our call on Thursday",
        "the Friday rota",
        "the bill we got on 20 February",
        "clean the 3rd floor",
        "she sat in the sun",
        "open 24/7",
        "option 2 may be cheaper",
    ],
)
def test_a_day_that_describes_or_is_unclear_is_no_deadline(text):
    assert find_due(text, MONDAY) is None


def test_a_day_without_a_year_can_be_next_years():
    assert find_due("by 8 January", datetime(2026, 12, 20, tzinfo=UTC)) == date(2027, 1, 8)


@pytest.mark.parametrize(
    ("phrase", "day"),
    [
        ("friday", date(2026, 3, 6)),
        (" Tomorrow ", date(2026, 3, 3)),
        ("2026-04-01", date(2026, 4, 1)),
        ("6 March 2027", date(2027, 3, 6)),
        ("in 2 weeks", date(2026, 3, 16)),
        ("friday or so", None),
        ("2026-13-01", None),
        ("03/04", None),
        ("", None),
    ],
)
def test_a_typed_day_must_be_all_date(phrase, day):
    assert parse_day(phrase, MONDAY.date()) == day
