"""Tells where the value of a cue ends, and whether the words in its place are a value at all.

Where words could be either a secret or the rest of the sentence, they count as the secret.
"""

import re
from dataclasses import dataclass
from itertools import takewhile

from pulse.language.privacy import vocabulary as words
from pulse.language.privacy.cues import Cue, CueKind, is_cue
from pulse.language.privacy.shapes import is_explained, is_moment_or_amount
from pulse.language.privacy.tokens import Token, Tokens
from pulse.language.sentences import Extent

PASSWORD_WORDS = 12
_PHRASE_WORDS = 24
_SEED_WORDS = 12
_QUOTED_CHARS = 200
_QUOTES = {'"': '"', "'": "'", "“": "”", "„": "“", "‘": "'", "«": "»", "`": "`", "*": "*"}
_HARMLESS_MIX = re.compile(
    r"""\d{1,4}(?:st|nd|rd|th|er|e|de|ste|am|pm|h|u|uur|uhr|k|m|min|[kmgt]b|x|s) | (?:q|h|fy|v|w|kw)\d[\d.]{0,5}
      | \d\d?[:.hu]\d\d(?:am|pm|u|h)? | \d{1,3}-[^\W\d]+ | [€$£]\d.* | [\w-]+\.[a-z]{2,4}
      | 2fa|wpa\d|oauth2|[mo]365|s3|ec2|1password|sha-?\d+|utf-?8|win1\d""",
    re.VERBOSE,
)
_DIGITS = re.compile(r"[#*]?\d[\d#*-]*")
_ODD = re.compile(r"^\d+(?:\.\d+)+$|[a-z]_[a-z]|^[b-df-hj-np-tv-xz]{5,}$")
_YEAR = re.compile(r"(?:19|20)[0-39]\d")
_AFTER_A_VERB = (words.ORDINARY - words.CLOSERS) | {"it", "you"}
_SAYS_SOMETHING_ELSE = (words.CLOSERS - words.IN_SAYINGS) | words.LINKS | words.NOT | words.VERBS


def is_ordinary(token: Token) -> bool:
    return token.key in words.ORDINARY or is_cue(token)


def is_coded(token: Token) -> bool:
    """Whether a word is of no language: "Tr0ub4dor", "XKQ-PLM", "p@ss"."""
    word = token.word[:_QUOTED_CHARS]
    if word.isalpha():
        return len(re.findall(r"[a-z][A-Z]", word)) >= 2
    if _HARMLESS_MIX.fullmatch(token.key[:_QUOTED_CHARS]) or not any(map(str.isalpha, word)):
        return False
    return bool(re.search(r"^[A-Z]{3,5}(?:-[A-Z]{3,5})+$|\d|\w[!#$%+^~@]+\w", word))


@dataclass(frozen=True, slots=True)
class ValueReader:
    """Reads values for one cue. Each `start` or `last` is the index of a token."""

    text: str
    tokens: Tokens
    cue: Cue

    def starting_at(self, start: int, *, may_be_words: bool) -> Extent | None:
        """Return the value in a place that the cue points at."""
        lead = self.tokens.clause(start, 4)[:-1]
        start += len(list(takewhile(lambda token: token.key in words.ADVERBS, lead)))
        if self.tokens.key(start) in ("el", "le") and self.tokens.key(start + 1).isdigit():
            start += 1
        if start >= len(self.tokens):
            return None
        if may_be_words and self.tokens[start].after in (":", "=") and start + 1 < len(self.tokens):
            return _extent(self.tokens[start], self.tokens[start + 1])  # One word, with such a sign in it.
        if not self.cue.is_doubtful and (quoted := self._quoted(start)):
            return quoted
        code = self.stray_code(start) if self.cue.is_doubtful else self._named_code(start)
        if self.cue.word in words.SHORT_FOR_PASSWORD and self.tokens.key(start - 1) in words.IS:
            may_be_words = may_be_words or len(self.tokens.clause(start, 2)) == 1  # "La clave es girasol."
        if not may_be_words or (code and self.cue.kind is CueKind.ACCESS_CODE):
            return code
        return self._words(start) or code

    def ending_at(self, last: int) -> Extent | None:
        """Return the value that stands before its cue."""
        token = self.tokens[last]
        is_quoted = token.after.strip()[:1] in _QUOTES.values()
        if not (is_quoted or self.cue.may_be_words) or (token.ends_sentence and not is_coded(token)):
            return None
        first = None
        for earlier in reversed(self.tokens[max(last - PASSWORD_WORDS + 1, 0) : last + 1]):
            if is_ordinary(earlier) and not is_quoted:
                break
            first = earlier
            if earlier.begins_clause or any(sign in earlier.before for sign in _QUOTES):
                break
        return _extent(first, token) if first else None

    def stray_code(self, start: int) -> Extent | None:
        """Return a code that merely stands near the cue, unless it is a year, an amount or the like."""
        if self.tokens[start].word.islower() and self.tokens[start].word.isalpha():
            return None
        groups = self._groups(start, is_named=False)
        if _size(groups) < (3 if self.cue.word in words.CHECK_DIGITS else 4):
            return None
        code = _extent(groups[0], groups[-1])
        if _YEAR.fullmatch(self.text, *code) or is_moment_or_amount(groups[0].word):
            return None
        return None if is_explained(self.text, code) else code

    def _named_code(self, start: int) -> Extent | None:
        groups = self._groups(start, is_named=True)
        is_acronym = self.cue.kind is CueKind.CODE and len(groups) == 1 and groups[0].word.isalpha()
        if groups and self.cue.kind is CueKind.CODE and re.fullmatch(r"[\d.]+\.\d+", groups[0].word):
            return None  # A version or a section.
        return _extent(groups[0], groups[-1]) if _size(groups) >= (4 if is_acronym else 3) else None

    def _groups(self, start: int, *, is_named: bool) -> list[Token]:
        """Return the groups of a code that begins here, as in "481 516", "A7K 9PQ" or "four eight two one"."""

        def is_group(token: Token) -> bool:
            if self.tokens[start].key in words.DIGITS:
                return token.key in words.DIGITS
            if is_named and _ODD.search(token.word[:_QUOTED_CHARS]):
                return True
            if is_named and token.word.isupper():
                return not is_ordinary(token) and token.key not in words.ACCESS
            return bool(_DIGITS.fullmatch(token.word)) or is_coded(token)

        return (
            list(takewhile(is_group, self.tokens.clause(start, PASSWORD_WORDS))) if is_group(self.tokens[start]) else []
        )

    def _quoted(self, start: int) -> Extent | None:
        token = self.tokens[start]
        opening = token.before.rstrip(" ")[-1:]
        if opening not in _QUOTES or (opening != "«" and token.before.endswith(" ")):
            return None
        end = self.text.find(_QUOTES[opening], token.end, token.start + _QUOTED_CHARS)
        return Extent(token.start, token.start + len(self.text[token.start : end].rstrip())) if end > 0 else None

    def _words(self, start: int) -> Extent | None:
        """Return the words up to where the sentence goes on. None if they only say something about the secret."""
        clause = self.tokens.clause(start, _PHRASE_WORDS if self.cue.kind is CueKind.PHRASE else PASSWORD_WORDS)
        if _only_describes(clause) and not self._is_so_named(clause, start):
            return None
        taken = clause[: 1 if words.SEEDS.isdisjoint(self.cue.word.split("_")) else _SEED_WORDS]
        for token in clause[len(taken) :]:
            if self._ends_before(start + len(taken), taken):
                break
            taken.append(token)
        while len(taken) > 1 and taken[-1].key in words.GRAMMAR:
            taken.pop()
        return _extent(taken[0], [*taken, *self._listed(start + len(taken))][-1])

    def _listed(self, start: int) -> list[Token]:
        """Return the further words of a phrase that is written with commas: "apple, river, stone"."""
        following = self.tokens[start : start + _PHRASE_WORDS]
        items = list(takewhile(lambda token: token.before.strip() == "," and not is_ordinary(token), following))
        return items if len(items) > 1 else []

    def _is_so_named(self, clause: list[Token], start: int) -> bool:
        """Whether a day or a cue is itself the password, as in "the password is Friday"."""
        is_stated = self.tokens.key(start - 1) in words.IS | {"to"} or ":" in clause[0].before
        is_used = start == self.cue.last + 1 and self.tokens.keys(start - 4, start) & words.USING
        return (is_stated and clause[0].key in words.DAYS) or bool(is_used and is_cue(clause[0]))

    def _ends_before(self, index: int, taken: list[Token]) -> bool:
        token, second, third = self.tokens[index], self.tokens.key(index + 1), self.tokens.key(index + 2)
        if "/" in token.before:  # "admin / swordfish"
            return False
        if is_cue(token):
            return True
        if len(taken) == 1 and is_coded(taken[0]) and len(taken[0].word) >= 6:
            return not is_coded(token)
        is_saying = self.cue.kind is CueKind.PHRASE or (is_ordinary(taken[0]) and not is_cue(taken[0]))
        if token.key in words.CLOSERS:
            return not (is_saying and token.key in words.IN_SAYINGS)
        if token.key not in words.LINKS:
            return False
        if second in words.CLOSERS or third in words.DAYS:
            return True
        if token.key in words.AND and third in _AFTER_A_VERB:  # "and restart the router"
            return True
        return not is_saying and (second in words.ORDINARY or token.key in words.FOR)


def _only_describes(clause: list[Token]) -> bool:
    """Whether these are words such as "too short" or "on the fridge", and not "the quick brown fox"."""
    first, *rest = clause
    is_list_number = not rest and first.word.isdigit() and len(first.word) < 3
    if is_list_number or is_moment_or_amount(first.word) or first.key in _SAYS_SOMETHING_ELSE:
        return True
    if not is_ordinary(first):
        return False
    own = [token for token in rest[:3] if not is_ordinary(token)]
    if first.key in words.IN_SAYINGS and first.word.istitle() and len(rest) >= 2:  # "Ich mag Kuchen"
        return not own
    return len(own) < 2 or own[0] is not rest[0]


def _size(groups: list[Token]) -> int:
    return sum(1 if token.key in words.DIGITS else len(token.word) for token in groups)


def _extent(first: Token, last: Token) -> Extent:
    """Return a value's place. An exclamation mark at the end of a coded word is likely to be part of it."""
    marks = len(last.after) - len(last.after.lstrip("!*")) if is_coded(last) else 0
    return Extent(first.start, last.end + marks)
