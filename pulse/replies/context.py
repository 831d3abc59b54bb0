"""What a reply is read against: its commands, what the conversation is about, and the run that answers it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Literal

from canon.conversation import BRIEFS, NUMBERED, ConversationMessage, pushed_with
from canon.state import Frozen, Space
from canon.store import Canon
from pulse.home import Home
from pulse.language.phrasing import day_name
from pulse.language.when import parse_change, parse_when
from pulse.run import Run
from pulse.tasks.service import log_line
from pulse.voice.orientation import Orientation

Verb = Literal[
    "yes", "no", "thanks", "leave", "pick", "when", "undo",
    "done", "did", "dismiss", "drop", "reopen", "start", "wait", "move", "snooze", "rename",
    "remind", "unremind", "promise", "add", "draft",
    "ignore", "heed", "remember", "focus", "unfocus", "keep_going", "prioritize", "goal",
    "status", "list", "waiting", "reminders", "why", "help",
]  # fmt: skip
_DELIVERIES_SEARCHED = 10
Awaited = Literal["which", "when", "yes"]


class Command(Frozen):
    """Its parts are still the owner's own words."""

    verb: Verb
    target: str = ""
    """A number, words of a title, or nothing for what was last spoken of."""
    when: str = ""
    text: str = ""


class Subject(Frozen):
    kind: Literal["task", "wait", "question", "nudge", "message"]
    id: str

    @property
    def target(self) -> str:
        """As an order names it beyond doubt."""
        return f"id:{self.kind}:{self.id}"


class Topic(Frozen):
    it: tuple[Subject, ...] = ()
    """What was last spoken of."""
    ranked: bool = False
    """The first of those was given as the focus, which is then what "why?" asks about."""
    numbered: tuple[Subject, ...] = ()
    """The last list. It outlasts the answers about its items, so that "2 done" can follow "1 done"."""
    unfinished: Command | None = None
    """The order about which Pulse has just asked."""
    awaits: Awaited = "which"
    timed: Command | None = None
    """The order whose time the last answer gave, so that "actually Wednesday" can correct it."""
    undoable: str | None = None
    """The wake or reply that "undo" would reverse."""


TOPICS = Space("topic", Topic)
"""By the key of an answer, the topic that it left."""


def last_shown(canon: Canon, before: int) -> list[str]:
    """The keys of the last delivery. If a push numbered them its order counts, so that "2" is the same everywhere."""
    messages = canon.conversation.last_delivery(before)
    numbered = [message.key for message in messages if message.kind in NUMBERED]
    pushed = pushed_with(canon.db, numbered) if numbered else []
    return list(dict.fromkeys([*pushed, *(message.key for message in messages)]))


def topic_of(canon: Canon, shown: Sequence[str]) -> Topic:
    """From the keys of the last messages that the owner was shown together."""
    messages = _messages(canon, shown)
    if messages and messages[-1].kind == "answer":
        return _after_answer(canon, messages[-1])
    subjects = tuple(dict.fromkeys(subject for message in messages for subject in _subjects(canon, message)))
    notice = next((message for message in messages if message.kind == "task"), None)
    proposed = _proposed(messages[0], subjects[0]) if len(messages) == 1 else None
    return Topic(
        it=subjects,
        ranked=bool(messages) and all(message.kind in BRIEFS for message in messages),
        numbered=_last_list(canon, messages),
        unfinished=proposed,
        awaits="yes" if proposed else "which",
        undoable=_maker(canon, notice.about or "") if notice else None,
    )


def _messages(canon: Canon, keys: Sequence[str]) -> list[ConversationMessage]:
    return [message for key in keys if (message := canon.conversation.get(key))]


def _after_answer(canon: Canon, answer: ConversationMessage) -> Topic:
    return canon.state.get(TOPICS, answer.key) or Topic()


def _proposed(message: ConversationMessage, subject: Subject) -> Command | None:
    if subject.kind == "question":
        return Command(verb="yes", target=subject.target)
    return Command(verb="done", target=subject.target) if message.proposes == "done" else None


def _listed(canon: Canon, messages: list[ConversationMessage]) -> tuple[Subject, ...]:
    return tuple(_subjects(canon, message)[0] for message in messages if message.kind in NUMBERED)


def _last_list(canon: Canon, messages: list[ConversationMessage]) -> tuple[Subject, ...]:
    """A lone notice shows no number, so "2" still counts in the list before it. A brief ends that."""
    lone = _listed(canon, messages)
    for step in range(_DELIVERIES_SEARCHED):
        if not messages:
            break
        last = messages[-1]
        found = _after_answer(canon, last).numbered if last.kind == "answer" else _listed(canon, messages)
        if len(found) > 1:
            return found
        if any(message.kind in BRIEFS for message in messages):
            return lone if step else ()
        delivered = canon.conversation.delivery_seq(last.key)
        messages = _messages(canon, last_shown(canon, delivered))
    return lone


def _subjects(canon: Canon, message: ConversationMessage) -> list[Subject]:
    if message.kind in ("task", "reminder") or message.reason == "hand":
        return [Subject(kind="task", id=message.about or "")]
    if message.question_id:
        return [Subject(kind="question", id=message.question_id)]
    if message.kind not in BRIEFS:
        return [Subject(kind="message", id=message.key)]
    tasks = filter(None, map(canon.tasks.named, message.tasks))
    named = [Subject(kind="task", id=task.id) for task in tasks if task.is_active]
    nudged = [Subject(kind="nudge", id="")] if message.proposes == "switch" else []
    return [*named, *nudged] or [Subject(kind="message", id=message.key)]


def _maker(canon: Canon, task_id: str) -> str | None:
    task = canon.tasks.named(task_id)
    return (canon.history.of(task.record.number)[0].run_id or None) if task else None


class UnclearError(Exception):
    """Nothing changes, and the message is the answer. It may be a question, with choices."""

    def __init__(
        self,
        answer: str,
        unfinished: Command | None = None,
        choices: tuple[Subject, ...] = (),
        awaits: Awaited = "which",
    ) -> None:
        super().__init__(answer)
        self.awaits = awaits
        self.unfinished = unfinished
        self.choices = choices


def confirm(question: str, order: Command, subject: Subject) -> UnclearError:
    """For what the owner probably means. Only a yes carries it out."""
    return UnclearError(f"{question} Say yes or no.", pinned(order, subject), (subject,), "yes")


def pinned(order: Command, subject: Subject) -> Command:
    return order.model_copy(update={"target": subject.target})


@dataclass(kw_only=True)
class ReplyContext(Run):
    home: Home
    written_at: datetime
    """In the owner's zone. "Tomorrow" counts from here, however long the reply waited."""
    topic: Topic
    why: str
    """For the history of what it changes."""

    @property
    def author(self) -> str:
        return f"reply {self.id}"

    @property
    def source(self) -> str:
        return f"owner-said://{self.written_at.date()}"

    @property
    def view(self) -> Orientation:
        return Orientation(self.canon, self.config, self.now)

    def log_line(self, what: str) -> str:
        return log_line(self.written_at, what, f"src: `{self.source}`")

    def speak_of(self, *subjects: Subject, ranked: bool = False) -> None:
        self.topic = self.topic.model_copy(update={"it": subjects, "ranked": ranked})

    def timed(self, verb: Verb, subject: Subject) -> None:
        self.topic = self.topic.model_copy(update={"timed": pinned(Command(verb=verb), subject)})

    def number(self, subjects: list[Subject], lines: list[str]) -> str:
        self.speak_of(*subjects)
        self.topic = self.topic.model_copy(update={"numbered": tuple(subjects)})
        return numbered(lines)

    def moment(self, order: Command, question: str, was: date | datetime | None = None) -> date | datetime:
        """The order's time, which must be still to come. `was` is the time that it replaces."""
        now, unfinished = self.written_at, order.model_copy(update={"when": ""})
        moment = parse_change(order.when, now, was) if was else parse_when(order.when, now)
        if not order.when:
            problem = question
        elif moment is None:
            problem = f"I cannot tell when “{order.when[:60]}” is. Say it as in “Tuesday” or “6 March at 9”."
        elif moment.timestamp() < now.timestamp() if isinstance(moment, datetime) else moment < now.date():
            problem = f"That is in the past ({self.name(moment)}). {question}"
        elif moment == now.date() and order.verb in ("remind", "snooze"):
            problem = "At what time today?"
        else:
            return moment
        raise UnclearError(problem, unfinished, awaits="when")

    def name(self, moment: date | datetime) -> str:
        """With its date, so that a misread weekday shows."""
        day = moment.date() if isinstance(moment, datetime) else moment
        named = day_name(day, self.today)
        dated = f"{named} {day.day} {day:%b}" if named == f"{day:%A}" else named
        return f"{dated} at {moment:%H:%M}" if isinstance(moment, datetime) else dated


def numbered(lines: list[str]) -> str:
    return "\n".join(f"{number}. {line}" for number, line in enumerate(lines, 1))
