"""Lets committed messages into the conversation, or withdraws those that events have overtaken."""

from canon.conversation import ConversationMessage
from pulse.voice.notices import notice_text
from pulse.voice.speak import brief_due
from pulse.wake.context import Wake


def deliver(wake: Wake) -> list[str]:
    """The keys delivered, those that an earlier wake left behind among them."""
    conversation = wake.canon.conversation
    pending = conversation.pending()
    if not pending:
        return []
    with wake.canon.transaction():
        sent = [message.key for message in pending if _still_true(wake, message)]
        for message in pending:
            conversation.settle(message.key, "delivered" if message.key in sent else "withdrawn")
    return sent


def _still_true(wake: Wake, message: ConversationMessage) -> bool:
    if message.kind in ("morning", "evening"):
        return (message.kind, message.about) == (brief_due(wake), str(wake.today))
    if message.kind not in ("task", "reminder"):
        return True
    task = wake.canon.tasks.named(message.about or "")
    if task and task.is_open and message.kind == "task":
        wake.canon.conversation.reword(message.key, notice_text(task, wake.today))
    return task is not None and task.is_open
