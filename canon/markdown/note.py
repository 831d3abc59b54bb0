"""The structure of a State + Log note. Nothing is normalized, so an edit changes its own lines and no other byte."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, Self

from canon.dates import day_of, first_day, leading_date
from canon.errors import BadInputError
from canon.markdown.document import Document
from canon.markdown.headings import current_headings, heading_key
from canon.markdown.links import link_targets
from canon.markdown.scanner import BlockKind, MarkdownBlock, open_fence, split_lines
from canon.markdown.self_sources import CitedPlace, NoteLocation, cited_place
from canon.text import name_key, one_line, unescape

_SOURCE = re.compile(
    r"`([^`\n]++)`|(?<![\w+.-])([a-z][\w+.-]*+://[^\s`]*[^\s`,;)>]|\[\[[^\[\]\n]++\]\]|frontmatter\b)", re.IGNORECASE
)
UNSOURCED_KEYS = ("artifacts", "links", "related", "channels", "people")
"""The only State keys that may lack a source."""
ENTRY_KEYS = ("src", "mentions", "summary", "facts_touched", "fact_scores", "asserted_by")
DELETED = "deleted"
"""Stands for the route in `fact-scores`, so that nothing brings the fact back."""
_SRC = re.compile(
    r"""[·•]\ *+ (?:\*\*)?src:(?:\*\*)?
      | (?:[(|,;—–-]\ ?)? (?<![\w\\])src: (?=\ *+(?:`|\[\[|frontmatter|[\w+.-]{1,40}://))""",
    re.VERBOSE | re.IGNORECASE,
)
SCORE = re.compile(r"\bscore: *+(\d{1,2}(?:[.,]\d+)?)", re.IGNORECASE)
_FACT_SCORE = re.compile(r"(?:^|[`,])([^`,=]++)= *+(\d{1,2}(?:\.\d+)?)? *+\((\w+)\)")
_LABEL = re.compile(r"\*\*([^*]+?)(?::\*\*|\*\*:)|__(\w[\w -]*?)(?::__|__:)|(\w[\w-]*+(?: [\w-]++){0,2}):(?!\S)")
# A dash in a link's name starts no remark.
_LINK_OR_DASH = re.compile(r"\[\[[^\[\]]*+\]\]|\[[^\[\]]*+\]\(|( [-\u2010-\u2015\u2212\u2e3a\u2e3b\ufe58\uff0d]++ )")


class NoteSection(NamedTuple):
    """The lines from a heading of level 1 or 2 to the next."""

    name: str
    """`state` or `log`, whatever their headings. Else in lower case, without emphasis, and empty under the title."""
    start: int
    end: int


class Bullet(NamedTuple):
    """A bullet of the form `- **label:** text`: a fact of State, or a field of a Log entry."""

    start: int
    end: int
    after: int
    """The line past whatever is indented under it."""
    label: str
    key: str
    text: str
    """Markdown, as written but for its comments. `value` is the part before any `src:`."""
    value: str
    citations: tuple[str, ...]
    """The text after each `src:`. A sound fact has one."""
    sources: tuple[str, ...]
    day: date | None
    score: float | None
    self_sources: tuple[str, ...] = ()
    """Citations of the note itself, which `sources` leaves out."""

    @classmethod
    def of(cls, text: str, label: str = "", start: int = 0, end: int = 0, after: int = 0) -> Self:
        value, *citations = _SRC.split(text)
        tail = " ".join(citations)
        scored = SCORE.search(without_sources(tail))
        score = float(scored[1].replace(",", ".")) if scored else None
        day = max(filter(None, (first_day(without_sources(citation)) for citation in citations)), default=None)
        key = key_name(label)
        return cls(start, end, after, label, key, text, value.strip(), tuple(citations), sources_in(tail), day, score)


@dataclass(frozen=True, slots=True)
class LogEntry:
    start: int
    end: int
    day: date | None
    title: str
    items: dict[str, Bullet]
    """By key, such as `src` and `facts_touched`."""
    self_sources: tuple[str, ...] = ()

    def field(self, key: str) -> str:
        return self.items[key].text if key in self.items else ""

    @property
    def sources(self) -> tuple[str, ...]:
        return tuple(source for source in sources_in(self.field("src")) if source not in self.self_sources)

    @property
    def summary(self) -> str:
        return self.field("summary")

    @property
    def mentions(self) -> list[str]:
        return link_targets(self.field("mentions"))

    @property
    def touched(self) -> list[str]:
        keys = (part.strip(" `—–-") for part in self.field("facts_touched").split(","))
        return [key_name(key) for key in keys if key]

    @property
    def scores(self) -> dict[str, tuple[float | None, str]]:
        """By key, the fact's score and its route."""
        found = _FACT_SCORE.findall(self.field("fact_scores"))
        return {key_name(key): (float(score) if score else None, route.lower()) for key, score, route in found}


class Edit(NamedTuple):
    """Puts `lines`, which have no line ends, in place of the lines from `start` up to `end`."""

    start: int
    end: int
    lines: Sequence[str]


class Note:
    def __init__(self, source: str | Document, location: NoteLocation | None = None) -> None:
        self.location = location or NoteLocation()
        self.document = Document(source) if isinstance(source, str) else source
        self.lines = split_lines(self.document.text.removeprefix("\ufeff"))
        self.open_fence = open_fence(self.document.text)

    def __str__(self) -> str:
        return self.document.text

    @cached_property
    def sections(self) -> list[NoteSection]:
        tops = [block for block in self.document.blocks if block.level in (1, 2) and block.text]
        names = (current_headings().section_of(top.text) if top.level == 2 else "" for top in tops)
        bounds = pairwise([*(top.lines.start for top in tops), len(self.lines)])
        return [NoteSection(name, start, end) for name, (start, end) in zip(names, bounds, strict=True)]

    def named(self, name: str) -> list[NoteSection]:
        return [section for section in self.sections if section.name == name]

    @cached_property
    def log(self) -> NoteSection | None:
        """The main Log: the first after State, else the last."""
        logs, states = self.named("log"), self.named("state")
        return next((log for log in logs if states and log.start > states[0].start), logs[-1] if logs else None)

    @cached_property
    def bullets(self) -> list[Bullet]:
        """The facts of every State section, in order."""
        written = (bullet for state in self.named("state") for bullet in self._bullets(state.start, state.end))
        return list(map(self._without_self_sources, written))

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
        """The entries of the main Log, in order."""
        return [
            replace(entry, self_sources=own) if (own := self._self_sources(entry.sources, entry.day)) else entry
            for entry in self._written_entries
        ]

    def is_cited_by(self, source: str) -> bool:
        """Whether a source is this note itself. A passage outside its State and Log is a source like any other."""
        place = cited_place(source)
        return place is not None and self.location.is_cited_by(place, self._names) and not self._is_passage(place)

    @cached_property
    def _written_entries(self) -> list[LogEntry]:
        if self.log is None:
            return []
        headings = [heading for heading in self.headings(self.log.start, self.log.end) if heading.level == 3]
        bounds = pairwise([*(heading.lines.start for heading in headings), self.log.end])
        entries = []
        for heading, (start, end) in zip(headings, bounds, strict=True):
            dated = leading_date(heading.text)
            title = dated.string[dated.end() :].lstrip("]*_ ").lstrip("—–-:| ") if dated else heading.text
            items = {item.key: item for item in reversed(self._bullets(start, end))}
            entries.append(LogEntry(start, end, day_of(dated), title, items))
        return entries

    def headings(self, start: int, end: int) -> list[MarkdownBlock]:
        return [block for block in self._blocks(start, end) if block.level and block.text]

    def line(self, number: int) -> str:
        return self.lines[number].removesuffix("\n").removesuffix("\r")

    def content_end(self, start: int, end: int) -> int:
        """Return `end`, less the empty lines before it."""
        while end > start and not self.lines[end - 1].strip():
            end -= 1
        return end

    def edited(self, edits: Iterable[Edit]) -> "Note":
        """Apply edits, which must not overlap. Those at one place go in in the order given."""
        newline, closer = self.document.newline, self.open_fence
        lines: list[str] = []
        done = 0
        for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
            lines += self.lines[done : edit.start]
            if edit.lines and lines and not lines[-1].endswith("\n"):
                lines[-1] += newline
            if closer and edit.lines and edit.start == len(self.lines):
                lines.append(closer + newline)
                closer = ""
            lines += [line + newline for line in edit.lines]
            done = edit.end
        bom = "\ufeff" if str(self).startswith("\ufeff") else ""
        return Note("".join([bom, *lines, *self.lines[done:]]), self.location) if lines or done else self

    def _without_self_sources(self, bullet: Bullet) -> Bullet:
        own = self._self_sources(bullet.sources, bullet.day)
        others = tuple(source for source in bullet.sources if source not in own)
        return bullet._replace(sources=others, self_sources=own) if own else bullet

    def _self_sources(self, sources: tuple[str, ...], day: date | None) -> tuple[str, ...]:
        return tuple(source for source in sources if self.is_cited_by(source) or self._was_cited_by(source, day))

    def _was_cited_by(self, source: str, day: date | None) -> bool:
        """Whether a source is this note under an earlier name, in one of the two forms that release 0.1.0 wrote."""
        place = cited_place(source)
        if place is None or not source.startswith("obsidian://"):
            return False
        is_groomed = (place.heading == "state" and not day) or place.heading in self._entry_names
        return is_groomed and self.location.was_cited_by(place, self._names)

    def _is_passage(self, place: CitedPlace) -> bool:
        """Whether a place in this note holds something else than its facts, or is an entry with a source of its own."""
        heading = heading_key(place.heading.rpartition("#")[2])
        kept = [section for section in self.sections if section.name in ("state", "log")]
        sourced = {entry.start for entry in self._written_entries if not all(map(cited_place, entry.sources))}
        for block in self.document.blocks:
            is_heading = block.level > 1 and heading_key(block.text) == heading
            if is_heading or (heading.startswith("^") and block.text.casefold().endswith(heading)):
                line = block.lines.start
                return line in sourced or not any(section.start <= line < section.end for section in kept)
        return False

    @cached_property
    def _entry_names(self) -> set[str]:
        return {name_key(f"{entry.day} {entry.title}") for entry in self._written_entries if entry.day}

    @cached_property
    def _names(self) -> list[str]:
        """Its title and aliases, which a rename of the file leaves as they are."""
        with suppress(BadInputError):
            aliases = self.document.fields.get("aliases")
            names = [self.document.title, *(aliases if isinstance(aliases, list) else [aliases])]
            return [name for name in names if isinstance(name, str)]
        return []

    def _blocks(self, start: int, end: int) -> list[MarkdownBlock]:
        blocks = self.document.blocks
        first, last = (bisect_left(blocks, line, key=lambda block: block.lines.start) for line in (start, end))
        return blocks[first:last]

    def _bullets(self, start: int, end: int) -> list[Bullet]:
        groups: list[list[MarkdownBlock]] = []
        for block in self._blocks(start, end):
            first = groups[-1][0] if groups else block
            is_under = first.kind is BlockKind.ITEM and block.indent > first.indent + 1
            if is_under and block.kind not in (BlockKind.BLANK, BlockKind.HEADING):
                groups[-1].append(block)
            else:
                groups.append([block])
        return list(filter(None, map(_bullet, groups)))


def key_name(label: str) -> str:
    """Spell a label as a key: `Last contact`, `last-contact` and `last_contact` are the same."""
    return re.sub(r"[\s-]+", "_", unescape(label).strip().casefold())


def sources_in(text: str) -> tuple[str, ...]:
    return tuple(filter(None, ((quoted or bare).strip() for quoted, bare in _SOURCE.findall(text))))


def without_sources(text: str) -> str:
    return _SOURCE.sub("", text)


def cited(sources: tuple[str, ...]) -> str:
    return " + ".join(f"`{source}`" for source in sources)


def without_remark(value: str) -> str:
    """Return a State value up to its first spaced dash of any kind, on one line."""
    line = one_line(value)
    return next((line[: found.start()] for found in _LINK_OR_DASH.finditer(line) if found[1]), line)


def mirror(value: str) -> str:
    """Return what the frontmatter keeps of a State value: no remark, escapes or backticks."""
    return unescape(without_remark(value)).replace("`", "").strip()


def _bullet(blocks: list[MarkdownBlock]) -> Bullet | None:
    """Read an item and what is indented under it. What follows its source, or is no prose, is the owner's."""
    item = blocks[0]
    label = _LABEL.match(item.after_marker())
    if not label or item.kind is not BlockKind.ITEM or item.raw.index(item.marker) >= 4:
        return None
    parts = [label.string[label.end() :].strip()]
    for block in blocks[1:]:
        if block.kind is not BlockKind.PROSE or (_SRC.search(parts[-1]) and not block.text.startswith(("·", "+"))):
            break
        parts.append(block.text)
    text = " ".join(parts).replace("\xa0", " ").strip()
    name = (label[1] or label[2] or label[3]).strip()
    return Bullet.of(text, name, item.lines.start, blocks[len(parts) - 1].lines.stop, blocks[-1].lines.stop)
