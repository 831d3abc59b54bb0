"""Measures, sentence by sentence, how surely one text says nothing that another does not."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import fmean

from pulse.language.differences import adds_particulars, is_negated, swaps_a_word
from pulse.tend import thresholds
from pulse.tend.topics import vector_of, vectors_of


def sureness(sentences: Sequence[str], source: Sequence[str]) -> float:
    """Return how surely a source says all these sentences: their mean likeness, unless one falls far behind."""
    scores = []
    for likeness in restated(sentences, source):
        scores.append(likeness)
        if likeness < thresholds.RESTATED - thresholds.WEAKEST_SENTENCE:
            break
    return round(min(fmean(scores), min(scores) + thresholds.WEAKEST_SENTENCE), 3) if scores else 0


def restated(sentences: Sequence[str], source: Sequence[str]) -> Iterator[float]:
    """Yield each sentence's likeness to what comes nearest in the source, or 0 if the two differ in a particular."""
    whole = " ".join(source)
    passages = [*source, *map(" ".join, pairwise(source))]  # One sentence may say what two do.
    for number, sentence in enumerate(sentences):
        if sentence.casefold() in map(str.casefold, source):
            yield 1
        elif not source or adds_particulars(sentence, whole):
            yield 0
        else:
            likeness = _best_likeness(sentence, passages)
            if likeness is not None and likeness < thresholds.RESTATED:
                likeness = max([likeness, *_as_half_of_one(sentences, number, source)])
            yield likeness or 0


def _best_likeness(text: str, passages: Sequence[str]) -> float | None:
    """Return the likeness to the nearest passage, or None if that says something else."""
    scores = vectors_of(passages) @ vector_of(text)
    nearest = passages[int(scores.argmax())]
    if is_negated(text) != is_negated(nearest) or swaps_a_word(text, nearest) or adds_particulars(text, nearest):
        return None
    return float(scores.max())


def _as_half_of_one(sentences: Sequence[str], number: int, source: Sequence[str]) -> Iterator[float]:
    """Yield the likeness of a sentence together with the one before or after it, since two may say what one does."""
    for pair in pairwise(sentences[max(number - 1, 0) : number + 2]):
        together = _best_likeness(" ".join(pair), source) or 0
        if all(together > (_best_likeness(half, source) or 0) for half in pair):
            yield together
