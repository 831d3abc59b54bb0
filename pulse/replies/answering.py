"""Handles the owner's replies: in a wake before any source, and at once for `pulse say` and `pulse listen`."""

import logging
from dataclasses import dataclass
from datetime import UTC
from functools import partial

from adapters.errors import AdapterError
from adapters.sources.items import digest
from canon.errors import BadInputError, NotFoundError
from canon.signals import OWNER_SAID, Signal, SignalResult
from canon.store import Canon
from pulse import replies
from pulse.errors import UsageError
from pulse.home import Home
from pulse.home.identity import as_resident
from pulse.replies import ANSWERED, HEARD, MAX_REPLY_CHARS, Answered, Heard
from pulse.replies.context import TOPICS, Command, ReplyContext, UnclearError, last_shown, topic_of
from pulse.replies.doubts import NOT_UNDERSTOOD, ask_if_meant
from pulse.replies.execute import execute
from pulse.replies.follow_ups import completed
from pulse.replies.reading import Reading
from pulse.replies.reading.choice import understand
from pulse.replies.settings.unsaved import save_settings
from pulse.signals import SignalReport, process_signal
from pulse.tasks.portfolio import update_portfolio
from pulse.timekeeping import with_checked_clock

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Answer:
    key: str
    text: str
    changed: list[str]
    """The ids of the records that the reply changed."""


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
    save_settings(home, canon)  # Those that a crash left unwritten.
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
    reading, excuse = Reading(), None
    try:
        reading = understand(context, reply.text)
    except AdapterError as error:
        excuse = f"{NOT_UNDERSTOOD} I could not ask the model: {error.cause.rstrip('.')}."
    log.debug("reply %s was read as %s", context.id, [command.verb for command in reading.commands])
    with canon.transaction():
        if not canon.conversation.get(key):  # A wake and `pulse listen` may both have come this far.
            text = excuse or _carry_out(context, reading, reply.text)
            if changed := [record.id for record in canon.index.written_now_by_pulse()]:
                canon.state.put(ANSWERED, key, Answered(changed=changed))
            if changed and all(command.verb != "undo" for command in reading.commands):
                context.update_topic(undoable=context.id, settled=tuple(context.settled))
            context.update_topic(last_has_changed=context.topic.undoable == context.id)
            canon.state.put(TOPICS, key, context.topic)
            canon.conversation.add(key, "answer", text, signal.key)
    save_settings(home, canon)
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
        key=signal.key,
        written_at=written_at,
        topic=topic_of(canon, shown),
        why="as an agent said that you wished" if replies.is_from_agent(signal.key) else "as you said",
    )


def _carry_out(context: ReplyContext, reading: Reading, words: str) -> str:
    """Carry out all of a reply's commands or none, and return the answer."""
    topic_before = context.topic
    commands = list(reading.commands)
    try:
        with context.canon.db.savepoint():
            finished = completed(context, commands if reading.is_sure or not context.topic.unfinished else [], words)
            if not reading.is_sure and not (finished and context.topic.unfinished):
                raise ask_if_meant(context, commands)
            commands = finished or commands
            context.update_topic(unfinished=None, earlier=(), later=(), otherwise=None, timed=None)
            answer = execute(context, commands)
            context.update_topic(last=tuple(command for command in commands if command.verb != "undo"))
            if context.canon.index.written_now_by_pulse():
                update_portfolio(context.canon, context.author)
            return answer
    except UnclearError as unclear:
        context.topic = topic_before
        _await_answer(context, unclear, commands)
        if unclear.answer == NOT_UNDERSTOOD and topic_before.last_has_changed:
            return f"{unclear.answer} “Undo” takes back my last change."
        if len(commands) < 2 or not reading.is_sure:
            return unclear.answer
        return f"I have done none of that{' yet' if unclear.earlier or unclear.later else ''}. {unclear.answer}"
    except (BadInputError, NotFoundError) as error:
        context.topic = topic_before
        context.update_topic(last=())
        return f"Nothing has changed. {error}"


def _await_answer(context: ReplyContext, unclear: UnclearError, commands: list[Command]) -> None:
    """Leave the topic from which the next reply can finish or correct this one."""
    context.update_topic(unfinished=unclear.unfinished, earlier=unclear.earlier, later=unclear.later)
    context.update_topic(otherwise=unclear.otherwise, awaits=unclear.awaits)
    context.update_topic(last=tuple(commands) if len(commands) == 1 else ())
    if unclear.choices:
        context.speak_of(*unclear.choices)
        if unclear.unfinished and unclear.awaits == "which":
            context.update_topic(numbered=unclear.choices)
