"""Finds the running notes among a journal's lines, and cuts them into entries."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, IntEnum, auto
from itertools import accumulate, groupby, pairwise

from canon.dates import YEAR_MONTH_DAY, day_of
from canon.markdown.scanner import HEADING_MARKER, LIST_MARKER, BlockKind, open_fence, scan, split_lines
from canon.text import slug
from pulse.errors import UsageError

_TAG = re.compile(r"[ \t]*<!--[ \t]*\[(?P<name>/?t_[0-9a-f]{6}|multi)\][ \t]*-->\s*")
_RULE = re.compile(r"\s*+([-*_=%#─━═—])(?:\s*+\1){2,}+\s*+")
_END = re.compile(r"[\s*_\\]*+%[%\s*_]*+running\s++end[%\s*_]*+", re.IGNORECASE)
_CARRIED = re.compile(rf"carried[\s-]++over\s++from\W*+(?:[a-z]++\W++)?{YEAR_MONTH_DAY}(?!\d)", re.I)
_BANNER_WORDS = re.compile(
    r"[\W_]|(?:notes?|items?|tasks?|running|section|content|below|following|the|are|were|was|is|begin|start|end|of"
    r"|(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?)(?![a-z])",
    re.IGNORECASE,
)
_SET_OFF = re.compile(rf"{HEADING_MARKER} .*|(?!{LIST_MARKER} |\[\[)(?:> *)?[^\w\s>\"“'`].*[^\w\s.!?\"”'`]|_.*_")
_BANNER_CHARS = 100


class JournalError(UsageError):
    """A journal that cannot be segmented. Its message follows the file's name."""


class LineRole(Enum):
    TEXT = auto()
    CODE = auto()
    INSIDE = auto()
    """It goes on with the frontmatter, code block or comment of the line before."""
    UNCLOSED = auto()
    """It opens a code block that never ends."""
    BLANK = auto()
    RULE = auto()
    BANNER = auto()
    TAG = auto()
    END = auto()


@dataclass(frozen=True, slots=True)
class JournalLine:
    raw: str
    """With its line end."""
    role: LineRole
    value: str = ""
    """A banner's date, or what a tag has between its brackets."""
    level: int = 0
    """A heading's level."""

    @property
    def text(self) -> str:
        return self.raw.rstrip("\r\n")

    @property
    def line_end(self) -> str:
        return self.raw[len(self.text) :]


class Gap(IntEnum):
    """What lies between an entry and the one before."""

    NOTHING = 0
    BLANK = 1
    BREAK = 2


@dataclass(frozen=True, slots=True)
class JournalEntry:
    """What a judge assigns: one line, or a whole code block, comment, table or quotation."""

    start: int
    end: int
    """Both count the journal's lines from 0, and `end` is the one after its last."""
    first: JournalLine
    text: str
    gap: Gap
    date: str | None
    """Of the banner that it is under."""
    thread: str | None = None
    multi: bool = False


def read_lines(text: str) -> list[JournalLine]:
    """Split a journal into lines, each with its role. Tags change no other line's role."""
    raw_lines = split_lines(text)
    markdown_lines = [_as_markdown(raw) for raw in raw_lines]
    markdown = "".join(markdown_lines)
    blocks = {block.start: block for block in scan(markdown)}
    unclosed = max(blocks) if open_fence(markdown) else None
    lines = []
    for raw, offset in zip(raw_lines, accumulate(map(len, markdown_lines), initial=0), strict=False):
        if offset not in blocks and offset < len(markdown):
            lines.append(JournalLine(raw, LineRole.INSIDE))
        elif tag := _TAG.fullmatch(raw):
            lines.append(JournalLine(raw, LineRole.TAG, tag["name"]))
        elif blocks[offset].kind in (BlockKind.CODE, BlockKind.FORMULA):
            lines.append(JournalLine(raw, LineRole.UNCLOSED if offset == unclosed else LineRole.CODE))
        else:
            lines.append(_read_line(raw, blocks[offset].level))
    return lines


def without_tags(text: str) -> str:
    lines = read_lines(text)
    kept = "".join(line.raw for line in lines if line.role is not LineRole.TAG)
    # After a last line with no line end, the closing tag brought one of its own.
    ends_in_bare_tag = lines and lines[-1].role is LineRole.TAG and not lines[-1].line_end
    return kept.removesuffix("\n").removesuffix("\r") if ends_in_bare_tag else kept


def find_sections(lines: Sequence[JournalLine], heading: str) -> list[range]:
    """Return the lines under each such heading, since one file may hold several days."""
    wanted = _heading_key(heading)
    starts = [number for number, line in enumerate(lines) if line.level and _heading_key(line.text) == wanted]
    sections = [range(start + 1, _section_end(lines, start, limit)) for start, limit in pairwise([*starts, len(lines)])]
    for number, line in enumerate(lines[: sections[-1].stop] if sections else lines):
        if line.role is LineRole.UNCLOSED:
            raise JournalError(f"has a code block from line {number + 1} that is never closed. Close it first.")
    if not sections:
        name = heading.lstrip("# ")
        raise JournalError(f"has no heading “# {name}”. Add it, or name another with --heading or `journal.heading`.")
    return sections


def read_entries(lines: Sequence[JournalLine], section: range) -> list[JournalEntry]:
    entries: list[JournalEntry] = []
    gap = Gap.BREAK
    date = None
    for number, thread, multi in _lines_with_threads(lines, section):
        line = lines[number]
        if line.role is LineRole.BLANK:
            gap = max(gap, Gap.BLANK)
        elif line.role in (LineRole.RULE, LineRole.BANNER):
            gap = Gap.BREAK
            date = line.value or date
        elif entries and entries[-1].end == number and _continues_block(line, lines[number - 1]):
            entries[-1] = replace(entries[-1], end=number + 1)
        else:
            entries.append(JournalEntry(number, number + 1, line, "", gap, date, thread, multi))
            gap = Gap.NOTHING
    return [replace(entry, text="\n".join(line.text for line in lines[entry.start : entry.end])) for entry in entries]


def without_banners(lines: Sequence[JournalLine], section: range) -> Iterator[JournalLine]:
    """Yield a section's lines, less its banners and the blank lines and rules of one that has nothing under it."""
    for is_banner, run in groupby(lines[section.start : section.stop], lambda line: line.role is LineRole.BANNER):
        part = list(run)
        if not is_banner and any(line.role not in (LineRole.BLANK, LineRole.RULE) for line in part):
            yield from part


def _as_markdown(raw: str) -> str:
    """Return a line as the scanner should see it: a tag as nothing, and `#**Notes**` as a heading."""
    if _TAG.fullmatch(raw):
        return ""
    line = raw.lstrip("\ufeff").rstrip("\r\n").replace("#**", "# **", 1) + "\n"
    # Percent signs that decorate a rule or a banner would otherwise open a comment.
    return line.replace("%", "=") if "%%" in line and _read_line(raw).role is not LineRole.TEXT else line


def _read_line(raw: str, level: int = 0) -> JournalLine:
    if not raw.strip():
        return JournalLine(raw, LineRole.BLANK)
    if _END.fullmatch(raw):
        return JournalLine(raw, LineRole.END)
    if _RULE.fullmatch(raw):
        return JournalLine(raw, LineRole.RULE)
    carried = _CARRIED.search(raw)
    day = day_of(carried)
    if carried and day and _is_banner(raw, carried):
        return JournalLine(raw, LineRole.BANNER, day.isoformat())
    return JournalLine(raw, LineRole.TEXT, level=level)


def _is_banner(raw: str, carried: re.Match[str]) -> bool:
    """Whether a line says nothing but "carried over from", or is set off as a whole and says little else."""
    rest = raw[: carried.start()] + raw[carried.end() :]
    return not _BANNER_WORDS.sub("", rest) or (len(rest) <= _BANNER_CHARS and bool(_SET_OFF.fullmatch(raw.strip())))


def _heading_key(heading: str) -> str:
    return slug(heading[:500], 500) or heading.strip("\ufeff#*_ \t")


def _section_end(lines: Sequence[JournalLine], heading: int, limit: int) -> int:
    """Find the end marker, or else the next heading that is no deeper."""
    below = range(heading + 1, limit)
    markers = (number for number in below if lines[number].role is LineRole.END)
    headings = (number for number in below if 0 < lines[number].level <= lines[heading].level)
    return next(markers, None) or next(headings, limit)


def _lines_with_threads(lines: Sequence[JournalLine], section: range) -> Iterator[tuple[int, str | None, bool]]:
    """Yield the number of each line that is no tag, its thread, and whether that is marked `multi`."""
    thread: str | None = None
    multi = False
    opened_on = 0
    for number in section:
        name = lines[number].value
        if lines[number].role is not LineRole.TAG:
            yield number, thread, multi
        elif thread is None and name.startswith("t_"):
            thread = name
            opened_on = number + 1
        elif thread and name == "multi":
            multi = True
        elif name == f"/{thread}":
            thread, multi = None, False
        else:
            cause = f"is inside {thread}, which line {opened_on} opened" if thread else "is in no thread"
            raise JournalError(f"has the tag [{name}] on line {number + 1}, which {cause}. Mend or delete the tags.")
    if thread:
        raise JournalError(f"opens {thread} on line {opened_on} and never closes it. Mend or delete that tag.")


def _continues_block(line: JournalLine, previous: JournalLine) -> bool:
    """Whether a line is in the code block, comment, table or quotation of the one before."""
    sign = line.raw.lstrip()[:1]
    return line.role is LineRole.INSIDE or (sign in ("|", ">") and previous.raw.lstrip().startswith(sign))
