"""What may be stored of someone's words: one short line, without addresses, numbers, links or codes."""

import re

from canon.text import one_line

MAX_CLAIM_CHARS = 100
HIDDEN = "…"

_PRIVATE = re.compile(
    r"""
      (?:https?://|www\.)\S+ | [^\s@]+@[^\s@]+
    | \b[A-Z]{2}\d{2}(?:\ ?[A-Z\d]{4}){2,7}(?:\ ?\d{1,3})?\b                    # a bank account
    | (?<![\w-])(?=[\w-]*\d)(?=[\w-]*[A-Za-z])[\w-]{20,}                        # a key or token
    """,
    re.VERBOSE,
)
_NAMED_SECRET = re.compile(
    r"""(?P<name>\b(?:pass(?:word|code|phrase)|pwd|pin|otp|2fa|code|token|cvv|key|login)s?\b)
        (?: (?P<joint>\s*(?:[:=]|\bis\b|\bto\b(?<=password\ to))\s*)\S+
          | (?P<gap>(?:\s+[^\s\d]+){0,3}?\s+)\S*\d(?:[\ -]?\d)*\S* )""",
    re.VERBOSE | re.IGNORECASE,
)
_NUMBER = re.compile(r"[+(]*\d(?:[ ().-]{0,2}\d){4,}")
_HARMLESS = re.compile(r"\d{4}-\d\d(?:-\d\d|\d\d)?|\d\d?\.\d\d?\.(?:19|20)\d\d|[1-9]\d{0,2}[ .]000|\d{1,5}\.\d\d")
_LABEL_BEFORE = re.compile(r"(?:[€$£#]|\b(?:invoice|order|ticket|po|pr|eur|usd|gbp)\W?)\s*$", re.IGNORECASE)
_CURRENCY_AFTER = re.compile(r"\s*(?:[€$£]|(?:euros?|eur|dollars?|usd|pounds?|gbp)\b)", re.IGNORECASE)


def claim_line(text: str, limit: int = MAX_CLAIM_CHARS) -> str:
    """Return a text as one short line, with all that looks private hidden."""
    line = _PRIVATE.sub(HIDDEN, one_line(text[: 10 * limit]))
    line = _NAMED_SECRET.sub(lambda match: f"{match['name']}{match['joint'] or match['gap']}{HIDDEN}", line)
    line = _NUMBER.sub(_hide_number, line)
    return line if len(line) <= limit else line[:limit].rsplit(" ", 1)[0][: limit - 1] + HIDDEN


def person_name(name: str) -> str | None:
    """Return a display name as it may be stored, or None if it is only an address or a number."""
    line = claim_line(name, 60).replace(HIDDEN, "").strip(" <>()\"'-,")
    return line if any(char.isalpha() for char in line) else None


def _hide_number(match: re.Match[str]) -> str:
    """Hide a long number, which may be a phone or a code. Dates, amounts and invoice numbers make a title useful."""
    short = sum(char.isdigit() for char in match[0]) <= 8
    labelled = _LABEL_BEFORE.search(match.string, 0, match.start()) or _CURRENCY_AFTER.match(match.string, match.end())
    return match[0] if short and (labelled or _HARMLESS.fullmatch(match[0])) else HIDDEN
