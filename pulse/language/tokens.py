"""Cuts text into words, and compares short texts: by `stems` in English, and by `word_keys` in any language."""

import re
from collections.abc import Set
from functools import lru_cache

from canon.text import WORD, fold, slug_words

_KEY_CHARS = 6
_TITLES_KEPT = 20_000
"""Each message is compared with the same titles as the one before it."""
_POSSESSIVE = re.compile(r"['’]s\b")
# Short on purpose: "not", "after" and "today" tell two titles apart, and the keys of stored facts depend on it.
_STOP_WORDS = frozenset(
    """a about again all also an and any are as at back be before by can could do for from get has have her here him his
    i if in into is it its just me my new now of off on one onto or our out over please s so some that the their them
    then there these they this those through to too up us was we when will with would you your""".split()  # noqa: SIM905
)


def split_words(text: str, *, compounds: bool = False) -> list[str]:
    """Return a text's words as they are written. With `compounds`, "check-in" and "don't" are one word each."""
    return re.findall(rf"{WORD.pattern}(?:['-]{WORD.pattern})*" if compounds else WORD, text)


def plain_words(text: str) -> list[str]:
    """Return a text's words in lower case, without accents, possessives or stop words."""
    return [word for word in slug_words(_POSSESSIVE.sub("", text)) if word not in _STOP_WORDS]


def numbers_in(text: str) -> set[str]:
    return set(re.findall(r"\d+", text))


@lru_cache(100_000)
def stem(word: str) -> str:
    """Return the stem of an English word in lower case: the same for "invoices", "invoiced" and "invoice"."""
    import snowballstemmer  # It takes 20 ms, so a module that an idle wake loads must not stem as it is imported.

    # A stemmer holds the word that it works on, so threads cannot share one.
    return str(snowballstemmer.stemmer("english").stemWord(word))


def stems(text: str) -> set[str]:
    return {stem(word) for word in plain_words(text)}


def overlap_ratio(some: Set[str], others: Set[str]) -> float:
    """Return how much of the smaller set is in the larger."""
    return len(some & others) / min(len(some), len(others)) if some and others else 0


def is_unspaced(word: str) -> bool:
    """Whether a word's script has no spaces between words, or joins endings to them as Korean does."""
    return any("\u0e00" <= char < "\u1e00" or char >= "\u2e80" for char in word)


def fragments(words: set[str]) -> set[str]:
    """Return the same words, with those of scripts that have no spaces cut into pairs of characters."""
    unspaced = {word for word in words if is_unspaced(word)}
    return (words - unspaced) | {word[n : n + 2] for word in unspaced for n in range(max(len(word) - 1, 1))}


def word_key(folded: str) -> str:
    """Return the beginning of a folded word, which its other forms mostly share."""
    return folded.removesuffix("s")[:_KEY_CHARS] if folded.isalpha() and len(folded) > 3 else folded


@lru_cache(_TITLES_KEPT)
def word_keys(text: str) -> dict[str, bool]:
    """Return the beginnings of a text's words, which stand for their other forms, and whether each is *telling*.

    Small words are mostly grammar, in every language, so they are not telling. Callers share the result.
    """
    found: dict[str, bool] = {}
    for word in _words_in_any_script(text):
        is_telling = len(word) > 3 or not word.isalpha() or (word.isupper() and len(word) > 1) or is_unspaced(word)
        for piece in sorted(fragments({fold(word)})):
            key = word_key(piece)
            found[key] = found.get(key, False) or is_telling
    return found


@lru_cache(_TITLES_KEPT)
def telling_keys(text: str) -> frozenset[str]:
    return frozenset(key for key, is_telling in word_keys(text).items() if is_telling)


@lru_cache(_TITLES_KEPT)
def topic_keys(text: str, *people: str | None) -> frozenset[str]:
    """Return what a text speaks of, besides the people concerned. Small words count only if there are no others."""
    names = word_keys(" ".join(filter(None, people))).keys()
    return telling_keys(text).difference(names) or frozenset(word_keys(text).keys() - names)


def shared_ratio(text: str, other: str, *people: str | None) -> float:
    """Return how much of what a text speaks of is in the other too, from 0 to 1."""
    wanted = topic_keys(text, *people)
    return len(wanted.intersection(word_keys(other))) / len(wanted) if wanted else 0


def says_no_more(new: str, known: str, *people: str | None) -> bool:
    """Whether every word of a new title is in a known one. "The expense report" says more than "the report"."""
    names = _whole_words(" ".join(filter(None, people)))
    new_words, known_words = _whole_words(new) - names, _whole_words(known) - names
    return new_words == known_words or (new_words < known_words and len(new_words) > 1)


def is_alike(title: str, other: str, *people: str | None) -> bool:
    """Whether either title says no more than the other."""
    return says_no_more(title, other, *people) or says_no_more(other, title, *people)


@lru_cache(_TITLES_KEPT)
def _whole_words(text: str) -> frozenset[str]:
    return frozenset(fragments(set(_words_in_any_script(fold(text)))))


def _words_in_any_script(text: str) -> list[str]:
    """Split a text so that each Han character is a word."""
    return split_words(re.sub(r"[\u3400-\u9fff]", r" \g<0> ", _POSSESSIVE.sub("", text)))
