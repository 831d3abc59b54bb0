"""Finds the Tasks that "everything for Ana" or "everything due today" means."""

from datetime import timedelta

from canon.tasks import Task
from pulse.language.names import could_mean
from pulse.language.periods import parse_period
from pulse.language.phrasing import counted, listed
from pulse.replies.context import Command, ReplyContext, Subject, UnclearError
from pulse.replies.finding.people import people_named

_MOST_UNASKED = 10
_MOST = 100
_MOST_NAMED = 3


def group_of(context: ReplyContext, command: Command, spared: list[Subject]) -> list[Subject]:
    """Return the group's Tasks. It takes a yes if it is large, has exceptions, or nothing narrows it."""
    tasks = [task for task in _selected(context, command) if Subject.of(task.record) not in spared]
    if not tasks:
        raise UnclearError("No open Task is in that group, so nothing has changed. “List” shows what is open.")
    if len(tasks) > _MOST:
        raise UnclearError(f"That is more than {_MOST} Tasks, so nothing has changed. Name a person or a day.")
    subjects = [Subject.of(task.record) for task in tasks]
    if spared or len(tasks) > (_MOST_UNASKED if command.person or command.text else 1):
        titles = listed([f"“{task.title}”" for task in tasks[:_MOST_NAMED]], len(tasks))
        question = f"Do you mean {'' if spared else 'all '}{counted(len(tasks), 'Task')}: {titles}? Say yes or no."
        raise UnclearError(question, command.about(*subjects), awaits="yes")
    return subjects


def _selected(context: ReplyContext, command: Command) -> list[Task]:
    tasks = context.canon.tasks
    person = _one_person(context, command.person) if command.person else None
    if command.text:
        dated = _due_in(context, command.text)
        return [task for task in dated if not person or could_mean(task.person or "", person)]
    if person:
        return tasks.open_with(person, limit=_MOST + 1)
    subjects = () if context.topic.ranked else context.topic.it  # A brief shows only the first few.
    spoken_of = [tasks.named(subject.id) for subject in subjects if subject.kind == "task"]
    return [task for task in spoken_of if task and task.is_open] or tasks.most_present(_MOST + 1)


def _one_person(context: ReplyContext, typed: str) -> str:
    people = people_named(context, typed)
    if len(people) > 1:
        raise UnclearError(f"That could be {listed(people[:_MOST_NAMED], len(people))}. Say it with the whole name.")
    return people[0] if people else typed


def _due_in(context: ReplyContext, words: str) -> list[Task]:
    if words == "overdue":
        return context.canon.tasks.overdue(context.today, _MOST + 1)
    if not (period := parse_period(words, context.written_at)):
        raise UnclearError(f"I cannot tell which Tasks “{words[:60]}” means. Say “due today” or “overdue”.")
    return context.canon.tasks.due_between(period.start.date(), (period.end - timedelta(seconds=1)).date(), _MOST + 1)
