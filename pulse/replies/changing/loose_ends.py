"""Commands about a loose end. That the owner has settled one is kept as a marker in NOW.md, for as long as it lasts."""

from collections.abc import Iterable

from canon.loose_ends import SETTLED_MARKER, LooseMessage
from pulse.replies.changing import accepting, changes
from pulse.replies.context import Command, ReplyContext, Subject, UnclearError
from pulse.replies.finding.loose_targets import LooseTarget, loose_targets
from pulse.replies.finding.targets import ask_to_confirm, record_of
from pulse.tasks.notices import open_questions
from pulse.tasks.service import create_task, log_line
from pulse.voice.now import read_markers, write_now

_GONE = "That no longer awaits anything from you, so nothing has changed."


def settle(context: ReplyContext, command: Command, subject: Subject) -> str:
    target = _target(context, subject)
    _mark(context, target.repeats)
    context.speak_of()
    return f"I will not bring it up again: {target.line}."


def make_task(context: ReplyContext, command: Command, subject: Subject) -> str:
    target = _target(context, subject)
    message = target.message
    if asked := _question_about(context, message):
        return accept(context, command, asked)
    cited = [one for one in {one.key: one for one in target.repeats}.values() if one.ref]
    fields = {
        "next_action": target.title,
        "due": message.end.due,
        "person": None if message.end.kind == "notice" else message.end.person,
        "rule": "acceptance",
        "evidence": [*(one.ref for one in cited), context.source],
        "evidence_keys": [one.key for one in cited],
    }
    log = log_line(context.written_at, "You made it a Task", f"src: `{context.source}`")
    task = create_task(
        context.canon,
        target.title,
        fields,
        origin=message.key,
        today=context.today,
        log=log,
        author=context.author,
        why=context.why,
    )
    _mark(context, target.repeats)
    return context.announce(task, message.end.due)


def accept(context: ReplyContext, command: Command, subject: Subject) -> str:
    """Say yes to a question, which takes care of the message that it asked about."""
    asked_about = _asked_about(context, subject)
    answer = accepting.accept(context, command, subject)
    _mark(context, asked_about)
    return answer


def refuse(context: ReplyContext, command: Command, subject: Subject) -> str:
    asked_about = _asked_about(context, subject)
    # That one message needs no reply says nothing of what is a Task.
    answer = accepting.refuse(context, Command(verb="drop") if command.verb == "no_reply" else command, subject)
    _mark(context, asked_about)
    return answer


def offer_to_drop(context: ReplyContext, command: Command, subject: Subject) -> str:
    """A Task may need no reply and still need doing."""
    raise ask_to_confirm(f"Drop the Task “{record_of(context.canon, subject).title}”?", Command(verb="drop"), subject)


def is_task_already(context: ReplyContext, command: Command, subject: Subject) -> str:
    raise UnclearError("That is a Task already.", choices=(subject,))


def undo(context: ReplyContext, command: Command) -> str:
    """Undo the last reply, and bring back what it settled."""
    settled = context.topic.settled
    if not settled:
        return changes.undo(context, command)
    changed_more = context.canon.history.reversible_by(f"reply {context.topic.undoable}")
    answer = changes.undo(context, command) if changed_more else "Undone. It is back on the list."
    markers = {name: until for name, until in read_markers(context.canon).items() if name not in settled}
    _write_markers(context, markers)
    context.update_topic(settled=(), undoable=None)
    return answer


def _target(context: ReplyContext, subject: Subject) -> LooseTarget:
    for target in loose_targets(context.orientation):
        if target.subject == subject:
            return target
    raise UnclearError(_GONE)


def _question_about(context: ReplyContext, message: LooseMessage) -> Subject | None:
    keys = (key for key, question in open_questions(context.canon).items() if question.finding.key == message.key)
    return next((Subject(kind="question", id=key) for key in keys), None)


def _asked_about(context: ReplyContext, subject: Subject) -> list[LooseMessage]:
    question = open_questions(context.canon).get(subject.id)
    return [one for one in context.orientation.loose_ends if question and one.key == question.finding.key]


def _mark(context: ReplyContext, messages: Iterable[LooseMessage]) -> None:
    if new := {SETTLED_MARKER + message.key: str(message.end.until) for message in messages}:
        _write_markers(context, read_markers(context.canon) | new)
        context.settled += new


def _write_markers(context: ReplyContext, markers: dict[str, str]) -> None:
    view = context.orientation
    view.markers = markers
    write_now(context.canon, view, markers, context.author)
