"""The texts on which the topic head learns to agree with the base model. They need no labels, only variety."""

import random
from collections.abc import Iterator
from pathlib import Path

import wordfreq

from ops.judge.enron import inboxes
from ops.judge.written import written_conversations
from pulse.judge.embedded.topics import opening
from pulse.language.sentences import split_sentences

_WORDS = {"en": 22_000, "fr": 8_000, "nl": 8_000, "de": 8_000, "es": 8_000}
_GRAMMAR = 150
"""About this many of a language's commonest words have no topic."""
_REAL_SENTENCES, _REAL_OPENINGS = 9_000, 1_500


def varied_texts(data: Path, chance: random.Random) -> list[str]:
    written = {turn.message.text for talk in written_conversations(chance) for turn in talk.turns}
    real = sorted({letter.message.text for letter in inboxes(data / "mailboxes")})
    sentences = sorted({extent.of(text) for text in real for extent in split_sentences(text[:1500])})
    texts = [
        *sorted(written),
        *chance.sample(sentences, _REAL_SENTENCES),
        *chance.sample(real, _REAL_OPENINGS),
        *_words_and_phrases(chance),
    ]
    return list(dict.fromkeys(filter(None, map(opening, texts))))


def _words_and_phrases(chance: random.Random) -> Iterator[str]:
    """Mail and chat speak of few things, so words alone and in random company bring in the rest of the world."""
    for language, count in _WORDS.items():
        words = [word for word in wordfreq.top_n_list(language, count)[_GRAMMAR:] if word.isalpha()]
        grammar = wordfreq.top_n_list(language, _GRAMMAR)
        for word in words:
            yield word.capitalize() if chance.random() < 0.3 else word
        for _ in range(count // 3):
            phrase = chance.choices(words, k=chance.randint(2, 5)) + chance.choices(grammar, k=chance.randint(0, 3))
            yield " ".join(chance.sample(phrase, len(phrase)))
