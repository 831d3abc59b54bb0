"""What tending's thresholds let through of the examples in tend_examples.toml. With -v, each example's score."""

import sys
import tomllib
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path

from scratch_home import print_head, print_row

from pulse.tend import thresholds
from pulse.tend.filing import described_fit
from pulse.tend.layout import Route
from pulse.tend.note import sentences_in
from pulse.tend.restating import sureness
from pulse.tend.stances import opposition_of
from pulse.tend.topics import vector_of

EXAMPLES = tomllib.loads(Path(__file__).with_name("tend_examples.toml").read_text(encoding="utf-8"))
Scores = Sequence[tuple[float, str]]


def report(name: str, threshold: float, wanted: Scores, unwanted: Scores) -> None:
    counts = (f"{sum(score >= threshold for score, _ in scores)} of {len(scores)}" for scores in (wanted, unwanted))
    print_row(name, *counts)
    if "-v" in sys.argv:
        for sign, scores in (("+", sorted(wanted)[:30]), ("-", sorted(unwanted, reverse=True)[:15])):
            print(*(f"    {sign} {score:.2f} {text[:130]}" for score, text in scores), sep="\n")


def sameness(pairs: list[list[str]]) -> Scores:
    return [(sureness(sentences_in(one), sentences_in(other)), f"{one} | {other}") for one, other in pairs]


def opposition(pairs: list[list[str]]) -> Scores:
    return [(opposition_of(wish, rule), f"{wish} | {rule}") for wish, rule in pairs]


def main() -> None:
    items = [(folder, text) for folder, texts in EXAMPLES["items"].items() for text in texts]
    related: dict[bool, list[tuple[float, str]]] = {True: [], False: []}
    for (folder, text), (other_folder, other) in combinations(items, 2):
        likeness = float(vector_of(text) @ vector_of(other))
        related[folder == other_folder != "notes/"].append((likeness, f"{text[:40]} | {other[:40]}"))
    fits: dict[bool, list[tuple[float, str]]] = {True: [], False: []}
    for folder, text in items:
        for path, what in EXAMPLES["folders"].items():
            fits[path == folder].append((described_fit(Route(path, what), vector_of(text)), f"{path} {text}"))
    reworded, different = sameness(EXAMPLES["reworded"]), sameness(EXAMPLES["different"])
    print_head("Finding", "Right", "Wrong")
    report("Says the same", thresholds.RESTATED, reworded, different)
    report("Surely says the same", thresholds.SURELY_RESTATED, reworded, different)
    report("Related", thresholds.RELATED, related[True], related[False])
    report("Fits a folder's description", thresholds.FOLDER, fits[True], fits[False])
    report(
        "Contradicts a rule",
        thresholds.SAME_SUBJECT,
        opposition(EXAMPLES["contradictions"]),
        opposition(EXAMPLES["agreements"]),
    )


if __name__ == "__main__":
    main()
