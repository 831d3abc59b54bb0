"""Trains the topic head: `python -m ops.topics.train DATA`.

One layer learns to stand for the base model's upper six, and a little to bring the lines of one concern together.
"""

import argparse
import random
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, normalize

from ops.judge.base import FROZEN_LAYERS, LAYERS, WIDTH, Layer, pretrained
from ops.judge.both_ways import export
from ops.topics.concerns import written_concerns
from ops.topics.texts import varied_texts
from pulse.judge.embedded.encoder import MODEL_FOLDER, Encoder
from pulse.judge.embedded.topics import DIMENSIONS, TOPIC_HEAD

SEED = 7
_INNER_FEATURES = 1088
_TOKENS_A_BATCH = 1200
_CONCERNS_EVERY, _CONCERNS_A_BATCH, _CONCERNS_WEIGHT = 10, 60, 0.1
"""One batch in ten also has concerns. With more of them, the head loses the base model's sense of other topics."""
_SHARPNESS = 12
_CAUTION = 2


class Head(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layer = Layer(pretrained(), FROZEN_LAYERS)
        self._prune()
        self.weight, self.out = nn.Linear(WIDTH, 1), nn.Linear(WIDTH, DIMENSIONS)

    def of_batch(self, states: Tensor, mask: Tensor) -> Tensor:
        with torch.autocast("cpu", torch.bfloat16):
            states = self.layer(states, mask[:, None, None])
        return self._pooled(states.float(), mask[..., None])

    def forward(self, states: Tensor) -> Tensor:
        return self._pooled(self.layer(states[None]), 1)[0]

    def _prune(self) -> None:
        """Keep the layer's weightiest inner features, so that all weights stay within 50 MB."""
        widen, narrow = self.layer.widen, self.layer.narrow
        kept = (widen.weight.norm(dim=1) * narrow.weight.norm(dim=0)).topk(_INNER_FEATURES).indices
        widen.weight, widen.bias = nn.Parameter(widen.weight[kept]), nn.Parameter(widen.bias[kept])
        narrow.weight = nn.Parameter(narrow.weight[:, kept].contiguous())

    def _pooled(self, states: Tensor, mask: Tensor | int) -> Tensor:
        weights = self.weight(states).sigmoid() * mask
        return normalize(self.out((states * weights).sum(1) / weights.sum(1)), dim=-1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--passes", type=int, default=3)
    options = parser.parse_args()
    torch.set_num_threads(1)
    encoder = Encoder()

    def states_of(texts: Sequence[str]) -> list[Tensor]:
        return [torch.from_numpy(encoder.encode(text).states).half() for text in texts]

    varied = states_of(varied_texts(options.data, random.Random(SEED)))
    concerns = list(map(states_of, written_concerns()))
    lines = [line for concern in concerns for line in concern]
    of_lines = base_vectors(lines)
    damping = _damping(of_lines.split(list(map(len, concerns))))
    targets = narrowed(torch.cat([base_vectors(varied), of_lines, of_lines]) @ damping)
    export(fitted([*varied, *lines, *lines], targets, concerns, options.passes), MODEL_FOLDER / TOPIC_HEAD)


def fitted(texts: Sequence[Tensor], targets: Tensor, concerns: Sequence[list[Tensor]], passes: int) -> Head:
    torch.manual_seed(SEED)
    chance, head = random.Random(SEED), Head()
    steps = [batch for _ in range(passes) for batch in batches(texts, chance)]
    optimizer = torch.optim.AdamW(head.parameters(), weight_decay=0.01, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 1e-3, total_steps=len(steps), pct_start=0.05)
    for step, batch in enumerate(steps):
        vectors = head.of_batch(*padded([texts[number] for number in batch]))
        loss = (1 - (vectors * targets[batch]).sum(-1)).sum() / 100
        if step % _CONCERNS_EVERY == 0:
            loss += _CONCERNS_WEIGHT * _concern_loss(head, chance.sample(concerns, _CONCERNS_A_BATCH))
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(head.parameters(), 1)
        optimizer.step()
        schedule.step()
    return head


def _concern_loss(head: Head, concerns: list[list[Tensor]]) -> Tensor:
    """Have each line pick the other lines of its concern from among all."""
    vectors = head.of_batch(*padded([line for lines in concerns for line in lines]))
    owners = torch.tensor([number for number, lines in enumerate(concerns) for _ in lines])
    itself = torch.eye(len(owners), dtype=torch.bool)
    fellows = ((owners[:, None] == owners) & ~itself).float()
    return cross_entropy((_SHARPNESS * vectors @ vectors.T).masked_fill(itself, -1e4), normalize(fellows, p=1))


def _damping(concerns: Sequence[Tensor]) -> Tensor:
    """Return a map that weakens the directions in which one concern's lines differ, which are those of style."""
    differences = torch.cat([lines - lines.mean(0) for lines in concerns])
    spread = differences.T @ differences / len(differences)
    sizes, directions = torch.linalg.eigh(spread + _CAUTION * spread.trace() / WIDTH * torch.eye(WIDTH))
    return directions / sizes.sqrt()


def padded(texts: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
    states = nn.utils.rnn.pad_sequence(list(texts), batch_first=True).float()
    return states, torch.arange(states.shape[1]) < torch.tensor([len(text) for text in texts])[:, None]


def batches(texts: Sequence[Tensor], chance: random.Random) -> list[list[int]]:
    made: list[list[int]] = [[]]
    for number in sorted(range(len(texts)), key=lambda number: len(texts[number]) + 2 * chance.random()):
        if len(made[-1]) * len(texts[number]) > _TOKENS_A_BATCH:
            made.append([])
        made[-1].append(number)
    return chance.sample(made, len(made))


@torch.no_grad()
def base_vectors(texts: Sequence[Tensor]) -> Tensor:
    """Return the base model's vectors, from the encoder's states."""
    weights = pretrained()
    upper = [Layer(weights, number).bfloat16() for number in range(FROZEN_LAYERS, LAYERS)]
    vectors = torch.zeros(len(texts), WIDTH)
    for batch in batches(texts, random.Random(SEED)):
        states, mask = padded([texts[number] for number in batch])
        for layer in upper:
            states = layer(states.bfloat16(), mask[:, None, None])
        vectors[batch] = (states.float() * mask[..., None]).sum(1)
    return normalize(vectors, dim=-1)


def narrowed(vectors: Tensor) -> Tensor:
    """Take away what all texts share, and keep the directions in which they differ most."""
    centred = vectors - vectors.mean(0)
    _, directions = torch.linalg.eigh(centred.T @ centred)
    return normalize(centred @ directions[:, -DIMENSIONS:], dim=-1)


if __name__ == "__main__":
    main()
