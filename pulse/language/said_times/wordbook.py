"""What is known of one language's time words, and how they become English, still in their own order."""

import re
from dataclasses import dataclass
from functools import cached_property

from text_to_num import alpha2digit

from canon.text import fold
from pulse.language.days import MONTHS, WEEKDAYS
from pulse.language.respelling import Rules, rewritten

_MOST_WORDS = 6
_TOKEN = re.compile(r"\d+(?:[-:./]\d+)*(?:ST|ND|RD|TH)?|[^\W\d]+|\S")
_TIDYING = (
    (r"[’`´]", "'"),
    (r"[–—]|(?<=[a-z])-(?=\d)", " - "),
    (r"[!?¿¡;()\"“”«»]|(?<!\d),|,(?!\d)", " "),
    (r"(?<=\d),(?=5\b)", "."),
    (r"(?<![a-z])([ap])\.? ?m\b\.?", r" \1m"),
    (r"(?<=[a-z])\.(?!\d)", " "),
)
_SHORTEST_TYPO = 5
_ALIKE, _LEAD = 0.8, 0.07
"""A typo is this like one day's name, and this much less like any other's."""


@dataclass(frozen=True)
class Wordbook:
    """All of it is in lower case and without accents. What a rule writes in capitals is English already."""

    language: str
    weekdays: str
    """From Monday, with commas between the days and spaces between a day's spellings."""
    months: str
    words: dict[str, str]
    """English, and the words or phrases for it with commas between. The longest phrase wins."""
    spellings: Rules
    """Applied while numbers are still words. These put back the accents that text2num needs."""
    ordinal: str
    """What follows the digits of an ordinal."""
    patterns: Rules
    """Applied once numbers are digits, and ordinals as in 3TH."""
    as_they_are: str = ""
    """Words that are the same in English, with spaces between."""

    def word_for_word(self, phrase: str) -> str | None:
        words = rewritten(fold(phrase), _TIDYING, close_gaps=True)
        words = re.sub(r"([a-z]+)-(?=([a-z]+))", self._unhyphenated, words)
        words = alpha2digit(rewritten(words, self.spellings, close_gaps=True), self.language, 0)
        words = re.sub(rf"(?<![\d:.])(\d\d?)(?:{self.ordinal})(?!\w)", r"\1TH", words)
        tokens, english = _TOKEN.findall(rewritten(words, self.patterns, close_gaps=True)), []
        while tokens:
            size, meaning = self._first_meaning(tokens)
            if meaning is None:
                return None
            english.append(meaning)
            del tokens[:size]
        return " ".join(filter(None, english))

    @cached_property
    def english(self) -> dict[str, str]:
        """The English for each word, and for each phrase with spaces between its tokens."""
        english = {"-": "-", "+": "by", "&": "and", "@": "at", "'": "", ".": "", "am": "am", "pm": "pm"}
        english |= {word: word for word in self.as_they_are.split()}
        for names, own in ((WEEKDAYS, self.weekdays), (MONTHS, self.months)):
            english |= {word: name for name, words in zip(names, own.split(","), strict=True) for word in words.split()}
        for meaning, phrases in self.words.items():
            english |= {" ".join(_TOKEN.findall(phrase)): meaning for phrase in phrases.split(",")}
        return english

    def _unhyphenated(self, pair: re.Match[str]) -> str:
        is_range = all(self.english.get(word) in WEEKDAYS for word in pair.groups())
        return f"{pair[1]} TO " if is_range else f"{pair[1]} "

    def _first_meaning(self, tokens: list[str]) -> tuple[int, str | None]:
        """Return how many tokens the first word or phrase has, and its English."""
        for size in range(min(len(tokens), _MOST_WORDS), 0, -1):
            if (meaning := self.english.get(" ".join(tokens[:size]))) is not None:
                return size, meaning
        word = tokens[0]
        if word.isascii() and (word[0].isdigit() or word.isupper()):
            return 1, word.lower()
        if word.endswith("s") and (day := self.english.get(word[:-1])) in WEEKDAYS and len(word) > _SHORTEST_TYPO:
            return 1, f"{day}s"
        return 1, self._mistyped_day(word)

    def _mistyped_day(self, word: str) -> str | None:
        from difflib import SequenceMatcher

        likeness: dict[str, float] = dict.fromkeys((*WEEKDAYS, "tomorrow"), 0)
        for known, day in self.english.items():
            is_near = day in likeness and known[0] == word[0] and abs(len(known) - len(word)) <= 1
            # An "s" more could make it a repeat.
            if is_near and len(word) >= _SHORTEST_TYPO and word.endswith("s") <= known.endswith("s"):
                likeness[day] = max(likeness[day], SequenceMatcher(None, word, known).ratio())
        best, second, *_ = sorted(likeness, key=lambda day: -likeness[day])
        return best if likeness[best] >= _ALIKE and likeness[best] - likeness[second] >= _LEAD else None
