"""What the conversation is about, so that "done", "yes" and "2" have something to mean."""

from collections.abc import Sequence
from typing import Literal

from canon.conversation import NUMBERED, ConversationMessage
from canon.pushes import pushed_with
from canon.store import Canon
from canon.tasks import ACTIVE
from pulse.frozen import Frozen
from pulse.replies.orders import Command
from pulse.voice.nudge import NUDGE

_BRIEFS = ("morning", "evening")
_DELIVERIES_SEARCHED = 10

Awaited = Literal["which", "when", "yes"]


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
        ranked=bool(messages) and all(message.kind in _BRIEFS for message in messages),
        numbered=_last_list(canon, messages),
        unfinished=proposed,
        awaits="yes" if proposed else "which",
        undoable=_maker(canon, notice.about or "") if notice else None,
    )


def _messages(canon: Canon, keys: Sequence[str]) -> list[ConversationMessage]:
    return [message for key in keys if (message := canon.conversation.get(key))]


def _after_answer(canon: Canon, answer: ConversationMessage) -> Topic:
    return Topic.model_validate(canon.state.get("topic", answer.key) or {})


def _proposed(message: ConversationMessage, subject: Subject) -> Command | None:
    if subject.kind == "question":
        return Command(verb="yes", target=subject.target)
    agreeable = message.key.startswith("hand:") and message.text.endswith("say “done”.")
    return Command(verb="done", target=subject.target) if agreeable else None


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
        if any(message.kind in _BRIEFS for message in messages):
            return lone if step else ()
        delivered = canon.db.value("select settled_seq from messages where key = ?", last.key)
        messages = _messages(canon, last_shown(canon, delivered))
    return lone


def _subjects(canon: Canon, message: ConversationMessage) -> list[Subject]:
    if message.kind in ("task", "reminder") or message.key.startswith("hand:"):
        return [Subject(kind="task", id=message.about or "")]
    if message.kind == "question":
        return [Subject(kind="question", id=message.key.split(":")[1])]
    if message.kind not in _BRIEFS:
        return [Subject(kind="message", id=message.key)]
    tasks = canon.tasks.where(
        f"{ACTIVE} and instr(?, (select title from records where number = record))", message.text, limit=9
    )
    named = [
        Subject(kind="task", id=task.id) for task in sorted(tasks, key=lambda task: message.text.index(task.title))
    ]
    nudged = [Subject(kind="nudge", id="")] if NUDGE in message.text else []
    return [*named, *nudged] or [Subject(kind="message", id=message.key)]


def _maker(canon: Canon, task_id: str) -> str | None:
    task = canon.tasks.named(task_id)
    return canon.records.history(task.record)[0].author.partition(" ")[2] or None if task else None
