"""Describes how alike two passages are, in meaning and word by word."""

import math
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from pulse.journal.passage import JournalPassage
from pulse.journal.words import unit, words_in
from pulse.judge.embedded.encoder import Floats
from pulse.judge.embedded.topics import DIMENSIONS

_GRAMMAR, _TELLING = 0.12, 0.3
"""Weights of words."""
_SYNONYM = 0.7
_PART_CHARS = 4


def likeness(one: JournalPassage, other: JournalPassage, holders: Counter[str]) -> dict[str, float]:
    """Return features that do not depend on the order of the two. `holders` counts the passages with each word."""
    sizes = sorted(math.log1p(len(passage.words)) for passage in (one, other))
    shared = _shared_words(one, other, holders)
    impersonal = float(one.impersonal_vector @ other.impersonal_vector)
    return {
        "cosine": float(one.vector @ other.vector),
        "opening cosine": float(one.line_vectors[0] @ other.line_vectors[0]),
        "best line cosine": float((one.line_vectors @ other.line_vectors.T).max()),
        "cosine of words": float(one.word_sum @ other.word_sum),
        "cosine without people": impersonal,
        "cosine beside a name": impersonal * shared["only a name"],
        "fewer words": sizes[0],
        "more words": sizes[1],
        "more lines": math.log(max(len(one.lines), len(other.lines))),
        "pieces a word": min(_pieces_a_word(one), _pieces_a_word(other)),
        "same label": bool(one.label) and one.label == other.label,
        **shared,
        **_other_words(one, other),
    }


def are_contrasted(one: JournalPassage, other: JournalPassage) -> bool:
    """Whether what differs is the point: the car's insurance and the home's, a flight to Rome and to Oslo."""
    return _differ_in_one_word(one, other) or _differ_in_a_name(one, other)


def _differ_in_a_name(one: JournalPassage, other: JournalPassage) -> bool:
    """Whether two first lines begin alike, and then each names someone or something that the other does not."""
    own, theirs = one.lines[0].split(), other.lines[0].split()
    for place, pair in enumerate(zip(own, theirs, strict=False)):
        if pair[0].lower() != pair[1].lower():
            are_new = all(
                words_in(word).keys().isdisjoint(rest.spellings) for word, rest in zip(pair, (other, one), strict=True)
            )
            return place > 1 and are_new and all(word.istitle() for word in pair)
    return False


def _differ_in_one_word(one: JournalPassage, other: JournalPassage) -> bool:
    if len(one.opening_words) != len(other.opening_words) or len(one.opening_words) < 2:
        return False
    if sum(own != their for own, their in zip(one.opening_words, other.opening_words, strict=True)) != 1:
        return False
    own, theirs = _only_in_opening(one, other), _only_in_opening(other, one)
    if not own or not theirs:
        return False
    word, their_word = one.words[own], other.words[theirs]
    if not (one.is_readable and other.is_readable) or (word.is_name and their_word.is_name):
        return True
    are_things = min(word.weight, their_word.weight) > _GRAMMAR and min(word.verb, their_word.verb) < 0.5
    return are_things and (own + theirs).isalpha() and float(word.vector @ their_word.vector) < _SYNONYM


def share_most_words(one: JournalPassage, other: JournalPassage) -> bool:
    """Compare passages of which the model cannot read one."""
    fewer = min(len(one.telling_keys), len(other.telling_keys))
    shared = len(one.telling_keys & other.telling_keys)
    return shared > 1 and shared * shared >= fewer + (fewer - shared) / 4


def _only_in_opening(one: JournalPassage, other: JournalPassage) -> str | None:
    """Return the key of the word of a first line that the other passage lacks, if there is just one."""
    keys = [key for key in one.spellings if key in one.opening_keys and key not in other.spellings]
    return keys[0] if len(keys) == 1 else None


def _shared_words(one: JournalPassage, other: JournalPassage, holders: Counter[str]) -> dict[str, float]:
    shared = [key for key in one.words if key in other.words]
    weights = {key: _shared_weight(one, other, key) for key in shared}
    names = [key for key in shared if one.words[key].is_name and other.words[key].is_name]
    rare = {key: weight / math.sqrt(max(holders[key] - 1, 1)) for key, weight in weights.items()}
    best, second = _two_best(weight for key, weight in rare.items() if key not in names)
    shares = sorted(sum(weights.values()) / (_total_weight(passage) + 0.1) for passage in (one, other))
    salience = [
        sorted(float(passage.words[key].vector @ passage.vector) * rare[key] for passage in (one, other))
        for key in shared
        if key not in names
    ]
    capitals = [
        key for key in shared if key not in names and (one.spellings[key][0] + other.spellings[key][0]).isupper()
    ]
    phrases = set(pairwise(one.words)) & set(pairwise(other.words))
    rest = float(_without(one, shared) @ _without(other, shared))
    openings = one.opening_keys & other.opening_keys
    return {
        "shared word": best,
        "second shared word": second,
        "shared name": max((rare[key] for key in names), default=0),
        "shared capital": max((rare[key] for key in capitals), default=0),
        "person": max((one.words[key].person for key in shared), default=0),
        "shared in openings": max((weight for key, weight in rare.items() if key in openings), default=0),
        "only a name": bool(names) and best < _TELLING,
        "shared noun": max((rare[key] * (1 - one.words[key].verb) for key in shared if key not in names), default=0),
        "shared verb": max((rare[key] * one.words[key].verb for key in shared), default=0),
        "rest beside a shared word": rest * bool(max(weights.values(), default=0) > _TELLING),
        "shared phrase": max((min(weights.get(a, 0), weights.get(b, 0)) for a, b in phrases), default=0),
        "shared number": any(not key.isalpha() for key in shared),
        "smaller share": shares[0],
        "larger share": shares[1],
        "shared subject": max((low for low, _ in salience), default=0),
        "shared subject of one": max((high for _, high in salience), default=0),
        "same first word": rare.get(next(iter(one.words), ""), 0) * (one.opening_words[:1] == other.opening_words[:1]),
        "same wording": len(set(one.opening_words) & set(other.opening_words))
        / max(len(one.opening_words), len(other.opening_words), 1),
        "cosine of the rest": rest,
    }


def _other_words(one: JournalPassage, other: JournalPassage) -> dict[str, float]:
    """Align the words that only one of the two has."""
    own = [key for key in one.words if key not in other.words]
    theirs = [key for key in other.words if key not in one.words]
    (own_vectors, own_weights), (their_vectors, their_weights) = _stacked(one, own), _stacked(other, theirs)
    cosines = own_vectors @ their_vectors.T
    weighted = cosines * np.sqrt(own_weights[:, None] * their_weights)
    matches = sorted([_two_best(weighted.max(1, initial=0).tolist()), _two_best(weighted.max(0, initial=0).tolist())])
    covered = sorted(
        float(cosines.max(axis, initial=0) @ weights / (weights.sum() + 0.1))
        for axis, weights in ((1, own_weights), (0, their_weights))
    )
    towards = sorted(
        float((vectors @ passage.vector * np.sqrt(weights)).max(initial=0))
        for vectors, weights, passage in ((own_vectors, own_weights, other), (their_vectors, their_weights, one))
    )
    names = sum(any(passage.words[key].is_name for key in keys) for passage, keys in ((one, own), (other, theirs)))
    return {
        "near word": matches[0][0],
        "second near word": matches[0][1],
        "nearest telling word": float(cosines[own_weights > _TELLING][:, their_weights > _TELLING].max(initial=0)),
        "less covered": covered[0],
        "more covered": covered[1],
        "word less near the other": towards[0],
        "word nearer the other": towards[1],
        "part of a word": max(_part_of_a_word(one, own, other, theirs), _part_of_a_word(other, theirs, one, own)),
        "other names": names == 2,
    }


def _part_of_a_word(one: JournalPassage, own: list[str], other: JournalPassage, theirs: list[str]) -> float:
    """Return the weight of a word that is inside one of the other's, as in compounds and abbreviations."""
    text = " ".join(other.spellings[key] for key in theirs).lower()
    parts = (key for key in own if len(key) >= _PART_CHARS and one.spellings[key].lower().rstrip("se") in text)
    return max((one.words[key].weight for key in parts), default=0)


def _shared_weight(one: JournalPassage, other: JournalPassage, key: str) -> float:
    """Two spellings with one key may be two words, as "interview" and "internet" are."""
    own, their = one.words[key], other.words[key]
    weight = math.sqrt(own.weight * their.weight)
    if one.spellings[key].lower() == other.spellings[key].lower():
        return weight
    return weight * min(max(float(own.vector @ their.vector) / _SYNONYM, 0), 1)


def _without(passage: JournalPassage, keys: list[str]) -> Floats:
    """Return a passage's topic less that of some of its words."""
    vectors, weights = _stacked(passage, keys)
    direction = unit(weights @ vectors)
    return unit(passage.vector - (passage.vector @ direction) * direction)


def _stacked(passage: JournalPassage, keys: list[str]) -> tuple[Floats, Floats]:
    words = [passage.words[key] for key in keys]
    vectors = np.array([word.vector for word in words], np.float32).reshape(-1, DIMENSIONS)
    return vectors, np.array([word.weight for word in words], np.float32)


def _total_weight(passage: JournalPassage) -> float:
    return sum(word.weight for word in passage.words.values())


def _pieces_a_word(passage: JournalPassage) -> float:
    """A language that the model does not know falls into many pieces, and its vectors say little."""
    return min(sum(word.pieces for word in passage.words.values()) / (len(passage.words) + 1), 4)


def _two_best(values: Iterable[float]) -> tuple[float, float]:
    best, second, *_ = sorted([*values, 0, 0], reverse=True)
    return best, second
