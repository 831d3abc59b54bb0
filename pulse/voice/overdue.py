"""Which Tasks are long overdue, and which of those a brief has asked about, so that they are *set aside*.

The brief that asks leaves a marker with a stamp of each Task's id, date and evidence. So the vault remembers, no Task's
file is touched, and a new date or a new message about it brings it back.
"""

import re
import zlib
from collections.abc import Mapping
from datetime import date, timedelta

from canon.store import Canon
from canon.tasks import DatedRow
from pulse.voice.ranking import instructed_task, tasks_underway

LONG_OVERDUE = timedelta(days=7)
OVERDUE_MARKER = "overdue:"


def long_overdue(canon: Canon, today: date) -> list[DatedRow]:
    return canon.tasks.late_rows(today - LONG_OVERDUE)


def stamp_of(row: DatedRow, *, underway: bool) -> str:
    """Return what a marker keeps of a Task. `underway` says that the owner was on it when they were asked."""
    return f"{zlib.crc32(f'{row.id} {row.due} {row.cited} {underway}'.encode()):08x}"


def asked_stamps(markers: Mapping[str, str]) -> set[str]:
    values = (value for name, value in markers.items() if name.startswith(OVERDUE_MARKER))
    return {stamp for value in values for stamp in re.findall("[0-9a-f]{8}", value)}


def set_aside(canon: Canon, today: date, markers: Mapping[str, str]) -> list[DatedRow]:
    """Return the Tasks that were asked about. One that the owner has since started or made the focus is back."""
    if not (asked := asked_stamps(markers)):
        return []
    underway = {task.record.number for task in tasks_underway(canon)}
    instructed = instructed_task(canon)
    return [
        row
        for row in long_overdue(canon, today)
        if (row.record not in underway and stamp_of(row, underway=False) in asked)
        or stamp_of(row, underway=True) in asked
        if not instructed or row.id != instructed.id
    ]
