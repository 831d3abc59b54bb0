"""Commands that write a draft into the vault. Nothing ever sends one."""

import re
from datetime import date

from canon.kinds import Kind, file_stem
from canon.markdown.document import Document
from canon.records import Record
from canon.store import Change
from canon.tasks import Task
from canon.text import escape
from pulse.language.names import first_name, short_name
from pulse.language.phrasing import sentence
from pulse.replies.changing.chasing import words_to_chase
from pulse.replies.context import Command, ReplyContext, Subject, UnclearError
from pulse.replies.finding.targets import ask_which, may_be_title, record_of, subjects_of
from pulse.tasks.matching import waits_on
from pulse.tasks.service import free_id


def draft(context: ReplyContext, command: Command, subject: Subject) -> str:
    record = record_of(context.canon, subject, must_be_open=False)
    title = f"Reply to {record.person}" if record.person else "Reply"
    greeting = f"Hi {short_name(record.person)}".strip() + ","
    if subject.kind == "wait":
        title = f"Nudge to {record.person}" if record.person else "Nudge"
        greeting, message = words_to_chase(context.canon, record, context.today)
    else:
        message = _default_message(record, context.today)
    path = f"drafts/{free_id(context.canon, Kind.NOTE, 'drafts', title, context.id)}.md"
    fields = {
        "type": "draft",
        "created-by": "ai",
        "created": context.today,
        "about": f"[[{file_stem(record.path)}]]",
        "in_reply_to": record.fields.get("evidence", [])[-1:],
    }
    message = sentence(command.text) if command.text else message
    paragraphs = [greeting, message, first_name(context.config.owner.name)]
    text = Document.new(fields, title).with_lines("".join(f"\n{escape(line)}\n" for line in paragraphs)).text
    context.canon.commit([Change(path, 0, text)], author=context.author, why=context.why)
    context.speak_of(subject)
    return f"Drafted in {path}, for you to send: “{message}”"


def chase(context: ReplyContext, command: Command) -> str:
    """Draft a nudge for a wait. Of several that fit, those that a brief names first are meant."""
    waits = context.canon.index.open_waits()
    if may_be_title(command.target):
        waits = waits_on([command.target], waits)
    elif command.person:
        waits = waits_on([command.person], waits)
    elif command.target:
        waits = []
    late = [wait for wait in waits if wait.fields.get("recheck", "~")[:10] <= str(context.today)]
    overdue = [wait for wait in late if "due" in wait.fields]
    subjects = [Subject.of(wait) for wait in overdue or late or waits]
    if len(subjects) > 1:
        raise ask_which(context, command, subjects)
    if not subjects and not context.canon.index.open_waits():
        raise UnclearError("You are waiting for nothing that I know of, so I have drafted no nudge.")
    subjects = subjects or subjects_of(context, command, ("wait",))
    return " ".join(draft(context, command, subject) for subject in subjects)


def _default_message(record: Record, today: date) -> str:
    """Return the words of a draft, which say no more than the record does."""
    action = record.title[:1].lower() + record.title[1:]
    if record.person:
        names = rf"\b(?:{re.escape(record.person)}|{re.escape(first_name(record.person))})"
        action = re.sub(rf"{names}\b", "you", re.sub(rf"{names}['’]s\b", "your", action))
    status = record.fields["status"]
    if status == "done":
        return f"You were waiting for me to {action}. That is done."
    if status in ("dropped", "superseded"):
        return f"I am sorry, but I will not be able to {action}."
    due = Task.of(record).due_day
    if due and due < today:
        return f"Sorry for the delay. I will {action} as soon as I can."
    return f"I will {action} by {due:%A} {due.day} {due:%B}." if due else f"I will {action}."
