"""Finds what is private in a whole conversation, and keeps it out of any line that is made from its words."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate

from adapters.sources.items import Message
from canon.text import WORD, fold
from pulse.language.privacy import HIDDEN
from pulse.language.privacy.named import named
from pulse.language.privacy.shapes import shaped
from pulse.language.privacy.tokens import Token, plain_signs, tokenize
from pulse.language.sentences import Extent

_BETWEEN_TEXTS = "\n\f\n"
_LEAST_REPEATED_CHARS = 4
_MESSAGES_BACK = 6
_END_CHARS = 1500
_HIDDEN_RUN = re.compile(rf"{HIDDEN}(?:[ /-]*{HIDDEN})+")


class Secrets:
    """What is private in some texts that follow each other, such as the subjects and messages of a thread.

    They are read as one, since a cue can stand in one text and its secret in the next. `also` matches what else
    to count as a secret.
    """

    def __init__(self, texts: Sequence[str], also: re.Pattern[str] | None = None) -> None:
        self._texts = texts
        whole = plain_signs(_BETWEEN_TEXTS.join(texts))
        tokens = tokenize(whole)
        values = _merged(named(whole, tokens))
        self._values = {keys[0]: keys for value in values if (keys := _repeatable(value.of(whole)))}
        others = [Extent(*other.span()) for other in also.finditer(whole)] if also else []
        found = _merged([*values, *shaped(whole), *self._repeats(tokens), *others])
        self._private = "\n".join(fold(secret.of(whole)) for secret in found)
        value_words = {word for value in values for word in WORD.findall(fold(value.of(whole)))}
        self._telltales = value_words | {word for word in WORD.findall(fold(whole)) if not word.isalpha()}
        """The words that give a secret away, unless they also stand outside every secret."""
        self._public_words = set(WORD.findall(fold(_replaced(whole, found, lambda _: " "))))
        self._places = _by_text(texts, found)

    def replaced(self, index: int, stand_in: Callable[[str], str]) -> str:
        """Return one of the texts, with a stand-in for each secret."""
        return _replaced(self._texts[index], self._places[index], stand_in)

    def hide_in(self, line: str) -> str:
        """Hide the secrets in a line made of these texts' words, even a part of one that has lost its cue."""
        tokens = tokenize(plain_signs(line))
        parts = [Extent(token.start, token.end) for token in tokens if self._is_part(token)]
        hidden = _replaced(line, _merged([*parts, *self._repeats(tokens)]), lambda _: HIDDEN)
        return _HIDDEN_RUN.sub(HIDDEN, hidden)

    def _is_part(self, token: Token) -> bool:
        unseen = set(WORD.findall(token.key)) - self._public_words
        if not self._telltales.isdisjoint(unseen):
            return True
        # A plain word in a link or an address, such as a name, gives nothing away.
        is_plain = token.word.isalpha() and (token.word.islower() or token.word.istitle())
        return bool(unseen) and not is_plain and token.key in self._private

    def _repeats(self, tokens: Sequence[Token]) -> Iterator[Extent]:
        """Yield each place where a named secret stands again, with or without its cue."""
        for index, token in enumerate(tokens):
            keys = self._values.get(token.key, ())
            run = tokens[index : index + len(keys)]
            if keys and keys == tuple(other.key for other in run):
                yield Extent(token.start, run[-1].end)


def secrets_of(message: Message, earlier: Sequence[Message] | None) -> Secrets:
    """Return the secrets of a message, and of as much of its thread as a judge is shown."""
    before = [text for other in (earlier or ())[-_MESSAGES_BACK:] for text in (other.subject, _ends(other.text))]
    return secrets_in((*before, message.subject, message.text))


@lru_cache(32)  # A thread is looked at for each title, and each time that a request is laid out.
def secrets_in(texts: tuple[str, ...], also: re.Pattern[str] | None = None) -> Secrets:
    return Secrets(texts, also)


def masked(text: str) -> str:
    """Return a text with all that it shows to be private hidden."""
    return Secrets([text]).replaced(0, lambda _: HIDDEN)


def _ends(text: str) -> str:
    return text if len(text) <= 2 * _END_CHARS else f"{text[:_END_CHARS]}\n{text[-_END_CHARS:]}"


def _repeatable(value: str) -> tuple[str, ...]:
    return tuple(token.key for token in tokenize(value)) if _LEAST_REPEATED_CHARS <= len(value) <= 300 else ()


def _merged(extents: Iterable[Extent]) -> list[Extent]:
    merged: list[Extent] = []
    for extent in sorted(extents):
        if merged and extent.start <= merged[-1].end:
            merged[-1] = Extent(merged[-1].start, max(merged[-1].end, extent.end))
        else:
            merged.append(extent)
    return merged


def _by_text(texts: Sequence[str], found: Iterable[Extent]) -> list[list[Extent]]:
    """Return each text's own share of the places in the joined text."""
    starts = [0, *accumulate(len(text) + len(_BETWEEN_TEXTS) for text in texts)]
    places: list[list[Extent]] = [[] for _ in texts]
    for secret in found:
        for index in range(bisect_right(starts, secret.start) - 1, bisect_right(starts, secret.end - 1)):
            start, end = max(secret.start - starts[index], 0), min(secret.end - starts[index], len(texts[index]))
            if start < end:
                places[index].append(Extent(start, end))
    return places


def _replaced(text: str, places: Iterable[Extent], stand_in: Callable[[str], str]) -> str:
    pieces, position = [], 0
    for place in places:
        pieces += [text[position : place.start], stand_in(place.of(text))]
        position = place.end
    return "".join([*pieces, text[position:]])
