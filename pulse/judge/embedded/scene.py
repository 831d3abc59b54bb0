"""One page as the reader read it, with what is needed to put its spans into words and days."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime

from adapters.sources.items import Message
from pulse.judge.contract import Span
from pulse.judge.due import marked_due
from pulse.judge.embedded import thresholds
from pulse.judge.embedded.jobs import OwedJob
from pulse.judge.embedded.labels import Language, SpanRole
from pulse.judge.embedded.page import Flag, Setting
from pulse.judge.embedded.reader import PageReading, WordRun
from pulse.judge.foreign_days import in_english
from pulse.judge.sentences import Extent
from pulse.judge.subjects import own_subject

SAID = (Flag.SUBJECT, Flag.TEXT)
IN_SIGHT = (*SAID, Flag.PREVIOUS)

_POSSIBLE = 0.002
_PRONOUN = re.compile(
    r"(?:it|this|that|them|ça|cela|het|dat|dit|es|das|lo|eso|esto)(?: (?:out|up|off|one))?", re.IGNORECASE
)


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
