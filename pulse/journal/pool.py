"""Finds the pairs of a journal's passages that are worth comparing, and how likely each is to be one concern."""

import math
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate

import numpy as np

from pulse.journal.fitted import Features, chance, networks
from pulse.journal.likeness import likeness, share_most_words
from pulse.journal.passage import JournalPassage
from pulse.journal.section import Gap

Pair = tuple[int, int]
"""Two passages by their numbers, the earlier first."""

_WINDOW = 100
"""How many passages on each side are searched by meaning. Beyond them, two must share a word."""
_NEAREST = 4
_BY_WORDS = 4
_MAX_HOLDERS = 12
_RIVALS = 5
_UNLIKE, _NO_RIVAL = -2.0, -4.0
"""Logs of odds."""


class Pool:
    def __init__(self, passages: Sequence[JournalPassage]) -> None:
        self.passages = passages
        self._holders: dict[str, list[int]] = defaultdict(list)
        for number, passage in enumerate(passages):
            for key in passage.spellings:
                self._holders[key].append(number)
        self._counts = Counter({key: len(holders) for key, holders in self._holders.items()})
        self._parts = list(accumulate(passage.first.gap is Gap.BREAK for passage in passages))

    def chances(self) -> dict[Pair, float]:
        """Return how likely each pair that is worth comparing is to be one concern."""
        pairs = self.pairs()
        odds = {pair: self._odds(pair) for pair in pairs if self.is_readable(pair)}
        linked = zip(odds, self.link_features(odds), strict=True)
        chances = {pair: chance(networks()["link"].odds(features)) for pair, features in linked}
        return chances | {pair: self.chance_alone(pair) for pair in pairs if pair not in chances}

    def chance_alone(self, pair: Pair) -> float:
        """Return how likely a pair is to be one concern, whatever else is in the journal."""
        if self.is_readable(pair):
            return chance(self._odds(pair))
        return float(share_most_words(*(self.passages[number] for number in pair)))

    def pairs(self) -> list[Pair]:
        """Return a bounded number of pairs for each new passage."""
        new = [number for number, passage in enumerate(self.passages) if not passage.thread]
        found = ((number, other) for number in new for other in {*self._nearest(number), *self._by_words(number)})
        return sorted({(min(pair), max(pair)) for pair in found})

    def is_readable(self, pair: Pair) -> bool:
        return all(self.passages[number].is_readable for number in pair)

    def pair_features(self, pair: Pair) -> Features:
        earlier, later = pair
        return likeness(self.passages[earlier], self.passages[later], self._counts)

    def link_features(self, odds: Mapping[Pair, float]) -> Iterator[Features]:
        """Set each pair's odds beside those of its rivals: a passage that is like many says little of any."""
        near: dict[int, dict[int, float]] = defaultdict(dict)
        for (earlier, later), value in odds.items():
            near[earlier][later] = near[later][earlier] = max(value, _NO_RIVAL)
        best = {
            number: sorted(others, key=others.__getitem__, reverse=True)[:_RIVALS] for number, others in near.items()
        }
        for (earlier, later), value in odds.items():
            rivals, strangers, through = [], [], [_NO_RIVAL]
            for own, other in ((earlier, later), (later, earlier)):
                thirds = [
                    (near[own][third], near[other].get(third, _NO_RIVAL)) for third in best[own] if third != other
                ]
                rivals.append(max((first for first, _ in thirds), default=_NO_RIVAL))
                strangers.append(max((first for first, second in thirds if second < _UNLIKE), default=_NO_RIVAL))
                through += [min(third) for third in thirds]
            is_one_part = self._parts[earlier] == self._parts[later]
            yield {
                "odds": value,
                "better rival": max(rivals),
                "worse rival": min(rivals),
                "rival unlike the other": max(strangers),
                "through a third": max(through),
                "same part": is_one_part and self._parts[0] != self._parts[-1],
                "undivided": self._parts[0] == self._parts[-1],
                "neighbours": is_one_part and later == earlier + 1,
                "passages": math.log(min(len(self.passages), 2 * _WINDOW)),
            }

    def _odds(self, pair: Pair) -> float:
        return networks()["pair"].odds(self.pair_features(pair))

    def _nearest(self, number: int) -> list[int]:
        if not self.passages[number].is_readable:
            return []
        start = max(number - _WINDOW, 0)
        around = np.array([passage.vector for passage in self.passages[start : number + _WINDOW + 1]])
        order = np.argsort(-around @ self.passages[number].vector, kind="stable")[: _NEAREST + 1]
        return [start + other for other in order.tolist() if start + other != number]

    def _by_words(self, number: int) -> list[int]:
        """Return the passages that have most of a passage's rare words."""
        scores: dict[int, float] = defaultdict(float)
        passage = self.passages[number]
        for key in passage.spellings:
            holders = self._holders[key]
            place = bisect(holders, number)
            weight = passage.words[key].weight if passage.is_readable else 1
            for other in holders[max(place - _MAX_HOLDERS, 0) : place + _MAX_HOLDERS]:
                scores[other] += weight / len(holders)
        scores.pop(number, None)
        return sorted(scores, key=lambda other: (-scores[other], abs(other - number)))[:_BY_WORDS]
