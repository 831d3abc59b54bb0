"""The jobs that a page raises: asks, promises and proposals."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

from pulse.judge.contract import Span
from pulse.judge.embedded import thresholds
from pulse.judge.embedded.jobs import OwedJob
from pulse.judge.embedded.labels import SLOTS, Act, Holds, Relation
from pulse.judge.embedded.naming import Naming
from pulse.judge.embedded.reader import WordRun
from pulse.judge.embedded.scene import Scene
from pulse.life.likeness import says_no_more

_ACTS = {Act.ASK: [Act.ASK, Act.QUESTION], Act.PROMISE: [Act.PROMISE], Act.PROPOSAL: [Act.PROPOSAL]}
_HOLDS = {Act.ASK: Holds.ASK, Act.PROMISE: Holds.PROMISE}


@dataclass(frozen=True, slots=True, kw_only=True)
class Raised:
    act: Act
    chance: float
    span: Span
    title: str
    due: date | None
    owner_owes: bool
    repeats: OwedJob | None


def raised_on(scene: Scene) -> list[Raised]:
    """In the order of the text. No two are about the same words."""
    found: dict[tuple[int, int], Raised] = {}
    things: list[WordRun] = []
    for chance, act, unit, slot in sorted(_candidates(scene), reverse=True):
        thing = scene.thing(unit, slot)
        is_further = any(one.act is act for one in found.values())
        is_clean = thing is not None and thing.chance >= thresholds.CLEAN_SPAN
        if (unit, slot) in found or (is_further and not is_clean) or any(_is_same(thing, other) for other in things):
            continue
        owner_owes = scene.message.from_owner == (act is Act.PROMISE)
        acts = scene.reading.acts[unit, slot]
        is_question = act is Act.ASK and acts[Act.QUESTION] > acts[Act.ASK]
        things += [thing] if thing else []
        title = Naming(scene, unit, slot).title(owner_owes=owner_owes, is_question=is_question)
        found[unit, slot] = Raised(
            act=act,
            chance=chance,
            span=scene.span(unit),
            title=title,
            due=scene.due(unit, slot),
            owner_owes=owner_owes,
            repeats=_repeated(scene, unit, slot, owner_owes, title),
        )
    return [found[place] for place in sorted(found)]


def _candidates(scene: Scene) -> Iterator[tuple[float, Act, int, int]]:
    for act, members in _ACTS.items():
        chances = scene.reading.acts[..., members].sum(-1)
        ranked = sorted(
            ((float(chances[unit, slot]), unit, slot) for unit in scene.own_units for slot in range(SLOTS)),
            reverse=True,
        )
        for rank, (chance, unit, slot) in enumerate(ranked):
            whole = float(scene.reading.holds[_HOLDS[act]]) if act in _HOLDS else chance
            if not rank and (whole + chance) / 2 >= thresholds.FOLLOW:
                yield (whole + min(whole, sum(one for one, _, _ in ranked))) / 2, act, unit, slot
            elif rank and chance >= thresholds.FURTHER:
                yield min(chance, whole), act, unit, slot


def _is_same(thing: WordRun | None, other: WordRun) -> bool:
    return thing is not None and thing.part is other.part and thing.extent.overlaps(other.extent)


def _repeated(scene: Scene, unit: int, slot: int, owner_owes: bool, title: str) -> OwedJob | None:
    """Both the sentence and the message must be about the job. A wrong join would lose an ask."""

    def chance(job: OwedJob) -> float:
        if title and says_no_more(title, job.title, job.person):
            return 1
        if job.differs_from(title):
            return 0
        place = scene.unit_of(job)
        return float(
            min(scene.reading.links[unit, slot, place], 1 - scene.reading.relations[place, Relation.UNRELATED])
        )

    likeliest = max(
        (job for job in scene.jobs if job.owner_owes == owner_owes and not job.is_ended), key=chance, default=None
    )
    return likeliest if likeliest and chance(likeliest) >= thresholds.SAME_JOB else None
