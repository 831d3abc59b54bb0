"""The small networks that weigh the embedded judge's evidence. `ops/topics/fit_journals.py` fits them."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from pulse.judge.embedded.encoder import Floats

WEIGHTS = Path(__file__).with_name("weights.json")

Features = Mapping[str, float]


@dataclass(frozen=True, slots=True)
class Network:
    """A linear model beside one hidden layer, which may be empty."""

    inputs: list[str]
    """The names of its features. Empty if it takes a row of numbers."""
    first: Floats
    """A row for each input, and a last one of biases. Column 0 is the linear model, and the rest are hidden units."""
    second: Floats

    def odds(self, features: Features) -> float:
        """Return the log of the odds."""
        return self.odds_of_row(np.array([features[name] for name in self.inputs], np.float32))

    def odds_of_row(self, row: Floats) -> float:
        sums = row @ self.first[:-1] + self.first[-1]
        return float(sums[0] + np.tanh(sums[1:]) @ self.second)


@cache
def networks() -> dict[str, Network]:
    return {
        name: Network(stored["inputs"], np.array(stored["first"], np.float32), np.array(stored["second"], np.float32))
        for name, stored in json.loads(WEIGHTS.read_text(encoding="utf-8")).items()
    }


def chance(odds: float) -> float:
    """Turn the log of odds into a probability."""
    return (1 + math.tanh(odds / 2)) / 2
