"""Writes the change that a command makes to a Task or a wait."""

from collections.abc import Mapping

from canon.markdown.document import Document
from canon.records import Record
from pulse.replies.context import ReplyContext, Subject
from pulse.tasks.service import edit_task, revised


def change(
    context: ReplyContext,
    record: Record,
    what: str,
    fields: Mapping[str, object],
    title: str | None = None,
    *,
    is_event: bool = False,
) -> Record:
    """Change a Task or a wait on the owner's word. One that changes nothing is logged only if it `is_event`."""

    def decide(task: Document) -> Document:
        if not is_event and revised(task, fields, title=title).text == task.text:
            return task
        return revised(task, fields, title=title, log=context.log_line(what))

    record = edit_task(context.canon, record, decide, author=context.author, why=f"{what}, {context.why}")
    context.speak_of(Subject.of(record))
    return record
