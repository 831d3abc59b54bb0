"""Tells a plain part that only stands in for the HTML beside it, as "Your program cannot show this mail" does.

No wording is known here. A true plain part has the same words as its HTML, in any language, and a stub has others.
"""

import re
from html import unescape

STUB_BYTES = 1500
"""A plain part that is longer than this as it was sent is trusted, without a look at the HTML."""

_SHARED = 2 / 3
_LINK = re.compile(r"(?:https?://|www\.|mailto:|cid:)[^\s<>]*")
_WORD = re.compile(r"[^\W_]+")
# An unclosed element runs to the end, so that nothing is scanned twice. `unescape` raises on an endless number.
_MARKUP = re.compile(r"<(style|script|title)\b.*?(?:</\1>|\Z)|<!--.*?(?:-->|\Z)|<[^<>]*>|&#\d{8,}", re.DOTALL)


def is_stub(plain: str, html: str) -> bool:
    """Compares words without laying the HTML out, which would cost as much as all the rest of reading a mail."""
    shown = _words(unescape(_MARKUP.sub(" ", html.lower())))
    written = _words(plain)
    return bool(shown) and len(shown & written) < _SHARED * max(len(shown), len(written))


def _words(text: str) -> set[str]:
    return set(_WORD.findall(_LINK.sub(" ", text.lower())))
