"""Gives a journal's words and lines their vectors, and says how much a word tells of a concern."""

import math
import re
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from canon.text import fold
from pulse.journal.fitted import chance, networks
from pulse.journal.layout import URL
from pulse.judge.embedded.encoder import MODEL_FOLDER, Floats, shared_encoder
from pulse.judge.embedded.topics import DIMENSIONS, opening, topic_of
from pulse.language.tokens import fragments, split_words, word_key

_WORD_CHARS = 40
_KEPT = 30_000
# The model reads all other scripts and signs as one unknown token, so any two texts in them would be alike.
_UNREADABLE = re.compile(r"[^ -~À-ɏ€£’]+")
_VERSION = re.compile(r"(?<![\d.])\d++(?:\.\d++)++")
_MARKUP = re.compile(r"[*_`#>|\[\]]+")
_LINK_FRAME = re.compile(r"^[^/]*+//[^/]*+|[?#].*|\.\w{2,4}$")


@dataclass(frozen=True, slots=True)
class Word:
    vector: Floats
    weight: float
    """From 0 to 1: how far it shows that two passages which both have it are one concern."""
    person: float
    """How likely it is a first name. One person has many concerns."""
    verb: float
    """How likely it is a verb of doing, such as "renew". One deed suits many concerns."""
    pieces: int
    """How many tokens it takes."""

    @property
    def is_name(self) -> bool:
        return self.person > 0.5


def words_in(text: str) -> dict[str, str]:
    """Return a text's words by their keys. A word's other forms mostly have the same key."""
    found: dict[str, str] = {}
    text = URL.sub(" ", text)
    for word in (*split_words(text), *_VERSION.findall(text)):
        for piece in sorted(fragments({word[:_WORD_CHARS]})):
            if len(piece) > 1 or not piece.isascii():
                found.setdefault(word_key(fold(piece)), piece)
    return found


def is_readable(text: str) -> bool:
    """Whether most of a text's letters are of the script that the model knows."""
    letters = "".join(filter(str.isalpha, text))
    return 2 * len(_UNREADABLE.sub("", letters)) > len(letters)


@lru_cache(_KEPT)
def vector_of(text: str) -> Floats:
    """Return a text's topic, or zeros if the model cannot read it. Of a link it reads the path."""
    text = URL.sub(lambda url: " ".join(split_words(_LINK_FRAME.sub("", url[0]))), text)
    if not is_readable(text):
        return np.zeros(DIMENSIONS, np.float32)
    return topic_of(_legible(text))


@lru_cache(_KEPT // 10)
def manner_of(text: str) -> Floats:
    """Return a vector that keeps what a topic leaves out, such as the pronouns of a sentence that goes on."""
    return unit(shared_encoder(MODEL_FOLDER).encode(_legible(text)).states.mean(0))


@lru_cache(_KEPT)
def read_word(word: str) -> Word:
    usual = _usual_case(word)
    weight = chance(networks()["word"].odds_of_row(word_features(word)))
    verb = chance(networks()["verb"].odds_of_row(vector_of(usual)))
    person = chance(networks()["person"].odds_of_row(person_features(word))) if word.istitle() else 0
    return Word(vector_of(usual), weight, person, verb, len(_tokens(usual)))


def person_features(word: str) -> Floats:
    """Describe a word with its capital, since "Will" is not "will"."""
    return np.array([*word_features(word)[:-DIMENSIONS], *vector_of(word)], np.float32)


def word_features(word: str) -> Floats:
    """Describe a word by its topic and by how rare it is. The vocabulary is in order of frequency, in all languages."""
    usual = _usual_case(word)
    tokens = _tokens(usual)
    rarity = math.log(max(tokens, default=0) + 50) - 8
    case = [word.isupper(), word.istitle(), usual.istitle(), len(_tokens(word.lower())) - len(_tokens(word.title()))]
    shape = [rarity, min(len(tokens), 4), math.log(len(word)), word.isdigit()]
    return np.array([*shape, *case, *vector_of(usual)], np.float32)


def unit(vector: Floats) -> Floats:
    return vector / max(float(np.linalg.norm(vector)), 1e-6)


def _legible(text: str) -> str:
    return opening(_MARKUP.sub(" ", _UNREADABLE.sub(" ", text)))


def _usual_case(word: str) -> str:
    """Undo the capital that opens a line, unless the model knows the word better with it."""
    return min(word.lower(), word, key=lambda spelled: (len(_tokens(spelled)), max(_tokens(spelled), default=0)))


@lru_cache(_KEPT)
def _tokens(word: str) -> list[int]:
    return shared_encoder(MODEL_FOLDER).token_ids(word)
