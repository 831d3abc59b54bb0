"""Tells a Markdown text's prose from its code, comments and formulas, in which nothing is a link or a heading."""

import re
from collections.abc import Iterator

_OPENER = re.compile(
    r"""^(?P<lead>(?:[ \t>]|[-*+][ \t]|\d+[.)][ \t])*+)(?:(?P<fence>`{3,}+(?![^\n]*`)|~{3,}+)|(?P<formula>\$\$))
      | (?<=\S)[ \t\r]*+\n(?:[ \t\r]*+\n)++(?P<indented>(?=[ ]{4}|\t))
      | \\[^\r\n] | (?P<ticks>`++) | (?P<comment><!--|%%)""",
    re.MULTILINE | re.VERBOSE,
)
_IN_A_LIST = re.compile(r"[ \t]|[-*+][ \t]|\d+[.)][ \t]")
_INDENTED_LINES = re.compile(r"[^\r\n]*+(?:(?:\r?\n[ \t]*+(?=\r?\n))*+\r?\n(?: {4}|\t)[^\r\n]*+)*+")
_TICKS_OR_NEW_BLOCK = re.compile(r"`++|\n[ \t]*+(?:\r?\n|[-*+#|][ \t]|\d+[.)][ \t]|#{2}|```|~~~)")
_END_OF_QUOTE = r"|(?=\n[ \t]*+(?!>))"
_CLOSERS = {"<!--": "-->", "%%": "%%", "$$": "$$"}
_LONGEST_INLINE_CODE = 2000
_BLANK = "\x1a"


def literal_spans(text: str, start: int = 0) -> Iterator[tuple[int, int]]:
    """Where each piece of code, comment or formula starts and ends. A fence that is never closed runs to the end."""
    body, position = text[start:], 0
    last = {closer: body.rfind(closer) for closer in _CLOSERS.values()}
    while opener := _OPENER.search(body, position):
        end = _end_of(opener, body, last)
        if end and opener.lastgroup:
            yield start + opener.start(opener.lastgroup), start + end
        position = end or opener.end()


def prose(text: str, start: int = 0) -> str:
    """The text at its own length, with all that is not prose, or lies before `start`, blanked out."""
    pieces, position = [_BLANK * (start - 1), "\n" * bool(start)], start
    for first, end in literal_spans(text, start):
        pieces += [text[position:first], _BLANK * (end - first)]
        position = end
    return "".join([*pieces, text[position:]])


def _end_of(opener: re.Match[str], text: str, last: dict[str, int]) -> int | None:
    after = opener.end()
    if fence := opener["fence"]:
        closing = rf"\n[ \t>]*+{fence[0]}{{{len(fence)},}}+(?=[ \t\r]*+(?:\n|\Z))"
        found = re.compile(closing + _END_OF_QUOTE * (">" in opener["lead"])).search(text, after)
        return found.end() if found else len(text)
    if opener["ticks"]:
        for found in _TICKS_OR_NEW_BLOCK.finditer(text, after, after + _LONGEST_INLINE_CODE):
            if found[0] == opener["ticks"] or found[0][0] == "\n":
                return found.end() if found[0] == opener["ticks"] else None
    elif opener["indented"] is not None:
        lines = _INDENTED_LINES.match(text, after)
        if lines and not _IN_A_LIST.match(text, text.rfind("\n", 0, opener.start()) + 1):
            return lines.end()
    elif (closer := _CLOSERS.get(opener["comment"] or opener["formula"])) and last[closer] >= after:
        return text.index(closer, after) + len(closer)
    return None
