"""Reads a repeat from English. Its pieces may come in any order, and every word must belong to one."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime, time
from typing import Any, TypeVar

from pulse.language.clock_times import PART
from pulse.language.days import WEEKDAY, month_number, weekday_number
from pulse.language.periods import PERIOD, days_of
from pulse.language.repeats.assembly import rule_of
from pulse.language.repeats.bounds import first_day, last_moment
from pulse.language.repeats.icalendar_rule import read_rrule
from pulse.language.repeats.rule import LAST, WEEKEND, WORKING_DAYS, Repeat
from pulse.language.repeats.spelling import respelt
from pulse.language.said_days import MONTH
from pulse.language.when import parse_when

T = TypeVar("T")
_MAX_CHARS = 500
_LONGEST_DATE = 6
_TAKEN = "|"
_FILLER = {_TAKEN, "on", "the", "of", "and", "in", "at", "for", "every", "from", "only", "around", "by"}
_UNITS = {"minute": ("minute", 1), "hour": ("minute", 60), "fortnight": ("week", 2), "quarter": ("month", 3)}
_UNIT = "minute|hour|day|week|fortnight|month|quarter|year"
_PART = f"{PART}|noon|midday|midnight"
_MARKED_CLOCK = r"\d\d?(?:(?:[:.]\d\d)? ?[ap]m|[:h]\d\d|h| o'?clock)"
_CLOCK = rf"(?:(?:half|quarter) past \d\d?|{_MARKED_CLOCK}|\d\d?(?:\.\d\d)?|noon|midday|midnight)(?![\w:-])"
_ORDINAL = r"\d\d?(?:st|nd|rd|th)"
_AND = "(?: and)? "
_DAY_KINDS = rf"weekday|weekend|{WEEKDAY}"


@dataclass
class _Pieces:
    """The words that are still unread, and what the others have said."""

    words: str
    now: datetime
    said: dict[str, Any] = field(default_factory=dict)

    def take(self, pattern: str) -> list[re.Match[str]]:
        whole = re.compile(rf"(?<!\S)(?:{pattern})(?!\S)")
        found = list(whole.finditer(self.words))
        self.words = whole.sub(_TAKEN, self.words)
        return found

    def take_date(self, lead: str, read: Callable[[str], T | None]) -> T | None:
        """Take the longest date that follows some words."""
        for found in re.finditer(rf"(?<!\S)(?:{lead}) (?=([^|]+))", self.words):
            words = found[1].split()
            for size in range(min(len(words), _LONGEST_DATE), 0, -1):
                phrase = " ".join(words[:size])
                if day := read(phrase):
                    self.words = self.words[: found.start()] + _TAKEN + self.words[found.end() + len(phrase) :]
                    return day
        return None

    def say(self, **pieces: object) -> None:
        for name, value in pieces.items():
            if value is not None and value != () and self.said.setdefault(name, value) != value:
                raise ValueError("it says two things at once")


def read_repeat(text: str, now: datetime, *, amending: str = "") -> Repeat:
    """Read English or an RRULE. With `amending`, the text only replaces pieces of that. A ValueError has a clause."""
    if len(text) > _MAX_CHARS:
        raise ValueError("it is too long")
    if "FREQ=" in text.upper():
        return read_rrule(text, now)
    said = _read_pieces(text, now)
    if amending and not said.get("repeats"):
        said = _read_pieces(amending, now) | said
    elif "day" in said and said.get("repeats") and said.get("unit") != "minute":
        raise ValueError("its day could be the first or the only one, so put “starting” before it")
    return rule_of(said, now)


def _read_pieces(text: str, now: datetime) -> dict[str, Any]:
    pieces = _Pieces(respelt(text), now)
    for read in (_read_frequency, _read_window, _read_bounds, _read_month_days, _read_weekdays, _read_hours):
        read(pieces)
    if pieces.take("every"):
        pieces.say(repeats=True)
    rest = " ".join(word for word in pieces.words.split() if word not in _FILLER)
    if "to" not in rest.split() and (day := first_day(rest, now)):  # "From 9 to 5 tomorrow" is not two rounds.
        pieces.say(day=day)
    elif rest:
        raise ValueError(f"I cannot place “{rest[:40]}”")
    return pieces.said


def _read_frequency(pieces: _Pieces) -> None:
    for found in pieces.take(rf"(\d\d?) times (?:a|an|per|every) ({_UNIT})"):
        pieces.say(often=int(found[1]))
        _say_unit(pieces, found[2], 1)
    if pieces.take("of every quarter"):
        pieces.say(unit="year", quarters=True, repeats=True)
    for found in pieces.take(rf"every (?:(\d{{1,4}}) )?({_UNIT})s?"):
        _say_unit(pieces, found[2], int(found[1] or 1))
    # "Every other Monday" and "every other evening" keep their last word for later.
    for unit, kinds in (("week", rf"weekend|{WEEKDAY}"), ("day", _PART)):
        for found in pieces.take(rf"every (\d\d?)(?= (?:{kinds})s?\b)"):
            _say_unit(pieces, unit, int(found[1]))
    if pieces.take("of the month"):
        pieces.say(monthly=True, repeats=True)


def _say_unit(pieces: _Pieces, word: str, number: int) -> None:
    unit, step = _UNITS.get(word, (word, 1))
    if (unit, number) == ("day", 1):  # "Every 2 hours every day" and "daily on weekdays" have a finer rule.
        pieces.say(daily=True, repeats=True)
    else:
        pieces.say(unit=unit, interval=number * step, repeats=True)


def _read_window(pieces: _Pieces) -> None:
    if pieces.said.get("unit") == "minute":
        for found in pieces.take(rf"(?:(?:from|between) )?({_CLOCK})(?: (?:to|and|until) | ?- ?)({_CLOCK})"):
            pieces.say(window=(_hour(found[1], "", pieces.now), _hour(found[2], "", pieces.now)))
    for found in pieces.take(rf"(?:from )?({WEEKDAY})s?(?: (?:to|through) | ?- ?)({WEEKDAY})s?"):
        first, last = weekday_number(found[1]), weekday_number(found[2])
        pieces.say(weekdays=_sorted((first + step) % 7 for step in range((last - first) % 7 + 1)), repeats=True)


def _read_bounds(pieces: _Pieces) -> None:
    now, is_hourly = pieces.now, pieces.said.get("unit") == "minute"
    pieces.say(start=pieces.take_date("from", lambda words: first_day(words, now)))
    pieces.say(
        until=pieces.take_date("until", lambda words: last_moment(words, now, is_included=False, may_be_hour=is_hourly))
        or pieces.take_date("through", lambda words: last_moment(words, now, is_included=True, may_be_hour=is_hourly))
    )
    for found in pieces.take(r"for (?:the next )?(\d{1,3}) (hour|day|week|fortnight|month|year)s?"):
        unit, step = ("week", 2) if found[2] == "fortnight" else (found[2], 1)
        pieces.say(length=(unit, int(found[1]) * step))
    for found in pieces.take(r"(\d{1,4}) times"):
        pieces.say(rounds=int(found[1]))
    if pieces.said.get("repeats") or "every" in pieces.words:
        is_frequent = "daily" in pieces.said or re.search(rf"every (?:{_DAY_KINDS}|{_PART})", pieces.words)
        may_have_month = is_frequent and "unit" not in pieces.said  # In "every year in April" the month is no bound.
        for found in pieces.take(rf"{PERIOD}|in {MONTH}" if may_have_month else PERIOD):
            first, last = days_of(found[0].removeprefix("in "), now.date()) or (None, None)
            pieces.say(start=first, until=last)


def _read_month_days(pieces: _Pieces) -> None:
    for found in pieces.take(rf"({_ORDINAL}|last) ((?:{_DAY_KINDS})(?:{_AND}{WEEKDAY})*)"):
        pieces.say(nth=LAST if found[1] == "last" else int(found[1][:-2]), weekdays=_weekdays_in(found[2]))
    is_yearly = pieces.said.get("unit") == "year"
    if not (is_yearly or pieces.said.get("repeats") or re.search(rf"every (?:{MONTH}|\d)", pieces.words)):
        return  # A date is then the one day of "6 March at 9 and 15".
    day = r"\d\d?(?:st|nd|rd|th)?"
    dates = pieces.take(rf"(?<!at )({day})(?: of)? ({MONTH})") + pieces.take(rf"({MONTH}) (?:the )?({day})")
    if len({number for found in dates for number in re.findall(r"\d+", found[0])}) > 1:
        raise ValueError("it names different days in different months")
    named = " ".join(found[0] for found in dates + pieces.take(rf"(?:{_ORDINAL}|last)(?: day)?|{MONTH}"))
    pieces.say(
        monthdays=_sorted(LAST if word == "last" else int(word) for word in re.findall(r"\d+|last", named)),
        months=_sorted(map(month_number, re.findall(rf"\b{MONTH}\b", named))),
    )


def _read_weekdays(pieces: _Pieces) -> None:
    for found in pieces.take(rf"(?:except|but not) (?:on )?((?:{_DAY_KINDS})s?(?:{_AND}{WEEKDAY}s?)*)"):
        pieces.say(without=_weekdays_in(found[1]))
    named = " ".join(found[0] for found in pieces.take(rf"(?<!this )(?<!next )(?:{_DAY_KINDS})s?"))
    pieces.say(weekdays=_weekdays_in(named), repeats=bool(re.search(r"days\b|weekday|weekends", named)) or None)


def _read_hours(pieces: _Pieces) -> None:
    clocks = (
        rf"(?:at|around|from|by|before) {_CLOCK}(?:{_AND}(?:at )?{_CLOCK})*|{_MARKED_CLOCK}(?:{_AND}{_MARKED_CLOCK})*"
    )
    lists = pieces.take(rf"(?:({_PART})s? )?({clocks})(?: (?:in the|at) (morning|afternoon|evening|night)s?)?")
    named = [(clock, found[1] or found[3] or "") for found in lists for clock in re.findall(_CLOCK, found[2])]
    parts = pieces.take(rf"({_PART})(s?)")
    if len(parts) == len(named) == 1 and named[0][1] == parts[0][1]:  # As in "every morning at 8 in the morning".
        parts = []
    if (
        len(parts) == 1
        and len(named) == 1
        and not named[0][1]
        and named[0][0][0].isdigit()
        and "and" not in pieces.words
    ):
        named = [(named[0][0], parts[0][1])]  # As in "at 6 every morning".
    else:
        named += [("", found[0].removesuffix("s")) for found in parts]
    hours = [_hour(clock, part, pieces.now) for clock, part in named]
    if len(set(hours)) < len(hours):
        raise ValueError("it names one hour twice")
    is_after_midnight = any(part == "night" and hour.hour < 12 for (_, part), hour in zip(named, hours, strict=True))
    if is_after_midnight and "weekdays" in pieces.said:
        raise ValueError("that hour of the night is on the next day")
    pieces.say(times=tuple(sorted(hours)), repeats=any(found[2] for found in parts) or None)


def _hour(clock: str, part: str, now: datetime) -> time:
    moment = parse_when(" ".join(filter(None, ["tomorrow", part, clock and f"at {clock}"])), now)
    if not isinstance(moment, datetime):
        raise ValueError(f"“{clock or part}” is no hour")
    return moment.time()


def _weekdays_in(words: str) -> tuple[int, ...]:
    groups = {"weekday": WORKING_DAYS, "weekend": WEEKEND}
    names = re.findall(rf"\b(?:{_DAY_KINDS})", words)
    return _sorted(day for name in names for day in groups.get(name) or (weekday_number(name),))


def _sorted(numbers: Iterable[int]) -> tuple[int, ...]:
    return tuple(sorted(set(numbers)))
