"""The `gcal` source: calendars read through the Google Calendar API."""

from __future__ import annotations

import datetime as dt
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any
from urllib.parse import quote
from zoneinfo import ZoneInfo

from pydantic import AwareDatetime, Field

from adapters.sources.calendar.agenda import others
from adapters.sources.contract import Names, Owner
from adapters.sources.google import api
from adapters.sources.google.api import GoogleSettings, GoogleShape, GoogleSource
from adapters.sources.items import Event, digest
from adapters.sources.oauth.agenda import Agenda, chosen_calendars
from adapters.sources.oauth.source import Account
from adapters.sources.people import read_person

if TYPE_CHECKING:
    from adapters.sources.web import Web


class GoogleCalendarSettings(GoogleSettings):
    calendars: Names = ()
    """Names or ids. None means the account's main calendar."""


class _Page(GoogleShape):
    kind: str
    """Required, so that some other JSON cannot pass for a free day."""
    items: list[dict[str, Any]] = []
    next_page_token: str | None = None


class _Calendar(GoogleShape):
    id: str


class _Time(GoogleShape):
    date: dt.date | None = None
    date_time: AwareDatetime | None = None

    def local(self, zone: ZoneInfo) -> dt.datetime:
        if self.date_time:
            return self.date_time.astimezone(zone)
        if self.date is None:
            raise ValueError("neither a date nor a time")
        return dt.datetime.combine(self.date, dt.time(), zone)


class _Guest(GoogleShape):
    email: str = ""
    display_name: str = ""
    response_status: str = ""
    resource: bool = False
    owns_calendar: bool = Field(default=False, alias="self")

    @property
    def is_person(self) -> bool:
        """A shared calendar organizes its own events."""
        return not self.resource and not self.email.endswith(".calendar.google.com")


class _Event(GoogleShape):
    id: str
    uid: str = Field(default="", alias="iCalUID")
    summary: str = ""
    start: _Time
    end: _Time
    original_start_time: _Time | None = None
    organizer: _Guest = Field(default_factory=_Guest)
    attendees: list[_Guest] = []


class GoogleCalendarSource(GoogleSource[GoogleCalendarSettings], Agenda[GoogleCalendarSettings]):
    settings_model = GoogleCalendarSettings
    scope = "https://www.googleapis.com/auth/calendar.readonly"
    api_name = "Google Calendar API"

    def api_url(self) -> str:
        return api.ENDPOINTS.calendar

    def identify(self, web: Web) -> Account:
        address = web.get("calendars/primary").parsed(_Calendar).id.lower()
        return Account(address, frozenset({address}))

    def occurrences(self, web: Web, start: str, end: str) -> Iterator[Mapping[str, Any]]:
        params = {"timeMin": start, "timeMax": end, "singleEvents": "true", "maxResults": "2500"}
        for calendar in self._calendars(web):
            yield from _items(web, f"calendars/{quote(calendar, safe='')}/events", params)

    def event(self, occurrence: Mapping[str, Any], owner: Owner) -> Event | None:
        if occurrence.get("status") == "cancelled" or occurrence.get("eventType") == "workingLocation":
            return None
        found = _Event.model_validate(occurrence)
        if any(guest.response_status == "declined" and self._is_owner(guest, owner) for guest in found.attendees):
            return None
        slot = found.original_start_time.local(owner.zone).astimezone(dt.UTC) if found.original_start_time else ""
        invited = (found.organizer, *found.attendees)
        guests = [guest for guest in invited if guest.is_person and not self._is_owner(guest, owner)]
        return Event(
            id=digest(found.uid or found.id, slot),  # As in the calendar's iCalendar export.
            title=" ".join(found.summary.split()),
            start=found.start.local(owner.zone),
            end=found.end.local(owner.zone),
            all_day=found.start.date_time is None,
            people=others((read_person(guest.display_name, guest.email) for guest in guests), owner),
        )

    def _is_owner(self, guest: _Guest, owner: Owner) -> bool:
        """Google's flag also knows an alias, but on a colleague's calendar it marks the colleague."""
        return guest.email.lower() in owner.addresses or (guest.owns_calendar and not self.settings.calendars)

    def _calendars(self, web: Web) -> list[str]:
        if not self.settings.calendars:
            return ["primary"]
        names = {
            entry["id"]: [entry.get(key, "") for key in ("id", "summary", "summaryOverride")]
            + (["primary"] if entry.get("primary") else [])
            for entry in _items(web, "users/me/calendarList", {"maxResults": "250", "showHidden": "true"})
        }
        return chosen_calendars(self.settings.calendars, names)


def _items(web: Web, path: str, params: dict[str, str]) -> Iterator[dict[str, Any]]:
    """A page may be empty and still not be the last."""
    while True:
        page = web.get(path, params).parsed(_Page)
        yield from page.items
        if not page.next_page_token:
            return
        params = params | {"pageToken": page.next_page_token}
