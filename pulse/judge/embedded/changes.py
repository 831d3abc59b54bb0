"""What a message does to jobs that are open, whether or not the reader was shown them."""

from collections.abc import Callable, Iterator
from datetime import date

from pulse.judge.contract import Proposal, ProposalKind, Span
from pulse.judge.embedded import thresholds
from pulse.judge.embedded.labels import Act, Relation, SpanRole
from pulse.judge.embedded.page import Flag, ShownJob
from pulse.judge.embedded.reader import PageReading
from pulse.judge.embedded.scene import SAID, OwedJob, Scene
from pulse.judge.embedded.titles import corrected, untitled
from pulse.judge.gate import UNSURE
from pulse.judge.subjects import bare_subject
from pulse.language.tokens import split_words, telling_keys, word_keys

_ENDINGS = [Relation.SETTLES, Relation.ENDS]
_FAINT = 0.15
"""Once the relation is known there must be such a span, so the likeliest will do."""
_PLAIN = 0.7
_UNRELATED = 0.8
_OPENING_CHARS = 1000
Suppose = Callable[[ShownJob], PageReading]
"""Reads the page again, as if this one job were open."""
_SHORT_CHARS = 300
_ANY_JOB = "Book the room"
_ENDING_ACTS: dict[Act, ProposalKind] = {Act.WITHDRAWAL: "withdrawn", Act.DELIVERY: "delivered"}


def changes_to(scene: Scene, job: OwedJob) -> Iterator[Proposal]:
    """The job is brought up to date too, for the later messages of the batch."""
    unit, message = scene.unit_of(job), scene.message
    chances = scene.reading.relations[unit]
    if not job.has_a_say(message) or chances[Relation.UNRELATED] > _UNRELATED or not (span := _cited(scene, unit)):
        return
    if message.thread not in job.threads and job.differs_from(span.quote) and chances.argmax() in _ENDINGS:
        return

    def proposal(
        kind: ProposalKind, chance: float, acts_from: float, title: str = "", due: date | None = None
    ) -> Proposal:
        confidence = thresholds.confidence(chance, acts_from)
        return about(job, scene, Proposal(kind=kind, span=span, title=title, due=due, confidence=confidence))

    relation, ending = Relation(int(chances.argmax())), float(chances[_ENDINGS].sum())
    chance, writer_owes = float(chances[relation]), job.writer_owes(message)
    due = (
        scene.due(unit, 0, SAID, _FAINT if relation is Relation.MOVES else _PLAIN) if relation not in _ENDINGS else None
    )
    end, ends_from = _ending(scene, job)
    job.keys.add(message.key)
    if job.is_held_up and not message.from_owner and relation in (Relation.SETTLES, Relation.CONTINUES):
        job.is_held_up = False
        yield proposal("delivered", 1 - float(chances[Relation.UNRELATED]), thresholds.CHANGE)
    elif ending >= ends_from:
        job.is_ended = True
        yield proposal(end, ending, ends_from)
    elif chance >= thresholds.YES and relation is Relation.ACCEPTS and writer_owes:
        job.is_proposed = job.is_doubted = False
        yield proposal(_yes(job, scene), chance, thresholds.CHANGE, job.title, due or job.due)
    elif chance >= thresholds.CHANGE and relation is Relation.HOLDS_UP and message.from_owner and writer_owes:
        job.is_held_up = True
        yield proposal("waiting", chance, thresholds.CHANGE)
    elif chance >= thresholds.CHANGE and (title := _new_title(scene, job, relation)):
        yield proposal("corrected" if relation is Relation.CORRECTS else "partial", chance, thresholds.CHANGE, title)
        job.title = title
    related = 1 - float(chances[Relation.UNRELATED])
    if due and due != job.due and not job.is_ended and related >= thresholds.SAME_JOB:
        job.due = due
        yield proposal("moved", related, thresholds.CHANGE, due=due)


def about(job: OwedJob, scene: Scene, proposal: Proposal) -> Proposal:
    """Says which job is meant: by its label, else by the words that raised it, else by words that it shares."""
    is_citable = job.label is None and scene.message.thread in job.threads
    title = proposal.title or (job.title if is_citable else _shared_words(scene, job))
    return proposal.model_copy(update={"task": job.label, "answers": job.span if is_citable else None, "title": title})


def _ending(scene: Scene, job: OwedJob) -> tuple[ProposalKind, float]:
    """How the job would end, and from what chance it does."""
    message, chances = scene.message, scene.reading.relations[scene.unit_of(job)]
    if chances[Relation.ENDS] > chances[Relation.SETTLES]:
        return "withdrawn", thresholds.END if job.writer_owes(message) else thresholds.TAKEN_BACK
    if not job.writer_owes(message):
        return "received", thresholds.RECEIPT
    is_reply = message.medium == "mail" and message.thread in job.threads and chances[Relation.SETTLES_PART] < _FAINT
    return "delivered", thresholds.END_BY_REPLY if is_reply else thresholds.END


def _cited(scene: Scene, job_unit: int) -> Span | None:
    """The sentence that is most about the job. A bare attachment has only its subject."""
    if units := scene.own_units:
        return scene.span(max(units, key=lambda unit: scene.reading.links[unit, 0, job_unit]))
    subject = bare_subject(scene.message).of(scene.message.subject)
    return Span(message_id=scene.message.id, quote=subject) if subject else None


def _yes(job: OwedJob, scene: Scene) -> ProposalKind:
    if not scene.message.from_owner:
        return "wait"
    is_citable = job.label or (not job.is_promised and scene.message.thread in job.threads)
    return "acceptance" if is_citable else "commitment"


def _new_title(scene: Scene, job: OwedJob, relation: Relation) -> str:
    """Empty unless the message corrects the job or delivers a part, and the reader can tell which words go."""
    if relation not in (Relation.CORRECTS, Relation.SETTLES_PART):
        return ""
    unit, part = scene.unit_of(job), scene.reading.page.job_parts[scene.jobs.index(job)]
    gone = scene.words(unit, 0, SpanRole.OLD, [Flag.JOB], _FAINT)
    old = gone.text if gone and gone.part is part else ""
    new = scene.words(unit, 0, SpanRole.NEW, SAID, _FAINT)
    if relation is Relation.SETTLES_PART:
        title = corrected(job.title, old, "") if old else ""
    elif new:
        title = corrected(job.title, old, new.text) if old else f"{job.title} ({new.text})"
    else:
        return ""
    return title if title != job.title and len(word_keys(title)) > 2 else ""


def _shared_words(scene: Scene, job: OwedJob) -> str:
    said = (
        word_keys(f"{scene.message.subject} {scene.message.text[:_OPENING_CHARS]}").keys()
        - word_keys(job.person).keys()
    )
    return " ".join(word for word in split_words(job.title) if telling_keys(word) & said)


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
    kind, chance = _ENDING_ACTS.get(act), float(scene.reading.acts[unit, 0, act])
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
