"""Decides which paragraphs and lines go on from the ones before them, as in an exploration or under a title."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from pulse.journal.fitted import Features, networks
from pulse.journal.layout import is_bullet, starts_afresh
from pulse.journal.likeness import likeness
from pulse.journal.passage import JournalPassage
from pulse.journal.section import Gap
from pulse.journal.words import manner_of, unit

_AROUND = 3
_BLOCK = 5
_SENTENCE_CHARS = 35
_PARAGRAPH_CHARS = 70
_WRAPPED_CHARS = 55
_FROM_LIKENESS = ("cosine", "cosine of words", "shared word", "near word", "word nearer the other")
_SURE = 0.5
"""The log of the odds from which a run goes on."""


@dataclass(frozen=True, slots=True)
class Seam:
    """Two runs, by their numbers, of which the later may go on from the earlier."""

    earlier: int
    later: int


def joined_runs(
    runs: Sequence[JournalPassage], decide: Callable[[Sequence[JournalPassage], Seam], bool]
) -> list[list[JournalPassage]]:
    """Return the runs of each passage. Where both sides of a seam are settled, their tags decide."""
    joined = {number: [run] for number, run in enumerate(runs)}
    threads = [run.thread for run in runs]
    start = list(range(len(runs)))
    for seam in seams(runs):
        first, thread = start[seam.earlier], threads[seam.later]
        is_settled = thread and threads[first]
        is_joined = thread == threads[first] if is_settled else decide(runs, seam)
        if is_joined:
            start[seam.later] = first
            threads[first] = threads[first] or thread
            joined[first] += joined.pop(seam.later)
    return list(joined.values())


def goes_on(runs: Sequence[JournalPassage], seam: Seam) -> bool:
    """Decide a seam by meaning, or by shared words where the model cannot read."""
    earlier, later = runs[seam.earlier], runs[seam.later]
    if earlier.is_readable and later.is_readable:
        return networks()["seam"].odds(seam_features(runs, seam)) > _SURE
    if later.first.gap is Gap.NOTHING and not is_bullet(later.first) and _is_wrapped(earlier.lines[-1], later.lines[0]):
        return True
    is_prose = all(len(run.spellings) >= 6 and not is_bullet(run.first) for run in (earlier, later))
    return is_prose and len(earlier.telling_keys & later.telling_keys) >= 2


def seams(runs: Sequence[JournalPassage]) -> Iterator[Seam]:
    """Yield where a run may go on. A bullet can only go on from the line that its list is under.

    Two links, each with its commentary, are two notes.
    """
    title = None
    for number, run in enumerate(runs):
        is_near = number > 0 and not starts_afresh(run.first) and run.members[0] - 1 in runs[number - 1].members
        if not is_bullet(run.first):
            title = None if run.has_bullets else number
            if is_near and not (run.links and runs[number - 1].links):
                yield Seam(number - 1, number)
        elif title is not None and is_near and (run.first.gap is Gap.NOTHING or title == number - 1):
            yield Seam(title, number)
        else:
            title = None


def seam_features(runs: Sequence[JournalPassage], seam: Seam) -> Features:
    before, after = _alike_in_form(runs, seam.earlier, -1), _alike_in_form(runs, seam.later, 1)
    listed = runs[max(seam.earlier + 1, seam.later - _AROUND) : seam.later]
    block = _block(runs, seam.later)
    return {
        **_meaning(before, listed, after),
        **_form(before[0], after[0], is_last=block[-1] is after[0]),
        "sequel": _sequel(after[0]),
        "sequel before": _sequel(before[0]),
        "sequel after": _sequel(after[1]) if len(after) > 1 else 0,
        "runs before": len(before),
        "runs after": len(after),
        "paragraphs before": sum(len(run.lines[0]) > _PARAGRAPH_CHARS for run in before),
        "lines in block": math.log(len(block)),
        "length in block": fmean(_length(run.lines[0]) for run in block),
        "bullets in block": fmean(is_bullet(run.first) for run in block),
        "cosine in block": _cohesion(block),
    }


def is_sentence(run: JournalPassage) -> bool:
    return not is_bullet(run.first) and len(run.lines[0]) > _SENTENCE_CHARS


def _meaning(
    before: Sequence[JournalPassage], listed: Sequence[JournalPassage], after: Sequence[JournalPassage]
) -> Features:
    """Compare the two sides, each given from the seam outwards. `listed` are the bullets between."""
    earlier, later = before[0], after[0]
    all_before, all_after = (unit(np.sum([run.vector for run in side], 0)) for side in (before, after))
    words_before, words_after = (unit(np.sum([run.word_sum for run in side], 0)) for side in (before, after))
    alike = likeness(earlier, later, Counter())
    return {
        **{name: alike[name] for name in _FROM_LIKENESS},
        "cosine to all before": float(all_before @ later.vector),
        "cosine to all after": float(all_after @ earlier.vector),
        "cosine of both sides": float(all_before @ all_after),
        "words on both sides": float(words_before @ words_after),
        "best cosine across": max(float(one.vector @ other.vector) for one in [*before, *listed] for other in after),
        "cosine within before": max((float(earlier.vector @ run.vector) for run in before[1:]), default=0),
        "cosine within after": max((float(later.vector @ run.vector) for run in after[1:]), default=0),
        "shared across": max(_shared(one, other) for one in before for other in after),
    }


def _form(earlier: JournalPassage, later: JournalPassage, *, is_last: bool) -> Features:
    previous, line = earlier.lines[-1].rstrip(), later.lines[0].rstrip()
    return {
        "length before": _length(previous),
        "length": _length(line),
        "shorter": min(_length(previous), _length(line)),
        "unlike in length": abs(_length(previous) - _length(line)),
        "long enough": is_sentence(later),
        "blank": later.first.gap is Gap.BLANK,
        "blank before": earlier.first.gap is not Gap.NOTHING,
        "blank after": is_last,
        "blanks around": is_last and earlier.first.gap is later.first.gap is Gap.BLANK,
        "ends a block": is_last and later.first.gap is Gap.NOTHING,
        "bullet": is_bullet(later.first),
        "after bullet": is_bullet(earlier.first),
        "after title": earlier.first.first.level > 0 or previous.startswith("**"),
        "after sentence": previous.endswith((".", "?", "!")),
        "sentence": line.endswith((".", "?", "!")),
        "wrapped": _is_wrapped(previous, line) and later.first.gap is Gap.NOTHING,
    }


def _alike_in_form(runs: Sequence[JournalPassage], number: int, step: int) -> list[JournalPassage]:
    """Return a run and its next few on one side, as far as they too are bullets, paragraphs or short lines."""
    found = [runs[number]]
    while len(found) < _AROUND and 0 <= number + step < len(runs):
        if starts_afresh(runs[max(number, number + step)].first):
            break
        number += step
        unlike = abs(_length(runs[number].lines[0]) - _length(found[0].lines[0])) > 0.6
        if is_bullet(runs[number].first) != is_bullet(found[0].first) or unlike:
            break
        found.append(runs[number])
    return found


def _block(runs: Sequence[JournalPassage], number: int) -> Sequence[JournalPassage]:
    """Return the runs around one that no blank line parts from it."""
    start, end = number, number + 1
    while start > max(number - _BLOCK, 0) and runs[start].first.gap is Gap.NOTHING:
        start -= 1
    while end < min(number + _BLOCK, len(runs)) and runs[end].first.gap is Gap.NOTHING:
        end += 1
    return runs[start:end]


def _cohesion(block: Sequence[JournalPassage]) -> float:
    """Return the mean cosine of a block's runs."""
    vectors = np.array([run.vector for run in block])
    return float(np.triu(vectors @ vectors.T, 1).sum()) * 2 / max(len(block) * (len(block) - 1), 1)


def _sequel(run: JournalPassage) -> float:
    """Return the log of the odds that a sentence goes on from another, judged by itself alone."""
    return networks()["sequel"].odds_of_row(manner_of(run.lines[0])) if is_sentence(run) else 0


def _shared(one: JournalPassage, other: JournalPassage) -> float:
    return max((word.weight for key, word in one.words.items() if key in other.words), default=0)


def _length(line: str) -> float:
    return math.log(min(len(line), 160) + 10)


def _is_wrapped(previous: str, line: str) -> bool:
    """Whether an editor seems to have broken a sentence, of which this is the rest."""
    if len(previous) < _WRAPPED_CHARS or previous.endswith((".", "!", "?", ")")) or not line[:1].islower():
        return False
    # Someone who writes all in lower case starts new notes that way too.
    return not previous.islower() or line.endswith(".")
