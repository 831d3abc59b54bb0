"""Gives a text its vector: by meaning in the scripts that the encoder reads, and by its words in any other."""

import math
import zlib
from base64 import b64decode, b64encode
from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from pulse.judge.embedded.encoder import Floats
from pulse.judge.embedded.topics import DIMENSIONS, is_readable, topic_of
from pulse.language.tokens import is_unspaced
from pulse.tend.note import terms

_SMALL_WORD_CHARS = 3
_LEAST_LIKENESS = 0.2
"""That of two texts with no word in common. It puts likeness by words on the scale of that by meaning."""


@lru_cache(20_000)
def vector_of(text: str) -> Floats:
    """Return a vector of length 1, or 0 for no words. Callers share it. Raises ModelError."""
    if is_readable(text):
        return topic_of(text)
    vector = np.zeros(DIMENSIONS, np.float32)
    for term in terms(text):
        if len(term) > _SMALL_WORD_CHARS or is_unspaced(term):
            code = zlib.crc32(term.encode(errors="replace"))
            vector[1 + code % (DIMENSIONS - 1)] += 1 if code >> 31 else -1
    if length := np.linalg.norm(vector):
        vector *= math.sqrt(1 - _LEAST_LIKENESS) / length
        vector[0] = math.sqrt(_LEAST_LIKENESS)
    return vector


def vectors_of(texts: Iterable[str]) -> Floats:
    return np.array([vector_of(text) for text in texts], np.float32).reshape(-1, DIMENSIONS)


def packed(vector: Floats) -> str:
    """Return a vector as text for a memo."""
    return b64encode(vector.astype(np.float16).tobytes()).decode()


def unpacked(text: str) -> Floats:
    return np.frombuffer(b64decode(text), np.float16).astype(np.float32)
