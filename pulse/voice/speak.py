"""Decides what a wake says, commits it together with NOW.md, and lets what is still true into the conversation."""

from calendar import SATURDAY
from typing import Literal

from canon.conversation import BRIEFS, ConversationMessage
from pulse.run import Run
from pulse.tasks.errands import is_stale_errand
from pulse.tasks.notices import notice_text
from pulse.timekeeping import Timekeeper
from pulse.voice import interruptions, now, nudges
from pulse.voice.direction import GOALS_MARKER, goals_marker
from pulse.voice.interruptions import Voice
from pulse.voice.orientation import Orientation
from pulse.voice.silence import is_silent


def speak(run: Run, *, has_news: bool) -> list[str]:
    """Commit what there is to say together with NOW.md, and return what Pulse has not seen."""
    canon = run.canon
    before = canon.db.seq
    with canon.transaction():
        voice = Voice(canon.conversation, now.read_markers(canon), run.today)
        for message in canon.conversation.pending():
            if message.kind in BRIEFS and not _revalidate(run, message):
                voice.drop_riders_of(message.key)
        voice.keep_riders(GOALS_MARKER, {GOALS_MARKER: goals_marker(canon)})
        view = Orientation(canon, run.config, run.now, voice.markers)
        interruptions.clear_stopped(canon)
        interruptions.tell_alarms(run, voice)
        interruptions.tell_incidents(run, voice, view.states)
        interruptions.ask_questions(run, voice, has_news=has_news)
        _say_brief(run, voice, view)
        nudges.mark_nudges(view, voice)
        now.write_now(canon, view, voice.markers, run.author)
    canon.read_back(before)
    return view.unknown


def deliver(run: Run) -> list[str]:
    """Deliver each pending message that is still true, also from an earlier wake. Return their keys."""
    conversation = run.canon.conversation
    pending = conversation.pending()
    if not pending:
        return []
    with run.canon.transaction():
        sent = [message.key for message in pending if _revalidate(run, message)]
        for message in pending:
            conversation.settle(message.key, "delivered" if message.key in sent else "withdrawn")
    return sent


def brief_due(run: Run) -> Literal["morning", "evening"] | None:
    """Return the brief that belongs to this time of day. One that a silence holds back is written once that ends."""
    is_weekend_off = run.today.weekday() >= SATURDAY and not run.config.voice.weekends
    if is_weekend_off or is_silent(run.canon, run.now, run.config.zone):
        return None
    clock = run.now.astimezone(run.config.zone).time()
    if clock >= run.config.voice.evening:
        return "evening"
    return "morning" if clock >= run.config.voice.morning else None


def _say_brief(run: Run, voice: Voice, view: Orientation) -> None:
    kind = brief_due(run)
    day = str(run.today)
    if not kind or voice.has_said(f"{kind}:{day}") or Timekeeper(run.canon).drift:
        return
    if voice.has_said(f"evening:{day}"):  # A later hour for the wrap, or a flight west, has made it day again.
        return
    if run.canon.conversation.get(f"{kind}:{day}"):  # Only its marker was lost, and it must ask nothing more.
        voice.say(kind, day, "")
        return
    from pulse.voice.daily import say_brief  # Most wakes give no brief.

    say_brief(kind, view, voice)


def _revalidate(run: Run, message: ConversationMessage) -> bool:
    """Return whether a pending message is still true. A notice is reworded for its Task as it is now."""
    if message.kind in BRIEFS:
        return message.kind == brief_due(run) and message.about == str(run.today)
    if message.kind not in ("task", "reminder"):
        return True
    task = run.canon.tasks.named(message.about or "")
    if task and task.is_open and message.kind == "task":
        run.canon.conversation.reword(message.key, notice_text(task, run.today, run.config.zone))
    return task is not None and task.is_open and not is_stale_errand(message, task, run.config, run.now)
