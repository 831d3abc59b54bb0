"""What a message does to jobs that are open, whether or not the reader was shown them."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from pulse.judge.contract import Proposal, ProposalKind, Span
from pulse.judge.embedded import thresholds
from pulse.judge.embedded.page import Flag, ShownJob
from pulse.judge.embedded.reader import Act, PageReading, Relation, SpanRole
from pulse.judge.embedded.scene import OWN_PARTS, JobSlot, OwedJob, Scene, other_party
from pulse.judge.embedded.titles import corrected, fallback_title, is_answer_title
from pulse.judge.gate import SURE, UNSURE
from pulse.judge.headers import bare_subject, is_reply
from pulse.language.handovers import could_be, is_definite, shares_a_word, things_handed_over
from pulse.language.hours import hours_in, is_only_an_hour
from pulse.language.set_phrases import only_dates_an_absence
from pulse.language.tokens import split_words, telling_keys, word_keys

_ENDINGS = [Relation.SETTLES, Relation.ENDS]
_ENDING_ACTS: dict[Act, ProposalKind] = {Act.WITHDRAWAL: "withdrawn", Act.DELIVERY: "delivered"}
_FAINT = 0.15
"""Once the relation is known there must be such a span, so the likeliest will do."""
_CLEAR = 0.7
_UNRELATED = 0.8
_OPENING_CHARS = 1000
_SHORT_CHARS = 300
_JUST_BEFORE = 2
_ANY_JOB = ShownJob(title="Book the room", flags=(Flag.WRITER_OWES, Flag.IN_THREAD, Flag.JUST_RAISED))

_Reread = Callable[[Scene, ShownJob], PageReading]
"""Reads a page again, as if this one job were open."""


def changes_to(scene: Scene, job: OwedJob) -> Iterator[Proposal]:
    """Propose what the message does to a job, and bring the job up to date for the batch's later messages."""
    message = scene.message
    chances = scene.relations_to(job)
    relation = Relation(int(chances.argmax()))
    if not job.has_a_say(message) or not (span := _cited(scene, job)):
        return
    if relation is not Relation.ACCEPTS and _is_new_hour_of(scene, job):
        job.keys.add(message.key)
        yield about_job(job, scene, Proposal(kind="moved", span=span, title="", due=job.due, confidence=SURE))
        return
    if chances[Relation.UNRELATED] > _UNRELATED:
        return
    if message.thread not in job.threads and job.differs_from(span.quote) and relation in _ENDINGS:
        return
    if _is_about_something_else(scene, job, relation):
        return

    def propose(kind: ProposalKind, chance: float, title: str = "", acts_from: float = thresholds.CHANGE) -> Proposal:
        confidence = thresholds.confidence(chance, acts_from)
        return about_job(job, scene, Proposal(kind=kind, span=span, title=title, confidence=confidence))

    slot = JobSlot(scene, scene.unit_of(job))
    due = None
    if relation not in _ENDINGS and not _is_mere_absence(slot, job):
        due = slot.due(OWN_PARTS, _FAINT if relation is Relation.MOVES else _CLEAR)
    chance, ends = float(chances[relation]), float(chances[_ENDINGS].sum())
    related = 1 - float(chances[Relation.UNRELATED])
    ending, ends_from = _ending(scene, job)
    writer_owes = job.writer_owes(message)
    job.keys.add(message.key)
    if job.is_held_up and not message.from_owner and relation in (Relation.SETTLES, Relation.CONTINUES):
        job.is_held_up = False
        yield propose("delivered", related)
    elif ends >= ends_from:
        job.is_ended = True
        yield propose(ending, ends, acts_from=ends_from)
    elif chance >= thresholds.YES and relation is Relation.ACCEPTS and writer_owes:
        job.is_proposed = job.is_doubted = False
        yield propose(_kind_of_yes(scene, job), chance, job.title).model_copy(update={"due": due or job.due})
    elif chance >= thresholds.CHANGE and relation is Relation.HOLDS_UP and message.from_owner and writer_owes:
        job.is_held_up = True
        yield propose("waiting", chance)
    elif chance >= thresholds.CHANGE and (title := _new_title(slot, job, relation)):
        yield propose("corrected" if relation is Relation.CORRECTS else "partial", chance, title)
        job.title = title
    if due and due != job.due and not job.is_ended and related >= thresholds.SAME_JOB:
        job.due = due
        yield propose("moved", related).model_copy(update={"due": due})
    elif job.owner_owes and not job.is_ended and related >= thresholds.SAME_JOB and _sets_hour(span, relation):
        yield propose("moved", related).model_copy(update={"due": due or job.due})


def is_chase(scene: Scene, job: OwedJob) -> bool:
    """Whether the owner presses for what they wait for, in words such as "any news?" that raise nothing themselves."""
    message, earlier = scene.message, scene.setting.earlier
    if not message.from_owner or job.owner_owes or job.is_ended or job.is_doubted or job.is_proposed:
        return False
    # After the other's message, the owner's next is more likely an answer or thanks.
    is_unprompted = "?" in message.text or all(last.from_owner for last in earlier[-1:])
    is_theirs = message.thread in job.threads or job.is_with(message)
    return is_unprompted and is_theirs and scene.relations_to(job)[Relation.CONTINUES] >= thresholds.CHASE


def chase(scene: Scene, job: OwedJob) -> Iterator[Proposal]:
    if span := _cited(scene, job):
        confidence = thresholds.confidence(float(scene.relations_to(job)[Relation.CONTINUES]), thresholds.CHASE)
        yield about_job(job, scene, Proposal(kind="asked", span=span, title=job.title, confidence=confidence))


def about_job(job: OwedJob, scene: Scene, proposal: Proposal) -> Proposal:
    """Make a proposal name a job: by its label, else by the words that raised it, else by words that they share."""
    if job.label is None and scene.message.thread in job.threads:
        return proposal.model_copy(update={"answers": job.span, "title": proposal.title or job.title})
    return proposal.model_copy(update={"task": job.label, "title": proposal.title or _shared_words(scene, job)})


def unseen_ending(scene: Scene, reread: _Reread) -> Proposal | None:
    """Propose the end of a job that the reader was not shown, in words by which its Task is found once it exists."""
    if len(scene.message.text) > _SHORT_CHARS:
        return None
    things = {unit: JobSlot(scene, unit).likeliest(SpanRole.OBJECT, [Flag.TEXT]) for unit in scene.own_units}
    clean = [(unit, thing) for unit, thing in things.items() if thing and thing.chance >= thresholds.CLEAN_SPAN]
    if not clean:
        return None
    unit, thing = max(clean, key=lambda pair: pair[1].chance)
    wanted = telling_keys(thing.text)
    if not wanted or any(wanted & word_keys(job.title).keys() for job in scene.jobs):
        return None
    acts = scene.reading.acts[unit, 0]
    kind, chance = _ENDING_ACTS.get(Act(int(acts.argmax()))), float(acts.max())
    if not kind and scene.message.from_owner:
        reading = reread(scene, ShownJob(title=f"Send {thing.text}", flags=(Flag.WRITER_OWES,)))
        kind, chance = "delivered", float(reading.relations[-1, Relation.SETTLES])
    if not kind or chance < thresholds.END_UNSEEN:
        return None
    confidence = thresholds.confidence(chance, thresholds.END_UNSEEN)
    return Proposal(kind=kind, span=scene.span(unit), title=thing.text, confidence=confidence)


def unseen_yes(scene: Scene, reread: _Reread) -> Proposal | None:
    """Propose a question about the owner's yes in a thread that cannot be read."""
    if not scene.own_units or reread(scene, _ANY_JOB).relations[-1, Relation.ACCEPTS] < thresholds.CHANGE:
        return None
    title = fallback_title(scene.language, other_party(scene.message))
    return Proposal(kind="acceptance", span=scene.span(scene.own_units[0]), title=title, confidence=UNSURE)


def unseen_answer(scene: Scene, reread: _Reread) -> Proposal | None:
    """Propose the end or the day of whatever a reply answers, if the owner's mail before it is yet to be read."""
    message = scene.message
    is_blind = not any(said.from_owner for said in scene.setting.earlier)
    has_job = any(message.thread in job.threads for job in scene.jobs)
    if not (is_reply(message) and message.direct and is_blind and scene.own_units) or has_job:
        return None

    def chance_of_ending(verb: str) -> float:
        job = replace(_ANY_JOB, title=f"{verb} {bare_subject(message)}")
        return float(reread(scene, job).relations[-1, _ENDINGS].sum())

    if (chance := chance_of_ending("Answer about")) < thresholds.END:
        return _unseen_day(scene, reread)
    # "Sure" ends a question and not an errand, so it gets the one word that only the title of a question has.
    title = "" if chance_of_ending("Send") >= thresholds.END else fallback_title(scene.language, "")
    confidence = thresholds.confidence(chance, thresholds.END)
    return Proposal(kind="delivered", span=scene.span(scene.own_units[0]), title=title, confidence=confidence)


def _unseen_day(scene: Scene, reread: _Reread) -> Proposal | None:
    """Propose the day of a short "will do by Friday" for whatever it answers."""
    if scene.message.from_owner or len(scene.message.text) > _SHORT_CHARS:
        return None
    job = OwedJob(title=f"Send {bare_subject(scene.message)}", owner_owes=False, person="", threads=set(), keys=set())
    asked = replace(scene, jobs=[job], reading=reread(scene, replace(_ANY_JOB, title=job.title)))
    chance = float(asked.relations_to(job)[[Relation.ACCEPTS, Relation.MOVES]].sum())
    slot = JobSlot(asked, asked.unit_of(job))
    due = slot.due([Flag.TEXT], _CLEAR)
    if chance < thresholds.YES or not due or _is_mere_absence(slot, job) or not (span := _cited(asked, job)):
        return None
    return Proposal(kind="moved", span=span, title="", due=due, confidence=SURE)


def _is_new_hour_of(scene: Scene, job: OwedJob) -> bool:
    """Whether the message is a bare hour, just after a word on this job of the owner's and on no other."""
    last_keys = {said.key for said in scene.setting.earlier[-_JUST_BEFORE:]}
    just_spoken_of = [other for other in scene.jobs if other.keys & last_keys and not other.is_ended]
    is_short = len(scene.message.text) <= _SHORT_CHARS
    return job.owner_owes and just_spoken_of == [job] and is_short and is_only_an_hour(scene.message.text)


def _is_about_something_else(scene: Scene, job: OwedJob, relation: Relation) -> bool:
    """Whether a short message hands over another thing than the job's. The reader hears mostly the handing over."""
    text = scene.message.text
    if len(text) > _SHORT_CHARS or shares_a_word(text, _thing_owed(job)):
        return False
    if not job.writer_owes(scene.message) or is_answer_title(job.title):
        return False
    things = things_handed_over(text) or _things_named(scene, relation)
    # A title may leave out some words of its ask. Where that had several, they may be another's.
    asks = [said for said in scene.setting.earlier if said.key in job.keys]
    is_alone = not any(other.keys & job.keys for other in scene.jobs if other is not job)
    asked = " ".join([job.title, *(f"{said.subject} {said.text[:_OPENING_CHARS]}" for said in asks if is_alone)])
    return bool(things) and not any(could_be(thing, asked) for thing in things)


def _is_mere_absence(slot: JobSlot, job: OwedJob) -> bool:
    """Whether the day in a message says how long its writer is away, and nothing of the job."""
    text = slot.scene.message.text[:_OPENING_CHARS]
    day = slot.words(SpanRole.DAY, OWN_PARTS, _FAINT)
    return day is not None and only_dates_an_absence(day.text, text) and not shares_a_word(text, job.title)


def _thing_owed(job: OwedJob) -> str:
    """Return a title without the person and without a verb of sending, which any delivery may share with it."""
    names = word_keys(job.person).keys() | word_keys("send sent email mail forward share").keys()
    return " ".join(word for word in split_words(job.title) if not word_keys(word).keys() <= names)


def _things_named(scene: Scene, relation: Relation) -> list[str]:
    """Return the thing that a chat's delivery plainly names, in whatever words, if it does not also say "it"."""
    if relation is not Relation.SETTLES or scene.message.medium != "chat" or len(scene.own_units) != 1:
        return []
    thing = JobSlot(scene, scene.own_units[0]).likeliest(SpanRole.OBJECT, [Flag.TEXT])
    is_clear = thing and thing.chance >= thresholds.OTHER_THING and is_definite(thing.text, scene.message.text)
    return [thing.text] if thing and is_clear else []


def _sets_hour(span: Span, relation: Relation) -> bool:
    return relation in (Relation.MOVES, Relation.CORRECTS) and bool(hours_in(span.quote, is_move=True))


def _ending(scene: Scene, job: OwedJob) -> tuple[ProposalKind, float]:
    """Return how the job would end, and from what chance it does."""
    message = scene.message
    chances = scene.relations_to(job)
    if chances[Relation.ENDS] > chances[Relation.SETTLES]:
        return "withdrawn", thresholds.END if job.writer_owes(message) else thresholds.TAKEN_BACK
    if not job.writer_owes(message):
        return "received", thresholds.RECEIPT
    if message.medium == "mail" and message.thread in job.threads and chances[Relation.SETTLES_PART] < _FAINT:
        return "delivered", thresholds.END_BY_REPLY
    return "delivered", thresholds.END_OF_OWN_ASK if job.is_asked else thresholds.END


def _cited(scene: Scene, job: OwedJob) -> Span | None:
    """Return the sentence that is most about the job. A bare attachment has only its subject."""
    if units := scene.own_units:
        return scene.span(max(units, key=lambda unit: scene.reading.links[unit, 0, scene.unit_of(job)]))
    subject = bare_subject(scene.message)
    return Span(message_id=scene.message.id, quote=subject) if subject else None


def _kind_of_yes(scene: Scene, job: OwedJob) -> ProposalKind:
    if not scene.message.from_owner:
        return "wait"
    is_citable = job.label or (not job.is_promised and scene.message.thread in job.threads)
    return "acceptance" if is_citable else "commitment"


def _new_title(slot: JobSlot, job: OwedJob, relation: Relation) -> str:
    """Return the title after a correction or a partial delivery. Empty if the reader cannot tell which words change."""
    part = slot.scene.reading.page.job_parts[slot.scene.jobs.index(job)]
    gone = slot.words(SpanRole.OLD, [Flag.JOB], _FAINT)
    old = gone.text if gone and gone.part is part else ""
    if relation is Relation.SETTLES_PART and old:
        title = corrected(job.title, old, "")
    elif relation is Relation.CORRECTS and (new := slot.words(SpanRole.NEW, OWN_PARTS, _FAINT)):
        is_hour = is_only_an_hour(f"at {new.text}") and hours_in(slot.scene.message.text[:_OPENING_CHARS], is_move=True)
        if is_hour and not is_only_an_hour(f"at {old}"):  # That moves it, and the title stays.
            return ""
        title = corrected(job.title, old, new.text) if old else f"{job.title} ({new.text})"
    else:
        return ""
    return title if title != job.title and len(word_keys(title)) > 2 else ""


def _shared_words(scene: Scene, job: OwedJob) -> str:
    opening = f"{scene.message.subject} {scene.message.text[:_OPENING_CHARS]}"
    said = word_keys(opening).keys() - word_keys(job.person).keys()
    return " ".join(word for word in split_words(job.title) if telling_keys(word) & said)
