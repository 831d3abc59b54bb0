"""The reasons for which Pulse may speak between briefs, and the markers that keep it from repeating itself."""

from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from typing import Literal

from adapters.sources.items import digest
from canon.conversation import BRIEFS, ConversationStore, MessageKind, Proposed
from canon.state import Frozen, Space
from canon.store import Canon
from pulse.clock import midnight
from pulse.home.identity import proved_conversation
from pulse.incidents import Alerts
from pulse.judge.contract import BLOCKED_TITLE
from pulse.language.phrasing import day_name, moment_name, sentence
from pulse.llm import model_state
from pulse.run import Run
from pulse.sources.state import SourceState
from pulse.tasks.notices import ALARMS, QUESTIONS, PendingAlarm, Question, open_questions, with_due
from pulse.voice.direction import GOALS_MARKER
from pulse.voice.orientation import has_backlog, source_label, span_name
from pulse.voice.overdue import OVERDUE_MARKER
from pulse.voice.silence import is_silent, time_silent

Reason = Literal["morning", "evening", "question", "emergency", "blocked"]
# Task notices and reminders are not here: each is committed with its Task, which is its marker.
_KIND_AND_DAYS_KEPT: dict[Reason, tuple[MessageKind, int]] = {
    "morning": ("morning", 2),
    "evening": ("evening", 2),
    "question": ("question", 15),
    "emergency": ("alert", 2),
    "blocked": ("alert", 7),
}
_ALARM_IS_NEWS_FOR = {"emergency": timedelta(days=1), "blocked": timedelta(days=5)}
"""Both are shorter than their markers last, so a rebuilt home repeats none."""
_INCIDENT = "incident:"
_LASTING = (_INCIDENT, OVERDUE_MARKER, GOALS_MARKER, "next-")
"""These begin the markers that have no last day."""
_MODEL = "@model"
"""The subject of the language model's incident. No source can have this name."""


class Stoppage(Frozen):
    """A failure that stops wakes. The vault may not be writable then, so the home remembers the alert."""

    began: str
    """The first wake that it stopped."""
    diagnosis: str


STOPPAGES = Space("trouble", Stoppage)


class Voice:
    """Says each thing once. Use it in the transaction that writes NOW.md, so a message and its marker commit together.

    A marker's value is the last day on which it is kept or, for an open incident, its outcome and first wake. A *rider*
    is the marker of something that a brief asked. Its name ends with that brief's key, and it lasts until replaced.
    """

    def __init__(self, conversation: ConversationStore, markers: dict[str, str], today: date) -> None:
        self.conversation = conversation
        self.today = today
        self.markers = {name: value for name, value in markers.items() if _is_current(name, value, today)}

    def has_said(self, marker: str) -> bool:
        return marker in self.markers

    def say(
        self,
        reason: Reason,
        subject: str,
        text: str,
        *,
        occasion: str = "",
        about: str | None = None,
        tasks: Sequence[str] = (),
        proposes: Proposed | None = None,
    ) -> bool:
        """Speak, unless the marker or the key exists. With an occasion, a subject can recur once its marker lapses."""
        kind, days = _KIND_AND_DAYS_KEPT[reason]
        marker = f"{reason}:{subject}"
        if self.has_said(marker):
            return False
        self.mark(marker, days)
        key = f"{marker}:{occasion}" if occasion else marker
        return self.conversation.add(key, kind, text, about, tasks=tasks, proposes=proposes)

    def mark(self, marker: str, days: int) -> None:
        self.markers[marker] = str(self.today + timedelta(days=days))

    def riders(self, prefix: str) -> dict[str, str]:
        return {name: value for name, value in self.markers.items() if name.startswith(prefix)}

    def keep_riders(self, prefix: str, markers: Mapping[str, str]) -> None:
        """Replace the markers whose names begin so. One without a value is left out."""
        for name in self.riders(prefix).keys() - markers.keys():
            del self.markers[name]
        for name, value in markers.items():
            self.markers[name] = value
            if not value:
                del self.markers[name]

    def drop_riders_of(self, brief_key: str) -> None:
        """Forget what a brief asked, because it will not be delivered."""
        for name in [name for name in self.markers if name.endswith(f":{brief_key}")]:
            del self.markers[name]

    def open_incidents(self) -> list[str]:
        return [name.removeprefix(_INCIDENT) for name in self.markers if name.startswith(_INCIDENT)]

    def alert(self, subject: str, outcome: str, first_wake: str, text: str) -> None:
        """Tell of an incident, once for each outcome that it has."""
        last_outcome, _, began = self.markers.get(_INCIDENT + subject, "").partition(" ")
        if last_outcome != outcome:
            self.markers[_INCIDENT + subject] = f"{outcome} {began or first_wake}"
            Alerts(self.conversation, subject, began or first_wake).alert(outcome, text)

    def clear(self, subject: str, text: str | None = None) -> None:
        """End an incident, if one is open. Without a text, it ends in silence."""
        marker = self.markers.pop(_INCIDENT + subject, None)
        if marker is not None and text:
            Alerts(self.conversation, subject, marker.partition(" ")[2]).clear(text)


def _is_current(marker: str, value: str, today: date) -> bool:
    """Whether a marker still holds. One of a brief that is yet to come was set by a clock that ran ahead."""
    reason, _, subject = ":".join(marker.split(":")[-2:]).partition(":")
    if reason in BRIEFS and subject > str(today):
        return False
    return marker.startswith(_LASTING) or value >= str(today)


def tell_alarms(run: Run, voice: Voice) -> None:
    """Tell of each emergency and blocked person that is still news, once for each thread."""
    for key, alarm in run.canon.state.all(ALARMS).items():
        kind, _, thread = key.partition(":")
        run.canon.state.put(ALARMS, key, None)
        if run.canon.ledger.owner_wrote_in(thread, alarm.at) or run.now - alarm.at > _ALARM_IS_NEWS_FOR[kind]:
            continue
        person = alarm.person or "Someone"
        when = moment_name(alarm.at, run.now, run.config.zone)
        if kind == "emergency":
            text = f"{person} reports an emergency ({when}): {sentence(alarm.title)} {_advice(alarm)}"
            voice.say("emergency", thread[:10], text, occasion=str(run.today), about=alarm.ref)
        else:
            detail = "." if alarm.title == BLOCKED_TITLE else f": {sentence(alarm.title)}"
            text = f"{person} cannot go on without you ({when}){detail} Even a short answer would help."
            voice.say("blocked", thread[:10], text, occasion=str(run.today), about=alarm.ref)


def tell_incidents(run: Run, voice: Voice, states: Mapping[str, SourceState]) -> None:
    """Tell of each source, and of the language model, that keeps failing or works again."""
    for name, state in states.items():
        if (incident := state.incident) and incident.is_worth_telling(run.now, run.config.wake):
            failure = incident.failure
            text = f"I cannot read {source_label(name, state)}: {failure.cause}. {_cost(run, state)} {failure.fix}"
            voice.alert(name, failure.outcome, incident.first_wake, text)
    for name in voice.open_incidents():
        if name in states and states[name].outcome and not states[name].incident:
            voice.clear(name, _cleared_text(run, name, states[name]))
        elif name not in states and name != _MODEL:
            voice.clear(name)
    if run.config.judge.kind == "embedded":
        voice.clear(_MODEL)
    else:
        _tell_model_incident(run, voice)


def ask_questions(run: Run, voice: Voice, *, has_news: bool) -> None:
    """Ask the most pressing questions that the day has room for, and drop those that are too old or needless."""
    canon, settings = run.canon, run.config.voice
    questions = open_questions(canon)
    if not questions or is_silent(canon, run.now, run.config.zone):
        return
    said_today = canon.conversation.delivered(midnight(run.today, run.config.zone)) + canon.conversation.pending()
    room = settings.questions_per_day - len([message for message in said_today if message.kind == "question"])
    for key, question in sorted(questions.items(), key=lambda item: _urgency(item[1])):
        waited = run.now - question.queued - time_silent(canon, question.queued, run.now, run.config.zone)
        has_lapsed = waited >= timedelta(days=settings.question_days)
        is_due = not question.asked and room > 0 and run.today >= (question.held_until or date.min)
        needs_check = is_due or (question.asked and has_news)
        if has_lapsed or (needs_check and _is_needless(run, question)):
            canon.state.put(QUESTIONS, key, None)
        elif is_due:
            text = _question_text(question, run.today)
            if voice.say("question", key, text, occasion=question.finding.key[:6], about=question.finding.ref):
                room -= 1
            canon.state.put(QUESTIONS, key, question.model_copy(update={"asked": True}))


def report_stopped(run: Run, subject: str, diagnosis: str, cause: str = "") -> None:
    """Keep a diagnosis, and tell it once for each cause to the last conversation that this home proved."""
    canon = run.canon
    with canon.db.transaction():
        earlier = canon.state.get(STOPPAGES, subject)
        began = earlier.began if earlier else run.id
        canon.state.put(STOPPAGES, subject, Stoppage(began=began, diagnosis=diagnosis))
        if proved_conversation(canon):
            text = f"I have stopped, and will read nothing until this is mended. {diagnosis}"
            alerts = Alerts(canon.conversation, f"pulse-{subject}", began, at_once=True)
            alerts.alert(digest(cause or diagnosis)[:6], text)


def clear_stopped(canon: Canon) -> None:
    for subject, stoppage in canon.state.all(STOPPAGES).items():
        canon.state.put(STOPPAGES, subject, None)
        Alerts(canon.conversation, f"pulse-{subject}", stoppage.began).clear("I am running again.")


def _advice(alarm: PendingAlarm) -> str:
    if alarm.is_new_address:
        return "Reach them now, in the way that you already know."
    if alarm.is_new_sender:
        return "This sender is new to me. If you know them, call or answer now."
    return "Call or answer them now."


def _cost(run: Run, state: SourceState) -> str:
    """Say what the owner misses while a source fails."""
    if state.calendar:
        return "Until I can, I do not know your meetings."
    if state.covered_through:
        return f"I have seen nothing there since {moment_name(state.covered_through, run.now, run.config.zone)}."
    return "I have seen nothing there yet."


def _cleared_text(run: Run, name: str, state: SourceState) -> str:
    progress = "and I am still catching up" if has_backlog(state) else "and I have caught up"
    if state.gap and state.gap_found_at == run.now:
        progress = f"but not what came {span_name(state.gap, run.now, run.config.zone)}"
    return f"I can read {source_label(name, state)} again, {progress}."


def _tell_model_incident(run: Run, voice: Voice) -> None:
    state = model_state(run.canon, run.today)
    if (incident := state.incident) and incident.is_worth_telling(run.now, run.config.wake):
        failure = incident.failure
        messages_wait = run.config.judge.fallback == "wait"
        cost = "New messages wait for it; none is lost." if messages_wait else "The embedded judge stands in."
        text = f"I cannot use the language model: {failure.cause}. {cost} {failure.fix}"
        voice.alert(_MODEL, "refused" if failure.permanent else "failing", incident.first_wake, text)
    elif not incident and state.ever_worked:
        voice.clear(_MODEL, "The language model works again.")


def _is_needless(run: Run, question: Question) -> bool:
    """Whether events have settled a question. A proposal also ends once it is answered, asked about or past."""
    from pulse.tasks.requests import is_overtaken  # An idle wake need not load the matching of Tasks.

    canon, finding = run.canon, question.finding
    if question.held_until:
        answered = canon.ledger.owner_wrote_in(finding.thread, finding.at)
        entry = canon.ledger.get(finding.key)
        raised = canon.tasks.citing(finding.key) or (entry is not None and entry.verdict == "ask")
        if answered or raised or run.today > question.held_until + timedelta(days=1):
            return True
    return is_overtaken(canon, finding, question.claim)


def _urgency(question: Question) -> tuple[date, float, float]:
    """Sort by the nearest date, then the surest claim, then the newest message."""
    return question.claim.due or date.max, -question.claim.confidence, -question.finding.at.timestamp()


def _question_text(question: Question, today: date) -> str:
    claim = question.claim
    day = day_name(question.finding.at.date(), today)
    when = day if day in ("today", "yesterday") else f"on {day}"
    if question.held_until and claim.due:
        deadline = day_name(claim.due, today)
        return f"{claim.title}. It came {when}, is unanswered, and ends {deadline}. Make that a Task? Say yes or no."
    origin = f"You may have promised it to {claim.person}" if claim.person else "You may have promised it"
    if claim.kind == "request":
        origin = f"{claim.person or 'Someone'} may have asked for it"
    return f"Is this a Task: {with_due(claim.title, claim.due, today)}? {origin} {when}. Say yes or no."
