"""The sender's own words in a chat message."""

import re

from adapters.sources.items import cut_text

MENTIONED_NUMBER = re.compile(r"(?<!\w)@\+?(\d{7,20})\b")
"""As WhatsApp writes a mention."""

_FORWARD = re.compile(
    r"^[ \t]*(?:-{2,} ?forwarded message\b|begin forwarded message:"
    r"|\[forwarded\b|forwarded(?: message)?(?: from [^\n:.?!,]{1,60})?(?::|[ \t]*$))",
    re.IGNORECASE | re.MULTILINE,
)
# ">10 people" and ">:(" are not quotes.
_QUOTE = re.compile(r"\s*>(?![\d=:_.<])")


def chat_words(text: str) -> str:
    """Return the text without quoted lines or a forward. A chat has no signatures, so "Thanks, Ana" stays."""
    lines = "\n".join(line for line in cut_text(text).splitlines() if not _QUOTE.match(line))
    return _FORWARD.split(lines, maxsplit=1)[0].strip()
