"""Sums up how much a message seems to expect of the owner, below the chances at which the judge proposes anything."""

from collections.abc import Sequence

from pulse.judge.contract import Expectation
from pulse.judge.embedded import thresholds
from pulse.judge.embedded.reader import Act, Holds, Language
from pulse.judge.embedded.scene import OWN_PARTS, JobSlot, Scene
from pulse.language.questions import QUESTION_MARK

_SOUNDS_LIKE_ASK = 0.5


def expectation_of(scenes: Sequence[Scene]) -> Expectation:
    sentences = [(scene, unit) for scene in scenes for unit in scene.own_units]
    if not sentences:
        return Expectation()
    scene, unit = max(sentences, key=lambda found: _asks(*found) + _sounds_like_ask(*found))
    return Expectation(
        asks=max(max(_asks(one, place), float(one.reading.holds[Holds.ASK])) for one, place in sentences),
        sounds=max(float(one.reading.sounds[place]) for one, place in sentences),
        topic=_topic(scene, unit),
        is_guess=scene.language is Language.OTHER,
    )


def _topic(scene: Scene, unit: int) -> str:
    """Return the object of an ask. In a language that is not known, nothing would show which words are a secret."""
    thing = JobSlot(scene, unit).thing
    if not thing or scene.language is Language.OTHER or _sounds_like_ask(scene, unit) < _SOUNDS_LIKE_ASK:
        return ""
    return thing.text if thing.part.kind in OWN_PARTS and thing.chance >= thresholds.CLEAN_SPAN else ""


def _sounds_like_ask(scene: Scene, unit: int) -> float:
    is_question = QUESTION_MARK.search(scene.span(unit).quote)
    return max(float(scene.reading.sounds[unit]), _SOUNDS_LIKE_ASK if is_question else 0)


def _asks(scene: Scene, unit: int) -> float:
    acts = scene.reading.acts[unit, 0]
    return float(max(acts[Act.ASK] + acts[Act.QUESTION], acts[Act.PROPOSAL]))
