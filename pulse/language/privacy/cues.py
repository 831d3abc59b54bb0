"""Finds the words that name a secret, such as "password", "mot de passe" or "Türcode"."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache

from pulse.language.privacy import vocabulary as words
from pulse.language.privacy.tokens import Token, Tokens

_MOST_WORDS = 4


class CueKind(Enum):
    PHRASE = auto()
    PASSWORD = auto()
    ACCESS_CODE = auto()
    """A code that something shows to be secret: "the door code"."""
    LOGIN = auto()
    PIN = auto()
    CODE = auto()


_KINDS = {
    **dict.fromkeys(words.CODES, CueKind.CODE),
    **dict.fromkeys(words.LOGINS, CueKind.LOGIN),
    **dict.fromkeys(words.PINS, CueKind.PIN),
    **dict.fromkeys(words.PASSWORDS, CueKind.PASSWORD),
    **dict.fromkeys(words.PASSPHRASES, CueKind.PHRASE),
}
_LAST_WORDS = frozenset(cue.rpartition("_")[2] for cue in _KINDS if "_" in cue)


@dataclass(frozen=True, slots=True)
class Cue:
    kind: CueKind
    word: str
    first: int
    last: int
    """The indexes of its tokens."""

    @property
    def is_password(self) -> bool:
        return self.kind in (CueKind.PHRASE, CueKind.PASSWORD)

    @property
    def may_be_words(self) -> bool:
        """Whether plain words can be its value."""
        return self.is_password or self.kind is CueKind.ACCESS_CODE

    @property
    def is_doubtful(self) -> bool:
        """Whether it is more likely a plain word, as "key" is."""
        return self.kind is CueKind.CODE and self.word in words.COMMON


def cues_in(tokens: Tokens) -> Iterator[Cue]:
    for index, token in enumerate(tokens):
        if token.key in _LAST_WORDS and (cue := _cue_of_several_words(tokens, index)):
            yield cue
        elif _split(token.key)[1] and (kind := _kind(tokens, index)):
            yield Cue(kind, _split(token.key)[1], index, index)


def is_cue(token: Token) -> bool:
    return token.word.isalpha() and bool(_split(token.key)[1])


def is_access_word(key: str) -> bool:
    return _is_among(key, words.ACCESS)


def _cue_of_several_words(tokens: Tokens, last: int) -> Cue | None:
    for first in range(max(last - _MOST_WORDS + 1, 0), last):
        joined = "_".join(token.key for token in tokens[first : last + 1])
        if joined in _KINDS:
            return Cue(_KINDS[joined], joined, first, last)
    return None


def _kind(tokens: Tokens, index: int) -> CueKind | None:
    """Return what a cue of one word names. None for a code that is no secret, such as a postal code."""
    token = tokens[index]
    prefix, word = _split(token.key)
    if _KINDS[word] is not CueKind.CODE:
        return _KINDS[word]
    qualifiers = [prefix, "" if token.begins_clause else tokens.key(index - 1)]
    following = [other.key for other in tokens.clause(index, 5)[1:]]
    telling = [key for key in following if key not in words.GRAMMAR][:1]
    # "Code postal" says what the code is, and "the code for the project" only what it is for.
    bound = telling if telling and following[0] not in words.FOR else []
    if any(_is_among(qualifier, words.HARMLESS) for qualifier in qualifiers + bound):
        return None
    is_short_for_password = word in words.SHORT_FOR_PASSWORD
    follows_user = word in words.COMMON and tokens.keys(index - 6, index) & words.USERS
    is_a_thing = word in ("clave", "secret") and qualifiers[1] in words.ARTICLES
    is_handled = is_a_thing and tokens.keys(index - 3, index) & words.HANDLING
    follows_access = word not in words.COMMON and tokens.keys(index - 3, index) & words.ACCESS
    if follows_user or follows_access or is_handled or any(map(is_access_word, qualifiers + telling)):
        return CueKind.PASSWORD if is_short_for_password else CueKind.ACCESS_CODE
    if is_short_for_password and token.after.lstrip(" ").startswith((":", "=")):
        return CueKind.ACCESS_CODE
    return CueKind.CODE


@lru_cache(4096)
def _split(key: str) -> tuple[str, str]:
    """Return the "wifi" and the "code" of "wifi-code", or two blanks for a word that is no cue and ends in none."""
    key = key[2:] if key[1:2] == "'" else key.removesuffix("'s")
    if key in _KINDS:
        return "", key
    *rest, last = re.split(r"[-_./]", key[-60:])
    if rest and last in _KINDS:
        return rest[-1], last
    if not last.endswith(words.ENDINGS) or last in ("encode", "decode", "unicode", "hardcode"):
        return "", ""
    ending = next(ending for ending in words.ENDINGS if last.endswith(ending))
    return last.removesuffix(ending), ending


def _is_among(key: str, listed: frozenset[str]) -> bool:
    """Whether a word is listed, also after "l'" or with the "s" that joins a compound."""
    key = key.rpartition("'")[2]
    return key in listed or key.removesuffix("s") in listed
