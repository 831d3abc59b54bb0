"""Keeps other people's words from acting as Markdown or as terminal control codes."""

import re
import unicodedata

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
    letters = "".join(char for char in unicodedata.normalize("NFKD", text.lower()) if not unicodedata.combining(char))
    joined = "-".join(re.findall(r"[^\W_]+", re.sub("['’]", "", unicodedata.normalize("NFC", letters))))
    return joined if len(joined) <= limit else joined[: limit + 1].rsplit("-", 1)[0][:limit]
