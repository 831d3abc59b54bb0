"""The reasons for which Pulse may speak between briefs, and the markers that keep it from repeating itself."""

from collections.abc import Mapping
from datetime import date, timedelta
from typing import Literal

from adapters.sources.items import digest
from canon.conversation import ConversationStore, MessageKind
from canon.dates import stamp
from canon.store import Canon
from pulse.clock import in_zone, midnight
from pulse.config import WakeSettings
from pulse.language.phrasing import day_name, due_phrase, moment_name, sentence
from pulse.sources.state import Incident, SourceState
from pulse.tasks.notices import Question, open_questions
from pulse.voice.orientation import has_backlog, source_label, span_name
from pulse.wake.context import Wake

Reason = Literal["morning", "evening", "question", "emergency", "blocked"]
# Task notices and reminders are not here: each is committed with its Task, which is its marker.
_KIND_AND_DAYS_KEPT: dict[Reason, tuple[MessageKind, int]] = {
    "morning": ("morning", 2),
    "evening": ("evening", 2),
    "question": ("question", 15),
    "emergency": ("alert", 2),
    "blocked": ("alert", 7),
}
_INCIDENT = "incident:"
_NEWS_FOR = {"emergency": timedelta(days=1), "blocked": timedelta(days=5)}
"""Older ones are history. Both are shorter than their markers last, so a rebuilt home repeats none."""
MODEL = "@model"
"""The incident's subject. No source can have this name."""


class Voice:
    """Used inside the transaction that writes NOW.md, so a message and its marker are committed together.

    A marker's value is the last day on which it is kept or, for an open incident, its outcome and first wake.
    """

    def __init__(self, conversation: ConversationStore, markers: dict[str, str], today: date) -> None:
        self.conversation = conversation
        self.today = today
        self.markers = {
            name: value for name, value in markers.items() if name.startswith(_INCIDENT) or value >= str(today)
        }

    def has_said(self, marker: str) -> bool:
        return marker in self.markers

    def say(self, reason: Reason, subject: str, text: str, *, occasion: str = "", about: str | None = None) -> bool:
        """Speak, unless the marker or the key exists. With an occasion, a subject can recur once its marker lapses."""
        kind, days = _KIND_AND_DAYS_KEPT[reason]
        marker = f"{reason}:{subject}"
        if self.has_said(marker):
            return False
        self.mark(marker, days)
        return self.conversation.add(f"{marker}:{occasion}" if occasion else marker, kind, text, about)

    def mark(self, marker: str, days: int) -> None:
        self.markers[marker] = str(self.today + timedelta(days=days))

    def open_incidents(self) -> list[str]:
        return [name.removeprefix(_INCIDENT) for name in self.markers if name.startswith(_INCIDENT)]

    def alert(self, subject: str, outcome: str, first_wake: str, text: str) -> None:
        """Once for each outcome of an incident."""
        told, _, began = self.markers.get(_INCIDENT + subject, "").partition(" ")
        if told != outcome:
            self.markers[_INCIDENT + subject] = f"{outcome} {began or first_wake}"
            self.conversation.add(f"alert:{subject}:{began or first_wake}:{outcome}", "alert", text)

    def clear(self, subject: str, text: str | None) -> None:
        """Without a text, the incident ends in silence."""
        began = self.markers.pop(_INCIDENT + subject).partition(" ")[2]
        if text:
            self.conversation.add(f"cleared:{subject}:{began}", "cleared", text)


def tell_alarms(wake: Wake, voice: Voice) -> None:
    zone = wake.config.zone
    for key, alarm in wake.canon.state.all("alarm").items():
        kind, _, thread = key.partition(":")
        wake.canon.state.put("alarm", key, None)
        sent = in_zone(alarm["at"], zone)
        answered = wake.canon.evidence.where("thread = ? and from_owner and at > ? limit 1", thread, stamp(sent))
        if answered or wake.now - sent > _NEWS_FOR[kind]:
            continue
        person, matter = alarm["person"] or "Someone", sentence(alarm["title"])
        when = moment_name(sent, wake.now, zone)
        if kind == "emergency":
            text = f"{person} reports an emergency ({when}): {matter} Call or answer them now."
        else:
            about = "." if "cannot go on without you" in matter else f": {matter}"
            text = f"{person} cannot go on without you ({when}){about} Even a short answer would help."
        voice.say(
            "emergency" if kind == "emergency" else "blocked",
            thread[:10],
            text,
            occasion=str(wake.today),
            about=alarm["ref"],
        )


def tell_incidents(wake: Wake, voice: Voice, states: Mapping[str, SourceState]) -> None:
    for name, state in states.items():
        if (incident := state.incident) and _is_critical(wake, incident):
            voice.alert(name, incident.failure.outcome, incident.first_wake, _alert_text(wake, name, state, incident))
    for name in voice.open_incidents():
        if name == MODEL:
            continue
        if name not in states:
            voice.clear(name, None)
        elif states[name].outcome and not states[name].incident:
            voice.clear(name, _cleared_text(wake, name, states[name]))


def has_lasted(limits: WakeSettings, so_far: timedelta, attempts: int) -> bool:
    """Whether a failure that could pass by itself is now worth telling."""
    return so_far >= timedelta(hours=limits.critical_hours) and attempts >= limits.critical_attempts


def _is_critical(wake: Wake, incident: Incident) -> bool:
    return incident.critical or has_lasted(wake.config.wake, wake.now - incident.began, incident.attempts)


def _alert_text(wake: Wake, name: str, state: SourceState, incident: Incident) -> str:
    if state.calendar:
        cost = "Until I can, I do not know your meetings."
    elif state.covered_through:
        cost = f"I have seen nothing there since {moment_name(state.covered_through, wake.now, wake.config.zone)}."
    else:
        cost = "I have seen nothing there yet."
    return f"I cannot read {source_label(name, state)}: {incident.failure.cause}. {cost} {incident.failure.fix}"


def _cleared_text(wake: Wake, name: str, state: SourceState) -> str:
    if state.gap and state.gap_found_at == wake.now:
        progress = f"but not what came {span_name(state.gap, wake.now, wake.config.zone)}"
    else:
        progress = "and I am still catching up" if has_backlog(state) else "and I have caught up"
    return f"I can read {source_label(name, state)} again, {progress}."


def tell_model_trouble(wake: Wake, voice: Voice) -> None:
    settings, limits = wake.config.judge, wake.config.wake
    told = MODEL in voice.open_incidents()
    if settings.kind == "embedded":
        if told:
            voice.clear(MODEL, None)
        return
    from pulse.llm import model_state

    state = model_state(wake.canon, wake.today)
    if incident := state.incident:
        failure = incident.failure
        long_enough = wake.now - incident.began >= timedelta(hours=limits.critical_hours)
        if failure.lasting or (long_enough and incident.attempts >= limits.critical_attempts):
            cost = (
                "New messages wait for it; none is lost."
                if settings.fallback == "wait"
                else "The embedded judge stands in."
            )
            text = f"I cannot use the language model: {failure.cause}. {cost} {failure.fix}"
            voice.alert(MODEL, "refused" if failure.lasting else "failing", incident.first_wake, text)
    elif told and state.ever_worked:
        voice.clear(MODEL, "The language model works again.")


def report_stopped(canon: Canon, wake_id: str, subject: str, diagnosis: str) -> None:
    """Keep the diagnosis, and tell it once to the last conversation that this home proved."""
    with canon.db.transaction():
        began = (canon.state.get("trouble", subject) or {}).get("began", wake_id)
        canon.state.put("trouble", subject, {"began": began, "diagnosis": diagnosis})
        cause = diagnosis.rpartition(".md ")[2]  # One read-only vault stops each wake at another file.
        key = f"alert:pulse-{subject}:{began}:{digest(cause)[:6]}"
        text = f"I have stopped, and will read nothing until this is mended. {diagnosis}"
        if canon.state.get("resident", "conversation") and canon.conversation.add(key, "alert", text):
            canon.conversation.settle(key, "delivered")


def clear_stopped(canon: Canon) -> None:
    for subject, trouble in canon.state.all("trouble").items():
        canon.state.put("trouble", subject, None)
        canon.conversation.add(f"cleared:pulse-{subject}:{trouble['began']}", "cleared", "I am running again.")


def ask_questions(wake: Wake, voice: Voice) -> None:
    canon, settings = wake.canon, wake.config.voice
    questions = open_questions(canon)
    if not questions:
        return
    today = canon.conversation.delivered(midnight(wake.today, wake.config.zone)) + canon.conversation.pending()
    room = settings.questions_per_day - sum(message.kind == "question" for message in today)
    for key, question in sorted(questions.items(), key=lambda item: _importance(item[1])):
        has_lapsed = wake.now - question.queued >= timedelta(days=settings.question_days)
        if has_lapsed or (question.asked and wake.account.judged and _is_moot(wake, question)):
            canon.state.put("question", key, None)
        elif not question.asked and room > 0 and wake.today >= (question.held_until or date.min):
            if _is_moot(wake, question):
                canon.state.put("question", key, None)
                continue
            text = _question_text(question, wake.today)
            room -= voice.say("question", key, text, occasion=question.finding.key[:6], about=question.finding.ref)
            asked = question.model_copy(update={"asked": True})
            canon.state.put("question", key, asked.model_dump(mode="json", exclude_defaults=True))


def _is_moot(wake: Wake, question: Question) -> bool:
    from pulse.tasks.requests import is_moot

    canon, finding = wake.canon, question.finding
    if question.held_until:
        answered = canon.evidence.where(
            "thread = ? and from_owner and at > ? limit 1", finding.thread, stamp(finding.at)
        )
        raised = canon.tasks.citing(finding.key) or canon.db.value(
            "select 1 from evidence where key = ? and verdict = 'ask'", finding.key
        )
        if answered or raised or wake.today > question.held_until + timedelta(days=1):
            return True
    return is_moot(canon, finding, question.claim)


def _importance(question: Question) -> tuple[date, float, float]:
    return question.claim.due or date.max, -question.claim.confidence, -question.finding.at.timestamp()


def _question_text(question: Question, today: date) -> str:
    claim, day = question.claim, day_name(question.finding.at.date(), today)
    when = day if day in ("today", "yesterday") else f"on {day}"
    if question.held_until and claim.due:
        deadline = day_name(claim.due, today)
        return f"{claim.title}. It came {when}, is unanswered, and ends {deadline}. Make that a Task? Say yes or no."
    if claim.kind == "request":
        origin = f"{claim.person or 'Someone'} may have asked for it {when}"
    else:
        origin = f"You may have promised it{f' to {claim.person}' if claim.person else ''} {when}"
    due = f" ({due_phrase(claim.due, today)})" if claim.due else ""
    return f"Is this a Task: {claim.title}{due}? {origin}. Say yes or no."
