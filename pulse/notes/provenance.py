"""Gives each fact one real source, and looks in the sources for the message that a placeholder stands for."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from adapters.sources.items import Message, reference
from canon.dates import DATE, first_day
from canon.kinds import field_text
from canon.markdown.note import SCORE, UNSOURCED_KEYS, Bullet, Edit, LogEntry, Note, cited, sources_in, without_sources
from canon.text import slug_words
from pulse.clock import midnight
from pulse.errors import PulseError
from pulse.home import Home
from pulse.language.tokens import numbers_in
from pulse.notes import shape
from pulse.notes.lint import CLOCK, DAY, FRONTMATTER, MAIL, NEEDS_UPGRADE, is_double, own_part, weakness
from pulse.notes.payload import medium
from pulse.notes.shape import Fix
from pulse.sources import SourceWalk

_MAIL_KINDS = ("imap", "maildir", "mbox", "eml", "gmail", "outlook-mail")
_MIXED_KINDS = ("vadimgest", "jsonl")
Upgrade = Callable[[str, date | None], str | None]
"""The one message that a placeholder, cited on that day, can mean."""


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
        words = [] if re.search(r"[\da-f]{8}-[\da-f]{4}-", head, re.IGNORECASE) else slug_words(head)
        numbers = frozenset(filter(str.isdigit, words))
        who = [word for word in words if word not in numbers] if words else slug_words(note_name)
        time = (int(clock[1]), int(clock[2])) if clock else None
        # With neither a name nor a number, anybody's message would fit.
        return cls(_family(medium(source)), day, time, tuple(who), numbers) if day and (who or numbers) else None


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
            numbers = numbers_in(f"{ref} {message.sender.handle} {message.chat}")
            names = list(map(slug_words, (message.sender.name, message.chat, *(to.name for to in message.to))))
            yield _Seen(message.key, ref, at, _media(kind, ref, message), names, numbers)


def _media(kind: str, ref: str, message: Message) -> set[str]:
    return {_family(one) for one in (kind, medium(ref), message.medium, message.id.partition(":")[0])}


def _family(kind: str) -> str:
    return "mail" if kind in (*MAIL, *_MAIL_KINDS) else "telegram" if kind == "tg" else kind.removesuffix("-export")


def _is_named(name: list[str], who: tuple[str, ...]) -> bool:
    """Whether each word is in the name or is an initial: `mira-k` is Mira Kovac."""
    return all(word in name or (len(word) == 1 and any(part.startswith(word) for part in name)) for word in who)


def placeholders(note: Note) -> Iterator[tuple[Bullet, str, date | None]]:
    """Each with the lines that cite it, and their date."""
    days = _days_of_sources(note)
    citing = [(bullet, bullet.sources, bullet.day) for bullet in note.bullets]
    citing += [(entry.items["src"], entry.sources, entry.day) for entry in note.entries if entry.sources]
    for place, sources, day in citing:
        for source in sources:
            if source.casefold() != FRONTMATTER and "://" in source and weakness(source):
                yield place, source, day or days.get(source)


def upgraded(note: Note, upgrade: Upgrade) -> Iterator[Fix]:
    found: dict[range, dict[str, str]] = {}
    for place, source, day in placeholders(note):
        if real := upgrade(source, day):
            found.setdefault(range(place.start, place.end), {})[source] = real
    for span, reals in found.items():
        lines = [note.line(number).replace(f" · {NEEDS_UPGRADE}", "") for number in span]
        for source, real in reals.items():
            whole = re.compile(rf"`{re.escape(source)}`|(?<![^\s:]){re.escape(source)}(?![^\s,;)])")
            lines = [f"`{real}`".join(whole.split(line)) for line in lines]
        reason = " ".join(f"`{real}` is the only message that fits `{source}`." for source, real in reals.items())
        yield reason, [Edit(span.start, span.stop, lines)]


def collapsed(note: Note) -> Iterator[Fix]:
    logged = _days_of_sources(note)
    for bullet in filter(is_double, note.bullets):
        real = [
            (first_day(without_sources(citation)) or logged.get(source), source, citation)
            for citation in bullet.citations
            for source in sources_in(citation)
            if not weakness(source)
        ]
        if real:
            day, source, citation = max(reversed(real), key=lambda one: one[0] or date.min)
            score = SCORE.search(without_sources(citation))
            more = score[0] if score else shape.score_part(bullet.score), *_remarks(bullet)
            line = shape.bullet_line(bullet.label, bullet.value, (source,), day, *more)
            yield f"`{source}` is the newest real source of `{bullet.key}`.", [shape.rewritten(note, bullet, line)]


def sourced_entries(note: Note, path: str) -> Iterator[Fix]:
    for entry in note.entries:
        if entry.day and not entry.field("src"):
            sources = sources_in(entry.field("source"))[:2] or (_own_source(path, f"{entry.day} {entry.title}"),)
            edits = shape.entry_fields(note, entry, {"src": cited(sources)})
            below = entry.start + 1
            if below < entry.end and note.lines[below][0].isalnum() and "src" not in entry.items:
                edits.append(Edit(below, below, [""]))  # Or the prose would display as part of the bullet.
            yield f"The entry of {entry.day} had no `src:`, and now cites {cited(sources)}.", edits


def sourced_bullets(note: Note, path: str) -> Iterator[Fix]:
    """One whose `src:` is in words is left for the owner, who knows what they mean."""
    touching: dict[str, LogEntry] = {}
    for entry in sorted(note.entries, key=lambda entry: entry.day or date.min, reverse=True):
        for key in entry.touched if entry.sources else ():
            touching.setdefault(key, entry)
    fields = note.document.fields
    declared = sources_in(" ".join(field_text(fields.get(key)) for key in ("src", "source", "source_uri")))
    for bullet in note.bullets:
        if bullet.key in UNSOURCED_KEYS or "".join(bullet.citations).strip():
            continue
        if logged := touching.get(bullet.key):
            line = shape.bullet_line(bullet.label, bullet.value, logged.sources[:2], logged.day)
            reason = f"`{bullet.key}` takes the source of the Log entry that touched it."
        else:
            line = shape.bullet_line(bullet.label, bullet.value, declared[:1] or (_own_source(path, "State"),), None)
            reason = f"`{bullet.key}` takes the source of the note, since no Log entry touched it."
        yield reason, [shape.rewritten(note, bullet, line)]


def _own_source(path: str, heading: str) -> str:
    return f"obsidian://{path.removesuffix('.md')}#{heading.strip()}".replace("`", "%60").replace(" ", "%20")


def _days_of_sources(note: Note) -> dict[str, date | None]:
    return {source: entry.day for entry in note.entries for source in entry.sources}


def _remarks(bullet: Bullet) -> list[str]:
    """What its citations say besides sources, dates and scores."""
    parts = (
        part.strip(" +()") and part.strip() for one in bullet.citations for part in without_sources(one).split("·")
    )
    kept = (part for part in parts if part not in ("", NEEDS_UPGRADE))
    return list(dict.fromkeys(part for part in kept if not re.fullmatch(DATE, part) and not SCORE.fullmatch(part)))
