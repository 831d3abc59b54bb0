"""Finds the running notes among a journal's lines, and cuts them into entries."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, IntEnum, auto
from itertools import accumulate

from canon.dates import YEAR_MONTH_DAY, day_of
from canon.markdown.scanner import HEADING_MARKER, LIST_MARKER, BlockKind, open_fence, scan, split_lines
from canon.text import slug
from pulse.errors import UsageError

TAG = re.compile(r"[ \t]*<!--[ \t]*\[(?P<name>/?t_[0-9a-f]{6}|multi)\][ \t]*-->\s*")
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
_TABLE_OR_QUOTE = re.compile(r"\s*+([|>])")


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


def read_lines(text: str) -> list[JournalLine]:
    """Together they are the text again. Tags change no other line's role."""
    raws = split_lines(text)
    plain = [_as_markdown(raw) for raw in raws]
    markdown = "".join(plain)
    blocks = {block.start: block for block in scan(markdown)}
    unclosed = max(blocks) if open_fence(markdown) else None
    lines = []
    for raw, offset in zip(raws, accumulate(map(len, plain), initial=0), strict=False):
        if offset not in blocks and offset < len(markdown):
            lines.append(JournalLine(raw, LineRole.INSIDE))
        elif tag := TAG.fullmatch(raw):
            lines.append(JournalLine(raw, LineRole.TAG, tag["name"]))
        elif blocks[offset].kind in (BlockKind.CODE, BlockKind.FORMULA):
            lines.append(JournalLine(raw, LineRole.UNCLOSED if offset == unclosed else LineRole.CODE))
        else:
            lines.append(_read(raw, blocks[offset].level))
    return lines


def without_tags(text: str) -> str:
    lines = read_lines(text)
    kept = "".join(line.raw for line in lines if line.role is not LineRole.TAG)
    # After a last line with no line end, the closing tag brought one of its own.
    ends_in_bare_tag = lines and lines[-1].role is LineRole.TAG and lines[-1].raw == lines[-1].text
    return kept.removesuffix("\n").removesuffix("\r") if ends_in_bare_tag else kept


def _as_markdown(raw: str) -> str:
    """Return a line as the scanner should see it: a tag as nothing, and `#**Notes**` as a heading."""
    if TAG.fullmatch(raw):
        return ""
    line = raw.lstrip("\ufeff").rstrip("\r\n").replace("#**", "# **", 1) + "\n"
    # Percent signs that decorate a rule or a banner would otherwise open a comment.
    return line.replace("%", "=") if "%%" in line and _read(raw).role is not LineRole.TEXT else line


def _is_banner(raw: str, carried: re.Match[str]) -> bool:
    """It says nothing else, or is set off as a whole and says little else. A bullet that says more is a note."""
    rest = raw[: carried.start()] + raw[carried.end() :]
    if not _BANNER_WORDS.sub("", rest):
        return True
    return len(rest) <= _BANNER_CHARS and bool(_SET_OFF.fullmatch(raw.strip()))


def _read(raw: str, level: int = 0) -> JournalLine:
    if not raw.strip():
        return JournalLine(raw, LineRole.BLANK)
    if _END.fullmatch(raw):
        return JournalLine(raw, LineRole.END)
    if _RULE.fullmatch(raw):
        return JournalLine(raw, LineRole.RULE)
    found = _CARRIED.search(raw)
    day = day_of(found)
    if found and day and _is_banner(raw, found):
        return JournalLine(raw, LineRole.BANNER, day.isoformat())
    return JournalLine(raw, LineRole.TEXT, level=level)


class JournalError(UsageError):
    """Its message follows the file's name."""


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


def sections(lines: Sequence[JournalLine], heading: str) -> list[range]:
    """The lines under each such heading, since one file may hold several days."""
    wanted = _name(heading)
    starts = [number for number, line in enumerate(lines) if line.level and _name(line.text) == wanted]
    limits = [*starts[1:], len(lines)]
    found = [range(start + 1, _end(lines, start, limit)) for start, limit in zip(starts, limits, strict=False)]
    for number, line in enumerate(lines[: found[-1].stop] if found else lines):
        if line.role is LineRole.UNCLOSED:
            raise JournalError(f"has a code block from line {number + 1} that is never closed. Close it first.")
    if not found:
        raise JournalError(
            f"has no heading “# {heading.lstrip('# ')}”. Add it, or name another with --heading or `journal.heading`."
        )
    return found


def entries(lines: Sequence[JournalLine], section: range) -> list[JournalEntry]:
    found: list[JournalEntry] = []
    gap, date = Gap.BREAK, None
    for number, thread, multi in _with_threads(lines, section):
        line = lines[number]
        if line.role is LineRole.BLANK:
            gap = max(gap, Gap.BLANK)
        elif line.role in (LineRole.RULE, LineRole.BANNER):
            gap, date = Gap.BREAK, line.value or date
        elif found and found[-1].end == number and _continues(line, lines[number - 1]):
            found[-1] = replace(found[-1], end=number + 1)
        else:
            found.append(JournalEntry(number, number + 1, line, "", gap, date, thread, multi))
            gap = Gap.NOTHING
    return [replace(one, text="\n".join(line.text for line in lines[one.start : one.end])) for one in found]


def shown(lines: Sequence[JournalLine], section: range) -> Iterator[JournalLine]:
    """A section without its banners, and without the blank lines and rules of a banner that has nothing under it."""
    parts: list[list[JournalLine]] = [[]]
    for line in lines[section.start : section.stop]:
        if line.role is LineRole.BANNER:
            parts.append([])
        else:
            parts[-1].append(line)
    for part in parts:
        if any(line.role not in (LineRole.BLANK, LineRole.RULE) for line in part):
            yield from part


def _with_threads(lines: Sequence[JournalLine], section: range) -> Iterator[tuple[int, str | None, bool]]:
    """Each line that is no tag, with what the tags around it say."""
    thread, multi, opened = None, False, 0
    for number in section:
        name = lines[number].value
        if lines[number].role is not LineRole.TAG:
            yield number, thread, multi
        elif thread is None and name.startswith("t_"):
            thread, opened = name, number
        elif thread and name == "multi":
            multi = True
        elif name == f"/{thread}":
            thread, multi = None, False
        else:
            cause = f"is inside {thread}, which line {opened + 1} opened" if thread else "is in no thread"
            raise JournalError(f"has the tag [{name}] on line {number + 1}, which {cause}. Mend or delete the tags.")
    if thread:
        raise JournalError(f"opens {thread} on line {opened + 1} and never closes it. Mend or delete that tag.")


def _continues(line: JournalLine, previous: JournalLine) -> bool:
    signs = [match and match[1] for match in map(_TABLE_OR_QUOTE.match, (line.raw, previous.raw))]
    return line.role is LineRole.INSIDE or (signs[0] is not None and signs[0] == signs[1])


def _end(lines: Sequence[JournalLine], heading: int, limit: int) -> int:
    below, level = range(heading + 1, limit), lines[heading].level
    marked = (number for number in below if lines[number].role is LineRole.END)
    headed = (number for number in below if 0 < lines[number].level <= level)
    return next(marked, None) or next(headed, limit)


def _name(heading: str) -> str:
    return slug(heading[:500], 500) or heading.strip("\ufeff#*_ \t")
