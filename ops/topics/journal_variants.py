"""Makes from labelled journals the kinds that they lack: short, long, undivided, or in an unknown language."""

import codecs
import random
from collections.abc import Sequence
from itertools import groupby

from ops.topics.journals import LabelledJournal, LabelledLine


def excerpt(journal: LabelledJournal, drawn: random.Random) -> LabelledJournal:
    """Keep a few notes, as on a quiet day. Keeping whole threads would teach that short journals repeat themselves."""
    notes: list[tuple[int, LabelledLine]] = []
    number, label = 0, ""
    for line in journal.lines:
        if line.text and line.label != label:
            number, label = number + 1, line.label
        notes.append((number, line))
    kept = drawn.sample(range(number + 1), min(drawn.randint(4, 10), number + 1))
    short = LabelledJournal(journal.name, [line for own, line in notes if own in kept or not line.label])
    return without_dividers(short, drawn) if drawn.random() < 0.3 else short


def without_dividers(journal: LabelledJournal, drawn: random.Random) -> LabelledJournal:
    """Leave out all banners and rules or some, since a concern also comes up twice in one day."""
    share = drawn.choice([0.5, 1])
    lines = [line for line in journal.lines if line.label or not line.text or drawn.random() > share]
    return LabelledJournal(journal.name, lines)


def spliced(journal: LabelledJournal, other: LabelledJournal, drawn: random.Random) -> LabelledJournal:
    """Set paragraphs of another journal beside this one's, so that length alone does not join them."""
    own, foreign = _longest_prose(journal), _longest_prose(other)
    foreign = [LabelledLine("other", line.text) for line in foreign[: drawn.choice([1, 1, 2, 4])]]
    own = own[: drawn.choice([1, 2, 4, 4])]
    lines = own + foreign if drawn.random() < 0.5 else foreign + own
    gap = [LabelledLine("", "")] if drawn.random() < 0.8 else []
    return LabelledJournal(journal.name, [part for line in lines if other is not journal for part in (line, *gap)])


def _longest_prose(journal: LabelledJournal) -> list[LabelledLine]:
    prose = (line for line in journal.lines if line.label and line.text[:1].isalpha() and len(line.text) > 60)
    return max((list(lines) for _, lines in groupby(prose, lambda line: line.label)), key=len, default=[])


def in_unknown_language(journal: LabelledJournal) -> LabelledJournal:
    """Shift each letter. The same words are still the same, but the vectors mean nothing."""
    lines = [
        LabelledLine(line.label, codecs.encode(line.text, "rot13")) if line.label else line for line in journal.lines
    ]
    return LabelledJournal(journal.name, lines)


def chained(journals: Sequence[LabelledJournal]) -> LabelledJournal:
    """Make one long journal, in which more passages are alike by chance."""
    lines = []
    for number, journal in enumerate(journals):
        lines += [LabelledLine(line.label and f"{number}{line.label}", line.text) for line in journal.lines]
        lines += [LabelledLine("", ""), LabelledLine("", "---")]
    return LabelledJournal("chained", lines)
