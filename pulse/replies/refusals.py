"""Says what Pulse cannot do, and what it can do instead. The rest of the reply still stands."""

from pulse.language.names import short_name
from pulse.replies.context import Command, ReplyContext
from pulse.replies.finding.meetings import READS_CALENDAR_ONLY, is_a_meeting
from pulse.replies.finding.targets import ask_to_confirm, match_title, title_of


def calendar(context: ReplyContext, command: Command) -> str:
    tasks = [] if is_a_meeting(context.orientation, command.text) else match_title(context.canon, command.text)
    if len(tasks) == 1:  # It only sounded like a meeting.
        title = title_of(context, tasks[0])
        if command.when:
            raise ask_to_confirm(f"Move the Task “{title}”?", Command(verb="move", when=command.when), tasks[0])
        raise ask_to_confirm(f"Drop the Task “{title}”?", Command(verb="drop"), tasks[0])
    context.speak_of()  # A time that follows is for the meeting, and must move no Task.
    return f"{READS_CALENDAR_ONLY} Change it there and I will see it, or say “remind me to …”."


def send(context: ReplyContext, command: Command) -> str:
    whom = short_name(command.person) or "them"
    return f"I never send, call or pay for you. I can “draft a reply to {whom} saying …”, or “remind me to …”."


def cannot(context: ReplyContext, command: Command) -> str:
    return "I cannot do that. I keep your Tasks, waits and reminders, and read your calendar. Try “help”."
