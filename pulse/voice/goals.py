"""What the briefs say of the owner's goals, and their question when those have run out."""

from pulse.language.phrasing import listed
from pulse.voice.direction import HORIZONS, every_goal
from pulse.voice.interruptions import Voice
from pulse.voice.orientation import Orientation


def goal_lines(view: Orientation) -> list[str]:
    parts = [f"This {horizon}: {listed(aims[:2], len(aims), '; ')}." for horizon, aims in view.goals.items()]
    return [" ".join(parts)] if parts else []


def ask_for_goals(view: Orientation, voice: Voice, brief_key: str) -> list[str]:
    """Return the question for the next goal of each horizon whose goals have all run out, once."""
    goals = every_goal(view.canon, view.local(view.now))
    horizons = []
    for horizon in HORIZONS:
        last_day = max((goal.last_day for goal in goals if goal.horizon == horizon), default=view.today)
        prefix = f"next-{horizon}:"
        asked = voice.riders(prefix)
        if last_day < view.today and max(asked.values(), default="") < str(last_day):
            voice.keep_riders(prefix, {prefix + brief_key: str(last_day)})
            horizons.append(horizon)
    if not horizons:
        return []
    words = listed([f"“goal this {horizon}: …”" for horizon in horizons])
    if len(horizons) == 1:
        return [f"Your goal for the {horizons[0]} has run out. What is the next? Say {words}."]
    return [f"Your goals for the {listed(horizons)} have run out. What are the next? Say {words}."]
