"""Groups notes that are alike into clusters, and names them. Both start from the last run's, so that they stay put."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import count
from typing import NamedTuple

from canon.memos import VAULT
from canon.text import fold
from pulse.language.phrasing import capitalised
from pulse.language.tokens import plain_words, stem
from pulse.tend import thresholds
from pulse.tend.layout import within
from pulse.tend.note import VaultNote
from pulse.tend.steps import PassContext
from pulse.tend.topics import vectors_of

_MAX_CLUSTERS = 30
_MAX_SWEEPS = 10
_SAMPLED_NOTES = 12
_SAMPLED_CHARS = 600
_CANDIDATE_WORDS = 16
_LEAST_WEIGHT = 0.02
_Ties = dict[str, dict[str, float]]


class Cluster(NamedTuple):
    name: str
    paths: list[str]
    """The most central first."""


def clusters(context: PassContext) -> list[Cluster]:
    """Return the largest clusters."""
    earlier = [Cluster(*cluster) for cluster in context.memos.last(VAULT, "clusters") or ()]
    kept = context.memos.recall(VAULT, "clusters", context.index.gist, partial(_regrouped, context, earlier))
    return [Cluster(*cluster) for cluster in kept[:_MAX_CLUSTERS]]


def _regrouped(context: PassContext, earlier: list[Cluster]) -> list[Cluster]:
    ties = _ties(context)
    labels = {path: number for number, cluster in enumerate(earlier) for path in cluster.paths}
    unused = count(len(earlier))
    labels = {path: labels[path] if path in labels else next(unused) for path in ties}
    _spread(labels, ties)
    found: list[Cluster] = []
    for paths in sorted(_connected(labels, ties), key=lambda paths: (-len(paths), min(paths))):
        paths.sort(key=lambda path: (-sum(ties[path].values()), path))
        name = ""
        if len(found) < _MAX_CLUSTERS:
            was = earlier[labels[paths[0]]].name if labels[paths[0]] < len(earlier) else ""
            name = _name(context, [context.index.notes[path] for path in paths], was, {other.name for other in found})
        found.append(Cluster(name, paths))
    return found


def _ties(context: PassContext) -> _Ties:
    """Return how strongly each note is drawn to its neighbours, and they to it."""
    ties: _Ties = defaultdict(dict)
    index = context.index
    # Bare titles are alike for their sound or their form as often as for their topic.
    worded = (note.path for note in index.likeness.notes if note.is_prose or note.is_hub)
    members = {path for path in worded if not within(path, context.layout.meta)}
    for path, alike in index.likeness.neighbours.items():
        for note, likeness in alike:
            if path in members and note.path in members:
                ties[path][note.path] = ties[note.path][path] = likeness - thresholds.RELATED + _LEAST_WEIGHT
    return dict(sorted(ties.items()))


def _spread(labels: dict[str, int], ties: _Ties) -> None:
    """Give each note the label that draws it most, until none changes."""
    for _ in range(_MAX_SWEEPS):
        before = dict(labels)
        for path, others in ties.items():
            pull: dict[int, float] = defaultdict(float)
            for other, weight in others.items():
                pull[labels[other]] += weight
            best = min(pull, key=lambda label: (-pull[label], label))
            if pull[best] > pull[labels[path]]:
                labels[path] = best
        if labels == before:
            return


def _connected(labels: dict[str, int], ties: _Ties) -> Iterator[list[str]]:
    """Yield the groups of notes that have one label and hang together."""
    seen: set[str] = set()
    for first in ties:
        if first in seen:
            continue
        group = [first]
        seen.add(first)
        for path in group:
            joining = [other for other in ties[path] if other not in seen and labels[other] == labels[first]]
            seen.update(joining)
            group += joining
        if len(group) > 1:
            yield group


def _name(context: PassContext, notes: list[VaultNote], was: str, taken: set[str]) -> str:
    """Return the name of a cluster's hub, else the one that it had if that still fits, else its most telling words."""
    if hub := next((note.name for note in notes if note.is_hub and note.name not in taken), None):
        return hub
    sample = notes[:_SAMPLED_NOTES]
    uses = Counter(word for note in sample for word in _words(note))
    if was and was not in taken and all(word in uses for word in was.casefold().split(", ")):
        return was
    words = [word for word, _ in uses.most_common(_CANDIDATE_WORDS)]
    fits = vectors_of(words) @ context.index.likeness.vectors(sample).mean(0)
    ranked = sorted(words, key=lambda word: -fits[words.index(word)] * uses[word] ** 0.25)
    distinct = {stem(fold(word)): word for word in reversed(ranked)}
    name = capitalised(", ".join([word for word in ranked if word in distinct.values()][:2]))
    return name if name and name not in taken else notes[0].name


def _words(note: VaultNote) -> list[str]:
    """Return a note's words once each, and those of its title and tags once more."""
    label = " ".join([note.record.title, *note.values("tags", "categories")])
    parts = (label, f"{label} {note.words[:_SAMPLED_CHARS]}")
    words = (word for part in parts for word in dict.fromkeys(re.findall(r"[^\W\d_]{4,}", part.casefold())))
    return [word for word in words if plain_words(word)]
