"""The answers to a question whether something is a Task."""

from canon.store import Canon
from pulse.clock import in_zone
from pulse.judge.mind import dismissal, remember
from pulse.replies.context import Command, ReplyContext, Subject, UnclearError
from pulse.tasks.notices import QUESTIONS, Question, open_questions
from pulse.tasks.requests import create_from_claim, same_obligation

_SETTLED = "That question is settled or has lapsed. To make the Task anyway, say “add task” and its title."


def accept(context: ReplyContext, command: Command, subject: Subject) -> str:
    """Make the Task that a question asked about."""
    question = _settle_question(context.canon, subject)
    existing, _ = same_obligation(context.canon, question.finding, question.claim) or (None, None)
    if existing and existing.is_open:
        context.speak_of(Subject.of(existing))
        return f"You already have “{existing.title}”."
    task = create_from_claim(context, question.finding, question.claim, accepted_in=context.source)
    if task.due and question.claim.hour:
        return context.announce(task, in_zone(task.due, context.config.zone))
    return context.announce(task, task.due_day)


def refuse(context: ReplyContext, command: Command, subject: Subject) -> str:
    """Settle a question without a Task. Only "no" and "not a task" teach Pulse anything."""
    claim = _settle_question(context.canon, subject).claim
    if command.verb in ("done", "drop"):
        return f"Then I will make no Task of “{claim.title}”."
    remember(context.canon, dismissal(claim.title, claim.person), author=context.author)
    return f"Noted in MIND.md that “{claim.title}” is not a Task."


def _settle_question(canon: Canon, subject: Subject) -> Question:
    if not (question := open_questions(canon).get(subject.id)):
        raise UnclearError(_SETTLED)
    canon.state.put(QUESTIONS, subject.id, None)
    return question
