"""Puts a time that the owner typed or dictated into the English that `when`, `periods` and `repeats` read."""

from importlib import import_module

from pulse.language.said_times.arranging import arranged
from pulse.language.said_times.wordbook import Wordbook
from pulse.language.said_zones import split_zone

_MODULES = {"en": "english", "fr": "french", "nl": "dutch", "de": "german", "es": "spanish"}
_MOST_CHARS = 200


def said_in_english(phrase: str, language: str) -> str | None:
    """Return a time in English, or None if a word of it is unknown, since any word could change the time."""
    if language not in _MODULES or len(phrase) > _MOST_CHARS:
        return None
    rest, zone = split_zone(phrase)
    english = arranged(wordbook_of(language).word_for_word(rest) or "")
    if not english:
        return None
    return f"{english} {_zone_words(zone.key)}" if zone else english


def wordbook_of(language: str) -> Wordbook:
    wordbook: Wordbook = import_module(f"{__name__}.{_MODULES[language]}").WORDBOOK  # Only one is paid for.
    return wordbook


def _zone_words(key: str) -> str:
    if key.startswith("Etc/GMT"):
        return f"utc{-int(key.removeprefix('Etc/GMT')):+}"  # tzdata has these signs reversed.
    return "utc" if key == "UTC" else f"{key.rpartition('/')[2].replace('_', ' ').lower()} time"
