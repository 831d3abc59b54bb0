"""Gives a text a vector that lies near those of other texts on its topic, in any of the five languages."""

from functools import cache
from typing import Any

from pulse.judge.embedded.encoder import MODEL_FOLDER, Encoder, Floats, open_network, shared_encoder

TOPIC_HEAD = "topics.onnx"
DIMENSIONS = 256
MAX_WORDS = 70
"""How much of a text is read. The base model learned from texts of about this length."""
_MAX_CHARS = 1000
_LAST_LATIN = "\u024f"


def topic_of(text: str) -> Floats:
    """Return a vector of length 1, so that the product of two is their cosine. Raises ModelError."""
    encoder, head = load_topics()
    vector: Floats = head.run(None, {"states": encoder.encode(opening(text)).states})[0]
    return vector


def is_readable(text: str) -> bool:
    """Whether most of a text's letters are Latin. To the encoder, all texts in another script look alike."""
    letters = [char for char in text[:_MAX_CHARS] if char.isalpha()]
    return 2 * sum(char <= _LAST_LATIN for char in letters) > len(letters)


def opening(text: str) -> str:
    """Return the part of a text that its vector depends on."""
    return " ".join(text[:_MAX_CHARS].split()[:MAX_WORDS])


@cache
def load_topics() -> tuple[Encoder, Any]:
    """Return the encoder and the head. Raises ModelError."""
    return shared_encoder(MODEL_FOLDER), open_network(MODEL_FOLDER / TOPIC_HEAD)
