"""Trains the head that hears emergencies: `python -m ops.judge.harm DATA`. It takes a few minutes."""

import argparse
import random
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from ops.judge import enron
from ops.judge.heads import MEMBERS, Member, export, fitted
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
_PASSES = 14

Example = tuple[Passage, Harm]


class HarmMember(Member):
    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        return self.of_whole(self.features(states, mask), mask)

    def loss(self, states: Tensor, mask: Tensor, harms: list[Harm]) -> Tensor:
        return nn.functional.cross_entropy(self(states, mask), torch.tensor(harms))

    def chances(self, states: Tensor, mask: Tensor) -> list[Tensor]:
        return [self(states, mask).softmax(-1)]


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
    members = [fitted(HarmMember(len(Harm)), lessons, chance, _PASSES) for _ in range(MEMBERS)]
    export(members, options.model / HARM_HEAD)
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


def print_figures(head: HarmHead, examples: list[Example]) -> None:
    chances = np.array([1 - head.chances(passage)[Harm.NONE] for passage, _ in examples])
    is_harm = np.array([harm is not Harm.NONE for _, harm in examples])
    for threshold in (0.5, 0.6, 0.7, 0.8, 0.9):
        heard = chances >= threshold
        caught, false = (heard & is_harm).sum(), (heard & ~is_harm).sum()
        print(f"From {threshold}: {caught} of {is_harm.sum()} emergencies, {false} of {(~is_harm).sum()} others")


if __name__ == "__main__":
    main()
