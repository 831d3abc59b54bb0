"""Prints how well the head reads the labelled replies that it was not trained on: `python -m ops.replies.figures`."""

import argparse
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from ops.replies.lines import NAME, Line, slots_of, written_lines
from pulse.judge.embedded.encoder import MODEL_FOLDER
from pulse.language.tokens import split_words
from pulse.replies.reading.tagger import read_clauses


def print_figures(lines: Sequence[Line], folder: Path, *, verbose: bool = False) -> None:
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    for line in lines:
        clauses = read_clauses(line.text, folder)
        intents = [max(clause.intents, key=clause.intents.__getitem__) for clause in clauses]
        slots = [(slot.role, slot.words) for clause in clauses for slot in clause.slots]
        names = [name for clause in clauses for name in clause.names]
        are_right = {
            "intents": intents == [part.intent for part in line.parts],
            "slots": _words(slots) == _words([slot for part in line.parts for slot in slots_of(part)]),
            "names": names == [name for part in line.parts for name in NAME.findall(part.marked)],
        }
        tallies[line.language].update({"replies": 1, **are_right})
        if verbose and not (are_right["intents"] and are_right["slots"]):
            print(" | ".join(f"{part.intent}: {part.marked}" for part in line.parts), "=>", *intents, slots)
    for language, tally in tallies.items():
        count = tally.pop("replies")
        print(f"{language}, {count} replies:", *(f"{name} {right / count:.2f}" for name, right in tally.items()))


def _words(slots: list[tuple[str, str]]) -> list[tuple[str, str]]:
    return [(role, word) for role, words in slots for word in split_words(words)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, default=MODEL_FOLDER)
    parser.add_argument("-v", "--verbose", action="store_true", help="show each reply that is misread")
    options = parser.parse_args()
    print_figures([line for line in written_lines() if line.is_held_out], options.model, verbose=options.verbose)
