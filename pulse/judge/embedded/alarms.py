"""Proposes an emergency, or that the sender is blocked.

The reader marks both, a sentence at a time, but has seen few emergencies. So a small head of its own also reads the
opening of each message, for harm to people and homes.
"""

from collections.abc import Sequence
from enum import auto
from pathlib import Path

import numpy as np

from pulse.judge.contract import BLOCKED_TITLE, Proposal, ProposalKind
from pulse.judge.embedded import thresholds
from pulse.judge.embedded.encoder import Floats, Passage, open_network
from pulse.judge.embedded.page import Flag, IndexEnum
from pulse.judge.embedded.reader import Alarm
from pulse.judge.embedded.scene import Scene

HARM_HEAD = "harm.onnx"


class Harm(IndexEnum):
    NONE = auto()
    HEALTH = auto()
    ACCIDENT = auto()
    FIRE = auto()
    WATER = auto()
    DANGER = auto()
    HELP = auto()


# Fixed words, so that nothing private in an alarming message reaches a lock screen.
_TITLES = {
    "BLOCKED": BLOCKED_TITLE,
    "HEALTH": "Medical emergency",
    "ACCIDENT": "Accident",
    "FIRE": "Fire or gas",
    "WATER": "Water leak",
    "DANGER": "Someone is in danger",
    "MONEY": "Money is at risk",
    "ACCESS": "Locked out, or something is down",
    "HELP": "They need you at once",
}
_KINDS: dict[ProposalKind, list[Alarm]] = {"emergency": list(Alarm)[Alarm.HEALTH :], "blocked": [Alarm.BLOCKED]}


class HarmHead:
    def __init__(self, folder: Path) -> None:
        self._network = open_network(folder / HARM_HEAD)

    def chances(self, passage: Passage) -> Floats:
        """Return the chance of each `Harm`."""
        chances: Floats = self._network.run(None, {"states": passage.states.astype(np.float32)})[0]
        return chances


def alarm_in(scenes: Sequence[Scene], head: HarmHead) -> list[Proposal]:
    """Propose an emergency, or else that the sender is blocked, or nothing."""
    if scenes[0].message.from_owner:
        return []
    found = _harm_in_opening(scenes[0], head) or _marked_by_reader(scenes)
    return [found] if found else []


def _harm_in_opening(scene: Scene, head: HarmHead) -> Proposal | None:
    page = scene.reading.page
    units = [unit for unit in scene.own_units if page.sentences[unit][0].kind is Flag.TEXT]
    if not units:
        return None
    chances = head.chances(page.sentences[units[0]][0].passage)
    chance = 1 - float(chances[Harm.NONE])
    if chance < thresholds.HARM:
        return None
    harm = max(list(Harm)[Harm.HEALTH :], key=chances.__getitem__)
    # A wrong kind would mislead, and the plain title is always true.
    title = _TITLES[harm.name if chances[harm] >= thresholds.KIND_OF_HARM else Harm.HELP.name]
    confidence = thresholds.confidence(chance, thresholds.HARM)
    return Proposal(kind="emergency", span=scene.span(units[0]), title=title, confidence=confidence)


def _marked_by_reader(scenes: Sequence[Scene]) -> Proposal | None:
    sentences = [(scene, unit, scene.reading.alarms[unit]) for scene in scenes for unit in scene.own_units]
    for kind, alarms in _KINDS.items() if sentences else ():
        scene, unit, chances = max(sentences, key=lambda sentence: sentence[2][alarms].sum())
        chance = float(chances[alarms].sum())
        if chance >= thresholds.ALARM:
            title = _TITLES[max(alarms, key=chances.__getitem__).name]
            confidence = thresholds.confidence(chance, thresholds.ALARM)
            return Proposal(kind=kind, span=scene.span(unit), title=title, confidence=confidence)
    return None
