"""What the briefs say of the owner's goals."""

from pulse.language.phrasing import listed
from pulse.voice.orientation import Orientation
from pulse.voice.ranking import goals


def goal_lines(view: Orientation) -> list[str]:
    parts = [f"This {horizon}: {listed(aims[:2], len(aims), '; ')}." for horizon, aims in goals(view.canon).items()]
    return [" ".join(parts)] if parts else []
