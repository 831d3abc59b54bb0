"""The base class of the calendars that sign in with OAuth."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from datetime import timedelta
from typing import Any

from adapters.sources.calendar import MOVED_BACK
from adapters.sources.calendar.copies import CalendarContent, joined
from adapters.sources.calendar.hosted import Occurrence, content_of
from adapters.sources.contract import (
    Batch,
    Checkpoint,
    Owner,
    SetAside,
    SettingsT,
)
from adapters.sources.items import digest
from adapters.sources.oauth.source import OAuthSource
from adapters.sources.web import Web, utc_text

_MOVED_AHEAD = timedelta(days=45)
"""A calendar is listed this far past the agenda, to find what another one still has at its old time."""


class HostedCalendar(OAuthSource[SettingsT]):
    """A calendar. A sync token tells what changed and not what is coming up, so each poll lists the agenda."""

    calendar = True

    @abstractmethod
    def calendars(self, web: Web) -> list[str]:
        """Return the provider's name for each chosen calendar."""

    @abstractmethod
    def listing(self, web: Web, calendar: str, start: str, end: str) -> Iterator[Mapping[str, Any]]:
        """Yield each occurrence in a calendar between two UTC times."""

    @abstractmethod
    def occurrence(self, listed: Mapping[str, Any], owner: Owner) -> Occurrence | None:
        """Read an occurrence. None if it tells nothing of a meeting. Raises ValueError if it cannot be read."""

    def read(self, web: Web, checkpoint: Checkpoint) -> Batch:
        owner = self.owner(web)
        contents = [self._content(web, calendar, owner) for calendar in self.calendars(web)]
        content = joined(contents, self.visit.agenda[0])
        cursor = content.version
        return Batch(cursor=cursor) if cursor == checkpoint.cursor else content.batch(cursor)

    def _content(self, web: Web, calendar: str, owner: Owner) -> CalendarContent:
        start, end = self.visit.agenda
        found = []
        unreadable: set[str] = set()
        for listed in self.listing(web, calendar, utc_text(start - MOVED_BACK), utc_text(end + _MOVED_AHEAD)):
            try:
                found.append(self.occurrence(listed, owner))
            except (ValueError, OverflowError):
                unreadable.add(f"event {digest(listed.get('id'))}")
        content = content_of([occurrence for occurrence in found if occurrence], owner, self.visit.agenda)
        content.set_aside = [SetAside(place, "its times or people are not valid") for place in sorted(unreadable)]
        return content
