"""What the briefs say has changed: the evening's counts, and each Task or wait that closed without the owner's word."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta

from canon.kinds import Kind
from canon.tasks import Scope
from pulse.language.phrasing import counted, labelled, listed, shortened
from pulse.tasks.closings import Closing, closings
from pulse.tasks.waits import LAPSED
from pulse.voice.naming import words_for
from pulse.voice.orientation import Orientation

_NAMED_A_LINE = 3
_MOST_NAMED = 3 * _NAMED_A_LINE
_TITLE_CHARS = 60
_DAYS_LISTED = 7
"""What `pulse task closed` looks back by default."""


def change_lines(view: Orientation, *, is_clear: bool) -> list[str]:
    """Count what has changed since last evening, and then name what is closed and new.

    `is_clear` says that nothing but Tasks could need the owner.
    """
    tasks = view.canon.tasks
    last_evening = datetime.combine(view.today - timedelta(days=1), view.config.voice.evening, view.config.zone)
    since = last_evening + timedelta(minutes=1)
    counts = tasks.count_changes(since)
    changed = listed([f"{count:,} {name}" for name, count in counts.items() if count])
    summary = f"Today: {changed}." if changed else "No Task came or went today."
    open_count = tasks.count(Scope.OPEN)
    left = f"{counted(open_count, 'Task is', 'Tasks are')} open."
    if not open_count:
        left = "Nothing is open." if is_clear else "No Task is open."
    closed = _closing_lines(view, _untold(view))
    parts = {}
    done = tasks.closed_since(since, "done", limit=3, newest_first=True)
    if not closed and not any(task.resolution for task in done):  # What evidence closed is named once, with its cause.
        parts["Done"] = listed([task.title for task in done], counts["done"], "; ")
    new = [task.title for task in tasks.created_since(since, limit=3)]
    # With fewer, the list of open Tasks names the new ones anyway. Each has had its notice, so closings go first.
    is_listed = counts["new"] == 1 and view.focus is not None and new == [view.focus.task.title]
    if view.active_count > len(new) and len(closed) < 2 and not is_listed:
        parts["New"] = listed(new, counts["new"], "; ")
    return [f"{summary} {left}", *closed, *labelled(parts)]


def overnight_lines(view: Orientation) -> list[str]:
    """Name, for the morning brief, what closed before this morning and was in no wrap. The rest is for this evening."""
    morning = _morning_of(view, view.today)
    return _closing_lines(view, [closing for closing in _untold(view) if closing.at < morning])


def _untold(view: Orientation) -> list[Closing]:
    """Return the closings that no delivered brief has named."""
    conversation = view.canon.conversation
    _, wrap_seq = conversation.last_brief("evening")
    day, morning_seq = conversation.last_brief("morning")
    since = _morning_of(view, day) if day and morning_seq > wrap_seq else None
    return list(filter(_is_news, closings(view.canon, after_seq=wrap_seq, since=since)))


def _is_news(closing: Closing) -> bool:
    """Most undated waits lapse, since their answer came by mouth. `pulse task closed` has those."""
    return closing.record.fields.get("resolution") != LAPSED or "due" in closing.record.fields


def _morning_of(view: Orientation, day: date) -> datetime:
    return datetime.combine(day, view.config.voice.morning, view.config.zone)


def _closing_lines(view: Orientation, found: Sequence[Closing]) -> list[str]:
    """Name as many as fit, and how to take one back. A drop is the likelier loss, so it leads."""
    if not found:
        return []
    ordered = sorted(found, key=lambda closing: (closing.record.fields["status"] == "done", _is_wait(closing)))
    words = f"“reopen {words_for(view.canon, ordered[0].record, view.local(view.now))}”"
    if len(found) == 1:
        return [f"Closed {_title(found[0])}: {found[0].cause}. If it is still open, say {words}."]
    entries = [f"{_title(closing)} ({closing.cause})" for closing in ordered[:_MOST_NAMED]]
    rows = ["; ".join(entries[start : start + _NAMED_A_LINE]) for start in range(0, len(entries), _NAMED_A_LINE)]
    lines = [f"{'Also closed' if number else 'Closed'}: {row}." for number, row in enumerate(rows)]
    lines[-1] += f"{_rest(view, found, len(found) - len(entries))} To take one back, say as in {words}."
    return lines


def _title(closing: Closing) -> str:
    title = f"“{shortened(closing.record.title, _TITLE_CHARS)}”"
    return f"the wait {title}" if _is_wait(closing) else title


def _is_wait(closing: Closing) -> bool:
    return closing.record.kind is not Kind.TASK


def _rest(view: Orientation, found: Sequence[Closing], count: int) -> str:
    days = (view.now - found[0].at).days + 1
    option = f" --days {days}" if days > _DAYS_LISTED else ""
    return f" `pulse task closed{option}` has the other {count:,}." if count else ""
