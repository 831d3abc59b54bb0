"""Scores the embedded judge on labelled journals: `python -m ops.topics.score_journals FILE...`."""

import argparse
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

from ops.topics.journals import LabelledJournal, LabelledLine, entries_of, read_journals
from pulse.config import JOURNAL_HEADING
from pulse.journal import embedded
from pulse.journal.section import Gap
from pulse.journal.tagging import segment

PAIRS, APART, MULTI = "pairs of lines", "pairs from different places", "multi"


@dataclass(frozen=True, slots=True)
class Outcome:
    measure: str
    is_true: bool
    is_found: bool
    text: str


@dataclass(frozen=True, slots=True)
class _JudgedLine:
    line: LabelledLine
    thread: str | None
    multi: bool
    place: int
    """Neighbouring lines with one label are in one place."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("-v", "--verbose", action="store_true", help="show each mistake, with the journal's text")
    options = parser.parse_args()
    journals = [journal for file in options.files for journal in read_journals(file)]
    found = [outcome for journal in journals for outcome in outcomes(journal)]
    for outcome in found:
        if options.verbose and outcome.is_true != outcome.is_found:
            print("missed" if outcome.is_true else "wrong ", outcome.text)
    print(f"{len(journals)} journals", *summary(found), sep="\n")


def outcomes(journal: LabelledJournal) -> Iterator[Outcome]:
    lines = list(_judged_lines(journal))
    for judged in lines:
        yield Outcome(MULTI, judged.line.is_multi, judged.multi, f"multi: {judged.line.text}")
    for one, other in combinations(lines, 2):
        is_true, is_found = one.line.label == other.line.label, one.thread == other.thread
        if is_true or is_found:
            measure = PAIRS if one.place == other.place else APART
            yield Outcome(measure, is_true, is_found, f"{measure}: {one.line.text}  <>  {other.line.text}")


def summary(found: Iterable[Outcome]) -> Iterator[str]:
    counts = Counter((outcome.measure, outcome.is_true, outcome.is_found) for outcome in found)
    for title, measures in ((PAIRS, (PAIRS, APART)), (APART, (APART,)), (MULTI, (MULTI,))):
        right = sum(counts[measure, True, True] for measure in measures)
        claimed = right + sum(counts[measure, False, True] for measure in measures)
        true = right + sum(counts[measure, True, False] for measure in measures)
        precision, recall = right / max(claimed, 1), right / max(true, 1)
        yield f"{title}: precision {precision:.3f} ({right}/{claimed}), recall {recall:.3f} ({right}/{true})"


def _judged_lines(journal: LabelledJournal) -> Iterator[_JudgedLine]:
    result = segment(journal.text, JOURNAL_HEADING, embedded.judge)
    if result.errors:
        raise SystemExit(f"{journal.name}: {result.errors[0]}")
    place, label = 0, ""
    for entry, tagged in zip(journal.entries(), entries_of(result.text), strict=True):
        place += entry.gap is Gap.BREAK or journal.first_line(entry).label != label
        label = journal.first_line(entry).label
        for line in journal.lines[entry.start - 1 : entry.end - 1]:
            if line.label and line.text.strip():
                yield _JudgedLine(line, tagged.thread, tagged.multi, place)


if __name__ == "__main__":
    main()
