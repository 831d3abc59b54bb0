"""Gives each command to what carries it out, after finishing one that an earlier answer left open."""

from collections.abc import Callable

from pulse.replies import additions, changes, reports
from pulse.replies.additions import draft
from pulse.replies.changes import move, snooze, unremind
from pulse.replies.context import Command, ReplyContext, Subject, UnclearError, Verb, confirm, pinned
from pulse.replies.preferences import focus, goal, heed, keep_going, note, prioritize, switch, unfocus
from pulse.replies.targets import first_answer, is_pronoun, named, pick, subjects_of, title_of, which
from pulse.tasks.notices import open_questions

Action = Callable[[ReplyContext, Command, Subject], str]
NOT_UNDERSTOOD = (
    "I did not understand that, so nothing has changed. "
    "Try “done”, “move it to Tuesday”, “remind me to call Dad at 9”, “what's up?” or “help”."
)
_WHOLE: dict[Verb, Callable[[ReplyContext, Command], str]] = {
    "undo": changes.undo,
    "leave": lambda *_: "Then I will leave it as it is.",
    "did": changes.did,
    "remind": additions.remind,
    "wait": changes.wait,
    "promise": additions.add,
    "add": additions.add,
    "ignore": note,
    "remember": note,
    "heed": heed,
    "focus": focus,
    "unfocus": unfocus,
    "keep_going": keep_going,
    "goal": goal,
    "status": reports.status,
    "list": reports.open_tasks,
    "waiting": reports.waiting,
    "reminders": reports.reminders,
    "why": reports.why,
    "help": reports.help_text,
}


def _on_matters(action: Action, **others: Action) -> dict[str, Action]:
    return {"task": action, "wait": action, **others}


_BY_SUBJECT: dict[Verb, dict[str, Action]] = {
    "yes": {"question": additions.accept, "nudge": switch},
    "no": {"question": additions.refuse, "nudge": keep_going},
    "done": _on_matters(changes.done, question=additions.refuse),
    "dismiss": _on_matters(changes.dismiss, question=additions.refuse),
    "drop": _on_matters(changes.drop, question=additions.refuse),
    "reopen": _on_matters(changes.reopen),
    "move": _on_matters(move),
    "snooze": _on_matters(snooze),
    "unremind": {"task": unremind},
    "rename": _on_matters(changes.rename),
    "draft": _on_matters(draft),
    "start": {"task": changes.start},
    "prioritize": {"task": prioritize},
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
    moving = order.model_copy(update={"verb": "move"})
    [subject] = subjects_of(exchange, moving)
    moment = exchange.moment(pinned(moving, subject), "To when?")
    raise confirm(f"Move “{title_of(exchange.canon, subject)}” to {exchange.name(moment)}?", moving, subject)


def _is_asking(exchange: ReplyContext) -> bool:
    return any(subject.kind in _BY_SUBJECT["yes"] for subject in exchange.topic.it)


def _nothing_asked(exchange: ReplyContext, order: Command) -> UnclearError:
    """An older question may be meant, but that would be a guess."""
    older = [Subject(kind="question", id=key) for key, one in open_questions(exchange.canon).items() if one.asked]
    if older:
        return which(exchange, order, older) if older[1:] else first_answer(exchange, older[0])
    hint = " To drop a Task, say “not a task”." if order.verb == "no" else ""
    return UnclearError(f"I have no question open, so nothing has changed.{hint}")


def completed(exchange: ReplyContext, orders: list[Command], words: str) -> list[Command]:
    """After a question of Pulse's, or an answer with a time in it, a few words finish or correct an order."""
    topic = exchange.topic
    if len(orders) > 1:
        return orders
    only = orders[0] if orders else None
    if topic.unfinished:
        return _FINISHERS[topic.awaits](exchange, topic.unfinished, only, words) or orders
    greeting = only and only.when.lower() in ("morning", "afternoon", "evening", "night")
    if topic.timed and only and not greeting and only.verb in ("when", "move") and is_pronoun(only.target):
        return [topic.timed.model_copy(update={"when": only.when})]
    return orders


def _with_time(exchange: ReplyContext, order: Command, reply: Command | None, words: str) -> list[Command]:
    if reply is None:
        when = words
    elif reply.verb == "pick" and reply.target.isdigit() and order.verb in ("remind", "snooze"):
        when = f"at {reply.target}"
    else:
        when = reply.when if reply.verb == "when" else ""
    return [order.model_copy(update={"when": when})] if when else []


def _with_target(exchange: ReplyContext, order: Command, reply: Command | None, words: str) -> list[Command]:
    choices = exchange.topic.numbered if exchange.topic.it == exchange.topic.numbered else ()
    if reply and reply.verb == "pick":
        return [pinned(order, one) for one in pick(exchange.topic.numbered, reply.target) or []]
    if reply or "?" in words:
        return []
    fitting = [one for one in named(exchange.canon, words, ("task", "wait", "question")) if one in choices]
    return [pinned(order, fitting[0]) if len(fitting) == 1 else order.model_copy(update={"target": words})]


def _with_consent(exchange: ReplyContext, order: Command, reply: Command | None, words: str) -> list[Command]:
    """Only here is "OK" a yes."""
    if reply == Command(verb="yes") or (reply and reply.verb == "thanks" and reply.text):
        return [order]
    return [Command(verb="leave")] if reply == Command(verb="no") and order.verb != "yes" else []


_FINISHERS = {"when": _with_time, "which": _with_target, "yes": _with_consent}
