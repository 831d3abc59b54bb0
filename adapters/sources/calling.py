"""Tells a name that is only spoken of, as in "send it to Bo", from one that is called."""

import re

# Not compiled here, since an idle wake loads this module.
_TAKES_AN_OBJECT = (
    r"(?i)\b(?:to|with|from|about|than|ask|asked|tell|told|remind|ping|invite|loop in|"
    r"à|avec|chez|aan|met|naar|mit|bei|con) @?\Z"
)
_NEAR_CHARS = 12


def is_spoken_of(text: str, start: int, end: int) -> bool:
    """Whether the name at this place is the object of the word before it, or a possessive."""
    before = text[max(start - _NEAR_CHARS, 0) : start]
    return bool(re.search(_TAKES_AN_OBJECT, before)) or text.startswith(("'s", "’s"), end)
