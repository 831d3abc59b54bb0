"""Spells out a date in numbers, for the four languages that put the day first."""

from pulse.language.days import MONTHS
from pulse.language.respelling import Rules

_NOT_AN_HOUR = r"(?<![\d:./-])(?<!\bom )(?<!\bum )(?<!las )"
NUMERIC_DATES: Rules = (
    # With a dot it takes a second dot, since "7.10" is also an hour.
    (rf"{_NOT_AN_HOUR}(\d\d?)(?:/|\.(?=\d\d?\.)|-(?=\d\d?-\d))0?(1[0-2]|[1-9])(?!\d)[./-]?", r"\1TH #\2# "),
    (r"(?<=# )(\d\d)(?=$| (?!u\b|uur|uhr|h\b|heure))", r"20\1"),
    *((f"#{number}#", name.upper()) for number, name in enumerate(MONTHS, 1)),
)
