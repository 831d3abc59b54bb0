"""The parts of a State + Log note. Each knows its lines: `start` is the first, counted from 0, and `end` is past it."""

import re
from dataclasses import dataclass
from datetime import date
from typing import Self

from canon.note_words import (
    day_of,
    first_day,
    key_name,
    leading_date,
    link_targets,
    sources_in,
    without_sources,
)

UNSOURCED_KEYS = ("artifacts", "links", "related", "channels", "people")
"""The only State keys that may lack a source."""
ENTRY_KEYS = ("src", "mentions", "summary", "facts_touched", "fact_scores", "asserted_by")

_SRC = re.compile(
    r"""[·•]\ *+ (?:\*\*)?src:(?:\*\*)?
      | (?:[(|,;—–-]\ ?)? (?<![\w\\])src: (?=\ *+(?:`|\[\[|frontmatter|[\w+.-]{1,40}://))""",
    re.VERBOSE | re.IGNORECASE,
)
SCORE = re.compile(r"\bscore: *+(\d{1,2}(?:[.,]\d+)?)", re.IGNORECASE)
_FACT_SCORE = re.compile(r"(?:^|[`,])([^`,=]++)= *+(\d{1,2}(?:\.\d+)?)? *+\((\w+)\)")


@dataclass(frozen=True, slots=True)
class NoteHeading:
    start: int
    level: int
    text: str

    @property
    def day(self) -> date | None:
        return day_of(leading_date(self.text))


@dataclass(frozen=True, slots=True)
class NoteSection:
    """From a heading of level 1 or 2 to the next."""

    name: str
    """In lower case and without emphasis. Empty under the title."""
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class LabelledItem:
    """A bullet of the form `- **label:** text`."""

    start: int
    end: int
    label: str
    text: str

    @property
    def key(self) -> str:
        return key_name(self.label)


@dataclass(frozen=True, slots=True)
class Bullet:
    """One fact of State."""

    start: int
    end: int
    label: str
    key: str
    value: str
    """Markdown, as written."""
    citations: tuple[str, ...]
    """The text after each `src:`. A sound bullet has one."""
    sources: tuple[str, ...]
    day: date | None
    score: float | None

    @classmethod
    def of(cls, item: LabelledItem) -> Self:
        value, *citations = _SRC.split(item.text)
        tail = " ".join(citations)
        rest = without_sources(tail)
        score = SCORE.search(rest)
        days = [day for citation in citations if (day := first_day(without_sources(citation)))]
        return cls(
            *(item.start, item.end, item.label, item.key),
            value=value.strip(),
            citations=tuple(citations),
            sources=sources_in(tail),
            day=max(days, default=None),
            score=float(score[1].replace(",", ".")) if score else None,
        )


@dataclass(frozen=True, slots=True)
class LogEntry:
    """One entry of the Log."""

    start: int
    end: int
    day: date | None
    title: str
    items: dict[str, LabelledItem]
    """By key, such as `src` and `facts_touched`."""

    @classmethod
    def of(cls, heading: NoteHeading, end: int, items: list[LabelledItem]) -> Self:
        dated = leading_date(heading.text)
        title = dated.string[dated.end() :].lstrip("]*_ ").lstrip("—–-:| ") if dated else heading.text
        return cls(heading.start, end, day_of(dated), title, {item.key: item for item in reversed(items)})

    def field(self, key: str) -> str:
        return self.items[key].text if key in self.items else ""

    @property
    def sources(self) -> tuple[str, ...]:
        return sources_in(self.field("src"))

    @property
    def summary(self) -> str:
        return self.field("summary")

    @property
    def mentions(self) -> list[str]:
        return link_targets(self.field("mentions"))

    @property
    def touched(self) -> list[str]:
        return [key_name(key) for part in self.field("facts_touched").split(",") if (key := part.strip(" `—–-"))]

    @property
    def scores(self) -> dict[str, tuple[float | None, str]]:
        """By key, the fact's score and its route."""
        found = _FACT_SCORE.findall(self.field("fact_scores"))
        return {key_name(key): (float(score) if score else None, route.lower()) for key, score, route in found}


def cites(text: str) -> bool:
    return _SRC.search(text) is not None
