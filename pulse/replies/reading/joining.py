"""Joins neighbouring commands that are one request, since a comma or an "and" need not start another."""

import re
from collections.abc import Iterable

from pulse.replies.context import ABOUT_IT, ERRANDS, Command

ALIKE = (("done", "did"), ("add", "promise"), ("drop", "dismiss"), ("part", "note"), ("wait", "expect", "delegate"))
"""Verbs that lead to much the same."""
_TIMED = (*ERRANDS, "move", "snooze", "expect")
_HOUR = re.compile(r"\bat |\d[ap]m|\d:\d")
_LEAD_INS = ("no", "leave", "not_yet", "thanks", "pick", "when")
"""With nothing in them, these only lead up to what follows, as in "no, drop it"."""


def joined(commands: Iterable[Command]) -> list[Command]:
    result: list[Command] = []
    for command in commands:
        if result and command.verb == "likewise" and result[-1].verb != "likewise":
            command = result[-1].also_for(command)
        both = _as_one(result[-1], command) if result else None
        if both:
            result[-1] = both
        elif result and _is_yet_to_be_sent(result[-1], command):
            made = result.pop()
            result += [made.changed(verb="part", text=made.text or "it is ready"), command]
        else:
            result.append(command)
    return _sharing_times(result)


def alike(verb: str) -> tuple[str, ...]:
    return next((verbs for verbs in ALIKE if verb in verbs), (verb,))


def _sharing_times(commands: list[Command]) -> list[Command]:
    """Give "move the lease, the budget and the map to Monday" its one time, if no other is said."""
    for verb in ("move", "snooze", "remind"):
        times = {command.when for command in commands if command.verb == verb} - {""}
        if len(times) == 1:
            commands = [command.at(*times) if command.verb == verb else command for command in commands]
    return commands


def _is_yet_to_be_sent(first: Command, second: Command) -> bool:
    """Whether it is as in "finished the deck, will send it tonight"."""
    return first.verb in ("done", "did") and second.verb == "promise" and bool(ABOUT_IT.fullmatch(second.text))


def _as_one(first: Command, second: Command) -> Command | None:
    if first == second or second.verb == "thanks":
        return first
    if first.verb in _LEAD_INS and not (first.target or first.when or first.text):
        return second.changed(person=second.person or first.person)
    if first.verb == "when" and second.verb in _TIMED:  # "On Thursday, remind me at 1 to …"
        return second.at(f"{first.when} {second.when}".strip())
    if second.verb == "when" and first.verb in _TIMED and not first.when:
        return first.at(second.when)
    if first.verb == "pick" and not second.target:  # "The lease: push it to Friday"
        return second.changed(target=first.target)
    is_its_target = second.verb in ("pick", "meant") or not first.target
    if first.verb == "meant" and second.target and is_its_target:  # "Wrong one, it is the lease that is done"
        return first.changed(target=second.target, when=second.when)
    if first.verb in ERRANDS and second.verb in ERRANDS:
        return _one_errand(first, second)
    return _said_twice(first, second) if second.verb in alike(first.verb) and not second.target else None


def _one_errand(first: Command, second: Command) -> Command | None:
    """Join an errand with the words that ask to be reminded of it, unless each has a time of its own."""
    errands = [command for command in (first, second) if command.text or command.target]
    if not errands:
        return first.at(f"{first.when} {second.when}".strip())
    if errands == [first] and first.verb == second.verb == "remind" and first.when and second.when:
        are_of_a_kind = bool(_HOUR.search(first.when)) == bool(_HOUR.search(second.when))
        return first.at(f"{first.when} and {second.when}" if are_of_a_kind else f"{first.when} {second.when}")
    if len(errands) > 1 or (first.when and second.when):
        return None
    verb = "remind" if "remind" in (first.verb, second.verb) else errands[0].verb
    return errands[0].changed(verb=verb, when=first.when or second.when, person=first.person or second.person)


def _said_twice(first: Command, second: Command) -> Command | None:
    """Join "I won't do the lease, drop it" and "signed the lease and sent it"."""
    if any(one and other and one != other for one, other in ((first.when, second.when), (first.person, second.person))):
        return None
    both = first.changed(when=first.when or second.when, person=first.person or second.person)
    if first.verb in ("did", "done"):
        is_about_another = second.person and not first.person and second.deed != "send"  # "… and called Bo"
        verb = "did" if first.verb == second.verb == "did" else "done"
        deed = "send" if second.deed == "send" else first.deed
        return None if is_about_another else both.changed(verb=verb, deed=deed, text=f"{first.text} {second.text}")
    return None if first.text and second.text else both.changed(text=first.text or second.text)
