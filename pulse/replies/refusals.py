"""Says what Pulse cannot do, and what it can do instead."""

from pulse.language.names import short_name
from pulse.replies.context import Command, ReplyContext, UnclearError

READS_CALENDAR_ONLY = "I only read your calendar, so I cannot make, move or cancel a meeting. Nothing has changed."


def calendar(context: ReplyContext, command: Command) -> str:
    raise UnclearError(f"{READS_CALENDAR_ONLY} Change it there and I will see it, or say “remind me to …”.")


def send(context: ReplyContext, command: Command) -> str:
    whom = short_name(command.person) or "them"
    raise UnclearError(
        "I never send, call or pay for you, so nothing has changed. "
        f"I can “draft a reply to {whom} saying …” for you to send, or “remind me to …”."
    )


def cannot(context: ReplyContext, command: Command) -> str:
    raise UnclearError("I cannot do that. I keep your Tasks, waits and reminders, and read your calendar. Try “help”.")
