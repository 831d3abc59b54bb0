"""Reads one sentence for what is worth remembering of its writer, or for a sign such as a yes or a cheer."""

import re
from dataclasses import dataclass
from enum import auto
from functools import cache
from pathlib import Path
from typing import get_args

import numpy as np

from pulse.judge.embedded import thresholds
from pulse.judge.embedded.encoder import MODEL_FOLDER, Floats, Passage, open_network, shared_encoder
from pulse.judge.embedded.page import IndexEnum
from pulse.language.deeds import LanguageCode
from pulse.language.sentences import MAX_SENTENCE_CHARS, Extent

MEMORY_HEAD = "memory.onnx"
LANGUAGES: tuple[LanguageCode, ...] = get_args(LanguageCode)
_ENDS_A_CLAUSE = re.compile(r"[,;:!)]$|^[-–—]+$|\.\.$")


class Meaning(IndexEnum):
    """What a sentence tells. `ops/memory/LABELS.md` defines each."""

    NONE = auto()
    # Facts about the writer.
    AWAY = auto()
    ROLE = auto()
    HOME = auto()
    PREFERENCE = auto()
    DIET = auto()
    HEALTH = auto()
    DECISION = auto()
    BLOCKER = auto()
    DEAL = auto()
    PLAN = auto()
    # Signs.
    YES = auto()
    CHEER = auto()
    CLEARED = auto()
    MET = auto()
    CHOICE = auto()
    RULE = auto()
    BACK = auto()
    OFF = auto()


@dataclass(frozen=True, slots=True, kw_only=True)
class SentenceReading:
    chances: Floats
    """For each `Meaning`."""
    topic: Meaning
    """Which fact it would be, whomever it is about. `NONE` stands for any other."""
    clause: str
    """The words that state the fact, if it is one. Of a sign, all."""
    tells_change: bool
    is_hedged: bool
    seeks_yes: bool
    """Of a question, whether a bare yes would confirm what it names."""
    language: LanguageCode

    @property
    def meaning(self) -> Meaning:
        """The likeliest meaning other than none, however unlikely."""
        return Meaning(1 + int(self.chances[1:].argmax()))

    def means(self, *meanings: Meaning) -> bool:
        """Whether it has one of these meanings surely enough, where code checks more before it acts."""
        return float(self.chances[list(meanings)].sum()) >= thresholds.SIGN


class MemoryHead:
    def __init__(self, folder: Path) -> None:
        self._encoder, self._network = shared_encoder(folder), open_network(folder / MEMORY_HEAD)

    def read(self, sentence: str) -> SentenceReading:
        passage = self._encoder.encode(as_read(sentence))
        chances, topics, inside, signs, languages = self._network.run(None, {"states": passage.states})
        change, hedge, seeks_yes = map(bool, signs > 0.5)
        own = chances[1 : Meaning.YES]
        if own.sum() > 0.5:  # It is the writer's own fact, and the two answers must agree.
            topic = Meaning(1 + int(own.argmax()))
        else:
            topic = Meaning(int(topics.argmax())) if topics.max() >= thresholds.SIGN else Meaning.NONE
        return SentenceReading(
            chances=chances,
            topic=topic,
            clause=passage.text if chances.argmax() >= Meaning.YES else _clause(passage, inside).of(passage.text),
            tells_change=change,
            is_hedged=hedge,
            seeks_yes=seeks_yes,
            language=LANGUAGES[languages.argmax()],
        )


def shared_memory(folder: Path = MODEL_FOLDER) -> MemoryHead:
    """Return the one head that the judge, the notes and tending use. Raises ModelError."""
    return _opened(folder)


_opened = cache(MemoryHead)


def as_read(sentence: str) -> str:
    """Return a sentence on one line, with plain apostrophes."""
    return " ".join(sentence[:MAX_SENTENCE_CHARS].replace("’", "'").split())


def _clause(passage: Passage, inside: Floats) -> Extent:
    """Return the run of words that the head takes for the clause. An end that it doubts moves out to a comma or so."""
    words = list(re.finditer(r"\S+", passage.text))
    if not words:
        return Extent(0, 0)
    starts = np.array([token.start for token in passage.tokens[1:-1]])
    chances = inside[1:-1][np.minimum(np.searchsorted(starts, [word.start() for word in words]), len(starts) - 1)]
    totals = np.concatenate([[0], np.cumsum(chances - 0.5)])
    gains = np.where(np.tri(len(totals), dtype=bool), -np.inf, totals[None] - totals[:, None])
    first, after = divmod(int(gains.argmax()), len(totals))

    def is_break(before: int) -> bool:
        if before in (0, len(words)) or _ENDS_A_CLAUSE.search(words[before - 1][0]) or words[before][0][0] in "(-–—":
            return True
        return bool(abs(chances[before] - chances[before - 1]) >= thresholds.CLEAR_CUT)

    while not is_break(first):
        first -= 1
    while not is_break(after):
        after += 1
    return Extent(words[first].start(), words[after - 1].end())
