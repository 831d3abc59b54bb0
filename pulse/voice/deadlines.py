"""What the briefs say of machines' notices whose day is near."""

from datetime import date

from canon.loose_ends import LooseMessage
from pulse.language.phrasing import labelled, listed
from pulse.tasks.notices import with_due
from pulse.voice.orientation import Orientation


def near_notices(view: Orientation, day: date) -> list[LooseMessage]:
    """Return the notices that a brief about a day names, the soonest first."""
    return [message for message in view.loose_ends if message.end.kind == "notice"]


def notice_line(view: Orientation, notice: LooseMessage) -> str:
    return with_due(f"{notice.end.person}: {notice.end.subject}", notice.end.due, view.today)


def deadline_lines(view: Orientation, day: date) -> list[str]:
    lines = [notice_line(view, notice) for notice in near_notices(view, day)]
    return labelled({"Deadlines": listed(lines[:3], len(lines), "; ")})
