"""Makes commands of the clauses that the embedded head finds, and says whether they are sure enough to act on."""

import re
from contextlib import suppress
from datetime import datetime, timedelta
from typing import cast

from pulse.language.days import WEEKDAYS
from pulse.language.repeats.reading import read_repeat
from pulse.language.when import parse_change
from pulse.replies.context import ERRANDS, HARMLESS, Command, Verb
from pulse.replies.reading import Reading
from pulse.replies.reading.joining import alike, joined
from pulse.replies.reading.slots import commands_in
from pulse.replies.reading.tagger import Clause, read_clauses
from pulse.replies.reading.times import in_english
from pulse.replies.reminders.counting_from import read_offset

MAX_CHARS = 800
"""More than this would not fit the encoder."""
SURE = 0.6
"""The chance from which a change is made without asking."""
_SURE_IF_BLIND = 0.9
_LEEWAY_IF_HARMLESS = 0.15
_WORTH_ASKING = 0.2
_SECOND_LOOKS: tuple[dict[str, float], ...] = ({}, {"when": 0.1}, {"when": 10}, {"target": 20, "text": 20})
"""A time that cannot be read may have a word too many or too few, and a Task's name may have been passed over."""
_NOT_TO_COME = re.compile(r"(?i)^(?:right now|now|today|this|until|for|all|yesterday|last)\b| ago$")
_CLOSING = ("done", "did", "drop", "dismiss")
_OF_A_TASK = (*_CLOSING, *ERRANDS, "move", "snooze", "start", "prioritize", "reopen", "unremind", "about")
_LATIN_LETTER = re.compile("[a-z]", re.IGNORECASE)
_STATEMENTS = ("done", "did", "part")
_TAKING_BACK = ("no", "undo", "leave", "when", "meant", "pick")
_ANDS = ("", "and", "and to", "et", "et de", "en", "und", "y")
_DAYS = {*WEEKDAYS, "tomorrow"}
_BULLET = re.compile(r"(?m)^\s*(?:[-*•]|(?:(?<=\n)|(?=.*\n))\d\d?[.)])\s+")


def read_embedded(text: str, now: datetime, least_chance: float = SURE) -> Reading:
    if len(text) > MAX_CHARS or not _LATIN_LETTER.search(text):
        return Reading()
    lines = [line.strip() for line in _BULLET.sub("", text).splitlines() if line.strip()]
    one_line = " ".join(line + ("" if line[-1] in ".,;:?!" else ";") for line in lines).removesuffix(";")
    readings, timed = [], []
    for weights in _SECOND_LOOKS:
        reading = _reading_of(read_clauses(one_line, weights=weights), least_chance)
        readings.append(reading)
        if all(_has_its_time(command, now) for command in reading.commands):
            if not any(map(_is_blind, reading.commands)):
                return reading
            timed.append(reading)
    return (timed or readings)[0]


def _reading_of(clauses: list[Clause], least_chance: float) -> Reading:
    commands: list[Command] = []
    is_sure = True
    for clause in clauses:
        verb, chance = _likeliest(clause)
        if chance < _WORTH_ASKING:
            is_sure &= clause.intents["chat"] >= SURE or not clause.slots
            continue
        if commands and commands[-1].verb == "remind" and verb == "add" and _only_adds_an_errand(clause):
            verb = "remind"
        found = commands_in(clause, verb)
        adds_nothing = bool(commands) and joined([*commands, *found]) == joined(commands)
        is_sure &= adds_nothing or (chance >= _chance_needed(found[0], least_chance) and _adds_up(clause, found[0]))
        commands += found
    commands = joined(commands)
    if any(command.verb in _TAKING_BACK and not command.target for command in commands[1:]):
        return Reading(tuple(commands)) if [one.verb for one in commands] == ["yes", "when"] else Reading()
    return Reading(tuple(commands), is_sure)


def _likeliest(clause: Clause) -> tuple[Verb, float]:
    """Return the likeliest thing that a clause asks for, with its chance, even if it more likely asks for nothing."""
    chances = clause.intents
    intent = max((name for name in chances if name != "chat"), key=chances.__getitem__)
    chance = sum(chances[name] for name in _as_good_as(intent, clause))
    if intent in _STATEMENTS and clause.words.endswith("?"):
        intent = "about"
    elif intent in ERRANDS and clause.all_of("when") and chances["remind"] >= _WORTH_ASKING:
        intent = "remind"  # A needless reminder costs less than a missing one.
    return cast(Verb, intent), chance


def _only_adds_an_errand(clause: Clause) -> bool:
    """Whether it is the end of "remind me at 8 to pack and charge the laptop"."""
    return clause.words.removesuffix(clause.joined("text")).strip().lower() in _ANDS


def _as_good_as(intent: str, clause: Clause) -> tuple[str, ...]:
    """Return the intents between which doubt is no reason to ask."""
    if intent == "calendar":  # Whether some words are a meeting's or a Task's is looked up.
        return (*HARMLESS, "move", "drop")
    if intent in HARMLESS:
        return HARMLESS
    if intent in ERRANDS and clause.all_of("text"):
        return ERRANDS
    return (*alike(intent), "calendar") if intent in ("move", "drop") and clause.all_of("target") else alike(intent)


def _chance_needed(command: Command, least_chance: float) -> float:
    if command.verb in HARMLESS:
        return least_chance - _LEEWAY_IF_HARMLESS
    return max(least_chance, _SURE_IF_BLIND) if command.verb in _CLOSING and _is_blind(command) else least_chance


def _is_blind(command: Command) -> bool:
    """Whether it is about whatever was last spoken of. Words that name a Task are at least checked against it."""
    has_errand = command.verb in ERRANDS and (command.text or read_offset(command.when))
    return command.verb in _OF_A_TASK and not (command.target or command.person or has_errand)


def _adds_up(clause: Clause, command: Command) -> bool:
    """Whether the slots fit the verb: "done tomorrow" is not done, and "in Paris on Monday" is not there now."""
    if command.verb in ("done", "did", "zone"):
        return not command.when or bool(_NOT_TO_COME.search(command.when))
    holds_its_request = command.verb == "remind" and "remind me" in command.text.lower()
    return not holds_its_request and not _leaves_out_a_day(clause, command)


def _has_its_time(command: Command, now: datetime) -> bool:
    """Whether a command that needs a time has one, and one that can be read."""
    if command.verb not in (*ERRANDS, "move", "snooze") or not command.when:
        return command.verb not in ("remind", "move") or bool(command.when)
    if parse_change(command.when, now, now + timedelta(days=1)):
        return True
    with suppress(ValueError):
        return bool(read_repeat(command.when, now))
    return command.verb == "remind" and read_offset(command.when) is not None


def _leaves_out_a_day(clause: Clause, command: Command) -> bool:
    """Whether an errand has an hour alone, though a day stands in none of its slots."""
    if command.verb not in ERRANDS or not command.when.startswith("at ") or _DAYS.intersection(command.when.split()):
        return False
    unread = set(clause.words.split()) - {word for slot in clause.slots for word in slot.words.split()}
    return any(len(word) > len("Wed") and in_english(word, clause) in _DAYS for word in unread)
