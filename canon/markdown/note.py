"""The structure of a State + Log note. Nothing is normalized, so an edit changes its own lines and no other byte."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Self
from unicodedata import normalize

from canon.dates import parse_written_date
from canon.markdown import literal_spans
from canon.markdown.document import Document
from canon.text import one_line, unescape

WIKILINK = re.compile(r"\[\[([^\[\]|#\n]*+)[^\[\]\n]*+\]\]")
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?"
    r"|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_DAY = r"\d\d?(?:st|nd|rd|th)?"
DATE = re.compile(
    rf"""(?<![\w./]) (?: (?P<year>\d{{4}}) [-/.\u2010-\u2013] (?P<month>\d\d?) [-/.\u2010-\u2013] (?P<day>\d\d?)
                       | \d\d?[-/.]\d\d?[-/.]\d{{4}} | \d\d?/\d\d?/\d\d
                       | (?:{_DAY}[\s-]{_MONTH} | {_MONTH}\s{_DAY}) ,?[\s-]\d{{4}} ) (?!\d)""",
    re.VERBOSE | re.IGNORECASE,
)
MONTH_AND_DAY = re.compile(rf"\b(?:{_DAY} {_MONTH}|{_MONTH} {_DAY}\b)", re.IGNORECASE)
_DATE_OPENER = re.compile(r"[\[*_ ]*+(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*+,? )?", re.IGNORECASE)
_SOURCE = re.compile(
    r"`([^`\n]++)`|(?<![\w+.-])([a-z][\w+.-]*+://[^\s`]*[^\s`,;)>]|\[\[[^\[\]\n]++\]\]|frontmatter\b)", re.IGNORECASE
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
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_FENCE = re.compile(r"`{3,}|~{3,}")
_HEADING = re.compile(r" {0,3}(#{1,6})[ \t\xa0]+(\S.*)")
_BULLET = re.compile(r"([ \t]*+)(?:[-*+]|\d{1,9}[.)])[ \t\xa0]++")
_LABEL = re.compile(r"\*\*([^*]+?)(?::\*\*|\*\*:)|__(\w[\w -]*?)(?::__|__:)|(\w[\w-]*+(?: [\w-]++){0,2}):(?!\S)")


def key_name(label: str) -> str:
    """`Last contact`, `last-contact` and `last_contact` are one key."""
    return re.sub(r"[\s-]+", "_", unescape(label).strip().casefold())


def name_key(name: str) -> str:
    """The spelling by which a name is looked up. macOS stores accents decomposed, and mail has them composed."""
    return normalize("NFC", one_line(name)).casefold()


def day_of(found: re.Match[str] | None) -> date | None:
    """The day that a match of DATE means, unless it is none or could be two."""
    try:
        if found and found["year"]:
            day = date(int(found["year"]), int(found["month"]), int(found["day"]))
            return day if 1900 <= day.year < 3000 else None
        return date.fromisoformat(parse_written_date(found[0]).isoformat()[:10]) if found else None
    except ValueError:
        return None


def first_day(text: str) -> date | None:
    return day_of(DATE.search(text))


def leading_date(text: str) -> re.Match[str] | None:
    opener = _DATE_OPENER.match(text)
    return DATE.match(text[opener.end() if opener else 0 :])


def sources_in(text: str) -> tuple[str, ...]:
    return tuple(source for quoted, bare in _SOURCE.findall(text) if (source := (quoted or bare).strip()))


def without_sources(text: str) -> str:
    return _SOURCE.sub("", text)


def cited(sources: tuple[str, ...]) -> str:
    return " + ".join(f"`{source}`" for source in sources)


def link_targets(text: str) -> list[str]:
    """The notes that a text links to, without folder, heading or label."""
    return [target.rstrip("\\").rpartition("/")[2].removesuffix(".md").strip() for target in WIKILINK.findall(text)]


def mirror(value: str) -> str:
    """What the frontmatter keeps of a State value."""
    return unescape(one_line(value).partition(" — ")[0]).strip()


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


@dataclass(frozen=True, slots=True)
class Edit:
    """Puts `lines`, which have no line ends, in place of the lines from `start` up to `end`."""

    start: int
    end: int
    lines: Sequence[str]


class Note:
    def __init__(self, text: str) -> None:
        self.document = Document(text)
        self._bom = "\ufeff" * text.startswith("\ufeff")
        head: list[str] = _LINE.findall(text, len(self._bom), self.document.body_start)
        self.lines: list[str] = head + _LINE.findall(text, self.document.body_start)
        self.body_start = len(head)
        self.fenced: set[int] = set()
        """The lines that start within code or a comment, where nothing is structure."""
        self.open_fence = ""
        """What would close a code block that runs to the end."""
        self._find_fenced()
        self.headings = [
            NoteHeading(number, len(heading[1]), heading[2].strip())
            for number in range(self.body_start, len(self.lines))
            if (heading := _HEADING.match(self.lines[number])) and number not in self.fenced
        ]

    def __str__(self) -> str:
        return self._bom + "".join(self.lines)

    @cached_property
    def sections(self) -> list[NoteSection]:
        tops = [heading for heading in self.headings if heading.level <= 2]
        ends = [*(heading.start for heading in tops), len(self.lines)][1:]
        return [
            NoteSection(top.text.strip("*_:# \t\xa0").casefold() if top.level == 2 else "", top.start, end)
            for top, end in zip(tops, ends, strict=True)
        ]

    def named(self, name: str) -> list[NoteSection]:
        return [section for section in self.sections if section.name == name]

    @cached_property
    def log(self) -> NoteSection | None:
        """The main Log: the first after State, else the last."""
        logs, states = self.named("log"), self.named("state")
        return next((log for log in logs if states and log.start > states[0].start), logs[-1] if logs else None)

    @cached_property
    def bullets(self) -> list[Bullet]:
        """Those of every State section, in order."""
        return [Bullet.of(item) for state in self.named("state") for item in self._items(state.start, state.end)]

    @cached_property
    def state(self) -> dict[str, Bullet]:
        """By key, the bullet that holds now: of two with one key, the newer."""
        current: dict[str, Bullet] = {}
        for bullet in self.bullets:
            if bullet.key not in current or (bullet.day or date.min) > (current[bullet.key].day or date.min):
                current[bullet.key] = bullet
        return current

    @cached_property
    def entries(self) -> list[LogEntry]:
        """Those of the main Log, in order."""
        if self.log is None:
            return []
        headings = [one for one in self.headings_between(self.log.start, self.log.end) if one.level == 3]
        bounds = pairwise([*(heading.start for heading in headings), self.log.end])
        return [
            LogEntry.of(heading, end, list(self._items(start, end)))
            for heading, (start, end) in zip(headings, bounds, strict=True)
        ]

    def headings_between(self, start: int, end: int) -> list[NoteHeading]:
        first, last = (bisect_left(self.headings, line, key=lambda one: one.start) for line in (start, end))
        return self.headings[first:last]

    def line(self, number: int) -> str:
        return self.lines[number].removesuffix("\n").removesuffix("\r")

    def content_end(self, start: int, end: int) -> int:
        """`end`, less the empty lines before it."""
        while end > start and not self.lines[end - 1].strip():
            end -= 1
        return end

    def item_end(self, start: int) -> int:
        """Past a bullet and whatever is indented under it."""
        end, indent = start + 1, _indent(self.lines[start])
        while end < len(self.lines) and self.lines[end].strip() and _indent(self.lines[end]) > indent + 1:
            if end in self.fenced or _HEADING.match(self.lines[end]):
                break
            end += 1
        return end

    def edited(self, edits: Iterable[Edit]) -> "Note":
        """Edits must not overlap. Those at one place go in in the order given."""
        ordered = sorted(edits, key=lambda edit: (edit.start, edit.end))
        newline, lines, done, closer = self.document.newline, list[str](), 0, self.open_fence
        for edit in ordered:
            lines += self.lines[done : edit.start]
            if edit.lines and lines and not lines[-1].endswith("\n"):
                lines[-1] += newline
            if closer and edit.lines and edit.start == len(self.lines):
                lines.append(closer + newline)
                closer = ""
            lines += [line + newline for line in edit.lines]
            done = edit.end
        return Note(self._bom + "".join(lines + self.lines[done:])) if ordered else self

    def _find_fenced(self) -> None:
        text = self.document.text
        starts = list(accumulate(map(len, self.lines), initial=len(self._bom)))[:-1]
        # Only a code block that is never closed takes in the line added here.
        for start, end in literal_spans(f"{text}\n.", self.document.body_start):
            if text.find("\n", start, end) >= 0:
                self.fenced.update(range(bisect_left(starts, start), bisect_left(starts, end)))
            if end > len(text) and (fence := _FENCE.match(text, start)):
                self.open_fence = fence[0]

    def _items(self, start: int, end: int) -> Iterator[LabelledItem]:
        number = start + 1
        while number < end:
            bullet = None if number in self.fenced else _BULLET.match(self.lines[number])
            after = self.item_end(number) if bullet else number + 1
            if bullet and len(bullet[1]) < 4 and (label := _LABEL.match(self.lines[number], bullet.end())):
                yield self._item(number, after, label)
            number = after

    def _item(self, start: int, after: int, label: re.Match[str]) -> LabelledItem:
        """A wrapped bullet goes on in the next lines. What follows its source, or is a list, is the owner's."""
        parts = [label.string[label.end() :].strip()]
        for line in self.lines[start + 1 : after]:
            if _BULLET.match(line) or (cites(parts[-1]) and not line.lstrip().startswith(("·", "+"))):
                break
            parts.append(line.strip())
        text = " ".join(parts).replace("\xa0", " ").strip()
        return LabelledItem(start, start + len(parts), (label[1] or label[2] or label[3]).strip(), text)


def _indent(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip(" \t"))].expandtabs(4))
