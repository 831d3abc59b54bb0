"""The owner's goals, each with the last day on which it holds.

Direction.md gives no dates and is the owner's to write, so a goal is dated by the revision that brought it. A wake
notes the result in the home, which spares later ones the search, and in a marker of NOW.md, for a new home.
"""

import re
from collections.abc import Iterator, Mapping
from datetime import date, datetime, timedelta, tzinfo
from typing import NamedTuple

from adapters.sources.items import digest
from canon.dates import read_day
from canon.history import FOUND, OWNER, Revision
from canon.kinds import DIRECTION, NOW
from canon.markdown.document import Document
from canon.markdown.scanner import MarkdownBlock
from canon.records import Record
from canon.state import Frozen, Space
from canon.store import Canon
from canon.text import name_key, one_line, unescape

HORIZONS = ("week", "month", "year")
GOALS_MARKER = "goals"
_PLANNED_AHEAD = {"week": timedelta(days=2), "month": timedelta(days=3), "year": timedelta(days=14)}
"""A goal that is set this near to a period's end, such as on a weekend, is for the next period."""
_RENEWED = re.compile(r" \(renewed \d{4}-\d\d-\d\d\)$")


class Goal(NamedTuple):
    horizon: str
    text: str
    last_day: date
    is_ticked: bool


class _Noted(Frozen):
    record: int
    revision: int
    last_days: dict[str, date]
    """By each goal's key."""


_NOTED = Space("goal days", _Noted)


def every_goal(canon: Canon, now: datetime) -> list[Goal]:
    """Return all that Direction.md lists, nearest horizon first. `now` is in the owner's zone."""
    record = canon.find(DIRECTION)
    bullets = _bullets(canon.text_at(DIRECTION))
    if not record or not bullets:
        return []
    last_days = _last_days(canon, record, bullets, now)
    return [
        Goal(horizon, goal_text(bullet.text), last_days[key], bullet.checkbox in ("x", "X", "-"))
        for key, (horizon, bullet) in bullets.items()
    ]


def note_goals(canon: Canon, now: datetime) -> None:
    """Keep the goals' last days in the home. A recording has too little of the history to find them again."""
    if not (record := canon.find(DIRECTION)):
        return
    last_days = _last_days(canon, record, _bullets(canon.text_at(DIRECTION)), now)
    if last_days or canon.state.has_any(_NOTED.name):
        canon.state.put(_NOTED, "", _Noted(record=record.number, revision=record.revision, last_days=last_days))


def goals_marker(canon: Canon) -> str:
    """Return what the home has noted, as the value of `GOALS_MARKER`."""
    noted = canon.state.get(_NOTED, "") if canon.state.has_any(_NOTED.name) else None
    return " ".join(f"{key}={day}" for key, day in noted.last_days.items()) if noted else ""


def last_day_of(horizon: str, set_on: date) -> date:
    """Return the end of the week, month or year that a goal is for."""
    day = set_on + _PLANNED_AHEAD[horizon]
    if horizon == "week":
        return day + timedelta(days=6 - day.weekday())
    if horizon == "month":
        return (day.replace(day=28) + timedelta(days=4)).replace(day=1) - timedelta(days=1)
    return day.replace(month=12, day=31)


def heading_of(direction: Document, horizon: str) -> str:
    """Return the heading under which a horizon's goals stand."""
    if direction.section(horizon) and not direction.bullets(f"This {horizon}"):
        return horizon
    return f"This {horizon}"


def goal_text(markdown: str) -> str:
    return _RENEWED.sub("", one_line(unescape(markdown))).rstrip(".")[:120]


def renewed(markdown: str, today: date) -> str:
    """Return the bullet of a goal that is set again. It must differ from the old one, to get a date of its own."""
    return f"{markdown} (renewed {today})"


def _bullets(text: str) -> dict[str, tuple[str, MarkdownBlock]]:
    """Return each goal's horizon and bullet, by a key that outlasts a tick, a move or a change of case."""
    direction = Document(text)
    return {
        digest(horizon, name_key(unescape(bullet.text)).rstrip("."))[:6]: (horizon, bullet)
        for horizon in HORIZONS
        for bullet in direction.bullets(heading_of(direction, horizon))
    }


def _last_days(
    canon: Canon, record: Record, bullets: Mapping[str, tuple[str, MarkdownBlock]], now: datetime
) -> dict[str, date]:
    if not bullets:
        return {}
    noted = canon.state.get(_NOTED, "")
    if noted is None or noted.record != record.number:
        noted = _Noted(record=record.number, revision=0, last_days={})
    known = dict(noted.last_days) if noted.revision else {}
    set_at = dict.fromkeys(bullets, now)
    unbroken = set(bullets)  # These are in every revision so far, going back.
    for revision, saved_at in _revisions_after(canon, record, noted.revision):
        unbroken &= _bullets(revision.text).keys()
        set_at |= dict.fromkeys(unbroken, saved_at)
        if revision.why == FOUND:
            known = _marked(canon)
    last_days = {}
    for key, (horizon, _) in bullets.items():
        last_day = last_day_of(horizon, _day_of(set_at[key], now.tzinfo))
        if key in unbroken and key in known:
            last_day = known[key]
        last_days[key] = min(last_day, last_day_of(horizon, now.date()))  # A clock that ran ahead may have dated it.
    return last_days


def _revisions_after(canon: Canon, record: Record, after: int) -> Iterator[tuple[Revision, datetime]]:
    """Yield the revisions after one, newest first, each with when it was written."""
    if record.revision <= after:
        return
    revisions = canon.history.newest_first(record.number)
    revision = next(revisions, None)
    while revision and revision.revision > after:
        earlier = next(revisions, None)
        at = datetime.fromisoformat(revision.at)
        # Pulse sees an edit only when it next runs, which may be days after the file was saved.
        is_on_disk = revision.revision == record.revision and revision.author == OWNER
        saved = canon.vault.saved_at(record.path) if is_on_disk else None
        if saved and (earlier is None or saved > datetime.fromisoformat(earlier.at)):
            at = min(at, saved)
        yield revision, at
        revision = earlier


def _marked(canon: Canon) -> dict[str, date]:
    record = canon.records.at(NOW)
    marker = record.fields.get("markers", {}).get(GOALS_MARKER, "") if record else ""
    pairs = (pair.partition("=") for pair in marker.split())
    return {key: day for key, _, written in pairs if (day := read_day(written))}


def _day_of(moment: datetime, zone: tzinfo | None) -> date:
    return moment.astimezone(zone).date()
