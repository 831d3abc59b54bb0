"""Fits the network to lessons. After the first pass, those that it already gets right are mostly left out."""

import random
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor

from ops.judge.clutter import Clutter
from ops.judge.lessons import Lesson
from ops.judge.network import Network
from ops.judge.targets import Example, example_of, losses, stacked
from pulse.judge.embedded.encoder import Passage
from pulse.judge.embedded.reader import OUTPUTS

_BATCH_TOKENS = 800
_POOL = 400
"""Lessons are sorted by length this many at a time, so that a batch has little padding."""
_LAYER_RATE, _HEAD_RATE = 1.6e-4, 1.2e-3
_WARM_UP = 0.03
_LEAST_CHANCE = 0.12
_HARD_LOSS = 1.2
_REAL_SHARE = 0.6
"""Real mail is long, and careful people would label it differently, so it is repeated less."""


@dataclass
class Fitting:
    network: Network
    lessons: Sequence[Lesson]
    encode: Callable[[str], Passage]
    tokens: int
    """How many to train on in all."""
    checkpoint: Path
    chance: random.Random

    def run(self, after_pass: Callable[[], None]) -> None:
        layers = list(self.network.layers.parameters())
        heads = [weight for name, weight in self.network.named_parameters() if not name.startswith("layers.")]
        groups = [{"params": layers, "peak": _LAYER_RATE}, {"params": heads, "peak": _HEAD_RATE}]
        optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.01, fused=True)
        state = {"seen": 0, "losses": [_HARD_LOSS] * len(self.lessons)}
        if self.checkpoint.exists():
            state = torch.load(self.checkpoint)
            self.network.load_state_dict(state["network"])
            optimizer.load_state_dict(state["optimizer"])
        while state["seen"] < self.tokens:
            state["seen"] = self._pass(optimizer, state["seen"], state["losses"])
            state |= {"network": self.network.state_dict(), "optimizer": optimizer.state_dict()}
            torch.save(state, self.checkpoint)
            after_pass()
        self.checkpoint.unlink()

    def _pass(self, optimizer: torch.optim.Optimizer, seen: int, last_losses: list[float]) -> int:
        self.network.train()
        chances = [min(1, _LEAST_CHANCE + loss / _HARD_LOSS) for loss in last_losses]
        shares = [_REAL_SHARE if seen and lesson.kind == "real" else 1 for lesson in self.lessons]
        chosen = [n for n, chance in enumerate(chances) if self.chance.random() < chance * shares[n]]
        self.chance.shuffle(chosen)
        started, totals = time.monotonic(), Counter[str]()
        for step, batch in enumerate(self._batches(chosen), 1):
            progress = seen / self.tokens
            if progress >= 1:
                break
            for group in optimizer.param_groups:
                group["lr"] = group["peak"] * min((progress + 1e-3) / _WARM_UP, (1 - progress) / (1 - _WARM_UP))
            by_head = judged(self.network, [example for _, example in batch])
            by_page = torch.stack(list(by_head.values())).sum(0)
            (by_page.sum() / 16).backward()
            torch.nn.utils.clip_grad_norm_(self.network.parameters(), 5.0)
            optimizer.step()
            optimizer.zero_grad()
            for (number, example), loss in zip(batch, by_page.tolist(), strict=True):
                last_losses[number] = loss
                seen += len(example.page.states)
            totals.update({"pages": len(batch), **{head: loss.sum().item() for head, loss in by_head.items()}})
            if step % 200 == 0:
                means = " ".join(f"{head} {totals[head] / totals['pages']:.2f}" for head in by_head)
                print(f"{progress:.0%} after {time.monotonic() - started:.0f} s of this pass: {means}", flush=True)
                totals.clear()
        return seen

    def _batches(self, chosen: list[int]) -> Iterator[list[tuple[int, Example]]]:
        clutter = Clutter(self.lessons, self.chance)
        for start in range(0, len(chosen), _POOL):
            pool = [(n, example_of(clutter.added_to(self.lessons[n]), self.encode)) for n in chosen[start:][:_POOL]]
            batches: list[list[tuple[int, Example]]] = [[]]
            for entry in sorted(pool, key=lambda entry: len(entry[1].page.states)):
                if (len(batches[-1]) + 1) * len(entry[1].page.states) > _BATCH_TOKENS and batches[-1]:
                    batches.append([])
                batches[-1].append(entry)
            self.chance.shuffle(batches)
            yield from batches


def judged(network: Network, examples: Sequence[Example]) -> dict[str, Tensor]:
    batch = stacked(examples)
    outputs = network(batch["states"], batch["flags"], batch["zones"])
    return losses(dict(zip(OUTPUTS, outputs, strict=True)), batch)
