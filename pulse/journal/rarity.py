"""Picks out the words of a line that name something rare enough to be its subject, such as "mortgage" or "VPN"."""

import re
from functools import cache
from pathlib import Path

from pulse.english import DETERMINERS, TASK_VERBS
from pulse.words import stem

_COINED = re.compile(r"[A-Z][A-Za-z]*[A-Z][A-Za-z\d]+")
_DESCRIBES = re.compile(r"(?:ing|ed|ly|ful|ous|ive|ble|some|al|ic|est)$")
_EVERYDAY = frozenset(
    """asap fyi btw tbd eod omg lol pdf url api usd eur gbp invoice deadline appointment receipt reminder inbox errand
    checklist weird stupid awful crazy quick bunch""".split()  # noqa: SIM905
)


def subjects(line: str) -> set[str]:
    """As roots. Only a word that opens the line or follows a determiner counts, since that is mostly a noun."""
    words = re.findall(r"[^\W_]+", line)
    coined = [word.lower() for word in words if _COINED.fullmatch(word) and not line.isupper()]
    placed = [word for before, word in zip(["the", *words], words, strict=False) if before.lower() in DETERMINERS]
    nouns = [word for word in map(str.lower, placed) if word not in TASK_VERBS and not _DESCRIBES.search(word)]
    rare = [word for word in nouns if len(word) > 4 and stem(word) in _rare_roots()]
    return {stem(word) for word in (*coined, *rare) if word.removesuffix("s") not in _EVERYDAY}


@cache
def _rare_roots() -> frozenset[str]:
    """The words of BERT's English vocabulary (Google, Apache-2.0) that come after its 9,000 commonest tokens."""
    return frozenset(map(stem, Path(__file__).with_name("rare_words.txt").read_text(encoding="utf-8").split()))
