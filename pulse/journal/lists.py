"""Tells a line of unrelated concerns from a path, a choice or a shopping list."""

import math
import re
from itertools import combinations

import numpy as np

from pulse.journal.fitted import Features, networks
from pulse.journal.layout import URL, is_literal, wording
from pulse.journal.section import JournalEntry
from pulse.journal.words import is_readable, read_word, vector_of, words_in
from pulse.judge.embedded.encoder import Floats

_ASIDE = re.compile(r"`[^`]*+`|\([^()]*+\)|\[\[?[^\[\]]*+\]\]?")
_SEPARATORS = {
    "spaced": re.compile(r" (?:/{1,2}|[|·•]) "),
    "semicolon": re.compile(r"; "),
    # Not the slash of "w/" or of a date.
    "slash": re.compile(r"(?<!\bw)(?<!\d)/|/(?!\d)(?<=\d/)"),
    "comma": re.compile(r", | \+ "),
}
# A path starts or ends with a slash, or has a file's ending, a host or an underscore.
_PATH = re.compile(r"(?:^|\s)[~.$]*+/\w|\w/(?:\s|$)|/[\w.-]*\.[a-z]\w{0,4}\b|\w\.[a-z]{2,}/|/\w*_|_\w*+/|\\")
_LABEL = re.compile(r":(?!\d)| [-–—] ")
_MAX_CHARS = 400
_MAX_PARTS = 8
_MAX_WORDS = 8
_SURE = 0.3
"""The log of the odds from which a line is `multi`."""


def is_multi(entry: JournalEntry) -> bool:
    """Whether a line lists unrelated concerns, as "VPN / taxes / new laptop" does."""
    if entry.thread:
        return entry.multi
    listed = None if is_literal(entry) else parts_of(wording(entry))
    if listed is None:
        return False
    separator, parts = listed
    if all(is_readable(part) for part in parts):
        return networks()["list"].odds(list_features(separator, parts)) > _SURE
    are_apart = all(words_in(one).keys().isdisjoint(words_in(other)) for one, other in combinations(parts, 2))
    return are_apart and len(parts) > 2 and separator in ("spaced", "semicolon") and not _LABEL.search(parts[0])


def parts_of(line: str) -> tuple[str, list[str]] | None:
    """Return the kind of separator and what it parts, if a line is a list of short phrases."""
    line = _ASIDE.sub("", URL.sub("", line[:_MAX_CHARS]))
    for separator, pattern in _SEPARATORS.items():
        parts = [part.strip(" .") for part in pattern.split(line) if part.strip(" .")]
        if len(parts) < (3 if separator in ("slash", "comma") else 2):
            continue
        are_phrases = all(len(part.split()) <= _MAX_WORDS and re.search(r"[^\W\d_]{2}", part) for part in parts)
        is_path = separator == "slash" and _PATH.search(line)
        return (separator, parts) if are_phrases and len(parts) <= _MAX_PARTS and not is_path else None
    return None


def list_features(separator: str, parts: list[str]) -> Features:
    vectors = [vector_of(part) for part in parts]
    cosines = [float(one @ other) for one, other in combinations(vectors, 2)]
    lengths = [len(part.split()) for part in parts]
    errands = sorted(networks()["errand"].odds_of_row(part_features(part)) for part in parts)
    return {
        **{name: name == separator for name in _SEPARATORS},
        "two parts": len(parts) == 2,
        "mean cosine": sum(cosines) / len(cosines),
        "highest cosine": max(cosines),
        "lowest cosine": min(cosines),
        "most words": math.log(max(lengths)),
        "fewest words": math.log(min(lengths)),
        "first is longer": math.log(lengths[0] / max(lengths[1:])),
        "label": bool(_LABEL.search(parts[0])),
        "digits": sum(any(map(str.isdigit, part)) for part in parts) / len(parts),
        "sentences": any(re.search(r"[.?!](?: |$)", part) for part in parts),
        "mean errand": sum(errands) / len(errands),
        "least errand": errands[0],
    }


def part_features(part: str) -> Floats:
    """Describe a phrase, for telling a concern ("dentist") from goods, folders and scraps of a sentence."""
    weight = max((read_word(word).weight for word in words_in(part).values()), default=0)
    return np.array([weight, *vector_of(part)], np.float32)
