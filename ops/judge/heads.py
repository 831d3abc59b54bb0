"""The small network that a head over the encoder is made of, and how one is fitted and written out."""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn

from pulse.judge.embedded.encoder import Passage

MEMBERS = 3
HIDDEN = 128
_WIDTH = 384
_BATCH = 32


class Member(nn.Module):
    """Scores each token in the light of the whole, then keeps the strongest and the mean of each feature."""

    def __init__(self, outputs: int) -> None:
        super().__init__()
        self.token, self.whole = nn.Linear(_WIDTH, HIDDEN), nn.Linear(_WIDTH, HIDDEN)
        self.drop = nn.Dropout(0.3)
        self.out = nn.Linear(2 * HIDDEN, outputs)

    def features(self, states: Tensor, mask: Tensor) -> Tensor:
        states = self.thinned(nn.functional.layer_norm(states, (_WIDTH,))) * mask
        return torch.relu(self.token(states) + self.whole(states.sum(-2) / mask.sum(-2)).unsqueeze(-2)) * mask

    def thinned(self, states: Tensor) -> Tensor:
        return self.drop(states)

    def of_whole(self, features: Tensor, mask: Tensor) -> Tensor:
        return self.out(self.drop(torch.cat([features.amax(-2), features.sum(-2) / mask.sum(-2)], -1)))

    def loss(self, states: Tensor, mask: Tensor, labels: list[Any]) -> Tensor:
        raise NotImplementedError

    def chances(self, states: Tensor, mask: Tensor) -> list[Tensor]:
        """Return the outputs of the shipped head, for one passage."""
        raise NotImplementedError


class Committee(nn.Module):
    """Averages a few members, since each alone is too sure of itself."""

    def __init__(self, members: Sequence[Member]) -> None:
        super().__init__()
        self.members = nn.ModuleList(members)

    def forward(self, states: Tensor) -> tuple[Tensor, ...]:
        mask = torch.ones_like(states[:, :1])
        outputs = zip(*(member.chances(states, mask) for member in self.members), strict=True)
        return tuple(torch.stack(output).mean(0) for output in outputs)


def fitted(member: Member, lessons: Sequence[tuple[Passage, Any]], chance: random.Random, passes: int) -> Member:
    by_length = sorted(lessons, key=lambda lesson: len(lesson[0].tokens) + chance.random() * 8)
    batches = [_batch(by_length[start : start + _BATCH]) for start in range(0, len(lessons), _BATCH)]
    optimizer = torch.optim.AdamW(member.parameters(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 3e-3, total_steps=passes * len(batches))
    for _ in range(passes):
        for batch in chance.sample(batches, len(batches)):
            optimizer.zero_grad()
            member.loss(*batch).backward()
            optimizer.step()
            schedule.step()
    return member


def export(members: Sequence[Member], path: Path) -> None:
    sample, axes = (torch.zeros(3, _WIDTH),), {"states": {0: "tokens"}}
    torch.onnx.export(Committee(members).eval(), sample, path, input_names=["states"], dynamic_axes=axes, dynamo=False)
    store_small(path)


def store_small(path: Path) -> None:
    """Keep a head's matrices in eight bits. They become floats again as it loads, so only the weights are rounded."""
    model = onnx.load(path)
    graph = model.graph
    for stored in [stored for stored in graph.initializer if stored.dims[:] in ([HIDDEN, _WIDTH], [_WIDTH, HIDDEN])]:
        name, weights = stored.name, numpy_helper.to_array(stored)
        scales = abs(weights).max(weights.shape.index(_WIDTH), keepdims=True) / 127
        stored.CopyFrom(numpy_helper.from_array((weights / scales).round().astype("int8"), f"{name}.steps"))
        graph.initializer.append(numpy_helper.from_array(scales, f"{name}.scales"))
        graph.node.insert(0, helper.make_node("Mul", [f"{name}.floats", f"{name}.scales"], [name]))
        graph.node.insert(0, helper.make_node("Cast", [f"{name}.steps"], [f"{name}.floats"], to=onnx.TensorProto.FLOAT))
    onnx.save(model, path)


def _batch(lessons: Sequence[tuple[Passage, Any]]) -> tuple[Tensor, Tensor, list[Any]]:
    states = [torch.from_numpy(passage.states) for passage, _ in lessons]
    mask = nn.utils.rnn.pad_sequence([torch.ones(len(one), 1) for one in states], batch_first=True)
    return nn.utils.rnn.pad_sequence(states, batch_first=True), mask, [label for _, label in lessons]
