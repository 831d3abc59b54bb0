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
    r"cancell?ed(?: event| meeting)?(?: with note)?|event cancell?ed|geannuleerd|afgelast|abgesagt|storniert"
    r"|annul[ée]e?|cancelad[oa]|anulad[oa]|annullat[oa]|inställ[dt]|avbokat|annulleret|aflyst|avlyst|kansellert"
    r"|peruutettu|anulowan[eoy]|odwołan[eoy]|zrušeno|отмен[её]н[ао]?|скасовано|キャンセル済み|已取消|취소됨"
)
_DECLINED = r"declined|geweigerd|afgewezen|abgelehnt|refusée?|rechazad[oa]|recusad[oa]|rifiutat[oa]"
_CHANGED = (
    r"moved|rescheduled|postponed|changed|new time|updated?(?: invitation| event)?(?: with note)?|invitation"
    r"|verplaatst|bijgewerkt|verschoben|aktualisiert|déplacée?|reportée?|mise? à jour|actualizad[oa]|reprogramad[oa]"
)
_FORWARDED = r"\s*(?:(?:fwd?|re|wg|aw|tr|rv|vs|vb|doorst)\s*:\s*){0,5}"
_DASH = r"[-\u2013\u2014]"
_PREFIX = r"(?i){0}(?:(?:{1})\s*:|[\[(](?:{1})[\])])"
_CANCELLED_PREFIX = re.compile(_PREFIX.format(_FORWARDED, _CANCELLED))
_LOOSE_PREFIX = r"(?i){0}(?:(?:{1})(?:\s*:|\s+{2}\s)|[\[(](?:{1})[\])])"
_DECLINED_PREFIX = re.compile(_LOOSE_PREFIX.format(_FORWARDED, _DECLINED, _DASH))
_CANCELLED_WORD = re.compile(rf"(?i)\b(?:{_CANCELLED})\b")
_SET_APART = re.compile(rf"(?i)^{_FORWARDED}(?:{_CANCELLED})\s+{_DASH}\s|(?:\s{_DASH}\s|[\[(])(?:{_CANCELLED})[\])]?$")
_ANY_PREFIX = re.compile(_LOOSE_PREFIX.format(_FORWARDED, f"{_CANCELLED}|{_DECLINED}|{_CHANGED}", _DASH))
_NOT_COMING = ("declined", "delegated")
_COMING = ("accepted", "tentative", "tentativelyaccepted")
_NO_ANSWER = ("needs-action", "needsaction", "notresponded")


class Guest(NamedTuple):
    """An organizer or an attendee."""

    person: Person
    answer: str = ""
    """In lower case, as the calendar words it."""
    is_room: bool = False
    is_owner: bool = False
    """The calendar itself says so."""
    need_not_answer: bool = False
    """They organize it, or the organizer wants no answer."""


def is_cancelled_by_title(title: str, *, free: bool) -> bool:
    """Whether a title cancels its event. What a person would type counts only where they also freed the time."""
    title = unicodedata.normalize("NFKC", title).strip()
    if _CANCELLED_PREFIX.match(title):
        return True
    return free and _typed_cancellation(title) is not None


def is_declined(title: str, guests: Sequence[Guest], owner: Owner, *, free: bool) -> bool:
    """Whether the owner declined. Invited at two addresses, they may decline one and accept the other."""
    answers = {guest.answer for guest in guests if _is_the_owner(guest, owner)}
    if not answers.isdisjoint(_COMING):
        return False
    if not answers.isdisjoint(_NOT_COMING):
        return True
    # Outlook can keep a declined meeting as free time, and publishes it without its attendees.
    return free and bool(_DECLINED_PREFIX.match(unicodedata.normalize("NFKC", title)))


def awaits_answer(guests: Sequence[Guest], owner: Owner) -> bool | None:
    """Whether the owner has yet to answer, at every address that was invited. None if no answer is recorded."""
    own = [guest for guest in guests if _is_the_owner(guest, owner)]
    if any(guest.need_not_answer or guest.answer in _COMING + _NOT_COMING for guest in own):
        return False
    return True if any(guest.answer in _NO_ANSWER for guest in own) else None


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
    title = unicodedata.normalize("NFKC", title).strip()
    start = 0
    while prefix := _ANY_PREFIX.match(title, start):
        start = prefix.end()
    title = title[start:]
    if typed := _typed_cancellation(title):
        title = f"{title[: typed.start()]} {title[typed.end() :]}"
    return re.findall(r"\w+", title.casefold())


def _typed_cancellation(title: str) -> re.Match[str] | None:
    """Find the word at either end of a title, set apart by a dash, by brackets, or by being alone in capitals."""
    if found := _SET_APART.search(title):
        return found
    if title.isupper():
        return None
    at_an_end = (word for word in _CANCELLED_WORD.finditer(title) if not word.start() or word.end() == len(title))
    return next((word for word in at_an_end if word[0].isupper()), None)


def _key(guest: Guest) -> str:
    return guest.person.handle or guest.person.name


def _is_the_owner(guest: Guest, owner: Owner) -> bool:
    return guest.is_owner or has_owners_address(guest.person, owner)


def _is_no_person(guest: Guest) -> bool:
    """Whether it is a room, or one of Google's shared calendars, which organizes its own events."""
    return guest.is_room or guest.person.handle.endswith(".calendar.google.com")
