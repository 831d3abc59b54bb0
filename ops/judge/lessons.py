"""Turns a labelled conversation into lessons: what the reader is shown of each message, and what it should say."""

import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from adapters.sources.items import Message
from ops.judge.conversations import RAISING, Conversation, Mark, Place, Tag, Turn
from ops.judge.real import as_received
from pulse.judge.embedded.page import MAX_JOBS, Setting, stretches
from pulse.judge.embedded.reader import Act, Alarm, Language, Relation, SpanRole, StockVerb
from pulse.judge.embedded.scene import OwedJob, other_party
from pulse.judge.embedded.titles import Wording, corrected, word_title
from pulse.judge.headers import bare_subject
from pulse.language.sentences import Extent, split_sentences
from pulse.language.tokens import telling_keys

_ACTS = {"R": Act.ASK, "Q": Act.QUESTION, "X": Act.ASK_OF_OTHER, "C": Act.PROMISE, "P": Act.PROPOSAL, "A": Act.YES}
_RELATIONS = {
    "D": Relation.SETTLES,
    "W": Relation.ENDS,
    "K": Relation.CORRECTS,
    "M": Relation.MOVES,
    "H": Relation.SETTLES_PART,
    "B": Relation.HOLDS_UP,
    "A": Relation.ACCEPTS,
    "N": Relation.CONTINUES,
    "S": Relation.CONTINUES,
}
"""Weightiest first."""
_ENDINGS = {"D": Act.DELIVERY, "W": Act.WITHDRAWAL}
_PLAIN_S = {Relation.CONTINUES, Relation.MOVES, Relation.CORRECTS, Relation.SETTLES_PART, Relation.HOLDS_UP}
_PLAIN_ACTS = {"R": {Act.ASK, Act.QUESTION}, "S": {Act.NONE, Act.ASK, Act.QUESTION, Act.PROMISE, Act.YES}}
_PLAIN_TITLE_WORDS = 14
_LONG_CHARS = 2500
_WORD = re.compile(r"\w+")
_GRAMMAR = telling_keys("about that this with your from have what will they them pour avec dans voor naar eine para")


@dataclass(frozen=True)
class Span:
    role: SpanRole
    words: str
    place: Place | None
    """None if it is of another message. Its words are then looked for on the page."""


@dataclass(frozen=True)
class Said:
    """What one sentence does."""

    place: Place
    acts: set[Act]
    """Any of them is right."""
    is_doubted: bool = False
    deed: StockVerb | None = None
    spans: list[Span] | None = None
    """None if they were not labelled."""
    about: int | None = None
    """Which of the lesson's jobs."""
    alarm: Alarm = Alarm.NONE
    effects: frozenset[Relation] = frozenset()
    """What it does to the job that it follows, if it follows one."""


@dataclass(frozen=True)
class Befalls:
    """What the message does to one job."""

    relations: set[Relation]
    spans: list[Span] | None = None


@dataclass(frozen=True)
class Lesson:
    kind: str
    setting: Setting
    stretch: list[Extent]
    language: Language
    said: list[Said] = field(default_factory=list)
    befalls: list[Befalls] = field(default_factory=list)
    untagged: frozenset[Act] = frozenset([Act.NONE])
    """What a sentence with no tag may be."""
    sounds: bool | None = None
    """The label of a public sentence, which has no others."""


def lessons_of(conversation: Conversation, chance: random.Random) -> Iterator[Lesson]:
    jobs: dict[int, OwedJob] = {}
    raised: dict[int, Tag] = {}
    for number, turn in enumerate(conversation.turns):
        so_far = conversation.turns[: number + 1]
        raised |= {tag.job: tag for tag in turn.tags if tag.letter in RAISING}
        yield from _lessons(conversation, so_far, jobs, raised, chance)
        _follow(conversation, so_far, jobs)


def _lessons(
    conversation: Conversation,
    turns: list[Turn],
    jobs: dict[int, OwedJob],
    raised: dict[int, Tag],
    chance: random.Random,
) -> Iterator[Lesson]:
    turn, message, owner = turns[-1], turns[-1].message, conversation.owner
    earlier = [one.message for one in turns[:-1] if one.message.thread == message.thread]
    # Now and then the judge will have missed the ask.
    ends = any(tag.letter in _ENDINGS for tag in turn.tags) and conversation.kind != "real"
    numbers = list(jobs)[-MAX_JOBS:] if chance.random() > (0.12 if ends else 0.04) else []
    shown = [jobs[number].shown(message, earlier) for number in numbers]
    if conversation.kind == "real" and message.from_owner and message.to and not earlier and chance.random() < 0.7:
        message, owner = as_received(message, owner)
    is_quoted = conversation.kind == "real" and len(turns) < len(conversation.turns)
    if is_quoted:
        message = replace(message, subject=bare_subject(message))
    known = conversation.known or is_quoted or any(one.from_owner for one in earlier if one.direct)
    setting = Setting(message=message, owner=owner, known=known, earlier=earlier, jobs=shown)
    shift = len(turn.message.subject) - len(message.subject)
    said = [
        _ending(turn, tag, jobs.get(tag.job), numbers)
        if tag.letter in _ENDINGS
        else _said(conversation, turns, tag, raised, numbers, shift)
        for tag in turn.tags
    ]
    said = [replace(one, effects=_effects(conversation, turn, tag)) for one, tag in zip(said, turn.tags, strict=True)]
    befalls = [_befalls(conversation, turns, number) for number in numbers]
    is_plain_group, is_real = conversation.kind == "plain" and not message.direct, conversation.kind == "real"
    untagged = frozenset([Act.NONE, *[Act.ASK_OF_OTHER] * is_plain_group, *[Act.DELIVERY] * is_real])
    for place, stretch in enumerate(stretches(message.text[: turn.read])):
        here = [one for one in said if _is_on(one.place, stretch, place)]
        touched = {one.about for one in here}
        fates = [fate if job in touched else Befalls({Relation.UNRELATED}) for job, fate in enumerate(befalls)]
        if not place or here or chance.random() < 0.3:
            yield Lesson(conversation.kind, setting, stretch, conversation.language, here, fates, untagged)
    # Nobody labelled the rest of a long mail, but one that opens with nothing for a stranger has nothing further on.
    if len(message.text) > _LONG_CHARS and not (turn.tags or known or shown) and chance.random() < 0.3:
        yield Lesson(conversation.kind, setting, chance.choice(stretches(message.text)[1:]), conversation.language)


def _effects(conversation: Conversation, turn: Turn, tag: Tag) -> frozenset[Relation]:
    if tag.letter not in _RELATIONS or any(one.job == tag.job and one.letter in RAISING for one in turn.tags):
        return frozenset()
    return frozenset(_PLAIN_S if conversation.kind == "plain" and tag.letter == "S" else [_RELATIONS[tag.letter]])


def _is_on(place: Place, stretch: Sequence[Extent], number: int) -> bool:
    if place.in_subject or not stretch:
        return not number
    return stretch[0].start < place.extent.end <= stretch[-1].end


def _said(
    conversation: Conversation, turns: list[Turn], tag: Tag, raised: dict[int, Tag], shown: list[int], shift: int
) -> Said:
    first = raised.get(tag.job)
    about = shown.index(tag.job) if tag.job in shown and tag.letter not in RAISING else None
    if first and first.letter == "X" and tag.letter == "A":
        return Said(tag.place, {Act.NONE, Act.YES})
    if conversation.kind == "plain":
        return Said(tag.place, _PLAIN_ACTS.get(tag.letter, {_ACTS.get(tag.letter, Act.NONE)}), about=about)
    act = _ACTS.get(first.letter if first and tag.letter == "N" else tag.letter, Act.NONE)
    if first and tag.letter == "S" and first in turns[-1].tags and first.letter in "RQ":
        # It may be the same ask in other words, which is no fault to find.
        return Said(tag.place, {Act.NONE, _ACTS[first.letter]})
    if act is Act.NONE or not first:
        return Said(tag.place, {act}, about=about, alarm=tag.alarm)
    spans = _spans(turns, tag.job, shift, own_first=tag is not first)
    has_spans = any(span.role is SpanRole.OBJECT for span in spans)
    return Said(tag.place, {act}, tag.is_doubted or first.is_doubted, first.deed, spans if has_spans else None, about)


def _ending(turn: Turn, tag: Tag, job: OwedJob | None, shown: list[int]) -> Said:
    """Its object is the words that it shares with the job's title. By those, code finds a Task that is read later."""
    about, text = shown.index(tag.job) if tag.job in shown else None, turn.message.text
    sentence = next((one for one in split_sentences(text) if one.overlaps(tag.place.extent)), Extent(0, 0))
    wanted = telling_keys(job.title.partition(" ")[2]) - telling_keys(job.person) if job else set()
    words = [word for word in _WORD.finditer(text, *sentence) if telling_keys(word[0]) & wanted - _GRAMMAR]
    if not words or tag.place.in_subject:
        return Said(tag.place, {Act.NONE, _ENDINGS[tag.letter]}, about=about)
    spans = [Span(SpanRole.OBJECT, word[0], Place(False, Extent(*word.span()))) for word in words]
    return Said(tag.place, {_ENDINGS[tag.letter]}, spans=spans, about=about)


def _spans(turns: list[Turn], job: int, shift: int, *, own_first: bool) -> list[Span]:
    """`shift` is how much of the subject's start is not shown."""

    def span(turn: Turn, mark: Mark) -> Span:
        is_here = turn is turns[-1] and not (shift and mark.place.in_subject)
        return Span(mark.role, mark.place.of(turn.message), mark.place if is_here else None)

    wanted = (SpanRole.VERB, SpanRole.OBJECT, SpanRole.TOPIC, SpanRole.DAY)
    spans = [span(turn, mark) for turn in turns for mark in turn.marks if mark.job == job and mark.role in wanted]
    own = {one.role for one in spans if one.place} if own_first else set()
    return [one for one in spans if one.place or one.role not in own]


def _befalls(conversation: Conversation, turns: list[Turn], job: int) -> Befalls:
    letters = {tag.letter for tag in turns[-1].tags if tag.job == job}
    relation = next((relation for letter, relation in _RELATIONS.items() if letter in letters), Relation.UNRELATED)
    if conversation.kind == "plain":
        return Befalls(_PLAIN_S if relation is Relation.CONTINUES else {relation})
    if relation in (Relation.UNRELATED, Relation.SETTLES, Relation.ENDS):
        return Befalls({relation})
    message = turns[-1].message
    marks = [mark for mark in turns[-1].marks if mark.job == job and mark.role in (SpanRole.DAY, SpanRole.NEW)]
    spans = [Span(mark.role, mark.place.of(message), mark.place) for mark in marks]
    if relation in (Relation.CORRECTS, Relation.SETTLES_PART):
        spans += [Span(SpanRole.OLD, words, None) for words in _words(turns, job, SpanRole.OLD)[:1]]
    return Befalls({relation}, spans)


def _words(turns: list[Turn], job: int, role: SpanRole) -> list[str]:
    return [
        mark.place.of(turn.message) for turn in turns for mark in turn.marks if (mark.job, mark.role) == (job, role)
    ]


def _follow(conversation: Conversation, turns: list[Turn], jobs: dict[int, OwedJob]) -> None:
    """Bring the open jobs up to date with the last turn."""
    message = turns[-1].message
    for tag in turns[-1].tags:
        if tag.letter in "RQCP":
            jobs[tag.job] = OwedJob(
                title=_title(conversation, turns, tag),
                owner_owes=message.from_owner == (tag.letter == "C"),
                person=other_party(message) or next((one.name for one in message.to), ""),
                threads={message.thread},
                keys={message.key},
                is_proposed=tag.letter == "P",
            )
        elif job := jobs.get(tag.job):
            job.threads.add(message.thread)
            job.keys.add(message.key)
            job.is_proposed &= tag.letter != "A"
            if tag.letter in "DW":
                del jobs[tag.job]
            elif tag.letter in "KH" and (old := _words(turns, tag.job, SpanRole.OLD)):
                job.title = corrected(job.title, old[0], "".join(_words(turns[-1:], tag.job, SpanRole.NEW)[:1]))


def _title(conversation: Conversation, turns: list[Turn], tag: Tag) -> str:
    message = turns[-1].message
    verbs, things = (
        [(mark, turn) for turn in turns for mark in turn.marks if (mark.job, mark.role) == (tag.job, role)]
        for role in (SpanRole.VERB, SpanRole.OBJECT)
    )
    if not things:
        return _sentence_as_title(message, tag)
    start = things[0][0].place.extent.start
    trails = conversation.language in (Language.NL, Language.DE)
    after = [mark.place.of(turn.message) for mark, turn in verbs if trails and mark.place.extent.start > start]
    wording = Wording(
        language=conversation.language,
        stock_verb=tag.deed or StockVerb.DO,
        before=" ".join(words for words in _words(turns, tag.job, SpanRole.VERB) if words not in after),
        thing=" ".join(_words(turns, tag.job, SpanRole.OBJECT)),
        after=" ".join(after),
        topic="".join(_words(turns, tag.job, SpanRole.TOPIC)[:1]),
        person=other_party(message),
        by_owner=message.from_owner,
        owner_owes=message.from_owner == (tag.letter == "C"),
    )
    return word_title(wording)


def _sentence_as_title(message: Message, tag: Tag) -> str:
    sentence = next((one for one in split_sentences(message.text) if one.overlaps(tag.place.extent)), None)
    words = sentence.of(message.text) if sentence else message.subject
    words = re.sub(r"(?i)^.*?\b(?:(?:can|could|would|will) (?:you|u)(?: please)?|please|pls|i'?ll|i will) ", "", words)
    title = " ".join(words.split()[:_PLAIN_TITLE_WORDS]).rstrip("?.!")
    return title[:1].upper() + title[1:]
