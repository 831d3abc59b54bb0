"""Finds and replaces mentions, however they are spelled, and leaves the text around them."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from canon.markdown.scanner import LIST_MARKER
from canon.text import slug
from pulse.language.tokens import split_words

MARK = "(forgotten)"

_ITEM = re.compile(rf"[ \t]*{LIST_MARKER}[ \t]+(?:\[.\] )?(.*)", re.DOTALL)
_LABELLED = re.compile(r"[\w ]{1,20}: ")
_JOINT = r"\s{1,9}|[-_.+'’]|%20"
_NOTHING = "(?!)"
_UNSPACED = "\u0e00"
"""From here on, scripts may put nothing between two words."""


class Redactor:
    def __init__(
        self,
        *,
        phrases: Sequence[str] = (),
        exact: Sequence[str] = (),
        links: Sequence[str] = (),
        spared: Iterable[str] = (),
    ) -> None:
        """`phrases` match in any case, with or without accents, and in a file's name; `exact` only as they are.

        `links` are names of files. A mention that is part of a `spared` text is none.
        """
        sought = {one: _loose(one) for one in phrases if slug(one)} | {one: re.escape(one) for one in exact}
        anything = re.compile(_any(sought))
        kept = {one: _loose(one) for one in spared if anything.search(one)}
        self._spared = re.compile(_any(kept))
        self._pattern = re.compile(f"{_link(links)}|{_any(sought | kept)}")
        longest = (max(_words(one), key=len, default=one) for one in (*sought, *links))
        self._clues = {_folded(form) for word in longest for form in _forms(word)}

    def finds(self, text: str) -> bool:
        return self._may_find(text) and any(not self._spared.fullmatch(one[0]) for one in self._pattern.finditer(text))

    def redact(self, text: str) -> str:
        return self._pattern.sub(self._replacement, text) if self._may_find(text) else text

    def without_items(self, text: str) -> str:
        """List items, and lines such as "Good to know: ...", go whole if they hold a mention."""
        lines = text.splitlines(keepends=True)
        kept = (line for line in lines if not ((_ITEM.match(line) or _LABELLED.match(line)) and self.finds(line)))
        return self.redact("".join(kept))

    def without_lines(self, text: str) -> str:
        return "\n".join(line for line in text.split("\n") if not self.finds(line))

    def is_bare_item(self, line: str) -> bool:
        """Whether a line is a list item with nothing in it but a mention."""
        item = _ITEM.match(line)
        return item is not None and self.finds(line) and self.redact(item[1]).strip("\"' \t\r\n") == MARK

    def opens_item(self, line: str) -> bool:
        item = _ITEM.match(line)
        return item is not None and self.redact(item[1]).startswith(MARK) and not item[1].startswith(MARK)

    def _may_find(self, text: str) -> bool:
        """Far quicker than the pattern, and most of a vault names nobody."""
        folded = _folded(text)
        return any(clue in folded for clue in self._clues)

    def _replacement(self, match: re.Match[str]) -> str:
        text, (start, end) = match.string, match.span()
        if self._spared.fullmatch(match[0]):
            return match[0]
        joined = re.search(r"[-_]", text[max(start - 1, 0) : start] + text[end : end + 1] + match[0])
        in_an_id = joined and match[0].islower() and not re.search(r"[\s\[]", match[0])
        return MARK.strip("()") if in_an_id else MARK


def _loose(phrase: str) -> str:
    composed = unicodedata.normalize("NFC", phrase)
    words, gaps = _words(phrase), re.findall(r"(?<=[^\W_])[\W_]+(?=[^\W_])", composed)
    joints = [f"(?:{_JOINT}|{_escapable(gap)}{'|' if gap in ('’', chr(39)) else ''})" for gap in gaps]
    pattern = "".join(_spellings(word) + joint for word, joint in zip(words, [*joints, ""], strict=True))
    turned = f"|{re.escape(words[1])}, {re.escape(words[0])}" if len(words) == 2 else ""
    vowel_sign = f"{composed[-1]}?" if unicodedata.category(composed[-1]).startswith("M") else ""
    return f"(?i:{pattern}){vowel_sign}{turned}"


def _spellings(word: str) -> str:
    return f"(?:{'|'.join(map(re.escape, _forms(word)))})"


def _forms(word: str) -> list[str]:
    return list(dict.fromkeys(filter(None, [word, slug(word, 1000), unicodedata.normalize("NFD", word)])))


def _words(phrase: str) -> list[str]:
    return split_words(unicodedata.normalize("NFC", phrase))


def _folded(text: str) -> str:
    """Turkish has four letters i, which the pattern takes for one."""
    return text.casefold().replace("\u0307", "").replace("ı", "i")


def _escapable(gap: str) -> str:
    return "".join(rf"\\?{re.escape(char)}" for char in gap)


def _any(patterns: dict[str, str]) -> str:
    """Whole words only, the longest text first."""
    texts = sorted(patterns, key=len, reverse=True)
    unspaced = {text for text in texts if any(char >= _UNSPACED and char.isalpha() for char in slug(text))}
    words = "|".join(patterns[text] for text in texts if text not in unspaced) or _NOTHING
    rest = "|".join(patterns[text] for text in texts if text in unspaced) or _NOTHING
    return rf"(?:(?<![^\W_])|(?<=%20))(?:{words})(?![^\W_])|{rest}"


def _link(names: Iterable[str]) -> str:
    targets = "|".join(map(re.escape, names)) or _NOTHING
    return rf"!?\[\[(?:[^\[\]|#\n]{{0,300}}/)?(?i:{targets})(?:\.md)?(?:\\?[|#][^\[\]\n]{{0,300}})?\]\]"
