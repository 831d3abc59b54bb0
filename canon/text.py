"""Keeps other people's words from acting as Markdown or as control codes, and spells text for comparison."""

import re
import unicodedata

WORD = re.compile(r"[^\W_]+")
# Controls, lone surrogates, and the marks that make text display in another order than it has.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufeff\ufffe\uffff]")
_MARKUP = re.compile(r"[\\`*\[\]<|]|(?<![^\W_])_|_(?![^\W_])|(?<!\S)#|&(?=#?\w+;)|([~=%])(?=\1)|\$(?=.*\$)")
_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("", text)


def one_line(text: str) -> str:
    return " ".join(printable(" ".join(text.split())).split())


def escape(text: str) -> str:
    """Return one line of Markdown that displays as `text`, also in Obsidian."""
    return _MARKUP.sub(r"\\\g<0>", one_line(text))


def unescape(markdown: str) -> str:
    return _ESCAPE.sub(r"\1", markdown)


def slug(text: str, limit: int = 48) -> str:
    """Join whole words in lower case, fit for a file name on any system."""
    joined = "-".join(slug_words(text))
    return joined if len(joined) <= limit else joined[: limit + 1].rsplit("-", 1)[0][:limit]


def slug_words(text: str) -> list[str]:
    """Return a text's words in lower case, without accents or apostrophes."""
    # Not `fold`, which makes "ss" of "ß": stored ids and the search index keep that letter.
    return WORD.findall(re.sub("['’]", "", _unaccented(text.lower())))


def fold(text: str) -> str:
    """Return a text without case or accents, since people drop both."""
    return _unaccented(text).casefold()


def caseless(name: str) -> str:
    """Spell a name alike in any case or Unicode form. macOS stores accents decomposed, and mail has them composed."""
    return unicodedata.normalize("NFC", name).casefold()


def name_key(name: str) -> str:
    """Spell a name as the index has it."""
    return caseless(one_line(name))


def _unaccented(text: str) -> str:
    if text.isascii():
        return text
    letters = "".join(char for char in unicodedata.normalize("NFKD", text) if not unicodedata.combining(char))
    return unicodedata.normalize("NFC", letters)
