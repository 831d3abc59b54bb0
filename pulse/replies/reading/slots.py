"""Fills a command from the slots of one clause."""

import re

from pulse.judge.mind import has_condition
from pulse.replies.context import DAY_OF_RETURN, ERRANDS, EVERYTHING, HARMLESS, THEM, Command, Verb
from pulse.replies.reading.tagger import Clause
from pulse.replies.reading.times import counts_from_an_event, selection_in, time_in_clause

_ABOUT_A_MEETING = ("meeting", "prep", "calendar")
_IN_THEIR_WORDS = ("did", "part", "send")
_GERMAN_PARTICLE = (
    "an|ab|auf|aus|bei|durch|ein|fest|her|hin|hoch|los|mit|nach|raus|rein|um|vor|vorbei|weg|zurück|zusammen"
)
_DUTCH_PARTICLE = "op|aan|af|in|uit|mee|na|door|terug|weg|langs|klaar"
_INFINITIVE_MARK = {
    "nl": rf"\b({_DUTCH_PARTICLE}) te (?=\w+$)| te(?= \w+$)",
    "de": rf" zu(?= \w+n$)|\b({_GERMAN_PARTICLE})zu(?=\w{{3,}}n$)",
}
_RETURNS = re.compile(r"(?i)\b(?:back|return\w*|retour|rentre|terug|zurück|wieder|vuelvo|regreso)\b")
_EXCEPT = re.compile(
    r"(?i)\b(?:except|but|bar|apart from|other than|besides|sauf|behalve|außer|bis auf|salvo|excepto|menos)\b"
)
_ALL = re.compile(r"(?i)\b(?:everything|all|the rest|tout|tous|alles?|todos?)\b")
_SEVERAL = re.compile(r"(?i)(?<!to )\b(?:them|both|those|these|les deux|allebei|beide|ambos|ambas)\b")
_AFTER_A_NAME = re.compile(r"^([A-ZÀ-Þ].*) [a-z]+$")
_WAKE_UP = "wake up"
_WAKING = re.compile(r"(?i)\b(?:wake|alarm|r[ée]veil|wek|weck|despi[eé]rt)")


def commands_in(clause: Clause, verb: Verb) -> list[Command]:
    """Return one command for each Task that a clause names."""
    if verb in ("undo", "thanks", "leave"):
        return [Command(verb=verb)]
    person = _AFTER_A_NAME.sub(r"\1", next(iter(clause.names), ""))
    command = Command(verb=verb, when=time_in_clause(clause, verb), text=_text(clause, verb), person=person)
    if verb in ("did", *ERRANDS):
        command = command.changed(deed=clause.deed)
    if command.text == _WAKE_UP:
        return [command.at(re.sub(r"\bat ((?:[4-9]|1[01])(?::\d\d)?)$", r"at \1am", command.when))]
    if verb == "goal":
        return [command.changed(when=next(iter(re.findall("week|month|year", command.when.lower())), ""))]
    if verb in ("ignore", "heed"):
        return [Command(verb=verb, text=_ignored(clause, verb))]
    if verb in (*ERRANDS, "fact", "remember", "zone") and command.text:
        return [command]
    if verb not in (*HARMLESS, "part", "note") and (group := _group(clause, command)):
        return [group]
    targets = clause.all_of("target")
    if verb not in ("remind", *_ABOUT_A_MEETING):
        targets = targets or clause.all_of("event")
    if len(targets) == 1 and clause.all_of("all"):  # As in "both invoices".
        targets = [f"{'both' if 'both' in clause.words.lower() else 'all'} {targets[0]}"]
    if len(targets) > 1 and verb not in ("wait", "delegate"):  # A name is then of one of them only.
        command = command.changed(person="")
    if not targets and not person and verb not in HARMLESS and _SEVERAL.search(clause.words):
        targets = [THEM]
    return [command.changed(target=target) for target in targets] or [command]


def _group(clause: Clause, command: Command) -> Command | None:
    """Return the command for "everything due today". What follows an "except" is never its target."""
    rest, *spared = _EXCEPT.split(clause.words, 1)
    is_group = clause.all_of("all") or (spared and _ALL.search(rest))
    if not is_group or (clause.all_of("target") and not spared):
        return None
    person = command.person if command.person in rest else ""
    words = clause.joined("target") or command.person.removeprefix(person) or "".join(spared)
    return command.changed(target=EVERYTHING, text=selection_in(clause), person=person, spared=words if spared else "")


def _text(clause: Clause, verb: Verb) -> str:
    if verb in _IN_THEIR_WORDS:
        return clause.words.strip(" ,;")
    if verb in _ABOUT_A_MEETING:
        return clause.joined("event") or clause.joined("target") or clause.joined("text")
    if verb in ("holiday", "mute"):
        return DAY_OF_RETURN if _RETURNS.search(clause.words) else ""
    if verb in ERRANDS:
        return _errand(clause, verb)
    if verb in ("fact", "remember", "zone"):
        return clause.stretch("text", "target", "event", "when")
    is_one_sentence = verb == "note" and [slot.gap for slot in clause.slots[:2]] == ["", " "]
    return clause.stretch("target", "text") if is_one_sentence else clause.stretch("text")


def _errand(clause: Clause, verb: Verb) -> str:
    """Return the words of something to do. Empty for a reminder that only names a Task or counts from a meeting."""
    is_anchored = counts_from_an_event(clause, verb)
    if verb == "remind" and not clause.all_of("text") and (is_anchored or clause.all_of("target")):
        return ""
    text = clause.stretch("text", "target", *([] if is_anchored else ["event"]))
    if not text and verb == "remind" and _WAKING.search(clause.words):
        return _WAKE_UP
    if mark := _INFINITIVE_MARK.get(clause.languages[0]):
        return re.sub(mark, lambda found: found[found.lastindex] if found.lastindex else "", text)
    return text


def _ignored(clause: Clause, verb: Verb) -> str:
    """Return whom to heed again, or the sentence for MIND.md. One with a condition must stay whole."""
    sender, topic = " and ".join(clause.names) or clause.joined("text"), clause.joined("target")
    if verb == "heed":
        return sender or topic
    if has_condition(clause.words) or clause.all_of("when"):
        return clause.words.strip(" ,;")
    from_whom = f" from {sender or 'them'}" if sender or not topic else ""
    return f"ignore messages{from_whom}" + (topic and f" about {topic}")
