"""Fits the journal judge's networks to cases, with numpy alone."""

from collections.abc import Sequence

import numpy as np

from pulse.journal.fitted import Features, Network
from pulse.judge.embedded.encoder import Floats

SEED = 7
_STEPS = 400
_MEMBERS = 3

Case = tuple[Features, bool, float]
"""What is seen, the answer, and how much it counts."""
RowCase = tuple[Floats, bool, float]


def linear(cases: Sequence[RowCase], free: int, decay: float) -> Network:
    """Fit a logistic regression by Newton's method. `decay` holds back all inputs but the first `free`."""
    rows = np.array([[*row, 1] for row, _, _ in cases])
    answers, counts = np.array([case[1] for case in cases]), np.array([case[2] for case in cases])
    penalty = np.array([0.1] * free + [decay] * (rows.shape[1] - free - 1) + [0.01])
    weights = np.zeros(rows.shape[1])
    for _ in range(10):
        guesses = _chances(rows @ weights)
        slope = rows.T @ (counts * (guesses - answers)) + penalty * weights
        weights -= np.linalg.solve((rows.T * counts * guesses * (1 - guesses)) @ rows + np.diag(penalty), slope)
    return Network([], weights[:, None].astype(np.float32), np.zeros(0, np.float32))


def network(cases: Sequence[Case], hidden: int, decay: float = 2) -> Network:
    """Fit a few networks from different starts, and return their mean as one."""
    inputs = list(cases[0][0])
    rows = np.array([[seen[name] for name in inputs] for seen, _, _ in cases], np.float32)
    answers, counts = (np.array([case[place] for case in cases], np.float32) for place in (1, 2))
    mean, spread = rows.mean(0), rows.std(0) + 0.02
    scaled = np.column_stack([(rows - mean) / spread, np.ones(len(rows), np.float32)])
    members = [_descended(scaled, answers, counts, hidden, decay, SEED + number) for number in range(_MEMBERS)]
    first = np.column_stack([np.mean([own[:, 0] for own, _ in members], 0), *(own[:, 1:] for own, _ in members)])
    first[:-1] /= spread[:, None]
    first[-1] -= mean @ first[:-1]
    return Network(inputs, first, np.concatenate([second for _, second in members]) / _MEMBERS)


def _descended(
    rows: Floats, answers: Floats, counts: Floats, hidden: int, decay: float, seed: int
) -> tuple[Floats, Floats]:
    """Minimize the log loss with Adam."""
    drawn = np.random.default_rng(seed)
    first, second = (drawn.normal(0, 0.2, shape).astype(np.float32) for shape in ((rows.shape[1], hidden + 1), hidden))
    moments = [[np.zeros_like(weights), np.zeros_like(weights)] for weights in (first, second)]
    for step in range(1, _STEPS + 1):
        sums = rows @ first
        units = np.tanh(sums[:, 1:])
        errors = counts * (_chances(sums[:, 0] + units @ second) - answers)
        back = np.column_stack([errors, errors[:, None] * second * (1 - units**2)])
        slopes = rows.T @ back + decay * first, units.T @ errors + decay * second
        slopes[0][-1] -= decay * first[-1]
        for weights, slope, moment in zip((first, second), slopes, moments, strict=True):
            moment[:] = 0.9 * moment[0] + 0.1 * slope, 0.99 * moment[1] + 0.01 * slope**2
            rate = 0.06 * (1 - step / _STEPS) * (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
            weights -= rate * moment[0] / (np.sqrt(moment[1]) + 1e-6)
    return first, second


def _chances(odds: Floats) -> Floats:
    return (1 + np.tanh(odds / 2)) / 2
