"""Sums up how much a message seems to expect of the owner, below the chances at which the judge proposes anything."""

from collections.abc import Sequence

from pulse.judge.contract import Expectation
from pulse.judge.embedded.reader import Holds
from pulse.judge.embedded.scene import Scene


def expectation_of(scenes: Sequence[Scene]) -> Expectation:
    asks = max(float(scene.reading.holds[Holds.ASK]) for scene in scenes)
    sounds = max(float(scene.reading.sounds[scene.own_units].max(initial=0)) for scene in scenes)
    return Expectation(asks=asks, sounds=sounds)
