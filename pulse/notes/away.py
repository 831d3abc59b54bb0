"""How an absence stands in State: its days first, so that "next week" still means the same a month later."""

import re
from datetime import date

from canon.dates import first_day
from canon.markdown.note import Bullet
from pulse.language.absences import Absence

AWAY = "away"
_DAY = r"\d{4}-\d\d-\d\d"
_DAYS = re.compile(
    rf"(?P<rough>about )?(?:(?P<first>{_DAY})(?: to |(?P<open> onwards))?|until )(?P<last>{_DAY})?(?= — |$)"
)


def spell_days(absence: Absence) -> str:
    first, last, is_rough = absence
    if first and last:
        days = str(first) if first == last else f"{first} to {last}"
    else:
        days = f"{first} onwards" if first else f"until {last}"
    return f"about {days}" if is_rough else days


def absence_of(bullet: Bullet) -> Absence | None:
    """Return the days of a bullet that Pulse wrote."""
    if not (found := _DAYS.match(bullet.value)):
        return None
    first, last = (first_day(found[end] or "") for end in ("first", "last"))
    return Absence(first, last or (None if found["open"] else first), bool(found["rough"])) if first or last else None


def is_over(absence: Absence, today: date) -> bool:
    return absence.last is not None and absence.last < today
