"""The recurrent network of the heads for replies and for memory, and how one is fitted and written out."""

import random
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

import torch
from onnxruntime.quantization import quantize_dynamic
from torch import Tensor, nn

from ops.judge.base import WIDTH, Layer

_BATCH = 48


class BothWays(nn.Module):
    """Reads the words both ways, perhaps after some pretrained layers, which it tunes."""

    def __init__(self, outputs: Sequence[int], *layers: Layer, narrow: int = 192, hidden: int = 128) -> None:
        super().__init__()
        self.sizes = tuple(outputs)
        self.layers = nn.Sequential(*layers)
        self.narrow = nn.Linear(WIDTH, narrow)
        self.both_ways = nn.LSTM(narrow, hidden, batch_first=True, bidirectional=True)
        self.out = nn.Linear(2 * hidden + narrow, sum(outputs))

    def forward(self, states: Tensor) -> tuple[Tensor, ...]:
        if self.layers:
            with torch.autocast("cpu", torch.bfloat16, enabled=self.training):
                states = self.layers(self._thinned(states)).float()
        words = nn.functional.gelu(self.narrow(self._thinned(nn.functional.layer_norm(states, (WIDTH,)))))
        in_context, _ = self.both_ways(self._thinned(words))
        return self.out(self._thinned(torch.cat([in_context, words], -1))).split(self.sizes, -1)

    def loss(self, batch: Any) -> Tensor:
        """Return the sum over a batch, which is a lesson whose tensors are stacked."""
        raise NotImplementedError

    def _thinned(self, features: Tensor) -> Tensor:
        """Drop the same features of every word. Drawing them for each would take most of the training time."""
        if not self.training:
            return features
        return features * nn.functional.dropout(torch.ones_like(features[:, :1]), 0.2)


Member = TypeVar("Member", bound=BothWays)


def fitted(member: Member, lessons: Sequence[Any], chance: random.Random, passes: int) -> Member:
    """Fit a member to lessons, which are named tuples of tensors with the encoder's `states` among them."""
    fresh = [weight for name, weight in member.named_parameters() if not name.startswith("layers")]
    groups = [{"params": fresh}, {"params": list(member.layers.parameters())}]
    optimizer = torch.optim.AdamW(groups, weight_decay=0.05, fused=True)
    batches = [batch for _ in range(passes) for batch in _batches(lessons, chance)]
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, [3e-3, 5e-4], total_steps=len(batches), pct_start=0.1)
    for chosen in batches:
        batch = chosen[0]._make(map(torch.stack, zip(*chosen, strict=True)))
        optimizer.zero_grad()
        (member.loss(batch._replace(states=batch.states.float())) / _BATCH).backward()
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


def _batches(lessons: Sequence[Any], chance: random.Random) -> list[list[Any]]:
    """Put texts of one length together, since padding would reach the network that reads backwards."""
    by_length = defaultdict(list)
    for lesson in chance.sample(lessons, len(lessons)):
        by_length[len(lesson.states)].append(lesson)
    batches = [same[start : start + _BATCH] for same in by_length.values() for start in range(0, len(same), _BATCH)]
    return chance.sample(batches, len(batches))
