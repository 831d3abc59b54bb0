"""Makes commands of the clauses that the embedded head finds, and says whether they are sure enough to act on."""

import re
from typing import cast

from pulse.judge.mind import has_condition
from pulse.language.said_times import said_in_english
from pulse.replies.context import EVERYTHING, HARMLESS, ITS_DEADLINE, Command, Verb
from pulse.replies.reading import Reading
from pulse.replies.reading.tagger import Clause, read_clauses

MAX_CHARS = 800
"""More than this would not fit the encoder."""
_SURE = 0.7
"""The chance from which a change is made without asking."""
_SURE_IF_HARMLESS = 0.35
_WORTH_ASKING = 0.2
_ALIKE = (("done", "did"), ("add", "promise"), ("drop", "dismiss"), ("part", "note"), ("wait", "expect", "delegate"))
"""Intents that lead to much the same, so that doubt between them is no reason to ask."""
_STATEMENTS = ("done", "did", "part")
_TAKING_BACK = ("no", "undo", "leave", "when", "meant", "pick")
_ABOUT_A_MEETING = ("meeting", "prep", "calendar")
_IN_THEIR_WORDS = ("did", "part", "send")
_BULLET = re.compile(r"(?m)^\s*[-*•]\s+")
_GERMAN_PARTICLE = (
    "an|ab|auf|aus|bei|durch|ein|fest|her|hin|hoch|los|mit|nach|raus|rein|um|vor|vorbei|weg|zurück|zusammen"
)
_INFINITIVE_MARK = {"nl": r" te(?= \w+$)", "de": rf" zu(?= \w+n$)|\b({_GERMAN_PARTICLE})zu(?=\w{{3,}}n$)"}


def read_embedded(text: str) -> Reading:
    if len(text) > MAX_CHARS:
        return Reading()
    lines = [line.strip() for line in _BULLET.sub("", text).splitlines() if line.strip()]
    one_line = " ".join(line + ("" if line[-1] in ".,;:?!" else ";") for line in lines).removesuffix(";")
    commands: list[Command] = []
    is_sure = True
    for clause in read_clauses(one_line):
        intent, chance = _likeliest(clause)
        if chance < _WORTH_ASKING:
            is_sure &= clause.intents["chat"] >= _SURE
            continue
        commands += _commands(clause, cast(Verb, intent))
        is_sure &= chance >= (_SURE_IF_HARMLESS if intent in HARMLESS and clause.intents["chat"] < chance else _SURE)
    commands = [command for command in dict.fromkeys(commands) if command.verb != "thanks"] or commands[:1]
    if len(commands) > 1 and commands[0].verb in ("no", "leave") and not commands[0].target:
        commands = commands[1:]  # As in "no, drop it".
    if any(command.verb in _TAKING_BACK and not command.target for command in commands[1:]):
        return Reading(tuple(commands)) if [one.verb for one in commands] == ["yes", "when"] else Reading()
    return Reading(tuple(commands), is_sure)


def _likeliest(clause: Clause) -> tuple[str, float]:
    """Return the likeliest thing that a clause asks for, with its chance, even if it more likely asks for nothing."""
    intent = max((name for name in clause.intents if name != "chat"), key=clause.intents.__getitem__)
    alike = next((names for names in _ALIKE if intent in names), (intent,))
    chance = sum(clause.intents[name] for name in alike)
    return ("about" if intent in _STATEMENTS and clause.words.endswith("?") else intent), chance


def _commands(clause: Clause, verb: Verb) -> list[Command]:
    """Return one command for each Task that a clause names."""
    command = Command(verb=verb, when=_when(clause), text=_text(clause, verb), person=next(iter(clause.names), ""))
    if verb in ("did", "add", "promise", "remind"):
        command = command.changed(deed=clause.deed)
    if verb == "goal":
        return [command.changed(when=next(iter(re.findall("week|month|year", command.when.lower())), ""))]
    if verb in ("ignore", "heed"):
        return [Command(verb=verb, text=_ignored(clause, verb))]
    if clause.all_of("all") and not clause.all_of("target") and verb not in HARMLESS:
        return [command.changed(target=EVERYTHING, text=_selection(clause))]
    targets = clause.all_of("target")
    if verb not in ("remind", *_ABOUT_A_MEETING):
        targets = targets or clause.all_of("event")
    if len(targets) > 1 and verb not in ("wait", "delegate"):  # A name is then of one of them only.
        command = command.changed(person="")
    return [command.changed(target=target) for target in targets] or [command]


def _when(clause: Clause) -> str:
    when = _in_english(clause.joined("when"), clause)
    anchor = ITS_DEADLINE if clause.all_of("deadline") else clause.joined("event")
    return f"{when} {anchor}" if when and anchor and clause.intents["remind"] >= _WORTH_ASKING else when


def _selection(clause: Clause) -> str:
    """Return the period that selects a group, or "overdue", which the head knows in all its wordings."""
    words = clause.joined("selection")
    is_overdue = any(alone.intents["overdue"] >= _WORTH_ASKING for alone in read_clauses(words))
    return "overdue" if is_overdue else _in_english(words, clause)


def _in_english(phrase: str, clause: Clause) -> str:
    """Return a time in English. One that cannot be read stays as it was typed, and is asked about."""
    readings = (said_in_english(phrase, language) for language in clause.languages[:2] if phrase)
    return next(filter(None, readings), phrase)


def _text(clause: Clause, verb: Verb) -> str:
    if verb in _IN_THEIR_WORDS:
        return clause.words.strip(" ,;")
    if verb in _ABOUT_A_MEETING:
        return clause.joined("event") or clause.joined("target") or clause.joined("text")
    text = clause.joined("text")
    if verb in ("add", "promise", "remind") and (mark := _INFINITIVE_MARK.get(clause.languages[0])):
        return re.sub(mark, lambda found: found[found.lastindex] if found.lastindex else "", text)
    return text


def _ignored(clause: Clause, verb: Verb) -> str:
    """Return whom to heed again, or the sentence for MIND.md. One with a condition must stay whole."""
    sender, topic = " and ".join(clause.names) or clause.joined("text"), clause.joined("target")
    if verb == "heed":
        return sender or topic
    if has_condition(clause.words) or clause.all_of("when"):
        return clause.words.strip(" ,;")
    return (
        "ignore messages" + (f" from {sender or 'them'}" if sender or not topic else "") + (topic and f" about {topic}")
    )
