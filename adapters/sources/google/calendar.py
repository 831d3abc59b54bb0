"""The `gcal` source, read through the Google Calendar API."""

from collections.abc import Iterator, Mapping
from datetime import date, datetime
from typing import Any
from urllib.parse import quote
from zoneinfo import ZoneInfo

from pydantic import AwareDatetime, Field

from adapters.sources.calendar import chosen_calendars
from adapters.sources.calendar.attendance import Guest, awaits_answer
from adapters.sources.calendar.hosted import Occurrence
from adapters.sources.contract import Names, Owner
from adapters.sources.google import GoogleSettings, GoogleSource
from adapters.sources.oauth import OAuthAccount
from adapters.sources.oauth.calendar import HostedCalendar
from adapters.sources.people import read_person
from adapters.sources.web import CamelShape, Web


class GoogleCalendarSettings(GoogleSettings):
    calendars: Names = ()
    """Names or ids. None means the account's main calendar."""


class _GooglePage(CamelShape):
    kind: str
    """Required, so that some other JSON cannot pass for a free day."""
    items: list[dict[str, Any]] = []
    next_page_token: str | None = None


class _GoogleCalendar(CamelShape):
    id: str


class _GoogleTime(CamelShape):
    day: date | None = Field(None, alias="date")
    date_time: AwareDatetime | None = None

    def local(self, zone: ZoneInfo) -> datetime:
        if self.date_time:
            return self.date_time.astimezone(zone)
        if self.day is None:
            raise ValueError("neither a date nor a time")
        return datetime(self.day.year, self.day.month, self.day.day, tzinfo=zone)


class _GoogleGuest(CamelShape):
    email: str = ""
    display_name: str = ""
    response_status: str = ""
    resource: bool = False
    owns_calendar: bool = Field(default=False, alias="self")


class _GoogleEvent(CamelShape):
    id: str
    uid: str = Field(default="", alias="iCalUID")
    summary: str = ""
    start: _GoogleTime
    end: _GoogleTime
    original_start_time: _GoogleTime | None = None
    organizer: _GoogleGuest = Field(default_factory=_GoogleGuest)
    attendees: list[_GoogleGuest] = []
    transparency: str = ""
    sequence: int = 0
    updated: AwareDatetime | None = None


class GoogleCalendarSource(GoogleSource[GoogleCalendarSettings], HostedCalendar[GoogleCalendarSettings]):
    settings_model = GoogleCalendarSettings
    scope = "https://www.googleapis.com/auth/calendar.readonly"
    api_name = "Google Calendar API"

    def api_url(self) -> str:
        return self.endpoints.calendar

    def identify(self, web: Web) -> OAuthAccount:
        address = web.get("calendars/primary").parsed(_GoogleCalendar).id.lower()
        return OAuthAccount(address, frozenset({address}))

    def listing(self, web: Web, calendar: str, start: str, end: str) -> Iterator[Mapping[str, Any]]:
        params = {"timeMin": start, "timeMax": end, "singleEvents": "true", "showDeleted": "true", "maxResults": "2500"}
        return _items(web, f"calendars/{quote(calendar, safe='')}/events", params)

    def occurrence(self, listed: Mapping[str, Any], owner: Owner) -> Occurrence | None:
        cancelled = listed.get("status") == "cancelled"
        if listed.get("eventType") == "workingLocation" or (cancelled and not self._outdates_copies(listed)):
            return None
        found = _GoogleEvent.model_validate(listed)
        guests = [self._guest(found.organizer)._replace(need_not_answer=True), *map(self._guest, found.attendees)]
        return Occurrence(
            uid=found.uid or found.id,
            title=found.summary,
            start=found.start.local(owner.zone),
            end=found.end.local(owner.zone),
            all_day=found.start.date_time is None,
            original_start=found.original_start_time.local(owner.zone) if found.original_start_time else None,
            guests=guests,
            free=found.transparency == "transparent",
            off=cancelled,
            sequence=found.sequence,
            modified=None if cancelled else found.updated,  # Deleting a spare copy cancels no meeting.
            awaits_answer=awaits_answer(guests, owner),
        )

    def _outdates_copies(self, cancelled: Mapping[str, Any]) -> bool:
        """Whether a cancelled event tells of its copies elsewhere. Of some, only the id is left."""
        reads_one_calendar = len(self.settings.calendars) < 2  # Else it may just have been moved to another.
        return reads_one_calendar and {"iCalUID", "start", "end"} <= cancelled.keys()

    def _guest(self, guest: _GoogleGuest) -> Guest:
        # Google's flag knows the owner's aliases, but on a colleague's calendar it marks the colleague.
        is_owner = guest.owns_calendar and not self.settings.calendars
        person = read_person(guest.display_name, guest.email)
        return Guest(person, guest.response_status.lower(), guest.resource, is_owner)

    def calendars(self, web: Web) -> list[str]:
        if not self.settings.calendars:
            return ["primary"]
        names = {}
        for entry in _items(web, "users/me/calendarList", {"maxResults": "250", "showHidden": "true"}):
            role = "primary" if entry.get("primary") else ""
            names[entry["id"]] = [entry["id"], entry.get("summary", ""), entry.get("summaryOverride", ""), role]
        return chosen_calendars(self.settings.calendars, names)


def _items(web: Web, path: str, params: dict[str, str]) -> Iterator[dict[str, Any]]:
    """Yield the items of all pages. A page may be empty and still not be the last."""
    while True:
        page = web.get(path, params).parsed(_GooglePage)
        yield from page.items
        if not page.next_page_token:
            return
        params = params | {"pageToken": page.next_page_token}
