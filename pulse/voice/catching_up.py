"""What a brief says of the time since the last one, when the owner's own word has made that longer than usual."""

from calendar import SATURDAY
from datetime import date, datetime, timedelta

from pulse.language.phrasing import counted, labelled, listed, shortened
from pulse.voice.orientation import Orientation
from pulse.voice.silence import TRIPS, time_silent
from pulse.voice.unanswered import awaiting_reply

_NAMED = 3
_TITLE_CHARS = 60


def catch_up_lines(view: Orientation, kind: str) -> list[str]:
    """Count and name what came since the last brief, if a silence, a weekend or a trip took out one in between."""
    last = _last_brief_before_gap(view, kind)
    if last is None:
        return []
    tasks = view.canon.tasks
    counts = tasks.count_changes(last)
    parts = [counted(counts["new"], "new Task")] if counts["new"] else []
    parts += [f"{counts[status]:,} {status}" for status in ("done", "dropped") if counts[status]]
    summary = listed(parts) or "no Task came or went"
    if new := [shortened(task.title, _TITLE_CHARS) for task in tasks.created_since(last, limit=_NAMED)]:
        summary += f". New: {listed(new, counts['new'], '; ')}"
    day = view.local(last)
    since = f"{day:%A}" if (view.today - day.date()).days < 7 else f"{day.day} {day:%B}"
    return labelled({f"Since the last brief, on {since}": summary, "Meanwhile": _people_clauses(view, last)})


def _last_brief_before_gap(view: Orientation, kind: str) -> datetime | None:
    conversation, zone = view.canon.conversation, view.config.zone
    days = {one: conversation.last_brief(one)[0] for one in ("morning", "evening")}
    is_unbroken = days["morning"] == view.today if kind == "evening" else days["evening"] == view.today - timedelta(1)
    briefs = filter(None, (conversation.get(f"{one}:{day}") for one, day in days.items()))
    last = max((datetime.fromisoformat(brief.at) for brief in briefs), default=None)
    if is_unbroken or last is None:
        return None
    trip = view.canon.state.get(TRIPS, "")
    had_weekend_off = not view.config.voice.weekends and _has_weekend(view.local(last).date(), view.today)
    was_asked_for = had_weekend_off or time_silent(view.canon, last, view.now, zone) or (trip and trip.at >= last)
    return last if was_asked_for else None


def _has_weekend(first: date, before: date) -> bool:
    return any((first + timedelta(days)).weekday() >= SATURDAY for days in range((before - first).days))


def _people_clauses(view: Orientation, since: datetime) -> str:
    """Tell of those whom the rest of the brief would leave out: their alert was not pushed, or their message lapsed."""
    clauses = []
    if blocked := sum(message.reason == "blocked" for message in view.canon.conversation.delivered(since)):
        clauses.append(f"{counted(blocked, 'person', 'people')} could not go on without you (see `pulse chat`)")
    still_listed = {entry.person for entry in awaiting_reply(view)}
    then = Orientation(view.canon, view.config, since, view.markers)
    entries = [entry for entry in awaiting_reply(then) if entry.first.at >= since and entry.person not in still_listed]
    if people := list(dict.fromkeys(entry.person for entry in entries)):
        clauses.append(f"{listed(people[:_NAMED], len(people))} wrote and had no reply")
    return "; ".join(clauses)
