"""Puts the time words of a clause into the English that the commands read."""

import re

from pulse.language.lengths import read_length
from pulse.language.said_times import said_in_english
from pulse.replies.context import HARMLESS, ITS_DEADLINE, Verb
from pulse.replies.reading.tagger import Clause, read_clauses

_MAY_BE_OVERDUE = 0.2
_LEADS_TO_AN_EVENT = re.compile(
    r"(?i)\b(?:before|after|of|to|when|whenever|next time)(?: at \d.*)?$|^(?:at|during|in)$"
)
_OWN_HOUR = re.compile(r"(.*\b(?:before|after|of))( at \d.*)")
_ENDS = re.compile(r"\b(?:ends|finishes|wraps up|(?:is|'s) (?:over|done|finished))\b", re.IGNORECASE)
_EARLIER = re.compile(r"\b(?:(?:bring|pull)\b.*\b(?:forward|in|up)|move\b.* up|avanc|vervroeg|vorzieh|adelant)", re.I)


def time_in_clause(clause: Clause, verb: Verb) -> str:
    """Return a command's time in English, with the event that it counts from."""
    when = _time_words(clause, verb)
    if verb == "move" and read_length(length := re.sub(r"^(?:back )?(?:by )?", "", when)):
        return _shift(length, clause.words)
    anchor = ITS_DEADLINE if clause.all_of("deadline") else clause.joined("event")
    anchor = anchor or (ITS_DEADLINE if when.endswith(" before") else "")
    if not (when and anchor and counts_from_an_event(clause, verb)):
        return when
    anchor = _ENDS.sub("", anchor).strip()
    own_hour = _OWN_HOUR.fullmatch(when)
    return f"{own_hour[1]} {anchor}{own_hour[2]}" if own_hour else f"{when} {anchor}"


def selection_in(clause: Clause) -> str:
    """Return the period that selects a group, or "overdue", which the head knows in all its wordings."""
    words = clause.joined("selection")
    is_overdue = any(alone.intents["overdue"] >= _MAY_BE_OVERDUE for alone in read_clauses(words))
    return "overdue" if is_overdue else in_english(words, clause)


def counts_from_an_event(clause: Clause, verb: Verb) -> bool:
    return verb == "remind" and bool(_LEADS_TO_AN_EVENT.search(_time_words(clause, verb)))


def in_english(phrase: str, clause: Clause) -> str:
    """Return a time in English. One that cannot be read stays as it was typed, and is asked about."""
    readings = (said_in_english(phrase, language) for language in clause.languages if phrase)
    return next(filter(None, readings), phrase)


def _time_words(clause: Clause, verb: Verb) -> str:
    words = clause.joined("when", *(["selection"] if verb in HARMLESS else []))
    if verb == "remind" and words.lower().startswith(("when", "once", "as soon as")) and _ENDS.search(clause.words):
        return "after"
    return in_english(words, clause)


def _shift(length: str, words: str) -> str:
    """Say which way a bare length moves a deadline. "Forward" alone is used for both, and so is left unreadable."""
    if _EARLIER.search(words):
        return f"{length} earlier"
    return f"forward {length}" if re.search(r"(?i)\bforwards?\b", words) else f"by {length}"
