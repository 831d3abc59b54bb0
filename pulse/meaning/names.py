"""Finds the names and ids in a query. They have no meaning, so what lies near one is only a look-alike."""

import re
from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np

from canon.text import fold
from pulse.judge.embedded.encoder import MODEL_FOLDER, Floats, open_network, shared_encoder
from pulse.judge.embedded.topics import is_readable

NAME_HEAD = MODEL_FOLDER / "names.onnx"
LEAST_IF_CAPITALIZED, LEAST_IN_LOWER_CASE = 0.5, 0.8
"""The chance from which a word counts as a name. A capital proves little, since every German noun has one."""
_LETTERS_A_TOKEN = 3.0
"""The tokenizer cuts a word that it has rarely met into shorter pieces."""
_WORD = re.compile(r"[^\W\d_]{2,}")
_ID = re.compile(r"\d|\w[@_/.:]+\w|\w-\w+-\w+-\w")
_POSSESSIVE = re.compile(r"['’]s\b")


def split_names(query: str, people: Iterable[str]) -> tuple[list[str], str]:
    """Return a query's names, with all else that the encoder cannot understand, and the rest. `people` have a note."""
    known = {word for name in people for word in _WORD.findall(fold(name))}
    names, rest = [], []
    for place, token in enumerate(query.split()):
        bare = _POSSESSIVE.sub("", token)
        named = (word for word in _WORD.findall(bare) if _is_name(word, known, is_first=not place))
        found = [bare] if _ID.search(bare) else list(named)
        names += found
        if not found:
            rest.append(token)
    return names, " ".join(rest)


def may_mean_nothing(text: str) -> bool:
    """Whether a text may be a name or nonsense all the same, as "Will Young" and "flurble" are."""
    words = _WORD.findall(text)
    if len(words) > 1 and all(map(str.istitle, words)):
        return True
    encoder = shared_encoder(MODEL_FOLDER)
    return all(len(word) < _LETTERS_A_TOKEN * len(encoder.encode(word).tokens[1:-1]) for word in words)


def spelling_states(word: str) -> Floats:
    """Return what the encoder makes of a word alone, in lower case and with a capital."""
    encoder = shared_encoder(MODEL_FOLDER)
    return np.stack([encoder.encode(form).states.mean(0) for form in (word.lower(), word.capitalize())])


def _is_name(word: str, known: set[str], *, is_first: bool) -> bool:
    if not is_readable(word) or (word.istitle() and fold(word) in known):
        return True
    if len(word) == 2:  # Too short for the head: "Bo" and "Li", but also "Is" and "Où".
        return word.istitle() and not is_first
    chance = float(_head().run(None, {"states": spelling_states(word)})[0][0])
    return chance >= (LEAST_IF_CAPITALIZED if word.istitle() else LEAST_IN_LOWER_CASE)


@cache
def _head() -> Any:
    return open_network(NAME_HEAD)
