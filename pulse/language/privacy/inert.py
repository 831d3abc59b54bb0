"""Takes out of a stranger's line whatever a phone would make tappable, and whatever could be a code."""

import re
import unicodedata

from pulse.language.privacy import HIDDEN

# Patterns as text, since an idle wake must not pay for compiling them.
_INVISIBLE = "[\u00ad\u034f\u200b-\u200f\u2060\ufeff]"
_LINK_OR_ADDRESS = r"(?i)\S*(?:://|www\.|@)\S+|\b(?:tel|sms|mailto):\S+|\b\d{1,3}(?:\.\d{1,3}){3}\S*"
_REST_OF_DOMAIN = r"(?<=\w)(?:[.。][\w-]+)*[.。][^\W\d_]{2}\S*"
_LONG_NUMBER = r"[\w+#*-]*\d{5}[\w#-]*"


def inert(line: str) -> str:
    """Return a short line that is safe to push. A bare domain keeps its first word, which says what it is."""
    parts = (unicodedata.normalize("NFKC", part) for part in re.sub(_INVISIBLE, "", line[:400]).split(HIDDEN))
    line = re.sub(_LINK_OR_ADDRESS, HIDDEN, HIDDEN.join(parts))
    return re.sub(_LONG_NUMBER, HIDDEN, re.sub(_REST_OF_DOMAIN, HIDDEN, line))
