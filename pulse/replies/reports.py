"""Commands that only ask. They change nothing."""

from canon.records import Record
from canon.tasks import Scope
from pulse.language.phrasing import counted, moment_name, sentence
from pulse.replies.context import Command, ReplyContext, Subject, UnclearError
from pulse.replies.targets import numbered_lines, subjects_of
from pulse.tasks.notices import open_questions, reminder_time, task_line
from pulse.tasks.repeats import repeat_of
from pulse.tasks.why import explain_subject
from pulse.voice import briefs, nudges
from pulse.voice.headline import headline
from pulse.voice.unanswered import awaiting_reply, by_weight, unanswered_line, unread_clauses
from pulse.voice.waits import wait_line

_MOST_LISTED = 10
_HELP = """You can say:
- done, not a task, yes, no, undo (alone, or with a number or words of a title)
- move the lease to Tuesday; snooze until Monday; remind me to call Dad tomorrow at 9
- I'll send Ana the deck by Friday; draft a reply to Ana; draft a nudge to Bo
- focus on the tax return; put the lease first; goal this week: submit the grant
- no reply needed; make it a task (of an unanswered message or a notice)
- ignore messages from Bob
- what's up? what am I waiting for? why? list, unanswered, reminders"""


def help_text(context: ReplyContext, command: Command) -> str:
    return _HELP


def status(context: ReplyContext, command: Command) -> str:
    orientation = context.orientation
    subjects = [Subject.of(task.record) for task in orientation.next_up(4)]
    if orientation.focus:
        subjects.insert(0, Subject.of(orientation.focus.task.record))
    if nudge := nudges.nudge(orientation):
        subjects.append(Subject(kind="nudge", id=""))
    context.speak_of(*subjects, ranked=True)
    return briefs.whats_up(orientation, nudge).text


def open_tasks(context: ReplyContext, command: Command) -> str:
    orientation = context.orientation
    inactive = context.canon.tasks.count(Scope.OPEN) - orientation.active_count
    aside = f"\n{counted(inactive, 'Task is', 'Tasks are')} waiting or put aside." if inactive else ""
    if not orientation.focus:
        return headline(orientation) + aside
    tasks = [orientation.focus.task, *orientation.next_up(_MOST_LISTED - 1)]
    rows = [(task_line(task, context.today, context.config.zone), task.record) for task in tasks]
    return _show_list(context, rows, orientation.active_count) + aside


def waiting(context: ReplyContext, command: Command) -> str:
    waits = context.canon.index.open_waits()
    held_up = context.canon.tasks.waiting(_MOST_LISTED)
    rows = [(task_line(task, context.today, context.config.zone), task.record) for task in held_up]
    rows += [(wait_line(context.orientation, wait), wait) for wait in waits]
    if not rows:
        return "You are waiting for nothing that I know of."
    rows.sort(key=lambda row: (row[1].fields.get("due", "~"), row[0]))  # "~" sorts after any date.
    total = context.canon.tasks.count(Scope.WAITING) + len(waits)
    return f"You are waiting for:\n{_show_list(context, rows[:_MOST_LISTED], total)}"


def unanswered(context: ReplyContext, command: Command) -> str:
    view = context.orientation
    entries = awaiting_reply(view)
    if not entries:
        return " ".join(map(sentence, ["no message that I have read awaits your reply", *unread_clauses(view)]))
    shown = by_weight(view, entries)[:_MOST_LISTED]
    rows = [(unanswered_line(view, entry), Subject(kind="loose", id=entry.first.key)) for entry in shown]
    return f"No reply yet:\n{_show_subjects(context, rows, len(entries))}"


def reminders(context: ReplyContext, command: Command) -> str:
    rows = []
    for task in context.canon.tasks.reminders(limit=_MOST_LISTED):
        when = context.time_name(reminder_time(task.remind_at or "", context.config))
        does_repeat = repeat_of(task.record, context.config, context.now) is not None
        rows.append((f"{task.title} ({when}{f'; {task.repeat}' if does_repeat else ''})", task.record))
    total = context.canon.tasks.count(Scope.WITH_REMINDER)
    return _show_list(context, rows, total) if rows else "You have no reminders to come."


def why(context: ReplyContext, command: Command) -> str:
    """Explain why the focus comes first if it was just given, and otherwise where the subject came from."""
    first = context.orientation.focus
    if first and not command.target and context.topic.ranked and Subject.of(first.task.record) in context.topic.it:
        nudges = [subject for subject in context.topic.it if subject.kind == "nudge"]
        context.speak_of(Subject.of(first.task.record), *nudges)
        return f"“{first.task.title}” comes first because {first.why}."
    subject = subjects_of(context, command, ("task", "wait", "question", "message", "loose"))[0]
    context.speak_of(subject)
    if subject.kind == "question":
        if not (question := open_questions(context.canon).get(subject.id)):
            raise UnclearError("That question is settled.")
        subject = Subject(kind="message", id=question.finding.ref)
    explanation = explain_subject(context.home, context.canon, subject.id)
    zone = context.config.zone
    cited = (f" ({moment_name(item.at, context.now, zone)}, {item.ref})" for item in explanation.evidence if item.at)
    reason = explanation.reason + next(cited, "")
    return sentence(reason) if subject.kind in ("message", "loose") else f"“{explanation.title}”: {reason}."


def _show_list(context: ReplyContext, rows: list[tuple[str, Record]], total: int) -> str:
    return _show_subjects(context, [(line, Subject.of(record)) for line, record in rows], total)


def _show_subjects(context: ReplyContext, rows: list[tuple[str, Subject]], total: int) -> str:
    """Return a numbered line for each row, and make those the numbers that the next reply counts in."""
    subjects = tuple(subject for _, subject in rows)
    context.update_topic(it=subjects, ranked=False, numbered=subjects)
    lines = numbered_lines(line for line, _ in rows)
    return f"{lines}\nAnd {total - len(rows):,} more." if total > len(rows) else lines
