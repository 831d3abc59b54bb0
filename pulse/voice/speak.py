"""Decides what a wake says, commits it together with NOW.md, and lets what is still true into the conversation."""

from typing import Literal

from canon.conversation import ConversationMessage
from pulse.tasks.notices import notice_text
from pulse.voice import briefs, now
from pulse.voice.briefs import nudge
from pulse.voice.interruptions import (
    Voice,
    ask_questions,
    clear_stopped,
    tell_alarms,
    tell_incidents,
    tell_model_trouble,
)
from pulse.voice.orientation import Orientation
from pulse.wake.context import Wake


def speak(wake: Wake) -> None:
    canon = wake.canon
    before = canon.db.seq
    with canon.transaction():
        record = now.current_now(canon)
        voice = Voice(canon.conversation, record.fields.get("markers", {}) if record else {}, wake.today)
        view = Orientation(canon, wake.config, wake.now)
        clear_stopped(canon)
        tell_alarms(wake, voice)
        tell_incidents(wake, voice, view.states)
        tell_model_trouble(wake, voice)
        ask_questions(wake, voice)
        _brief(wake, voice, view)
        now.write_now(canon, view, voice.markers, wake.author)
    canon.read_back(before)
    wake.account.unknown = view.unknown


def brief_due(wake: Wake) -> Literal["morning", "evening"] | None:
    clock, hours = wake.now.astimezone(wake.config.zone).time(), wake.config.voice
    return "evening" if clock >= hours.evening else "morning" if clock >= hours.morning else None


def _brief(wake: Wake, voice: Voice, view: Orientation) -> None:
    kind, day = brief_due(wake), str(wake.today)
    if kind and not voice.has_said(f"{kind}:{day}"):
        text = briefs.morning(view, nudge(view, voice)) if kind == "morning" else briefs.evening(view)
        voice.say(kind, day, text, about=day)


def deliver(wake: Wake) -> list[str]:
    """The keys delivered, those that an earlier wake left behind among them."""
    conversation = wake.canon.conversation
    pending = conversation.pending()
    if not pending:
        return []
    with wake.canon.transaction():
        sent = [message.key for message in pending if _still_true(wake, message)]
        for message in pending:
            conversation.settle(message.key, "delivered" if message.key in sent else "withdrawn")
    return sent


def _still_true(wake: Wake, message: ConversationMessage) -> bool:
    if message.kind in ("morning", "evening"):
        return (message.kind, message.about) == (brief_due(wake), str(wake.today))
    if message.kind not in ("task", "reminder"):
        return True
    task = wake.canon.tasks.named(message.about or "")
    if task and task.is_open and message.kind == "task":
        wake.canon.conversation.reword(message.key, notice_text(task, wake.today))
    return task is not None and task.is_open
