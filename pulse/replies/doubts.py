"""Puts a reading that is not sure to the owner, as a question that a yes carries out."""

from collections.abc import Sequence
from contextlib import suppress

from pulse.language.phrasing import listed
from pulse.replies.context import EVERYTHING, HARMLESS, Command, ReplyContext, UnclearError, Verb
from pulse.replies.finding.targets import subjects_of, title_of

NOT_UNDERSTOOD = (
    "I did not understand that, so nothing has changed. "
    "Try “done”, “move it to Tuesday”, “remind me to call Dad at 9”, “what's up?” or “help”."
)
_OFFERS: dict[Verb, str] = {
    "done": "mark {it} as done",
    "did": "mark {it} as done",
    "part": "note that on {it}",
    "note": "note {text} on {it}",
    "start": "mark {it} as started",
    "drop": "drop {it}",
    "dismiss": "drop {it} as not a Task",
    "reopen": "reopen {it}",
    "move": "move {it} {when}",
    "snooze": "snooze {it} {when}",
    "wait": "mark {it} as waiting for {whom}",
    "delegate": "mark {it} as handed to {whom}",
    "rename": "rename {it} to {text}",
    "prioritize": "put {it} first",
    "focus": "focus on {it}",
    "unremind": "take the reminder off {it}",
    "no_reply": "take {it} as needing no reply",
    "make_task": "make a Task of {it}",
    "add": "add the Task {text} {when}",
    "promise": "add the Task {text} {when}",
    "remind": "remind you of {what} {when}",
    "expect": "keep {text} as something that you wait for {when}",
    "fact": "note {text} about {person}",
    "remember": "note {text} in MIND.md",
    "ignore": "note {text} in MIND.md",
    "heed": "stop ignoring {text}",
    "goal": "keep {text} as a goal",
    "draft": "draft a reply about {it}",
    "chase": "draft a nudge about {it}",
    "undo": "undo the last change",
    "meant": "take the last change back, and make it to {it}",
    "likewise": "do the same with {it}",
    "mute": "stay quiet {when}",
    "holiday": "take you as on holiday {when}",
    "unmute": "speak again as usual",
    "morning_at": "send the morning brief {when}",
    "evening_at": "send the evening wrap {when}",
    "quiet_hours": "stay quiet every day {when}",
    "weekends_off": "send no briefs at weekends",
    "weekends_on": "send briefs at weekends too",
    "zone": "keep the time of {text}",
}


def ask_if_meant(context: ReplyContext, commands: Sequence[Command]) -> UnclearError:
    changing = [command for command in commands if command.verb not in HARMLESS]
    offers = [_offer(context, command) for command in changing]
    if not offers or not all(offers):
        return UnclearError(NOT_UNDERSTOOD)
    question = f"I am not sure what you meant, so nothing has changed. Shall I {listed(offers)}? Say yes or no."
    return UnclearError(question, commands[0], awaits="yes", later=tuple(commands[1:]))


def _offer(context: ReplyContext, command: Command) -> str:
    """Say what a command would do. Empty if it lacks a part, or is about nothing that exists."""
    pattern = _OFFERS.get(command.verb, "")
    text = command.text and f"“{command.text}”"
    parts = {"text": text, "person": command.person, "whom": command.person or command.text}
    if "{it}" in pattern or (command.verb == "remind" and not text):
        parts["it"] = _named(context, command)
    parts["what"] = text or parts.get("it", "")
    if any(f"{{{name}}}" in pattern and not words for name, words in parts.items()):
        return ""
    return pattern.format(when=command.when, **parts).strip()


def _named(context: ReplyContext, command: Command) -> str:
    if command.target == EVERYTHING:
        return "that whole group"
    with suppress(UnclearError):
        subjects = subjects_of(context, command, ("task", "wait", "question", "loose"))
        return listed([f"“{title_of(context, subject)}”" for subject in subjects])
    return command.target and f"“{command.target}”"
