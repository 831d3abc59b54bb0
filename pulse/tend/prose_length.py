"""Counts the words that a note says itself, without the headings, embeds, queries and labels of a template."""

import re
from collections.abc import Iterable

from canon.markdown.links import links_in
from canon.markdown.scanner import BlockKind, MarkdownBlock
from pulse.language.tokens import is_unspaced

_NOT_SAID = re.compile(r"\{\{[^{}]*\}\}|<%[^%]*%>|\[!\w+\]|(?<!\S)[#^][\w/-]+|(?<!\w)\w+://\S+")
_EMPTY_LABEL = re.compile(r"\W*(?:\w+ ){0,4}\w+[*_]*:[:*_\s]*")
_CHARS_OF_AN_UNSPACED_WORD = 2
_READ_CHARS = 2000


def prose_length(blocks: Iterable[MarkdownBlock]) -> int:
    written = (block for block in blocks if not block.level and block.kind not in (BlockKind.CODE, BlockKind.COMMENT))
    return sum(_length(block.after_marker(comments=False)[:_READ_CHARS]) for block in written)


def _length(line: str) -> int:
    links = links_in(line)
    for link in reversed(links):
        line = f"{line[: link.span[0]]} {line[link.span[1] :]}"
    line = _NOT_SAID.sub(" ", line)
    words = [] if _EMPTY_LABEL.fullmatch(line) else [word for word in line.split() if any(map(str.isalnum, word))]
    count = sum(len(word) // _CHARS_OF_AN_UNSPACED_WORD if is_unspaced(word) else 1 for word in words)
    # A link in a sentence is one of its words, and tending may have made it of one.
    return count + sum(not link.embed for link in links) if count else 0
