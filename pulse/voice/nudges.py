"""Asks the owner, once, whether to switch to the focus from what they are doing."""

from adapters.sources.items import digest
from canon.kinds import NOW
from canon.state import Space
from pulse.voice.interruptions import Voice
from pulse.voice.orientation import Orientation
from pulse.voice.ranking import started_for_them, task_underway

_NUDGED = Space("nudged", bool)
_NUDGE_MARKER_DAYS = 60


def nudge(view: Orientation, voice: Voice | None = None) -> str | None:
    """Return the question whether to switch to the focus from what the owner is doing, once for each such pair."""
    canon, focus = view.canon, view.focus
    underway = task_underway(canon)
    if not focus or not focus.follows_owner or not underway:
        return None
    if focus.task.status == "doing" and not started_for_them(canon, focus.task):
        return None
    marker = f"nudge:{digest(focus.task.id, underway.id)[:8]}"
    now_file = canon.records.at(NOW)
    if canon.state.get(_NUDGED, marker) or (now_file and marker in now_file.fields.get("markers", {})):
        return None
    canon.state.put(_NUDGED, marker, True)  # An answer to a reply writes no NOW.md, so the home remembers too.
    if voice:
        voice.mark(marker, _NUDGE_MARKER_DAYS)
    return f"That puts it ahead of “{underway.title}”, which you are on. Switch? If not, I won't ask again."
