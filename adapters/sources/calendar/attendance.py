"""Whether an event is still on for the owner, and who else comes. Every kind of calendar decides it here."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from adapters.sources.contract import Owner
from adapters.sources.items import Person
from adapters.sources.people import has_owners_address, is_owner

# Outlook leaves a cancelled meeting CONFIRMED, and puts a word in the organizer's language before its title.
_CANCELLED = (
    r"cancell?ed(?: event| meeting)?|event cancell?ed|geannuleerd|afgelast|abgesagt|storniert|annulée?|annulee?"
    r"|cancelad[oa]|anulad[oa]|annullat[oa]"
)
_DECLINED = r"declined|geweigerd|afgewezen|abgelehnt|refusée?|rechazad[oa]|recusad[oa]|rifiutat[oa]"
_PREFIX = r"(?i)\s*(?:(?:{0})(?:\s*:|\s+[-\u2013\u2014]\s)|[\[(](?:{0})[\])])"
_CANCELLED_PREFIX = re.compile(_PREFIX.format(_CANCELLED))
_DECLINED_PREFIX = re.compile(_PREFIX.format(_DECLINED))
_NOT_COMING = ("declined", "delegated")
_COMING = ("accepted", "tentative", "tentativelyaccepted")


class Guest(NamedTuple):
    """An organizer or an attendee."""

    person: Person
    answer: str = ""
    """In lower case, as the calendar words it."""
    is_room: bool = False
    is_owner: bool = False
    """The calendar itself says so."""


def is_cancelled_by_title(title: str) -> bool:
    return bool(_CANCELLED_PREFIX.match(unicodedata.normalize("NFKC", title)))


def is_declined(title: str, guests: Sequence[Guest], owner: Owner, *, free: bool) -> bool:
    """Whether the owner declined. Invited at two addresses, they may decline one and accept the other."""
    answers = {guest.answer for guest in guests if _is_the_owner(guest, owner)}
    if not answers.isdisjoint(_COMING):
        return False
    if not answers.isdisjoint(_NOT_COMING):
        return True
    # Outlook can keep a declined meeting as free time, and publishes it without its attendees.
    return free and bool(_DECLINED_PREFIX.match(unicodedata.normalize("NFKC", title)))


def others(guests: Sequence[Guest], owner: Owner) -> tuple[Person, ...]:
    """Return each person who may come once, without the owner. Where one mention has the name, that one is kept."""
    absent = {_key(guest) for guest in guests if guest.answer in _NOT_COMING or _is_no_person(guest)}
    found: dict[str, Person] = {}
    for guest in guests:
        key = _key(guest)
        if not key or key in absent or _is_the_owner(guest, owner) or is_owner(guest.person, owner):
            continue
        if key not in found or not found[key].name:
            found[key] = guest.person
    return tuple(found.values())


def title_words(title: str) -> list[str]:
    """Return the words by which two copies' titles are compared."""
    title = unicodedata.normalize("NFKC", title)
    prefix = _CANCELLED_PREFIX.match(title) or _DECLINED_PREFIX.match(title)
    return re.findall(r"\w+", title[prefix.end() if prefix else 0 :].casefold())


def _key(guest: Guest) -> str:
    return guest.person.handle or guest.person.name


def _is_the_owner(guest: Guest, owner: Owner) -> bool:
    return guest.is_owner or has_owners_address(guest.person, owner)


def _is_no_person(guest: Guest) -> bool:
    """Whether it is a room, or one of Google's shared calendars, which organizes its own events."""
    return guest.is_room or guest.person.handle.endswith(".calendar.google.com")
