"""Orders that change when a Task is due, snoozed or brought up."""

import re
from calendar import SUNDAY
from datetime import date, datetime, timedelta

from canon.kinds import Kind
from canon.records import Record
from pulse.replies.changes import change, snoozed_from, time_in
from pulse.replies.exchange import ReplyContext, UnclearError, pinned, stored
from pulse.replies.orders import Command
from pulse.replies.targets import record_of, subject_for
from pulse.replies.topic import Subject
from pulse.voice.phrasing import sentence


def move(exchange: ReplyContext, order: Command, subject: Subject) -> str:
    record = record_of(exchange.canon, subject)
    question, due = f"To when should I move “{record.title}”?", time_in(exchange, record, "due")
    if record.fields.get("remind_at") and not due:
        return move_reminder(exchange, order.model_copy(update={"verb": "remind"}), record, question)
    moment = exchange.moment(order, question, due)
    recheck = {"recheck": _day(moment)} if subject.kind == "wait" else {}
    change(exchange, record, f"Moved to {stored(moment)}", {"due": stored(moment), **recheck})
    exchange.timed("move", subject)
    return f"“{record.title}” is now due {exchange.name(moment)}."


def snooze(exchange: ReplyContext, order: Command, subject: Subject) -> str:
    """A snoozed Task is `someday` until its reminder, which gives it back the status that it had."""
    record = record_of(exchange.canon, subject)
    moment = exchange.moment(order.model_copy(update={"when": order.when or "tomorrow"}), "Until when?")
    if re.fullmatch(r"(?:\S+ )?(?:next week|the weekend)", order.when.lower()):
        # As a deadline each means its end, but here its start.
        moment -= timedelta(days=1 if moment.weekday() == SUNDAY else moment.weekday())
    if subject.kind == "wait":
        return remind_of(exchange, record, moment)
    was = snoozed_from(exchange, record) or record.fields["status"]
    fields = {"status": "someday", "snoozed": was, "remind_at": stored(moment)}
    change(exchange, record, f"Snoozed until {stored(moment)}", fields)
    exchange.timed("snooze", subject)
    due = time_in(exchange, record, "due")
    warning = f" It is still due {exchange.name(due)}." if due and exchange.today <= _day(due) < _day(moment) else ""
    return f"Snoozed “{record.title}” until {exchange.name(moment)}.{warning}"


def move_reminder(exchange: ReplyContext, order: Command, record: Record, question: str) -> str:
    """When a reminder is moved, what the owner does not say of its day and hour stays."""
    was = time_in(exchange, record, "remind_at") if order.target == subject_for(record).target else None
    moment = exchange.moment(pinned(order, subject_for(record)), question, was)
    if isinstance(was, datetime) and not isinstance(moment, datetime):
        moment = datetime.combine(moment, was.timetz())
    return remind_of(exchange, record, moment)


def remind_of(exchange: ReplyContext, record: Record, moment: date | datetime) -> str:
    exchange.timed("remind", subject_for(record))
    if record.kind is not Kind.TASK:
        change(exchange, record, f"To be checked on {_day(moment)}", {"recheck": _day(moment)})
        return f"The briefs will bring up “{record.title}” from {exchange.name(_day(moment))}."
    was = time_in(exchange, record, "remind_at")
    instead = f", not {exchange.name(was)}" if was and was != moment else ""
    change(exchange, record, f"Reminder set for {stored(moment)}", {"remind_at": stored(moment)})
    return f"I will remind you {exchange.name(moment)}{instead}: {sentence(record.title)}"


def unremind(exchange: ReplyContext, order: Command, subject: Subject) -> str:
    record = record_of(exchange.canon, subject)
    if not record.fields.get("remind_at"):
        raise UnclearError(f"“{record.title}” has no reminder to come. “Drop it” closes the Task.", choices=(subject,))
    status = snoozed_from(exchange, record) or record.fields["status"]
    change(exchange, record, "Reminder taken off", {"status": status, "snoozed": None, "remind_at": None})
    return f"I will not remind you of “{record.title}”. It stays open unless you say “drop it”."


def _day(moment: date | datetime) -> date:
    return moment.date() if isinstance(moment, datetime) else moment
