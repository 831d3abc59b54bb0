"""Makes commands of the clauses that the embedded head finds, and says whether they are sure enough to act on."""

import re
from typing import cast

from pulse.language.said_times.wordbook import WEEKDAYS
from pulse.replies.context import ERRANDS, HARMLESS, Command, Verb
from pulse.replies.reading import Reading
from pulse.replies.reading.joining import alike, joined
from pulse.replies.reading.slots import commands_in, in_english
from pulse.replies.reading.tagger import Clause, read_clauses

MAX_CHARS = 800
"""More than this would not fit the encoder."""
_SURE = 0.6
"""The chance from which a change is made without asking."""
_SURE_IF_HARMLESS = 0.3
_WORTH_ASKING = 0.2
_STATEMENTS = ("done", "did", "part")
_TAKING_BACK = ("no", "undo", "leave", "when", "meant", "pick")
_DAYS = {*WEEKDAYS, "tomorrow"}
_BULLET = re.compile(r"(?m)^\s*[-*•]\s+")


def read_embedded(text: str) -> Reading:
    if len(text) > MAX_CHARS:
        return Reading()
    lines = [line.strip() for line in _BULLET.sub("", text).splitlines() if line.strip()]
    one_line = " ".join(line + ("" if line[-1] in ".,;:?!" else ";") for line in lines).removesuffix(";")
    commands: list[Command] = []
    is_sure = True
    for clause in read_clauses(one_line):
        verb, chance = _likeliest(clause)
        if chance < _WORTH_ASKING:
            is_sure &= clause.intents["chat"] >= _SURE or not clause.slots
            continue
        found = commands_in(clause, verb)
        adds_nothing = commands and joined([*commands, *found]) == joined(commands)
        is_sure &= bool(adds_nothing) or (_is_sure(clause, verb, chance) and not _leaves_out_a_day(clause, found[0]))
        commands += found
    commands = joined(commands)
    if any(command.verb in _TAKING_BACK and not command.target for command in commands[1:]):
        return Reading(tuple(commands)) if [one.verb for one in commands] == ["yes", "when"] else Reading()
    return Reading(tuple(commands), is_sure)


def _likeliest(clause: Clause) -> tuple[Verb, float]:
    """Return the likeliest thing that a clause asks for, with its chance, even if it more likely asks for nothing."""
    intent = max((name for name in clause.intents if name != "chat"), key=clause.intents.__getitem__)
    rivals = ERRANDS if intent in ERRANDS and clause.all_of("text") else alike(intent)
    chance = sum(clause.intents[name] for name in (HARMLESS if intent in HARMLESS else rivals))
    return cast(Verb, "about" if intent in _STATEMENTS and clause.words.endswith("?") else intent), chance


def _is_sure(clause: Clause, verb: Verb, chance: float) -> bool:
    return chance >= (_SURE_IF_HARMLESS if verb in HARMLESS and clause.intents["chat"] < chance else _SURE)


def _leaves_out_a_day(clause: Clause, command: Command) -> bool:
    """Whether an errand has an hour alone, though a day stands in none of its slots."""
    if command.verb not in ERRANDS or not command.when.startswith("at ") or _DAYS.intersection(command.when.split()):
        return False
    unread = set(clause.words.split()) - {word for slot in clause.slots for word in slot.words.split()}
    return any(len(word) > len("Wed") and in_english(word, clause) in _DAYS for word in unread)
