"""What every calendar source shares in delivering an agenda."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta

from pydantic import BaseModel

from adapters.http import parse_json
from adapters.sources.contract import Batch, Outcome, Owner, SetAside, SourceError, Visit, matches
from adapters.sources.items import Event, Person, digest
from adapters.sources.people import is_owner

MARGIN = timedelta(days=2)
"""A server places all-day and floating events in a zone of its own. The exact overlap is decided in the owner's."""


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

    def batch(self, events: Iterable[Event], set_aside: Sequence[SetAside], etag: str, modified: str = "") -> Batch:
        """Return the agenda if it changed. Some servers stamp each download anew, so their ETag does not tell."""
        agenda = in_order(events)
        now = digest(agenda, sorted(item.cause for item in set_aside))
        cursor = ServerCursor(view=self.view, etag=etag, modified=modified, agenda=now).model_dump_json()
        return Batch(cursor=cursor) if now == self.agenda else Batch(cursor=cursor, events=agenda, set_aside=set_aside)


def overlaps(event: Event, agenda: tuple[datetime, datetime]) -> bool:
    return event.start < agenda[1] and (event.end > agenda[0] or event.start == agenda[0])


def others(people: Iterable[Person], owner: Owner) -> tuple[Person, ...]:
    """Return each person once, without the owner. Where one mention has the name, that is the one kept."""
    found: dict[str, Person] = {}
    for person in people:
        key = person.handle or person.name
        if key and not is_owner(person, owner) and (key not in found or not found[key].name):
            found[key] = person
    return tuple(found.values())


def view_of(visit: Visit) -> str:
    """Return a digest of all that decides the agenda, apart from the calendar itself."""
    owner = visit.owner
    return digest([bound.timestamp() for bound in visit.agenda], owner.zone, owner.name, sorted(owner.addresses))


def in_order(events: Iterable[Event]) -> list[Event]:
    """Sort events by start. An occurrence that two calendars hold comes once, as the first has it."""
    by_id = {event.id: event for event in reversed(list(events))}
    return sorted(by_id.values(), key=lambda event: (event.start.timestamp(), event.title, event.id))


def chosen_calendars(patterns: Sequence[str], names_by_id: Mapping[str, Sequence[str]]) -> list[str]:
    """Return the ids of the calendars named. A name that fits none fails, as that calendar's day would seem free."""
    for number, pattern in enumerate(patterns, 1):
        if not any(matches([pattern], *names) for names in names_by_id.values()):
            cause = f"the account has no calendar that fits name {number} in `calendars`"
            raise SourceError(Outcome.TOOL_ABSENT, cause, "Write it as your calendar app shows it.")
    return [found for found, names in names_by_id.items() if matches(patterns, *names)]
