"""Finds the claims that mean what a query means."""

import math
import re
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from canon.excerpts import Excerpt
from canon.records import Record
from canon.search import Hit, as_hits, records_holding
from canon.store import Canon
from canon.text import slug_words
from canon.vectors import StoredVectors
from pulse.judge.embedded.encoder import Floats
from pulse.judge.embedded.topics import DIMENSIONS, is_readable, topic_of
from pulse.language.places import zone_of
from pulse.meaning.names import may_mean_nothing, split_names
from pulse.meaning.passages import passages_of
from pulse.meaning.vectors import by_digest, text_digest, unpacked

LEAST_LIKENESS = 0.23
"""The cosine from which a passage's words are compared with a query."""
LEAST_SCORE = 0.47
"""From this mean of a passage's cosine and that of its nearest word, it is about what a query asks."""
MORE_A_TENFOLD = 0.025
"""Among more passages some come nearer by chance, so each tenfold of them above a hundred asks this much more."""
MORE_IF_DOUBTFUL = 0.12
"""For a query that may be a name or nonsense."""
MOST_BEHIND = 0.12
"""How far a hit may lie behind the best. Beside a good answer, a loose one is noise."""
_SPARE_CANDIDATES = 10
_WORDS_COMPARED = 30
_TELLING_WORD = re.compile(r"[^\W\d_]{3,}")


class _Candidate(NamedTuple):
    likeness: float
    text: str
    record: Record
    claim: Excerpt


class MeaningQuery:
    """What a text asks about. Its names and ids must be there as they are spelled."""

    def __init__(self, canon: Canon, text: str) -> None:
        self._canon = canon
        people = (name for names in canon.index.names_of_people().values() for name in names)
        self._names, self._topic = split_names(text, people)
        self._among = records_holding(canon.db, self._names) if self._names else None

    @property
    def can_match(self) -> bool:
        """Whether it has a topic, and names nothing that the vault lacks."""
        has_topic = any(len(word) > 2 for word in slug_words(self._topic)) and not zone_of(self._topic)
        return has_topic and self._among != set()

    def covers(self, record: int) -> bool:
        return self._among is None or record in self._among

    def hits(self, stored: Iterable[StoredVectors], limit: int, known: Sequence[Hit]) -> list[Hit]:
        """Return the nearest claims that are not among the known ones, the best first."""
        topic = topic_of(self._topic)

        @cache
        def likeness_of(word: str) -> float:
            return float(topic_of(word) @ topic)

        def score(one: _Candidate) -> float:
            # A query is mostly about one thing, and a sentence about several. Its nearest word makes up for that.
            words = filter(is_readable, _TELLING_WORD.findall(one.text)[:_WORDS_COMPARED])
            return (one.likeness + max([one.likeness, *map(likeness_of, words)])) / 2

        shown = {(hit.path, hit.line) for hit in known}
        covered = [made for made in stored if self.covers(made.record)]
        nearest = self._candidates(covered, topic, limit + len(known) + _SPARE_CANDIDATES)
        candidates = (one for one in nearest if (one.record.path, one.claim.line) not in shown)
        scored = sorted(((score(one), one) for one in candidates), key=lambda pair: -pair[0])[:limit]
        least = max(self._least_score(covered), scored[0][0] - MOST_BEHIND if scored else 0)
        return as_hits(self._canon.db, ((one.record, one.claim) for value, one in scored if value >= least), "meaning")

    def _least_score(self, stored: Iterable[StoredVectors]) -> float:
        passages = sum(len(made.numbers) for made in stored) / DIMENSIONS
        least = LEAST_SCORE + MORE_A_TENFOLD * math.log10(max(passages / 100, 1))
        return least + MORE_IF_DOUBTFUL if may_mean_nothing(self._topic) else least

    def _candidates(self, stored: Iterable[StoredVectors], topic: Floats, count: int) -> list[_Candidate]:
        """Return the claims whose vectors are nearest. Only the records that may hold one of them are read."""
        bests = ((float((unpacked(made.numbers) @ topic).max()), made) for made in stored)
        found: list[_Candidate] = []
        for best, made in sorted((pair for pair in bests if pair[0] >= LEAST_LIKENESS), key=lambda pair: -pair[0]):
            if len(found) == count and best <= found[-1].likeness:
                break
            near = (one for one in self._claims(made, topic) if one.likeness >= LEAST_LIKENESS)
            found = sorted([*found, *near], key=lambda one: -one.likeness)[:count]
        return found

    def _claims(self, made: StoredVectors, topic: Floats) -> list[_Candidate]:
        """Return each claim of a record by its nearest sentence. The vector of a text that has gone stands for none."""
        record = self._canon.records.if_numbered(made.record)
        if record is None:
            return []
        likeness = dict(zip(by_digest(made), (unpacked(made.numbers) @ topic).tolist(), strict=True))
        passages = passages_of(record, self._canon.records.text(record))
        measured = [(likeness.get(text_digest(text), -1), text, claim) for text, claim in passages]
        sentences = [_Candidate(value, text, record, claim) for value, text, claim in measured if claim]
        sentences = sentences or [_Candidate(-1, "", record, Excerpt(record.title, 1))]
        of_claim: dict[Excerpt, _Candidate] = {}
        for sentence in sorted(sentences, key=lambda one: -one.likeness):
            if self._is_named_in(record, sentence.claim):
                of_claim.setdefault(sentence.claim, sentence)
        claims = list(of_claim.values())
        as_a_whole = max(value for value, _, claim in measured if claim is None)
        if claims and as_a_whole > claims[0].likeness:  # The nearest claim is then shown for the record.
            claims[0] = claims[0]._replace(likeness=as_a_whole, text=f"{record.title} {claims[0].text}")
        return claims

    def _is_named_in(self, record: Record, claim: Excerpt) -> bool:
        if not self._names:
            return True
        around = [record.title, *record.fields.get("names", ()), claim.text, claim.also]
        words = {word for text in around for word in slug_words(text.replace("'", " ").replace("’", " "))}
        return all(word in words for name in self._names for word in slug_words(name))
