"""A passage is neighbouring entries that are one concern. It is encoded only when it is compared."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import islice

import numpy as np

from canon.text import slug_words
from pulse.journal.layout import URL, is_bullet, wording
from pulse.journal.section import JournalEntry
from pulse.journal.words import Word, is_readable, read_word, unit, vector_of, words_in
from pulse.judge.embedded.encoder import Floats
from pulse.language.tokens import telling_keys

_MAX_LINES = 12
_MAX_WORDS = 80
_WORD = re.compile(r"(\w++)(?:['’]s\b)?")
_LABEL = re.compile(r"[*_]*+(\w[\w ]{1,30}+)[*_]*+:")


class JournalPassage:
    def __init__(self, members: Sequence[int], entries: Sequence[JournalEntry]) -> None:
        self.members = list(members)
        self.first = entries[members[0]]
        self.thread = next(filter(None, (entries[index].thread for index in members)), None)
        """The settled thread that it is in."""
        self.has_bullets = any(is_bullet(entries[index]) for index in members)
        self.lines = [wording(entries[index]) for index in members[:_MAX_LINES]]

    @cached_property
    def spellings(self) -> dict[str, str]:
        """Its words, by their keys."""
        return dict(islice(words_in("\n".join(self.lines)).items(), _MAX_WORDS))

    @cached_property
    def opening_words(self) -> list[str]:
        return slug_words(URL.sub("", self.lines[0]))

    @cached_property
    def opening_keys(self) -> set[str]:
        return set(words_in(self.lines[0]))

    @cached_property
    def telling_keys(self) -> frozenset[str]:
        """Its words but the small ones, which is all there is to go by where the model cannot read."""
        return telling_keys(URL.sub("", "\n".join(self.lines)))

    @cached_property
    def label(self) -> str:
        """What stands before a colon, as in "Taxes: find the receipts"."""
        label = _LABEL.match(URL.sub("", self.lines[0]))
        return label[1].casefold() if label else ""

    @cached_property
    def links(self) -> set[str]:
        return {url.rstrip(".,;") for line in self.lines for url in URL.findall(line)}

    @cached_property
    def identities(self) -> set[str]:
        """What alone makes two passages one thread: a web address, or the very same words."""
        # One word over a list, such as "Work", or beside a link, such as "See", may stand over anything.
        is_title = len(self.opening_words) == 1 and (len(self.lines) > 1 or self.links)
        if is_title or not self.opening_words:
            return self.links
        return self.links | {" ".join(self.opening_words)}

    @cached_property
    def is_readable(self) -> bool:
        return is_readable(" ".join(self.lines))

    @cached_property
    def line_vectors(self) -> Floats:
        return np.array([vector_of(line) for line in self.lines])

    @cached_property
    def vector(self) -> Floats:
        return _topic(self.line_vectors)

    @cached_property
    def impersonal_vector(self) -> Floats:
        """Its topic without first names, which alone make two short lines look alike."""
        names = {self.spellings[key] for key, word in self.words.items() if word.is_name}
        lines = (_WORD.sub(lambda word: "" if word[1] in names else word[0], line) for line in self.lines)
        return _topic(np.array([vector_of(line) for line in lines])) if names else self.vector

    @cached_property
    def words(self) -> dict[str, Word]:
        return {key: read_word(spelling) for key, spelling in self.spellings.items()}

    @cached_property
    def word_sum(self) -> Floats:
        """Its topic as its telling words alone give it, without people's names."""
        total = np.zeros_like(self.vector)
        for word in self.words.values():
            total += word.weight * (1 - word.person) * (1 - word.verb / 2) * word.vector
        return unit(total)


def as_one(runs: Sequence[JournalPassage], entries: Sequence[JournalEntry]) -> JournalPassage:
    if len(runs) == 1:
        return runs[0]
    return JournalPassage(sorted(index for run in runs for index in run.members), entries)


def _topic(line_vectors: Floats) -> Floats:
    """Sum a passage's lines. The first counts for more, since it mostly names the concern."""
    return unit(line_vectors.sum(0) + line_vectors[0] / 2)
