"""Writes a draft reply into the vault. Nothing ever sends it."""

import re
from datetime import date

from canon.document import Document
from canon.kinds import Kind, file_stem
from canon.records import Record
from canon.store import Change
from canon.text import escape
from pulse.records.tasks import free_id
from pulse.replies.exchange import ReplyContext
from pulse.replies.orders import Command
from pulse.replies.targets import person_of, record_of
from pulse.replies.topic import Subject
from pulse.voice.phrasing import sentence

_FOLDER = "drafts"


def draft(exchange: ReplyContext, order: Command, subject: Subject) -> str:
    canon = exchange.canon
    record = record_of(canon, subject, must_be_open=False)
    person = person_of(record)
    title = f"Reply to {person}" if person else "Reply"
    name = free_id(canon, Kind.NOTE, _FOLDER, title, exchange.id)
    fields = {
        "type": "draft",
        "created-by": "ai",
        "created": exchange.today,
        "about": f"[[{file_stem(record.path)}]]",
        "in_reply_to": record.fields.get("evidence", [])[-1:],
    }
    message = sentence(order.text) if order.text else _message(exchange, record, person)
    paragraphs = [f"Hi {person.split()[0]}," if person else "Hi,", message, exchange.config.owner.name.split()[0]]
    text = Document.new(fields, title).with_lines("".join(f"\n{escape(line)}\n" for line in paragraphs)).text
    canon.commit([Change(f"{_FOLDER}/{name}.md", 0, text)], author=exchange.author, why=exchange.why)
    exchange.speak_of(subject)
    return f"Drafted in {_FOLDER}/{name}.md, for you to send: “{message}”"


def _message(exchange: ReplyContext, record: Record, person: str | None) -> str:
    """It says no more than the record does."""
    deed = record.title[:1].lower() + record.title[1:]
    if person:
        names = rf"\b(?:{re.escape(person)}|{re.escape(person.split()[0])})"
        deed = re.sub(rf"{names}\b", "you", re.sub(rf"{names}['’]s\b", "your", deed))
    due = date.fromisoformat(record.fields["due"][:10]) if record.fields.get("due") else None
    status = record.fields["status"]
    if record.kind is Kind.WORK_THREAD:
        return "Thank you, it has arrived." if status == "done" else f"Have you had a chance to {deed}?"
    if status == "done":
        return f"You were waiting for me to {deed}. That is done."
    if status in ("dropped", "superseded"):
        return f"I am sorry, but I will not be able to {deed}."
    if due and due < exchange.today:
        return f"Sorry for the delay. I will {deed} as soon as I can."
    return f"I will {deed}{f' by {due:%A} {due.day} {due:%B}' if due else ''}."
