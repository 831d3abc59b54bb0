"""One page as the reader read it, and the jobs on it. A *job* is something that one person owes another."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime

from adapters.sources.items import Message
from pulse.judge.contract import Span
from pulse.judge.embedded import thresholds
from pulse.judge.embedded.labels import Language, SpanRole
from pulse.judge.embedded.page import Flag, Setting, ShownJob
from pulse.judge.embedded.reader import PageReading, WordRun
from pulse.judge.subjects import own_subject
from pulse.language.foreign_days import in_english
from pulse.language.names import same_name
from pulse.language.sentences import Extent
from pulse.language.tokens import numbers_in
from pulse.language.when import marked_due

SAID = (Flag.SUBJECT, Flag.TEXT)
IN_SIGHT = (*SAID, Flag.PREVIOUS)
_POSSIBLE = 0.002
_PRONOUN = re.compile(
    r"(?:it|this|that|them|ça|cela|het|dat|dit|es|das|lo|eso|esto)(?: (?:out|up|off|one))?", re.IGNORECASE
)


@dataclass(eq=False, kw_only=True)
class OwedJob:
    title: str
    owner_owes: bool
    person: str
    """The other party's name. Empty if it is nobody in particular."""
    threads: set[str]
    keys: set[str]
    """Of the messages that raised it or spoke of it."""
    label: str | None = None
    """If it is on record."""
    span: Span | None = None
    """If it is not: the words that raised it."""
    due: date | None = None
    is_promised: bool = False
    is_held_up: bool = False
    is_ended: bool = False
    is_proposed: bool = False
    """It is owed only after a yes."""
    is_doubted: bool = False
    """The reader was too unsure for it to go on record."""

    @property
    def origin(self) -> str | None:
        return self.span.message_id if self.span else None

    def is_with(self, message: Message) -> bool:
        return any(same_name(self.person, name) for name in other_names(message))

    def has_a_say(self, message: Message) -> bool:
        return message.from_owner or not self.person or self.is_with(message)

    def differs_from(self, words: str) -> bool:
        """Invoice 12 is not invoice 13, however alike they read."""
        mine, theirs = numbers_in(self.title), numbers_in(words)
        return bool(mine and theirs) and mine.isdisjoint(theirs)

    def writer_owes(self, message: Message) -> bool:
        if message.from_owner:
            return self.owner_owes
        return not self.owner_owes and (not self.person or self.is_with(message))

    def shown(self, message: Message, earlier: Sequence[Message]) -> ShownJob:
        facts = {
            Flag.WRITER_OWES: self.writer_owes(message),
            Flag.WRITER_IS_OWED: self.has_a_say(message) and not self.writer_owes(message),
            Flag.IN_THREAD: message.thread in self.threads,
            Flag.JUST_RAISED: any(last.key in self.keys for last in earlier[-1:]),
            Flag.PROPOSED: self.is_proposed,
        }
        return ShownJob(title=self.title, flags=tuple(flag for flag, holds in facts.items() if holds))


def other_names(message: Message) -> list[str]:
    return [person.name for person in message.to] if message.from_owner else [message.sender.name]


def other_party(message: Message) -> str:
    """Whom a job that this message raises is with."""
    names = other_names(message)
    return names[0] if len(names) == 1 else ""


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
        has_subject = bool(own_subject(self.message, self.setting.earlier))
        return [
            unit
            for unit, (part, extent) in enumerate(self.reading.page.sentences)
            if extent.end > extent.start and (has_subject or part.kind is Flag.TEXT)
        ]

    def unit_of(self, job: OwedJob) -> int:
        return len(self.reading.page.sentences) + self.jobs.index(job)

    def span(self, unit: int) -> Span:
        part, extent = self.reading.page.sentences[unit]
        quote = extent.of(self.message.subject if part.kind is Flag.SUBJECT else self.message.text)
        return Span(message_id=self.message.id, quote=quote)

    def words(
        self, unit: int, slot: int, role: SpanRole, kinds: Sequence[Flag] = IN_SIGHT, least: float = 0.5
    ) -> WordRun | None:
        is_there = self.reading.presence(unit, slot, role, kinds) >= least
        return self.reading.span(unit, slot, role, kinds) if is_there else None

    def thing(self, unit: int, slot: int) -> WordRun | None:
        """Without the verb, and without the deadline, which may move. "Sort it out" has none."""
        thing, verb = self.words(unit, slot, SpanRole.OBJECT), self.words(unit, slot, SpanRole.VERB)
        day = self.words(unit, slot, SpanRole.DAY, least=thresholds.DAY)
        if not thing:
            return None
        start, end = thing.extent
        if verb and gap(thing, verb) < 0 and verb.extent.start <= start:
            start = verb.extent.end
        if day and gap(thing, day) < 0 and start < day.extent.start:
            end = day.extent.start
        thing = replace(thing, extent=Extent(start, end))
        return thing if start < end and not _PRONOUN.fullmatch(thing.text) else None

    def due(self, unit: int, slot: int, kinds: Sequence[Flag] = IN_SIGHT, least: float = thresholds.DAY) -> date | None:
        """Counted from the message that names the day."""
        if not (words := self.words(unit, slot, SpanRole.DAY, kinds, least)):
            return None
        said_at = self.setting.earlier[-1].at if words.part.kind is Flag.PREVIOUS else self.message.at
        # A short message can pass for a neighbouring language, whose names of days then do not fit.
        chances = self.reading.language[: Language.OTHER]
        likeliest = [Language(int(place)) for place in (-chances).argsort() if chances[place] >= _POSSIBLE]
        return next(filter(None, (_day(words, language, said_at) for language in likeliest)), None)


def _day(words: WordRun, language: Language, said_at: datetime) -> date | None:
    if language is Language.EN:
        return marked_due(words.part.passage.text, words.extent, said_at)
    english = in_english(words.text, language.name.lower())
    return marked_due(english, Extent(0, len(english)), said_at)


def gap(one: WordRun, other: WordRun) -> float:
    """In characters. Negative if they overlap."""
    between = max(one.extent.start, other.extent.start) - min(one.extent.end, other.extent.end)
    return between if one.part is other.part else float("inf")
