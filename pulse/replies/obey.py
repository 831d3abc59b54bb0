"""Gives each order to what carries it out."""

from collections.abc import Callable

from pulse.replies import additions, changes, drafts, reports, standing, timing
from pulse.replies.exchange import ReplyContext, UnclearError, confirm, pinned
from pulse.replies.orders import Command, Verb
from pulse.replies.targets import first_answer, subjects_of, title_of, which
from pulse.replies.topic import Subject
from pulse.voice.questions import open_questions

Action = Callable[[ReplyContext, Command, Subject], str]

NOT_UNDERSTOOD = (
    "I did not understand that, so nothing has changed. "
    "Try “done”, “move it to Tuesday”, “remind me to call Dad at 9”, “what's up?” or “help”."
)


def _on_matters(action: Action, **others: Action) -> dict[str, Action]:
    return {"task": action, "wait": action, **others}


_BY_SUBJECT: dict[Verb, dict[str, Action]] = {
    "yes": {"question": additions.accept, "nudge": standing.switch},
    "no": {"question": additions.refuse, "nudge": standing.keep_going},
    "done": _on_matters(changes.done, question=additions.refuse),
    "dismiss": _on_matters(changes.dismiss, question=additions.refuse),
    "drop": _on_matters(changes.drop, question=additions.refuse),
    "reopen": _on_matters(changes.reopen),
    "move": _on_matters(timing.move),
    "snooze": _on_matters(timing.snooze),
    "unremind": {"task": timing.unremind},
    "rename": _on_matters(changes.rename),
    "draft": _on_matters(drafts.draft),
    "start": {"task": changes.start},
    "prioritize": {"task": standing.prioritize},
}


_WHOLE: dict[Verb, Callable[[ReplyContext, Command], str]] = {
    "undo": changes.undo,
    "leave": lambda *_: "Then I will leave it as it is.",
    "did": changes.did,
    "remind": additions.remind,
    "wait": changes.wait,
    "promise": additions.add,
    "add": additions.add,
    "ignore": standing.note,
    "remember": standing.note,
    "heed": standing.heed,
    "focus": standing.focus,
    "unfocus": standing.unfocus,
    "keep_going": standing.keep_going,
    "goal": standing.goal,
    "status": reports.status,
    "list": reports.open_tasks,
    "waiting": reports.waiting,
    "reminders": reports.reminders,
    "why": reports.why,
    "help": reports.help_text,
}


def execute(exchange: ReplyContext, orders: list[Command]) -> str:
    """The answer. Raises UnclearError, after which the caller takes back whatever was done."""
    if not orders:
        raise UnclearError(NOT_UNDERSTOOD)
    if orders[1:] and orders[0] in (Command(verb="yes"), Command(verb="no")) and not _is_asking(exchange):
        orders = orders[1:]  # As in "yep, done".
    return " ".join(_one(exchange, order) for order in orders)


def _one(exchange: ReplyContext, order: Command) -> str:
    if order.verb == "thanks":
        return "Noted." if order.text else "You're welcome."
    if order.verb in ("yes", "no") and not order.target and not _is_asking(exchange):
        raise _nothing_asked(exchange, order)
    if order.verb == "when":
        order = _new_time(exchange, order)
    if order.verb in _WHOLE:
        return _WHOLE[order.verb](exchange, order)
    if order.verb not in _BY_SUBJECT:
        raise UnclearError("What should I do with that? Say, for example, “2 done” or “move 2 to Tuesday”.")
    actions = _BY_SUBJECT[order.verb]
    subjects = subjects_of(exchange, order, actions, closed=order.verb == "reopen")
    answer = " ".join(actions[subject.kind](exchange, pinned(order, subject), subject) for subject in subjects)
    if subjects[1:]:  # "It" is now none of them alone.
        exchange.topic = exchange.topic.model_copy(update={"it": tuple(subjects), "timed": None})
    return answer


def _new_time(exchange: ReplyContext, order: Command) -> Command:
    """A time alone moves the Task that this reply has just made. Of any other it is only likely."""
    if exchange.topic.timed:
        return exchange.topic.timed.model_copy(update={"when": order.when})
    move = order.model_copy(update={"verb": "move"})
    [subject] = subjects_of(exchange, move)
    moment = exchange.moment(pinned(move, subject), "To when?")
    raise confirm(f"Move “{title_of(exchange.canon, subject)}” to {exchange.name(moment)}?", move, subject)


def _is_asking(exchange: ReplyContext) -> bool:
    return any(subject.kind in _BY_SUBJECT["yes"] for subject in exchange.topic.it)


def _nothing_asked(exchange: ReplyContext, order: Command) -> UnclearError:
    """An older question may be meant, but that would be a guess."""
    older = [Subject(kind="question", id=key) for key, one in open_questions(exchange.canon).items() if one.asked]
    if older:
        return which(exchange, order, older) if older[1:] else first_answer(exchange, older[0])
    hint = " To drop a Task, say “not a task”." if order.verb == "no" else ""
    return UnclearError(f"I have no question open, so nothing has changed.{hint}")
