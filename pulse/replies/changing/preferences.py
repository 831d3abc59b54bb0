"""Commands that set a preference: instructions and the focus in MIND.md, goals, and the Portfolio's order."""

import re

from canon.kinds import DIRECTION
from canon.markdown.document import Document
from canon.tasks import Task
from canon.text import escape, name_key
from pulse.home.starters import edit_starter
from pulse.judge.mind import Mind, is_focus, is_ignoring, is_obeyed, remember, unlearn
from pulse.language.phrasing import capitalised, sentence, short_date
from pulse.language.tokens import stems
from pulse.replies.changing import changes, facts
from pulse.replies.changing.editing import change
from pulse.replies.context import Command, ReplyContext, Subject, UnclearError
from pulse.replies.finding.people import known_person_at_start
from pulse.replies.finding.targets import RECORD_KINDS, match_title, may_be_title, record_of, subjects_of
from pulse.tasks.notices import open_questions
from pulse.tasks.portfolio import put_first
from pulse.voice import nudges
from pulse.voice.direction import HORIZONS, every_goal, goal_text, heading_of, last_day_of, renewed
from pulse.voice.ranking import Focus, task_underway

_A_THING = re.compile(r"\w+ ((?:the|that|this|my) .+)", re.IGNORECASE)
_CHANGE_WHAT_COMES_FIRST = ("start", "focus", "unfocus", "prioritize", "goal")
_SOMEONE = re.compile(r"\b(?:him|her|them|this (?:sender|person))$", re.IGNORECASE)


def add_instruction(context: ReplyContext, command: Command) -> str:
    """Write what to ignore or remember as a sentence in MIND.md."""
    text = command.text
    if command.verb == "ignore":
        if (thing := _A_THING.fullmatch(text)) and match_title(context.canon, thing[1]):
            raise UnclearError(f"Say “drop {thing[1]}” for the Task, or “ignore messages about {thing[1]}” for good.")
        text = _SOMEONE.sub(lambda _: _person_spoken_of(context), text)
    text = sentence(text)
    if text in Mind(context.canon).sentences:
        return f"MIND.md already says: {text}"
    remember(context.canon, text, author=context.author)
    if command.verb == "remember" and (person := known_person_at_start(context, text)):
        return f"Noted in MIND.md. {facts.tell(context, command.changed(person=person))}"
    if context.config.judge.kind == "embedded" and not is_obeyed(text):
        return f"Noted in MIND.md: {text} Only a language model can act on it."
    return f"Noted in MIND.md: {text}"


def stop_ignoring(context: ReplyContext, command: Command) -> str:
    wanted = stems(command.text) - stems("messages mail")

    def ignores_them(line: str) -> bool:
        ignores = is_ignoring(line) or line.startswith(("Ignore ", "Mute "))  # Also with a condition, for a model.
        return ignores and bool(wanted) and wanted <= stems(line)

    if removed := unlearn(context.canon, ignores_them, author=context.author):
        return f"Taken out of MIND.md: {' '.join(removed)}"
    raise UnclearError(f"MIND.md has no line of its own that ignores {command.text}.")


def focus(context: ReplyContext, command: Command) -> str:
    """Focus on the one Task that the target names, or else on its words as a theme."""
    if not may_be_title(command.target) or len(match_title(context.canon, command.target, ("task",))) == 1:
        subject = subjects_of(context, command, ("task",))[0]
        title = record_of(context.canon, subject).title
        _set_focus(context, f"“{title}”")
        context.speak_of(subject)
        return f"The focus is now “{title}”."
    _set_focus(context, command.target)
    first = context.orientation.focus
    if first and first.instructed:
        context.speak_of(Subject.of(first.task.record))
        return f"The focus is now {command.target}, starting with “{first.task.title}”."
    return f"The focus is now {command.target}, though no open Task is about it yet."


def unfocus(context: ReplyContext, command: Command) -> str:
    if removed := unlearn(context.canon, is_focus, author=context.author):
        return f"Taken out of MIND.md: {' '.join(removed)}"
    raise UnclearError("MIND.md has no line of its own that sets a focus.")


def keep_going(context: ReplyContext, command: Command, subject: Subject | None = None) -> str:
    """Make the Task under way the focus, which is also what a no to the nudge means."""
    if not (task := _task_left_for_focus(context)):
        return "Carry on. If you say “working on” and a Task's title, I will know what you are on."
    _set_focus(context, f"“{task.title}”")
    context.speak_of(Subject.of(task.record))
    return f"“{task.title}” stays the focus, and I won't ask again."


def switch(context: ReplyContext, command: Command, subject: Subject) -> str:
    """Set the Task under way aside and start the one that comes first, as the nudge proposed."""
    if not (first := context.orientation.focus):
        raise UnclearError("There is nothing to switch to any more.")
    underway = _task_left_for_focus(context)
    if underway and underway.id != first.task.id:
        change(context, underway.record, "Set aside", {"status": "todo"})
    return changes.start(context, command, Subject.of(first.task.record))


def prioritize(context: ReplyContext, command: Command, subject: Subject) -> str:
    task = Task.of(record_of(context.canon, subject))
    put_first(context.canon, task, context.author)
    unlearn(context.canon, is_focus, author=context.author)  # It would outrank the Portfolio, and is the older word.
    context.speak_of(subject)
    view = context.orientation
    answer = f"“{task.title}” is now first in your Portfolio."
    rival = view.focus if view.focus and view.focus.task.id != task.id and task.is_active else None
    if task.record.number in view.set_aside or (rival and not task_underway(context.canon)):
        _set_focus(context, f"“{task.title}”")  # Only an instruction outranks a deadline, or brings a Task back.
    if not rival or task_underway(context.canon):
        return answer
    first = context.orientation.focus or rival
    if first.task.id != task.id:
        return f"{answer} {_what_comes_first(first)}"
    return f"{answer} It goes before “{rival.task.title}”, though {rival.why}."


def add_goal(context: ReplyContext, command: Command) -> str:
    horizon = command.when.lower() if command.when.lower() in HORIZONS else HORIZONS[0]
    goal = capitalised(command.text)
    last_day = last_day_of(horizon, context.today)
    listed = [
        old for old in every_goal(context.canon, context.orientation.local(context.now)) if old.horizon == horizon
    ]
    same = [old for old in listed if name_key(old.text) == name_key(goal_text(escape(goal)))]

    def with_goal(direction: Document) -> Document:
        bullet = renewed(escape(goal), context.today) if same else escape(goal)
        return direction.with_bullet(heading_of(direction, horizon), bullet)

    if not any(old.last_day >= last_day and not old.is_ticked for old in same):
        edit_starter(context.canon, DIRECTION, with_goal, author=context.author, why=context.why)
    return f"Among this {horizon}'s goals in Direction.md, through {short_date(last_day)}: {sentence(goal)}"


def with_nudge(context: ReplyContext, commands: list[Command], answer: str) -> str:
    """Add the question whether to switch, if a reply has put the focus and the owner's work apart or time is short."""
    verbs = {command.verb for command in commands}
    view = context.orientation
    if verbs & {"status", "yes", "no", "keep_going"} or not task_underway(context.canon) or not view.focus:
        return answer
    if verbs.isdisjoint(_CHANGE_WHAT_COMES_FIRST) and not nudges.is_about_to_be_missed(view):
        return answer
    subjects = [subject for subject in context.topic.it if subject.kind in RECORD_KINDS]  # A yes must mean one thing.
    spoken_of = [context.canon.tasks.named(subject.id) for subject in subjects]
    started = spoken_of[0] if commands[-1].verb == "start" and len(spoken_of) == 1 else None
    if not (question := nudges.nudge(view, started=started)):
        return answer
    context.speak_of(*subjects, Subject(kind="nudge", id=started.id if started else ""))
    if verbs & {"focus", "prioritize"} and view.focus.task in spoken_of:
        return f"{answer} {question}"
    return f"{answer} {_what_comes_first(view.focus)} {question}"


def _what_comes_first(focus: Focus) -> str:
    return f"“{focus.task.title}” comes first: {focus.why}."


def _task_left_for_focus(context: ReplyContext) -> Task | None:
    """Return the Task that the last nudge asked the owner to leave, else the one that they are on."""
    named = (context.canon.tasks.named(subject.id) for subject in context.topic.it if subject.kind == "nudge")
    return next((task for task in named if task and task.is_active), None) or task_underway(context.canon)


def _set_focus(context: ReplyContext, what: str) -> None:
    unlearn(context.canon, is_focus, author=context.author)
    remember(context.canon, f"Focus on {what}.", author=context.author)


def _person_spoken_of(context: ReplyContext) -> str:
    questions = open_questions(context.canon)
    people = set()
    for subject in context.topic.it:
        if subject.kind in RECORD_KINDS:
            people.add(record_of(context.canon, subject, must_be_open=False).person)
        elif subject.kind == "question" and subject.id in questions:
            people.add(questions[subject.id].claim.person)
    if len(people) == 1 and (person := people.pop()):
        return person
    raise UnclearError("Whom do you mean? Say it with their name.")
