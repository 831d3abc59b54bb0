"""What the evening wrap says has changed."""

from datetime import datetime, timedelta

from canon.tasks import Scope
from pulse.language.phrasing import counted, labelled, listed
from pulse.voice.orientation import Orientation


def change_lines(view: Orientation) -> list[str]:
    """Count what has changed since last evening, and then name what is done and new."""
    tasks = view.canon.tasks
    last_evening = datetime.combine(view.today - timedelta(days=1), view.config.voice.evening, view.config.zone)
    since = last_evening + timedelta(minutes=1)
    counts = tasks.count_changes(since)
    changed = listed([f"{count:,} {name}" for name, count in counts.items() if count])
    summary = f"Today: {changed}." if changed else "No Task came or went today."
    open_count = tasks.count(Scope.OPEN)
    left = f"{counted(open_count, 'Task is', 'Tasks are')} open." if open_count else "Nothing is open."
    done = [task.title for task in tasks.closed_since(since, "done", limit=3, newest_first=True)]
    new = [task.title for task in tasks.created_since(since, limit=3)]
    parts = {"Done": listed(done, counts["done"], "; ")}
    if view.active_count > len(new):  # With fewer, the list of open Tasks names the new ones anyway.
        parts["New"] = listed(new, counts["new"], "; ")
    return [f"{summary} {left}", *labelled(parts)]
