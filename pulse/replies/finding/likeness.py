"""Runs the head that says whether two words name the same thing, as "slides", "deck" and "présentation" do."""

from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from pulse.judge.embedded.encoder import MODEL_FOLDER, Floats, open_network, shared_encoder
from pulse.replies.reading.tagger import word_states

THING_HEAD = "things.onnx"
_TEXTS_KEPT = 500


@dataclass(frozen=True, slots=True)
class Sense:
    word: str
    vector: Floats
    """Of length one."""

    def likeness(self, other: "Sense") -> float:
        return float(self.vector @ other.vector)


@lru_cache(_TEXTS_KEPT)
def senses(text: str, folder: Path = MODEL_FOLDER) -> list[Sense]:
    """Return what each word of a text means there."""
    words, states = word_states(shared_encoder(MODEL_FOLDER).encode(text))
    vectors = _head(folder).run(None, {"states": states})[0] if words else []
    return [Sense(word.of(text), vector) for word, vector in zip(words, vectors, strict=True)]


def is_common_word(word: str) -> bool:
    """Whether the vocabulary has a word whole, so that it is no slip of the finger."""
    return len(shared_encoder(MODEL_FOLDER).encode(word.lower()).tokens) == len(("start", word, "end"))


@cache
def _head(folder: Path) -> Any:
    return open_network(folder / THING_HEAD)
