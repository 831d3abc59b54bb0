"""A journal's lines, and what each is: text, a tag, a banner, or the inside of something that cannot be cut."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto

from canon.document import Document
from canon.prose import literal_spans

TAG = re.compile(r"[ \t]*<!--[ \t]*\[(?P<name>/?t_[0-9a-f]{6}|multi)\][ \t]*-->\s*")

_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]++")
_RULE = re.compile(r"\s*+([-*_=%#─━═—])(?:\s*+\1){2,}+\s*+")
_END = re.compile(r"[\s*_\\]*+%[%\s*_]*+running\s++end[%\s*_]*+", re.IGNORECASE)
_CARRIED = re.compile(r"carried[\s-]++over\s++from\W*+(?:[a-z]++\W++)?(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?!\d)", re.I)
_BANNER_WORDS = re.compile(
    r"[\W_]|(?:notes?|items?|tasks?|running|section|content|below|following|the|are|were|was|is|begin|start|end|of"
    r"|(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?)(?![a-z])",
    re.IGNORECASE,
)
_SET_OFF = re.compile(r"#{1,6} .*|(?![-*+] |\[\[)(?:> *)?[^\w\s>\"“'`].*[^\w\s.!?\"”'`]|_.*_")
_BANNER_CHARS = 100


class LineRole(Enum):
    TEXT = auto()
    INSIDE = auto()
    """It goes on with the code block or comment of the line before."""
    UNCLOSED = auto()
    """It opens a code block that never ends."""
    BLANK = auto()
    RULE = auto()
    BANNER = auto()
    TAG = auto()
    END = auto()
    FRONTMATTER = auto()


@dataclass(frozen=True, slots=True)
class JournalLine:
    raw: str
    """With its line end."""
    role: LineRole
    value: str = ""
    """A banner's date, or what a tag has between its brackets."""

    @property
    def text(self) -> str:
        return self.raw.rstrip("\r\n")


def read_lines(text: str) -> list[JournalLine]:
    """Together they are the text again. Tags change no other line's role."""
    raws: list[str] = _LINE.findall(text)
    tags = [TAG.fullmatch(raw) for raw in raws]
    plain = ["" if tag else _without_ornaments(raw.rstrip("\r\n")) + "\n" for raw, tag in zip(raws, tags, strict=True)]
    lines = []
    for raw, tag, role in zip(raws, tags, _fixed_roles(plain), strict=True):
        if role:
            lines.append(JournalLine(raw, role))
        else:
            lines.append(JournalLine(raw, LineRole.TAG, tag["name"]) if tag else _read(raw))
    return lines


def without_tags(text: str) -> str:
    lines = read_lines(text)
    kept = "".join(line.raw for line in lines if line.role is not LineRole.TAG)
    # After a last line with no line end, the closing tag brought one of its own.
    ends_in_bare_tag = lines and lines[-1].role is LineRole.TAG and lines[-1].raw == lines[-1].text
    return kept.removesuffix("\n").removesuffix("\r") if ends_in_bare_tag else kept


def _without_ornaments(line: str) -> str:
    """Percent signs that decorate a rule or a banner would otherwise open a comment."""
    return line.replace("%", "=") if "%%" in line and _read(line).role is not LineRole.TEXT else line


def _fixed_roles(plain: list[str]) -> Iterator[LineRole | None]:
    """For each line, the role that its place gives it, whatever it says."""
    text = "".join(plain)
    start, offset = Document(text).body_start, 0
    spans = literal_spans(f"{text}\n.", start)
    span = next(spans, None)
    for line in plain:
        while span and span[1] <= offset:
            span = next(spans, None)
        if start and offset + len(line) <= start:
            yield LineRole.FRONTMATTER
        elif span and span[0] < offset:
            yield LineRole.INSIDE
        else:
            yield LineRole.UNCLOSED if span and span[1] > len(text) and span[0] < offset + len(line) else None
        offset += len(line)


def _is_banner(raw: str, carried: re.Match[str]) -> bool:
    """It says nothing else, or is set off as a whole and says little else. A bullet that says more is a note."""
    rest = raw[: carried.start()] + raw[carried.end() :]
    if not _BANNER_WORDS.sub("", rest):
        return True
    return len(rest) <= _BANNER_CHARS and bool(_SET_OFF.fullmatch(raw.strip()))


def _read(raw: str) -> JournalLine:
    if not raw.strip():
        return JournalLine(raw, LineRole.BLANK)
    if _END.fullmatch(raw):
        return JournalLine(raw, LineRole.END)
    if _RULE.fullmatch(raw):
        return JournalLine(raw, LineRole.RULE)
    found = _CARRIED.search(raw)
    if found and _is_banner(raw, found):
        return JournalLine(raw, LineRole.BANNER, f"{found[1]}-{found[2]:0>2}-{found[3]:0>2}")
    return JournalLine(raw, LineRole.TEXT)
