"""Tells a real source reference from a placeholder, and looks in the sources for the message that one stands for."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from adapters.sources.items import reference
from canon.dates import first_day
from canon.markdown.note import Bullet, Note
from canon.text import slug_words
from pulse.clock import midnight
from pulse.errors import PulseError
from pulse.home import Home
from pulse.language.tokens import numbers_in
from pulse.notes.payload import medium
from pulse.notes.shape import FRONTMATTER
from pulse.sources import SourceWalk

_MESSAGE_MEDIA = ("telegram", "tg", "signal", "whatsapp", "imessage", "sms", "slack", "gmail", "mail", "email")
_MAIL_KINDS = ("email", "imap", "maildir", "mbox", "eml", "gmail", "outlook-mail")
_FAMILIES = dict.fromkeys(_MAIL_KINDS, "mail") | {"tg": "telegram"}
_MIXED_KINDS = ("vadimgest", "jsonl")
_DAY = re.compile(r"(?<!\d)\d{4}-\d\d-\d\d(?!\d|T\d)")
_CLOCK = re.compile(r"[/_ ](\d\d?):(\d\d)(?::\d\d)?$")
_UUID = re.compile(r"[\da-f]{8}(?:-[\da-f]{4}){3}-([\da-f]{12})(?![\da-f])", re.IGNORECASE)
_NUMERIC_CHAT = re.compile(r"(?:telegram:)?-?\d+(?:[/_]|$)|(?:[\w-]+/)?[\da-f]{16}$|\w+\?")


@dataclass(frozen=True, slots=True)
class Clue:
    """What a placeholder tells of its message."""

    medium: str
    day: date
    clock: tuple[int, int] | None
    name_words: tuple[str, ...]
    numbers: frozenset[str]
    """Of its chat or message, where they are real."""

    @classmethod
    def of(cls, source: str, cited_on: date | None, note_name: str) -> "Clue | None":
        rest = _without_medium(source)
        dated, clock = _DAY.search(rest), _CLOCK.search(rest)
        day = first_day(dated[0] if dated else "") or cited_on
        head = rest[: min((found.start() for found in (dated, clock) if found), default=len(rest))]
        words = [] if re.search(r"[\da-f]{8}-[\da-f]{4}-", head, re.IGNORECASE) else slug_words(head)
        numbers = frozenset(filter(str.isdigit, words))
        name_words = [word for word in words if word not in numbers] if words else slug_words(note_name)
        if not day or not (name_words or numbers):
            return None  # Anybody's message would fit.
        time = (int(clock[1]), int(clock[2])) if clock else None
        return cls(_family(medium(source)), day, time, tuple(name_words), numbers)


@dataclass(frozen=True, slots=True)
class _MessageHeader:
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
            # An initial will do: `mira-k` is Mira Kovac.
            and any(set(clue.name_words) <= {*name, *(word[0] for word in name)} for name in self.names)
        )


class MessageFinder:
    """Reads each source that could hold one of the messages, once. The ledger would not do: it keeps no names."""

    def __init__(self, home: Home, clues: set[Clue]) -> None:
        self.problems: list[str] = []
        self._by_day: dict[date, list[_MessageHeader]] = defaultdict(list)
        self._unread_media: set[str] = set()
        for name, entry in home.config.sources.items():
            wanted = [clue for clue in clues if entry.kind in _MIXED_KINDS or _family(entry.kind) == clue.medium]
            if not wanted:
                continue
            try:
                for header in _read_headers(home, name, {clue.day for clue in wanted}):
                    self._by_day[header.at.date()].append(header)
            except PulseError as error:
                self.problems.append(str(error))
                self._unread_media |= {clue.medium for clue in wanted}

    def only_match(self, clue: Clue | None) -> str | None:
        """Return the reference of the one message that fits. None also if an unreadable source could hold a second."""
        if clue is None or clue.medium in self._unread_media:
            return None
        refs = list({header.key: header.ref for header in self._by_day[clue.day] if header.fits(clue)}.values())
        return refs[0] if len(refs) == 1 and not why_placeholder(refs[0]) else None


def why_placeholder(source: str) -> str | None:
    """Say, as a clause, why no message can be found by this reference. None for a real one."""
    kind, rest = medium(source), _without_medium(source)
    if source.casefold() == FRONTMATTER:
        return "it marks what an older note held without a source"
    if not re.match(r"[A-Za-z][\w+.-]*:\S|\[\[", source):
        return "it is not a URI"
    if any(len(set(tail[:9])) == 1 or len(set(tail)) <= 3 for tail in _UUID.findall(source)):
        return "its UUID is made up"
    if kind in _MESSAGE_MEDIA and _CLOCK.search(rest):
        return "it has a clock time in place of a message id"
    if kind in _MESSAGE_MEDIA and _DAY.search(rest):
        return "it has a date in place of a message id"
    if kind in ("telegram", "tg") and not _NUMERIC_CHAT.match(rest):
        return "its chat id is not a number"
    return None


def placeholders(note: Note) -> Iterator[tuple[Bullet, str, date | None]]:
    """Yield each placeholder that is a URI, with the bullet that cites it and the day on which it does."""
    logged = logged_days(note)
    citing = [(bullet, bullet.sources, bullet.day) for bullet in note.bullets]
    citing += [(entry.items["src"], entry.sources, entry.day) for entry in note.entries if entry.sources]
    for bullet, sources, day in citing:
        for source in sources:
            if "://" in source and why_placeholder(source):
                yield bullet, source, day or logged.get(source)


def logged_days(note: Note) -> dict[str, date | None]:
    """Return, by source, the day of the Log entry that cites it."""
    return {source: entry.day for entry in note.entries for source in entry.sources}


def _read_headers(home: Home, name: str, days: set[date]) -> Iterator[_MessageHeader]:
    kind = home.config.sources[name].kind
    walk = SourceWalk.of(home, name, midnight(min(days) - timedelta(1), home.config.zone))
    for message in (message for batch in walk.batches() for message in batch.messages):
        at = message.at.astimezone(home.config.zone)
        if at.date() in days and not walk.source.settings.excludes(message):
            ref = reference(kind, name, message)
            media = set(map(_family, (kind, medium(ref), message.medium, message.id.partition(":")[0])))
            names = list(map(slug_words, (message.sender.name, message.chat, *(to.name for to in message.to))))
            numbers = numbers_in(f"{ref} {message.sender.handle} {message.chat}")
            yield _MessageHeader(message.key, ref, at, media, names, numbers)


def _family(kind: str) -> str:
    """Return the one name for all the kinds of source and schemes of a medium."""
    return _FAMILIES.get(kind, kind.removesuffix("-export"))


def _without_medium(source: str) -> str:
    scheme, _, rest = source.partition("://")
    return rest.partition("/")[2] if scheme.casefold() == "vadimgest" else rest
