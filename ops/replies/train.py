"""Trains the head that reads the owner's replies: `python -m ops.replies.train`."""

import argparse
import random
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from ops.judge.base import FROZEN_LAYERS, Layer, pretrained
from ops.judge.both_ways import BothWays, export, fitted
from ops.replies.figures import print_figures
from ops.replies.lines import Line, letters, written_lines
from ops.replies.variations import Variations
from pulse.judge.embedded.encoder import MODEL_FOLDER, Encoder
from pulse.replies.reading.tagger import DEEDS, INTENTS, LANGUAGES, REPLY_HEAD, ROLES, word_states

SEED = 7
_OUTPUTS = (len(INTENTS) + 1, len(DEEDS) + 1, len(ROLES), 3, len(LANGUAGES))
_UNTAUGHT = -100


class Lesson(NamedTuple):
    """A reply's words, each with the labels of its own and of its clause."""

    states: Tensor
    clauses: Tensor
    intents: Tensor
    deeds: Tensor
    roles: Tensor
    flags: Tensor
    languages: Tensor


class Member(BothWays):
    def loss(self, batch: Lesson) -> Tensor:
        intents, deeds, roles, flags, languages = self(batch.states)
        together = batch.clauses[:, :, None] == batch.clauses[:, None, :]
        loss = _clause_loss(intents, batch.intents, together) + 0.5 * _clause_loss(deeds, batch.deeds, together)
        loss += 0.4 * cross_entropy(roles.flatten(0, 1), batch.roles.flatten(), reduction="sum")
        loss += 0.4 * binary_cross_entropy_with_logits(flags, batch.flags, reduction="sum")
        loss += 0.2 * cross_entropy(languages.mean(1), batch.languages[:, 0], reduction="sum")
        return loss


class Committee(nn.Module):
    """Gives each member's scores. Where they differ, the reading is not sure."""

    def __init__(self, members: Sequence[Member]) -> None:
        super().__init__()
        self.members = nn.ModuleList(members)

    def forward(self, states: Tensor) -> tuple[Tensor, ...]:
        return tuple(map(torch.cat, zip(*(member(states[None]) for member in self.members), strict=True)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, default=MODEL_FOLDER, help="write here instead of over the shipped head")
    parser.add_argument("--variations", type=int, default=8, help="how many are made of each written reply")
    parser.add_argument("--passes", type=int, default=4)
    options = parser.parse_args()
    torch.set_num_threads(1)
    torch.manual_seed(SEED)
    chance = random.Random(SEED)
    lines = written_lines()
    taught = [line for line in lines if not line.is_held_out]
    variations, encoder = Variations(taught, chance), Encoder()
    lessons = [lesson_of(line, encoder) for line in taught] * 2
    lessons += [lesson_of(variations.of(line), encoder) for line in taught for _ in range(options.variations)]
    # Members that are built differently err differently. A second pretrained layer would take 2 MB more.
    untrained = Member(_OUTPUTS, Layer(pretrained(), FROZEN_LAYERS)), Member(_OUTPUTS)
    members = [fitted(member, lessons, chance, options.passes) for member in untrained]
    export(Committee(members), options.model / REPLY_HEAD)
    print_figures([line for line in lines if line.is_held_out], options.model)


def lesson_of(line: Line, encoder: Encoder) -> Lesson:
    typed = list(letters(line))
    words, states = word_states(encoder.encode(line.text))
    labels = [typed[word.start] for word in words]
    parts = [line.parts[label.clause] for label in labels]
    flags = [
        (label.clause != before.clause, bool(label.role) and label.slot != before.slot, label.is_name)
        for before, label in zip([labels[0]._replace(slot=-1), *labels], labels, strict=False)
    ]
    return Lesson(
        torch.from_numpy(states).half(),
        torch.tensor([label.clause for label in labels]),
        torch.tensor([INTENTS.index(part.intent) for part in parts]),
        torch.tensor([DEEDS.index(part.deed) if part.deed else _UNTAUGHT for part in parts]),
        torch.tensor([ROLES.index(label.role) for label in labels]),
        torch.tensor(flags).float(),
        torch.tensor([LANGUAGES.index(line.language)]),
    )


def _clause_loss(scores: Tensor, labels: Tensor, together: Tensor) -> Tensor:
    """Pool each clause's scores as the tagger does. Every word of a clause gives the same loss, and they share it."""
    weights = scores[:, None, :, -1].masked_fill(~together, -torch.inf).softmax(-1)
    pooled = (weights @ scores[..., :-1]).transpose(1, 2)
    return (cross_entropy(pooled, labels, reduction="none", label_smoothing=0.02) / together.sum(-1)).sum()


if __name__ == "__main__":
    main()
