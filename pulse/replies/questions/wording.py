"""What answers say of a Task, a wait, a message or a period."""

import re
from collections.abc import Iterable
from datetime import date, datetime

from canon.kinds import Kind
from canon.records import Record
from pulse.clock import in_zone
from pulse.language.days import day_of
from pulse.language.names import names_person, short_name
from pulse.language.periods import Period, parse_period, whole_days
from pulse.language.phrasing import listed, sentence
from pulse.replies.context import Command, ReplyContext, Subject, UnclearError
from pulse.replies.questions.lists import MOST_LISTED, Row, RowGroup
from pulse.tasks.notices import with_details
from pulse.tasks.waits import title_with_person
from pulse.voice.orientation import Orientation
from pulse.voice.unanswered import Unanswered, by_weight, unanswered_line

_OWNER_SAID = re.compile(r"owner-said://(\d{4}-\d\d-\d\d)")
_BARE_DAY = re.compile(r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\b|\d|the \d", re.IGNORECASE)
_STATES = {"doing": "under way", "waiting": "held up", "someday": "put aside"}


def section_of(context: ReplyContext, heading: str, records: list[Record], total: int = 0) -> RowGroup:
    rows = [record_row(context, record) for record in records[:MOST_LISTED]]
    return RowGroup(heading, rows, max(total, len(records)))


def record_row(context: ReplyContext, record: Record) -> Row:
    """Return a line such as "Send Ana the lease (due tomorrow; Ana asked yesterday)"."""
    title, source = title_of(record), origin(context, record)
    details = [state_of(record), due_words(context, record) if record.is_open else "", source]
    if record.kind is Kind.TASK and record.person and not names_person(f"{title} {source}", record.person):
        details.insert(0, f"for {record.person}")
    return with_details(title, list(filter(None, details)), "; "), Subject.of(record)


def title_of(record: Record) -> str:
    return record.title if record.kind is Kind.TASK else title_with_person(record)


def state_of(record: Record) -> str:
    """Return a word for the status, unless it is the usual one."""
    status = str(record.fields["status"])
    if not record.is_open:
        return status
    return _STATES.get(status, "") if record.kind is Kind.TASK else ""


def due_of(context: ReplyContext, record: Record) -> date | datetime | None:
    if not (due := record.fields.get("due")):
        return None
    day = date.fromisoformat(due[:10])
    has_hour = len(due) > len("YYYY-MM-DD") and date.min.year < day.year < date.max.year
    return in_zone(due, context.config.zone) if has_hour else day


def due_words(context: ReplyContext, record: Record) -> str:
    due = due_of(context, record)
    return f"{'was due' if is_late(context, record) else 'due'} {context.time_name(due)}" if due else ""


def is_late(context: ReplyContext, record: Record) -> bool:
    due = due_of(context, record)
    return due < context.now if isinstance(due, datetime) else bool(due and due < context.today)


def is_due_in(context: ReplyContext, record: Record, period: Period) -> bool:
    due = due_of(context, record)
    return bool(due and period.first_day <= day_of(due) <= period.last_day)


def by_date(records: Iterable[Record]) -> list[Record]:
    return sorted(records, key=lambda record: (record.fields.get("due", "~"), record.number))  # "~" follows any date.


def origin(context: ReplyContext, record: Record) -> str:
    """Return who asked or promised and when. Empty for what was written straight into the vault."""
    if said := _OWNER_SAID.match(next(iter(record.fields.get("evidence", ())), "")):
        return f"you told me {on_day(context, date.fromisoformat(said[1]))}"
    if not (entries := context.canon.ledger.cited_by(record.number)):
        return ""
    name = short_name(record.person) or "someone"
    if record.kind is not Kind.TASK:
        event = "you asked" if entries[0].from_owner else "promised"
    elif entries[0].from_owner:
        event = "you promised" if record.person else "you noted it"
    else:
        event = f"{name} asked"
    return f"{event} {on_day(context, in_zone(entries[0].at, context.config.zone).date())}"


def source_line(context: ReplyContext, record: Record) -> str:
    ref = next(iter(record.fields.get("evidence", ())), record.path)
    return sentence(f"{origin(context, record) or 'from your vault'} ({ref})")


def unanswered_section(view: Orientation, entries: list[Unanswered]) -> RowGroup:
    shown = by_weight(view, entries)[:MOST_LISTED]
    rows = [(unanswered_line(view, entry), Subject(kind="loose", id=entry.first.key)) for entry in shown]
    return RowGroup("No reply yet", rows, len(entries))


def unseen_line(view: Orientation) -> str:
    """Name the sources of messages that are not covered, since news may be there."""
    doubts = [clause for name, clause in view.doubts.items() if name not in view.calendars]
    return sentence(listed(doubts[:2], len(doubts), "; ")) if doubts else ""


def on_day(context: ReplyContext, moment: date | datetime) -> str:
    name = context.time_name(moment)
    return name if abs((day_of(moment) - context.today).days) <= 1 else f"on {name}"


def period_of(context: ReplyContext, command: Command, *, past: bool = False) -> Period:
    """Return the period that a question is about, by default today, or ask."""
    if period := parse_period(command.when or "today", context.written_at, past=past):
        return period
    examples = "“yesterday” or “last week”" if past else "“Thursday afternoon” or “next week”"
    problem = f"I cannot tell when “{command.when[:60]}” is. Say it as in {examples}."
    raise UnclearError(problem, command.at(""), awaits="when")


def period_name(context: ReplyContext, command: Command, period: Period) -> str:
    """Name a day or some hours with their date, so that a misreading shows, and any other period as the owner did."""
    start, end = period
    if period == whole_days(start.date(), start.date(), start):
        return on_day(context, start.date())
    if period.last_day == start.date() and re.search(r"\d", command.when):
        return f"{on_day(context, start.date())} from {start:%H:%M} to {end:%H:%M}"
    return as_said(command)


def as_said(command: Command) -> str:
    words = command.when.strip(" ?.,") or "today"
    return f"on {words}" if _BARE_DAY.match(words) and not words.endswith("ago") else words
