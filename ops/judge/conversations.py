"""Labelled conversations, as `LABELS.md` describes them, whether they are real or written."""

import re
from dataclasses import dataclass, field
from typing import Literal

from adapters.sources.contract import Owner
from adapters.sources.items import Message
from pulse.judge.embedded.reader import Alarm, Language, SpanRole, StockVerb
from pulse.language.sentences import Extent

RAISING = "RQXCP"
ROLES = {
    "v": SpanRole.VERB,
    "o": SpanRole.OBJECT,
    "t": SpanRole.TOPIC,
    "d": SpanRole.DAY,
    "x": SpanRole.OLD,
    "n": SpanRole.NEW,
}

_TAG = re.compile(r"(?:(?P<letter>[A-Z])(?P<job>\d)(?P<doubt>\?)?(?: (?P<deed>\w+))?|L|E:(?P<alarm>\w+))")


@dataclass(frozen=True)
class Place:
    in_subject: bool
    extent: Extent

    def of(self, message: Message) -> str:
        return " ".join(self.extent.of(message.subject if self.in_subject else message.text).split())


@dataclass(frozen=True)
class Tag:
    letter: str
    job: int
    place: Place
    is_doubted: bool = False
    deed: StockVerb | None = None
    alarm: Alarm = Alarm.NONE

    @classmethod
    def parse(cls, text: str, place: Place) -> "Tag":
        if not (found := _TAG.fullmatch(text)):
            raise ValueError(f"{text} is no tag")
        if not found["letter"]:
            return cls("!", 0, place, alarm=Alarm[(found["alarm"] or "blocked").upper()])
        deed = (
            StockVerb.ANSWER if found["letter"] == "Q" else StockVerb[found["deed"].upper()] if found["deed"] else None
        )
        return cls(found["letter"], int(found["job"]), place, bool(found["doubt"]), deed)


@dataclass(frozen=True)
class Mark:
    """A span of a job."""

    role: SpanRole
    job: int
    place: Place


@dataclass
class Turn:
    message: Message
    tags: list[Tag] = field(default_factory=list)
    marks: list[Mark] = field(default_factory=list)
    read: int | None = None
    """How much of the text was labelled, if not all."""


@dataclass
class Conversation:
    kind: Literal["real", "written", "plain"]
    """A plain one is written, with no spans and with only the tags R, C, A, P, S, D and W."""
    owner: Owner
    known: bool
    turns: list[Turn]
    language: Language = Language.EN
    is_held_out: bool = False
