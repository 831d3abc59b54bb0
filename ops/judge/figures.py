"""How each head does on held-out lessons, with the weights as they are shipped."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

from ops.judge.lessons import Lesson
from ops.judge.targets import Example, example_of
from pulse.judge.embedded.encoder import Passage
from pulse.judge.embedded.reader import Holds, Language, PageReading, Reader, Relation, SpanRole

_ENDINGS = [Relation.SETTLES, Relation.ENDS]


def print_figures(lessons: Sequence[Lesson], encode: Callable[[str], Passage], folder: Path) -> None:
    """Precision and recall at a chance of one half. A doubted label counts half toward precision, and not in recall."""
    reader = Reader(folder)
    pairs: dict[tuple[str, str], list[tuple[float, float]]] = defaultdict(list)
    for lesson in lessons:
        example = example_of(lesson, encode)
        group = "real" if lesson.kind == "real" else "English" if lesson.language is Language.EN else "other"
        for head, chance, right in _answers(reader.read(example.page), example):
            pairs[head, group].append((chance, right))
    for (head, group), rows in sorted(pairs.items()):
        chances, rights = np.array(rows).T
        found, sure = chances >= 0.5, rights == 1
        if sure.any():
            precision, recall = rights[found].sum() / max(found.sum(), 1), found[sure].mean()
            print(f"  {head:10} {group:8} {sure.sum():5} precision {precision:.2f} recall {recall:.2f}", flush=True)


def _answers(reading: PageReading, example: Example) -> Iterator[tuple[str, float, float]]:
    right = example.arrays
    for kind in Holds:
        if right["holds"][kind] >= 0:
            yield kind.name.lower(), reading.holds[kind], right["holds"][kind]
    for unit in range(len(example.page.sentences), len(right["relations"])):
        yield "ending", reading.relations[unit, _ENDINGS].sum(), right["relations"][unit, _ENDINGS].max()
        yield (
            "related",
            1 - reading.relations[unit, Relation.UNRELATED],
            1 - right["relations"][unit, Relation.UNRELATED],
        )
    if right["alarms"][0] >= 0:
        yield "alarm", 1 - reading.alarms[: len(example.page.sentences), 0].min(), right["alarms"].max() > 0
    for unit, slot in np.argwhere(right["roles"][:, :, 0, 0] >= 0):
        for role in (SpanRole.VERB, SpanRole.OBJECT, SpanRole.DAY):
            chances, (start, end) = reading.roles[unit, slot, :, role], right["roles"][unit, slot, role]
            first = int(chances[:, 0].argmax())
            last = first + int(chances[first:, 1].argmax()) if first else 0
            for token in range(1, len(chances)):
                yield role.name.lower(), first <= token <= last, start <= token <= end
