"""Where a text names a person, and whom an ask is aimed at. It knows names from the headers, and no language."""

import re
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache

from nicknames import NickNamer

from pulse.language.sentences import Extent, split_sentences
from pulse.language.tokens import fold, is_unspaced

_WORD = re.compile(r"[^\W\d_]+")
_AFTER_NAME = re.compile(r"[(<|\[]| - | via ")
_SETS_OFF = re.compile(r" ?[,:–—，：、]| -")
_GREETING_WORDS = 3


def mentions(text: str, names: Iterable[str]) -> list[Extent]:
    """The words that are a first name, a surname, a nickname or a chat handle of one of these people."""
    forms = frozenset().union(*map(_forms, names))
    found = [Extent(*word.span()) for word in _WORD.finditer(text) if fold(word[0]) in forms]
    return found + [Extent(*run.span()) for form in forms if is_unspaced(form) for run in re.finditer(form, text)]


def is_aimed_at(text: str, ask: Extent, name: str, others: Sequence[str], writer: str = "") -> bool | None:
    """Whether an ask is for this person or for one of the others. None if the text names nobody for it."""
    asked = ask.of(text)
    if any(
        asked.startswith(":", one.end) and not _WORD.search(asked, 0, one.start) for one in mentions(asked, [writer])
    ):
        return False  # An action item that its writer gives to themselves.
    for sentence in reversed(split_sentences(text[: ask.end])):
        words = sentence.of(text)
        # "The office will close" does not name Will, unless its writer types no capitals at all.
        named = [
            one
            for one in mentions(words, [name])
            if words.islower() or not one.of(words).islower() or _is_set_off(words, one)
        ]
        is_called = any(_is_set_off(words, one) for one in named)
        if not is_called and any(_opens(words, one) for one in mentions(words, others)):
            return False
        if is_called or (named and sentence.overlaps(ask)):
            return True
    return None


def _is_set_off(sentence: str, name: Extent) -> bool:
    """As in "Sam, please", "Hi Sam" and "@sam". Whoever is only copied in comes last."""
    is_last = not _WORD.search(sentence, name.end)
    if is_last or _SETS_OFF.match(sentence, name.end):
        return not is_last or len(_WORD.findall(sentence, 0, name.start)) <= _GREETING_WORDS
    return sentence.endswith("@", 0, name.start)


def _opens(sentence: str, name: Extent) -> bool:
    """ "Bo, could you", "@bo" and "Dag Bo," call Bo. "Ask Bo for the keys" does not."""
    return len(_WORD.findall(sentence, 0, name.start)) <= 1 and _is_set_off(sentence, name)


@lru_cache(1024)
def _forms(name: str) -> frozenset[str]:
    words = [word for word in _WORD.findall(fold(_AFTER_NAME.split(name[:100])[0])) if len(word) > 1]
    if not words:
        return frozenset()
    first, last = words[0], words[-1]
    familiar = _nicknames().nicknames_of(first) | _nicknames().canonicals_of(first)
    return frozenset({first, last, first + last, first[0] + last, *filter(str.isalpha, familiar)})


@cache
def _nicknames() -> NickNamer:
    return NickNamer()
