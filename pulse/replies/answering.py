"""Handles the owner's replies: in a wake before any source, and at once for `pulse say` and `pulse listen`."""

import logging
from dataclasses import dataclass
from datetime import UTC
from functools import partial

from pydantic import Field

from adapters.errors import AdapterError
from adapters.sources.items import digest
from canon.errors import BadInputError, NotFoundError
from canon.signals import OWNER_SAID, Signal, SignalResult
from canon.state import Frozen
from canon.store import Canon
from canon.text import one_line
from pulse import replies
from pulse.errors import UsageError
from pulse.home import Home
from pulse.home.identity import as_resident
from pulse.llm import consult, has_model
from pulse.replies import ANSWERED, HEARD, MAX_REPLY_CHARS, Answered, Heard
from pulse.replies.context import TOPICS, Command, ReplyContext, UnclearError, Verb, last_shown, topic_of
from pulse.replies.execute import NOT_UNDERSTOOD, complete_commands, execute
from pulse.replies.grammar import understand
from pulse.signals import SignalReport, process_signal
from pulse.tasks.portfolio import update_portfolio
from pulse.timekeeping import with_checked_clock

log = logging.getLogger(__name__)
_MODEL_SECONDS = 45
_SYSTEM = """You turn what a person tells their task assistant, in any language, into orders.
Give no order if they ask for anything else, are unsure, or are only chatting.

verb, one of:
yes, no: an answer to the assistant's question. thanks. undo.
done, dismiss (it was never a task), drop (they will not do it), reopen, start, prioritize, focus, why: about target.
move, snooze: target and when. wait: target, and text for whom. rename: target, and text for the new title.
remind: text to be reminded of, or an existing target, and when. promise, add: text of a new task, and perhaps when.
no_reply (a message needs no answer), make_task (of a message or a notice): about target.
draft: a reply about target, perhaps with text to say. chase: draft a nudge to whom they wait for, the target.
ignore, remember: text is the standing instruction. heed: text is whom to stop ignoring. keep_going.
goal: text, and when is week, month or year.
unremind: take the reminder off target. unfocus.
status (what is up), list, waiting (what are they waiting for), unanswered (whom do they owe a reply),
reminders, help.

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


class _ProposedCommand(Frozen):
    verb: Verb
    target: str = Field(max_length=200)
    when: str = Field(max_length=60)
    text: str = Field(max_length=300)


class _Interpretation(Frozen):
    orders: list[_ProposedCommand] = Field(max_length=5)


def say(home: Home, text: str, relayed_by: str | None = None) -> Answer:
    """Record a reply and answer it at once. Raises IdentityError if this run is not the resident."""
    if not text.strip() or len(text) > MAX_REPLY_CHARS:
        raise UsageError(f'Say something in at most {MAX_REPLY_CHARS:,} characters, as in: pulse say "what\'s up?"')
    key = replies.new_say_key(relayed_by)
    home = with_checked_clock(home)
    with as_resident(home) as canon:
        canon.sync()
        signal = canon.signals.get(replies.record_reply(canon, text, key=key, written_at=home.clock()))
        [report] = answer_replies(home, canon, [signal])
        answer = canon.conversation.get(replies.answer_key(key))
        if answer is None:
            return Answer(signal.key, f"I could not do that yet: {report.reason}. The next wake tries again.", [])
        _deliver_answers(canon)
        answered = canon.state.get(ANSWERED, answer.key)
        return Answer(answer.key, answer.text, answered.changed if answered else [])


def answer_pending(home: Home) -> list[str]:
    """Answer the replies that wait, and return the answers. Raises IdentityError if this run is not the resident."""
    home = with_checked_clock(home)
    with as_resident(home) as canon:
        canon.sync()
        answer_replies(home, canon, canon.signals.pending_of(OWNER_SAID))
        return _deliver_answers(canon)


def answer_replies(home: Home, canon: Canon, signals: list[Signal]) -> list[SignalReport]:
    """Answer each signal's reply. An answer is committed with what it reports, and left for the caller to deliver."""
    revision = canon.signals.revision
    return [process_signal(canon, home.config, signal, revision, partial(_answer, home, canon)) for signal in signals]


def _deliver_answers(canon: Canon) -> list[str]:
    with canon.transaction():
        answers = [message for message in canon.conversation.pending() if message.kind == "answer"]
        for message in answers:
            canon.conversation.settle(message.key, "delivered")
    return [message.text for message in answers]


def _answer(home: Home, canon: Canon, signal: Signal) -> SignalResult:
    key = replies.answer_key(signal.key)
    reply = canon.conversation.get(signal.key)
    if reply is None:
        return SignalResult("rejected", "its words are gone")
    context = _context_for(home, canon, signal)
    commands = understand(reply.text, context.written_at)
    excuse = None
    try:
        commands = commands or _ask_model(context, reply.text)
    except AdapterError as error:
        excuse = f"{NOT_UNDERSTOOD} I could not ask the model: {error.cause}."
    log.debug("reply %s was read as %s", context.id, [command.verb for command in commands])
    with canon.transaction():
        if not canon.conversation.get(key):  # A wake and `pulse listen` may both have come this far.
            text = excuse or _carry_out(context, commands, reply.text)
            if changed := [record.id for record in canon.index.written_now_by_pulse()]:
                canon.state.put(ANSWERED, key, Answered(changed=changed))
            if changed and all(command.verb != "undo" for command in commands):
                context.update_topic(undoable=context.id, settled=tuple(context.settled))
            canon.state.put(TOPICS, key, context.topic)
            canon.conversation.add(key, "answer", text, signal.key)
    return SignalResult("accepted", "it was answered")


def _context_for(home: Home, canon: Canon, signal: Signal) -> ReplyContext:
    now = home.clock().astimezone(UTC).replace(microsecond=0)
    heard = canon.state.get(HEARD, signal.key) or Heard(written_at=now, shown=None)
    written_at = min(heard.written_at, now).astimezone(home.config.zone)
    shown = last_shown(canon, before=signal.seq) if heard.shown is None else heard.shown
    return ReplyContext(
        id=f"{written_at:%Y%m%d-%H%M}-{digest(signal.key)[:6]}",
        now=now,
        canon=canon,
        config=home.config,
        home=home,
        written_at=written_at,
        topic=topic_of(canon, shown),
        why="as an agent said that you wished" if replies.is_from_agent(signal.key) else "as you said",
    )


def _ask_model(context: ReplyContext, words: str) -> list[Command]:
    """Return the commands that a language model reads, unless any has words that the owner did not say."""
    awaits_free_words = context.topic.unfinished and context.topic.awaits != "yes"  # A title or a time.
    if awaits_free_words or not has_model(context.home):
        return []
    prompt = f"It is {context.written_at:%A %Y-%m-%d %H:%M}. They said:\n\n{words}"
    proposals = consult(context.home, context.canon, _SYSTEM, prompt, _Interpretation, _MODEL_SECONDS).orders
    commands = [Command.model_validate({name: one_line(part) for name, part in proposal}) for proposal in proposals]
    said = one_line(words).casefold()
    are_quoted = all(command.target.casefold() in said and command.text.casefold() in said for command in commands)
    are_complete = all(command.text or command.verb not in _NEEDS_TEXT for command in commands)
    return commands if are_quoted and are_complete else []


def _carry_out(context: ReplyContext, commands: list[Command], words: str) -> str:
    """Carry out all of a reply's commands or none, and return the answer."""
    topic_before = context.topic
    try:
        with context.canon.db.savepoint():
            commands = complete_commands(context, commands, words)
            context.update_topic(unfinished=None, timed=None)
            answer = execute(context, commands)
            if context.canon.index.written_now_by_pulse():
                update_portfolio(context.canon, context.author)
            return answer
    except UnclearError as unclear:
        context.topic = topic_before
        context.update_topic(unfinished=unclear.unfinished, awaits=unclear.awaits)
        if unclear.choices:
            context.speak_of(*unclear.choices)
            if unclear.unfinished and unclear.awaits == "which":
                context.update_topic(numbered=unclear.choices)
        return f"I have done none of that. {unclear.answer}" if len(commands) > 1 else unclear.answer
    except (BadInputError, NotFoundError) as error:
        context.topic = topic_before
        return f"Nothing has changed. {error}"
