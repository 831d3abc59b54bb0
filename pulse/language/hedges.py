"""The marks by which people show in a note that something is not settled, in five languages."""

import re

_HEDGE = re.compile(
    r"(?<![^\W_])(?:tentative(?:ly)?|provisional(?:ly)?|unconfirmed|not (?:yet )?confirmed|tb[acd]|t\.b\.[acd]\b\.?"
    r"|to be (?:confirmed|decided|determined)|pending confirmation|awaiting confirmation|proposed|pencill?ed(?: in)?"
    r"|maybe|perhaps|possibly|probably|might|(?-i:may)|^may(?= [a-z])"
    r"|[àa] confirmer|provisoire(?:ment)?|sous réserve|peut-être|onder voorbehoud|voorlopig|misschien|te bevestigen"
    r"|vorläufig|unbestätigt|unter vorbehalt|vielleicht|(?:por|sin) confirmar|quizás?|tal vez)(?![^\W_])|\?$",
    re.IGNORECASE,
)


def is_hedged(text: str) -> bool:
    return _HEDGE.search(text) is not None


def without_hedges(text: str, instead: str = "") -> str:
    return " ".join(re.sub(r"\( *\)", "", _HEDGE.sub(instead, text)).split()).strip(" ,;:—–-")
