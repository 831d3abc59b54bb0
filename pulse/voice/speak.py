"""Decides what a wake says, commits it together with NOW.md, and lets what is still true into the conversation."""

from typing import Literal

from canon.conversation import BRIEFS, ConversationMessage
from pulse.run import Run
from pulse.tasks.notices import notice_text
from pulse.voice import now
from pulse.voice.briefs import evening, morning, nudge
from pulse.voice.interruptions import (
    Voice,
    ask_questions,
    clear_stopped,
    tell_alarms,
    tell_incidents,
    tell_model_trouble,
)
from pulse.voice.orientation import Orientation


def speak(run: Run, *, has_news: bool) -> list[str]:
    """Commit what there is to say together with NOW.md, and return what Pulse has not seen."""
    canon = run.canon
    before = canon.db.seq
    with canon.transaction():
        record = now.current_now(canon)
        voice = Voice(canon.conversation, record.fields.get("markers", {}) if record else {}, run.today)
        view = Orientation(canon, run.config, run.now)
        clear_stopped(canon)
        tell_alarms(run, voice)
        tell_incidents(run, voice, view.states)
        tell_model_trouble(run, voice)
        ask_questions(run, voice, has_news=has_news)
        _brief(run, voice, view)
        now.write_now(canon, view, voice.markers, run.author)
    canon.read_back(before)
    return view.unknown


def brief_due(run: Run) -> Literal["morning", "evening"] | None:
    clock, hours = run.now.astimezone(run.config.zone).time(), run.config.voice
    return "evening" if clock >= hours.evening else "morning" if clock >= hours.morning else None


def _brief(run: Run, voice: Voice, view: Orientation) -> None:
    kind, day = brief_due(run), str(run.today)
    if not kind or voice.has_said(f"{kind}:{day}"):
        return
    question = nudge(view, voice) if kind == "morning" else None
    brief = morning(view, question) if kind == "morning" else evening(view)
    voice.say(kind, day, brief.text, about=day, tasks=brief.task_ids, proposes="switch" if question else None)


def deliver(run: Run) -> list[str]:
    """The keys delivered, those that an earlier wake left behind among them."""
    conversation = run.canon.conversation
    pending = conversation.pending()
    if not pending:
        return []
    with run.canon.transaction():
        sent = [message.key for message in pending if _still_true(run, message)]
        for message in pending:
            conversation.settle(message.key, "delivered" if message.key in sent else "withdrawn")
    return sent


def _still_true(run: Run, message: ConversationMessage) -> bool:
    if message.kind in BRIEFS:
        return (message.kind, message.about) == (brief_due(run), str(run.today))
    if message.kind not in ("task", "reminder"):
        return True
    task = run.canon.tasks.named(message.about or "")
    if task and task.is_open and message.kind == "task":
        run.canon.conversation.reword(message.key, notice_text(task, run.today))
    return task is not None and task.is_open
