"""Gathers passages into threads, in such a way that one wrong link does not chain two concerns."""

from bisect import bisect, insort
from collections.abc import Iterator, Sequence
from itertools import product
from statistics import fmean

from pulse.journal.likeness import are_contrasted
from pulse.journal.passage import JournalPassage
from pulse.journal.pool import Pair, Pool

_SURE = 0.5
"""The chance from which a link is tried."""
_SURE_ON_AVERAGE = 0.4
"""What the pairs across its two threads must reach."""
_SAMPLE = 3


def threads_of(passages: Sequence[JournalPassage]) -> list[list[int]]:
    """Return the members of each thread. The surest links come first, and each must suit both threads as wholes."""
    pool, threads = Pool(passages), _Threads(passages)
    for pair in _same_for_certain(passages):
        threads.join(*pair)
    chances = pool.chances()
    for pair in sorted((pair for pair in chances if chances[pair] >= _SURE), key=chances.__getitem__, reverse=True):
        if not threads.can_join(*pair):
            continue
        across = [(min(both), max(both)) for both in product(*map(threads.nearest, pair))]
        if any(are_contrasted(passages[earlier], passages[later]) for earlier, later in across):
            continue
        if fmean(chances[both] if both in chances else pool.chance_alone(both) for both in across) >= _SURE_ON_AVERAGE:
            threads.join(*pair)
    return threads.members()


def _same_for_certain(passages: Sequence[JournalPassage]) -> Iterator[Pair]:
    """Yield pairs that are settled in one thread, or have the same link or the very same words."""
    latest: dict[str, int] = {}
    for number, passage in enumerate(passages):
        for key in sorted({*passage.identities, *filter(None, [passage.thread])}):
            if key in latest:
                yield latest[key], number
            latest[key] = number


class _Threads:
    """Sets of passages that grow by joining. Two that are settled as different threads never join."""

    def __init__(self, passages: Sequence[JournalPassage]) -> None:
        self._passages = passages
        self._owner = list(range(len(passages)))
        self._sets = {number: [number] for number in self._owner}
        self._settled = [passage.thread for passage in passages]

    def can_join(self, one: int, other: int) -> bool:
        own, their = self._owner[one], self._owner[other]
        return own != their and len({self._settled[own], self._settled[their]} - {None}) < 2

    def join(self, one: int, other: int) -> None:
        if not self.can_join(one, other):
            return
        small, large = sorted((self._owner[one], self._owner[other]), key=lambda owner: len(self._sets[owner]))
        self._settled[large] = self._settled[large] or self._settled[small]
        for number in self._sets.pop(small):
            self._owner[number] = large
            insort(self._sets[large], number)

    def nearest(self, number: int) -> list[int]:
        """Return a passage and the few of its thread that stand nearest to it."""
        fellows = self._sets[self._owner[number]]
        start = max(bisect(fellows, number) - _SAMPLE + 1, 0)
        return fellows[start : start + _SAMPLE]

    def members(self) -> list[list[int]]:
        return [
            [index for number in found for index in self._passages[number].members] for found in self._sets.values()
        ]
