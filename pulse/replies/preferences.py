"""Orders that stand: corrections and the focus in MIND.md, goals in Direction.md, and the Portfolio's order."""

import re

from canon.kinds import DIRECTION
from canon.markdown.document import Document
from canon.tasks import Task
from canon.text import escape
from pulse.home.starters import edit_starter
from pulse.judge.mind import Mind, is_focus, is_ignoring, is_obeyed, remember, unlearn
from pulse.language.phrasing import sentence
from pulse.language.tokens import stems
from pulse.replies import changes
from pulse.replies.context import Command, ReplyContext, Subject, UnclearError
from pulse.replies.targets import MATTERS, is_name, named, record_of, subject_for, subjects_of
from pulse.tasks.notices import open_questions
from pulse.tasks.portfolio import put_first
from pulse.voice.ranking import HORIZONS, doing, goals

_A_THING = re.compile(r"\w+ ((?:the|that|this|my) .+)", re.IGNORECASE)
_SOMEONE = re.compile(r"\b(?:him|her|them|this (?:sender|person))$", re.IGNORECASE)


def note(exchange: ReplyContext, order: Command) -> str:
    """An instruction or correction, as a sentence in MIND.md."""
    if order.verb == "ignore" and (thing := _A_THING.fullmatch(order.text)) and named(exchange.canon, thing[1]):
        raise UnclearError(f"Say “drop {thing[1]}” for the Task, or “ignore messages about {thing[1]}” for good.")
    text = sentence(
        _SOMEONE.sub(lambda _: _last_person(exchange), order.text) if order.verb == "ignore" else order.text
    )
    if text in Mind(exchange.canon).sentences:
        return f"MIND.md already says: {text}"
    remember(exchange.canon, text, author=exchange.author)
    unheeded = not is_obeyed(text) and exchange.config.judge.kind == "embedded"
    return f"Noted in MIND.md: {text}{' Only a language model can act on it.' if unheeded else ''}"


def heed(exchange: ReplyContext, order: Command) -> str:
    wanted = stems(order.text) - stems("messages mail")
    gone = unlearn(
        exchange.canon,
        lambda line: _ignores(line) and bool(wanted) and wanted <= stems(line),
        author=exchange.author,
    )
    if not gone:
        raise UnclearError(f"MIND.md has no line of its own that ignores {order.text}.")
    return f"Taken out of MIND.md: {' '.join(gone)}"


def focus(exchange: ReplyContext, order: Command) -> str:
    if is_name(order.target) and len(named(exchange.canon, order.target, ("task",))) != 1:
        _focus_on(exchange, order.target)
        first = exchange.view.focus
        if first and first.instructed:
            exchange.speak_of(subject_for(first.task.record))
            return f"The focus is now {order.target}, starting with “{first.task.title}”."
        return f"The focus is now {order.target}, though no open Task is about it yet."
    record = record_of(exchange.canon, subjects_of(exchange, order, ("task",))[0])
    _focus_on(exchange, f"“{record.title}”")
    exchange.speak_of(subject_for(record))
    return f"The focus is now “{record.title}”."


def unfocus(exchange: ReplyContext, order: Command) -> str:
    if not (gone := unlearn(exchange.canon, is_focus, author=exchange.author)):
        raise UnclearError("MIND.md has no line of its own that sets a focus.")
    return f"Taken out of MIND.md: {' '.join(gone)}"


def keep_going(exchange: ReplyContext, order: Command, subject: Subject | None = None) -> str:
    if not (task := doing(exchange.canon)):
        return "Carry on. If you say “working on” and a Task's title, I will know what you are on."
    _focus_on(exchange, f"“{task.title}”")
    exchange.speak_of(subject_for(task.record))
    return f"“{task.title}” stays the focus, and I won't ask again."


def switch(exchange: ReplyContext, order: Command, subject: Subject) -> str:
    """Yes to the nudge."""
    first, underway = exchange.view.focus, doing(exchange.canon)
    if not first:
        raise UnclearError("There is nothing to switch to any more.")
    if underway and underway.id != first.task.id:
        changes.change(exchange, underway.record, "Set aside", {"status": "todo"})
    return changes.start(exchange, order, subject_for(first.task.record))


def prioritize(exchange: ReplyContext, order: Command, subject: Subject) -> str:
    task = Task.of(record_of(exchange.canon, subject))
    put_first(exchange.canon, task, exchange.author)
    unlearn(exchange.canon, is_focus, author=exchange.author)  # It would outrank the Portfolio, and is the older word.
    exchange.speak_of(subject)
    return f"“{task.title}” is now first in your Portfolio."


def goal(exchange: ReplyContext, order: Command) -> str:
    horizon = order.when.lower() if order.when.lower() in HORIZONS else HORIZONS[0]
    aim = order.text[:1].upper() + order.text[1:]

    def add(document: Document) -> Document:
        return document.with_bullet(horizon if document.section(horizon) else f"This {horizon}", escape(aim))

    if aim not in goals(exchange.canon).get(horizon, []):
        edit_starter(exchange.canon, DIRECTION, add, author=exchange.author, why=exchange.why)
    return f"Among this {horizon}'s goals in Direction.md: {sentence(aim)}"


def _ignores(line: str) -> bool:
    """Also with a condition, which only a language model reads."""
    return is_ignoring(line) or line.startswith(("Ignore ", "Mute "))


def _focus_on(exchange: ReplyContext, what: str) -> None:
    unlearn(exchange.canon, is_focus, author=exchange.author)
    remember(exchange.canon, f"Focus on {what}.", author=exchange.author)


def _last_person(exchange: ReplyContext) -> str:
    canon, spoken = exchange.canon, exchange.topic.it
    people = {record_of(canon, one, must_be_open=False).person for one in spoken if one.kind in MATTERS}
    people |= {
        one.claim.person for key, one in open_questions(canon).items() if Subject(kind="question", id=key) in spoken
    }
    if len(people) != 1 or not (person := people.pop()):
        raise UnclearError("Whom do you mean? Say it with their name.")
    return person
