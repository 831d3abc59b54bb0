"""Looks in the sources for the message that a placeholder stands for."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from adapters.sources.items import Message, reference
from canon.note_words import first_day
from canon.text import slug
from pulse.clock import midnight
from pulse.errors import PulseError
from pulse.home import Home
from pulse.notes.placeholders import CLOCK, DAY, MAIL, own_part, weakness
from pulse.notes.score import medium
from pulse.sources.trial import SourceWalk

_MAIL_KINDS = ("imap", "maildir", "mbox", "eml", "gmail", "outlook-mail")
_MIXED_KINDS = ("vadimgest", "jsonl")


@dataclass(frozen=True, slots=True)
class Clue:
    """What a placeholder tells of its message."""

    medium: str
    day: date
    clock: tuple[int, int] | None
    who: tuple[str, ...]
    """The words of a name."""
    numbers: frozenset[str]
    """Of its chat or message, where they are real."""

    @classmethod
    def of(cls, source: str, cited_on: date | None, note_name: str) -> "Clue | None":
        rest = own_part(source)
        dated, clock = DAY.search(rest), CLOCK.search(rest)
        day = (dated and first_day(dated[0])) or cited_on
        head = rest[: min((found.start() for found in (dated, clock) if found), default=len(rest))]
        words = [] if re.search(r"[\da-f]{8}-[\da-f]{4}-", head, re.IGNORECASE) else slug(head, 200).split("-")
        numbers = frozenset(filter(str.isdigit, words))
        who = [word for word in words if word and word not in numbers] or ([] if numbers else _words(note_name))
        time = (int(clock[1]), int(clock[2])) if clock else None
        return cls(_family(medium(source)), day, time, tuple(who), numbers) if day else None


@dataclass(frozen=True, slots=True)
class _Seen:
    """A message without its words."""

    key: str
    ref: str
    at: datetime
    media: set[str]
    names: list[list[str]]
    numbers: set[str]

    def fits(self, clue: Clue) -> bool:
        return (
            not self.media.isdisjoint((clue.medium, "jsonl"))
            and clue.clock in (None, (self.at.hour, self.at.minute))
            and clue.numbers <= self.numbers
            and (not clue.who or any(_is_named(name, clue.who) for name in self.names))
        )


class Finder:
    """Reads each source that could hold one of the messages, once. The ledger would not do: it keeps no names."""

    def __init__(self, home: Home, clues: set[Clue]) -> None:
        self.problems: list[str] = []
        self._by_day: dict[date, list[_Seen]] = defaultdict(list)
        self._unsure: set[str] = set()
        for name, entry in home.config.sources.items():
            wanted = [one for one in clues if entry.kind in _MIXED_KINDS or _family(entry.kind) == one.medium]
            try:
                for seen in _read(home, name, {clue.day for clue in wanted}) if wanted else ():
                    self._by_day[seen.at.date()].append(seen)
            except PulseError as error:
                # What it holds could be a second match.
                self.problems.append(str(error))
                self._unsure |= {clue.medium for clue in wanted}

    def only_match(self, clue: Clue | None) -> str | None:
        if clue is None or clue.medium in self._unsure:
            return None
        refs = list({seen.key: seen.ref for seen in self._by_day[clue.day] if seen.fits(clue)}.values())
        return refs[0] if len(refs) == 1 and not weakness(refs[0]) else None


def _read(home: Home, name: str, days: set[date]) -> Iterator[_Seen]:
    zone, kind = home.config.zone, home.config.sources[name].kind
    walk = SourceWalk.of(home, name, midnight(min(days) - timedelta(1), zone))
    for message in (message for batch in walk.batches() for message in batch.messages):
        at = message.at.astimezone(zone)
        if at.date() in days and not walk.source.settings.excludes(message):
            ref = reference(kind, name, message)
            numbers = set(re.findall(r"\d+", f"{ref} {message.sender.handle} {message.chat}"))
            names = [_words(one) for one in (message.sender.name, message.chat, *(to.name for to in message.to))]
            yield _Seen(message.key, ref, at, _media(kind, ref, message), names, numbers)


def _media(kind: str, ref: str, message: Message) -> set[str]:
    return {_family(one) for one in (kind, medium(ref), message.medium, message.id.partition(":")[0])}


def _family(kind: str) -> str:
    return "mail" if kind in (*MAIL, *_MAIL_KINDS) else "telegram" if kind == "tg" else kind.removesuffix("-export")


def _words(name: str) -> list[str]:
    return slug(name, 200).split("-")


def _is_named(name: list[str], who: tuple[str, ...]) -> bool:
    """`mira-k` is Mira Kovac."""
    return all(word in name or (len(word) == 1 and any(part.startswith(word) for part in name)) for word in who)
