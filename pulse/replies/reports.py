"""Orders that only ask. They change nothing."""

from canon.tasks import Scope
from pulse.language.phrasing import counted, moment_name, sentence
from pulse.replies.context import Command, ReplyContext, Subject, UnclearError
from pulse.replies.targets import subject_for, subjects_of
from pulse.tasks.notices import open_questions, reminder_time, task_line
from pulse.tasks.why import explain_subject
from pulse.voice import briefs
from pulse.voice.briefs import nudge

_MOST_LISTED = 10
HELP = """You can say:
- done, not a task, yes, no, undo (alone, or with a number or words of a title)
- move the lease to Tuesday; snooze until Monday; remind me to call Dad tomorrow at 9
- I'll send Ana the deck by Friday; draft a reply to Ana
- focus on the tax return; put the lease first; goal this week: submit the grant
- ignore messages from Bob
- what's up? what am I waiting for? why? list, reminders"""


def help_text(exchange: ReplyContext, order: Command) -> str:
    return HELP


def status(exchange: ReplyContext, order: Command) -> str:
    view = exchange.view
    question = nudge(view)
    first = [subject_for(view.focus.task.record)] if view.focus else []
    others = [subject_for(task.record) for task in view.next_up(4)]
    exchange.speak_of(*first, *others, *([Subject(kind="nudge", id="")] if question else []), ranked=True)
    return briefs.whats_up(view, question).text


def open_tasks(exchange: ReplyContext, order: Command) -> str:
    view = exchange.view
    resting = exchange.canon.tasks.count(Scope.OPEN) - view.active_count
    aside = f"\n{counted(resting, 'Task is', 'Tasks are')} waiting or put aside." if resting else ""
    if not view.focus:
        return briefs.headline(view) + aside
    tasks = [view.focus.task, *view.next_up(_MOST_LISTED - 1)]
    lines = exchange.number(
        [subject_for(task.record) for task in tasks], [task_line(task, view.today) for task in tasks]
    )
    return lines + _more(view.active_count - len(tasks)) + aside


def waiting(exchange: ReplyContext, order: Command) -> str:
    view, tasks = exchange.view, exchange.canon.tasks
    held = tasks.waiting(_MOST_LISTED)
    promises = exchange.canon.index.open_waits()
    rows = [(task.due or "~", task_line(task, view.today), task.record) for task in held]
    rows += [(wait.fields.get("due", "~"), view.promise(wait), wait) for wait in promises]
    shown = sorted(rows, key=lambda row: row[:2])[:_MOST_LISTED]
    if not shown:
        return "You are waiting for nothing that I know of."
    lines = exchange.number([subject_for(record) for _, _, record in shown], [line for _, line, _ in shown])
    return f"You are waiting for:\n{lines}{_more(tasks.count(Scope.WAITING) + len(promises) - len(shown))}"


def reminders(exchange: ReplyContext, order: Command) -> str:
    tasks = exchange.canon.tasks
    if not (shown := tasks.reminders(limit=_MOST_LISTED)):
        return "You have no reminders to come."
    lines = [f"{task.title} ({exchange.name(reminder_time(task.remind_at or '', exchange.config))})" for task in shown]
    return exchange.number([subject_for(task.record) for task in shown], lines) + _more(
        tasks.count(Scope.WITH_REMINDER) - len(shown)
    )


def why(exchange: ReplyContext, order: Command) -> str:
    first = exchange.view.focus
    if first and not order.target and exchange.topic.ranked and subject_for(first.task.record) in exchange.topic.it:
        exchange.speak_of(subject_for(first.task.record), *(one for one in exchange.topic.it if one.kind == "nudge"))
        return f"“{first.task.title}” comes first because {first.why}."
    subject = subjects_of(exchange, order, ("task", "wait", "question", "message"))[0]
    exchange.speak_of(subject)
    if subject.kind == "question":
        question = open_questions(exchange.canon).get(subject.id)
        if question is None:
            raise UnclearError("That question is settled.")
        subject = Subject(kind="message", id=question.finding.ref)
    found = explain_subject(exchange.home, exchange.canon, subject.id)
    cited = next((one for one in found.evidence if one.at), None)
    where = f" ({moment_name(cited.at, exchange.now, exchange.config.zone)}, {cited.ref})" if cited and cited.at else ""
    reason = f"{found.reason}{where}"
    return f"“{found.title}”: {reason}." if subject.kind != "message" else sentence(reason)


def _more(count: int) -> str:
    return f"\nAnd {count:,} more." if count > 0 else ""
