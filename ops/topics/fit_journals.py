"""Fits the embedded journal judge: `python -m ops.topics.fit_journals`. Run it again when the topic head changes."""

import argparse
import json
import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations

from nicknames import NickNamer

from ops.topics.journal_variants import chained, excerpt, in_unknown_language, spliced, without_dividers
from ops.topics.journals import FOLDER, LabelledJournal, read_journals
from ops.topics.small_networks import SEED, Case, RowCase, linear, network
from pulse.journal import going_on, lists, words
from pulse.journal.fitted import WEIGHTS, Features, Network, networks
from pulse.journal.layout import is_literal, runs_of, starts_afresh, wording
from pulse.journal.passage import JournalPassage, as_one
from pulse.journal.pool import Pool
from pulse.judge.embedded.encoder import Floats
from pulse.language.english import TASK_VERBS
from pulse.language.tokens import split_words

_OBLIQUE = 0.2
"""What a case of `train-*` counts for. Many of its threads can be seen only by knowing the writer's trade."""
_GERMAN_NOUN = re.compile(r"\b(?:die|das|dem|ein|eine|einen|im|zum|zur|vom|beim) ([A-ZÄÖÜ][a-zäöüß]+)")
_NOUN = re.compile(r"\b(?:the|my|het|une|du|el|una) ([a-zà-ÿ]{3,})\b")
_PERSON = re.compile(
    r"\b(?:[Aa]sk|[Tt]ell|[Rr]ing|with|w/|avec|con|met) ([A-Z][a-zà-ÿ]+)\b"
    r"|\b([A-Z][a-zà-ÿ]+)(?:'s| wants| says| veut| wil| will| quiere| fragen| bellen)\b"
)
_FOLDS = 5
_WORD_SHAPES = 8
"""How many of a word's features come before its vector."""

Weighted = tuple[LabelledJournal, float]
_Listed = tuple[str, list[str], bool, float]
"""A line's separator and parts, whether it is `multi`, and how much it counts."""


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    fit(training_journals())
    WEIGHTS.write_text(as_json(), encoding="utf-8")


def training_journals() -> list[Weighted]:
    kinds = (("plain", 1.0), ("edges", 1.0), ("train", _OBLIQUE))
    files = [(file, weight) for kind, weight in kinds for file in sorted(FOLDER.glob(f"{kind}-*.txt"))]
    return [(journal, weight) for file, weight in files for journal in read_journals(file)]


def fit(journals: Sequence[Weighted]) -> None:
    """Replace the networks in use, each before those that build on it."""
    drawn, fitted = random.Random(SEED), networks()
    fitted["word"] = linear(list(_word_cases(journals)), free=_WORD_SHAPES, decay=4)
    fitted["person"] = linear(list(_person_cases(journals)), free=_WORD_SHAPES, decay=0.1)
    fitted["verb"] = linear(list(_verb_cases(journals)), free=0, decay=0.05)
    words.read_word.cache_clear()

    listed = list(_lists(journals, drawn))
    fitted["list"] = network(list(_list_cases(listed)), hidden=2)
    fitted["errand"] = _errands(listed)

    fitted["seam"] = network(list(_held_out_seam_cases(journals, drawn)), hidden=6, decay=3)
    fitted["sequel"] = _sequels(journals)

    foreign = [(in_unknown_language(journal), weight / 2) for journal, weight in journals[::8]]
    pools = [_LabelledPool(*one) for one in [*journals, *foreign]]
    fitted["pair"] = network([case for pool in pools for case in pool.pair_cases()], hidden=4, decay=8)

    unweighted = [journal for journal, _ in journals]
    short = [(excerpt(journal, drawn), weight / 2) for journal, weight in journals for _ in range(2)]
    long = [(chained(drawn.sample(unweighted, drawn.randint(2, 6))), 0.2) for _ in range(len(journals) // 10)]
    undivided = [(without_dividers(journal, drawn), weight / 2) for journal, weight in journals]
    pools += [_LabelledPool(*one) for one in [*short, *long, *undivided]]
    fitted["link"] = network([case for pool in pools for case in pool.link_cases()], hidden=2)


def as_json() -> str:
    def rounded(numbers: Floats) -> list[float]:
        return [float(f"{number:.4g}") for number in numbers]

    stored = {
        name: {"inputs": one.inputs, "first": [rounded(row) for row in one.first], "second": rounded(one.second)}
        for name, one in sorted(networks().items())
    }
    return json.dumps(stored, separators=(",", ":")).replace('},"', '},\n"') + "\n"


class _LabelledPool:
    def __init__(self, journal: LabelledJournal, weight: float) -> None:
        passages, labels = _passages(journal)
        self.pool, self.weight = Pool(passages), weight
        pairs = filter(self.pool.is_readable, self.pool.pairs())
        self.pairs = [pair for pair in pairs if passages[pair[0]].identities.isdisjoint(passages[pair[1]].identities)]
        self.answers = [labels[earlier] == labels[later] for earlier, later in self.pairs]
        self.features = [self.pool.pair_features(pair) for pair in self.pairs]

    def pair_cases(self) -> list[Case]:
        return self._cases(self.features)

    def link_cases(self) -> list[Case]:
        odds = dict(zip(self.pairs, map(networks()["pair"].odds, self.features), strict=True))
        return self._cases(list(self.pool.link_features(odds)))

    def _cases(self, features: Sequence[Features]) -> list[Case]:
        return [(seen, answer, self.weight) for seen, answer in zip(features, self.answers, strict=True)]


def _runs(journal: LabelledJournal) -> tuple[list[JournalPassage], list[str]]:
    entries = journal.entries()
    runs = [
        JournalPassage(run, entries) for run in runs_of(entries) if not journal.first_line(entries[run[0]]).is_multi
    ]
    return runs, [journal.first_line(run.first).label for run in runs]


def _passages(journal: LabelledJournal) -> tuple[list[JournalPassage], list[str]]:
    """Return the passages that a judge would make if it were right at every seam, and their labels."""
    runs, labels = _runs(journal)
    joined = going_on.joined_runs(runs, lambda _, seam: labels[seam.earlier] == labels[seam.later])
    entries = journal.entries()
    return [as_one(own, entries) for own in joined], [journal.first_line(own[0].first).label for own in joined]


def _word_cases(journals: Sequence[Weighted]) -> Iterator[RowCase]:
    for journal, weight in journals:
        passages, labels = _passages(journal)
        holders = Counter(key for passage in passages for key in passage.spellings)
        for (one, label), (other, other_label) in combinations(zip(passages, labels, strict=True), 2):
            for key in sorted(one.spellings.keys() & other.spellings.keys()):
                for passage in (one, other):
                    yield words.word_features(passage.spellings[key]), label == other_label, weight / holders[key]


def _person_cases(journals: Sequence[Weighted]) -> Iterator[RowCase]:
    """Set first names against the journals' other words, each as it would open a line."""
    names = {name.title() for name in NickNamer().nickname_lookup if name.isalpha()}
    text = " ".join(journal.text for journal, _ in journals)
    counts = Counter(word for word in split_words(text) if word.isalpha() and len(word) > 2)
    common = {word.title() for word, count in counts.items() if word.islower() and count > 1}
    nouns = set(_GERMAN_NOUN.findall(text))
    people = {before or after for before, after in _PERSON.findall(text)} - common - nouns
    for word in sorted(names | common | nouns | people):
        yield words.person_features(word), word not in common and word not in nouns, 3 if word in people else 1


def _verb_cases(journals: Sequence[Weighted]) -> Iterator[RowCase]:
    """Set English verbs against nouns. The vectors carry what is learned to the other languages."""
    text = " ".join(journal.text for journal, _ in journals)
    for word in sorted(TASK_VERBS | set(_NOUN.findall(text))):
        yield words.vector_of(word), word in TASK_VERBS, 3 if word in TASK_VERBS else 1


def _sequels(journals: Sequence[Weighted]) -> Network:
    cases: list[RowCase] = []
    for journal, _ in journals:
        entries = journal.entries()
        for index, entry in enumerate(entries):
            if going_on.is_sentence(run := JournalPassage([index], entries)) and not is_literal(entry):
                is_same = journal.first_line(entries[index - 1]).label == journal.first_line(entry).label
                cases.append((words.manner_of(run.lines[0]), is_same and not starts_afresh(entry), 1))
    return linear(cases, free=0, decay=0.2)


def _held_out_seam_cases(journals: Sequence[Weighted], drawn: random.Random) -> Iterator[Case]:
    """Describe each seam with a model of sequels that has not seen its journal."""
    for fold in range(_FOLDS):
        networks()["sequel"] = _sequels([one for number, one in enumerate(journals) if number % _FOLDS != fold])
        held = journals[fold::_FOLDS]
        for journal, weight in held:
            yield from _seam_cases(journal, weight)
            for _ in range(2):
                yield from _seam_cases(excerpt(journal, drawn), weight / 4)
                yield from _seam_cases(spliced(journal, drawn.choice(held)[0], drawn), weight / 3)


def _seam_cases(journal: LabelledJournal, weight: float) -> Iterator[Case]:
    runs, labels = _runs(journal)
    for seam in going_on.seams(runs):
        yield going_on.seam_features(runs, seam), labels[seam.earlier] == labels[seam.later], weight


def _lists(journals: Sequence[Weighted], drawn: random.Random) -> Iterator[_Listed]:
    """Yield each list, and the same with another separator, so that the parts decide more than the sign does."""
    for journal, _ in journals:
        entries = journal.entries()
        for entry in (entries[run[0]] for run in runs_of(entries)):
            if not is_literal(entry) and (listed := lists.parts_of(wording(entry))):
                separator, parts = listed
                answer = journal.first_line(entry).is_multi
                yield separator, parts, answer, 1
                if len(parts) > 2:
                    yield drawn.choice(["spaced", "slash", "comma", "semicolon"]), parts, answer, 0.3


def _list_cases(listed: Sequence[_Listed]) -> Iterator[Case]:
    """Describe each list with a model of errands that has not seen it, since that would know its parts by heart."""
    fold_of = [sum(map(ord, "".join(parts))) % _FOLDS for _, parts, _, _ in listed]
    for fold in range(_FOLDS):
        others = [one for one, own in zip(listed, fold_of, strict=True) if own != fold]
        networks()["errand"] = _errands(others)
        for (separator, parts, answer, weight), own in zip(listed, fold_of, strict=True):
            if own == fold:
                yield lists.list_features(separator, parts), answer, weight


def _errands(listed: Sequence[_Listed]) -> Network:
    cases = [(lists.part_features(part), answer, weight) for _, parts, answer, weight in listed for part in parts]
    return linear(cases, free=1, decay=0.2)


if __name__ == "__main__":
    main()
