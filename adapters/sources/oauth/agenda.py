"""Reads a hosted calendar. A sync token tells what changed and not what is coming up, so each poll lists the agenda."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from adapters.sources.calendar.agenda import MARGIN, in_order, overlaps
from adapters.sources.contract import Batch, Checkpoint, Outcome, Owner, SetAside, SettingsT, SourceError, matches
from adapters.sources.items import Event, digest
from adapters.sources.oauth.source import OAuthSource

if TYPE_CHECKING:
    from adapters.sources.web import Web


class Agenda(OAuthSource[SettingsT]):
    calendar = True

    @abstractmethod
    def occurrences(self, web: Web, start: str, end: str) -> Iterator[Mapping[str, Any]]:
        """Each occurrence between two UTC times, in every chosen calendar."""

    @abstractmethod
    def event(self, occurrence: Mapping[str, Any], owner: Owner) -> Event | None:
        """None if it is not on for the owner. Raises ValueError if it cannot be read."""

    def read(self, web: Web, checkpoint: Checkpoint) -> Batch:
        (start, end), owner = self.visit.agenda, self.owner(web)
        found: list[Event] = []
        unreadable: set[str] = set()
        for occurrence in self.occurrences(web, utc_text(start - MARGIN), utc_text(end + MARGIN)):
            try:
                event = self.event(occurrence, owner)
            except (ValueError, OverflowError):
                unreadable.add(f"event {digest(occurrence.get('id'))}")
                continue
            if event and overlaps(event, self.visit.agenda):
                found.append(event)
        events = in_order(found)
        set_aside = [SetAside(place, "its times or people are not valid") for place in sorted(unreadable)]
        cursor = digest(events, set_aside)
        if cursor == checkpoint.cursor:
            return Batch(cursor=cursor)
        return Batch(cursor=cursor, events=events, set_aside=set_aside)


def utc_text(moment: datetime) -> str:
    return moment.astimezone(UTC).replace(tzinfo=None).isoformat(timespec="seconds") + "Z"


def chosen_calendars(patterns: Sequence[str], names_by_id: Mapping[str, Sequence[str]]) -> list[str]:
    """Their ids. A name that fits none is a failure, as that calendar's day would pass for free."""
    for number, pattern in enumerate(patterns, 1):
        if not any(matches([pattern], *names) for names in names_by_id.values()):
            cause = f"the account has no calendar that fits name {number} in `calendars`"
            raise SourceError(Outcome.TOOL_ABSENT, cause, "Write it as your calendar app shows it.")
    return [found for found, names in names_by_id.items() if matches(patterns, *names)]
