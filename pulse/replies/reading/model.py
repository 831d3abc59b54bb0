"""Asks a language model for the commands in a reply. It is sent that reply and the time, and nothing else."""

from datetime import datetime

from pydantic import Field

from canon.state import Frozen
from canon.store import Canon
from canon.text import one_line
from pulse.home import Home
from pulse.llm import consult
from pulse.replies.context import DAY_OF_RETURN, EVERYTHING, Command, Deed, Verb

_SECONDS = 45
_SYSTEM = """You turn what a person tells their task assistant, in any language, into orders.
Give no order if they are unsure, or are only chatting.

verb, one of:
yes, no: an answer to the assistant's question. thanks. undo. leave (never mind).
when: only a time, or a correction of the last one. meant: the last order was for another target.
likewise: the last order is also for another target.
done, dismiss (it was never a task), drop (they will not do it), reopen, start, prioritize, focus, not_yet: target.
did: they did a certain deed to target, perhaps for person. part: target is partly done, and text is what they said.
move, snooze: target and when. wait: target is held up by text. delegate: target goes to person.
rename, note: target, and text for the new title or the note. unremind: take the reminder off target.
remind: text to be reminded of, or an existing target, and when. promise, add: text of a new task, and perhaps when.
expect: person is to do text for them, perhaps by when. fact: text is a fact about person.
no_reply (a message needs no answer), make_task (of a message or a notice): about target.
draft: a reply about target or to person, perhaps with text to say. chase: draft a nudge to person.
ignore, remember: text is the standing instruction. heed: text is whom to stop ignoring. keep_going. unfocus.
goal: text, and when is week, month or year.
Questions: status (what is up), list, unanswered (whom do they owe a reply), reminders, overdue, help;
owed (to person), waiting (for person or target), between (all that is open with person), who (person is);
about (the state of target), asked (the words of the ask), why; due, finished, agenda, free, missed: perhaps with when;
meeting (when is it), prep (prepare them for it): text names the meeting, or give person or when.
Settings: mute, holiday, morning_at, evening_at (the briefs' hours), quiet_hours: when. unmute.
weekends_off, weekends_on. A holiday's text is "back" if when ends with the day of their return.
zone: text is the place where they are now.
What the assistant cannot do: calendar (make, move or cancel a meeting), send (send or pay something itself), cannot.

target: their words for an existing task, or its number. Empty for "it" or "that". One order for each task.
For a whole group it is "everything", with person, or with text "overdue" or a period in English such as "today".
text, person: copied from their words. A place or a firm is no person.
when: in English, as in "tomorrow at 9", "2026-03-06 15:00", "every Monday at 9", "from 3 April to 10 April",
"15 minutes before the board meeting" or "the day before it is due".
deed: for did, add, promise and remind, the kind of deed. "get" is that something reached them. Otherwise "other".
Leave a field empty when it does not apply."""
_NEEDS_TEXT = ("rename", "promise", "add", "ignore", "remember", "heed", "goal", "note", "fact", "expect")


class _Order(Frozen):
    verb: Verb
    target: str = Field(max_length=200)
    when: str = Field(max_length=100)
    text: str = Field(max_length=300)
    person: str = Field(max_length=80)
    deed: Deed


class _Orders(Frozen):
    orders: list[_Order] = Field(max_length=10)


def read_by_model(home: Home, canon: Canon, words: str, now: datetime) -> list[Command]:
    """Return the model's commands, unless any has words that the owner did not say. Raises AdapterError."""
    prompt = f"It is {now:%A %Y-%m-%d %H:%M}. They said:\n\n{words}"
    orders = consult(home, canon, _SYSTEM, prompt, _Orders, _SECONDS).orders
    commands = [Command.model_validate({name: one_line(part) for name, part in order}) for order in orders]
    said = one_line(words).casefold()
    are_quoted = all(part.casefold() in said for command in commands for part in _quoted_parts(command))
    are_complete = all(command.text or command.verb not in _NEEDS_TEXT for command in commands)
    return commands if are_quoted and are_complete else []


def _quoted_parts(command: Command) -> tuple[str, ...]:
    has_set_words = command.target == EVERYTHING or (command.verb, command.text) == ("holiday", DAY_OF_RETURN)
    return (command.person,) if has_set_words else (command.person, command.target, command.text)
