"""Finds credentials that no cue word announces, as people write them down for themselves.

These guesses would hide too much of other people's messages, so they serve only for notes to self.
"""

import re

from canon.text import fold
from pulse.language.privacy import HIDDEN
from pulse.language.privacy.vocabulary import USERS
from pulse.language.tokens import split_words

_SEED_LENGTHS = (12, 15, 18, 21, 24, 25)
_SEED_WORD = r"(?!(?:the|and|for|with|les|des|het|een|van|und|der|die|das|los|que)\b)[^\W\d_]{3,9}\b"
_SEED_RUN = re.compile(rf"(?<!\w)(?:(?:\d\d?[.)] ?)?{_SEED_WORD}(?: +|$|\.)){{12,}}")
_SHOPPING = re.compile(r"(?i)\W*(?:buy|get|groceries|shopping)\b")
_LEAST_CHARS, _TELLING_CHARS = 6, 40
_MIXED = re.compile(r"[a-z].*\d|\d.*(?:[a-z].*[A-Z]|[A-Z].*[a-z])|[^\W_][!$%^*#@]+[^\W_]|\w[$%^*#@]$")
_WITH_HOUR_OR_COUNT = re.compile(r"(?i)(?:[^\W\d]*[-@/]?\d\d?(?:[:.h]\d\d)?(?:[ap]m|h|st|nd|rd|th))|[\d.,]+x\d+\w{0,2}")
_PAIR = re.compile(r"(?:[:=] *|\bwith )\S{1,80} ?[/|] ?\S{1,80}$|(?<!\S)\S+ [/|] \S+$")
_LABELLED = re.compile(r"(?P<label>[^:=]{1,40})[:=] *\S+(?: [/|]? ?\S+)?")
_ACCOUNTS = {"root", "admin", "wallet", "seed", "creds", "credentials", "router", "vpn", "ssh", "safe", *USERS}


def is_seed_phrase(text: str) -> bool:
    """Whether a text is all a wallet's recovery words, also numbered, with commas or one to a line."""
    words = [word for word in split_words(text) if not word.isdigit()]
    is_plain = all(re.fullmatch(_SEED_WORD, word) for word in words)
    return len(words) in _SEED_LENGTHS and is_plain and not _SHOPPING.match(text)


def without_passwords(line: str) -> str:
    """Hide recovery words, each word that is made like a password, and a pair such as "sam / sunflower"."""
    if is_seed_phrase(line.rpartition(":")[2]) and not _SHOPPING.match(line):
        return "".join(line.rpartition(":")[:2]) + HIDDEN
    if not _SHOPPING.match(line):
        line = _SEED_RUN.sub(HIDDEN, line)
    if (pair := _PAIR.search(line)) and (_names_an_account(line[: pair.start()]) or _has_password(pair[0])):
        line = f"{line[: pair.start()].rstrip()} {HIDDEN}"
    return re.sub(r"\S+", lambda word: HIDDEN if _is_password(word[0]) else word[0], line)


def holds_credentials(line: str) -> bool:
    """Whether a line may hold a password, by its make or by standing after the name of an account."""
    labelled = _LABELLED.fullmatch(line)
    if labelled and (_names_an_account(labelled["label"]) or " / " in line):
        return True
    return without_passwords(line) != line


def _names_an_account(words: str) -> bool:
    keys = [fold(word) for word in split_words(words, compounds=True)]
    return any(key in _ACCOUNTS for key in keys) or "log in" in " ".join(keys)


def _has_password(words: str) -> bool:
    return any(map(_is_password, re.split(r"[\s/|]+", words)))


def _is_password(word: str) -> bool:
    word = word.strip(".,;:?!()\"'“”")
    is_long = len(word) >= _LEAST_CHARS and word.isascii()
    return is_long and bool(_MIXED.search(word[:_TELLING_CHARS])) and not _WITH_HOUR_OR_COUNT.fullmatch(word)
