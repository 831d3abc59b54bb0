"""Has the language model put free text as orders. It is shown the owner's words alone, so no evidence can steer it."""

from datetime import datetime

from pydantic import Field

from canon.store import Canon
from canon.text import one_line
from pulse.frozen import Frozen
from pulse.home import Home
from pulse.judge.consult import consult
from pulse.replies.orders import Command, Verb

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


class _ProposedCommand(Frozen):
    verb: Verb
    target: str = Field(max_length=200)
    when: str = Field(max_length=60)
    text: str = Field(max_length=300)


class _Interpretation(Frozen):
    orders: list[_ProposedCommand] = Field(max_length=5)


def interpret(home: Home, canon: Canon, words: str, written_at: datetime) -> list[Command]:
    """Empty if any order has words that the owner did not say. Raises JudgeError."""
    prompt = f"It is {written_at:%A %Y-%m-%d %H:%M}. They said:\n\n{words}"
    reading = consult(home, canon, _SYSTEM, prompt, _Interpretation, _SECONDS)
    orders = [Command.model_validate({name: one_line(part) for name, part in one}) for one in reading.orders]
    said = one_line(words).casefold()
    quoted = all(part.casefold() in said for order in orders for part in (order.target, order.text))
    whole = all(order.text or order.verb not in _NEEDS_TEXT for order in orders)
    return orders if quoted and whole else []
