"""What a reply is read against: its commands, what the conversation is about, and the run that answers it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Literal, get_args

from canon.conversation import BRIEFS, NUMBERED, ConversationMessage, pushed_with
from canon.kinds import Kind
from canon.records import Record
from canon.state import Frozen, Space
from canon.store import Canon
from canon.tasks import Task
from pulse.home import Home
from pulse.language.days import day_of
from pulse.language.phrasing import day_name
from pulse.language.when import parse_change, parse_when
from pulse.run import Run
from pulse.tasks.service import log_line
from pulse.voice.orientation import Orientation

_DELIVERIES_SEARCHED = 10
Verb = Literal[
    "yes", "no", "thanks", "leave", "pick", "when", "meant", "likewise", "undo", "calendar", "send", "cannot",
    "part", "not_yet", "note", "delegate", "expect", "fact",
    "done", "did", "dismiss", "drop", "reopen", "start", "wait", "move", "snooze", "rename",
    "remind", "unremind", "promise", "add", "draft", "chase", "no_reply", "make_task",
    "ignore", "heed", "remember", "focus", "unfocus", "keep_going", "prioritize", "goal",
    "mute", "holiday", "unmute", "morning_at", "evening_at", "quiet_hours", "weekends_off", "weekends_on", "zone",
    "status", "list", "owed", "waiting", "between", "about", "asked", "why", "due", "overdue", "finished",
    "agenda", "free", "meeting", "prep", "who", "missed", "unanswered", "reminders", "help",
]  # fmt: skip
Deed = Literal["other", "send", "pay", "sign", "contact", "review", "book", "make", "get"]
Awaited = Literal["which", "when", "yes"]
QUESTIONS = (
    "status", "list", "owed", "waiting", "between", "about", "asked", "why", "due", "overdue", "finished",
    "agenda", "free", "meeting", "prep", "who", "missed", "unanswered", "reminders", "help",
)  # fmt: skip
HARMLESS = (*QUESTIONS, "thanks", "leave", "not_yet", "calendar", "send", "cannot")
"""These change nothing, so a wrong guess costs only a second try."""
ERRANDS = ("add", "promise", "remind")
EVERYTHING = "everything"
"""The target of a command for a group. Its person and its text, a period or "overdue", select the Tasks."""
THEM = "them"
"""The target of a command for all that were last spoken of."""
ITS_DEADLINE = "it is due"
DAY_OF_RETURN = "back"
"""The text of a holiday whose time ends with the first day at work."""
ABOUT_IT = re.compile(r"\w+(?: \w+)? (?:it|that|this)(?: one| over| to (?:her|him|them))?")
"""An errand, such as "send it", that is about what was last spoken of."""


class Subject(Frozen):
    """Something that a reply can be about."""

    kind: Literal["task", "wait", "question", "nudge", "message", "loose"]
    id: str

    @classmethod
    def of(cls, record: Record) -> "Subject":
        return cls(kind="task" if record.kind is Kind.TASK else "wait", id=record.id)


_KINDS = get_args(Subject.model_fields["kind"].annotation)


class Command(Frozen):
    """One thing that a reply asks for. Its parts are still the owner's own words."""

    verb: Verb
    target: str = ""
    """A number, words of a title, `id:KIND:ID` once the subject is certain, or nothing for what was last spoken of."""
    when: str = ""
    text: str = ""
    person: str = ""
    deed: Deed = "other"
    spared: str = ""
    """Words for the Tasks of a group that are to be left out."""
    repeat: str = ""
    """A repeat from an earlier turn, which `when` completes or corrects."""

    @property
    def subjects(self) -> list[Subject]:
        """Those that are certain."""
        ids = (line.split(":", 2) for line in self.target.splitlines() if re.match(r"(?i)id:\w+:", line))
        return [Subject.model_validate({"kind": kind, "id": name}) for _, kind, name in ids if kind in _KINDS]

    def changed(self, **parts: str) -> "Command":
        return self.model_copy(update=parts)

    def about(self, *subjects: Subject) -> "Command":
        return self.changed(target="\n".join(f"id:{subject.kind}:{subject.id}" for subject in subjects))

    def also_for(self, other: "Command") -> "Command":
        """Return the same command for the Task, errand or person that another names."""
        when, words = other.when or self.when, other.target or other.text
        if self.verb in ERRANDS and self.text:
            return self.changed(text=words or other.person, person=other.person, when=when, deed="other")
        if self.person and not self.target and other.person:
            return self.changed(person=other.person, text=self.text.replace(self.person, other.person), when=when)
        # A deed was told of the other Task, so it is no reason to doubt this one.
        verb, person = "done" if self.verb == "did" else self.verb, self.person if self.verb == "delegate" else ""
        return self.changed(verb=verb, target=words or other.person, person=person, when=when)

    def at(self, when: str) -> "Command":
        return self.changed(when=when)


class Topic(Frozen):
    """What the conversation is about, which gives "it", "2" and "yes" their meaning."""

    it: tuple[Subject, ...] = ()
    """What was last spoken of."""
    ranked: bool = False
    """The first of those was given as the focus, which is then what "why?" asks about."""
    numbered: tuple[Subject, ...] = ()
    """The last list. It outlasts the answers about its items, so that "2 done" can follow "1 done"."""
    unfinished: Command | None = None
    """The command about which Pulse has just asked."""
    earlier: tuple[Command, ...] = ()
    later: tuple[Command, ...] = ()
    """The other commands of its reply, which wait with it."""
    otherwise: Command | None = None
    """What a no carries out instead."""
    awaits: Awaited = "which"
    last: tuple[Command, ...] = ()
    """The commands of the last reply, so that "I meant the budget" can correct them."""
    last_has_changed: bool = False
    timed: Command | None = None
    """The command whose time the last answer gave, so that "actually Wednesday" can correct it."""
    undoable: str | None = None
    """The wake or reply that "undo" would reverse."""
    settled: tuple[str, ...] = ()
    """The markers by which that reply settled loose ends."""


TOPICS = Space("topic", Topic)
"""By the key of an answer, the topic that it left."""


@dataclass(eq=False)
class UnclearError(Exception):
    """Takes back all that a reply has done, and gives this answer instead. It may be a question, with choices."""

    answer: str
    unfinished: Command | None = None
    choices: tuple[Subject, ...] = ()
    awaits: Awaited = "which"
    earlier: tuple[Command, ...] = ()
    later: tuple[Command, ...] = ()
    otherwise: Command | None = None


class NothingFitsError(UnclearError):
    """The owner's words are those of no Task."""


@dataclass(kw_only=True)
class ReplyContext(Run):
    """The run that answers one reply. Its commands update `topic` for the next one."""

    home: Home
    key: str
    """The reply's, in the conversation."""
    written_at: datetime
    """In the owner's zone. "Tomorrow" counts from here, however long the reply waited."""
    topic: Topic
    why: str
    """For the history of what it changes."""
    settled: list[str] = field(default_factory=list)
    """The markers by which it has settled loose ends."""

    @property
    def author(self) -> str:
        return f"reply {self.id}"

    @property
    def source(self) -> str:
        return f"owner-said://{self.written_at.date()}"

    @property
    def orientation(self) -> Orientation:
        return Orientation(self.canon, self.config, self.now)

    def log_line(self, what: str) -> str:
        return log_line(self.written_at, what, f"src: `{self.source}`")

    def update_topic(self, **changes: object) -> None:
        self.topic = self.topic.model_copy(update=changes)

    def speak_of(self, *subjects: Subject, ranked: bool = False) -> None:
        self.update_topic(it=subjects, ranked=ranked)

    def allow_new_time(self, verb: Verb, subject: Subject) -> None:
        self.update_topic(timed=Command(verb=verb).about(subject))

    def announce(self, task: Task, due: date | None) -> str:
        """Tell of a Task that this reply has made, whose time the next one may correct."""
        self.speak_of(Subject.of(task.record))
        self.allow_new_time("move", Subject.of(task.record))
        return f"New Task: {task.title}, due {self.time_name(due)}." if due else f"New Task: {task.title}."

    def future_time(self, command: Command, question: str, was: date | datetime | None = None) -> date | datetime:
        """Return the command's time, or ask for one that is still to come. `was` is the time that it replaces."""
        now = self.written_at
        moment = parse_change(command.when, now, was) if was else parse_when(command.when, now)
        if not command.when:
            problem = question
        elif moment is None:
            problem = f"I cannot tell when “{command.when[:60]}” is. Say it as in “Tuesday” or “6 March at 9”."
        elif _is_past(moment, now):
            problem = f"That is in the past ({self.time_name(moment)}). {question}"
        elif moment == now.date() and command.verb in ("remind", "snooze"):
            problem = "At what time today?"
        else:
            return moment
        raise UnclearError(problem, command.at(""), awaits="when")

    def time_name(self, moment: date | datetime) -> str:
        day = day_of(moment)
        name = day_name(day, self.today)
        if name == f"{day:%A}":  # With its date, a misread weekday shows.
            name += f" {day.day} {day:%b}"
        return f"{name} at {moment:%H:%M}" if isinstance(moment, datetime) else name


def last_shown(canon: Canon, before: int) -> list[str]:
    """Return the keys of the last delivery, in its push's order if it had one, so that "2" is the same everywhere."""
    messages = canon.conversation.last_delivery(before)
    pushed = pushed_with(canon.db, [message.key for message in messages if message.kind in NUMBERED])
    return list(dict.fromkeys(pushed + [message.key for message in messages]))


def topic_of(canon: Canon, shown: Sequence[str]) -> Topic:
    """Return the topic that follows from the keys of the last messages that the owner was shown together."""
    messages = _messages(canon, shown)
    if messages and messages[-1].kind == "answer":
        return canon.state.get(TOPICS, messages[-1].key) or Topic()
    subjects = tuple(dict.fromkeys(subject for message in messages for subject in _subjects_in(canon, message)))
    proposed = _proposed_command(messages[0], subjects[0]) if len(messages) == 1 else None
    return Topic(
        it=subjects,
        ranked=bool(messages) and all(message.kind in BRIEFS for message in messages),
        numbered=_last_list(canon, messages),
        unfinished=proposed,
        awaits="yes" if proposed else "which",
        timed=Command(verb="remind").about(*subjects) if [one.kind for one in messages] == ["reminder"] else None,
        undoable=_run_that_made_first_task(canon, messages),
    )


def _is_past(moment: date | datetime, now: datetime) -> bool:
    if isinstance(moment, datetime):
        return moment.timestamp() < now.timestamp()  # Clock times cannot order the hour that comes twice.
    return moment < now.date()


def _messages(canon: Canon, keys: Sequence[str]) -> list[ConversationMessage]:
    return list(filter(None, map(canon.conversation.get, keys)))


def _subjects_in(canon: Canon, message: ConversationMessage) -> list[Subject]:
    if message.kind in ("task", "reminder") or message.reason == "hand":
        return [Subject(kind="task", id=message.about or "")]
    if message.question_id:
        return [Subject(kind="question", id=message.question_id)]
    tasks = filter(None, map(canon.tasks.named, message.tasks))  # Only a brief lists any.
    subjects = [Subject(kind="task", id=task.id) for task in tasks if task.is_active]
    if message.proposes == "switch":
        subjects.append(Subject(kind="nudge", id=""))
    return subjects or [Subject(kind="message", id=message.key)]


def _proposed_command(message: ConversationMessage, subject: Subject) -> Command | None:
    if subject.kind == "question":
        return Command(verb="yes").about(subject)
    return Command(verb="done").about(subject) if message.proposes == "done" else None


def _last_list(canon: Canon, messages: list[ConversationMessage]) -> tuple[Subject, ...]:
    """Return the last list since a brief. A lone notice shows no number, so "2" still counts in the list before it."""
    latest = _list_in(canon, messages)
    for steps_back in range(_DELIVERIES_SEARCHED):
        listed = _list_in(canon, messages)
        if len(listed) > 1:
            return listed
        if not messages or any(message.kind in BRIEFS for message in messages):
            return latest if steps_back else ()
        messages = _messages(canon, last_shown(canon, canon.conversation.delivery_seq(messages[-1].key)))
    return latest


def _list_in(canon: Canon, messages: list[ConversationMessage]) -> tuple[Subject, ...]:
    if messages and messages[-1].kind == "answer":
        return (canon.state.get(TOPICS, messages[-1].key) or Topic()).numbered
    return tuple(_subjects_in(canon, message)[0] for message in messages if message.kind in NUMBERED)


def _run_that_made_first_task(canon: Canon, messages: list[ConversationMessage]) -> str | None:
    notices = [message for message in messages if message.kind == "task"]
    if notices and (task := canon.tasks.named(notices[0].about or "")):
        return canon.history.of(task.record.number)[0].run_id or None
    return None
