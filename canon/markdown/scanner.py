"""Finds Markdown's structure in linear time. In code, comments and formulas nothing is a heading, item or link."""

import re
from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple

SPACE = r"[ \t\xa0\u2000-\u200a\u202f\u3000]"
"""Phones, web pages and East Asian keyboards give other spaces, which look the same to whoever types them."""
LIST_MARKER = r"(?:[-*+]|\d{1,9}[.)])"
HEADING_MARKER = r"[#]{1,6}"
_HEAD = re.compile(
    rf"""\ufeff? (?=(?P<opening>(?:{SPACE}*\r?\n)*+---{SPACE}*\r?\n)?)
        (?: (?P=opening) (?P<yaml>.*?) ^(?:---|\.\.\.){SPACE}*(?:\r?\n|\Z) )?""",
    re.VERBOSE | re.MULTILINE | re.DOTALL,
)
_LONE_CR = re.compile(r"\r(?!\r?\n)")
_BLOCK = re.compile(
    rf"""(?!\Z) (?: (?:(?!\t){SPACE}){{0,3}} (?P<hashes>{HEADING_MARKER}) (?!\S)
                  | {SPACE}*+ (?!(?P<rule>[-*])(?:\ *+(?P=rule)){{2,}}+[ \t\r]*+$)
                    (?P<bullet>{LIST_MARKER}) {SPACE}++ (?:\[(?P<checkbox>.)\](?!\S))? )? (?P<text>.*) \n?""",
    re.VERBOSE | re.MULTILINE,
)
# Each alternative starts with a fixed character, so that the search leaps over all others.
_OPENER = re.compile(
    rf"""\n (?:[ \t>]|{LIST_MARKER}[ \t])*+ (?P<mark>`{{3,}}+(?!.*`)|~{{3,}}+|\$\$)
       | \n[ \t\r\n]*(?=\n) | \\[^\r\n] | ``*+ | <!-- | %%""",
    re.VERBOSE,
)
# An empty match means that it is never closed. The marks of Pulse and of the Kanban plugin close nobody's comment.
_CLOSERS = {
    "<!--": r"-->|(?=<!-- *(?:/?(?i:pulse):|\w+ [0-9a-f]{14} -->|ask \w+:))|\Z",
    "%%": r"(?=%% kanban:settings)|(?<!\\)%%|\Z",
    "$$": r"(?<!\\)\$\$|\Z",
}
_IN_A_LIST = re.compile(rf"{LIST_MARKER}?{SPACE}")
_INDENT = re.compile(f"{SPACE}*")
_INDENTED_LINES = re.compile(r"(?:(?:\r?\n[ \t]*+(?=\r?\n))*+\r?\n(?: {4}|\t)[^\r\n]*+)++")
_TICKS_OR_NEW_BLOCK = re.compile(rf"`++|\n[ \t]*+(?:\r?\n|(?:{LIST_MARKER}|[#|])[ \t]|##|```|~~~|<!--|%%)")
_CONFLICT_MARKER = re.compile(r"^(?:<{7} |={7}\r?$|>{7} )", re.MULTILINE)
_LONGEST_INLINE_CODE = 2000
# Unicode sets these characters aside for a program's own use. Each masks one kind of literal text.
_CODE, _INLINE_CODE, _COMMENT, _FORMULA = "\ufdd0", "\ufdd1", "\ufdd2", "\ufdd3"
_MASKS = {"<!--": _COMMENT, "%%": _COMMENT, "$$": _FORMULA}

BlockKind = Enum("BlockKind", "FRONTMATTER HEADING ITEM CODE COMMENT FORMULA BLANK PROSE")


class MarkdownBlock(NamedTuple):
    """One line, together with the further lines of any code block, comment or formula that opens in it."""

    kind: BlockKind
    start: int
    lines: range
    raw: str
    """With its line end, so that the blocks together are the text again."""
    visible: str = ""
    """`raw` without its comments."""
    text: str = ""
    """The words of a heading, item or line of prose: no marker, checkbox or comment."""
    marker: str = ""
    checkbox: str = ""

    @property
    def end(self) -> int:
        """Where its line end begins."""
        return self.start + len(self.raw.rstrip("\r\n"))

    @property
    def level(self) -> int:
        """A heading's level, and 0 for any other block."""
        return self.marker.count("#")

    @property
    def indent(self) -> int:
        return len(next(_INDENT.finditer(self.raw))[0].expandtabs(4))

    def after_marker(self, *, comments: bool = False) -> str:
        """Return all that follows the marker, including any checkbox."""
        return (self.raw if comments else self.visible).strip().removeprefix(self.marker).lstrip()


def scan(text: str) -> Iterator[MarkdownBlock]:
    """Yield a text's blocks. A BOM counts as frontmatter."""
    start = head(text).end()
    line = len(split_lines(text[:start].removeprefix("\ufeff")))
    if start:
        yield MarkdownBlock(BlockKind.FRONTMATTER, 0, range(line), text[:start])
    masked = _LONE_CR.sub("\n", _masked(text, {mask: mask for mask in (_CODE, _COMMENT, _FORMULA)}))
    for match in _BLOCK.finditer(masked, start):
        raw = text[match.start() : match.end()]
        lines = range(line, line + 1) if raw == match[0] else range(line, line + len(split_lines(raw)))
        line = lines.stop
        kind = _kind(match)
        if kind in (BlockKind.CODE, BlockKind.FORMULA):
            yield MarkdownBlock(kind, match.start(), lines, raw, raw)
        else:
            visible, words = match[0].replace(_COMMENT, ""), match["text"].replace(_COMMENT, "").strip()
            marker = match["hashes"] or match["bullet"] or ""
            yield MarkdownBlock(kind, match.start(), lines, raw, visible, words, marker, match["checkbox"] or "")


def head(text: str) -> re.Match[str]:
    """Match what precedes the body. The group `opening` without `yaml` means frontmatter that is never closed."""
    return next(_HEAD.finditer(text))


def split_lines(text: str) -> list[str]:
    """Split a text into lines with their ends. Unlike `str.splitlines`, it splits only at CR and LF."""
    return re.findall(r"[^\r\n]*+(?:\r{0,2}\n|\r)|[^\r\n]++", text)


def prose(text: str) -> str:
    """Return the text at its own length, with a control character in place of all that is not prose."""
    return _masked(text, dict.fromkeys((_CODE, _INLINE_CODE, _COMMENT, _FORMULA), "\x1a"))


def blanked(text: str) -> str:
    """Return the text at its own length, with spaces in place of frontmatter, code blocks, comments and formulas."""
    return _masked(text, dict.fromkeys((_CODE, _COMMENT, _FORMULA), " "))


def replacing(old: str, new: str) -> str:
    """Return what takes the place of `old`: `new`, which may be empty, with the comments and line end of `old`."""
    comments = [old[start:end] for mask, start, end in _literals(old) if mask == _COMMENT]
    kept = " ".join(filter(None, [new, *comments]))
    return kept + old.removeprefix(old.rstrip("\r\n")) if kept else ""


def open_fence(text: str) -> str:
    """Return the fence that would close a code block which runs to the end of the text, if there is one."""
    # Only such a block takes in the line added here.
    unclosed = "".join(text[start:] for _, start, end in _literals(f"{text}\n.") if end > len(text))
    return unclosed.removesuffix(unclosed.lstrip(unclosed[:1]))


def find_marked(text: str, opening: str, closing: str) -> re.Match[str] | None:
    """Match the first block between two comments of these patterns, with the group `inner`. A lone one claims none."""
    first = None
    for mask, start, end in _literals(text) if re.search(opening, text) else ():
        if mask == _COMMENT and re.compile(opening).match(text, start):
            first = start
        elif mask == _COMMENT and first is not None and re.compile(closing).match(text, start):
            return re.compile(f"{opening}(?P<inner>(?s:.*)){closing}").fullmatch(text, first, end)
    return None


def conflict_start(text: str) -> int | None:
    """Return where git's first conflict markers begin, if there are any outside code and comments."""
    if "<<<<<<< " not in text:
        return None
    body_start = head(text).end()
    markers = list(_CONFLICT_MARKER.finditer(text[:body_start] + blanked(text)[body_start:]))
    place = "".join(marker[0][0] for marker in markers).find("<=>")
    return markers[place].start() if place >= 0 else None


def _kind(block: re.Match[str]) -> BlockKind:
    if _CODE in block[0] or _FORMULA in block[0]:
        return BlockKind.CODE if _CODE in block[0] else BlockKind.FORMULA
    if block["hashes"] or block["bullet"]:
        return BlockKind.HEADING if block["hashes"] else BlockKind.ITEM
    if block[0].replace(_COMMENT, "").strip():
        return BlockKind.PROSE
    return BlockKind.COMMENT if _COMMENT in block[0] else BlockKind.BLANK


def _masked(text: str, fills: dict[str, str]) -> str:
    """Fill the kinds of literal text that `fills` names. What precedes the body becomes empty lines."""
    position = head(text).end()
    pieces = ["\n" * position]
    for mask, start, end in _literals(text):
        if mask in fills:
            pieces += [text[position:start], fills[mask] * (end - start)]
            position = end
    return "".join([*pieces, text[position:]])


def _literals(text: str) -> Iterator[tuple[str, int, int]]:
    """Yield the mask, start and end of each piece of code, comment and formula. A comment left open is plain text."""
    shift = head(text).end() - 1
    body = "\n" + _LONE_CR.sub("\n", text[shift + 1 :])
    searched = dict.fromkeys(_CLOSERS, 0)  # So that many unclosed comments cost one search.
    position = 0
    while opener := _OPENER.search(body, position):
        mark = opener["mark"] or opener[0]
        start, position = opener.end() - len(mark), opener.end()
        end = None
        if mark in _CLOSERS and start >= searched[mark]:
            closer = next(re.compile(_CLOSERS[mark]).finditer(body, position))
            searched[mark] = closer.end()
            end = closer.end() if closer[0] else None
        elif mark[0] in "`~":
            end = _end_of_fence(opener) if opener["mark"] else _end_of_ticks(opener)
        elif mark[0] == "\n" and start and not _IN_A_LIST.match(body, body.rfind("\n", 0, start) + 1):
            indented = _INDENTED_LINES.match(body, position)
            start = position + 1
            end = indented.end() if indented else None
        if end:
            mask = _INLINE_CODE if opener[0][0] == "`" else _MASKS.get(mark, _CODE)
            yield mask, shift + start, shift + end
            position = end


def _end_of_fence(opener: re.Match[str]) -> int:
    """Find the closing fence. Without one, the code runs to the end of its quotation or of the text."""
    closing = rf"\n[ \t>]*+{opener['mark']}{opener['mark'][0]}*+(?=[ \t\r]*+(?:\n|\Z))"
    end_of_quote = r"|(?=\n[ \t]*+(?!>))" if ">" in opener[0] else ""
    found = re.compile(closing + end_of_quote).search(opener.string, opener.end())
    return found.end() if found else len(opener.string)


def _end_of_ticks(opener: re.Match[str]) -> int | None:
    for found in _TICKS_OR_NEW_BLOCK.finditer(opener.string, opener.end(), opener.end() + _LONGEST_INLINE_CODE):
        if found[0] == opener[0] or found[0][0] == "\n":
            return found.end() if found[0] == opener[0] else None
    return None
