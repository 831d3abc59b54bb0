"""A *job* is something that one person owes another, as the embedded judge follows it through a batch."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from adapters.sources.items import Message
from pulse.judge.contract import Span
from pulse.judge.embedded.page import Flag, ShownJob
from pulse.words import same_name


@dataclass(eq=False, kw_only=True)
class OwedJob:
    title: str
    owner_owes: bool
    person: str
    """The other party's name. Empty if it is nobody in particular."""
    threads: set[str]
    keys: set[str]
    """Of the messages that raised it or spoke of it."""
    label: str | None = None
    """If it is on record."""
    span: Span | None = None
    """If it is not: the words that raised it."""
    due: date | None = None
    is_promised: bool = False
    is_held_up: bool = False
    is_ended: bool = False
    is_proposed: bool = False
    """It is owed only after a yes."""
    is_doubted: bool = False
    """The reader was too unsure for it to go on record."""

    @property
    def origin(self) -> str | None:
        return self.span.message_id if self.span else None

    def is_with(self, message: Message) -> bool:
        return any(same_name(self.person, name) for name in other_names(message))

    def has_a_say(self, message: Message) -> bool:
        return message.from_owner or not self.person or self.is_with(message)

    def differs_from(self, words: str) -> bool:
        """Invoice 12 is not invoice 13, however alike they read."""
        mine, theirs = (set(re.findall(r"\d+", text)) for text in (self.title, words))
        return bool(mine and theirs) and mine.isdisjoint(theirs)

    def writer_owes(self, message: Message) -> bool:
        if message.from_owner:
            return self.owner_owes
        return not self.owner_owes and (not self.person or self.is_with(message))

    def shown(self, message: Message, earlier: Sequence[Message]) -> ShownJob:
        facts = {
            Flag.WRITER_OWES: self.writer_owes(message),
            Flag.WRITER_IS_OWED: self.has_a_say(message) and not self.writer_owes(message),
            Flag.IN_THREAD: message.thread in self.threads,
            Flag.JUST_RAISED: any(last.key in self.keys for last in earlier[-1:]),
            Flag.PROPOSED: self.is_proposed,
        }
        return ShownJob(title=self.title, flags=tuple(flag for flag, holds in facts.items() if holds))


def other_names(message: Message) -> list[str]:
    return [person.name for person in message.to] if message.from_owner else [message.sender.name]


def other_party(message: Message) -> str:
    """Whom a job that this message raises is with."""
    names = other_names(message)
    return names[0] if len(names) == 1 else ""
