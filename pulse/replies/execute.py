"""Gives each command to its handler."""

from collections.abc import Callable

from pulse.replies import refusals
from pulse.replies.changing import capture, changes, drafts, facts, handing, loose_ends, preferences, progress
from pulse.replies.context import HARMLESS, Command, ReplyContext, Subject, UnclearError, Verb
from pulse.replies.doubts import NOT_UNDERSTOOD
from pulse.replies.finding import targets
from pulse.replies.follow_ups import TAKE_BACK_QUIETLY
from pulse.replies.questions import dates, free_time, meetings, news, owing, persons, quotes, reports, tasks
from pulse.replies.reminders import reminding
from pulse.replies.settings import configuring, silencing
from pulse.tasks.notices import open_questions

# These need no subject, or find their own.
_HANDLERS: dict[Verb, Callable[[ReplyContext, Command], str]] = {
    "undo": configuring.undo,
    "did": progress.did,
    "part": progress.part,
    "not_yet": progress.not_yet,
    "note": progress.note,
    "wait": handing.wait,
    "delegate": handing.delegate,
    "expect": handing.expect,
    "fact": facts.tell,
    "calendar": refusals.calendar,
    "send": refusals.send,
    "cannot": refusals.cannot,
    "remind": reminding.remind,
    "promise": capture.add,
    "add": capture.add,
    "chase": drafts.chase,
    "ignore": preferences.add_instruction,
    "remember": preferences.add_instruction,
    "heed": preferences.stop_ignoring,
    "focus": preferences.focus,
    "unfocus": preferences.unfocus,
    "keep_going": preferences.keep_going,
    "goal": preferences.add_goal,
    "status": reports.status,
    "list": dates.open_tasks,
    "waiting": owing.waiting,
    "unanswered": owing.unanswered,
    "owed": owing.owed,
    "between": persons.between,
    "who": persons.who,
    "about": tasks.about,
    "asked": quotes.asked,
    "due": dates.due,
    "overdue": dates.overdue,
    "finished": dates.finished,
    "agenda": dates.agenda,
    "free": free_time.free,
    "meeting": meetings.meeting,
    "prep": meetings.prep,
    "missed": news.missed,
    "reminders": reports.reminders,
    "why": reports.why,
    "help": reports.help_text,
    "mute": silencing.mute,
    "holiday": silencing.holiday,
    "unmute": silencing.unmute,
    "morning_at": configuring.brief_at,
    "evening_at": configuring.brief_at,
    "quiet_hours": configuring.quiet_hours,
    "weekends_off": configuring.weekends,
    "weekends_on": configuring.weekends,
    "zone": configuring.zone,
}
# These are called once for each subject, by its kind. The verb applies to no other kind.
_SUBJECT_HANDLERS: dict[Verb, dict[str, Callable[[ReplyContext, Command, Subject], str]]] = {
    "yes": {"question": loose_ends.accept, "nudge": preferences.switch},
    "no": {"question": loose_ends.refuse, "nudge": preferences.keep_going},
    "done": {"task": changes.done, "wait": changes.done, "question": loose_ends.refuse, "loose": loose_ends.settle},
    "dismiss": {
        "task": changes.dismiss,
        "wait": changes.dismiss,
        "question": loose_ends.refuse,
        "loose": loose_ends.settle,
    },
    "drop": {"task": changes.drop, "wait": changes.drop, "question": loose_ends.refuse, "loose": loose_ends.settle},
    "no_reply": {"loose": loose_ends.settle, "question": loose_ends.refuse, "task": loose_ends.offer_to_drop},
    "make_task": {"loose": loose_ends.make_task, "question": loose_ends.accept, "task": loose_ends.is_task_already},
    "reopen": {"task": changes.reopen, "wait": changes.reopen},
    "move": {"task": changes.move, "wait": changes.move},
    "snooze": {"task": changes.snooze, "wait": changes.snooze},
    "rename": {"task": changes.rename, "wait": changes.rename},
    "draft": {"task": drafts.draft, "wait": drafts.draft},
    "unremind": {"task": reminding.unremind},
    "start": {"task": changes.start},
    "prioritize": {"task": preferences.prioritize},
}


def execute(context: ReplyContext, commands: list[Command]) -> str:
    """Carry out commands and return the answer. After an UnclearError the caller takes back whatever was done."""
    if not commands:
        raise UnclearError(NOT_UNDERSTOOD)
    if len(commands) > 1 and commands[0] in (Command(verb="yes"), Command(verb="no")) and not _has_just_asked(context):
        commands = commands[1:]  # As in "yep, done".
    answers = []
    for number, command in enumerate(commands):
        try:
            answers.append(_execute_command(context, command))
        except UnclearError as unclear:
            earlier, later = commands[:number], commands[number + 1 :]
            is_repeated = [one.verb for one in earlier[-1:]] == [command.verb] and not unclear.unfinished
            if is_repeated and unclear.choices and unclear.choices == context.topic.it:
                continue  # Two of the owner's words named the one Task, which has just been closed.
            if unclear.unfinished and all(map(_keeps_its_meaning, earlier + later)):
                unclear.earlier, unclear.later = tuple(earlier), tuple(later)
            raise
    if commands[0] == TAKE_BACK_QUIETLY and answers[0].startswith("Undone."):
        del answers[0]
    separator = "\n" if any("\n" in answer for answer in answers) or len(answers) > 2 else " "
    return preferences.with_nudge(context, commands, separator.join(answers))


def _keeps_its_meaning(command: Command) -> bool:
    """Whether a command can wait for the answer to a question, after which "it" and "2" are something else."""
    is_about_nothing = not command.target and (command.text or command.verb in HARMLESS)
    return bool(is_about_nothing or command.subjects or targets.may_be_title(command.target))


def _execute_command(context: ReplyContext, command: Command) -> str:
    if command.verb == "thanks":  # Its text is an "OK".
        return "Noted." if command.text else "You're welcome."
    if command.verb == "leave":
        if context.topic.last_has_changed:
            raise UnclearError("Shall I undo my last change? Say yes or no.", Command(verb="undo"), awaits="yes")
        return "Then I will leave it as it is."
    if command.verb in ("yes", "no") and not command.target and not _has_just_asked(context):
        raise _nothing_asked(context, command)
    if command.verb == "when":
        command = _command_for_bare_time(context, command)
    if command.verb in _HANDLERS:
        return _HANDLERS[command.verb](context, command)
    if command.verb not in _SUBJECT_HANDLERS:
        raise UnclearError("What should I do with that? Say, for example, “2 done” or “move 2 to Tuesday”.")
    handlers = _SUBJECT_HANDLERS[command.verb]
    subjects = targets.subjects_of(context, command, handlers)
    answer = " ".join(handlers[subject.kind](context, command.about(subject), subject) for subject in subjects)
    if len(subjects) > 1:  # "It" is now none of them alone.
        context.update_topic(it=tuple(subjects), timed=None)
    return answer


def _command_for_bare_time(context: ReplyContext, command: Command) -> Command:
    """Give a time to the Task that this reply has just made. Of any other Task it is only likely, so ask."""
    if context.topic.timed:
        return context.topic.timed.at(command.when)
    move = command.changed(verb="move")
    [subject] = targets.subjects_of(context, move)
    when = context.time_name(context.future_time(move.about(subject), "To when?"))
    raise targets.ask_to_confirm(f"Move “{targets.title_of(context, subject)}” to {when}?", move, subject)


def _has_just_asked(context: ReplyContext) -> bool:
    return any(subject.kind in _SUBJECT_HANDLERS["yes"] for subject in context.topic.it)


def _nothing_asked(context: ReplyContext, command: Command) -> UnclearError:
    """Answer a yes or no that follows no question. An older one may be meant, but that would be a guess."""
    questions = open_questions(context.canon)
    older = [Subject(kind="question", id=key) for key, question in questions.items() if question.asked]
    if older:
        return targets.ask_which(context, command, older) if len(older) > 1 else targets.ask_again(context, older[0])
    hint = " To drop a Task, say “not a task”." if command.verb == "no" else ""
    return UnclearError(f"I have no question open, so nothing has changed.{hint}")
