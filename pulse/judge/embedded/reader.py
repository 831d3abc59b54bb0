"""Runs the trained layers over a page, and reads chances and spans off their outputs."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pulse.judge.embedded.encoder import MODEL_FOLDER, Floats, open_network
from pulse.judge.embedded.labels import SpanRole
from pulse.judge.embedded.page import Flag, Page, PagePart
from pulse.language.sentences import Extent

READER = "reader.onnx"
OUTPUTS = ("acts", "deeds", "alarms", "relations", "sounds", "holds", "language", "links", "roles")

_YES_OR_NO = ("sounds", "holds", "links")
_MOST_WORDS = 14
_PARAGRAPH = re.compile(r"\n\s*\n")
_WORD = re.compile(r"[\w€$£#%&]+(?:[.,:]\d+|[-'’/]\w+)*")
_BARE_WORD = re.compile(r"(?:\w+-(?!(?:[mt]oi|[nv]ous|tu|les?|la|lui)\b))*\w+")
"""A verb leaves behind the pronoun that French joins to it."""


@dataclass(frozen=True, slots=True, eq=False)
class WordRun:
    """A run of words on a page."""

    part: PagePart
    extent: Extent
    """In the part's passage."""
    chance: float

    @property
    def text(self) -> str:
        return " ".join(self.extent.of(self.part.passage.text).split())


@dataclass(frozen=True, slots=True)
class PageReading:
    """Chances, by unit and then by slot where there are slots."""

    page: Page
    acts: Floats
    deeds: Floats
    alarms: Floats
    relations: Floats
    sounds: Floats
    """That a sentence sounds like an ask or a proposal, to anyone."""
    holds: Floats
    language: Floats
    links: Floats
    """That a sentence is about the job that is the last index's unit."""
    roles: Floats
    """For each token and role, that the span starts there and that it ends there. The first token means no span."""

    def span(self, unit: int, slot: int, role: SpanRole, kinds: Collection[Flag]) -> WordRun | None:
        """The likeliest run of whole words, however unlikely."""
        chances, word = self.roles[unit, slot, :, role], _BARE_WORD if role is SpanRole.VERB else _WORD
        found = [run for part in self.page.parts if part.kind in kinds and (run := _likeliest(part, chances, word))]
        return max(found, key=lambda run: run.chance, default=None)

    def presence(self, unit: int, slot: int, role: SpanRole, kinds: Collection[Flag]) -> float:
        """The chance that there is such a span in these parts, whatever its ends."""
        chances = self.roles[unit, slot, :, role].mean(-1)
        return sum(float(chances[part.tokens][1:].sum()) for part in self.page.parts if part.kind in kinds)


class Reader:
    def __init__(self, folder: Path = MODEL_FOLDER) -> None:
        self._network = open_network(folder / READER)

    def read(self, page: Page) -> PageReading:
        inputs = {"states": page.states[None], "flags": page.flags[None], "zones": page.zones[None]}
        outputs = dict(zip(OUTPUTS, self._network.run(None, inputs), strict=True))
        roles = _softmax(outputs.pop("roles")[0], axis=2)
        chances = {
            name: _logistic(odds[0]) if name in _YES_OR_NO else _softmax(odds[0]) for name, odds in outputs.items()
        }
        return PageReading(page, roles=roles, **chances)


def _likeliest(part: PagePart, chances: Floats, word: re.Pattern[str]) -> WordRun | None:
    text = part.passage.text
    words = [Extent(*found.span()) for found in word.finditer(text)]
    if not words:
        return None
    tokens, bounds = np.array(part.passage.tokens), np.array(words)
    holds = (tokens[:, 0] < bounds[:, 1:]) & (tokens[:, 1] > bounds[:, :1])
    starts, ends = (holds @ chances[part.tokens]).T
    paragraphs = np.searchsorted([gap.start() for gap in _PARAGRAPH.finditer(text)], bounds[:, 0])
    pairs = np.tril(np.triu(np.outer(starts, ends)), _MOST_WORDS - 1) * (paragraphs[:, None] == paragraphs)
    first, last = divmod(int(pairs.argmax()), len(words))
    return WordRun(part, Extent(words[first].start, words[last].end), float(pairs[first, last]))


def _logistic(odds: Floats) -> Floats:
    return np.asarray((1 + np.tanh(odds / 2)) / 2, np.float32)


def _softmax(odds: Floats, axis: int = -1) -> Floats:
    raised = np.exp(odds - odds.max(axis, keepdims=True))
    return np.asarray(raised / raised.sum(axis, keepdims=True), np.float32)
