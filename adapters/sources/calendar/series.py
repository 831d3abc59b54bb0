"""Sorts a calendar's events into series. A UID should name one, but some programs repeat it or keep old copies."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime

from adapters.sources.calendar.attendance import is_cancelled_by_title, title_words
from adapters.sources.calendar.blocks import IcsBlock
from adapters.sources.calendar.copies import seconds, series_id, title_digest
from adapters.sources.events import Edition, newest
from adapters.sources.items import digest

_SHOWN_AS = "X-MICROSOFT-CDO-BUSYSTATUS"


@dataclass(slots=True, eq=False)
class Series:
    """An event with its exceptions. Whoever was invited to single occurrences has only those."""

    main: IcsBlock | None
    exceptions: list[IcsBlock] = field(default_factory=list)
    shares_uid: bool = False

    @property
    def blocks(self) -> list[IcsBlock]:
        return [self.main, *self.exceptions] if self.main else self.exceptions

    @property
    def repeats(self) -> bool:
        return bool(self.exceptions) or _has_repeats(self.blocks[0])

    @property
    def id(self) -> str:
        first = self.blocks[0]
        if self.shares_uid or not first.value("UID"):
            return digest(first.value("UID"), first.time("DTSTART"), title_words(first.text("SUMMARY")))
        return series_id(first.text("UID"), first.text("SUMMARY"))


def sorted_into_series(events: list[IcsBlock]) -> list[Series]:
    by_uid: dict[object, list[IcsBlock]] = {}
    for event in events:
        by_uid.setdefault(event.value("UID") or event.number, []).append(event)
    return [series for blocks in by_uid.values() for series in _series_under_one_uid(blocks)]


def edition_in(block: IcsBlock) -> Edition:
    """Return an event's edition, as far as it shows without its times and guests."""
    counted = block.value("SEQUENCE") or block.value("X-MICROSOFT-CDO-APPT-SEQUENCE")
    return Edition(
        sequence=int(counted) if re.fullmatch(r"[0-9]{1,15}", counted) else 0,
        modified=rough_seconds(block.time("LAST-MODIFIED")),
        stamped=rough_seconds(block.time("DTSTAMP")),
        title=title_digest(block.text("SUMMARY")),
        off=is_cancelled(block),
        exception=bool(block.time("RECURRENCE-ID")),
    )


def is_cancelled(block: IcsBlock) -> bool:
    if block.value("STATUS").upper() in ("CANCELLED", "CANCELED"):
        return True
    if block.value(_SHOWN_AS).upper() == "BUSY":  # Outlook frees the time of what it cancels.
        return False
    return is_cancelled_by_title(block.text("SUMMARY"), free=is_free(block))


def is_free(block: IcsBlock) -> bool:
    if shown_as := block.value(_SHOWN_AS).upper():
        return shown_as in ("FREE", "WORKINGELSEWHERE")
    return block.value("TRANSP").upper() == "TRANSPARENT"


def rough_seconds(written: str) -> int:
    """Read a time as if it were in UTC. 0 if it is none."""
    with suppress(ValueError):
        return seconds(datetime.fromisoformat(written).replace(tzinfo=UTC))
    return 0


def _series_under_one_uid(blocks: list[IcsBlock]) -> list[Series]:
    if len(blocks) == 1 and not blocks[0].time("RECURRENCE-ID"):
        return [Series(blocks[0])]
    mains = _without_old_copies([block for block in blocks if not block.time("RECURRENCE-ID")])
    found = [Series(main, shares_uid=len(mains) > 1) for main in mains] or [Series(None)]
    repeating = [series for series in found if series.main and _has_repeats(series.main)] or found
    by_title = {_title(series.main): series for series in repeating if series.main}
    copies: dict[tuple[Series, str], list[IcsBlock]] = {}
    for block in blocks:
        if slot := block.time("RECURRENCE-ID"):
            series = by_title.get(_title(block), repeating[0])
            copies.setdefault((series, slot), []).append(block)
    for (series, _), same in copies.items():
        series.exceptions.append(_newest(same))
    return found


def _without_old_copies(mains: list[IcsBlock]) -> list[IcsBlock]:
    """Return the events that differ. In doubt they do, since an old copy shown costs less than a meeting lost."""
    if not mains:
        return []
    alike: dict[tuple[str, str], list[IcsBlock]] = {}
    for block in mains:
        alike.setdefault((block.time("DTSTART"), _title(block)), []).append(block)
    distinct = [_newest(same) for same in alike.values()]
    # One calendar seldom keeps the old copy of what moved to another day, and often has a weekly event under one UID.
    by_day: dict[tuple[str, str], list[IcsBlock]] = {}
    for block in distinct:
        by_day.setdefault((block.time("DTSTART")[:8], _title(block)), []).append(block)
    return [block for same in by_day.values() for block in _without_revised(same)]


def _without_revised(blocks: list[IcsBlock]) -> list[IcsBlock]:
    if len({edition_in(block).sequence for block in blocks}) < len(blocks):
        return blocks  # Revisions of one event would each have their own number.
    return [_newest(blocks)]


def _newest(copies: list[IcsBlock]) -> IcsBlock:
    if len(copies) == 1:
        return copies[0]
    editions = [edition_in(block) for block in copies]
    return copies[editions.index(newest(editions))]


def _title(block: IcsBlock) -> str:
    return " ".join(title_words(block.text("SUMMARY")))


def _has_repeats(block: IcsBlock) -> bool:
    return bool(block.value("RRULE") or block.time("RDATE"))
