"""Trains the head that hears emergencies: `python -m ops.judge.harm DATA`. It takes a few minutes."""

import argparse
import random
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from ops.judge import enron
from ops.judge.written import written_conversations
from pulse.judge.embedded.alarms import HARM_HEAD, Harm, HarmHead
from pulse.judge.embedded.encoder import MODEL_FOLDER, Encoder, Passage
from pulse.judge.embedded.page import stretches

MESSAGES = Path(__file__).with_name("harm_messages")
SEED = 7
_HELD_OUT = 10
"""One in this many."""
_PLAIN = 2500
"""How many messages without an alarm are drawn from the conversations, and how many from real mail."""
_WIDTH = 384
_HIDDEN = 128
_MEMBERS = 3
_PASSES = 14
_BATCH = 32

Example = tuple[Passage, Harm]


class Member(nn.Module):
    """Scores each token in the light of the whole, then keeps the strongest and the mean of each feature."""

    def __init__(self) -> None:
        super().__init__()
        self.token, self.whole = nn.Linear(_WIDTH, _HIDDEN), nn.Linear(_WIDTH, _HIDDEN)
        self.drop = nn.Dropout(0.3)
        self.out = nn.Linear(2 * _HIDDEN, len(Harm))

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        states = self.drop(nn.functional.layer_norm(states, (_WIDTH,))) * mask
        count = mask.sum(-2)
        features = torch.relu(self.token(states) + self.whole(states.sum(-2) / count).unsqueeze(-2)) * mask
        return self.out(self.drop(torch.cat([features.amax(-2), features.sum(-2) / count], -1)))


class Committee(nn.Module):
    """Averages a few members, since each alone is too sure of itself."""

    def __init__(self, members: list[Member]) -> None:
        super().__init__()
        self.members = nn.ModuleList(members)

    def forward(self, states: Tensor) -> Tensor:
        mask = torch.ones_like(states[:, :1])
        return torch.stack([member(states, mask).softmax(-1) for member in self.members]).mean(0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with mailboxes/")
    parser.add_argument("--model", type=Path, default=MODEL_FOLDER, help="write here instead of over the shipped head")
    options = parser.parse_args()
    torch.manual_seed(SEED)
    chance, encoder = random.Random(SEED), Encoder()
    texts = [*written_messages(MESSAGES.glob("??-*.txt")), *_from_conversations(chance), *_real(options.data, chance)]
    examples = [(encoder.encode(_opening(text)), harm) for text, harm in texts]
    chance.shuffle(examples)
    held_out, lessons = examples[: len(examples) // _HELD_OUT], examples[len(examples) // _HELD_OUT :]
    committee = Committee([fitted(lessons, chance) for _ in range(_MEMBERS)]).eval()
    axes = {"states": {0: "tokens"}}
    sample = (torch.zeros(3, _WIDTH),)
    torch.onnx.export(
        committee, sample, options.model / HARM_HEAD, input_names=["states"], dynamic_axes=axes, dynamo=False
    )
    print_figures(HarmHead(options.model), held_out)


def written_messages(paths: Iterator[Path]) -> Iterator[tuple[str, Harm]]:
    for path in sorted(paths):
        for line in path.read_text(encoding="utf-8").splitlines():
            label, _, text = line.partition("\t")
            yield text, Harm[label.upper()]


def _from_conversations(chance: random.Random) -> Iterator[tuple[str, Harm]]:
    plain = []
    for conversation in written_conversations(chance):
        for turn in conversation.turns:
            alarm = max((tag.alarm for tag in turn.tags), default=0)
            if not alarm:
                plain.append(turn.message.text)
            elif alarm.name in Harm.__members__:
                yield turn.message.text, Harm[alarm.name]
    yield from ((text, Harm.NONE) for text in chance.sample(plain, _PLAIN))


def _real(data: Path, chance: random.Random) -> Iterator[tuple[str, Harm]]:
    """Office mail is taken to hold no emergency. These inboxes are not the mailboxes that the judge is tested on."""
    texts = [letter.message.text for letter in enron.inboxes(data / "mailboxes") if letter.message.text]
    yield from ((text, Harm.NONE) for text in chance.sample(texts, _PLAIN))


def _opening(text: str) -> str:
    first = stretches(text)[0]
    return text[first[0].start : first[-1].end] if first else ""


def fitted(lessons: list[Example], chance: random.Random) -> Member:
    member = Member()
    by_length = sorted(lessons, key=lambda lesson: len(lesson[0].tokens) + chance.random() * 8)
    batches = [_batch(by_length[start : start + _BATCH]) for start in range(0, len(lessons), _BATCH)]
    optimizer = torch.optim.AdamW(member.parameters(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 3e-3, total_steps=_PASSES * len(batches))
    for _ in range(_PASSES):
        for states, mask, labels in chance.sample(batches, len(batches)):
            optimizer.zero_grad()
            nn.functional.cross_entropy(member(states, mask), labels).backward()
            optimizer.step()
            schedule.step()
    return member


def _batch(examples: list[Example]) -> tuple[Tensor, Tensor, Tensor]:
    states = [torch.from_numpy(passage.states) for passage, _ in examples]
    mask = nn.utils.rnn.pad_sequence([torch.ones(len(one), 1) for one in states], batch_first=True)
    return nn.utils.rnn.pad_sequence(states, batch_first=True), mask, torch.tensor([harm for _, harm in examples])


def print_figures(head: HarmHead, examples: list[Example]) -> None:
    chances = np.array([1 - head.chances(passage)[Harm.NONE] for passage, _ in examples])
    is_harm = np.array([harm is not Harm.NONE for _, harm in examples])
    for threshold in (0.5, 0.6, 0.7, 0.8, 0.9):
        heard = chances >= threshold
        caught, false = (heard & is_harm).sum(), (heard & ~is_harm).sum()
        print(f"From {threshold}: {caught} of {is_harm.sum()} emergencies, {false} of {(~is_harm).sum()} others")


if __name__ == "__main__":
    main()
