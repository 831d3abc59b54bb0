"""Replies that are no order by themselves, but finish or correct the one before."""

from pulse.replies.exchange import ReplyContext, pinned
from pulse.replies.orders import Command
from pulse.replies.targets import is_pronoun, named, pick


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
