"""Turns a text into one vector for each token. Every head starts from these, and training never changes them."""

import os
import re
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from adapters.models import ModelError
from pulse.language.sentences import Extent

MODEL_FOLDER = Path(__file__).with_name("model")
ENCODER, TOKENIZER = "encoder.onnx", "tokenizer.json"
_MAX_TOKENS = 320
"""The most in one passage. Only text in a script that the vocabulary lacks comes near it."""
_START, _END = 0, 2
_WORD_TOKENS = 12
"""A longer word is a link or a code, whose start says enough."""
_WORD_CHARS = 60
_WORDS_KEPT = 20_000

Floats = NDArray[np.float32]


@dataclass(frozen=True, slots=True)
class Passage:
    """A text, and a vector for each of its tokens."""

    text: str
    tokens: list[Extent]
    """The first and the last stand for no text."""
    states: Floats


class Encoder:
    def __init__(self, folder: Path = MODEL_FOLDER) -> None:
        self._network = open_network(folder / ENCODER)
        try:
            from tokenizers import Tokenizer

            tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        except Exception as error:  # It raises a bare Exception for a damaged file.
            raise _unloadable(error) from error
        self._tokenizer: Any = tokenizer.compile()
        self._pieces = lru_cache(_WORDS_KEPT)(self._split)

    def encode(self, text: str) -> Passage:
        """Encode one text alone: int8 activations are scaled for each run, so batch-mates would change the result."""
        ids, tokens = [_START], [Extent(0, 0)]
        for word in re.finditer(r"\S+", text):
            start = word.start()
            for number, length in self._pieces(word[0][:_WORD_CHARS]):
                start = min(start, word.end() - 1)
                ids.append(number)
                tokens.append(Extent(start, min(start + max(length, 1), word.end())))
                start += length
        ids, tokens = [*ids[:_MAX_TOKENS], _END], [*tokens[:_MAX_TOKENS], Extent(len(text), len(text))]
        return Passage(text, tokens, self._network.run(None, {"ids": [ids]})[0][0])

    def token_ids(self, word: str) -> list[int]:
        return list(self._tokenizer.encode(word.encode(errors="replace").decode(), add_special_tokens=False).ids)

    def _split(self, word: str) -> list[tuple[int, int]]:
        """Return each token's id, and how many characters it covers. The tokenizer gives no offsets."""
        pieces = [(number, self._tokenizer.id_to_token(number)) for number in self.token_ids(word)[:_WORD_TOKENS]]
        return [(number, 1 if piece == "<unk>" else len(piece.removeprefix("▁"))) for number, piece in pieces]


@cache
def shared_encoder(folder: Path) -> Encoder:
    """Return the one encoder that all heads use."""
    return Encoder(folder)


def open_network(path: Path) -> Any:
    # Unless told so before it is imported, onnxruntime reports to Microsoft and leaves a device id on disk.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    try:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_cpu_mem_arena = options.enable_mem_pattern = False
        return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    except Exception as error:  # It raises direct subclasses of Exception for a damaged file.
        raise _unloadable(error) from error


def _unloadable(error: Exception) -> ModelError:
    cause = f"The embedded judge could not load its model ({type(error).__name__})."
    return ModelError(cause, "Install Pulse again.", permanent=True)
