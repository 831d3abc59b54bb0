"""What Pulse says of its own work: the focus, the reminders, its reasons and its help. `questions` has the rest."""

from canon.tasks import Scope
from pulse.language.names import names_person
from pulse.language.phrasing import moment_name, sentence
from pulse.replies.context import Command, ReplyContext, Subject, UnclearError
from pulse.replies.finding.targets import record_of, subjects_of
from pulse.replies.questions import dates, persons
from pulse.replies.questions.lists import MOST_LISTED, show_list
from pulse.replies.questions.wording import period_of
from pulse.tasks.notices import open_questions, reminder_time
from pulse.tasks.repeats import repeat_of
from pulse.tasks.why import explain_subject
from pulse.voice import briefs, nudges

_HELP = """Say it in your own words, in English, French, Dutch, German or Spanish. For example:
- done, not a task, yes, no, undo (alone, or with a number or words of a title)
- sent Ana the lease; move the budget to Tuesday; snooze until Monday; Bo is doing the slides
- book flights by Friday; Bo owes me the figures; Tom is away until the 16th
- remind me to call Dad tomorrow at 9; … every Monday at 9; … 15 minutes before the board meeting
- what's up? what do I owe Ana? what's on Thursday? what am I waiting for? prep me for my 2pm; why?
- list, unanswered, reminders; no reply needed; make it a task
- draft a reply to Ana; draft a nudge to Bo; focus on the tax return; goal this week: submit the grant
- mute for two hours; I'm off until Monday; send my brief at 7:30; I'm in New York now; ignore messages from Bob"""


def help_text(context: ReplyContext, command: Command) -> str:
    return _HELP


def status(context: ReplyContext, command: Command) -> str:
    if command.person:
        return persons.between(context, command)
    period = period_of(context, command)
    if period.start > context.written_at or period.last_day != context.written_at.date():
        return dates.agenda(context, command)
    orientation = context.orientation
    subjects = [Subject.of(task.record) for task in orientation.next_up(4)]
    if orientation.focus:
        subjects.insert(0, Subject.of(orientation.focus.task.record))
    if nudge := nudges.nudge(orientation):
        subjects.append(Subject(kind="nudge", id=""))
    context.speak_of(*subjects, ranked=True)
    return briefs.whats_up(orientation, nudge).text


def reminders(context: ReplyContext, command: Command) -> str:
    rows = []
    for task in context.canon.tasks.reminders(limit=MOST_LISTED):
        when = context.time_name(reminder_time(task.remind_at or "", context.config))
        does_repeat = repeat_of(task.record, context.config, context.now) is not None
        rows.append((f"{task.title} ({when}{f'; {task.repeat}' if does_repeat else ''})", task.record))
    total = context.canon.tasks.count(Scope.WITH_REMINDER)
    return show_list(context, rows, total) if rows else "You have no reminders to come."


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
    if subject.kind in ("message", "loose"):
        return sentence(reason)
    record = record_of(context.canon, subject, must_be_open=False)
    is_unnamed = subject.kind == "task" and record.person and not names_person(record.title, record.person)
    return f"“{explanation.title}”{f', for {record.person}' if is_unnamed else ''}: {reason}."
