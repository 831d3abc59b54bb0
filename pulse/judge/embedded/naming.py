"""Chooses the pieces of a job's title. A plain title is better than a garbled one, so doubt goes to the subject."""

import re
from dataclasses import dataclass, replace

from pulse.judge.embedded import thresholds
from pulse.judge.embedded.jobs import other_party
from pulse.judge.embedded.labels import Language, SpanRole, StockVerb
from pulse.judge.embedded.page import Flag
from pulse.judge.embedded.reader import WordRun
from pulse.judge.embedded.scene import SAID, Scene, gap
from pulse.judge.embedded.titles import TOPIC_CHARS, Wording, word_title
from pulse.judge.sentences import Extent
from pulse.judge.subjects import bare_subject

_CLAUSE_CHARS = 25
"""A verb and an object this near belong together."""
_WHOLE_SUBJECT_CHARS = 60
_JOINING_WORDS = re.compile(r"[a-z\s]+")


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
