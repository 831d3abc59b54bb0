"""Reads the words of a fact, whichever judge or reply they came from: its kind, and its likeness to others."""

import re
from datetime import datetime
from typing import cast

from adapters.sources.items import Message
from pulse.judge.contract import Proposal
from pulse.judge.findings import Told, Topic
from pulse.language.absences import days_away
from pulse.language.days import named_days
from pulse.language.privacy import HIDDEN
from pulse.language.sentences import Extent

_BESIDES = re.compile(r"\b(?:also|as well|on the side|aussi|ook|daarnaast|auch|nebenbei|también|además)\b", re.I)
_INSTEAD = re.compile(
    r"\b(?:instead|after all|change of plans?|changed|moved|postponed|correction|finalement|plutôt|décalée?s?|toch"
    r"|verschoven|verzet|stattdessen|doch|verschoben|al final|en (?:vez|lugar)|cambio de planes)\b",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"\b(?!20\d\d\b|\d+(?:st|nd|rd|th|er|e)\b)\w*\d\w*")


def told_in(words: str, said_at: datetime) -> Told:
    """Raises ModelError."""
    from pulse.judge.embedded.memory import Meaning, shared_memory  # An idle wake must not load a model.

    reading = shared_memory().read(words)
    topic = cast(Topic, reading.topic.name.lower()) if reading.topic else "other"
    if topic in ("role", "home"):
        is_change = reading.tells_change and not _BESIDES.search(words)
    else:
        is_change = bool(_INSTEAD.search(words))
    # The rest of a sentence may have other days, such as a deadline.
    stated = reading.clause if reading.means(Meaning.AWAY) else words
    return Told(
        topic=topic,
        is_change=is_change,
        is_hedged=reading.is_hedged or topic == "plan",
        days=days_away(stated, reading.language, said_at) if topic == "away" else None,
    )


def without_house_number(words: str, said_at: datetime) -> str:
    """Hide the numbers in news of a move, since nobody's address is stored. A day or a year stays."""
    from pulse.language.any_day import day_in

    days = [day_in(words, said_at)[1], *(Extent(start, end) for start, end, _ in named_days(words, said_at.date()))]
    dated = {place for day in filter(None, days) for place in range(*day)}
    return _NUMBER.sub(lambda number: number[0] if number.start() in dated else HIDDEN, words)


def read_absence_reply(message: Message) -> list[Proposal]:
    """Read an automatic reply, whichever judge is set: bulk mail never goes to a language model."""
    from pulse.judge.embedded.facts import absence_in
    from pulse.judge.embedded.memory import shared_memory

    return absence_in(message, shared_memory())


def likeness(words: str, other: str) -> float:
    """Return how near two short texts are in meaning, up to 1. Raises ModelError."""
    from pulse.judge.embedded.topics import topic_of

    return float(topic_of(words) @ topic_of(other))
