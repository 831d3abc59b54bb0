"""Reads a batch in the order in which it was written, keeping track of what is owed as it goes."""

import unicodedata
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial
from pathlib import Path

from adapters.sources.contract import Owner
from adapters.sources.items import Message
from pulse.judge.asked import is_own_mail_to_several
from pulse.judge.contract import Case, OpenItem, Opinion, Proposal, ProposalKind
from pulse.judge.embedded import thresholds
from pulse.judge.embedded.alarms import HarmHead, alarm_in
from pulse.judge.embedded.changes import (
    about_job,
    changes_to,
    chase,
    is_chase,
    unseen_answer,
    unseen_ending,
    unseen_yes,
)
from pulse.judge.embedded.encoder import MODEL_FOLDER, Encoder, Passage, shared_encoder
from pulse.judge.embedded.expectation import expectation_of
from pulse.judge.embedded.facts import for_notes
from pulse.judge.embedded.lapsing_offer import lapsing_offer
from pulse.judge.embedded.memory import shared_memory
from pulse.judge.embedded.page import MAX_JOBS, Flag, Setting, ShownJob, lay_out, stretches
from pulse.judge.embedded.raising import RaisedJob, raised_on
from pulse.judge.embedded.reader import Act, Language, PageReading, Reader, Relation
from pulse.judge.embedded.scene import OwedJob, Scene, other_party
from pulse.judge.embedded.titles import fallback_title
from pulse.judge.gate import SURE, UNSURE
from pulse.judge.headers import bare_subject, own_subject
from pulse.language.handovers import in_plain_words
from pulse.language.names import mentions
from pulse.language.set_phrases import is_foreign_thanks
from pulse.language.tokens import is_alike, telling_keys, word_keys

_PASSAGES_KEPT = 64
_MESSAGES_BACK = 4
_JOBS_KEPT = 200
_GREETING_CHARS = 30
_OPENING_CHARS = 400
_ONLY_ASKS = 0.65
"""A confidence at which the gate asks, and does not act."""
_OWNERS_KINDS: dict[Act, ProposalKind] = {Act.PROMISE: "commitment", Act.ASK: "asked"}


@dataclass
class EmbeddedJudge:
    folder: Path = MODEL_FOLDER

    @cached_property
    def _model(self) -> tuple[Encoder, Reader, HarmHead]:
        return shared_encoder(self.folder), Reader(self.folder), HarmHead(self.folder)

    def judge(self, cases: Sequence[Case], owner: Owner) -> list[Opinion]:
        if not cases:
            return []
        encoder, reader, harm = self._model
        batch = _Batch(lru_cache(_PASSAGES_KEPT)(partial(_encode, encoder)), reader, harm, owner)
        in_order = sorted(range(len(cases)), key=lambda index: cases[index].message.at)
        opinions = {index: batch.judge(cases[index]) for index in in_order}
        return [self._with_the_rest(case, opinions[index]) for index, case in enumerate(cases)]

    def _with_the_rest(self, case: Case, opinion: Opinion) -> Opinion:
        """Add what is for the notes, and an offer that asks nothing, to an opinion that has only what is owed."""
        if case.message.from_owner or opinion.unknown_language:
            return opinion
        proposals = [*opinion.proposals, *for_notes(case, shared_memory(self.folder))]
        if not any(proposal.kind == "offer" for proposal in proposals):
            proposals += lapsing_offer(case.message)
        return opinion.model_copy(update={"proposals": tuple(proposals)})


@dataclass
class _Batch:
    encode: Callable[[str], Passage]
    reader: Reader
    harm: HarmHead
    owner: Owner
    recorded: dict[str, OwedJob] = field(default_factory=dict)
    unrecorded: list[OwedJob] = field(default_factory=list)
    read_keys: set[str] = field(default_factory=set)

    def judge(self, case: Case) -> Opinion:
        """Judge a message, after reading those before it for proposals and unsure asks, which are not on record."""
        earlier = case.earlier or ()
        on_record = [self.recorded.setdefault(item.label, _recorded_job(item)) for item in case.open]
        cited = {key for item in case.open for key in item.keys}
        for index, message in list(enumerate(earlier))[-_MESSAGES_BACK:]:
            if message.key not in self.read_keys | cited:
                before = earlier[:index]
                known = case.known and message.sender == case.message.sender
                jobs = [job for job in on_record if any(other.key in job.keys for other in before)]
                self._opinion(Case(message=message, earlier=before, known=known), deepcopy(jobs))
        return self._opinion(case, on_record)

    def _opinion(self, case: Case, on_record: list[OwedJob]) -> Opinion:
        message, earlier = case.message, case.earlier or ()
        self.read_keys.add(message.key)
        jobs = self._jobs_for(message, on_record)
        shown = [job.shown(message, earlier) for job in jobs]
        setting = Setting(message=message, owner=self.owner, known=case.known, earlier=earlier, jobs=shown)
        scenes = list(self._scenes(setting, jobs))
        proposals = list(self._changes(scenes))
        for raised in self._raised(scenes):
            if proposal := self._raise(raised, proposals):
                proposals.append(proposal)
        if not any(proposal.confidence >= SURE for proposal in proposals):
            proposals += _chases(scenes[0])
        proposals = [
            proposal for proposal in (*alarm_in(scenes, self.harm), *proposals) if proposal.confidence >= UNSURE
        ]
        if not proposals and (unseen := self._unseen(case, scenes[0])):
            proposals = [unseen]
        is_foreign = scenes[0].language is Language.OTHER
        if is_foreign:
            proposals = list(map(_only_asking, proposals))
        return Opinion(
            proposals=tuple(proposals),
            score=max(map(_score, scenes)),
            unknown_language=is_foreign,
            expectation=None if message.from_owner else expectation_of(scenes),
        )

    def _jobs_for(self, message: Message, on_record: list[OwedJob]) -> list[OwedJob]:
        """Pick the jobs to show: those of its thread, then those with its person, by the words that they share."""
        near = [job for job in reversed(self.unrecorded) if message.thread in job.threads or job.is_with(message)]
        said = word_keys(f"{message.subject} {message.text[:_OPENING_CHARS]}").keys()
        jobs = [job for job in (*near, *on_record) if not job.is_ended]
        jobs.sort(key=lambda job: (message.thread not in job.threads, -len(telling_keys(job.title) & said)))
        return jobs[:MAX_JOBS]

    def _scenes(self, setting: Setting, jobs: list[OwedJob]) -> Iterator[Scene]:
        """Read each page. Of a message that is not to the owner and does not name them, the first is enough."""
        message = setting.message
        is_greeted = bool(mentions(message.text[:_GREETING_CHARS], [self.owner.name]))
        is_personal = message.direct and not message.to and (is_greeted or setting.known or message.medium == "chat")
        first, *rest = stretches(message.text)
        reading = self.reader.read(lay_out(setting, first, self.encode))
        language = _language(message, reading)
        yield Scene(setting, jobs, reading, language)
        if message.direct or message.from_owner or mentions(message.text, [self.owner.name]):
            for stretch in rest:
                page = lay_out(setting, stretch, self.encode)
                if is_personal:  # The reader has learned that the depths of a long mail are a newsletter's.
                    page.flags[:, [Flag.CONTINUED, Flag.LONG]] = 0
                yield Scene(setting, jobs, self.reader.read(page), language)

    def _raised(self, scenes: list[Scene]) -> list[RaisedJob]:
        message = scenes[0].message
        if is_foreign_thanks(message.text) and not own_subject(message):
            return []
        if not is_own_mail_to_several(message):
            return _distinct(scenes)
        # The reader takes what is not direct for talk in a group, where it hears promises but few asks.
        direct = [self._as_direct(scene) for scene in scenes]
        asks = [raised for raised in _distinct(direct) if raised.act is Act.ASK]
        return [*(raised for raised in _distinct(scenes) if raised.act is not Act.ASK), *asks]

    def _as_direct(self, scene: Scene) -> Scene:
        page = replace(scene.reading.page, flags=scene.reading.page.flags.copy())
        page.flags[:, Flag.DIRECT] = 1
        return replace(scene, reading=self.reader.read(page))

    def _reread(self, scene: Scene, *jobs: ShownJob) -> PageReading:
        stretch = [extent for part, extent in scene.reading.page.sentences if part.kind is Flag.TEXT]
        return self.reader.read(lay_out(replace(scene.setting, jobs=jobs), stretch, self.encode))

    def _changes(self, scenes: list[Scene]) -> Iterator[Proposal]:
        """Judge each job on the page that is most about it."""
        for job in scenes[0].jobs:
            scene = min(scenes, key=lambda scene: scene.relations_to(job)[Relation.UNRELATED])
            # The gate takes a cited message for its only Task, which must not close when a lesser ask beside it does.
            siblings = [other for other in self.unrecorded if other is not job and other.raised_in == job.raised_in]
            changes = list(changes_to(scene, job))
            if not job.is_proposed and (not job.is_doubted or all(other.is_doubted for other in siblings)):
                yield from changes

    def _raise(self, raised: RaisedJob, so_far: list[Proposal]) -> Proposal | None:
        """Keep a raised job in mind, and propose it if it concerns the owner."""
        scene = raised.slot.scene
        message = scene.message
        span, due = scene.span(raised.slot.unit), raised.slot.due()
        job = raised.repeated_job()
        if job and any(proposal.span == span and proposal.kind != "moved" for proposal in so_far):
            return None
        confidence = self._confidence(raised, job)
        if job:
            title = job.title
            job.keys.add(message.key)
            job.is_doubted = job.is_doubted and confidence < SURE
        else:
            title = raised.title or fallback_title(scene.language, other_party(message))
            new_job = OwedJob(
                title=title,
                owner_owes=raised.owner_owes,
                person=other_party(message),
                threads={message.thread},
                keys={message.key},
                raised_in=message.id,
                span=span,
                due=due,
                is_promised=raised.act is Act.PROMISE,
                is_asked=message.from_owner and raised.act is Act.ASK,
                is_proposed=raised.act is Act.PROPOSAL,
                is_doubted=confidence < SURE,
            )
            self.unrecorded = [*self.unrecorded[-_JOBS_KEPT:], new_job]
        kind = _kind(message, raised.act)
        if kind == "offer" and due and raised.chance >= thresholds.OFFER:
            title = bare_subject(message) or title
            confidence = thresholds.confidence(raised.chance, thresholds.OFFER)
        elif kind is None or kind == "offer":
            return None
        proposal = Proposal(kind=kind, span=span, title=title, due=due, confidence=confidence)
        return about_job(job, scene, proposal) if job else proposal

    def _confidence(self, raised: RaisedJob, repeated: OwedJob | None) -> float:
        scene, chance = raised.slot.scene, raised.chance
        if repeated and repeated.is_doubted:
            # Beside a job that it was unsure of, more of the same sounds like a nudge, so that would feed on itself.
            alone = raised_on(replace(scene, jobs=(), reading=self._reread(scene)))
            chance = min(chance, max((other.chance for other in alone if other.act is raised.act), default=0))
        confidence = thresholds.confidence(chance, _creates_from(scene.message, raised.act))
        return confidence if repeated or raised.title else min(confidence, _ONLY_ASKS)

    def _unseen(self, case: Case, scene: Scene) -> Proposal | None:
        if case.earlier is None and case.message.from_owner and (yes := unseen_yes(scene, self._reread)):
            return yes
        return unseen_ending(scene, self._reread) or unseen_answer(scene, self._reread)


def _encode(encoder: Encoder, text: str) -> Passage:
    """Encode a text with the words that the reader knows in place of some that it does not."""
    return replace(encoder.encode(in_plain_words(text)), text=text)


def _chases(scene: Scene) -> list[Proposal]:
    return [proposal for job in scene.jobs if is_chase(scene, job) for proposal in chase(scene, job)]


def _language(message: Message, reading: PageReading) -> Language:
    letters = [char for char in message.text[:_OPENING_CHARS] if char.isalpha()]
    # The vocabulary has only the Latin script, so the reader sees next to nothing of any other.
    unseen = [char for char in letters if "LATIN" not in unicodedata.name(char, "")]
    if len(unseen) > len(letters) / 2 or reading.language[Language.OTHER] >= thresholds.FOREIGN:
        return Language.OTHER
    return Language(int(reading.language[: Language.OTHER].argmax()))


def _creates_from(message: Message, act: Act) -> float:
    if message.medium == "chat":
        return thresholds.CREATE_IN_CHAT
    return thresholds.OWN_ASK if _kind(message, act) == "asked" else thresholds.CREATE


def _kind(message: Message, act: Act) -> ProposalKind | None:
    """Return what to propose of a raised job. None for what is only kept in mind, such as the owner's proposal."""
    if message.from_owner:
        return _OWNERS_KINDS.get(act)
    if act is Act.PROMISE:
        return "wait" if message.direct else None
    return "offer" if act is Act.PROPOSAL else "request"


def _only_asking(proposal: Proposal) -> Proposal:
    return proposal.model_copy(update={"confidence": min(proposal.confidence, _ONLY_ASKS)})


def _distinct(scenes: list[Scene]) -> list[RaisedJob]:
    """Return the jobs of all pages, each once. A long mail often closes by asking again what it opened with."""
    kept: list[RaisedJob] = []
    for scene in scenes:
        for raised in raised_on(scene):
            twins = [other for other in kept if other.act is raised.act and is_alike(other.title, raised.title)]
            if all(raised.chance > twin.chance for twin in twins):
                kept = [*(other for other in kept if other not in twins), raised]
    return kept


def _recorded_job(item: OpenItem) -> OwedJob:
    return OwedJob(
        title=item.title,
        owner_owes=item.owner_owes,
        person=item.person or "",
        others=item.others,
        is_asked=item.is_asked,
        threads=set(item.threads),
        keys=set(item.keys),
        label=item.label,
        due=item.due,
        is_held_up=item.is_held_up,
    )


def _score(scene: Scene) -> float:
    """Return how much a page sounds like the owner's promise or yes, or like another's ask of anyone."""
    acts = scene.reading.acts[scene.own_units, 0]
    if scene.message.from_owner:
        chances = acts[:, [Act.PROMISE, Act.YES]].sum(-1)
    else:
        asks = acts[:, [Act.ASK, Act.QUESTION, Act.ASK_OF_OTHER, Act.PROPOSAL]].sum(-1)
        chances = 0.8 * scene.reading.sounds[scene.own_units] + 0.2 * asks
    return min(1.0, float(chances.max(initial=0)))
