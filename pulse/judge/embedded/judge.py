"""Reads a batch in the order in which it was written, keeping track of what is owed as it goes."""

import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path

from adapters.sources.contract import Owner
from adapters.sources.items import Message
from pulse.judge.contract import BLOCKED_TITLE, Case, OpenItem, Opinion, Proposal, ProposalKind
from pulse.judge.embedded import thresholds
from pulse.judge.embedded.changes import about, changes_to, unseen_ending, unseen_yes
from pulse.judge.embedded.encoder import MODEL_FOLDER, Encoder, Passage
from pulse.judge.embedded.labels import Act, Alarm, Language
from pulse.judge.embedded.page import MAX_JOBS, Flag, Setting, ShownJob, lay_out, stretches
from pulse.judge.embedded.raising import Raised, raised_on
from pulse.judge.embedded.reader import PageReading, Reader
from pulse.judge.embedded.scene import OwedJob, Scene, other_party
from pulse.judge.embedded.titles import untitled
from pulse.judge.gate import SURE, UNSURE
from pulse.judge.subjects import bare_subject
from pulse.language.names import mentions
from pulse.language.tokens import is_alike, telling_keys, word_keys

_PASSAGES_KEPT = 64
_MESSAGES_BACK = 4
_JOBS_KEPT = 200
_GREETING_CHARS = 30
_OPENING_CHARS = 400
_ONLY_ASKS = 0.65
# Fixed words, so that nothing private in an alarming message reaches a lock screen.
_ALARMS = {
    Alarm.BLOCKED: BLOCKED_TITLE,
    Alarm.HEALTH: "Medical emergency",
    Alarm.ACCIDENT: "Accident",
    Alarm.FIRE: "Fire or gas",
    Alarm.WATER: "Water leak",
    Alarm.DANGER: "Someone is in danger",
    Alarm.MONEY: "Money is at risk",
    Alarm.ACCESS: "Locked out, or something is down",
}


class EmbeddedJudge:
    name = "embedded"

    def __init__(self, folder: Path = MODEL_FOLDER) -> None:
        self._folder = folder

    @cached_property
    def _model(self) -> tuple[Encoder, Reader]:
        return Encoder(self._folder), Reader(self._folder)

    def judge(self, cases: Sequence[Case], owner: Owner) -> list[Opinion]:
        if not cases:
            return []
        encoder, reader = self._model
        batch = _Batch(lru_cache(_PASSAGES_KEPT)(encoder.encode), reader, owner)
        in_order = sorted(range(len(cases)), key=lambda place: cases[place].message.at)
        opinions = {place: batch.opinion(cases[place]) for place in in_order}
        return [opinions[place] for place in range(len(cases))]


@dataclass
class _Batch:
    encode: Callable[[str], Passage]
    reader: Reader
    owner: Owner
    recorded: dict[str, OwedJob] = field(default_factory=dict)
    unrecorded: list[OwedJob] = field(default_factory=list)
    read: set[str] = field(default_factory=set)

    def opinion(self, case: Case) -> Opinion:
        """Earlier messages are read again for what is not on record: a proposal, or an ask that was left as unsure."""
        earlier = case.earlier or ()
        on_record = [self.recorded.setdefault(item.label, _job(item)) for item in case.open]
        cited = {key for item in case.open for key in item.keys}
        for place in range(max(0, len(earlier) - _MESSAGES_BACK), len(earlier)):
            if earlier[place].key not in self.read | cited:
                known = case.known and earlier[place].sender == case.message.sender
                before = [job for job in on_record if job.keys & {one.key for one in earlier[:place]}]
                self._opinion(
                    Case(message=earlier[place], earlier=earlier[:place], known=known), [replace(job) for job in before]
                )
        return self._opinion(case, on_record)

    def _opinion(self, case: Case, on_record: list[OwedJob]) -> Opinion:
        message, earlier = case.message, case.earlier or ()
        self.read.add(message.key)
        jobs = self._jobs_for(message, on_record)
        shown = [job.shown(message, earlier) for job in jobs]
        setting = Setting(message=message, owner=self.owner, known=case.known, earlier=earlier, jobs=shown)
        scenes = list(self._scenes(setting, jobs))
        proposals = self._changes(scenes)
        for scene, raised in _distinct(scenes):
            proposals += self._raise(case, scene, raised, proposals)
        proposals = [one for one in (*_alarms(scenes), *proposals) if one.confidence >= UNSURE]
        proposals = proposals or self._unseen(case, scenes[0])
        is_foreign = scenes[0].language is Language.OTHER
        if is_foreign:
            proposals = [one.model_copy(update={"confidence": min(one.confidence, _ONLY_ASKS)}) for one in proposals]
        return Opinion(proposals=tuple(proposals), score=max(map(_score, scenes)), unknown_language=is_foreign)

    def _unseen(self, case: Case, scene: Scene) -> list[Proposal]:
        def suppose(job: ShownJob) -> PageReading:
            setting = replace(scene.setting, jobs=[job])
            return self.reader.read(lay_out(setting, stretches(case.message.text)[0], self.encode))

        if case.earlier is None and case.message.from_owner:
            return [*unseen_yes(scene, suppose, other_party(case.message))] or [*unseen_ending(scene, suppose)]
        return [*unseen_ending(scene, suppose)]

    def _jobs_for(self, message: Message, on_record: list[OwedJob]) -> list[OwedJob]:
        """Those of its thread, newest first, and then those with the same person that share most words with it."""
        near = [job for job in reversed(self.unrecorded) if message.thread in job.threads or job.is_with(message)]
        said = word_keys(f"{message.subject} {message.text[:_OPENING_CHARS]}").keys()
        jobs = [job for job in (*near, *on_record) if not job.is_ended]
        jobs.sort(key=lambda job: (message.thread not in job.threads, -len(telling_keys(job.title) & said)))
        return jobs[:MAX_JOBS]

    def _scenes(self, setting: Setting, jobs: list[OwedJob]) -> Iterator[Scene]:
        """Of a message that is not to the owner and does not name them, the start is enough."""
        message, language = setting.message, None
        is_for_owner = message.direct or message.from_owner or mentions(message.text, [self.owner.name])
        is_greeted = bool(mentions(message.text[:_GREETING_CHARS], [self.owner.name]))
        is_personal = message.direct and not message.to and (is_greeted or setting.known or message.medium == "chat")
        for place, stretch in enumerate(stretches(message.text)[: None if is_for_owner else 1]):
            page = lay_out(setting, stretch, self.encode)
            if place and is_personal:  # The reader has learned that the depths of a long mail are a newsletter's.
                page.flags[:, [Flag.CONTINUED, Flag.LONG]] = 0
            reading = self.reader.read(page)
            language = _language(message, reading) if language is None else language
            yield Scene(setting, jobs, reading, language)

    def _changes(self, scenes: list[Scene]) -> list[Proposal]:
        """Each job is judged on the page that is most about it."""
        proposals = []
        for job in scenes[0].jobs:
            scene = min(scenes, key=lambda one: one.reading.relations[one.unit_of(job), 0])
            # The gate takes a cited message for its only Task, which must not close when a lesser ask beside it does.
            has_sibling = any(
                other is not job and not other.is_doubted and other.origin == job.origin for other in self.unrecorded
            )
            changes = list(changes_to(scene, job))
            proposals += [] if job.is_proposed or (job.is_doubted and has_sibling) else changes
        return proposals

    def _chance_alone(self, scene: Scene, raised: Raised) -> float:
        """Beside a job that it was unsure of, more of the same sounds like a nudge, so that would feed on itself."""
        sentences = [extent for part, extent in scene.reading.page.sentences if part.kind is Flag.TEXT]
        reading = self.reader.read(lay_out(replace(scene.setting, jobs=()), sentences, self.encode))
        alone = raised_on(replace(scene, jobs=(), reading=reading))
        return max((one.chance for one in alone if one.act is raised.act), default=0)

    def _raise(self, case: Case, scene: Scene, raised: Raised, so_far: list[Proposal]) -> list[Proposal]:
        message = case.message
        creates_from = thresholds.CREATE if message.medium == "mail" else thresholds.CREATE_IN_CHAT
        job = raised.repeats
        chance = min(raised.chance, self._chance_alone(scene, raised)) if job and job.is_doubted else raised.chance
        confidence = thresholds.confidence(chance, creates_from)
        if job and any(one.span == raised.span and one.kind != "moved" for one in so_far):
            return []
        title = job.title if job else raised.title or untitled(scene.language, other_party(message))
        if not (job or raised.title):
            confidence = min(confidence, _ONLY_ASKS)
        if job:
            job.keys.add(message.key)
            job.is_doubted &= confidence < SURE
        else:
            self.unrecorded = [*self.unrecorded[-_JOBS_KEPT:], _raised_job(message, raised, title, confidence)]
        if not (kind := _kind(case, raised)):
            return []
        if kind == "offer":
            title = bare_subject(message).of(message.subject) or title
            confidence = thresholds.confidence(raised.chance, thresholds.OFFER)
        proposal = Proposal(kind=kind, span=raised.span, title=title, due=raised.due, confidence=confidence)
        return [about(job, scene, proposal) if job else proposal]


def _language(message: Message, reading: PageReading) -> Language:
    """The vocabulary has only the Latin script, so the reader sees next to nothing of any other."""
    letters = [char for char in message.text[:_OPENING_CHARS] if char.isalpha()]
    is_unseen = 2 * sum("LATIN" not in unicodedata.name(char, "") for char in letters) > len(letters)
    if is_unseen or reading.language[Language.OTHER] >= thresholds.FOREIGN:
        return Language.OTHER
    return Language(int(reading.language[: Language.OTHER].argmax()))


def _kind(case: Case, raised: Raised) -> ProposalKind | None:
    """None for what is only kept in mind, such as the owner's own ask."""
    message = case.message
    if raised.act is Act.PROMISE:
        return "commitment" if message.from_owner else "wait" if message.direct else None
    if raised.act is Act.PROPOSAL:
        return "offer" if not message.from_owner and raised.due and raised.chance >= thresholds.OFFER else None
    return None if message.from_owner else "request"


def _distinct(scenes: list[Scene]) -> list[tuple[Scene, Raised]]:
    """A long mail often closes by asking again what it opened with."""
    kept: list[tuple[Scene, Raised]] = []
    for scene in scenes:
        for raised in raised_on(scene):
            twins = [pair for pair in kept if pair[1].act is raised.act and is_alike(pair[1].title, raised.title)]
            if all(raised.chance > twin.chance for _, twin in twins):
                kept = [*(pair for pair in kept if pair not in twins), (scene, raised)]
    return kept


def _job(item: OpenItem) -> OwedJob:
    return OwedJob(
        title=item.title,
        owner_owes=item.owner_owes,
        person=item.person or "",
        threads=set(item.threads),
        keys=set(item.keys),
        label=item.label,
        due=item.due,
        is_held_up=item.is_held_up,
    )


def _raised_job(message: Message, raised: Raised, title: str, confidence: float) -> OwedJob:
    return OwedJob(
        title=title,
        owner_owes=raised.owner_owes,
        person=other_party(message),
        threads={message.thread},
        keys={message.key},
        span=raised.span,
        due=raised.due,
        is_promised=raised.act is Act.PROMISE,
        is_proposed=raised.act is Act.PROPOSAL,
        is_doubted=confidence < SURE,
    )


def _alarms(scenes: list[Scene]) -> Iterator[Proposal]:
    if scenes[0].message.from_owner:
        return
    places = [(scene, unit, scene.reading.alarms[unit]) for scene in scenes for unit in scene.own_units]
    kinds: dict[ProposalKind, list[Alarm]] = {"emergency": list(Alarm)[Alarm.HEALTH :], "blocked": [Alarm.BLOCKED]}
    for kind, alarms in kinds.items() if places else ():
        scene, unit, chances = max(places, key=lambda place: place[2][alarms].sum())
        if (chance := float(chances[alarms].sum())) >= thresholds.ALARM:
            title, confidence = (
                _ALARMS[max(alarms, key=chances.__getitem__)],
                thresholds.confidence(chance, thresholds.ALARM),
            )
            yield Proposal(kind=kind, span=scene.span(unit), title=title, confidence=confidence)
            return


def _score(scene: Scene) -> float:
    reading, units = scene.reading, scene.own_units
    acts = (
        [Act.PROMISE, Act.YES] if scene.message.from_owner else [Act.ASK, Act.QUESTION, Act.ASK_OF_OTHER, Act.PROPOSAL]
    )
    chances = reading.acts[units, 0][:, acts].sum(-1)
    if not scene.message.from_owner:
        chances = 0.8 * reading.sounds[units] + 0.2 * chances
    return min(1.0, float(chances.max(initial=0)))
