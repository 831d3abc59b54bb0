"""Finds the jobs that a page raises, and the pieces of their titles. To *raise* a job is to ask, promise or propose."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from canon.text import WORD
from pulse.judge.embedded import thresholds
from pulse.judge.embedded.page import Flag
from pulse.judge.embedded.reader import SLOTS, Act, Holds, Language, Relation, SpanRole, StockVerb
from pulse.judge.embedded.scene import OWN_PARTS, JobSlot, OwedJob, Scene, WordRun, other_party
from pulse.judge.embedded.titles import TOPIC_CHARS, Wording, bare_order, repeats_stock_verb, word_title
from pulse.judge.headers import bare_subject
from pulse.language.privacy.secrets import secrets_of
from pulse.language.sentences import Extent
from pulse.language.set_phrases import asks_to_be_told, is_limit, is_mere_courtesy, is_polite_order
from pulse.language.tokens import says_no_more

_CLAUSE_CHARS = 25
"""A verb and an object this near belong together."""
_WHOLE_SUBJECT_CHARS = 60
_JOINING_WORDS = re.compile(r"[a-z\s]+")
_INFINITIVES = {
    Language.EN: r"^(?!.*[aeiouy].*ing$)",
    Language.FR: "re?$",
    Language.NL: "n$",
    Language.DE: "n$",
    Language.ES: "r(?:me|te|nos|les?)?$",
}
_OBJECTLESS = ("let me know", "let us know", "get back to me")
_ACTS = {Act.ASK: [Act.ASK, Act.QUESTION], Act.PROMISE: [Act.PROMISE], Act.PROPOSAL: [Act.PROPOSAL]}
_HOLDS = {Act.ASK: Holds.ASK, Act.PROMISE: Holds.PROMISE}


@dataclass(frozen=True)
class RaisedJob:
    slot: JobSlot
    act: Act
    chance: float

    @property
    def owner_owes(self) -> bool:
        return self.slot.scene.message.from_owner == (self.act is Act.PROMISE)

    @cached_property
    def title(self) -> str:
        """Empty if nothing says what the job is about."""
        slot, scene = self.slot, self.slot.scene
        acts, stock_verbs = scene.reading.acts[slot.unit, slot.index], scene.reading.deeds[slot.unit, slot.index]
        is_question = self.act is Act.ASK and acts[Act.QUESTION] > acts[Act.ASK]
        sentence = scene.span(slot.unit).quote
        is_question = is_question or (self.is_owners_ask and asks_to_be_told(sentence))
        wording = Wording(
            language=scene.language,
            stock_verb=StockVerb.ANSWER if is_question else StockVerb(int(stock_verbs.argmax())),
            subject=_subject(slot),
            person=other_party(scene.message),
            by_owner=scene.message.from_owner,
            owner_owes=self.owner_owes,
        )
        order = _order_as_said(slot) if self.is_owners_ask and _is_dated_ask(slot) else ""
        thing = _thing(slot, wording.subject)
        is_bare = " " not in order or order.lower() in _OBJECTLESS
        if order and thing and (is_bare or thing.overlaps(slot.words(SpanRole.DAY, [Flag.TEXT]))):
            thing = None  # The order has no object, and the reader has marked some of the rest as one.
        if thing:
            verbs = [] if is_question else _verbs(slot, thing)
            if not (verbs or is_question) and repeats_stock_verb(wording, thing.text):
                verbs = _verbs(slot, thing, least=0)  # "The signed quote" misleads the reader about the stock verb.
            if not self.owner_owes and wording.stock_verb is not StockVerb.DO and not _is_infinitive(verbs, scene):
                verbs = []  # After a name, an order such as "Mándame" would read as said to them.
            after = [verb for verb in verbs if scene.language in (Language.NL, Language.DE) and _trails(verb, thing)]
            wording = replace(
                wording,
                before=" ".join(verb.text for verb in verbs if verb not in after),
                thing=thing.text,
                after=" ".join(verb.text for verb in after),
                is_clause=all(verb.gap(thing) <= _CLAUSE_CHARS for verb in verbs),
                topic=_topic(slot, wording.subject),
            )
        return word_title(_without_secrets(wording, slot)) or order

    @property
    def is_owners_ask(self) -> bool:
        return self.act is Act.ASK and self.slot.scene.message.from_owner

    def repeated_job(self) -> OwedJob | None:
        """Return the open job that this one only repeats."""
        jobs = [job for job in self.slot.scene.jobs if job.owner_owes == self.owner_owes and not job.is_ended]
        likeliest = max(jobs, key=self._chance_of_repeating, default=None)
        return likeliest if likeliest and self._chance_of_repeating(likeliest) >= thresholds.SAME_JOB else None

    def _chance_of_repeating(self, job: OwedJob) -> float:
        if self.title and says_no_more(self.title, job.title, job.person):
            return 1
        if job.differs_from(self.title):
            return 0
        # A wrong join would lose an ask, so both the sentence and the message must be about the job.
        scene = self.slot.scene
        link = scene.reading.links[self.slot.unit, self.slot.index, scene.unit_of(job)]
        return float(min(link, 1 - scene.relations_to(job)[Relation.UNRELATED]))


def raised_on(scene: Scene) -> list[RaisedJob]:
    """Return the jobs that a page raises, in the order of the text. No two are about the same words."""
    found: dict[tuple[int, int], RaisedJob] = {}
    candidates = list(_candidates(scene))
    # Beside a plain ask, "please reply by Friday" is no second one.
    if not any(act is Act.ASK and chance >= thresholds.CREATE_IN_CHAT for chance, act, *_ in candidates):
        candidates += islice(_dated_asks(scene), 1)
    for chance, act, unit, index in sorted(candidates, reverse=True):
        slot = JobSlot(scene, unit, index)
        thing = slot.thing
        if (unit, index) in found or (thing and any(thing.overlaps(other.slot.thing) for other in found.values())):
            continue
        is_first = all(other.act is not act for other in found.values())
        if is_first or (thing and thing.chance >= thresholds.CLEAN_SPAN):
            found[unit, index] = RaisedJob(slot, act, chance)
    return [found[place] for place in sorted(found)]


def _candidates(scene: Scene) -> Iterator[tuple[float, Act, int, int]]:
    """Yield the chance, act, unit and slot of each job that may be raised."""
    slots = [(unit, index) for unit in scene.own_units for index in range(SLOTS)]
    for act, members in _ACTS.items():
        chances = scene.reading.acts[..., members].sum(-1)
        ranked = sorted(((float(chances[slot]), *slot) for slot in slots), reverse=True)
        total = sum(chance for chance, _, _ in ranked)
        for rank, (chance, unit, index) in enumerate(ranked):
            on_page = float(scene.reading.holds[_HOLDS[act]]) if act in _HOLDS else chance
            if rank == 0 and (on_page + chance) / 2 >= thresholds.FOLLOW:
                yield (on_page + min(on_page, total)) / 2, act, unit, index
            elif rank > 0 and chance >= thresholds.FURTHER:
                yield min(chance, on_page), act, unit, index


def _dated_asks(scene: Scene) -> Iterator[tuple[float, Act, int, int]]:
    """Yield the owner's asks that state a deadline, which shows that they are meant however mildly they are put."""
    if scene.message.from_owner:
        units = [unit for unit in scene.own_units if _is_dated_ask(JobSlot(scene, unit))]
        yield from ((thresholds.CREATE_IN_CHAT, Act.ASK, unit, 0) for unit in units)


def _is_dated_ask(slot: JobSlot) -> bool:
    part, _ = slot.scene.reading.page.sentences[slot.unit]
    day = slot.words(SpanRole.DAY, [Flag.TEXT])
    sentence = slot.scene.span(slot.unit).quote
    if part.kind is not Flag.TEXT or not day or day.text not in " ".join(sentence.split()):
        return False
    acts = slot.scene.reading.acts[slot.unit, slot.index]
    sounds_like_ask = acts[_ACTS[Act.ASK]].sum() >= thresholds.DATED_ASK and not is_mere_courtesy(sentence)
    if not is_limit(day.text) or acts[Act.PROMISE] >= thresholds.DATED_ASK:
        return False
    return slot.due() is not None and (sounds_like_ask or is_polite_order(sentence, day.text))


def _order_as_said(slot: JobSlot) -> str:
    """Title an order that has no object, such as "Please confirm by Friday", by its own words."""
    scene, day = slot.scene, slot.words(SpanRole.DAY, [Flag.TEXT])
    said = " ".join(scene.span(slot.unit).quote.split()).replace(day.text if day else "", "")
    return bare_order(secrets_of(scene.message, scene.setting.earlier).hide_in(said))


def _without_secrets(wording: Wording, slot: JobSlot) -> Wording:
    """Hide the secrets in each piece before it is reworded or cut, and title a job by what is left."""
    scene = slot.scene
    hide = secrets_of(scene.message, scene.setting.earlier).hide_in
    before, thing, after, topic = map(hide, (wording.before, wording.thing, wording.after, wording.topic))
    if thing and not WORD.search(f"{before}{thing}{after}"):
        # Only the sentence says what the job is. Split in two, it is given as it was said.
        before, _, thing = hide(scene.span(slot.unit).quote).strip("¿?.! ").partition(" ")
        after = ""
        wording = replace(wording, stock_verb=StockVerb.DO)
    topic = topic if WORD.search(topic) else ""
    return replace(wording, before=before, thing=thing, after=after, topic=topic, subject=hide(wording.subject))


def _subject(slot: JobSlot) -> str:
    """Return the subject, unless it is the ask itself, from which the spans are cut."""
    part, _ = slot.scene.reading.page.sentences[slot.unit]
    is_ask = part.kind is Flag.SUBJECT and slot.presence(SpanRole.VERB, OWN_PARTS) > 0.5
    return "" if is_ask else bare_subject(slot.scene.message).rstrip(".!? ")


def _subject_tells(slot: JobSlot) -> bool:
    return sum(slot.presence(role, [Flag.SUBJECT]) for role in (SpanRole.TOPIC, SpanRole.OBJECT)) >= thresholds.TOPIC


def _thing(slot: JobSlot, subject: str) -> WordRun | None:
    """Return the job's object, or None where the whole subject will serve better."""
    thing = slot.thing
    if not (thing and subject):
        return thing
    least = thresholds.CLEAN_SPAN
    if thing.part.kind is Flag.SUBJECT:
        if len(subject) <= _WHOLE_SUBJECT_CHARS and not _verbs(slot, thing):
            return None
    elif not _subject_tells(slot):
        least /= 3
    return thing if thing.chance >= least else None


def _topic(slot: JobSlot, subject: str) -> str:
    if subject and _subject_tells(slot):
        topic = slot.likeliest(SpanRole.TOPIC, [Flag.SUBJECT])
        return topic.text if topic and len(subject) > TOPIC_CHARS else subject
    topic = slot.words(SpanRole.TOPIC)
    return topic.text if topic and topic.chance >= thresholds.CLEAN_SPAN else ""


def _verbs(slot: JobSlot, thing: WordRun, least: float = thresholds.CLEAN_VERB) -> list[WordRun]:
    """Return the verb and its particle, if the reader is sure of them."""
    verb = slot.verb
    if not verb or verb.chance < least or verb.overlaps(thing):
        return []
    particle = slot.words(SpanRole.PARTICLE)
    if particle and particle.part is verb.part and min(particle.gap(verb), particle.gap(thing)) > 0:
        return [verb, particle]
    # An English verb keeps the small words that lead to its object: "add me to the calendar".
    between = Extent(verb.extent.end, thing.extent.start).of(verb.part.passage.text)
    is_joined = verb.gap(thing) <= _CLAUSE_CHARS and _JOINING_WORDS.fullmatch(between) and between.count("\n") < 2
    longer = replace(verb, extent=Extent(verb.extent.start, thing.extent.start))
    if slot.scene.language is Language.EN and is_joined and not longer.overlaps(slot.words(SpanRole.DAY)):
        return [longer]
    return [verb]


def _is_infinitive(verbs: list[WordRun], scene: Scene) -> bool:
    return not verbs or bool(re.search(_INFINITIVES.get(scene.language, ""), verbs[0].text.split()[0].lower()))


def _trails(verb: WordRun, thing: WordRun) -> bool:
    """Whether a Dutch or German verb goes after its object. An infinitive does, even if that is in a list below it."""
    return verb.text.endswith("n") or (verb.extent.start > thing.extent.start and verb.gap(thing) <= _CLAUSE_CHARS)
