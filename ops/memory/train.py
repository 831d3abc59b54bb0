"""Trains the head that reads a sentence for facts and signs: `python -m ops.memory.train DATA`."""

import argparse
import random
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from ops.judge.base import FROZEN_LAYERS, Layer, pretrained
from ops.judge.both_ways import BothWays, export, fitted
from ops.memory.lines import Line, real_lines, retyped, written_lines
from pulse.judge.embedded import thresholds
from pulse.judge.embedded.encoder import MODEL_FOLDER, Encoder
from pulse.judge.embedded.memory import LANGUAGES, MEMORY_HEAD, Meaning, MemoryHead

SEED = 7
_OUTPUTS = (len(Meaning), int(Meaning.YES), 3, len(LANGUAGES), 1, 1)
_UNTAUGHT = -100


class Lesson(NamedTuple):
    states: Tensor
    meaning: Tensor
    topic: Tensor
    signs: Tensor
    taught_signs: Tensor
    language: Tensor
    inside: Tensor
    """For each token, whether it is in the clause. All are 0 if there is none."""


class Member(BothWays):
    def outputs(self, states: Tensor) -> tuple[Tensor, ...]:
        meanings, topics, signs, languages, weights, inside = self(states)
        meanings, topics, signs = ((weights.softmax(1) * scores).sum(1) for scores in (meanings, topics, signs))
        return meanings, topics, inside[..., 0], signs, languages.mean(1)

    def loss(self, batch: Lesson) -> Tensor:
        meanings, topics, inside, signs, languages = self.outputs(batch.states)
        has_clause = batch.inside.amax(1, keepdim=True)
        loss = cross_entropy(meanings, batch.meaning, reduction="sum", label_smoothing=0.02)
        loss += 0.4 * cross_entropy(topics, batch.topic, reduction="sum")
        loss += 0.25 * binary_cross_entropy_with_logits(inside, batch.inside, has_clause, reduction="sum")
        loss += 0.5 * binary_cross_entropy_with_logits(signs, batch.signs, batch.taught_signs, reduction="sum")
        return loss + 0.2 * cross_entropy(languages, batch.language, reduction="sum")


class Committee(nn.Module):
    """Averages its members' chances, so that it is sure only where both are."""

    def __init__(self, members: Sequence[Member]) -> None:
        super().__init__()
        self.members = nn.ModuleList(members)

    def forward(self, states: Tensor) -> tuple[Tensor, ...]:
        outputs = zip(*(member.outputs(states[None]) for member in self.members), strict=True)
        meanings, topics, inside, signs, languages = map(torch.cat, outputs)
        chances = meanings.softmax(-1), topics.softmax(-1), inside.sigmoid(), signs.sigmoid(), languages
        return tuple(of_members.mean(0) for of_members in chances)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--passes", type=int, default=7)
    options = parser.parse_args()
    torch.set_num_threads(1)
    chance, encoder = random.Random(SEED), Encoder()
    lines = [*written_lines(), *real_lines(options.data)]
    taught = [line for line in lines if not line.is_held_out]
    taught += [retyped(line, chance) for line in taught if not line.is_real or line.meaning]
    train([lesson_of(line, encoder) for line in taught], options.passes, MODEL_FOLDER)
    print_figures([line for line in lines if line.is_held_out], MemoryHead(MODEL_FOLDER))


def train(lessons: Sequence[Lesson], passes: int, folder: Path) -> None:
    torch.manual_seed(SEED)
    chance = random.Random(SEED)
    tuned = Member(_OUTPUTS, Layer(pretrained(), FROZEN_LAYERS), narrow=128, hidden=64)
    members = [fitted(member, lessons, chance, passes) for member in (tuned, Member(_OUTPUTS, narrow=128, hidden=80))]
    export(Committee(members), folder / MEMORY_HEAD)


def lesson_of(line: Line, encoder: Encoder) -> Lesson:
    passage = encoder.encode(line.text)
    tells_of_change = line.label in (Meaning.ROLE, Meaning.HOME)
    return Lesson(
        torch.from_numpy(passage.states).half(),
        torch.tensor(int(line.meaning)),
        torch.tensor(int(line.label) if line.has_topic else _UNTAUGHT),
        torch.tensor([sign in line.signs for sign in "+?="]).float(),
        torch.tensor([tells_of_change, line.has_topic, line.signs in ("=", "-")]).float(),
        torch.tensor(LANGUAGES.index(line.language)),
        torch.tensor([bool(line.clause and token.overlaps(line.clause)) for token in passage.tokens]).float(),
    )


def print_figures(lines: Sequence[Line], head: MemoryHead) -> None:
    """Print precision and recall on held-out lines, for each meaning and for the facts of each set."""
    said, right, meant = Counter[str](), Counter[str](), Counter[str]()
    for line in lines:
        reading = head.read(line.text)
        origin = "real facts" if line.is_real else f"{line.language} facts"
        is_fact = reading.meaning < Meaning.YES
        if reading.chances[reading.meaning] >= (thresholds.FACT if is_fact else thresholds.SIGN):
            names = [reading.meaning.name, *[origin] * is_fact]
            said.update(names)
            right.update(names * (reading.meaning is line.meaning))
        if line.meaning:
            meant.update([line.meaning.name, *[origin] * (line.meaning < Meaning.YES)])
    for name, count in sorted(meant.items()):
        print(
            f"{name:12} precision {right[name] / max(said[name], 1):.2f}  recall {right[name] / count:.2f} of {count}"
        )


if __name__ == "__main__":
    main()
