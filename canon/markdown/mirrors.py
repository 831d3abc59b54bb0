"""Compares a key of State with its copy in the frontmatter, and finds the Log entry that shows State to be behind."""

import re
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from canon.dates import DATE, day_of, first_day
from canon.markdown.note import DELETED, Bullet, LogEntry, Note, mirror
from canon.text import caseless, unescape

STAGE = re.compile(r"(?<![\w-])\d\d?-(?!(?:day|week|month|year)s?\b)[a-z][\w-]*", re.IGNORECASE)
_NO_VALUE = ("—", "–", "-", "null", "none")
_NO_CONTACT = ("executor://", "browser://")
_TELLING_CHARS = 4
"""A shorter value, such as the stage `5`, stands in a summary by chance."""


class Backing(NamedTuple):
    """A value that is newer than State's, and the entry that shows it."""

    value: str
    entry: LogEntry


def agree(cached: str, value: str) -> bool:
    """Whether two values differ at most in a remark, backticks, letter case or the spelling of a date."""
    return cached == mirror(value) or _meaning(cached) == _meaning(value)


def backing(note: Note, key: str, cached: str) -> Backing | None:
    """Return what State should say, if it contradicts the frontmatter and a newer Log entry backs that."""
    bullet = note.state.get(key)
    if not bullet or not _meaning(cached) or agree(cached, bullet.value):
        return None
    if key == "last_contact":
        return _later_contact(note, bullet, cached)
    for entry in _newer_entries(note, bullet):
        if entry.scores.get(key, (None, ""))[1] in ("log_only", DELETED):
            continue
        if names(entry, cached):
            return Backing(cached, entry)
        if key in entry.touched:
            # An entry need not spell the value out, but then it must be sure to be newer, and spell out no other.
            is_newer = bullet.day or any(_is_cited(other, bullet) for other in note.entries)
            return Backing(cached, entry) if is_newer and not _names_another(entry, bullet) else None
    return None


def names(entry: LogEntry, value: str) -> bool:
    """Whether an entry spells a value out."""
    meaning = _meaning(value)
    if isinstance(meaning, date):
        return meaning in map(day_of, re.finditer(DATE, _words(entry)))
    whole = rf"(?<![\w-]){re.escape(meaning)}(?![\w-])"
    return len(meaning) >= _TELLING_CHARS and re.search(whole, _words(entry)) is not None


def _later_contact(note: Note, bullet: Bullet, cached: str) -> Backing | None:
    """Find the latest contact that the Log knows of, if the frontmatter is ahead of State."""
    held, claimed = first_day(mirror(bullet.value)) or date.min, first_day(mirror(cached))
    if not claimed or claimed <= held:
        return None
    contacts = []
    for entry in note.entries:
        if not entry.day or entry.day <= held or any(source.startswith(_NO_CONTACT) for source in entry.sources):
            continue
        if entry.day == claimed or (entry.day > claimed and names(entry, str(claimed))):
            contacts.append((claimed, Backing(cached, entry)))
        elif bullet.key in entry.touched and not _is_cited(entry, bullet):
            contacts.append((entry.day, Backing(str(entry.day), entry)))
    return max(contacts, key=lambda contact: contact[0])[1] if contacts else None


def _newer_entries(note: Note, bullet: Bullet) -> Iterator[LogEntry]:
    """Yield the entries that came after a bullet, newest first. Within a day, the Log's order tells."""
    entries = sorted((entry for entry in note.entries if entry.day), key=lambda entry: str(entry.day), reverse=True)
    own = next((entry for entry in entries if _is_cited(entry, bullet)), None)
    since = bullet.day or (own.day if own else None) or date.min
    for entry in entries:
        is_above = own is not None and entry.day == own.day == since and entry.start < own.start
        if entry is not own and ((entry.day or date.min) > since or is_above):
            yield entry


def _is_cited(entry: LogEntry, bullet: Bullet) -> bool:
    return any(source in bullet.sources and ":" in source for source in entry.sources)


def _names_another(entry: LogEntry, bullet: Bullet) -> bool:
    """Whether an entry gives a key some value, be it State's or a third."""
    words = _words(entry)
    if names(entry, bullet.value) or entry.field(bullet.key) or re.search(rf"\b{bullet.key}: ", words):
        return True
    return bullet.key == "stage" and STAGE.search(words) is not None


def _words(entry: LogEntry) -> str:
    said = (item.text for key, item in entry.items.items() if key not in ("src", "fact_scores", "facts_touched"))
    return caseless(unescape(" ".join([entry.title, *said]))).replace("`", "")


def _meaning(value: str) -> str | date:
    head = caseless(mirror(value).strip("[]"))
    if head in _NO_VALUE:
        return ""
    return day_of(re.fullmatch(DATE, head)) or head
