"""Keeps what has an hour at its instant when the owner's zone changes."""

from contextlib import suppress
from datetime import datetime, tzinfo

from canon.errors import BadInputError
from canon.markdown.document import Document
from canon.records import Record
from pulse.clock import in_zone
from pulse.language.phrasing import counted, shortened
from pulse.replies.context import ReplyContext
from pulse.tasks.errands import BROUGHT_UP
from pulse.tasks.service import edit_task

_TITLE_CHARS = 60
_AUTHOR = "pulse"
"""Not the reply: `pulse undo` would take the offsets off and leave the zone, and so move every time."""


def place_name(zone_name: str) -> str:
    if zone_name.startswith("Etc/GMT"):  # tzdata has these signs reversed.
        return "UTC" + zone_name.removeprefix("Etc/GMT").translate(str.maketrans("+-", "-+"))
    return zone_name.rpartition("/")[2].replace("_", " ")


def follow_zone(context: ReplyContext, was: tzinfo) -> list[str]:
    """Write each open time as the new zone's clock shows it, and say what became of those still to come."""
    canon = context.canon
    context.written_at = context.written_at.astimezone(context.config.zone)
    for name in context.orientation.calendars:  # What lasts all day is kept as the old zone's midnights.
        canon.signals.add("source-due", f"zone:{context.id}:{name}", name)
    timed = [*canon.index.open_with_an_hour(), *canon.index.open_waits()]
    ahead = []
    for record in timed:
        with suppress(BadInputError, OverflowError):  # A file that does not parse is left alone.
            ahead += [(moment, record.title) for moment in _rewrite(context, record, was) if moment > context.now]
    lines = []
    if ahead:
        moment, title = min(ahead)
        first = f"“{shortened(title, _TITLE_CHARS)}” is {context.time_name(moment)} here"
        others = f", with {counted(len(ahead) - 1, 'more time')} after it" if ahead[1:] else ""
        lines.append(f"Reminders and deadlines keep their moments: {first}{others}.")
    if any("repeat" in record.fields for record in timed):
        lines.append("Reminders that repeat follow the clock here.")
    return lines


def _rewrite(context: ReplyContext, record: Record, was: tzinfo) -> list[datetime]:
    """Return a record's times. They are written with an offset, so a wake that still has the old zone agrees."""
    times = {name: record.fields.get(name) or "" for name in ("due", "remind_at")}
    if "repeat" in record.fields:  # Else "every day at 8" would come once in the night, and again at 8.
        del times["remind_at"]
    zone = context.config.zone
    moments = {name: in_zone(iso, was).astimezone(zone) for name, iso in times.items() if len(iso) > len("YYYY-MM-DD")}

    def rezoned(task: Document) -> Document:
        fields = {name: moment.isoformat(timespec="minutes") for name, moment in moments.items()}
        if "due" in fields and task.fields.get(BROUGHT_UP) == times["due"]:
            fields[BROUGHT_UP] = fields["due"]
        return task.with_fields(fields)

    if moments:
        edit_task(context.canon, record, rezoned, author=_AUTHOR, why=f"the zone became {zone}, {context.why}")
    return list(moments.values())
