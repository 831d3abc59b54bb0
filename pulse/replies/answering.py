"""Handles the owner's replies: in a wake before any source, and at once for `pulse say` and `pulse listen`."""

import os
from dataclasses import dataclass
from datetime import UTC, datetime

from pydantic import Field

from adapters.models import ModelError
from adapters.sources.items import digest
from canon.errors import BadInputError, NotFoundError
from canon.records import OWNER
from canon.signals import OWNER_SAID, Signal, SignalResult
from canon.state import Frozen
from canon.store import Canon
from canon.text import one_line
from pulse.clock import in_zone
from pulse.errors import UsageError
from pulse.home import Home
from pulse.home.identity import as_resident
from pulse.llm import consult, has_model
from pulse.replies import MAX_REPLY_CHARS, record_reply
from pulse.replies.context import Command, ReplyContext, UnclearError, Verb, last_shown, topic_of
from pulse.replies.execute import NOT_UNDERSTOOD, completed, execute
from pulse.replies.grammar import understand
from pulse.signals import SignalReport, process_signal
from pulse.tasks.portfolio import keep_portfolio

_SECONDS = 45
_SYSTEM = """You turn what a person tells their task assistant, in any language, into orders.
Give no order if they ask for anything else, are unsure, or are only chatting.

verb, one of:
yes, no: an answer to the assistant's question. thanks. undo.
done, dismiss (it was never a task), drop (they will not do it), reopen, start, prioritize, focus, why: about target.
move, snooze: target and when. wait: target, and text for whom. rename: target, and text for the new title.
remind: text to be reminded of, or an existing target, and when. promise, add: text of a new task, and perhaps when.
draft: a reply about target, perhaps with text to say.
ignore, remember: text is the standing instruction. heed: text is whom to stop ignoring. keep_going.
goal: text, and when is week, month or year.
unremind: take the reminder off target. unfocus.
status (what is up), list, waiting (what are they waiting for), reminders, help.

target: their words for an existing task, or its number. Empty for "it" or "that".
text: copied from their words.
when: in English, as in "tomorrow at 9", "Tuesday" or "2026-03-06 15:00".
Leave a field empty when it does not apply."""
_NEEDS_TEXT = ("wait", "rename", "promise", "add", "ignore", "remember", "heed", "goal")


@dataclass(frozen=True, slots=True)
class Answer:
    key: str
    text: str
    changed: list[str]
    """The ids of the records that the reply changed."""


def say(home: Home, text: str, relayed_by: str | None = None) -> Answer:
    """Raises IdentityError if this run is not the resident."""
    if not text.strip() or len(text) > MAX_REPLY_CHARS:
        raise UsageError(f'Say something in at most {MAX_REPLY_CHARS:,} characters, as in: pulse say "what\'s up?"')
    key = ":".join(filter(None, ["say", relayed_by, os.urandom(6).hex()]))
    with as_resident(home) as canon:
        canon.sync()
        signal = canon.signals.get(record_reply(canon, text, key=key, written_at=home.clock()))
        [account] = answer_replies(home, canon, [signal])
        said = canon.conversation.get(f"answer:{key}")
        if said is None:
            return Answer(signal.key, f"I could not do that yet: {account.reason}. The next wake tries again.", [])
        _deliver(canon)
        return Answer(said.key, said.text, (canon.state.get("answered", said.key) or {}).get("changed", []))


def answer_pending(home: Home) -> list[str]:
    """The texts of the answers. Raises IdentityError if this run is not the resident."""
    with as_resident(home) as canon:
        canon.sync()
        answer_replies(home, canon, canon.signals.pending_of(OWNER_SAID))
        return _deliver(canon)


def answer_replies(home: Home, canon: Canon, signals: list[Signal]) -> list[SignalReport]:
    """Each answer is committed with what it reports, and is left for the caller to deliver."""
    revision = canon.signals.revision
    return [
        process_signal(canon, home.config, one, revision, lambda signal: _answer(home, canon, signal))
        for one in signals
    ]


def _deliver(canon: Canon) -> list[str]:
    with canon.transaction():
        answers = [message for message in canon.conversation.pending() if message.kind == "answer"]
        for message in answers:
            canon.conversation.settle(message.key, "delivered")
    return [message.text for message in answers]


def _answer(home: Home, canon: Canon, signal: Signal) -> SignalResult:
    key = f"answer:{signal.key.removeprefix('owner:')}"
    reply = canon.conversation.get(signal.key)
    if reply is None:
        return SignalResult("rejected", "its words are gone")
    exchange = _exchange(home, canon, signal)
    orders, excuse = _orders(exchange, reply.text)
    with canon.transaction():
        if not canon.conversation.get(key):  # A wake and `pulse listen` may both have come this far.
            text = excuse or _carry_out(exchange, orders, reply.text)
            changed = _changed(exchange)
            undoable = changed and all(order.verb != "undo" for order in orders)
            topic = exchange.topic.model_copy(update={"undoable": exchange.id} if undoable else {})
            canon.state.put("topic", key, topic.model_dump(mode="json", exclude_defaults=True))
            canon.state.put("answered", key, {"changed": changed} if changed else None)
            canon.conversation.add(key, "answer", text, signal.key)
    return SignalResult("accepted", "it was answered")


def _exchange(home: Home, canon: Canon, signal: Signal) -> ReplyContext:
    heard = canon.state.get("heard", signal.key)
    now = home.clock().astimezone(UTC).replace(microsecond=0)
    written_at = min(in_zone(heard["written_at"], home.config.zone), now.astimezone(home.config.zone))
    shown = heard["shown"] if heard["shown"] is not None else last_shown(canon, before=signal.seq)
    return ReplyContext(
        id=f"{written_at:%Y%m%d-%H%M}-{digest(signal.key)[:6]}",
        now=now,
        canon=canon,
        config=home.config,
        home=home,
        written_at=written_at,
        topic=topic_of(canon, shown),
        why="as an agent said that you wished" if signal.key.startswith("owner:say:mcp:") else "as you said",
    )


def _orders(exchange: ReplyContext, words: str) -> tuple[list[Command], str | None]:
    """The orders, or why there are none."""
    orders = understand(words, exchange.written_at)
    finishing = exchange.topic.unfinished and exchange.topic.awaits != "yes"
    if orders or finishing or not has_model(exchange.home):
        return orders, None

    try:
        return interpret(exchange.home, exchange.canon, words, exchange.written_at), None
    except ModelError as error:
        return [], f"{NOT_UNDERSTOOD} I could not ask the model: {error.cause}."


def _carry_out(exchange: ReplyContext, orders: list[Command], words: str) -> str:
    """All of a reply's orders, or none."""
    before = exchange.topic
    try:
        with exchange.canon.db.savepoint():
            orders = completed(exchange, orders, words)
            exchange.topic = before.model_copy(update={"unfinished": None, "timed": None})
            text = execute(exchange, orders)
            if _changed(exchange):
                keep_portfolio(exchange.canon, exchange.author)
            return text
    except UnclearError as unclear:
        listed = {"numbered": unclear.choices} if unclear.unfinished and unclear.awaits == "which" else {}
        spoken_of = {"it": unclear.choices, "ranked": False, **listed} if unclear.choices else {}
        asked: dict[str, object] = {"unfinished": unclear.unfinished, "awaits": unclear.awaits}
        exchange.topic = before.model_copy(update=asked | spoken_of)
        return f"I have done none of that. {unclear}" if orders[1:] else str(unclear)
    except (BadInputError, NotFoundError) as error:
        exchange.topic = before
        return f"Nothing has changed. {error}"


def _changed(exchange: ReplyContext) -> list[str]:
    """What the open transaction has written, apart from hand edits that it took in."""
    condition = "number in (select record from revisions where seq = ? and author != ?) order by number"
    return [record.id for record in exchange.canon.records.where(condition, exchange.canon.db.seq, OWNER)]


class _ProposedCommand(Frozen):
    verb: Verb
    target: str = Field(max_length=200)
    when: str = Field(max_length=60)
    text: str = Field(max_length=300)


class _Interpretation(Frozen):
    orders: list[_ProposedCommand] = Field(max_length=5)


def interpret(home: Home, canon: Canon, words: str, written_at: datetime) -> list[Command]:
    """Empty if any order has words that the owner did not say. Raises ModelError."""
    prompt = f"It is {written_at:%A %Y-%m-%d %H:%M}. They said:\n\n{words}"
    reading = consult(home, canon, _SYSTEM, prompt, _Interpretation, _SECONDS)
    orders = [Command.model_validate({name: one_line(part) for name, part in one}) for one in reading.orders]
    said = one_line(words).casefold()
    quoted = all(part.casefold() in said for order in orders for part in (order.target, order.text))
    whole = all(order.text or order.verb not in _NEEDS_TEXT for order in orders)
    return orders if quoted and whole else []
