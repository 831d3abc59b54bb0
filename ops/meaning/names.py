"""Trains the head that tells names and nonsense from words: `python -m ops.meaning.names`. It takes four minutes.

The names are Faker's. The words are wordfreq's commonest, and those that the other heads' lessons have in lower case.
"""

import importlib
import pkgutil
import random
import re
import string
from collections import Counter
from pathlib import Path

import numpy as np
import torch
import wordfreq
from faker.providers import person
from torch import Tensor, nn

from canon.text import fold
from ops.judge.base import WIDTH
from ops.judge.both_ways import export
from pulse.judge.embedded.encoder import MODEL_FOLDER, shared_encoder
from pulse.meaning.names import LEAST_IF_CAPITALIZED, LEAST_IN_LOWER_CASE, NAME_HEAD, spelling_states

SEED = 7
_WORDS = {"en": 18_000, "fr": 7_000, "nl": 7_000, "de": 7_000, "es": 7_000}
_NAMES_OF_OURS, _NAMES_OF_OTHERS = 1200, 300
"""For each of Faker's locales, by whether it has one of the five languages."""
_NONSENSE, _HELD_OUT, _STEPS, _BATCH = 1500, 3000, 8000, 256


class Head(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        hidden = nn.Linear(2 * WIDTH, 192), nn.GELU(), nn.Dropout(0.1)
        self.logits = nn.Sequential(nn.LayerNorm(2 * WIDTH), nn.Dropout(0.1), *hidden, nn.Linear(192, 1))

    def forward(self, states: Tensor) -> Tensor:
        return self.logits(states[:2].reshape(1, -1))[0].sigmoid()


def main() -> None:
    chance = random.Random(SEED)
    torch.manual_seed(SEED)
    labelled = sorted(_labelled(chance).items())
    chance.shuffle(labelled)
    states = torch.from_numpy(np.stack([spelling_states(word) for word, _ in labelled])).flatten(1)
    labels = torch.tensor([is_name for _, is_name in labelled])
    with torch.no_grad():
        trial = _fitted(states[_HELD_OUT:], labels[_HELD_OUT:])
        chances, is_name = trial.logits(states[:_HELD_OUT])[:, 0].sigmoid(), labels[:_HELD_OUT]
    for least in (LEAST_IF_CAPITALIZED, LEAST_IN_LOWER_CASE):
        names, words = ((chances[which] >= least).float().mean() for which in (is_name, ~is_name))
        print(f"from {least}: {names:.2f} of unseen names, {words:.3f} of unseen words")
    export(_fitted(states, labels), NAME_HEAD)


def _labelled(chance: random.Random) -> dict[str, bool]:
    """Return, by word, whether it is a name. One that is both, such as "baker", counts as a word."""
    first_names, every_name, names = set(), set(), set()
    for locale in sorted(module.name for module in pkgutil.iter_modules(person.__path__)):
        provider = importlib.import_module(f"{person.__name__}.{locale}").Provider
        first, last = _latin_words(provider.first_names), _latin_words(provider.last_names)
        own = sorted(first | last)
        first_names |= first
        every_name |= first | last
        names.update(chance.sample(own, min(len(own), _NAMES_OF_OURS if locale[:2] in _WORDS else _NAMES_OF_OTHERS)))
    names.update("".join(chance.choices(string.ascii_lowercase, k=chance.randint(4, 9))) for _ in range(_NONSENSE))
    common = {word for language, count in _WORDS.items() for word in wordfreq.top_n_list(language, count)}
    words = {word for word in common - every_name if word.isalpha()} | _words_of_lessons()
    # The tokenizer keeps case, so a surname that is one token in lower case is often written that way.
    encoder = shared_encoder(MODEL_FOLDER)
    words |= {word for word in (common & every_name) - first_names if len(encoder.encode(word).tokens) == 3}
    return dict.fromkeys(names | (common & first_names), True) | dict.fromkeys(words, False)


def _latin_words(names: object) -> set[str]:
    listed = names if isinstance(names, tuple | list | dict) else ()
    return {word.lower() for name in listed for word in name.split() if re.fullmatch("[a-z]{3,}", fold(word))}


def _words_of_lessons() -> set[str]:
    files = Path(__file__).parents[1].rglob("*.txt")
    counts = Counter(word for file in files for word in re.findall(r"[^\W\d_]{3,}", file.read_text(encoding="utf-8")))
    return {word for word, count in counts.items() if word.islower() and count > counts[word.capitalize()]}


@torch.enable_grad()
def _fitted(states: Tensor, labels: Tensor) -> Head:
    head = Head()
    optimizer = torch.optim.AdamW(head.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 3e-3, total_steps=_STEPS)
    for _ in range(_STEPS):
        batch = torch.randint(len(labels), (_BATCH,))
        optimizer.zero_grad()
        nn.functional.binary_cross_entropy_with_logits(
            head.logits(states[batch])[:, 0], labels[batch].float()
        ).backward()
        optimizer.step()
        schedule.step()
    return head.eval()


if __name__ == "__main__":
    main()
