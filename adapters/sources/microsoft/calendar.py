"""The `outlook-calendar` source: calendars read through Microsoft Graph."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from datetime import UTC, datetime, time
from typing import TYPE_CHECKING, Any, Literal
from urllib.parse import quote
from zoneinfo import ZoneInfo

from pydantic import Field, NaiveDatetime

from adapters.sources.calendar.agenda import others
from adapters.sources.contract import Names, Owner
from adapters.sources.items import Event, digest
from adapters.sources.microsoft.graph import GraphPage, GraphShape, MicrosoftSettings, MicrosoftSource, select
from adapters.sources.oauth.agenda import Agenda, chosen_calendars
from adapters.sources.people import read_person

if TYPE_CHECKING:
    from adapters.sources.web import Web


class OutlookCalendarSettings(MicrosoftSettings):
    calendars: Names = ()
    """None means the account's main calendar."""


class _Page(GraphPage):
    value: list[dict[str, Any]]


class _Time(GraphShape):
    date_time: NaiveDatetime
    time_zone: Literal["UTC", "tzone://Microsoft/Utc"]
    """Graph answers in UTC unless it is asked for a zone."""

    def local(self, zone: ZoneInfo, *, all_day: bool) -> datetime:
        if all_day:  # Given as midnight in UTC, whichever zone it is in.
            return datetime.combine(self.date_time.date(), time(), zone)
        return self.date_time.replace(tzinfo=UTC).astimezone(zone)


class _Address(GraphShape):
    name: str | None = None
    address: str | None = None


class _Guest(GraphShape):
    email_address: _Address | None = None
    type: str | None = None


class _Response(GraphShape):
    response: str | None = None


class _Event(GraphShape):
    id: str
    uid: str | None = Field(default=None, alias="iCalUId")
    """Differs for each occurrence of a series."""
    subject: str | None = None
    start: _Time
    end: _Time
    is_all_day: bool | None = None
    is_cancelled: bool | None = None
    response_status: _Response | None = None
    organizer: _Guest | None = None
    attendees: list[_Guest] | None = None


class OutlookCalendarSource(MicrosoftSource[OutlookCalendarSettings], Agenda[OutlookCalendarSettings]):
    settings_model = OutlookCalendarSettings
    scope = "Calendars.Read"

    def occurrences(self, web: Web, start: str, end: str) -> Iterator[Mapping[str, Any]]:
        params = select(_Event) | {"startDateTime": start, "endDateTime": end, "$top": "250"}
        for calendar in self._calendars(web):
            yield from _items(web, f"{calendar}/calendarView", params)

    def event(self, occurrence: Mapping[str, Any], owner: Owner) -> Event | None:
        found = _Event.model_validate(occurrence)
        if found.is_cancelled or (found.response_status and found.response_status.response == "declined"):
            return None
        guests = [guest for guest in (found.organizer, *(found.attendees or ())) if guest and guest.type != "resource"]
        addresses = [guest.email_address for guest in guests if guest.email_address]
        all_day = bool(found.is_all_day)
        return Event(
            id=digest(found.uid or found.id),
            title=" ".join((found.subject or "").split()),
            start=found.start.local(owner.zone, all_day=all_day),
            end=found.end.local(owner.zone, all_day=all_day),
            all_day=all_day,
            people=others((read_person(one.name or "", one.address or "") for one in addresses), owner),
        )

    def _calendars(self, web: Web) -> list[str]:
        """The path of each."""
        if not self.settings.calendars:
            return ["me"]
        names = {
            entry["id"]: [entry.get("name") or "", "primary" if entry.get("isDefaultCalendar") else ""]
            for entry in _items(web, "me/calendars", {"$select": "id,name,isDefaultCalendar", "$top": "250"})
        }
        return [f"me/calendars/{quote(found, safe='')}" for found in chosen_calendars(self.settings.calendars, names)]


def _items(web: Web, path: str, params: Mapping[str, str]) -> Iterator[dict[str, Any]]:
    page = web.get(path, params).parsed(_Page)
    yield from page.value
    while page.next_link:
        page = web.get(page.next_link).parsed(_Page)
        yield from page.value
