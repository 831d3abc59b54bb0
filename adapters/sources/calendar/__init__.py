"""What every calendar source shares in delivering an agenda."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta

from pydantic import BaseModel

from adapters.http import parse_json
from adapters.sources.calendar.copies import CalendarContent
from adapters.sources.contract import Batch, Outcome, SourceError, Visit, matches
from adapters.sources.items import Event, digest

MARGIN = timedelta(days=2)
"""A server places all-day and floating events in a zone of its own. The exact overlap is decided in the owner's."""
MOVED_BACK = timedelta(days=14)
"""A calendar is read this far before the agenda, to find what another calendar still has at its old time."""
_READING = 3
"""Raised when the same calendar would give another agenda, so that an unchanged one is read again."""


class ServerCursor(BaseModel, frozen=True, defer_build=True):
    """Where a calendar on a server stood when it was last read."""

    view: str = ""
    etag: str = ""
    modified: str = ""
    agenda: str = ""

    @classmethod
    def read(cls, text: str | None, view: str) -> "ServerCursor":
        cursor = parse_json(cls, text)
        return cursor if cursor and cursor.view == view else cls(view=view)

    def batch(self, content: CalendarContent, etag: str, modified: str = "") -> Batch:
        """Return the agenda if it changed. Some servers stamp each download anew, so their ETag does not tell."""
        version = content.version
        cursor = ServerCursor(view=self.view, etag=etag, modified=modified, agenda=version).model_dump_json()
        return Batch(cursor=cursor) if version == self.agenda else content.batch(cursor)


def overlaps(event: Event, agenda: tuple[datetime, datetime]) -> bool:
    return event.start < agenda[1] and (event.end > agenda[0] or event.start == agenda[0])


def view_of(visit: Visit) -> str:
    """Return a digest of all that decides the agenda, apart from the calendar itself."""
    owner = visit.owner
    bounds = [bound.timestamp() for bound in visit.agenda]
    return digest(_READING, bounds, owner.zone, owner.name, sorted(owner.addresses))


def chosen_calendars(patterns: Sequence[str], names_by_id: Mapping[str, Sequence[str]]) -> list[str]:
    """Return the ids of the calendars named. A name that fits none fails, as that calendar's day would seem free."""
    for number, pattern in enumerate(patterns, 1):
        if not any(matches([pattern], *names) for names in names_by_id.values()):
            cause = f"the account has no calendar that fits name {number} in `calendars`"
            raise SourceError(Outcome.TOOL_ABSENT, cause, "Write it as your calendar app shows it.")
    return [found for found, names in names_by_id.items() if matches(patterns, *names)]
