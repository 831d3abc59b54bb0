"""Reads a reply against the last turn: it may finish a command that Pulse asked about, or correct one."""

from pulse.replies.context import HARMLESS, Command, ReplyContext, Topic
from pulse.replies.finding import targets
from pulse.replies.finding.loose_targets import match_loose

TAKE_BACK_QUIETLY = Command(verb="undo", text="quietly")
"""Before a new time, whose answer says all that there is to know."""
_GREETINGS = ("morning", "afternoon", "evening", "night")
_SETTINGS = ("mute", "holiday", "unmute", "morning_at", "evening_at", "quiet_hours", "zone")
_TAKE_AN_HOUR = ("remind", "snooze", "mute", "morning_at", "evening_at")


def completed(context: ReplyContext, commands: list[Command], words: str) -> list[Command]:
    """Return the commands that a short reply finishes or corrects. Empty if it stands by itself."""
    topic = context.topic
    if commands and topic.last and all(command.verb == "likewise" for command in commands):
        return [again for command in commands for again in _for_another(topic.last[-1], command)]
    if len(commands) > 1:
        return []
    reply = next(iter(commands), None)
    if not topic.unfinished:
        return _corrected(topic, reply) if reply else []
    if topic.awaits == "yes" and reply == Command(verb="no") and topic.unfinished.verb != "yes":
        return [*topic.earlier, topic.otherwise, *topic.later] if topic.otherwise else [Command(verb="leave")]
    if topic.awaits == "when":
        finished = _with_time(topic.unfinished, reply, words)
    elif topic.awaits == "which":
        finished = _with_target(context, topic.unfinished, reply, words)
    else:
        finished = _with_consent(topic.unfinished, reply)
    return [*topic.earlier, *finished, *topic.later] if finished else []


def _with_time(unfinished: Command, reply: Command | None, words: str) -> list[Command]:
    if reply and reply.verb == "pick" and reply.target.isdigit() and unfinished.verb in _TAKE_AN_HOUR:
        return [unfinished.at(f"at {reply.target}")]
    if reply is None or (reply.verb == "pick" and not reply.target.isdigit()):
        return [unfinished.at(words)]
    is_only_a_time = reply.verb in ("when", unfinished.verb) and not reply.text and targets.is_pronoun(reply.target)
    return [unfinished.at(reply.when)] if is_only_a_time and reply.when else []


def _with_target(context: ReplyContext, unfinished: Command, reply: Command | None, words: str) -> list[Command]:
    topic = context.topic
    if (reply and reply.verb not in ("pick", "meant")) or "?" in words:
        return []
    words = (reply.target or reply.person or words) if reply else words
    if picked := targets.pick_by_number(topic.numbered, words):
        return [unfinished.about(subject) for subject in picked]
    found = targets.match_title(context.canon, words, ("task", "wait", "question"))
    found += match_loose(context.orientation, words)
    offered = [subject for subject in found if subject in topic.numbered]
    if len(offered) == 1 and topic.it == topic.numbered:  # Else the list is older than the question.
        return [unfinished.about(offered[0])]
    return [unfinished.changed(target=words)]


def _with_consent(unfinished: Command, reply: Command | None) -> list[Command]:
    if reply == Command(verb="yes") or (reply and reply.verb == "thanks" and reply.text):  # Only here is "OK" a yes.
        return [unfinished]
    if reply and reply.verb == "meant" and reply.target and unfinished.target and unfinished.verb != "yes":
        return [unfinished.changed(target=reply.target, person="")]
    return []


def _corrected(topic: Topic, reply: Command) -> list[Command]:
    """Return the last turn's commands with another time, Task or person, after taking back what they did."""
    if reply.verb == "meant" and reply.target.isdigit() and topic.timed and topic.timed.verb in _TAKE_AN_HOUR:
        counted = any(command.target.isdigit() for command in topic.last)
        reply = reply if counted else Command(verb="when", when=f"at {reply.target}")
    if reply.when and reply.verb in ("when", "move") and targets.is_pronoun(reply.target):
        if reply.when.lower() in _GREETINGS:
            return []
        if topic.timed:
            return [topic.timed.at(reply.when)]
        times = {command.when for command in topic.last}
        if len(times) != 1 or times == {""} or (reply.verb == "move" and topic.last[0].verb != "move"):
            return []
        again = [command.at(reply.when) for command in topic.last]
    elif len(topic.last) == 1 and (reply.verb == "meant" or (reply.verb == "pick" and topic.last[0].verb in HARMLESS)):
        again = _for_another(topic.last[0], reply)
    else:
        return []
    take_back = Command(verb="undo") if reply.verb == "meant" else TAKE_BACK_QUIETLY
    return [take_back, *again] if again and topic.last_has_changed else again


def _for_another(last: Command, reply: Command) -> list[Command]:
    if last.verb in ("delegate", "wait") and last.person and reply.person and reply.target in ("", reply.person):
        return [last.changed(person=reply.person, text=last.text.replace(last.person, reply.person))]
    names_one = reply.target or reply.text or reply.person
    if not names_one or last.verb in _SETTINGS or (reply.verb == "pick" and not (last.target or last.person)):
        return []
    return [last.also_for(reply)]
