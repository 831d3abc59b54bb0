"""Trains the head that reads the owner's replies: `python -m ops.replies.train`."""

import argparse
import random
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from onnxruntime.quantization import quantize_dynamic
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from ops.judge.base import FROZEN_LAYERS, WIDTH, Layer, pretrained
from ops.replies.figures import print_figures
from ops.replies.lines import Line, letters, written_lines
from ops.replies.variations import Variations
from pulse.judge.embedded.encoder import MODEL_FOLDER, Encoder
from pulse.replies.reading.tagger import DEEDS, INTENTS, LANGUAGES, REPLY_HEAD, ROLES, word_states

SEED = 7
_NARROW, _HIDDEN = 192, 128
_OUTPUTS = (len(INTENTS) + 1, len(DEEDS) + 1, len(ROLES), 3, len(LANGUAGES))
_BATCH = 48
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


class Member(nn.Module):
    """Reads the words both ways, perhaps after some pretrained layers, which it tunes."""

    def __init__(self, *layers: Layer) -> None:
        super().__init__()
        self.layers = nn.Sequential(*layers)
        self.narrow = nn.Linear(WIDTH, _NARROW)
        self.both_ways = nn.LSTM(_NARROW, _HIDDEN, batch_first=True, bidirectional=True)
        self.out = nn.Linear(2 * _HIDDEN + _NARROW, sum(_OUTPUTS))

    def forward(self, states: Tensor) -> tuple[Tensor, ...]:
        if self.layers:
            with torch.autocast("cpu", torch.bfloat16, enabled=self.training):
                states = self.layers(self._thinned(states)).float()
        words = nn.functional.gelu(self.narrow(self._thinned(nn.functional.layer_norm(states, (WIDTH,)))))
        in_context, _ = self.both_ways(self._thinned(words))
        return self.out(self._thinned(torch.cat([in_context, words], -1))).split(_OUTPUTS, -1)

    def loss(self, batch: Lesson) -> Tensor:
        intents, deeds, roles, flags, languages = self(batch.states)
        together = batch.clauses[:, :, None] == batch.clauses[:, None, :]
        loss = _clause_loss(intents, batch.intents, together) + 0.5 * _clause_loss(deeds, batch.deeds, together)
        loss += 0.4 * cross_entropy(roles.flatten(0, 1), batch.roles.flatten(), reduction="sum")
        loss += 0.4 * binary_cross_entropy_with_logits(flags, batch.flags, reduction="sum")
        loss += 0.2 * cross_entropy(languages.mean(1), batch.languages[:, 0], reduction="sum")
        return loss / _BATCH

    def _thinned(self, features: Tensor) -> Tensor:
        """Drop the same features of every word. Drawing them for each would take most of the training time."""
        if not self.training:
            return features
        return features * nn.functional.dropout(torch.ones_like(features[:, :1]), 0.2)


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
    untrained = Member(Layer(pretrained(), FROZEN_LAYERS)), Member()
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


def fitted(member: Member, lessons: Sequence[Lesson], chance: random.Random, passes: int) -> Member:
    fresh = [weight for name, weight in member.named_parameters() if not name.startswith("layers")]
    groups = [{"params": fresh}, {"params": list(member.layers.parameters())}]
    optimizer = torch.optim.AdamW(groups, weight_decay=0.05, fused=True)
    batches = [batch for _ in range(passes) for batch in _batches(lessons, chance)]
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, [3e-3, 5e-4], total_steps=len(batches), pct_start=0.1)
    for chosen in batches:
        batch = Lesson(*map(torch.stack, zip(*chosen, strict=True)))
        optimizer.zero_grad()
        member.loss(batch._replace(states=batch.states.float())).backward()
        nn.utils.clip_grad_norm_(member.parameters(), 2)
        optimizer.step()
        schedule.step()
    return member


def export(network: nn.Module, path: Path) -> None:
    """Write a network over words' vectors, with seven bits to a weight as the encoder has."""
    with tempfile.TemporaryDirectory() as scratch:
        whole = Path(scratch, "float.onnx")
        names = {"input_names": ["states"], "dynamic_axes": {"states": {0: "words"}}}
        torch.onnx.export(network.eval(), (torch.zeros(3, WIDTH),), whole, opset_version=20, dynamo=False, **names)
        quantize_dynamic(whole, path, op_types_to_quantize=["MatMul", "LSTM"], per_channel=True, reduce_range=True)


def _batches(lessons: Sequence[Lesson], chance: random.Random) -> list[list[Lesson]]:
    """Put replies of one length together, since padding would reach the network that reads backwards."""
    by_length = defaultdict(list)
    for lesson in chance.sample(lessons, len(lessons)):
        by_length[len(lesson.states)].append(lesson)
    batches = [same[start : start + _BATCH] for same in by_length.values() for start in range(0, len(same), _BATCH)]
    return chance.sample(batches, len(batches))


def _clause_loss(scores: Tensor, labels: Tensor, together: Tensor) -> Tensor:
    """Pool each clause's scores as the tagger does. Every word of a clause gives the same loss, and they share it."""
    weights = scores[:, None, :, -1].masked_fill(~together, -torch.inf).softmax(-1)
    pooled = (weights @ scores[..., :-1]).transpose(1, 2)
    return (cross_entropy(pooled, labels, reduction="none", label_smoothing=0.02) / together.sum(-1)).sum()


if __name__ == "__main__":
    main()
