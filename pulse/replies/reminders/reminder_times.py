"""Reads the time of a reminder in a reply: a moment, the start of a period, or a repeat."""

import re
from datetime import date, datetime

from canon.records import Record
from pulse.clock import in_zone
from pulse.language.periods import PERIOD, days_of
from pulse.language.repeats.assembly import HoursNeededError
from pulse.language.repeats.reading import read_repeat
from pulse.language.repeats.rule import Repeat
from pulse.language.when import parse_when
from pulse.replies.context import Command, ReplyContext, UnclearError
from pulse.replies.reminders.counting_from import read_offset

_ADVERB = r"(?:hour|dai|night|(?:bi-?)?week|fortnight|month|quarter|year|annual)ly|everyday"
_PLURAL = r"(?:mon|tues|wednes|thurs|fri|satur|sun|week)days|weekends"
_SURELY_REPEATS = re.compile(r"\b(?:every|each|twice|times an?)\b|freq=", re.IGNORECASE)
_MAY_REPEAT = re.compile(rf"\b(?:{_ADVERB}|{_PLURAL}|(?:first|last) .*of the month)\b", re.IGNORECASE)
_REPEAT_IN_ERRAND = re.compile(
    r"\b(?:every|each) (?:other |\d+ )?(?:\w*day|week|month|year|morning|evening|night|hour)s?\b"
    rf"|\b(?:{_ADVERB}|(?:on )?(?:{_PLURAL}))$",
    re.IGNORECASE,
)
_PERIOD = re.compile(
    rf"(?:(?:on|at|over|during|for|some ?time) )?({PERIOD})(,? (?:at .+|morning|afternoon|evening))?", re.IGNORECASE
)


def repeat_in(context: ReplyContext, command: Command) -> Repeat | None:
    """Return the repeat that a command asks for, or None for a single time. Ask if it cannot be read."""
    words, now = command.when, context.written_at
    is_sure = bool(command.repeat or _SURELY_REPEATS.search(words))
    if not words or (not is_sure and not _MAY_REPEAT.search(words) and parse_when(words, now)):
        return None
    if command.repeat and re.fullmatch(r"(?:\d\d?[ ,&]*(?:and )?)+", words):
        words = f"at {words}"
    try:
        return read_repeat(words, now, amending=command.repeat).pinned(now.date(), now, context.config.voice.morning)
    except HoursNeededError:
        unfinished = command.changed(when="", repeat=command.repeat or words)
        raise UnclearError("At which hours? Say it as in “at 8 and 20”.", unfinished, awaits="when") from None
    except ValueError as error:
        if not is_sure and (read_offset(words) or not _MAY_REPEAT.search(words)):  # As in "before the weekly sync".
            return None
        problem = f"I cannot repeat “{words[:60]}”: {error}. Say it as in “every Monday at 9”."
        raise UnclearError(problem, command.at(""), awaits="when") from None


def repeat_words_in(errand: str) -> str:
    """Return an errand's words from where they speak of a repeat, as in "call Dad every day"."""
    found = _REPEAT_IN_ERRAND.search(errand)
    return errand[found.start() :] if found else ""


def with_repeat_of_errand(command: Command, now: datetime) -> Command:
    """Move a repeat that ends the errand over to the time, if the two make one rule."""
    words = repeat_words_in(command.text)
    errand, when = command.text.removesuffix(words).strip(" ,"), f"{words} {command.when}".strip()
    if not words or not errand:
        return command
    try:
        read_repeat(when, now)
    except HoursNeededError:
        pass
    except ValueError:
        return command
    return command.changed(text=errand, when=when)


def from_start_of_period(command: Command, today: date) -> Command:
    """Put its first day in the place of "next week" or "this weekend". As a deadline each means its end."""
    found = _PERIOD.fullmatch(command.when.strip(" ,."))
    if found and (days := days_of(found[1].lower(), today)):
        return command.at(f"{days[0]}{found[2] or ''}")
    return command


def time_in(context: ReplyContext, record: Record, key: str) -> date | datetime | None:
    if not (text := record.fields.get(key)):
        return None
    return in_zone(text, context.config.zone) if len(text) > len("YYYY-MM-DD") else date.fromisoformat(text)
