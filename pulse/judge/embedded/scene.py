"""A *scene* is one page as the reader read it, with the jobs that it showed.

A *job* is something that one person owes another: a Task, a wait, or an ask, promise or proposal that is not on record.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import cached_property

import numpy as np

from adapters.sources.items import Message
from adapters.sources.relays import firm_behind
from pulse.judge.contract import Span
from pulse.judge.embedded import thresholds
from pulse.judge.embedded.encoder import Floats
from pulse.judge.embedded.page import Flag, PagePart, Setting, ShownJob
from pulse.judge.embedded.reader import Language, PageReading, SpanRole
from pulse.judge.headers import own_subject
from pulse.language.days import named_days
from pulse.language.deadlines import marked_due
from pulse.language.foreign_days import in_english
from pulse.language.names import same_name
from pulse.language.sentences import Extent
from pulse.language.tokens import numbers_in

OWN_PARTS = (Flag.SUBJECT, Flag.TEXT)
_MESSAGE_PARTS = (*OWN_PARTS, Flag.PREVIOUS)
_POSSIBLE_LANGUAGE = 0.002
_MOST_WORDS = 14
_PARAGRAPH = re.compile(r"\n\s*\n")
_WORD = re.compile(r"[\w€$£#%&]+(?:[.,:]\d+|[-'’/]\w+)*")
_BARE_WORD = re.compile(r"(?:\w+-(?!(?:[mt]oi|[nv]ous|tu|les?|la|lui)\b))*\w+")
"""A verb leaves behind the pronoun that French joins to it."""
_DUTCH_LIMIT = re.compile(r"(?i)\bv[oó]{2}r (?:\w+dag|(?:over)?morgen|\d\d? [a-z]+)$")
_PRONOUN = re.compile(r"(?i)(?:it|this|that|them|ça|cela|het|dat|dit|es|das|lo|eso|esto)(?: (?:out|up|off|one))?")


@dataclass(eq=False, kw_only=True)
class OwedJob:
    title: str
    owner_owes: bool
    person: str
    """The other party's name. Empty if it is nobody in particular."""
    others: Sequence[str] = ()
    """Who else was asked."""
    threads: set[str]
    keys: set[str]
    """The keys of the messages that raised it or spoke of it."""
    label: str | None = None
    raised_in: str = ""
    span: Span | None = None
    """The id of the message that raised it, and its words. A job on record has a label instead."""
    due: date | None = None
    is_promised: bool = False
    is_asked: bool = False
    """The owner asked it of someone."""
    is_held_up: bool = False
    is_ended: bool = False
    is_proposed: bool = False
    """It is owed only after a yes."""
    is_doubted: bool = False
    """The reader was too unsure for it to go on record."""

    def is_with(self, message: Message) -> bool:
        people = message.to if message.from_owner else [message.sender]
        names = [name for person in people for name in (person.name, firm_behind(person.handle))]
        return any(same_name(person, name) for person in (self.person, *self.others) for name in names)

    def has_a_say(self, message: Message) -> bool:
        return message.from_owner or not self.person or self.is_with(message)

    def differs_from(self, words: str) -> bool:
        """Whether the words have other numbers than the title: invoice 12 is not invoice 13."""
        mine, theirs = numbers_in(self.title), numbers_in(words)
        return bool(mine and theirs) and mine.isdisjoint(theirs)

    def writer_owes(self, message: Message) -> bool:
        return self.owner_owes == message.from_owner and self.has_a_say(message)

    def shown(self, message: Message, earlier: Sequence[Message]) -> ShownJob:
        facts = {
            Flag.WRITER_OWES: self.writer_owes(message),
            Flag.WRITER_IS_OWED: self.has_a_say(message) and not self.writer_owes(message),
            Flag.IN_THREAD: message.thread in self.threads,
            Flag.JUST_RAISED: any(last.key in self.keys for last in earlier[-1:]),
            Flag.PROPOSED: self.is_proposed,
        }
        return ShownJob(title=self.title, flags=tuple(flag for flag, holds in facts.items() if holds))


@dataclass(frozen=True, slots=True, eq=False)
class WordRun:
    """A run of words on a page."""

    part: PagePart
    extent: Extent
    """In the part's passage."""
    chance: float

    @property
    def text(self) -> str:
        return " ".join(self.extent.of(self.part.passage.text).split())

    def gap(self, other: "WordRun") -> float:
        """Count the characters between two runs. Negative if they overlap."""
        between = max(self.extent.start, other.extent.start) - min(self.extent.end, other.extent.end)
        return between if self.part is other.part else float("inf")

    def overlaps(self, other: "WordRun | None") -> bool:
        return other is not None and self.gap(other) < 0


@dataclass(frozen=True, eq=False)
class Scene:
    setting: Setting
    jobs: Sequence[OwedJob]
    reading: PageReading
    language: Language

    @property
    def message(self) -> Message:
        return self.setting.message

    @property
    def own_units(self) -> list[int]:
        """The sentences that can be cited as the writer's own."""
        kinds = OWN_PARTS if own_subject(self.message, self.setting.earlier) else (Flag.TEXT,)
        sentences = enumerate(self.reading.page.sentences)
        return [unit for unit, (part, (start, end)) in sentences if start < end and part.kind in kinds]

    def unit_of(self, job: OwedJob) -> int:
        return len(self.reading.page.sentences) + self.jobs.index(job)

    def relations_to(self, job: OwedJob) -> Floats:
        return self.reading.relations[self.unit_of(job), :]

    def span(self, unit: int) -> Span:
        part, extent = self.reading.page.sentences[unit]
        quote = extent.of(self.message.subject if part.kind is Flag.SUBJECT else self.message.text)
        return Span(message_id=self.message.id, quote=quote)


@dataclass(frozen=True)
class JobSlot:
    """One slot of a unit, and the words that the reader marked in it. `kinds` are the parts to look in."""

    scene: Scene
    unit: int
    index: int = 0

    def presence(self, role: SpanRole, kinds: Sequence[Flag]) -> float:
        """Return the chance that there is such a span, whatever its ends."""
        reading = self.scene.reading
        chances = reading.roles[self.unit, self.index, :, role].mean(-1)
        return sum(float(chances[part.tokens][1:].sum()) for part in reading.page.parts if part.kind in kinds)

    def likeliest(self, role: SpanRole, kinds: Sequence[Flag]) -> WordRun | None:
        """Return the likeliest run of whole words, however unlikely."""
        reading = self.scene.reading
        chances = reading.roles[self.unit, self.index, :, role]
        word = _BARE_WORD if role is SpanRole.VERB else _WORD
        runs = (_likeliest_run(part, chances, word) for part in reading.page.parts if part.kind in kinds)
        return max(filter(None, runs), key=lambda run: run.chance, default=None)

    def words(self, role: SpanRole, kinds: Sequence[Flag] = _MESSAGE_PARTS, least: float = 0.5) -> WordRun | None:
        return self.likeliest(role, kinds) if self.presence(role, kinds) >= least else None

    @cached_property
    def verb(self) -> WordRun | None:
        return self.words(SpanRole.VERB)

    @cached_property
    def thing(self) -> WordRun | None:
        """The object, without the verb and without the deadline, which may move. "Sort it out" has none."""
        if not (thing := self.words(SpanRole.OBJECT)):
            return None
        start, end = thing.extent
        if self.verb and self.verb.overlaps(thing) and self.verb.extent.start <= start:
            start = self.verb.extent.end
        day = self.words(SpanRole.DAY, least=thresholds.DAY)
        if day and day.overlaps(thing) and start < day.extent.start:
            end = day.extent.start
        thing = replace(thing, extent=Extent(start, end))
        return thing if start < end and not _PRONOUN.fullmatch(thing.text) else None

    def due(self, kinds: Sequence[Flag] = _MESSAGE_PARTS, least: float = thresholds.DAY) -> date | None:
        """Return the deadline, counted from the message that names it."""
        if not (words := self.words(SpanRole.DAY, kinds, least) or self._day_in_thing()):
            return None
        setting = self.scene.setting
        said_at = setting.earlier[-1].at if words.part.kind is Flag.PREVIOUS else setting.message.at
        # A short message can pass for a neighbouring language, whose names of days then do not fit.
        chances = self.scene.reading.language[: Language.OTHER]
        languages = [Language(int(index)) for index in (-chances).argsort() if chances[index] >= _POSSIBLE_LANGUAGE]
        if chances.argmax() == Language.EN and named_days(words.text, said_at.date()):
            languages = languages[:1]  # These do fit, so no other language may settle what "3/4" leaves open.
        return next(filter(None, (_day(words, language, said_at) for language in languages)), None)

    def _day_in_thing(self) -> WordRun | None:
        """Find the day in "de offerte voor woensdag". "Voor" is both "for" and "before", and either sets a limit."""
        thing = self.thing
        if self.scene.language is not Language.NL or not thing or thing.part.kind is not Flag.TEXT:
            return None
        found = _DUTCH_LIMIT.search(thing.part.passage.text, *thing.extent)
        return replace(thing, extent=Extent(*found.span())) if found else None


def other_party(message: Message) -> str:
    """Return whom a job that this message raises is with. Empty if that could be several people."""
    names = _other_names(message)
    return names[0] if len(names) == 1 else ""


def _other_names(message: Message) -> list[str]:
    return [person.name for person in message.to] if message.from_owner else [message.sender.name]


def _likeliest_run(part: PagePart, chances: Floats, word: re.Pattern[str]) -> WordRun | None:
    text = part.passage.text
    words = [Extent(*found.span()) for found in word.finditer(text)]
    if not words:
        return None
    tokens, bounds = np.array(part.passage.tokens), np.array(words)
    holds = (tokens[:, 0] < bounds[:, 1:]) & (tokens[:, 1] > bounds[:, :1])
    starts, ends = (holds @ chances[part.tokens]).T
    paragraphs = np.searchsorted([gap.start() for gap in _PARAGRAPH.finditer(text)], bounds[:, 0])
    pairs = np.tril(np.triu(np.outer(starts, ends)), _MOST_WORDS - 1) * (paragraphs[:, None] == paragraphs)
    first, last = divmod(int(pairs.argmax()), len(words))
    return WordRun(part, Extent(words[first].start, words[last].end), float(pairs[first, last]))


def _day(words: WordRun, language: Language, said_at: datetime) -> date | None:
    if language is Language.EN:
        return marked_due(words.part.passage.text, words.extent, said_at)
    english = in_english(words.text, language.name.lower())
    return marked_due(english, Extent(0, len(english)), said_at)
