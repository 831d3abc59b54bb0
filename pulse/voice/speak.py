"""Decides what a wake says, and commits it together with NOW.md."""

from typing import Literal

from pulse.voice import briefs, now, trouble
from pulse.voice.alarms import tell_alarms
from pulse.voice.gate import Voice
from pulse.voice.incidents import tell_incidents
from pulse.voice.model_trouble import tell_model_trouble
from pulse.voice.nudge import nudge
from pulse.voice.orientation import Orientation
from pulse.voice.questions import ask_questions
from pulse.wake.context import Wake


def speak(wake: Wake) -> None:
    canon = wake.canon
    before = canon.db.seq
    with canon.transaction():
        record = now.current_now(canon)
        voice = Voice(canon.conversation, record.fields.get("markers", {}) if record else {}, wake.today)
        view = Orientation(canon, wake.config, wake.now)
        trouble.clear_stopped(canon)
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
