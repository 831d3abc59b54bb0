"""What a message does to a job that the reader was not shown: its ask is in a source not yet read, or out of reach."""

from collections.abc import Callable, Iterator

from pulse.judge.contract import Proposal, ProposalKind
from pulse.judge.embedded import thresholds
from pulse.judge.embedded.labels import Act, Relation, SpanRole
from pulse.judge.embedded.page import Flag, ShownJob
from pulse.judge.embedded.reader import PageReading
from pulse.judge.embedded.scene import Scene
from pulse.judge.embedded.titles import untitled
from pulse.judge.gate import UNSURE
from pulse.words import telling_keys, word_keys

Suppose = Callable[[ShownJob], PageReading]
"""Reads the page again, as if this one job were open."""

_SHORT_CHARS = 300
_ANY_JOB = "Book the room"
_ENDINGS: dict[Act, ProposalKind] = {Act.WITHDRAWAL: "withdrawn", Act.DELIVERY: "delivered"}


def unseen_ending(scene: Scene, suppose: Suppose) -> Iterator[Proposal]:
    """It is proposed in the message's own words, by which the gate finds the Task once that is born."""
    if len(scene.message.text) > _SHORT_CHARS:
        return
    spans = [(unit, scene.reading.span(unit, 0, SpanRole.OBJECT, [Flag.TEXT])) for unit in scene.own_units]
    unit, thing = max(((unit, one) for unit, one in spans if one), key=lambda pair: pair[1].chance, default=(0, None))
    wanted = telling_keys(thing.text) if thing and thing.chance >= thresholds.CLEAN_SPAN else set()
    if not (thing and wanted) or any(wanted & word_keys(job.title).keys() for job in scene.jobs):
        return
    act = Act(int(scene.reading.acts[unit, 0].argmax()))
    kind, chance = _ENDINGS.get(act), float(scene.reading.acts[unit, 0, act])
    if not kind and scene.message.from_owner:
        reading = suppose(ShownJob(title=f"Send {thing.text}", flags=(Flag.WRITER_OWES,)))
        kind, chance = "delivered", float(reading.relations[-1, Relation.SETTLES])
    if kind and chance >= thresholds.END_UNSEEN:
        confidence = thresholds.confidence(chance, thresholds.END_UNSEEN)
        yield Proposal(kind=kind, span=scene.span(unit), title=thing.text, confidence=confidence)


def unseen_yes(scene: Scene, suppose: Suppose, person: str) -> Iterator[Proposal]:
    """The owner's yes in a thread that cannot be read is worth a question."""
    title = untitled(scene.language, person)
    reading = suppose(ShownJob(title=_ANY_JOB, flags=(Flag.WRITER_OWES, Flag.IN_THREAD, Flag.JUST_RAISED)))
    if scene.own_units and reading.relations[-1, Relation.ACCEPTS] >= thresholds.CHANGE:
        yield Proposal(kind="acceptance", span=scene.span(scene.own_units[0]), title=title, confidence=UNSURE)
