"""Trains the head that tells other words for one thing: `python -m ops.replies.things`.

A line of `things/*.txt` has the names of one thing, by language: `en: deck; slides | fr: présentation | …`.
"""

import argparse
import random
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn

from ops.judge.both_ways import export
from ops.replies.lines import NAME, written_lines
from ops.replies.train import SEED
from pulse.judge.embedded.encoder import MODEL_FOLDER, Encoder
from pulse.language.sentences import Extent
from pulse.replies.finding.fillers import is_telling
from pulse.replies.finding.likeness import THING_HEAD
from pulse.replies.reading.tagger import word_states

FOLDER = Path(__file__).with_name("things")
_WIDTH, _HIDDEN, _OUT = 384, 768, 192
_HELD_OUT = 12
_SETTINGS_A_NAME = 4
_STEPS, _BATCH = 3000, 256
_SHARPNESS = 12
# A thing stands in a title, or alone as the owner names it.
_SETTINGS = {
    "en": "{}|the {}|the {}|my {}|Send {who} the {}|Pay the {}|Review the {}|Call the {}|Book {}|Sign the {} for {who}",
    "fr": "{}|le {}|la {}|mon {}|Envoyer le {} à {who}|Payer la {}",
    "nl": "{}|de {}|het {}|mijn {}|De {} naar {who} sturen|{} regelen",
    "de": "{}|die {}|den {}|das {}|{who} die {} schicken|{} prüfen",
    "es": "{}|el {}|la {}|mi {}|Enviar el {} a {who}|Pagar la {}",
}


class Word(NamedTuple):
    state: Tensor
    name: str


class Head(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.straight = nn.Linear(_WIDTH, _OUT, bias=False)
        self.bent = nn.Sequential(nn.Linear(_WIDTH, _HIDDEN), nn.GELU(), nn.Dropout(0.1), nn.Linear(_HIDDEN, _OUT))
        self.drop = nn.Dropout(0.1)
        nn.init.orthogonal_(self.straight.weight)

    def forward(self, states: Tensor) -> Tensor:
        states = self.drop(nn.functional.layer_norm(states, (_WIDTH,)))
        return nn.functional.normalize(self.straight(states) + self.bent(states), dim=-1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, default=MODEL_FOLDER, help="write here instead of over the shipped head")
    options = parser.parse_args()
    torch.set_num_threads(1)
    torch.manual_seed(SEED)
    chance, encoder = random.Random(SEED), Encoder()
    people = [name for line in written_lines() for part in line.parts for name in NAME.findall(part.marked)]
    rows = [
        row for path in sorted(FOLDER.glob("*.txt")) for row in path.read_text(encoding="utf-8").splitlines() if row
    ]
    names = {name.lower() for row in rows for _, name in _names_in(row)}
    things = {row: list(_own_words(row, _words_of(row, encoder, people, chance), names)) for row in rows}
    held_out = [words for row, words in things.items() if zlib.crc32(row.encode()) % _HELD_OUT == 0]
    taught = [words for row, words in things.items() if zlib.crc32(row.encode()) % _HELD_OUT]
    head = _fitted(taught, chance)
    export(head, options.model / THING_HEAD)
    for label, group in (("taught", taught), ("held-out", held_out)):
        _print_figures(label, head, group, chance)


def _names_in(row: str) -> Iterator[tuple[str, str]]:
    for listing in row.split(" | "):
        language, _, names = listing.partition(": ")
        yield from ((language, name) for name in map(str.strip, names.split(";")) if name)


def _words_of(row: str, encoder: Encoder, people: list[str], chance: random.Random) -> Iterator[Word]:
    for language, name in _names_in(row):
        for setting in chance.sample(_SETTINGS[language].split("|"), _SETTINGS_A_NAME):
            before, _, after = setting.replace("{who}", chance.choice(people)).partition("{}")
            text = before + (name.lower() if chance.random() < 0.2 else name) + after
            place = Extent(len(before), len(text) - len(after))
            for word, state in zip(*word_states(encoder.encode(text)), strict=True):
                if word.overlaps(place) and is_telling(word.of(text)):
                    yield Word(torch.from_numpy(state), word.of(text).lower())


def _own_words(row: str, words: Iterator[Word], every_name: set[str]) -> Iterator[Word]:
    """Leave out the "agreement" of "tenancy agreement", or any agreement would be a lease."""
    of_others = every_name - {name.lower() for _, name in _names_in(row)}
    return (word for word in words if word.name not in of_others)


def _pairs(things: list[list[Word]], chance: random.Random) -> tuple[Tensor, Tensor, Tensor]:
    """Return two words for each thing, and which of the things share a name, so that they are no rivals."""
    pairs = [chance.sample(words, 2) for words in things]
    names = [{word.name for word in words} for words in things]
    is_shared = torch.tensor([[first.name in others for others in names] for first, _ in pairs])
    first, second = (torch.stack([word.state for word in side]) for side in zip(*pairs, strict=True))
    return first, second, is_shared & ~torch.eye(len(things), dtype=torch.bool)


def _fitted(things: list[list[Word]], chance: random.Random) -> Head:
    head = Head()
    optimizer = torch.optim.AdamW(head.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 2e-3, total_steps=_STEPS)
    for _ in range(_STEPS):
        first, second, is_shared = _pairs(chance.sample(things, _BATCH), chance)
        scores = (head(first) @ head(second).T * _SHARPNESS).masked_fill(is_shared, -torch.inf)
        optimizer.zero_grad()
        nn.functional.cross_entropy(scores, torch.arange(_BATCH)).backward()
        optimizer.step()
        schedule.step()
    return head.eval()


@torch.no_grad()
def _print_figures(label: str, head: Head, things: list[list[Word]], chance: random.Random) -> None:
    """Print how often two words reach a likeness, if they are of one thing and if they are not."""
    tables = []
    for _ in range(20):
        first, second, _ = _pairs(things, chance)
        tables.append(head(first) @ head(second).T)
    scores = torch.stack(tables)
    is_same = torch.eye(len(things), dtype=torch.bool).expand_as(scores)
    for least in (0.4, 0.5, 0.6, 0.7):
        same, other = ((scores[which] >= least).float().mean() for which in (is_same, ~is_same))
        print(f"{label} things, from {least}: {same:.2f} of one thing's words, {other:.4f} of others")


if __name__ == "__main__":
    main()
