from datetime import time

import pytest

from pulse.language.daily_hours import daily_hour, daily_stretch


@pytest.mark.parametrize(
    ("phrase", "part", "hour"),
    [
        ("at 7:30", "morning", "07:30"),
        ("to 8", "morning", "08:00"),
        ("6", "morning", "06:00"),
        ("7", "evening", "19:00"),
        ("at 21h", "evening", "21:00"),
        ("every day at half past seven", "morning", "07:30"),
        ("at 7 in the morning from now on", "morning", "07:00"),
        ("at noon", "morning", "12:00"),
        ("tomorrow at 8", "morning", None),
        ("at 25", "morning", None),
        ("later", "morning", None),
        ("", "morning", None),
    ],
)
def test_an_hour_takes_its_half_of_the_day_from_its_use(phrase, part, hour):
    assert daily_hour(phrase, part) == (hour and time.fromisoformat(hour))


@pytest.mark.parametrize(
    ("phrase", "start", "end"),
    [
        ("after 21:00", "21:00", None),
        ("after 9", "21:00", None),
        ("after 12", "00:00", None),
        ("before 8", None, "08:00"),
        ("between 22 and 7", "22:00", "07:00"),
        ("from 10 to 7", "22:00", "07:00"),
        ("1-6", "01:00", "06:00"),
        ("from 9pm until 7:30am", "21:00", "07:30"),
        ("before 8 or after 9", "21:00", "08:00"),
        ("after 9 and before 8", "21:00", "08:00"),
        ("between 22 and soon", None, None),
        ("on Friday", None, None),
    ],
)
def test_a_stretch_is_read_as_a_night(phrase, start, end):
    assert daily_stretch(phrase) == tuple(hour and time.fromisoformat(hour) for hour in (start, end))
