"""The jobs that a page raises (asks, promises and proposals), and the pieces of their titles."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date

from pulse.judge.contract import Span
from pulse.judge.embedded import thresholds
from pulse.judge.embedded.labels import SLOTS, Act, Holds, Language, Relation, SpanRole, StockVerb
from pulse.judge.embedded.page import Flag
from pulse.judge.embedded.reader import WordRun
from pulse.judge.embedded.scene import SAID, OwedJob, Scene, gap, other_party
from pulse.judge.embedded.titles import TOPIC_CHARS, Wording, word_title
from pulse.judge.subjects import bare_subject
from pulse.language.sentences import Extent
from pulse.language.tokens import says_no_more

_CLAUSE_CHARS = 25
"""A verb and an object this near belong together."""
_WHOLE_SUBJECT_CHARS = 60
_JOINING_WORDS = re.compile(r"[a-z\s]+")
_ACTS = {Act.ASK: [Act.ASK, Act.QUESTION], Act.PROMISE: [Act.PROMISE], Act.PROPOSAL: [Act.PROPOSAL]}
_HOLDS = {Act.ASK: Holds.ASK, Act.PROMISE: Holds.PROMISE}


@dataclass(frozen=True)
class Naming:
    scene: Scene
    unit: int
    slot: int

    def title(self, *, owner_owes: bool, is_question: bool) -> str:
        scene, subject, thing = self.scene, self._subject(), self._thing()
        verbs = self._verbs(thing) if thing and not is_question else []
        after = [verb for verb in verbs if thing and self._trails(verb, thing)]
        wording = Wording(
            language=scene.language,
            deed=StockVerb.ANSWER
            if is_question
            else StockVerb(int(scene.reading.deeds[self.unit, self.slot].argmax())),
            before=" ".join(verb.text for verb in verbs if verb not in after),
            thing=thing.text if thing else "",
            after=" ".join(verb.text for verb in after),
            is_clause=all(thing and gap(verb, thing) <= _CLAUSE_CHARS for verb in verbs),
            topic=self._topic(subject) if thing else "",
            subject=subject,
            person=other_party(scene.message),
            by_owner=scene.message.from_owner,
            owner_owes=owner_owes,
        )
        return word_title(wording)

    def _words(self, role: SpanRole) -> WordRun | None:
        return self.scene.words(self.unit, self.slot, role)

    def _subject(self) -> str:
        """Unless it is the ask itself, from which the spans are cut."""
        reading, message = self.scene.reading, self.scene.message
        in_subject = reading.page.sentences[self.unit][0].kind is Flag.SUBJECT
        is_ask = in_subject and reading.presence(self.unit, self.slot, SpanRole.VERB, SAID) > 0.5
        return "" if is_ask else bare_subject(message).of(message.subject).rstrip(".!? ")

    def _subject_tells(self) -> bool:
        roles = (SpanRole.TOPIC, SpanRole.OBJECT)
        chance = sum(self.scene.reading.presence(self.unit, self.slot, role, [Flag.SUBJECT]) for role in roles)
        return chance >= thresholds.TOPIC

    def _thing(self) -> WordRun | None:
        """None where the whole subject will serve better."""
        thing, subject = self.scene.thing(self.unit, self.slot), self._subject()
        if not (thing and subject):
            return thing
        if thing.part.kind is Flag.SUBJECT:
            is_whole = len(subject) <= _WHOLE_SUBJECT_CHARS and not self._verbs(thing)
            return None if is_whole or thing.chance < thresholds.CLEAN_SPAN else thing
        least = thresholds.CLEAN_SPAN if self._subject_tells() else thresholds.CLEAN_SPAN / 3
        return thing if thing.chance >= least else None

    def _topic(self, subject: str) -> str:
        if subject and self._subject_tells():
            part = self.scene.reading.span(self.unit, self.slot, SpanRole.TOPIC, [Flag.SUBJECT])
            return part.text if part and len(subject) > TOPIC_CHARS else subject
        topic = self._words(SpanRole.TOPIC)
        return topic.text if topic and topic.chance >= thresholds.CLEAN_SPAN else ""

    def _verbs(self, thing: WordRun) -> list[WordRun]:
        verb, particle = self._words(SpanRole.VERB), self._words(SpanRole.PARTICLE)
        if not verb or verb.chance < thresholds.CLEAN_VERB or gap(verb, thing) < 0:
            return []
        if particle and particle.part is verb.part and min(gap(particle, verb), gap(particle, thing)) > 0:
            return [verb, particle]
        return [self._up_to(verb, thing)]

    def _up_to(self, verb: WordRun, thing: WordRun) -> WordRun:
        """An English verb keeps the small words that lead to its object: "add me to the calendar"."""
        between = Extent(verb.extent.end, thing.extent.start).of(verb.part.passage.text)
        day = self._words(SpanRole.DAY)
        is_joined = gap(verb, thing) <= _CLAUSE_CHARS and _JOINING_WORDS.fullmatch(between) and between.count("\n") < 2
        longer = replace(verb, extent=Extent(verb.extent.start, thing.extent.start))
        return (
            longer if self.scene.language is Language.EN and is_joined and not (day and gap(day, longer) < 0) else verb
        )

    def _trails(self, verb: WordRun, thing: WordRun) -> bool:
        """A Dutch or German infinitive follows its object, also where the object is an item of a list below it."""
        follows = verb.extent.start > thing.extent.start and gap(verb, thing) <= _CLAUSE_CHARS
        return self.scene.language in (Language.NL, Language.DE) and (verb.text.endswith("n") or follows)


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
