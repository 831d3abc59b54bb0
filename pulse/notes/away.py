"""How an absence stands in State: its days first, so that "next week" still means the same a month later."""

import re
from datetime import date, datetime, time, tzinfo

from canon.dates import first_day
from canon.markdown.note import Bullet, Note
from canon.records import Record
from canon.store import Canon
from canon.text import unescape
from pulse.language.absences import Absence, days_away
from pulse.language.deeds import language_of

AWAY = "away"
_DAY = r"\d{4}-\d\d-\d\d"
_DAYS = re.compile(
    rf"(?:(?:about )?(?P<first>{_DAY})(?: to |(?P<open> onwards))?|until (?:about )?)(?P<last>{_DAY})?(?= — |$)"
)


def spell_days(absence: Absence) -> str:
    first, last, is_rough = absence
    about = "about " if is_rough else ""
    if first and last:
        return f"{about}{first}" if first == last else f"{about}{first} to {last}"
    return f"{about}{first} onwards" if first else f"until {about}{last}"


def absence_of(bullet: Bullet) -> Absence | None:
    """Return the days of a bullet that Pulse wrote."""
    if not (found := _DAYS.match(bullet.value)):
        return None
    first, last = (first_day(found[end] or "") for end in ("first", "last"))
    return Absence(first, last or (None if found["open"] else first), "about" in found[0]) if first or last else None


def is_away_key(key: str) -> bool:
    return re.fullmatch(rf"{AWAY}(?:_\d+)?", key) is not None


def absences_in(canon: Canon, record: Record, note: Note, zone: tzinfo) -> dict[str, Absence]:
    """Return by key the absences of a note whose days can be told, also those that the owner typed."""
    found = {}
    for key, bullet in note.state.items():
        if is_away_key(key) and (absence := absence_of(bullet) or _typed_absence(canon, record, bullet, zone)):
            found[key] = absence
    return found


def _typed_absence(canon: Canon, record: Record, bullet: Bullet, zone: tzinfo) -> Absence | None:
    words = unescape(bullet.value)
    written_at = datetime.combine(bullet.day, time(12), zone) if bullet.day else _first_seen(canon, record, bullet)
    return days_away(words, language_of(words) or "en", written_at.astimezone(zone))


def _first_seen(canon: Canon, record: Record, bullet: Bullet) -> datetime:
    """Return since when a bullet with no date has stood in its note, so that "next week" does not move along."""
    seen = canon.db.clock()
    for revision in canon.history.newest_first(record.number):
        if bullet.value not in revision.text:
            break
        seen = datetime.fromisoformat(revision.at)
    return seen


def is_over(absence: Absence, today: date) -> bool:
    return absence.last is not None and absence.last < today
