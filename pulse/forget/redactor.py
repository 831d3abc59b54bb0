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
    """Finds `phrases` in any case, with or without accents, and in a file's name, and `exact` texts only as they are.

    `links` are names of files, to be found in wikilinks. A mention that is part of a `spared` text is none.
    """

    def __init__(
        self,
        phrases: Sequence[str] = (),
        exact: Sequence[str] = (),
        links: Sequence[str] = (),
        spared: Iterable[str] = (),
    ) -> None:
        sought = {phrase: _any_spelling(phrase) for phrase in phrases if slug(phrase)}
        sought |= {text: re.escape(text) for text in exact}
        any_sought = re.compile(_any_of(sought))
        kept = {text: _any_spelling(text) for text in spared if any_sought.search(text)}
        self._spared = re.compile(_any_of(kept))
        self._pattern = re.compile(f"{_link_to(links)}|{_any_of(sought | kept)}")
        longest_words = (max(_words(text), key=len, default=text) for text in (*sought, *links))
        self._clues = {_folded(form) for word in longest_words for form in _forms(word)}

    def finds(self, text: str) -> bool:
        matches = self._pattern.finditer(text)
        return self._may_find(text) and any(not self._spared.fullmatch(match[0]) for match in matches)

    def redact(self, text: str) -> str:
        return self._pattern.sub(self._replacement, text) if self._may_find(text) else text

    def without_items(self, text: str) -> str:
        """Redact a text. List items, and lines such as "Good to know: ...", go whole if they hold a mention."""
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
        """Whether a line is a list item that begins with a mention."""
        item = _ITEM.match(line)
        return item is not None and self.redact(item[1]).startswith(MARK) and not item[1].startswith(MARK)

    def _may_find(self, text: str) -> bool:
        """Rule a text out far more quickly than the pattern can. Most of a vault names nobody."""
        folded = _folded(text)
        return any(clue in folded for clue in self._clues)

    def _replacement(self, match: re.Match[str]) -> str:
        if self._spared.fullmatch(match[0]):
            return match[0]
        with_neighbours = match.string[max(match.start() - 1, 0) : match.end() + 1]
        in_an_id = re.search(r"[-_]", with_neighbours) and match[0].islower() and not re.search(r"[\s\[]", match[0])
        return MARK.strip("()") if in_an_id else MARK


def _any_spelling(phrase: str) -> str:
    """Return a pattern for a phrase in any case and however its words are joined, and for "Silva, Ana"."""
    composed = unicodedata.normalize("NFC", phrase)
    words = _words(phrase)
    joints = [*map(_joint, re.findall(r"(?<=[^\W_])[\W_]+(?=[^\W_])", composed)), ""]
    spellings = ("|".join(map(re.escape, _forms(word))) for word in words)
    pattern = "(?i:" + "".join(f"(?:{word}){joint}" for word, joint in zip(spellings, joints, strict=True)) + ")"
    if unicodedata.category(composed[-1]).startswith("M"):
        pattern += f"{composed[-1]}?"  # A final vowel sign is part of no word.
    if len(words) == 2:
        pattern += f"|{re.escape(words[1])}, {re.escape(words[0])}"
    possessive = re.escape(slug(f"{phrase}'s", 1000))  # As it stands in a file's name, with no apostrophe.
    return f"{pattern}|(?<=-){possessive}|{possessive}(?=-)"


def _joint(gap: str) -> str:
    """Return a pattern for what may stand for the gap between two words. An apostrophe may be left out."""
    escapable = "".join(rf"\\?{re.escape(char)}" for char in gap)
    return f"(?:{_JOINT}|{escapable}|)" if gap in ("’", "'") else f"(?:{_JOINT}|{escapable})"


def _forms(word: str) -> list[str]:
    return list(dict.fromkeys(filter(None, [word, slug(word, 1000), unicodedata.normalize("NFD", word)])))


def _words(phrase: str) -> list[str]:
    return split_words(unicodedata.normalize("NFC", phrase))


def _folded(text: str) -> str:
    # Turkish has four letters i, which the pattern takes for one.
    return text.casefold().replace("\u0307", "").replace("ı", "i")


def _any_of(patterns: dict[str, str]) -> str:
    """Join the patterns of some texts, the longest text first, so that they match only whole words."""
    texts = sorted(patterns, key=len, reverse=True)
    unspaced = {text for text in texts if any(char >= _UNSPACED and char.isalpha() for char in slug(text))}
    words = "|".join(patterns[text] for text in texts if text not in unspaced) or _NOTHING
    rest = "|".join(patterns[text] for text in texts if text in unspaced) or _NOTHING
    return rf"(?:(?<![^\W_])|(?<=%20))(?:{words})(?![^\W_])|{rest}"


def _link_to(names: Iterable[str]) -> str:
    targets = "|".join(map(re.escape, names)) or _NOTHING
    return rf"!?\[\[(?:[^\[\]|#\n]{{0,300}}/)?(?i:{targets})(?:\.md)?(?:\\?[|#][^\[\]\n]{{0,300}})?\]\]"
