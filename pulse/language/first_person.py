"""Puts what someone says of themselves as it should stand in their note."""

import re

from pulse.language.phrasing import capitalised

_LEAD_IN = re.compile(
    r"^(?:(?:btw|fyi|by the way|also|and|but|so|oh|et|en|und)\W+)+(?=i\b|i'?m |je |ik |ich |we )", re.I
)
_I_AM = re.compile(r"(?:i am|i'?m|je suis|ik ben|ich bin|(?:yo )?(?:estoy|soy)) (?=\w)", re.IGNORECASE)
_SPEAKER = re.compile(
    r"\b(?:i|ive|me|my|mine|myself|we|us|our|ours|you|your|je|j|m|moi|mon|ma|mes|nous|notre|nos|vous|tu"
    r"|ik|mij|mijn|wij|ons|onze|jij|ich|mich|mir|mein\w*|wir|uns\w*|yo|mis?|nuestr\w+)\b",
    re.IGNORECASE,
)


def as_noted(clause: str) -> str:
    """Drop an opening "I am". Any other clause is quoted, since rewording it could change what it says."""
    clause = _LEAD_IN.sub("", clause.strip(" \"'“”(-–—•*").rstrip(" ,;:.!"))
    opening = _I_AM.match(clause)
    rest = clause[opening.end() :] if opening else clause
    return f"“{capitalised(clause)}”" if is_personal(rest) else capitalised(rest)


def is_personal(text: str) -> bool:
    """Whether a text has a word such as "I", "our" or "you", which means someone else in a note."""
    return _SPEAKER.search(text) is not None
