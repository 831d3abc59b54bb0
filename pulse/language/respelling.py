"""Applies a table of respellings, which bring the many ways to say a time down to a few."""

import re

Rules = tuple[tuple[str, str], ...]
"""Patterns and what replaces each, applied in order."""


def rewritten(words: str, rules: Rules, *, close_gaps: bool = False) -> str:
    """With `close_gaps`, each rule sees single spaces between the words, whatever the one before it left."""
    for pattern, plain in rules:
        words = re.sub(pattern, plain, words)
        if close_gaps:
            words = " ".join(words.split())
    return words
